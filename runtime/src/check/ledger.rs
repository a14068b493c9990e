//! What is known of one allocation from command to command. A buffer shares its ledger with all its sub-buffers.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use super::Checker;
use super::commands::History;
use crate::Result;
use crate::internal::{error, lock};
use crate::os::Allocation;

/// The mark of a byte that has been written in full.
pub(super) const WRITTEN: u8 = u8::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Contents {
    Written,
    Unwritten,
}

/// Its methods take the addresses of the memory itself.
pub(crate) struct Ledger {
    addresses: Range<usize>,
    /// A byte for each byte, with the bits set that have been written. Without them, all counts as written.
    marks: Option<Allocation>,
    mappings: Mutex<Vec<Mapping>>,
    pub(super) history: History,
    pub(super) fine_grain: OnceLock<FineGrain>,
}

/// Shared virtual memory that commands can hand to each other while they run.
pub(super) struct FineGrain {
    pub has_atomics: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Mapping {
    pub addresses: Range<usize>,
    pub writes: bool,
}

impl Checker {
    /// A new ledger, if any of the checks needs one.
    pub fn ledger(&self, addresses: Range<usize>, contents: Contents) -> Result<Option<Arc<Ledger>>> {
        let size = addresses.len();
        let refused = || error!(MemObjectAllocationFailure, "the system refused {size} bytes for checking a buffer");
        let needs_marks = self.checks.uninit && contents == Contents::Unwritten;
        let marks = needs_marks.then(|| Allocation::zeroed(size).ok_or_else(refused)).transpose()?;
        let is_needed = needs_marks || self.checks.race || self.checks.api;
        let (mappings, history, fine_grain) = Default::default();
        Ok(is_needed.then(|| Arc::new(Ledger { addresses, marks, mappings, history, fine_grain })))
    }
}

impl Ledger {
    pub fn share_finely(&self, has_atomics: bool) {
        self.fine_grain.get_or_init(|| FineGrain { has_atomics });
    }

    pub(super) fn offset_of(&self, address: usize) -> usize {
        address - self.addresses.start
    }

    /// Where the marks of these bytes begin.
    pub(super) fn marks(&self, addresses: Range<usize>) -> Option<*mut u8> {
        assert!(self.addresses.start <= addresses.start && addresses.end <= self.addresses.end);
        Some(self.marks.as_ref()?.start().wrapping_add(self.offset_of(addresses.start)))
    }

    pub fn mark_written(&self, addresses: Range<usize>) {
        if let Some(marks) = self.marks(addresses.clone()) {
            // SAFETY: there is a mark for each address, and no reference to any.
            unsafe { marks.write_bytes(WRITTEN, addresses.len()) };
        }
    }

    /// Makes these bytes as written as those that were copied to them, which are at `from` in the `source`.
    pub fn mark_copied(&self, addresses: Range<usize>, source: Option<&Self>, from: usize) {
        let length = addresses.len();
        match (source.and_then(|source| source.marks(from..from + length)), self.marks(addresses.clone())) {
            // SAFETY: there is a mark for each address on both sides, and no reference to any.
            (Some(original), Some(marks)) => unsafe { marks.copy_from(original, length) },
            _ => self.mark_written(addresses),
        }
    }

    pub(super) fn add_mapping(&self, mapping: Mapping) {
        lock(&self.mappings).push(mapping);
    }

    pub(super) fn remove_mapping(&self, mapping: &Mapping) {
        let mut mappings = lock(&self.mappings);
        if let Some(index) = mappings.iter().position(|known| known == mapping) {
            mappings.swap_remove(index);
        }
    }

    /// A mapping of any of these bytes, and one for writing if there is a choice.
    pub(super) fn mapping_of(&self, addresses: Range<usize>) -> Option<Mapping> {
        let overlaps =
            |mapping: &&Mapping| mapping.addresses.start < addresses.end && addresses.start < mapping.addresses.end;
        lock(&self.mappings).iter().filter(overlaps).max_by_key(|mapping| mapping.writes).cloned()
    }
}
