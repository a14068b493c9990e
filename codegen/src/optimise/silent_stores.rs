//! Sets a flag in `global` memory only if it is not set already.
//!
//! A flag is a place that all work-items share, and to which they all store one value. Each store would take its cache
//! line from the other threads, while a load leaves it with them all. It runs on a region, whose first parameters are
//! the kernel's.
//!
//! ```text
//! store changed, 1    old = load changed
//!                     branch (ne old, 1), set, after
//!                     set: store changed, 1
//! ```

use ferrocl_ir::{Condition, Function, Op, Space, Value};

use super::Facts;
use crate::analysis::split_offset;
use crate::edit::{Rewrite, rewrite};

/// More such stores than this are filling in a table.
const MAX_FLAGS: usize = 8;

pub fn run(function: &mut Function, facts: Facts) -> bool {
    let arguments = function.blocks[Function::ENTRY].params[..facts.pointees.map_or(0, <[_]>::len)].to_vec();
    let sets_flag = |function: &Function, instruction: Value| {
        let (Op::Store { volatile: false }, &[pointer, value]) = (function.op(instruction), function.args(instruction))
        else {
            return false;
        };
        let is_fixed = |value| function.as_constant(value).is_some() || arguments.contains(&value);
        function.ty(pointer).space() == Some(Space::Global)
            && function.ty(value).scalar.is_int()
            && !function.ty(value).is_vector()
            && is_fixed(split_offset(function, pointer).0)
            && is_fixed(value)
    };
    if !(1..=MAX_FLAGS).contains(&function.instructions().filter(|&it| sets_flag(function, it)).count()) {
        return false;
    }
    rewrite(function, |builder, store| {
        if !sets_flag(builder.function, store) {
            return Rewrite::Keep;
        }
        let [pointer, value] = [0, 1].map(|index| builder.function.args(store)[index]);
        let old = builder.load(builder.ty(value), pointer);
        let (differs, set, after) =
            (builder.compare(Condition::Ne, old, value), builder.add_block(), builder.add_block());
        builder.branch(differs, set, after);
        builder.switch_to(set);
        builder.store(pointer, value);
        builder.jump(after);
        builder.switch_to(after);
        Rewrite::Remove
    });
    true
}
