//! Floating-point arithmetic, on vectors and on scalars.

use ferrocl_ir::{BinaryOp, Op, Type, UnaryOp, Value};
use regalloc2::VReg;

use super::operands::lane_bytes;
use super::{Selector, size_of};
use crate::backend::wide::opcode::Opcode;
use crate::backend::wide::opcode::float::{self, Addend};
use crate::backend::wide::program::{Inst, Role, Source, VECTOR};

impl Selector<'_> {
    pub fn float(&mut self, value: Value) -> VReg {
        let ty = self.ty(value);
        let (size, lane) = (size_of(ty), ty.scalar.bytes());
        match self.parts(value) {
            (&Op::Unary(op @ (UnaryOp::FNeg | UnaryOp::FAbs)), &[x]) => {
                let (x, sign) = (self.register(x), 1 << (8 * lane - 1));
                let (op, bits) = if op == UnaryOp::FNeg { (float::XOR, sign) } else { (float::AND, !sign) };
                self.combine_with(float::bitwise(op, lane), size, x, &lane_bytes(bits, lane))
            }
            (Op::Unary(UnaryOp::Sqrt), &[x]) => {
                let inst = self.float_unary(float::typed(float::SQRT, ty), x);
                self.define(VECTOR, Role::Reg, inst)
            }
            (Op::Unary(op), &[x]) => {
                const QUIET: u8 = 8;
                let mode = match op {
                    UnaryOp::Floor => 1,
                    UnaryOp::Ceil => 2,
                    UnaryOp::Trunc => 3,
                    _ => 0,
                };
                let inst = self.float_unary(float::round(ty), x);
                self.define(VECTOR, Role::Reg, inst.byte(QUIET | mode))
            }
            (&Op::Binary(op), &[x, y]) => {
                let code = match op {
                    BinaryOp::FAdd => float::ADD,
                    BinaryOp::FSub => float::SUB,
                    BinaryOp::FMul => float::MUL,
                    _ => float::DIV,
                };
                let (x, y) = if op.is_commutative() { self.commuted(x, y) } else { (x, y) };
                self.binary(float::typed(code, ty), size, x, y)
            }
            (&Op::Compare(condition), &[x, y]) => {
                let inst = self.compare(condition, x, y, false);
                self.define(VECTOR, Role::Reg, inst)
            }
            (Op::Fma, &[x, y, z]) => self.fma(ty, [x, y, z], None),
            (op, _) => unreachable!("{op:?} does not take floats"),
        }
    }

    /// A scalar form copies the other lanes from a register, which had best be one that it waits for anyway.
    pub fn float_unary(&mut self, opcode: Opcode, x: Value) -> Inst {
        let ty = self.ty(x);
        let inst = Inst::new(opcode, size_of(ty));
        if ty.is_vector() {
            return inst.rm(self.source(x, opcode, size_of(ty)));
        }
        let x = self.register(x);
        inst.reads(Role::Vvvv, x).rm(Source::Register(x))
    }

    /// It overwrites the operand `kept`, if that is one, and else the one that is cheapest to lose.
    pub fn fma(&mut self, ty: Type, operands: [Value; 3], kept: Option<Value>) -> VReg {
        let [(x, x_negated), (y, y_negated), (z, z_negated)] = operands.map(|operand| match self.parts(operand) {
            (Op::Unary(UnaryOp::FNeg), &[negated]) => (negated, true),
            _ => (operand, false),
        });
        let worth = |operand| {
            let is_carried = *self.function.op(operand) == Op::Param && self.expendability(operand) > 0;
            let expendability = if self.prefers_memory(operand) { 1 } else { 2 * self.expendability(operand) };
            (Some(operand) == kept, is_carried, expendability)
        };
        let (x, y) = if worth(y) > worth(x) { (y, x) } else { (x, y) };
        let (addend, first, (second, third)) = if worth(z) >= worth(x) {
            (Addend::First, z, self.commuted(x, y))
        } else if self.commuted(y, z).1 == z {
            (Addend::Third, x, (y, z))
        } else {
            (Addend::Second, x, (z, y))
        };
        let opcode = float::fma(ty, addend, x_negated != y_negated, z_negated);
        let (first, inst) = (self.register(first), self.pair(opcode, size_of(ty), second, third));
        self.update(Role::Reg, first, inst)
    }
}
