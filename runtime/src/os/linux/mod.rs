//! Linux: clocks, threads, processes and the standard streams.

pub(super) mod affinity;
pub(super) mod library;
pub(crate) mod machine;
mod mappings;
pub(super) mod memory;
mod openmp;
pub(super) mod perf;
pub(super) mod socket;

use std::fs::{DirBuilder, File};
use std::io;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::FromRawFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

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

/// Runs `spawn` so that the threads it starts never receive the signals that the application is waiting for.
pub(crate) fn starting_threads<T>(spawn: impl FnOnce() -> T) -> T {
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

/// # Safety
///
/// The handlers are sound wherever a thread may fork, also if they are registered twice.
pub(super) unsafe fn on_fork(before: extern "C" fn(), in_parent: extern "C" fn(), in_child: extern "C" fn()) {
    // SAFETY: the caller vouches for the handlers.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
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

pub(super) fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

pub(super) fn standard_output() -> *mut libc::FILE {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: the C library sets it before any of our code runs.
    unsafe { stdout }
}

/// It is without the standard library's lock, which a forked child may have inherited held.
pub(super) fn standard_error() -> ManuallyDrop<File> {
    // SAFETY: the descriptor is only written to, and never closed.
    ManuallyDrop::new(unsafe { File::from_raw_fd(2) })
}
