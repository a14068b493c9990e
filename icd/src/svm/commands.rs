//! The commands on shared virtual memory. Those on an allocation go through its `Memory`, so that checks see them.

use std::sync::Arc;

use ferrocl_runtime::{Command, Region, SvmCapability};

use super::allocations;
use crate::abi::{FreeCallback, HostPointer};
use crate::context::{Allocation, Context};
use crate::mappings::Overlap;
use crate::memory::{self, map, transfer};
use crate::prelude::*;
use crate::request::Request;

/// The allocation that `pointer` is in, or `None` if it is in other memory that the device shares.
fn shared(context: &Context, pointer: usize) -> Result<Option<Arc<Allocation>>> {
    let allocation = allocations(context)?.find(pointer);
    ensure!(pointer != 0, InvalidValue, "the pointer is null");
    ensure!(
        allocation.is_some() || context.limits().has_svm(SvmCapability::FineGrainSystem),
        InvalidValue,
        "{pointer:#x} is not in a shared allocation, and the device shares no other memory"
    );
    Ok(allocation)
}

fn region(allocation: Option<Arc<Allocation>>, pointer: HostPointer, size: usize) -> Result<Region> {
    match allocation {
        Some(allocation) => allocation.region(pointer.address(), size),
        None => pointer.memory(size).map(Region::whole),
    }
}

pub(crate) fn copy(
    request: Request,
    kind: cl_command_type,
    to: HostPointer,
    from: HostPointer,
    size: usize,
) -> Result<()> {
    let allocations = allocations(&request.queue.context)?;
    let [source, destination] = [from, to].map(|pointer| region(allocations.find(pointer.address()), pointer, size));
    transfer::copy_apart(request, kind, source?, destination?)
}

pub(crate) fn fill(
    request: Request,
    kind: cl_command_type,
    to: HostPointer,
    pattern: Option<&[u8]>,
    size: usize,
) -> Result<()> {
    let address = to.address();
    let destination = region(shared(&request.queue.context, address)?, to, size)?;
    let pattern = pattern.ok_or_else(|| error!(InvalidValue, "the pattern is null"))?;
    let (command, unit) = (Command::fill(pattern, destination)?, pattern.len());
    ensure!(address.is_multiple_of(unit), InvalidValue, "{address:#x} is not aligned to pattern size {unit}");
    request.submit(kind, command)
}

pub(crate) fn map(request: Request, flags: cl_map_flags, pointer: *mut c_void, size: usize) -> Result<()> {
    let (allocation, writes) = (shared(&request.queue.context, pointer.addr())?, map::writes(flags)?);
    ensure!(size > 0, InvalidValue, "the size is 0");
    let region = allocation.as_ref().map(|allocation| allocation.region(pointer.addr(), size)).transpose()?;
    match allocation.as_ref().and_then(|allocation| allocation.mappings.as_ref()).zip(region) {
        Some((mappings, region)) => {
            mappings.map(region, writes, Overlap::Allowed, |command| request.submit(CL_COMMAND_SVM_MAP, command))
        }
        None => request.submit(CL_COMMAND_SVM_MAP, Command::NOTHING),
    }
}

/// Unlike with a buffer, it is no error if the pointer is not mapped.
pub(crate) fn unmap(request: Request, pointer: *mut c_void) -> Result<()> {
    let allocation = shared(&request.queue.context, pointer.addr())?;
    let command = allocation.and_then(|allocation| allocation.mappings.as_ref()?.unmap(pointer));
    request.submit(CL_COMMAND_SVM_UNMAP, command.unwrap_or(Command::NOTHING))
}

pub(crate) fn migrate(
    request: Request,
    pointers: List<*const c_void>,
    sizes: Option<&[usize]>,
    flags: cl_mem_migration_flags,
) -> Result<()> {
    let context = &request.queue.context;
    allocations(context)?;
    for (index, pointer) in pointers.required("list of pointers")?.iter().enumerate() {
        let allocation = shared(context, pointer.addr())?;
        if let Some(size @ 1..) = sizes.map(|sizes| sizes[index]) {
            let allocation = allocation.ok_or_else(|| error!(InvalidValue, "{:p} is not from clSVMAlloc", *pointer))?;
            allocation.region(pointer.addr(), size)?;
        }
    }
    memory::check_migration_flags(flags)?;
    request.submit(CL_COMMAND_SVM_MIGRATE_MEM, Command::NOTHING)
}

pub(crate) fn free(request: Request, pointers: List<*mut c_void>, callback: Option<FreeCallback>) -> Result<()> {
    let queue = request.queue.clone();
    let allocations = allocations(&queue.context)?;
    let pointers = pointers.optional("list of pointers", ErrorCode::InvalidValue)?;
    let mut pointers = Vec::from_iter(pointers.iter().map(|pointer| pointer.expose_provenance()));
    if callback.is_none() {
        pointers.iter().try_for_each(|&pointer| allocations.require_start(pointer))?;
    }
    let free = move || match callback {
        Some(callback) => callback.call(queue.raw(), &mut pointers),
        None => pointers.into_iter().for_each(|pointer| queue.context.svm.remove(pointer)),
    };
    request.submit(CL_COMMAND_SVM_FREE, Command::free(free))
}
