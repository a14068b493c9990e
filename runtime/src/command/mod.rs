//! Commands, which are launches, transfers and calls to the application, and the queues that put them in order.

mod backlog;
mod launch;
mod mapping;
mod queue;
mod recording;
mod sequence;
mod transfer;

use std::sync::{Arc, Mutex, OnceLock};

pub use backlog::Backlog;
pub use launch::{Dispatch, LastLaunch, NdRange};
use mapping::MapCommand;
pub use queue::{Queue, QueueMode, copy_to_device};
pub use recording::{Recording, Step};
use serde_json::json;
use transfer::Transfer;

use crate::error::Result;
use crate::object::{Effect, Label, Operation, Region};
use crate::os::lock;
use crate::sched::{Demand, Runner, Work};

/// Something to enqueue, with all that it uses.
#[derive(Clone)]
pub struct Command {
    operation: Option<Arc<dyn Operation>>,
    kind: Kind,
    name: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Ordinary,
    /// With an empty wait list, it waits for all earlier commands.
    Marker,
    /// A marker that all later commands wait for.
    Barrier,
}

impl Command {
    /// Takes its turn and does nothing, which is all that migrating shared memory needs.
    pub const NOTHING: Self = Self { operation: None, kind: Kind::Ordinary, name: None };
    pub const MARKER: Self = Self { kind: Kind::Marker, ..Self::NOTHING };
    pub const BARRIER: Self = Self { kind: Kind::Barrier, ..Self::NOTHING };

    fn new(operation: impl Operation + 'static) -> Self {
        Self { operation: Some(Arc::new(operation)), kind: Kind::Ordinary, name: None }
    }

    fn is_reusable(&self) -> bool {
        self.operation.as_ref().is_none_or(|operation| operation.is_reusable())
    }

    /// Says what a trace is to call the command, which may be a read to its caller and only a copy here.
    pub fn named(self, name: Option<&'static str>) -> Self {
        Self { name, ..self }
    }

    /// Will hold the time at which a launch's own kernel ended, if that may have enqueued others.
    pub fn kernel_end(&self) -> Option<Arc<OnceLock<u64>>> {
        self.operation.as_ref()?.kernel_end()
    }

    /// The regions must hold the same number of bytes, which are matched in order.
    pub fn copy(source: Region, destination: Region) -> Self {
        Self::new(Transfer::copy(source, destination))
    }

    pub fn fill(pattern: &[u8], destination: Region) -> Result<Self> {
        Transfer::fill(pattern, destination).map(Self::new)
    }

    /// Only a checked run, or a device without unified memory, has anything to do for it.
    pub fn map(region: Region, writes: bool) -> Self {
        let memory = region.memory();
        let has_work = memory.shadow().is_some() || memory.two_views().is_some() || region.has_host_copy();
        if has_work { Self::new(MapCommand { region, writes, unmaps: false }) } else { Self::NOTHING }
    }

    /// Keeps the memory alive until its turn has come.
    pub fn unmap(region: Region, writes: bool) -> Self {
        Self::new(MapCommand { region, writes, unmaps: true })
    }

    /// Calls `function` on a worker.
    pub fn native(function: impl FnOnce() + Send + 'static) -> Self {
        Self::new(Native { category: "kernel", name: "native kernel", function: Mutex::new(Some(function)) })
    }

    /// Calls `function`, which frees memory, on a worker.
    pub fn free(function: impl FnOnce() + Send + 'static) -> Self {
        Self::new(Native { category: "transfer", name: "free", function: Mutex::new(Some(function)) })
    }
}

struct Native<F> {
    category: &'static str,
    name: &'static str,
    function: Mutex<Option<F>>,
}

impl<F: FnOnce() + Send> Work for Native<F> {
    fn demand(&self) -> Demand {
        Demand::Workers
    }

    fn run(&self, _: &mut Runner) -> Result<()> {
        let function = lock(&self.function).take();
        function.expect("there is one runner")();
        Ok(())
    }
}

impl<F: FnOnce() + Send> Operation for Native<F> {
    fn label(&self) -> Label {
        Label { category: self.category, name: self.name.into(), details: json!({}) }
    }

    fn effect(&self) -> Effect<'_> {
        Effect::Unknown
    }
}
