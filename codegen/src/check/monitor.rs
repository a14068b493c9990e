//! What a rewritten kernel shares with the runtime: the form of its pointers, its table of objects, and its calls.

use ferrocl_ir::MAX_WORK_GROUP_SIZE;

use crate::abi::called_by_kernels;

/// A pointer holds a signed offset of this many bits, added to a tag above them that names its object.
pub(super) const OFFSET_BITS: u32 = 44;
/// An object's tag is its number plus this. Lower tags are those of the process's own addresses, which stand for
/// themselves: a pointer that outlives the launch, or that the host can follow, must be one of those.
pub(super) const FIRST_TAG: u64 = 32;

/// Object 0 has no bytes, so null points to it.
pub const fn pointer_to(object: usize) -> u64 {
    if object == 0 { 0 } else { (object as u64 + FIRST_TAG) << OFFSET_BITS }
}

/// The object that a pointer names, which need not exist, unless the pointer is an address.
pub const fn named_object(pointer: u64) -> Option<usize> {
    ((pointer.wrapping_add(1 << (OFFSET_BITS - 1)) >> OFFSET_BITS) as usize).checked_sub(FIRST_TAG as usize)
}

/// Where one object is, for one thread of one launch.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Extent {
    /// The address, or for a private object its offset in the frame.
    pub base: usize,
    /// The kernel's pointer to its first byte.
    pub origin: u64,
    pub readable: u64,
    pub writable: u64,
    /// Where the marks are read from: a byte for each byte, with the bits set that have been written.
    pub marks: usize,
    /// Where they are written to.
    pub new_marks: usize,
    /// Applied to an offset into the marks. It is zero for an object that counts as written throughout, which reads
    /// ones from one spare block and writes to another.
    pub marks_mask: u64,
    /// Not zero if [`Monitor::access`] wants to know.
    pub is_watched: u64,
}

/// What the code keeps up to date for the monitor.
#[repr(C)]
pub struct State {
    /// The linear local id of the work-item that calls.
    pub local_id: u64,
    /// Which chain of calls has led it to the site's function.
    pub context: u32,
    /// How many more loop headers are passed before the next [`Monitor::poll`].
    pub fuel: i64,
    /// Once this is not zero, each work-item returns as soon as it can.
    pub is_stopped: u64,
    /// While this is zero, a read whose sampler allows any coordinates does not call [`Monitor::texel`].
    pub follows_samples: u64,
}

/// The runtime's side of a checked run. `site` indexes [`super::Instrumented::sites`]. Nothing here may panic.
pub trait Monitor {
    /// A work-item starts.
    fn begin(&mut self, state: &State, site: usize);
    /// The work-item waits at a barrier. `path` is a hash of the calls and the trips of loops that led to it.
    fn arrive(&mut self, state: &State, site: usize, path: u64);
    /// A work-item goes on from a barrier.
    fn resume(&mut self, state: &State, site: usize);
    /// A work-item passes its sub-group's barrier.
    fn converge(&mut self, state: &State, site: usize);
    /// The object of an access at `address`, through a pointer that was derived from the address `origin`.
    fn locate(&mut self, state: &State, site: usize, origin: u64, address: u64) -> usize;
    /// An access to a watched object is about to be made. `stored` is the address of what a plain store writes.
    fn access(&mut self, state: &State, site: usize, object: usize, offset: u64, stored: usize);
    /// An access does not fit its object, and is skipped. If the object is known by an address, an answer other than
    /// zero lets the access through all the same: the host's memory has no size to compare with, and a buffer's flags
    /// are only reported.
    fn stray(&mut self, state: &State, site: usize, object: usize, offset: i64) -> u64;
    /// A read found bits that were never written. That is no fault until they are used.
    fn read_unwritten(&mut self, state: &State, site: usize, object: usize, offset: u64);
    /// The fault that a site stands for has happened. A conversion gives its operand, as the bits of a `double`, and an
    /// access its offset in the member.
    fn fault(&mut self, state: &State, site: usize, operand: u64);
    /// An image is accessed. `staged` is the address of 16 bytes of coordinates, and as many of a write's colour. The
    /// answer is other than zero if a read finds a texel that has never been written.
    fn texel(&mut self, state: &State, site: usize, descriptor: usize, sampler: u32, staged: usize) -> u64;
    /// The work-item starts an asynchronous copy, and is given its event. `operands` is the address of five words.
    fn start_copy(&mut self, state: &State, site: usize, operands: usize) -> u64;
    /// It is about to wait for `count` events, which are at one of the kernel's own pointers.
    fn await_copies(&mut self, state: &State, site: usize, count: u64, events: u64, frame: usize);
    /// A block has run. `edge` is 1 if it takes the second of two.
    fn leave_block(&mut self, state: &State, site: usize, edge: u64);
    /// The fuel has run out.
    fn poll(&mut self, state: &mut State, site: usize);
    /// A request of [`ferrocl_ir::enqueue`], with the kernel's own pointers and the address of the work-item's frame.
    fn serve(&mut self, state: &State, site: usize, request: u64, first: u64, second: u64, frame: usize) -> i64;
    /// `printf`, with the kernel's own pointers and the address of the work-item's frame.
    fn print(&mut self, state: &State, site: usize, format: u64, arguments: u64, bytes: u64, frame: usize) -> i32;
}

/// The methods of [`Monitor`], as the code names them.
#[derive(Clone, Copy)]
pub(super) enum Hook {
    Begin,
    Arrive,
    Resume,
    Converge,
    Locate,
    Access,
    Stray,
    ReadUnwritten,
    Fault,
    Texel,
    StartCopy,
    AwaitCopies,
    LeaveBlock,
    Poll,
    Serve,
    Print,
}

/// A call's first argument has the site in this many bits, and the work-item above them: a sub-group's take turns.
pub(super) const SITE_BITS: u32 = 32;
/// Its context is in the bits from here on.
pub(super) const CONTEXT_SHIFT: u32 = SITE_BITS + MAX_WORK_GROUP_SIZE.ilog2();

/// One thread's monitor, behind what the code needs to reach it.
#[repr(C)]
pub struct Watch<M> {
    pub(super) state: State,
    pub(super) hooks: [usize; Hook::Print as usize + 1],
    pub monitor: M,
}

impl<M: Monitor> Watch<M> {
    pub fn new(monitor: M) -> Self {
        let mut hooks = [0; _];
        macro_rules! hooks {
            ($($hook:ident: $method:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?,)*) => {$(
                called_by_kernels! {
                    fn $method<M: Monitor>(watch: &mut Watch<M>, visit: u64, $($argument: $type),*) $(-> $result)? {
                        watch.state.local_id = (visit >> SITE_BITS) % MAX_WORK_GROUP_SIZE as u64;
                        watch.state.context = (visit >> CONTEXT_SHIFT) as u32;
                        watch.monitor.$method(&mut watch.state, visit as u32 as usize, $($argument),*)
                    }
                }
                hooks[Hook::$hook as usize] = $method::<M> as *const () as usize;
            )*};
        }
        hooks! {
            Begin: begin(),
            Arrive: arrive(path: u64),
            Resume: resume(),
            Converge: converge(),
            Locate: locate(origin: u64, address: u64) -> usize,
            Access: access(object: usize, offset: u64, stored: usize),
            Stray: stray(object: usize, offset: i64) -> u64,
            ReadUnwritten: read_unwritten(object: usize, offset: u64),
            Fault: fault(operand: u64),
            Texel: texel(descriptor: usize, sampler: u32, staged: usize) -> u64,
            StartCopy: start_copy(operands: usize) -> u64,
            AwaitCopies: await_copies(count: u64, events: u64, frame: usize),
            LeaveBlock: leave_block(edge: u64),
            Poll: poll(),
            Serve: serve(request: u64, first: u64, second: u64, frame: usize) -> i64,
            Print: print(format: u64, arguments: u64, bytes: u64, frame: usize) -> i32,
        }
        Self { state: State { local_id: 0, context: 0, fuel: 0, is_stopped: 0, follows_samples: 1 }, hooks, monitor }
    }

    /// From now on, the monitor learns only of those reads of images that may be out of bounds.
    pub fn ignore_samples(&mut self) {
        self.state.follows_samples = 0;
    }
}
