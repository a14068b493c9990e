//! State that stays usable in a forked child, where only the thread that forked goes on.
//!
//! A plain lock or `OnceLock` that another thread held at the fork is never released there. So whatever is shared
//! beyond one of the application's objects is one of these:
//!
//! | Type | In the child it is |
//! |---|---|
//! | [`ProcessLocal`] | made afresh |
//! | [`ForkSafeLock`] | unlocked and whole, since a fork waits for it |
//! | [`OnceBox`] | set or not, since nothing waits for it |

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError};
use std::time::Duration;

pub use once_cell::race::OnceBox;

/// Changes in the child at each fork.
static GENERATION: AtomicUsize = AtomicUsize::new(0);
/// Shared by the threads that a fork must wait for, and held alone by the one that forks.
static GATE: RwLock<()> = RwLock::new(());
/// When the latest fork is taken to be stuck. The application's own handlers run after ours, and may wait for a lock that
/// it holds around a call. That fork cannot happen until the call has returned, so the call need not stay out of its way.
static STUCK_AT: AtomicU64 = AtomicU64::new(0);
const LONGEST_FORK: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_micros(200);

// Neither has a destructor, so both are there for as long as their thread is.
thread_local! {
    static HOLDS_GATE: Cell<bool> = const { Cell::new(false) };
    static FORKING: Cell<Option<ManuallyDrop<RwLockWriteGuard<'static, ()>>>> = const { Cell::new(None) };
}

extern "C" fn before_fork() {
    if !HOLDS_GATE.replace(true) {
        STUCK_AT.store(super::now() + LONGEST_FORK.as_nanos() as u64, Ordering::SeqCst);
        FORKING.set(Some(ManuallyDrop::new(GATE.write().unwrap_or_else(PoisonError::into_inner))));
    }
}

extern "C" fn after_fork() {
    if let Some(gate) = FORKING.take() {
        drop(ManuallyDrop::into_inner(gate));
        HOLDS_GATE.set(false);
    }
}

extern "C" fn in_child() {
    GENERATION.fetch_add(1, Ordering::Relaxed);
    after_fork();
}

fn watch_forks() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.load(Ordering::Acquire) {
        // SAFETY: the handlers touch only this module's statics. Threads that race here register them twice, which
        // they allow for.
        unsafe { super::system::on_fork(before_fork, after_fork, in_child) };
        IS_WATCHING.store(true, Ordering::Release);
    }
}

/// Makes a fork on any other thread wait for `action`, which must be short and must not call the application.
pub(crate) fn delaying_forks<T>(action: impl FnOnce() -> T) -> T {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            HOLDS_GATE.set(false);
        }
    }

    if HOLDS_GATE.replace(true) {
        return action();
    }
    let _leave = Leave;
    watch_forks();
    let _gate = pass_gate();
    action()
}

fn pass_gate() -> Option<RwLockReadGuard<'static, ()>> {
    loop {
        match GATE.try_read() {
            Ok(gate) => return Some(gate),
            Err(TryLockError::Poisoned(gate)) => return Some(gate.into_inner()),
            Err(TryLockError::WouldBlock) if super::now() > STUCK_AT.load(Ordering::SeqCst) => return None,
            Err(TryLockError::WouldBlock) => std::thread::sleep(POLL),
        }
    }
}

/// A reader-writer lock that no thread holds at a fork. What runs under it must be short and not call the application.
#[derive(Default)]
pub struct ForkSafeLock<T>(RwLock<T>);

impl<T> ForkSafeLock<T> {
    pub const fn new(value: T) -> Self {
        Self(RwLock::new(value))
    }

    pub fn read<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        delaying_forks(|| look(&self.0.read().unwrap_or_else(PoisonError::into_inner)))
    }

    pub fn write<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        delaying_forks(|| change(&mut self.0.write().unwrap_or_else(PoisonError::into_inner)))
    }
}

/// A value that is made on first use, and made afresh in a forked child. Reaching it takes no lock.
pub struct ProcessLocal<T> {
    current: AtomicPtr<(usize, T)>,
    owns: PhantomData<T>,
}

impl<T: Default + Send> ProcessLocal<T> {
    pub const fn new() -> Self {
        Self { current: AtomicPtr::new(std::ptr::null_mut()), owns: PhantomData }
    }

    pub fn get(&self) -> &T {
        loop {
            let generation = GENERATION.load(Ordering::Relaxed);
            let current = self.current.load(Ordering::Acquire);
            // SAFETY: a published box is freed only when `self` is dropped.
            match unsafe { current.as_ref() } {
                Some((made_in, value)) if *made_in == generation => return value,
                _ => self.replace(current, generation),
            }
        }
    }

    /// The parent's value is leaked: it may be locked, or half changed.
    #[cold]
    fn replace(&self, stale: *mut (usize, T), generation: usize) {
        watch_forks();
        let fresh = Box::into_raw(Box::new((generation, T::default())));
        if self.current.compare_exchange(stale, fresh, Ordering::Release, Ordering::Relaxed).is_err() {
            // SAFETY: another thread won, so `fresh` was never published.
            drop(unsafe { Box::from_raw(fresh) });
        }
    }
}

impl<T: Default + Send> Default for ProcessLocal<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for ProcessLocal<T> {
    fn drop(&mut self) {
        let current = *self.current.get_mut();
        // SAFETY: the pointer is null or comes from `Box::into_raw`, and nothing borrows from `self` any more.
        unsafe {
            if current.as_ref().is_some_and(|(made_in, _)| *made_in == GENERATION.load(Ordering::Relaxed)) {
                drop(Box::from_raw(current));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fork_that_waits_for_a_call_does_not_hold_it_up_for_good() {
        let lock = ForkSafeLock::new(7);
        before_fork();
        let seen = std::thread::scope(|scope| scope.spawn(|| lock.read(|&value| value)).join());
        after_fork();
        assert_eq!(seen.ok(), Some(7));
    }
}
