//! One IR function in, native code out.

mod cranelift;
mod legalise;
mod loops;
#[cfg(test)]
mod tests;
#[cfg(feature = "wide")]
mod wide;

use ferrocl_ir::Function;

use crate::cpu::Cpu;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    /// Cranelift, tuned for the least compile time.
    Quick,
    /// Cranelift with 128-bit vectors, tuned for speed.
    Vector,
    /// AVX2 or AVX-512 by our own instruction selection. It is `Vector` where the host has neither.
    Wide,
}

/// A function with the C calling convention and its entry at offset 0. It has no relocations.
#[derive(Clone, Debug)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// The stack that one call takes, without that of the functions which it calls.
    pub frame_bytes: usize,
}

impl Code {
    /// The code runs at any address that is a multiple of this.
    pub const ALIGNMENT: usize = 64;
}

#[derive(Debug, thiserror::Error)]
pub enum BackendError {
    #[error("the function is too large for native code")]
    TooLarge,
    #[error("native code generation failed: {0}")]
    Internal(String),
}

/// Keeps every offset into a frame within 32 bits.
const MOST_SLOT_BYTES: u64 = 1 << 29;

pub fn compile(function: Function, backend: Backend, cpu: Cpu) -> Result<Code, BackendError> {
    let slot_bytes = function.slots.values().map(|slot| slot.bytes.saturating_add(slot.align.into()));
    if slot_bytes.fold(0, u64::saturating_add) > MOST_SLOT_BYTES {
        return Err(BackendError::TooLarge);
    }
    #[cfg(feature = "wide")]
    if backend == Backend::Wide && cpu.level() > crate::cpu::CpuLevel::Baseline {
        return wide::compile(function, cpu);
    }
    cranelift::compile(function, backend, cpu)
}

/// What Cranelift is given for a function, as text.
pub fn clif(function: Function, cpu: Cpu) -> String {
    cranelift::to_clif(function, cpu).to_string()
}
