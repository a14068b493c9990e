//! Finds the short side roads on which a function is called.
//!
//! They are mostly a built-in's way with rare arguments. Taken to be cold, they are laid out last, and the registers
//! that the call overwrites are saved there instead of on the common path.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Block, Dominators, Flow, Function, Op};

/// In instructions.
const LONGEST_DETOUR: usize = 200;

pub fn add_detours(function: &Function, cold: &mut EntitySet<Block>) {
    let is_call = |&instruction: &_| *function.op(instruction) == Op::CallAddress;
    if !function.instructions().any(|instruction| is_call(&instruction)) {
        return;
    }
    let flow = Flow::new(function);
    let dominators = Dominators::new(&flow);
    // Each block's, with those of the blocks that it dominates.
    let mut sizes = SecondaryMap::<Block, usize>::new();
    for &block in dominators.preorder.iter().rev() {
        sizes[block] += function.blocks[block].instructions.len() + 1;
        if let Some(parent) = dominators.parent(block) {
            sizes[parent] += sizes[block];
        }
    }
    let is_side = |block: Block| match *flow.predecessors(block) {
        [from] => function.blocks[from].terminator.edges().len() == 2,
        _ => false,
    };
    // Only the innermost such road around a call counts.
    let mut detours = EntitySet::new();
    for &block in &flow.order {
        if function.blocks[block].instructions.iter().any(is_call) {
            let above = std::iter::successors(Some(block), |&block| dominators.parent(block));
            detours.extend(above.take_while(|&block| sizes[block] <= LONGEST_DETOUR).find(|&block| is_side(block)));
        }
    }
    for &block in &dominators.preorder {
        if detours.contains(block) || dominators.parent(block).is_some_and(|parent| detours.contains(parent)) {
            detours.insert(block);
            cold.insert(block);
        }
    }
}
