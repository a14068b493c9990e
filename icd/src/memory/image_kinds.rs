//! The C API's names for the kinds of image.

use ferrocl_runtime::{Error, Image, ImageKind};

use crate::prelude::*;

const KINDS: [(cl_mem_object_type, ImageKind); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageKind::Image1d),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::Image1dBuffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::Image1dArray),
    (CL_MEM_OBJECT_IMAGE2D, ImageKind::Image2d),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::Image2dArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageKind::Image3d),
];

pub(crate) fn kind_of(object_type: cl_mem_object_type, code: ErrorCode) -> Result<ImageKind> {
    let kind = KINDS.into_iter().find_map(|(known, kind)| (known == object_type).then_some(kind));
    kind.ok_or_else(|| Error::new(code, format_args!("{object_type:#x} is not a type of image")))
}

pub(crate) fn object_type(image: &Image) -> cl_mem_object_type {
    let object_type = KINDS.into_iter().find_map(|(known, kind)| (kind == image.layout().kind()).then_some(known));
    object_type.expect("every kind is listed")
}
