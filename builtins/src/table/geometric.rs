//! Geometric functions.
//!
//! A length comes from the plain sum of squares. Only if that has overflowed or lost digits to underflow is the
//! vector scaled and summed again.

use ferrocl_ir::BinaryOp::{And, FDiv, FMul, FSub};
use ferrocl_ir::Condition::{FEq, FLe, FLt};
use ferrocl_ir::{self as ir, UnaryOp, Value};

use super::dot_product::{self, CHARS, UCHARS};
use super::signature::Pattern::{self, Element, Generic};
use super::signature::{FLOATS, INT, Signature, UINT, over, plain};
use super::{Call, Row, function};

const fn of_points(parameters: &'static [Pattern], result: Pattern) -> Signature {
    over(FLOATS, parameters, result).with_lanes(&[1, 2, 3, 4])
}

const DOT: &[Signature] = &[
    of_points(&[Generic, Generic], Element),
    plain(&[UCHARS, UCHARS], UINT),
    plain(&[CHARS, CHARS], INT),
    plain(&[UCHARS, CHARS], INT),
    plain(&[CHARS, UCHARS], INT),
];

pub(super) const ROWS: &[Row] = &[
    function(&["dot"], DOT, |call| match call.element().is_float() {
        true => call.widened(|call, [x, y]| dot(call, x, y)),
        false => dot_product::of_vectors(call),
    }),
    function(&["cross"], &[of_points(&[Generic, Generic], Generic).with_lanes(&[3, 4])], |call| call.widened(cross)),
    function(&["length", "fast_length"], &[of_points(&[Generic], Element)], |call| call.widened(length)),
    function(&["distance", "fast_distance"], &[of_points(&[Generic, Generic], Element)], |call| call.widened(distance)),
    function(&["normalize", "fast_normalize"], &[of_points(&[Generic], Generic)], |call| call.widened(normalize)),
];

/// Powers of two for one precision.
struct Scaling {
    /// The least sum of squares in which underflow does not show.
    least_safe: i32,
    up: i32,
    down: i32,
}

impl Scaling {
    fn of(ty: ir::Type) -> Self {
        match ty.scalar {
            ir::Scalar::F32 => Self { least_safe: -102, up: 100, down: -66 },
            _ => Self { least_safe: -969, up: 700, down: -514 },
        }
    }
}

fn is_fast(call: &Call) -> bool {
    call.overload.builtin.relaxed || call.name().starts_with("fast_")
}

fn dot(call: &mut Call, x: Value, y: Value) -> Value {
    let (x, y) = (call.lanes_of(x), call.lanes_of(y));
    let first = call.binary(FMul, x[0], y[0]);
    x.into_iter().zip(y).skip(1).fold(first, |sum, (x, y)| call.mul_add(x, y, sum))
}

/// Nothing is fused, so that the product of parallel vectors is exactly zero.
fn cross(call: &mut Call, [x, y]: [Value; 2]) -> Value {
    let (x, y) = (call.lanes_of(x), call.lanes_of(y));
    let mut lanes = vec![call.float_like(x[0], 0.0); x.len()];
    for (lane, (i, j)) in lanes.iter_mut().zip([(1, 2), (2, 0), (0, 1)]) {
        let (left, right) = (call.binary(FMul, x[i], y[j]), call.binary(FMul, x[j], y[i]));
        *lane = call.binary(FSub, left, right);
    }
    call.build(&lanes)
}

fn times(call: &mut Call, vector: Value, factor: Value) -> Value {
    let lanes = call.ty(vector).lanes;
    let factor = call.splat(factor, lanes);
    call.binary(FMul, vector, factor)
}

fn is_safe(call: &mut Call, squares: Value) -> Value {
    let least = 2_f64.powi(Scaling::of(call.ty(squares)).least_safe);
    let least = call.float_like(squares, least);
    let (large_enough, finite) = (call.compare(FLe, least, squares), call.compare_float(FLt, squares, f64::INFINITY));
    call.binary(And, large_enough, finite)
}

/// The factor that makes a vector safe whose sum of `squares` is not, raised to the power `sign`.
fn rescaling(call: &mut Call, squares: Value, sign: i32) -> Value {
    let Scaling { up, down, .. } = Scaling::of(call.ty(squares));
    let [up, down] = [up, down].map(|exponent| call.float_like(squares, 2_f64.powi(sign * exponent)));
    let is_small = call.compare_float(FLt, squares, 1.0);
    call.select(is_small, up, down)
}

fn length(call: &mut Call, [vector]: [Value; 1]) -> Value {
    if !call.ty(vector).is_vector() {
        return call.unary(UnaryOp::FAbs, vector);
    }
    let squares = dot(call, vector, vector);
    let length = call.unary(UnaryOp::Sqrt, squares);
    if is_fast(call) {
        return length;
    }
    let is_safe = is_safe(call, squares);
    let [length] = call.unless(is_safe, [length], |call| {
        let [factor, inverse] = [1, -1].map(|sign| rescaling(call, squares, sign));
        let scaled = times(call, vector, factor);
        let squares = dot(call, scaled, scaled);
        let length = call.unary(UnaryOp::Sqrt, squares);
        [call.binary(FMul, length, inverse)]
    });
    length
}

fn distance(call: &mut Call, [x, y]: [Value; 2]) -> Value {
    let difference = call.binary(FSub, x, y);
    length(call, [difference])
}

fn normalize(call: &mut Call, [vector]: [Value; 1]) -> Value {
    let squares = dot(call, vector, vector);
    let [vector, squares] = if is_fast(call) {
        [vector, one_for_zero(call, squares)]
    } else {
        let is_safe = is_safe(call, squares);
        call.unless(is_safe, [vector, squares], |call| {
            let vector = safe_direction(call, vector, squares);
            let squares = dot(call, vector, vector);
            [vector, one_for_zero(call, squares)]
        })
    };
    let (one, length) = (call.float_like(squares, 1.0), call.unary(UnaryOp::Sqrt, squares));
    let inverse = call.binary(FDiv, one, length);
    times(call, vector, inverse)
}

/// Leaves the zero vector as it is.
fn one_for_zero(call: &mut Call, squares: Value) -> Value {
    let (is_zero, one) = (call.compare_float(FEq, squares, 0.0), call.float_like(squares, 1.0));
    call.select(is_zero, one, squares)
}

/// A vector in the same direction whose squares are safe to sum. Beside an infinite lane, finite ones count as zero.
fn safe_direction(call: &mut Call, vector: Value, squares: Value) -> Value {
    let factor = rescaling(call, squares, 1);
    let scaled = times(call, vector, factor);
    let squares = dot(call, scaled, scaled);
    let has_infinity = call.compare_float(FEq, squares, f64::INFINITY);
    let [one, minus_one] = [1.0, -1.0].map(|number| call.float_like(vector, number));
    let (is_negative, is_infinite) = (call.compare_float(FLt, vector, 0.0), call.is_infinite(vector));
    let (unit, zero) = (call.select(is_negative, minus_one, one), call.scale(vector, 0.0));
    let limit = call.select(is_infinite, unit, zero);
    call.select(has_infinity, limit, scaled)
}
