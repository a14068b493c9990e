//! The C boundary. Pointers from the application become Rust values here, and no panic gets past it.
#![allow(unsafe_code)]

mod answer;
mod arguments;
mod callback;
mod entry_points;
mod foreign_slots;

use std::cell::UnsafeCell;
use std::ptr;

pub(crate) use answer::{Answer, unknown_query};
pub(crate) use arguments::{HostPointer, List, Out, OutList};
pub(crate) use callback::{ErrorCallback, EventCallback, FreeCallback, NativeKernel, ObjectCallback};
use ferrocl::{Error, Log};

use crate::context::Context;
use crate::handle::Object;
use crate::platform;
use crate::prelude::*;

/// What the loader expects at the start of every object.
#[repr(C)]
pub(crate) struct Header {
    dispatch: &'static cl_icd::cl_icd_dispatch,
    /// The loader's own, from version 2 of `cl_khr_icd`.
    reserved: UnsafeCell<usize>,
}

// SAFETY: the driver never touches `reserved`.
unsafe impl Sync for Header {}

impl Header {
    pub const fn new() -> Self {
        Self { dispatch: &entry_points::DISPATCH, reserved: UnsafeCell::new(0) }
    }
}

/// Runs an entry point that returns a code. `subject` is its first object, whose context is told of an error.
#[inline]
fn status(function: &str, subject: usize, body: impl FnOnce() -> Result<()>) -> cl_int {
    runtime::contain_panic(body).map_or_else(|error| report(function, subject, &error), |()| CL_SUCCESS)
}

/// Runs an entry point that returns a pointer, and a code through its last argument.
#[inline]
fn create<T: Created>(
    function: &str,
    subject: usize,
    code: Out<cl_int>,
    body: impl FnOnce() -> Result<T>,
) -> *mut c_void {
    let mut created = ptr::null_mut();
    code.set(status(function, subject, || {
        let outcome;
        (created, outcome) = body()?.hand_over();
        outcome
    }));
    created
}

trait Created {
    fn hand_over(self) -> (*mut c_void, Result<()>);
}

impl Created for *mut c_void {
    fn hand_over(self) -> (*mut c_void, Result<()>) {
        (self, Ok(()))
    }
}

impl<T: Object> Created for Handle<T> {
    fn hand_over(self) -> (*mut c_void, Result<()>) {
        (self.retain(), Ok(()))
    }
}

/// A link that fails still gives a program, for the sake of its log.
impl Created for (*mut c_void, Result<()>) {
    fn hand_over(self) -> (*mut c_void, Result<()>) {
        self
    }
}

#[cold]
fn report(function: &str, subject: usize, error: &Error) -> cl_int {
    let message = format!("{function}: {}: {error}", error.code());
    if platform::config().is_ok_and(|config| config.log == Log::Errors) {
        runtime::print_error(&message);
    }
    if let Some(context) = Context::of(subject) {
        context.notify(message);
    }
    error.code() as cl_int
}
