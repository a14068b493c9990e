//! A file as words that other processes see, also after this one has died.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::AtomicU64;

use super::system::memory::{map_file, unmap_file};

pub(crate) struct SharedWords(*mut [AtomicU64]);

// SAFETY: this owns its mapping, which holds only atomics.
unsafe impl Send for SharedWords {}
// SAFETY: as above.
unsafe impl Sync for SharedWords {}

impl SharedWords {
    /// The file is open for reading and writing, and nobody shortens it.
    pub fn map(file: &File) -> io::Result<Self> {
        let length = file.metadata()?.len() as usize;
        Ok(Self(ptr::slice_from_raw_parts_mut(map_file(file, length)?.cast(), length / size_of::<u64>())))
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
        unsafe { unmap_file(self.0.cast(), self.0.len() * size_of::<u64>()) };
    }
}
