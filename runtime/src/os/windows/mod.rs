//! Windows: clocks, threads, processes and the standard streams.

pub(super) mod affinity;
pub(super) mod hardware;
pub(super) mod library;
pub(crate) mod machine;
pub(super) mod memory;
pub(super) mod perf;
pub(super) mod socket;

use std::ffi::c_uint;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::path::Path;
use std::{fs, io};

use windows_sys::Win32::Foundation::WAIT_TIMEOUT;
use windows_sys::Win32::System::Diagnostics::Debug::IsDebuggerPresent;
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::Threading::{
    GetCurrentThreadId, OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

/// The clock of profiling times and of both timers, in nanoseconds.
pub fn now() -> u64 {
    let (mut ticks, mut per_second) = (0, 0);
    // SAFETY: both are valid for writing.
    unsafe {
        QueryPerformanceCounter(&mut ticks);
        QueryPerformanceFrequency(&mut per_second);
    }
    (ticks as u128 * 1_000_000_000 / per_second as u128) as u64
}

/// Windows counts a thread's own time in steps of 16 ms, which is longer than what is timed. So this includes waits.
pub(crate) fn thread_time() -> u64 {
    now()
}

pub(crate) fn thread_id() -> u32 {
    // SAFETY: the call has no preconditions.
    unsafe { GetCurrentThreadId() }
}

/// Runs `spawn` so that the threads it starts keep their code, even if the application frees the library.
pub(crate) fn starting_threads<T>(spawn: impl FnOnce() -> T) -> T {
    library::pin();
    spawn()
}

/// # Safety
///
/// There is nothing to uphold, since no process forks.
pub(super) unsafe fn on_fork(_: extern "C" fn(), _: extern "C" fn(), _: extern "C" fn()) {}

/// Whether a process is still running.
pub(crate) fn is_alive(process: u32) -> bool {
    // SAFETY: the call gives null or a handle of our own.
    let handle = unsafe { HandleOrNull::from_raw_handle(OpenProcess(PROCESS_SYNCHRONIZE, 0, process)) };
    // SAFETY: the handle is open.
    let is_running = |handle: OwnedHandle| unsafe { WaitForSingleObject(handle.as_raw_handle(), 0) == WAIT_TIMEOUT };
    handle.try_into().is_ok_and(is_running)
}

/// Whether a debugger is attached.
pub(crate) fn is_traced() -> bool {
    // SAFETY: the call has no preconditions.
    unsafe { IsDebuggerPresent() != 0 }
}

/// It inherits the permissions of the folder for temporary files, which is the user's own.
pub(super) fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

pub(super) fn standard_output() -> *mut libc::FILE {
    unsafe extern "C" {
        safe fn __acrt_iob_func(descriptor: c_uint) -> *mut libc::FILE;
    }
    __acrt_iob_func(1)
}

pub(super) fn standard_error() -> io::Stderr {
    io::stderr()
}
