//! Loom's threads. Its own `unpark` would also end a wait for a lock.

use std::io;

use crate::sync::{Arc, Condvar, Mutex};

/// The permission to go on that `unpark` gives.
#[derive(Clone, Default)]
pub struct Thread(Arc<(Mutex<bool>, Condvar)>);

loom::thread_local! {
    static CURRENT: Thread = Thread::default();
}

pub fn current() -> Thread {
    CURRENT.with(Thread::clone)
}

pub fn park() {
    let (may_go_on, on_unpark) = &*current().0;
    *on_unpark.wait_while(may_go_on.lock().unwrap(), |may_go_on| !*may_go_on).unwrap() = false;
}

impl Thread {
    pub fn unpark(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_one();
    }
}

#[derive(Default)]
pub struct Builder;

impl Builder {
    pub fn new() -> Self {
        Self
    }

    pub fn name(self, _: String) -> Self {
        self
    }

    /// Each of the many runs would have to map such a stack.
    pub fn stack_size(self, _: usize) -> Self {
        self
    }

    pub fn spawn(self, body: impl FnOnce() + Send + 'static) -> io::Result<loom::thread::JoinHandle<()>> {
        loom::thread::Builder::new().stack_size(1 << 14).spawn(body)
    }
}
