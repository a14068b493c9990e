//! What a variant assumes of a kernel's arguments.

use smallvec::SmallVec;

use super::{Argument, Footprint, SMALL_OBJECT_BYTES, little_endian};

/// As an index it stays within 32 bits of bytes, for elements of up to 64.
const SMALL_LONG: u64 = 1 << 24;

/// What is assumed of one argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Assumed {
    /// An image's format, a sampler, or the value of an integer.
    pub bits: Option<u32>,
    /// Arguments with different numbers share no memory.
    pub memory: Option<u16>,
    /// Its memory is well under 2 GiB, or it is a small `long`.
    pub is_small: bool,
    /// The host does not write its memory while the kernel runs.
    pub is_exclusive: bool,
    /// See [`Extent::is_padded`](super::Extent::is_padded).
    pub is_padded: bool,
}

impl Assumed {
    /// What even the quick tier assumes: dropping the other formats' code saves more time than compiling again costs.
    pub fn format_of(argument: &Argument) -> Self {
        match *argument {
            Argument::Image { format: bits, .. } | Argument::Sampler(bits) => {
                Self { bits: Some(bits), ..Self::default() }
            }
            _ => Self::default(),
        }
    }

    /// What holds for both of two launches' arguments.
    pub fn meet(these: &[Self], those: &[Self]) -> SmallVec<[Self; 8]> {
        let mut met = SmallVec::<[Self; 8]>::new();
        for (this, that) in these.iter().zip(those) {
            let (bits, memory) = (this.bits.filter(|_| this.bits == that.bits), that.memory.and(this.memory));
            met.push(Self {
                bits,
                memory,
                is_small: this.is_small && that.is_small,
                is_exclusive: this.is_exclusive && that.is_exclusive,
                is_padded: this.is_padded && that.is_padded,
            });
        }
        for (index, that) in those.iter().enumerate().filter(|(_, that)| that.memory.is_some()) {
            for earlier in (0..index).filter(|&earlier| those[earlier].memory == that.memory) {
                Self::join_memory(&mut met, earlier, index);
            }
        }
        met
    }

    /// Notes that two arguments overlap.
    fn join_memory(all: &mut [Self], one: usize, other: usize) {
        if let (Some(old), Some(new)) = (all[one].memory, all[other].memory) {
            all.iter_mut().filter(|it| it.memory == Some(old)).for_each(|it| it.memory = Some(new));
        }
    }

    pub fn all_of(arguments: &[Argument], footprint: &Footprint) -> SmallVec<[Self; 8]> {
        let mut all: SmallVec<[Self; 8]> = arguments.iter().map(Self::format_of).collect();
        for (index, argument) in arguments.iter().enumerate() {
            if let Argument::Bytes(bytes) = argument {
                let is_long = footprint.long_parameters.unbounded_shr(index as u32) & 1 == 1;
                all[index].is_small = is_long && (little_endian(bytes) as i64).unsigned_abs() <= SMALL_LONG;
            }
            let Some(extent) = argument.extent() else { continue };
            all[index].is_small = extent.bytes as u64 <= SMALL_OBJECT_BYTES;
            all[index].is_exclusive = !extent.is_shared;
            all[index].is_padded = extent.is_padded;
            all[index].memory = u16::try_from(index).ok();
            for earlier in (0..index).filter(|&it| arguments[it].extent().is_some_and(|other| other.overlaps(extent))) {
                Self::join_memory(&mut all, earlier, index);
            }
        }
        all
    }
}
