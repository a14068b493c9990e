//! FerroCL's OpenCL C front end.

pub mod builtins;
pub mod diagnostics;
pub mod lower;
pub mod options;
pub mod preprocess;
pub mod source;
pub mod token;
pub mod types;
