//! Which lanes of each value are used. The front end reads a vector's component by loading all of it, and the other
//! components must not count as read.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Flow, Function, Op, Value};

/// A bit for each lane. None is set for a value that nothing uses.
pub type UsedLanes = SecondaryMap<Value, u64>;

pub fn find_used(function: &Function, flow: &Flow) -> UsedLanes {
    let mut used = UsedLanes::new();
    let all = |value| u64::MAX >> u64::BITS.saturating_sub(function.ty(value).lanes.into());
    for data in flow.order.iter().map(|&block| &function.blocks[block]) {
        data.terminator.uses().for_each(|value| used[value] = all(value));
        for &instruction in &data.instructions {
            match (function.op(instruction), function.args(instruction)) {
                (Op::Extract(lane), &[vector]) => used[vector] |= 1 << lane,
                (Op::Shuffle(lanes), vectors) => {
                    let count = function.ty(vectors[0]).lanes;
                    lanes.iter().for_each(|lane| used[vectors[usize::from(lane / count)]] |= 1 << (lane % count));
                }
                (_, args) => args.iter().for_each(|&value| used[value] = all(value)),
            }
        }
    }
    used
}
