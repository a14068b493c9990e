//! Intel's unified shared memory: shared virtual memory that is never mapped, and that knows whom it was made for.

pub(crate) mod commands;

use std::ptr;
use std::sync::atomic::Ordering;

use ferrocl_runtime::{Limits, MEMORY_ALIGNMENT, Memory, SvmCapability};

use crate::context::{Allocation, Context, Unified, property_pairs};
use crate::device::Device;
use crate::memory::flags::Flags;
use crate::prelude::*;

type Capabilities = cl_device_unified_shared_memory_capabilities_intel;

const EXCLUSIVE_ACCESS: Capabilities =
    CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
const PLACEMENTS: cl_mem_alloc_flags_intel =
    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

/// Those of memory that the host may touch too, which is as finely shared as the profile's virtual memory is.
fn shared_capabilities(limits: &Limits) -> Capabilities {
    let bit = |capability, bit| if limits.has_svm(capability) { bit } else { 0 };
    EXCLUSIVE_ACCESS
        | bit(SvmCapability::FineGrainBuffer, CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL)
        | bit(SvmCapability::Atomics, CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL)
}

pub(crate) fn device_info(device: &Handle<Device>, name: cl_device_info) -> Option<Answer> {
    let limits = Some(device.inner.limits()).filter(|limits| limits.unified_shared_memory)?;
    Some(Answer::ulong(match name {
        CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL => EXCLUSIVE_ACCESS,
        CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL if !limits.has_svm(SvmCapability::FineGrainSystem) => 0,
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => shared_capabilities(limits),
        _ => return None,
    }))
}

fn flags_of(
    kind: cl_unified_shared_memory_type_intel,
    properties: &[cl_mem_properties_intel],
) -> Result<cl_mem_alloc_flags_intel> {
    let mut flags = 0;
    for &[name, value] in
        property_pairs(properties).ok_or_else(|| error!(InvalidProperty, "a property is given twice"))?
    {
        ensure!(name == CL_MEM_ALLOC_FLAGS_INTEL, InvalidProperty, "{name:#x} is not a property of an allocation");
        flags = value;
    }
    let unknown = flags & !(PLACEMENTS | CL_MEM_ALLOC_WRITE_COMBINED_INTEL);
    ensure!(unknown == 0, InvalidProperty, "{unknown:#x} are not flags of an allocation");
    let placement = flags & PLACEMENTS;
    ensure!(placement != PLACEMENTS, InvalidProperty, "the two initial placements exclude each other");
    let is_shared = kind == CL_MEM_TYPE_SHARED_INTEL;
    ensure!(placement == 0 || is_shared, InvalidProperty, "only a shared allocation has an initial placement");
    Ok(flags)
}

pub(crate) fn allocate(
    context: cl_context,
    kind: cl_unified_shared_memory_type_intel,
    device: cl_device_id,
    properties: &[cl_mem_properties_intel],
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    let context = Handle::<Context>::get(context)?;
    context.require_unified_shared_memory()?;
    let is_for_device = kind == CL_MEM_TYPE_DEVICE_INTEL;
    let device = (is_for_device || !device.is_null()).then(|| context.devices.member(device)).transpose()?;
    let is_valid = alignment == 0 || MEMORY_ALIGNMENT.is_multiple_of(alignment as usize);
    ensure!(is_valid, InvalidValue, "alignment {alignment} is not a power of two up to {MEMORY_ALIGNMENT}");
    let flags = flags_of(kind, properties)?;
    ensure!(size > 0, InvalidBufferSize, "the size is 0");

    let memory = Memory::undefined(context.device(), size).map_err(|cause| match cause.code() {
        ErrorCode::MemObjectAllocationFailure => error!(OutOfResources, "{cause}"),
        _ => cause,
    })?;
    // No check sees what the host does through a pointer.
    if !is_for_device {
        memory.count_as_written();
        if context.limits().has_svm(SvmCapability::FineGrainBuffer) {
            memory.count_as_fine_grained(context.limits().has_svm(SvmCapability::Atomics));
        }
    }
    crate::memory::adopt(&context, &memory, Flags::new(CL_MEM_READ_WRITE)?);
    context.device().publish_address(&memory);
    let pointer = memory.address().cast();
    context.svm.add(Allocation { memory, mappings: None, unified: Some(Unified { kind, device, flags }) });
    Ok(pointer)
}

/// Takes an allocation out of the context. Null stands for none.
fn remove(context: &Context, pointer: *mut c_void) -> Result<Option<Memory>> {
    context.require_unified_shared_memory()?;
    if pointer.is_null() {
        return Ok(None);
    }
    let starts_here = |found: &Allocation| found.unified.is_some() && found.offset_of(pointer.addr()) == 0;
    let allocation = context.svm.find(pointer.addr()).filter(|found| starts_here(found)).ok_or_else(|| {
        error!(InvalidValue, "{pointer:p} is not a live allocation of unified shared memory in this context")
    })?;
    context.svm.remove(pointer.addr());
    Ok(Some(allocation.memory.clone()))
}

pub(crate) fn free(context: cl_context, pointer: *mut c_void) -> Result<()> {
    let context = Handle::<Context>::get(context)?;
    runtime::awaiting_own_callbacks(move || remove(&context, pointer).map(drop))
}

pub(crate) fn free_after_use(context: cl_context, pointer: *mut c_void) -> Result<()> {
    let context = Handle::<Context>::get(context)?;
    let Some(memory) = remove(&context, pointer)? else { return Ok(()) };
    runtime::awaiting_own_callbacks(move || {
        if context.has_indirect_access.load(Ordering::Relaxed) {
            context.backlog.finish();
        }
        context.backlog.finish_users_of(context.device(), memory);
    });
    Ok(())
}

pub(crate) fn info(context: cl_context, pointer: *const c_void, name: cl_mem_info_intel) -> Result<Answer> {
    let context = Handle::<Context>::get(context)?;
    context.require_unified_shared_memory()?;
    let allocation =
        context.svm.find(pointer.addr()).filter(|found| found.offset_of(pointer.addr()) < found.memory.size());
    let unknown = Unified { kind: CL_MEM_TYPE_UNKNOWN_INTEL, device: None, flags: 0 };
    let (start, size, unified) = match allocation.as_deref() {
        Some(Allocation { memory, unified: Some(unified), .. }) => (memory.address(), memory.size(), unified),
        _ => (ptr::null_mut(), 0, &unknown),
    };
    Ok(match name {
        CL_MEM_ALLOC_TYPE_INTEL => Answer::uint(unified.kind),
        CL_MEM_ALLOC_BASE_PTR_INTEL => Answer::pointer(start.cast()),
        CL_MEM_ALLOC_SIZE_INTEL => Answer::size(size),
        CL_MEM_ALLOC_DEVICE_INTEL => Answer::handle(unified.device.as_ref()),
        _ if cl_mem_properties_intel::from(name) == CL_MEM_ALLOC_FLAGS_INTEL => Answer::ulong(unified.flags),
        _ => return Err(unknown_query(name)),
    })
}
