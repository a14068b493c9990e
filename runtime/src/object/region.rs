//! Rectangular regions of memory. A linear range is a region of one row.

use std::ops::Range;

use crate::error::{Result, ensure, error};
use crate::object::{Loan, Memory};

/// How rows and slices lie in memory: the distances between them in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pitches {
    pub row: usize,
    pub slice: usize,
}

impl Pitches {
    /// The offset of a byte, row and slice, unless it overflows.
    pub fn offset_of(self, [byte, row, slice]: [usize; 3]) -> Option<usize> {
        slice.checked_mul(self.slice)?.checked_add(row.checked_mul(self.row)?)?.checked_add(byte)
    }

    /// The distance from the first byte of a region of this extent to just past its last.
    pub fn span_of(self, [bytes, rows, slices]: [usize; 3]) -> Option<usize> {
        self.offset_of([bytes, rows.checked_sub(1)?, slices.checked_sub(1)?])
    }
}

/// A box of bytes, rows and slices that is known to lie within its memory, with no two rows overlapping.
#[derive(Clone)]
pub struct Region {
    memory: Memory,
    offset: usize,
    span: usize,
    extent: [usize; 3],
    pitches: Pitches,
}

impl Region {
    pub fn linear(memory: &Memory, offset: usize, size: usize) -> Result<Self> {
        Self::new(memory, [offset, 0, 0], [size, 1, 1], Pitches { row: size, slice: size })
    }

    pub fn whole(memory: Memory) -> Self {
        let size = memory.size();
        Self { memory, offset: 0, span: size, extent: [size, 1, 1], pitches: Pitches { row: size, slice: size } }
    }

    /// `origin` and `extent` count bytes, rows and slices.
    pub fn new(memory: &Memory, origin: [usize; 3], extent: [usize; 3], pitches: Pitches) -> Result<Self> {
        let ([bytes, rows, slices], Pitches { row, slice }) = (extent, pitches);
        let (offset, span) = (pitches.offset_of(origin).zip(pitches.span_of(extent)))
            .ok_or_else(|| error!(InvalidValue, "the region {extent:?} at {origin:?} is empty or out of bounds"))?;
        memory.address_of(offset, span)?;
        ensure!(rows == 1 || row >= bytes, InvalidValue, "row pitch {row} is less than a row of {bytes} bytes");
        let slices_apart = slices == 1 || slice >= (rows - 1) * row + bytes;
        ensure!(slices_apart, InvalidValue, "slice pitch {slice} is less than {rows} rows of pitch {row}");
        Ok(Self { memory: memory.clone(), offset, span, extent, pitches })
    }

    pub fn address(&self) -> *mut u8 {
        self.memory.address().wrapping_add(self.offset)
    }

    /// Where the host finds the first byte while it is mapped.
    pub fn host_address(&self) -> *mut u8 {
        self.memory.host_address().wrapping_add(self.offset)
    }

    pub(crate) fn has_host_copy(&self) -> bool {
        self.host_address() != self.address()
    }

    pub(crate) fn lend(&self) -> Option<Loan> {
        self.memory.lend_part(self.addresses())
    }

    pub(crate) fn memory(&self) -> &Memory {
        &self.memory
    }

    /// From the first byte to the last, gaps included.
    pub fn addresses(&self) -> Range<usize> {
        self.address().addr()..self.address().addr() + self.span
    }

    /// The number of bytes in the region, without the gaps.
    pub(crate) fn size(&self) -> usize {
        self.extent.iter().product()
    }

    /// In bytes, rows and slices.
    pub(crate) fn extent(&self) -> [usize; 3] {
        self.extent
    }

    pub(crate) fn is_dense(&self) -> bool {
        self.span == self.size()
    }

    /// The address of a byte, counted along the rows, and the number of bytes that follow on from it with no gap.
    pub(crate) fn run_at(&self, position: usize) -> (*mut u8, usize) {
        if self.is_dense() {
            return (self.address().wrapping_add(position), self.span - position);
        }
        let [bytes, rows, _] = self.extent;
        let (byte, row) = (position % bytes, position / bytes);
        let offset = row / rows * self.pitches.slice + row % rows * self.pitches.row + byte;
        (self.address().wrapping_add(offset), bytes - byte)
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        let step = if self.is_dense() { self.span.max(1) } else { self.extent[0].max(1) };
        (0..self.size()).step_by(step).map(|position| {
            let (address, length) = self.run_at(position);
            address.addr()..address.addr() + length
        })
    }

    /// Whether the two regions have a byte in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (start, other_start) = (self.address().addr(), other.address().addr());
        if start + self.span <= other_start || other_start + other.span <= start {
            return false;
        }
        // Rows ascend, so one pass over both finds any that meet.
        let mut other_rows = other.rows().peekable();
        self.rows().any(|row| {
            while other_rows.next_if(|other| other.end <= row.start).is_some() {}
            other_rows.peek().is_some_and(|other| other.start < row.end)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::config::Config;
    use crate::object::Device;

    /// A region, and the offsets of its bytes.
    fn region(memory: &Memory, [offset, bytes, rows, slices, row_gap, slice_gap]: [usize; 6]) -> (Region, Vec<usize>) {
        let row = bytes + row_gap - 1;
        let pitches = Pitches { row, slice: row * rows + slice_gap - 1 };
        let starts = (0..slices).flat_map(|z| (0..rows).map(move |y| offset + z * pitches.slice + y * row));
        let region = Region::new(memory, [offset, 0, 0], [bytes, rows, slices], pitches).unwrap();
        (region, starts.flat_map(|start| start..start + bytes).collect())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn regions_overlap_when_they_share_a_byte(
            shapes in prop::array::uniform2([0..24usize, 1..4, 1..4, 1..3, 1..8, 1..8]),
        ) {
            let memory = Memory::new(&Device::new(Config::default()), 256).unwrap();
            let [(first, first_bytes), (second, second_bytes)] = shapes.map(|shape| region(&memory, shape));
            let shared = !BTreeSet::from_iter(first_bytes).is_disjoint(&BTreeSet::from_iter(second_bytes));
            prop_assert_eq!(first.overlaps(&second), shared);
        }
    }
}
