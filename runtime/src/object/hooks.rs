//! What objects and commands ask of the tools, which implement these traits. A device with no tool has no hook.
#![allow(unsafe_code)]

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ferrocl_codegen::{self as codegen, Executable};

use super::{Arguments, Kernel, Output, Region};
use crate::error::Result;
use crate::sched::{Event, Observer, Policy, Work};

pub(crate) struct Hooks {
    pub sanitizer: Option<Arc<dyn Sanitizer>>,
    pub shuffler: Option<Arc<dyn Shuffler>>,
    pub tracer: Option<Arc<dyn Tracer>>,
    pub recorder: Option<Box<dyn Recorder>>,
    pub announcer: Option<Box<dyn Announcer>>,
}

impl Hooks {
    /// Whether a tool must see each command by itself.
    pub fn watch_commands(&self) -> bool {
        self.sanitizer.is_some() || self.shuffler.is_some() || self.tracer.is_some()
    }
}

/// A command's work, as it describes itself to the tools.
pub(crate) trait Operation: Work {
    fn label(&self) -> Label;

    fn effect(&self) -> Effect<'_>;

    /// Whether it may be enqueued again and again, and is still as good as one that is made afresh.
    fn is_reusable(&self) -> bool {
        false
    }

    /// Work of the runtime's own that has begun, and that the command is to wait for.
    fn preparations(&self) -> &[Event] {
        &[]
    }

    /// Is told what observes the command.
    fn observed_by(&self, _observer: &Arc<dyn Observer>) {}

    /// When its own kernel ended, if the command goes on after that.
    fn kernel_end(&self) -> Option<Arc<OnceLock<u64>>> {
        None
    }
}

/// What a slice of a trace shows.
pub(crate) struct Label {
    pub category: &'static str,
    pub name: String,
    pub details: serde_json::Value,
}

/// What a command does to memory.
pub(crate) enum Effect<'a> {
    Unknown,
    Copy { source: &'a Region, destination: &'a Region },
    Fill(&'a Region),
    Map { region: &'a Region, writes: bool },
    Unmap { region: &'a Region, writes: bool },
    Launch(&'a dyn CheckedLaunch),
}

/// Looks for the faults of kernels and commands.
pub(crate) trait Sanitizer: Send + Sync {
    /// For a new allocation, if anything is to be kept of it.
    fn shadow(&self, addresses: Range<usize>, contents: Contents) -> Result<Option<Arc<dyn Shadow>>>;

    /// A queue has been made, or has been put out of order.
    fn add_queue(&self, is_out_of_order: bool);

    /// For a command that is being enqueued, if its order with others matters.
    fn observe(self: Arc<Self>, operation: Option<Arc<dyn Operation>>) -> Option<Arc<dyn Observer>>;

    /// For a launch within a command. It follows only what it is told to, and all that `whole` follows so far.
    fn observe_part(
        self: Arc<Self>,
        operation: Option<Arc<dyn Operation>>,
        whole: Option<&Arc<dyn Observer>>,
    ) -> Arc<dyn Observer>;

    /// Whether it has reported a fault that nothing accepts.
    fn has_findings(&self) -> bool;

    /// `bound` are the arguments as an unchecked launch takes them. The caller holds their memory.
    fn check_launch(
        self: Arc<Self>,
        kernel: &Kernel,
        arguments: &Arguments,
        bound: &[codegen::Argument],
        shape: Shape,
    ) -> Result<Box<dyn CheckedLaunch>>;
}

/// A launch's range as it runs, and the local size that its results may depend on.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub range: codegen::NdRange,
    /// The application's, or else the runtime's choice if the kernel can tell that.
    pub visible_local_size: Option<[usize; 3]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Contents {
    Written,
    Unwritten,
}

/// What a sanitizer keeps beside one allocation. Its methods take the addresses of the memory itself.
pub(crate) trait Shadow: Any + Send + Sync {
    fn mark_written(&self, addresses: Range<usize>);

    /// Makes these bytes as written as those that were copied to them, which are at `from` in the `source`.
    fn mark_copied(&self, addresses: Range<usize>, source: Option<&dyn Shadow>, from: usize);

    /// A byte for each of these, with the bits set that have been written, unless all count as that.
    fn written_marks(&self, addresses: Range<usize>) -> Option<*mut u8>;

    /// The host and all commands may use the allocation at once.
    fn share_finely(&self, has_atomics: bool);

    fn add_mapping(&self, addresses: Range<usize>, writes: bool);

    fn remove_mapping(&self, addresses: Range<usize>, writes: bool);
}

/// One launch of a kernel that a sanitizer has rewritten. It is dropped before the launch's event completes.
pub(crate) trait CheckedLaunch: Any + Send + Sync {
    /// Whether only one thread may run it.
    fn is_sequential(&self) -> bool;

    /// What a runner needs of the arena beyond the code's own share.
    fn arena_bytes(&self) -> usize;

    fn runner<'a>(&'a self, output: &'a Output) -> Box<dyn GroupRunner + 'a>;
}

/// One thread's part in a checked launch.
pub(crate) trait GroupRunner {
    /// Fails if the launch has run out of time.
    ///
    /// # Safety
    ///
    /// The code is the rewritten kernel, compiled for this launch. The arena is this thread's own, and has room for
    /// what the code and the launch ask for.
    unsafe fn run(&mut self, code: &Executable, groups: Range<u64>, arena: *mut u8) -> Result<()>;
}

/// Makes all that OpenCL leaves open come out at random.
pub(crate) trait Shuffler: Policy {
    /// The same calls in the same order get the same keys.
    fn next_key(&self) -> Box<dyn RandomKey>;
}

/// The randomness of one launch or allocation.
pub(crate) trait RandomKey: Send + Sync {
    /// Each number below `count`, once.
    fn order(&self, count: usize) -> Box<dyn Iterator<Item = usize>>;

    /// The key of one of its parts.
    fn part(&self, index: usize) -> Box<dyn RandomKey>;

    /// # Safety
    ///
    /// The `size` bytes at `start` must be the caller's to write.
    unsafe fn fill_with_junk(&self, start: *mut u8, size: usize);
}

/// Records when things happen.
pub(crate) trait Tracer: Send + Sync {
    /// Adds a slice that ends now to the calling thread's track.
    fn thread_slice(&self, start: u64, label: &Label);

    /// For a new queue on the device of this index.
    fn timeline(self: Arc<Self>, device: usize) -> Arc<dyn Timeline>;
}

pub(crate) trait Timeline: Send + Sync {
    /// The same work, which leaves a slice here if it runs. `name` replaces its own.
    fn record(self: Arc<Self>, operation: Arc<dyn Operation>, name: Option<&'static str>) -> Arc<dyn Work>;
}

/// Saves launches, to be run again without the application.
pub(crate) trait Recorder: Send + Sync {
    /// Counts a launch. If it is to be saved, each of its threads calls the result before it runs a work-group.
    fn choose(&self, kernel: &Kernel, arguments: &Arguments, shape: Shape) -> Option<Box<dyn Fn() + Send + Sync>>;
}

/// Lets another process see what this one is doing.
pub(crate) trait Announcer: Send + Sync {
    /// Shows the kernel as running until the result is dropped.
    fn announce(&self, kernel: &str) -> Box<dyn Send + '_>;

    /// Says that the run will not learn all that this process finds or counts.
    fn announce_loss(&self, cause: &str);
}
