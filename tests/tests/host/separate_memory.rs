//! What the host sees of a buffer under a profile without unified memory.
#![allow(unsafe_code)]

use std::ptr::{null, null_mut};

use ferrocl_tests::opencl_sys::*;
use ferrocl_tests::{Client, Owned, cl, in_own_process, info, made};

const GPU: [(&str, &str); 1] = [("FERROCL_PROFILE", "gpu")];

fn map(client: &Client, buffer: cl_mem, flags: cl_map_flags, index: usize) -> *mut i32 {
    let queue = *client.queue;
    made(|code| cl!(clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 4 * index, 4, 0, null(), null_mut(), code)))
        .unwrap()
        .cast()
}

fn unmap(client: &Client, buffer: cl_mem, pointer: *mut i32) {
    assert_eq!(cl!(clEnqueueUnmapMemObject(*client.queue, buffer, pointer.cast(), 0, null(), null_mut())), CL_SUCCESS);
    client.finish();
}

fn exchange(pointer: *mut i32, value: i32) -> i32 {
    // SAFETY: the tests pass memory that lasts as long as their buffer, and no command is running.
    unsafe { pointer.replace(value) }
}

#[test]
fn lent_memory_and_its_buffer_meet_only_at_a_map_and_an_unmap() {
    in_own_process(&GPU, || {
        let (client, mut values) = (Client::new(), [1; 128]);
        let (start, second_half) = (values.as_mut_ptr(), values.as_mut_ptr().wrapping_add(64));
        let buffer = client.buffer_with(CL_MEM_USE_HOST_PTR, 128, start);
        exchange(start, 100);
        client.launch(
            &client.kernel("kernel void add(global int *x) { x[get_global_id(0)]++; }"),
            &[&buffer],
            &[128],
            None,
        );
        assert_eq!(client.read(&buffer), [2; 128]);
        assert_eq!(exchange(second_half, 0), 1);

        let region = cl_buffer_region { origin: 256, size: 256 };
        let part = made(|code| {
            cl!(clCreateSubBuffer(*buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast(), code))
        });
        let part = Owned::memory(part.unwrap());
        assert_eq!(info!(usize, clGetMemObjectInfo(*part, CL_MEM_HOST_PTR)), second_half.addr());
        assert_eq!(map(&client, *part, CL_MAP_WRITE, 0), second_half);
        assert_eq!(exchange(second_half, 7), 2);
        unmap(&client, *part, second_half);
        assert_eq!(client.read(&buffer)[63..66], [2, 7, 2]);
    });
}

#[test]
fn only_a_write_during_a_mapping_for_writing_arrives() {
    in_own_process(&GPU, || {
        let client = Client::new();
        let buffer = client.buffer(&[1, 2]);
        for (index, flags) in [CL_MAP_READ, CL_MAP_WRITE].into_iter().enumerate() {
            let pointer = map(&client, *buffer, flags, index);
            assert_eq!(exchange(pointer, 10), index as i32 + 1);
            unmap(&client, *buffer, pointer);
            exchange(pointer, 20);
        }
        assert_eq!(client.read(&buffer), [1, 10]);
    });
}
