//! What the runtime needs from the operating system and the processor, behind safe interfaces.
//!
//! `linux` and `windows` have the same items. The other modules here build on whichever is the `system`.
#![allow(unsafe_code)]

mod float;
mod fork;
#[cfg(target_os = "linux")]
mod linux;
mod pages;
pub(crate) mod perf_dump;
pub(crate) mod perf_map;
mod shared;
mod spares;
pub(crate) mod topology;
#[cfg(windows)]
mod windows;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use float::with_default_float_environment;
pub(crate) use float::{Subnormals, with_float_environment};
pub(crate) use fork::delaying_forks;
pub use fork::{ForkSafeLock, OnceBox, ProcessLocal};
#[cfg(target_os = "linux")]
use linux as system;
pub(crate) use pages::Allocation;
pub(crate) use shared::SharedWords;
pub(crate) use system::affinity::{confine_this_thread, spawn_elsewhere};
pub use system::library::is_shadowed_by;
pub(crate) use system::memory::is_accessible;
pub use system::now;
pub(crate) use system::socket::NamedSocket;
pub(crate) use system::{is_alive, is_traced, machine, starting_threads, thread_id, thread_time};
#[cfg(windows)]
use windows as system;

pub(crate) type Processors = BTreeSet<usize>;

/// Runs `spawn` so that the lasting threads which it starts inherit nothing peculiar to the calling thread: neither its
/// signals, nor its processors, nor its floating-point environment.
pub(crate) fn with_neutral_thread_state<T>(spawn: impl FnOnce() -> T) -> T {
    starting_threads(|| system::affinity::with_process_affinity(|| with_default_float_environment(spawn)))
}

/// Ignores poisoning: a panic fails the one call that it happened in, and no later ones.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A new folder for temporary files, which only this user can read.
pub(crate) fn make_private_folder(prefix: &str) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(std::env::temp_dir())?.join(format!("{prefix}-{}-{}", std::process::id(), now()));
    system::create_private_folder(&path).map(|()| path)
}

/// Writes to C's standard output, which keeps the text in order with what the application prints there.
pub(crate) fn print(text: &[u8]) {
    let stream = system::standard_output();
    // SAFETY: the C library keeps the stream valid and locks it, and `text` has the given length.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stream);
        libc::fflush(stream);
    }
}

/// Writes a line to standard error, in one piece.
pub fn print_error(message: &str) {
    // There is nowhere left to report a failure to report.
    _ = system::standard_error().write_all(format!("ferrocl: {message}\n").as_bytes());
}
