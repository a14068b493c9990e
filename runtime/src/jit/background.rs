//! The compiles that nobody waits for, not even a process that ends. The most urgent goes first, on a thread that lasts
//! only as long as there is any.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::object::spawn_compiler;
use crate::os::{ProcessLocal, lock};
use crate::sched::contain_panic;

pub(super) static BACKGROUND: ProcessLocal<Background> = ProcessLocal::new();

pub(super) trait Job: Send {
    /// It may change while the job is in the queue.
    fn urgency(&self) -> u64;

    fn run(&self);
}

#[derive(Default)]
pub(super) struct Background {
    jobs: Mutex<Vec<Box<dyn Job>>>,
    /// It changes under the lock.
    threads: AtomicUsize,
}

/// How many threads are compiling in the background.
pub(crate) fn busy_compilers() -> usize {
    BACKGROUND.get().threads.load(Relaxed)
}

impl Background {
    /// Drops the job if there is no thread to be had.
    pub fn submit(&'static self, job: impl Job + 'static, max_threads: usize) {
        let mut jobs = lock(&self.jobs);
        if self.threads.load(Relaxed) < max_threads && spawn_compiler(|| self.serve()).is_ok() {
            self.threads.fetch_add(1, Relaxed);
        }
        if self.threads.load(Relaxed) > 0 {
            jobs.push(Box::new(job));
        }
    }

    fn serve(&self) {
        while let Some(job) = self.take_most_urgent() {
            _ = contain_panic(move || {
                job.run();
                Ok(())
            });
        }
    }

    /// Of equals, the oldest. If there is none, the thread is counted as gone.
    fn take_most_urgent(&self) -> Option<Box<dyn Job>> {
        let mut jobs = lock(&self.jobs);
        let position = (0..jobs.len()).rev().max_by_key(|&position| jobs[position].urgency());
        if position.is_none() {
            self.threads.fetch_sub(1, Relaxed);
        }
        position.map(|position| jobs.remove(position))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;
    use std::sync::{Arc, Barrier, mpsc};
    use std::thread;

    use super::*;

    struct Call<F>(Arc<AtomicU64>, F);

    impl<F: Fn() + Send> Job for Call<F> {
        fn urgency(&self) -> u64 {
            self.0.load(Relaxed)
        }

        fn run(&self) {
            self.1();
        }
    }

    #[test]
    fn one_thread_takes_the_jobs_by_how_urgent_they_are_by_then_and_ends() {
        let (background, gate) = (&*Box::leak(Box::<Background>::default()), Arc::new(Barrier::new(2)));
        let held = gate.clone();
        background.submit(Call(Arc::default(), move || (0..2).for_each(|_| _ = held.wait())), 1);
        gate.wait();

        let (sender, runs) = mpsc::channel();
        let urgencies = [1, 5, 0, 5].map(|urgency| Arc::new(AtomicU64::new(urgency)));
        for (number, urgency) in urgencies.iter().enumerate() {
            let sender = sender.clone();
            background.submit(Call(urgency.clone(), move || sender.send((number, thread::current().id())).unwrap()), 1);
        }
        urgencies[2].store(9, Relaxed);
        gate.wait();

        let (order, threads): (Vec<_>, std::collections::HashSet<_>) = runs.iter().take(4).unzip();
        assert_eq!((order, threads.len()), (vec![2, 1, 3, 0], 1));
        while background.threads.load(Relaxed) > 0 {
            thread::yield_now();
        }
    }
}
