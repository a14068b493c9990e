//! State that a forked child must not inherit, because the threads that it depends on stay with the parent.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};

/// Changes in the child at each fork.
static GENERATION: AtomicUsize = AtomicUsize::new(0);
static WATCHING_FORKS: AtomicBool = AtomicBool::new(false);

extern "C" fn in_child() {
    GENERATION.fetch_add(1, Ordering::Relaxed);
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
        if !WATCHING_FORKS.load(Ordering::Acquire) {
            // SAFETY: the handler only touches an atomic. Threads that race here register it twice, which is harmless.
            unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
            WATCHING_FORKS.store(true, Ordering::Release);
        }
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
