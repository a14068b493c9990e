//! Asks for memory before a compiler needs it, since an allocation that fails would abort the process.

use std::cell::Cell;

/// Covers what a stage needs whatever its input, and lets a small compilation ask only once.
const LEAST_REQUEST: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the process is out of memory: the compiler needs {} MiB more", .bytes >> 20)]
pub struct OutOfMemory {
    pub bytes: usize,
}

/// The memory that the allocator was last seen to have, less what the stages since then may have kept.
#[derive(Default)]
pub struct Headroom(Cell<usize>);

impl Headroom {
    /// Fails unless the next stage could have this many bytes. It is taken to keep up to a quarter of them.
    pub fn ensure(&self, bytes: usize) -> Result<(), OutOfMemory> {
        let needed = bytes.saturating_add(LEAST_REQUEST / 2);
        if self.0.get() < needed {
            let bytes = bytes.saturating_add(bytes / 2).saturating_add(LEAST_REQUEST);
            let mut trial = Vec::<u8>::new();
            trial.try_reserve_exact(bytes).map_err(|_| OutOfMemory { bytes })?;
            // Freeing so large a block would change how glibc serves the whole process from then on.
            std::hint::black_box(&mut trial).shrink_to(1);
            self.0.set(bytes);
        }
        self.0.set(self.0.get() - bytes / 4);
        Ok(())
    }
}
