//! The thread that runs the application's callbacks, one at a time and in the order in which they became due.
//!
//! A callback may take a lock that the application holds around any of its calls, so none runs inside a call, and no
//! command waits for one. Many programs also count on a callback being over once they have waited for its cause, which
//! the specification does not promise. So a call that waits gives callbacks time to return, and goes on without one
//! that seems to be waiting for the caller.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use super::{WORKER_STACK_SIZE, contain_panic};
use crate::error::{Result, error};
use crate::os::{self, ProcessLocal, lock};

/// How long a call waits for one callback. It halves whenever it runs out, so that an application that does hold its
/// lock loses little, but stays long enough for a prompt callback.
const PATIENCE: Duration = Duration::from_millis(250);
const LEAST_PATIENCE: Duration = Duration::from_millis(2);

static CALLBACKS: ProcessLocal<Callbacks> = ProcessLocal::new();

thread_local! {
    static RUNS_CALLBACKS: Cell<bool> = const { Cell::new(false) };
    static HAS_POSTED: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
struct Callbacks {
    state: Mutex<State>,
    on_posted: Condvar,
    on_returned: Condvar,
    /// These counts change under the lock, and show without it that there is nothing to wait for.
    posted: AtomicU64,
    returned: AtomicU64,
}

#[derive(Default)]
struct State {
    due: VecDeque<Box<dyn FnOnce() + Send>>,
    has_thread: bool,
    /// How often a call has gone on without a callback.
    timeouts: u32,
    /// The number of the last such callback, counted from zero. No call waits for it again.
    overdue: Option<u64>,
}

impl Callbacks {
    fn start(&'static self, state: &mut State) -> Result<()> {
        if !state.has_thread {
            let builder = thread::Builder::new().name("ferrocl-notify".into()).stack_size(WORKER_STACK_SIZE);
            os::with_neutral_thread_state(|| builder.spawn(|| self.serve()))
                .map_err(|cause| error!(OutOfResources, "cannot start the thread for callbacks: {cause}"))?;
            state.has_thread = true;
        }
        Ok(())
    }

    fn serve(&self) {
        RUNS_CALLBACKS.set(true);
        let mut state = lock(&self.state);
        loop {
            let Some(callback) = state.due.pop_front() else {
                state = self.on_posted.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            drop(state);
            _ = contain_panic(|| {
                callback();
                Ok(())
            });
            state = lock(&self.state);
            self.returned.fetch_add(1, Ordering::Release);
            self.on_returned.notify_all();
        }
    }

    #[cold]
    fn await_first(&self, count: u64) {
        let mut state = lock(&self.state);
        loop {
            let current = self.returned.load(Ordering::Relaxed);
            if current >= count || state.overdue == Some(current) {
                return;
            }
            let patience = LEAST_PATIENCE.max(PATIENCE / 2u32.saturating_pow(state.timeouts));
            let is_current = |_: &mut State| self.returned.load(Ordering::Relaxed) == current;
            let waited = self.on_returned.wait_timeout_while(state, patience, is_current);
            let outcome;
            (state, outcome) = waited.unwrap_or_else(PoisonError::into_inner);
            if outcome.timed_out() && state.overdue.replace(current) != Some(current) {
                state.timeouts = state.timeouts.saturating_add(1);
            }
        }
    }
}

/// Starts the thread, for a caller that can still refuse a callback that would never run.
pub(crate) fn prepare_for_callbacks() -> Result<()> {
    let callbacks = CALLBACKS.get();
    callbacks.start(&mut lock(&callbacks.state))
}

/// Has `callback` run soon, after all that were posted before it.
pub fn post_callback(callback: impl FnOnce() + Send + 'static) {
    let callbacks = CALLBACKS.get();
    let mut state = lock(&callbacks.state);
    state.due.push_back(Box::new(callback));
    callbacks.posted.fetch_add(1, Ordering::Relaxed);
    // If there is no thread to be had, the callback stays in line, and the next one tries again.
    _ = callbacks.start(&mut state);
    drop(state);
    callbacks.on_posted.notify_one();
    HAS_POSTED.set(true);
}

/// Gives the callbacks that have been posted so far time to return.
pub fn await_callbacks() {
    let callbacks = CALLBACKS.get();
    let posted = callbacks.posted.load(Ordering::Relaxed);
    if callbacks.returned.load(Ordering::Acquire) < posted && !RUNS_CALLBACKS.get() {
        callbacks.await_first(posted);
    }
}

/// Runs `action`, and if it posts any callbacks, gives them time to return.
pub fn awaiting_own_callbacks<T>(action: impl FnOnce() -> T) -> T {
    HAS_POSTED.set(false);
    let outcome = action();
    if HAS_POSTED.get() {
        await_callbacks();
        // One of those may have been the last to hold an object, which has posted its own.
        await_callbacks();
    }
    outcome
}
