//! Running ready commands: on the thread that enqueues them, on workers, and on threads that wait.
//!
//! Each ready command has one *holder*, the thread that made it ready or the worker that it was then sent to. A waiting
//! thread may start the command first, and the holder then comes as its first helper.

use std::sync::{Arc, MutexGuard};

use super::crew::{Crew, Invitation, Runner, Workload};
use super::event::{Event, Ready, State, Status};
use super::{Demand, Dependence, Work, contain_panic};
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

/// What a worker is asked to do.
pub(super) enum Task {
    Start(Event),
    Help(Invitation),
    Call(Box<dyn FnOnce() + Send>),
}

impl Task {
    /// Says whether another is likely to follow soon. It is not for a helper whose place had been taken.
    pub fn run(self) -> bool {
        let is_needed = || {
            match self {
                // A worker that comes too late keeps off the lock, since the application may be about to fork.
                Self::Start(event) if event.is_settled() => {}
                Self::Start(event) => Event::follow(event.take_part()),
                Self::Help(invitation) => match Event::answer(&invitation) {
                    Some(ready) => Event::follow(ready),
                    None => return Ok(false),
                },
                Self::Call(function) => function(),
            }
            Ok(true)
        };
        contain_panic(is_needed).unwrap_or(false)
    }
}

impl Event {
    /// Lets a held command go, now that it has all its dependencies.
    pub(crate) fn release(&self, caller: Caller) {
        if !self.meet(&None, Dependence::QueueOrder) {
            return;
        }
        if (self.0.demand == Demand::Brief || caller == Caller::Waits) && self.suits_this_thread() {
            self.run_here();
        } else {
            Self::dispatch(Ready::from_iter([self.clone()]));
        }
    }

    /// Whether a thread that was not sent for may run the command.
    pub(super) fn suits_this_thread(&self) -> bool {
        match self.0.demand {
            _ if self.policy().is_some() => false,
            Demand::Brief | Demand::Threads => true,
            Demand::Workers => false,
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
            match event.workers().pool() {
                Ok(pool) => pool.post(Task::Start(event.clone()), None),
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

    /// Makes a command fail. If it has not started, its work is not done.
    pub(crate) fn doom(&self, error: &Error) {
        lock(&self.0.origin.fault).get_or_insert_with(|| error.clone());
        self.state().error.get_or_insert_with(|| error.clone());
    }

    /// A worker goes on to a command that the last one made ready, while the data is still in its cache.
    fn follow(mut ready: Ready) {
        let is_ours = |next: &Self| match next.0.demand {
            _ if next.policy().is_some() => false,
            Demand::Brief => true,
            Demand::Threads | Demand::Workers => next.workers().index_of_caller().is_some(),
        };
        for _ in 1..LONGEST_TURN {
            if !ready.first().is_some_and(is_ours) {
                break;
            }
            let next = ready.remove(0);
            Self::dispatch(ready);
            ready = next.take_part();
        }
        Self::dispatch(ready);
    }

    /// For the command's holder.
    pub(super) fn take_part(&self) -> Ready {
        let mut state = self.state();
        if state.is_ready() {
            return self.start(state, |_, invitation| Some(invitation));
        }
        let invitation = state.invitation.take();
        drop(state);
        invitation.and_then(|invitation| Self::answer(&invitation)).unwrap_or_default()
    }

    /// For a thread that waits for the command, and is not its holder.
    pub(super) fn lend_a_hand(&self) -> Ready {
        let state = self.state();
        if state.is_ready() {
            return self.start(state, |state, invitation| state.invitation.replace(invitation));
        }
        let Some(crew) = state.crew.clone() else { return Ready::new() };
        drop(state);
        crew.join_as_waiter().map_or_else(Ready::new, |(work, runner)| self.work_in(&crew, work, runner))
    }

    /// Gives nothing if the crew had no need of the thread.
    fn answer(invitation: &Invitation) -> Option<Ready> {
        let (work, runner) = invitation.accept()?;
        Some(invitation.crew.event.work_in(&invitation.crew, work, runner))
    }

    /// `to_send` is given the call to the helpers, if any are needed, and gives it back unless the holder will take it.
    fn start(
        &self,
        mut state: MutexGuard<'_, State>,
        to_send: impl FnOnce(&mut State, Invitation) -> Option<Invitation>,
    ) -> Ready {
        state.advance(Status::Running);
        let Some(work) = state.work.clone().filter(|_| state.error.is_none()) else { return self.conclude(state) };
        let workload = work.workload();
        let max_threads = workload.max_threads.min(workload.parts).min(self.workers().count());
        if max_threads <= 1 || self.0.demand == Demand::Brief || self.policy().is_some() {
            drop(state);
            self.perform(work, Runner::alone(workload.parts));
            return self.conclude(self.state());
        }
        let (crew, invitation) = Crew::form(self, &work, Workload { max_threads, ..workload }, state.expects_waiter);
        state.crew = Some(crew.clone());
        let invitation = Some(invitation).filter(|it| !it.is_empty()).and_then(|it| to_send(&mut state, it));
        drop(state);
        if let Some(invitation) = invitation {
            invitation.send();
        }
        self.work_in(&crew, work, crew.first_runner())
    }

    /// The last member to leave finishes the command.
    fn work_in(&self, crew: &Crew, work: Arc<dyn Work>, runner: Runner) -> Ready {
        self.perform(work, runner);
        if crew.leave() { self.conclude(self.state()) } else { Ready::new() }
    }

    fn perform(&self, work: Arc<dyn Work>, mut runner: Runner) {
        if let Err(error) = contain_panic(|| work.run(&mut runner)) {
            self.doom(&error);
        }
    }

    fn conclude(&self, mut state: MutexGuard<'_, State>) -> Ready {
        (state.crew, state.invitation) = (None, None);
        // Letting go of the work may free memory and print, which is not to happen under the lock.
        let (work, has_run) = (state.work.take(), state.error.is_none());
        drop(state);
        if let Some(observer) = &self.0.observer {
            observer.end(has_run);
        }
        drop(work);
        self.finish(self.state())
    }
}
