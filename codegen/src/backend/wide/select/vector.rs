//! Arithmetic on integer vectors.

use ferrocl_ir::BinaryOp::{self, *};
use ferrocl_ir::{CastOp, Op, UnaryOp, Value};
use regalloc2::VReg;

use super::operands::lane_bytes;
use super::scalar::with_immediate;
use super::{Selector, size_of};
use crate::backend::legalise::complement_of;
use crate::backend::wide::opcode::general::Arithmetic;
use crate::backend::wide::opcode::vector;
use crate::backend::wide::program::{Inst, Role, Source, VECTOR};

/// The truth tables of the three operands of `vpternlog`.
const OPERAND_TABLES: [u8; 3] = [0xf0, 0xcc, 0xaa];
/// A bound on the bitwise operations that one `vpternlog` replaces.
const MAX_ABSORBED: usize = 6;

impl Selector<'_> {
    pub fn vector(&mut self, value: Value) -> VReg {
        let ty = self.ty(value);
        let (size, lane) = (size_of(ty), ty.scalar.bytes());
        match self.parts(value) {
            (Op::Unary(UnaryOp::Clz), &[x]) => self.unary(vector::leading_zeros(lane), size, x),
            (Op::Unary(_), &[x]) => self.unary(vector::popcount(lane), size, x),
            (&Op::Compare(condition), &[x, y]) => {
                let inst = self.compare(condition, x, y, false);
                self.define(VECTOR, Role::Reg, inst)
            }
            (&Op::Binary(op @ (Shl | LShr | AShr | Rotl)), &[x, count]) => self.shift(op, x, count),
            (&Op::Binary(op @ (SMulHigh | UMulHigh)), &[x, y]) if lane == 4 => self.multiply_high(op, x, y),
            (Op::Binary(Mul), &[x, y]) if lane == 8 => self.multiply_quadwords(x, y),
            (Op::Binary(Mul), &[x, y]) if lane == 4 && self.upper_bound(x).max(self.upper_bound(y)) < 1 << 15 => {
                let (x, y) = self.commuted(x, y);
                self.binary(vector::MUL_ADD_HALVES, size, x, y)
            }
            (Op::Binary(And | Or | Xor), _) if let Some(result) = self.ternary_logic(value) => result,
            (Op::Binary(And), &[x, y]) if let Some((x, y)) = self.complemented(x, y) => {
                self.binary(vector::and_not(lane), size, x, y)
            }
            (&Op::Binary(op), &[x, y]) => {
                let (x, y) = if op.is_commutative() { self.commuted(x, y) } else { (x, y) };
                self.binary(vector::binary(op, lane), size, x, y)
            }
            (op, _) => unreachable!("{op:?} is not legal on integer vectors"),
        }
    }

    /// If either operand is a complement: what it is the complement of, and the other operand.
    pub fn complemented(&self, x: Value, y: Value) -> Option<(Value, Value)> {
        complement_of(self.function, x).zip(Some(y)).or(complement_of(self.function, y).zip(Some(x)))
    }

    fn shift_by(&mut self, op: BinaryOp, lane: u32, size: u32, x: VReg, count: u8) -> VReg {
        let inst = Inst::new(vector::shift_immediate(op, lane), size).rm(Source::Register(x)).byte(count);
        self.define(VECTOR, Role::Vvvv, inst)
    }

    fn shift(&mut self, op: BinaryOp, x: Value, count: Value) -> VReg {
        let ty = self.ty(x);
        let (size, lane, most) = (size_of(ty), ty.scalar.bytes(), u64::from(ty.scalar.bits() - 1));
        let opcode = vector::binary(op, lane);
        if let Some(count) = self.function.as_constant(count) {
            let x = self.register(x);
            return self.shift_by(op, lane, size, x, (count & most) as u8);
        }
        if lane == 2 && !self.avx512 {
            let (x, count) = (self.register(x), self.register(self.function.args(count)[0]));
            let count = self.update(Role::Rm, count, with_immediate(Arithmetic::And, 4, most as i32));
            let count = self.move_to_vector(count, 4);
            return self.combine(vector::shift_all(op), size, x, count);
        }
        if op == Rotl || self.upper_bound(count) <= most {
            return self.binary(opcode, size, x, count);
        }
        let (x, count) = (self.register(x), self.register(count));
        let count = self.combine_with(vector::binary(And, lane), size, count, &lane_bytes(most, lane));
        self.combine(opcode, size, x, count)
    }

    /// An unsigned number that no lane exceeds, judging by the instruction that made it.
    pub fn upper_bound(&self, value: Value) -> u64 {
        let (function, scalar) = (self.function, self.ty(value).scalar);
        let constant = |value| function.as_constant(value);
        match self.parts(value) {
            (&Op::Const(bits), _) => Some(bits),
            (Op::Build, lanes) => lanes.iter().try_fold(0, |most, &lane| Some(constant(lane)?.max(most))),
            (Op::Splat, &[x]) => Some(self.upper_bound(x)),
            (Op::Cast(CastOp::ZeroExtend), &[x]) => Some(self.ty(x).scalar.ones()),
            (Op::Binary(And | UMin), &[_, y]) => constant(y),
            (Op::Binary(LShr), &[_, y]) => constant(y).map(|count| scalar.ones() >> (count % u64::from(scalar.bits()))),
            _ => None,
        }
        .unwrap_or(scalar.ones())
    }

    /// The high half of each 8-byte lane in its low half.
    fn high_halves(&mut self, value: Value, size: u32) -> VReg {
        match self.function.as_constant(value) {
            Some(bits) if self.ty(value).scalar.bytes() == 8 => self.vector_constant(&(bits >> 32).to_le_bytes(), size),
            Some(_) => self.register(value),
            None => {
                let x = self.register(value);
                self.shift_by(LShr, 8, size, x, 32)
            }
        }
    }

    fn multiply_high(&mut self, op: BinaryOp, x: Value, y: Value) -> VReg {
        let (size, (x, y)) = (size_of(self.ty(x)), self.commuted(x, y));
        let opcode = if op == SMulHigh { vector::MUL_SIGNED_LOW_HALVES } else { vector::MUL_LOW_HALVES };
        let even = self.binary(opcode, size, x, y);
        let [x, y] = [x, y].map(|x| self.high_halves(x, size));
        let odd = self.combine(opcode, size, x, y);
        if self.avx512 {
            let high_halves = (0..size as usize).map(|at| Some((at / 4 % 2, at | 4)));
            return self.shuffle_bytes(high_halves.collect(), [even, odd]);
        }
        let even = self.shift_by(LShr, 8, size, even, 32);
        self.blend_by_constant(0xaaaa, 4, size, odd, even)
    }

    fn multiply_quadwords(&mut self, x: Value, y: Value) -> VReg {
        let (size, (x, y)) = (size_of(self.ty(x)), self.commuted(x, y));
        let is_small = |x| self.upper_bound(x) <= u32::MAX.into();
        let is_small_signed = |x| match self.parts(x) {
            (Op::Cast(CastOp::SignExtend), _) => true,
            _ => self.immediate(x).is_some(),
        };
        let crossed = [(x, y), (y, x)].map(|(high, low)| (!is_small(high)).then_some((high, low)));
        if is_small_signed(x) && is_small_signed(y) {
            return self.binary(vector::MUL_SIGNED_LOW_HALVES, size, x, y);
        }
        if self.avx512 && crossed != [None; 2] {
            return self.binary(vector::binary(Mul, 8), size, x, y);
        }
        let mut cross = None;
        for (high, low) in crossed.into_iter().flatten() {
            let (high, low) = (self.high_halves(high, size), self.source(low, vector::MUL_LOW_HALVES, size));
            let inst = Inst::new(vector::MUL_LOW_HALVES, size).reads(Role::Vvvv, high).rm(low);
            let product = self.define(VECTOR, Role::Reg, inst);
            cross = Some(cross.map_or(product, |other| self.combine(vector::binary(Add, 8), size, other, product)));
        }
        // The instruction looks only at the low halves.
        let [x, y] = [x, y].map(|factor| match self.parts(factor) {
            (Op::Binary(And), &[whole, mask]) if self.function.as_constant(mask) == Some(u32::MAX.into()) => whole,
            _ => factor,
        });
        let low = self.binary(vector::MUL_LOW_HALVES, size, x, y);
        let Some(cross) = cross else { return low };
        let cross = self.shift_by(Shl, 8, size, cross, 32);
        self.combine(vector::binary(Add, 8), size, low, cross)
    }

    /// One instruction for a tree of bitwise operations on at most three values, if it replaces several.
    fn ternary_logic(&mut self, root: Value) -> Option<VReg> {
        let ty = self.ty(root);
        if !self.avx512 {
            return None;
        }
        let mut absorbed = vec![root];
        let mut leaves = self.leaves(&absorbed);
        while absorbed.len() < MAX_ABSORBED {
            let bitwise = |&leaf: &Value| matches!(self.function.op(leaf), Op::Binary(And | Or | Xor));
            let candidates = leaves.iter().copied().filter(|leaf| bitwise(leaf) && self.is_absorbable(*leaf));
            let mut larger = candidates.map(|leaf| [&absorbed[..], &[leaf]].concat());
            let Some(larger) = larger.find(|larger| self.leaves(larger).len() <= 3) else { break };
            (leaves, absorbed) = (self.leaves(&larger), larger);
        }
        if absorbed.len() == 1 || leaves.is_empty() {
            return None;
        }
        leaves.sort_by_key(|&leaf| (self.prefers_memory(leaf), std::cmp::Reverse(self.expendability(leaf))));
        let operands = [leaves[0], leaves[leaves.len().saturating_sub(2)], leaves[leaves.len() - 1]];
        let table = self.truth_table(root, &operands);
        let opcode = vector::ternary_logic(ty.scalar.bytes());
        let (first, inst) = (self.register(operands[0]), self.pair(opcode, size_of(ty), operands[1], operands[2]));
        Some(self.update(Role::Reg, first, inst.byte(table)))
    }

    /// The distinct operands of some instructions, other than those instructions and the constant of all ones.
    fn leaves(&self, absorbed: &[Value]) -> Vec<Value> {
        let mut leaves = Vec::new();
        for &arg in absorbed.iter().flat_map(|&value| self.function.args(value)) {
            let is_ones = self.function.as_constant(arg) == Some(self.ty(arg).scalar.ones());
            if !is_ones && !absorbed.contains(&arg) && !leaves.contains(&arg) {
                leaves.push(arg);
            }
        }
        leaves
    }

    fn truth_table(&self, value: Value, operands: &[Value; 3]) -> u8 {
        if let Some(position) = operands.iter().position(|&operand| operand == value) {
            return OPERAND_TABLES[position];
        }
        let (&Op::Binary(op), &[x, y]) = self.parts(value) else { return u8::MAX };
        let [x, y] = [x, y].map(|x| self.truth_table(x, operands));
        match op {
            And => x & y,
            Or => x | y,
            _ => x ^ y,
        }
    }
}
