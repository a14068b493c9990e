//! What a rewritten kernel shares with the runtime: the form of its pointers, its table of objects, and its calls.

/// A pointer holds a signed offset of this many bits, added to its object's number above them.
pub(super) const OFFSET_BITS: u32 = 44;

/// Object 0 has no bytes, so null points to it.
pub const fn pointer_to(object: usize) -> u64 {
    (object as u64) << OFFSET_BITS
}

/// A pointer's object, which need not exist, and its offset.
pub const fn split_pointer(pointer: u64) -> (usize, i64) {
    let object = (pointer.wrapping_add(1 << (OFFSET_BITS - 1)) >> OFFSET_BITS) as usize;
    (object, pointer.wrapping_sub(pointer_to(object)) as i64)
}

/// Where one object is, for one thread of one launch.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Extent {
    /// The address, or for a private object its offset in the frame.
    pub base: usize,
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
    pub global_id: [u64; 3],
    /// How many more loop headers are passed before the next [`Monitor::poll`].
    pub fuel: i64,
    /// Once this is not zero, each work-item returns as soon as it can.
    pub is_stopped: u64,
    /// The value that is about to be stored, or an image's coordinates.
    pub staged: [u8; 128],
}

/// The runtime's side of a checked run. `site` indexes [`super::Instrumented::sites`]. Nothing here may panic.
pub trait Monitor {
    /// A work-item starts. The group's first has `local_id` 0.
    fn begin(&mut self, state: &State, local_id: u64);
    /// The work-item waits at a barrier. `path` is a hash of the calls that led to it.
    fn arrive(&mut self, state: &State, site: usize, path: u64);
    /// A work-item goes on from a barrier.
    fn resume(&mut self, state: &State, local_id: u64);
    /// An access to a watched object is about to be made. `stored` is the address of what a plain store writes.
    fn access(&mut self, state: &State, site: usize, object: usize, offset: u64, stored: usize);
    /// An access does not fit its object, and is skipped.
    fn stray(&mut self, state: &State, site: usize, object: usize, offset: i64);
    /// A read found bits that were never written. That is no fault until they are used.
    fn read_unwritten(&mut self, state: &State, site: usize, object: usize, offset: u64);
    /// The fault that a site stands for has happened. A conversion gives its operand, as the bits of a `double`.
    fn fault(&mut self, state: &State, site: usize, operand: u64);
    /// An image is accessed at the staged coordinates, and its sampler does not say what lies outside.
    fn texel(&mut self, state: &State, site: usize, descriptor: usize, sampler: u32);
    /// The fuel has run out.
    fn poll(&mut self, state: &mut State, site: usize);
    /// `printf`, with the kernel's own pointers and the address of the work-item's frame.
    fn print(&mut self, state: &State, site: usize, format: u64, arguments: u64, bytes: u64, frame: usize) -> i32;
}

/// The methods of [`Monitor`], as the code names them.
#[derive(Clone, Copy)]
pub(super) enum Hook {
    Begin,
    Arrive,
    Resume,
    Access,
    Stray,
    ReadUnwritten,
    Fault,
    Texel,
    Poll,
    Print,
}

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
                extern "C" fn $method<M: Monitor>(watch: &mut Watch<M>, $($argument: $type),*) $(-> $result)? {
                    watch.monitor.$method(&mut watch.state, $($argument),*)
                }
                hooks[Hook::$hook as usize] = $method::<M> as *const () as usize;
            )*};
        }
        hooks! {
            Begin: begin(local_id: u64),
            Arrive: arrive(site: usize, path: u64),
            Resume: resume(local_id: u64),
            Access: access(site: usize, object: usize, offset: u64, stored: usize),
            Stray: stray(site: usize, object: usize, offset: i64),
            ReadUnwritten: read_unwritten(site: usize, object: usize, offset: u64),
            Fault: fault(site: usize, operand: u64),
            Texel: texel(site: usize, descriptor: usize, sampler: u32),
            Poll: poll(site: usize),
            Print: print(site: usize, format: u64, arguments: u64, bytes: u64, frame: usize) -> i32,
        }
        Self { state: State { global_id: [0; 3], fuel: 0, is_stopped: 0, staged: [0; _] }, hooks, monitor }
    }
}
