//! Messages between processes that need no access to any file: datagrams to a mailslot.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::io::{HandleOrInvalid, OwnedHandle};
use std::ptr;

use windows_sys::Win32::System::Mailslots::CreateMailslotW;

const MAX_BYTES: usize = 4096;

/// Neither sending nor receiving ever waits.
pub(crate) struct NamedSocket(File);

impl NamedSocket {
    pub fn listen(name: &[u8]) -> io::Result<Self> {
        let path = Vec::from_iter(path_of(name).encode_utf16().chain([0]));
        // SAFETY: the path ends in NUL, and the call gives the invalid handle or one of our own.
        let slot = unsafe { HandleOrInvalid::from_raw_handle(CreateMailslotW(path.as_ptr(), 0, 0, ptr::null())) };
        OwnedHandle::try_from(slot).map(|slot| Self(slot.into())).map_err(|_| io::Error::last_os_error())
    }

    /// The oldest message, or its first 4 KiB.
    pub fn receive(&self) -> Option<Vec<u8>> {
        let mut message = [0; MAX_BYTES];
        let length = (&self.0).read(&mut message).ok()?;
        Some(message[..length].into())
    }

    pub fn send(name: &[u8], message: &[u8]) -> io::Result<()> {
        // A mailslot gives no part of a message that is longer than its reader's buffer.
        File::options().write(true).open(path_of(name))?.write_all(&message[..message.len().min(MAX_BYTES)])
    }
}

fn path_of(name: &[u8]) -> String {
    format!(r"\\.\mailslot\{}", String::from_utf8_lossy(name))
}
