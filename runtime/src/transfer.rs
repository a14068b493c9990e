//! Copies and fills of rectangular regions. A linear range is a region of one row.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use serde_json::json;

use crate::Result;
use crate::check::Touch;
use crate::graph::{Cursor, Demand, Work};
use crate::internal::{ensure, error};
use crate::memory::Memory;
use crate::trace::Label;

/// Up to this many bytes, a transfer takes less time than waking a thread does.
const BRIEF_BYTES: usize = 64 << 10;
/// What moving on to another row costs, in bytes that could be moved in that time.
const ROW_COST: usize = 64;
/// What a thread claims at a time. It is a multiple of every pattern's size.
const BATCH_BYTES: usize = 512 << 10;
const MAX_PATTERN_SIZE: usize = 128;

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

    pub(crate) fn memory(&self) -> &Memory {
        &self.memory
    }

    /// From the first byte to the last, gaps included.
    pub(crate) fn addresses(&self) -> Range<usize> {
        self.address().addr()..self.address().addr() + self.span
    }

    /// The number of bytes in the region, without the gaps.
    fn size(&self) -> usize {
        self.extent.iter().product()
    }

    fn is_dense(&self) -> bool {
        self.span == self.size()
    }

    /// The address of a byte, counted along the rows, and the number of bytes that follow on from it with no gap.
    fn run_at(&self, position: usize) -> (*mut u8, usize) {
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

    fn cost(&self) -> usize {
        let rows = if self.is_dense() { 0 } else { self.extent[1] * self.extent[2] };
        self.size().saturating_add(rows.saturating_mul(ROW_COST))
    }
}

enum Source {
    Region(Region),
    /// The pattern, repeated to fill the array.
    Pattern([u8; MAX_PATTERN_SIZE]),
}

pub(crate) struct Transfer {
    source: Source,
    destination: Region,
    cursor: Cursor,
}

impl Transfer {
    /// The regions may differ in shape: bytes are matched in order.
    pub(crate) fn copy(source: Region, destination: Region) -> Self {
        assert_eq!(source.size(), destination.size());
        Self::new(Source::Region(source), destination)
    }

    pub(crate) fn fill(pattern: &[u8], destination: Region) -> Result<Self> {
        let (size, bytes) = (pattern.len(), destination.extent[0]);
        let valid = size.is_power_of_two() && size <= MAX_PATTERN_SIZE;
        ensure!(valid, InvalidValue, "pattern size {size} is not a power of two up to {MAX_PATTERN_SIZE}");
        ensure!(bytes.is_multiple_of(size), InvalidValue, "size {bytes} is not a multiple of pattern size {size}");
        Ok(Self::new(Source::Pattern(std::array::from_fn(|index| pattern[index & (size - 1)])), destination))
    }

    fn new(source: Source, destination: Region) -> Self {
        Self { cursor: Cursor::new(destination.size()), source, destination }
    }

    /// Moves the bytes from `position` to the next gap, `limit` at most, and returns how many that was.
    fn move_run(&self, position: usize, limit: usize) -> usize {
        let (destination, length) = self.destination.run_at(position);
        let mut length = length.min(limit);
        match &self.source {
            Source::Region(region) => {
                let (source, available) = region.run_at(position);
                length = length.min(available);
                // SAFETY: both runs lie within their memory. They coincide when a buffer is read into its own host
                // pointer, which `copy` allows.
                unsafe { ptr::copy(source, destination, length) };
                if let Some(ledger) = self.destination.memory.ledger() {
                    let addresses = destination.addr()..destination.addr() + length;
                    ledger.mark_copied(addresses, region.memory.ledger().map(Arc::as_ref), source.addr());
                }
            }
            // SAFETY: the run lies within its memory, and starts on a pattern's boundary, as rows and batches do.
            Source::Pattern(pattern) => unsafe {
                if let Some(ledger) = self.destination.memory.ledger() {
                    ledger.mark_written(destination.addr()..destination.addr() + length);
                }
                let (blocks, rest) = (length / MAX_PATTERN_SIZE, length % MAX_PATTERN_SIZE);
                let destination = destination.cast::<[u8; MAX_PATTERN_SIZE]>();
                (0..blocks).for_each(|block| destination.add(block).write(*pattern));
                ptr::copy_nonoverlapping(pattern.as_ptr(), destination.add(blocks).cast(), rest);
            },
        }
        length
    }
}

impl Work for Transfer {
    fn demand(&self) -> Demand {
        let cost = match &self.source {
            Source::Region(source) => source.cost().max(self.destination.cost()),
            Source::Pattern(_) => self.destination.cost(),
        };
        if cost <= BRIEF_BYTES { Demand::Brief } else { Demand::Threads(self.destination.size() / BATCH_BYTES) }
    }

    fn label(&self) -> Label {
        let name = match self.source {
            Source::Region(_) => "copy",
            Source::Pattern(_) => "fill",
        };
        Label { category: "transfer", name: name.into(), details: json!({ "bytes": self.destination.size() }) }
    }

    fn run(&self) -> Result<()> {
        while let Some(mut batch) = self.cursor.claim(BATCH_BYTES) {
            while !batch.is_empty() {
                batch.start += self.move_run(batch.start, batch.len());
            }
        }
        Ok(())
    }

    fn touches(&self) -> Vec<Touch> {
        let Source::Region(source) = &self.source else {
            return Vec::from_iter(Touch::writing("fill", &self.destination));
        };
        let name = match (source.memory.ledger(), self.destination.memory.ledger()) {
            (_, None) => "read",
            (None, _) => "write",
            _ => "copy",
        };
        Touch::reading(name, source).into_iter().chain(Touch::writing(name, &self.destination)).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Config;
    use crate::device::Device;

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
