//! What an application holds: devices, memory, images, programs and kernels. Nothing here enqueues a command.

mod addresses;
mod code_cache;
mod compiler_thread;
mod device;
mod device_queue;
mod duel;
mod hooks;
mod image;
mod kernel;
mod memory;
mod output;
mod pace;
mod partition;
mod pipe;
mod plans;
mod program;
mod region;
mod steady;
mod two_views;
mod variants;

pub(crate) use addresses::{AddressBook, Freed};
pub(crate) use code_cache::{CodeCache, ProgramCode};
pub use compiler_thread::on_compiler_stack;
pub(crate) use compiler_thread::spawn_compiler;
pub use device::Device;
pub(crate) use device::DeviceIdentity;
pub(crate) use device::Reservation;
pub use device_queue::DeviceQueue;
pub(crate) use device_queue::{Enqueuer, KernelMemory, QueueRoom};
pub(crate) use hooks::{
    Announcer, CheckedLaunch, Contents, Effect, GroupRunner, Hooks, Label, Operation, RandomKey, Recorder, Sanitizer,
    Shadow, Shape, Shuffler, Timeline, Tracer,
};
pub use image::{Addressing, Filter, Format, Image, ImageKind, Layout, Sampler, WeakImage};
pub(crate) use kernel::Entry;
pub use kernel::{AddressKind, Argument, Arguments, Kernel};
pub use memory::{Destructors, Memory, Rights, WeakMemory};
pub(crate) use output::Output;
pub(crate) use pace::Pace;
pub use pipe::Pipe;
pub(crate) use plans::Plans;
pub use program::{Built, CoveredFunction, Program, ProgramKind, Spirv};
pub(crate) use program::{Expansion, REACH, SourceFile};
pub use region::{Pitches, Region};
pub use two_views::Loan;
pub(crate) use two_views::TwoViews;
pub(crate) use variants::{Compiled, Variants, Wish};
