//! The memory in which a thread runs work-groups: their local memory, and their work-items' private memory.

use std::cell::Cell;

use crate::error::{Result, error};
use crate::os::Allocation;

/// Arenas are at least this large, so that few launches have to replace one.
const SMALLEST: usize = 512 << 10;
/// A thread keeps its arena for the next launch unless it is larger than this.
const LARGEST_KEPT: usize = 16 << 20;

thread_local! {
    static KEPT: Cell<Option<(Allocation, usize)>> = const { Cell::new(None) };
}

#[derive(Default)]
pub(super) struct Arena(Option<(Allocation, usize)>);

impl Arena {
    /// The start of at least `size` bytes, on a page boundary. What was there before is lost.
    pub fn reserve(&mut self, size: usize) -> Result<*mut u8> {
        if size == 0 {
            return Ok(std::ptr::without_provenance_mut(4096));
        }
        // A static destructor can launch a kernel after the thread's own storage is gone.
        let at_hand = self.0.take().or_else(|| KEPT.try_with(Cell::take).ok().flatten());
        let fresh = || Some((Allocation::mapped(size.max(SMALLEST))?, size.max(SMALLEST)));
        let arena = at_hand.filter(|&(_, capacity)| capacity >= size).or_else(fresh);
        let arena =
            arena.ok_or_else(|| error!(OutOfResources, "the system refused {size} bytes for a work-group's memory"))?;
        arena.0.commit_margins(size);
        Ok(self.0.insert(arena).0.start())
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        if let Some(arena) = self.0.take().filter(|&(_, capacity)| capacity <= LARGEST_KEPT) {
            _ = KEPT.try_with(|kept| kept.set(Some(arena)));
        }
    }
}
