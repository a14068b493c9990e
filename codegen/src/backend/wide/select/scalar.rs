//! Integers in general registers, and conditions in the flags.

use ferrocl_ir::{BinaryOp, Condition, Op, Scalar, UnaryOp, Value};
use regalloc2::VReg;

use super::{Selector, size_of};
use crate::backend::legalise::complement_of;
use crate::backend::wide::opcode::general::{self, Arithmetic};
use crate::backend::wide::opcode::{Flag, Opcode, float};
use crate::backend::wide::program::{Address, Base, GENERAL, Inst, RAX, RCX, RDX, Role, Source};

/// An instruction on r/m and the shortest immediate that holds a number.
pub fn with_immediate(op: Arithmetic, size: u32, immediate: i32) -> Inst {
    let bytes = if i8::try_from(immediate).is_ok() { 1 } else { 4 };
    Inst::new(op.with_immediate(bytes), size).immediate(immediate, bytes)
}

impl Selector<'_> {
    pub fn scalar(&mut self, value: Value) -> VReg {
        let size = size_of(self.ty(value));
        match self.parts(value) {
            (&Op::Unary(op), &[x]) => {
                let opcode = match op {
                    UnaryOp::Clz => general::LZCNT,
                    UnaryOp::Ctz => general::TZCNT,
                    _ => general::POPCNT,
                };
                self.general_unary(opcode, size, x)
            }
            (Op::Binary(BinaryOp::Add), &[x, y]) if !self.is_loaded(x) && !self.is_loaded(y) => {
                let address = self.address(value);
                // An offset too large to absorb leaves the sum itself as the base.
                if matches!(address.base, Base::Register(base) if Some(base) == self.registers[value]) {
                    return self.arithmetic(Arithmetic::Add, size, x, y);
                }
                self.define(GENERAL, Role::Reg, Inst::new(general::LEA, size).at(address))
            }
            (&Op::Binary(op), &[x, y]) => self.scalar_binary(op, size, x, y),
            (Op::Select, &[condition, x, y]) => {
                let [x, y] = [x, y].map(|x| (self.expendability(x), self.register(x)));
                let flag = self.flags(condition);
                if x.0 > y.0 {
                    self.move_if(flag.opposite(), size, y.1, x.1)
                } else {
                    self.move_if(flag, size, x.1, y.1)
                }
            }
            (Op::MaskBits, &[mask]) => self.mask_bits(mask),
            _ => {
                let flag = self.evaluate(value);
                let byte = self.set(flag);
                self.define(GENERAL, Role::Reg, Inst::new(general::extend(1, false), 4).rm(Source::Register(byte)))
            }
        }
    }

    fn is_loaded(&self, value: Value) -> bool {
        self.prefers_memory(value) && !self.is_constant(value)
    }

    pub fn general_unary(&mut self, opcode: Opcode, size: u32, x: Value) -> VReg {
        let x = self.source(x, opcode, size);
        self.define(GENERAL, Role::Reg, Inst::new(opcode, size).rm(x))
    }

    pub fn move_if(&mut self, flag: Flag, size: u32, new: VReg, old: VReg) -> VReg {
        self.update(Role::Reg, old, Inst::new(general::cmov(flag), size).rm(Source::Anywhere(new)))
    }

    fn set(&mut self, flag: Flag) -> VReg {
        self.define(GENERAL, Role::Rm, Inst::new(general::set(flag), 1))
    }

    pub fn negate(&mut self, x: VReg, size: u32) -> VReg {
        self.update(Role::Rm, x, Inst::new(general::NEG, size))
    }

    fn scalar_binary(&mut self, op: BinaryOp, size: u32, x: Value, y: Value) -> VReg {
        use BinaryOp::*;
        let (mut x, mut y) = if op.is_commutative() { self.commuted(x, y) } else { (x, y) };
        if op.is_commutative() && !self.prefers_memory(y) && self.expendability(y) > self.expendability(x) {
            (x, y) = (y, x);
        }
        let count = self.function.as_constant(y).map(|count| (count % u64::from(8 * size)) as u8);
        let complement = |x| complement_of(self.function, x).filter(|_| self.ty(x).scalar != Scalar::Bool);
        match (op, self.immediate(y)) {
            (Add, _) => self.arithmetic(Arithmetic::Add, size, x, y),
            (Sub, Some(subtrahend @ -0x1000_0000..0x1000_0000)) => {
                let address =
                    Address { base: Base::Register(self.register(x)), index: None, displacement: -subtrahend };
                self.define(GENERAL, Role::Reg, Inst::new(general::LEA, size).at(address))
            }
            (Sub, _) if self.function.as_constant(x) == Some(0) => {
                let y = self.register(y);
                self.negate(y, size)
            }
            (Sub, _) => self.arithmetic(Arithmetic::Sub, size, x, y),
            (And, None) if let Some((x, y)) = complement(x).zip(Some(y)).or(complement(y).zip(Some(x))) => {
                let inst = self.pair(general::ANDN.w(size == 8), size, x, y);
                self.define(GENERAL, Role::Reg, inst)
            }
            (And, _) => self.arithmetic(Arithmetic::And, size, x, y),
            (Or, _) => self.arithmetic(Arithmetic::Or, size, x, y),
            (Xor, _) => self.arithmetic(Arithmetic::Xor, size, x, y),
            (Mul, Some(factor)) => {
                let inst = Inst::new(general::IMUL_IMMEDIATE, size).immediate(factor, 4);
                let x = self.source(x, general::IMUL_IMMEDIATE, size);
                self.define(GENERAL, Role::Reg, inst.rm(x))
            }
            (Mul, None) => self.overwrite(general::IMUL, size, x, y),
            (Rotl, _) => {
                let x = self.register(x);
                let Some(count) = count else {
                    let inst = Inst::new(general::ROL_BY_CL, size).reads_fixed(self.register(y), RCX);
                    return self.update(Role::Rm, x, inst);
                };
                let inst = Inst::new(general::RORX.w(size == 8), size).byte(count.wrapping_neg() % (8 * size) as u8);
                self.define(GENERAL, Role::Reg, inst.rm(Source::Anywhere(x)))
            }
            // A sum leaves its operand where it is.
            (Shl, _) if count == Some(1) => {
                let x = self.register(x);
                let twice = Address { base: Base::Register(x), index: Some((x, 0)), displacement: 0 };
                self.define(GENERAL, Role::Reg, Inst::new(general::LEA, size).at(twice))
            }
            (Shl | LShr | AShr, _) => {
                let (by_immediate, by_register) = general::shift(op);
                let Some(count) = count else {
                    let inst = self.pair(by_register.w(size == 8), size, y, x);
                    return self.define(GENERAL, Role::Reg, inst);
                };
                let x = self.register(x);
                self.update(Role::Rm, x, Inst::new(by_immediate, size).byte(count))
            }
            _ => self.double_width(op, size, x, y),
        }
    }

    fn arithmetic(&mut self, op: Arithmetic, size: u32, x: Value, y: Value) -> VReg {
        let Some(immediate) = self.immediate(y) else { return self.overwrite(op.with_source(), size, x, y) };
        let x = self.register(x);
        self.update(Role::Rm, x, with_immediate(op, size, immediate))
    }

    fn overwrite(&mut self, opcode: Opcode, size: u32, x: Value, y: Value) -> VReg {
        let (x, y) = (self.register(x), self.source(y, opcode, size));
        self.update(Role::Reg, x, Inst::new(opcode, size).rm(y))
    }

    /// Division, and the high half of a product.
    fn double_width(&mut self, op: BinaryOp, size: u32, x: Value, y: Value) -> VReg {
        use BinaryOp::*;
        let (x, y) = (self.register(x), self.register(y));
        let [low, high, extension] = [(); 3].map(|()| self.fresh(GENERAL));
        let inst = Inst::new(general::double_width(op), size).writes_fixed(low, RAX).writes_fixed(high, RDX);
        let mut inst = inst.reads_fixed(x, RAX).rm(Source::Anywhere(y));
        if matches!(op, SDiv | SRem) {
            self.push(Inst::new(general::SIGN_TO_RDX, size).writes_fixed(extension, RDX).reads_fixed(x, RAX));
            inst = inst.reads_fixed(extension, RDX);
        } else if matches!(op, UDiv | URem) {
            inst = inst.reads_fixed(self.integer(0), RDX);
        }
        self.push(inst);
        if matches!(op, SDiv | UDiv) { low } else { high }
    }

    /// Sets the flags, and returns the one that holds if a `Bool` is true.
    pub fn flags(&mut self, condition: Value) -> Flag {
        if let Some(opposite) = complement_of(self.function, condition) {
            return self.flags(opposite).opposite();
        }
        if matches!(self.function.op(condition), Op::Compare(_) | Op::Any | Op::All) && self.is_local(condition) {
            return self.evaluate(condition);
        }
        let condition = self.register(condition);
        self.test(general::TEST, 4, condition, condition);
        Flag::NOT_EQUAL
    }

    fn test(&mut self, opcode: Opcode, size: u32, x: VReg, y: VReg) {
        self.push(Inst::new(opcode, size).reads(Role::Reg, x).rm(Source::Register(y)));
    }

    /// Computes a comparison, `Any` or `All` into the flags.
    fn evaluate(&mut self, value: Value) -> Flag {
        match self.parts(value) {
            (&Op::Compare(condition), &[x, y]) if self.ty(x).scalar.is_float() => self.compare_floats(condition, x, y),
            (&Op::Compare(condition), &[x, y]) => self.compare_integers(condition, x, y),
            (op, args) => self.reduce_mask(*op == Op::All, args[0]),
        }
    }

    fn compare_integers(&mut self, condition: Condition, x: Value, y: Value) -> Flag {
        let (flag, mirrored) = match condition {
            Condition::Eq => (Flag::EQUAL, Flag::EQUAL),
            Condition::Ne => (Flag::NOT_EQUAL, Flag::NOT_EQUAL),
            Condition::SLt => (Flag::LESS, Flag::GREATER),
            Condition::SLe => (Flag::LESS_OR_EQUAL, Flag::GREATER_OR_EQUAL),
            Condition::ULt => (Flag::BELOW, Flag::ABOVE),
            _ => (Flag::BELOW_OR_EQUAL, Flag::ABOVE_OR_EQUAL),
        };
        let (size, (first, second)) = (size_of(self.ty(x)), self.commuted(x, y));
        let inst = match self.immediate(second) {
            Some(immediate) => {
                with_immediate(Arithmetic::Cmp, size, immediate).rm(Source::Anywhere(self.register(first)))
            }
            None => {
                let opcode = Arithmetic::Cmp.with_source();
                Inst::new(opcode, size).reads(Role::Reg, self.register(first)).rm(self.source(second, opcode, size))
            }
        };
        self.push(inst);
        if first == x { flag } else { mirrored }
    }

    /// A NaN sets the flags for "equal" and "below", so only "above" can be trusted alone.
    fn compare_floats(&mut self, condition: Condition, x: Value, y: Value) -> Flag {
        let opcode = float::compare_to_flags(self.ty(x));
        let inst = Inst::new(opcode, 16).reads(Role::Reg, self.register(y)).rm(self.source(x, opcode, 16));
        self.push(inst);
        match condition {
            Condition::FLt => Flag::ABOVE,
            Condition::FLe => Flag::ABOVE_OR_EQUAL,
            _ => {
                let (equal, ordered) = (self.set(Flag::EQUAL), self.set(Flag::UNORDERED.opposite()));
                self.test(general::TEST_BYTE, 1, equal, ordered);
                if condition == Condition::FEq { Flag::NOT_EQUAL } else { Flag::EQUAL }
            }
        }
    }
}
