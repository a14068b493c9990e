//! The compiled forms of one kernel, and those that its launches would rather have. The layer `jit` decides which to make.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use ferrocl_codegen::{Cuts, Variant};

use super::plans::Plans;
use super::steady::SteadyInts;
use crate::error::Result;
use crate::os::{OnceBox, ProcessLocal, lock};

/// Beyond this many, the wish that has cost least is forgotten.
const MAX_WISHES: usize = 32;

#[derive(Default)]
pub(crate) struct Variants {
    /// The oldest, in a list that only grows and that a launch reads without a lock.
    first: OnceBox<Compiled>,
    count: AtomicUsize,
    /// Those that are being compiled, and the signal that one no longer is.
    under_way: ProcessLocal<(Mutex<Vec<Variant>>, Condvar)>,
    wishes: ProcessLocal<Mutex<Vec<Arc<Wish>>>>,
    /// Whether the kernel has a compile in the background, or in its queue.
    pub has_request: ProcessLocal<AtomicBool>,
    /// Nanoseconds that threads have spent on quick code since the last request.
    pub debt: AtomicU64,
    pub lane_dimension: AtomicU8,
    pub has_warned: AtomicBool,
    pub steady_ints: SteadyInts,
    /// Whether the kernel's code can tell how its range is cut into groups, once that has been looked into.
    pub depends_on_groups: OnceBox<bool>,
    /// How the kernel cuts a flat id, once that has been looked into.
    pub cuts: OnceBox<Cuts>,
}

pub(crate) struct Compiled {
    pub variant: Variant,
    /// It is of a lower tier if the variant's failed. A failure is kept too, unless it came from a shortage that may
    /// pass.
    pub code: Result<Arc<Plans>>,
    next: OnceBox<Compiled>,
}

/// A variant that launches have had to do without.
pub(crate) struct Wish {
    pub variant: Variant,
    /// The nanoseconds that they have lost by that.
    pub debt: AtomicU64,
}

/// The right to compile a variant.
pub(crate) struct Turn<'a> {
    variants: &'a Variants,
    variant: &'a Variant,
}

impl Variants {
    pub fn iter(&self) -> impl Iterator<Item = &Compiled> {
        std::iter::successors(self.first.get(), |compiled| compiled.next.get())
    }

    /// At least this many are in the list.
    pub fn count(&self) -> usize {
        self.count.load(Acquire)
    }

    pub fn push(&self, variant: Variant, code: Result<Arc<Plans>>) {
        let (mut end, mut compiled) = (&self.first, Box::new(Compiled { variant, code, next: OnceBox::new() }));
        while let Err(refused) = end.set(compiled) {
            (end, compiled) = (&end.get().expect("it has been set").next, refused);
        }
        self.count.fetch_add(1, Release);
    }

    /// Waits for a thread that is compiling this variant, so as not to repeat its work, and for no other.
    pub fn take_turn<'a>(&'a self, variant: &'a Variant) -> Turn<'a> {
        let (under_way, on_done) = self.under_way.get();
        let waited = on_done.wait_while(lock(under_way), |under_way| under_way.contains(variant));
        waited.unwrap_or_else(PoisonError::into_inner).push(variant.clone());
        Turn { variants: self, variant }
    }

    pub fn wish_for(&self, variant: Variant) -> Arc<Wish> {
        let mut wishes = lock(self.wishes.get());
        if let Some(wish) = wishes.iter().find(|wish| wish.variant == variant) {
            return wish.clone();
        }
        if wishes.len() == MAX_WISHES {
            wishes.sort_by_cached_key(|wish| std::cmp::Reverse(wish.debt.load(Relaxed)));
            wishes.pop();
        }
        let wish = Arc::new(Wish { variant, debt: 0.into() });
        wishes.push(wish.clone());
        wish
    }

    pub fn wishes(&self) -> Vec<Arc<Wish>> {
        lock(self.wishes.get()).clone()
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let (under_way, on_done) = self.variants.under_way.get();
        lock(under_way).retain(|variant| variant != self.variant);
        on_done.notify_all();
    }
}
