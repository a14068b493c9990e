//! Moves what a loop does not change to the loop's preheader.
//!
//! Arithmetic always moves, since it is defined for every input. A load moves if nothing in the loop may write its
//! memory, if the loop is sure to reach it, and if there are few. Nothing leaves a loop with a barrier, across which it would be kept in
//! memory.
//!
//! ```text
//!                                  row = mul y, n
//! loop:                            loop:
//!   row = mul y, n                   i = add row, x
//!   i = add row, x
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Block, Function, Op, Value};

use super::Facts;
use crate::analysis::alias::{Location, Writes};
use crate::analysis::induction::Induction;
use crate::analysis::loops::{Loop, Nest};
use crate::analysis::points_to::PointsTo;
use crate::analysis::{homes, split_offset};
use crate::edit::loops::canonicalise;

/// A loop with more stores than this is taken to write anywhere.
const MAX_STORES: usize = 256;
/// More loads than this would only move from their memory to the stack.
const MAX_LOADS: usize = 32;

pub fn run(function: &mut Function, facts: Facts) -> bool {
    let nest = canonicalise(function);
    !nest.loops.is_empty() && hoist(function, &nest, &facts.points_to(function, &nest.flow), |_| false)
}

/// `is_entered` tells the loops that are known to pass their header's test on the first trip.
pub fn hoist(function: &mut Function, nest: &Nest, points_to: &PointsTo, is_entered: impl Fn(Loop) -> bool) -> bool {
    let (mut homes, mut changed) = (homes(function, &nest.flow), false);
    for (this, data) in nest.loops.iter() {
        let induction = Induction { nest, homes: &homes, this };
        if induction.has_barrier(function) {
            continue;
        }
        let writes = LoopWrites::of(function, induction, points_to);
        let own_blocks = || data.blocks.iter().copied().filter(|&block| nest.innermost(block) == Some(this));
        let is_fixed_load = |&&load: &&Value| {
            let base = || split_offset(function, function.args(load)[0]).0;
            matches!(function.op(load), Op::Load { .. }) && induction.is_invariant(base())
        };
        let fixed_loads = own_blocks().flat_map(|block| &function.blocks[block].instructions).filter(is_fixed_load);
        let has_room = fixed_loads.count() <= MAX_LOADS;
        for block in own_blocks() {
            let mut is_reached = None;
            let may_load = |function: &Function, load| {
                has_room
                    && !writes.may_change(function, load)
                    && *is_reached
                        .get_or_insert_with(|| runs_on_first_trip(function, nest, this, block, is_entered(this)))
            };
            changed |= hoist_from(function, nest, this, block, &mut homes, may_load);
        }
    }
    changed
}

fn hoist_from(
    function: &mut Function,
    nest: &Nest,
    this: Loop,
    block: Block,
    homes: &mut SecondaryMap<Value, Block>,
    mut may_load: impl FnMut(&Function, Value) -> bool,
) -> bool {
    let (preheader, mut changed) = (nest.preheader(this), false);
    for instruction in std::mem::take(&mut function.blocks[block].instructions) {
        let op = function.op(instruction);
        let is_invariant = function.args(instruction).iter().all(|&arg| !nest.contains(this, homes[arg]));
        if is_invariant && (op.is_pure() || op.is_plain_read() && may_load(function, instruction)) {
            (homes[instruction], changed) = (preheader, true);
        }
        function.blocks[homes[instruction]].instructions.push(instruction);
    }
    changed
}

/// A read that the loop might not reach might not be a valid one.
pub fn runs_on_first_trip(function: &Function, nest: &Nest, this: Loop, block: Block, is_entered: bool) -> bool {
    let exits = nest.exits(function, this).map(|(from, _)| from);
    let mut ends = exits.filter(|&from| !is_entered || from != nest.loops[this].header).chain([nest.latch(this)]);
    ends.all(|end| nest.dominators.dominates(block, end))
}

/// All that a loop may write.
pub struct LoopWrites<'a> {
    points_to: &'a PointsTo,
    writes: Vec<Writes>,
}

impl<'a> LoopWrites<'a> {
    pub fn of(function: &Function, induction: Induction, points_to: &'a PointsTo) -> Self {
        let writes = induction.instructions(function).map(|value| Writes::of(function, value, Some(points_to)));
        let writes = Vec::from_iter(writes.filter(|it| !matches!(it, Writes::Nothing)).take(MAX_STORES + 1));
        Self { points_to, writes: if writes.len() > MAX_STORES { vec![Writes::Anything] } else { writes } }
    }

    pub fn may_change(&self, function: &Function, read: Value) -> bool {
        let location = Location::of(function, read, Some(self.points_to));
        self.writes.iter().any(|writes| writes.may_change(location))
    }
}
