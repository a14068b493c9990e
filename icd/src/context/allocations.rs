//! A context's allocations of shared virtual memory and of unified shared memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferrocl_runtime::{Memory, Region};

use crate::abi::HostPointer;
use crate::device::Device;
use crate::handle::count_held;
use crate::mappings::Mappings;
use crate::prelude::*;

pub(crate) struct Allocation {
    pub memory: Memory,
    /// `None` if it is never mapped.
    pub mappings: Option<Mappings>,
    /// `None` if it is from `clSVMAlloc`.
    pub unified: Option<Unified>,
}

/// What an allocation of unified shared memory was asked to be.
pub(crate) struct Unified {
    pub kind: cl_unified_shared_memory_type_intel,
    pub device: Option<Handle<Device>>,
    pub flags: cl_mem_alloc_flags_intel,
}

impl Allocation {
    fn name(&self) -> &'static str {
        if self.unified.is_some() { "USM allocation" } else { "SVM allocation" }
    }

    /// Where `pointer` is in the allocation that it was found in.
    pub fn offset_of(&self, pointer: usize) -> usize {
        pointer - self.memory.address().addr()
    }

    pub fn region(&self, pointer: usize, size: usize) -> Result<Region> {
        Region::linear(&self.memory, self.offset_of(pointer), size)
    }
}

/// A context's allocations, by their addresses. None is dropped under the lock, since its destructors may release the
/// context.
#[derive(Default)]
pub(crate) struct Allocations(runtime::ForkSafeLock<BTreeMap<usize, Arc<Allocation>>>);

impl Allocations {
    /// The allocation that `pointer` points into, or just past the end of.
    pub fn find(&self, pointer: usize) -> Option<Arc<Allocation>> {
        self.0.read(|allocations| {
            let (_, nearest) = allocations.range(..=pointer).next_back()?;
            (nearest.offset_of(pointer) <= nearest.memory.size()).then(|| nearest.clone())
        })
    }

    /// The host's side of a transfer. If that is in an allocation, checks are to see what happens to it.
    pub fn host_memory(&self, host: HostPointer, size: usize) -> Result<Memory> {
        match self.find(host.address()) {
            Some(allocation) => allocation.memory.slice(allocation.offset_of(host.address()), size),
            None => host.memory(size),
        }
    }

    pub fn add(&self, allocation: Allocation) {
        let start = allocation.memory.address().addr();
        count_held(allocation.name(), 1);
        self.0.write(|allocations| allocations.insert(start, Arc::new(allocation)));
    }

    /// Checks that `pointer` is one that `clSVMFree` takes.
    pub fn require_start(&self, pointer: usize) -> Result<()> {
        let starts_here = |found: Arc<Allocation>| found.unified.is_none() && found.offset_of(pointer) == 0;
        let is_start = pointer == 0 || self.find(pointer).is_some_and(starts_here);
        ensure!(is_start, InvalidValue, "{pointer:#x} is not a live allocation of clSVMAlloc in this context");
        Ok(())
    }

    pub fn remove(&self, start: usize) {
        if let Some(removed) = self.0.write(|allocations| allocations.remove(&start)) {
            count_held(removed.name(), -1);
        }
    }
}
