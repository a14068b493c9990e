//! Shared virtual memory. The device is the host, so an allocation is memory whose own address is handed out.

pub(crate) mod commands;

use ferrocl_runtime::{MEMORY_ALIGNMENT, Memory, SvmCapability};

use crate::context::{Allocation, Allocations, Context};
use crate::mappings::Mappings;
use crate::memory::flags::{Flags, KERNEL_ACCESS};
use crate::prelude::*;
use crate::support;

/// A capability's bit, and what an error calls it.
fn describe(capability: SvmCapability) -> (cl_device_svm_capabilities, &'static str) {
    match capability {
        SvmCapability::CoarseGrainBuffer => (CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, "shared virtual memory"),
        SvmCapability::FineGrainBuffer => (CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "fine-grained shared virtual memory"),
        SvmCapability::FineGrainSystem => (CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, "sharing all of the host's memory"),
        SvmCapability::Atomics => (CL_DEVICE_SVM_ATOMICS, "atomics on shared virtual memory"),
    }
}

pub(crate) fn capabilities(limits: &runtime::Limits) -> cl_device_svm_capabilities {
    limits.svm_capabilities.iter().map(|&capability| describe(capability).0).sum()
}

pub(crate) fn require(context: &Context, capability: SvmCapability) -> Result<()> {
    support::require(context.limits().has_svm(capability), describe(capability).1)
}

/// The allocations of a context, in a call that needs shared virtual memory.
pub(crate) fn allocations(context: &Context) -> Result<&Allocations> {
    require(context, SvmCapability::CoarseGrainBuffer).map(|()| &context.svm)
}

pub(crate) fn allocate(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    let context = Handle::<Context>::get(context)?;
    let allocations = allocations(&context)?;
    let known = KERNEL_ACCESS | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    ensure!(flags & !known == 0, InvalidValue, "{flags:#x} has flags that are not for shared virtual memory");
    let (access, is_fine_grained) = (Flags::new(flags & KERNEL_ACCESS)?, flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0);
    if is_fine_grained {
        require(&context, SvmCapability::FineGrainBuffer)?;
    }
    if flags & CL_MEM_SVM_ATOMICS != 0 {
        ensure!(is_fine_grained, InvalidValue, "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
        require(&context, SvmCapability::Atomics)?;
    }
    ensure!(size > 0, InvalidBufferSize, "the size is 0");
    let is_valid = alignment == 0 || MEMORY_ALIGNMENT.is_multiple_of(alignment as usize);
    ensure!(is_valid, InvalidValue, "alignment {alignment} is not a power of two up to {MEMORY_ALIGNMENT}");

    let memory = match is_fine_grained || context.limits().host_unified_memory {
        true => Memory::undefined(context.device(), size)?,
        false => Memory::undefined_in_two_views(context.device(), size)?,
    };
    if is_fine_grained {
        memory.count_as_fine_grained(flags & CL_MEM_SVM_ATOMICS != 0);
    }
    crate::memory::adopt(&context, &memory, access);
    context.device().publish_address(&memory);
    let pointer = memory.address().cast();
    allocations.add(Allocation { memory, mappings: (!is_fine_grained).then(Mappings::default), unified: None });
    Ok(pointer)
}

pub(crate) fn free(context: cl_context, pointer: *mut c_void) -> Result<()> {
    let context = Handle::<Context>::get(context)?;
    context.svm.require_start(pointer.addr())?;
    runtime::awaiting_own_callbacks(move || context.svm.remove(pointer.addr()));
    Ok(())
}
