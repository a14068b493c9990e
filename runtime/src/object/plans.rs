//! The code for one variant of a kernel: that of its first plan, and of the others that have been tried.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use ferrocl_codegen::{Executable, Plan, Variant};

use super::Pace;
use super::duel::Duel;
use crate::os::{OnceBox, ProcessLocal};

/// Plans are numbered from the first, which is 0.
pub(crate) struct Plans {
    pub variant: Variant,
    first: Executable,
    /// The nanoseconds for which the compiler's thread ran to make the first.
    pub compile_time: u64,
    /// Each has no code once it has failed to compile.
    others: Vec<(Plan, OnceBox<Option<Executable>>)>,
    best: AtomicUsize,
    /// The plan that is on trial or next to be.
    challenger: AtomicUsize,
    turns: AtomicUsize,
    is_settled: AtomicBool,
    pub pace: Pace,
    pub ledger: ProcessLocal<Mutex<Ledger>>,
}

/// In nanoseconds of all threads together.
#[derive(Default)]
pub(crate) struct Ledger {
    pub running: u64,
    /// On compiling other plans, and on what they lost to the best.
    pub trials: u64,
    pub duel: Duel,
    /// The plans that have clearly lost a duel.
    beaten: Vec<Plan>,
}

impl Ledger {
    pub fn close_duel(&mut self, loser: Option<Plan>) {
        let duel = std::mem::take(&mut self.duel);
        self.trials += duel.loss;
        self.beaten.extend(loser.filter(|_| duel.is_clear()));
    }

    /// Whether a plan lies further from the best than one that has clearly lost.
    pub fn rules_out(&self, plan: Plan, best: Plan) -> bool {
        self.beaten.iter().any(|beaten| beaten.lies_between(best, plan))
    }
}

impl Plans {
    pub fn new(variant: Variant, first: Executable, compile_time: u64, has_trials: bool) -> Self {
        let others = Vec::from_iter(first.alternatives().map(|plan| (plan, OnceBox::new())));
        let is_settled = AtomicBool::new(others.is_empty() || !has_trials);
        let (best, challenger, turns) = (0.into(), 1.into(), 0.into());
        let (pace, ledger) = Default::default();
        Self { variant, first, compile_time, others, best, challenger, turns, is_settled, pace, ledger }
    }

    pub fn count(&self) -> usize {
        1 + self.others.len()
    }

    pub fn code(&self, number: usize) -> Option<&Executable> {
        let Some(other) = number.checked_sub(1) else { return Some(&self.first) };
        self.others.get(other)?.1.get()?.as_ref()
    }

    pub fn best(&self) -> &Executable {
        self.numbered_best().1
    }

    pub fn numbered_best(&self) -> (usize, &Executable) {
        let number = self.best.load(Relaxed);
        self.code(number).map_or((0, &self.first), |code| (number, code))
    }

    pub fn is_settled(&self) -> bool {
        self.is_settled.load(Relaxed)
    }

    pub fn challenger(&self) -> usize {
        self.challenger.load(Relaxed)
    }

    pub fn is_on_trial(&self) -> bool {
        !self.is_settled() && self.code(self.challenger()).is_some()
    }

    /// The plan of this number, unless it has been compiled or has failed to be.
    pub fn uncompiled(&self, number: usize) -> Option<Plan> {
        let (plan, code) = self.others.get(number.checked_sub(1)?)?;
        code.get().is_none().then_some(*plan)
    }

    pub fn set_code(&self, number: usize, code: Option<Executable>) {
        _ = self.others[number - 1].1.set(Box::new(code));
    }

    /// The plan that is to run the next batch. During a trial they go ABBA, which cancels a steady drift in the work.
    pub fn take_turn(&self) -> usize {
        let challenger = self.challenger();
        if self.is_on_trial() && matches!(self.turns.fetch_add(1, Relaxed) % 4, 1 | 2) {
            challenger
        } else {
            self.best.load(Relaxed)
        }
    }

    /// Ends the challenger's trial. The caller holds the ledger.
    pub fn end_trial(&self, has_won: bool) {
        let challenger = self.challenger.fetch_add(1, Relaxed);
        if has_won {
            self.best.store(challenger, Relaxed);
        }
        self.is_settled.store(challenger == self.others.len(), Relaxed);
    }
}
