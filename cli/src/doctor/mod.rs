//! `ferrocl doctor`: asks each loader for its platforms as an application would, and explains a missing FerroCL.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod windows;

use std::fmt;

use ferrocl::Config;

use crate::Failure;
use crate::terminal::{print, with_progress};
#[cfg(target_os = "linux")]
use linux::Loader;
#[cfg(windows)]
use windows::Loader;

const PLATFORM: &str = "FerroCL";

struct Problem {
    cause: String,
    remedy: String,
}

impl Problem {
    fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "problem  {}\n         To mend it, {}.", self.cause, self.remedy)
    }
}

/// Succeeds if the settings are valid and some loader lists the platform.
pub fn doctor() -> Result<(), Failure> {
    let settings = Config::from_env();
    print(&match &settings {
        Ok(_) => "ok       the settings are valid\n".into(),
        Err(error) => Problem::new(format!("the platform has no device: {error}"), "correct or unset it").to_string(),
    })?;

    let mut is_listed = false;
    for loader in Loader::all()? {
        let outcome = with_progress(format!("asking {}", loader.name()), || loader.examine())?;
        is_listed |= outcome.is_ok();
        print(&match outcome {
            Ok(platforms) => format!("ok       {} lists {}\n", loader.name(), platforms.join(", ")),
            Err(problem) => problem.to_string(),
        })?;
    }
    if settings.is_err() || !is_listed {
        return Err("applications cannot use FerroCL".to_owned().into());
    }
    Ok(())
}
