//! How a shuffled device picks its commands: one at a time, in an order that timing has no say in.
//!
//! A command is held back until a flush, so that it has others to be shuffled with. Among those that are ready, the
//! earliest flush goes first and then the lowest key. So nothing that is enqueued meanwhile can change the order.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use super::rng::Rng;
use crate::object::{RandomKey, Shuffler};
use crate::os::{ProcessLocal, lock};
use crate::sched::{Event, Policy, Rank, Workers};

thread_local! {
    /// Whether this thread is the one that runs commands, and so is in one of them.
    static IS_RUNNER: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct SeededScheduler {
    rng: Rng,
    workers: Arc<Workers>,
    ready: ProcessLocal<Mutex<ReadySet>>,
}

#[derive(Default)]
struct ReadySet {
    flushes: u64,
    /// A rank is the number of flushes before the command, and a random key.
    commands: BTreeMap<Rank, Event>,
    has_runner: bool,
}

impl ReadySet {
    fn has_due(&self) -> bool {
        self.commands.first_key_value().is_some_and(|(&(flushes_before, _), _)| flushes_before < self.flushes)
    }

    fn take_due(&mut self) -> Option<Event> {
        if !self.has_due() {
            return None;
        }
        self.commands.pop_first().map(|(_, event)| event)
    }
}

impl SeededScheduler {
    pub fn new(seed: u64, workers: Arc<Workers>) -> Self {
        Self { rng: Rng::new(seed), workers, ready: ProcessLocal::new() }
    }

    fn ready(&self) -> MutexGuard<'_, ReadySet> {
        lock(self.ready.get())
    }

    /// Runs commands until none is due.
    fn run(&self, prepare: impl Fn(&Event)) {
        let next = || {
            let mut ready = self.ready();
            ready.has_runner = ready.has_due();
            ready.take_due()
        };
        let outer = IS_RUNNER.replace(true);
        while let Some(event) = next() {
            prepare(&event);
            event.run_here();
        }
        IS_RUNNER.set(outer);
    }
}

impl Policy for SeededScheduler {
    fn rank(&self) -> Rank {
        (self.ready().flushes, self.rng.next_key().0)
    }

    fn admit(&self, rank: Rank, event: Event) {
        self.ready().commands.insert(rank, event);
    }

    fn resume(self: Arc<Self>) {
        let mut ready = self.ready();
        if ready.has_runner || !ready.has_due() {
            return;
        }
        ready.has_runner = true;
        drop(ready);
        let scheduler = self.clone();
        match self.workers.pool() {
            Ok(pool) => pool.spawn(move || scheduler.run(|_| {})),
            Err(error) => self.run(|event| event.doom(&error)),
        }
    }

    fn flush(self: Arc<Self>) {
        self.ready().flushes += 1;
        self.resume();
    }

    /// A native kernel that waits goes on running commands, as no other thread will.
    fn before_sleep(self: Arc<Self>, awaited: &Event) {
        self.clone().flush();
        while IS_RUNNER.get() && !awaited.is_settled() {
            let Some(event) = self.ready().take_due() else { return };
            event.run_here();
        }
    }
}

impl Shuffler for SeededScheduler {
    fn next_key(&self) -> Box<dyn RandomKey> {
        Box::new(self.rng.next_key())
    }
}
