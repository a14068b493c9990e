//! The functions that the driver exports. Each turns its result into a code, and no panic gets past it.
#![allow(unsafe_code)]

mod command_buffer;
mod extension;
mod foreign_slots;
mod functions;
mod shapes;
mod tag;
mod usm;

use std::mem::MaybeUninit;
use std::ptr;

use ferrocl_runtime::{Error, Log};

use crate::command_buffer::CommandBuffer;
use crate::context::Context;
use crate::device_queue::DeviceQueue;
use crate::event::Event;
use crate::handle::{Dispatch, Header, Object};
use crate::kernel::Kernel;
use crate::memory::MemoryObject;
use crate::prelude::*;
use crate::program::Program;
use crate::queue::Queue;
use crate::sampler::Sampler;
use crate::settings;

impl Dispatch for Header {
    const TABLE: &'static MaybeUninit<cl_icd::cl_icd_dispatch> = &functions::DISPATCH;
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
    if settings::config().is_ok_and(|config| config.log == Log::Errors) {
        runtime::print_error(&message);
    }
    if let Some(context) = context_of(subject) {
        context.notify(message);
    }
    error.code() as cl_int
}

/// The context of whatever object is at `address`.
fn context_of(address: usize) -> Option<Handle<Context>> {
    Handle::find(address)
        .or_else(|| Some(Handle::<Queue>::find(address)?.context.clone()))
        .or_else(|| Some(Handle::<DeviceQueue>::find(address)?.context.clone()))
        .or_else(|| Some(Handle::<MemoryObject>::find(address)?.context.clone()))
        .or_else(|| Some(Handle::<Sampler>::find(address)?.context.clone()))
        .or_else(|| Some(Handle::<Program>::find(address)?.context.clone()))
        .or_else(|| Some(Handle::<Kernel>::find(address)?.program.context.clone()))
        .or_else(|| Some(Handle::<Event>::find(address)?.context.clone()))
        .or_else(|| Some(Handle::<CommandBuffer>::find(address)?.queue.context.clone()))
}
