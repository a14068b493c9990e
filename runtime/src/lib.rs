//! An OpenCL device for CPUs, as a Rust library. It needs no loader, no other compiler and no environment.
//!
//! ```
//! use ferrocl::{Buffer, Config, Device, Program, Queue};
//!
//! let device = Device::new(Config::default());
//! let queue = Queue::new(&device);
//! let source = "kernel void add(global float *a, global float *b) { a[get_global_id(0)] += b[get_global_id(0)]; }";
//! let add = Program::build(&device, source, "")?.kernel("add")?;
//! let a = Buffer::from_slice(&device, &[1.0f32, 2.0, 3.0])?;
//! let b = Buffer::from_slice(&device, &[10.0f32, 20.0, 30.0])?;
//! // SAFETY: each of the three work-items touches only its own element.
//! unsafe { queue.launch(&add, [3]).arg(&a).arg(&b).run() }?;
//! assert_eq!(queue.read(&a)?, [11.0, 22.0, 33.0]);
//! # Ok::<(), ferrocl::Error>(())
//! ```
//!
//! Only the launch is `unsafe`, because a kernel is C.

mod addresses;
#[deny(missing_docs)]
mod api;
mod callbacks;
mod check;
#[deny(missing_docs)]
mod config;
mod device;
#[deny(missing_docs)]
mod error;
mod graph;
mod image;
mod kernel;
mod launch;
mod limits;
mod memory;
mod os;
mod pool;
mod printf;
#[deny(missing_docs)]
mod profile;
mod program;
mod queue;
mod shuffle;
mod supervision;
mod trace;
mod transfer;

pub use api::{Argument, Buffer, Device, Element, Event, Kernel, Launch, Local, Program, Queue};
pub use check::Checks;
pub use config::{Config, Cpu, Log, Tier};
pub use error::{Error, ErrorCode, Result};
pub use profile::Profile;

/// The untyped object model beneath the public API, for FerroCL's own OpenCL driver and command.
///
/// Nothing here is promised: any release may change or remove any of it.
#[doc(hidden)]
pub mod internal {
    use std::sync::{Mutex, MutexGuard, PoisonError};

    pub use ferrocl_clc::{MAIN_FILE, Version};
    pub use ferrocl_codegen::Explanation;
    pub use ferrocl_ir::{Access, ParameterKind, Space};

    pub use crate::callbacks::{await_callbacks, awaiting_own_callbacks, post_callback};
    pub use crate::check::{Finding, Kind, Place, Record, Suppressions, append_finding};
    pub use crate::device::Device;
    pub use crate::error::contain_panic;
    pub use crate::graph::{Event, Status, UserEvent};
    pub use crate::image::{Addressing, Filter, Format, Image, ImageKind, Layout, Sampler};
    pub use crate::kernel::{AddressKind, Argument, Arguments, Kernel};
    pub use crate::launch::NdRange;
    pub use crate::limits::{DeviceType, Limits, MEMORY_ALIGNMENT, SvmCapability};
    pub use crate::memory::{Destructors, Memory, Rights};
    pub use crate::os::{
        ForkSafeLock, OnceBox, ProcessLocal, now, on_compiler_stack, print_error, with_default_float_environment,
    };
    pub use crate::profile::built_in_profile;
    pub use crate::program::{Built, Program, ProgramKind, Spirv};
    pub use crate::queue::{Command, Queue, QueueMode};
    pub use crate::supervision::{Alarm, Folder, Remains, Supervisor};
    pub use crate::transfer::{Pitches, Region};
    pub use crate::{__ensure as ensure, __error as error};

    pub fn limits_of(config: &crate::Config) -> &Limits {
        &config.profile.0
    }

    pub fn supervisor_of(config: &crate::Config) -> Option<&Supervisor> {
        config.supervisor.as_ref()
    }

    /// Ignores poisoning: a panic fails the one call that it happened in, and no later ones.
    pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        mutex.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
