//! FerroCL's compiler from IR to work-group functions.

pub mod backend;
pub mod code_memory;
pub mod cpu;
