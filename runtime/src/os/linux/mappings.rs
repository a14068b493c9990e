//! Anonymous mappings, without using up the 65,530 that Linux allows a process.
//!
//! Neighbouring blocks count as one mapping, and each hole between them makes another. So while there are many blocks,
//! one that is freed gives back its pages but keeps its addresses, for the next block of about its size.

use std::collections::BTreeSet;
use std::mem;
use std::ops::Range;
use std::ptr::{self, NonNull};

use crate::os::ForkSafeLock;

/// Up to this many blocks may each be a mapping of its own.
const MAX_SCATTERED: usize = 4096;
/// A larger block is always unmapped, as no machine has the memory for too many of those.
const MAX_KEPT_BYTES: usize = 256 << 20;
const HUGE_PAGE: usize = 2 << 20;

static BLOCKS: ForkSafeLock<Blocks> = ForkSafeLock::new(Blocks { live: 0, vacant: BTreeSet::new() });

struct Blocks {
    live: usize,
    /// Lengths and addresses.
    vacant: BTreeSet<(usize, usize)>,
}

impl Blocks {
    /// Counts a block as gone. Gives the vacant ones once few enough are left for the holes not to matter.
    fn remove_live(&mut self) -> BTreeSet<(usize, usize)> {
        self.live -= 1;
        if self.live <= MAX_SCATTERED { mem::take(&mut self.vacant) } else { BTreeSet::new() }
    }
}

/// Whole pages of zeros, which are committed as they are touched.
pub(in crate::os) struct Mapping {
    pub start: NonNull<u8>,
    pub length: usize,
}

impl Mapping {
    pub fn new(least: usize) -> Option<Self> {
        // Blocks that may be kept come in few sizes, so that they find a taker.
        let rounded = least.checked_next_multiple_of(least.checked_next_power_of_two()? / 8)?;
        let (is_crowded, vacant) = BLOCKS.write(|blocks| {
            blocks.live += 1;
            let vacant = blocks.vacant.extract_if((least, 0)..=(rounded, usize::MAX), |_| true).next();
            (blocks.live > MAX_SCATTERED && least <= MAX_KEPT_BYTES, vacant)
        });
        if let Some((length, address)) = vacant {
            return Some(Self { start: NonNull::new(ptr::with_exposed_provenance_mut(address))?, length });
        }

        let length = if is_crowded { rounded } else { least };
        let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping aliases nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), length, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            BLOCKS.write(|blocks| blocks.live -= 1);
            return None;
        }
        // The advice parts a block from neighbours that do not have it.
        if length >= HUGE_PAGE && !is_crowded {
            // SAFETY: this is advice on our own mapping, and changes none of its contents.
            unsafe { libc::madvise(start, length, libc::MADV_HUGEPAGE) };
        }
        Some(Self { start: NonNull::new(start.cast())?, length })
    }

    /// The offsets begin on a page boundary. Before Linux 5.14 this does nothing.
    pub fn commit(&self, offsets: Range<usize>) {
        let start = self.start.as_ptr().wrapping_add(offsets.start);
        // SAFETY: this changes no contents.
        unsafe { libc::madvise(start.cast(), offsets.len(), libc::MADV_POPULATE_WRITE) };
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let block = (self.length, self.start.as_ptr().expose_provenance());
        let is_worth_keeping = self.length <= MAX_KEPT_BYTES && BLOCKS.read(|blocks| blocks.live > MAX_SCATTERED);
        // SAFETY: the block is ours, and nothing uses it any more. If this succeeds, it is all zeros again.
        let is_kept = is_worth_keeping
            && unsafe { libc::madvise(self.start.as_ptr().cast(), self.length, libc::MADV_DONTNEED) } == 0;
        let surplus = BLOCKS.write(|blocks| {
            blocks.vacant.extend(is_kept.then_some(block));
            blocks.remove_live()
        });

        // In the order of their addresses, neighbours widen one hole.
        let mut surplus = Vec::from_iter(surplus.into_iter().chain((!is_kept).then_some(block)));
        surplus.sort_unstable_by_key(|&(_, address)| address);
        for (length, address) in surplus {
            // SAFETY: the block is ours, and is no longer on the list.
            unsafe { libc::munmap(ptr::with_exposed_provenance_mut(address), length) };
        }
    }
}
