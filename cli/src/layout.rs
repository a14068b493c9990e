//! Where FerroCL's files are: in Cargo's target folder, in a prefix such as `/usr`, or in a Python environment.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::os::{self, DRIVER};

pub fn own_path() -> Result<PathBuf, String> {
    env::current_exe().map_err(|error| format!("cannot find this program's own path: {error}"))
}

/// The folder that holds this program's `bin`.
pub fn own_prefix() -> Result<PathBuf, String> {
    Ok(own_path()?.ancestors().nth(2).unwrap_or(Path::new("/")).into())
}

/// The driver that came with this program.
pub fn find_driver() -> Result<PathBuf, String> {
    let prefix = own_prefix()?;
    let (beside, in_prefix) = (own_path()?.with_file_name(DRIVER), prefix.join("lib").join(DRIVER));
    let places = [Some(beside.clone()), wheel_driver(&prefix), Some(in_prefix.clone())];
    places.iter().flatten().find_map(|place| os::real_path(place).ok()).ok_or_else(|| {
        let (beside, in_prefix) = (beside.display(), in_prefix.display());
        format!("the driver is at neither {beside} nor {in_prefix}; `cargo build --release` builds it")
    })
}

/// The wheel puts the driver beside the loader that PyOpenCL bundles.
pub fn wheel_driver(prefix: &Path) -> Option<PathBuf> {
    pyopencl_folders(prefix).into_iter().map(|folder| folder.join(DRIVER)).find(|driver| driver.exists())
}

/// Where in a prefix PyOpenCL's loader may be.
pub fn pyopencl_folders(prefix: &Path) -> Vec<PathBuf> {
    let pythons = ["lib", "lib64"].into_iter().flat_map(|folder| entries(&prefix.join(folder)));
    let sites = pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|site| python.join(site)));
    // `pip install --target` puts packages beside `bin`.
    sites.chain([prefix.into()]).map(|site| site.join("pyopencl/.libs")).collect()
}

/// A wheel's loader has a name of its own.
#[cfg(target_os = "linux")]
pub fn loader_in(folder: &Path) -> Option<PathBuf> {
    let is_loader = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b"libOpenCL");
    entries(folder).into_iter().find(|path| path.file_name().is_some_and(is_loader))
}

/// Nothing, if the folder cannot be read.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
