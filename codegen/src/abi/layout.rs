//! Lays out blocks of memory, each small enough for 32-bit offsets.

use ferrocl_ir::Global;

use crate::error::Error;

/// An address keeps constants up to this size apart from its index.
pub const MAX_DISPLACEMENT: i64 = 1 << 24;

/// The largest object in which 32 bits of an offset decide an address, with room for the constant
/// and for a bundle's inactive lanes.
pub const SMALL_OBJECT_BYTES: u64 = (1 << 31) - 4 * MAX_DISPLACEMENT as u64;

/// Kernels that work on GPUs read a little past the ends of their arrays.
pub const PADDING: usize = 256;
/// A table of up to this size is read whole. So many bytes can be read after all memory that the runtime allocates.
pub const TABLE_BYTES: usize = 1024;
/// Code may write this far before and after an arena, with the bytes that are there already.
pub const ARENA_MARGIN: usize = 4096;

/// Memory that is handed out front to back.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub bytes: u64,
    pub align: u64,
}

impl Layout {
    pub const EMPTY: Self = Self { bytes: 0, align: 1 };

    /// The offset of a new part. A size that does not fit saturates, for [`Self::check`] to find.
    pub fn reserve(&mut self, bytes: u64, align: u64) -> u64 {
        let offset = self.bytes.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        *self = Self { bytes: offset.saturating_add(bytes), align: self.align.max(align) };
        offset
    }

    pub fn reserve_global(&mut self, global: &Global) -> u64 {
        // Rows that start on a cache line are loaded whole.
        self.reserve(global.bytes, u64::from(global.align).max(global.bytes.clamp(1, 64).next_power_of_two()))
    }

    /// The size, padded to the alignment.
    pub fn check(self, memory: &'static str) -> Result<usize, Error> {
        let padded = self.bytes.checked_next_multiple_of(self.align).filter(|&bytes| bytes <= SMALL_OBJECT_BYTES);
        padded.map(|bytes| bytes as usize).ok_or(Error::Memory(memory))
    }
}
