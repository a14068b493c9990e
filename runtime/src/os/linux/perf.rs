//! The files through which `perf` learns of generated code.

use std::fs::{File, OpenOptions};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::{io, ptr};

/// Anyone may have left a link under the name, since it can be foreseen.
pub(in crate::os) fn open(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    options.custom_flags(libc::O_NOFOLLOW).open(path)
}

/// perf finds a dump by its executable mapping, which therefore stays.
pub(in crate::os) fn announce(dump: &File) -> io::Result<()> {
    let protection = libc::PROT_READ | libc::PROT_EXEC;
    // SAFETY: a new mapping aliases nothing, and is never used.
    match unsafe { libc::mmap(ptr::null_mut(), 1, protection, libc::MAP_PRIVATE, dump.as_raw_fd(), 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
