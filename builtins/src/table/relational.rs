//! Relational functions, and those that choose bits or lanes.

use ferrocl_ir::BinaryOp::{self, And, Or, Xor};
use ferrocl_ir::Condition::{self, FEq, FLe, FLt, FNe};
use ferrocl_ir::{self as ir, Op, UnaryOp, Value};

use super::signature::Pattern::{Generic, ShuffleMask, Shuffled, Signed, Truth, Unsigned};
use super::signature::{FLOATS, INT, INTEGERS, NUMBERS, Signature, over};
use super::{Call, Row, function};
use crate::types::Scalar;

const TEST: &[Signature] = &[over(FLOATS, &[Generic], Truth)];
const COMPARISON: &[Signature] = &[over(FLOATS, &[Generic, Generic], Truth)];
const SELECT: &[Signature] =
    &[over(NUMBERS, &[Generic, Generic, Signed], Generic), over(NUMBERS, &[Generic, Generic, Unsigned], Generic)];
const SHUFFLED_LANES: &[u8] = &[2, 4, 8, 16];

pub(super) const ROWS: &[Row] = &[
    function(&["isequal"], COMPARISON, |call| comparison(call, FEq, [0, 1])),
    function(&["isnotequal"], COMPARISON, |call| comparison(call, FNe, [0, 1])),
    function(&["isless"], COMPARISON, |call| comparison(call, FLt, [0, 1])),
    function(&["islessequal"], COMPARISON, |call| comparison(call, FLe, [0, 1])),
    function(&["isgreater"], COMPARISON, |call| comparison(call, FLt, [1, 0])),
    function(&["isgreaterequal"], COMPARISON, |call| comparison(call, FLe, [1, 0])),
    function(&["islessgreater"], COMPARISON, |call| two_comparisons(call, FLt, [0, 1], Or, [1, 0])),
    function(&["isordered"], COMPARISON, |call| two_comparisons(call, FEq, [0, 0], And, [1, 1])),
    function(&["isunordered"], COMPARISON, |call| two_comparisons(call, FNe, [0, 0], Or, [1, 1])),
    function(&["isnan"], TEST, |call| comparison(call, FNe, [0, 0])),
    function(&["isinf"], TEST, |call| test(call, |call, x| call.is_infinite(x))),
    function(&["isfinite"], TEST, |call| test(call, is_finite)),
    function(&["isnormal"], TEST, |call| test(call, is_normal)),
    function(&["signbit"], TEST, |call| test(call, has_sign_bit)),
    function(&["any"], &[over(INTEGERS, &[Generic], INT)], |call| reduce_signs(call, Or)),
    function(&["all"], &[over(INTEGERS, &[Generic], INT)], |call| reduce_signs(call, And)),
    function(&["select"], SELECT, select),
    function(&["bitselect"], &[over(NUMBERS, &[Generic, Generic, Generic], Generic)], bitselect),
    function(&["shuffle"], &[over(NUMBERS, &[Generic, ShuffleMask], Shuffled).with_lanes(SHUFFLED_LANES)], shuffle),
    function(
        &["shuffle2"],
        &[over(NUMBERS, &[Generic, Generic, ShuffleMask], Shuffled).with_lanes(SHUFFLED_LANES)],
        shuffle,
    ),
];

/// True is 1 in a scalar and -1 in a vector.
fn truth(call: &mut Call, holds: Value) -> Value {
    let ty = call.result_type();
    call.resize(holds, ty.scalar, ty.is_vector())
}

/// Compares the arguments at two positions.
fn compare(call: &mut Call, condition: Condition, positions: [usize; 2]) -> Value {
    let [x, y] = positions.map(|position| call.values[position]);
    call.compare(condition, x, y)
}

fn comparison(call: &mut Call, condition: Condition, positions: [usize; 2]) -> Value {
    let holds = compare(call, condition, positions);
    truth(call, holds)
}

fn two_comparisons(
    call: &mut Call,
    condition: Condition,
    first: [usize; 2],
    join: BinaryOp,
    second: [usize; 2],
) -> Value {
    let [first, second] = [first, second].map(|positions| compare(call, condition, positions));
    let holds = call.binary(join, first, second);
    truth(call, holds)
}

fn test(call: &mut Call, predicate: fn(&mut Call, Value) -> Value) -> Value {
    let holds = predicate(call, call.values[0]);
    truth(call, holds)
}

fn is_finite(call: &mut Call, x: Value) -> Value {
    let magnitude = call.unary(UnaryOp::FAbs, x);
    call.compare_float(FLt, magnitude, f64::INFINITY)
}

pub(super) fn is_normal(call: &mut Call, x: Value) -> Value {
    let least = match call.element() {
        Scalar::Half => half::f16::MIN_POSITIVE.into(),
        Scalar::Float => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    let (least, magnitude) = (call.float_like(x, least), call.unary(UnaryOp::FAbs, x));
    let (large_enough, finite) = (call.compare(FLe, least, magnitude), is_finite(call, x));
    call.binary(And, large_enough, finite)
}

fn has_sign_bit(call: &mut Call, x: Value) -> Value {
    let bits = call.bits_of(x);
    call.is_negative(bits)
}

fn reduce_signs(call: &mut Call, join: BinaryOp) -> Value {
    let [x] = call.arguments();
    let lanes = call.lanes_of(x);
    let joined = lanes[1..].iter().fold(lanes[0], |joined, &lane| call.binary(join, joined, lane));
    let holds = call.is_negative(joined);
    truth(call, holds)
}

fn select(call: &mut Call) -> Value {
    let [if_clear, if_set, choice] = call.arguments();
    let is_set = if call.ty(choice).is_vector() {
        call.is_negative(choice)
    } else {
        call.compare_with(Condition::Ne, choice, 0)
    };
    call.select(is_set, if_set, if_clear)
}

fn bitselect(call: &mut Call) -> Value {
    let [if_clear, if_set, choice] = call.arguments().map(|argument| call.bits_of(argument));
    let differing = call.binary(Xor, if_clear, if_set);
    let flipped = call.binary(And, differing, choice);
    let (chosen, ty) = (call.binary(Xor, if_clear, flipped), call.result_type());
    call.bitcast(chosen, ty)
}

fn shuffle(call: &mut Call) -> Value {
    let [ref sources @ .., mask] = *call.values else { unreachable!("a shuffle takes a mask") };
    let ty = call.ty(sources[0]);
    let last_lane = ty.lanes * sources.len() as u16 - 1;
    if *call.function.op(mask) == Op::Build {
        let constant = |&lane: &Value| Some(call.function.as_constant(lane)? as u16 & last_lane);
        if let Some(lanes) = call.function.args(mask).iter().map(constant).collect::<Option<Vec<_>>>() {
            return call.shuffle(sources[0], sources[sources.len() - 1], &lanes);
        }
    }
    let table = call.function.add_slot(u64::from(ty.bytes()) * sources.len() as u64, ty.bytes());
    let table = call.slot_address(table);
    for (position, &source) in (0..).zip(sources) {
        let address = call.offset(table, position * i64::from(ty.bytes()));
        call.store(address, source);
    }
    let indices = call.binary_with(And, mask, last_lane.into());
    let mut lanes = call.lanes_of(indices);
    for lane in &mut lanes {
        let index = call.resize(*lane, ir::Scalar::I64, false);
        let address = call.index(table, index, ty.scalar.bytes());
        *lane = call.load(ty.lane(), address);
    }
    call.build(&lanes)
}
