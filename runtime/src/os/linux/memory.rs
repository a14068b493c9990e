//! Pages: new ones, those of a file, and the application's.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::{io, ptr};

pub(in crate::os) use super::mappings::Mapping;

/// Gives the start of a file as memory that other processes share.
pub(in crate::os) fn map_file(file: &File, length: usize) -> io::Result<*mut u8> {
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: a new mapping aliases nothing.
    match unsafe { libc::mmap(ptr::null_mut(), length, protection, libc::MAP_SHARED, file.as_raw_fd(), 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        start => Ok(start.cast()),
    }
}

/// # Safety
///
/// This is all of what [`map_file`] gave, and nothing uses it any more.
pub(in crate::os) unsafe fn unmap_file(start: *mut u8, length: usize) {
    // SAFETY: the caller vouches for it.
    unsafe { libc::munmap(start.cast(), length) };
}

/// Whether the process may read the byte at this address, or write it too.
///
/// Futex calls fail where the processor would fault. Unlike the calls that are made for looking at memory, they are in
/// every version of Linux and pass every sandbox.
pub(crate) fn is_accessible(address: usize, writes: bool) -> bool {
    let (word, mut own) = (ptr::with_exposed_provenance_mut::<u32>(address & !3), 0u32);
    let (first, operation, second, operand) = match writes {
        true => {
            (&raw mut own, libc::FUTEX_WAKE_OP, word, libc::FUTEX_OP(libc::FUTEX_OP_OR, 0, libc::FUTEX_OP_CMP_EQ, -1))
        }
        false => (word, libc::FUTEX_CMP_REQUEUE, &raw mut own, 0),
    };
    // SAFETY: the system checks the address, and then only compares the word, or atomically leaves it as it is.
    let status = unsafe {
        libc::syscall(libc::SYS_futex, first, operation | libc::FUTEX_PRIVATE_FLAG, 0usize, 0usize, second, operand)
    };
    status >= 0 || io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_accessible_as_far_as_its_protection_goes() {
        let mapping = Mapping::new(4096).unwrap();
        let (page, address) = (mapping.start.as_ptr(), mapping.start.addr().get() + 1);
        let protections = [libc::PROT_NONE, libc::PROT_READ, libc::PROT_READ | libc::PROT_WRITE];
        // SAFETY: the page is the mapping's, and is only touched while it is writable.
        unsafe {
            page.write(7);
            let verdicts = protections.map(|protection| {
                assert_eq!(libc::mprotect(page.cast(), 1, protection), 0);
                [false, true].map(|writes| is_accessible(address, writes))
            });
            assert_eq!((verdicts, page.read()), ([[false, false], [true, false], [true, true]], 7));
        }
        assert_eq!([0, usize::MAX].map(|address| is_accessible(address, false)), [false; 2]);
    }
}
