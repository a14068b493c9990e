//! Waiting for a command. The waiting thread helps with that command and those that it depends on, and no others.

use std::sync::PoisonError;
use std::time::Duration;

use crossbeam::utils::Backoff;
use smallvec::{SmallVec, smallvec};

use super::event::{Event, Status};
use super::pool::poll;
use crate::error::Result;

impl Event {
    /// Returns the command's outcome.
    pub fn wait(&self) -> Result<()> {
        if !self.is_settled() {
            match self.policy() {
                Some(policy) => policy.clone().before_sleep(self),
                None => self.help(),
            }
            self.sleep();
        }
        self.status().map(drop)
    }

    /// Runs the commands that lead up to this one, until it is over or the workers have the rest in hand.
    fn help(&self) {
        // Each command on the path depends on the one after it.
        let mut path: SmallVec<[Self; 4]> = smallvec![self.clone()];
        let mut is_holder = false;
        while let Some(event) = path.pop() {
            if let Some(earlier) = event.unfinished_predecessor() {
                path.extend([event, earlier]);
                continue;
            }
            // This thread goes straight on to the next command on its path, so no worker need be woken in its place.
            let next = path.last().filter(|next| next.suits_this_thread());
            next.inspect(|next| next.state().expects_waiter = true);
            if event.suits_this_thread() {
                event.await_release();
                let mut ready = if is_holder { event.take_part() } else { event.lend_a_hand() };
                let position = ready.iter().position(|ready| next.is_some_and(|next| next.is(ready)));
                is_holder = position.map(|position| ready.remove(position)).is_some();
                Self::dispatch(ready);
            }
            if let Some(policy) = event.policy() {
                policy.clone().flush();
            }
            if poll(|| event.is_settled()) {
                continue;
            }
            if event.state().awaits_application() {
                event.sleep();
                continue;
            }
            path.iter().for_each(|later| later.state().expects_waiter = false);
            // If it has ended just now, the next may have started, and be counting on this thread.
            if !event.is_settled() {
                return;
            }
        }
    }

    /// All that the command waits for has ended, but the threads that ended it may have yet to tell it so.
    fn await_release(&self) {
        let backoff = Backoff::new();
        while self.state().status == Status::Queued {
            backoff.snooze();
        }
    }

    fn is(&self, other: &Self) -> bool {
        std::sync::Arc::ptr_eq(&self.0, &other.0)
    }

    fn unfinished_predecessor(&self) -> Option<Self> {
        loop {
            let link = self.state().predecessors.last()?.clone();
            if let Some(earlier) = link.upgrade().map(Self).filter(|earlier| !earlier.is_settled()) {
                return Some(earlier);
            }
            let mut state = self.state();
            if state.predecessors.last().is_some_and(|last| last.ptr_eq(&link)) {
                state.predecessors.pop();
            }
        }
    }

    pub(super) fn sleep_at_most(&self, limit: Duration) {
        let mut state = self.state();
        state.has_sleepers = true;
        drop(self.0.on_settled.wait_timeout_while(state, limit, |_| !self.is_settled()));
    }

    fn sleep(&self) {
        if self.is_settled() {
            return;
        }
        let mut state = self.state();
        state.has_sleepers = true;
        drop(self.0.on_settled.wait_while(state, |_| !self.is_settled()).unwrap_or_else(PoisonError::into_inner));
    }
}
