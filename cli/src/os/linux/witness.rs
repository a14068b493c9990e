//! Tells a signal that was sent to this process from one that was sent to its whole group.
//!
//! The two look the same on arrival. So an idle process in the group, with every signal blocked, is asked whether it
//! has had the signal too. Linux signals a group's youngest members first, so by then it has.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::ptr::null_mut;

use libc::pid_t;

/// The answer if the signal has not come. No sender has this id.
const NOBODY: pid_t = -1;

pub struct Witness(Child);

impl Witness {
    pub fn start() -> Option<Self> {
        let mut command = Command::new(std::env::current_exe().ok()?);
        // `pkill ferrocl` must not reach it, or the signal would be taken for the group's.
        command.arg0("signal").arg("witness").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // SAFETY: `sigfillset` initialises the set, and both calls may be made between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| {
                let mut all = MaybeUninit::uninit();
                libc::sigfillset(all.as_mut_ptr());
                libc::sigprocmask(libc::SIG_BLOCK, all.as_ptr(), null_mut());
                Ok(())
            });
        }
        command.spawn().ok().map(Self)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn has_had(&mut self, signal: c_int, sender: pid_t) -> bool {
        self.ask(signal) == Some(sender)
    }

    fn ask(&mut self, signal: c_int) -> Option<pid_t> {
        // SAFETY: the id is the witness's until it has been waited for. It stops when its group is stopped.
        unsafe { libc::kill(self.id() as pid_t, libc::SIGCONT) };
        let mut sender = [0; size_of::<pid_t>()];
        self.0.stdin.as_mut()?.write_all(&[signal as u8]).ok()?;
        self.0.stdout.as_mut()?.read_exact(&mut sender).ok()?;
        Some(pid_t::from_ne_bytes(sender))
    }

    pub fn dismiss(mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// The witness's side: for each signal's number on standard input, it takes that signal and writes who sent it.
pub fn testify() -> io::Result<()> {
    // SAFETY: the name is a C string.
    unsafe { libc::prctl(libc::PR_SET_NAME, c"signal witness".as_ptr()) };
    for signal in io::stdin().lock().bytes() {
        let (wanted, at_once) = (set_of(&[signal?.into()]), libc::timespec { tv_sec: 0, tv_nsec: 0 });
        let mut details = MaybeUninit::<libc::siginfo_t>::zeroed();
        // SAFETY: the arguments are valid, and so are details that are all zeros.
        let sender = unsafe {
            match libc::sigtimedwait(&wanted, details.as_mut_ptr(), &at_once) {
                -1 => NOBODY,
                _ => details.assume_init().si_pid(),
            }
        };
        io::stdout().write_all(&sender.to_ne_bytes())?;
        io::stdout().flush()?;
    }
    Ok(())
}

pub fn set_of(signals: &[c_int]) -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        signals.iter().for_each(|&signal| _ = libc::sigaddset(set.as_mut_ptr(), signal));
        set.assume_init()
    }
}
