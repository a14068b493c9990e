//! The vector registers that a tier has on a processor.

use super::{Cpu, CpuLevel, Tier};

/// A back end's vector registers.
#[derive(Clone, Copy)]
pub struct Registers {
    pub bytes: u32,
    pub count: u32,
    pub has_gathers: bool,
}

impl Registers {
    pub fn of(tier: Tier, cpu: Cpu) -> Self {
        match (tier, cpu.level()) {
            _ if !cpu.has_simd() => Self { bytes: 4, count: 16, has_gathers: false },
            _ if !cpu.is_x86() => Self { bytes: 16, count: 32, has_gathers: false },
            (Tier::Wide, CpuLevel::Avx512) if cfg!(feature = "wide") => {
                Self { bytes: 64, count: 32, has_gathers: true }
            }
            (Tier::Wide, CpuLevel::Avx2) if cfg!(feature = "wide") => Self { bytes: 32, count: 16, has_gathers: true },
            _ => Self { bytes: 16, count: 16, has_gathers: false },
        }
    }

    /// The cost of an operation on this many bytes, in scalar ones. Processors have fewer units for wider registers.
    pub fn cost(self, bytes: u32) -> f64 {
        f64::from(bytes.div_ceil(self.bytes)) * (1.0 + f64::from(self.bytes) / 64.0)
    }

    /// How many 32-bit values one holds.
    pub fn lanes(self) -> u16 {
        self.bytes as u16 / 4
    }
}
