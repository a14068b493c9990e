//! The tools that watch a program or disturb it. The layers below reach them only through a device's hooks.

pub(crate) mod capture;
pub(crate) mod check;
mod shuffle;
pub(crate) mod supervision;
mod trace;

use std::sync::Arc;

use capture::Chooser;
use check::Checker;
use shuffle::SeededScheduler;
use supervision::Supervisor;
use trace::Trace;

use crate::config::Config;
use crate::object::{Device, Hooks};
use crate::sched::Workers;

impl Device {
    /// A device with the tools that the settings ask for. Starts no thread.
    pub fn new(config: Config) -> Self {
        Self::with_hooks(config, hooks)
    }

    pub fn has_findings(&self) -> bool {
        self.hooks().sanitizer.as_ref().is_some_and(|sanitizer| sanitizer.has_findings())
    }
}

fn hooks(config: &Config, workers: &Arc<Workers>) -> Hooks {
    Hooks {
        sanitizer: Checker::new(config).map(|checker| Arc::new(checker) as _),
        shuffler: config.shuffle.map(|seed| Arc::new(SeededScheduler::new(seed, workers.clone())) as _),
        tracer: config.trace.as_deref().map(|path| Arc::new(Trace::new(path)) as _),
        recorder: Chooser::new(config).map(|chooser| Box::new(chooser) as _),
        announcer: Supervisor::of(config).map(|supervisor| Box::new(supervisor) as _),
    }
}
