//! Arithmetic that reports an overflow or a carry, and what C's library has for numbers beyond OpenCL's functions.

use ferrocl_ir::BinaryOp::{self, Add, Mul, Or, SMulHigh, Sub, UMulHigh};
use ferrocl_ir::Condition::{FEq, FNe, Ne, ULt};
use ferrocl_ir::{self as ir, Value};

use crate::table::integer::abs;
use crate::table::relational::is_normal;
use crate::table::signature::Pattern::{self, Generic, Out};
use crate::table::signature::{BOOL, FLOATS, INT, WRITABLE, scalars};
use crate::table::{Builtin, Call, Lowering, Overload, Row, Typing, function};
use crate::types::Scalar::{self, Int, Long, UChar, UInt, ULong, UShort};
use crate::types::{Qualified, Qualifiers, Space, Type, Types};

const RESULT: Pattern = Out(&Generic, WRITABLE);

/// The sum, difference and product of one type, which the names give by a letter before and some after.
macro_rules! overflows {
    ($element:expr, $sign:literal, $($size:literal),*) => {
        function(
            &[$(
                concat!("__builtin_", $sign, "add", $size, "_overflow"),
                concat!("__builtin_", $sign, "sub", $size, "_overflow"),
                concat!("__builtin_", $sign, "mul", $size, "_overflow"),
            )*],
            &[scalars(&[$element], &[Generic, Generic, RESULT], BOOL)],
            overflows,
        )
    };
}

macro_rules! carries {
    ($element:expr, $($size:literal),*) => {
        function(
            &[$(concat!("__builtin_addc", $size), concat!("__builtin_subc", $size),)*],
            &[scalars(&[$element], &[Generic, Generic, Generic, RESULT], Generic)],
            with_carry,
        )
    };
}

pub(super) const ROWS: &[Row] = &[
    Row::new(
        &["__builtin_add_overflow", "__builtin_sub_overflow", "__builtin_mul_overflow"],
        Typing::Rule(of_any_integers),
        Lowering::Value(overflows),
    ),
    overflows!(Int, "s", ""),
    overflows!(UInt, "u", ""),
    overflows!(Long, "s", "l", "ll"),
    overflows!(ULong, "u", "l", "ll"),
    carries!(UChar, "b"),
    carries!(UShort, "s"),
    carries!(UInt, ""),
    carries!(ULong, "l", "ll"),
    function(&["__builtin_abs"], &[scalars(&[Int], &[Generic], Generic)], abs),
    function(&["__builtin_labs", "__builtin_llabs"], &[scalars(&[Long], &[Generic], Generic)], abs),
    function(&["__builtin_isinf_sign"], &[scalars(FLOATS, &[Generic], INT)], sign_of_infinity),
    function(&["__builtin_fpclassify"], &[scalars(FLOATS, &[INT, INT, INT, INT, INT, Generic], INT)], classify),
];

fn of_any_integers(builtin: Builtin, arguments: &[Type], types: &mut Types) -> Result<Overload, String> {
    if let [Type::Scalar(x), Type::Scalar(y), pointer] = *arguments
        && let Some(Qualified { ty: ty @ Type::Scalar(element), qualifiers }) = types.pointee(pointer)
        && [x, y, element].into_iter().all(Scalar::is_integer)
        && element != Scalar::Bool
        && qualifiers.space != Some(Space::Constant)
    {
        let pointer = types.pointer_to(Qualified { ty, qualifiers: Qualifiers { is_const: false, ..qualifiers } });
        let parameters = vec![Type::Scalar(x.promoted()), Type::Scalar(y.promoted()), pointer];
        return Ok(Overload { builtin, element, parameters, result: Type::BOOL });
    }
    Err(format!("`{builtin:?}` takes two integers and a pointer to one, not ({})", types.spell_list(arguments)))
}

fn operation(call: &Call) -> BinaryOp {
    match call.name() {
        name if name.contains("add") => Add,
        name if name.contains("sub") => Sub,
        _ => Mul,
    }
}

/// A sum or a difference, and whether it carries or borrows.
fn carrying(call: &mut Call, op: BinaryOp, x: Value, y: Value) -> (Value, Value) {
    let result = call.binary(op, x, y);
    (result, if op == Add { call.compare(ULt, result, x) } else { call.compare(ULt, x, y) })
}

/// The word above one that holds a number.
fn extension(call: &mut Call, word: Value, is_signed: bool) -> Value {
    if is_signed { call.sign_mask(word) } else { call.int_like(word, 0) }
}

/// Computes the exact result in two words of the widest of the three types, and stores as much of it as fits.
fn overflows(call: &mut Call) -> Value {
    let ([x, y, pointer], op, target) = (call.arguments(), operation(call), call.element());
    let [x_type, y_type] = [0, 1].map(|index| call.overload.parameters[index].element().unwrap_or(target));
    let word = x_type.max(y_type).max(target).ir();
    let [(x, x_high), (y, y_high)] = [(x, x_type), (y, y_type)].map(|(number, ty)| {
        let low = call.resize(number, word, ty.is_signed());
        (low, extension(call, low, ty.is_signed()))
    });
    let (low, high) = match op {
        Mul if x_type.is_signed() && y_type.is_signed() => (call.binary(Mul, x, y), call.binary(SMulHigh, x, y)),
        Mul => {
            let (unsigned, corrections) = (call.binary(UMulHigh, x, y), [(x_high, y), (y_high, x)]);
            let correct = |high, (sign, factor)| {
                let term = call.binary(Mul, sign, factor);
                call.binary(Add, high, term)
            };
            let high = corrections.into_iter().fold(unsigned, correct);
            (call.binary(Mul, x, y), high)
        }
        _ => {
            let ((low, carries), high) = (carrying(call, op, x, y), call.binary(op, x_high, y_high));
            let carry = call.resize(carries, word, false);
            (low, call.binary(op, high, carry))
        }
    };
    let stored = call.resize(low, target.ir(), false);
    call.store(pointer, stored);
    let kept_low = call.resize(stored, word, target.is_signed());
    let kept_high = extension(call, kept_low, target.is_signed());
    let [low_differs, high_differs] = [(low, kept_low), (high, kept_high)].map(|(a, b)| call.compare(Ne, a, b));
    call.binary(Or, low_differs, high_differs)
}

fn with_carry(call: &mut Call) -> Value {
    let ([x, y, carry_in, pointer], op) = (call.arguments(), operation(call));
    let (partial, first_carries) = carrying(call, op, x, y);
    let (result, second_carries) = carrying(call, op, partial, carry_in);
    let (carries, ty) = (call.binary(Or, first_carries, second_carries), call.result_type());
    let carry_out = call.resize(carries, ty.scalar, false);
    call.store(pointer, carry_out);
    result
}

fn sign_of_infinity(call: &mut Call) -> Value {
    let [x] = call.arguments();
    let [positive, negative] = [f64::INFINITY, f64::NEG_INFINITY].map(|infinity| {
        let is_equal = call.compare_float(FEq, x, infinity);
        call.resize(is_equal, ir::Scalar::I32, false)
    });
    call.binary(Sub, positive, negative)
}

fn classify(call: &mut Call) -> Value {
    let [nan, infinite, normal, subnormal, zero, x] = call.arguments();
    let classes = [
        (call.compare(FNe, x, x), nan),
        (call.is_infinite(x), infinite),
        (is_normal(call, x), normal),
        (call.compare_float(FEq, x, 0.0), zero),
    ];
    classes.into_iter().fold(subnormal, |otherwise, (holds, class)| call.select(holds, class, otherwise))
}
