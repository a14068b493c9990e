//! How long a loop's trip waits for the one before. However wide a processor is, no trip is shorter than that.

use ferrocl_ir::{BinaryOp, CastOp, Function, Op, Scalar, UnaryOp, Value};
use rustc_hash::FxHashMap;

use crate::analysis::induction::Induction;
use crate::analysis::size;

/// The simple instructions that a processor runs in a cycle, which are the unit of all estimates.
const PER_CYCLE: f64 = 4.0;
/// Larger loops, and those that carry more, have enough to do meanwhile.
const LARGEST_LOOP: usize = 600;
const MAX_CARRIED: usize = 16;

/// For an innermost loop, the longest way from what a trip is handed to what it hands on in its place.
pub fn of_trip(function: &Function, induction: Induction) -> f64 {
    let Induction { nest, this, .. } = induction;
    let params = &function.blocks[induction.header()].params;
    let is_small = || size(function, nest.loops[this].blocks.iter().copied()) <= LARGEST_LOOP;
    if !nest.is_innermost(this) || params.len() > MAX_CARRIED || !is_small() {
        return 0.0;
    }
    let around = |(position, &param): (usize, &Value)| {
        let mut ready = FxHashMap::from_iter([(param, 0)]);
        for instruction in induction.instructions(function) {
            let start = function.args(instruction).iter().filter_map(|arg| ready.get(arg).copied()).max();
            ready.extend(start.map(|start| (instruction, start + cycles(function, instruction))));
        }
        ready.get(&induction.passed(function, position)[1]).copied()
    };
    PER_CYCLE * f64::from(params.iter().enumerate().filter_map(around).max().unwrap_or(0))
}

/// Until the result is there, on a typical processor.
fn cycles(function: &Function, instruction: Value) -> u32 {
    use BinaryOp::*;
    use CastOp::*;
    match function.op(instruction) {
        Op::Binary(FDiv | SDiv | UDiv | SRem | URem) | Op::Unary(UnaryOp::Sqrt) => 13,
        Op::Binary(Mul | SMulHigh | UMulHigh) if function.ty(instruction).scalar == Scalar::I64 => 6,
        Op::Binary(FAdd | FSub | FMul | Mul | SMulHigh | UMulHigh) | Op::Fma | Op::MulAdd | Op::Load { .. } => 4,
        Op::Cast(FloatConvert | SignedToFloat | UnsignedToFloat | FloatToSigned | FloatToUnsigned) => 4,
        Op::Unary(UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc | UnaryOp::Rint) => 4,
        Op::Cast(Bitcast) | Op::PtrAdd | Op::Element { .. } => 0,
        _ => 1,
    }
}
