//! From the checked program to IR.

mod emitter;

pub use emitter::{Emitter, Linker};
