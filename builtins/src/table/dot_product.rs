//! Dot products of four 8-bit integers, given as a vector or packed in a `uint`.

use ferrocl_ir::{self as ir, BinaryOp, Value};

use super::integer::saturating_sum;
use super::signature::Pattern::{self, Fixed};
use super::signature::{INT, Signature, UINT, plain};
use super::{Call, Row, function};
use crate::types::{Scalar, Type};

const EXTENSION: &str = "cl_khr_integer_dot_product";
pub(super) const CHARS: Pattern = Fixed(Type::Vector(Scalar::Char, 4));
pub(super) const UCHARS: Pattern = Fixed(Type::Vector(Scalar::UChar, 4));

const ACCUMULATING: &[Signature] = &[
    plain(&[UCHARS, UCHARS, UINT], UINT),
    plain(&[CHARS, CHARS, INT], INT),
    plain(&[UCHARS, CHARS, INT], INT),
    plain(&[CHARS, UCHARS, INT], INT),
];

/// `dot` itself is in the row of the geometric function.
pub(super) const ROWS: &[Row] = &[
    function(&["dot_acc_sat"], ACCUMULATING, of_vectors).needing(EXTENSION),
    function(&["dot_4x8packed_uu_uint"], &[plain(&[UINT, UINT], UINT)], of_packed).needing(EXTENSION),
    function(
        &["dot_4x8packed_ss_int", "dot_4x8packed_us_int", "dot_4x8packed_su_int"],
        &[plain(&[UINT, UINT], INT)],
        of_packed,
    )
    .needing(EXTENSION),
    function(&["dot_acc_sat_4x8packed_uu_uint"], &[plain(&[UINT, UINT, UINT], UINT)], of_packed).needing(EXTENSION),
    function(
        &["dot_acc_sat_4x8packed_ss_int", "dot_acc_sat_4x8packed_us_int", "dot_acc_sat_4x8packed_su_int"],
        &[plain(&[UINT, UINT, INT], INT)],
        of_packed,
    )
    .needing(EXTENSION),
];

pub(super) fn of_vectors(call: &mut Call) -> Value {
    let parameters = &call.overload.parameters;
    dot(call, [0, 1].map(|index| parameters[index].element() == Some(Scalar::Char)))
}

fn of_packed(call: &mut Call) -> Value {
    let signs = call.name().rsplit('_').nth(1).expect("the name ends in two signs and a type").as_bytes();
    dot(call, [0, 1].map(|index| signs[index] == b's'))
}

fn dot(call: &mut Call, signed: [bool; 2]) -> Value {
    let [x, y] = [0, 1].map(|index| {
        let operand = call.values[index];
        let bytes = call.bitcast(operand, ir::Type::I8.with_lanes(4));
        call.resize(bytes, ir::Scalar::I32, signed[index])
    });
    let products = call.binary(BinaryOp::Mul, x, y);
    let products = call.lanes_of(products);
    let sum = products[1..].iter().fold(products[0], |sum, &product| call.binary(BinaryOp::Add, sum, product));
    call.values.get(2).map_or(sum, |&accumulator| saturating_sum(call, sum, accumulator, signed != [false; 2]))
}
