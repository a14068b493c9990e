//! Carries in a register what one trip of a loop stores and the next one loads.
//!
//! It needs narrowed addresses, so that the two differ by a constant. The store stays, and only the first trip's load is
//! left, ahead of the loop. A chain of trips then no longer waits for memory, nor gathers what it has just scattered.
//!
//! ```text
//! for (i = 1; i < n; i++)          if (1 < n) last = x[0];
//!     x[i] -= a * x[i - 1];        for (i = 1; i < n; i++) x[i] = last = x[i] - a * last;
//! ```

use ferrocl_ir::{Builder, Function, Value};
use rustc_hash::FxHashMap;

use super::licm::runs_on_first_trip;
use super::{Facts, promote};
use crate::analysis::alias::{Location, Writes};
use crate::analysis::induction::Induction;
use crate::analysis::loops::Loop;
use crate::analysis::points_to::PointsTo;
use crate::analysis::slots::accessed_type;
use crate::analysis::{homes, split_offset};
use crate::edit::loops::{canonicalise, guard, on_first_trip};
use crate::edit::variables::Variable;
use crate::edit::{Rewrite, rewrite};

/// Each access is compared with every other, so loops with more are left alone.
const MAX_ACCESSES: usize = 256;

pub fn run(function: &mut Function, facts: Facts) -> bool {
    let nest = canonicalise(function);
    if nest.loops.is_empty() {
        return false;
    }
    let (homes_before, points_to) = (homes(function, &nest.flow), facts.points_to(function, &nest.flow));
    let induction = |this| Induction { nest: &nest, homes: &homes_before, this };
    let has_some = |&this: &Loop| !find(function, induction(this), &points_to, true).is_empty();
    let chosen: Vec<Loop> = nest.loops.keys().filter(has_some).collect();
    if chosen.is_empty() {
        return false;
    }
    let entered = guard(function, &nest, &chosen);
    promote::run(function);

    let nest = canonicalise(function);
    let (homes, points_to) = (homes(function, &nest.flow), facts.points_to(function, &nest.flow));
    let mut variables = FxHashMap::default();
    for (this, data) in nest.loops.iter() {
        let induction = Induction { nest: &nest, homes: &homes, this };
        for recurrence in find(function, induction, &points_to, entered.contains(&data.header)) {
            variables.insert(recurrence.load, recurrence.carry(function, induction));
        }
    }
    rewrite(function, |builder, load| {
        variables.get(&load).map_or(Rewrite::Keep, |it| Rewrite::Replace(it.read(builder)))
    });
    promote::run(function);
    true
}

struct Recurrence {
    load: Value,
    store: Value,
}

fn find(function: &Function, induction: Induction, points_to: &PointsTo, is_entered: bool) -> Vec<Recurrence> {
    let Induction { nest, homes, this } = induction;
    if !nest.is_innermost(this) {
        return Vec::new();
    }
    let accesses = Vec::from_iter(induction.instructions(function).filter(|&it| !function.op(it).is_pure()));
    if accesses.len() > MAX_ACCESSES {
        return Vec::new();
    }
    let (effects, loads): (Vec<Value>, Vec<Value>) = accesses.iter().partition(|&&it| function.op(it).has_effect());
    let is_changed = |access, by: &dyn Fn(Value) -> bool| {
        let location = Location::of(function, access, Some(points_to));
        effects.iter().any(|&effect| by(effect) && Writes::of(function, effect, Some(points_to)).may_change(location))
    };
    let recurrence = |load: Value| {
        let ty = accessed_type(function, load)?;
        let (base, offset) = split_offset(function, function.args(load)[0]);
        let on_next_trip = (base, offset.checked_add(induction.constant_step(function, base)?)?);
        let is_source = |&store: &Value| {
            accessed_type(function, store) == Some(ty)
                && split_offset(function, function.args(store)[0]) == on_next_trip
                && nest.dominators.dominates(homes[store], nest.latch(this))
        };
        let store = effects.iter().copied().find(is_source)?;
        let stays = !is_changed(load, &|_| true) && !is_changed(store, &|other| other != store);
        (stays && runs_on_first_trip(function, nest, this, homes[load], is_entered))
            .then_some(Recurrence { load, store })
    };
    loads.into_iter().filter_map(recurrence).collect()
}

impl Recurrence {
    /// A variable that holds what the load would yield.
    fn carry(&self, function: &mut Function, induction: Induction) -> Variable {
        let Induction { nest, this, .. } = induction;
        let (ty, span) = (function.ty(self.load), function.values[self.load].span);
        let (pointer, stored) = (function.args(self.load)[0], function.args(self.store)[1]);
        let variable = Variable::new(function, ty);
        let mut builder = Builder { function, block: nest.preheader(this), span };
        let pointer = on_first_trip(&mut builder, induction, pointer, &mut FxHashMap::default());
        let first = builder.load(ty, pointer);
        variable.write(&mut builder, first);
        builder.switch_to(nest.latch(this));
        variable.write(&mut builder, stored);
        variable
    }
}
