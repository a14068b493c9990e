//! Native code for x86-64 with AVX2 or AVX-512, by our own instruction selection.
//!
//! Legal IR is [`select`]ed into a [`program`] on virtual registers, [`allocate`] assigns real ones, and [`emit`]
//! lays out the frame, the blocks and the constants.

mod allocate;
mod emit;
mod encode;
mod layout;
mod opcode;
mod order;
mod program;
mod select;

use ferrocl_ir::{AtomicOp, BinaryOp, CastOp, Condition, Function, Headroom, Op, Scalar, UnaryOp};
use regalloc2::checker::Checker;

use super::legalise::{Legal, Operation, Target, legalise};
use super::{Code, crowding, ensure_room};
use crate::error::Error;
use crate::target::{Cpu, CpuLevel};
use program::Program;

pub fn compile(function: Function, cpu: Cpu, headroom: &Headroom, keeps_lines: bool) -> Result<Code, Error> {
    let (legal, program) = selected(function, cpu, headroom)?;
    let registers = program::registers(cpu.level());
    let allocation = allocate::allocate(&program, &registers);
    if cfg!(debug_assertions) {
        let mut checker = Checker::new(&program, &registers);
        checker.prepare(&allocation);
        checker.run().expect("each operand holds its value");
    }
    Ok(emit::emit(&program, &allocation, keeps_lines.then_some(&legal.function)))
}

fn selected(mut function: Function, cpu: Cpu, headroom: &Headroom) -> Result<(Legal, Program), Error> {
    let mask_registers = cpu.level() == CpuLevel::Avx512;
    let register_bytes = if mask_registers { 64 } else { 32 };
    let packs_bytes = !mask_registers || cpu.has_avx512_extras();
    let target =
        Target { cpu, register_bytes, mask_registers, packs_bytes, stack_alignment: emit::STACK_ALIGNMENT, has };
    crowding::relieve(&mut function, target.stack_alignment);
    let legal = legalise(function, &target);
    ensure_room(&legal.function, headroom)?;
    let program = select::select(&legal, cpu)?;
    Ok((legal, program))
}

fn has(cpu: Cpu, operation: &Operation) -> bool {
    if operation.vector { has_vector(cpu, operation) } else { has_scalar(operation) }
}

fn has_scalar(&Operation { op, from, to, .. }: &Operation) -> bool {
    use {BinaryOp::*, CastOp::*};
    match *op {
        Op::Atomic(op, _) => matches!(op, AtomicOp::Add | AtomicOp::Sub | AtomicOp::Exchange),
        Op::Binary(SMin | SMax | UMin | UMax) | Op::Cast(UnsignedToFloat | FloatToUnsigned) => false,
        Op::Binary(Add | Sub | Mul | And | Or | Xor) => true,
        Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Cast(SignedToFloat) => from.bits() >= 32,
        Op::Cast(FloatToSigned) => to.bits() >= 32,
        _ => true,
    }
}

fn has_vector(cpu: Cpu, &Operation { op, from, to, uniform_operand, .. }: &Operation) -> bool {
    use {BinaryOp::*, CastOp::*, Scalar::*};
    let (avx512, is_large) = (cpu.level() == CpuLevel::Avx512, from.bits() >= 32);
    match *op {
        Op::Unary(UnaryOp::Ctz) | Op::Binary(SDiv | UDiv | SRem | URem) => false,
        Op::Unary(UnaryOp::Popcount) => cpu.has_avx512_extras(),
        Op::Unary(UnaryOp::Clz) | Op::Binary(Rotl) => avx512 && is_large,
        Op::Binary(Mul) => from != I8,
        Op::Binary(SMulHigh | UMulHigh) => matches!(from, I16 | I32),
        Op::Binary(AShr | SMin | SMax | UMin | UMax) if from == I64 => avx512,
        Op::Binary(Shl | LShr | AShr) => is_large || (from == I16 && (avx512 || uniform_operand)),
        Op::Compare(Condition::Ne | Condition::SLe | Condition::ULt | Condition::ULe) => avx512,
        Op::Cast(SignedToFloat) => from == I32 || (avx512 && is_large),
        Op::Cast(UnsignedToFloat) => avx512 && is_large,
        Op::Cast(FloatToSigned) => to == I32 || (avx512 && to == I64),
        Op::Cast(FloatToUnsigned) => avx512 && to.bits() >= 32,
        Op::MaskedLoad | Op::MaskedStore => avx512 || is_large,
        Op::Gather { .. } => is_large,
        Op::Scatter { .. } => avx512 && is_large,
        _ => true,
    }
}
