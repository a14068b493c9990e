//! Gives bundles whose lanes all agree on a test of their ids, such as `if (id < count)`, a copy of the code after it.
//! That copy has no mask. Only the few bundles that straddle the bound run the original.

use ferrocl_ir::{BinaryOp, Block, Builder, Function, Op, Terminator, Type};
use rustc_hash::FxHashSet;

use super::control::Control;
use super::likely;
use crate::analysis::{reach, size};
use crate::edit::clone::Cloner;

/// Longer code gains too little for the time that a copy takes to compile.
const MAX_COPIED: usize = 1_500;

/// Copies for the first such test that all lanes reach. Says whether there was one, which leaves `control` out of date.
/// `settled` collects the tests that have a copy already.
pub fn run(function: &mut Function, control: &Control, settled: &mut Vec<Block>) -> bool {
    let (nest, likely) = (&control.nest, likely::analyse(function, &control.nest.flow, &control.shapes));
    let found = nest.flow.order.iter().find_map(|&block| {
        let Terminator::Branch(test, _) = function.blocks[block].terminator else { return None };
        let is_wanted = control.is_divergent_branch(block)
            && likely[test] == Some(0)
            && nest.depth(block) == 0
            && control.waiting_at(block).is_empty()
            && !settled.iter().any(|&original| nest.dominators.dominates(original, block));
        is_wanted.then_some((block, test))
    });
    let Some((block, test)) = found else { return false };
    let after: FxHashSet<Block> = reach(function, &[block], &FxHashSet::default()).into_iter().collect();
    let after: Vec<Block> = nest.flow.order.iter().copied().filter(|it| *it != block && after.contains(it)).collect();
    let ops = || after.iter().flat_map(|&block| &function.blocks[block].instructions).map(|&it| function.op(it));
    // Bundles that took different copies of a barrier would no longer move together.
    if ops().all(Op::is_pure)
        || ops().any(|op| *op == Op::Barrier)
        || size(function, after.iter().copied()) > MAX_COPIED
    {
        return false;
    }

    let original = function.clone();
    let mut cloner = Cloner::within(&original);
    cloner.copy(function, &after);
    let (divided, agreed) = (function.add_block(), function.add_block());
    let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
    function.blocks[divided].terminator = terminator.clone();
    settled.push(divided);

    let mut builder = Builder::at(function, block);
    let opposite = builder.not(test);
    let [some_pass, some_fail] = [test, opposite].map(|side| builder.emit(Op::Any, &[side], Type::BOOL));
    let disagree = builder.binary(BinaryOp::And, some_pass, some_fail);
    builder.branch(disagree, divided, agreed);
    if let Terminator::Branch(condition, edges) = &mut terminator {
        *condition = some_pass;
        edges.iter_mut().for_each(|edge| edge.block = cloner.block(edge.block));
    }
    function.blocks[agreed].terminator = terminator;
    true
}
