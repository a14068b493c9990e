//! GNU C's functions on the bits of an integer. Unlike GNU C's, they are defined for zero.

use ferrocl_ir::BinaryOp::{And, LShr, Or, Rotl, Shl};
use ferrocl_ir::{self as ir, UnaryOp, Value};

use super::signature::Pattern::Fixed;
use super::signature::{INT, SIZE, Signature, UINT, plain};
use super::{Call, Row, function};
use crate::types::{Scalar, Type};

const OF_INT: &[Signature] = &[plain(&[UINT], INT)];
const OF_LONG: &[Signature] = &[plain(&[SIZE], INT)];
const USHORT: Type = Type::Scalar(Scalar::UShort);

pub(super) const ROWS: &[Row] = &[
    function(&["__builtin_clz"], OF_INT, |call| count(call, UnaryOp::Clz)),
    function(&["__builtin_clzl", "__builtin_clzll"], OF_LONG, |call| count(call, UnaryOp::Clz)),
    function(&["__builtin_ctz"], OF_INT, |call| count(call, UnaryOp::Ctz)),
    function(&["__builtin_ctzl", "__builtin_ctzll"], OF_LONG, |call| count(call, UnaryOp::Ctz)),
    function(&["__builtin_popcount"], OF_INT, |call| count(call, UnaryOp::Popcount)),
    function(&["__builtin_popcountl", "__builtin_popcountll"], OF_LONG, |call| count(call, UnaryOp::Popcount)),
    function(&["__builtin_bswap16"], &[plain(&[Fixed(USHORT)], Fixed(USHORT))], swap_bytes),
    function(&["__builtin_bswap32"], &[plain(&[UINT], UINT)], swap_bytes),
    function(&["__builtin_bswap64"], &[plain(&[SIZE], SIZE)], swap_bytes),
];

pub(super) fn count(call: &mut Call, op: UnaryOp) -> Value {
    let [x] = call.arguments();
    let count = call.unary(op, x);
    call.resize(count, ir::Scalar::I32, false)
}

/// Exchanges neighbouring bytes, then neighbouring pairs of them, and at last the two halves.
fn swap_bytes(call: &mut Call) -> Value {
    let [mut x] = call.arguments();
    let half = i64::from(call.ty(x).scalar.bits() / 2);
    for (distance, mask) in [(8, 0x00ff_00ff_00ff_00ff), (16, 0x0000_ffff_0000_ffff)] {
        if distance < half {
            let (lower, upper) = (call.binary_with(And, x, mask), call.binary_with(LShr, x, distance));
            let (raised, lowered) = (call.binary_with(Shl, lower, distance), call.binary_with(And, upper, mask));
            x = call.binary(Or, raised, lowered);
        }
    }
    call.binary_with(Rotl, x, half)
}
