//! Buffers and sub-buffers.

use super::flags::Flags;
use super::{MemoryObject, allocate};
use crate::abi::HostPointer;
use crate::context::{Context, property_pairs};
use crate::prelude::*;

/// A buffer or sub-buffer, where no other kind of memory object will do.
pub(crate) fn get(buffer: cl_mem) -> Result<Handle<MemoryObject>> {
    let object = Handle::<MemoryObject>::get(buffer)?;
    ensure!(object.image.is_none(), InvalidMemObject, "the memory object is an image, not a buffer");
    ensure!(object.pipe.is_none(), InvalidMemObject, "the memory object is a pipe, not a buffer");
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
    let has_device_address = asks_for_device_address(&context, properties)?;
    let memory = allocate(&context, flags, size, host, ErrorCode::InvalidBufferSize)?;
    if has_device_address {
        context.device().publish_address(&memory);
    }
    let buffer = MemoryObject::new(context, memory, flags, &[])?;
    Handle::new(MemoryObject { properties: properties.to_vec(), has_device_address, ..buffer })
}

/// Checks a buffer's properties, of which that is the only one.
fn asks_for_device_address(context: &Context, properties: &[cl_mem_properties]) -> Result<bool> {
    let mut asks = false;
    for &[name, value] in
        property_pairs(properties).ok_or_else(|| error!(InvalidProperty, "a property is given twice"))?
    {
        ensure!(
            name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT,
            InvalidProperty,
            "{name:#x} is not a supported property of buffers"
        );
        context.require_device_addresses()?;
        ensure!(value <= CL_TRUE.into(), InvalidProperty, "{value} is neither CL_TRUE nor CL_FALSE");
        asks = value != 0;
    }
    Ok(asks)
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
    Handle::new(MemoryObject { has_device_address: parent.has_device_address, parent: Some(parent), ..sub_buffer })
}
