//! How a process that cannot write to the run's folder says so.
//!
//! It does two things, since either may be denied. It sends the cause to an abstract socket, which takes a descriptor
//! but no access to any file. And it removes a seal from the folder, which takes access but no descriptor and no room.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::os::NamedSocket;

const SEAL: &str = "seal";

/// The command's side.
pub struct Alarm {
    seal: PathBuf,
    /// A sandbox may forbid sockets.
    socket: Option<NamedSocket>,
}

impl Alarm {
    pub fn set(folder: &Path) -> io::Result<Self> {
        let seal = folder.join(SEAL);
        fs::write(&seal, "")?;
        Ok(Self { seal, socket: NamedSocket::listen(socket_name(folder)).ok() })
    }

    /// Why the folder lacks something, if it does.
    pub fn cause(&self) -> Option<String> {
        match self.socket.as_ref().and_then(NamedSocket::receive) {
            Some(message) => Some(String::from_utf8_lossy(&message).replace(char::is_control, " ")),
            None if self.seal.exists() => None,
            None => Some(format!("a process could not write to {:?}, or has emptied it", self.seal.parent()?)),
        }
    }
}

/// Both attempts fail once the run has ended, and then nobody needs to know.
pub(super) fn raise(folder: &Path, cause: &str) {
    _ = NamedSocket::send(socket_name(folder), cause.as_bytes());
    _ = fs::remove_file(folder.join(SEAL));
}

fn socket_name(folder: &Path) -> &[u8] {
    folder.file_name().unwrap_or_default().as_encoded_bytes()
}
