//! Explicit conversions, and reinterpretation as another type.

use ferrocl_ir::BinaryOp::{Add, And, Or, SMax, SMin, Sub, UMin};
use ferrocl_ir::Condition::{Eq, FEq, FLt, SLt, ULt};
use ferrocl_ir::{Note, UnaryOp, Value};

use super::signature::Pattern::{Generic, Named};
use super::signature::{NUMBERS, over};
use super::suffix::{Rounding, Suffixes};
use super::{Builtin, Call, Lowering, Overload, Row, Typing, function};
use crate::types::{Scalar, Type, Types};

pub(super) const ROWS: &[Row] = &[
    function(&["convert_"], &[over(NUMBERS, &[Generic], Named)], convert).with_suffixes(Suffixes::Conversion),
    Row::new(&["as_"], Typing::Rule(of_equal_size), Lowering::Value(reinterpret)).with_suffixes(Suffixes::Type),
];

fn cast(call: &mut Call, x: Value, from: Scalar, to: Scalar) -> Value {
    from.cast_to(to).map_or(x, |op| call.cast(op, x, to.ir()))
}

fn convert(call: &mut Call) -> Value {
    let ([x], from, suffix) = (call.arguments(), call.element(), call.suffix());
    let to = suffix.element.unwrap_or(from);
    if to.is_float() {
        return round_to_float(call, x, from, to);
    }
    if from.is_integer() {
        return if suffix.saturate { saturate(call, x, from, to) } else { cast(call, x, from, to) };
    }
    let whole = match suffix.rounding {
        None | Some(Rounding::TowardZero) => x,
        Some(Rounding::ToNearestEven) => call.unary(UnaryOp::Rint, x),
        Some(Rounding::TowardPositive) => call.unary(UnaryOp::Ceil, x),
        Some(Rounding::TowardNegative) => call.unary(UnaryOp::Floor, x),
    };
    // The instruction always saturates.
    let converted = cast(call, whole, from, to);
    if suffix.saturate {
        call.note(Note::Saturates);
    }
    converted
}

/// The least and the greatest value of an integer type.
fn range(integer: Scalar) -> (i128, i128) {
    let count = 1 << integer.bits();
    if integer.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

/// Converts between integer types, giving the nearest value where there is no equal one.
pub(super) fn saturate(call: &mut Call, mut x: Value, from: Scalar, to: Scalar) -> Value {
    let ((from_least, from_greatest), (least, greatest)) = (range(from), range(to));
    if from_least < least {
        x = call.binary_with(SMax, x, least as i64);
    }
    if from_greatest > greatest {
        x = call.binary_with(if from.is_signed() { SMin } else { UMin }, x, greatest as i64);
    }
    cast(call, x, from, to)
}

/// Converts to a floating-point type in the call's rounding mode: to nearest, then one step back if that went the
/// wrong way.
pub(super) fn round_to_float(call: &mut Call, x: Value, from: Scalar, to: Scalar) -> Value {
    let nearest = cast(call, x, from, to);
    let is_exact = from == to || from.size() < to.size();
    let Some(rounding) = call.suffix().rounding.filter(|&mode| mode != Rounding::ToNearestEven && !is_exact) else {
        return nearest;
    };
    let (too_low, too_high) = direction_of_error(call, x, nearest, from, to);
    let bits = call.bits_of(nearest);
    let sign = call.sign_mask(bits);
    let upward = call.binary_with(Or, sign, 1);
    let (is_wrong, neighbour) = match rounding {
        Rounding::TowardPositive => (too_low, call.binary(Add, bits, upward)),
        Rounding::TowardNegative => (too_high, call.binary(Sub, bits, upward)),
        _ => {
            let negative = call.is_negative(bits);
            let positive = call.not(negative);
            let [below, above] =
                [(negative, too_low), (positive, too_high)].map(|(side, beyond)| call.binary(And, side, beyond));
            (call.binary(Or, below, above), call.binary_with(Sub, bits, 1))
        }
    };
    let (rounded, ty) = (call.select(is_wrong, neighbour, bits), call.ty(nearest));
    call.bitcast(rounded, ty)
}

/// Whether `nearest` is less than `x`, and whether it is greater.
fn direction_of_error(call: &mut Call, x: Value, nearest: Value, from: Scalar, to: Scalar) -> (Value, Value) {
    let back = cast(call, nearest, to, from);
    call.note(Note::Saturates);
    let less = if from.is_float() { FLt } else { call.by_sign(SLt, ULt) };
    let (mut too_low, mut too_high) = (call.compare(less, back, x), call.compare(less, x, back));
    if from.is_integer() {
        // The way back saturates, which hides an error at either end of the range.
        let saturated = call.compare_with(Eq, back, range(from).1 as i64);
        too_high = call.binary(Or, too_high, saturated);
        if to == Scalar::Half {
            let overflowed = call.compare_float(FEq, nearest, f64::NEG_INFINITY);
            too_low = call.binary(Or, too_low, overflowed);
        }
    }
    (too_low, too_high)
}

fn of_equal_size(builtin: Builtin, arguments: &[Type], types: &mut Types) -> Result<Overload, String> {
    let element = builtin.suffix.element.unwrap_or(Scalar::Int);
    let result = Type::numeric(element, builtin.suffix.lanes.unwrap_or(1));
    match *arguments {
        [ty @ (Type::Scalar(_) | Type::Vector(..) | Type::Pointer(_))]
            if ty != Type::BOOL && types.size(ty) == types.size(result) =>
        {
            Ok(Overload { builtin, element, parameters: vec![ty], result })
        }
        _ => Err(format!(
            "`{builtin:?}` takes one scalar or vector of {} bytes, not ({})",
            types.size(result),
            types.spell_list(arguments)
        )),
    }
}

/// A vector of three lanes has the size of one of four.
fn reinterpret(call: &mut Call) -> Value {
    let ([mut x], result) = (call.arguments(), call.result_type());
    if call.ty(x).lanes == result.lanes {
        return call.bitcast(x, result);
    }
    if call.ty(x).lanes == 3 {
        x = call.shuffle(x, x, &[0, 1, 2, 2]);
    }
    let padded = call.bitcast(x, result.with_lanes(result.lanes.next_power_of_two()));
    if result.lanes == 3 { call.shuffle(padded, padded, &[0, 1, 2]) } else { padded }
}
