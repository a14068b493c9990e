//! Legal IR to Cranelift's IR: what is particular to vectors, in the forms that Cranelift has good instructions for.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, Endianness, InstBuilder, MemFlagsData, types};
use ferrocl_ir::{CastOp, Op, Scalar, Type, Value, ValueData};

use super::translate::{Translator, register_type, vector_of};
use crate::backend::legalise::{
    Pick, coarsen, constant_bytes, float_extreme, interleaved_byte, interleaving, shuffled_bytes,
};

impl Translator<'_> {
    pub fn vector_instruction(&mut self, value: Value) -> Option<clif::Value> {
        let source = self.source;
        let ValueData { op, args, ty, .. } = &source.values[value];
        let result = register_type(*ty);
        Some(match (op, &args[..]) {
            (Op::Select, &[mask, x, y]) => self.blend(mask, x, y),
            (&Op::Cast(op), &[x]) => self.convert(op, x, *ty),
            (Op::Splat, &[x]) => {
                let x = self.get(x);
                self.builder.ins().splat(result, x)
            }
            (Op::Build, _) if constant_bytes(source, value).is_some() => return None,
            (Op::Build, _) => {
                let first = self.get(args[0]);
                let mut vector = self.reinterpret(first, result);
                for (&x, lane) in args.iter().zip(0..).skip(1).filter(|&(&x, _)| *source.op(x) != Op::Undef) {
                    let x = self.get(x);
                    vector = self.builder.ins().insertlane(vector, x, lane);
                }
                vector
            }
            (&Op::Extract(lane), &[vector]) => {
                let vector = self.get(vector);
                self.builder.ins().extractlane(vector, lane as u8)
            }
            (Op::Insert(0), &[vector, x]) if *source.op(vector) == Op::Undef => {
                let x = self.get(x);
                self.reinterpret(x, result)
            }
            (&Op::Insert(lane), &[vector, x]) => {
                let [vector, x] = [vector, x].map(|x| self.get(x));
                self.builder.ins().insertlane(vector, x, lane as u8)
            }
            (Op::Shuffle(lanes), &[x, y]) => {
                let operands = [x, y].map(|x| self.get(x));
                self.shuffle(operands, shuffled_bytes(source, lanes, x), result)
            }
            (Op::Any | Op::All | Op::MaskBits, &[mask]) => self.reduce(op, mask),
            _ => unreachable!("{op:?} is not legal for Cranelift"),
        })
    }

    /// The bytes repeat until they fill a register.
    pub fn vector_constant(&mut self, ty: clif::Type, bytes: &[u8]) -> clif::Value {
        let constant = self.builder.func.dfg.constants.insert(bytes.iter().copied().cycle().take(16).collect());
        self.builder.ins().vconst(ty, constant)
    }

    /// The same low bytes as another type.
    pub fn reinterpret(&mut self, x: clif::Value, to: clif::Type) -> clif::Value {
        let from = self.builder.func.dfg.value_type(x);
        if from == to {
            x
        } else if from.is_vector() == to.is_vector() {
            self.builder.ins().bitcast(to, MemFlagsData::new().with_endianness(Endianness::Little), x)
        } else if from.bits() < 32 {
            let word = self.builder.ins().uextend(types::I32, x);
            self.reinterpret(word, to)
        } else if to.is_vector() {
            let vector = self.builder.ins().scalar_to_vector(vector_of(from), x);
            self.reinterpret(vector, to)
        } else {
            let vector = self.reinterpret(x, vector_of(to));
            self.builder.ins().extractlane(vector, 0)
        }
    }

    /// The scalar in every lane of a shift's count.
    pub fn shift_count(&mut self, count: Value) -> clif::Value {
        match self.source.as_constant(count) {
            Some(bits) => self.builder.ins().iconst(types::I32, (bits % 64) as i64),
            None => self.get(self.source.args(count)[0]),
        }
    }

    fn blend(&mut self, mask: Value, x: Value, y: Value) -> clif::Value {
        let ty = register_type(self.source.ty(x));
        // Cranelift finds minima and maxima in `bitselect`, but takes three steps for most others.
        let has_blend = self.cpu.is_x86() && float_extreme(self.source, mask, x, y).is_none();
        let operand = match ty {
            _ if !has_blend => ty,
            types::I16X8 => types::I8X16,
            _ => ty.as_int(),
        };
        let [mask, x, y] = [mask, x, y].map(|x| {
            let x = self.get(x);
            self.reinterpret(x, operand)
        });
        let ins = self.builder.ins();
        let blended = if has_blend { ins.blendv(mask, x, y) } else { ins.bitselect(mask, x, y) };
        self.reinterpret(blended, ty)
    }

    fn convert(&mut self, op: CastOp, x: Value, to: Type) -> clif::Value {
        let (from, result, mut x) = (self.source.ty(x).scalar, register_type(to), self.get(x));
        match (op, from) {
            (CastOp::Bitcast, _) => self.reinterpret(x, result),
            (CastOp::Truncate, _) => {
                let (wide, narrow) = (from.bytes() as usize, to.scalar.bytes() as usize);
                let picks = (0..to.bytes() as usize).map(|at| Some((0, at / narrow * wide + at % narrow)));
                self.shuffle([x, x], picks.collect(), result)
            }
            (CastOp::ZeroExtend | CastOp::SignExtend, _) => {
                for _ in from.bits().ilog2()..to.scalar.bits().ilog2() {
                    let ins = self.builder.ins();
                    x = if op == CastOp::SignExtend { ins.swiden_low(x) } else { ins.uwiden_low(x) };
                }
                x
            }
            (CastOp::FloatConvert, Scalar::F32) => self.builder.ins().fvpromote_low(x),
            (CastOp::FloatConvert, _) => self.builder.ins().fvdemote(x),
            (CastOp::SignedToFloat, _) => {
                let x = if to.scalar == Scalar::F64 { self.builder.ins().swiden_low(x) } else { x };
                self.builder.ins().fcvt_from_sint(result, x)
            }
            (CastOp::FloatToSigned, Scalar::F32) => self.builder.ins().fcvt_to_sint_sat(result, x),
            (CastOp::FloatToSigned, _) => {
                let wide = self.builder.ins().fcvt_to_sint_sat(types::I64X2, x);
                let zero = self.vector_constant(types::I64X2, &[0]);
                self.builder.ins().snarrow(wide, zero)
            }
            _ => unreachable!("{op:?} of vectors is not legal for Cranelift"),
        }
    }

    fn reduce(&mut self, op: &Op, mask: Value) -> clif::Value {
        let (ty, mask) = (self.source.ty(mask), self.get(mask));
        let is_whole = ty.bytes() == 16;
        match op {
            Op::Any if is_whole && !self.cpu.is_x86() => return self.builder.ins().vany_true(mask),
            Op::All if is_whole && !self.cpu.is_x86() => return self.builder.ins().vall_true(mask),
            _ => {}
        }
        let every_lane = (1 << ty.lanes) - 1;
        let mut bits = self.builder.ins().vhigh_bits(types::I32, mask);
        if !is_whole {
            bits = self.builder.ins().band_imm_u(bits, every_lane);
        }
        match op {
            Op::Any => self.builder.ins().icmp_imm_u(IntCC::NotEqual, bits, 0),
            Op::All => self.builder.ins().icmp_imm_u(IntCC::Equal, bits, every_lane),
            _ => self.builder.ins().uextend(types::I64, bits),
        }
    }

    fn shuffle(&mut self, operands: [clif::Value; 2], mut picks: Vec<Pick>, ty: clif::Type) -> clif::Value {
        picks.resize(16, None);
        if picks.iter().enumerate().all(|(at, pick)| pick.is_none_or(|pick| pick == (0, at))) {
            return self.reinterpret(operands[0], ty);
        }
        let [x, y] = operands.map(|x| self.reinterpret(x, types::I8X16));
        let is_single = picks.iter().flatten().all(|&(side, _)| side == 0);
        let bytes = complete(&picks).into_iter().map(|(side, byte)| (side * 16 + byte) as u8).collect();
        let bytes = self.builder.func.dfg.immediates.push(bytes);
        let shuffled = self.builder.ins().shuffle(x, if is_single { x } else { y }, bytes);
        self.reinterpret(shuffled, ty)
    }
}

/// Fills in the free bytes of a shuffle so that it is one instruction where it can be: an interleaving, or a shuffle
/// of 32-bit lanes that takes each half from one operand.
fn complete(picks: &[Pick]) -> Vec<(usize, usize)> {
    if let Some((size, high)) = interleaving(picks) {
        return (0..16).map(|at| interleaved_byte(size, high, at)).collect();
    }
    match coarsen(picks, 4) {
        Some(words) => (0..16)
            .map(|at| (words[at / 4].or(words[(at / 4) ^ 1]).unwrap_or((0, 0)), at % 4))
            .map(|((side, word), byte)| (side, word * 4 + byte))
            .collect(),
        None => picks.iter().map(|pick| pick.unwrap_or((0, 0))).collect(),
    }
}
