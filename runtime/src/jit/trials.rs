//! Tries a hot kernel's other plans on its own work-groups, and keeps the fastest.
//!
//! All plans give the same bits, so a batch may run on any of them, and no work is run twice. One plan at a time is
//! compiled in the background and then takes every other batch until its duel is decided. A plan is passed over if
//! one that lies between it and the best has clearly lost.

use std::sync::Arc;

use ferrocl_codegen::Plan;
use serde_json::json;

use super::Batch;
use super::upgrade::Compile;
use crate::error::Result;
use crate::object::{Kernel, Label, Plans};
use crate::os::lock;

/// Trials may cost one part in this many of the time that the kernel has run, and is about to in its launch.
const SHARE: u64 = 8;

/// What a trial of a plan is expected to cost at least: its compile, and one batch, which may be much slower.
fn least_cost(plan: Plan, plans: &Plans, batch: Batch) -> u64 {
    match (plan.width(), plans.code(0).map(|first| first.plan().width())) {
        (1, Some(1)) => plans.compile_time + batch.time,
        (1, _) => (plans.compile_time / 2 + 3 * batch.time) * odds_against_scalar(plans),
        // Most have more lanes than the first.
        _ => 2 * plans.compile_time + batch.time,
    }
}

/// The more that lanes are guessed to gain, the longer a kernel must run before it is worth finding out that they do not.
fn odds_against_scalar(plans: &Plans) -> u64 {
    plans.code(0).map_or(1, |first| (first.guessed_speed() as u64 / 2).max(1))
}

impl Kernel {
    pub(crate) fn advance_trials(&self, plans: &Arc<Plans>, batch: Batch) {
        // Threads never wait for each other here. A batch that is missed only makes a trial a little longer.
        let Ok(mut ledger) = plans.ledger.get().try_lock() else { return };
        if plans.is_settled() {
            return;
        }
        ledger.running += batch.time;
        let challenger = plans.challenger();
        if let Some(plan) = plans.uncompiled(challenger) {
            let cost = ledger.trials + least_cost(plan, plans, batch);
            if cost <= ledger.running.saturating_add(batch.time_to_come) / SHARE {
                self.in_background(|| Compile::Plan { plans: plans.clone(), number: challenger });
            }
            return;
        }
        let verdict = match plans.code(challenger) {
            Some(_) => ledger.duel.record(batch.plan == challenger, batch.time, batch.work_items),
            None => Some(false),
        };
        if let Some(has_won) = verdict {
            ledger.close_duel(if has_won { Some(plans.best()) } else { plans.code(challenger) }.map(|it| it.plan()));
            self.end_trial(plans, has_won);
            while plans.uncompiled(plans.challenger()).is_some_and(|it| ledger.rules_out(it, plans.best().plan())) {
                plans.end_trial(false);
            }
        }
    }

    pub(super) fn compile_plan(&self, plans: &Plans, number: usize) {
        if let Some(plan) = plans.uncompiled(number) {
            let (code, time) = self.generate(&plans.variant, Some(plan)).ok().unzip();
            lock(plans.ledger.get()).trials += time.unwrap_or(plans.compile_time);
            plans.set_code(number, code);
        }
    }

    fn end_trial(&self, plans: &Plans, has_won: bool) {
        let [holder, challenger] =
            [Some(plans.best()), plans.code(plans.challenger())].map(|code| code.map(|it| it.plan()));
        let label = |_: &_| Label {
            category: "build",
            name: format!("trial of {}", self.name()),
            details: json!({ "holder": holder.map(|it| it.to_string()), "challenger": challenger.map(|it| it.to_string()), "won": has_won }),
        };
        let end = || -> Result<()> {
            plans.end_trial(has_won);
            Ok(())
        };
        _ = self.program.device().traced(end, label);
        if has_won {
            self.note_plan(plans.best());
        }
    }
}
