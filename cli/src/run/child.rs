//! Waiting for the program in such a way that, to whoever started this command, it seems to be the program.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, ExitStatus};
use std::ptr::null_mut;

use libc::{SIGABRT, SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

const AWAITED: [c_int; 9] = [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGALRM, SIGUSR1, SIGUSR2];

/// Passes signals on until the program ends, and gives its process id and its fate.
pub fn run(command: &mut Command) -> io::Result<(u32, ExitStatus)> {
    let (awaited, mut original) = (set_of(&AWAITED), set_of(&[]));
    // SAFETY: the sets are valid, and the child makes only system calls before it executes the program.
    unsafe {
        libc::sigprocmask(libc::SIG_BLOCK, &awaited, &mut original);
        // If the signal were ignored, the program's status would be lost.
        libc::signal(SIGCHLD, libc::SIG_DFL);
        command.pre_exec(move || {
            // This is the one signal that cannot be passed on.
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            libc::sigprocmask(libc::SIG_SETMASK, &original, null_mut());
            Ok(())
        });
    }
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok((child.id(), status));
        }
        let mut details = MaybeUninit::<libc::siginfo_t>::zeroed();
        // SAFETY: zeros are valid details, and the child's id is its own until it has been waited for.
        unsafe {
            match libc::sigwaitinfo(&awaited, details.as_mut_ptr()) {
                -1 | SIGCHLD => {}
                // A terminal sends these to the program too.
                SIGINT | SIGQUIT if details.assume_init().si_code == libc::SI_KERNEL => {}
                signal => _ = libc::kill(child.id() as libc::pid_t, signal),
            }
        }
    }
}

/// Returns, with the status that a shell would give, only if this is the first process of a container.
pub fn die_of(signal: c_int) -> ExitCode {
    // SAFETY: nothing is left to do that a signal could disturb.
    unsafe {
        // A dump of this process would replace the program's.
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::signal(signal, libc::SIG_DFL);
        libc::sigprocmask(libc::SIG_UNBLOCK, &set_of(&[signal]), null_mut());
        libc::raise(signal);
    }
    (128 + signal as u8).into()
}

pub fn describe(signal: c_int) -> String {
    // SAFETY: `strsignal` gives a string for any number, and there is no other thread to call it.
    format!("signal {signal} ({})", unsafe { CStr::from_ptr(libc::strsignal(signal)) }.to_string_lossy())
}

fn set_of(signals: &[c_int]) -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        signals.iter().for_each(|&signal| _ = libc::sigaddset(set.as_mut_ptr(), signal));
        set.assume_init()
    }
}
