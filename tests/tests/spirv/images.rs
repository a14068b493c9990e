//! Image instructions.

use std::ptr::null_mut;

use ferrocl_tests::opencl_sys::*;
use ferrocl_tests::{Client, Owned, cl, in_own_process, made};

use crate::tools::{TIERS, assemble, build, translate};

pub const QUERIES: &str = "kernel void run(global int *out, read_write image2d_array_t image) {
    write_imagei(image, (int4)(1, 2, 3, 0), (int4)(-4, 5, 6, 7));
    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
    vstore4(read_imagei(image, (int4)(1, 2, 3, 0)), 0, out);
    vstore4((int4)(get_image_dim(image), get_image_array_size(image), get_image_channel_order(image)), 1, out);
    out[8] = get_image_channel_data_type(image);
}";

pub const FLOAT_COORDINATES: &str = include_str!("float_coordinates.spvasm");

/// Of four signed bytes.
fn image(client: &Client, describe: impl FnOnce(&mut cl_image_desc)) -> Owned {
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_SIGNED_INT8 };
    // SAFETY: all its fields are numbers or pointers.
    let mut shape: cl_image_desc = unsafe { std::mem::zeroed() };
    describe(&mut shape);
    Owned::memory(made(|code| cl!(clCreateImage(*client.context, 0, &format, &shape, null_mut(), code))).unwrap())
}

#[test]
fn images_are_written_read_and_measured() {
    let client = Client::new();
    let image = image(&client, |shape| {
        (shape.image_type, shape.image_width, shape.image_height, shape.image_array_size) =
            (CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, 3, 4);
    });
    let (program, out) = (build(&client, &translate(QUERIES, "-cl-std=CL2.0 -O2")), client.zeroed::<i32>(9));
    client.launch(&client.kernel_named(&program, "run"), &[&out, &image], &[1], None);
    assert_eq!(client.read(&out), [-4, 5, 6, 7, 2, 3, 4, CL_RGBA as i32, CL_SIGNED_INT8 as i32]);
}

#[test]
fn any_readable_image_takes_float_coordinates() {
    for tier in TIERS {
        in_own_process(&[("FERROCL_TIER", tier)], || {
            let client = Client::new();
            let (texels, out) = (client.zeroed::<u32>(4), client.zeroed::<i32>(8));
            let image = image(&client, |shape| {
                (shape.image_type, shape.image_width, shape.buffer) = (CL_MEM_OBJECT_IMAGE1D_BUFFER, 4, *texels);
            });
            let program = build(&client, &assemble(FLOAT_COORDINATES));
            client.launch(&client.kernel_named(&program, "run"), &[&out, &image], &[1], None);
            assert_eq!(client.read(&out), [1, 2, 3, 2, 1, 2, 3, 2]);
        });
    }
}

#[test]
fn a_depth_is_one_float() {
    let source = "kernel void run(global float *out, read_only image2d_depth_t from, write_only image2d_depth_t to) {
        const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        out[0] = read_imagef(from, (int2)0);
        out[1] = read_imagef(from, edge, (float2)9);
        write_imagef(to, (int2)0, 0.25f);
    }";
    let client = Client::new();
    let (context, format) =
        (*client.context, cl_image_format { image_channel_order: CL_DEPTH, image_channel_data_type: CL_FLOAT });
    let [first, second] = [(); 2].map(|()| {
        Owned::memory(made(|code| cl!(clCreateImage2D(context, 0, &format, 1, 1, 0, null_mut(), code))).unwrap())
    });
    let (program, out) = (build(&client, &translate(source, "-cl-std=CL2.0 -O2")), client.zeroed::<f32>(2));
    let kernel = client.kernel_named(&program, "run");
    client.launch(&kernel, &[&out, &first, &second], &[1], None);
    client.launch(&kernel, &[&out, &second, &first], &[1], None);
    assert_eq!(client.read(&out), [0.25; 2]);
}
