//! Pages: new ones, those of a file, and the application's.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::ptr::{self, NonNull};

use windows_sys::Win32::System::Memory::*;

/// Whole pages of zeros. They count against the commit limit at once, and take memory as they are touched.
pub(in crate::os) struct Mapping {
    pub start: NonNull<u8>,
    pub length: usize,
}

impl Mapping {
    pub fn new(length: usize) -> Option<Self> {
        // SAFETY: new pages at an address of the system's choice alias nothing.
        let start = unsafe { VirtualAlloc(ptr::null(), length, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
        Some(Self { start: NonNull::new(start.cast())?, length })
    }

    /// Here even a read gets a page of its own.
    pub fn commit(&self, offsets: Range<usize>) {
        for offset in (offsets.start..offsets.end.min(self.length)).step_by(4096) {
            // SAFETY: the byte is within the mapping.
            unsafe { self.start.add(offset).read_volatile() };
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the pages are ours, and nothing uses them any more.
        unsafe { VirtualFree(self.start.as_ptr().cast(), 0, MEM_RELEASE) };
    }
}

/// Gives the start of a file as memory that other processes share.
pub(in crate::os) fn map_file(file: &File, length: usize) -> io::Result<*mut u8> {
    // SAFETY: the file is open, and the call gives null or a handle of our own.
    let section = unsafe {
        let section = CreateFileMappingW(file.as_raw_handle(), ptr::null(), PAGE_READWRITE, 0, 0, ptr::null());
        OwnedHandle::try_from(HandleOrNull::from_raw_handle(section)).map_err(|_| io::Error::last_os_error())?
    };
    // SAFETY: a new view aliases nothing, and keeps its section alive.
    let view = unsafe { MapViewOfFile(section.as_raw_handle(), FILE_MAP_WRITE, 0, 0, length) }.Value;
    if view.is_null() { Err(io::Error::last_os_error()) } else { Ok(view.cast()) }
}

/// # Safety
///
/// This is all of what [`map_file`] gave, and nothing uses it any more.
pub(in crate::os) unsafe fn unmap_file(start: *mut u8, _length: usize) {
    // SAFETY: the caller vouches for it.
    unsafe { UnmapViewOfFile(MEMORY_MAPPED_VIEW_ADDRESS { Value: start.cast() }) };
}

/// Whether the process may read the byte at this address, or write it too.
pub(crate) fn is_accessible(address: usize, writes: bool) -> bool {
    const WRITABLE: u32 = PAGE_READWRITE | PAGE_WRITECOPY | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
    const READABLE: u32 = WRITABLE | PAGE_READONLY | PAGE_EXECUTE_READ;
    let mut region = MEMORY_BASIC_INFORMATION::default();
    // SAFETY: the system only looks the address up, and `region` has the given size. A failure leaves it as it is.
    unsafe { VirtualQuery(ptr::without_provenance(address), &mut region, size_of_val(&region)) };
    let wanted = if writes { WRITABLE } else { READABLE };
    region.State == MEM_COMMIT && region.Protect & PAGE_GUARD == 0 && region.Protect & wanted != 0
}
