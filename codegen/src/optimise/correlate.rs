//! Uses what a branch has established in the code that only one of its sides leads to.
//!
//! The condition itself is known there, and so is a value that it found equal to a constant or a parameter. That makes
//! the code under `if (id == 0)` uniform, so a bundle runs it as scalar code.
//!
//! ```text
//! first = eq id, 0                 first = eq id, 0
//! branch first, then, after        branch first, then, after
//! then: i = add id, k              then: i = add 0, k
//! ```

use ferrocl_ir::{BinaryOp, Block, Condition, Dominators, Flow, Function, Op, Terminator, Type, Value};
use rustc_hash::FxHashMap;

/// How many `and`s or `or`s of one condition are taken apart.
const REACH: u32 = 4;

pub fn run(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let dominators = Dominators::new(&flow);
    // Each value's substitutes with the blocks from which they hold. In preorder, those that no longer do are on top.
    let mut known = FxHashMap::<Value, Vec<(Block, Value)>>::default();
    let mut changed = false;
    for &block in &dominators.preorder {
        if let &[from] = flow.predecessors(block)
            && let Terminator::Branch(condition, [if_true, _]) = &function.blocks[from].terminator
        {
            let (condition, outcome) = (*condition, if_true.block == block);
            learn(function, condition, outcome, REACH, &mut |value, equal| {
                known.entry(value).or_default().push((block, equal))
            });
        }
        let mut substitute = |value| {
            let Some(stack) = known.get_mut(&value) else { return value };
            while stack.pop_if(|&mut (from, _)| !dominators.dominates(from, block)).is_some() {}
            changed |= !stack.is_empty();
            stack.last().map_or(value, |&(_, equal)| equal)
        };
        let data = &mut function.blocks[block];
        for &instruction in &data.instructions {
            function.values[instruction].args.iter_mut().for_each(|arg| *arg = substitute(*arg));
        }
        // Arguments of edges are left alone: a merge of a value with a constant is less regular than the value.
        if let Terminator::Branch(condition, _) = &mut data.terminator {
            *condition = substitute(*condition);
        }
    }
    changed
}

fn learn(function: &mut Function, condition: Value, outcome: bool, reach: u32, note: &mut impl FnMut(Value, Value)) {
    note(condition, function.constant(Type::BOOL, outcome.into()));
    let &[x, y] = function.args(condition) else { return };
    match (function.op(condition), outcome) {
        (Op::Binary(BinaryOp::And), true) | (Op::Binary(BinaryOp::Or), false) if reach > 0 => {
            [x, y].into_iter().for_each(|part| learn(function, part, outcome, reach - 1, note));
        }
        // Equal pointers may still differ in which object they belong to.
        (Op::Compare(Condition::Eq), true) | (Op::Compare(Condition::Ne), false) if function.ty(x).scalar.is_int() => {
            let is_fixed =
                |value| function.op(value).is_constant() || function.blocks[Function::ENTRY].params.contains(&value);
            match [is_fixed(x), is_fixed(y)] {
                [false, true] => note(x, y),
                [true, false] => note(y, x),
                _ => {}
            }
        }
        _ => {}
    }
}
