//! A node of the graph: its status, its edges and its callbacks.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak};

use smallvec::SmallVec;

use super::callbacks::{post_callback, prepare_for_callbacks};
use super::crew::{Crew, Invitation};
use super::{Demand, Observer, Origin, Policy, Rank, Work, Workers};
use crate::error::ErrorCode::ExecStatusErrorForEventsInWaitList as Inherited;
use crate::error::{Error, Result, error};
use crate::os::{self, lock};

/// How far a command has got. A command that fails is `Finished` too, with an error as its outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It has unmet dependencies.
    #[default]
    Queued,
    /// It is ready to run.
    Submitted,
    Running,
    Finished,
}

/// When a command reached each [`Status`], in that order.
pub type Times = [u64; 4];

/// Why one command comes after another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dependence {
    /// It was given the other's event, and fails if the other does.
    WaitList,
    /// It stands behind the other in a queue, and runs however the other ends.
    QueueOrder,
}

type Callback = Box<dyn FnOnce(Result<()>) + Send>;
/// Commands that have just become ready, which the holder of the list must run or dispatch.
pub(super) type Ready = SmallVec<[Event; 2]>;

#[derive(Clone)]
pub struct Event(pub(super) Arc<Node>);

pub(super) struct Node {
    pub origin: Arc<Origin>,
    pub demand: Demand,
    /// It means something only under a policy.
    pub rank: Rank,
    pub observer: Option<Arc<dyn Observer>>,
    /// Set once the command has finished, for those who would rather not take the lock.
    pub settled: AtomicBool,
    pub on_settled: Condvar,
    state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub status: Status,
    pub error: Option<Error>,
    pub work: Option<Arc<dyn Work>>,
    /// Present while the command runs, if more than one thread may work on it.
    pub crew: Option<Arc<Crew>>,
    /// Left by a waiting thread that started the command, for the thread that was on its way to do so.
    pub invitation: Option<Invitation>,
    /// A waiting thread will come to help as soon as the command is ready.
    pub expects_waiter: bool,
    pub has_sleepers: bool,
    /// Only waiting threads follow these. They are weak, so that a finished chain is not kept, or dropped recursively.
    pub predecessors: SmallVec<[Weak<Node>; 1]>,
    unmet: usize,
    successors: SmallVec<[(Event, Dependence); 1]>,
    callbacks: Vec<(Status, Callback)>,
    times: Option<Times>,
    /// The first of several commands that the application sees as one, if this is the last.
    first: Option<Event>,
}

impl State {
    /// Whether the command is one that some thread must start, and may now. A user event never is.
    pub(super) fn is_ready(&self) -> bool {
        self.unmet == 0 && self.status == Status::Submitted
    }

    pub(super) fn awaits_application(&self) -> bool {
        self.unmet > 0 && self.status == Status::Submitted
    }

    fn inherit(&mut self, error: &Option<Error>, dependence: Dependence) {
        if let (Some(error), None, Dependence::WaitList) = (error, &self.error, dependence) {
            // The cause is wrapped once, however long the chain.
            self.error = Some(match error.code() {
                Inherited => error.clone(),
                _ => Error::new(Inherited, format_args!("a command in the wait list failed: {error}")),
            });
        }
    }

    fn outcome(&self) -> Result<()> {
        self.error.clone().filter(|_| self.status == Status::Finished).map_or(Ok(()), Err)
    }

    /// Moves on to `status`, and posts the callbacks that are due.
    pub(super) fn advance(&mut self, status: Status) {
        self.status = status;
        if let Some(times) = &mut self.times {
            times[status as usize] = os::now();
        }
        // A command that is bound to fail never counts as having started: all its callbacks get the error.
        if self.callbacks.is_empty() || self.error.is_some() && status != Status::Finished {
            return;
        }
        let outcome = self.outcome();
        for (_, callback) in self.callbacks.extract_if(.., |(at, _)| *at <= status) {
            let outcome = outcome.clone();
            post_callback(move || callback(outcome));
        }
    }
}

impl Event {
    /// A command that stays queued until [`Self::release`], so that its dependencies can be added.
    pub(crate) fn held(
        origin: Arc<Origin>,
        work: Option<Arc<dyn Work>>,
        observer: Option<Arc<dyn Observer>>,
        profiled: bool,
    ) -> Self {
        let demand = work.as_ref().map_or(Demand::Brief, |work| work.demand());
        let state = State { work, unmet: 1, times: profiled.then(|| [os::now(); 4]), ..State::default() };
        let (settled, on_settled) = (AtomicBool::new(false), Condvar::new());
        let rank = origin.policy.as_ref().map_or((0, 0), |policy| policy.rank());
        Self(Arc::new(Node { origin, demand, rank, observer, settled, on_settled, state: Mutex::new(state) }))
    }

    pub(super) fn policy(&self) -> Option<&Arc<dyn Policy>> {
        self.0.origin.policy.as_ref()
    }

    pub(super) fn workers(&self) -> &Workers {
        &self.0.origin.workers
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0.state)
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.0.settled.load(Ordering::Acquire)
    }

    /// Whether its work is over, and it is about to finish.
    pub(crate) fn is_ending(&self) -> bool {
        let state = self.state();
        state.status == Status::Running && state.work.is_none()
    }

    /// Whether neither later commands nor a wait for the queue need to take account of it.
    pub(crate) fn is_bygone(&self) -> bool {
        self.is_settled() && self.0.observer.as_ref().is_none_or(|observer| observer.is_known_to_host())
    }

    /// The status, or the error of a command that has finished with one.
    pub fn status(&self) -> Result<Status> {
        // An application that polls is waiting, as much as one that blocks.
        if let Some(policy) = self.policy().filter(|_| !self.is_settled()) {
            policy.clone().flush();
        }
        let state = self.state();
        if let Some(observer) = self.0.observer.as_ref().filter(|_| state.status == Status::Finished) {
            observer.tell_host();
        }
        state.outcome().map(|()| state.status)
    }

    /// Known once a command on a profiling queue has succeeded.
    pub fn times(&self) -> Option<Times> {
        let state = self.state();
        let times = state.times.filter(|_| state.status == Status::Finished && state.error.is_none())?;
        let first = state.first.clone();
        drop(state);
        let ([queued, submitted, started, _], [.., ended]) = (first.and_then(|it| it.times()).unwrap_or(times), times);
        Some([queued, submitted, started, ended])
    }

    /// Makes the command's times begin with those of `first`, which it follows.
    pub(crate) fn count_from(&self, first: &Self) {
        self.state().first = Some(first.clone());
    }

    /// Posts `callback` when the command reaches `status` or fails.
    pub fn on(&self, status: Status, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        prepare_for_callbacks()?;
        let observer = self.0.observer.clone().filter(|_| status == Status::Finished);
        let callback = move |outcome| {
            observer.inspect(|observer| observer.tell_host());
            callback(outcome);
        };
        let mut state = self.state();
        if state.status < status {
            state.callbacks.push((status, Box::new(callback)));
        } else {
            let outcome = state.outcome();
            post_callback(move || callback(outcome));
        }
        Ok(())
    }

    /// Makes this held command wait for `earlier`. Locks are only ever nested from earlier commands to later ones.
    pub(crate) fn depend_on(&self, earlier: &Self, dependence: Dependence) {
        if let (Some(observer), Some(earlier)) = (&self.0.observer, &earlier.0.observer) {
            observer.follow(earlier);
        }
        if dependence == Dependence::QueueOrder && earlier.is_settled() {
            return;
        }
        let (mut earlier_state, mut state) = (earlier.state(), self.state());
        if earlier_state.status == Status::Finished {
            return state.inherit(&earlier_state.error, dependence);
        }
        state.unmet += 1;
        state.predecessors.push(Arc::downgrade(&earlier.0));
        earlier_state.successors.push((self.clone(), dependence));
    }

    /// Counts one dependency as met, and returns whether that made the command ready.
    pub(super) fn meet(&self, error: &Option<Error>, dependence: Dependence) -> bool {
        let mut state = self.state();
        state.inherit(error, dependence);
        state.unmet -= 1;
        let ready = state.unmet == 0;
        if ready {
            state.predecessors = SmallVec::new();
            state.advance(Status::Submitted);
        }
        ready
    }

    /// Finishes the command, and lets waiting threads and successors go on.
    pub(super) fn finish(&self, mut state: MutexGuard<'_, State>) -> Ready {
        state.advance(Status::Finished);
        self.0.settled.store(true, Ordering::Release);
        let (successors, error) = (std::mem::take(&mut state.successors), state.error.clone());
        let has_sleepers = state.has_sleepers;
        drop(state);
        if has_sleepers {
            self.0.on_settled.notify_all();
        }
        successors.into_iter().filter_map(|(next, dependence)| next.meet(&error, dependence).then_some(next)).collect()
    }
}

/// An event that the application finishes. If it is dropped first it fails, so that nothing waits for ever.
pub struct UserEvent(Event);

impl UserEvent {
    pub(crate) fn new(origin: Arc<Origin>, observer: Option<Arc<dyn Observer>>) -> Self {
        let event = Event::held(origin, None, observer, false);
        event.state().status = Status::Submitted;
        Self(event)
    }

    pub fn event(&self) -> &Event {
        &self.0
    }

    /// Only the first call has any effect.
    pub fn finish(&self, outcome: Result<()>) {
        let mut state = self.0.state();
        if state.status == Status::Finished {
            return;
        }
        state.error = outcome.err();
        if let Some(observer) = &self.0.0.observer {
            observer.end_by_host();
        }
        Event::dispatch(self.0.finish(state));
    }
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        if self.0.state().status != Status::Finished {
            self.finish(Err(error!(ExecStatusErrorForEventsInWaitList, "a user event was released before it was set")));
        }
    }
}
