//! Keeps memory in registers through a loop that reads it, or updates it, on every trip.
//!
//! The loop is first guarded by a copy of its test, so that what comes before it runs only if a trip does. Then loads
//! that nothing in the loop can change move there. A place that only its own stores change is loaded there once, and
//! if nothing else in the loop may read it either, and every trip stores it, it is stored once at the exits.
//!
//! ```text
//! while (k < n)                    if (k < n) {
//!     c[i] += a[k] * b[j];             sum = c[i]; factor = b[j];
//!                                      while (k < n) sum += a[k] * factor;
//!                                      c[i] = sum;
//!                                  }
//! ```

use ferrocl_ir::{Block, Builder, Function, Op, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::licm::{self, LoopWrites, runs_on_first_trip};
use super::{Facts, promote};
use crate::analysis::alias::{Location, Writes};
use crate::analysis::homes;
use crate::analysis::induction::Induction;
use crate::analysis::loops::{Loop, Nest};
use crate::analysis::points_to::PointsTo;
use crate::analysis::slots::accessed_type;
use crate::edit::loops::{canonicalise, guard};
use crate::edit::variables::Variable;
use crate::edit::{Rewrite, rewrite};

/// Each place is compared with every access of its loop, so loops with more are left alone.
const MAX_ACCESSES: usize = 512;

/// What loops do not change has been hoisted, as far as that needs no guard.
pub fn run(function: &mut Function, facts: Facts) -> bool {
    let nest = canonicalise(function);
    if nest.loops.is_empty() {
        return false;
    }
    let (homes, points_to) = (homes(function, &nest.flow), facts.points_to(function, &nest.flow));
    let gains = |&this: &Loop| would_gain(function, Induction { nest: &nest, homes: &homes, this }, &points_to);
    let chosen: Vec<Loop> = nest.loops.keys().filter(gains).collect();
    if chosen.is_empty() {
        return false;
    }
    let entered = guard(function, &nest, &chosen);
    promote::run(function);

    let nest = canonicalise(function);
    let is_entered = |this| entered.contains(&nest.loops[this].header);
    licm::hoist(function, &nest, &facts.points_to(function, &nest.flow), is_entered);
    let homes = crate::analysis::homes(function, &nest.flow);
    let points_to = facts.points_to(function, &nest.flow);
    let (mut places, mut taken) = (Vec::new(), FxHashSet::default());
    for this in nest.loops.keys().rev() {
        let found = find_places(function, Induction { nest: &nest, homes: &homes, this }, &points_to, is_entered(this));
        for place in found {
            if place.accesses.iter().all(|access| !taken.contains(access)) {
                taken.extend(place.accesses.iter().copied());
                places.push(place);
            }
        }
    }
    keep_in_variables(function, &nest, &places);
    promote::run(function);
    true
}

fn would_gain(function: &Function, induction: Induction, points_to: &PointsTo) -> bool {
    let Induction { nest, homes, this } = induction;
    if induction.has_barrier(function) {
        return false;
    }
    let writes = LoopWrites::of(function, induction, points_to);
    let could_move = |load: Value| {
        function.op(load).is_plain_read()
            && function.args(load).iter().all(|&arg| induction.is_invariant(arg))
            && runs_on_first_trip(function, nest, this, homes[load], true)
            && !writes.may_change(function, load)
    };
    induction.instructions(function).any(could_move) || !find_places(function, induction, points_to, true).is_empty()
}

/// Memory at an address that a loop does not change, and that only the loop's own stores to it write.
struct Place {
    this: Loop,
    pointer: Value,
    ty: Type,
    accesses: Vec<Value>,
    /// Its stores can wait until the loop ends.
    is_stored_late: bool,
}

fn find_places(function: &Function, induction: Induction, points_to: &PointsTo, is_entered: bool) -> Vec<Place> {
    let Induction { nest, homes, this } = induction;
    let touching: Vec<Value> = induction.instructions(function).filter(|&it| !function.op(it).is_pure()).collect();
    let mut places = Vec::<Place>::new();
    for &access in touching.iter().filter(|_| touching.len() <= MAX_ACCESSES) {
        let Some(ty) = accessed_type(function, access) else { continue };
        let pointer = function.args(access)[0];
        match places.iter_mut().find(|place| (place.pointer, place.ty) == (pointer, ty)) {
            Some(place) => place.accesses.push(access),
            None if induction.is_invariant(pointer) => {
                places.push(Place { this, pointer, ty, accesses: vec![access], is_stored_late: false });
            }
            None => {}
        }
    }
    let is_reached = |&access: &Value| runs_on_first_trip(function, nest, this, homes[access], is_entered);
    let is_store = |access: &&Value| function.op(**access).has_effect();
    places.retain_mut(|place| {
        let location = Location::of(function, place.accesses[0], Some(points_to));
        let others = || touching.iter().copied().filter(|it| !place.accesses.contains(it));
        let may_write = |other| Writes::of(function, other, Some(points_to)).may_change(location);
        if !place.accesses.iter().any(|it| is_store(&it))
            || !place.accesses.iter().any(is_reached)
            || others().any(may_write)
        {
            return false;
        }
        let may_read = |other| Location::of(function, other, Some(points_to)).may_overlap(location);
        let is_copy = |other| matches!(function.op(other), Op::Copy { .. });
        place.is_stored_late =
            place.accesses.iter().filter(is_store).any(is_reached) && !others().any(|it| is_copy(it) || may_read(it));
        place.is_stored_late || place.accesses.iter().any(|it| !is_store(&it))
    });
    places
}

fn keep_in_variables(function: &mut Function, nest: &Nest, places: &[Place]) {
    let mut variables = FxHashMap::default();
    let mut at_exits = FxHashMap::<(Block, Block), Vec<(Value, Variable)>>::default();
    for place in places {
        let variable = Variable::new(function, place.ty);
        let span = function.values[place.accesses[0]].span;
        let mut builder = Builder { function, block: nest.preheader(place.this), span };
        let first = builder.load(place.ty, place.pointer);
        variable.write(&mut builder, first);
        variables.extend(place.accesses.iter().map(|&access| (access, (variable, place.is_stored_late))));
        for (from, edge) in nest.exits(function, place.this).filter(|_| place.is_stored_late) {
            at_exits.entry((from, edge.block)).or_default().push((place.pointer, variable));
        }
    }
    for ((from, to), stores) in at_exits {
        let mut terminator = std::mem::take(&mut function.blocks[from].terminator);
        for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.block == to) {
            let exit = function.add_block();
            let mut builder = Builder::at(function, exit);
            for &(pointer, variable) in &stores {
                builder.span = builder.function.values[pointer].span;
                let last = variable.read(&mut builder);
                builder.store(pointer, last);
            }
            function.blocks[exit].terminator = Terminator::Jump(std::mem::replace(edge, exit.into()));
        }
        function.blocks[from].terminator = terminator;
    }
    rewrite(function, |builder, access| match (variables.get(&access), builder.function.args(access)) {
        (None, _) => Rewrite::Keep,
        (Some(&(variable, is_stored_late)), &[_, value]) => {
            variable.write(builder, value);
            if is_stored_late { Rewrite::Remove } else { Rewrite::Keep }
        }
        (Some(&(variable, _)), _) => Rewrite::Replace(variable.read(builder)),
    });
}
