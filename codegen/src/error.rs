//! Why a kernel has no code.

use std::io;

use ferrocl_ir::{LinkError, OutOfMemory};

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
    Link(#[from] LinkError),
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    #[error("the function is too large for native code")]
    TooLarge,
    #[error("native code generation failed: {0}")]
    Backend(String),
    #[error("no memory for {bytes} bytes of native code: {source}")]
    CodeMemory { bytes: usize, source: io::Error },
    #[error("the system denies this process executable memory, as SELinux, seccomp or systemd may: {0}")]
    ExecutionDenied(io::Error),
}

impl Error {
    /// Whether the host lacks something, as opposed to the program being at fault.
    pub fn is_out_of_resources(&self) -> bool {
        self.is_out_of_host_memory() || matches!(self, Self::Memory(_) | Self::TooLarge | Self::ExecutionDenied(_))
    }

    pub fn is_out_of_host_memory(&self) -> bool {
        matches!(self, Self::OutOfMemory(_) | Self::CodeMemory { .. })
    }
}
