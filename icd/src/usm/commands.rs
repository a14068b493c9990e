//! The commands on unified shared memory. It has only one place to be, so hints do nothing but take their turn.

use ferrocl_runtime::Command;

use crate::abi::HostPointer;
use crate::prelude::*;
use crate::request::Request;
use crate::{memory, svm};

/// `opencl-sys` lacks it.
const CL_COMMAND_MIGRATEMEM_INTEL: cl_command_type = 0x4206;

pub(crate) fn copy(request: Request, to: HostPointer, from: HostPointer, size: usize) -> Result<()> {
    request.queue.context.require_unified_shared_memory()?;
    svm::commands::copy(request, CL_COMMAND_MEMCPY_INTEL, to, from, size)
}

pub(crate) fn fill(request: Request, to: HostPointer, pattern: Option<&[u8]>, size: usize) -> Result<()> {
    request.queue.context.require_unified_shared_memory()?;
    svm::commands::fill(request, CL_COMMAND_MEMFILL_INTEL, to, pattern, size)
}

pub(crate) fn migrate(request: Request, flags: cl_mem_migration_flags) -> Result<()> {
    request.queue.context.require_unified_shared_memory()?;
    memory::check_migration_flags(flags)?;
    request.submit(CL_COMMAND_MIGRATEMEM_INTEL, Command::NOTHING)
}

pub(crate) fn advise(request: Request, advice: cl_mem_advice_intel) -> Result<()> {
    request.queue.context.require_unified_shared_memory()?;
    ensure!(advice == 0, InvalidValue, "{advice:#x} is not advice that the device takes");
    request.submit(CL_COMMAND_MEMADVISE_INTEL, Command::NOTHING)
}
