//! `cl_intel_unified_shared_memory`.

use crate::prelude::*;

type Pointer = *mut c_void;

extension_functions! {
    fn clHostMemAllocINTEL(context: cl_context, names: *const u64, size: usize, alignment: u32, code: *mut cl_int) -> Pointer;
    fn clDeviceMemAllocINTEL(context: cl_context, device: cl_device_id, names: *const u64, size: usize, alignment: u32,
        code: *mut cl_int) -> Pointer;
    fn clSharedMemAllocINTEL(context: cl_context, device: cl_device_id, names: *const u64, size: usize, alignment: u32,
        code: *mut cl_int) -> Pointer;
    fn clMemFreeINTEL(context: cl_context, pointer: Pointer) -> cl_int;
    fn clMemBlockingFreeINTEL(context: cl_context, pointer: Pointer) -> cl_int;
    fn clGetMemAllocInfoINTEL(context: cl_context, pointer: Pointer, name: u32, capacity: usize, value: Pointer,
        size: *mut usize) -> cl_int;
    fn clSetKernelArgMemPointerINTEL(kernel: cl_kernel, index: u32, pointer: Pointer) -> cl_int;
    fn clEnqueueMemcpyINTEL(queue: cl_command_queue, blocking: cl_bool, to: Pointer, from: Pointer, size: usize,
        count: u32, events: *const cl_event, event: *mut cl_event) -> cl_int;
    fn clEnqueueMemFillINTEL(queue: cl_command_queue, to: Pointer, pattern: *const c_void, pattern_size: usize,
        size: usize, count: u32, events: *const cl_event, event: *mut cl_event) -> cl_int;
    fn clEnqueueMigrateMemINTEL(queue: cl_command_queue, pointer: Pointer, size: usize, flags: u64, count: u32,
        events: *const cl_event, event: *mut cl_event) -> cl_int;
    fn clEnqueueMemAdviseINTEL(queue: cl_command_queue, pointer: Pointer, size: usize, advice: u32, count: u32,
        events: *const cl_event, event: *mut cl_event) -> cl_int;
}

const HOST: u32 = CL_MEM_TYPE_HOST_INTEL;
const DEVICE: u32 = CL_MEM_TYPE_DEVICE_INTEL;
const SHARED: u32 = CL_MEM_TYPE_SHARED_INTEL;
const LENGTH: usize = 64;
const SIZE: usize = LENGTH * size_of::<i32>();

fn try_allocate(client: &Client, kind: u32, names: &[u64], size: usize, alignment: u32) -> Result<Pointer, cl_int> {
    let (context, device, names) = (*client.context, *client.device, names.as_ptr());
    made(|code| match kind {
        HOST => clHostMemAllocINTEL(context, names, size, alignment, code),
        DEVICE => clDeviceMemAllocINTEL(context, device, names, size, alignment, code),
        _ => clSharedMemAllocINTEL(context, device, names, size, alignment, code),
    })
}

fn allocate(client: &Client, kind: u32) -> Pointer {
    try_allocate(client, kind, &[0], SIZE, 0).unwrap()
}

fn fill(client: &Client, to: Pointer, value: i32, size: usize) -> cl_int {
    clEnqueueMemFillINTEL(*client.queue, to, (&raw const value).cast(), 4, size, 0, null(), null_mut())
}

fn copy(client: &Client, blocking: cl_bool, to: Pointer, from: Pointer, size: usize) -> cl_int {
    clEnqueueMemcpyINTEL(*client.queue, blocking, to, from, size, 0, null(), null_mut())
}

fn read(client: &Client, from: Pointer) -> [i32; LENGTH] {
    let mut values = [0; LENGTH];
    assert_eq!(copy(client, CL_TRUE, values.as_mut_ptr().cast(), from, SIZE), CL_SUCCESS);
    values
}

fn increment(client: &Client, pointer: Pointer, count: usize) {
    let kernel = client.kernel(INCREMENT);
    assert_eq!(clSetKernelArgMemPointerINTEL(*kernel, 0, pointer), CL_SUCCESS);
    client.launch(&kernel, &[], &[count], None);
}

#[test]
fn each_kind_is_filled_changed_and_copied() {
    for setting in [("FERROCL_CHECK", "all"), ("FERROCL_PROFILE", "gpu"), ("FERROCL_SHUFFLE", "1")] {
        let output = in_own_process(&[setting], || {
            let client = Client::new();
            for kind in [HOST, DEVICE, SHARED] {
                let pointer = allocate(&client, kind);
                assert_eq!(fill(&client, pointer, 5, SIZE), CL_SUCCESS);
                increment(&client, pointer.wrapping_byte_add(4), LENGTH - 1);
                assert_eq!(read(&client, pointer), std::array::from_fn(|index| 5 + i32::from(index > 0)));
                increment(&client, pointer, LENGTH);
                assert_eq!(clMemBlockingFreeINTEL(*client.context, pointer), CL_SUCCESS);
            }
        });
        assert!(output.is_none_or(|output| output.stderr.is_empty()), "{setting:?}");
    }
}

#[test]
fn a_pointer_into_an_allocation_describes_it() {
    let client = Client::new();
    let describe = |pointer| {
        let names = [
            CL_MEM_ALLOC_BASE_PTR_INTEL,
            CL_MEM_ALLOC_SIZE_INTEL,
            CL_MEM_ALLOC_DEVICE_INTEL,
            CL_MEM_ALLOC_FLAGS_INTEL as u32,
        ];
        let context = *client.context;
        let query =
            |name| move |capacity, value, size| clGetMemAllocInfoINTEL(context, pointer, name, capacity, value, size);
        let kind = ask::<u32>(query(CL_MEM_ALLOC_TYPE_INTEL)).unwrap()[0];
        (kind, names.map(|name| ask::<usize>(query(name)).unwrap()[0]))
    };
    let unknown = (CL_MEM_TYPE_UNKNOWN_INTEL, [0; 4]);
    for (kind, device) in [(HOST, 0), (DEVICE, client.device.addr()), (SHARED, client.device.addr())] {
        let names = [CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_WRITE_COMBINED_INTEL, 0];
        let start = try_allocate(&client, kind, &names, SIZE, 64).unwrap();
        assert_eq!(describe(start.wrapping_byte_add(SIZE - 1)), (kind, [start.addr(), SIZE, device, 1]));
        assert_eq!(describe(start.wrapping_byte_add(SIZE)), unknown);
        assert_eq!(clMemFreeINTEL(*client.context, start), CL_SUCCESS);
        assert_eq!(describe(start), unknown);
    }
    let other = cl!(clSVMAlloc(*client.context, 0, SIZE, 0));
    assert_eq!((describe(other), clMemFreeINTEL(*client.context, other)), (unknown, CL_INVALID_VALUE));
}

#[test]
fn bad_calls_are_refused() {
    let client = Client::new();
    let flags = |flags| [CL_MEM_ALLOC_FLAGS_INTEL, flags, 0];
    let cases: [(_, &[u64], _, _, _); 8] = [
        (HOST, &[0], 0, 0, CL_INVALID_BUFFER_SIZE),
        (SHARED, &[0], usize::MAX, 0, CL_INVALID_BUFFER_SIZE),
        (DEVICE, &[0], 8, 3, CL_INVALID_VALUE),
        (DEVICE, &[0], 8, 256, CL_INVALID_VALUE),
        (HOST, &[0x7777, 1, 0], 8, 0, CL_INVALID_PROPERTY),
        (HOST, &flags(CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL), 8, 0, CL_INVALID_PROPERTY),
        (SHARED, &flags(6), 8, 0, CL_INVALID_PROPERTY),
        (SHARED, &flags(8), 8, 0, CL_INVALID_PROPERTY),
    ];
    for (kind, names, size, alignment, code) in cases {
        assert_eq!(try_allocate(&client, kind, names, size, alignment), Err(code), "{names:?}, {size}, {alignment}");
    }
    assert_eq!(
        made(|code| clDeviceMemAllocINTEL(*client.context, null_mut(), null(), 8, 0, code)),
        Err(CL_INVALID_DEVICE)
    );

    let (start, queue) = (allocate(&client, DEVICE), *client.queue);
    let migrate = |flags| clEnqueueMigrateMemINTEL(queue, start, SIZE, flags, 0, null(), null_mut());
    let advise = |advice| clEnqueueMemAdviseINTEL(queue, start, SIZE, advice, 0, null(), null_mut());
    assert_eq!([migrate(0), advise(0), clMemFreeINTEL(*client.context, null_mut())], [CL_SUCCESS; 3]);
    let refusals = [
        migrate(0x80),
        advise(7),
        fill(&client, start, 0, SIZE + 4),
        fill(&client, start.wrapping_byte_add(2), 0, 4),
        copy(&client, CL_TRUE, null_mut(), start, 4),
        clMemFreeINTEL(*client.context, start.wrapping_byte_add(4)),
    ];
    assert_eq!(refusals, [CL_INVALID_VALUE; 6]);
    assert_eq!(copy(&client, CL_TRUE, start, start.wrapping_byte_add(4), 8), CL_MEM_COPY_OVERLAP);
}

#[test]
fn a_blocking_free_waits_for_the_users_even_of_a_released_queue() {
    for is_indirect in [false, true] {
        let Client { queue, context, device } = Client::new();
        let client = Client::in_context(context, device);
        let [from, to] = [HOST; 2].map(|kind| allocate(&client, kind));
        assert_eq!(fill(&client, from, 9, SIZE), CL_SUCCESS);
        client.finish();
        let kernel = client.kernel(
            "kernel void k(global int *to, global int *from, ulong at) { *to = from ? *from : *(global int *)at; }",
        );
        if is_indirect {
            let (name, yes) = (CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, CL_TRUE);
            assert_eq!(cl!(clSetKernelExecInfo(*kernel, name, 4, (&raw const yes).cast())), CL_SUCCESS);
        }
        client.set_arguments(&kernel, &[&0usize, &0usize, &from]);
        assert_eq!(clSetKernelArgMemPointerINTEL(*kernel, 0, to), CL_SUCCESS);
        assert_eq!(clSetKernelArgMemPointerINTEL(*kernel, 1, if is_indirect { null_mut() } else { from }), CL_SUCCESS);
        let gate = client.user_event();
        enqueue!(clEnqueueTask(*queue, *kernel), [*gate]).unwrap();
        drop(queue);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(std::time::Duration::from_millis(20));
                set_status(&gate, CL_COMPLETE);
            });
            assert_eq!(clMemBlockingFreeINTEL(*client.context, from), CL_SUCCESS);
            // SAFETY: the kernel has written it, and is over.
            assert_eq!(unsafe { to.cast::<i32>().read() }, 9);
        });
    }
}

#[test]
fn the_users_are_complete_after_a_blocking_free() {
    let client = Client::new();
    let kernel = client.kernel("kernel void k(global int *x) { while (*x % 4096) ++*x; }");
    for _ in 0..50 {
        let pointer = allocate(&client, HOST);
        assert_eq!(fill(&client, pointer, 1, SIZE), CL_SUCCESS);
        assert_eq!(clSetKernelArgMemPointerINTEL(*kernel, 0, pointer), CL_SUCCESS);
        let user = client.launch(&kernel, &[], &[1], None);
        assert_eq!((clMemBlockingFreeINTEL(*client.context, pointer), status(&user)), (CL_SUCCESS, CL_COMPLETE));
    }
}

#[test]
fn a_blocking_free_waits_for_nothing_else() {
    let client = Client::new();
    let (busy, wrapped) = (allocate(&client, DEVICE), allocate(&client, HOST));
    let _buffer = client.buffer_with(CL_MEM_USE_HOST_PTR, LENGTH, wrapped.cast::<i32>());
    assert_eq!(clMemBlockingFreeINTEL(*client.context, wrapped), CL_SUCCESS);
    increment(&client, busy, LENGTH);
    let gate = client.user_event();
    let gated = enqueue!(clEnqueueMarkerWithWaitList(*client.queue), [*gate]).unwrap();
    assert_eq!((clMemBlockingFreeINTEL(*client.context, busy), status(&gated)), (CL_SUCCESS, CL_QUEUED));
    set_status(&gate, CL_COMPLETE);
}

#[test]
fn a_checked_run_finds_a_stray_access_and_unwritten_device_memory() {
    let output = in_own_process(&[("FERROCL_CHECK", "all")], || {
        let client = Client::new();
        increment(&client, allocate(&client, SHARED), LENGTH + 1);
        let kernel = client.kernel("kernel void branch(global int *x) { if (x[0]) x[1] = 1; }");
        assert_eq!(clSetKernelArgMemPointerINTEL(*kernel, 0, allocate(&client, DEVICE)), CL_SUCCESS);
        client.launch(&kernel, &[], &[1], None);
        client.finish();
    });
    if let Some(errors) = output.map(|output| String::from_utf8_lossy(&output.stderr).into_owned()) {
        assert!(errors.contains("bounds") && errors.contains("uninit"), "{errors}");
    }
}

#[test]
fn capabilities_follow_the_profile() {
    for (profile, expected) in [("cpu", Some([15, 3, 15, 15, 15])), ("gpu", Some([3, 3, 3, 3, 0])), ("minimal", None)] {
        in_own_process(&[("FERROCL_PROFILE", profile)], || {
            let client = Client::new();
            let names = CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL;
            let answers: Result<Vec<_>, _> =
                names.map(|name| info!([u64], clGetDeviceInfo(*client.device, name))).collect();
            assert_eq!(answers.ok().map(|answers| answers.concat()), expected.map(Vec::from));
            let extensions = info!(str, clGetDeviceInfo(*client.device, CL_DEVICE_EXTENSIONS));
            assert_eq!(extensions.contains("cl_intel_unified_shared_memory"), expected.is_some());
            let refusal = try_allocate(&client, DEVICE, &[0], SIZE, 0).err();
            assert_eq!(refusal, expected.is_none().then_some(CL_INVALID_OPERATION));
        });
    }
}
