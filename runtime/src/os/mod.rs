//! What the runtime needs from the operating system and the processor, behind safe interfaces.
#![allow(unsafe_code)]

mod affinity;
mod float;
mod fork;
pub(crate) mod machine;
mod mappings;
mod openmp;
mod pages;
pub(crate) mod perf_dump;
pub(crate) mod perf_map;
mod shared;
mod socket;
pub(crate) mod topology;

use std::fs::{DirBuilder, File};
use std::io::Write;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::FromRawFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use affinity::confine_this_thread;
use affinity::with_process_affinity;
pub use float::with_default_float_environment;
pub(crate) use float::{Subnormals, with_float_environment};
pub(crate) use fork::delaying_forks;
pub use fork::{ForkSafeLock, OnceBox, ProcessLocal};
pub(crate) use pages::{Allocation, is_accessible};
pub(crate) use shared::SharedWords;
pub(crate) use socket::NamedSocket;

/// The clock of profiling times and of both timers, in nanoseconds.
pub fn now() -> u64 {
    read_clock(libc::CLOCK_MONOTONIC)
}

/// The nanoseconds for which the calling thread has run.
pub(crate) fn thread_time() -> u64 {
    read_clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

fn read_clock(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for writing.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

pub(crate) fn thread_id() -> u32 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// Runs `spawn` so that the lasting threads which it starts inherit nothing peculiar to the calling thread: neither its
/// signals, nor its processors, nor its floating-point environment.
pub(crate) fn with_neutral_thread_state<T>(spawn: impl FnOnce() -> T) -> T {
    with_signals_blocked(|| with_process_affinity(|| with_default_float_environment(spawn)))
}

/// Runs `spawn` so that the threads it starts never receive the signals that the application is waiting for.
pub(crate) fn with_signals_blocked<T>(spawn: impl FnOnce() -> T) -> T {
    let (mut blocked, mut previous) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `sigfillset` initialises `blocked`, and `pthread_sigmask` initialises `previous`.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        // A fault in a kernel must still reach the application's crash handler, and a profiler its samples.
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGPROF] {
            libc::sigdelset(blocked.as_mut_ptr(), signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), previous.as_mut_ptr());
    }
    let result = spawn();
    // SAFETY: `previous` was initialised above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), std::ptr::null_mut()) };
    result
}

/// Ignores poisoning: a panic fails the one call that it happened in, and no later ones.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a process is still running. One that has died but has not been waited for is not.
pub(crate) fn is_alive(process: u32) -> bool {
    Path::new(&format!("/proc/{process}/exe")).exists()
}

/// Whether a debugger is attached to the calling thread.
pub(crate) fn is_traced() -> bool {
    let status = std::fs::read_to_string("/proc/thread-self/status").unwrap_or_default();
    status.lines().any(|line| line.strip_prefix("TracerPid:").is_some_and(|process| process.trim() != "0"))
}

/// A new folder for temporary files, which only this user can read.
pub(crate) fn make_private_folder(prefix: &str) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(std::env::temp_dir())?.join(format!("{prefix}-{}-{}", std::process::id(), now()));
    DirBuilder::new().mode(0o700).create(&path).map(|()| path)
}

/// Writes to C's standard output, which keeps the text in order with what the application prints there.
pub(crate) fn print(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: the C library keeps `stdout` valid and locks it, and `text` has the given length.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

/// Writes a line to standard error without the standard library's lock, which a forked child may have inherited held.
pub fn print_error(message: &str) {
    // SAFETY: the descriptor is only written to, and never closed.
    let mut standard_error = ManuallyDrop::new(unsafe { File::from_raw_fd(2) });
    // There is nowhere left to report a failure to report.
    _ = standard_error.write_all(format!("ferrocl: {message}\n").as_bytes());
}
