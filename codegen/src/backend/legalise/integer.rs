//! Formulas for the integer operations that a target lacks.

use ferrocl_ir::BinaryOp::{self, *};
use ferrocl_ir::{Condition, Op, Scalar, Type, UnaryOp, Value, eval};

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
            // Two lanes are as quickly done one by one.
            (&Op::Binary(op @ (SMulHigh | UMulHigh)), &[x, y]) if ty.lanes > 2 && self.target.register_bytes > 16 => {
                self.multiply_high_by_halves(op, x, y)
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

    pub fn in_wider_lanes(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        let wider = if self.stays_vector(ty) { int_of_bits(ty.scalar.bits() * 2) } else { Scalar::I32 };
        let [x, y] = [x, y].map(|x| self.resize(x, wider, is_signed(op)));
        let result = self.binary(op, x, y);
        self.resize(result, ty.scalar, false)
    }

    /// Long multiplication of 64-bit lanes, in digits of 32 bits.
    fn multiply_high_by_halves(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        let digits = |this: &mut Self, number| match this.builder.function.as_constant(number) {
            Some(bits) => [bits & u64::from(u32::MAX), bits >> 32].map(|it| this.builder.constant(this.ty(x), it)),
            None => [this.binary_with(And, number, u32::MAX.into()), this.binary_with(LShr, number, 32)],
        };
        let multiply_add = |this: &mut Self, x, y, carry| {
            let product = this.binary(Mul, x, y);
            this.binary(Add, product, carry)
        };
        let ([x_low, x_high], [y_low, y_high]) = (digits(self, x), digits(self, y));
        let lowest = self.binary(Mul, x_low, y_low);
        let carry = self.binary_with(LShr, lowest, 32);
        let middle = multiply_add(self, x_high, y_low, carry);
        let [middle_low, middle_high] = digits(self, middle);
        let middle = multiply_add(self, x_low, y_high, middle_low);
        let carry = self.binary_with(LShr, middle, 32);
        let carry = self.binary(Add, carry, middle_high);
        let mut high = multiply_add(self, x_high, y_high, carry);
        // As unsigned, a negative factor is 2^64 too large.
        for (factor, other) in [(x, y), (y, x)].into_iter().filter(|_| is_signed(op)) {
            let (is_negative, less) = (self.compare_with(Condition::SLt, factor, 0), self.binary(Sub, high, other));
            high = self.select(is_negative, less, high);
        }
        high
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
}

pub fn is_signed(op: BinaryOp) -> bool {
    matches!(op, SMulHigh | SDiv | SRem | AShr | SMin | SMax)
}
