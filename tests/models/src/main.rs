//! Runs the runtime's own `sched` under loom, which tries the orders of threads and the stale values of a weak memory.
//!
//! A lost wake-up shows as a deadlock, and a missing ordering as a race on a command's memory.

extern crate self as crossbeam;
extern crate self as rayon;

macro_rules! thread_local {
    ($($(#[$doc:meta])* static $name:ident: Cell<$type:ty> = const { $first:expr };)*) => {$(
        static $name: $crate::LocalCell<$type> = {
            std::loom::thread_local!(static KEY: Cell<$type> = $first);
            $crate::LocalCell(&KEY)
        };
    )*};
}

#[allow(dead_code, unused_imports)]
#[path = "../../../runtime/src/sched/mod.rs"]
mod sched;
mod stand_ins;

use std::loom::cell::UnsafeCell;
use std::sync::{Arc, Condvar, Mutex};

use sched::{Caller, Demand, Dependence, Event, Forecast, Origin, Runner, UserEvent, Work, Workers, Workload};
use stand_ins::threads::*;
use stand_ins::*;

/// Plain memory, with a counter for each part of a command.
struct Counters([UnsafeCell<u32>; 2]);

// SAFETY: loom fails a run in which two threads race on a cell.
unsafe impl Sync for Counters {}

impl Counters {
    fn new() -> Arc<Self> {
        Arc::new(Self([0, 0].map(UnsafeCell::new)))
    }

    fn read(&self) -> [u32; 2] {
        // SAFETY: loom checks the access.
        self.0.each_ref().map(|cell| cell.with(|counter| unsafe { *counter }))
    }
}

struct Increment {
    counters: Arc<Counters>,
    demand: Demand,
    max_threads: usize,
}

impl Work for Increment {
    fn demand(&self) -> Demand {
        self.demand
    }

    fn workload(&self) -> Workload {
        Workload { parts: self.counters.0.len(), max_threads: self.max_threads, forecast: Forecast::Unknown }
    }

    fn run(&self, runner: &mut Runner) -> error::Result<()> {
        while let Some(batch) = runner.claim(1..=1) {
            // SAFETY: loom checks the access.
            self.counters.0[batch.start].with_mut(|counter| unsafe { *counter += 1 });
        }
        Ok(())
    }
}

fn increment(origin: &Arc<Origin>, counters: &Arc<Counters>, demand: Demand, max_threads: usize) -> Event {
    let work = Increment { counters: counters.clone(), demand, max_threads };
    Event::held(origin.clone(), Some(Arc::new(work)), None, false)
}

/// The second task meets a worker that is starting, busy or just going idle.
fn no_task_is_lost() {
    let (workers, done) = (Workers::new(1), Arc::new((Mutex::new(0), Condvar::new())));
    for done in [done.clone(), done.clone()] {
        workers.pool().unwrap().spawn(move || {
            *done.0.lock().unwrap() += 1;
            done.1.notify_one();
        });
    }
    drop(done.1.wait_while(done.0.lock().unwrap(), |count| *count < 2));
}

fn a_wait_sees_all_that_a_crew_wrote() {
    let (origin, counters) = (Origin::new(Workers::new(2), None), Counters::new());
    let event = increment(&origin, &counters, Demand::Threads, 2);
    event.release(Caller::Waits);
    event.wait().unwrap();
    assert_eq!(counters.read(), [1, 1]);
}

/// The waiting thread and the worker race for each of the commands.
fn a_command_sees_what_the_one_before_it_wrote() {
    let (origin, counters) = (Origin::new(Workers::new(1), None), Counters::new());
    let [first, second] = [Demand::Workers, Demand::Threads].map(|demand| increment(&origin, &counters, demand, 1));
    first.release(Caller::Returns);
    second.depend_on(&first, Dependence::QueueOrder);
    second.release(Caller::Returns);
    second.wait().unwrap();
    assert_eq!(counters.read(), [2, 2]);
}

fn a_user_event_that_another_thread_sets_ends_a_wait() {
    let workers = Workers::new(1);
    // Loom does not see the ordering of an `Arc`, so the thread that may drop the pool must have made it.
    workers.pool().unwrap();
    let (origin, counters) = (Origin::new(workers, None), Counters::new());
    let (gate, event) = (UserEvent::new(origin.clone(), None), increment(&origin, &counters, Demand::Threads, 1));
    event.depend_on(gate.event(), Dependence::WaitList);
    event.release(Caller::Returns);
    std::thread::Builder::new().spawn(move || gate.finish(Ok(()))).unwrap();
    event.wait().unwrap();
    assert_eq!(counters.read(), [1, 1]);
}

fn main() {
    let mut model = std::loom::model::Builder::new();
    model.preemption_bound = model.preemption_bound.or(Some(2));
    macro_rules! check {
        ($($scenario:ident),*) => {$(
            println!("{}", stringify!($scenario));
            model.check(|| std::thread::Builder::new().spawn($scenario).unwrap().join().unwrap());
        )*};
    }
    check!(
        no_task_is_lost,
        a_wait_sees_all_that_a_crew_wrote,
        a_command_sees_what_the_one_before_it_wrote,
        a_user_event_that_another_thread_sets_ends_a_wait
    );
}
