//! Which commands are certain to end before which others begin, as vector clocks.
//!
//! A command follows those that it depends on in the graph, and those that the application knew to be over when it
//! enqueued the command. The application's threads count as one, since they have ways to tell each other.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::Touch;
use super::clock::Clock;
use crate::object::Operation;
use crate::os::{ProcessLocal, lock};
use crate::sched::Observer;
use crate::tools::check::Checker;
use crate::tools::check::circumstances::Test;

impl Clock {
    fn pass(&mut self, position: &Position) {
        if position.is_of_this_process() {
            self.join(&position.past);
            self.advance(position.chain, position.step);
        }
    }
}

/// Events pass between devices, so a process has only one.
#[derive(Default)]
struct Timeline {
    ended: Clock,
    known_to_host: Clock,
}

fn timeline() -> MutexGuard<'static, Timeline> {
    static TIMELINE: ProcessLocal<Mutex<Timeline>> = ProcessLocal::new();
    lock(TIMELINE.get())
}

/// The place of a command that has ended.
pub(super) struct Position {
    process: u32,
    chain: usize,
    step: u64,
    past: Clock,
}

impl Position {
    /// Chains are reused, so that there are only as many as there are commands with no order among them.
    fn after(past: Clock) -> Self {
        let ended = &mut timeline().ended;
        let wholly_past = (0..past.chains()).find(|&chain| past.steps(chain) == ended.steps(chain));
        let chain = wholly_past.unwrap_or(ended.chains());
        let step = ended.steps(chain) + 1;
        ended.advance(chain, step);
        Self { process: std::process::id(), chain, step, past }
    }

    /// A forked child starts a timeline of its own, after all that its parent did.
    fn is_of_this_process(&self) -> bool {
        self.process == std::process::id()
    }

    /// One command may touch an allocation twice, so it counts as following itself.
    pub fn follows(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.process != other.process || self.past.steps(other.chain) >= other.step
    }
}

/// What an event adds to the graph when races are looked for.
pub(crate) struct Moment {
    checker: Arc<Checker>,
    test: Option<Test>,
    /// Until the command ends.
    operation: Mutex<Option<Arc<dyn Operation>>>,
    /// Until the command ends: what the host knew of, and the commands that it waits for.
    causes: Mutex<(Clock, Vec<Arc<Moment>>)>,
    position: OnceLock<Arc<Position>>,
    is_known_to_host: AtomicBool,
}

impl Moment {
    /// For a command that is being enqueued.
    pub fn new(checker: Arc<Checker>, operation: Option<Arc<dyn Operation>>) -> Self {
        let causes = Mutex::new((timeline().known_to_host.clone(), Vec::new()));
        let (position, is_known_to_host) = Default::default();
        Self { checker, test: Test::running(), operation: Mutex::new(operation), causes, position, is_known_to_host }
    }

    /// For a launch within a command. What the host has learnt since it enqueued that does not come before it.
    pub fn of_part(
        checker: Arc<Checker>,
        operation: Option<Arc<dyn Operation>>,
        whole: Option<&Arc<dyn Observer>>,
    ) -> Self {
        let whole = whole.and_then(|whole| (&**whole as &dyn Any).downcast_ref::<Self>());
        let causes = Mutex::new(whole.map(|whole| lock(&whole.causes).clone()).unwrap_or_default());
        Self { causes, ..Self::new(checker, operation) }
    }
}

impl Observer for Moment {
    fn follow(&self, earlier: &Arc<dyn Observer>) {
        let earlier: Arc<dyn Any + Send + Sync> = earlier.clone();
        lock(&self.causes).1.extend(earlier.downcast());
    }

    /// Reports the command's races.
    fn end(&self, has_run: bool) {
        let operation = lock(&self.operation).take().filter(|_| has_run);
        let touches = operation.map(|operation| Touch::all_of(operation.effect())).unwrap_or_default();
        let (mut past, earlier) = std::mem::take(&mut *lock(&self.causes));
        earlier.iter().filter_map(|earlier| earlier.position.get()).for_each(|position| past.pass(position));
        let position = self.position.get_or_init(|| Arc::new(Position::after(past)));
        let races = touches.into_iter().flat_map(|touch| touch.record(position));
        races.for_each(|race| self.checker.reporter.report(race, self.test.as_ref(), |_| None));
    }

    fn end_by_host(&self) {
        lock(&self.causes).0.join(&timeline().known_to_host);
        self.end(false);
    }

    fn tell_host(&self) {
        if let Some(position) = self.position.get().filter(|_| !self.is_known_to_host()) {
            timeline().known_to_host.pass(position);
            self.is_known_to_host.store(true, Ordering::Release);
        }
    }

    fn is_known_to_host(&self) -> bool {
        self.is_known_to_host.load(Ordering::Acquire)
    }
}
