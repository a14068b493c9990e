//! On Windows the tests call the driver itself: a loader would take it only from the registry.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;
use std::{ptr, thread};

use windows_sys::Win32::System::Memory::*;
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetCurrentThread, GetThreadGroupAffinity, TerminateProcess,
};

use super::Protection;

pub(crate) const DRIVER: &str = "ferrocl_icd.dll";

pub(crate) fn loader(driver: PathBuf) -> PathBuf {
    driver
}

/// They take no memory until they are written, and are never freed.
pub fn zeroed_pages(bytes: usize) -> *mut u8 {
    // SAFETY: new pages alias nothing.
    let start = unsafe { VirtualAlloc(ptr::null(), bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
    assert!(!start.is_null());
    start.cast()
}

/// # Safety
///
/// Nothing relies on the pages' present protection.
pub(super) unsafe fn protect(start: *mut u8, bytes: usize, protection: Protection) {
    let protection = match protection {
        Protection::None => PAGE_NOACCESS,
        Protection::ReadOnly => PAGE_READONLY,
    };
    // SAFETY: the caller vouches for it.
    assert_ne!(unsafe { VirtualProtect(start.cast(), bytes, protection, &mut 0) }, 0);
}

/// Those of the calling thread.
pub fn allowed_processors() -> BTreeSet<usize> {
    let mut affinity = Default::default();
    // SAFETY: the affinity is valid for writing.
    assert_ne!(unsafe { GetThreadGroupAffinity(GetCurrentThread(), &mut affinity) }, 0);
    (0..64).filter(|bit| affinity.Mask >> bit & 1 == 1).map(|bit| 64 * usize::from(affinity.Group) + bit).collect()
}

pub(crate) fn die_after(seconds: u32) {
    thread::spawn(move || {
        thread::sleep(Duration::from_secs(seconds.into()));
        die();
    });
}

/// Ends this process, with no chance to tidy up.
pub fn die() {
    // SAFETY: the call has no preconditions.
    unsafe { TerminateProcess(GetCurrentProcess(), 1) };
}

/// What C's standard output was given, from what it has written.
pub(crate) fn as_printed(output: Vec<u8>) -> Vec<u8> {
    String::from_utf8_lossy(&output).replace("\r\n", "\n").into()
}
