//! Messages between processes that need no access to any file: datagrams to an abstract socket.

use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

/// Neither sending nor receiving ever waits.
pub(crate) struct NamedSocket(UnixDatagram);

impl NamedSocket {
    pub fn listen(name: &[u8]) -> io::Result<Self> {
        let socket = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(name)?)?;
        socket.set_nonblocking(true).map(|()| Self(socket))
    }

    /// The oldest message, or its first 4 KiB.
    pub fn receive(&self) -> Option<Vec<u8>> {
        let mut message = [0; 4096];
        let length = self.0.recv(&mut message).ok()?;
        Some(message[..length].into())
    }

    pub fn send(name: &[u8], message: &[u8]) -> io::Result<()> {
        let socket = UnixDatagram::unbound()?;
        socket.set_nonblocking(true)?;
        socket.send_to_addr(message, &SocketAddr::from_abstract_name(name)?).map(drop)
    }
}
