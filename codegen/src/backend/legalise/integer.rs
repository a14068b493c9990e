//! Formulas for the integer operations that a target lacks.

use ferrocl_ir::BinaryOp::{self, *};
use ferrocl_ir::{CastOp, Condition, Op, Scalar, Type, UnaryOp, Value, eval};

use super::expand::Expander;
use super::int_of_bits;

impl Expander<'_> {
    pub fn integer_formula(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        let bits = self.ty(args[0]).scalar.bits();
        Some(match (op, args) {
            (Op::Unary(UnaryOp::Popcount), &[x]) if self.stays_vector(ty) || bits >= 32 => self.popcount(x),
            (Op::Unary(UnaryOp::Ctz), &[x]) => {
                let (below, clear) = (self.binary_with(Sub, x, 1), self.not(x));
                let trailing = self.binary(And, clear, below);
                self.unary(UnaryOp::Popcount, trailing)
            }
            (Op::Unary(UnaryOp::Clz), &[mut x]) if self.stays_vector(ty) => {
                for step in 0..bits.ilog2() {
                    let shifted = self.binary_with(LShr, x, 1 << step);
                    x = self.binary(Or, x, shifted);
                }
                let leading = self.not(x);
                self.unary(UnaryOp::Popcount, leading)
            }
            (&Op::Unary(op), &[x]) if bits < 32 => {
                let wide = self.resize(x, Scalar::I32, false);
                let count = self.unary(op, wide);
                let count = if op == UnaryOp::Clz { self.binary_with(Sub, count, (32 - bits).into()) } else { count };
                self.resize(count, ty.scalar, false)
            }
            (Op::Binary(Rotl), &[x, count]) => self.rotate(x, count),
            (&Op::Binary(op @ (SMin | SMax | UMin | UMax)), &[x, y]) => {
                let less = self.compare(if is_signed(op) { Condition::SLt } else { Condition::ULt }, x, y);
                if matches!(op, SMin | UMin) { self.select(less, x, y) } else { self.select(less, y, x) }
            }
            (&Op::Binary(op @ (SMulHigh | UMulHigh)), &[x, y]) if bits < 64 => {
                let [x, y] = [x, y].map(|x| self.resize(x, int_of_bits(bits * 2), is_signed(op)));
                let product = self.binary(Mul, x, y);
                let high = self.binary_with(LShr, product, bits.into());
                self.resize(high, ty.scalar, false)
            }
            (Op::Binary(AShr), &[x, count]) if bits == 64 && self.has(&Op::Binary(LShr), args, ty) => {
                let sign = self.builder.int(ty, i64::MIN);
                let [x, sign] = [x, sign].map(|x| self.binary(LShr, x, count));
                let flipped = self.binary(Xor, x, sign);
                self.binary(Sub, flipped, sign)
            }
            (&Op::Binary(op @ (Shl | LShr)), &[x, count])
                if let Some(count) = self.builder.function.as_constant(count)
                    && bits == 8
                    && ty.lanes.is_multiple_of(2) =>
            {
                let pairs = self.builder.bitcast(x, Type::new(Scalar::I16, ty.lanes / 2));
                let shifted = self.binary_with(op, pairs, (count % 8) as i64);
                let shifted = self.builder.bitcast(shifted, ty);
                self.binary_with(And, shifted, eval::binary(op, Scalar::I8, 0xff, count) as i64)
            }
            (&Op::Binary(op @ (Shl | LShr | AShr)), &[x, count]) if bits < 32 => {
                let count = self.binary_with(And, count, (bits - 1).into());
                self.in_wider_lanes(op, x, count)
            }
            (&Op::Binary(op), &[x, y]) if bits < 32 => self.in_wider_lanes(op, x, y),
            (&Op::Compare(condition), &[x, y]) if self.stays_vector(ty) => self.by_equal_or_less(condition, x, y)?,
            (&Op::Compare(condition), &[x, y]) if bits < 32 => {
                let signed = matches!(condition, Condition::SLt | Condition::SLe);
                let [x, y] = [x, y].map(|x| self.resize(x, Scalar::I32, signed));
                self.compare(condition, x, y)
            }
            _ => return None,
        })
    }

    /// A complement is often free, since a select or a conjunction absorbs it.
    fn by_equal_or_less(&mut self, condition: Condition, x: Value, y: Value) -> Option<Value> {
        let ty = self.ty(x);
        let opposite = match condition {
            Condition::Ne => self.compare(Condition::Eq, x, y),
            Condition::SLe => self.compare(Condition::SLt, y, x),
            Condition::ULe => self.compare(Condition::ULt, y, x),
            Condition::ULt if self.has(&Op::Binary(UMin), &[x, y], ty) => {
                let least = self.binary(UMin, x, y);
                self.compare(Condition::Eq, least, y)
            }
            Condition::ULt => {
                let [x, y] = [x, y].map(|x| self.binary_with(Xor, x, 1 << (ty.scalar.bits() - 1)));
                return Some(self.compare(Condition::SLt, x, y));
            }
            _ => return None,
        };
        Some(self.not(opposite))
    }

    fn in_wider_lanes(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        let wider = if self.stays_vector(ty) { int_of_bits(ty.scalar.bits() * 2) } else { Scalar::I32 };
        let [x, y] = [x, y].map(|x| self.resize(x, wider, is_signed(op)));
        let result = self.binary(op, x, y);
        self.resize(result, ty.scalar, false)
    }

    /// A product as a shift and a sum, if the factor is next to a power of two.
    pub fn multiply_by_shift(&mut self, x: Value, factor: Value) -> Option<Value> {
        let factor = self.builder.function.as_constant(factor)?;
        let neighbours = [(Add, factor.wrapping_sub(1)), (Sub, factor.wrapping_add(1))];
        let (op, power) = neighbours.into_iter().find(|(_, power)| power.is_power_of_two())?;
        let shifted = self.binary_with(Shl, x, power.ilog2().into());
        Some(self.binary(op, shifted, x))
    }

    /// Sums neighbouring fields of 1, 2, 4… bits.
    fn popcount(&mut self, mut x: Value) -> Value {
        let bits = self.ty(x).scalar.bits();
        for (width, fields) in [(1, 0x5555_5555_5555_5555), (2, 0x3333_3333_3333_3333), (4, 0x0f0f_0f0f_0f0f_0f0f)] {
            let shifted = self.binary_with(LShr, x, width);
            let [even, odd] = [x, shifted].map(|x| self.binary_with(And, x, fields));
            x = self.binary(Add, even, odd);
        }
        for step in 3..bits.ilog2() {
            let shifted = self.binary_with(LShr, x, 1 << step);
            x = self.binary(Add, x, shifted);
        }
        self.binary_with(And, x, 0x7f)
    }

    fn rotate(&mut self, x: Value, count: Value) -> Value {
        let ty = self.ty(x);
        let size = ty.scalar.bytes() as u16;
        if let Some(count) = self.builder.function.as_constant(count)
            && count % 8 == 0
            && self.stays_vector(ty)
        {
            let by = (count / 8 % u64::from(size)) as u16;
            let lanes: Vec<u16> = (0..ty.lanes * size).map(|at| at / size * size + (at + size - by) % size).collect();
            let bytes = self.builder.bitcast(x, Type::new(Scalar::I8, ty.lanes * size));
            let rotated = self.builder.shuffle(bytes, bytes, &lanes);
            return self.builder.bitcast(rotated, ty);
        }
        let zero = self.builder.int(ty, 0);
        let back = self.binary(Sub, zero, count);
        let (high, low) = (self.binary(Shl, x, count), self.binary(LShr, x, back));
        self.binary(Or, high, low)
    }

    pub fn divide(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        let bits = ty.scalar.bits();
        if self.has(&Op::Binary(op), &[x, y], ty) {
            let y = self.safe_divisor(op, x, y);
            return self.builder.binary(op, x, y);
        }
        if bits == 64 {
            return self.lane_by_lane(&Op::Binary(op), &[x, y], ty);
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

fn is_signed(op: BinaryOp) -> bool {
    matches!(op, SMulHigh | SDiv | SRem | AShr | SMin | SMax)
}
