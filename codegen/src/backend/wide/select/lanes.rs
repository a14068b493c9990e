//! Moves between scalars and the lanes of vectors. A *chunk* is 16 bytes, within which most instructions stay.

use ferrocl_ir::{Op, Type, Value};
use regalloc2::VReg;

use super::{Selector, class_of, size_of};
use crate::backend::wide::opcode::vector;
use crate::backend::wide::program::{GENERAL, Inst, Role, Source, VECTOR};

impl Selector<'_> {
    pub fn move_lanes(&mut self, value: Value) -> VReg {
        let ty = self.ty(value);
        let (size, lane) = (size_of(ty), ty.scalar.bytes());
        match self.parts(value) {
            (Op::Splat, &[x]) => {
                let inst = self.broadcast(x, size);
                self.define(VECTOR, Role::Reg, inst)
            }
            (Op::Build, lanes) => self.build(lanes, size),
            (&Op::Extract(position), &[vector]) => match self.in_memory(value, true) {
                Some(address) => self.load(address, ty),
                None => self.extract(vector, position.into(), ty),
            },
            (Op::Insert(0), &[vector, x]) if *self.function.op(vector) == Op::Undef => self.first_lane(x),
            (&Op::Insert(position), &[vector, x]) => {
                let old = self.register(vector);
                if size == 16 {
                    return self.insert(old, position as u8, x);
                }
                let broadcast = self.broadcast(x, size);
                if self.avx512 {
                    let mask = self.mask_constant(1 << position);
                    return self.update(Role::Reg, old, broadcast.reads(Role::Mask, mask));
                }
                let new = self.define(VECTOR, Role::Reg, broadcast);
                self.blend_by_constant(1 << position, lane, size, new, old)
            }
            (op, _) => unreachable!("{op:?} moves no lanes"),
        }
    }

    /// The instruction, yet to be emitted, that puts a scalar in every lane.
    fn broadcast(&mut self, x: Value, size: u32) -> Inst {
        let lane = self.ty(x).bytes();
        let inst = Inst::new(vector::broadcast(lane), size);
        if let Some(address) = self.in_memory(x, true) {
            inst.at(address)
        } else if self.avx512 && class_of(self.ty(x)) == GENERAL {
            Inst::new(vector::broadcast_general(lane), size).rm(Source::Register(self.register(x)))
        } else {
            inst.rm(Source::Anywhere(self.first_lane(x)))
        }
    }

    /// A vector register whose first lane is a scalar.
    fn first_lane(&mut self, x: Value) -> VReg {
        let ty = self.ty(x);
        if class_of(ty) == VECTOR {
            return self.register(x);
        }
        self.unary(vector::from_general(ty.bytes()), 16, x)
    }

    /// Into a chunk.
    fn insert(&mut self, chunk: VReg, position: u8, x: Value) -> VReg {
        let ty = self.ty(x);
        let (opcode, immediate) = match (class_of(ty), ty.bytes()) {
            (GENERAL, lane) => (vector::insert_lane(lane), position),
            (_, 4) => (vector::INSERT_FLOAT, position << 4),
            _ => {
                let x = self.register(x);
                let (x, y, words) = if position == 0 { (x, chunk, 0b11_10_01_00) } else { (chunk, x, 0b01_00_01_00) };
                let inst = Inst::new(vector::SHUFFLE_TWO, 16).reads(Role::Vvvv, x).rm(Source::Anywhere(y));
                return self.define(VECTOR, Role::Reg, inst.byte(words));
            }
        };
        let x = self.source(x, opcode, 16);
        self.define(VECTOR, Role::Reg, Inst::new(opcode, 16).reads(Role::Vvvv, chunk).rm(x).byte(immediate))
    }

    fn build(&mut self, lanes: &[Value], size: u32) -> VReg {
        let is_defined = |this: &Self, lane| *this.function.op(lane) != Op::Undef;
        if size > 16 {
            let (low, high) = lanes.split_at(lanes.len() / 2);
            let low = self.build(low, size / 2);
            if !high.iter().any(|&lane| is_defined(self, lane)) {
                return low;
            }
            let high = self.build(high, size / 2);
            return self.join(low, high, size);
        }
        let mut chunk = self.first_lane(lanes[0]);
        for (&x, position) in lanes.iter().zip(0..).skip(1) {
            if is_defined(self, x) {
                chunk = self.insert(chunk, position, x);
            }
        }
        chunk
    }

    /// A vector of 32 or 64 bytes from its halves.
    pub fn join(&mut self, low: VReg, high: VReg, size: u32) -> VReg {
        let inst = Inst::new(vector::insert_chunk(size / 2), size).reads(Role::Vvvv, low).rm(Source::Anywhere(high));
        self.define(VECTOR, Role::Reg, inst.byte(1))
    }

    /// A register that starts with the 16 or 32 bytes at an offset in another.
    pub fn chunk_at(&mut self, x: VReg, offset: u32, bytes: u32) -> VReg {
        if offset == 0 {
            return x;
        }
        let inst = Inst::new(vector::extract_chunk(bytes), (offset + bytes).next_power_of_two());
        self.define(VECTOR, Role::Rm, inst.reads(Role::Reg, x).byte((offset / bytes) as u8))
    }

    fn extract(&mut self, vector: Value, position: u32, ty: Type) -> VReg {
        let (lane, vector) = (ty.bytes(), self.register(vector));
        let (chunk, offset) = (self.chunk_at(vector, position * lane / 16 * 16, 16), position * lane % 16);
        match (class_of(ty), offset) {
            (GENERAL, 0) => self.move_to_general(chunk, lane),
            (GENERAL, _) => {
                let inst = Inst::new(vector::extract_lane(lane), 16).reads(Role::Reg, chunk);
                self.define(GENERAL, Role::Rm, inst.byte((offset / lane) as u8))
            }
            (_, 0) => chunk,
            _ => {
                let inst = Inst::new(vector::SHUFFLE_WORDS, 16).rm(Source::Anywhere(chunk));
                self.define(VECTOR, Role::Reg, inst.byte(0b11_00 | (offset / 4) as u8))
            }
        }
    }
}
