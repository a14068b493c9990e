//! Guesses how far apart neighbouring lanes' values are, where they follow the id smoothly but by no fixed stride, as
//! the coordinates of a scaled picture do. A guess is only ever acted on after a test at run time.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, CastOp, Flow, Function, Op, Scalar, UnaryOp, Value, eval};

use super::shape::Shapes;
use crate::analysis::incoming;

pub type Slopes = SecondaryMap<Value, Option<f32>>;

/// An integer factor that is not known is likely to be the length of a row, or the bits of a field.
const UNKNOWN_FACTOR: f32 = 32.0;
/// What stays below a bound is spread over about this many lanes.
const LANES: f32 = 16.0;

pub fn analyse(function: &Function, flow: &Flow, shapes: &Shapes) -> Slopes {
    let mut slopes = Slopes::with_default(Some(0.0));
    // The first round takes what comes around a loop to be flat.
    let rounds = if flow.order.iter().any(|&block| flow.is_header(block)) { 2 } else { 1 };
    let known = |value: Value| shapes[value].stride_in_rows().map(|stride| stride.unsigned_abs() as f32);
    for &block in (0..rounds).flat_map(|_| &flow.order) {
        let data = &function.blocks[block];
        for (index, &param) in data.params.iter().enumerate() {
            let args = incoming(function, flow, block, index).map(|(_, arg)| slopes[arg]);
            slopes[param] = known(param).or_else(|| args.reduce(steeper)?);
        }
        for &instruction in &data.instructions {
            slopes[instruction] = known(instruction).or_else(|| guess(function, &slopes, instruction));
        }
    }
    slopes
}

fn steeper(one: Option<f32>, other: Option<f32>) -> Option<f32> {
    Some(one?.max(other?))
}

fn guess(function: &Function, slopes: &Slopes, instruction: Value) -> Option<f32> {
    use BinaryOp::*;
    let (args, scalar) = (function.args(instruction), function.ty(instruction).scalar);
    let slope = |index: usize| slopes[args[index]];
    let constant = |index: usize| {
        let bits = function.as_constant(args[index])?;
        Some(if scalar.is_float() { eval::float_value(scalar, bits) as f32 } else { scalar.signed(bits) as f32 }.abs())
    };
    let product = || {
        let factor = [1, 0].into_iter().find(|&index| slope(index) == Some(0.0))?;
        Some(slope(1 - factor)? * constant(factor).unwrap_or(if scalar.is_float() { 1.0 } else { UNKNOWN_FACTOR }))
    };
    match *function.op(instruction) {
        Op::Binary(Add | Sub | FAdd | FSub) => Some(slope(0)? + slope(1)?),
        Op::Binary(Mul | FMul) => product(),
        Op::Fma | Op::MulAdd => Some(product()? + slope(2)?),
        Op::Binary(FDiv | SDiv | UDiv) if slope(1) == Some(0.0) => Some(slope(0)? / constant(1).unwrap_or(1.0)),
        Op::Binary(SMulHigh | UMulHigh) => Some(slope(0)? * constant(1)? / (scalar.bits() as f32).exp2()),
        Op::Binary(Shl) => Some(slope(0)? * constant(1)?.exp2()),
        Op::Binary(LShr | AShr) => Some(slope(0)? / constant(1)?.exp2()),
        Op::Compare(_) => slope(0).and(slope(1)).map(|_| 0.0),
        Op::Binary(And | Or | Xor) if scalar == Scalar::Bool => steeper(slope(0), slope(1)),
        Op::Binary(And) => Some(slope(0)?.min(function.as_constant(args[1])? as f32 / LANES)),
        Op::Binary(SMin | SMax | UMin | UMax) => steeper(slope(0), slope(1)),
        Op::Select => slope(0).and(steeper(slope(1), slope(2))),
        Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount) | Op::Cast(CastOp::Bitcast) => None,
        Op::Unary(_) | Op::Cast(_) => slope(0),
        _ => None,
    }
}
