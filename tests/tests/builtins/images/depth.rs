//! Depth images, whose texel is one `float`.

use ferrocl_tests::in_own_process;

use super::*;

const SOURCE: &str = "kernel void run(image2d_depth_t plane, write_only image2d_array_depth_t planes, global float *out) {
    const sampler_t filter = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(planes, (int4)(at, get_image_array_size(planes) - 1, 0), read_imagef(plane, at));
    if (!at.y && get_image_channel_order(plane) == CLK_DEPTH) out[at.x] = read_imagef(plane, filter, (float2)(at.x, 0.5f));
}";

#[test]
fn depths_are_read_filtered_written_and_filled() {
    let tiers = ["interpret", "quick", "vector", "wide"].map(|tier| ("FERROCL_TIER", tier));
    for setting in tiers.into_iter().chain([("FERROCL_CHECK", "all")]) {
        let output = in_own_process(&[setting], || {
            let client = Client::new();
            let depths = Vec::from_iter((1..=PLANE.length()).map(|index| index as f32 / 64.0));
            let plane = image_of(&client, format(CL_DEPTH, CL_FLOAT), PLANE, &depths);
            let (planes, out) =
                (empty_image(&client, format(CL_DEPTH, CL_UNORM_INT16), PLANES), client.zeroed::<f32>(8));
            fill(&client, &planes, [1f32, 0.0, 0.0, 0.0], [0; 3], PLANES.size);
            client.launch(&client.kernel(SOURCE), &[&plane, &planes, &out], &PLANE.size[..2], None);

            // The first lies halfway to the border, whose depth is zero.
            assert_eq!(client.read(&out), Vec::from_iter(depths[..8].iter().map(|depth| depth - 0.5 / 64.0)));
            let mut expected = vec![u16::MAX; 2 * PLANE.length()];
            expected.extend(depths.iter().map(|depth| (depth * 65535.0).round_ties_even() as u16));
            assert_eq!(contents::<u16>(&client, &planes, PLANES, PLANES.length()), expected);
        });
        assert!(output.is_none_or(|output| output.stderr.is_empty()), "{setting:?}");
    }
}

#[test]
fn only_two_shapes_hold_depths_and_only_as_floats() {
    let client = Client::new();
    for shape in SHAPES {
        let image = try_image(&client, 0, format(CL_DEPTH, CL_FLOAT), shape.description(), null::<u8>());
        assert_eq!(image.err(), (shape.dimensions != 2).then_some(CL_IMAGE_FORMAT_NOT_SUPPORTED), "{shape:?}");
    }
    let (kernel, red) = (client.kernel(SOURCE), empty_image(&client, format(CL_R, CL_FLOAT), PLANE));
    let set = |image: &Memory| cl!(clSetKernelArg(*kernel, 0, size_of::<cl_mem>(), (&raw const **image).cast()));
    let view = cl_image_desc { buffer: *red, ..PLANE.description() };
    let view = try_image(&client, 0, format(CL_DEPTH, CL_FLOAT), view, null::<u8>()).unwrap();
    assert_eq!([set(&red), set(&view)], [CL_INVALID_MEM_OBJECT, CL_SUCCESS]);
    let log = client.try_build("kernel void k(image2d_depth_t d) { read_imagei(d, (int2)0); }", "").unwrap_err().log;
    assert!(log.contains("no overload of `read_imagei` takes (read_only image2d_depth_t, int2)"), "{log}");
}

#[test]
fn a_profile_can_leave_them_out() {
    in_own_process(&[("FERROCL_PROFILE", "tests/host/profiles/accelerator.toml")], || {
        let client = Client::new();
        let image = try_image(&client, 0, format(CL_DEPTH, CL_FLOAT), PLANE.description(), null::<u8>());
        assert_eq!(image.err(), Some(CL_IMAGE_FORMAT_NOT_SUPPORTED));
        let log = client.try_build(SOURCE, "").unwrap_err().log;
        assert!(log.contains("needs 'cl_khr_depth_images'"), "{log}");
    });
}
