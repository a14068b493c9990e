//! OpenCL's built-in functions: one table of generic signatures, and their lowering to IR. It knows no source syntax.
//!
//! A front end that has the [`types`] of its arguments calls [`find`], [`resolve`] and [`lower`]. One that has only IR
//! values uses [`Builtins`]. What else the front ends share is here too: the [`Device`], and each [`Limit`].
#![forbid(unsafe_code)]

mod by_name;
mod device;
mod emitter;
mod limits;
mod table;
pub mod types;

pub use by_name::{Builtins, Meaning, Sign, type_name};
pub use device::{Device, Version};
pub use emitter::{Emitter, Linker};
pub use limits::Limit;
pub use table::{Builtin, Overload, find, is_compiler_function, lower, resolve};

/// Changes with the sources of this crate.
pub const FINGERPRINT: &str = env!("FINGERPRINT");
