//! Keeps a thread that does nothing but ask for a command's status off the processors that the command needs.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use super::event::{Event, Status};
use crate::error::Result;
use crate::os;

/// A thread that asks this often within so many nanoseconds has no time for anything else.
const QUESTIONS: u32 = 64;
const WINDOW: u64 = 64_000;
/// So many of the questions must be about one event, or the thread may just be going through a list.
const ABOUT_ONE: u32 = 4;
/// The thread may be watching for something else too, so it soon gets its answer in any case.
const PAUSE: Duration = Duration::from_micros(250);

thread_local! {
    static STREAK: Cell<Streak> = const { Cell::new(Streak::NONE) };
}

#[derive(Clone, Copy)]
struct Streak {
    start: u64,
    questions: u32,
    /// The address of the first question's event, and how many were about that.
    first: usize,
    about_first: u32,
}

impl Streak {
    const NONE: Self = Self { start: 0, questions: 0, first: 0, about_first: 0 };

    /// Counts a question, and says whether it shows that the thread is spinning.
    fn count(&mut self, event: usize, now: impl Fn() -> u64) -> bool {
        if self.questions == 0 {
            *self = Self { start: now(), first: event, ..Self::NONE };
        }
        self.questions = (self.questions + 1) % QUESTIONS;
        self.about_first += u32::from(event == self.first);
        self.questions == 0 && self.about_first >= ABOUT_ONE && now().saturating_sub(self.start) < WINDOW
    }
}

impl Event {
    /// The status, for the application. If that spins on it while every worker is busy, it waits a little first.
    pub fn poll(&self) -> Result<Status> {
        if !self.is_settled() {
            let mut streak = STREAK.get();
            if streak.count(Arc::as_ptr(&self.0).addr(), os::now) && self.workers().are_all_busy() {
                self.sleep_at_most(PAUSE);
            }
            STREAK.set(streak);
        }
        self.status()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pauses(nanoseconds_apart: u64, events: u64) -> usize {
        let mut streak = Streak::NONE;
        (0..640).filter(|question| streak.count((question % events) as usize, || question * nanoseconds_apart)).count()
    }

    #[test]
    fn only_a_thread_that_does_nothing_between_its_questions_is_held_up() {
        assert_eq!([100, 900, 1_100, 1_000_000].map(|apart| pauses(apart, 1)), [10, 10, 0, 0]);
    }

    #[test]
    fn going_through_a_long_list_is_not_spinning() {
        assert_eq!([2, 16, 64, 640].map(|events| pauses(100, events)), [10, 10, 0, 0]);
    }
}
