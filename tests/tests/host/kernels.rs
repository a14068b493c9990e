//! Kernel objects, their arguments, and the ranges that they are launched over.

use crate::prelude::*;

#[test]
fn arguments_are_checked_against_their_parameters() {
    let client = Client::new();
    let kernel = client.kernel("kernel void k(global int *buffer, local int *scratch, short value) {}");
    let (buffer, garbage) = (client.zeroed::<i32>(1), 0x1234_5678_usize);
    let cases: [(cl_uint, &dyn Argument, cl_int); 8] = [
        (3, &0i16, CL_INVALID_ARG_INDEX),
        (0, &0u32, CL_INVALID_ARG_SIZE),
        (0, &garbage, CL_INVALID_MEM_OBJECT),
        (0, &client.queue, CL_INVALID_MEM_OBJECT),
        (1, &buffer, CL_INVALID_ARG_VALUE),
        (2, &0i32, CL_INVALID_ARG_SIZE),
        (2, &Local(2), CL_INVALID_ARG_VALUE),
        (0, &0usize, CL_SUCCESS),
    ];
    for (index, argument, expected) in cases {
        let (size, value) = argument.size_and_value();
        assert_eq!(cl!(clSetKernelArg(*kernel, index, size, value)), expected, "argument {index} of size {size}");
    }
    for size in [1 << 28, 1 << 60, usize::MAX] {
        assert_eq!(cl!(clSetKernelArg(*kernel, 2, size, (&raw const garbage).cast())), CL_INVALID_ARG_SIZE);
    }
    assert_eq!(client.try_launch(&kernel, &[], &[1], None).err(), Some(CL_INVALID_KERNEL_ARGS));
    let too_much = Local(info!(u64, clGetDeviceInfo(*client.device, CL_DEVICE_LOCAL_MEM_SIZE)) as usize + 1);
    assert_eq!(client.try_launch(&kernel, &[&buffer, &too_much, &0i16], &[1], None).err(), Some(CL_OUT_OF_RESOURCES));
}

#[test]
fn a_repeated_launch_follows_each_change_and_keeps_no_buffer_alive() {
    let client = Client::new();
    let kernel = client.kernel("kernel void add(global int *x, int step) { x[get_global_id(0)] += step; }");
    let [first, second] = [(); 2].map(|()| client.zeroed::<i32>(2));
    for (buffer, step, work_items) in [(&first, 1, 1), (&first, 1, 2), (&first, 10, 2), (&second, 10, 2)] {
        client.launch(&kernel, &[buffer, &step], &[work_items], None);
        client.launch(&kernel, &[buffer, &step], &[work_items], None);
        client.launch(&kernel, &[], &[work_items], None);
    }
    assert_eq!([&first, &second].map(|buffer| client.read(buffer)), [[36, 33], [30, 30]]);
    drop(second);
    assert_eq!(client.try_launch(&kernel, &[], &[2], None).err(), Some(CL_INVALID_MEM_OBJECT));
}

#[test]
fn a_launch_and_a_clone_each_keep_the_arguments_that_they_were_given() {
    let client = Client::new();
    let kernel = client.kernel("kernel void digit(global int *x, int digit) { *x = *x * 10 + digit; }");
    let (number, gate) = (client.zeroed::<i32>(1), client.user_event());
    enqueue!(clEnqueueMarkerWithWaitList(*client.queue), [*gate]).unwrap();
    client.launch(&kernel, &[&number, &1], &[1], None);
    let clone = Owned::kernel(made(|code| cl!(clCloneKernel(*kernel, code))).unwrap());
    client.launch(&kernel, &[&number, &2], &[1], None);
    client.launch(&clone, &[], &[1], None);
    set_status(&gate, CL_COMPLETE);
    assert_eq!(client.read(&number), [121]);
}

#[test]
fn a_kernel_describes_itself() {
    let client = Client::new();
    let source =
        "kernel __attribute__((reqd_work_group_size(2,3,1))) void k(const global uint *restrict in, local int *more) {
            local int own[5]; own[*in] = 1; barrier(CLK_LOCAL_MEM_FENCE); *more = own[0]; }";
    assert_eq!(info!(str, clGetKernelArgInfo(*client.kernel(source), 1, CL_KERNEL_ARG_NAME)), "more");
    let kernel = client.kernel_named(&client.build(source, "-cl-kernel-arg-info"), "k");
    let text = |name| info!(str, clGetKernelArgInfo(*kernel, 0, name));
    assert_eq!([CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_ARG_NAME].map(text), ["uint*", "in"]);
    let qualifiers = info!(u64, clGetKernelArgInfo(*kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER));
    assert_eq!(qualifiers, u64::from(CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT));
    assert_eq!(
        info!(cl_uint, clGetKernelArgInfo(*kernel, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER)),
        CL_KERNEL_ARG_ADDRESS_LOCAL
    );
    assert_eq!(
        info!([usize; 3], clGetKernelWorkGroupInfo(*kernel, null_mut(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE)),
        [2, 3, 1]
    );

    let local_memory = || info!(u64, clGetKernelWorkGroupInfo(*kernel, *client.device, CL_KERNEL_LOCAL_MEM_SIZE));
    let (own, input) = (local_memory(), client.zeroed::<u32>(1));
    client.set_arguments(&kernel, &[&input, &Local(100)]);
    assert!(own >= 20 && local_memory() == own + 100);
    assert_eq!(client.try_launch(&kernel, &[], &[6, 6], Some(&[3, 2])).err(), Some(CL_INVALID_WORK_GROUP_SIZE));
    assert_eq!(wait(&client.launch(&kernel, &[], &[6, 6], None)), CL_SUCCESS);
}

#[test]
fn ranges_are_checked() {
    let client = Client::new();
    let kernel = client.kernel("kernel void nothing() {}");
    let cases: [(&[_], Option<&[_]>, _); 6] = [
        (&[], None, CL_INVALID_WORK_DIMENSION),
        (&[1; 4], None, CL_INVALID_WORK_DIMENSION),
        (&[8], Some(&[0]), CL_INVALID_WORK_GROUP_SIZE),
        (&[128, 128], Some(&[128, 128]), CL_INVALID_WORK_GROUP_SIZE),
        (&[1 << 20], Some(&[1 << 20]), CL_INVALID_WORK_ITEM_SIZE),
        (&[1 << 40, 1 << 40], None, CL_INVALID_GLOBAL_WORK_SIZE),
    ];
    for (global, local, expected) in cases {
        assert_eq!(client.try_launch(&kernel, &[], global, local).err(), Some(expected), "{global:?} {local:?}");
    }
    let past_the_end = enqueue!(clEnqueueNDRangeKernel(*client.queue, *kernel, 1, &usize::MAX, &2, null()));
    assert_eq!(past_the_end.err(), Some(CL_INVALID_GLOBAL_OFFSET));
    assert_eq!(wait(&client.launch(&kernel, &[], &[4, 0], None)), CL_SUCCESS);
    let no_global_size = enqueue!(clEnqueueNDRangeKernel(*client.queue, *kernel, 3, null(), null(), [4; 3].as_ptr()));
    assert_eq!(wait(&no_global_size.unwrap()), CL_SUCCESS);
}

#[test]
fn every_work_item_runs_once_whatever_the_sizes_and_offsets() {
    let client = Client::new();
    let kernel = client.kernel(
        "#define AT(d) (get_global_id(d) - get_global_offset(d))
        kernel void mark(global int *x) {
            x[(AT(2) * get_global_size(1) + AT(1)) * get_global_size(0) + AT(0)] += 1 + get_global_offset(0);
        }",
    );
    let sizes: [&[usize]; 6] = [&[1], &[97], &[100_003], &[2 * 8191], &[1009, 7], &[3, 65, 11]];
    for global in sizes {
        let (items, offset) = (global.iter().product(), [5, 1 << 33, 7]);
        let marks = client.zeroed::<i32>(items + 64);
        client.set_arguments(&kernel, &[&marks]);
        enqueue!(clEnqueueNDRangeKernel(
            *client.queue,
            *kernel,
            global.len() as u32,
            offset.as_ptr(),
            global.as_ptr(),
            null()
        ))
        .unwrap();
        assert!(client.read(&marks) == [vec![6; items], vec![0; 64]].concat(), "{global:?}");
    }
}

#[test]
fn groups_that_wait_for_the_one_before_them_finish() {
    for threads in ["1", "3", "16"] {
        in_own_process(&[("FERROCL_THREADS", threads)], || {
            let client = Client::new();
            let kernel = client.kernel(
                "kernel void scan(volatile global int *x) { int i = get_group_id(0); while (!x[i]); x[i + 1] = x[i] + 1; }",
            );
            // The first launch finds nothing to wait for, so the kernel has been measured as short by the second.
            for start in [1, 0] {
                let chain = client.buffer(&[&[1][..], &[start; 60]].concat());
                client.launch(&kernel, &[&chain], &[60], Some(&[1]));
                assert!(start == 1 || client.read(&chain) == Vec::from_iter(1..=61));
                client.finish();
            }
        });
    }
}

#[test]
fn a_native_kernel_gets_a_copy_of_its_arguments_with_addresses_for_buffers() {
    unsafe extern "C" fn store(arguments: *mut c_void) {
        // SAFETY: these are the arguments below, where the second has become the address of a `usize`.
        unsafe {
            let [value, address, null] = arguments.cast::<[usize; 3]>().read();
            (address as *mut usize).write(value + null);
        }
    }
    let client = Client::new();
    let (result, gate) = (client.zeroed::<usize>(1), client.user_event());
    let (mut arguments, buffers) = ([99, *result as usize, 1], [*result, null_mut()]);
    let (block, buffers) = (arguments.as_mut_ptr(), buffers.as_ptr());
    let mut locations = [1, 2].map(|index| block.wrapping_add(index).cast_const().cast());
    let locations = locations.as_mut_ptr();
    enqueue!(clEnqueueNativeKernel(*client.queue, Some(store), block.cast(), 24, 2, buffers, locations), [*gate])
        .unwrap();
    std::hint::black_box(&mut arguments).fill(0);
    set_status(&gate, CL_COMPLETE);
    assert_eq!(client.read(&result), [99]);
}
