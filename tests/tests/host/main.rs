//! The host API, through the C ABI and the system's loader.
#![allow(unsafe_code)]

mod buffers;
mod callbacks;
mod clocks;
mod command_buffers;
mod device_addresses;
mod device_enqueue;
mod events;
mod features;
mod forks;
mod guest;
mod handles;
mod kernels;
mod loaders;
mod partitions;
mod pipes;
mod platform;
mod prelude;
mod profiles;
mod programs;
mod resources;
mod separate_memory;
mod shuffle;
mod sub_groups;
mod svm;
mod trace;
mod usm;
