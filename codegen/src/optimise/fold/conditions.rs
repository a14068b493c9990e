//! Identities of comparisons and selections.

use ferrocl_ir::{BinaryOp, CastOp, Condition, Op, Scalar, Value, eval};

use crate::optimise::simplify::Folder;

pub fn compare(folder: &mut Folder, condition: Condition, x: Value, y: Value) -> Option<Value> {
    use Condition::*;
    let ty = folder.ty(x);
    if !ty.scalar.is_int() {
        return None;
    }
    let outcome = match (condition, folder.constant_of(x), folder.constant_of(y)) {
        _ if x == y => Some(matches!(condition, Eq | SLe | ULe)),
        (Eq | Ne, _, Some(y)) if folder.upper(x) < y => Some(condition == Ne),
        (ULt, _, Some(y)) if folder.upper(x) < y => Some(true),
        (ULe, Some(x), _) if folder.upper(y) < x => Some(false),
        (SLt, _, Some(0)) if folder.is_nonnegative(x) => Some(false),
        (SLe, Some(0), _) if folder.is_nonnegative(y) => Some(true),
        (SLt | SLe, ..) => {
            offsets_from_one_base(folder, x, y).map(|(x, y)| if condition == SLt { x < y } else { x <= y })
        }
        _ => None,
    };
    if let Some(outcome) = outcome {
        return Some(folder.function.constant(ty.with_scalar(Scalar::Bool), outcome.into()));
    }
    of_truth_value(folder, condition, x, y).or_else(|| narrowed(folder, condition, x, y))
}

/// The constants that two signed numbers add to the same one, if neither sum can wrap.
fn offsets_from_one_base(folder: &Folder, x: Value, y: Value) -> Option<(i64, i64)> {
    let scalar = folder.ty(x).scalar;
    let split = |value| {
        folder.operands_with(value, BinaryOp::Add).map_or((value, 0), |(base, bits)| (base, scalar.signed(bits)))
    };
    let ((base, x), (other, y)) = (split(x), split(y));
    let most = (base == other).then(|| folder.upper(base).checked_add(x.max(y).max(0) as u64))??;
    (most <= scalar.ones() >> 1).then_some((x, y))
}

/// A comparison of a constant with a value that is one of two constants comes down to what chose between them.
fn of_truth_value(folder: &mut Folder, condition: Condition, x: Value, y: Value) -> Option<Value> {
    let scalar = folder.ty(x).scalar;
    let (variable, constant) = if folder.constant_of(x).is_some() { (y, x) } else { (x, y) };
    let constant = folder.constant_of(constant)?;
    let (choice, if_true, if_false) = match (folder.function.op(variable), folder.function.args(variable)) {
        (Op::Cast(CastOp::ZeroExtend), &[choice]) => (choice, 1, 0),
        (Op::Cast(CastOp::SignExtend), &[choice]) => (choice, scalar.ones(), 0),
        (Op::Select, &[choice, a, b]) => (choice, folder.constant_of(a)?, folder.constant_of(b)?),
        _ => return None,
    };
    let mask_type = folder.ty(x).with_scalar(Scalar::Bool);
    if folder.ty(choice) != mask_type {
        return None;
    }
    let [if_true, if_false] = [if_true, if_false].map(|bits| {
        let (x, y) = if variable == x { (bits, constant) } else { (constant, bits) };
        folder.function.constant(mask_type, eval::compare(condition, scalar, x, y).into())
    });
    Some(folder.emit(Op::Select, &[choice, if_true, if_false], mask_type))
}

/// Compares 64-bit integers in 32 bits where that is the same, which halves the work in vectors.
fn narrowed(folder: &mut Folder, condition: Condition, x: Value, y: Value) -> Option<Value> {
    use Condition::*;
    if folder.ty(x).scalar != Scalar::I64 {
        return None;
    }
    // A test of a double's bits mostly selects among doubles, for which a narrow mask would be widened again.
    if folder.operands(x, BinaryOp::And).is_some_and(|(bits, _)| *folder.function.op(bits) == Op::Cast(CastOp::Bitcast))
    {
        return None;
    }
    let is_unsigned = |value| folder.upper(value) <= u32::MAX.into();
    // Sign extension keeps both the signed and the unsigned order.
    let is_signed = |value| {
        let extends = |(op, from)| op == CastOp::SignExtend && folder.ty(from).scalar.bits() <= 32;
        folder.cast_of(value).is_some_and(extends)
            || folder.constant_of(value).is_some_and(|bits| i32::try_from(bits as i64).is_ok())
            || folder.upper(value) <= i32::MAX as u64
    };
    let condition = match condition {
        _ if is_signed(x) && is_signed(y) => condition,
        _ if !(is_unsigned(x) && is_unsigned(y)) => return None,
        SLt => ULt,
        SLe => ULe,
        _ => condition,
    };
    let [x, y] = [x, y].map(|operand| folder.cast(CastOp::Truncate, operand, Scalar::I32));
    Some(folder.compare(condition, x, y))
}

pub fn select(folder: &mut Folder, condition: Value, x: Value, y: Value) -> Option<Value> {
    let ty = folder.ty(x);
    let function = &*folder.function;
    match (function.op(condition), function.op(x), function.op(y)) {
        (Op::Const(1), ..) | (_, _, Op::Undef) => return Some(x),
        (Op::Const(_) | Op::Undef, ..) | (_, Op::Undef, _) => return Some(y),
        _ if x == y => return Some(x),
        _ => {}
    }
    if let Some((opposite, 1)) = folder.operands_with(condition, BinaryOp::Xor) {
        return Some(folder.emit(Op::Select, &[opposite, y, x], ty));
    }
    if folder.ty(condition).lanes != ty.lanes {
        return None;
    }
    match ty.scalar {
        Scalar::Bool => of_truth_values(folder, condition, x, y),
        scalar if scalar.is_int() => of_integers(folder, condition, x, y),
        _ => None,
    }
}

fn of_truth_values(folder: &mut Folder, condition: Value, x: Value, y: Value) -> Option<Value> {
    let (op, negate, other) = match (folder.constant_of(x), folder.constant_of(y)) {
        (_, Some(0)) => (BinaryOp::And, false, x),
        (Some(1), _) => (BinaryOp::Or, false, y),
        (_, Some(_)) => (BinaryOp::Or, true, x),
        (Some(_), _) => (BinaryOp::And, true, y),
        (None, None) => return None,
    };
    let condition = if negate { folder.not(condition) } else { condition };
    Some(folder.binary(op, condition, other))
}

fn of_integers(folder: &mut Folder, condition: Value, x: Value, y: Value) -> Option<Value> {
    let scalar = folder.ty(x).scalar;
    match (folder.constant_of(x), folder.constant_of(y)) {
        (Some(1), Some(0)) => return Some(folder.cast(CastOp::ZeroExtend, condition, scalar)),
        (Some(ones), Some(0)) if ones == scalar.ones() => {
            return Some(folder.cast(CastOp::SignExtend, condition, scalar));
        }
        _ => {}
    }
    let (min, max) = match folder.function.op(condition) {
        Op::Compare(Condition::SLt | Condition::SLe) => (BinaryOp::SMin, BinaryOp::SMax),
        Op::Compare(Condition::ULt | Condition::ULe) => (BinaryOp::UMin, BinaryOp::UMax),
        _ => return None,
    };
    match folder.function.args(condition) {
        compared if compared == [x, y] => Some(folder.binary(min, x, y)),
        compared if compared == [y, x] => Some(folder.binary(max, x, y)),
        _ => None,
    }
}
