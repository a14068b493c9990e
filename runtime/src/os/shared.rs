//! A file as words that other processes see, also after this one has died.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::os::fd::AsRawFd;
use std::ptr;
use std::sync::atomic::AtomicU64;

pub(crate) struct SharedWords(*mut [AtomicU64]);

// SAFETY: this owns its mapping, which holds only atomics.
unsafe impl Send for SharedWords {}
// SAFETY: as above.
unsafe impl Sync for SharedWords {}

impl SharedWords {
    /// The file is open for reading and writing, and nobody shortens it.
    pub fn map(file: &File) -> io::Result<Self> {
        let (length, protection) = (file.metadata()?.len() as usize, libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: a new mapping aliases nothing.
        match unsafe { libc::mmap(ptr::null_mut(), length, protection, libc::MAP_SHARED, file.as_raw_fd(), 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self(ptr::slice_from_raw_parts_mut(start.cast(), length / size_of::<u64>()))),
        }
    }
}

impl Deref for SharedWords {
    type Target = [AtomicU64];

    fn deref(&self) -> &[AtomicU64] {
        // SAFETY: the words stay mapped until the drop, and any bits are valid.
        unsafe { &*self.0 }
    }
}

impl Drop for SharedWords {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and nothing borrows from it any more.
        unsafe { libc::munmap(self.0.cast(), self.0.len() * size_of::<u64>()) };
    }
}
