//! Checked runs: finding the faults of kernels and of the commands around them.
//!
//! [`launch`] watches one launch from the inside, and [`commands`] compares what whole commands have touched. What
//! outlives a command is in its memory's [`Ledger`]. A device that checks nothing has no [`Checker`] and no ledgers.

mod commands;
mod finding;
mod kinds;
mod launch;
mod ledger;
mod paged;
mod quotation;
mod report;
mod suppressions;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use commands::{MapCommand, Moment, Touch};
pub use finding::{Finding, Place};
pub use kinds::{Checks, Kind};
pub(crate) use launch::{Inspection, Watcher};
pub(crate) use ledger::{Contents, Ledger};
use report::Reporter;
pub use report::{Record, append_finding};
pub use suppressions::Suppressions;

use crate::Config;

pub(crate) struct Checker {
    checks: Checks,
    timeout: Option<Duration>,
    reporter: Reporter,
}

impl Checker {
    /// A time limit needs one too, since only a rewritten kernel can be stopped.
    pub fn new(config: &Config) -> Option<Arc<Self>> {
        let Config { checks, timeout, .. } = *config;
        let is_wanted = checks != Checks::NONE || timeout.is_some();
        is_wanted.then(|| Arc::new(Self { checks, timeout, reporter: Reporter::new(config) }))
    }
}
