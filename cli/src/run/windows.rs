//! What leads a program on Windows to the driver.
//!
//! The loader there cannot be kept from listing the registry's drivers, and heeds no variable in an administrator's
//! process. Many machines have none at all. So the driver, which exports the whole API, takes the loader's place.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use tempfile::TempDir;

use crate::os::{self, LOADER};

/// Gives the folder that holds the driver under the loader's name.
pub fn point_at(driver: &Path, command: &mut Command) -> Result<Option<TempDir>, String> {
    // For a program that has a loader in its own folder.
    command.env("OCL_ICD_FILENAMES", driver);
    let mut stand_in = || -> io::Result<TempDir> {
        let folder = tempfile::Builder::new().prefix("ferrocl-loader-").tempdir()?;
        fs::copy(driver, folder.path().join(LOADER))?;
        // The path comes after the system's folder, but no program loses it on the way to its children.
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = [folder.path().into()].into_iter().chain(env::split_paths(&path));
        command.env("PATH", env::join_paths(folders).map_err(io::Error::other)?);
        os::prefer_libraries_in(folder.path()).map(|()| folder)
    };
    stand_in().map(Some).map_err(|cause| format!("the run needs a temporary folder for its {LOADER}: {cause}"))
}
