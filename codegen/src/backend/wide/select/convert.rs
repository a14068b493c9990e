//! Conversions. The processor's own from float to integer give the minimum for all that is out of range.

use ferrocl_ir::{BinaryOp, CastOp, Op, Scalar, Type, Value, eval};
use regalloc2::VReg;

use super::operands::lane_bytes;
use super::{Selector, class_of, size_of};
use crate::backend::wide::opcode::{Flag, float, general, vector};
use crate::backend::wide::program::{GENERAL, Inst, MASK, Role, Source, VECTOR};

impl Selector<'_> {
    pub fn cast(&mut self, op: CastOp, x: Value, to: Type) -> VReg {
        let from = self.ty(x);
        let (size, narrow, wide) = (size_of(from).max(size_of(to)), from.scalar.bytes(), to.scalar.bytes());
        let signed = op == CastOp::SignExtend;
        match op {
            CastOp::Bitcast => {
                let x = self.register(x);
                match (class_of(from), class_of(to)) {
                    (GENERAL, VECTOR) => self.move_to_vector(x, to.bytes()),
                    (VECTOR, GENERAL) => self.move_to_general(x, to.bytes()),
                    _ => x,
                }
            }
            CastOp::Truncate | CastOp::ZeroExtend if from.scalar == Scalar::Bool => self.register(x),
            CastOp::Truncate if !to.is_vector() => self.register(x),
            CastOp::Truncate if self.avx512 => {
                let inst = Inst::new(vector::truncate(narrow, wide), size).reads(Role::Reg, self.register(x));
                self.define(VECTOR, Role::Rm, inst)
            }
            CastOp::Truncate => {
                let picks = (0..to.bytes()).map(|at| Some((0, (at / wide * narrow + at % wide) as usize)));
                let x = self.register(x);
                self.shuffle_bytes(picks.collect(), [x, x])
            }
            CastOp::ZeroExtend | CastOp::SignExtend if to.is_vector() => {
                self.unary(vector::extend(narrow, wide, signed), size, x)
            }
            CastOp::ZeroExtend | CastOp::SignExtend if self.is_extended(x, signed) => self.register(x),
            CastOp::ZeroExtend | CastOp::SignExtend => {
                self.general_unary(general::extend(narrow, signed), if signed { size } else { 4 }, x)
            }
            CastOp::FloatConvert if from.scalar == Scalar::I16 && !to.is_vector() => {
                let x = self.register(x);
                let x = self.move_to_vector(x, 2);
                self.define(VECTOR, Role::Reg, Inst::new(float::HALF_TO_FLOAT, size).rm(Source::Register(x)))
            }
            CastOp::FloatConvert if from.scalar == Scalar::I16 => self.unary(float::HALF_TO_FLOAT, size, x),
            CastOp::FloatConvert if to.scalar == Scalar::I16 => {
                const TO_NEAREST: u8 = 0;
                let inst = Inst::new(float::FLOAT_TO_HALF, size).reads(Role::Reg, self.register(x)).byte(TO_NEAREST);
                let halves = self.define(VECTOR, Role::Rm, inst);
                if to.is_vector() { halves } else { self.move_to_general(halves, 2) }
            }
            CastOp::FloatConvert if !to.is_vector() => {
                let inst = self.float_unary(float::typed(float::CONVERT, from), x);
                self.define(VECTOR, Role::Reg, inst)
            }
            CastOp::SignedToFloat if !to.is_vector() => {
                let opcode = float::from_general(to, from.scalar);
                let (x, other_lanes) = (self.source(x, opcode, 16), self.vector_constant(&[0], 16));
                self.define(VECTOR, Role::Reg, Inst::new(opcode, 16).reads(Role::Vvvv, other_lanes).rm(x))
            }
            CastOp::FloatToSigned if !to.is_vector() => self.saturate_scalar(x, to),
            _ => self.convert_vector(op, x, to, size),
        }
    }

    /// Whether an `int`'s register holds its extension, as an instruction of that size clears the upper half.
    fn is_extended(&self, x: Value, signed: bool) -> bool {
        let is_cleared = match self.parts(x) {
            (Op::Binary(BinaryOp::And | BinaryOp::LShr), _) => true,
            (Op::Cast(CastOp::ZeroExtend), &[narrow]) => self.ty(narrow) != Type::BOOL,
            _ => false,
        };
        self.ty(x) == Type::I32 && is_cleared && (!signed || self.upper_bound(x) <= i32::MAX as u64)
    }

    pub fn move_to_vector(&mut self, x: VReg, bytes: u32) -> VReg {
        self.define(VECTOR, Role::Reg, Inst::new(vector::from_general(bytes), 16).rm(Source::Anywhere(x)))
    }

    pub fn move_to_general(&mut self, x: VReg, bytes: u32) -> VReg {
        self.define(GENERAL, Role::Rm, Inst::new(vector::move_to_general(bytes), 16).reads(Role::Reg, x))
    }

    fn saturate_scalar(&mut self, x: Value, to: Type) -> VReg {
        let (from, x) = (self.ty(x), self.register(x));
        let raw = self.define(
            GENERAL,
            Role::Reg,
            Inst::new(float::move_to_general(from, to.scalar), 16).rm(Source::Register(x)),
        );
        let (maximum, zero) = (self.integer(to.scalar.ones() >> 1), self.integer(0));
        let opcode = float::compare_to_flags(from);
        let limit = self.constant_source(&float_lane(from, signed_limit(to)), opcode, 16);
        self.push(Inst::new(opcode, 16).reads(Role::Reg, x).rm(limit));
        let saturated = self.move_if(Flag::ABOVE_OR_EQUAL, size_of(to), maximum, raw);
        self.move_if(Flag::UNORDERED, size_of(to), zero, saturated)
    }

    fn convert_vector(&mut self, op: CastOp, x: Value, to: Type, size: u32) -> VReg {
        let from = self.ty(x);
        let opcode = float::convert(op, from.scalar, to.scalar);
        let opcode = if self.avx512 { opcode.only_evex() } else { opcode };
        if to.scalar.is_float() {
            return self.unary(opcode, size, x);
        }
        let (x, from_size, lane) = (self.register(x), size_of(from), to.scalar.bytes());
        let convert = |x| Inst::new(opcode, size).rm(Source::Register(x));
        if op == CastOp::FloatToUnsigned {
            // The maximum is its second operand if either is a NaN, and an unsigned overflow gives all ones.
            let zero = self.vector_constant(&[0], 16);
            let positive = self.combine(float::typed(float::MAX, from), from_size, x, zero);
            return self.define(VECTOR, Role::Reg, convert(positive));
        }

        let compare = float::typed(float::COMPARE, from);
        let (compare, class) = if self.avx512 { (compare.only_evex(), MASK) } else { (compare, VECTOR) };
        let x_is = |predicate, y| Inst::new(compare, from_size).reads(Role::Vvvv, x).rm(y).byte(predicate);
        let is_number = self.define(class, Role::Reg, x_is(float::EQUAL, Source::Register(x)));
        if !self.avx512 && from.scalar == Scalar::F64 {
            let number = self.combine(vector::binary(BinaryOp::And, 8), size, x, is_number);
            let maximum = float_lane(from, i32::MAX.into());
            let bounded = self.combine_with(float::typed(float::MIN, from), size, number, &maximum);
            return self.define(VECTOR, Role::Reg, convert(bounded));
        }
        let limit = self.constant_source(&float_lane(from, signed_limit(to)), compare, from_size);
        let is_large = self.define(class, Role::Reg, x_is(float::GREATER_OR_EQUAL, limit));
        if self.avx512 {
            let (raw, blend) =
                (self.define(VECTOR, Role::Reg, convert(x).zero_masked(is_number)), vector::blend_by_mask(lane));
            let maximum = self.constant_source(&lane_bytes(to.scalar.ones() >> 1, lane), blend, size_of(to));
            let inst = Inst::new(blend, size_of(to)).reads(Role::Vvvv, raw).rm(maximum).reads(Role::Mask, is_large);
            return self.define(VECTOR, Role::Reg, inst);
        }
        let raw = self.define(VECTOR, Role::Reg, convert(x));
        let saturated = self.combine(vector::binary(BinaryOp::Xor, 4), size, raw, is_large);
        self.combine(vector::binary(BinaryOp::And, 4), size, saturated, is_number)
    }
}

/// The least number that is too large for a signed type.
fn signed_limit(ty: Type) -> f64 {
    2f64.powi(ty.scalar.bits() as i32 - 1)
}

fn float_lane(ty: Type, number: f64) -> Vec<u8> {
    lane_bytes(eval::float_bits(ty.scalar, number), ty.scalar.bytes()).into_vec()
}
