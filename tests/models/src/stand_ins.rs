//! What the scheduler uses of crossbeam, rayon and the runtime's lower layers. None orders more than the real one.

pub mod queue {
    use std::collections::VecDeque;
    use std::sync::Mutex;
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

    pub struct SegQueue<T> {
        items: Mutex<VecDeque<T>>,
        length: AtomicUsize,
    }

    impl<T> SegQueue<T> {
        pub fn new() -> Self {
            Self { items: Mutex::default(), length: 0.into() }
        }

        pub fn push(&self, item: T) {
            self.items.lock().unwrap().push_back(item);
            self.length.fetch_add(1, Release);
        }

        pub fn pop(&self) -> Option<T> {
            self.length.fetch_update(AcqRel, Acquire, |length| length.checked_sub(1)).ok()?;
            self.items.lock().unwrap().pop_front()
        }

        pub fn is_empty(&self) -> bool {
            self.length.load(Acquire) == 0
        }
    }

    pub struct ArrayQueue<T>(SegQueue<T>, usize);

    impl<T> ArrayQueue<T> {
        pub fn new(capacity: usize) -> Self {
            Self(SegQueue::new(), capacity)
        }

        pub fn push(&self, item: T) -> Result<(), T> {
            if self.0.length.load(Acquire) == self.1 {
                return Err(item);
            }
            self.0.push(item);
            Ok(())
        }

        pub fn pop(&self) -> Option<T> {
            self.0.pop()
        }

        pub fn is_empty(&self) -> bool {
            self.0.is_empty()
        }
    }
}

pub mod utils {
    #[derive(Default)]
    pub struct CachePadded<T>(T);

    impl<T> From<T> for CachePadded<T> {
        fn from(value: T) -> Self {
            Self(value)
        }
    }

    impl<T> std::ops::Deref for CachePadded<T> {
        type Target = T;

        fn deref(&self) -> &T {
            &self.0
        }
    }

    pub struct Backoff;

    impl Backoff {
        pub fn new() -> Self {
            Self
        }

        pub fn is_completed(&self) -> bool {
            true
        }

        pub fn snooze(&self) {
            std::loom::thread::yield_now();
        }
    }
}

pub mod epoch {
    pub fn default_collector() {}
}

pub mod threads {
    use std::io;
    use std::sync::{Arc, Condvar, Mutex};

    type Job = Arc<dyn Fn(Context) + Send + Sync>;

    #[derive(Clone, Default)]
    pub struct ThreadPool(Arc<(Mutex<Option<Job>>, Condvar)>);

    impl ThreadPool {
        pub fn spawn_broadcast(&self, job: impl Fn(Context) + Send + Sync + 'static) {
            *self.0.0.lock().unwrap() = Some(Arc::new(job));
            self.0.1.notify_all();
        }
    }

    pub struct Context(usize);

    impl Context {
        pub fn index(&self) -> usize {
            self.0
        }
    }

    pub struct ThreadBuilder(ThreadPool, Context);

    impl ThreadBuilder {
        pub fn run(self) {
            let (job, on_job) = &*self.0.0;
            let job = on_job.wait_while(job.lock().unwrap(), |job| job.is_none()).unwrap().clone();
            job.unwrap()(self.1);
        }
    }

    #[derive(Default)]
    pub struct ThreadPoolBuilder(ThreadPool, usize);

    impl ThreadPoolBuilder {
        pub fn new() -> Self {
            Self::default()
        }

        pub fn num_threads(self, count: usize) -> Self {
            Self(self.0, count)
        }

        pub fn spawn_handler(self, mut start: impl FnMut(ThreadBuilder) -> io::Result<()>) -> Self {
            (0..self.1).for_each(|index| start(ThreadBuilder(self.0.clone(), Context(index))).unwrap());
            self
        }

        pub fn panic_handler(self, _: fn(())) -> Self {
            self
        }

        pub fn build(self) -> io::Result<ThreadPool> {
            Ok(self.0)
        }
    }
}

pub mod os {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    use std::sync::{Mutex, MutexGuard};

    pub use {run as delaying_forks, run as starting_threads};
    pub use {run as with_default_float_environment, run as with_neutral_thread_state};

    pub fn run<T>(action: impl FnOnce() -> T) -> T {
        action()
    }

    /// A second passes between any two looks, so nothing is polled for long.
    pub fn now() -> u64 {
        static SECONDS: AtomicU32 = AtomicU32::new(0);
        u64::from(SECONDS.fetch_add(1, Relaxed)) * 1_000_000_000
    }

    pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        mutex.lock().unwrap()
    }

    /// The scheduler prints only the panics that it has caught.
    pub fn print_error(message: &str) {
        eprintln!("{message}");
        std::process::exit(1);
    }

    pub fn confine_this_thread(_: &topology::Home) {}

    pub mod topology {
        pub type Home = ();

        pub fn homes_in_process(count: usize) -> Vec<Home> {
            vec![(); count]
        }
    }

    pub struct ProcessLocal<T>(std::sync::UntrackedOnceLock<T>);

    impl<T: Default> ProcessLocal<T> {
        pub const fn new() -> Self {
            Self(std::sync::UntrackedOnceLock::new())
        }

        pub fn get(&self) -> &T {
            self.0.get_or_init(T::default)
        }
    }
}

pub mod error {
    use std::fmt;

    pub type Result<T, E = Error> = std::result::Result<T, E>;

    #[derive(Clone, Copy, Debug)]
    pub enum ErrorCode {
        ExecStatusErrorForEventsInWaitList,
        InvalidOperation,
        OutOfResources,
    }

    #[derive(Clone, Debug)]
    pub struct Error(ErrorCode, String);

    impl Error {
        pub fn new(code: ErrorCode, cause: impl fmt::Display) -> Self {
            Self(code, cause.to_string())
        }

        pub fn bug(cause: &str) -> Self {
            Self::new(ErrorCode::InvalidOperation, cause)
        }

        pub fn code(&self) -> ErrorCode {
            self.0
        }
    }

    impl fmt::Display for Error {
        fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            self.1.fmt(formatter)
        }
    }

    macro_rules! error {
        ($code:ident, $($cause:tt)*) => {
            $crate::error::Error::new($crate::error::ErrorCode::$code, format_args!($($cause)*))
        };
    }
    pub(crate) use error;
}

/// A cell for each of loom's threads, which all share one of the system's.
pub struct LocalCell<T: 'static>(pub &'static std::loom::thread::LocalKey<std::cell::Cell<T>>);

impl<T: Copy> LocalCell<T> {
    pub fn get(&self) -> T {
        self.0.with(|cell| cell.get())
    }

    pub fn set(&self, value: T) {
        self.0.with(|cell| cell.set(value));
    }
}
