//! The DLL that this code is in.

use std::ptr;

use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::LibraryLoader::*;

/// Whether the process had loaded another library of this name, such as `m` for `m.dll`, before this one.
pub fn is_shadowed_by(name: &str) -> bool {
    let name = Vec::from_iter(name.encode_utf16().chain([0]));
    // SAFETY: the name ends in NUL, and the handle is only compared.
    let first = unsafe { GetModuleHandleW(name.as_ptr()) };
    !first.is_null() && first != own(GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT)
}

/// Keeps it loaded for as long as the process lives.
pub(super) fn pin() {
    own(GET_MODULE_HANDLE_EX_FLAG_PIN);
}

fn own(flags: u32) -> HMODULE {
    let mut module = ptr::null_mut();
    // SAFETY: with this flag the name is any address in the module.
    unsafe { GetModuleHandleExW(flags | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, own as *const u16, &mut module) };
    module
}
