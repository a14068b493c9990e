//! The command graph. Each command is an [`Event`] that counts its unmet dependencies, and is ready when none is left.
//!
//! No thread belongs to a queue, and no worker blocks on an event. A ready command is always either on its way to the
//! pool or in the hands of a thread that is about to run it, so it starts with no further call from the application.
//! Only a shuffled device holds ready commands back, in its [`Lottery`].

mod event;
mod execute;
mod lottery;
mod wait;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use event::Dependence;
pub use event::{Event, Status, UserEvent};
pub(crate) use execute::Caller;
pub(crate) use lottery::Lottery;

use crate::check::Touch;
use crate::device::Device;
use crate::trace::Label;
use crate::{Error, Result};

/// What a command does. It is dropped, with all that it holds, before the command's event completes.
pub(crate) trait Work: Send + Sync {
    fn demand(&self) -> Demand;

    /// How a trace shows it.
    fn label(&self) -> Label;

    /// Does parts of the work until none is left to claim. Several threads may be in here at once.
    fn run(&self) -> Result<()>;

    /// What it has done to memory. It is asked once, after it has run, and only if races are looked for.
    fn touches(&self) -> Vec<Touch> {
        Vec::new()
    }
}

/// Which threads may run a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Demand {
    /// One thread, which may be the one that enqueues it: the work is provably short, and waits for nothing.
    Brief,
    /// Up to this many workers and waiting threads.
    Threads(usize),
    /// Up to this many workers. A thread of the application may have too little stack.
    Workers(usize),
}

/// What the commands of one queue have in common.
pub(crate) struct Origin {
    pub device: Device,
    /// Whether the device's lottery decides when they run.
    pub is_shuffled: bool,
    /// The first failure of a command's own work that the application has not been told of.
    pub fault: Mutex<Option<Error>>,
}

impl Origin {
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), is_shuffled: false, fault: Mutex::new(None) }
    }
}

/// Hands out the parts of some work in ascending batches, so that a part which waits for an earlier one cannot hang.
pub(crate) struct Cursor {
    next: AtomicUsize,
    end: usize,
}

impl Cursor {
    pub fn new(parts: usize) -> Self {
        Self { next: AtomicUsize::new(0), end: parts }
    }

    pub fn claim(&self, parts: usize) -> Option<Range<usize>> {
        let advance = |start: usize| start + parts.min(self.end - start);
        let step = |start| (start < self.end).then(|| advance(start));
        let start = self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, step).ok()?;
        Some(start..advance(start))
    }

    pub fn remaining(&self) -> usize {
        self.end - self.next.load(Ordering::Relaxed)
    }
}
