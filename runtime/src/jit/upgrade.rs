//! Moving up to the right code once it has been paid for, in time that launches have lost without it.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use ferrocl_codegen::{self as codegen, Variant};

use super::Batch;
use super::background::{BACKGROUND, Job};
use crate::config::Tier;
use crate::object::{Kernel, Plans, Wish};

/// The fastest tier takes about this many times as long to compile as the quick one.
const COMPILE_RATIO: u64 = 4;
/// Fast code that assumes too little is taken to waste one part in this many of its time, and quick code all of it.
const STAND_IN_WASTE: u64 = 4;
/// A compile on a processor that would be idle counts for one part in this many of its time.
const IDLE_DISCOUNT: u64 = 4;

/// A launch's claim on better code than it started with.
pub(crate) struct Upgrade {
    wish: Arc<Wish>,
    /// How many variants had been compiled when the launch chose among them.
    known: usize,
}

fn is_quick(plans: &Plans) -> bool {
    plans.variant.tier() == codegen::Tier::Quick
}

/// What the code that would replace this takes to compile.
fn cost_of_replacing(plans: &Plans) -> u64 {
    plans.compile_time.saturating_mul(if is_quick(plans) { COMPILE_RATIO } else { 1 }).max(1)
}

/// Whether a work-group that takes this long would be over sooner if it waited for code that takes half the time.
pub(super) fn is_worth_waiting(plans: &Plans, group_time: u64) -> bool {
    is_quick(plans) && group_time / 2 > cost_of_replacing(plans)
}

impl Upgrade {
    pub(super) fn new(kernel: &Kernel, wanted: Variant, known: usize) -> Self {
        Self { wish: kernel.variants().wish_for(wanted), known }
    }

    /// Code that has been compiled since, and whether it is the best that there will be.
    pub fn newer_code<'a>(&self, kernel: &'a Kernel) -> Option<(&'a Arc<Plans>, bool)> {
        if kernel.variants().count() == self.known {
            return None;
        }
        match kernel.find(&self.wish.variant).map(|compiled| &compiled.code) {
            Some(Ok(plans)) => Some((plans, true)),
            _ => kernel.stand_in(&self.wish.variant).map(|plans| (plans, false)),
        }
    }

    /// Accounts for a batch of so many groups, which ran on `plans` for want of better code.
    pub fn charge(&self, kernel: &Kernel, plans: &Plans, batch: Batch, groups: u64) {
        let Self { wish, .. } = self;
        if batch.time_to_come > 0 && is_worth_waiting(plans, batch.time / groups) {
            return kernel.move_up(&wish.variant);
        }
        let waste = if is_quick(plans) || !plans.variant.serves(&wish.variant) { 1 } else { STAND_IN_WASTE };
        let [lost, to_lose] = [batch.time, batch.time_to_come].map(|time| time / waste);
        let own = wish.debt.fetch_add(lost, Relaxed) + lost;
        let on_quick = if is_quick(plans) { kernel.variants().debt.fetch_add(lost, Relaxed) + lost } else { 0 };

        let cost = cost_of_replacing(plans);
        let price = if batch.leaves_room { cost / IDLE_DISCOUNT } else { cost };
        if own.max(on_quick).saturating_add(to_lose) > price && kernel.find(&wish.variant).is_none() {
            // Launches of many shapes may together have paid for one compile, which must then serve them all.
            let is_for_all = own.saturating_add(to_lose) < on_quick / 2;
            kernel.in_background(|| Compile::Upgrade { wish: wish.clone(), is_for_all, cost, to_lose });
        }
    }
}

/// What a kernel has asked the background for.
pub(super) enum Compile {
    Upgrade { wish: Arc<Wish>, is_for_all: bool, cost: u64, to_lose: u64 },
    Plan { plans: Arc<Plans>, number: usize },
}

/// A kernel has one at a time.
struct Request {
    kernel: Kernel,
    compile: Compile,
}

impl Job for Request {
    /// In thousandths of its cost that have been lost. Another plan seldom gains as much as another tier.
    fn urgency(&self) -> u64 {
        let Compile::Upgrade { wish, cost, to_lose, .. } = &self.compile else { return 0 };
        let lost = wish.debt.load(Relaxed).max(self.kernel.variants().debt.load(Relaxed));
        (lost.saturating_add(*to_lose).saturating_mul(1000) / cost).max(1)
    }

    fn run(&self) {
        match &self.compile {
            Compile::Upgrade { wish, is_for_all: true, .. } => self.kernel.move_up(&self.kernel.common_ground(wish)),
            Compile::Upgrade { wish, .. } => self.kernel.move_up(&wish.variant),
            Compile::Plan { plans, number } => self.kernel.compile_plan(plans, *number),
        }
    }
}

impl Drop for Request {
    /// If nothing has come of it, the next attempt is paid for anew.
    fn drop(&mut self) {
        let variants = self.kernel.variants();
        if let Compile::Upgrade { wish, .. } = &self.compile {
            [&wish.debt, &variants.debt].into_iter().for_each(|debt| debt.store(0, Relaxed));
        }
        variants.has_request.get().store(false, Release);
    }
}

impl Kernel {
    /// Does nothing if the kernel has asked for something already.
    pub(super) fn in_background(&self, compile: impl FnOnce() -> Compile) {
        let has_request = self.variants().has_request.get();
        if !has_request.load(Relaxed) && !has_request.swap(true, Acquire) {
            let max_threads = self.device().all_compute_units().div_ceil(2);
            BACKGROUND.get().submit(Request { kernel: self.clone(), compile: compile() }, max_threads);
        }
    }

    fn move_up(&self, variant: &Variant) {
        if let (Err(cause), None) = (self.code(variant), self.stand_in(variant)) {
            self.warn_of_slower_tier(Tier::Quick, &cause);
        }
    }

    /// A variant that is right for this wish and all its siblings that have no fast code, and suits the one that has lost most.
    pub(super) fn common_ground(&self, wish: &Wish) -> Variant {
        let wishes = self.variants().wishes();
        let is_unmet = |it: &&Wish| it.variant.is_sibling_of(&wish.variant) && self.stand_in(&it.variant).is_none();
        let unmet = || wishes.iter().map(Arc::as_ref).filter(is_unmet).chain([wish]);
        let greatest = unmet().max_by_key(|it| it.debt.load(Relaxed)).unwrap_or(wish);
        unmet().fold(greatest.variant.clone(), |common, other| common.meet(&other.variant))
    }
}
