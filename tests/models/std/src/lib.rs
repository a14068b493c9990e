//! The standard library, with loom's threads, locks and atomics.

pub use std::*;

pub use loom;

pub mod sync;
pub mod thread;
