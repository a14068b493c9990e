//! Common functions, with the integer forms of `min`, `max` and `clamp`.

use ferrocl_ir::BinaryOp::{FDiv, FMul, FSub, SMax, SMin, UMax, UMin};
use ferrocl_ir::Condition::{FEq, FLt};
use ferrocl_ir::Value;

use super::math::{BINARY, TERNARY, UNARY, fmax, fmin};
use super::signature::Pattern::Generic;
use super::signature::{NUMBERS, over};
use super::{Call, Row, function};

pub(super) const ROWS: &[Row] = &[
    function(&["min", "max"], &[over(NUMBERS, &[Generic, Generic], Generic)], extreme),
    function(&["clamp"], &[over(NUMBERS, &[Generic, Generic, Generic], Generic)], |call| clamp(call, call.arguments())),
    function(&["degrees"], UNARY, |call| call.widened(|call, [x]| call.scale(x, 1_f64.to_degrees()))),
    function(&["radians"], UNARY, |call| call.widened(|call, [x]| call.scale(x, 1_f64.to_radians()))),
    function(&["mix"], TERNARY, |call| call.widened(mix)),
    function(&["step"], BINARY, step),
    function(&["smoothstep"], TERNARY, |call| call.widened(smoothstep)),
    function(&["sign"], UNARY, sign),
];

pub(super) fn extreme(call: &mut Call) -> Value {
    let [x, y] = call.arguments();
    let is_max = call.name().ends_with("max");
    if call.element().is_float() {
        let y_wins = if is_max { call.compare(FLt, x, y) } else { call.compare(FLt, y, x) };
        return call.select(y_wins, y, x);
    }
    let op = if is_max { call.by_sign(SMax, UMax) } else { call.by_sign(SMin, UMin) };
    call.binary(op, x, y)
}

fn clamp(call: &mut Call, [x, low, high]: [Value; 3]) -> Value {
    if call.element().is_float() {
        let raised = fmax(call, x, low);
        return fmin(call, raised, high);
    }
    let (max, min) = call.by_sign((SMax, SMin), (UMax, UMin));
    let raised = call.binary(max, x, low);
    call.binary(min, raised, high)
}

fn mix(call: &mut Call, [x, y, blend]: [Value; 3]) -> Value {
    let difference = call.binary(FSub, y, x);
    call.mul_add(difference, blend, x)
}

fn step(call: &mut Call) -> Value {
    let [edge, x] = call.arguments();
    let [zero, one] = [0.0, 1.0].map(|number| call.float_like(x, number));
    let below = call.compare(FLt, x, edge);
    call.select(below, zero, one)
}

fn smoothstep(call: &mut Call, [low, high, x]: [Value; 3]) -> Value {
    let [zero, one, minus_two, three] = [0.0, 1.0, -2.0, 3.0].map(|number| call.float_like(x, number));
    let [distance, width] = [x, high].map(|point| call.binary(FSub, point, low));
    let ratio = call.binary(FDiv, distance, width);
    let t = clamp(call, [ratio, zero, one]);
    let (square, slope) = (call.binary(FMul, t, t), call.mul_add(t, minus_two, three));
    call.binary(FMul, square, slope)
}

/// A zero keeps its sign, and a NaN gives zero.
fn sign(call: &mut Call) -> Value {
    let [x] = call.arguments();
    let [zero, one, minus_one] = [0.0, 1.0, -1.0].map(|number| call.float_like(x, number));
    [(FEq, x, zero, x), (FLt, zero, x, one), (FLt, x, zero, minus_one)].into_iter().fold(
        zero,
        |otherwise, (condition, left, right, sign)| {
            let holds = call.compare(condition, left, right);
            call.select(holds, sign, otherwise)
        },
    )
}
