//! Finds the stores that put back what one operation has made of a load from the same address.
//!
//! Where lanes are far apart, each then updates its own memory in a few scalar instructions. A gather and a scatter would
//! take each address out of its register twice, and move each value into one and out again.
//!
//! ```text
//! old = load p;  new = add old, 1;  store p, new
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Flow, Function, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::uses;

/// The load of each such store. Nothing else uses it or the operation, and no effect lies between the two.
pub type Updates = FxHashMap<Value, Value>;

pub fn find(function: &Function, flow: &Flow) -> Updates {
    let mut counts = SecondaryMap::<Value, u32>::new();
    flow.order.iter().flat_map(|&block| uses(function, block)).for_each(|value| counts[value] += 1);
    let mut updates = Updates::default();
    for &block in &flow.order {
        let mut fresh = FxHashSet::default();
        for &instruction in &function.blocks[block].instructions {
            match (function.op(instruction), function.args(instruction)) {
                (Op::Load { volatile: false }, _) if counts[instruction] == 1 => _ = fresh.insert(instruction),
                (Op::Store { volatile: false }, &[pointer, new])
                    if counts[new] == 1 && function.op(new).is_lanewise() =>
                {
                    let is_old = |arg: &&Value| fresh.contains(*arg) && function.args(**arg) == [pointer];
                    updates.extend(function.args(new).iter().find(is_old).map(|&old| (instruction, old)));
                }
                _ => {}
            }
            if function.op(instruction).has_effect() && !fresh.is_empty() {
                fresh = FxHashSet::default();
            }
        }
    }
    updates
}
