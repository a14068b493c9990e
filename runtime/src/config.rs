//! Settings, built in code or read from `FERROCL_*` variables.

use std::num::NonZeroUsize;

use crate::Result;
use crate::internal::error;

/// How a [`Device`](crate::Device) is set up. Start from [`Config::default`] or [`Config::from_env`], and set fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// The number of compute units. By default, the processors that the affinity mask and the cgroup allow.
    pub threads: Option<NonZeroUsize>,
    /// The size of global memory in bytes. By default, three quarters of what the machine or the cgroup has.
    pub memory: Option<usize>,
    /// How kernels are compiled.
    pub tier: Tier,
    /// The most capable instructions that kernels may use.
    pub cpu: Cpu,
    /// What the OpenCL driver prints on standard error.
    pub log: Log,
}

/// Declares a setting with a fixed set of values, each with the word that selects it.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$attribute])* $variant,)*
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(match self {
                    $(Self::$variant => $word,)*
                })
            }
        }

        impl std::str::FromStr for $name {
            type Err = crate::Error;

            fn from_str(word: &str) -> Result<Self> {
                match word {
                    $($word => Ok(Self::$variant),)*
                    _ => Err(error!(InvalidValue, "expected one of {}", [$($word),*].join(", "))),
                }
            }
        }
    };
}

choice! {
    /// How kernels are compiled. A kernel that is free of races gives the same bits on every tier.
    Tier {
        /// Start on [`Quick`](Self::Quick), and move up once the work seen or expected outweighs the compile.
        #[default]
        Auto = "auto",
        /// Do not compile: run the reference interpreter, which is very slow.
        Interpret = "interpret",
        /// Scalar code, compiled in the least time.
        Quick = "quick",
        /// Work-items side by side in 128-bit registers.
        Vector = "vector",
        /// Work-items side by side in the widest registers that the processor has.
        Wide = "wide",
    }
}

choice! {
    /// A cap on the instructions that kernels use. It never enables what the processor lacks.
    Cpu {
        /// All that the processor has.
        #[default]
        Native = "native",
        /// What every processor of the architecture has.
        Baseline = "baseline",
        /// On x86-64, up to AVX2 and FMA.
        Avx2 = "avx2",
        /// On x86-64, up to AVX-512.
        Avx512 = "avx512",
    }
}

choice! {
    /// What the OpenCL driver prints on standard error.
    Log {
        /// Nothing.
        #[default]
        Off = "off",
        /// For each failing call, the function, the name of the error code and the cause.
        Errors = "errors",
    }
}

impl Config {
    /// Reads the `FERROCL_*` environment variables. One that is unset or empty keeps its default.
    ///
    /// # Errors
    ///
    /// If a value is not valid. The error names the variable and what it accepts.
    pub fn from_env() -> Result<Self> {
        Ok(Self {
            threads: setting("FERROCL_THREADS", parse_threads)?,
            memory: setting("FERROCL_MEMORY", parse_size)?,
            tier: setting("FERROCL_TIER", str::parse)?.unwrap_or_default(),
            cpu: setting("FERROCL_CPU", str::parse)?.unwrap_or_default(),
            log: setting("FERROCL_LOG", str::parse)?.unwrap_or_default(),
        })
    }
}

fn setting<T>(name: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
    let value = std::env::var_os(name).unwrap_or_default();
    let value = value.to_string_lossy();
    if value.trim().is_empty() {
        return Ok(None);
    }
    parse(value.trim()).map(Some).map_err(|expected| error!(InvalidValue, "{name} is {value:?}: {expected}"))
}

/// More threads than this can only be a mistake.
pub(crate) const MAX_THREADS: usize = 4096;

fn parse_threads(text: &str) -> Result<NonZeroUsize> {
    let threads = text.parse().ok().filter(|threads: &NonZeroUsize| threads.get() <= MAX_THREADS);
    threads.ok_or_else(|| error!(InvalidValue, "expected a whole number from 1 to {MAX_THREADS}"))
}

fn parse_size(text: &str) -> Result<usize> {
    let in_unit = |(suffix, unit): (char, usize)| text.strip_suffix(suffix)?.parse::<usize>().ok()?.checked_mul(unit);
    let bytes = [('M', 1 << 20), ('G', 1 << 30)].into_iter().find_map(in_unit).filter(|&bytes| bytes > 0);
    bytes.ok_or_else(|| error!(InvalidValue, "expected mebibytes or gibibytes, such as 512M or 4G"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_need_a_unit_and_must_fit() {
        assert_eq!(parse_size("512M").unwrap(), 512 << 20);
        assert_eq!(parse_size("4G").unwrap(), 4 << 30);
        for text in ["512", "0G", "-1M", "G", "99999999999999G"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
