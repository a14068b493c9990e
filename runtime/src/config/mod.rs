//! Settings, built in code or read from `FERROCL_*` variables, and the limits that follow from them.

mod captures;
mod checks;
mod limits;
mod planning;
mod profile;

use std::ffi::OsStr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

pub use captures::Captures;
pub use checks::Checks;
pub use limits::{DeviceType, Limits, MEMORY_ALIGNMENT, SvmCapability, reported_extensions};
pub(crate) use limits::{FULL_ROW, MAX_PRIVATE_MEMORY_PER_GROUP, MAX_WORK_GROUP_SIZE};
pub(crate) use planning::PlanChoice;
pub use planning::Planning;
pub use profile::{Profile, built_in_profile};

use crate::error::{Result, error};

/// How a device is set up. Start from [`Config::default`] or [`Config::from_env`], and set fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[deny(missing_docs)]
#[non_exhaustive]
pub struct Config {
    /// The number of compute units. By default, the processors that the affinity mask and the cgroup allow.
    pub threads: Option<NonZeroUsize>,
    /// The size of global memory in bytes. By default, three quarters of what the machine or the cgroup has.
    pub memory: Option<usize>,
    /// How kernels are compiled.
    pub tier: Tier,
    /// How the work-items of hot kernels are put side by side.
    pub plan: Planning,
    /// The most capable instructions that kernels may use.
    pub cpu: Cpu,
    /// What the OpenCL driver prints on standard error. This crate returns its errors, and prints none of them.
    pub log: Log,
    /// The type, limits and features of the device.
    pub profile: Profile,
    /// How many devices `Device::all` gives, and the OpenCL driver shows. By default, one.
    pub devices: Option<NonZeroUsize>,
    /// A seed for running work-groups and independent commands in a random order, with junk in fresh memory.
    ///
    /// They then run one at a time, and only once a thread waits for a command, asks after one or drops a queue.
    pub shuffle: Option<u64>,
    /// A file to add a timeline of builds, transfers and kernels to, in a form that Perfetto opens.
    pub trace: Option<PathBuf>,
    /// Whether to tell Linux's `perf` the names of kernels, in `/tmp/perf-PID.map`.
    pub perf_map: bool,
    /// A folder in which to give `perf inject --jit` the code and the source lines of kernels.
    pub perf_dump: Option<PathBuf>,
    /// The faults to look for. With any, kernels run one work-item or sub-group at a time.
    pub checks: Checks,
    /// A file to add each finding to, as a line of JSON.
    pub check_report: Option<PathBuf>,
    /// How long a launch may run before it is stopped and fails. With a limit, kernels run one work-item or sub-group
    /// at a time.
    pub timeout: Option<Duration>,
    /// A folder to write each distinct program's source and options to. Findings then name those files.
    pub dump: Option<PathBuf>,
    /// The launches to write to that folder too, with their memory. Without the folder, none are.
    pub capture: Captures,
    /// Whether all kernels are compiled for a debugger, unoptimised and for one thread. Checks and a time limit overrule it.
    pub debug: bool,
    /// The folder of the `ferrocl run` above the process.
    pub(crate) supervisor: Option<PathBuf>,
    /// The folder in which that command collects coverage.
    pub(crate) coverage: Option<PathBuf>,
}

/// Names that folder. It is no setting, and only the command of the same release may set it.
pub(crate) const SUPERVISOR_VARIABLE: &str = "FERROCL_INTERNAL_RUN";
/// Nor is this one.
pub const COVERAGE_VARIABLE: &str = "FERROCL_INTERNAL_COVERAGE";

/// This is no method, since those of `Config` are promised to users.
pub fn limits_of(config: &Config) -> &Limits {
    &config.profile.0
}

/// Declares a setting with a fixed set of values, each with the word that selects it.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[deny(missing_docs)]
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
            type Err = crate::error::Error;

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
        /// On x86-64, up to the AVX-512 of x86-64-v4.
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
            threads: setting("FERROCL_THREADS", |text| parse_count(text, MAX_THREADS))?,
            memory: setting("FERROCL_MEMORY", parse_size)?,
            tier: setting("FERROCL_TIER", str::parse)?.unwrap_or_default(),
            plan: setting("FERROCL_PLAN", str::parse)?.unwrap_or_default(),
            cpu: setting("FERROCL_CPU", str::parse)?.unwrap_or_default(),
            log: setting("FERROCL_LOG", str::parse)?.unwrap_or_default(),
            profile: raw_setting("FERROCL_PROFILE", |name| Profile::named(name.as_ref()))?.unwrap_or_default(),
            devices: setting("FERROCL_DEVICES", |text| parse_count(text, MAX_DEVICES))?,
            shuffle: setting("FERROCL_SHUFFLE", parse_seed)?,
            trace: raw_setting("FERROCL_TRACE", |path| Ok(path.into()))?,
            perf_map: setting("FERROCL_PERF_MAP", parse_switch)?.unwrap_or_default(),
            perf_dump: raw_setting("FERROCL_PERF_DUMP", |path| Ok(path.into()))?,
            checks: setting("FERROCL_CHECK", str::parse)?.unwrap_or_default(),
            check_report: raw_setting("FERROCL_CHECK_REPORT", |path| Ok(path.into()))?,
            timeout: setting("FERROCL_TIMEOUT", parse_seconds)?,
            dump: raw_setting("FERROCL_DUMP", |path| Ok(std::path::absolute(path).unwrap_or_else(|_| path.into())))?,
            capture: setting("FERROCL_CAPTURE", parse_captures)?.unwrap_or_default(),
            debug: setting("FERROCL_DEBUG", parse_switch)?.unwrap_or_default(),
            coverage: raw_setting(COVERAGE_VARIABLE, |path| Ok(path.into()))?,
            supervisor: raw_setting(SUPERVISOR_VARIABLE, |path| Ok(path.into()))?,
        })
    }
}

fn setting<T>(name: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
    raw_setting(name, |value| parse(value.to_string_lossy().trim()))
}

/// For a path, which need not be text.
fn raw_setting<T>(name: &str, parse: impl FnOnce(&OsStr) -> Result<T>) -> Result<Option<T>> {
    let value = std::env::var_os(name).filter(|value| !value.as_encoded_bytes().trim_ascii().is_empty());
    value.map(|value| parse(&value).map_err(|cause| error!(InvalidValue, "{name} is {value:?}: {cause}"))).transpose()
}

/// More threads or devices than this can only be a mistake.
pub(crate) const MAX_THREADS: usize = 4096;
pub(crate) const MAX_DEVICES: usize = 64;

fn parse_count(text: &str, most: usize) -> Result<NonZeroUsize> {
    let count = text.parse().ok().filter(|count: &NonZeroUsize| count.get() <= most);
    count.ok_or_else(|| error!(InvalidValue, "expected a whole number from 1 to {most}"))
}

fn parse_captures(text: &str) -> Result<Captures> {
    raw_setting("FERROCL_DUMP", |_| Ok(()))?
        .ok_or_else(|| error!(InvalidValue, "FERROCL_DUMP must name its folder"))?;
    text.parse()
}

fn parse_switch(text: &str) -> Result<bool> {
    match text {
        "0" => Ok(false),
        "1" => Ok(true),
        _ => Err(error!(InvalidValue, "expected 0 or 1")),
    }
}

fn parse_seed(text: &str) -> Result<u64> {
    text.parse().map_err(|_| error!(InvalidValue, "expected a whole number from 0 to {}", u64::MAX))
}

fn parse_seconds(text: &str) -> Result<Duration> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero())
        .ok_or_else(|| error!(InvalidValue, "expected seconds above 0, such as 30 or 0.5"))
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
