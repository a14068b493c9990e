//! Integer functions.

use ferrocl_ir::BinaryOp::*;
use ferrocl_ir::{self as ir, Condition, Op, UnaryOp, Value};

use super::conversion::saturate;
use super::signature::Pattern::{Doubled, Generic, Unsigned};
use super::signature::{INTEGERS, Signature, over};
use super::{Call, Row, function};
use crate::types::Scalar::{self, Char, Int, Short, UChar, UInt, UShort};

const UNARY: &[Signature] = &[over(INTEGERS, &[Generic], Generic)];
const BINARY: &[Signature] = &[over(INTEGERS, &[Generic, Generic], Generic)];
const TERNARY: &[Signature] = &[over(INTEGERS, &[Generic, Generic, Generic], Generic)];

pub(super) const ROWS: &[Row] = &[
    function(&["abs"], &[over(INTEGERS, &[Generic], Unsigned)], abs),
    function(&["abs_diff"], &[over(INTEGERS, &[Generic, Generic], Unsigned)], abs_diff),
    function(&["add_sat"], BINARY, add_sat),
    function(&["sub_sat"], BINARY, sub_sat),
    function(&["hadd"], BINARY, |call| average(call, And, Add)),
    function(&["rhadd"], BINARY, |call| average(call, Or, Sub)),
    function(&["clz"], UNARY, |call| call.instruction(Op::Unary(UnaryOp::Clz))),
    function(&["ctz"], UNARY, |call| call.instruction(Op::Unary(UnaryOp::Ctz))),
    function(&["popcount"], UNARY, |call| call.instruction(Op::Unary(UnaryOp::Popcount))),
    function(&["rotate"], BINARY, |call| call.instruction(Op::Binary(Rotl))),
    function(&["mul_hi"], BINARY, |call| call.instruction(Op::Binary(call.by_sign(SMulHigh, UMulHigh)))),
    function(&["mad_hi"], TERNARY, |call| multiply_add(call, call.by_sign(SMulHigh, UMulHigh))),
    function(&["mad_sat"], TERNARY, mad_sat),
    function(&["mul24"], &[over(&[Int, UInt], &[Generic, Generic], Generic)], |call| call.instruction(Op::Binary(Mul))),
    function(&["mad24"], &[over(&[Int, UInt], &[Generic, Generic, Generic], Generic)], |call| multiply_add(call, Mul)),
    function(&["upsample"], &[over(&[Int, UInt, Short, UShort, Char, UChar], &[Generic, Unsigned], Doubled)], upsample),
];

pub(super) fn abs(call: &mut Call) -> Value {
    let [x] = call.arguments();
    if !call.element().is_signed() {
        return x;
    }
    let zero = call.int_like(x, 0);
    let negated = call.binary(Sub, zero, x);
    call.binary(SMax, x, negated)
}

fn abs_diff(call: &mut Call) -> Value {
    let [x, y] = call.arguments();
    let [larger, smaller] = call.by_sign([SMax, SMin], [UMax, UMin]).map(|op| call.binary(op, x, y));
    call.binary(Sub, larger, smaller)
}

/// The end of the signed range that has the sign of `x`.
fn signed_limit(call: &mut Call, x: Value) -> Value {
    let (sign, maximum) = (call.sign_mask(x), call.ty(x).scalar.ones() >> 1);
    call.binary_with(Xor, sign, maximum as i64)
}

/// Saturates a sum or difference. It has overflowed if its sign differs from that of `x`, as do the signs of `others`.
fn saturate_signed(call: &mut Call, x: Value, wrapped: Value, others: [Value; 2]) -> Value {
    let (changed, differ) = (call.binary(Xor, x, wrapped), call.binary(Xor, others[0], others[1]));
    let both = call.binary(And, changed, differ);
    let (overflowed, limit) = (call.is_negative(both), signed_limit(call, x));
    call.select(overflowed, limit, wrapped)
}

fn add_unsigned_sat(call: &mut Call, x: Value, y: Value) -> Value {
    let room = call.not(x);
    let addend = call.binary(UMin, y, room);
    call.binary(Add, x, addend)
}

fn add_sat(call: &mut Call) -> Value {
    let [x, y] = call.arguments();
    saturating_sum(call, x, y, call.element().is_signed())
}

pub(super) fn saturating_sum(call: &mut Call, x: Value, y: Value, is_signed: bool) -> Value {
    if !is_signed {
        return add_unsigned_sat(call, x, y);
    }
    let sum = call.binary(Add, x, y);
    saturate_signed(call, x, sum, [y, sum])
}

fn sub_sat(call: &mut Call) -> Value {
    let [x, y] = call.arguments();
    if !call.element().is_signed() {
        let larger = call.binary(UMax, x, y);
        return call.binary(Sub, larger, y);
    }
    let difference = call.binary(Sub, x, y);
    saturate_signed(call, x, difference, [x, y])
}

/// Halves a sum without overflow, since `x + y` is both `2 (x & y) + (x ^ y)` and `2 (x | y) - (x ^ y)`.
fn average(call: &mut Call, merge: ir::BinaryOp, correct: ir::BinaryOp) -> Value {
    let ([x, y], shift) = (call.arguments(), call.by_sign(AShr, LShr));
    let [merged, differing] = [merge, Xor].map(|op| call.binary(op, x, y));
    let half = call.binary_with(shift, differing, 1);
    call.binary(correct, merged, half)
}

fn multiply_add(call: &mut Call, multiply: ir::BinaryOp) -> Value {
    let [x, y, z] = call.arguments();
    let product = call.binary(multiply, x, y);
    call.binary(Add, product, z)
}

fn mad_sat(call: &mut Call) -> Value {
    let element = call.element();
    if element.size() < 8 {
        let wide = if element.size() < 4 { Int } else { Scalar::Long };
        let wide = call.by_sign(wide, wide.to_unsigned());
        let [x, y, z] = call.arguments().map(|narrow| call.resize(narrow, wide.ir(), element.is_signed()));
        let product = call.binary(Mul, x, y);
        let sum = call.binary(Add, product, z);
        return saturate(call, sum, wide, element);
    }
    let [x, y, z] = call.arguments();
    let [low, high] = [Mul, call.by_sign(SMulHigh, UMulHigh)].map(|op| call.binary(op, x, y));
    if !element.is_signed() {
        let (fits, sum) = (call.compare_with(Condition::Eq, high, 0), add_unsigned_sat(call, low, z));
        let maximum = call.int_like(x, -1);
        return call.select(fits, sum, maximum);
    }
    let sum = call.binary(Add, low, z);
    let carried = call.compare(Condition::ULt, sum, low);
    let high_terms = [call.resize(carried, ir::Scalar::I64, false), call.sign_mask(z)];
    let high = high_terms.into_iter().fold(high, |high, term| call.binary(Add, high, term));
    let extension = call.sign_mask(sum);
    let (fits, limit) = (call.compare(Condition::Eq, high, extension), signed_limit(call, high));
    call.select(fits, sum, limit)
}

fn upsample(call: &mut Call) -> Value {
    let (wide, bits) = (call.result_type().scalar, call.element().bits());
    let [high, low] = call.arguments().map(|part| call.resize(part, wide, false));
    let shifted = call.binary_with(Shl, high, bits.into());
    call.binary(Or, shifted, low)
}
