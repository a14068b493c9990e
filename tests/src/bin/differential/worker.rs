//! Kernels run in a child process, so that a crash or a hang costs one case.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::case::Outputs;
use crate::execute::{Devices, Request};

/// The outputs, or what went wrong.
pub type Reply = Result<Outputs, String>;

fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    pipe.write_all(&[&bytes.len().to_le_bytes()[..], &bytes].concat())?;
    pipe.flush()
}

fn receive<T: DeserializeOwned>(pipe: &mut impl Read) -> io::Result<T> {
    let mut length = [0; size_of::<usize>()];
    pipe.read_exact(&mut length)?;
    let mut bytes = vec![0; usize::from_le_bytes(length)];
    pipe.read_exact(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

/// The child's side, which ends with its input.
pub fn serve() -> io::Result<()> {
    let mut devices = Devices::default();
    while let Ok(request) = receive(&mut io::stdin()) {
        send(&mut io::stdout(), &devices.execute(&request).map_err(|error| error.to_string()))?;
    }
    Ok(())
}

pub struct Worker {
    child: Child,
    replies: Receiver<Reply>,
    timeout: Duration,
    program: Vec<OsString>,
}

impl Worker {
    /// `program` is the command of another build of this program, or empty for this one.
    pub fn start(program: &[OsString], timeout: Duration) -> io::Result<Self> {
        let mut command = program.first().map_or_else(ferrocl_tests::own_program, Command::new);
        command.args(program.iter().skip(1));
        let mut child =
            command.arg("worker").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (mut output, (sender, replies)) = (child.stdout.take().expect("it is piped"), mpsc::channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| receive(&mut output).ok()).try_for_each(|reply| sender.send(reply))
        });
        Ok(Self { child, replies, timeout, program: program.into() })
    }

    pub fn run(&mut self, request: &Request) -> io::Result<Reply> {
        let sent = send(self.child.stdin.as_mut().expect("it is piped"), request);
        let cause = match sent.map_or(Err(RecvTimeoutError::Disconnected), |()| self.replies.recv_timeout(self.timeout))
        {
            Ok(reply) => return Ok(reply),
            Err(RecvTimeoutError::Timeout) => format!("no result after {:?}", self.timeout),
            Err(RecvTimeoutError::Disconnected) => format!("crashed with {}", self.child.wait()?),
        };
        *self = Self::start(&self.program, self.timeout)?;
        Ok(Err(cause))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // It may be gone already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
