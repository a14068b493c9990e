//! One IR function in, native code out.

mod code_memory;
mod cranelift;
pub(crate) mod crowding;
mod legalise;
mod loops;
#[cfg(test)]
mod tests;
#[cfg(feature = "wide")]
mod wide;

pub use code_memory::CodeMemory;
use ferrocl_ir::{Function, Headroom, Op, Span};

use crate::error::Error;
use crate::target::{Cpu, CpuLevel, Tier};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    /// Cranelift, tuned for the least compile time.
    SinglePass,
    /// Cranelift with 128-bit vectors, tuned for speed.
    Vector,
    /// AVX2 or AVX-512 by our own instruction selection, which is done sooner than either of those.
    Wide,
}

impl Backend {
    pub fn of(tier: Tier, cpu: Cpu) -> Option<Self> {
        match tier {
            Tier::Interpret => None,
            Tier::Quick | Tier::Wide if cfg!(feature = "wide") && cpu.level() > CpuLevel::Baseline => Some(Self::Wide),
            Tier::Quick => Some(Self::SinglePass),
            Tier::Vector | Tier::Wide => Some(Self::Vector),
        }
    }
}

/// A function with the calling convention of C on Linux, and its entry at offset 0. It has no relocations.
#[derive(Clone, Debug)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// The stack that one call takes, without that of the functions which it calls.
    pub frame_bytes: usize,
    /// How many values the register allocator moves to the stack, if it tells.
    pub spills: Option<usize>,
    /// If they were asked for, the offsets at which the code of each place in the source starts, in order.
    pub lines: Vec<(usize, Span)>,
}

impl Code {
    /// The code runs at any address that is a multiple of this.
    pub const ALIGNMENT: usize = 64;
}

/// Keeps every offset into a frame within 32 bits.
const MAX_SLOT_BYTES: u64 = 1 << 29;
/// The most memory that is needed for each legal instruction: to make it, and to make native code of it.
const BYTES_TO_LEGALISE: usize = 400;
const BYTES_TO_EMIT: usize = 1_500;

pub fn compile(function: Function, backend: Backend, cpu: Cpu, headroom: &Headroom) -> Result<Code, Error> {
    compile_with(function, backend, cpu, headroom, false)
}

pub fn compile_with(
    function: Function,
    backend: Backend,
    cpu: Cpu,
    headroom: &Headroom,
    keeps_lines: bool,
) -> Result<Code, Error> {
    let slot_bytes = function.slots.values().map(|slot| slot.bytes.saturating_add(slot.align.into()));
    if slot_bytes.fold(0, u64::saturating_add) > MAX_SLOT_BYTES {
        return Err(Error::TooLarge);
    }
    headroom.ensure(legal_size(&function).saturating_mul(BYTES_TO_LEGALISE))?;
    #[cfg(feature = "wide")]
    if backend == Backend::Wide && cpu.level() > CpuLevel::Baseline {
        return wide::compile(function, cpu, headroom, keeps_lines);
    }
    cranelift::compile(function, backend, cpu, headroom, keeps_lines)
}

/// About how many instructions a function has once it is legal for the poorest target.
fn legal_size(function: &Function) -> usize {
    let size = |instruction| {
        let widest = function.args(instruction).iter().chain([&instruction]).map(|&it| function.ty(it));
        let (lanes, bytes) = widest.fold((1, 1), |(lanes, bytes), ty| (ty.lanes.max(lanes), ty.bytes().max(bytes)));
        match function.op(instruction) {
            Op::Gather { .. } | Op::Scatter { .. } | Op::MaskedLoad | Op::MaskedStore => 4 * usize::from(lanes),
            _ => bytes.div_ceil(16) as usize,
        }
    };
    function.values.len() + function.instructions().map(size).sum::<usize>()
}

fn ensure_room(legal: &Function, headroom: &Headroom) -> Result<(), Error> {
    let size = |block: &ferrocl_ir::BlockData| block.instructions.len() + block.terminator.uses().count() + 1;
    Ok(headroom.ensure(legal.blocks.values().map(size).sum::<usize>().saturating_mul(BYTES_TO_EMIT))?)
}

/// What Cranelift is given for a function, as text.
pub fn clif(function: Function, cpu: Cpu) -> String {
    cranelift::to_clif(function, cpu).to_string()
}
