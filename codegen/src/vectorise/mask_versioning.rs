//! Gives bundles whose lanes all agree on a test of their ids a copy of the code after it, which has no mask.
//!
//! It runs before linearisation, on a test that all lanes reach. Only the few bundles that straddle the bound run the
//! original.
//!
//! ```text
//! if (id < n) body;    if (all(id < n)) body;
//!                      else if (any(id < n)) { if (id < n) body; }
//! ```

use ferrocl_ir::{BinaryOp, Block, Builder, Condition, Edge, Function, Op, Terminator, Type, Value};
use rustc_hash::FxHashSet;

use super::MAX_COPIED;
use super::control::Control;
use crate::analysis::{reach, size};
use crate::edit::clone::Cloner;

/// Copies for the first such test that all lanes reach. Says whether there was one, which leaves `control` out of date.
/// `settled` collects the tests that have a copy already.
pub fn run(function: &mut Function, control: &Control, settled: &mut Vec<Block>) -> bool {
    let (nest, likely) = (&control.nest, control.likely_strides(function));
    let found = nest.flow.order.iter().find_map(|&block| {
        let Terminator::Branch(test, _) = function.blocks[block].terminator else { return None };
        let is_wanted =
            control.is_divergent_branch(block) && likely[test] == Some(0) && control.is_versionable(block, settled);
        is_wanted.then_some((block, test))
    });
    let Some((block, test)) = found else { return false };
    let Some(after) = worth_copying(function, control, block, function.blocks[block].instructions.len()) else {
        return false;
    };

    let original = function.clone();
    let mut cloner = Cloner::within(&original);
    cloner.copy(function, &after);
    let (undecided, divided) = (function.add_block(), function.add_block());
    let terminator = std::mem::take(&mut function.blocks[block].terminator);
    let [all_pass, all_fail] = [0, 1].map(|side| {
        let edge = &terminator.edges()[side];
        Edge { block: cloner.block(edge.block), args: edge.args.clone() }
    });
    function.blocks[divided].terminator = terminator;
    settled.push(divided);

    let mut builder = Builder::at(function, block);
    let mut votes = [(builder.not(test), all_pass), (test, all_fail)];
    if mostly_fails(builder.function, test) {
        votes.reverse();
    }
    for ((dissent, unanimous), otherwise) in votes.into_iter().zip([undecided, divided]) {
        let some_dissent = builder.emit(Op::Any, &[dissent], Type::BOOL);
        builder.branch(some_dissent, otherwise, unanimous);
        builder.switch_to(otherwise);
    }
    true
}

/// Such a test picks out the edges of a range. The vote on it is also the one that needs no mask.
fn mostly_fails(function: &Function, test: Value) -> bool {
    matches!(function.op(test), Op::Binary(BinaryOp::Or) | Op::Compare(Condition::Eq))
}

impl Control {
    /// Whether all lanes run the block once and together, outside the originals that are `settled`.
    pub(super) fn is_versionable(&self, block: Block, settled: &[Block]) -> bool {
        self.nest.depth(block) == 0
            && self.waiting_at(block).is_empty()
            && !settled.iter().any(|&original| self.nest.dominators.dominates(original, block))
    }
}

/// The blocks after `block`, in order, if they and its instructions from `position` on may have a copy.
pub(super) fn worth_copying(
    function: &Function,
    control: &Control,
    block: Block,
    position: usize,
) -> Option<Vec<Block>> {
    let reached: FxHashSet<Block> = reach(function, &[block], &FxHashSet::default()).into_iter().collect();
    let after =
        Vec::from_iter(control.nest.flow.order.iter().copied().filter(|it| *it != block && reached.contains(it)));
    let rest = &function.blocks[block].instructions[position..];
    let instructions = rest.iter().chain(after.iter().flat_map(|&block| &function.blocks[block].instructions));
    let mut ops = instructions.map(|&it| function.op(it));
    let is_small = rest.len() + size(function, after.iter().copied()) <= MAX_COPIED;
    // Bundles that took different copies of a barrier would no longer move together.
    let pays = is_small && !ops.clone().all(Op::is_pure) && ops.all(|op| *op != Op::Barrier);
    pays.then_some(after)
}
