//! The setting that chooses the launches to capture.

use std::num::NonZeroU64;
use std::str::FromStr;

use crate::error::{Error, Result, error};

/// The launches to write to the `dump` folder for `ferrocl replay`. It parses from a list such as `finding,blur,scan:3`:
/// each launch with a new finding, the first launch of `blur` and the third of `scan`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Captures {
    pub(crate) at_findings: bool,
    /// Kernels' names, each with a number that counts its launches in the process.
    pub(crate) launches: Vec<(String, NonZeroU64)>,
}

impl FromStr for Captures {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let mut captures = Self::default();
        for word in list.split(',').map(str::trim) {
            let (kernel, number) = word.rsplit_once(':').unwrap_or((word, "1"));
            match number.parse() {
                _ if word == "finding" => captures.at_findings = true,
                Ok(number) if !kernel.is_empty() => captures.launches.push((kernel.into(), number)),
                _ => {
                    let known = "finding, KERNEL and KERNEL:N, with N from 1";
                    return Err(error!(InvalidValue, "expected a list of {known}, and found {word:?}"));
                }
            }
        }
        Ok(captures)
    }
}
