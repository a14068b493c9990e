//! What the commands need from the operating system. `linux` and `windows` have the same items, but for those that only
//! the files of their own name use.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod windows;

use std::process::ExitStatus;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(windows)]
pub use windows::*;

/// How a program has ended.
pub struct End {
    pub process: u32,
    pub status: ExitStatus,
    /// Whether processes that it started are still running.
    pub has_survivors: bool,
}
