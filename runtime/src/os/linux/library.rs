//! The shared library that this code is in.

use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;

/// Whether the process had loaded another library of this name, such as `m` for `libm.so`, before this one.
pub fn is_shadowed_by(name: &str) -> bool {
    let name = CString::new(format!("lib{name}.so")).expect("a name has no NUL");
    let mut own = MaybeUninit::uninit();
    // SAFETY: `own` is filled in if the call succeeds, and both names are C strings.
    unsafe {
        libc::dladdr(is_shadowed_by as *const c_void, own.as_mut_ptr()) != 0
            && loaded(name.as_ptr()).zip(loaded(own.assume_init().dli_fname)).is_some_and(|(first, own)| first != own)
    }
}

/// Identifies the first library that has this path, or this name of its own.
///
/// # Safety
///
/// The name is a C string.
unsafe fn loaded(name: *const c_char) -> Option<usize> {
    // SAFETY: the library is loaded already, so none of its code runs, and this closes only our own handle.
    unsafe {
        let library = libc::dlopen(name, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        (!library.is_null()).then(|| libc::dlclose(library)).map(|_| library.addr())
    }
}
