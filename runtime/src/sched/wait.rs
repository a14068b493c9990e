//! Waiting for a command. The waiting thread helps with that command and those that it depends on, and no others.

use std::sync::PoisonError;

use smallvec::{SmallVec, smallvec};

use super::Demand;
use super::event::Event;
use crate::error::Result;
use crate::os;

/// How long to poll a command that another thread is running. Going to sleep and being woken costs about as much.
const POLL_NANOSECONDS: u64 = 50_000;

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
        while let Some(event) = path.pop() {
            if let Some(earlier) = event.unfinished_predecessor() {
                path.extend([event, earlier]);
                continue;
            }
            if event.suits_any_thread() {
                let mut ready = event.take_part();
                // This thread goes straight on to the next command on its path, so that one needs no worker.
                let next = path.last().filter(|next| next.suits_any_thread());
                ready.retain(|ready| !next.is_some_and(|next| next.is(ready)));
                Self::dispatch(ready);
            }
            if let Some(policy) = event.policy() {
                policy.clone().flush();
            }
            if event.poll() {
                continue;
            }
            if !event.state().awaits_application() {
                return;
            }
            event.sleep();
        }
    }

    fn is(&self, other: &Self) -> bool {
        std::sync::Arc::ptr_eq(&self.0, &other.0)
    }

    fn suits_any_thread(&self) -> bool {
        !matches!(self.0.demand, Demand::Workers(_)) && self.policy().is_none()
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

    /// Returns whether the command came to an end within a short time.
    fn poll(&self) -> bool {
        if self.is_settled() {
            return true;
        }
        let start = os::now();
        while !self.is_settled() {
            match os::now() - start {
                ..2_000 => std::hint::spin_loop(),
                // The thread that runs the command may need this processor.
                2_000..POLL_NANOSECONDS => std::thread::yield_now(),
                _ => return false,
            }
        }
        true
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
