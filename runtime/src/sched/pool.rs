//! The worker threads, which take tasks in the order in which they were given.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use crate::error::{Result, error};
use crate::os::{self, ProcessLocal, lock};

/// Native kernels and callbacks expect as much stack as a main thread has.
pub(crate) const WORKER_STACK_SIZE: usize = 8 << 20;

type Task = Box<dyn FnOnce() + Send>;

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread has a worker's stack. One of the application's own rayon threads need not.
pub(crate) fn is_worker() -> bool {
    IS_WORKER.get()
}

/// A device's threads, which start on first use in each process.
pub(crate) struct Workers {
    threads: usize,
    pool: ProcessLocal<LazyPool>,
}

impl Workers {
    pub fn new(threads: usize) -> Arc<Self> {
        Arc::new(Self { threads, pool: ProcessLocal::new() })
    }

    pub fn pool(&self) -> Result<&Pool> {
        self.pool.get().get_or_start(|| Pool::start(self.threads))
    }
}

/// A pool that is started on first use. A start that fails is tried again on the next.
#[derive(Default)]
struct LazyPool {
    pool: OnceLock<Pool>,
    starting: Mutex<()>,
}

impl LazyPool {
    pub fn get_or_start(&self, start: impl FnOnce() -> Result<Pool>) -> Result<&Pool> {
        let _starting = self.pool.get().is_none().then(|| lock(&self.starting));
        match self.pool.get() {
            Some(pool) => Ok(pool),
            None => start().map(|started| self.pool.get_or_init(|| started)),
        }
    }
}

pub(crate) struct Pool {
    workers: rayon::ThreadPool,
    /// A rayon worker prefers the jobs that it made itself, so callbacks that keep enqueuing would starve all else.
    tasks: Arc<Mutex<VecDeque<Task>>>,
}

impl Pool {
    pub fn start(threads: usize) -> Result<Self> {
        let builder = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(WORKER_STACK_SIZE)
            .thread_name(|index| format!("ferrocl-{index}"))
            .start_handler(|_| IS_WORKER.set(true))
            // Without a handler, rayon would abort the application.
            .panic_handler(drop);
        // Workers would otherwise set this up as they start, behind a `Once` that a forked child could inherit half
        // done.
        os::delaying_forks(crossbeam_epoch::default_collector);
        let workers = os::with_neutral_thread_state(|| builder.build())
            .map_err(|cause| error!(OutOfResources, "cannot start {threads} worker threads: {cause}"))?;
        Ok(Self { workers, tasks: Arc::default() })
    }

    pub fn spawn(&self, task: impl FnOnce() + Send + 'static) {
        let (task, tasks) = (Box::new(task), self.tasks.clone());
        lock(&tasks).push_back(task);
        self.workers.spawn(move || {
            let oldest = lock(&tasks).pop_front();
            oldest.expect("there is a task for each job")();
        });
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::thread;

    use super::*;

    #[test]
    fn racing_threads_start_one_pool() {
        const RACERS: usize = 8;
        let (pool, gate, starts) = (LazyPool::default(), Barrier::new(RACERS), AtomicUsize::new(0));
        let start = || {
            starts.fetch_add(1, Ordering::Relaxed);
            (0..100).for_each(|_| thread::yield_now());
            Pool::start(1)
        };
        let race = || {
            gate.wait();
            pool.get_or_start(start).unwrap();
        };
        thread::scope(|scope| (0..RACERS).for_each(|_| _ = scope.spawn(race)));
        assert_eq!(starts.into_inner(), 1);
    }
}
