//! FerroCL's OpenCL installable client driver: handles, argument checks and info queries.
//!
//! Imports point one way. At the bottom, [`handle`] and [`abi`] turn C's pointers into Rust values. Above them each
//! kind of object has a module, with its entry points written as they read in the specification, and [`entry`] exports
//! those. How anything is compiled or run is the business of `ferrocl-runtime`.

mod abi;
mod absent;
mod command_buffer;
mod context;
mod device;
mod device_info;
mod device_queue;
mod entry;
mod event;
mod handle;
mod image;
mod kernel;
mod launch;
mod mappings;
mod memory;
mod partition;
mod platform;
mod program;
mod queue;
mod request;
mod sampler;
mod settings;
mod sub_group;
mod support;
mod svm;
mod usm;

/// What nearly every module of entry points needs.
mod prelude {
    pub use std::ffi::c_void;

    pub use ferrocl_runtime::{self as runtime, ErrorCode, Result, ensure, error, lock};
    pub use opencl_sys::*;

    pub(crate) use crate::abi::{Answer, List, Out, OutList, unknown_query};
    pub(crate) use crate::handle::{Handle, object};
}
