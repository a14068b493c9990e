//! What the host does with images and samplers, and what it is refused.

use ferrocl_tests::info;

use super::*;

const ONE_INT: cl_image_format = format(CL_R, CL_SIGNED_INT32);

fn counting(length: usize) -> Vec<i32> {
    (1..).take(length).collect()
}

/// The origin and extent of a box that leaves out the first element along each axis, and the indices within it.
fn inner_box(shape: Shape) -> ([usize; 3], [usize; 3], Vec<usize>) {
    let origin = shape.size.map(|size| usize::from(size > 1));
    let [xs, ys, zs] = [0, 1, 2].map(|axis| origin[axis]..shape.size[axis]);
    let rows = zs.flat_map(|z| ys.clone().map(move |y| (y, z)));
    let indices = rows.flat_map(|(y, z)| xs.clone().map(move |x| shape.index([x, y, z]))).collect();
    (origin, [0, 1, 2].map(|axis| shape.size[axis] - origin[axis]), indices)
}

#[test]
fn a_box_is_read_written_copied_and_filled() {
    let client = Client::new();
    for shape in SHAPES {
        let (origin, extent, indices) = inner_box(shape);
        let (queue, at, region) = (*client.queue, origin.as_ptr(), extent.as_ptr());
        let source = image_of(&client, ONE_INT, shape, &counting(shape.length()));
        let inner: Vec<_> = indices.iter().map(|&index| index as i32 + 1).collect();

        let mut read = vec![0; inner.len()];
        assert_eq!(try_read(&client, &source, origin, extent, &mut read), CL_SUCCESS);
        assert_eq!(read, inner, "{shape:?}");
        let buffer = client.zeroed::<i32>(1 + inner.len());
        cl!(clEnqueueCopyImageToBuffer(queue, *source, *buffer, at, region, 4, 0, null(), null_mut()));
        assert_eq!(client.read(&buffer)[1..], inner, "{shape:?}");

        let [written, copied, from_buffer, filled] = [(); 4].map(|()| empty_image(&client, ONE_INT, shape));
        cl!(clEnqueueWriteImage(
            queue,
            *written,
            CL_TRUE,
            at,
            region,
            0,
            0,
            read.as_mut_ptr().cast(),
            0,
            null(),
            null_mut()
        ));
        cl!(clEnqueueCopyImage(queue, *source, *copied, at, at, region, 0, null(), null_mut()));
        cl!(clEnqueueCopyBufferToImage(queue, *buffer, *from_buffer, 4, at, region, 0, null(), null_mut()));
        fill(&client, &filled, [-9; 4], origin, extent);
        let in_box = |value: fn(usize) -> i32| -> Vec<_> {
            (0..shape.length()).map(|index| if indices.contains(&index) { value(index) } else { 0 }).collect()
        };
        for image in [written, copied, from_buffer] {
            assert_eq!(contents::<i32>(&client, &image, shape, shape.length()), in_box(|index| index as i32 + 1));
        }
        assert_eq!(contents::<i32>(&client, &filled, shape, shape.length()), in_box(|_| -9));
    }
}

#[test]
fn an_image_in_the_hosts_memory_keeps_its_pitches_and_maps_there() {
    let (client, shape) = (Client::new(), Shape { size: [2, 2, 2], ..VOLUME });
    let mut host = counting(18);
    let description = cl_image_desc { image_row_pitch: 12, image_slice_pitch: 36, ..shape.description() };
    let image = try_image(&client, CL_MEM_USE_HOST_PTR, ONE_INT, description, host.as_mut_ptr()).unwrap();
    assert_eq!(contents::<i32>(&client, &image, shape, 8), [1, 2, 4, 5, 10, 11, 13, 14]);
    assert_eq!(info!(usize, clGetImageInfo(*image, CL_IMAGE_SLICE_PITCH)), 36);

    let (queue, ones, mut row, mut slice) = (*client.queue, [1; 3], 0, 0);
    let at = ones.as_ptr();
    let mapped = made(|code| {
        cl!(clEnqueueMapImage(queue, *image, 1, CL_MAP_READ, at, at, &mut row, &mut slice, 0, null(), null_mut(), code))
    });
    assert_eq!((mapped, row, slice), (Ok(host[13..].as_mut_ptr().cast()), 12, 36));
    assert_eq!(cl!(clEnqueueUnmapMemObject(queue, *image, mapped.unwrap(), 0, null(), null_mut())), CL_SUCCESS);
    client.finish();
}

#[test]
fn images_made_from_a_buffer_share_its_memory() {
    let client = Client::new();
    let buffer = client.buffer(&counting(8));
    let line = cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE1D_BUFFER, buffer: *buffer, ..LINE.description() };
    let plane = Shape { size: [3, 2, 1], ..PLANE }.description();
    let [line, plane] = [line, cl_image_desc { image_row_pitch: 16, buffer: *buffer, ..plane }]
        .map(|description| try_image(&client, 0, ONE_INT, description, null::<u8>()).unwrap());
    assert_eq!(info!(cl_mem, clGetMemObjectInfo(*plane, CL_MEM_ASSOCIATED_MEMOBJECT)), *buffer);
    let kernel = client.kernel(
        "kernel void move(image1d_buffer_t line, write_only image2d_t plane) {
            write_imagei(plane, (int2)(1, 1), read_imagei(line, 2) * 100);
        }",
    );
    client.launch(&kernel, &[&line, &plane], &[1], None);
    drop((line, plane));
    assert_eq!(client.read(&buffer), [1, 2, 3, 4, 5, 300, 7, 8]);
}

#[test]
fn a_bad_image_is_refused_with_its_own_code() {
    let (client, host) = (Client::new(), [0_i32; 64]);
    let (plane, small) = (PLANE.description(), client.zeroed::<i32>(39));
    let refusal = |format, description| try_image(&client, 0, format, description, null::<u8>()).err();
    assert_eq!(refusal(format(CL_RGB, CL_FLOAT), plane), Some(CL_IMAGE_FORMAT_NOT_SUPPORTED));
    assert_eq!(refusal(format(CL_R, 0), plane), Some(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
    for (description, code) in [
        (cl_image_desc { image_width: 0, ..plane }, CL_INVALID_IMAGE_SIZE),
        (cl_image_desc { image_height: usize::MAX, ..plane }, CL_INVALID_IMAGE_SIZE),
        (cl_image_desc { buffer: *small, ..plane }, CL_INVALID_IMAGE_SIZE),
        (cl_image_desc { image_type: CL_MEM_OBJECT_BUFFER, ..plane }, CL_INVALID_IMAGE_DESCRIPTOR),
        (cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE1D_BUFFER, ..plane }, CL_INVALID_IMAGE_DESCRIPTOR),
        (cl_image_desc { image_row_pitch: 64, ..plane }, CL_INVALID_IMAGE_DESCRIPTOR),
        (cl_image_desc { num_mip_levels: 1, ..plane }, CL_INVALID_IMAGE_DESCRIPTOR),
    ] {
        assert_eq!(refusal(ONE_INT, description), Some(code), "{description:?}");
    }
    for image_row_pitch in [28, 34, usize::MAX - 3] {
        let description = cl_image_desc { image_row_pitch, ..plane };
        let image = try_image(&client, CL_MEM_COPY_HOST_PTR, ONE_INT, description, host.as_ptr());
        assert_eq!(image.err(), Some(CL_INVALID_IMAGE_DESCRIPTOR), "row pitch {image_row_pitch}");
    }
}

#[test]
fn a_bad_transfer_is_refused() {
    let client = Client::new();
    let [image, other] = [ONE_INT, format(CL_R, CL_FLOAT)].map(|format| empty_image(&client, format, PLANE));
    for (origin, region) in [
        ([1, 0, 0], [8, 1, 1]),
        ([0; 3], [1, 1, 2]),
        ([0; 3], [0, 1, 1]),
        ([0; 3], [1, 0, 1]),
        ([usize::MAX; 3], [2; 3]),
    ] {
        assert_eq!(try_read(&client, &image, origin, region, &mut [0; 64]), CL_INVALID_VALUE, "{origin:?} {region:?}");
    }
    let copy = |to: cl_mem, origin: [usize; 3]| {
        let (start, region) = ([0; 3], [2, 2, 1]);
        let [start, origin, region] = [&start, &origin, &region].map(|triple| triple.as_ptr());
        cl!(clEnqueueCopyImage(*client.queue, *image, to, start, origin, region, 0, null(), null_mut()))
    };
    assert_eq!(copy(*image, [2, 0, 0]), CL_SUCCESS);
    assert_eq!(copy(*image, [1, 1, 0]), CL_MEM_COPY_OVERLAP);
    assert_eq!(copy(*other, [0; 3]), CL_IMAGE_FORMAT_MISMATCH);
    assert_eq!(copy(*client.zeroed::<i32>(64), [0; 3]), CL_INVALID_MEM_OBJECT);
}

#[test]
fn an_argument_must_suit_its_parameter() {
    let client = Client::new();
    let kernel = client.kernel("kernel void take(write_only image2d_t image, sampler_t sampler, global int *x) {}");
    let set =
        |index, handle: cl_mem| cl!(clSetKernelArg(*kernel, index, size_of::<cl_mem>(), (&raw const handle).cast()));
    let [plane, volume] = [PLANE, VOLUME].map(|shape| empty_image(&client, ONE_INT, shape));
    let read_only = try_image(&client, CL_MEM_READ_ONLY, ONE_INT, PLANE.description(), null::<u8>()).unwrap();
    assert_eq!(set(0, *plane), CL_SUCCESS);
    assert_eq!(set(0, *volume), CL_INVALID_MEM_OBJECT);
    assert_eq!(set(0, *read_only), CL_INVALID_ARG_VALUE);
    assert_eq!(set(0, *client.zeroed::<i32>(1)), CL_INVALID_MEM_OBJECT);
    assert_eq!(set(1, *plane), CL_INVALID_SAMPLER);
    assert_eq!(set(2, *plane), CL_INVALID_MEM_OBJECT);
}

#[test]
fn a_sampler_reports_its_settings() {
    let client = Client::new();
    let properties = [CL_SAMPLER_FILTER_MODE.into(), CL_FILTER_LINEAR.into(), 0];
    let sampler = made(|code| cl!(clCreateSamplerWithProperties(*client.context, properties.as_ptr(), code)));
    let sampler = Owned::sampler(sampler.unwrap());
    let settings = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE]
        .map(|name| info!(cl_uint, clGetSamplerInfo(*sampler, name)));
    assert_eq!(settings, [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR]);
    assert_eq!(info!([u64], clGetSamplerInfo(*sampler, CL_SAMPLER_PROPERTIES)).unwrap(), properties);
    assert_eq!(try_sampler(&client, true, 0, CL_FILTER_LINEAR).err(), Some(CL_INVALID_VALUE));
    assert_eq!(try_sampler(&client, true, CL_ADDRESS_CLAMP, 0).err(), Some(CL_INVALID_VALUE));
}
