//! What tests need from the operating system.
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(windows)]
pub use windows::*;

/// No system has larger pages.
pub const LARGEST_PAGE: usize = 64 << 10;

#[derive(Clone, Copy)]
pub enum Protection {
    None,
    ReadOnly,
}

/// The end of a writable page of zeros, where one with this protection begins. Neither is ever freed.
pub fn boundary(protection: Protection) -> *mut u8 {
    let boundary = zeroed_pages(2 * LARGEST_PAGE).wrapping_add(LARGEST_PAGE);
    // SAFETY: the page is new.
    unsafe { protect(boundary, LARGEST_PAGE, protection) };
    boundary
}

/// The start of a writable page of zeros, where one that cannot be touched ends. Neither is ever freed.
pub fn after_a_guard_page() -> *mut u8 {
    let guard = zeroed_pages(2 * LARGEST_PAGE);
    // SAFETY: the page is new.
    unsafe { protect(guard, LARGEST_PAGE, Protection::None) };
    guard.wrapping_add(LARGEST_PAGE)
}
