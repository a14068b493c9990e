//! Commands that one thread runs one after another, as a single node of the graph.

use std::sync::Arc;

use serde_json::json;

use super::Command;
use crate::error::Result;
use crate::object::{Effect, Label, Operation};
use crate::sched::{Demand, Forecast, Runner, Work, Workload};

/// Work of fewer nanoseconds than this is over before another thread could come.
const SHORT_TIME: u64 = 16_000;
/// About what it takes to start the next command.
const TIME_BETWEEN: u64 = 100;

#[derive(Default)]
pub(super) struct Sequence {
    /// Each with the number of its parts.
    operations: Vec<(Arc<dyn Operation>, usize)>,
    /// Nanoseconds, in which a command that has not been measured counts as too long to be brief.
    time: u64,
    may_wait: bool,
    needs_worker: bool,
}

impl Sequence {
    /// Gives the command back if it has a use for several threads.
    pub fn append(&mut self, mut command: Command) -> Option<Command> {
        let operation = command.operation.as_ref()?;
        let (demand, Workload { parts, max_threads, forecast }) = (operation.demand(), operation.workload());
        let time = if let Forecast::Nanoseconds(time) = forecast { time } else { SHORT_TIME };
        if demand != Demand::Brief && parts.min(max_threads) > 1 && time >= SHORT_TIME {
            return Some(command);
        }
        self.time = self.time.saturating_add(time).saturating_add(TIME_BETWEEN);
        self.may_wait |= demand != Demand::Brief;
        self.needs_worker |= demand == Demand::Workers;
        self.operations.extend(command.operation.take().map(|operation| (operation, parts)));
        None
    }

    /// All that has been appended since the last call, if anything has.
    pub fn take(&mut self) -> Option<Command> {
        (!self.operations.is_empty()).then(|| Command::new(std::mem::take(self)))
    }
}

impl Work for Sequence {
    fn demand(&self) -> Demand {
        match self {
            Self { needs_worker: true, .. } => Demand::Workers,
            Self { may_wait: false, time: ..=SHORT_TIME, .. } => Demand::Brief,
            _ => Demand::Threads,
        }
    }

    fn run(&self, _: &mut Runner) -> Result<()> {
        self.operations.iter().try_for_each(|(operation, parts)| operation.run(&mut Runner::alone(*parts)))
    }
}

impl Operation for Sequence {
    fn label(&self) -> Label {
        Label { category: "kernel", name: "sequence".into(), details: json!({ "commands": self.operations.len() }) }
    }

    fn effect(&self) -> Effect<'_> {
        Effect::Unknown
    }
}
