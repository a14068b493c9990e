//! FerroCL's compiler from IR to work-group functions.
//!
//! [`Footprint::of`] looks at a kernel when its program is built. At a launch, [`Variant::new`] says which code would
//! suit it, [`compile`] makes that code, and [`Executable::run`] runs work-groups of a [`Launch`] on it.

mod analysis;
mod backend;
mod call_graph;
mod callees;
pub mod check;
mod code_memory;
mod cpu;
mod edit;
mod executable;
mod explain;
mod globals;
mod group;
mod interpret;
mod launch;
mod lower;
mod optimise;
mod pipeline;
mod variant;
mod vectorise;

pub use call_graph::Footprint;
pub use cpu::{Cpu, CpuLevel};
pub use executable::{Executable, Host, compile};
pub use explain::{Explanation, Remark, Unbundled, explain};
pub use globals::Variables;
pub use launch::{Argument, Extent, Launch, NdRange, WorkGroup};
pub use variant::{Tier, Variant};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "kernel '{kernel}' exceeds the limit of {limit} instructions in a kernel after inlining: it has {instructions} \
         once the functions that use barriers, ids, atomics, printf or large arrays are inlined"
    )]
    InlinedSize { kernel: String, instructions: u64, limit: u64 },
    #[error("the variables in {0} memory are too large")]
    Memory(&'static str),
    #[error(transparent)]
    Link(#[from] ferrocl_ir::LinkError),
    #[error(transparent)]
    Backend(#[from] backend::BackendError),
    #[error(transparent)]
    CodeMemory(#[from] code_memory::CodeMemoryError),
}

impl Error {
    /// Whether the host lacks something, as opposed to the program being at fault.
    pub fn is_out_of_resources(&self) -> bool {
        matches!(self, Self::Memory(_) | Self::CodeMemory(_) | Self::Backend(backend::BackendError::TooLarge))
    }
}
