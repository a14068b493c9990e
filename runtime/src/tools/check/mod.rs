//! Checked runs: finding the faults of kernels and of the commands around them.
//!
//! [`launch`] watches one launch from the inside, and [`commands`] compares what whole commands have touched. What
//! outlives a command is in its memory's [`Ledger`]. A device that checks nothing has no [`Checker`] and no ledgers.

mod circumstances;
mod commands;
mod finding;
mod launch;
mod ledger;
mod paged;
mod printable;
mod quotation;
mod report;
mod suppressions;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use commands::{Moment, Touch};
use ferrocl_codegen as codegen;
pub use finding::{Finding, Kind, SourceLocation, TraceStep, Via};
use launch::Inspection;
use ledger::Ledger;
use report::Reporter;
pub use report::{Record, append_finding, create_report};
pub use suppressions::Suppressions;

use crate::config::{Checks, Config};
use crate::error::Result;
use crate::object::{Arguments, CheckedLaunch, Contents, Kernel, Operation, Sanitizer, Shadow, Shape};
use crate::sched::Observer;

pub(crate) struct Checker {
    checks: Checks,
    timeout: Option<Duration>,
    reporter: Reporter,
    has_queue: AtomicBool,
    /// There has been more than one queue, or one that is out of order.
    allows_unordered_commands: AtomicBool,
}

impl Checker {
    /// A time limit and coverage need one too, since only a rewritten kernel can be stopped or counts its blocks.
    pub fn new(config: &Config) -> Option<Self> {
        let Config { checks, timeout, .. } = *config;
        let is_wanted = checks != Checks::NONE || timeout.is_some() || config.coverage.is_some();
        let (has_queue, allows_unordered_commands) = Default::default();
        is_wanted.then(|| Self {
            checks,
            timeout,
            reporter: Reporter::new(config),
            has_queue,
            allows_unordered_commands,
        })
    }
}

impl Sanitizer for Checker {
    fn shadow(&self, addresses: Range<usize>, contents: Contents) -> Result<Option<Arc<dyn Shadow>>> {
        Ok(Ledger::new(self.checks, addresses, contents)?.map(|ledger| Arc::new(ledger) as _))
    }

    fn add_queue(&self, is_out_of_order: bool) {
        let is_another = self.has_queue.swap(true, Ordering::Relaxed);
        self.allows_unordered_commands.fetch_or(is_another || is_out_of_order, Ordering::Relaxed);
    }

    fn observe(self: Arc<Self>, operation: Option<Arc<dyn Operation>>) -> Option<Arc<dyn Observer>> {
        self.checks.race.then(|| Arc::new(Moment::new(self, operation)) as _)
    }

    fn observe_part(
        self: Arc<Self>,
        operation: Option<Arc<dyn Operation>>,
        whole: Option<&Arc<dyn Observer>>,
    ) -> Arc<dyn Observer> {
        Arc::new(Moment::of_part(self, operation, whole))
    }

    fn has_findings(&self) -> bool {
        self.reporter.has_findings()
    }

    fn check_launch(
        self: Arc<Self>,
        kernel: &Kernel,
        arguments: &Arguments,
        bound: &[codegen::Argument],
        shape: Shape,
    ) -> Result<Box<dyn CheckedLaunch>> {
        self.reporter.open_report();
        Ok(Box::new(Inspection::new(self, kernel, arguments, bound, shape)?))
    }
}
