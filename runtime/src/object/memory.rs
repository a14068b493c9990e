//! Device memory: the bytes behind a buffer or an image. The host shares it, unless it has a copy of its own.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use crate::error::{Result, ensure, error};
use crate::object::{Contents, Device, Reservation, Shadow, TwoViews};
use crate::os::{Allocation, lock};

/// A shared range of bytes. Rust references to them are never made, since kernels change them at any time.
#[derive(Clone)]
pub struct Memory(Arc<Block>);

/// A hold on [`Memory`] that does not keep it alive.
#[derive(Clone)]
pub struct WeakMemory(Weak<Block>);

struct Block {
    start: *mut u8,
    size: usize,
    destructors: Destructors,
    shadow: OnceLock<Arc<dyn Shadow>>,
    kernel_rights: OnceLock<Rights>,
    is_fine_grained: AtomicBool,
    /// What the host maps in place of these bytes, on a device without unified memory.
    host_copy: OnceLock<Memory>,
    /// What such a device has in place of that, if the host is to use the same address.
    two_views: OnceLock<Box<TwoViews>>,
    owner: Owner,
}

// SAFETY: `start` is only an address here. Those who access the bytes answer for the order in which they do.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

/// What kernels may do to some memory. Only a checked run holds them to it.
#[derive(Clone, Copy)]
pub struct Rights {
    pub reads: bool,
    pub writes: bool,
}

impl Rights {
    pub const ALL: Self = Self { reads: true, writes: true };
    pub const READ: Self = Self { reads: true, writes: false };
}

/// What keeps the bytes valid.
enum Owner {
    Device { allocation: Arc<Allocation>, _reservation: Reservation },
    Parent(Memory),
    HostCopy { _allocation: Allocation },
    Application,
}

impl Memory {
    /// Allocates `size` bytes, all zero.
    pub fn new(device: &Device, size: usize) -> Result<Self> {
        Self::allocate(device, size)?.shared_with(device)
    }

    fn allocate(device: &Device, size: usize) -> Result<Self> {
        let reservation = device.reserve_memory(size)?;
        let allocation = Allocation::zeroed(size)
            .ok_or_else(|| error!(MemObjectAllocationFailure, "the system refused to allocate {size} bytes"))?;
        Ok(Self::owned_by(
            allocation.start(),
            size,
            Owner::Device { allocation: Arc::new(allocation), _reservation: reservation },
        ))
    }

    /// Allocates `size` bytes that no one was promised anything of. They are zeros, or junk on a shuffled device.
    pub fn undefined(device: &Device, size: usize) -> Result<Self> {
        let memory = Self::allocate(device, size)?.with_shadow(device, Contents::Unwritten)?;
        if let Some(key) = device.next_key() {
            // SAFETY: the bytes are new, and no one else has their address.
            unsafe { key.fill_with_junk(memory.address(), size) };
        }
        Ok(memory)
    }

    /// The same for coarse-grained shared memory that the host is to have a copy of.
    pub fn undefined_in_two_views(device: &Device, size: usize) -> Result<Self> {
        let (memory, hidden) = (Self::undefined(device, size)?, allocate_host_copy(size)?);
        if device.is_shuffled() {
            // SAFETY: both are new, and of this size.
            unsafe { hidden.start().copy_from_nonoverlapping(memory.address(), size) };
        }
        let visible = memory.allocation().expect("it is the device's").clone();
        memory.0.two_views.get_or_init(|| Box::new(TwoViews::new(visible, hidden)));
        Ok(memory)
    }

    pub(crate) fn two_views(&self) -> Option<&TwoViews> {
        self.whole().0.two_views.get().map(Box::as_ref)
    }

    /// Uses the application's own bytes, however they are aligned.
    ///
    /// # Safety
    ///
    /// The bytes must be valid for every access that commands make to them, until those commands have finished.
    pub unsafe fn borrowed(start: *mut u8, size: usize) -> Self {
        Self::owned_by(start, size, Owner::Application)
    }

    fn owned_by(start: *mut u8, size: usize, owner: Owner) -> Self {
        let (destructors, shadow, kernel_rights, is_fine_grained, host_copy, two_views) = Default::default();
        Self(Arc::new(Block {
            start,
            size,
            destructors,
            shadow,
            kernel_rights,
            is_fine_grained,
            host_copy,
            two_views,
            owner,
        }))
    }

    /// Lets the device's checks follow what commands do to the application's own bytes.
    pub fn shared_with(self, device: &Device) -> Result<Self> {
        self.with_shadow(device, Contents::Written)
    }

    fn with_shadow(self, device: &Device, contents: Contents) -> Result<Self> {
        if let Some(sanitizer) = device.hooks().sanitizer.as_ref().filter(|_| self.shadow().is_none())
            && let Some(shadow) = sanitizer.shadow(self.addresses(), contents)?
        {
            self.0.shadow.get_or_init(|| shadow);
        }
        Ok(self)
    }

    pub(crate) fn shadow(&self) -> Option<&Arc<dyn Shadow>> {
        self.whole().0.shadow.get()
    }

    /// For bytes that may be written where no check sees it.
    pub fn count_as_written(&self) {
        if let Some(shadow) = self.shadow() {
            shadow.mark_written(self.addresses());
        }
    }

    /// For an allocation that the host and all commands may use at once.
    pub fn count_as_fine_grained(&self, has_atomics: bool) {
        self.0.is_fine_grained.store(true, Relaxed);
        self.count_as_written();
        if let Some(shadow) = self.shadow() {
            shadow.share_finely(has_atomics);
        }
    }

    pub(crate) fn is_fine_grained(&self) -> bool {
        self.whole().0.is_fine_grained.load(Relaxed)
    }

    /// From now on, a map copies these bytes to the application's own, and an unmap copies them back.
    pub fn map_into(&self, original: Self) {
        assert_eq!(original.size(), self.whole().size());
        self.whole().0.host_copy.get_or_init(|| original);
    }

    /// The same with bytes of the driver's, unless there is a copy already.
    pub fn map_into_a_copy(&self) -> Result<()> {
        if self.whole().0.host_copy.get().is_none() {
            let size = self.whole().size();
            let copy = allocate_host_copy(size)?;
            self.map_into(Self::owned_by(copy.start(), size, Owner::HostCopy { _allocation: copy }));
        }
        Ok(())
    }

    /// Where the host finds the first byte while it is mapped.
    pub fn host_address(&self) -> *mut u8 {
        let whole = self.whole();
        let offset = self.address().addr() - whole.address().addr();
        whole.0.host_copy.get().map_or(self.address(), |copy| copy.address().wrapping_add(offset))
    }

    /// Only the first call has any effect.
    pub fn restrict_kernels(&self, rights: Rights) {
        self.0.kernel_rights.get_or_init(|| rights);
    }

    pub(crate) fn kernel_rights(&self) -> Rights {
        self.0.kernel_rights.get().copied().unwrap_or(Rights::ALL)
    }

    /// The same bytes from `offset` on, as a memory object with a life and destructors of its own.
    pub fn slice(&self, offset: usize, size: usize) -> Result<Self> {
        let start = self.address_of(offset, size)?;
        Ok(Self::owned_by(start, size, Owner::Parent(self.clone())))
    }

    /// The memory that this is a slice of, or else itself.
    pub(crate) fn whole(&self) -> &Self {
        match &self.0.owner {
            Owner::Parent(parent) => parent.whole(),
            _ => self,
        }
    }

    /// `None` if the bytes are the application's.
    pub(crate) fn allocation(&self) -> Option<&Arc<Allocation>> {
        if let Owner::Device { allocation, .. } = &self.whole().0.owner { Some(allocation) } else { None }
    }

    /// A number that no other live memory has.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Where the `size` bytes at `offset` begin, if they are in bounds.
    pub fn address_of(&self, offset: usize, size: usize) -> Result<*mut u8> {
        let length = self.size();
        let in_bounds = offset <= length && size <= length - offset;
        ensure!(in_bounds, InvalidValue, "{size} bytes at offset {offset} do not fit in an object of {length} bytes");
        Ok(self.address().wrapping_add(offset))
    }

    pub fn address(&self) -> *mut u8 {
        self.0.start
    }

    pub(crate) fn addresses(&self) -> Range<usize> {
        self.address().addr()..self.address().addr() + self.size()
    }

    pub fn size(&self) -> usize {
        self.0.size
    }

    /// What runs when no object or command uses the memory any more, just before it is freed.
    pub fn destructors(&self) -> &Destructors {
        &self.0.destructors
    }

    pub fn downgrade(&self) -> WeakMemory {
        WeakMemory(Arc::downgrade(&self.0))
    }
}

fn allocate_host_copy(size: usize) -> Result<Allocation> {
    Allocation::zeroed(size)
        .ok_or_else(|| error!(OutOfHostMemory, "the system refused {size} bytes for the host's copy"))
}

impl WeakMemory {
    pub(crate) fn upgrade(&self) -> Option<Memory> {
        self.0.upgrade().map(Memory)
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

/// Functions that run on drop, the newest first.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn push(&self, destructor: impl FnOnce() + Send + 'static) {
        lock(&self.0).push(Box::new(destructor));
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        let destructors = std::mem::take(&mut *lock(&self.0));
        destructors.into_iter().rev().for_each(|destructor| destructor());
    }
}
