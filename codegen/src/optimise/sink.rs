//! Moves arithmetic and loads that only one side of a branch needs to that side.
//!
//! Nothing moves into or out of a loop, and a load moves past no effect. It runs last, since the other passes find more
//! in common among values that are computed early.
//!
//! ```text
//! mask = slt ids, n                branch all, whole, part
//! branch all, whole, part          part:
//! part:                              mask = slt ids, n
//!   x = maskedload p, mask           x = maskedload p, mask
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Block, Function, Value};

use crate::analysis::loops::Nest;

/// How many dominators are searched for one value, which keeps the pass linear.
const REACH: usize = 32;

pub fn run(function: &mut Function) -> bool {
    let nest = Nest::new(function);
    // The latest block that comes before all of a value's users so far, or the entry if that is too far to find.
    let mut needed_in = SecondaryMap::<Value, Option<Block>>::new();
    // Last first.
    let mut sunk = SecondaryMap::<Block, Vec<Value>>::new();
    let note_use = |needed_in: &mut SecondaryMap<Value, Option<Block>>, value: Value, user: Block| {
        let other = needed_in[value].unwrap_or(user);
        let common = dominators_of(&nest, user).find(|&block| nest.dominators.dominates(block, other));
        needed_in[value] = Some(common.unwrap_or(Function::ENTRY));
    };
    for &block in nest.flow.order.iter().rev() {
        function.blocks[block].terminator.uses().for_each(|value| note_use(&mut needed_in, value, block));
        let (mut staying, mut precedes_effect) = (Vec::new(), false);
        for &instruction in function.blocks[block].instructions.iter().rev() {
            let op = function.op(instruction);
            precedes_effect |= op.has_effect();
            let side = match needed_in[instruction] {
                Some(user) if op.is_pure() => sides_before(&nest, user, block).next(),
                Some(user) if op.is_plain_read() && !precedes_effect => {
                    sides_before(&nest, user, block).find(|&side| nest.flow.predecessors(side) == [block])
                }
                _ => None,
            };
            side.map_or(&mut staying, |side| &mut sunk[side]).push(instruction);
            for &arg in function.args(instruction) {
                note_use(&mut needed_in, arg, side.unwrap_or(block));
            }
        }
        staying.reverse();
        function.blocks[block].instructions = staying;
    }
    for (block, arrivals) in sunk.iter() {
        function.blocks[block].instructions.splice(..0, arrivals.iter().rev().copied());
    }
    sunk.values().any(|arrivals| !arrivals.is_empty())
}

/// The block itself comes first.
fn dominators_of(nest: &Nest, block: Block) -> impl Iterator<Item = Block> {
    std::iter::successors(Some(block), |&block| nest.dominators.parent(block)).take(REACH)
}

/// The sides of branches on every way from `home` to `user`, in the same loop as `home`. The last comes first.
fn sides_before(nest: &Nest, user: Block, home: Block) -> impl Iterator<Item = Block> {
    let is_after_home = move |&block: &Block| block != home && nest.dominators.dominates(home, block);
    let is_side =
        move |&it: &Block| nest.flow.predecessors(it).len() == 1 && nest.innermost(it) == nest.innermost(home);
    dominators_of(nest, user).take_while(is_after_home).filter(is_side)
}
