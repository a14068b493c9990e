//! Images: creating them, and asking about them.

pub(crate) mod transfer;

use ferrocl_runtime::Error;
use ferrocl_runtime::{Access, Argument, Format, Image, ImageKind, Layout, Pitches};

use crate::abi::HostPointer;
use crate::context::Context;
use crate::memory::flags::Flags;
use crate::memory::image_kinds::kind_of;
use crate::memory::{MemoryObject, allocate};
use crate::prelude::*;

/// The image that a memory object is.
pub(crate) fn of(object: &MemoryObject) -> Result<&Image> {
    let other = if object.pipe.is_some() { "pipe" } else { "buffer" };
    object.image.as_ref().ok_or_else(|| error!(InvalidMemObject, "the memory object is a {other}, not an image"))
}

/// The same error under another code, if it has the code `from`.
fn recode(from: ErrorCode, to: ErrorCode) -> impl Fn(Error) -> Error {
    move |error| if error.code() == from { Error::new(to, error) } else { error }
}

fn layout_of(context: &Context, format: Option<cl_image_format>, description: &cl_image_desc) -> Result<Layout> {
    let format = format.ok_or_else(|| error!(InvalidImageFormatDescriptor, "the format is null"))?;
    let format = Format::new(format.image_channel_order, format.image_channel_data_type)?;
    let kind = kind_of(description.image_type, ErrorCode::InvalidImageDescriptor)?;
    let is_plain = description.num_mip_levels == 0 && description.num_samples == 0;
    ensure!(is_plain, InvalidImageDescriptor, "the numbers of mip levels and of samples must be 0");
    let &cl_image_desc { image_width: width, image_height: height, image_array_size: layers, .. } = description;
    let extent = match kind {
        ImageKind::Image1d | ImageKind::Image1dBuffer => [width, 1, 1],
        ImageKind::Image1dArray => [width, 1, layers],
        ImageKind::Image2d | ImageKind::Image2dDepth => [width, height, 1],
        ImageKind::Image2dArray | ImageKind::Image2dArrayDepth => [width, height, layers],
        ImageKind::Image3d => [width, height, description.image_depth],
    };
    let pitches = Pitches { row: description.image_row_pitch, slice: description.image_slice_pitch };
    Layout::new(kind, format, extent, context.limits())?.with_pitches(pitches)
}

pub(crate) fn create(
    context: cl_context,
    properties: &[cl_mem_properties],
    flags: cl_mem_flags,
    format: Option<cl_image_format>,
    description: Option<cl_image_desc>,
    host: HostPointer,
) -> Result<Handle<MemoryObject>> {
    let context = Context::with_images(context)?;
    let own_flags = Flags::new(flags)?;
    let description = description.ok_or_else(|| error!(InvalidImageDescriptor, "the descriptor is null"))?;
    let layout = layout_of(&context, format, &description)?;
    own_flags.check_host_pointer(host)?;

    let parent = parent_of(&context, &layout, description.buffer)?;
    let (flags, memory) = if let Some(parent) = &parent {
        let memory = parent.memory.slice(0, layout.size());
        (parent.flags.derive(flags)?, memory.map_err(recode(ErrorCode::InvalidValue, ErrorCode::InvalidImageSize))?)
    } else {
        let has_pitch = description.image_row_pitch != 0 || layout.has_slices() && description.image_slice_pitch != 0;
        ensure!(!has_pitch || !host.is_null(), InvalidImageDescriptor, "without a host pointer, the pitches must be 0");
        let memory = allocate(&context, own_flags, layout.size(), host, ErrorCode::InvalidImageSize);
        (own_flags, memory.map_err(recode(ErrorCode::InvalidBufferSize, ErrorCode::MemObjectAllocationFailure))?)
    };
    let mut object = MemoryObject::new(context, memory, flags, properties)?;
    object.image = Some(Image::new(layout, object.memory.clone())?);
    object.parent = parent;
    Handle::new(object)
}

/// The buffer or image whose memory a new image is to share, if any.
fn parent_of(context: &Context, layout: &Layout, parent: cl_mem) -> Result<Option<Handle<MemoryObject>>> {
    let kind = layout.kind();
    if parent.is_null() && kind != ImageKind::Image1dBuffer {
        return Ok(None);
    }
    let parent = Handle::<MemoryObject>::get_or(parent, ErrorCode::InvalidImageDescriptor)?;
    context.require_same(&parent.context, "memory object")?;
    ensure!(parent.pipe.is_none(), InvalidImageDescriptor, "an image cannot share a pipe's memory");
    match (kind, &parent.image) {
        (ImageKind::Image2d, None) => {
            let is_supported = context.limits().has_extension("cl_khr_image2d_from_buffer");
            crate::support::require(is_supported, "2D images made from buffers")?;
        }
        (ImageKind::Image1dBuffer, None) => {}
        (ImageKind::Image2d, Some(image)) => {
            let can_view = layout.format().can_view(image.layout().format());
            ensure!(
                can_view,
                InvalidImageFormatDescriptor,
                "an image made from another must have its format, but for sRGB and depth"
            );
            ensure!(
                layout.has_shape_of(image.layout()),
                InvalidImageDescriptor,
                "an image made from another must have its shape"
            );
        }
        _ => return Err(error!(InvalidImageDescriptor, "this type of image cannot share that object's memory")),
    }
    Ok(Some(parent))
}

/// `clCreateImage2D` and `clCreateImage3D`, which have no descriptor to blame for a bad pitch.
pub(crate) fn create_without_descriptor(
    context: cl_context,
    flags: cl_mem_flags,
    format: Option<cl_image_format>,
    (image_type, [image_width, image_height, image_depth]): (cl_mem_object_type, [usize; 3]),
    [image_row_pitch, image_slice_pitch]: [usize; 2],
    host: HostPointer,
) -> Result<Handle<MemoryObject>> {
    let description = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    };
    let image = create(context, &[], flags, format, Some(description), host)
        .map_err(recode(ErrorCode::InvalidImageDescriptor, ErrorCode::InvalidImageSize))?;
    ensure!(image_type == CL_MEM_OBJECT_IMAGE2D || image_depth > 1, InvalidImageSize, "the depth must be more than 1");
    Ok(image)
}

pub(crate) fn argument(context: &Context, image: cl_mem, access: Access) -> Result<Argument> {
    let object = Handle::<MemoryObject>::get(image)?;
    context.require_same(&object.context, "image")?;
    let is_allowed = match access {
        Access::ReadOnly => object.flags.kernel_reads(),
        Access::WriteOnly => object.flags.kernel_writes(),
        Access::ReadWrite => object.flags.kernel_reads() && object.flags.kernel_writes(),
    };
    ensure!(is_allowed, InvalidArgValue, "the image's flags forbid the access that the parameter is declared with");
    Ok(Argument::Image(of(&object)?.downgrade()))
}

fn to_api(format: Format) -> cl_image_format {
    cl_image_format {
        image_channel_order: format.order() as cl_channel_order,
        image_channel_data_type: format.channel_type() as cl_channel_type,
    }
}

pub(crate) fn supported_formats(
    context: cl_context,
    flags: cl_mem_flags,
    object_type: cl_mem_object_type,
    formats: OutList<cl_image_format>,
    count: Out<cl_uint>,
) -> Result<()> {
    let context = Handle::<Context>::get(context)?;
    Flags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let kind = kind_of(object_type, ErrorCode::InvalidValue)?;
    formats.require_room(1)?;
    let has = |feature| context.limits().has_feature(feature);
    let is_written = flags & (CL_MEM_WRITE_ONLY | CL_MEM_READ_WRITE | CL_MEM_KERNEL_READ_AND_WRITE) != 0;
    let is_supported = has("__opencl_c_images")
        && (flags & CL_MEM_KERNEL_READ_AND_WRITE == 0 || has("__opencl_c_read_write_images"))
        && (kind != ImageKind::Image3d || !is_written || has("__opencl_c_3d_image_writes"));
    let suits = |format: &Format| is_supported && format.suits(kind, context.limits());
    let supported = Vec::from_iter(Format::all().filter(suits).map(to_api));
    count.set(supported.len() as cl_uint);
    formats.fill(supported);
    Ok(())
}

pub(crate) fn info(image: cl_mem, name: cl_image_info) -> Result<Answer> {
    use ImageKind::{Image1dArray, Image2d, Image2dArray, Image3d};
    let object = Handle::<MemoryObject>::get(image)?;
    let layout = of(&object)?.layout();
    let (format, [width, height, depth]) = (layout.format(), layout.extent());
    let only_for = |kinds: &[ImageKind], size| Answer::size(if kinds.contains(&layout.kind()) { size } else { 0 });
    Ok(match name {
        CL_IMAGE_FORMAT => Answer::array(&[format.order() as cl_uint, format.channel_type() as cl_uint]),
        CL_IMAGE_ELEMENT_SIZE => Answer::size(format.element_size()),
        CL_IMAGE_ROW_PITCH => Answer::size(layout.pitches().row),
        CL_IMAGE_SLICE_PITCH => Answer::size(layout.reported_slice_pitch()),
        CL_IMAGE_WIDTH => Answer::size(width),
        CL_IMAGE_HEIGHT => only_for(&[Image2d, Image2dArray, Image3d], height),
        CL_IMAGE_DEPTH => only_for(&[Image3d], depth),
        CL_IMAGE_ARRAY_SIZE => only_for(&[Image1dArray, Image2dArray], depth),
        CL_IMAGE_BUFFER => Answer::handle(object.parent.as_ref()),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Answer::uint(0),
        _ => return Err(unknown_query(name)),
    })
}
