//! Floating-point arithmetic, on a vector or on one lane as the type says.

use super::*;

pub const ADD: u32 = 0x0f58;
pub const MUL: u32 = 0x0f59;
pub const SUB: u32 = 0x0f5c;
pub const MIN: u32 = 0x0f5d;
pub const DIV: u32 = 0x0f5e;
pub const MAX: u32 = 0x0f5f;
pub const SQRT: u32 = 0x0f51;
pub const AND: u32 = 0x0f54;
pub const XOR: u32 = 0x0f57;
pub const COMPARE: u32 = 0x0fc2;
/// One lane to the other float type.
pub const CONVERT: u32 = 0x0f5a;
pub const HALF_TO_FLOAT: Opcode = avx(0x660f3813).fraction(2);
pub const FLOAT_TO_HALF: Opcode = avx(0x660f3a1d).fraction(2);

/// Predicates of `COMPARE`. Flipping `NEGATED` gives the opposite one.
pub const EQUAL: u8 = 0;
pub const LESS: u8 = 1;
pub const LESS_OR_EQUAL: u8 = 2;
pub const NEGATED: u8 = 4;
pub const GREATER_OR_EQUAL: u8 = 13;
pub const GREATER: u8 = 14;

const fn shaped(opcode: Opcode, ty: Type) -> Opcode {
    let opcode = opcode.lanes(ty.scalar.bytes());
    if ty.is_vector() { opcode } else { opcode.reads(ty.bytes()) }
}

const fn is_double(ty: Type) -> bool {
    ty.scalar.bytes() == 8
}

pub const fn typed(code: u32, ty: Type) -> Opcode {
    Opcode { prefix: is_double(ty) as u8 + if ty.is_vector() { 0 } else { 2 }, ..shaped(avx(code), ty) }
}

/// Its integer twin may take a cycle longer to hear from floating-point arithmetic, and to answer it.
pub const fn bitwise(code: u32, lane: u32) -> Opcode {
    Opcode { prefix: (lane == 8) as u8, ..avx(code).lanes(lane) }
}

pub const fn round(ty: Type) -> Opcode {
    shaped(avx(0x660f3a08), ty).plus(is_double(ty) as u8 + if ty.is_vector() { 0 } else { 2 })
}

pub const fn compare_to_flags(ty: Type) -> Opcode {
    shaped(avx(if is_double(ty) { 0x660f2e } else { 0x0f2e }), ty)
}

pub const fn from_general(ty: Type, integer: Scalar) -> Opcode {
    typed(0x0f2a, ty).lanes(0).reads(integer.bytes()).w(integer.bytes() == 8)
}

pub const fn move_to_general(ty: Type, integer: Scalar) -> Opcode {
    typed(0x0f2c, ty).lanes(0).w(integer.bytes() == 8)
}

/// Which operand of a fused multiply-add is the addend.
#[derive(Clone, Copy)]
pub enum Addend {
    Second = 0x00,
    Third = 0x10,
    First = 0x20,
}

pub const fn fma(ty: Type, addend: Addend, negate_product: bool, negate_addend: bool) -> Opcode {
    let variant = addend as u8 + 4 * negate_product as u8 + 2 * negate_addend as u8 + !ty.is_vector() as u8;
    shaped(avx(0x660f3898), ty).w(is_double(ty)).plus(variant)
}

/// Between vectors of 4- and 8-byte lanes.
pub fn convert(op: CastOp, from: Scalar, to: Scalar) -> Opcode {
    let (from_single, to_single) = (from.bytes() == 4, to.bytes() == 4);
    let pick = |single, double| if to_single { single } else { double };
    let code = match op {
        CastOp::SignedToFloat => pick(0x0f5b, 0xf30fe6),
        CastOp::UnsignedToFloat => pick(0xf20f7a, 0xf30f7a),
        CastOp::FloatToSigned => pick(if from_single { 0xf30f5b } else { 0x660fe6 }, 0x660f7a),
        CastOp::FloatToUnsigned => pick(0x0f78, 0x660f78),
        _ => pick(0x660f5a, 0x0f5a),
    };
    avx(code).lanes(from.bytes()).fraction(if from_single && !to_single { 2 } else { 1 })
}
