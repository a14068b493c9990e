//! The application's functions, as values that any thread can keep and call safely.
//!
//! The safety condition of every `unsafe fn` here is the application's side of the specification: the function may be
//! called with its user data, from any thread, at the times that the specification gives.

use std::ffi::{CString, c_char, c_void};
use std::ptr;

use ferrocl_runtime::{self as runtime, ErrorCode, Result, ensure, error};
use opencl_sys::*;

use super::{List, arguments};

#[derive(Clone, Copy)]
pub(crate) struct Callback<F> {
    function: F,
    user_data: *mut c_void,
}

// SAFETY: see the module's header.
unsafe impl<F> Send for Callback<F> {}
// SAFETY: see the module's header.
unsafe impl<F> Sync for Callback<F> {}

pub(crate) unsafe fn optional<F>(function: Option<F>, user_data: *mut c_void) -> Result<Option<Callback<F>>> {
    ensure!(function.is_some() || user_data.is_null(), InvalidValue, "there is user data, but no callback");
    Ok(function.map(|function| Callback { function, user_data }))
}

pub(crate) unsafe fn required<F>(function: Option<F>, user_data: *mut c_void) -> Result<Callback<F>> {
    function
        .map(|function| Callback { function, user_data })
        .ok_or_else(|| error!(InvalidValue, "the callback is null"))
}

pub(crate) type ObjectFunction = unsafe extern "C" fn(*mut c_void, *mut c_void);
/// A destructor or build callback.
pub(crate) type ObjectCallback = Callback<ObjectFunction>;

impl ObjectCallback {
    /// The handle is given as an address, since its object may be gone.
    pub fn call(self, handle: usize) {
        // SAFETY: see the module's header.
        unsafe { (self.function)(ptr::without_provenance_mut(handle), self.user_data) }
    }

    /// Has the callback posted when the object at `handle` is destroyed. Its `owner` lives until the call is over.
    pub fn add_to(self, destructors: &runtime::Destructors, handle: usize, owner: impl Send + 'static) {
        let call = move || {
            self.call(handle);
            drop(owner);
        };
        destructors.push(move || runtime::post_callback(call));
    }
}

pub(crate) type EventFunction = unsafe extern "C" fn(cl_event, cl_int, *mut c_void);
pub(crate) type EventCallback = Callback<EventFunction>;

impl EventCallback {
    pub fn call(self, event: cl_event, status: cl_int) {
        // SAFETY: see the module's header.
        unsafe { (self.function)(event, status, self.user_data) }
    }
}

pub(crate) type ErrorFunction = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);
pub(crate) type ErrorCallback = Callback<ErrorFunction>;

impl ErrorCallback {
    pub fn call(self, message: &str) {
        let message = CString::new(message.replace('\0', " ")).expect("no NUL is left");
        // SAFETY: see the module's header.
        unsafe { (self.function)(message.as_ptr(), ptr::null(), 0, self.user_data) }
    }
}

pub(crate) type FreeFunction = unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void);
pub(crate) type FreeCallback = Callback<FreeFunction>;

/// User data without a function is no error here.
pub(crate) unsafe fn free(function: Option<FreeFunction>, user_data: *mut c_void) -> Option<FreeCallback> {
    function.map(|function| Callback { function, user_data })
}

impl FreeCallback {
    pub fn call(self, queue: cl_command_queue, pointers: &mut [usize]) {
        // SAFETY: see the module's header.
        unsafe { (self.function)(queue, pointers.len() as cl_uint, pointers.as_mut_ptr().cast(), self.user_data) }
    }
}

pub(crate) type NativeFunction = unsafe extern "C" fn(*mut c_void);

/// A native kernel, with a copy of its block of arguments.
pub(crate) struct NativeKernel {
    function: NativeFunction,
    /// Held in units that are aligned as `malloc` would align them.
    block: Vec<u128>,
    /// Where in the block the addresses of buffers go.
    offsets: Vec<usize>,
}

pub(crate) unsafe fn native_kernel(
    function: Option<NativeFunction>,
    start: *const c_void,
    size: usize,
    locations: List<*const c_void>,
) -> Result<NativeKernel> {
    let function = function.ok_or_else(|| error!(InvalidValue, "the function is null"))?;
    ensure!(start.is_null() == (size == 0), InvalidValue, "the arguments must be null exactly when their size is 0");
    // SAFETY: see the header of `arguments`.
    let bytes = unsafe { arguments::bytes(start, size) }.unwrap_or_default();
    let unit = |chunk: &[u8]| u128::from_ne_bytes(std::array::from_fn(|index| chunk.get(index).copied().unwrap_or(0)));
    let offset = |location: &*const c_void| {
        let offset = location.addr().wrapping_sub(start.addr());
        let fits = bytes.get(offset..).is_some_and(|rest| rest.len() >= size_of::<cl_mem>());
        ensure!(fits, InvalidValue, "the location of a memory object is outside the arguments");
        Ok(offset)
    };
    let locations = locations.optional("list of locations", ErrorCode::InvalidValue)?;
    let offsets = locations.iter().map(offset).collect::<Result<_>>()?;
    Ok(NativeKernel { function, block: bytes.chunks(size_of::<u128>()).map(unit).collect(), offsets })
}

impl NativeKernel {
    pub fn call(mut self, buffers: &[Option<runtime::Memory>]) {
        let block = if self.block.is_empty() { ptr::null_mut() } else { self.block.as_mut_ptr().cast::<c_void>() };
        // SAFETY: each offset was checked to lie within the block. For the call, see the module's header.
        unsafe {
            for (&offset, buffer) in self.offsets.iter().zip(buffers) {
                let address = buffer.as_ref().map_or(ptr::null_mut(), runtime::Memory::address);
                block.byte_add(offset).cast::<*mut u8>().write_unaligned(address);
            }
            (self.function)(block);
        }
    }
}
