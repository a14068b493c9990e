//! Math functions. Most are calls of `__<name>_f32` or `__<name>_f64` in the library; `half` goes through `float`.

use ferrocl_ir::{self as ir, CastOp, Condition, Op, UnaryOp, Value};

use super::signature::Pattern::{Generic, LanesOf, Out, Unsigned};
use super::signature::{FLOATS, Pattern, Signature, WRITABLE, over};
use super::{Call, Row, function};
use crate::types::Scalar;

const INTS: Pattern = LanesOf(Scalar::Int);

pub(super) const UNARY: &[Signature] = &[over(FLOATS, &[Generic], Generic)];
pub(super) const BINARY: &[Signature] = &[over(FLOATS, &[Generic, Generic], Generic)];
pub(super) const TERNARY: &[Signature] = &[over(FLOATS, &[Generic, Generic, Generic], Generic)];
const STORING: &[Signature] = &[over(FLOATS, &[Generic, Out(&Generic, WRITABLE)], Generic)];
const STORING_INTS: &[Signature] = &[over(FLOATS, &[Generic, Out(&INTS, WRITABLE)], Generic)];
const SINGLE_UNARY: &[Signature] = &[over(&[Scalar::Float], &[Generic], Generic)];
const SINGLE_BINARY: &[Signature] = &[over(&[Scalar::Float], &[Generic, Generic], Generic)];

#[rustfmt::skip]
const UNARY_NAMES: &[&str] = &[
    "acos", "acosh", "acospi", "asin", "asinh", "asinpi", "atan", "atanh", "atanpi", "cbrt", "cos", "cosh", "cospi",
    "erf", "erfc", "exp", "exp2", "exp10", "expm1", "lgamma", "log", "log2", "log10", "log1p", "logb", "round", "rsqrt",
    "sin", "sinh", "sinpi", "tan", "tanh", "tanpi", "tgamma",
];
#[rustfmt::skip]
const BINARY_NAMES: &[&str] = &[
    "atan2", "atan2pi", "copysign", "fdim", "fmod", "hypot", "maxmag", "minmag", "nextafter", "remainder",
];
#[rustfmt::skip]
const NATIVE_NAMES: &[&str] = &[
    "native_cos", "native_exp", "native_exp2", "native_exp10", "native_log", "native_log2", "native_log10",
    "native_recip", "native_rsqrt", "native_sin", "native_sqrt", "native_tan",
];
#[rustfmt::skip]
const HALF_NAMES: &[&str] = &[
    "half_cos", "half_exp", "half_exp2", "half_exp10", "half_log", "half_log2", "half_log10", "half_recip",
    "half_rsqrt", "half_sin", "half_sqrt", "half_tan",
];

pub(super) const ROWS: &[Row] = &[
    function(&["sqrt"], UNARY, |call| call.instruction(Op::Unary(UnaryOp::Sqrt))),
    function(&["fabs"], UNARY, |call| call.instruction(Op::Unary(UnaryOp::FAbs))),
    function(&["floor"], UNARY, |call| call.instruction(Op::Unary(UnaryOp::Floor))),
    function(&["ceil"], UNARY, |call| call.instruction(Op::Unary(UnaryOp::Ceil))),
    function(&["trunc"], UNARY, |call| call.instruction(Op::Unary(UnaryOp::Trunc))),
    function(&["rint"], UNARY, |call| call.instruction(Op::Unary(UnaryOp::Rint))),
    function(&["mad"], TERNARY, |call| call.instruction(Op::MulAdd)),
    function(&["fma"], TERNARY, |call| match call.element() {
        Scalar::Half => same_name(call),
        _ => call.instruction(Op::Fma),
    }),
    function(&["fmin"], BINARY, |call| fmin(call, call.values[0], call.values[1])),
    function(&["fmax"], BINARY, |call| fmax(call, call.values[0], call.values[1])),
    function(UNARY_NAMES, UNARY, same_name),
    function(BINARY_NAMES, BINARY, same_name),
    function(&["pow", "powr"], BINARY, |call| match call.element() {
        Scalar::Float if call.overload.builtin.relaxed => {
            library(call, &format!("relaxed_{}", call.name()), call.values, call.result_type())
        }
        _ => same_name(call),
    }),
    function(&["ldexp", "pown", "rootn"], &[over(FLOATS, &[Generic, INTS], Generic)], same_name),
    function(&["ilogb"], &[over(FLOATS, &[Generic], INTS)], same_name),
    function(&["nan"], &[over(FLOATS, &[Unsigned], Generic)], same_name),
    function(NATIVE_NAMES, SINGLE_UNARY, same_name),
    function(&["native_divide", "native_powr"], SINGLE_BINARY, same_name),
    function(HALF_NAMES, SINGLE_UNARY, half_precision),
    function(&["half_divide", "half_powr"], SINGLE_BINARY, half_precision),
    function(&["sincos"], STORING, |call| two_results(call, "sin", "cos")),
    function(&["fract"], STORING, |call| split(call, UnaryOp::Floor)),
    function(&["modf"], STORING, |call| split(call, UnaryOp::Trunc)),
    function(&["frexp"], STORING_INTS, |call| two_results(call, "frexp", "frexp_exponent")),
    function(&["lgamma_r"], STORING_INTS, |call| two_results(call, "lgamma", "lgamma_sign")),
    function(&["remquo"], &[over(FLOATS, &[Generic, Generic, Out(&INTS, WRITABLE)], Generic)], |call| {
        two_results(call, "remainder", "remquo_quotient")
    }),
];

fn library(call: &mut Call, name: &str, arguments: &[Value], result: ir::Type) -> Value {
    let precision = match call.element() {
        Scalar::Double => "f64",
        Scalar::Half if matches!(name, "fma" | "fract" | "nan" | "nextafter") => "f16",
        Scalar::Half => {
            let arguments: Vec<_> = arguments.iter().map(|&argument| call.widen_half(argument)).collect();
            let wide = if result.scalar.is_float() { result.with_scalar(ir::Scalar::F32) } else { result };
            let value = call.emitter.call_library(&format!("__{name}_f32"), &arguments, wide);
            return call.cast(CastOp::FloatConvert, value, result.scalar);
        }
        _ => "f32",
    };
    call.emitter.call_library(&format!("__{name}_{precision}"), arguments, result)
}

fn same_name(call: &mut Call) -> Value {
    library(call, call.name(), call.values, call.result_type())
}

/// The `half_` functions must cover a range that the `native_` ones need not.
fn half_precision(call: &mut Call) -> Value {
    let name = match call.name() {
        "half_divide" => "native_divide",
        "half_recip" => "native_recip",
        "half_sqrt" => "native_sqrt",
        name => name.trim_start_matches("half_"),
    };
    library(call, name, call.values, call.result_type())
}

/// Returns one function of the operands, and stores another through the last argument.
fn two_results(call: &mut Call, returned: &str, stored: &str) -> Value {
    let last = call.values.len() - 1;
    let (operands, pointer) = (&call.values[..last], call.values[last]);
    let value = library(call, stored, operands, call.target_type(last));
    call.store(pointer, value);
    library(call, returned, operands, call.result_type())
}

/// Returns the fraction and stores the whole part.
fn split(call: &mut Call, rounding: UnaryOp) -> Value {
    let [x, pointer] = call.arguments();
    let whole = call.unary(rounding, x);
    call.store(pointer, whole);
    library(call, call.name(), &[x], call.result_type())
}

pub(super) fn fmin(call: &mut Call, x: Value, y: Value) -> Value {
    extreme_number(call, x, y, |x, y| (x, y))
}

pub(super) fn fmax(call: &mut Call, x: Value, y: Value) -> Value {
    extreme_number(call, x, y, |x, y| (y, x))
}

/// `x` if `order` puts the two in ascending order or `y` is a NaN. Against a constant this is one machine instruction.
fn extreme_number(call: &mut Call, x: Value, y: Value, order: fn(Value, Value) -> (Value, Value)) -> Value {
    let (x, y) = if call.function.as_constant(x).is_some() { (y, x) } else { (x, y) };
    let (low, high) = order(x, y);
    let x_wins = call.compare(Condition::FLt, low, high);
    let extreme = call.select(x_wins, x, y);
    let y_is_nan = call.compare(Condition::FNe, y, y);
    call.select(y_is_nan, x, extreme)
}
