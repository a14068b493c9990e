//! Identities of integer, floating-point and pointer arithmetic.

use ferrocl_ir::{BinaryOp, CastOp, Op, Scalar, UnaryOp, Value, eval};

use super::is_subnormal;
use crate::analysis::bounds::trailing_zeros;
use crate::analysis::opposite;
use crate::optimise::simplify::Folder;

pub fn unary(folder: &mut Folder, op: UnaryOp, x: Value) -> Option<Value> {
    let &Op::Unary(inner) = folder.function.op(x) else { return None };
    let operand = folder.function.args(x)[0];
    match (op, inner) {
        (UnaryOp::FNeg, UnaryOp::FNeg) => Some(operand),
        (UnaryOp::FAbs, UnaryOp::FNeg | UnaryOp::FAbs) => Some(folder.emit(Op::Unary(op), &[operand], folder.ty(x))),
        _ => None,
    }
}

pub fn fma(folder: &mut Folder, x: Value, y: Value, z: Value) -> Option<Value> {
    let factor = eval::float_value(folder.ty(y).scalar, folder.constant_of(y)?);
    (factor == 1.0).then(|| folder.binary(BinaryOp::FAdd, x, z))
}

pub fn ptr_add(folder: &mut Folder, pointer: Value, bytes: Value) -> Option<Value> {
    if folder.constant_of(bytes)? == 0 {
        return Some(pointer);
    }
    let (Op::PtrAdd, &[base, earlier]) = (folder.function.op(pointer), folder.function.args(pointer)) else {
        return None;
    };
    folder.constant_of(earlier)?;
    let total = folder.binary(BinaryOp::Add, earlier, bytes);
    Some(folder.emit(Op::PtrAdd, &[base, total], folder.ty(pointer)))
}

pub fn binary(folder: &mut Folder, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    match folder.constant_of(y) {
        Some(bits) if op.is_float() => float_with_constant(folder, op, x, bits),
        None if op.is_float() => None,
        Some(bits) => with_constant(folder, op, x, bits).or_else(|| of_integers(folder, op, x, y)),
        None => of_integers(folder, op, x, y),
    }
}

fn float_with_constant(folder: &mut Folder, op: BinaryOp, x: Value, bits: u64) -> Option<Value> {
    let scalar = folder.ty(x).scalar;
    let number = eval::float_value(scalar, bits);
    match op {
        BinaryOp::FMul | BinaryOp::FDiv if number == 1.0 => Some(x),
        BinaryOp::FSub if bits == 0 => Some(x),
        BinaryOp::FDiv => {
            let is_power_of_two = number.is_normal() && number.to_bits().trailing_zeros() >= 52;
            let reciprocal = eval::float_bits(scalar, number.recip());
            let is_exact = is_power_of_two && eval::float_value(scalar, reciprocal) == number.recip();
            let may_be_flushed = is_subnormal(scalar, bits) || is_subnormal(scalar, reciprocal);
            (is_exact && !may_be_flushed).then(|| folder.binary_with(BinaryOp::FMul, x, reciprocal))
        }
        _ => None,
    }
}

fn with_constant(folder: &mut Folder, op: BinaryOp, x: Value, y: u64) -> Option<Value> {
    use BinaryOp::*;
    let ty = folder.ty(x);
    let (bits, ones) = (u64::from(ty.scalar.bits()), ty.scalar.ones());
    if matches!(op, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax)
        && let Some((inner, earlier)) = folder.operands_with(x, op)
    {
        return Some(folder.binary_with(op, inner, eval::binary(op, ty.scalar, earlier, y)));
    }
    Some(match op {
        Add | Sub | Or | Xor | Shl | LShr | AShr | Rotl | UMax if y == 0 => x,
        Mul | SDiv | UDiv if y == 1 => x,
        Mul | And if y == 0 => folder.function.constant(ty, 0),
        Or if y == ones => folder.function.constant(ty, ones),
        And if (y == ones || (y + 1).is_power_of_two()) && folder.upper(x) <= y => x,
        And if trailing_zeros(folder.function, x) >= 64 - y.leading_zeros() => folder.function.constant(ty, 0),
        UMin if folder.upper(x) <= y => x,
        SMax if y == 0 && folder.is_nonnegative(x) => x,
        Sub => folder.binary_with(Add, x, y.wrapping_neg()),
        Mul if y.is_power_of_two() => folder.binary_with(Shl, x, y.ilog2().into()),
        UDiv if y.is_power_of_two() => folder.binary_with(LShr, x, y.ilog2().into()),
        URem if y.is_power_of_two() => folder.binary_with(And, x, y - 1),
        Shl | LShr | AShr | Rotl if y >= bits => folder.binary_with(op, x, y % bits),
        LShr if folder.upper(x) >> y == 0 => folder.function.constant(ty, 0),
        LShr if let Some(upper_part) = without_low_bits(folder, x, y) => folder.binary_with(LShr, upper_part, y),
        Shl | LShr => {
            let (inner, earlier) = folder.operands_with(x, op)?;
            if earlier + y >= bits {
                folder.function.constant(ty, 0)
            } else {
                folder.binary_with(op, inner, earlier + y)
            }
        }
        Xor if ty.scalar == Scalar::Bool => return inverted_comparison(folder, x),
        // A sum keeps its stride across work-items, where these two would lose it.
        Or | Xor if ty.scalar.is_int() && trailing_zeros(folder.function, x) > y.ilog2() => {
            folder.binary_with(Add, x, y)
        }
        _ => return None,
    })
}

/// An operand of `x` that differs from it only in the lowest `count` bits, as in the last step of many hashes.
fn without_low_bits(folder: &Folder, x: Value, count: u64) -> Option<Value> {
    let (a, b) = folder.operands(x, BinaryOp::Xor).or_else(|| folder.operands(x, BinaryOp::Or))?;
    [(a, b), (b, a)].into_iter().find_map(|(kept, low)| (folder.upper(low) >> count == 0).then_some(kept))
}

fn inverted_comparison(folder: &mut Folder, comparison: Value) -> Option<Value> {
    let (&Op::Compare(condition), &[x, y]) = (folder.function.op(comparison), folder.function.args(comparison)) else {
        return None;
    };
    Some(folder.compare(opposite(condition)?, y, x))
}

fn of_integers(folder: &mut Folder, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    use BinaryOp::*;
    let ty = folder.ty(x);
    let bits = u64::from(ty.scalar.bits());
    Some(match op {
        Sub | Xor if x == y => folder.function.constant(ty, 0),
        And | Or | SMin | SMax | UMin | UMax if x == y => x,
        Sub => match folder.operands(x, Add)? {
            (kept, removed) | (removed, kept) if removed == y => kept,
            _ => return None,
        },
        AShr if folder.is_nonnegative(x) => folder.binary(LShr, x, y),
        SDiv | SRem if folder.is_nonnegative(x) && folder.is_nonnegative(y) => {
            folder.binary(if op == SDiv { UDiv } else { URem }, x, y)
        }
        UDiv | URem
            if bits == 64
                && (folder.upper(x) < u32::MAX.into() || folder.upper(x).max(folder.upper(y)) <= u32::MAX.into()) =>
        {
            // All divisors above the dividend give the same result.
            let y = if folder.upper(y) > u32::MAX.into() { folder.binary_with(UMin, y, u32::MAX.into()) } else { y };
            let [x, y] = [x, y].map(|operand| folder.cast(CastOp::Truncate, operand, Scalar::I32));
            let narrow = folder.binary(op, x, y);
            folder.cast(CastOp::ZeroExtend, narrow, Scalar::I64)
        }
        Shl | LShr | AShr | Rotl => {
            let (count, _) = folder.operands_with(y, And).filter(|&(_, mask)| mask & (bits - 1) == bits - 1)?;
            folder.binary(op, x, count)
        }
        Or | Xor | Add | And => return rotation(folder, op, x, y).or_else(|| of_truth_values(folder, op, x, y)),
        _ => return None,
    })
}

/// Two shifts of one value whose bits do not meet and together fill the width.
fn rotation(folder: &mut Folder, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    let halves = |a, b| folder.operands_with(a, BinaryOp::Shl).zip(folder.operands_with(b, BinaryOp::LShr));
    let ((high, left), (low, right)) = halves(x, y).or_else(|| halves(y, x))?;
    let is_rotation = op != BinaryOp::And && high == low && left + right == folder.ty(x).scalar.bits().into();
    is_rotation.then(|| folder.binary_with(BinaryOp::Rotl, high, left))
}

/// Logic on two extended `Bool`s is done before the extension, where it stays in masks.
fn of_truth_values(folder: &mut Folder, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    let ((extend, a), (other, b)) = folder.cast_of(x).zip(folder.cast_of(y))?;
    let are_bools = [a, b].iter().all(|&operand| folder.ty(operand).scalar == Scalar::Bool);
    (op != BinaryOp::Add && are_bools && extend == other).then(|| {
        let logic = folder.binary(op, a, b);
        folder.cast(extend, logic, folder.ty(x).scalar)
    })
}
