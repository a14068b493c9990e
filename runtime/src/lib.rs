//! FerroCL's runtime: the untyped objects and commands beneath its OpenCL driver, its command and the crate `ferrocl`.
//!
//! **Programs should use `ferrocl`.** Nothing here is promised from one release to the next, and as in OpenCL's C API,
//! callers answer for the order of commands that share memory.
//!
//! Each layer imports only those above it in this table.
//!
//! | Layer | Holds |
//! |---|---|
//! | `os` | All that knows the operating system |
//! | `error`, `config` | Errors; settings, profiles and limits |
//! | `sched` | The command graph, its workers and the thread for callbacks |
//! | `object` | Devices, memory, images, programs and kernels, and the hooks that tools implement |
//! | `jit` | The choice and the making of a kernel's native code |
//! | `command` | Launches, transfers and queues |
//! | `tools` | Checking, capturing, shuffling, tracing and supervision |

mod command;
mod config;
mod error;
mod jit;
mod object;
mod os;
mod sched;
mod tools;

pub use command::{Backlog, Command, Dispatch, LastLaunch, NdRange, Queue, QueueMode, Recording, Step, copy_to_device};
pub use config::{
    COVERAGE_VARIABLE, Captures, Checks, Config, Cpu, DeviceType, Limits, Log, MEMORY_ALIGNMENT, Planning, Profile,
    SvmCapability, Tier, built_in_profile, limits_of, reported_extensions,
};
pub use error::{Error, ErrorCode, Result, ensure, error};
pub use ferrocl_clc::{MAIN_FILE, Version};
pub use ferrocl_codegen::Explanation;
pub use ferrocl_ir::{Access, Parameter, ParameterKind, Space};
pub use object::{
    AddressKind, Addressing, Argument, Arguments, Built, CoveredFunction, Destructors, Device, DeviceQueue, Filter,
    Format, Image, ImageKind, Kernel, Layout, Loan, Memory, Pipe, Pitches, Program, ProgramKind, Region, Rights,
    Sampler, Spirv, on_compiler_stack,
};
pub use os::topology::AffinityDomain;
pub use os::{
    ForkSafeLock, OnceBox, ProcessLocal, is_shadowed_by, lock, now, print_error, with_default_float_environment,
};
pub use sched::{Event, Status, UserEvent, await_callbacks, awaiting_own_callbacks, contain_panic, post_callback};
pub use tools::capture::{Breakpoint, Capture, Replay};
pub use tools::check::{
    Finding, Kind, Record, SourceLocation, Suppressions, TraceStep, Via, append_finding, create_report,
};
pub use tools::supervision::{Alarm, Folder, Remains, Supervisor};
