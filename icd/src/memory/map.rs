//! Mapping. The host gets the memory's own address, so all that is left to do is to keep count.

use std::sync::Mutex;

use ferrocl::internal::{Command, Region};

use super::{MemoryObject, buffer};
use crate::prelude::*;
use crate::queue::Request;

#[derive(Default)]
pub(crate) struct Mappings(Mutex<Vec<Mapping>>);

struct Mapping {
    region: Region,
    writes: bool,
}

/// Whether two mappings for writing may have a byte in common.
#[derive(PartialEq, Eq)]
pub(crate) enum Overlap {
    Allowed,
    Refused,
}

impl Mappings {
    pub fn count(&self) -> cl_uint {
        lock(&self.0).len() as cl_uint
    }

    pub fn map(
        &self,
        request: Request,
        kind: cl_command_type,
        region: Region,
        writes: bool,
        overlap: Overlap,
    ) -> Result<()> {
        let (pointer, command) = (region.address().cast(), Command::map(region.clone(), writes));
        self.add(Mapping { region, writes }, overlap)?;
        request.submit(kind, command).inspect_err(|_| _ = self.unmap(pointer))
    }

    fn add(&self, new: Mapping, overlap: Overlap) -> Result<()> {
        let mut mappings = lock(&self.0);
        let clashes = || new.writes && mappings.iter().any(|old| old.writes && old.region.overlaps(&new.region));
        ensure!(
            overlap == Overlap::Allowed || !clashes(),
            InvalidOperation,
            "a part of the region is mapped for writing already"
        );
        mappings.push(new);
        Ok(())
    }

    /// Of several mappings at one address, the one for writing goes first, since nothing tells them apart.
    pub fn unmap(&self, pointer: *mut c_void) -> Option<Command> {
        let mut mappings = lock(&self.0);
        let matching = mappings.iter().enumerate().filter(|(_, mapping)| mapping.region.address() == pointer.cast());
        let (index, _) = matching.max_by_key(|(_, mapping)| mapping.writes)?;
        let Mapping { region, writes } = mappings.swap_remove(index);
        // The application may release the object now, and still write through the pointer until this command's turn.
        Some(Command::unmap(region, writes))
    }
}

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
    let pointer = region.address().cast();
    object.mappings.map(request, kind, region, writes, Overlap::Refused).map(|()| pointer)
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
    let command = (object.mappings.unmap(pointer))
        .ok_or_else(|| error!(InvalidValue, "{pointer:p} is not a mapping of this memory object"))?;
    request.submit(CL_COMMAND_UNMAP_MEM_OBJECT, command)
}
