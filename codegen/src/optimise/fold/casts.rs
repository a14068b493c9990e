//! Identities of conversions. They steer integer arithmetic to the narrowest type that gives the same bits.

use ferrocl_ir::{BinaryOp, CastOp, Op, Scalar, Type, Value};

use crate::optimise::simplify::Folder;

pub fn cast(folder: &mut Folder, op: CastOp, x: Value, to: Type) -> Option<Value> {
    use CastOp::*;
    let from = folder.ty(x);
    if from == to {
        return Some(x);
    }
    let inner = folder.cast_of(x);
    Some(match (op, inner) {
        (Bitcast, Some((Bitcast, original))) => folder.emit(Op::Cast(Bitcast), &[original], to),
        (Truncate, Some((inner @ (Truncate | ZeroExtend | SignExtend), original))) => {
            folder.resize(inner, original, to.scalar)
        }
        (Truncate, _) if narrows_freely(folder, x, to.scalar, 4) => narrow(folder, x, to.scalar),
        (ZeroExtend | SignExtend, Some((ZeroExtend, original))) => folder.cast(ZeroExtend, original, to.scalar),
        (SignExtend, Some((SignExtend, original))) => folder.cast(SignExtend, original, to.scalar),
        (SignExtend, _) if folder.is_nonnegative(x) => folder.cast(ZeroExtend, x, to.scalar),
        (ZeroExtend, Some((Truncate, original))) if folder.ty(original) == to && to.scalar != Scalar::I64 => {
            folder.binary_with(BinaryOp::And, original, from.scalar.ones())
        }
        (SignExtend, Some((Truncate, original))) if folder.ty(original) == to && is_vector_of_ints(from, to) => {
            let spare = u64::from(to.scalar.bits() - from.scalar.bits());
            let high = folder.binary_with(BinaryOp::Shl, original, spare);
            folder.binary_with(BinaryOp::AShr, high, spare)
        }
        (SignedToFloat | UnsignedToFloat, _) if matches!(from.scalar, Scalar::I8 | Scalar::I16) => {
            let int = folder.cast(if op == SignedToFloat { SignExtend } else { ZeroExtend }, x, Scalar::I32);
            folder.cast(SignedToFloat, int, to.scalar)
        }
        // x86 before AVX-512 converts only signed 32-bit lanes.
        (SignedToFloat | UnsignedToFloat, _)
            if (op, from.scalar) != (SignedToFloat, Scalar::I32)
                && from.scalar.bits() >= 32
                && folder.upper(x) <= i32::MAX as u64 =>
        {
            let narrow = folder.cast(Truncate, x, Scalar::I32);
            folder.cast(SignedToFloat, narrow, to.scalar)
        }
        (SignedToFloat, Some((SignExtend, original))) if folder.ty(original).scalar == Scalar::I32 => {
            folder.cast(SignedToFloat, original, to.scalar)
        }
        (FloatConvert, Some((FloatConvert, original))) if folder.ty(original).scalar.bits() < from.scalar.bits() => {
            folder.cast(FloatConvert, original, to.scalar)
        }
        _ => return None,
    })
}

/// Packing and unpacking such lanes takes longer than two shifts.
fn is_vector_of_ints(narrow: Type, wide: Type) -> bool {
    wide.is_vector() && wide.scalar == Scalar::I32 && narrow.scalar != Scalar::Bool
}

/// Whether the low bits of an operation can be computed in a narrower type from operands that are narrow already.
fn narrows_freely(folder: &Folder, value: Value, to: Scalar, reach: u32) -> bool {
    let args = folder.function.args(value);
    let is_narrow = |&operand: &Value| match folder.function.op(operand) {
        Op::Const(_) | Op::WorkItem(..) => true,
        Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend) => {
            folder.ty(folder.function.args(operand)[0]).scalar.bits() <= to.bits()
        }
        _ => reach > 0 && narrows_freely(folder, operand, to, reach - 1),
    };
    // Vector units have no byte multiplication or shift.
    let has_products = to != Scalar::I8;
    match folder.function.op(value) {
        Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => {
            args.iter().all(is_narrow)
        }
        Op::Binary(BinaryOp::Mul) => has_products && args.iter().all(is_narrow),
        Op::Binary(BinaryOp::Shl) => {
            has_products && folder.constant_of(args[1]).is_some_and(|n| n < to.bits().into()) && is_narrow(&args[0])
        }
        _ => false,
    }
}

fn narrow(folder: &mut Folder, value: Value, to: Scalar) -> Value {
    let data = folder.function.values[value].clone();
    let args: Vec<Value> = data.args.iter().map(|&arg| folder.cast(CastOp::Truncate, arg, to)).collect();
    folder.emit(data.op, &args, data.ty.with_scalar(to))
}
