//! Extended bit operations: fields, and reversal.

use ferrocl_ir::BinaryOp::{self, *};
use ferrocl_ir::{Condition, Value};

use super::signature::Pattern::{Generic, Signed, Unsigned};
use super::signature::{INTEGERS, UINT, over};
use super::{Call, Row, function};

const EXTENSION: &str = "cl_khr_extended_bit_ops";

pub(super) const ROWS: &[Row] = &[
    function(&["bitfield_insert"], &[over(INTEGERS, &[Generic, Generic, UINT, UINT], Generic)], insert)
        .needing(EXTENSION),
    function(&["bitfield_extract_signed"], &[over(INTEGERS, &[Generic, UINT, UINT], Signed)], |call| {
        extract(call, AShr)
    })
    .needing(EXTENSION),
    function(&["bitfield_extract_unsigned"], &[over(INTEGERS, &[Generic, UINT, UINT], Unsigned)], |call| {
        extract(call, LShr)
    })
    .needing(EXTENSION),
    function(&["bit_reverse"], &[over(INTEGERS, &[Generic], Generic)], reverse).needing(EXTENSION),
];

/// A shift by the width would be one by nothing, so a field of no bits is a case of its own.
struct Field {
    offset: Value,
    /// The number of bits that are not in it.
    others: Value,
    is_empty: Value,
}

/// The field that the last two arguments give, in the type of the first.
fn field(call: &mut Call) -> Field {
    let [base, .., offset, count] = *call.values else { unreachable!("a field has an offset and a count") };
    let ty = call.ty(base);
    let [offset, count] = [offset, count].map(|number| {
        let resized = call.resize(number, ty.scalar, false);
        call.splat(resized, ty.lanes)
    });
    let width = call.int(ty, ty.scalar.bits().into());
    Field { offset, others: call.binary(Sub, width, count), is_empty: call.compare_with(Condition::Eq, count, 0) }
}

fn insert(call: &mut Call) -> Value {
    let ([base, inserted], Field { offset, others, is_empty }) = (call.arguments(), field(call));
    let ones = call.int_like(base, -1);
    let low_mask = call.binary(LShr, ones, others);
    let [mask, moved] = [low_mask, inserted].map(|bits| call.binary(Shl, bits, offset));
    let differing = call.binary(Xor, base, moved);
    let flipped = call.binary(And, differing, mask);
    let result = call.binary(Xor, base, flipped);
    call.select(is_empty, base, result)
}

fn extract(call: &mut Call, shift: BinaryOp) -> Value {
    let ([base], Field { offset, others, is_empty }) = (call.arguments(), field(call));
    let above = call.binary(Sub, others, offset);
    let at_top = call.binary(Shl, base, above);
    let (result, zero) = (call.binary(shift, at_top, others), call.int_like(base, 0));
    call.select(is_empty, zero, result)
}

/// Swaps neighbouring bits, then pairs, and so on up to halves.
pub(super) fn reverse(call: &mut Call) -> Value {
    let [x] = call.arguments();
    (0..call.element().bits().ilog2()).map(|step| 1 << step).fold(x, |x, run: i64| {
        let lower_runs = (u64::MAX / ((1 << run) + 1)) as i64;
        let (low, shifted) = (call.binary_with(And, x, lower_runs), call.binary_with(LShr, x, run));
        let (raised, lowered) = (call.binary_with(Shl, low, run), call.binary_with(And, shifted, lower_runs));
        call.binary(Or, raised, lowered)
    })
}
