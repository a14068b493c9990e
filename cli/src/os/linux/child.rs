//! Waiting for the program in such a way that, to whoever started this command, it seems to be the program.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::mem::MaybeUninit;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};
use std::ptr::null_mut;
use std::{fmt, io, iter};

use libc::{SIGABRT, SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, pid_t};

use super::witness::{Witness, set_of};
use crate::os::End;

const AWAITED: [c_int; 9] = [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGALRM, SIGUSR1, SIGUSR2];

/// Passes signals on until the program ends, unless it has had them from their sender.
pub fn run(command: &mut Command) -> io::Result<End> {
    let mut witness = Witness::start();
    let (awaited, mut original) = (set_of(&AWAITED), set_of(&[]));
    // SAFETY: the sets are valid, and the child makes only system calls before it executes the program.
    unsafe {
        libc::sigprocmask(libc::SIG_BLOCK, &awaited, &mut original);
        // If the signal were ignored, the program's status would be lost.
        libc::signal(SIGCHLD, libc::SIG_DFL);
        // The processes that the program leaves behind become children of this one.
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
        command.pre_exec(move || {
            // This is the one signal that cannot be passed on.
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            libc::sigprocmask(libc::SIG_SETMASK, &original, null_mut());
            Ok(())
        });
    }
    let process = command.spawn()?.id();
    loop {
        while let Some((ended, status)) = reap()? {
            witness.take_if(|witness| witness.id() == ended);
            if ended == process {
                witness.into_iter().for_each(Witness::dismiss);
                return Ok(End { process, status, has_survivors: has_children() });
            }
        }
        let mut details = MaybeUninit::<libc::siginfo_t>::zeroed();
        // SAFETY: zeros are valid details, and the program's id is its own until it has been waited for.
        unsafe {
            let signal = libc::sigwaitinfo(&awaited, details.as_mut_ptr());
            if matches!(signal, -1 | SIGCHLD) {
                continue;
            }
            let sender = details.assume_init().si_pid();
            let was_for_group = witness.as_mut().is_some_and(|witness| witness.has_had(signal, sender));
            if !was_for_group || libc::getpgid(process as pid_t) != libc::getpgrp() {
                libc::kill(process as pid_t, signal);
            }
        }
    }
}

/// A child that has ended, if there is one. Having no children at all is an error.
fn reap() -> io::Result<Option<(u32, ExitStatus)>> {
    let mut status = 0;
    // SAFETY: `status` is valid for writing.
    match unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
        -1 => Err(io::Error::last_os_error()),
        0 => Ok(None),
        process => Ok(Some((process as u32, ExitStatus::from_raw(status)))),
    }
}

fn has_children() -> bool {
    iter::repeat_with(reap).find(|ended| !matches!(ended, Ok(Some(_)))).is_some_and(|ended| ended.is_ok())
}

/// Goes on as the program, or says why not.
pub fn become_program(command: &mut Command) -> io::Error {
    command.exec()
}

/// Ends this process as another has ended.
pub fn pass_on(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return status.code().map_or(ExitCode::FAILURE, |code| (code as u8).into());
    };
    // SAFETY: nothing is left to do that a signal could disturb.
    unsafe {
        // A dump of this process would replace the program's.
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::signal(signal, libc::SIG_DFL);
        libc::sigprocmask(libc::SIG_UNBLOCK, &set_of(&[signal]), null_mut());
        libc::raise(signal);
    }
    // Only the first process of a container survives that. It gives the status that a shell would.
    (128 + signal as u8).into()
}

/// The signal that has killed a process.
#[derive(Clone, Copy)]
pub struct Death(c_int);

impl Death {
    pub fn of(status: ExitStatus) -> Option<Self> {
        status.signal().map(Self)
    }

    /// Whether a stray access ends a program in this way, at once or when the allocator notices.
    pub fn is_crash(self) -> bool {
        [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, SIGABRT].contains(&self.0)
    }
}

impl fmt::Display for Death {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: `strsignal` gives a string for any number, and there is no other thread to call it.
        let name = unsafe { CStr::from_ptr(libc::strsignal(self.0)) };
        write!(formatter, "signal {} ({})", self.0, name.to_string_lossy())
    }
}
