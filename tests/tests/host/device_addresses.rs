//! `cl_ext_buffer_device_address`.

use std::sync::mpsc;

use crate::prelude::*;

const WITH_ADDRESS: [cl_mem_properties; 3] = [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE as _, 0];

/// A buffer of 64 integers, each of which is its index.
fn create(client: &Client, properties: &[cl_mem_properties]) -> Result<Memory, cl_int> {
    let mut values: [i32; 64] = std::array::from_fn(|index| index as i32);
    let (size, host, flags) = (size_of_val(&values), values.as_mut_ptr().cast(), CL_MEM_COPY_HOST_PTR);
    made(|code| cl!(clCreateBufferWithProperties(*client.context, properties.as_ptr(), flags, size, host, code)))
        .map(Owned::memory)
}

fn addresses(buffer: &Memory) -> Result<Vec<u64>, cl_int> {
    info!([u64], clGetMemObjectInfo(**buffer, CL_MEM_DEVICE_ADDRESS_EXT))
}

fn set_pointer(kernel: &Kernel, index: cl_uint, address: u64) -> cl_int {
    let name = c"clSetKernelArgDevicePointerEXT";
    let function = cl!(clGetExtensionFunctionAddressForPlatform(Client::platform(), name.as_ptr()));
    assert!(!function.is_null());
    // SAFETY: that is the function's type.
    let function: extern "C" fn(cl_kernel, cl_uint, u64) -> cl_int = unsafe { std::mem::transmute(function) };
    function(**kernel, index, address)
}

fn declare(kernel: &Kernel, address: u64) -> cl_int {
    cl!(clSetKernelExecInfo(**kernel, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, 8, (&raw const address).cast()))
}

#[test]
fn a_launch_reaches_buffers_by_address_and_keeps_them() {
    let client = Client::new();
    let kernel =
        client.kernel("kernel void k(global int *out, ulong a, global int *b) { *out = *(global int *)a * *b; }");
    let (buffers, out) = ([(); 2].map(|()| create(&client, &WITH_ADDRESS).unwrap()), client.zeroed::<i32>(1));
    let [a, b] = buffers.each_ref().map(|buffer| addresses(buffer).unwrap()[0]);
    let (destroyed, heard) = mpsc::channel();
    for (buffer, destroyed) in buffers.iter().zip(std::iter::repeat(destroyed)) {
        let callback = boxed(move |_: cl_mem| destroyed.send(()).unwrap());
        assert_eq!(cl!(clSetMemObjectDestructorCallback(**buffer, Some(object_callback), callback)), CL_SUCCESS);
    }
    assert_eq!([declare(&kernel, a), set_pointer(&kernel, 2, b + 4 * 7)], [CL_SUCCESS; 2]);
    let gate = client.user_event();
    enqueue!(clEnqueueMarkerWithWaitList(*client.queue), [*gate]).unwrap();
    client.launch(&kernel, &[&out, &(a + 4 * 6)], &[1], None);
    drop(buffers);
    assert_eq!(heard.try_iter().count(), 0);
    set_status(&gate, CL_COMPLETE);
    assert_eq!(client.read(&out), [42]);
    assert_eq!(heard.try_iter().count(), 2);
}

#[test]
fn only_a_buffer_that_asks_has_an_address_and_so_do_its_parts() {
    let client = Client::new();
    let buffer = create(&client, &WITH_ADDRESS).unwrap();
    assert_eq!(info!([u64], clGetMemObjectInfo(*buffer, CL_MEM_PROPERTIES)).unwrap(), WITH_ADDRESS);
    let (kind, region) = (CL_BUFFER_CREATE_TYPE_REGION, cl_buffer_region { origin: 128, size: 4 });
    let part = made(|code| cl!(clCreateSubBuffer(*buffer, 0, kind, (&raw const region).cast(), code))).unwrap();
    assert_eq!(addresses(&Owned::memory(part)).unwrap(), [addresses(&buffer).unwrap()[0] + 128]);

    let name = CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT;
    for properties in [&[0][..], &[name, 0, 0]] {
        assert_eq!(addresses(&create(&client, properties).unwrap()), Err(CL_INVALID_OPERATION));
    }
    for properties in [&[name, 2, 0][..], &[name, 1, name, 1, 0], &[0x7777, 1, 0]] {
        assert_eq!(create(&client, properties).err(), Some(CL_INVALID_PROPERTY));
    }
}

#[test]
fn a_global_pointer_takes_any_address_even_where_the_system_is_not_shared() {
    in_own_process(&[("FERROCL_PROFILE", "gpu")], || {
        let client = Client::new();
        let kernel = client.kernel("kernel void k(constant int *a, local int *b, ulong c, global int *d) {}");
        assert_eq!([0, 1, 2, 4].map(|index| set_pointer(&kernel, index, 8)), [CL_INVALID_ARG_INDEX; 4]);
        assert_eq!(set_pointer(&kernel, 3, 8), CL_SUCCESS);
        assert_eq!(wait(&client.launch(&kernel, &[&0usize, &Local(4), &0u64], &[1], None)), CL_SUCCESS);
    });
}

#[test]
fn the_minimal_profile_has_no_device_addresses() {
    in_own_process(&[("FERROCL_PROFILE", "minimal")], || {
        let client = Client::new();
        let kernel = client.kernel(INCREMENT);
        assert!(!info!(str, clGetDeviceInfo(*client.device, CL_DEVICE_EXTENSIONS)).contains("device_address"));
        let outcomes = [create(&client, &WITH_ADDRESS).unwrap_err(), set_pointer(&kernel, 0, 0), declare(&kernel, 0)];
        assert_eq!(outcomes, [CL_INVALID_OPERATION; 3]);
    });
}
