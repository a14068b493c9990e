//! What is known of one allocation from command to command. A buffer shares its ledger with all its sub-buffers.
#![allow(unsafe_code)]

use std::any::Any;
use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use super::commands::History;
use crate::config::Checks;
use crate::error::{Result, error};
use crate::object::{Contents, Memory, Shadow};
use crate::os::{Allocation, lock};

/// The mark of a byte that has been written in full.
pub(super) const WRITTEN: u8 = u8::MAX;

/// Its methods take the addresses of the memory itself.
pub(crate) struct Ledger {
    addresses: Range<usize>,
    /// A byte for each byte, with the bits set that have been written. Without them, all counts as written.
    marks: Option<Allocation>,
    /// With how often each has been made.
    mappings: Mutex<BTreeMap<Mapping, usize>>,
    pub(super) history: History,
    pub(super) fine_grain: OnceLock<FineGrain>,
}

/// Shared virtual memory that commands can hand to each other while they run.
pub(super) struct FineGrain {
    pub has_atomics: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Mapping {
    pub writes: bool,
    start: usize,
    end: usize,
}

impl Memory {
    pub(super) fn ledger(&self) -> Option<Arc<Ledger>> {
        let shadow: Arc<dyn Any + Send + Sync> = self.shadow()?.clone();
        shadow.downcast().ok()
    }
}

impl Ledger {
    /// There is none unless one of the checks needs it.
    pub(super) fn new(checks: Checks, addresses: Range<usize>, contents: Contents) -> Result<Option<Self>> {
        let size = addresses.len();
        let refused = || error!(MemObjectAllocationFailure, "the system refused {size} bytes for checking a buffer");
        let needs_marks = checks.uninit && contents == Contents::Unwritten;
        let marks = needs_marks.then(|| Allocation::zeroed(size).ok_or_else(refused)).transpose()?;
        let is_needed = needs_marks || checks.race || checks.api;
        let (mappings, history, fine_grain) = Default::default();
        Ok(is_needed.then_some(Self { addresses, marks, mappings, history, fine_grain }))
    }

    pub(super) fn offset_of(&self, address: usize) -> usize {
        address - self.addresses.start
    }

    /// Where the marks of these bytes begin.
    pub(super) fn marks(&self, addresses: Range<usize>) -> Option<*mut u8> {
        assert!(self.addresses.start <= addresses.start && addresses.end <= self.addresses.end);
        Some(self.marks.as_ref()?.start().wrapping_add(self.offset_of(addresses.start)))
    }

    pub(super) fn is_written(&self, addresses: Range<usize>) -> bool {
        let Some(marks) = self.marks(addresses.clone()) else { return true };
        // SAFETY: there is a mark for each address, and no reference to any.
        (0..addresses.len()).fold(WRITTEN, |all, index| all & unsafe { marks.add(index).read() }) == WRITTEN
    }

    /// A mapping of any of these bytes, and one for writing if there is a choice.
    pub(super) fn mapping_of(&self, addresses: Range<usize>) -> Option<Mapping> {
        let overlaps = |mapping: &&Mapping| mapping.start < addresses.end && addresses.start < mapping.end;
        lock(&self.mappings).keys().rfind(overlaps).cloned()
    }
}

impl Shadow for Ledger {
    fn mark_written(&self, addresses: Range<usize>) {
        if let Some(marks) = self.marks(addresses.clone()) {
            // SAFETY: there is a mark for each address, and no reference to any.
            unsafe { marks.write_bytes(WRITTEN, addresses.len()) };
        }
    }

    fn mark_copied(&self, addresses: Range<usize>, source: Option<&dyn Shadow>, from: usize) {
        let source = source.and_then(|source| (source as &dyn Any).downcast_ref::<Self>());
        let length = addresses.len();
        match (source.and_then(|source| source.marks(from..from + length)), self.marks(addresses.clone())) {
            // SAFETY: there is a mark for each address on both sides, and no reference to any.
            (Some(original), Some(marks)) => unsafe { marks.copy_from(original, length) },
            _ => self.mark_written(addresses),
        }
    }

    fn written_marks(&self, addresses: Range<usize>) -> Option<*mut u8> {
        self.marks(addresses)
    }

    fn add_mapping(&self, Range { start, end }: Range<usize>, writes: bool) {
        *lock(&self.mappings).entry(Mapping { writes, start, end }).or_default() += 1;
    }

    fn remove_mapping(&self, Range { start, end }: Range<usize>, writes: bool) {
        if let Entry::Occupied(mut count) = lock(&self.mappings).entry(Mapping { writes, start, end }) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }

    fn share_finely(&self, has_atomics: bool) {
        self.fine_grain.get_or_init(|| FineGrain { has_atomics });
    }
}
