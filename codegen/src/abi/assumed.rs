//! What a variant assumes of a kernel's arguments.

use smallvec::SmallVec;

use super::{Argument, Footprint, SMALL_OBJECT_BYTES, little_endian};

/// What is assumed of one argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Assumed {
    /// An image's format, or a sampler.
    pub bits: Option<u32>,
    /// Arguments with different numbers share no memory.
    pub memory: Option<u16>,
    /// Its memory is well under 2 GiB, or it is a `long` that would fit an `int`.
    pub is_small: bool,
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

    pub fn all_of(arguments: &[Argument], footprint: &Footprint) -> SmallVec<[Self; 8]> {
        let mut all: SmallVec<[Self; 8]> = arguments.iter().map(Self::format_of).collect();
        for (index, argument) in arguments.iter().enumerate() {
            if let Argument::Bytes(bytes) = argument {
                let is_long = footprint.long_parameters.unbounded_shr(index as u32) & 1 == 1;
                all[index].is_small = is_long && i32::try_from(little_endian(bytes) as i64).is_ok();
            }
            let Some(extent) = argument.extent() else { continue };
            all[index].is_small = extent.bytes as u64 <= SMALL_OBJECT_BYTES;
            all[index].memory = u16::try_from(index).ok();
            for earlier in (0..index).filter(|&it| arguments[it].extent().is_some_and(|other| other.overlaps(extent))) {
                let (old, new) = (all[earlier].memory, all[index].memory);
                all.iter_mut().filter(|assumed| assumed.memory == old).for_each(|assumed| assumed.memory = new);
            }
        }
        all
    }
}
