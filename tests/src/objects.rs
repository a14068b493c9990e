//! Handles that release themselves, kernel arguments, and info queries.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::{null, null_mut};

use opencl_sys::*;

use crate::cl;

/// A type for which any bytes are a value.
pub trait Plain: Copy + 'static {}

macro_rules! plain {
    ($($type:ty),*) => { $(impl Plain for $type {})* };
}
plain!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize, f32, f64, half::f16, *mut c_void);
impl<T: Plain, const N: usize> Plain for [T; N] {}

pub(crate) fn zeros<T: Plain>(length: usize) -> Vec<T> {
    // SAFETY: any bytes are a `Plain` value.
    vec![unsafe { std::mem::zeroed() }; length]
}

/// One reference to an object, released on drop. `*owned` is the handle.
#[derive(Debug)]
pub struct Owned {
    handle: *mut c_void,
    release: fn(*mut c_void) -> cl_int,
}

// SAFETY: OpenCL objects may be used from any thread.
unsafe impl Send for Owned {}
// SAFETY: as above.
unsafe impl Sync for Owned {}

pub type Queue = Owned;
pub type Memory = Owned;
pub type Program = Owned;
pub type Kernel = Owned;
pub type Event = Owned;

macro_rules! owners {
    ($($name:ident $release:ident,)*) => {
        impl Owned {$(
            pub fn $name(handle: *mut c_void) -> Self {
                Self { handle, release: |handle| cl!($release(handle)) }
            }
        )*}
    };
}

owners! {
    device clReleaseDevice,
    context clReleaseContext,
    queue clReleaseCommandQueue,
    memory clReleaseMemObject,
    sampler clReleaseSampler,
    program clReleaseProgram,
    kernel clReleaseKernel,
    event clReleaseEvent,
}

impl Deref for Owned {
    type Target = *mut c_void;

    fn deref(&self) -> &Self::Target {
        &self.handle
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let code = (self.release)(self.handle);
        assert!(code == CL_SUCCESS || std::thread::panicking(), "releasing an object gave {code}");
    }
}

/// Calls a function that returns its code through its last argument, as in `made(|code| cl!(clCloneKernel(k, code)))`.
pub fn made(create: impl FnOnce(*mut cl_int) -> *mut c_void) -> Result<*mut c_void, cl_int> {
    let mut code = cl_int::MAX;
    let handle = create(&mut code);
    if code == CL_SUCCESS { Ok(handle) } else { Err(code) }
}

/// Asks an info function for the size of its answer, and then for the answer. See [`info!`](crate::info).
pub fn ask<T: Plain>(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Result<Vec<T>, cl_int> {
    let mut size = usize::MAX;
    let check = |code| if code == CL_SUCCESS { Ok(()) } else { Err(code) };
    check(query(0, null_mut(), &mut size))?;
    assert!(size.is_multiple_of(size_of::<T>()), "an answer of {size} bytes has the wrong type");
    let mut values = zeros::<T>(size / size_of::<T>());
    check(query(size, values.as_mut_ptr().cast(), null_mut())).map(|()| values)
}

/// An info query, without its last three arguments. The answer must have exactly the size of the type.
///
/// `info!(cl_uint, clGetContextInfo(context, name))` is one value, `info!([T], ..)` is a `Result` of any number of them,
/// and `info!(str, ..)` is a `String`.
#[macro_export]
macro_rules! info {
    (str, $($call:tt)*) => {{
        let bytes = $crate::info!([u8], $($call)*).expect("the query succeeds");
        String::from_utf8_lossy(bytes.strip_suffix(b"\0").expect("a string ends with a NUL")).into_owned()
    }};
    ([$type:ty], $name:ident($($argument:expr),*)) => {
        $crate::ask::<$type>(|capacity, value, size| $crate::cl!($name($($argument,)* capacity, value, size)))
    };
    ($type:ty, $($call:tt)*) => {
        <[$type; 1]>::try_from($crate::info!([$type], $($call)*).expect("the query succeeds")).expect("one value")[0]
    };
}

/// A buffer that knows its elements. `*buffer` is the handle.
pub struct Buffer<T> {
    pub(crate) memory: Memory,
    pub length: usize,
    pub(crate) element: PhantomData<T>,
}

impl<T> Deref for Buffer<T> {
    type Target = cl_mem;

    fn deref(&self) -> &cl_mem {
        &self.memory
    }
}

/// What `clSetKernelArg` takes: a size and a pointer.
pub trait Argument {
    fn size_and_value(&self) -> (usize, *const c_void);
}

impl<T: Plain> Argument for T {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (size_of::<T>(), std::ptr::from_ref(self).cast())
    }
}

impl Argument for Owned {
    fn size_and_value(&self) -> (usize, *const c_void) {
        self.handle.size_and_value()
    }
}

impl<T> Argument for Buffer<T> {
    fn size_and_value(&self) -> (usize, *const c_void) {
        self.memory.size_and_value()
    }
}

/// This many bytes of local memory.
pub struct Local(pub usize);

impl Argument for Local {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (self.0, null())
    }
}

/// A value of any type, such as a structure.
pub struct Bytes<'a>(pub &'a [u8]);

impl Argument for Bytes<'_> {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (self.0.len(), self.0.as_ptr().cast())
    }
}
