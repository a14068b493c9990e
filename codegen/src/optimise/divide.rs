//! Replaces integer division by a constant with a multiplication, and by a power of two with a shift.
//!
//! This is Granlund and Montgomery's method (PLDI 1994), with a smaller multiplier where the dividend has a known
//! bound. It runs after folding, which turns signed divisions of numbers that cannot be negative into unsigned ones.
//!
//! ```text
//! q = udiv x, 3    high = umulhigh x, 0xaaaaaaab
//!                  q = lshr high, 1
//! ```

use ferrocl_ir::{BinaryOp, Builder, Flow, Function, Op, UnaryOp, Value};

use super::Facts;
use crate::analysis::powers::powers_of_two;
use crate::edit::{Rewrite, rewrite};

pub fn run(function: &mut Function, facts: Facts) -> bool {
    let has_variable_divisor = |value| division(function, value).is_some_and(|(_, _, y)| !function.op(y).is_constant());
    let powers =
        function.instructions().any(has_variable_divisor).then(|| powers_of_two(function, &Flow::new(function)));
    let mut changed = false;
    rewrite(function, |builder, instruction| {
        use BinaryOp::*;
        let function = &*builder.function;
        let Some((op, x, y)) = division(function, instruction) else { return Rewrite::Keep };
        if powers.as_ref().is_some_and(|powers| powers.contains(y))
            && (matches!(op, UDiv | URem) || facts.bounds.is_nonnegative(function, x))
        {
            changed = true;
            return Rewrite::Replace(by_power_of_two(builder, op, x, y));
        }
        let Some(divisor) = function.as_constant(y).map(|divisor| divisor.max(1)) else { return Rewrite::Keep };
        changed = true;
        let (scalar, most) = (function.ty(x).scalar, facts.bounds.upper(function, x));
        let quotient = match op {
            SDiv | SRem => signed_quotient(builder, x, scalar.signed(divisor)),
            _ => unsigned_quotient(builder, x, divisor, most),
        };
        if matches!(op, SDiv | UDiv) {
            return Rewrite::Replace(quotient);
        }
        let product = builder.binary_with(Mul, quotient, divisor as i64);
        Rewrite::Replace(builder.binary(Sub, x, product))
    });
    changed
}

fn division(function: &Function, instruction: Value) -> Option<(BinaryOp, Value, Value)> {
    use BinaryOp::*;
    match (function.op(instruction), function.args(instruction)) {
        (&Op::Binary(op @ (SDiv | UDiv | SRem | URem)), &[x, y]) => Some((op, x, y)),
        _ => None,
    }
}

/// The dividend is not negative, and the divisor may be zero.
fn by_power_of_two(builder: &mut Builder, op: BinaryOp, x: Value, power: Value) -> Value {
    let power = builder.binary_with(BinaryOp::UMax, power, 1);
    if matches!(op, BinaryOp::SRem | BinaryOp::URem) {
        let low_bits = builder.binary_with(BinaryOp::Sub, power, 1);
        return builder.binary(BinaryOp::And, x, low_bits);
    }
    let shift = builder.unary(UnaryOp::Ctz, power);
    builder.binary(BinaryOp::LShr, x, shift)
}

/// The smallest shift from `least` up, with its multiplier, for which `x * multiplier >> shift` is the quotient of
/// every `x` up to `most`.
fn reciprocal(divisor: u64, most: u64, least: u32) -> Option<(u128, u32)> {
    (least..128).find_map(|shift| {
        let multiplier = (1u128 << shift).div_ceil(divisor.into());
        let error = multiplier * u128::from(divisor) - (1 << shift);
        (error * u128::from(most) < 1 << shift).then_some((multiplier, shift))
    })
}

fn unsigned_quotient(builder: &mut Builder, x: Value, divisor: u64, most: u64) -> Value {
    let scalar = builder.ty(x).scalar;
    let (bits, ones) = (scalar.bits(), u128::from(scalar.ones()));
    if divisor.is_power_of_two() {
        return builder.binary_with(BinaryOp::LShr, x, divisor.ilog2().into());
    }
    let fits_low_half = |&(multiplier, shift): &(u128, u32)| shift < bits && multiplier * u128::from(most) <= ones;
    if let Some((multiplier, shift)) = reciprocal(divisor, most, 0).filter(fits_low_half) {
        let product = builder.binary_with(BinaryOp::Mul, x, multiplier as i64);
        return builder.binary_with(BinaryOp::LShr, product, shift.into());
    }
    if let Some((multiplier, shift)) = reciprocal(divisor, most, bits).filter(|&(multiplier, _)| multiplier <= ones) {
        let high = builder.binary_with(BinaryOp::UMulHigh, x, multiplier as i64);
        return builder.binary_with(BinaryOp::LShr, high, (shift - bits).into());
    }
    // The multiplier needs one bit more than the type has, which an average with `x` supplies.
    let shift = divisor.ilog2() + 1;
    let multiplier = (((1u128 << shift) - u128::from(divisor)) << bits) / u128::from(divisor) + 1;
    let high = builder.binary_with(BinaryOp::UMulHigh, x, multiplier as i64);
    let difference = builder.binary(BinaryOp::Sub, x, high);
    let half = builder.binary_with(BinaryOp::LShr, difference, 1);
    let average = builder.binary(BinaryOp::Add, half, high);
    builder.binary_with(BinaryOp::LShr, average, (shift - 1).into())
}

fn signed_quotient(builder: &mut Builder, x: Value, divisor: i64) -> Value {
    let ty = builder.ty(x);
    let (bits, magnitude) = (ty.scalar.bits(), divisor.unsigned_abs());
    let shift = magnitude.ilog2();
    let sign = builder.binary_with(BinaryOp::AShr, x, (bits - 1).into());
    let quotient = if magnitude.is_power_of_two() {
        let bias = builder.binary_with(BinaryOp::And, sign, (magnitude - 1) as i64);
        let biased = builder.binary(BinaryOp::Add, x, bias);
        builder.binary_with(BinaryOp::AShr, biased, shift.into())
    } else {
        // This multiplier has its top bit set, so a signed product falls short by `x`.
        let multiplier = (1u128 << (bits + shift)) / u128::from(magnitude) + 1;
        let high = builder.binary_with(BinaryOp::SMulHigh, x, multiplier as i64);
        let high = builder.binary(BinaryOp::Add, high, x);
        let floor = builder.binary_with(BinaryOp::AShr, high, shift.into());
        builder.binary(BinaryOp::Sub, floor, sign)
    };
    let zero = builder.int(ty, 0);
    if divisor < 0 { builder.binary(BinaryOp::Sub, zero, quotient) } else { quotient }
}
