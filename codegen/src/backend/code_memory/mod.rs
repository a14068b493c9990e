//! Executable memory: written once, then never writable again, and unmapped on drop.
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod windows;

use std::io;
use std::ops::Range;

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(windows)]
use windows as system;

use super::Code;
use crate::error::Error;

/// Some functions' native code, in one mapping.
#[derive(Debug)]
pub struct CodeMemory {
    pages: system::Pages,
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
        let bytes = bytes.max(Code::ALIGNMENT);
        let functions = Vec::from_iter(offsets.iter().zip(codes).map(|(&offset, code)| (offset, &code.bytes[..])));
        let pages = system::Pages::holding(&functions, bytes).map_err(|source| match source.kind() {
            io::ErrorKind::PermissionDenied => Error::ExecutionDenied(source),
            _ => Error::CodeMemory { bytes, source },
        })?;
        Ok(Self { pages, bytes, offsets })
    }

    pub fn addresses(&self) -> Range<usize> {
        self.pages.start..self.pages.start + self.bytes
    }

    /// The entry of the code that was given at this index. Other code may call it while the first is being called.
    pub fn address(&self, index: usize) -> usize {
        self.pages.start + self.offsets[index]
    }

    /// Calls the first function.
    ///
    /// # Safety
    ///
    /// It takes up to six words, and running it on these is sound.
    #[inline]
    pub unsafe fn call(&self, arguments: [u64; 6]) -> u64 {
        discard_fetched_instructions();
        // SAFETY: `self` keeps the code mapped, and the caller vouches for the rest.
        unsafe { system::call(self.address(0), &arguments) }
    }
}

/// An Arm core may run instructions that it fetched before another core wrote new ones at their address, even after it
/// has seen that core's later writes. Only the core that is to run the code can prevent that.
fn discard_fetched_instructions() {
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instruction changes no register and no memory.
    unsafe {
        std::arch::asm!("isb", options(nostack, preserves_flags));
    }
}
