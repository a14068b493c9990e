//! Running ready commands: on the thread that enqueues them, on workers, and on threads that wait.

use super::event::{Event, Ready, Status};
use super::{Demand, Dependence, contain_panic};
use crate::error::Error;
use crate::os::lock;

/// A worker follows a chain for this many commands, and then gives others their turn, since the chain may never end.
const LONGEST_TURN: usize = 64;

/// What the thread that enqueues a command does next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caller {
    Returns,
    /// It waits for the command, and so can run it without waking a worker.
    Waits,
}

impl Event {
    /// Lets a held command go, now that it has all its dependencies.
    pub(crate) fn release(&self, caller: Caller) {
        if !self.meet(&None, Dependence::QueueOrder) {
            return;
        }
        match (self.0.demand, caller) {
            (Demand::Brief, _) | (Demand::Threads(_), Caller::Waits) if self.policy().is_none() => {
                self.run_here();
            }
            _ => Self::dispatch(Ready::from_iter([self.clone()])),
        }
    }

    /// Asks the pool to start these commands, or hands them to their policy.
    pub(super) fn dispatch(mut ready: Ready) {
        let mut next = 0;
        while let Some(event) = ready.get(next).cloned() {
            next += 1;
            if event.policy().is_some() {
                continue;
            }
            match event.0.origin.workers.pool() {
                Ok(pool) => {
                    event.state().dispatched = true;
                    let event = event.clone();
                    pool.spawn(move || event.work_on());
                }
                Err(error) => {
                    event.doom(&error);
                    ready.extend(event.take_part());
                }
            }
        }

        // No policy chooses before it has all of them, so that timing has no say.
        let managed = ready.iter().filter_map(|event| Some((event, event.policy()?)));
        managed.clone().for_each(|(event, policy)| policy.admit(event.0.rank, event.clone()));
        managed.for_each(|(_, policy)| policy.clone().resume());
    }

    /// Works on a ready command on the calling thread, and dispatches those that it makes ready.
    pub(crate) fn run_here(&self) {
        Self::dispatch(self.take_part());
    }

    /// Makes a command that has not started fail instead.
    pub(crate) fn doom(&self, error: &Error) {
        lock(&self.0.origin.fault).get_or_insert_with(|| error.clone());
        self.state().error.get_or_insert_with(|| error.clone());
    }

    /// A worker's task. It goes on to a command that this one makes ready, while the data is still in its cache.
    fn work_on(mut self) {
        // A helper that comes too late keeps off the lock, since the application may be about to fork.
        if self.is_settled() {
            return;
        }
        self.state().dispatched = false;
        for step in 1.. {
            let mut ready = self.take_part();
            if step == LONGEST_TURN || ready.first().is_none_or(|next| next.policy().is_some()) {
                return Self::dispatch(ready);
            }
            self = ready.remove(0);
            Self::dispatch(ready);
        }
    }

    /// The most threads that may be in the command's work at once.
    fn max_runners(&self) -> usize {
        match self.0.demand {
            _ if self.policy().is_some() => 1,
            Demand::Brief => 1,
            Demand::Threads(most) | Demand::Workers(most) => most.clamp(1, self.0.origin.max_threads),
        }
    }

    /// Works on the command if it is ready and has room for another thread. The last thread to leave finishes it.
    pub(super) fn take_part(&self) -> Ready {
        let mut state = self.state();
        if !state.is_runnable() || state.runners == self.max_runners() {
            return Ready::new();
        }
        state.runners += 1;
        let work = state.work.clone().filter(|_| state.error.is_none());
        if state.status == Status::Submitted {
            // A task that was to start the command, and has been overtaken, will come as a helper.
            let helpers = (self.max_runners() - 1).saturating_sub(state.dispatched.into());
            state.advance(Status::Running);
            drop(state);
            if work.is_some() {
                self.invite(helpers);
            }
        } else {
            drop(state);
        }

        let outcome = work.map_or(Ok(()), |work| contain_panic(|| work.run()));

        if let Err(error) = &outcome {
            lock(&self.0.origin.fault).get_or_insert_with(|| error.clone());
        }
        let mut state = self.state();
        state.error = state.error.take().or(outcome.err());
        state.drained = true;
        state.runners -= 1;
        if state.runners > 0 {
            return Ready::new();
        }
        // Letting go of the work may free memory and print, which is not to happen under the lock.
        let (work, has_run) = (state.work.take(), state.error.is_none());
        drop(state);
        if let Some(observer) = &self.0.observer {
            observer.end(has_run);
        }
        drop(work);
        self.finish(self.state())
    }

    /// If there are no workers to be had, the threads that are already here do all the work.
    fn invite(&self, helpers: usize) {
        if helpers > 0
            && let Ok(pool) = self.0.origin.workers.pool()
        {
            for event in std::iter::repeat_n(self.clone(), helpers) {
                pool.spawn(move || event.work_on());
            }
        }
    }
}
