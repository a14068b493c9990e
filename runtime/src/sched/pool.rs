//! The worker threads. Rayon owns them, and each runs one job for as long as the pool lives: it serves its mailbox.
//!
//! Rayon's own jobs cannot be addressed to a thread, and a thread must get the same part of a range each time. So a task
//! goes to the mailbox of an idle worker, which takes no allocation and no lock. Only if none is idle does it join the
//! backlog, which workers take in order. A thread starts with its first task.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, fence};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};

use crossbeam::queue::{ArrayQueue, SegQueue};
use crossbeam::utils::Backoff;

use super::execute::Task;
use super::idle::IdleSet;
use crate::error::{Result, error};
use crate::os::topology::{self, Home};
use crate::os::{self, ProcessLocal, lock};

/// Native kernels and callbacks expect as much stack as a main thread has.
pub(crate) const WORKER_STACK_SIZE: usize = 8 << 20;
/// How long a thread polls before it sleeps, in nanoseconds. Going to sleep and being woken costs about as much.
const POLL_TIME: u64 = 50_000;

thread_local! {
    /// The id of a worker's [`Workers`], and its index among them.
    static IDENTITY: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
}

/// Whether this thread has a worker's stack. One of the application's own rayon threads need not.
pub(crate) fn is_worker() -> bool {
    IDENTITY.get().is_some()
}

/// Says whether `is_over` came true within a short time. The processor is left to any thread that needs it.
pub(super) fn poll(is_over: impl Fn() -> bool) -> bool {
    let (backoff, mut start) = (Backoff::new(), None);
    while !is_over() {
        if backoff.is_completed() && os::now().saturating_sub(*start.get_or_insert_with(os::now)) > POLL_TIME {
            return false;
        }
        backoff.snooze();
    }
    true
}

/// The threads of a device or a partition, which start on first use in each process.
pub(crate) struct Workers {
    id: usize,
    count: usize,
    /// Where each of a partition's threads may run. A whole device has what the process has when they start.
    homes: Option<Vec<Home>>,
    pool: ProcessLocal<LazyPool>,
}

impl Workers {
    pub fn new(count: usize) -> Arc<Self> {
        Self::with(count, None)
    }

    /// One thread for each of the homes.
    pub fn confined(homes: Vec<Home>) -> Arc<Self> {
        Self::with(homes.len(), Some(homes))
    }

    fn with(count: usize, homes: Option<Vec<Home>>) -> Arc<Self> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        Arc::new(Self { id: NEXT_ID.fetch_add(1, Relaxed) as usize, count, homes, pool: ProcessLocal::new() })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Which of them the calling thread is.
    pub(super) fn index_of_caller(&self) -> Option<usize> {
        IDENTITY.get().filter(|&(id, _)| id == self.id).map(|(_, index)| index)
    }

    /// Whether they have processors of their own.
    pub fn are_confined(&self) -> bool {
        self.homes.is_some()
    }

    pub(super) fn are_all_busy(&self) -> bool {
        self.pool.get().pool.get().is_some_and(|pool| pool.shared.idle.is_empty())
    }

    pub fn pool(&self) -> Result<&Pool> {
        let homes = || self.homes.clone().unwrap_or_else(|| topology::homes_in_process(self.count));
        self.pool.get().get_or_start(|| Pool::start(self.id, homes()))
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
    shared: Arc<Shared>,
    _threads: rayon::ThreadPool,
}

struct Shared {
    workers: Box<[Worker]>,
    idle: IdleSet,
    backlog: SegQueue<Task>,
    is_closing: AtomicBool,
}

struct Worker {
    /// `None` is a call to look at the backlog.
    mailbox: ArrayQueue<Option<Task>>,
    home: Home,
    is_started: AtomicBool,
    /// The thread takes this as it starts.
    body: Mutex<Option<rayon::ThreadBuilder>>,
    thread: OnceLock<Thread>,
}

impl Pool {
    fn start(id: usize, homes: Vec<Home>) -> Result<Self> {
        let failure = |cause: &dyn std::fmt::Display| error!(OutOfResources, "cannot start a worker thread: {cause}");
        // Workers would otherwise set this up as they start, behind a `Once` that a forked child could inherit half
        // done.
        os::delaying_forks(crossbeam::epoch::default_collector);
        let mut bodies = Vec::new();
        let builder = rayon::ThreadPoolBuilder::new().num_threads(homes.len()).spawn_handler(|body| {
            bodies.push(body);
            Ok(())
        });
        // Without a handler, rayon would abort the application.
        let threads = builder.panic_handler(drop).build().map_err(|cause| failure(&cause))?;
        let worker = |(body, home)| Worker {
            mailbox: ArrayQueue::new(1),
            home,
            is_started: false.into(),
            body: Mutex::new(Some(body)),
            thread: OnceLock::new(),
        };
        let workers = Box::from_iter(bodies.into_iter().zip(homes).map(worker));
        let idle = IdleSet::full(workers.len());
        let shared = Arc::new(Shared { workers, idle, backlog: SegQueue::new(), is_closing: false.into() });

        // With one thread every task is run in the end, whether or not others can be started.
        shared.rouse(shared.first_choice()).map_err(|cause| failure(&cause))?;
        let served = shared.clone();
        threads.spawn_broadcast(move |context| {
            IDENTITY.set(Some((id, context.index())));
            served.serve(context.index());
        });
        Ok(Self { shared, _threads: threads })
    }

    pub fn spawn(&self, task: impl FnOnce() + Send + 'static) {
        self.post(Task::Call(Box::new(task)), None);
    }

    /// Gives the task to the `preferred` worker if that is idle, and otherwise to any.
    pub(super) fn post(&self, task: Task, preferred: Option<usize>) {
        let preferred = preferred.unwrap_or_else(|| self.shared.first_choice());
        if let Err(Some(task)) = self.shared.deliver(Some(task), preferred) {
            self.shared.backlog.push(task);
            // A worker may have found the backlog empty just before that.
            fence(SeqCst);
            _ = self.shared.deliver(None, preferred);
        }
    }
}

impl Drop for Pool {
    /// Rayon frees the pool once every thread has run its job, so those that never started must too.
    fn drop(&mut self) {
        self.shared.is_closing.store(true, SeqCst);
        (0..self.shared.workers.len()).for_each(|index| _ = self.shared.rouse(index));
    }
}

impl Shared {
    /// A thread that waits stands in for the first worker, so commands start on the one that would be called next.
    fn first_choice(&self) -> usize {
        self.workers.len().div_ceil(2) % self.workers.len()
    }

    /// Gives the mail back if no worker can take it.
    fn deliver(self: &Arc<Self>, mut mail: Option<Task>, preferred: usize) -> Result<(), Option<Task>> {
        let mut stillborn = Vec::new();
        let outcome = loop {
            let Some(index) = self.idle.remove_near(preferred) else { break Err(mail) };
            let mailbox = &self.workers[index].mailbox;
            assert!(mailbox.push(mail).is_ok(), "an idle worker has no mail");
            if self.rouse(index).is_ok() {
                break Ok(());
            }
            mail = mailbox.pop().flatten();
            stillborn.push(index);
        };
        // The shortage may pass.
        stillborn.into_iter().for_each(|index| self.idle.insert(index));
        outcome
    }

    /// Wakes or starts a worker's thread.
    fn rouse(self: &Arc<Self>, index: usize) -> std::io::Result<()> {
        let worker = &self.workers[index];
        if worker.is_started.load(Relaxed) || worker.is_started.swap(true, Relaxed) {
            // A thread that has yet to say who it is will look for mail after that.
            fence(SeqCst);
            worker.thread.get().inspect(|thread| thread.unpark());
            return Ok(());
        }
        let shared = self.clone();
        let run = move || {
            let worker = &shared.workers[index];
            os::confine_this_thread(&worker.home);
            let body = lock(&worker.body).take();
            body.expect("a worker starts once").run();
        };
        let builder = thread::Builder::new().name(format!("ferrocl-{index}")).stack_size(WORKER_STACK_SIZE);
        let started = os::starting_threads(|| os::with_default_float_environment(|| builder.spawn(run)));
        started.map(drop).inspect_err(|_| worker.is_started.store(false, Relaxed))
    }

    fn serve(&self, index: usize) {
        let worker = &self.workers[index];
        worker.thread.get_or_init(thread::current);
        fence(SeqCst);
        let mut expects_more = false;
        while let Some(mail) = self.await_mail(worker, expects_more) {
            expects_more = mail.is_none_or(Task::run);
            loop {
                while let Some(task) = self.backlog.pop() {
                    expects_more = task.run();
                }
                self.idle.insert(index);
                fence(SeqCst);
                if self.backlog.is_empty() || !self.idle.remove(index) {
                    break;
                }
            }
        }
    }

    /// Gives nothing once the pool is closing.
    fn await_mail(&self, worker: &Worker, expects_it_soon: bool) -> Option<Option<Task>> {
        if expects_it_soon {
            poll(|| !worker.mailbox.is_empty());
        }
        loop {
            let is_closing = self.is_closing.load(SeqCst);
            match worker.mailbox.pop() {
                None if !is_closing => thread::park(),
                mail => return mail,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, mpsc};

    use super::*;

    impl Workers {
        pub(in crate::sched) fn started(&self) -> usize {
            let started = |pool: &Pool| pool.shared.workers.iter().filter(|it| it.is_started.load(Relaxed)).count();
            self.pool.get().pool.get().map_or(0, started)
        }

        pub(in crate::sched) fn await_rest(&self) {
            let Shared { workers, idle, .. } = &*self.pool().unwrap().shared;
            for index in 0..workers.len() {
                while !idle.remove(index) {
                    thread::yield_now();
                }
                idle.insert(index);
            }
        }
    }

    #[test]
    fn racing_threads_start_one_pool() {
        const RACERS: usize = 8;
        let (pool, gate, starts) = (LazyPool::default(), Barrier::new(RACERS), AtomicU32::new(0));
        let start = || {
            starts.fetch_add(1, Relaxed);
            (0..100).for_each(|_| thread::yield_now());
            Pool::start(0, topology::homes_in_process(1))
        };
        let race = || {
            gate.wait();
            pool.get_or_start(start).unwrap();
        };
        thread::scope(|scope| (0..RACERS).for_each(|_| _ = scope.spawn(race)));
        assert_eq!(starts.into_inner(), 1);
    }

    #[test]
    fn no_task_is_lost_between_mailboxes_and_the_backlog() {
        let workers = Workers::new(3);
        let post_and_wait = || {
            let (done, heard) = mpsc::channel();
            for burst in (1..6).cycle().take(2_000) {
                let post = |done: mpsc::Sender<()>| workers.pool().unwrap().spawn(move || done.send(()).unwrap());
                std::iter::repeat_n(done.clone(), burst).for_each(post);
                assert_eq!(heard.iter().take(burst).count(), burst);
            }
        };
        thread::scope(|scope| _ = [(); 2].map(|()| scope.spawn(post_and_wait)));
    }

    #[test]
    fn a_pool_that_is_dropped_is_freed_though_most_of_its_threads_never_started() {
        let workers = Workers::new(8);
        let shared = Arc::downgrade(&workers.pool().unwrap().shared);
        assert_eq!(workers.started(), 1);
        drop(workers);
        while shared.strong_count() > 0 {
            thread::yield_now();
        }
    }
}
