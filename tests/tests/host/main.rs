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
#[cfg(target_os = "linux")]
mod forks;
mod guest;
mod handles;
mod kernels;
#[cfg(target_os = "linux")]
mod linux_guest;
mod loaders;
mod partitions;
mod pipes;
mod platform;
mod prelude;
mod profiles;
mod programs;
mod resources;
#[cfg(target_os = "linux")]
mod restrictions;
mod separate_memory;
mod shuffle;
mod sub_groups;
mod svm;
mod trace;
mod usm;
#[cfg(windows)]
mod windows;
