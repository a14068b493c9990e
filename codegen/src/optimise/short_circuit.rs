//! Branches on each of a condition's tests in turn, so that none has to become a number.
//!
//! It runs once the code has been vectorised, which is easier with few branches. Afterwards no branch takes an `and` or
//! an `or` that was computed just for it from a test in its own block.
//!
//! ```text
//! both = and a, b         branch a, next, no
//! branch both, yes, no    next: branch b, yes, no
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, Block, Edge, Flow, Function, Op, Terminator, Value};

use super::dead;
use crate::analysis::{homes, uses};

/// The most branches that one becomes, less one.
const MAX_SPLITS: usize = 7;

pub fn run(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let (homes, mut counts) = (homes(function, &flow), SecondaryMap::<Value, u32>::new());
    flow.order.iter().flat_map(|&block| uses(function, block)).for_each(|value| counts[value] += 1);
    let blocks_before = function.blocks.len();
    for &block in &flow.order {
        let is_private = |value: Value| homes[value] == block && counts[value] == 1;
        let (mut pending, mut splits) = (vec![block], 0);
        while let Some(block) = pending.pop().filter(|_| splits < MAX_SPLITS) {
            if let Some(next) = split(function, block, is_private) {
                pending.extend([block, next]);
                splits += 1;
            }
        }
    }
    function.blocks.len() > blocks_before && dead::run(function)
}

/// Leaves the first of two tests to a block, and gives a new block with the second.
fn split(function: &mut Function, block: Block, is_private: impl Fn(Value) -> bool) -> Option<Block> {
    let Terminator::Branch(condition, edges) = &function.blocks[block].terminator else { return None };
    let (&Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), &[first, second]) =
        (function.op(*condition), function.args(*condition))
    else {
        return None;
    };
    if !is_private(*condition) || !is_private(first) && !is_private(second) {
        return None;
    }
    let (edges, next) = (edges.clone(), function.add_block());
    let mut early = edges.clone();
    early[usize::from(op == BinaryOp::Or)] = Edge::from(next);
    function.blocks[block].terminator = branch(function, first, early);
    function.blocks[next].terminator = branch(function, second, edges);
    Some(next)
}

fn branch(function: &Function, test: Value, [if_true, if_false]: [Edge; 2]) -> Terminator {
    match (function.op(test), function.args(test)) {
        (Op::Binary(BinaryOp::Xor), &[opposite, one]) if function.as_constant(one) == Some(1) => {
            Terminator::Branch(opposite, [if_false, if_true])
        }
        _ => Terminator::Branch(test, [if_true, if_false]),
    }
}
