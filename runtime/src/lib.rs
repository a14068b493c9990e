//! An OpenCL device for CPUs, as a Rust library.
