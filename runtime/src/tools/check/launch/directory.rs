//! Finds the object of a pointer that is an address.

use std::collections::BTreeMap;

use ferrocl_codegen::Variables;

use super::bindings::{Binding, Storage};
use crate::os::Allocation;

#[derive(Default)]
pub(super) struct Directory {
    by_start: BTreeMap<u64, Entry>,
    /// The object for any other address, if the device shares all of the process's memory.
    pub system: Option<usize>,
}

#[derive(Clone, Copy)]
struct Entry {
    object: usize,
    end: u64,
    /// How far past the end there is nothing else. That is 0 in the application's own memory.
    margin: u64,
    is_argument: bool,
}

impl Directory {
    /// Lists an object that is a whole allocation or variable, unless one as large is known there. Says whether it did.
    pub fn add(&mut self, object: usize, binding: &Binding) -> bool {
        let margin = match &binding.storage {
            Storage::Buffer { memory, .. } if memory.size() < memory.whole().size() => return false,
            Storage::Buffer { memory, .. } if memory.allocation().is_none() => 0,
            Storage::Buffer { .. } | Storage::Freed { .. } => Allocation::MARGIN as u64,
            Storage::Variable { .. } | Storage::Constant { .. } => Variables::GAP,
            _ => return false,
        };
        let is_argument = matches!(binding.storage, Storage::Buffer { argument: Some(_), .. });
        let end = binding.origin + binding.size as u64;
        let is_new = self.by_start.get(&binding.origin).is_none_or(|known| known.end < end);
        if is_new {
            self.by_start.insert(binding.origin, Entry { object, end, margin, is_argument });
        }
        is_new
    }

    fn nearest(&self, address: u64) -> Option<Entry> {
        self.by_start.range(..=address).next_back().map(|(_, &entry)| entry)
    }

    /// The object of an access at `address` through a pointer that was derived from the address `origin`.
    pub fn locate(&self, origin: u64, address: u64) -> usize {
        let source = self.nearest(origin).filter(|entry| origin < entry.end + entry.margin);
        if let Some(source) = source.filter(|source| source.margin > 0) {
            return source.object;
        }
        // In the application's memory, a pointer may as well be just past a neighbour, or one to the host's own data.
        let target = self.nearest(address).filter(|entry| address < entry.end);
        let is_sources = |target: &Entry| source.is_some_and(|source| source.object == target.object);
        let ended_at_origin = target.filter(|target| target.end == origin);
        let argument = source.filter(|source| source.is_argument);
        let unambiguous = target.filter(|target| target.margin > 0 || is_sources(target));
        if let Some(entry) = ended_at_origin.or(argument).or(unambiguous) {
            return entry.object;
        }
        self.system.or(source.or(target).map(|entry| entry.object)).unwrap_or(0)
    }
}
