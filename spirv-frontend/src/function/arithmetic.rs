//! Arithmetic, comparisons and logic.

use ferrocl_builtins::Sign;
use ferrocl_ir::BinaryOp::{self, *};
use ferrocl_ir::{self as ir, Condition, Scalar, UnaryOp, Value};
use spirv::Op;

use super::{Body, Operand, Target};
use crate::error::{Result, ensure};

/// Whether a comparison takes its operands as they are given.
#[derive(Clone, Copy)]
pub enum Order {
    Given,
    Swapped,
}

impl Body<'_, '_> {
    pub(super) fn binary(&mut self, op: BinaryOp) -> Result<Value> {
        let [x, y] = self.pair(if op.is_float() { Self::float } else { Self::integer })?;
        Ok(self.builder.binary(op, x, y))
    }

    pub(super) fn logical(&mut self, op: BinaryOp) -> Result<Value> {
        let [x, y] = self.pair(Self::boolean)?;
        Ok(self.builder.binary(op, x, y))
    }

    /// The complement of what an instruction gives.
    pub(super) fn not(&mut self, translate: fn(&mut Self) -> Result<Value>) -> Result<Value> {
        let x = translate(self)?;
        Ok(self.builder.not(x))
    }

    pub(super) fn negate(&mut self, _: &Target) -> Result<Value> {
        let x = self.integer()?;
        let zero = self.builder.int(self.builder.ty(x), 0);
        Ok(self.builder.binary(Sub, zero, x))
    }

    pub(super) fn negate_float(&mut self, _: &Target) -> Result<Value> {
        let x = self.float()?;
        Ok(self.builder.unary(UnaryOp::FNeg, x))
    }

    pub(super) fn shift(&mut self, op: BinaryOp) -> Result<Value> {
        let x = self.integer()?;
        let count = self.unsigned(self.builder.ty(x).scalar)?;
        Ok(self.builder.binary(op, x, count))
    }

    /// The remainder that has the sign of the divisor.
    pub(super) fn modulo(&mut self, _: &Target) -> Result<Value> {
        let [x, y] = self.pair(Self::integer)?;
        let builder = &mut self.builder;
        let remainder = builder.binary(SRem, x, y);
        let (signs, moved) = (builder.binary(Xor, remainder, y), builder.binary(Add, remainder, y));
        let differs = builder.compare_with(Condition::SLt, signs, 0);
        let is_inexact = builder.compare_with(Condition::Ne, remainder, 0);
        let must_move = builder.binary(And, differs, is_inexact);
        Ok(builder.select(must_move, moved, remainder))
    }

    pub(super) fn modulo_float(&mut self, _: &Target) -> Result<Value> {
        let [x, y] = self.pair(Self::float)?;
        let remainder = self.on_numbers("fmod", Sign::Signed, &[x, y])?;
        let builder = &mut self.builder;
        let (zero, moved) = (builder.float(builder.ty(x), 0.0), builder.binary(FAdd, remainder, y));
        let [is_negative, by_negative] = [remainder, y].map(|number| builder.compare(Condition::FLt, number, zero));
        let differs = builder.binary(Xor, is_negative, by_negative);
        let is_inexact = builder.compare(Condition::FNe, remainder, zero);
        let must_move = builder.binary(And, differs, is_inexact);
        Ok(builder.select(must_move, moved, remainder))
    }

    pub(super) fn scale(&mut self, _: &Target) -> Result<Value> {
        let (vector, factor) = (self.float()?, self.float()?);
        let factor = self.builder.splat(factor, self.builder.ty(vector).lanes);
        Ok(self.builder.binary(FMul, vector, factor))
    }

    /// OpenCL C's function takes at most four lanes.
    pub(super) fn dot(&mut self, _: &Target) -> Result<Value> {
        let pair = self.pair(Self::float)?;
        let lanes: Vec<u16> = (0..self.builder.ty(pair[0]).lanes).collect();
        if lanes.len() <= 4 {
            return self.on_numbers("dot", Sign::Signed, &pair);
        }
        let part = |lanes: &[u16]| {
            let pair = pair.map(|vector| self.builder.shuffle(vector, vector, lanes));
            self.on_numbers("dot", Sign::Signed, &pair)
        };
        let parts = lanes.chunks(4).map(part).collect::<Result<Vec<_>>>()?;
        Ok(self.join(FAdd, &parts))
    }

    pub(super) fn integer_dot(&mut self, target: &Target) -> Result<Value> {
        let (name, sign) = match target.op {
            Op::SDot | Op::SDotAccSat => ("dot_4x8packed_ss_int", Sign::Signed),
            Op::SUDot | Op::SUDotAccSat => ("dot_4x8packed_su_int", Sign::Signed),
            _ => ("dot_4x8packed_uu_uint", Sign::Unsigned),
        };
        let pair = self.pair(Self::integer)?;
        let ty = self.builder.ty(pair[0]);
        ensure!(ty == ir::Type::I32 || ty == ir::Type::I8.with_lanes(4), "the operands must be four 8-bit integers");
        let packed = pair.map(|bytes| self.builder.bitcast(bytes, ir::Type::I32));
        let sum = self.on_numbers(name, Sign::Unsigned, &packed)?;
        let sum = self.builder.resize(sum, target.ty.ir.scalar, sign == Sign::Signed);
        if matches!(target.op, Op::SDot | Op::SUDot | Op::UDot) {
            return Ok(sum);
        }
        let accumulator = self.integer()?;
        self.on_numbers("add_sat", sign, &[sum, accumulator])
    }

    /// A result in two halves, such as a sum and its carry.
    pub(super) fn extended(&mut self, target: &Target) -> Result<Value> {
        let ([x, y], (ty, _)) = (self.pair(Self::integer)?, target.ty.member(0)?);
        ensure!(ty.ir == self.builder.ty(x), "the result must be two members of the operands' type");
        let builder = &mut self.builder;
        let (low, high) = match target.op {
            Op::IAddCarry => {
                let sum = builder.binary(Add, x, y);
                (sum, builder.compare(Condition::ULt, sum, x))
            }
            Op::ISubBorrow => (builder.binary(Sub, x, y), builder.compare(Condition::ULt, x, y)),
            Op::SMulExtended => (builder.binary(Mul, x, y), builder.binary(SMulHigh, x, y)),
            _ => (builder.binary(Mul, x, y), builder.binary(UMulHigh, x, y)),
        };
        let high = builder.resize(high, ty.ir.scalar, false);
        self.aggregate(&target.ty, &[low, high].map(|value| Operand { value, ty: ty.clone() }))
    }

    pub(super) fn count_bits(&mut self, target: &Target) -> Result<Value> {
        let x = self.integer()?;
        let count = self.builder.unary(UnaryOp::Popcount, x);
        Ok(self.builder.resize(count, target.ty.ir.scalar, false))
    }

    /// The last two operands are the field's offset and its length.
    pub(super) fn bit_field(&mut self, name: &str, values: usize) -> Result<Value> {
        let mut arguments = (0..values).map(|_| self.integer()).collect::<Result<Vec<_>>>()?;
        arguments.extend([self.unsigned(Scalar::I32)?, self.unsigned(Scalar::I32)?]);
        self.on_numbers(name, Sign::Unsigned, &arguments)
    }

    pub(super) fn compare(&mut self, condition: Condition, order: Order) -> Result<Value> {
        let is_float = matches!(condition, Condition::FEq | Condition::FNe | Condition::FLt | Condition::FLe);
        let [x, y] = self.pair(if is_float { Self::float } else { Self::value })?;
        Ok(match order {
            Order::Given => self.builder.compare(condition, x, y),
            Order::Swapped => self.builder.compare(condition, y, x),
        })
    }

    /// Joins the lanes of a vector of Booleans.
    pub(super) fn reduce(&mut self, op: BinaryOp) -> Result<Value> {
        let vector = self.boolean()?;
        let lanes = self.lanes(vector);
        Ok(self.join(op, &lanes))
    }

    fn join(&mut self, op: BinaryOp, values: &[Value]) -> Value {
        values[1..].iter().fold(values[0], |joined, &value| self.builder.binary(op, joined, value))
    }
}
