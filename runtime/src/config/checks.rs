//! The setting that chooses the faults to look for.

use std::str::FromStr;

use crate::error::{Error, Result, error};

/// The faults that a device looks for, and reports on standard error. It parses from `all`, `none` or a list such
/// as `bounds,race`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[deny(missing_docs)]
#[non_exhaustive]
pub struct Checks {
    /// Accesses that are outside their object, null or misaligned, which are skipped, or that its flags forbid.
    pub bounds: bool,
    /// Conflicting accesses by work-items or commands that nothing orders.
    pub race: bool,
    /// Barriers and asynchronous copies that a work-group does not make as one, and copies that it does not wait for.
    pub barrier: bool,
    /// Uses of memory that was never written.
    pub uninit: bool,
    /// Integer division by zero, and conversions to an integer that cannot hold the value.
    pub arith: bool,
    /// Buffers that kernels use while they are mapped.
    pub api: bool,
    /// Objects that a process still holds when it ends. Only `ferrocl run` can tell.
    pub leak: bool,
}

impl Checks {
    /// No check, which is the default.
    pub const NONE: Self =
        Self { bounds: false, race: false, barrier: false, uninit: false, arith: false, api: false, leak: false };
    /// Every check but `leak`, since many correct programs keep their objects to the end.
    pub const ALL: Self =
        Self { bounds: true, race: true, barrier: true, uninit: true, arith: true, api: true, leak: false };
}

impl FromStr for Checks {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let mut checks = Self::NONE;
        for word in list.split(',').map(str::trim) {
            match word {
                "all" => checks = Self { leak: checks.leak, ..Self::ALL },
                "none" => checks = Self::NONE,
                "bounds" => checks.bounds = true,
                "race" => checks.race = true,
                "barrier" => checks.barrier = true,
                "uninit" => checks.uninit = true,
                "arith" => checks.arith = true,
                "api" => checks.api = true,
                "leak" => checks.leak = true,
                _ => {
                    let known = "all, none, bounds, race, barrier, uninit, arith, api, leak";
                    return Err(error!(InvalidValue, "expected a list of {known}, and found {word:?}"));
                }
            }
        }
        Ok(checks)
    }
}
