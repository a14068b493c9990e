//! Comparisons, masks and selects. AVX-512 keeps masks in registers of their own, whose bits beyond the mask's lanes
//! hold anything. AVX2 keeps them as integer vectors.

use ferrocl_ir::{BinaryOp, Condition, Op, Value};
use regalloc2::{Operand, OperandConstraint, VReg};

use super::scalar::with_immediate;
use super::{Selector, size_of};
use crate::backend::legalise::{ANY_LANE, Extreme, complement_of, float_extreme};
use crate::backend::wide::opcode::general::Arithmetic;
use crate::backend::wide::opcode::{Flag, Opcode, float, general, mask, vector};
use crate::backend::wide::program::{GENERAL, Inst, MASK, Role, Source, VECTOR};

impl Selector<'_> {
    /// A comparison into a mask, yet to be emitted. Only AVX-512 can negate that of integers.
    pub fn compare(&mut self, condition: Condition, x: Value, y: Value, negated: bool) -> Inst {
        use Condition::*;
        let ty = self.ty(x);
        let (size, lane) = (size_of(ty), ty.scalar.bytes());
        let (first, second) = self.commuted(x, y);
        if !self.avx512 && ty.scalar.is_int() {
            return match condition {
                Eq => self.pair(vector::equal(lane), size, first, second),
                _ => self.pair(vector::greater(lane), size, y, x),
            };
        }
        if matches!(condition, Eq | Ne) && self.function.as_constant(second) == Some(0) {
            let (x, y) = match self.parts(first) {
                (Op::Binary(BinaryOp::And), &[x, y]) if self.is_absorbable(first) => self.commuted(x, y),
                _ => (first, first),
            };
            return self.pair(vector::test_to_mask(lane, (condition == Ne) != negated), size, x, y);
        }
        let (predicate, mirrored) = match condition {
            Eq | FEq => (float::EQUAL, float::EQUAL),
            Ne | FNe => (float::EQUAL ^ float::NEGATED, float::EQUAL ^ float::NEGATED),
            SLt | ULt => (float::LESS, float::LESS_OR_EQUAL ^ float::NEGATED),
            SLe | ULe => (float::LESS_OR_EQUAL, float::LESS ^ float::NEGATED),
            FLt => (float::LESS, float::GREATER),
            FLe => (float::LESS_OR_EQUAL, float::GREATER_OR_EQUAL),
        };
        let opcode = match float::typed(float::COMPARE, ty) {
            _ if ty.scalar.is_int() => vector::compare_to_mask(lane, !matches!(condition, ULt | ULe)),
            opcode if self.avx512 => opcode.only_evex(),
            opcode => opcode,
        };
        let predicate = if first == x { predicate } else { mirrored };
        self.pair(opcode, size, first, second).byte(if negated { predicate ^ float::NEGATED } else { predicate })
    }

    /// The comparison that a mask is, or is the complement of, if nothing else needs it.
    fn absorbed_comparison(&mut self, value: Value) -> Option<Inst> {
        let opposite = complement_of(self.function, value);
        let compared = opposite.unwrap_or(value);
        match self.parts(compared) {
            (&Op::Compare(condition), &[x, y]) if self.is_absorbable(value) && self.is_absorbable(compared) => {
                Some(self.compare(condition, x, y, opposite.is_some()))
            }
            _ => None,
        }
    }

    /// An instruction whose result is in a mask register.
    pub fn mask(&mut self, value: Value) -> VReg {
        if let Some(opposite) = complement_of(self.function, value) {
            let inst = match self.parts(opposite) {
                (&Op::Compare(condition), &[x, y]) if self.is_absorbable(opposite) => {
                    self.compare(condition, x, y, true)
                }
                _ => Inst::new(mask::NOT, 16).rm(Source::Register(self.register(opposite))),
            };
            return self.define(MASK, Role::Reg, inst);
        }
        let inst = match self.parts(value) {
            (&Op::Compare(condition), &[x, y]) => self.compare(condition, x, y, false),
            (Op::Binary(BinaryOp::And), &[x, y]) => self.conjunction(x, y),
            (&Op::Binary(op), &[x, y]) => {
                let [x, y] = [x, y].map(|x| self.register(x));
                mask_pair(if op == BinaryOp::Or { mask::OR } else { mask::XOR }, x, y)
            }
            (Op::Splat, &[condition]) => {
                let bit = self.register(condition);
                Inst::new(mask::FROM_GENERAL, 16).rm(Source::Register(self.negate(bit, 8)))
            }
            (Op::Shuffle(lanes), &[x, y]) => return self.regroup_mask(lanes, x, y),
            (op, _) => unreachable!("{op:?} is not legal on mask registers"),
        };
        self.define(MASK, Role::Reg, inst)
    }

    fn conjunction(&mut self, x: Value, y: Value) -> Inst {
        let (early, late) = if self.facts[x].place.position < self.facts[y].place.position { (x, y) } else { (y, x) };
        for (compared, other) in [(late, early), (early, late)] {
            if let Some(comparison) = self.absorbed_comparison(compared) {
                return comparison.reads(Role::Mask, self.register(other));
            }
        }
        let (opcode, (x, y)) = self.complemented(x, y).map_or((mask::AND, (x, y)), |operands| (mask::ANDN, operands));
        mask_pair(opcode, self.register(x), self.register(y))
    }

    fn shift_mask(&mut self, opcode: Opcode, x: VReg, count: u16) -> VReg {
        self.define(MASK, Role::Reg, Inst::new(opcode, 16).rm(Source::Register(x)).byte(count as u8))
    }

    fn regroup_mask(&mut self, lanes: &[u16], x: Value, y: Value) -> VReg {
        let (half, low) = (self.ty(x).lanes, self.register(x));
        if lanes.get(usize::from(half)).is_none_or(|&lane| lane == ANY_LANE) {
            return if lanes[0] == 0 { low } else { self.shift_mask(mask::SHIFT_RIGHT, low, lanes[0]) };
        }
        let high = self.register(y);
        if half >= 8 {
            return self.define(MASK, Role::Reg, mask_pair(mask::join(2 * half), high, low));
        }
        let low = self.shift_mask(mask::SHIFT_LEFT, low, 64 - half);
        let (low, high) =
            (self.shift_mask(mask::SHIFT_RIGHT, low, 64 - half), self.shift_mask(mask::SHIFT_LEFT, high, half));
        self.define(MASK, Role::Reg, mask_pair(mask::OR, low, high))
    }

    /// A mask in a general register, and the bits there that stand for its lanes. Others may be set too.
    fn raw_bits(&mut self, value: Value) -> (VReg, u64) {
        let (ty, x) = (self.ty(value), self.register(value));
        let (opcode, size, count) = match ty.scalar.bytes() {
            0 => (mask::move_to_general(ty.lanes.max(8)), 16, ty.lanes),
            lane => (vector::signs(lane), size_of(ty), if lane == 2 { 2 * ty.lanes } else { ty.lanes }),
        };
        (self.define(GENERAL, Role::Reg, Inst::new(opcode, size).rm(Source::Register(x))), u64::MAX >> (64 - count))
    }

    fn is_short(&self, mask: Value) -> bool {
        if self.avx512 { self.ty(mask).lanes < 8 } else { self.ty(mask).bytes() < 16 }
    }

    pub fn mask_bits(&mut self, value: Value) -> VReg {
        let (bits, used) = self.raw_bits(value);
        if self.ty(value).scalar.bytes() == 2 {
            let alternate = self.integer(used & 0x5555_5555);
            let inst = Inst::new(general::PEXT, 4).reads(Role::Vvvv, bits).rm(Source::Register(alternate));
            self.define(GENERAL, Role::Reg, inst)
        } else if self.is_short(value) {
            self.update(Role::Rm, bits, with_immediate(Arithmetic::And, 4, used as i32))
        } else {
            bits
        }
    }

    /// Sets the flags, and returns the one that holds if all lanes are set, or else if any is.
    pub fn reduce_mask(&mut self, all: bool, value: Value) -> Flag {
        if let Some(opposite) = complement_of(self.function, value) {
            return self.reduce_mask(!all, opposite).opposite();
        }
        if self.avx512 && !self.is_short(value) {
            let [x, y] = match self.parts(value) {
                (Op::Binary(BinaryOp::Or), &[x, y]) if self.is_absorbable(value) => [x, y].map(|x| self.register(x)),
                _ => [self.register(value); 2],
            };
            self.push(Inst::new(mask::or_test(self.ty(value).lanes), 16).reads(Role::Reg, x).rm(Source::Register(y)));
            return if all { Flag::BELOW } else { Flag::NOT_EQUAL };
        }
        let (mut bits, used) = self.raw_bits(value);
        if all && self.is_short(value) {
            bits = self.update(Role::Rm, bits, with_immediate(Arithmetic::And, 4, used as i32));
        }
        let (inst, flag) = if all {
            (with_immediate(Arithmetic::Cmp, 4, used as i32), Flag::EQUAL)
        } else {
            (Inst::new(general::TEST_IMMEDIATE, 4).immediate(used as i32, 4), Flag::NOT_EQUAL)
        };
        self.push(inst.rm(Source::Register(bits)));
        flag
    }

    /// A `Select` of vectors or floats.
    pub fn blend(&mut self, condition: Value, x: Value, y: Value) -> VReg {
        let ty = self.ty(x);
        let (size, lane) = (size_of(ty), ty.scalar.bytes());
        if let Some(extreme) = float_extreme(self.function, condition, x, y) {
            let code = if extreme == Extreme::Minimum { float::MIN } else { float::MAX };
            return self.binary(float::typed(code, ty), size, x, y);
        }
        let mask = if ty.is_vector() { self.register(condition) } else { self.scalar_mask(condition, lane) };
        if !self.avx512 {
            let inst = self.pair(vector::blend_by_signs(lane), size, y, x);
            return self.define(VECTOR, Role::Reg, inst.reads(Role::Immediate, mask).byte(0));
        }
        let y_is_zero = self.function.as_constant(y) == Some(0);
        if y_is_zero && matches!(self.parts(x), (Op::MaskedLoad, &[_, own]) if own == condition) {
            return self.register(x);
        }
        let is_arithmetic = matches!(self.function.op(x), Op::Unary(_) | Op::Binary(_) | Op::Fma);
        if ty.is_vector() && is_arithmetic && self.is_absorbable(x) {
            return self.under_mask(mask, x, (!y_is_zero).then_some(y));
        }
        let inst = if !y_is_zero {
            self.pair(vector::blend_by_mask(lane), size, y, x).reads(Role::Mask, mask)
        } else if self.function.as_constant(x) == Some(ty.scalar.ones()) {
            Inst::new(vector::from_mask(lane), size).rm(Source::Register(mask))
        } else {
            let opcode = vector::load_by_mask(lane);
            Inst::new(opcode, size).rm(self.source(x, opcode, size)).zero_masked(mask)
        };
        self.define(VECTOR, Role::Reg, inst)
    }

    /// Computes a value and blends it with another, or with zero, in its last instruction where that can take a mask.
    fn under_mask(&mut self, mask: VReg, value: Value, otherwise: Option<Value>) -> VReg {
        let (ty, old) = (self.ty(value), otherwise.map(|otherwise| self.register(otherwise)));
        let new = match self.parts(value) {
            (Op::Fma, &[x, y, z]) => self.fma(ty, [x, y, z], otherwise),
            _ if ty.scalar.is_float() => self.float(value),
            _ => self.vector(value),
        };
        let mut last = self.insts.pop().expect("arithmetic ends in the instruction that defines its result");
        let can_be_masked = u32::from(last.opcode.lane) == ty.scalar.bytes() && !last.roles.contains(&Role::Mask);
        let overwrites = matches!(last.operands[0].constraint(), OperandConstraint::Reuse(_));
        match old {
            None if can_be_masked => self.push(last.zero_masked(mask)),
            Some(old) if can_be_masked && overwrites && last.operands[1].vreg() == old => {
                self.push(last.reads(Role::Mask, mask));
            }
            Some(old) if can_be_masked && !overwrites => {
                last.operands[0] = Operand::reg_reuse_def(new, last.operands.len());
                self.push(last.reads(Role::Implicit, old).reads(Role::Mask, mask));
            }
            _ => {
                self.push(last);
                let old = old.unwrap_or_else(|| self.vector_constant(&[0], 16));
                return self.blend_by_mask(mask, ty.scalar.bytes(), size_of(ty), new, old);
            }
        }
        new
    }

    fn blend_by_mask(&mut self, mask: VReg, lane: u32, size: u32, set: VReg, clear: VReg) -> VReg {
        let inst = Inst::new(vector::blend_by_mask(lane), size).reads(Role::Vvvv, clear).rm(Source::Anywhere(set));
        self.define(VECTOR, Role::Reg, inst.reads(Role::Mask, mask))
    }

    /// Takes each lane from one register or the other, as its bit says.
    pub fn blend_by_constant(&mut self, bits: u64, lane: u32, size: u32, set: VReg, clear: VReg) -> VReg {
        if self.avx512 {
            let mask = self.mask_constant(bits);
            return self.blend_by_mask(mask, lane, size, set, clear);
        }
        let is_set = |byte: u32| (bits >> (byte / lane) & 1) as u8;
        let pair = |opcode| Inst::new(opcode, size).reads(Role::Vvvv, clear).rm(Source::Anywhere(set));
        let inst = if lane >= 4 {
            pair(vector::BLEND_WORDS).byte((0..size / 4).map(|word| is_set(4 * word) << word).sum())
        } else {
            let signs: Vec<u8> = (0..size).map(|byte| is_set(byte) << 7).collect();
            pair(vector::blend_by_signs(1)).reads(Role::Immediate, self.vector_constant(&signs, size)).byte(0)
        };
        self.define(VECTOR, Role::Reg, inst)
    }

    /// A mask whose first lane is a scalar condition.
    fn scalar_mask(&mut self, condition: Value, lane: u32) -> VReg {
        let class = if self.avx512 { MASK } else { VECTOR };
        let inst = match self.parts(condition) {
            (&Op::Compare(compared), &[x, y])
                if self.is_local(condition) && self.ty(x).scalar.is_float() && self.ty(x).bytes() == lane =>
            {
                self.compare(compared, x, y, false)
            }
            _ => {
                let bit = self.register(condition);
                let (opcode, bits) = if self.avx512 {
                    (mask::FROM_GENERAL, bit)
                } else {
                    (vector::from_general(8), self.negate(bit, 8))
                };
                Inst::new(opcode, 16).rm(Source::Register(bits))
            }
        };
        self.define(class, Role::Reg, inst)
    }
}

fn mask_pair(opcode: Opcode, x: VReg, y: VReg) -> Inst {
    Inst::new(opcode, 32).reads(Role::Vvvv, x).rm(Source::Register(y))
}
