//! Linux: names, files and processes.

pub mod child;
mod witness;

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub use witness::testify;

pub const DRIVER: &str = "libferrocl_icd.so";
pub const LOADER: &str = "libOpenCL.so.1";
/// The file in a loader's folder of vendors that names the driver.
pub const REGISTRATION: &str = "ferrocl.icd";
/// The folder of vendors, below the root or a conda environment.
pub const VENDORS: &str = "etc/OpenCL/vendors";
pub const HOW_TO_GET_PERMISSION: &str = "use sudo, or another --prefix";

/// The library that an `.icd` file names.
pub fn registered_library(registration: &Path) -> io::Result<PathBuf> {
    let bytes = fs::read(registration)?;
    Ok(OsStr::from_bytes(bytes.strip_suffix(b"\n").unwrap_or(&bytes)).into())
}

/// The absolute path of a file that exists, without links.
pub fn real_path(file: &Path) -> io::Result<PathBuf> {
    file.canonicalize()
}

/// Lets every user read a file, and run a program or enter a folder, whatever the umask.
pub fn make_public(path: &Path, is_executable: bool) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(if is_executable { 0o755 } else { 0o644 }))
}

/// Gives a file the name of another. Programs that are using that one keep it.
pub fn replace_file(new: &Path, old: &Path) -> io::Result<()> {
    fs::rename(new, old)
}

/// Programs that are using the file keep it.
pub fn remove_file(file: &Path) -> io::Result<()> {
    fs::remove_file(file)
}

/// A path as one word of a shell's command.
pub fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).expect("a path that exists has no NUL").into()
}
