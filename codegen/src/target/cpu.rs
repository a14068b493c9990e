//! What the host's processor can do, as feature bits that a level may cap.

/// A bound on the x86-64 instructions used. AArch64 is at `Baseline`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum CpuLevel {
    /// At most x86-64-v2: 128-bit vectors, and no fused multiply-add.
    Baseline,
    /// x86-64-v3: AVX2, FMA, F16C, BMI1, BMI2 and LZCNT.
    Avx2,
    /// x86-64-v4: AVX-512 F, BW, CD, DQ and VL.
    Avx512,
}

/// The host's features, so code made for any `Cpu` runs on this machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cpu {
    x86: bool,
    level: CpuLevel,
    simd: bool,
    fma: bool,
    avx512_extras: bool,
    lse: bool,
}

impl Cpu {
    /// Everything that the host has.
    #[cfg(target_arch = "x86_64")]
    pub fn host() -> Self {
        macro_rules! has {
            ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        let v2 = has!("ssse3" "sse4.1" "sse4.2" "popcnt");
        let v3 = v2 && has!("avx" "avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt");
        let v4 = v3 && has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl");
        let level = match (v3, v4) {
            (_, true) => CpuLevel::Avx512,
            (true, _) => CpuLevel::Avx2,
            _ => CpuLevel::Baseline,
        };
        Self {
            x86: true,
            level,
            simd: v2,
            fma: v3,
            avx512_extras: v4 && has!("avx512vbmi" "avx512vpopcntdq" "avx512bitalg"),
            lse: false,
        }
    }

    /// Everything that the host has.
    #[cfg(target_arch = "aarch64")]
    pub fn host() -> Self {
        Self { lse: std::arch::is_aarch64_feature_detected!("lse"), ..Self::AARCH64 }
    }

    /// On another host, its code can be made but not run.
    #[cfg(any(target_arch = "aarch64", feature = "test-targets"))]
    pub const AARCH64: Self =
        Self { x86: false, level: CpuLevel::Baseline, simd: true, fma: true, avx512_extras: false, lse: false };

    /// On a host without AVX-512, its code can be made but not run.
    #[cfg(feature = "test-targets")]
    pub const X86_64_V4: Self =
        Self { x86: true, level: CpuLevel::Avx512, simd: true, fma: true, avx512_extras: false, lse: false };

    /// The features that are within a level.
    pub fn capped(self, cap: CpuLevel) -> Self {
        if cap < self.level {
            Self { level: cap, fma: cap > CpuLevel::Baseline, avx512_extras: false, ..self }
        } else {
            self
        }
    }

    #[cfg(test)]
    pub fn without_simd(self) -> Self {
        Self { simd: false, ..self }
    }

    pub fn without_avx512_extras(self) -> Self {
        Self { avx512_extras: false, ..self }
    }

    /// Whether AVX-512 can also permute bytes and count set bits: VBMI, VPOPCNTDQ and BITALG.
    pub fn has_avx512_extras(self) -> bool {
        self.avx512_extras
    }

    /// Whether AArch64 has the atomic instructions of its Large System Extensions.
    pub(crate) fn has_lse(self) -> bool {
        self.lse
    }

    pub(crate) fn is_x86(self) -> bool {
        self.x86
    }

    pub fn level(self) -> CpuLevel {
        self.level
    }

    pub fn has_fma(self) -> bool {
        self.fma
    }

    /// Whether there are 128-bit vector instructions to use. Without them every vector is split into scalars.
    pub fn has_simd(self) -> bool {
        self.simd
    }
}
