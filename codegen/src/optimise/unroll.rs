//! Unrolls innermost loops with a constant trip count completely, which above all turns private arrays into values.

use ferrocl_ir::{Function, Op, Space, Unroll};

use super::trips::constant_trips;
use crate::analysis::loops::{Loop, Nest};
use crate::analysis::size;
use crate::edit::clone::Cloner;
use crate::edit::loops::canonicalise;
use crate::edit::redirect;
use crate::edit::variables::demote;

/// How many instructions a loop may become.
const PLAIN_LIMIT: usize = 320;
const PRIVATE_ARRAY_LIMIT: usize = 4_000;
const WANTED_LIMIT: usize = 12_000;

/// How many more instructions a function may gain.
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(40_000)
    }
}

/// Says whether any loop was unrolled. The function then has variables to promote and branches to resolve.
pub fn run(function: &mut Function, budget: &mut Budget) -> bool {
    let nest = canonicalise(function);
    let mut chosen = Vec::new();
    for this in nest.loops.keys().filter(|&this| nest.is_innermost(this)) {
        let size = size(function, nest.loops[this].blocks.iter().copied());
        let limit = limit(function, &nest, this).min(budget.0);
        if let Some(trips) = constant_trips(function, &nest, this, limit / size).filter(|_| size <= limit) {
            budget.0 -= trips * size;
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
    true
}

fn limit(function: &Function, nest: &Nest, this: Loop) -> usize {
    let data = &nest.loops[this];
    let mut instructions = data.blocks.iter().flat_map(|&block| &function.blocks[block].instructions).copied();
    let indexes_private =
        |value| *function.op(value) == Op::PtrAdd && function.ty(value).space() == Some(Space::Private);
    match function.blocks[data.header].unroll {
        Unroll::Never => 0,
        // Each copy of a barrier would be a region of its own.
        _ if instructions.clone().any(|value| *function.op(value) == Op::Barrier) => 0,
        Unroll::Wanted => WANTED_LIMIT,
        Unroll::Auto if instructions.any(indexes_private) => PRIVATE_ARRAY_LIMIT,
        Unroll::Auto => PLAIN_LIMIT,
    }
}
