//! Finds loops in which one work-item may wait for another. Such a kernel must run each work-item from barrier to
//! barrier on its own: in lockstep, the lane that holds a lock would never get to release it.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Function, Op, Space, Terminator, Value};

use super::incoming;
use super::loops::Nest;

/// Whether a loop's course may depend on an atomic or volatile read in a loop.
pub fn may_spin(function: &Function) -> bool {
    let nest = Nest::new(function);
    let space = |access: Value| function.ty(function.args(access)[0]).space().unwrap_or(Space::Generic);
    let mut observed = SecondaryMap::<Value, bool>::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in nest.flow.order.iter().filter(|&&block| nest.depth(block) > 0) {
            let data = &function.blocks[block];
            for (index, &param) in data.params.iter().enumerate() {
                let depends = incoming(function, &nest.flow, block, index).any(|(_, arg)| observed[arg]);
                changed |= std::mem::replace(&mut observed[param], depends) != depends;
            }
            for &instruction in &data.instructions {
                let depends = function.args(instruction).iter().any(|&arg| observed[arg]);
                observed[instruction] = match function.op(instruction) {
                    Op::Atomic(_) | Op::CompareExchange => true,
                    Op::Load { volatile: true } if space(instruction) != Space::Private => true,
                    // What goes into private memory is not followed further.
                    Op::Store { .. } if depends && space(instruction).includes(Space::Private) => return true,
                    _ => depends,
                };
            }
            if matches!(data.terminator, Terminator::Branch(condition, _) if observed[condition]) {
                return true;
            }
        }
    }
    false
}
