//! How a process that cannot write to the run's folder says so.
//!
//! It does two things, since either may be denied. It sends the cause to an abstract socket, which takes a descriptor but
//! no access to any file. And it removes a seal from the folder, which takes access but no descriptor and no room.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::{Path, PathBuf};
use std::{fs, io};

const SEAL: &str = "seal";

/// The command's side.
pub struct Alarm {
    seal: PathBuf,
    /// A sandbox may forbid sockets.
    socket: Option<UnixDatagram>,
}

impl Alarm {
    pub fn set(folder: &Path) -> io::Result<Self> {
        let seal = folder.join(SEAL);
        fs::write(&seal, "")?;
        let listen = || {
            let socket = UnixDatagram::bind_addr(&address(folder)?)?;
            socket.set_nonblocking(true).map(|()| socket)
        };
        Ok(Self { seal, socket: listen().ok() })
    }

    /// Why the folder lacks something, if it does.
    pub fn cause(&self) -> Option<String> {
        let mut message = [0; 4096];
        match self.socket.as_ref().and_then(|socket| socket.recv(&mut message).ok()) {
            Some(length) => Some(String::from_utf8_lossy(&message[..length]).replace(char::is_control, " ")),
            None if self.seal.exists() => None,
            None => Some(format!("a process could not write to {:?}, or has emptied it", self.seal.parent()?)),
        }
    }
}

/// Both attempts fail once the run has ended, and then nobody needs to know.
pub(super) fn raise(folder: &Path, cause: &str) {
    let send = || {
        let socket = UnixDatagram::unbound()?;
        socket.set_nonblocking(true)?;
        socket.send_to_addr(cause.as_bytes(), &address(folder)?)
    };
    _ = send();
    _ = fs::remove_file(folder.join(SEAL));
}

fn address(folder: &Path) -> io::Result<SocketAddr> {
    SocketAddr::from_abstract_name(folder.file_name().unwrap_or_default().as_encoded_bytes())
}
