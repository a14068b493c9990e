//! Mapping. The host gets the memory's own address, or that of a copy if the profile has no unified memory.

use ferrocl_runtime::Region;

use super::{MemoryObject, buffer, is_apart_from_host};
use crate::mappings::Overlap;
use crate::prelude::*;
use crate::request::Request;

/// Checks map flags, and says whether they let the host write.
pub(crate) fn writes(flags: cl_map_flags) -> Result<bool> {
    let is_valid = flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION;
    ensure!(is_valid, InvalidValue, "{flags:#x} is not a valid combination of map flags");
    Ok(flags & !CL_MAP_READ != 0)
}

pub(crate) fn map(
    request: Request,
    kind: cl_command_type,
    object: &MemoryObject,
    flags: cl_map_flags,
    region: Region,
) -> Result<*mut c_void> {
    let writes = writes(flags)?;
    if flags & CL_MAP_READ != 0 {
        object.flags.require_host_read()?;
    }
    if writes {
        object.flags.require_host_write()?;
    }
    if is_apart_from_host(&object.context, &object.memory) {
        object.memory.map_into_a_copy()?;
    }
    let pointer = region.host_address().cast();
    object.mappings.map(region, writes, Overlap::Refused, |command| request.submit(kind, command)).map(|()| pointer)
}

pub(crate) fn map_buffer(
    request: Request,
    buffer: cl_mem,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
) -> Result<*mut c_void> {
    let buffer = buffer::get_in(&request.queue.context, buffer)?;
    ensure!(size > 0, InvalidValue, "the size is 0");
    map(request, CL_COMMAND_MAP_BUFFER, &buffer, flags, Region::linear(&buffer.memory, offset, size)?)
}

pub(crate) fn unmap(request: Request, object: cl_mem, pointer: *mut c_void) -> Result<()> {
    let object = MemoryObject::for_request(&request, object)?;
    let offset = pointer.addr().wrapping_sub(object.memory.host_address().addr());
    let command = (object.mappings.unmap(object.memory.address().wrapping_add(offset).cast()))
        .ok_or_else(|| error!(InvalidValue, "{pointer:p} is not a mapping of this memory object"))?;
    request.submit(CL_COMMAND_UNMAP_MEM_OBJECT, command)
}
