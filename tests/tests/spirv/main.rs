//! Programs in SPIR-V: assembled by `spirv-as`, or made from OpenCL C by clang and `llvm-spirv`.
#![allow(unsafe_code)]

mod api;
mod assembly;
mod benchmarks;
mod compiled;
mod device_enqueue;
mod images;
mod mutation;
mod pipes;
mod producers;
mod tools;
