//! Guesses the stride that a varying value has in most rows: a clamped index has that of the index, and an id
//! divided by a row's length has none. A guess is only ever acted on after a test at run time.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, CastOp, Flow, Function, Op, Space, Value};
use rustc_hash::FxHashMap;

use super::shape::Shapes;
use crate::analysis::{incoming, linear_stride, split_offset};

pub type LikelyStrides = SecondaryMap<Value, Option<i64>>;

/// Runs of fewer consecutive lanes than this seldom fill a bundle.
const SHORTEST_RUN: u64 = 16;

/// The guesses for what a region's work-items have kept across a barrier, by its offset in their private memory.
pub type KeptStrides = Rc<FxHashMap<i64, i64>>;

pub fn analyse(function: &Function, flow: &Flow, shapes: &Shapes, kept: &KeptStrides) -> LikelyStrides {
    let mut strides = LikelyStrides::with_default(Some(0));
    // The first round sees only the edges into loops. Two more let a wrong guess fade.
    let rounds = if flow.order.iter().any(|&block| flow.is_header(block)) { 3 } else { 1 };
    for round in 0..rounds {
        for &block in &flow.order {
            let data = &function.blocks[block];
            for (index, &param) in data.params.iter().enumerate() {
                let edges = incoming(function, flow, block, index);
                let args = edges.filter(|&(from, _)| round > 0 || flow.position(from) < flow.position(block));
                strides[param] =
                    shapes[param].stride_in_rows().or_else(|| args.map(|(_, arg)| strides[arg]).reduce(either)?);
            }
            for &instruction in &data.instructions {
                strides[instruction] =
                    shapes[instruction].stride_in_rows().or_else(|| guess(function, &strides, kept, instruction));
            }
        }
    }
    strides
}

/// Of an index and the bound or the mirror image that replaces it at the edges, the index is the likelier.
fn either(a: Option<i64>, b: Option<i64>) -> Option<i64> {
    match (a?, b?) {
        (0, stride) | (stride, 0) => Some(stride),
        (a, b) => (a.unsigned_abs() == b.unsigned_abs()).then_some(a.max(b)),
    }
}

fn guess(function: &Function, strides: &LikelyStrides, kept: &KeptStrides, instruction: Value) -> Option<i64> {
    use BinaryOp::*;
    let (op, args) = (function.op(instruction), function.args(instruction));
    let stride = |index: usize| strides[args[index]];
    let constant = args.get(1).and_then(|&arg| function.as_constant(arg));
    let is_long_run = constant.is_none_or(|length| length >= SHORTEST_RUN - 1);
    match *op {
        _ if !op.has_effect() && (0..args.len()).all(|index| stride(index) == Some(0)) => Some(0),
        Op::Load { .. } if function.ty(args[0]).space() == Some(Space::Private) => {
            kept.get(&split_offset(function, args[0]).1).copied()
        }
        // Lanes mostly fall on one side of a bound.
        Op::Compare(_) => stride(0).and(stride(1)).map(|_| 0),
        Op::Select => stride(0).and(either(stride(1), stride(2))),
        Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend) => stride(0),
        Op::Element { scale } => Some(stride(0)?.wrapping_add(stride(1)?.wrapping_mul(scale.into()))),
        Op::Binary(SMin | SMax | UMin | UMax | Or | Xor) => either(stride(0), stride(1)),
        Op::Binary(And) if constant.is_some_and(|mask| mask.is_multiple_of(SHORTEST_RUN)) => stride(0).map(|_| 0),
        Op::Binary(And | SRem | URem) if is_long_run => either(stride(0), stride(1)),
        Op::Binary(SDiv | UDiv | SMulHigh | UMulHigh) if is_long_run && stride(1) == Some(0) => stride(0).map(|_| 0),
        Op::Binary(LShr | AShr) if stride(1) == Some(0) => {
            let lanes_moved = u128::from(stride(0)?.unsigned_abs()) * u128::from(SHORTEST_RUN);
            constant.is_none_or(|count| lanes_moved <= 1 << (count % 64)).then_some(0)
        }
        _ => linear_stride(function, instruction, stride),
    }
}
