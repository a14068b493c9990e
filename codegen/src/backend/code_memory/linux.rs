//! Executable pages on Linux, where generated code has the convention of C.

use std::{io, mem, ptr, slice};

#[derive(Debug)]
pub struct Pages {
    pub start: usize,
    bytes: usize,
}

impl Pages {
    /// Each function comes with its offset.
    pub fn holding(functions: &[(usize, &[u8])], bytes: usize) -> io::Result<Self> {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping at an address of the kernel's choice touches no existing memory.
        let start = unsafe { libc::mmap(ptr::null_mut(), bytes, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let pages = Self { start: start.expose_provenance(), bytes };
        // SAFETY: the mapping is `bytes` long, writable and zeroed, and nothing else refers to it.
        let contents = unsafe { slice::from_raw_parts_mut(start.cast::<u8>(), bytes) };
        for &(offset, code) in functions {
            contents[offset..][..code.len()].copy_from_slice(code);
        }
        // Linux brings every core's instruction cache up to date when a fresh page first becomes executable.
        // SAFETY: this is the whole of our own mapping, and `contents` is not used again.
        match unsafe { libc::mprotect(start, bytes, libc::PROT_READ | libc::PROT_EXEC) } {
            0 => Ok(pages),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the whole of our own mapping, and its addresses are valid no longer than `self`.
        unsafe { libc::munmap(ptr::with_exposed_provenance_mut(self.start), self.bytes) };
    }
}

/// # Safety
///
/// Generated code is at this address, and running it on these arguments is sound.
#[inline]
pub unsafe fn call(address: usize, &[a, b, c, d, e, f]: &[u64; 6]) -> u64 {
    type Function = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64) -> u64;
    // SAFETY: the code has the convention of C, under which surplus integer arguments are ignored.
    unsafe { mem::transmute::<usize, Function>(address)(a, b, c, d, e, f) }
}
