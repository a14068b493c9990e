//! Windows: names, files and processes.
#![allow(unsafe_code)]

pub mod child;
pub mod registry;

use std::io::{self, ErrorKind};
use std::os::windows::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::{fs, process, ptr};

use windows_sys::Win32::Storage::FileSystem::{MOVEFILE_DELAY_UNTIL_REBOOT, MoveFileExW};
use windows_sys::Win32::System::LibraryLoader::SetDllDirectoryW;

pub const DRIVER: &str = "ferrocl_icd.dll";
pub const LOADER: &str = "OpenCL.dll";
pub const HOW_TO_GET_PERMISSION: &str = "run the command as an administrator";

/// The absolute path of a file that exists. A canonical one would begin with `\\?\`, which not every program takes.
pub fn real_path(file: &Path) -> io::Result<PathBuf> {
    file.metadata().and_then(|_| path::absolute(file))
}

/// A file has the permissions of its folder.
pub fn make_public(_path: &Path, _is_executable: bool) -> io::Result<()> {
    Ok(())
}

/// Gives a file the name of another. Programs that are using that one keep it.
pub fn replace_file(new: &Path, old: &Path) -> io::Result<()> {
    fs::rename(new, old).or_else(|_| remove_file(old).and_then(|()| fs::rename(new, old)))
}

/// A file that a program is running cannot be removed. It can be renamed, and goes when Windows next starts.
pub fn remove_file(file: &Path) -> io::Result<()> {
    match fs::remove_file(file) {
        Err(cause) if cause.kind() != ErrorKind::NotFound && file.is_file() => {}
        outcome => return outcome,
    }
    let aside = file.with_added_extension(format!("{}.old", process::id()));
    fs::rename(file, &aside)?;
    // SAFETY: the path ends in NUL. Only an administrator may ask for this, and for others the file stays.
    unsafe { MoveFileExW(wide(&aside).as_ptr(), ptr::null(), MOVEFILE_DELAY_UNTIL_REBOOT) };
    Ok(())
}

/// Makes the programs that this one starts look for libraries here, after their own folder and before the system's.
pub fn prefer_libraries_in(folder: &Path) -> io::Result<()> {
    // SAFETY: the path ends in NUL.
    match unsafe { SetDllDirectoryW(wide(folder).as_ptr()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

fn wide(path: &Path) -> Vec<u16> {
    path.as_os_str().encode_wide().chain([0]).collect()
}
