//! FerroCL's OpenCL C front end.

pub mod diagnostics;
pub mod options;
pub mod preprocess;
pub mod source;
pub mod token;
pub mod types;
pub mod lower;
