//! Unrolls loops with a constant trip count completely, which above all turns private arrays into values.
//!
//! Inner loops go first. An outer loop is unrolled around the loops that are left if that gives them constant bounds,
//! or gives a private array constant indices.
//!
//! ```text
//! for (a = 0; a < 2; a++)                  for (b = 1; b < 3; b++) order(p[0], p[b]);
//!     for (b = a + 1; b < 3; b++)          for (b = 2; b < 3; b++) order(p[1], p[b]);
//!         order(p[a], p[b]);
//! ```

use cranelift_entity::EntitySet;
use ferrocl_ir::{Function, Op, Space, Unroll, Value};

use super::promote;
use crate::analysis::induction::Induction;
use crate::analysis::slots::accessed_type;
use crate::analysis::trips::constant_trips;
use crate::analysis::{homes, size};
use crate::edit::clone::Cloner;
use crate::edit::loops::canonicalise;
use crate::edit::redirect;
use crate::edit::variables::demote;

/// How many instructions a loop may become.
const PLAIN_LIMIT: usize = 320;
/// A loop over a few components leaves accesses that can be joined.
const FEW_TRIPS: usize = 4;
const FEW_TRIPS_LIMIT: usize = 1_000;
const PRIVATE_ARRAY_LIMIT: usize = 4_000;
const WANTED_LIMIT: usize = 12_000;
/// The most that quick code can afford.
pub const SHORT: usize = 600;
/// A longer loop through floats in memory is left whole, so that its trips can share a register.
const MAX_STREAMED_TRIPS: usize = 16;
/// How many operations may lie between a counter and an index or an inner loop's bound.
const REACH: u32 = 6;

/// How many instructions a function may gain in one run.
const BUDGET: usize = 40_000;
/// A function that is larger than this has been unrolled enough.
const LARGEST_FUNCTION: usize = 60_000;

/// No loop becomes longer than `longest`.
pub fn run(function: &mut Function, longest: usize) -> bool {
    let nest = canonicalise(function);
    let homes = homes(function, &nest.flow);
    let mut budget = BUDGET.min(LARGEST_FUNCTION.saturating_sub(size(function, nest.flow.order.iter().copied())));
    let mut chosen = Vec::new();
    let mut holds_chosen = EntitySet::new();
    for (this, data) in nest.loops.iter() {
        let induction = Induction { nest: &nest, homes: &homes, this };
        if !holds_chosen.contains(this) {
            let size = size(function, data.blocks.iter().copied());
            let limit = limit(function, induction).min(budget).min(longest);
            let most = if streams_floats(function, induction) { MAX_STREAMED_TRIPS } else { usize::MAX };
            let Some(trips) = constant_trips(function, induction, most.min(limit / size)).filter(|_| size <= limit)
            else {
                continue;
            };
            budget -= trips * size;
            chosen.push((this, trips));
        }
        holds_chosen.extend(data.parent);
    }
    if chosen.is_empty() {
        return false;
    }

    let is_chosen = |this| chosen.binary_search_by_key(&this, |&(chosen, _)| chosen).is_ok();
    demote(function, |_, home, user| nest.left(home, user).any(is_chosen));
    let original = function.clone();
    for (this, trips) in chosen {
        let (header, mut from) = (nest.loops[this].header, nest.preheader(this));
        let mut target = header;
        // The last copy leaves through its test, so that the loop itself becomes unreachable.
        for _ in 0..=trips {
            let mut cloner = Cloner::within(&original);
            cloner.copy(function, &nest.loops[this].blocks);
            redirect(function, from, target, cloner.block(header));
            (from, target) = (cloner.block(nest.latch(this)), cloner.block(header));
            function.blocks[target].unroll = Unroll::Auto;
        }
        redirect(function, from, target, header);
        function.blocks[header].unroll = Unroll::Never;
    }
    promote::run(function);
    true
}

fn limit(function: &Function, induction: Induction) -> usize {
    let Induction { nest, homes, this } = induction;
    let is_private_index =
        |&value: &Value| *function.op(value) == Op::PtrAdd && function.ty(value).space() == Some(Space::Private);
    let mut indices =
        induction.instructions(function).filter(is_private_index).map(|it| function.args(it)[1]).peekable();
    let inner_loops = nest.loops[this].blocks[1..].iter().filter_map(|&block| nest.headed_by(block));
    let mut inner_loops = inner_loops.map(|this| Induction { nest, homes, this }).peekable();
    let is_innermost = inner_loops.peek().is_none();
    let has_private_arrays = indices.peek().is_some();
    let follows_counters = |value| !induction.is_invariant(value) && is_settled_by(function, induction, value, REACH);
    let mut inner_ends = inner_loops.filter_map(|inner| inner.limit(function)).map(|it| [it.counter.start, it.bound]);
    let settles_inner_loop = inner_ends.any(|ends| {
        ends.into_iter().any(follows_counters) && ends.iter().all(|&it| is_settled_by(function, induction, it, REACH))
    });
    match function.blocks[induction.header()].unroll {
        Unroll::Never => 0,
        // Each copy of a barrier would be a region of its own.
        _ if induction.has_barrier(function) => 0,
        Unroll::Wanted if is_innermost || settles_inner_loop => WANTED_LIMIT,
        _ if has_private_arrays && (is_innermost || settles_inner_loop || indices.any(follows_counters)) => {
            PRIVATE_ARRAY_LIMIT
        }
        _ if is_innermost && constant_trips(function, induction, FEW_TRIPS).is_some() => FEW_TRIPS_LIMIT,
        _ if is_innermost || settles_inner_loop => PLAIN_LIMIT,
        _ => 0,
    }
}

fn streams_floats(function: &Function, induction: Induction) -> bool {
    let is_streamed = |access: Value| {
        let is_shared =
            || !matches!(function.ty(function.args(access)[0]).space(), Some(Space::Private | Space::Constant));
        accessed_type(function, access).is_some_and(|ty| ty.scalar.is_float() && !ty.is_vector() && is_shared())
    };
    function.blocks[induction.header()].unroll == Unroll::Auto && induction.instructions(function).any(is_streamed)
}

/// Whether a value follows from constants and the parameters of a loop's header.
fn is_settled_by(function: &Function, induction: Induction, value: Value, reach: u32) -> bool {
    match function.op(value) {
        Op::Const(_) => true,
        Op::Param => induction.homes[value] == induction.header(),
        op => {
            op.is_lanewise()
                && reach > 0
                && function.args(value).iter().all(|&arg| is_settled_by(function, induction, arg, reach - 1))
        }
    }
}
