//! Loads, stores, atomics and calls.

use ferrocl_ir::{AtomicOp, BinaryOp, CastOp, Op, Type, Value};
use regalloc2::VReg;

use super::scalar::with_immediate;
use super::{Selector, class_of, size_of};
use crate::backend::wide::opcode::general::Arithmetic;
use crate::backend::wide::opcode::{general, mask, vector};
use crate::backend::wide::program::{ARGUMENTS, Address, Base, GENERAL, Inst, Kind, RAX, Role, Source, VECTOR};

impl Selector<'_> {
    /// An instruction that is not pure.
    pub fn access(&mut self, value: Value) -> Option<VReg> {
        let ty = self.ty(value);
        let (size, lane) = (size_of(ty), ty.scalar.bytes());
        let inst = match self.parts(value) {
            (Op::Load { .. }, &[pointer]) => {
                let address = self.address(pointer);
                return Some(self.load(address, ty));
            }
            (Op::Store { .. }, &[pointer, x]) => {
                self.update_in_memory(pointer, x).unwrap_or_else(|| self.store(x)).at(self.address(pointer))
            }
            (Op::MaskedLoad, &[pointer, mask]) => {
                let (address, mask) = (self.address(pointer), self.register(mask));
                let inst = if self.avx512 {
                    Inst::new(vector::load_by_mask(lane), size).zero_masked(mask)
                } else {
                    Inst::new(vector::load_by_signs(lane), size).reads(Role::Vvvv, mask)
                };
                return Some(self.define(VECTOR, Role::Reg, inst.at(address)));
            }
            (Op::MaskedStore, &[pointer, x, mask]) => {
                let (size, lane) = (size_of(self.ty(x)), self.ty(x).scalar.bytes());
                let opcode = if self.avx512 { vector::store_by_mask(lane) } else { vector::store_by_signs(lane) };
                let inst = Inst::new(opcode, size).reads(Role::Reg, self.register(x));
                inst.reads(self.mask_role(), self.register(mask)).at(self.address(pointer))
            }
            (&Op::Gather { scale }, &[pointer, indices, mask]) => {
                let opcode = vector::gather(lane, self.ty(indices).scalar.bytes());
                let inst = Inst::new(opcode, size.max(size_of(self.ty(indices))));
                let inst = self.indexed(inst, pointer, indices, scale, mask);
                let zero = self.vector_constant(&[0], 16);
                return Some(self.update(Role::Reg, zero, inst));
            }
            (&Op::Scatter { scale }, &[pointer, indices, x, mask]) => {
                let [data, index] = [x, indices].map(|x| self.ty(x));
                let opcode = vector::scatter(data.scalar.bytes(), index.scalar.bytes());
                let inst = Inst::new(opcode, size_of(data).max(size_of(index))).reads(Role::Reg, self.register(x));
                self.indexed(inst, pointer, indices, scale, mask)
            }
            (&Op::Atomic(op, _), &[pointer, x]) => {
                let (address, x) = (self.address(pointer), self.register(x));
                let x = if op == AtomicOp::Sub { self.negate(x, size) } else { x };
                let opcode = if op == AtomicOp::Exchange { general::XCHG } else { general::XADD };
                return Some(self.update(Role::Reg, x, Inst::new(opcode, size).locked().at(address)));
            }
            (Op::CompareExchange, &[pointer, expected, new]) => {
                let old = self.fresh(GENERAL);
                let inst = Inst::new(general::CMPXCHG, size).locked().writes_fixed(old, RAX);
                let inst = inst.reads_fixed(self.register(expected), RAX).reads(Role::Reg, self.register(new));
                let inst = inst.at(self.address(pointer));
                self.push(inst);
                return Some(old);
            }
            (Op::CallAddress, &[callee, ref args @ ..]) => {
                let result = self.fresh(GENERAL);
                let call = Inst::special(Kind::Call).writes_fixed(result, RAX).reads(Role::Rm, self.register(callee));
                let pass = |call: Inst, (&arg, number)| call.reads_fixed(self.register(arg), number);
                let call = args.iter().zip(ARGUMENTS).fold(call, pass);
                self.push(call);
                return Some(result);
            }
            (Op::Fence, _) => Inst::special(Kind::Fence),
            (op, _) => unreachable!("{op:?} does not reach a back end"),
        };
        self.push(inst);
        None
    }

    fn mask_role(&self) -> Role {
        if self.avx512 { Role::Mask } else { Role::Vvvv }
    }

    pub fn load(&mut self, address: Address, ty: Type) -> VReg {
        let (class, bytes) = (class_of(ty), ty.bytes());
        let opcode = match class {
            GENERAL => general::extend(bytes, false),
            _ if bytes == 2 => vector::broadcast(2),
            _ => vector::load(bytes),
        };
        self.define(class, Role::Reg, Inst::new(opcode, size_of(ty)).at(address))
    }

    /// An instruction that makes `x` out of what is at the pointer and leaves it there, still without its address.
    fn update_in_memory(&mut self, pointer: Value, x: Value) -> Option<Inst> {
        let ((&Op::Binary(op), &[left, right]), ty) = (self.parts(x), self.ty(x)) else { return None };
        let arithmetic = match op {
            _ if class_of(ty) != GENERAL || ty.bytes() < 4 || !self.is_absorbable(x) => return None,
            BinaryOp::Add => Arithmetic::Add,
            BinaryOp::Sub => Arithmetic::Sub,
            BinaryOp::And => Arithmetic::And,
            BinaryOp::Or => Arithmetic::Or,
            BinaryOp::Xor => Arithmetic::Xor,
            _ => return None,
        };
        let is_there = |value| self.memory_of(value, false) == Some((pointer, 0));
        let operand = if is_there(left) { right } else { (op.is_commutative() && is_there(right)).then_some(left)? };
        Some(match self.immediate(operand) {
            Some(immediate) => with_immediate(arithmetic, ty.bytes(), immediate),
            None => Inst::new(arithmetic.with_destination(), ty.bytes()).reads(Role::Reg, self.register(operand)),
        })
    }

    /// A store that still lacks its address.
    fn store(&mut self, x: Value) -> Inst {
        let ty = self.ty(x);
        let inst = match (self.parts(x), class_of(ty), ty.bytes()) {
            ((Op::Cast(CastOp::Bitcast), &[same]), ..) if self.is_local(x) => return self.store(same),
            (_, GENERAL, 1) => Inst::new(general::STORE_BYTE, 1),
            (_, GENERAL, bytes) => Inst::new(general::STORE, bytes),
            (_, _, 2) => Inst::new(vector::extract_lane(2), 16).byte(0),
            (_, _, bytes) => Inst::new(vector::store(bytes), size_of(ty)),
        };
        inst.reads(Role::Reg, self.register(x))
    }

    /// Completes a gather or scatter. It clears its mask, so it gets a copy that nothing else uses.
    fn indexed(&mut self, inst: Inst, pointer: Value, indices: Value, scale: u8, mask: Value) -> Inst {
        let mut displacement = 0;
        let pointer = self.without_offset(pointer, &mut displacement);
        let (base, index) = (Base::Register(self.register(pointer)), (self.register(indices), scale.ilog2() as u8));
        let mut copy = self.register(mask);
        if !self.is_constant(mask) {
            let (opcode, size) = if self.avx512 { (mask::LOAD, 16) } else { (vector::MOVE, size_of(self.ty(mask))) };
            copy = self.define(copy.class(), Role::Reg, Inst::new(opcode, size).rm(Source::Anywhere(copy)));
        }
        inst.reads(self.mask_role(), copy).at(Address { base, index: Some(index), displacement: displacement as i32 })
    }
}
