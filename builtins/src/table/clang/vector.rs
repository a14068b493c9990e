//! Functions of each component of a vector that differ from OpenCL's own, and functions of all its components.

use ferrocl_ir::{Op, UnaryOp, Value};

use crate::table::bits::reverse;
use crate::table::common::extreme;
use crate::table::integer::abs;
use crate::table::math::{fmax, fmin};
use crate::table::signature::Pattern::{Element, Generic};
use crate::table::signature::{INTEGERS, NUMBERS, Signature, over};
use crate::table::suffix::Operation::{Add, And, Max, Min, Mul, Or, Xor};
use crate::table::suffix::Suffixes;
use crate::table::{Call, Row, function};
use crate::types::VECTOR_LANES;

const BINARY: &[Signature] = &[over(NUMBERS, &[Generic, Generic], Generic)];

pub(super) const ROWS: &[Row] = &[
    function(&["__builtin_elementwise_abs"], &[over(NUMBERS, &[Generic], Generic)], |call| {
        if call.element().is_float() { call.instruction(Op::Unary(UnaryOp::FAbs)) } else { abs(call) }
    }),
    function(&["__builtin_elementwise_min"], BINARY, |call| extreme_number(call, fmin)),
    function(&["__builtin_elementwise_max"], BINARY, |call| extreme_number(call, fmax)),
    function(&["__builtin_elementwise_bitreverse"], &[over(INTEGERS, &[Generic], Generic)], reverse),
    function(&["__builtin_reduce_"], &[over(INTEGERS, &[Generic], Element).with_lanes(&VECTOR_LANES)], reduce)
        .with_suffixes(Suffixes::Operation(&[Add, Mul, And, Or, Xor])),
    function(&["__builtin_reduce_"], &[over(NUMBERS, &[Generic], Element).with_lanes(&VECTOR_LANES)], reduce)
        .with_suffixes(Suffixes::Operation(&[Min, Max])),
];

fn extreme_number(call: &mut Call, of_floats: fn(&mut Call, Value, Value) -> Value) -> Value {
    let [x, y] = call.arguments();
    if call.element().is_float() { of_floats(call, x, y) } else { extreme(call) }
}

fn reduce(call: &mut Call) -> Value {
    let ([vector], combiner) = (call.arguments(), call.combiner());
    let lanes = call.lanes_of(vector);
    lanes[1..].iter().fold(lanes[0], |combined, &lane| combiner.emit(call, combined, lane))
}
