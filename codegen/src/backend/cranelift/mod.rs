//! Native code by Cranelift, on any host, with vectors of 128 bits.

mod translate;
mod vector;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context, ir as clif};
use ferrocl_ir::{BinaryOp, CastOp, Condition, Function, Headroom, Op, Scalar, UnaryOp, Value};

use super::legalise::{Operation, Target, legalise};
use super::{Backend, Code, crowding, ensure_room};
use crate::error::Error;
use crate::target::{Cpu, CpuLevel};

pub fn compile(
    mut function: Function,
    backend: Backend,
    cpu: Cpu,
    headroom: &Headroom,
    keeps_lines: bool,
) -> Result<Code, Error> {
    let isa = isa(backend, cpu).map_err(|error| Error::Backend(error.to_string()))?;
    let target = target(cpu);
    crowding::relieve(&mut function, target.stack_alignment);
    let legal = legalise(function, &target);
    ensure_room(&legal.function, headroom)?;
    let mut context = Context::for_function(translate::translate(&legal, cpu, keeps_lines));
    let compiled = context.compile(&*isa, &mut ControlPlane::default()).map_err(|error| match error.inner {
        CodegenError::CodeTooLarge | CodegenError::ImplLimitExceeded => Error::TooLarge,
        error => Error::Backend(format!("{error:?}")),
    })?;
    if let Some(relocation) = compiled.buffer.relocs().first() {
        return Err(Error::Backend(format!("Cranelift asks for {:?}", relocation.target)));
    }
    // The return address and the frame pointer lie above what Cranelift counts.
    let frame_bytes = compiled.buffer.frame_layout().map_or(0, |frame| frame.frame_to_fp_offset as usize) + 16;
    let located = compiled.buffer.get_srclocs_sorted().iter().filter(|range| keeps_lines && !range.loc.is_default());
    let lines =
        located.map(|range| (range.start as usize, legal.function.values[Value::from_u32(range.loc.bits())].span));
    Ok(Code { bytes: compiled.code_buffer().to_vec(), frame_bytes, spills: None, lines: lines.collect() })
}

/// The function in Cranelift's own IR.
pub fn to_clif(function: Function, cpu: Cpu) -> clif::Function {
    translate::translate(&legalise(function, &target(cpu)), cpu, false)
}

fn target(cpu: Cpu) -> Target {
    let register_bytes = if cpu.has_simd() { 16 } else { 0 };
    Target { cpu, register_bytes, mask_registers: false, packs_bytes: true, stack_alignment: 16, has }
}

fn isa(backend: Backend, cpu: Cpu) -> Result<OwnedTargetIsa, Box<dyn std::error::Error>> {
    let checks = if cfg!(test) { "true" } else { "false" };
    let mut flags = settings::builder();
    for (name, value) in [
        // The function arrives optimised and in a good order.
        ("opt_level", "none"),
        ("regalloc_algorithm", if backend == Backend::SinglePass { "single_pass" } else { "backtracking" }),
        ("enable_verifier", checks),
        ("unwind_info", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value)?;
    }

    let is_foreign = cpu.is_x86() != Cpu::host().is_x86();
    let mut isa = if is_foreign { isa::lookup_by_name("aarch64")? } else { cranelift_native::builder()? };
    if cpu.is_x86() {
        let avx2 = ["has_avx", "has_avx2", "has_fma", "has_bmi1", "has_bmi2", "has_lzcnt", "has_avx_vnni"];
        let avx512 = ["has_avx512f", "has_avx512vl", "has_avx512dq", "has_avx512vbmi", "has_avx512bitalg"];
        for (level, features) in [(CpuLevel::Avx2, &avx2[..]), (CpuLevel::Avx512, &avx512)] {
            for feature in features.iter().filter(|_| cpu.level() < level) {
                isa.set(feature, "false")?;
            }
        }
    } else if !cpu.has_lse() {
        isa.set("has_lse", "false")?;
    }
    Ok(isa.finish(settings::Flags::new(flags))?)
}

/// What Cranelift does on every architecture without calling a library.
fn has(cpu: Cpu, operation: &Operation) -> bool {
    use {BinaryOp::*, CastOp::*, Scalar::*, UnaryOp::*};
    let &Operation { op, from, to, vector, uniform_operand } = operation;
    match *op {
        Op::Fma => cpu.has_fma(),
        Op::Unary(Floor | Ceil | Trunc | Rint) => cpu.has_simd() || !cpu.is_x86(),
        Op::Unary(Clz | Ctz) | Op::Binary(SDiv | UDiv | SRem | URem | Rotl) => !vector,
        Op::Unary(Popcount) => !vector || from == I8,
        Op::Binary(SMulHigh | UMulHigh) => !vector && from.bits() >= 32,
        Op::Binary(Shl | LShr | AShr) => !vector || uniform_operand,
        Op::Binary(Mul) => !vector || from != I8,
        Op::Binary(SMin | SMax | UMin | UMax) => !vector || from != I64,
        Op::Compare(Condition::Ne | Condition::SLe | Condition::ULt | Condition::ULe) => !(vector && cpu.is_x86()),
        Op::Cast(FloatConvert) => from != F16 && to != F16,
        Op::Cast(SignedToFloat) => from == I32 || (from == I64 && !vector),
        Op::Cast(UnsignedToFloat) => from == I64 && !vector,
        Op::Cast(FloatToSigned) => to == I32 || (to == I64 && !vector),
        Op::Cast(FloatToUnsigned) => to.bits() >= 32 && !vector,
        Op::MaskedLoad | Op::MaskedStore | Op::Gather { .. } | Op::Scatter { .. } => false,
        _ => true,
    }
}
