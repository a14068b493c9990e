//! Pipes.

use ferrocl_runtime::Pipe;

use super::MemoryObject;
use super::flags::Flags;
use crate::context::Context;
use crate::prelude::*;
use crate::support;

/// What a pipe has by default, and the most that it can have.
const FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
/// Programs size their data by this. Only a pipe's capacity is a real limit.
const ACTIVE_RESERVATIONS: usize = 1024;

fn are_supported(limits: &runtime::Limits) -> bool {
    limits.has_feature("__opencl_c_pipes")
}

pub(crate) fn of(object: &MemoryObject) -> Result<&Pipe> {
    object.pipe.as_ref().ok_or_else(|| error!(InvalidMemObject, "the memory object is not a pipe"))
}

pub(crate) fn create(
    context: cl_context,
    flags: cl_mem_flags,
    packet_size: cl_uint,
    max_packets: cl_uint,
    properties: &[cl_pipe_properties],
) -> Result<Handle<MemoryObject>> {
    let context = Handle::<Context>::get(context)?;
    support::require(are_supported(context.limits()), "pipes")?;
    ensure!(flags & !FLAGS == 0, InvalidValue, "a pipe cannot have the memory flags {:#x}", flags & !FLAGS);
    ensure!(properties.is_empty(), InvalidValue, "a pipe has no properties, so their list must be null");
    let flags = Flags::new(if flags == 0 { FLAGS } else { flags })?;
    let pipe = Pipe::new(context.device(), packet_size, max_packets)?;
    let object = MemoryObject::new(context, pipe.memory.clone(), flags, &[])?;
    Handle::new(MemoryObject { pipe: Some(pipe), ..object })
}

pub(crate) fn info(pipe: cl_mem, name: cl_pipe_info) -> Result<Answer> {
    let object = Handle::<MemoryObject>::get(pipe)?;
    let pipe = of(&object)?;
    Ok(match name {
        CL_PIPE_PACKET_SIZE => Answer::uint(pipe.packet_size),
        CL_PIPE_MAX_PACKETS => Answer::uint(pipe.max_packets),
        CL_PIPE_PROPERTIES => Answer::empty(),
        _ => return Err(unknown_query(name)),
    })
}

pub(crate) fn device_info(limits: &runtime::Limits, name: cl_device_info) -> Option<Answer> {
    let limit = match name {
        CL_DEVICE_PIPE_SUPPORT => return Some(Answer::flag(are_supported(limits))),
        CL_DEVICE_MAX_PIPE_ARGS => limits.max_pipe_args,
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => ACTIVE_RESERVATIONS,
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => limits.pipe_max_packet_size,
        _ => return None,
    };
    Some(Answer::uint(if are_supported(limits) { limit as cl_uint } else { 0 }))
}
