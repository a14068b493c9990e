//! Buffers and sub-buffers.

use super::flags::Flags;
use super::{MemoryObject, allocate};
use crate::abi::HostPointer;
use crate::context::Context;
use crate::prelude::*;

/// A buffer or sub-buffer, where no other kind of memory object will do.
pub(crate) fn get(buffer: cl_mem) -> Result<Handle<MemoryObject>> {
    let object = Handle::<MemoryObject>::get(buffer)?;
    ensure!(object.image.is_none(), InvalidMemObject, "the memory object is an image, not a buffer");
    Ok(object)
}

/// A buffer or sub-buffer that may be used in `context`.
pub(crate) fn get_in(context: &Context, buffer: cl_mem) -> Result<Handle<MemoryObject>> {
    let buffer = get(buffer)?;
    context.require_same(&buffer.context, "buffer")?;
    Ok(buffer)
}

pub(crate) fn create(
    context: cl_context,
    properties: &[cl_mem_properties],
    flags: cl_mem_flags,
    size: usize,
    host: HostPointer,
) -> Result<Handle<MemoryObject>> {
    let context = Handle::<Context>::get(context)?;
    let flags = Flags::new(flags)?;
    ensure!(size > 0, InvalidBufferSize, "the size is 0");
    let memory = allocate(&context, flags, size, host)?;
    Handle::new(MemoryObject::new(context, memory, flags, properties)?)
}

/// `region` is `None` if the application asked for some other type of sub-buffer than a region.
pub(crate) fn create_sub_buffer(
    parent: cl_mem,
    flags: cl_mem_flags,
    region: Option<Option<cl_buffer_region>>,
) -> Result<Handle<MemoryObject>> {
    let parent = get(parent)?;
    ensure!(parent.parent.is_none(), InvalidMemObject, "the buffer is itself a sub-buffer");
    let flags = parent.flags.derive(flags)?;
    let region = region.ok_or_else(|| error!(InvalidValue, "the type is not CL_BUFFER_CREATE_TYPE_REGION"))?;
    let cl_buffer_region { origin, size } = region.ok_or_else(|| error!(InvalidValue, "the region is null"))?;
    ensure!(size > 0, InvalidBufferSize, "the size is 0");
    let memory = parent.memory.slice(origin, size)?;
    let unit = parent.context.limits().mem_base_addr_align / 8;
    ensure!(origin.is_multiple_of(unit), MisalignedSubBufferOffset, "origin {origin} is not a multiple of {unit}");
    let sub_buffer = MemoryObject::new(parent.context.clone(), memory, flags, &[])?;
    Handle::new(MemoryObject { parent: Some(parent), ..sub_buffer })
}
