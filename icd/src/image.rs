//! Images and samplers, which the device does not advertise.

use crate::context::Context;
use crate::handle::Object;
use crate::memory::flags::Flags;
use crate::prelude::*;

pub(crate) fn supported_formats(
    context: cl_context,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    formats: OutList<cl_image_format>,
    count: Out<cl_uint>,
) -> Result<()> {
    Handle::<Context>::get(context)?;
    Flags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let is_image = (CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&kind);
    ensure!(is_image, InvalidValue, "{kind:#x} is not a type of image");
    formats.require_room(1)?;
    count.set(0);
    Ok(())
}

pub(crate) fn no_images<T: Object>(object: *mut c_void) -> Result<*mut c_void> {
    crate::absent::feature::<T>(object, "images")
}

pub(crate) fn no_image() -> Result<Answer> {
    Err(error!(InvalidMemObject, "there are no images"))
}

pub(crate) fn no_sampler() -> Result<Answer> {
    Err(error!(InvalidSampler, "there are no samplers"))
}
