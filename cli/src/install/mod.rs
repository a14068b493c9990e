//! `ferrocl install` and `uninstall`: FerroCL's files in a prefix, and the registration that leads a loader to them.

#[cfg(target_os = "linux")]
mod linux;
mod staging;
#[cfg(windows)]
mod windows;

use std::io;
use std::path::{self, Path, PathBuf};

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(windows)]
use windows as system;

use crate::Failure;
use crate::terminal::print;
use staging::Root;

#[derive(clap::Args)]
pub struct Options {
    /// A folder or conda environment to use in place of the system's
    #[arg(long, value_name = "FOLDER")]
    prefix: Option<PathBuf>,
}

impl Options {
    fn prefix(&self) -> Result<Option<PathBuf>, String> {
        let Some(given) = &self.prefix else { return Ok(None) };
        let prefix = resolve(given).map_err(|cause| format!("--prefix is {given:?}: {cause}"))?;
        if prefix.to_str().is_none_or(|text| text.contains('\n')) {
            return Err(format!("--prefix is {given:?}: a loader needs UTF-8 with no line break"));
        }
        Ok(Some(prefix))
    }
}

/// An absolute path that does not depend on a folder which it only passes through, as in `build/../prefix`.
fn resolve(folder: &Path) -> io::Result<PathBuf> {
    let folder = path::absolute(folder)?;
    match folder.ancestors().find(|ancestor| ancestor.ends_with("..")) {
        Some(detour) => Ok(detour.canonicalize()?.join(folder.strip_prefix(detour).expect("it is an ancestor"))),
        None => Ok(folder),
    }
}

pub fn install(options: &Options) -> Result<(), Failure> {
    Ok(print(&system::Destinations::new(options.prefix()?)?.install(&Root::from_env())?)?)
}

pub fn uninstall(options: &Options) -> Result<(), Failure> {
    let (from, root) = (system::Destinations::new(options.prefix()?)?, Root::from_env());
    let report = from.uninstall(&root)?;
    if report.is_empty() {
        return Ok(print(&format!("nothing is installed in {}\n", root.place(&from.prefix).display()))?);
    }
    Ok(print(&report)?)
}
