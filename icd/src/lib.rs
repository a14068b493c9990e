//! FerroCL's OpenCL installable client driver: handles, argument checks and info queries.
//!
//! [`abi`] turns the C calls into Rust values, and their results back into codes. Each other module holds one kind of
//! object, with its entry points written as they read in the specification. How anything is compiled or run is the
//! business of the `ferrocl` crate.

mod abi;
mod absent;
mod context;
mod device;
mod device_info;
mod event;
mod handle;
mod image;
mod kernel;
mod launch;
mod memory;
mod platform;
mod program;
mod queue;
mod sampler;
mod sub_group;
mod svm;

/// What nearly every module of entry points needs.
mod prelude {
    pub use std::ffi::c_void;

    pub use ferrocl::internal::{self as runtime, ensure, error, lock};
    pub use ferrocl::{ErrorCode, Result};
    pub use opencl_sys::*;

    pub(crate) use crate::abi::{Answer, List, Out, OutList, unknown_query};
    pub(crate) use crate::handle::{Handle, object};
}
