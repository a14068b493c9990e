//! The command graph. Each command is an [`Event`] that counts its unmet dependencies, and is ready when none is left.
//!
//! No thread belongs to a queue, and no worker blocks on an event. A ready command is always either on its way to the
//! pool or in the hands of a thread that is about to run it, so it starts with no further call from the application.
//! Only a [`Policy`] holds ready commands back. That and an [`Observer`] are all that the graph knows of the tools.

mod callbacks;
mod crew;
mod event;
mod execute;
mod idle;
mod panic;
mod polling;
mod pool;
mod shares;
#[cfg(test)]
mod tests;
mod wait;

use std::any::Any;
use std::sync::{Arc, Mutex};

pub use callbacks::{await_callbacks, awaiting_own_callbacks, post_callback};
pub(crate) use crew::{Forecast, Runner, Workload};
pub(crate) use event::Dependence;
pub use event::{Event, Status, UserEvent};
pub(crate) use execute::Caller;
pub use panic::contain_panic;
pub(crate) use pool::{WORKER_STACK_SIZE, Workers, is_worker};

use crate::error::{Error, Result};

/// What a command does. It is dropped, with all that it holds, before the command's event completes.
pub(crate) trait Work: Send + Sync {
    fn demand(&self) -> Demand;

    /// Is asked as the command starts, when more may have been measured than when it was enqueued.
    fn workload(&self) -> Workload {
        Workload::INDIVISIBLE
    }

    /// Does parts of the work until none is left to claim. Several threads may be in here at once.
    fn run(&self, runner: &mut Runner) -> Result<()>;
}

/// Is told what one command comes after, and when it ends.
pub(crate) trait Observer: Any + Send + Sync {
    /// The command cannot start before the one that `earlier` observes has ended.
    fn follow(&self, earlier: &Arc<dyn Observer>);

    /// The command is about to finish, and all that it follows have.
    fn end(&self, has_run: bool);

    /// The application has set this user event.
    fn end_by_host(&self);

    /// The application learns that the command has ended.
    fn tell_host(&self);

    /// Until it is, a queue keeps the command, so that later ones can be shown to follow it.
    fn is_known_to_host(&self) -> bool;
}

/// Where a [`Policy`] puts a command among those that are ready. No two commands have the same.
pub(crate) type Rank = (u64, u64);

/// Takes over the choice of when commands run. It runs each on one thread, with [`Event::run_here`].
pub(crate) trait Policy: Send + Sync {
    /// For a command that is being enqueued.
    fn rank(&self) -> Rank;

    /// Takes a command that has become ready. It is not to start before [`Self::resume`].
    fn admit(&self, rank: Rank, event: Event);

    /// All the commands that became ready together have been admitted.
    fn resume(self: Arc<Self>);

    /// The application expects every command that it has enqueued so far to run.
    fn flush(self: Arc<Self>);

    /// The calling thread is about to sleep until `event` is over.
    fn before_sleep(self: Arc<Self>, event: &Event);
}

/// Which threads may run a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Demand {
    /// One thread, which may be the one that enqueues it: the work is short, and provably waits for nothing.
    Brief,
    /// Workers, and threads that wait for it.
    Threads,
    /// Only workers. A thread of the application may have too little stack, or be on another sub-device's processor.
    Workers,
}

/// What the commands of one queue have in common.
pub(crate) struct Origin {
    workers: Arc<Workers>,
    policy: Option<Arc<dyn Policy>>,
    /// The first failure of a command's own work that the application has not been told of.
    pub fault: Mutex<Option<Error>>,
}

impl Origin {
    pub fn new(workers: Arc<Workers>, policy: Option<Arc<dyn Policy>>) -> Arc<Self> {
        Arc::new(Self { workers, policy, fault: Mutex::new(None) })
    }
}
