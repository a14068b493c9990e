//! Images and samplers.

mod blocks;
mod depth;
mod formats;
mod host;
mod sampling;
mod srgb;

use std::ptr::{null, null_mut};

use ferrocl_tests::opencl_sys::*;
use ferrocl_tests::{Client, Memory, Owned, Plain, cl, made};

/// A type of image, with the size that the tests give it.
#[derive(Clone, Copy, Debug)]
struct Shape {
    name: &'static str,
    object_type: cl_mem_object_type,
    /// How many axes are sampled. An array's layers lie along the next.
    dimensions: usize,
    size: [usize; 3],
}

const LINE: Shape = Shape { name: "image1d_t", object_type: CL_MEM_OBJECT_IMAGE1D, dimensions: 1, size: [8, 1, 1] };
const LINES: Shape =
    Shape { name: "image1d_array_t", object_type: CL_MEM_OBJECT_IMAGE1D_ARRAY, dimensions: 1, size: [8, 3, 1] };
const PLANE: Shape = Shape { name: "image2d_t", object_type: CL_MEM_OBJECT_IMAGE2D, dimensions: 2, size: [8, 5, 1] };
const PLANES: Shape =
    Shape { name: "image2d_array_t", object_type: CL_MEM_OBJECT_IMAGE2D_ARRAY, dimensions: 2, size: [8, 5, 3] };
const VOLUME: Shape = Shape { name: "image3d_t", object_type: CL_MEM_OBJECT_IMAGE3D, dimensions: 3, size: [8, 5, 3] };
const SHAPES: [Shape; 5] = [LINE, LINES, PLANE, PLANES, VOLUME];

const fn format(image_channel_order: cl_channel_order, image_channel_data_type: cl_channel_type) -> cl_image_format {
    cl_image_format { image_channel_order, image_channel_data_type }
}

impl Shape {
    fn description(&self) -> cl_image_desc {
        let [image_width, image_height, image_depth] = self.size;
        cl_image_desc {
            image_type: self.object_type,
            image_width,
            image_height,
            image_depth,
            image_array_size: if self.dimensions == 1 { image_height } else { image_depth },
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        }
    }

    fn length(&self) -> usize {
        self.size.iter().product()
    }

    fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.size[1] + y) * self.size[0] + x
    }

    /// The components of a vector of four that are this shape's coordinates.
    fn swizzle(&self) -> &'static str {
        match self.size {
            [_, 1, 1] => "x",
            [_, _, 1] => "xy",
            _ => "xyzw",
        }
    }
}

fn try_image<T>(
    client: &Client,
    flags: cl_mem_flags,
    format: cl_image_format,
    description: cl_image_desc,
    host: *const T,
) -> Result<Memory, cl_int> {
    let host = host.cast_mut().cast();
    made(|code| cl!(clCreateImage(*client.context, flags, &format, &description, host, code))).map(Owned::memory)
}

fn image_of<T: Plain>(client: &Client, format: cl_image_format, shape: Shape, contents: &[T]) -> Memory {
    try_image(client, CL_MEM_COPY_HOST_PTR, format, shape.description(), contents.as_ptr()).unwrap()
}

fn empty_image(client: &Client, format: cl_image_format, shape: Shape) -> Memory {
    try_image(client, 0, format, shape.description(), null::<u8>()).unwrap()
}

/// Reads a box of an image, without gaps.
fn try_read<T>(client: &Client, image: &Memory, origin: [usize; 3], region: [usize; 3], into: &mut [T]) -> cl_int {
    let (queue, origin, region, into) = (*client.queue, origin.as_ptr(), region.as_ptr(), into.as_mut_ptr().cast());
    cl!(clEnqueueReadImage(queue, **image, CL_TRUE, origin, region, 0, 0, into, 0, null(), null_mut()))
}

/// The whole image, which has `length` values of the given type.
fn contents<T: Plain + Default>(client: &Client, image: &Memory, shape: Shape, length: usize) -> Vec<T> {
    let mut values = vec![T::default(); length];
    assert_eq!(try_read(client, image, [0; 3], shape.size, &mut values), CL_SUCCESS);
    values
}

fn fill<T: Plain>(client: &Client, image: &Memory, color: [T; 4], origin: [usize; 3], region: [usize; 3]) {
    let (color, origin, region) = (color.as_ptr().cast(), origin.as_ptr(), region.as_ptr());
    let code = cl!(clEnqueueFillImage(*client.queue, **image, color, origin, region, 0, null(), null_mut()));
    assert_eq!(code, CL_SUCCESS);
}

fn try_sampler(
    client: &Client,
    normalized: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Owned, cl_int> {
    made(|code| cl!(clCreateSampler(*client.context, normalized.into(), addressing, filter, code))).map(Owned::sampler)
}
