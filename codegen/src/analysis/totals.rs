//! Finds the integers that a loop only accumulates, so that its trips may do so in any order.

use ferrocl_ir::{BinaryOp, Function, Op, Value};
use rustc_hash::FxHashSet;

use super::incoming;
use super::induction::Induction;

/// The operation by which a parameter of the loop's header grows, if there is one alone and nothing else in the loop
/// looks at the parameter or at what it becomes. A trip may apply it any number of times, and under any conditions.
pub fn operation(function: &Function, induction: Induction, total: Value) -> Option<BinaryOp> {
    let (flow, blocks) = (&induction.nest.flow, &induction.nest.loops[induction.this].blocks);
    let (mut stages, mut found) = (FxHashSet::from_iter([total]), None);
    for &block in blocks {
        for (index, &param) in function.blocks[block].params.iter().enumerate().filter(|_| block != blocks[0]) {
            if incoming(function, flow, block, index).any(|(_, arg)| stages.contains(&arg)) {
                stages.insert(param);
            }
        }
        for &instruction in &function.blocks[block].instructions {
            let is_stage = Vec::from_iter(function.args(instruction).iter().map(|arg| stages.contains(arg)));
            let applied = match (function.op(instruction), &is_stage[..]) {
                _ if !is_stage.contains(&true) => continue,
                (Op::Select, [false, true, true]) => None,
                (Op::Binary(BinaryOp::Sub), [true, false]) => Some(BinaryOp::Add),
                (&Op::Binary(op), [true, false] | [false, true]) if op.is_commutative() => Some(op),
                _ => return None,
            };
            if applied.is_some_and(|op| *found.get_or_insert(op) != op) {
                return None;
            }
            stages.insert(instruction);
        }
    }
    let keeps_to_itself = |&block| {
        function.blocks[block].params.iter().enumerate().all(|(index, param)| {
            let mut from_within = incoming(function, flow, block, index)
                .filter(|(from, _)| induction.nest.contains(induction.this, *from));
            from_within.all(|(_, arg)| stages.contains(&arg) == stages.contains(param))
        })
    };
    found.filter(|_| blocks.iter().all(keeps_to_itself))
}
