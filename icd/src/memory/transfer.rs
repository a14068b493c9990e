//! Reading, writing, copying and filling buffers.

use ferrocl_runtime::{Command, Memory, Pitches, Region};

use super::{MemoryObject, buffer};
use crate::abi::HostPointer;
use crate::prelude::*;
use crate::request::Request;

/// One side of a rectangular transfer, in bytes, rows and slices.
#[derive(Clone, Copy)]
pub(crate) struct Rectangle {
    origin: [usize; 3],
    extent: [usize; 3],
    pitches: Pitches,
}

impl Rectangle {
    /// A pitch of zero means that there are no gaps.
    pub fn new(origin: [usize; 3], extent: [usize; 3], row: usize, slice: usize) -> Result<Self> {
        let [bytes, rows, _] = extent;
        ensure!(!extent.contains(&0), InvalidValue, "the region {extent:?} is empty");
        let row = if row == 0 { bytes } else { row };
        ensure!(row >= bytes, InvalidValue, "row pitch {row} is less than a row of {bytes} bytes");
        let least = row.checked_mul(rows).ok_or_else(|| error!(InvalidValue, "the region {extent:?} is too large"))?;
        let slice = if slice == 0 { least } else { slice };
        ensure!(slice >= least, InvalidValue, "slice pitch {slice} is less than {rows} rows of pitch {row}");
        ensure!(slice.is_multiple_of(row), InvalidValue, "slice pitch {slice} is not a multiple of row pitch {row}");
        Ok(Self { origin, extent, pitches: Pitches { row, slice } })
    }

    pub fn within(self, memory: &Memory) -> Result<Region> {
        Region::new(memory, self.origin, self.extent, self.pitches)
    }

    fn on_host(self, request: &Request, host: HostPointer) -> Result<Region> {
        let Self { origin, extent, pitches } = self;
        let size = pitches.offset_of(origin).and_then(|offset| offset.checked_add(pitches.span_of(extent)?));
        let size = size.ok_or_else(|| error!(InvalidValue, "the host's region is too large"))?;
        self.within(&host_memory(request, host, size)?)
    }
}

pub(crate) fn host_memory(request: &Request, host: HostPointer, size: usize) -> Result<Memory> {
    request.queue.context.svm.host_memory(host, size)
}

fn buffer(request: &Request, buffer: cl_mem) -> Result<Handle<MemoryObject>> {
    buffer::get_in(&request.queue.context, buffer)
}

pub(crate) fn read(request: Request, from: cl_mem, offset: usize, size: usize, to: HostPointer) -> Result<()> {
    let from = buffer(&request, from)?;
    let command =
        Command::copy(Region::linear(&from.memory, offset, size)?, Region::whole(host_memory(&request, to, size)?));
    from.flags.require_host_read()?;
    request.submit(CL_COMMAND_READ_BUFFER, command)
}

pub(crate) fn write(request: Request, to: cl_mem, offset: usize, size: usize, from: HostPointer) -> Result<()> {
    let to = buffer(&request, to)?;
    let command =
        Command::copy(Region::whole(host_memory(&request, from, size)?), Region::linear(&to.memory, offset, size)?);
    to.flags.require_host_write()?;
    request.submit(CL_COMMAND_WRITE_BUFFER, command)
}

pub(crate) fn read_rectangle(
    request: Request,
    (from, source): (cl_mem, Result<Rectangle>),
    (to, destination): (HostPointer, Result<Rectangle>),
) -> Result<()> {
    let from = buffer(&request, from)?;
    let command = Command::copy(source?.within(&from.memory)?, destination?.on_host(&request, to)?);
    from.flags.require_host_read()?;
    request.submit(CL_COMMAND_READ_BUFFER_RECT, command)
}

pub(crate) fn write_rectangle(
    request: Request,
    (to, destination): (cl_mem, Result<Rectangle>),
    (from, source): (HostPointer, Result<Rectangle>),
) -> Result<()> {
    let to = buffer(&request, to)?;
    let command = Command::copy(source?.on_host(&request, from)?, destination?.within(&to.memory)?);
    to.flags.require_host_write()?;
    request.submit(CL_COMMAND_WRITE_BUFFER_RECT, command)
}

/// Copies between two memory objects, which may share their memory.
pub(crate) fn copy_apart(request: Request, kind: cl_command_type, source: Region, destination: Region) -> Result<()> {
    ensure!(!source.overlaps(&destination), MemCopyOverlap, "the source and the destination overlap");
    request.submit(kind, Command::copy(source, destination))
}

pub(crate) fn copy(
    request: Request,
    (from, from_offset): (cl_mem, usize),
    (to, to_offset): (cl_mem, usize),
    size: usize,
) -> Result<()> {
    let (from, to) = (buffer(&request, from)?, buffer(&request, to)?);
    let (source, destination) =
        (Region::linear(&from.memory, from_offset, size)?, Region::linear(&to.memory, to_offset, size)?);
    copy_apart(request, CL_COMMAND_COPY_BUFFER, source, destination)
}

pub(crate) fn copy_rectangle(
    request: Request,
    (from, source): (cl_mem, Result<Rectangle>),
    (to, destination): (cl_mem, Result<Rectangle>),
) -> Result<()> {
    let (from, to, source, destination) = (buffer(&request, from)?, buffer(&request, to)?, source?, destination?);
    ensure!(
        from != to || source.pitches == destination.pitches,
        InvalidValue,
        "a copy within one buffer has two sets of pitches"
    );
    copy_apart(request, CL_COMMAND_COPY_BUFFER_RECT, source.within(&from.memory)?, destination.within(&to.memory)?)
}

pub(crate) fn fill(request: Request, to: cl_mem, pattern: Option<&[u8]>, offset: usize, size: usize) -> Result<()> {
    let to = buffer(&request, to)?;
    let pattern = pattern.ok_or_else(|| error!(InvalidValue, "the pattern is null"))?;
    let (command, unit) = (Command::fill(pattern, Region::linear(&to.memory, offset, size)?)?, pattern.len());
    ensure!(offset.is_multiple_of(unit), InvalidValue, "offset {offset} is not a multiple of pattern size {unit}");
    request.submit(CL_COMMAND_FILL_BUFFER, command)
}
