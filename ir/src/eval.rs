//! The meaning of arithmetic, one lane at a time. The interpreter and constant folding both rest on it.
//!
//! A lane is held zero-extended in a `u64`.

use half::f16;

use crate::{BinaryOp, CastOp, Condition, Op, Scalar, UnaryOp};

/// One lane of an operation for which [`Op::is_lanewise`] holds. `operand` is the type of the first argument.
/// `MulAdd` is fused.
pub fn lane(op: &Op, operand: Scalar, result: Scalar, args: &[u64]) -> u64 {
    match (op, args) {
        (&Op::Unary(op), &[x]) => unary(op, result, x),
        (&Op::Binary(op), &[x, y]) => binary(op, result, x, y),
        (Op::Fma | Op::MulAdd, &[x, y, z]) => fma(result, x, y, z),
        (&Op::Compare(condition), &[x, y]) => compare(condition, operand, x, y).into(),
        (Op::Select, &[0, _, chosen] | &[_, chosen, _]) => chosen,
        (&Op::Cast(op), &[x]) => cast(op, operand, result, x),
        (Op::PtrAdd, &[pointer, bytes]) => pointer.wrapping_add(bytes),
        (&Op::Element { scale }, &[pointer, index]) => {
            pointer.wrapping_add_signed(Scalar::I32.signed(index) * i64::from(scale))
        }
        _ => panic!("{op:?} with {} operands is not lane-wise", args.len()),
    }
}

/// The number that a float lane holds. Every float type fits in `f64` exactly.
pub fn float_value(ty: Scalar, lane: u64) -> f64 {
    match ty {
        Scalar::F16 => f16::from_bits(lane as u16).to_f32().into(),
        Scalar::F32 => f32::from_bits(lane as u32).into(),
        _ => f64::from_bits(lane),
    }
}

/// The lane of a float type that is nearest to a number.
pub fn float_bits(ty: Scalar, number: f64) -> u64 {
    match ty {
        Scalar::F16 => f16::from_f32(round_to_odd(number)).to_bits().into(),
        Scalar::F32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

/// Keeps what is cut off as a sticky bit, so that rounding once more gives the correctly rounded result.
fn round_to_odd(number: f64) -> f32 {
    let nearest = number as f32;
    if f64::from(nearest) == number || number.is_nan() {
        return nearest;
    }
    let overshot = f64::from(nearest).abs() > number.abs();
    f32::from_bits((nearest.to_bits() - u32::from(overshot)) | 1)
}

/// `f64` has over twice the digits of the narrower types, so rounding its result again is still correct.
fn via_f64(ty: Scalar, x: u64, operation: impl FnOnce(f64) -> f64) -> u64 {
    float_bits(ty, operation(float_value(ty, x)))
}

pub fn unary(op: UnaryOp, ty: Scalar, x: u64) -> u64 {
    let sign = 1 << (ty.bits() - 1);
    match op {
        UnaryOp::Clz => (x.leading_zeros() - (64 - ty.bits())).into(),
        UnaryOp::Ctz => x.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::Popcount => x.count_ones().into(),
        UnaryOp::FNeg => x ^ sign,
        UnaryOp::FAbs => x & !sign,
        UnaryOp::Sqrt => via_f64(ty, x, f64::sqrt),
        UnaryOp::Floor => via_f64(ty, x, f64::floor),
        UnaryOp::Ceil => via_f64(ty, x, f64::ceil),
        UnaryOp::Trunc => via_f64(ty, x, f64::trunc),
        UnaryOp::Rint => via_f64(ty, x, f64::round_ties_even),
    }
}

pub fn binary(op: BinaryOp, ty: Scalar, x: u64, y: u64) -> u64 {
    let bits = ty.bits();
    let (signed_x, signed_y) = (ty.signed(x), ty.signed(y));
    let count = y as u32 & (bits - 1);
    let signed_divisor = if y == 0 { 1 } else { signed_y };
    let result = match op {
        BinaryOp::Add => x.wrapping_add(y),
        BinaryOp::Sub => x.wrapping_sub(y),
        BinaryOp::Mul => x.wrapping_mul(y),
        BinaryOp::SMulHigh => ((i128::from(signed_x) * i128::from(signed_y)) >> bits) as u64,
        BinaryOp::UMulHigh => ((u128::from(x) * u128::from(y)) >> bits) as u64,
        BinaryOp::SDiv => signed_x.wrapping_div(signed_divisor) as u64,
        BinaryOp::UDiv => x / y.max(1),
        BinaryOp::SRem => signed_x.wrapping_rem(signed_divisor) as u64,
        BinaryOp::URem => x % y.max(1),
        BinaryOp::And => x & y,
        BinaryOp::Or => x | y,
        BinaryOp::Xor => x ^ y,
        BinaryOp::Shl => x << count,
        BinaryOp::LShr => x >> count,
        BinaryOp::AShr => (signed_x >> count) as u64,
        BinaryOp::Rotl => x << count | x >> ((bits - count) & (bits - 1)),
        BinaryOp::SMin => signed_x.min(signed_y) as u64,
        BinaryOp::SMax => signed_x.max(signed_y) as u64,
        BinaryOp::UMin => x.min(y),
        BinaryOp::UMax => x.max(y),
        BinaryOp::FAdd => via_f64(ty, x, |x| x + float_value(ty, y)),
        BinaryOp::FSub => via_f64(ty, x, |x| x - float_value(ty, y)),
        BinaryOp::FMul => via_f64(ty, x, |x| x * float_value(ty, y)),
        BinaryOp::FDiv => via_f64(ty, x, |x| x / float_value(ty, y)),
    };
    result & ty.ones()
}

pub fn fma(ty: Scalar, x: u64, y: u64, z: u64) -> u64 {
    // Those of MinGW's C library round more than once.
    #[cfg(windows)]
    let (single, double) = (libm::fmaf, libm::fma);
    #[cfg(not(windows))]
    let (single, double) = (f32::mul_add, f64::mul_add);
    if ty == Scalar::F32 {
        let [x, y, z] = [x, y, z].map(|lane| f32::from_bits(lane as u32));
        return single(x, y, z).to_bits().into();
    }
    via_f64(ty, x, |x| double(x, float_value(ty, y), float_value(ty, z)))
}

pub fn compare(condition: Condition, ty: Scalar, x: u64, y: u64) -> bool {
    match condition {
        Condition::Eq => x == y,
        Condition::Ne => x != y,
        Condition::SLt => ty.signed(x) < ty.signed(y),
        Condition::SLe => ty.signed(x) <= ty.signed(y),
        Condition::ULt => x < y,
        Condition::ULe => x <= y,
        Condition::FEq => float_value(ty, x) == float_value(ty, y),
        Condition::FNe => float_value(ty, x) != float_value(ty, y),
        Condition::FLt => float_value(ty, x) < float_value(ty, y),
        Condition::FLe => float_value(ty, x) <= float_value(ty, y),
    }
}

pub fn cast(op: CastOp, from: Scalar, to: Scalar, x: u64) -> u64 {
    let result = match op {
        CastOp::Truncate | CastOp::ZeroExtend | CastOp::Bitcast => x,
        CastOp::SignExtend => from.signed(x) as u64,
        CastOp::FloatConvert => float_bits(to, float_value(from, x)),
        // Going through `f64` would round a 64-bit integer twice.
        CastOp::SignedToFloat if to == Scalar::F32 => (from.signed(x) as f32).to_bits().into(),
        CastOp::UnsignedToFloat if to == Scalar::F32 => (x as f32).to_bits().into(),
        CastOp::SignedToFloat => float_bits(to, from.signed(x) as f64),
        CastOp::UnsignedToFloat => float_bits(to, x as f64),
        CastOp::FloatToSigned => {
            let max = (to.ones() >> 1) as i64;
            (float_value(from, x) as i64).clamp(-max - 1, max) as u64
        }
        CastOp::FloatToUnsigned => (float_value(from, x) as u64).min(to.ones()),
    };
    result & to.ones()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_never_traps() {
        let min = 0x8000_0000;
        assert_eq!(binary(BinaryOp::SDiv, Scalar::I32, min, 0xffff_ffff), min);
        assert_eq!(binary(BinaryOp::SRem, Scalar::I64, 1 << 63, u64::MAX), 0);
        assert_eq!(binary(BinaryOp::UDiv, Scalar::I8, 7, 0), 7);
        assert_eq!(binary(BinaryOp::SRem, Scalar::I8, 7, 0), 0);
    }

    #[test]
    fn conversion_to_an_integer_saturates() {
        let convert = |op, number: f64| cast(op, Scalar::F64, Scalar::I8, number.to_bits());
        assert_eq!(convert(CastOp::FloatToSigned, -1e9), 0x80);
        assert_eq!(convert(CastOp::FloatToUnsigned, f64::INFINITY), 0xff);
        assert_eq!(convert(CastOp::FloatToSigned, f64::NAN), 0);
    }

    #[test]
    fn a_double_is_rounded_to_half_once() {
        let midpoint = 1.0 + 2f64.powi(-11);
        assert_eq!(float_bits(Scalar::F16, midpoint), 0x3c00);
        assert_eq!(float_bits(Scalar::F16, midpoint.next_up()), 0x3c01);
        assert_eq!(float_bits(Scalar::F16, 1e300), 0x7c00);
    }
}
