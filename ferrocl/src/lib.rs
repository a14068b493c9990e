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
//! Only the launch is `unsafe`, because a kernel is C. Each type is a thin layer over the untyped objects of
//! `ferrocl-runtime`, none of which it hands out.
//!
//! A [`Profile`] makes the device stand in for another:
//!
//! ```
//! use ferrocl::{Config, Device, Profile, Program, Queue};
//!
//! let mut config = Config::default();
//! config.profile = Profile::from_toml("max_work_group_size = 64")?;
//! let device = Device::new(config);
//! let (queue, idle) = (Queue::new(&device), Program::build(&device, "kernel void idle() {}", "")?.kernel("idle")?);
//! // SAFETY: the kernel touches no memory.
//! let refusal = unsafe { queue.launch(&idle, [16, 16]).local_size([16, 16]).run() }.unwrap_err();
//! assert_eq!(refusal.to_string(), "a work-group has from 1 to 64 work-items, not 256");
//! # Ok::<(), ferrocl::Error>(())
//! ```
#![deny(missing_docs)]

mod buffer;
mod device;
mod launch;
mod program;
mod queue;
mod scope;

pub use buffer::{Buffer, Element};
pub use device::Device;
pub use ferrocl_runtime::{Captures, Checks, Config, Cpu, Error, ErrorCode, Log, Planning, Profile, Result, Tier};
pub use launch::{Argument, Launch, Local};
pub use program::{Kernel, Program};
pub use queue::{Event, Queue};
pub use scope::{Scope, scope};
