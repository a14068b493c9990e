//! Integer division that never traps. No vector unit has it, so lanes are divided as floats.

use ferrocl_ir::BinaryOp::{self, *};
use ferrocl_ir::{CastOp, Condition, Op, Scalar, UnaryOp, Value};

use super::expand::Expander;
use super::int_of_bits;
use super::integer::is_signed;

impl Expander<'_> {
    pub fn divide(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        let bits = ty.scalar.bits();
        if self.has(&Op::Binary(op), &[x, y], ty) {
            let y = self.safe_divisor(op, x, y);
            return self.builder.binary(op, x, y);
        }
        if bits == 64 {
            let converts = self.has(&Op::Cast(CastOp::UnsignedToFloat), &[x], ty.with_scalar(Scalar::F64));
            return match ty.lanes > 2 && self.stays_vector(ty) && converts {
                true => self.divide_long(op, x, y),
                false => self.lane_by_lane(&Op::Binary(op), &[x, y], ty),
            };
        }
        if !self.stays_vector(ty) {
            return self.in_wider_lanes(op, x, y);
        }
        // With this many digits to spare, a quotient is never rounded up to the next integer.
        let float = if bits == 32 { Scalar::F64 } else { Scalar::F32 };
        let to_float = if is_signed(op) { CastOp::SignedToFloat } else { CastOp::UnsignedToFloat };
        let (is_zero, one) = (self.compare_with(Condition::Eq, y, 0), self.builder.int(ty, 1));
        let y = self.select(is_zero, one, y);
        let [dividend, divisor] = [x, y].map(|x| self.cast(to_float, x, float));
        let quotient = self.binary(FDiv, dividend, divisor);
        let quotient = self.unary(UnaryOp::Trunc, quotient);
        // The last digit of this sum is worth one, so its low bits are the quotient's, wrapped if they must be.
        let digits = if bits == 32 { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
        let bias = self.builder.float(ty.with_scalar(float), 1.5 * 2f64.powi(digits as i32 - 1));
        let biased = self.binary(FAdd, quotient, bias);
        let biased = self.cast(CastOp::Bitcast, biased, int_of_bits(float.bits()));
        let quotient = self.resize(biased, ty.scalar, false);
        if matches!(op, SDiv | UDiv) {
            return quotient;
        }
        let whole = self.binary(Mul, quotient, y);
        self.binary(Sub, x, whole)
    }

    /// Lanes of 64 bits. A signed division is that of the magnitudes.
    fn divide_long(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        let zero = self.builder.int(self.ty(x), 0);
        let signed_like = |this: &mut Self, number, sign| {
            if !is_signed(op) {
                return number;
            }
            let (is_negative, negated) = (this.compare(Condition::SLt, sign, zero), this.binary(Sub, zero, number));
            this.select(is_negative, negated, number)
        };
        let (dividend, divisor) = (signed_like(self, x, x), signed_like(self, y, y));
        let divisor = self.binary_with(UMax, divisor, 1);
        let [quotient, remainder] = self.divide_by_reciprocal(dividend, divisor);
        let signs = self.binary(Xor, x, y);
        if matches!(op, SDiv | UDiv) { signed_like(self, quotient, signs) } else { signed_like(self, remainder, x) }
    }

    /// The reciprocal is too small by more than all roundings can add. So a first quotient falls short by under 2^15, and
    /// with that of the rest by at most one.
    fn divide_by_reciprocal(&mut self, mut rest: Value, divisor: Value) -> [Value; 2] {
        let ty = self.ty(rest);
        let nearly_one = self.builder.float(ty.with_scalar(Scalar::F64), 1.0 - 2f64.powi(-50));
        let float_divisor = self.cast(CastOp::UnsignedToFloat, divisor, Scalar::F64);
        let reciprocal = self.binary(FDiv, nearly_one, float_divisor);
        let [first, second] = [(); 2].map(|()| {
            let float_rest = self.cast(CastOp::UnsignedToFloat, rest, Scalar::F64);
            let part = self.binary(FMul, float_rest, reciprocal);
            let part = self.cast(CastOp::FloatToUnsigned, part, Scalar::I64);
            let taken = self.binary(Mul, part, divisor);
            rest = self.binary(Sub, rest, taken);
            part
        });
        let (quotient, is_short) = (self.binary(Add, first, second), self.compare(Condition::ULe, divisor, rest));
        let (more, less) = (self.binary_with(Add, quotient, 1), self.binary(Sub, rest, divisor));
        [self.select(is_short, more, quotient), self.select(is_short, less, rest)]
    }

    /// One in place of a divisor that would trap.
    fn safe_divisor(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        if !is_signed(op) {
            return self.binary_with(UMax, y, 1);
        }
        if self.builder.function.as_constant(y).is_some_and(|y| y != 0 && y != ty.scalar.ones()) {
            return y;
        }
        let (off_minimum, off_minus_one) = (self.binary_with(Xor, x, 1 << (ty.scalar.bits() - 1)), self.not(y));
        let off_overflow = self.binary(Or, off_minimum, off_minus_one);
        let off_trap = self.binary(UMin, off_overflow, y);
        let (traps, one) = (self.compare_with(Condition::Eq, off_trap, 0), self.builder.int(ty, 1));
        self.select(traps, one, y)
    }
}
