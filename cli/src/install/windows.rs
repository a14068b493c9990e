//! An installation on Windows: one folder, and a value in the registry.

use std::env;
use std::path::PathBuf;

use super::staging::{Contents, Root, refusal};
use crate::layout;
use crate::os::DRIVER;
use crate::os::registry::{self, KEY};

/// Where each file goes.
pub struct Destinations {
    pub prefix: PathBuf,
    command: PathBuf,
    driver: PathBuf,
}

impl Destinations {
    pub fn new(prefix: Option<PathBuf>) -> Result<Self, String> {
        let usual = || Some(PathBuf::from(env::var_os("ProgramFiles")?).join("FerroCL"));
        let prefix = prefix.or_else(usual).ok_or("ProgramFiles is not set: give a --prefix")?;
        Ok(Self { command: prefix.join("ferrocl.exe"), driver: prefix.join(DRIVER), prefix })
    }

    /// Gives a line for each change.
    pub fn install(&self, root: &Root) -> Result<String, String> {
        let (command, driver) = (layout::own_path()?, layout::find_driver()?);
        let report =
            root.put(&[(&self.driver, Contents::Library(driver)), (&self.command, Contents::Program(command))])?;
        if root.is_staging() {
            return Ok(report);
        }
        let library = self.driver.to_string_lossy();
        registry::add(&library).map_err(|cause| refusal("write", KEY.as_ref(), &cause))?;
        // A loader would list each copy as a platform.
        let replaced = unregister(|other| !other.eq_ignore_ascii_case(&library))?;
        Ok(format!("{report}registered {library}\n{replaced}"))
    }

    /// Gives a line for each change.
    pub fn uninstall(&self, root: &Root) -> Result<String, String> {
        let report = unregister(|library| !root.is_staging() && self.driver.as_os_str().eq_ignore_ascii_case(library))?;
        Ok(report + &root.remove([&self.driver, &self.command])?)
    }
}

fn unregister(is_chosen: impl Fn(&str) -> bool) -> Result<String, String> {
    let remove = |library: String| match registry::remove(&library) {
        Ok(()) => Ok(format!("unregistered {library}\n")),
        Err(cause) => Err(refusal("write", KEY.as_ref(), &cause)),
    };
    registry::entries().into_iter().map(|entry| entry.library).filter(|it| is_chosen(it)).map(remove).collect()
}
