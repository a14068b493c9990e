//! Executable memory: written once, then never writable again, and unmapped on drop.
#![allow(unsafe_code)]

use std::ops::Range;
use std::{io, ptr};

use super::Code;
use crate::error::Error;

/// Some functions' native code, in one mapping.
#[derive(Debug)]
pub struct CodeMemory {
    start: usize,
    bytes: usize,
    offsets: Vec<usize>,
}

impl CodeMemory {
    pub fn new<'a>(codes: impl IntoIterator<Item = &'a Code>) -> Result<Self, Error> {
        let codes: Vec<&Code> = codes.into_iter().collect();
        let mut offsets = Vec::with_capacity(codes.len());
        let mut bytes = 0;
        for code in &codes {
            offsets.push(bytes);
            bytes += code.bytes.len().next_multiple_of(Code::ALIGNMENT);
        }
        let bytes = bytes.max(1);
        let failure = || match io::Error::last_os_error() {
            source if source.kind() == io::ErrorKind::PermissionDenied => Error::ExecutionDenied(source),
            source => Error::CodeMemory { bytes, source },
        };

        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping at an address of the kernel's choice touches no existing memory.
        let start = unsafe { libc::mmap(ptr::null_mut(), bytes, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(failure());
        }
        let memory = Self { start: start.expose_provenance(), bytes, offsets };
        // SAFETY: the mapping is `bytes` long, writable and zeroed, and nothing else refers to it.
        let contents = unsafe { std::slice::from_raw_parts_mut(start.cast::<u8>(), bytes) };
        for (code, &offset) in codes.iter().zip(&memory.offsets) {
            contents[offset..][..code.bytes.len()].copy_from_slice(&code.bytes);
        }
        // Linux brings the instruction cache up to date when a fresh page first becomes executable.
        // SAFETY: this is the whole of our own mapping, and `contents` is not used again.
        if unsafe { libc::mprotect(start, bytes, libc::PROT_READ | libc::PROT_EXEC) } != 0 {
            return Err(failure());
        }
        Ok(memory)
    }

    pub fn addresses(&self) -> Range<usize> {
        self.start..self.start + self.bytes
    }

    /// The entry of the code that was given at this index. It may be called until `self` is dropped.
    pub fn address(&self, index: usize) -> usize {
        self.start + self.offsets[index]
    }
}

impl Drop for CodeMemory {
    fn drop(&mut self) {
        // SAFETY: this is the whole of our own mapping, and its addresses are valid no longer than `self`.
        unsafe { libc::munmap(ptr::with_exposed_provenance_mut(self.start), self.bytes) };
    }
}
