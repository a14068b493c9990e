//! Each lane-wise operation on each type.

use ferrocl_ir::BinaryOp::{self, *};
use ferrocl_ir::{CastOp, Condition, Op, Scalar, Type, UnaryOp};

use super::{Case, FLOATS, INTEGERS, POINTER, check_types, scalars};

pub const INTEGER_UNARY: [UnaryOp; 3] = [UnaryOp::Clz, UnaryOp::Ctz, UnaryOp::Popcount];
pub const FLOAT_UNARY: [UnaryOp; 7] = {
    use UnaryOp::*;
    [FNeg, FAbs, Sqrt, Floor, Ceil, Trunc, Rint]
};
pub const INTEGER_BINARY: [BinaryOp; 20] = [
    Add, Sub, Mul, SMulHigh, UMulHigh, SDiv, UDiv, SRem, URem, And, Or, Xor, Shl, LShr, AShr, Rotl, SMin, SMax, UMin,
    UMax,
];
pub const FLOAT_BINARY: [BinaryOp; 4] = [FAdd, FSub, FMul, FDiv];

pub fn conditions(scalar: Scalar) -> &'static [Condition] {
    use Condition::*;
    if scalar.is_float() { &[FEq, FNe, FLt, FLe] } else { &[Eq, Ne, SLt, SLe, ULt, ULe] }
}

pub fn conversions(from: Scalar, to: Scalar) -> &'static [CastOp] {
    use CastOp::*;
    match (from.is_float(), to.is_float()) {
        (true, true) => &[FloatConvert],
        (true, false) => &[FloatToSigned, FloatToUnsigned],
        (false, true) => &[SignedToFloat, UnsignedToFloat],
        _ if to.bits() < from.bits() => &[Truncate],
        _ => &[ZeroExtend, SignExtend],
    }
}

fn operations(case: &mut Case, ty: Type, unary: &[UnaryOp], binary: &[BinaryOp]) {
    let x = case.input(ty);
    for &op in unary {
        let result = case.builder.unary(op, x);
        case.output(result);
    }
    for &op in binary {
        for kind in 0..3 {
            let y = case.operand(ty, kind);
            let result = case.builder.binary(op, x, y);
            case.output(result);
        }
    }
}

#[test]
fn integer_operations() {
    check_types(INTEGERS, |case, ty| operations(case, ty, &INTEGER_UNARY, &INTEGER_BINARY));
}

#[test]
fn float_operations() {
    check_types(FLOATS, |case, ty| operations(case, ty, &FLOAT_UNARY, &FLOAT_BINARY));
}

#[test]
fn doubles_through_ints() {
    check_types([Scalar::F64], |case, ty| {
        let x = case.input(ty);
        let int = case.builder.cast(CastOp::FloatToSigned, x, Scalar::I32);
        let result = case.builder.cast(CastOp::SignedToFloat, int, Scalar::F64);
        case.output(result);
    });
}

#[test]
fn mask_operations() {
    check_types([Scalar::Bool], |case, ty| operations(case, ty, &[], &[And, Or, Xor]));
}

#[test]
fn operations_with_telling_constants() {
    check_types(INTEGERS, |case, ty| {
        let x = case.input(ty);
        for op in [Mul, Shl, LShr, AShr, Rotl] {
            for constant in [0, 1, 5, 7, 8, 24, 32, -1] {
                let result = case.builder.binary_with(op, x, constant);
                case.output(result);
            }
        }
    });
}

#[test]
fn products_of_small_numbers() {
    check_types([Scalar::I32, Scalar::I64], |case, ty| {
        for most in [0x7fff, 0xffff, 0xffff_ffff] {
            let [x, y] = [(); 2].map(|()| case.input(ty));
            let [x, y] = [x, y].map(|x| case.builder.binary_with(And, x, most));
            let product = case.builder.binary(Mul, x, y);
            case.output(product);
        }
    });
}

#[test]
fn fused_multiply_add_with_any_signs() {
    check_types(FLOATS, |case, ty| {
        for signs in 0..8 {
            let operands = [1, 2, 4].map(|bit| {
                let x = case.any_operand(ty);
                if signs & bit == 0 { x } else { case.builder.unary(UnaryOp::FNeg, x) }
            });
            let result = case.builder.emit(Op::Fma, &operands, ty);
            case.output(result);
        }
    });
}

#[test]
fn comparisons_and_selects() {
    check_types(scalars(), |case, ty| {
        for &condition in conditions(ty.scalar) {
            let (x, y) = (case.input(ty), case.any_operand(ty));
            let (holds, reversed) = (case.builder.compare(condition, x, y), case.builder.compare(condition, y, x));
            let fails = case.builder.not(holds);
            let zero = case.builder.constant(ty, 0);
            let selects = [(holds, x, y), (reversed, x, y), (fails, x, zero), (reversed, y, zero)];
            for (mask, x, y) in selects {
                let chosen = case.builder.select(mask, x, y);
                case.output(chosen);
            }
            case.output(fails);
        }
    });
}

#[test]
fn selects_by_masks_of_any_origin() {
    check_types(scalars().chain([Scalar::Bool]), |case, ty| {
        for kind in [0, 0, 0, 1, 2, 3] {
            for mask in [Type::BOOL, ty.with_scalar(Scalar::Bool)] {
                let (mask, x, y) = (case.operand(mask, kind), case.any_operand(ty), case.any_operand(ty));
                let chosen = case.builder.select(mask, x, y);
                case.output(chosen);
            }
        }
    });
}

#[test]
fn conversions_between_all_types() {
    check_types(scalars(), |case, ty| {
        let x = case.input(ty);
        for to in scalars() {
            for &op in conversions(ty.scalar, to) {
                let converted = case.builder.cast(op, x, to);
                case.output(converted);
            }
            if ty.bytes().is_multiple_of(to.bytes()) {
                let bits = case.builder.bitcast(x, Type::new(to, (ty.bytes() / to.bytes()) as u16));
                case.output(bits);
            }
        }
    });
}

#[test]
fn pointer_arithmetic() {
    check_types([POINTER.scalar], |case, ty| {
        let (pointer, bytes) = (case.input(ty), case.input(ty.with_scalar(Scalar::I64)));
        let moved = case.builder.ptr_add(pointer, bytes);
        case.output(moved);
        for scale in [1, 2, 4, 8] {
            let index = case.any_operand(ty.with_scalar(Scalar::I32));
            let element = case.builder.emit(Op::Element { scale }, &[pointer, index], ty);
            case.output(element);
        }
    });
}
