//! Loom's locks and atomics, with what they lack of the real ones.

pub use std::sync::{Arc, LockResult, OnceLock as UntrackedOnceLock, PoisonError, Weak};
use std::time::Duration;

use atomic::AtomicBool;
use atomic::Ordering::{Acquire, Release};
pub use loom::sync::{Mutex, MutexGuard, WaitTimeoutResult};

pub mod atomic {
    /// For statics, which loom's cannot be. They order nothing.
    pub use std::sync::atomic::AtomicU32;

    pub use loom::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering, fence};
}

#[derive(Default)]
pub struct Condvar(loom::sync::Condvar);

impl Condvar {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn wait_while<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut goes_on: impl FnMut(&mut T) -> bool,
    ) -> LockResult<MutexGuard<'a, T>> {
        while goes_on(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }

    /// Loom has no time, so one round of waiting stands for the limit.
    pub fn wait_timeout_while<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        limit: Duration,
        _goes_on: impl FnMut(&mut T) -> bool,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        self.wait_timeout(guard, limit)
    }
}

impl std::ops::Deref for Condvar {
    type Target = loom::sync::Condvar;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// A thread may miss the value for as long as it may miss the flag.
pub struct OnceLock<T> {
    value: std::sync::OnceLock<T>,
    is_set: AtomicBool,
    turn: Mutex<()>,
}

impl<T> OnceLock<T> {
    pub fn new() -> Self {
        Self { value: std::sync::OnceLock::new(), is_set: false.into(), turn: Mutex::new(()) }
    }

    pub fn get(&self) -> Option<&T> {
        self.is_set.load(Acquire).then(|| self.value.get()).flatten()
    }

    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| {
            let _turn = self.turn.lock();
            let value = self.value.get_or_init(make);
            self.is_set.store(true, Release);
            value
        })
    }
}

impl<T> Default for OnceLock<T> {
    fn default() -> Self {
        Self::new()
    }
}
