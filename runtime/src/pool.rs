//! The worker threads, which take tasks in the order in which they were given.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crate::device::WORKER_STACK_SIZE;
use crate::internal::{error, lock};
use crate::{Result, os};

type Task = Box<dyn FnOnce() + Send>;

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread has a worker's stack. One of the application's own rayon threads need not.
pub(crate) fn is_worker() -> bool {
    IS_WORKER.get()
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
        // A thread inherits the floating-point environment, which native kernels and callbacks would then get.
        let workers = os::with_signals_blocked(|| os::with_default_float_environment(|| builder.build()))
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
