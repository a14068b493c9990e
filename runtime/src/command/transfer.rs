//! Copies and fills of regions.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::Arc;

use serde_json::json;

use crate::error::{Result, ensure};
use crate::object::{Effect, Label, Operation, Region};
use crate::sched::{Demand, Forecast, Runner, Work, Workload};

/// Up to this many bytes, a transfer takes less time than waking a thread does.
const BRIEF_BYTES: usize = 64 << 10;
/// What moving on to another row costs, in bytes that could be moved in that time.
const ROW_COST: usize = 64;
/// Threads share a transfer in blocks of this size, which is a multiple of every pattern's.
const BLOCK_BYTES: usize = 64 << 10;
/// A huge page, so that two threads seldom wait for the same one to be cleared.
const BLOCKS_IN_BATCH: usize = 32;
/// What one thread moves within its caches.
const BYTES_PER_NANOSECOND: usize = 32;
const MAX_PATTERN_SIZE: usize = 128;

enum Source {
    Region(Region),
    /// The pattern, repeated to fill the array.
    Pattern([u8; MAX_PATTERN_SIZE]),
}

pub(crate) struct Transfer {
    source: Source,
    destination: Region,
}

impl Transfer {
    /// The regions may differ in shape: bytes are matched in order.
    pub(crate) fn copy(source: Region, destination: Region) -> Self {
        assert_eq!(source.size(), destination.size());
        Self::new(Source::Region(source), destination)
    }

    pub(crate) fn fill(pattern: &[u8], destination: Region) -> Result<Self> {
        let (size, bytes) = (pattern.len(), destination.extent()[0]);
        let valid = size.is_power_of_two() && size <= MAX_PATTERN_SIZE;
        ensure!(valid, InvalidValue, "pattern size {size} is not a power of two up to {MAX_PATTERN_SIZE}");
        ensure!(bytes.is_multiple_of(size), InvalidValue, "size {bytes} is not a multiple of pattern size {size}");
        Ok(Self::new(Source::Pattern(std::array::from_fn(|index| pattern[index & (size - 1)])), destination))
    }

    fn new(source: Source, destination: Region) -> Self {
        if let Some(allocation) = destination.memory().allocation() {
            // No launch need commit the pages that this writes.
            allocation.take_blankness();
        }
        Self { source, destination }
    }

    fn source_region(&self) -> Option<&Region> {
        if let Source::Region(region) = &self.source { Some(region) } else { None }
    }

    /// In bytes that could be moved in the same time.
    fn cost(&self) -> usize {
        self.source_region().map_or(0, cost).max(cost(&self.destination))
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
                if let Some(shadow) = self.destination.memory().shadow() {
                    let addresses = destination.addr()..destination.addr() + length;
                    shadow.mark_copied(addresses, region.memory().shadow().map(Arc::as_ref), source.addr());
                }
            }
            // SAFETY: the run lies within its memory, and starts on a pattern's boundary, as rows and batches do.
            Source::Pattern(pattern) => unsafe {
                if let Some(shadow) = self.destination.memory().shadow() {
                    shadow.mark_written(destination.addr()..destination.addr() + length);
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
        if self.cost() <= BRIEF_BYTES { Demand::Brief } else { Demand::Threads }
    }

    fn workload(&self) -> Workload {
        let forecast = Forecast::Nanoseconds((self.cost() / BYTES_PER_NANOSECOND) as u64);
        Workload { parts: self.destination.size().div_ceil(BLOCK_BYTES), max_threads: usize::MAX, forecast }
    }

    fn run(&self, runner: &mut Runner) -> Result<()> {
        let _loans = [self.source_region().and_then(Region::lend), self.destination.lend()];
        while let Some(blocks) = runner.claim(1..=BLOCKS_IN_BATCH) {
            let mut batch = blocks.start * BLOCK_BYTES..self.destination.size().min(blocks.end * BLOCK_BYTES);
            while !batch.is_empty() {
                batch.start += self.move_run(batch.start, batch.len());
            }
        }
        Ok(())
    }
}

impl Operation for Transfer {
    fn label(&self) -> Label {
        let name = match self.source {
            Source::Region(_) => "copy",
            Source::Pattern(_) => "fill",
        };
        Label { category: "transfer", name: name.into(), details: json!({ "bytes": self.destination.size() }) }
    }

    fn effect(&self) -> Effect<'_> {
        match &self.source {
            Source::Region(source) => Effect::Copy { source, destination: &self.destination },
            Source::Pattern(_) => Effect::Fill(&self.destination),
        }
    }

    fn is_reusable(&self) -> bool {
        true
    }
}

fn cost(region: &Region) -> usize {
    let [_, rows, slices] = region.extent();
    let gaps = if region.is_dense() { 0 } else { rows * slices };
    region.size().saturating_add(gaps.saturating_mul(ROW_COST))
}
