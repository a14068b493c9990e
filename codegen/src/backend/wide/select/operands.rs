//! Puts values where instructions can take them: in registers, as addresses, or straight from memory.
//!
//! Constants occupy no register between their uses.

use ferrocl_ir::{BinaryOp, CastOp, Op, Value};
use regalloc2::VReg;
use smallvec::SmallVec;

use super::{Selector, class_of, size_of};
use crate::backend::legalise::{constant_bytes, constant_lanes};
use crate::backend::wide::opcode::{Opcode, general, mask, vector};
use crate::backend::wide::program::{Address, Base, GENERAL, Inst, MASK, Role, Source, VECTOR};

/// Leaves room to add a slot's place in the frame.
const MAX_DISPLACEMENT: i64 = 1 << 29;

impl Selector<'_> {
    pub fn register(&mut self, value: Value) -> VReg {
        let ty = self.ty(value);
        if self.is_constant(value) {
            return self.constant(value);
        }
        if let Op::SlotAddress(_) = self.function.op(value) {
            let address = self.address(value);
            return self.define(GENERAL, Role::Reg, Inst::new(general::LEA, 8).at(address));
        }
        let register = self.registers[value].unwrap_or_else(|| self.fresh(class_of(ty)));
        self.registers[value] = Some(register);
        register
    }

    pub fn is_constant(&self, value: Value) -> bool {
        let (op, args) = self.parts(value);
        op.is_constant() || (*op == Op::Build && args.iter().all(|&lane| self.function.op(lane).is_constant()))
    }

    fn constant(&mut self, value: Value) -> VReg {
        let (ty, function) = (self.ty(value), self.function);
        match class_of(ty) {
            GENERAL => self.integer(function.as_constant(value).unwrap_or(0)),
            VECTOR => self.vector_constant(&constant_bytes(function, value).unwrap_or_default(), size_of(ty)),
            _ => {
                let lanes = constant_lanes(function, value).unwrap_or_default();
                self.mask_constant(lanes.iter().rfold(0, |bits, lane| bits << 1 | lane))
            }
        }
    }

    /// This leaves the flags alone.
    pub fn integer(&mut self, bits: u64) -> VReg {
        let size = if u32::try_from(bits).is_ok() { 4 } else { 8 };
        if size == 4 || i32::try_from(bits as i64).is_ok() {
            return self.define(GENERAL, Role::Rm, Inst::new(general::MOV_IMMEDIATE, size).immediate(bits as i32, 4));
        }
        let address = self.pooled(&bits.to_le_bytes(), 8);
        self.define(GENERAL, Role::Reg, Inst::new(general::LOAD, 8).at(address))
    }

    pub fn mask_constant(&mut self, bits: u64) -> VReg {
        let address = self.pooled(&bits.to_le_bytes(), 8);
        self.define(MASK, Role::Reg, Inst::new(mask::LOAD, 16).at(address))
    }

    /// The bytes repeat until they fill `size`.
    pub fn vector_constant(&mut self, bytes: &[u8], size: u32) -> VReg {
        if bytes.iter().all(|&byte| byte == 0) {
            return self.define(VECTOR, Role::Everywhere, Inst::new(vector::binary(BinaryOp::Xor, 4), 16));
        }
        let period = [4, 8].into_iter().find(|&period| repeats(bytes, period));
        let opcode = period.map_or(vector::load(size), vector::broadcast);
        let address = self.pooled(bytes, opcode.memory_bytes(size));
        self.define(VECTOR, Role::Reg, Inst::new(opcode, size).at(address))
    }

    fn pooled(&mut self, bytes: &[u8], length: u32) -> Address {
        let bytes: Vec<u8> = bytes.iter().copied().cycle().take(length as usize).collect();
        let displacement = *self.pooled.entry(bytes).or_insert_with_key(|bytes| {
            self.pool.resize(self.pool.len().next_multiple_of(bytes.len()), 0);
            self.pool.extend(bytes);
            (self.pool.len() - bytes.len()) as i32
        });
        Address { base: Base::Pool, index: None, displacement }
    }

    /// A constant's r/m operand. The bytes repeat as far as the instruction reads.
    pub fn constant_source(&mut self, bytes: &[u8], opcode: Opcode, size: u32) -> Source {
        if self.avx512 && opcode.can_broadcast() && repeats(bytes, opcode.lane.into()) {
            Source::Broadcast(self.pooled(bytes, opcode.lane.into()))
        } else {
            Source::Memory(self.pooled(bytes, opcode.memory_bytes(size)))
        }
    }

    /// A constant as an instruction of the value's size would sign-extend it.
    pub fn immediate(&self, value: Value) -> Option<i32> {
        let (bits, scalar) = (self.function.as_constant(value)?, self.ty(value).scalar);
        i32::try_from(if scalar.bits() == 1 { bits as i64 } else { scalar.signed(bits) }).ok()
    }

    /// Whether computing a value here would not move it into a loop.
    pub fn is_local(&self, value: Value) -> bool {
        self.facts[value].place.block == self.here.block
    }

    /// Whether computing a value here, as part of its user, spares computing it elsewhere.
    pub fn is_absorbable(&self, value: Value) -> bool {
        self.is_local(value) && self.facts[value].uses == 1
    }

    /// How little it costs to overwrite a value's register: 0 if it must first be copied.
    pub fn expendability(&self, value: Value) -> u8 {
        let is_last_use = self.facts[value].last_use <= self.here.position;
        match self.parts(value) {
            _ if self.is_constant(value) => 2,
            (Op::Cast(CastOp::Bitcast), &[x]) if is_last_use => self.expendability(x),
            _ => u8::from(is_last_use) * (1 + u8::from(self.is_local(value))),
        }
    }

    /// The pointer and offset at which memory still holds a value, if reading it there spares a load or a shuffle.
    pub fn memory_of(&self, value: Value, is_shared: bool) -> Option<(Value, i32)> {
        let facts = &self.facts[value];
        match self.parts(value) {
            _ if facts.uses > 1 && !is_shared => None,
            (Op::Load { volatile: false }, &[pointer]) => {
                (facts.place.epoch == self.here.epoch).then_some((pointer, 0))
            }
            (Op::Cast(CastOp::Bitcast), &[x]) => self.memory_of(x, is_shared),
            (&Op::Extract(lane), &[vector]) => {
                let (pointer, offset) = self.memory_of(vector, true)?;
                Some((pointer, offset + i32::from(lane) * self.ty(value).bytes() as i32))
            }
            (Op::Shuffle(lanes), &[vector, _]) => {
                let within = lanes[0]..self.ty(vector).lanes;
                lanes.iter().copied().eq(within.take(lanes.len())).then_some(())?;
                let (pointer, offset) = self.memory_of(vector, true)?;
                Some((pointer, offset + i32::from(lanes[0]) * self.ty(value).scalar.bytes() as i32))
            }
            _ => None,
        }
    }

    /// The address of a value that is best read from memory. `is_shared` allows one with other uses.
    pub fn in_memory(&mut self, value: Value, is_shared: bool) -> Option<Address> {
        let (pointer, offset) = self.memory_of(value, is_shared)?;
        let address = self.address(pointer);
        Some(Address { displacement: address.displacement + offset, ..address })
    }

    /// The lane of a splat that an instruction can broadcast from memory.
    fn broadcast_lane(&self, value: Value) -> Option<Value> {
        match self.parts(value) {
            (Op::Splat, &[x]) if self.avx512 && self.is_absorbable(value) => self.memory_of(x, false).map(|_| x),
            _ => None,
        }
    }

    /// Whether a value would rather be the r/m operand.
    pub fn prefers_memory(&self, value: Value) -> bool {
        self.is_constant(value) || self.memory_of(value, false).is_some() || self.broadcast_lane(value).is_some()
    }

    /// The operands of a commutative operation, with the one for r/m second.
    pub fn commuted(&self, x: Value, y: Value) -> (Value, Value) {
        // A value from outside the block is the likelier to have been spilled.
        let rank = |value| (self.is_constant(value), self.prefers_memory(value), !self.is_local(value));
        if rank(x) > rank(y) { (y, x) } else { (x, y) }
    }

    pub fn source(&mut self, value: Value, opcode: Opcode, size: u32) -> Source {
        let ty = self.ty(value);
        if self.is_constant(value) && class_of(ty) == VECTOR {
            let bytes = constant_bytes(self.function, value).unwrap_or_default();
            if bytes.iter().any(|&byte| byte != 0) {
                return self.constant_source(&bytes, opcode, size);
            }
        }
        if opcode.memory_bytes(size) <= ty.bytes()
            && let Some(address) = self.in_memory(value, false)
        {
            return Source::Memory(address);
        }
        if opcode.can_broadcast()
            && u32::from(opcode.lane) == ty.scalar.bytes()
            && let Some(address) = self.broadcast_lane(value).and_then(|lane| self.in_memory(lane, false))
        {
            return Source::Broadcast(address);
        }
        Source::Anywhere(self.register(value))
    }

    pub fn address(&mut self, pointer: Value) -> Address {
        let (mut terms, mut displacement) = (SmallVec::<[Value; 2]>::new(), 0);
        terms.push(self.without_offset(pointer, &mut displacement));
        if let (Op::Binary(BinaryOp::Add), &[x, y]) = self.parts(terms[0])
            && self.is_local(terms[0])
        {
            terms = [x, y].map(|term| self.without_offset(term, &mut displacement)).into();
        }
        let is_slot = |term| matches!(self.function.op(term), Op::SlotAddress(_));
        if terms.len() == 2 && !is_slot(terms[0]) && (is_slot(terms[1]) || self.scaled(terms[0]).1 > 0) {
            terms.swap(0, 1);
        }
        let base = match *self.function.op(terms[0]) {
            Op::SlotAddress(slot) => Base::Slot(slot),
            _ => Base::Register(self.register(terms[0])),
        };
        let index = terms.get(1).map(|&term| {
            let ((index, scale), mut offset) = (self.scaled(term), 0);
            let rest = self.without_offset(index, &mut offset);
            let total = displacement + (offset << scale);
            if !self.is_absorbable(index) || total.abs() >= MAX_DISPLACEMENT {
                return (self.register(index), scale);
            }
            displacement = total;
            (self.register(rest), scale)
        });
        Address { base, index, displacement: displacement as i32 }
    }

    /// Moves the constants that are added to a value into a displacement.
    pub fn without_offset(&self, mut value: Value, displacement: &mut i64) -> Value {
        // A loop's counter must not be kept beside its successor.
        while let (Op::Binary(BinaryOp::Add), &[x, y]) = self.parts(value)
            && let Some(offset) = self.immediate(y)
            && (*displacement + i64::from(offset)).abs() < MAX_DISPLACEMENT
            && (self.is_local(value) || *self.function.op(x) != Op::Param || self.facts[x].place.depth == 0)
        {
            (value, *displacement) = (x, *displacement + i64::from(offset));
        }
        value
    }

    /// An index and the logarithm of its scale.
    fn scaled(&self, value: Value) -> (Value, u8) {
        match self.parts(value) {
            (&Op::Binary(op), &[x, y]) if self.is_local(value) => match (op, self.function.as_constant(y)) {
                (BinaryOp::Shl, Some(count @ 0..=3)) => (x, count as u8),
                (BinaryOp::Mul, Some(factor @ (2 | 4 | 8))) => (x, factor.ilog2() as u8),
                _ => (value, 0),
            },
            _ => (value, 0),
        }
    }

    /// Emits an instruction with a vector result and an r/m operand.
    pub fn unary(&mut self, opcode: Opcode, size: u32, x: Value) -> VReg {
        let x = self.source(x, opcode, size);
        self.define(VECTOR, Role::Reg, Inst::new(opcode, size).rm(x))
    }

    /// An instruction with a register and an r/m operand, yet to be emitted.
    pub fn pair(&mut self, opcode: Opcode, size: u32, x: Value, y: Value) -> Inst {
        let (x, y) = (self.register(x), self.source(y, opcode, size));
        Inst::new(opcode, size).reads(Role::Vvvv, x).rm(y)
    }

    /// This and the next two emit an instruction with a vector result and two operands.
    pub fn binary(&mut self, opcode: Opcode, size: u32, x: Value, y: Value) -> VReg {
        let inst = self.pair(opcode, size, x, y);
        self.define(VECTOR, Role::Reg, inst)
    }

    pub fn combine(&mut self, opcode: Opcode, size: u32, x: VReg, y: VReg) -> VReg {
        self.define(VECTOR, Role::Reg, Inst::new(opcode, size).reads(Role::Vvvv, x).rm(Source::Anywhere(y)))
    }

    pub fn combine_with(&mut self, opcode: Opcode, size: u32, x: VReg, constant: &[u8]) -> VReg {
        let y = self.constant_source(constant, opcode, size);
        self.define(VECTOR, Role::Reg, Inst::new(opcode, size).reads(Role::Vvvv, x).rm(y))
    }
}

/// Whether bytes that repeat for ever also do so with this period.
fn repeats(bytes: &[u8], period: u32) -> bool {
    bytes.iter().enumerate().all(|(at, &byte)| byte == bytes[at % period as usize])
}

/// One lane's bytes.
pub fn lane_bytes(bits: u64, bytes: u32) -> SmallVec<[u8; 8]> {
    bits.to_le_bytes()[..bytes as usize].into()
}
