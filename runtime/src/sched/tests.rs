//! What a command costs a large machine, counted in calls to workers and in allocations.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use super::*;
use crate::os::lock;

const PARTS: usize = 1 << 12;
const LONG: Forecast = Forecast::Nanoseconds(1_000_000_000);

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

pub(super) fn count_call() {
    CALLS.set(CALLS.get() + 1);
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from there.
        unsafe { System.dealloc(block, layout) }
    }
}

struct Job<F>(Forecast, F);

impl<F: Fn(&mut Runner) + Send + Sync> Work for Job<F> {
    fn demand(&self) -> Demand {
        Demand::Threads
    }

    fn workload(&self) -> Workload {
        Workload { parts: PARTS, max_threads: usize::MAX, forecast: self.0 }
    }

    fn run(&self, runner: &mut Runner) -> Result<()> {
        self.1(runner);
        while runner.claim(1..=PARTS).is_some() {}
        Ok(())
    }
}

/// Has each member of the command's crew call `work`, and returns once all workers are idle again.
fn run(workers: &Arc<Workers>, caller: Caller, forecast: Forecast, work: impl Fn(&mut Runner) + Send + Sync + 'static) {
    let event = Event::held(Origin::new(workers.clone(), None), Some(Arc::new(Job(forecast, work))), None, false);
    (_, _) = (CALLS.take(), ALLOCATIONS.take());
    event.release(caller);
    event.wait().unwrap();
    workers.await_rest();
}

/// What one thread did on its way to its first part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Arrival {
    part: usize,
    worker: Option<usize>,
    calls: usize,
    allocations: usize,
}

/// Runs a command that needs so many threads, which the caller starts. They are in the order of their parts.
fn arrivals(workers: &Arc<Workers>, forecast: Forecast, threads: usize) -> Vec<Arrival> {
    let arrivals = Arc::new(Mutex::new(Vec::with_capacity(threads)));
    let (list, pool, gate) = (arrivals.clone(), workers.clone(), Barrier::new(threads));
    run(workers, Caller::Waits, forecast, move |runner| {
        let part = runner.claim(1..=1).unwrap().start;
        let (calls, allocations) = (CALLS.take(), ALLOCATIONS.take());
        lock(&list).push(Arrival { part, worker: pool.index_of_caller(), calls, allocations });
        gate.wait();
    });
    let mut arrivals = lock(&arrivals).clone();
    arrivals.sort_by_key(|arrival| arrival.part);
    arrivals
}

#[test]
fn twenty_microseconds_of_work_wake_at_most_two_of_64_threads() {
    for caller in [Caller::Returns, Caller::Waits] {
        let workers = Workers::new(64);
        (0..200).for_each(|_| run(&workers, caller, Forecast::Nanoseconds(20_000), |_| {}));
        assert!(workers.started() <= 2, "{} threads", workers.started());
    }
}

#[test]
fn only_the_threads_that_the_work_pays_for_are_called_and_they_are_spread_over_the_pool() {
    for (nanoseconds, threads) in [(5_000, 1), (20_000, 2), (90_000, 2), (220_000, 8), (2_000_000, 64)] {
        let arrivals = arrivals(&Workers::new(64), Forecast::Nanoseconds(nanoseconds), threads);
        assert_eq!(arrivals.iter().map(|arrival| arrival.calls).sum::<usize>(), threads - 1);
        let helpers = Vec::from_iter(arrivals.iter().filter_map(|arrival| arrival.worker));
        assert_eq!(helpers, Vec::from_iter((0..64).step_by(64 / threads).skip(1)));
    }
}

#[test]
fn threads_wake_as_a_tree_and_the_first_does_the_same_however_many_there_are() {
    for threads in [2, 7, 64, 256] {
        let workers = Workers::new(threads);
        // Threads allocate as they start.
        arrivals(&workers, LONG, threads);
        let arrivals = arrivals(&workers, LONG, threads);
        let (first, helpers) = arrivals.split_first().unwrap();
        assert_eq!(*first, Arrival { part: 0, worker: None, calls: 1, allocations: 1 });
        assert!(helpers.iter().all(|helper| helper.calls <= 2));
        // One of them makes the cursors of all.
        assert_eq!(helpers.iter().map(|helper| helper.allocations).sum::<usize>(), 1);
    }
}

#[test]
fn a_worker_starts_at_the_same_part_every_time() {
    let workers = Workers::new(12);
    for forecast in [Forecast::Unknown, LONG, LONG, Forecast::Unknown] {
        let starts =
            Vec::from_iter(arrivals(&workers, forecast, 12).iter().map(|it| (it.worker.unwrap_or(0), it.part)));
        assert_eq!(starts, Vec::from_iter((0..12).map(|worker| (worker, worker * PARTS / 12))));
    }
}

#[test]
fn the_share_of_a_thread_that_is_held_up_is_taken_by_the_others() {
    let done = Arc::new(AtomicUsize::new(0));
    let count = done.clone();
    run(&Workers::new(5), Caller::Waits, LONG, move |runner| {
        while runner.is_first() && count.load(SeqCst) < PARTS {
            thread::yield_now();
        }
        while let Some(batch) = runner.claim(1..=7) {
            count.fetch_add(batch.len(), SeqCst);
        }
    });
    assert_eq!(done.load(SeqCst), PARTS);
}

#[test]
fn parts_that_may_wait_start_in_order() {
    let starts = Vec::from_iter(arrivals(&Workers::new(9), Forecast::MayWait, 9).iter().map(|arrival| arrival.part));
    assert_eq!(starts, Vec::from_iter(0..9));
}

#[test]
fn a_command_that_takes_longer_than_forecast_gets_every_thread() {
    let members = AtomicUsize::new(0);
    run(&Workers::new(16), Caller::Waits, Forecast::Nanoseconds(1), move |runner| {
        runner.claim(1..=1);
        members.fetch_add(1, SeqCst);
        while members.load(SeqCst) < 16 {
            runner.revise_forecast(1_000_000_000);
            thread::yield_now();
        }
    });
}

#[test]
fn a_command_gets_other_workers_if_its_own_are_busy() {
    let (workers, gate) = (Workers::new(8), Arc::new(Barrier::new(2)));
    let (held, seen) = (gate.clone(), Barrier::new(2));
    workers.pool().unwrap().spawn(move || _ = held.wait());
    run(&workers, Caller::Waits, Forecast::Nanoseconds(20_000), move |_| {
        if seen.wait().is_leader() {
            gate.wait();
        }
    });
    assert_eq!(workers.started(), 2);
}
