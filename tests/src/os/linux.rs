//! On Linux the tests use the system's loader.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::ptr;

use super::Protection;

pub(crate) const DRIVER: &str = "libferrocl_icd.so";

/// On Debian it is in the package `ocl-icd-libopencl1`.
pub(crate) fn loader(_driver: PathBuf) -> PathBuf {
    "libOpenCL.so.1".into()
}

/// They take no memory until they are written, and are never freed.
pub fn zeroed_pages(bytes: usize) -> *mut u8 {
    let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new anonymous mapping aliases nothing.
    let start = unsafe { libc::mmap(ptr::null_mut(), bytes, libc::PROT_READ | libc::PROT_WRITE, kind, -1, 0) };
    assert_ne!(start, libc::MAP_FAILED);
    start.cast()
}

/// # Safety
///
/// Nothing relies on the pages' present protection.
pub(super) unsafe fn protect(start: *mut u8, bytes: usize, protection: Protection) {
    let protection = match protection {
        Protection::None => libc::PROT_NONE,
        Protection::ReadOnly => libc::PROT_READ,
    };
    // SAFETY: the caller vouches for it.
    assert_eq!(unsafe { libc::mprotect(start.cast(), bytes, protection) }, 0);
}

/// Those of the calling thread.
pub fn allowed_processors() -> BTreeSet<usize> {
    // SAFETY: zeros are an empty set, it has the size that the call is given, and the numbers are within it.
    unsafe {
        let mut set = std::mem::zeroed();
        assert_eq!(libc::sched_getaffinity(0, size_of_val(&set), &mut set), 0);
        (0..libc::CPU_SETSIZE as usize).filter(|&processor| libc::CPU_ISSET(processor, &set)).collect()
    }
}

/// This starts no thread, since some tests count those.
pub(crate) fn die_after(seconds: u32) {
    // SAFETY: `alarm` has no preconditions.
    unsafe { libc::alarm(seconds) };
}

/// Ends this process, with no chance to tidy up.
pub fn die() {
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(libc::SIGKILL) };
}

/// What C's standard output was given, from what it has written.
pub(crate) fn as_printed(output: Vec<u8>) -> Vec<u8> {
    output
}
