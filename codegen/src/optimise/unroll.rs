//! Unrolls innermost loops with a constant trip count completely, which above all turns private arrays into values.

use ferrocl_ir::{Function, Op, Space, Unroll};

use super::{Facts, promote};
use crate::analysis::induction::Induction;
use crate::analysis::trips::constant_trips;
use crate::analysis::{homes, size};
use crate::edit::clone::Cloner;
use crate::edit::loops::canonicalise;
use crate::edit::redirect;
use crate::edit::variables::demote;

/// How many instructions a loop may become.
const PLAIN_LIMIT: usize = 320;
const PRIVATE_ARRAY_LIMIT: usize = 4_000;
const WANTED_LIMIT: usize = 12_000;

/// How many instructions a function may gain in one run.
const BUDGET: usize = 40_000;
/// A function that is larger than this has been unrolled enough.
const LARGEST_FUNCTION: usize = 60_000;

pub fn run(function: &mut Function, _: Facts) -> bool {
    let nest = canonicalise(function);
    let homes = homes(function, &nest.flow);
    let mut budget = BUDGET.min(LARGEST_FUNCTION.saturating_sub(size(function, nest.flow.order.iter().copied())));
    let mut chosen = Vec::new();
    for this in nest.loops.keys().filter(|&this| nest.is_innermost(this)) {
        let induction = Induction { nest: &nest, homes: &homes, this };
        let size = size(function, nest.loops[this].blocks.iter().copied());
        let limit = limit(function, induction).min(budget);
        if let Some(trips) = constant_trips(function, induction, limit / size).filter(|_| size <= limit) {
            budget -= trips * size;
            chosen.push((this, trips));
        }
    }
    if chosen.is_empty() {
        return false;
    }

    let is_chosen = |this| chosen.binary_search_by_key(&this, |&(chosen, _)| chosen).is_ok();
    demote(function, |_, home, user| nest.left(home, user).next().is_some_and(is_chosen));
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
    let indexes_private =
        |value| *function.op(value) == Op::PtrAdd && function.ty(value).space() == Some(Space::Private);
    match function.blocks[induction.header()].unroll {
        Unroll::Never => 0,
        // Each copy of a barrier would be a region of its own.
        _ if induction.has_barrier(function) => 0,
        Unroll::Wanted => WANTED_LIMIT,
        Unroll::Auto if induction.instructions(function).any(indexes_private) => PRIVATE_ARRAY_LIMIT,
        Unroll::Auto => PLAIN_LIMIT,
    }
}
