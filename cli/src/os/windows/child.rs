//! Waiting for the program in such a way that, to whoever started this command, it seems to be the program.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::process::{self, Command, ExitCode, ExitStatus};
use std::{fmt, io, ptr};

use windows_sys::Win32::Foundation::{STATUS_ACCESS_VIOLATION, STATUS_CONTROL_C_EXIT, STATUS_STACK_OVERFLOW};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::core::BOOL;

use crate::os::End;

/// Leaves Ctrl+C to the program, which gets it too. If this process is killed, so is the program.
pub fn run(command: &mut Command) -> io::Result<End> {
    extern "system" fn ignore(_event: u32) -> BOOL {
        true.into()
    }
    // SAFETY: the handler does nothing, and unlike a request to ignore the event it is not inherited.
    unsafe { SetConsoleCtrlHandler(Some(ignore), true.into()) };
    let job = Job::new()?;
    job.set_limits(JOB_OBJECT_LIMIT_BREAKAWAY_OK | JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
    let mut program = command.spawn()?;
    // SAFETY: both handles are open. If the system refuses, the program only outlives this process.
    unsafe { AssignProcessToJobObject(job.0.as_raw_handle(), program.as_raw_handle()) };
    let status = program.wait()?;
    // What it has left in the background goes on.
    job.set_limits(JOB_OBJECT_LIMIT_BREAKAWAY_OK);
    Ok(End { process: program.id(), status, has_survivors: job.has_processes() })
}

struct Job(OwnedHandle);

impl Job {
    fn new() -> io::Result<Self> {
        // SAFETY: the call gives null or a handle of our own.
        let handle = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        handle.try_into().map(Self).map_err(|_| io::Error::last_os_error())
    }

    fn set_limits(&self, flags: JOB_OBJECT_LIMIT) {
        let (class, mut limits) = (JobObjectExtendedLimitInformation, JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default());
        limits.BasicLimitInformation.LimitFlags = flags;
        let length = size_of_val(&limits) as u32;
        // SAFETY: the class has this structure.
        unsafe { SetInformationJobObject(self.0.as_raw_handle(), class, (&raw const limits).cast(), length) };
    }

    fn has_processes(&self) -> bool {
        let (class, mut counts) =
            (JobObjectBasicAccountingInformation, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default());
        let (job, length) = (self.0.as_raw_handle(), size_of_val(&counts) as u32);
        // SAFETY: the class has this structure.
        unsafe { QueryInformationJobObject(job, class, (&raw mut counts).cast(), length, ptr::null_mut()) };
        counts.ActiveProcesses > 0
    }
}

/// Runs the program and ends as it does, or says why not.
pub fn become_program(command: &mut Command) -> io::Error {
    match run(command) {
        Ok(end) => exit_like(end.status),
        Err(cause) => cause,
    }
}

/// Ends this process as another has ended.
pub fn pass_on(status: ExitStatus) -> ExitCode {
    exit_like(status)
}

/// An `ExitCode` would hold only 8 of the 32 bits.
fn exit_like(status: ExitStatus) -> ! {
    process::exit(status.code().expect("every process has a code on Windows"))
}

/// The exception that has ended a process.
#[derive(Clone, Copy)]
pub struct Death(i32);

impl Death {
    /// The system's errors have the severity 3, and no bit of an application's.
    pub fn of(status: ExitStatus) -> Option<Self> {
        status.code().filter(|&code| code as u32 >> 28 == 0xc).map(Self)
    }

    /// Whether a stray access may end a program in this way.
    pub fn is_crash(self) -> bool {
        self.0 != STATUS_CONTROL_C_EXIT
    }
}

impl fmt::Display for Death {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.0 {
            STATUS_ACCESS_VIOLATION => " (access violation)",
            STATUS_STACK_OVERFLOW => " (stack overflow)",
            STATUS_CONTROL_C_EXIT => " (Ctrl+C)",
            _ => "",
        };
        write!(formatter, "exception {:#x}{name}", self.0)
    }
}
