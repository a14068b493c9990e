//! Counting, reversing and rotating the bits of an integer.

use ferrocl_ir::BinaryOp::{Add, And, Rotl, Sub, Xor};
use ferrocl_ir::{self as ir, Condition, Op, UnaryOp, Value};

use crate::table::bits::reverse;
use crate::table::gnu::count;
use crate::table::signature::Pattern::Generic;
use crate::table::signature::{INT, INTEGERS, Signature, scalars};
use crate::table::{Call, Row, function};
use crate::types::Scalar::{UChar, UInt, ULong, UShort};

const OF_SHORT: &[Signature] = &[scalars(&[UShort], &[Generic], INT)];
const OF_INT: &[Signature] = &[scalars(&[UInt], &[Generic], INT)];
const OF_LONG: &[Signature] = &[scalars(&[ULong], &[Generic], INT)];
const OF_ANY: Signature = scalars(INTEGERS, &[Generic], INT);
/// The second argument is the result for zero.
const WITH_FALLBACK: &[Signature] = &[OF_ANY, scalars(INTEGERS, &[Generic, INT], INT)];

pub(super) const COUNTS: &[Row] = &[
    function(&["__builtin_clzs"], OF_SHORT, |call| count(call, UnaryOp::Clz)),
    function(&["__builtin_ctzs"], OF_SHORT, |call| count(call, UnaryOp::Ctz)),
    function(&["__builtin_clzg"], WITH_FALLBACK, |call| count_or_fall_back(call, UnaryOp::Clz)),
    function(&["__builtin_ctzg"], WITH_FALLBACK, |call| count_or_fall_back(call, UnaryOp::Ctz)),
    function(&["__builtin_popcountg"], &[OF_ANY], |call| count(call, UnaryOp::Popcount)),
    function(&["__builtin_ffs"], OF_INT, first_set),
    function(&["__builtin_ffsl", "__builtin_ffsll"], OF_LONG, first_set),
    function(&["__builtin_parity"], OF_INT, parity),
    function(&["__builtin_parityl", "__builtin_parityll"], OF_LONG, parity),
    function(&["__builtin_clrsb"], OF_INT, redundant_sign_bits),
    function(&["__builtin_clrsbl", "__builtin_clrsbll"], OF_LONG, redundant_sign_bits),
];

/// A row for each width, which ends the name.
macro_rules! for_each_width {
    ($name:literal, $parameters:expr, $lower:expr) => {
        &[
            function(&[concat!($name, "8")], &[scalars(&[UChar], $parameters, Generic)], $lower),
            function(&[concat!($name, "16")], &[scalars(&[UShort], $parameters, Generic)], $lower),
            function(&[concat!($name, "32")], &[scalars(&[UInt], $parameters, Generic)], $lower),
            function(&[concat!($name, "64")], &[scalars(&[ULong], $parameters, Generic)], $lower),
        ]
    };
}

pub(super) const REVERSALS: &[Row] = for_each_width!("__builtin_bitreverse", &[Generic], reverse);
pub(super) const LEFT_ROTATIONS: &[Row] =
    for_each_width!("__builtin_rotateleft", &[Generic, Generic], |call| call.instruction(Op::Binary(Rotl)));
pub(super) const RIGHT_ROTATIONS: &[Row] = for_each_width!("__builtin_rotateright", &[Generic, Generic], rotate_right);

fn unless_zero(call: &mut Call, usual: Value, for_zero: Value) -> Value {
    let [x] = call.arguments();
    let is_zero = call.compare_with(Condition::Eq, x, 0);
    call.select(is_zero, for_zero, usual)
}

fn count_or_fall_back(call: &mut Call, op: UnaryOp) -> Value {
    let counted = count(call, op);
    call.values.get(1).map_or(counted, |&fallback| unless_zero(call, counted, fallback))
}

fn first_set(call: &mut Call) -> Value {
    let below = count(call, UnaryOp::Ctz);
    let (position, zero) = (call.binary_with(Add, below, 1), call.int_like(below, 0));
    unless_zero(call, position, zero)
}

fn parity(call: &mut Call) -> Value {
    let ones = count(call, UnaryOp::Popcount);
    call.binary_with(And, ones, 1)
}

fn redundant_sign_bits(call: &mut Call) -> Value {
    let [x] = call.arguments();
    let sign = call.sign_mask(x);
    let positive = call.binary(Xor, x, sign);
    let leading = call.unary(UnaryOp::Clz, positive);
    let leading = call.resize(leading, ir::Scalar::I32, false);
    call.binary_with(Sub, leading, 1)
}

fn rotate_right(call: &mut Call) -> Value {
    let [x, distance] = call.arguments();
    let zero = call.int_like(distance, 0);
    let opposite = call.binary(Sub, zero, distance);
    call.binary(Rotl, x, opposite)
}
