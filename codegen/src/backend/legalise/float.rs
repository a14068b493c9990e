//! Formulas and library calls for the floating-point operations that a target lacks, and all arithmetic of halves.

use ferrocl_ir::BinaryOp::{self, *};
use ferrocl_ir::CastOp::{self, *};
use ferrocl_ir::Scalar::{self, F16, F32, F64, I16, I32, I64};
use ferrocl_ir::{Args, Condition, Op, Type, UnaryOp, Value, eval};

use super::expand::Expander;
use super::int_of_bits;
use crate::abi::called_by_kernels;

const ROUNDINGS: [UnaryOp; 4] = [UnaryOp::Floor, UnaryOp::Ceil, UnaryOp::Trunc, UnaryOp::Rint];

fn float_of_bits(bits: u64) -> Scalar {
    if bits == 32 { F32 } else { F64 }
}

called_by_kernels! {
    fn library_fma(bits: u64, x: u64, y: u64, z: u64) -> u64 {
        eval::fma(float_of_bits(bits), x, y, z)
    }
}

called_by_kernels! {
    fn library_round(bits: u64, rounding: usize, x: u64) -> u64 {
        eval::unary(ROUNDINGS[rounding], float_of_bits(bits), x)
    }
}

impl Expander<'_> {
    pub fn float_formula(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        match (op, args) {
            (&Op::Cast(op @ (SignedToFloat | UnsignedToFloat)), &[x]) => self.integer_to_float(op, x, ty),
            (&Op::Cast(op @ (FloatToSigned | FloatToUnsigned)), &[x]) => self.float_to_integer(op, x, ty),
            _ if ty.is_vector() => None,
            (Op::Fma, _) => Some(self.call_library(library_fma as *const (), args, ty)),
            (Op::Unary(op), &[x]) => {
                let rounding = ROUNDINGS.iter().position(|rounding| rounding == op)?;
                let rounding = self.builder.constant(Type::I64, rounding as u64);
                Some(self.call_library(library_round as *const (), &[rounding, x], ty))
            }
            _ => None,
        }
    }

    /// Calls a function of the result's width and the operands' bits.
    fn call_library(&mut self, function: *const (), args: &[Value], ty: Type) -> Value {
        let leading = [function.expose_provenance() as u64, ty.scalar.bits().into()];
        let mut words: Args = leading.iter().map(|&word| self.builder.constant(Type::I64, word)).collect();
        for &arg in args {
            let bits = self.bits_of(arg);
            words.push(self.resize(bits, I64, false));
        }
        let word = self.emit(Op::CallAddress, &words, Type::I64);
        let bits = self.resize(word, int_of_bits(ty.scalar.bits()), false);
        self.cast(Bitcast, bits, ty.scalar)
    }

    fn bits_of(&mut self, x: Value) -> Value {
        self.cast(Bitcast, x, int_of_bits(self.ty(x).scalar.bits()))
    }

    fn with_float(&mut self, op: BinaryOp, x: Value, y: f64) -> Value {
        let y = self.builder.float(self.ty(x), y);
        self.binary(op, x, y)
    }

    fn integer_to_float(&mut self, op: CastOp, x: Value, ty: Type) -> Option<Value> {
        let (from, to, signed) = (self.ty(x).scalar, ty.scalar, op == SignedToFloat);
        Some(match (from, to) {
            _ if from.bits() < 32 => {
                let x = self.resize(x, I32, signed);
                self.cast(SignedToFloat, x, to)
            }
            (I64, F64) if self.stays_vector(ty) => {
                // Each half is laid into the digits of a large power of two, which is then subtracted exactly.
                let (high, low) = (self.binary_with(LShr, x, 32), self.binary_with(And, x, 0xffff_ffff));
                let (high_base, low_base) = (2f64.powi(84) + if signed { 2f64.powi(63) } else { 0.0 }, 2f64.powi(52));
                let [high, low] = [(high, high_base), (low, low_base)].map(|(half, base)| {
                    let bits = self.binary_with(Xor, half, base.to_bits() as i64);
                    self.cast(Bitcast, bits, F64)
                });
                let high = self.with_float(FSub, high, high_base + low_base);
                self.binary(FAdd, high, low)
            }
            _ if signed => return None,
            (I32, _) if !self.stays_vector(ty) => {
                let x = self.resize(x, I64, false);
                self.cast(SignedToFloat, x, to)
            }
            (I32, F64) => {
                let centred = self.binary_with(Xor, x, 1 << 31);
                let centred = self.cast(SignedToFloat, centred, F64);
                self.with_float(FAdd, centred, 2f64.powi(31))
            }
            (I32, _) => {
                let halves = [self.binary_with(LShr, x, 16), self.binary_with(And, x, 0xffff)];
                let [high, low] = halves.map(|half| self.cast(SignedToFloat, half, to));
                let high = self.with_float(FMul, high, 65536.0);
                self.binary(FAdd, high, low)
            }
            _ => {
                // Halving keeps the lost bit as a sticky one, so that the result is rounded as the whole would be.
                let (half, sticky) = (self.binary_with(LShr, x, 1), self.binary_with(And, x, 1));
                let (half, is_large) = (self.binary(Or, half, sticky), self.compare_with(Condition::SLt, x, 0));
                let in_range = self.select(is_large, half, x);
                let converted = self.cast(SignedToFloat, in_range, to);
                let doubled = self.binary(FAdd, converted, converted);
                self.select(is_large, doubled, converted)
            }
        })
    }

    fn float_to_integer(&mut self, op: CastOp, x: Value, ty: Type) -> Option<Value> {
        let (bits, signed) = (ty.scalar.bits(), op == FloatToSigned);
        if bits < 32 || (bits == 32 && !signed && !self.stays_vector(ty)) {
            let (least, most) = if signed { (-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) };
            let wide = self.cast(FloatToSigned, x, if bits < 32 { I32 } else { I64 });
            let wide = self.binary_with(SMax, wide, least);
            let wide = self.binary_with(SMin, wide, most);
            return Some(self.resize(wide, ty.scalar, false));
        }
        if signed {
            return None;
        }
        let [zero, half_range] = [0.0, 2f64.powi(bits as i32 - 1)].map(|x_| self.builder.float(self.ty(x), x_));
        let is_positive = self.compare(Condition::FLt, zero, x);
        let x = self.select(is_positive, x, zero);
        let is_large = self.compare(Condition::FLe, half_range, x);
        let excess = self.select(is_large, half_range, zero);
        let reduced = self.binary(FSub, x, excess);
        let low = self.cast(FloatToSigned, reduced, ty.scalar);
        let [top_bit, none] = [1 << (bits - 1), 0].map(|bits| self.builder.constant(ty, bits));
        let top = self.select(is_large, top_bit, none);
        Some(self.binary(Or, low, top))
    }

    /// A float has over twice the digits of a half, so rounding its result again is still correct.
    pub fn half_operation(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        let from = self.ty(args[0]).scalar;
        Some(match (op, args) {
            (Op::Cast(FloatConvert), &[x]) if from == F32 || ty.scalar == F32 => {
                if self.has(op, args, ty) {
                    return None;
                }
                if from == F16 { self.half_to_float(x) } else { self.float_to_half(x) }
            }
            (Op::Cast(FloatConvert), &[x]) if from == F64 => {
                let odd = self.round_to_odd(x);
                self.cast(FloatConvert, odd, F16)
            }
            (&Op::Unary(op @ (UnaryOp::FNeg | UnaryOp::FAbs)), &[x]) => {
                let bits = self.bits_of(x);
                let (op, operand) = if op == UnaryOp::FNeg { (Xor, 0x8000) } else { (And, 0x7fff) };
                let bits = self.binary_with(op, bits, operand);
                self.cast(Bitcast, bits, F16)
            }
            (Op::Fma, &[x, y, z]) => {
                let [x, y, z] = [x, y, z].map(|x| self.cast(FloatConvert, x, F64));
                let exact_product = self.binary(FMul, x, y);
                let sum = self.binary(FAdd, exact_product, z);
                self.cast(FloatConvert, sum, F16)
            }
            _ => {
                let widen = |&x: &Value| if from == F16 { self.cast(FloatConvert, x, F32) } else { x };
                let args: Args = args.iter().map(widen).collect();
                if ty.scalar != F16 {
                    return Some(self.emit(op.clone(), &args, ty));
                }
                let result = self.emit(op.clone(), &args, ty.with_scalar(F32));
                self.cast(FloatConvert, result, F16)
            }
        })
    }

    /// To a float, with what is cut off kept as a sticky bit.
    fn round_to_odd(&mut self, x: Value) -> Value {
        const CUT: i64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
        let bits = self.bits_of(x);
        let cut = self.binary_with(And, bits, CUT);
        let carried = self.binary_with(Add, cut, CUT);
        let sticky = self.binary(Or, bits, carried);
        let kept = self.binary_with(And, sticky, !CUT);
        let kept = self.cast(Bitcast, kept, F64);
        self.cast(FloatConvert, kept, F32)
    }

    fn half_to_float(&mut self, x: Value) -> Value {
        const REBIAS: i64 = (127 - 15) << 23;
        let bits = self.bits_of(x);
        let bits = self.resize(bits, I32, true);
        let (sign, magnitude) = (self.binary_with(And, bits, 1 << 31), self.binary_with(And, bits, 0x7fff));
        let aligned = self.binary_with(Shl, magnitude, 13);
        let [normal, special] = [REBIAS, 2 * REBIAS].map(|rebias| self.binary_with(Add, aligned, rebias));
        let steps = self.cast(SignedToFloat, magnitude, F32);
        let subnormal = self.with_float(FMul, steps, 2f64.powi(-24));
        let subnormal = self.bits_of(subnormal);

        let [is_subnormal, is_finite] = [0x400, 0x7c00].map(|end| self.compare_with(Condition::SLt, magnitude, end));
        let result = self.select(is_finite, normal, special);
        let result = self.select(is_subnormal, subnormal, result);
        let result = self.binary(Or, result, sign);
        self.cast(Bitcast, result, F32)
    }

    fn float_to_half(&mut self, x: Value) -> Value {
        const REBIAS: i64 = (15 - 127) << 23;
        let float_bits = |number: f32| i64::from(number.to_bits());
        let (bits, absolute) = (self.bits_of(x), self.unary(UnaryOp::FAbs, x));
        let magnitude = self.bits_of(absolute);

        // Adding just under half a step, and one more to an odd result, rounds to nearest even.
        let odd = self.binary_with(LShr, magnitude, 13);
        let odd = self.binary_with(And, odd, 1);
        let normal = self.binary_with(Add, magnitude, REBIAS + 0xfff);
        let normal = self.binary(Add, normal, odd);
        let normal = self.binary_with(LShr, normal, 13);
        let normal = self.binary_with(SMin, normal, 0x7c00);
        // The last digit of a float near 0.5 is worth one step of a subnormal half.
        let subnormal = self.with_float(FAdd, absolute, 0.5);
        let subnormal = self.bits_of(subnormal);
        let subnormal = self.binary_with(Sub, subnormal, float_bits(0.5));

        let is_subnormal = self.compare_with(Condition::SLt, magnitude, float_bits(2f32.powi(-14)));
        let (is_number, nan) = (self.compare(Condition::FEq, x, x), self.builder.int(self.ty(bits), 0x7e00));
        let result = self.select(is_subnormal, subnormal, normal);
        let result = self.select(is_number, result, nan);
        let sign = self.binary_with(LShr, bits, 16);
        let sign = self.binary_with(And, sign, 0x8000);
        let result = self.binary(Or, result, sign);
        let result = self.resize(result, I16, false);
        self.cast(Bitcast, result, F16)
    }
}
