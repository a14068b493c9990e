//! Reading, writing, copying, filling and mapping images.

use ferrocl_runtime::{Command, ImageKind, Layout, Pitches, Region};

use crate::abi::HostPointer;
use crate::memory::transfer::{copy_apart, host_memory};
use crate::memory::{MemoryObject, buffer, map};
use crate::prelude::*;
use crate::request::Request;

/// A box of an image's elements, as the application names it.
pub(crate) struct Part {
    pub image: cl_mem,
    pub origin: Result<[usize; 3]>,
    pub region: Result<[usize; 3]>,
}

/// A [`Part`] that has been checked.
struct Elements {
    object: Handle<MemoryObject>,
    layout: Layout,
    extent: [usize; 3],
    region: Region,
}

impl Part {
    fn check(self, request: &Request) -> Result<Elements> {
        request.queue.context.require_images()?;
        let object = MemoryObject::for_request(request, self.image)?;
        let image = super::of(&object)?;
        let layout = *image.layout();
        // The C API counts the layers of a 1D array along the second axis.
        let axes = |[x, y, z]: [usize; 3]| if layout.kind() == ImageKind::Image1dArray { [x, z, y] } else { [x, y, z] };
        let (origin, extent) = (axes(self.origin?), axes(self.region?));
        let region = image.region(origin, extent)?;
        Ok(Elements { object, layout, extent, region })
    }
}

impl Elements {
    /// The same box in the application's memory.
    fn on_host(&self, request: &Request, host: HostPointer, given: Pitches) -> Result<Region> {
        ensure!(self.layout.has_slices() || given.slice == 0, InvalidValue, "a 1D or 2D image takes no slice pitch");
        let (extent, pitches) = (self.layout.in_bytes(self.extent), self.layout.host_pitches(self.extent, given));
        ensure!(pitches.row >= extent[0], InvalidValue, "row pitch {} is less than {} bytes", pitches.row, extent[0]);
        let size = pitches.span_of(extent).ok_or_else(|| error!(InvalidValue, "the host's region is too large"))?;
        Region::new(&host_memory(request, host, size)?, [0; 3], extent, pitches)
    }

    /// The same elements, with no gaps, at `offset` in a buffer.
    fn in_buffer(&self, request: &Request, buffer: cl_mem, offset: usize) -> Result<Region> {
        let buffer = buffer::get_in(&request.queue.context, buffer)?;
        let is_parent = self.layout.kind() == ImageKind::Image1dBuffer && self.object.parent.as_ref() == Some(&buffer);
        ensure!(!is_parent, InvalidMemObject, "the image was made from this same buffer");
        Region::linear(&buffer.memory, offset, self.layout.in_bytes(self.extent).iter().product())
    }
}

pub(crate) fn read(request: Request, from: Part, to: HostPointer, [row, slice]: [usize; 2]) -> Result<()> {
    let from = from.check(&request)?;
    let destination = from.on_host(&request, to, Pitches { row, slice })?;
    from.object.flags.require_host_read()?;
    request.submit(CL_COMMAND_READ_IMAGE, Command::copy(from.region, destination))
}

pub(crate) fn write(request: Request, to: Part, from: HostPointer, [row, slice]: [usize; 2]) -> Result<()> {
    let to = to.check(&request)?;
    let source = to.on_host(&request, from, Pitches { row, slice })?;
    to.object.flags.require_host_write()?;
    request.submit(CL_COMMAND_WRITE_IMAGE, Command::copy(source, to.region))
}

pub(crate) fn copy(request: Request, from: Part, to: Part) -> Result<()> {
    let (from, to) = (from.check(&request)?, to.check(&request)?);
    ensure!(from.layout.format() == to.layout.format(), ImageFormatMismatch, "the two images have different formats");
    copy_apart(request, CL_COMMAND_COPY_IMAGE, from.region, to.region)
}

pub(crate) fn copy_to_buffer(request: Request, from: Part, to: cl_mem, offset: usize) -> Result<()> {
    let from = from.check(&request)?;
    let destination = from.in_buffer(&request, to, offset)?;
    copy_apart(request, CL_COMMAND_COPY_IMAGE_TO_BUFFER, from.region, destination)
}

pub(crate) fn copy_from_buffer(request: Request, to: Part, from: cl_mem, offset: usize) -> Result<()> {
    let to = to.check(&request)?;
    let source = to.in_buffer(&request, from, offset)?;
    copy_apart(request, CL_COMMAND_COPY_BUFFER_TO_IMAGE, source, to.region)
}

/// `color` gives so many bytes of the color, since a depth has only one component.
pub(crate) fn fill<'a>(request: Request, to: Part, color: impl FnOnce(usize) -> Option<&'a [u8]>) -> Result<()> {
    let to = to.check(&request)?;
    let size = if to.layout.format().is_depth() { size_of::<f32>() } else { size_of::<[f32; 4]>() };
    let (components, _) = color(size).ok_or_else(|| error!(InvalidValue, "the color is null"))?.as_chunks();
    let color = std::array::from_fn(|index| components.get(index).copied().map_or(0, u32::from_ne_bytes));
    let element = runtime::with_default_float_environment(|| to.layout.format().encode(color));
    request.submit(CL_COMMAND_FILL_IMAGE, Command::fill(&element, to.region)?)
}

pub(crate) fn map(
    request: Request,
    part: Part,
    flags: cl_map_flags,
    [row_pitch, slice_pitch]: [Out<usize>; 2],
) -> Result<*mut c_void> {
    let Elements { object, layout, region, .. } = part.check(&request)?;
    ensure!(row_pitch.is_wanted(), InvalidValue, "the place for the row pitch is null");
    ensure!(slice_pitch.is_wanted() || !layout.has_slices(), InvalidValue, "the place for the slice pitch is null");
    let pointer = map::map(request, CL_COMMAND_MAP_IMAGE, &object, flags, region)?;
    row_pitch.set(layout.pitches().row);
    slice_pitch.set(layout.reported_slice_pitch());
    Ok(pointer)
}
