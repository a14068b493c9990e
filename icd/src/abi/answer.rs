//! Answers to info queries, and the one place that knows their protocol of sizes.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use ferrocl_runtime::{Result, ensure, error};
use opencl_sys::*;

use super::Out;
use crate::handle::{Handle, Object};

pub(crate) enum Answer {
    Bytes(Vec<u8>),
    /// `CL_PROGRAM_BINARIES`, for which the application passes an array of pointers to write through.
    Binaries(Vec<Option<Arc<[u8]>>>),
}

/// A type with no padding, so that all its bytes can be read.
pub(crate) trait Plain: Copy {}
impl Plain for u8 {}
impl Plain for i32 {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for isize {}
impl Plain for usize {}
impl Plain for *mut c_void {}
impl Plain for cl_name_version {}

impl Answer {
    pub fn array<T: Plain>(items: &[T]) -> Self {
        // SAFETY: every byte of a `Plain` value is initialised.
        Self::Bytes(unsafe { std::slice::from_raw_parts(items.as_ptr().cast::<u8>(), size_of_val(items)) }.to_vec())
    }

    pub fn int(value: cl_int) -> Self {
        Self::array(&[value])
    }

    pub fn uint(value: cl_uint) -> Self {
        Self::array(&[value])
    }

    /// Bit-fields are this type too.
    pub fn ulong(value: cl_ulong) -> Self {
        Self::array(&[value])
    }

    pub fn size(value: usize) -> Self {
        Self::array(&[value])
    }

    pub fn flag(value: bool) -> Self {
        Self::uint(value.into())
    }

    pub fn pointer(value: *mut c_void) -> Self {
        Self::array(&[value])
    }

    /// A handle, or null.
    pub fn handle<'a, T: Object>(handle: impl Into<Option<&'a Handle<T>>>) -> Self {
        Self::pointer(handle.into().map_or(ptr::null_mut(), Handle::raw))
    }

    pub fn handles<T: Object>(handles: &[Handle<T>]) -> Self {
        Self::array(&handles.iter().map(Handle::raw).collect::<Vec<_>>())
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self::Bytes([text.as_ref(), &[0]].concat())
    }

    pub fn empty() -> Self {
        Self::Bytes(Vec::new())
    }

    pub fn names_and_versions<'a>(items: impl IntoIterator<Item = (&'a str, cl_version)>) -> Self {
        let item = |(text, version): (&str, _)| {
            let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
            name[..text.len()].copy_from_slice(text.as_bytes());
            cl_name_version { version, name }
        };
        Self::array(&items.into_iter().map(item).collect::<Vec<_>>())
    }

    /// # Safety
    ///
    /// `value` is null or has room for `capacity` bytes. For binaries it holds pointers that are null or have room for
    /// theirs.
    pub(crate) unsafe fn deliver(self, capacity: usize, value: *mut c_void, size_out: Out<usize>) -> Result<()> {
        let size = match &self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Binaries(binaries) => binaries.len() * size_of::<*mut u8>(),
        };
        if !value.is_null() {
            ensure!(capacity >= size, InvalidValue, "the answer takes {size} bytes, and there is room for {capacity}");
            // SAFETY: the caller vouches for the pointers, and the size was checked.
            let write =
                |bytes: &[u8], to: *mut u8| unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), to, bytes.len()) };
            match self {
                Self::Bytes(bytes) => write(&bytes, value.cast()),
                Self::Binaries(binaries) => {
                    for (index, binary) in binaries.iter().enumerate() {
                        // SAFETY: as above.
                        let destination = unsafe { value.cast::<*mut u8>().add(index).read_unaligned() };
                        binary.iter().filter(|_| !destination.is_null()).for_each(|binary| write(binary, destination));
                    }
                }
            }
        }
        size_out.set(size);
        Ok(())
    }
}

pub(crate) fn unknown_query(name: cl_uint) -> ferrocl_runtime::Error {
    error!(InvalidValue, "{name:#06x} is not a query that this function answers")
}
