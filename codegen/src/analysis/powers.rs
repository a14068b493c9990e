//! Finds the integers that have at most one bit set, as the strides of tree reductions and sorting networks do.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{BinaryOp, CastOp, Flow, Function, Op, Value};

use super::fixpoint::{Site, settle};
use super::{definitions, incoming};

pub fn powers_of_two(function: &Function, flow: &Flow) -> EntitySet<Value> {
    // What comes around a loop is taken to be one until it turns out otherwise.
    let mut is_other = SecondaryMap::<Value, bool>::new();
    settle(function, flow, |Site { value, block, param }, _| {
        use BinaryOp::*;
        let is_power = |arg: Value| match *function.op(arg) {
            Op::Const(bits) => bits.count_ones() <= 1,
            Op::Undef => false,
            _ => !is_other[arg],
        };
        let holds = match (param, function.op(value), function.args(value)) {
            (Some(index), ..) => {
                block != Function::ENTRY && incoming(function, flow, block, index).all(|(_, arg)| is_power(arg))
            }
            (_, Op::Binary(Shl | LShr) | Op::Cast(CastOp::ZeroExtend | CastOp::Truncate), &[x, ..]) => is_power(x),
            (_, Op::Binary(Mul | UMin | UMax | SMin | SMax) | Op::Select, &[.., x, y]) => is_power(x) && is_power(y),
            _ => false,
        };
        !holds && !std::mem::replace(&mut is_other[value], true)
    });
    let mut powers = EntitySet::new();
    powers.extend(flow.order.iter().flat_map(|&block| definitions(function, block)).filter(|&it| !is_other[it]));
    powers
}
