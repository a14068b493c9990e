//! Zeroed memory that is committed when it is needed, and whose allocation can fail without ending the process.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use ferrocl_codegen::{PADDING, TABLE_BYTES};

use super::spares::SPARES;
use super::system::memory::Mapping;
use super::topology::has_several_nodes;

/// From this size up, memory comes straight from the kernel, which zeroes it lazily. From 128 KiB up, padding included,
/// the C library would make a mapping of its own for each block.
const MAP_FROM: usize = (127 << 10) - TABLE_BYTES;
/// Kernels written for GPUs stray a little past either end of a buffer, and get away with it there.
const HEAP_PADDING: usize = PADDING;
const MAP_PADDING: usize = 16 << 10;
const STAGGER: usize = 5 * 256;
// Lookups read that far past the end, wherever in its first page a buffer starts.
const _: () = assert!(MAP_PADDING >= 4096 + TABLE_BYTES);

pub(crate) struct Allocation {
    block: NonNull<u8>,
    /// `None` for a block on the C heap.
    mapping: Option<Mapping>,
    padding: usize,
    /// Its pages are new, and nobody has set out to write them.
    is_blank: AtomicBool,
}

// SAFETY: an allocation is only the ownership of its block, which any thread may free.
unsafe impl Send for Allocation {}
// SAFETY: sharing one gives nothing but an address.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// That of the widest vector, `long16`.
    pub(crate) const ALIGNMENT: usize = 128;
    /// At least this many bytes after the usable ones belong to nothing else.
    pub(crate) const MARGIN: usize = HEAP_PADDING;

    pub(crate) fn zeroed(size: usize) -> Option<Self> {
        if size < MAP_FROM {
            // SAFETY: `calloc` takes any size.
            let block = unsafe { libc::calloc(HEAP_PADDING + Self::ALIGNMENT + size + TABLE_BYTES, 1) };
            let block = NonNull::new(block.cast())?;
            return Some(Self { block, mapping: None, padding: HEAP_PADDING, is_blank: false.into() });
        }
        // Buffers that begin at the same place in their pages compete for cache sets, and a load from one seems to
        // depend on a store to another.
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let mut allocation = Self::mapped(size)?;
        allocation.padding += COUNT.fetch_add(1, Ordering::Relaxed) % 16 * STAGGER % 4096;
        Some(allocation)
    }

    /// Starts on a multiple of 4096.
    pub(crate) fn mapped(size: usize) -> Option<Self> {
        let length = size.checked_add(2 * MAP_PADDING)?;
        let spare = SPARES.take(length);
        let is_blank = spare.is_none().into();
        let mapping = spare.or_else(|| Mapping::new(length))?;
        Some(Self { block: mapping.start, mapping: Some(mapping), padding: MAP_PADDING, is_blank })
    }

    /// Says whether its pages were still to be committed. From now on that is left to the caller.
    pub(crate) fn take_blankness(&self) -> bool {
        self.is_blank.load(Ordering::Relaxed) && self.is_blank.swap(false, Ordering::Relaxed)
    }

    /// Commits the pages of a mapping at these addresses, and changes none of their contents.
    pub(crate) fn commit(&self, addresses: Range<usize>) {
        let Some(mapping) = &self.mapping else { return };
        let [from, to] = [addresses.start, addresses.end].map(|it| it.saturating_sub(mapping.start.addr().get()));
        mapping.commit(from..to.min(mapping.length));
    }

    /// Commits the pages just outside the first `size` bytes of a mapping. A masked access whose inactive lanes hang
    /// over into an absent page takes hundreds of cycles, each time.
    pub(crate) fn commit_margins(&self, size: usize) {
        const WIDEST_ACCESS: usize = 512;
        let end = self.start().wrapping_add(size + WIDEST_ACCESS);
        assert!(self.mapping.as_ref().is_some_and(|mapping| end < self.block.as_ptr().wrapping_add(mapping.length)));
        for margin in [self.start().wrapping_sub(1), end] {
            // SAFETY: both are within the mapping.
            unsafe { margin.read_volatile() };
        }
    }

    /// The first usable byte, which is aligned to `Self::ALIGNMENT`.
    pub(crate) fn start(&self) -> *mut u8 {
        self.block.as_ptr().map_addr(|block| (block + self.padding).next_multiple_of(Self::ALIGNMENT))
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        match self.mapping.take() {
            // New pages will be near the threads that touch them, and these need not be.
            Some(_) if has_several_nodes() => {}
            Some(mapping) => SPARES.keep(mapping),
            // SAFETY: the block is ours, and came from `calloc`.
            None => unsafe { libc::free(self.block.as_ptr().cast()) },
        }
    }
}
