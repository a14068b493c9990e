//! Buffers, sub-buffers, transfers and mapping.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::prelude::*;

fn sub_buffer(parent: cl_mem, flags: cl_mem_flags, origin: usize, size: usize) -> Result<Memory, cl_int> {
    let region = cl_buffer_region { origin, size };
    made(|code| cl!(clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast(), code)))
        .map(Owned::memory)
}

fn map(
    client: &Client,
    buffer: cl_mem,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
) -> Result<*mut c_void, cl_int> {
    made(|code| {
        cl!(clEnqueueMapBuffer(*client.queue, buffer, CL_TRUE, flags, offset, size, 0, null(), null_mut(), code))
    })
}

#[test]
fn creation_checks_flags_size_and_host_pointer() {
    let (client, mut host) = (Client::new(), [0u8; 4]);
    let host = host.as_mut_ptr().cast();
    let cases = [
        (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, null_mut(), CL_INVALID_VALUE),
        (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 4, null_mut(), CL_INVALID_VALUE),
        (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, host, CL_INVALID_VALUE),
        (1 << 40, 4, null_mut(), CL_INVALID_VALUE),
        (0, 0, null_mut(), CL_INVALID_BUFFER_SIZE),
        (0, usize::MAX, null_mut(), CL_INVALID_BUFFER_SIZE),
        (CL_MEM_USE_HOST_PTR, usize::MAX, host, CL_INVALID_BUFFER_SIZE),
        (CL_MEM_COPY_HOST_PTR, 4, null_mut(), CL_INVALID_HOST_PTR),
        (0, 4, host, CL_INVALID_HOST_PTR),
    ];
    for (flags, size, host, expected) in cases {
        assert_eq!(
            made(|code| cl!(clCreateBuffer(*client.context, flags, size, host, code))),
            Err(expected),
            "{flags:#x}"
        );
    }
}

#[test]
fn fresh_buffers_are_zero_and_may_be_read_a_little_past_their_ends() {
    let client = Client::new();
    let kernel = client.kernel("kernel void stray(global int *x, int n) { x[0] = 1 + x[-16] + x[n + 15]; }");
    for length in [1, 1000, 1 << 20] {
        drop(client.buffer(&vec![-1; length]));
        let fresh = client.buffer_with::<i32>(0, length, null_mut());
        client.launch(&kernel, &[&fresh, &(length as i32)], &[1], None);
        let values = client.read(&fresh);
        assert!(values[0] == 1 && values[1..].iter().all(|&value| value == 0));
    }
}

#[test]
fn sub_buffers_share_memory_and_inherit_flags() {
    let client = Client::new();
    let parent = client.buffer_with::<i32>(CL_MEM_HOST_READ_ONLY, 64, null_mut());
    let part = sub_buffer(*parent, CL_MEM_READ_WRITE, 128, 8).unwrap();
    assert_eq!(info!(u64, clGetMemObjectInfo(*part, CL_MEM_FLAGS)), CL_MEM_READ_WRITE | CL_MEM_HOST_READ_ONLY);
    assert_eq!(info!(usize, clGetMemObjectInfo(*part, CL_MEM_OFFSET)), 128);
    client.launch(&client.kernel(INCREMENT), &[&part], &[2], None);
    assert_eq!(client.read(&parent)[31..35], [0, 1, 1, 0]);

    assert_eq!(sub_buffer(*parent, 0, 4, 8).err(), Some(CL_MISALIGNED_SUB_BUFFER_OFFSET));
    assert_eq!(sub_buffer(*parent, 0, 128, usize::MAX).err(), Some(CL_INVALID_VALUE));
    assert_eq!(sub_buffer(*parent, CL_MEM_HOST_WRITE_ONLY, 0, 8).err(), Some(CL_INVALID_VALUE));
    assert_eq!(sub_buffer(*part, 0, 0, 8).err(), Some(CL_INVALID_MEM_OBJECT));
    assert_eq!(map(&client, *part, CL_MAP_WRITE, 0, 8), Err(CL_INVALID_OPERATION));
    assert_eq!(
        enqueue!(clEnqueueCopyBuffer(*client.queue, *parent, *part, 124, 0, 8)).err(),
        Some(CL_MEM_COPY_OVERLAP)
    );
}

#[test]
fn a_loosely_aligned_host_pointer_is_used_and_mapped_in_place() {
    let (client, mut host) = (Client::new(), [1u8; 257]);
    let start = host[1..].as_mut_ptr();
    let buffer = client.buffer_with(CL_MEM_USE_HOST_PTR, 256, start);
    client.launch(
        &client.kernel("kernel void twice(global int16 *x) { x[get_global_id(0)] *= 2; }"),
        &[&buffer],
        &[4],
        None,
    );
    let mapped = map(&client, *buffer, CL_MAP_READ | CL_MAP_WRITE, 8, 8).unwrap();
    assert_eq!(mapped, start.wrapping_add(8).cast());
    assert_eq!((host[0], &host[1..]), (1, &[2; 256][..]));

    assert_eq!(info!(cl_uint, clGetMemObjectInfo(*buffer, CL_MEM_MAP_COUNT)), 1);
    assert_eq!(map(&client, *buffer, CL_MAP_WRITE, 15, 2), Err(CL_INVALID_OPERATION));
    let unmap = || enqueue!(clEnqueueUnmapMemObject(*client.queue, *buffer, mapped)).err();
    assert_eq!([unmap(), unmap()], [None, Some(CL_INVALID_VALUE)]);
}

#[test]
fn large_fills_and_copies_reach_every_byte() {
    const SIZE: usize = (5 << 20) + 24;
    let client = Client::new();
    let (from, to) = (client.zeroed::<u8>(SIZE), client.zeroed::<u8>(SIZE));
    let pattern = [1u8, 2, 3, 4, 5, 6, 7, 8];
    enqueue!(clEnqueueFillBuffer(*client.queue, *from, pattern.as_ptr().cast(), 8, 8, SIZE - 16)).unwrap();
    enqueue!(clEnqueueCopyBuffer(*client.queue, *from, *to, 3, 0, SIZE - 3)).unwrap();
    assert!(client.read(&to) == [&[0; 5][..], &pattern.repeat(SIZE / 8 - 2), &[0; 11]].concat());
}

#[test]
fn transfers_check_their_bounds_and_patterns() {
    let (client, mut host) = (Client::new(), [0u8; 256]);
    let (queue, buffer, host) = (*client.queue, client.zeroed::<u8>(16), host.as_mut_ptr().cast::<c_void>());
    let rectangle = |origin: [usize; 3], region: [usize; 3], row, slice| {
        let (origin, zero, region) = (origin.as_ptr(), [0; 3].as_ptr(), region.as_ptr());
        enqueue!(clEnqueueReadBufferRect(queue, *buffer, CL_TRUE, origin, zero, region, row, slice, 0, 0, host))
    };
    let outcomes = [
        enqueue!(clEnqueueReadBuffer(queue, *buffer, CL_TRUE, 9, 8, host)),
        enqueue!(clEnqueueReadBuffer(queue, *buffer, CL_TRUE, usize::MAX, 2, host)),
        enqueue!(clEnqueueWriteBuffer(queue, *buffer, CL_TRUE, 0, 8, null())),
        enqueue!(clEnqueueFillBuffer(queue, *buffer, host, 3, 0, 6)),
        enqueue!(clEnqueueFillBuffer(queue, *buffer, host, 0, 0, 8)),
        enqueue!(clEnqueueFillBuffer(queue, *buffer, host, 4, 2, 8)),
        rectangle([0; 3], [4, 0, 1], 0, 0),
        rectangle([0; 3], [4, 2, 1], 3, 0),
        rectangle([0; 3], [4, 2, 1], 4, 9),
        rectangle([1, 0, 0], [4, 2, 2], 0, 0),
        rectangle([0, usize::MAX / 2 + 1, 0], [4, 1, 1], 0, 0),
    ];
    assert_eq!(outcomes.map(Result::err), [Some(CL_INVALID_VALUE); 11]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

    #[test]
    fn rectangles_move_the_bytes_that_a_loop_would(
        region in [1..9usize, 1..5, 1..4],
        origins in prop::array::uniform2([0..3usize, 0..3, 0..3]),
        gaps in prop::array::uniform2([0..3usize, 0..3]),
    ) {
        let client = Client::new();
        let [from, to] = gaps.map(|[row, slice]| [region[0] + row, (region[0] + row) * (region[1] + slice)]);
        let source: Vec<u8> = (0..400).map(|index| (index % 255 + 1) as u8).collect();
        let mut expected = vec![0; source.len()];
        for index in 0..region.iter().product() {
            let at = [index % region[0], index / region[0] % region[1], index / region[0] / region[1]];
            let offset = |[x, y, z]: [usize; 3], [row, slice]: [usize; 2]| x + at[0] + (y + at[1]) * row + (z + at[2]) * slice;
            expected[offset(origins[1], to)] = source[offset(origins[0], from)];
        }

        let (queue, region, [here, there]) = (*client.queue, region.as_ptr(), origins.each_ref().map(|origin| origin.as_ptr()));
        let (buffer, copied, written, mut read) = (client.buffer(&source), client.zeroed::<u8>(400), client.zeroed::<u8>(400), vec![0u8; 400]);
        let (input, output) = (source.as_ptr().cast(), read.as_mut_ptr().cast());
        enqueue!(clEnqueueCopyBufferRect(queue, *buffer, *copied, here, there, region, from[0], from[1], to[0], to[1])).unwrap();
        enqueue!(clEnqueueWriteBufferRect(queue, *written, 1, there, here, region, to[0], to[1], from[0], from[1], input)).unwrap();
        enqueue!(clEnqueueReadBufferRect(queue, *buffer, 1, here, there, region, from[0], from[1], to[0], to[1], output)).unwrap();
        prop_assert_eq!([&client.read(&copied), &client.read(&written), &read], [&expected; 3]);
    }
}
