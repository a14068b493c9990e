//! Shared virtual memory.

use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc;

use crate::prelude::*;

const FINE: cl_svm_mem_flags = CL_MEM_SVM_FINE_GRAIN_BUFFER;
const SUCCESS: Option<cl_int> = None;
const INVALID: Option<cl_int> = Some(CL_INVALID_VALUE);
const UNSUPPORTED: Option<cl_int> = Some(CL_INVALID_OPERATION);

/// An allocation of `LENGTH` integers, which is freed on drop.
struct Shared<'a> {
    client: &'a Client,
    start: *mut c_void,
}

const LENGTH: usize = 64;
const SIZE: usize = LENGTH * size_of::<i32>();

impl<'a> Shared<'a> {
    fn new(client: &'a Client, flags: cl_svm_mem_flags) -> Self {
        let start = cl!(clSVMAlloc(*client.context, flags, SIZE, 0));
        assert!(!start.is_null() && start.addr().is_multiple_of(128));
        Self { client, start }
    }

    fn at(&self, index: usize) -> *mut c_void {
        self.start.wrapping_byte_add(index * size_of::<i32>())
    }

    fn read(&self) -> [i32; LENGTH] {
        let mut values = [0; LENGTH];
        assert_eq!(copy(self.client, values.as_mut_ptr().cast(), self.start, SIZE), SUCCESS);
        values
    }
}

impl Drop for Shared<'_> {
    fn drop(&mut self) {
        cl!(clSVMFree(*self.client.context, self.start));
    }
}

fn copy(client: &Client, to: *mut c_void, from: *mut c_void, size: usize) -> Option<cl_int> {
    enqueue!(clEnqueueSVMMemcpy(*client.queue, CL_TRUE, to, from, size)).err()
}

fn fill(client: &Client, to: *mut c_void, value: i32, size: usize) -> Option<cl_int> {
    enqueue!(clEnqueueSVMMemFill(*client.queue, to, (&raw const value).cast(), 4, size)).err()
}

fn map(client: &Client, flags: cl_map_flags, pointer: *mut c_void, size: usize) -> Option<cl_int> {
    enqueue!(clEnqueueSVMMap(*client.queue, CL_TRUE, flags, pointer, size)).err()
}

fn unmap(client: &Client, pointer: *mut c_void) -> Option<cl_int> {
    enqueue!(clEnqueueSVMUnmap(*client.queue, pointer)).err()
}

fn migrate(client: &Client, pointer: *mut c_void, size: usize, flags: cl_mem_migration_flags) -> Option<cl_int> {
    enqueue!(clEnqueueSVMMigrateMem(*client.queue, 1, &mut pointer.cast_const(), &size, flags)).err()
}

fn free(client: &Client, mut pointer: *mut c_void) -> Option<cl_int> {
    enqueue!(clEnqueueSVMFree(*client.queue, 1, &mut pointer, None, null_mut())).err()
}

fn launch_on(client: &Client, kernel: &Kernel, pointer: *mut c_void, items: usize) -> Result<Event, cl_int> {
    assert_eq!(cl!(clSetKernelArgSVMPointer(**kernel, 0, pointer)), CL_SUCCESS);
    client.try_launch(kernel, &[], &[items], None)
}

fn set_info<T>(kernel: &Kernel, name: cl_kernel_exec_info, value: &[T]) -> cl_int {
    cl!(clSetKernelExecInfo(**kernel, name, size_of_val(value), value.as_ptr().cast()))
}

#[test]
fn the_host_commands_and_kernels_all_see_one_allocation() {
    let client = Client::new();
    let (shared, kernel) = (Shared::new(&client, 0), client.kernel(INCREMENT));
    assert_eq!(fill(&client, shared.start, 5, SIZE), SUCCESS);
    assert_eq!(map(&client, CL_MAP_WRITE, shared.at(1), 4), SUCCESS);
    // SAFETY: the element is mapped.
    unsafe { shared.at(1).cast::<i32>().write(10) };
    assert_eq!(unmap(&client, shared.at(1)), SUCCESS);
    assert_eq!(migrate(&client, shared.at(1), 8, CL_MIGRATE_MEM_OBJECT_HOST), SUCCESS);
    launch_on(&client, &kernel, shared.at(1), 2).unwrap();
    let clone = Owned::kernel(made(|code| cl!(clCloneKernel(*kernel, code))).unwrap());
    client.launch(&clone, &[], &[1], None);
    assert_eq!(copy(&client, shared.at(4), shared.at(1), 8), SUCCESS);
    assert_eq!(shared.read()[..7], [5, 12, 6, 5, 12, 6, 5]);
}

#[test]
fn a_kernel_follows_pointers_through_the_systems_memory() {
    #[repr(C)]
    struct Node<'a>(Option<&'a Node<'a>>, AtomicI32);
    let client = Client::new();
    let kernel = client.kernel(
        "typedef struct node { global struct node *next; int value; } node;
        kernel void number(global node *n) { for (int i = 1; n; n = n->next) n->value = i++; }",
    );
    let last = Box::new(Node(None, 0.into()));
    let mut first = Node(Some(&last), 0.into());
    assert_eq!(set_info(&kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, &[CL_TRUE]), CL_SUCCESS);
    wait(&launch_on(&client, &kernel, (&raw mut first).cast(), 1).unwrap());
    wait(&launch_on(&client, &kernel, null_mut(), 1).unwrap());
    assert_eq!([&first, &last].map(|node| node.1.load(Ordering::Relaxed)), [1, 2]);
}

#[test]
fn the_host_and_a_running_kernel_share_fine_grained_memory() {
    let client = Client::new();
    let shared = Shared::new(&client, FINE | CL_MEM_SVM_ATOMICS);
    // SAFETY: the allocation outlives the references, and the kernel's accesses are atomic.
    let [flag, answer] = [0, 1].map(|index| unsafe { AtomicI32::from_ptr(shared.at(index).cast()) });
    [flag, answer].iter().for_each(|value| value.store(0, Ordering::SeqCst));
    let kernel = client.kernel("kernel void k(global int *x) { atomic_xchg(x + 1, 7); while (!atomic_or(x, 0)); }");
    let event = launch_on(&client, &kernel, shared.start, 1).unwrap();
    while answer.load(Ordering::SeqCst) != 7 {
        std::thread::yield_now();
    }
    assert_eq!(status(&event), CL_RUNNING);
    flag.store(1, Ordering::SeqCst);
    assert_eq!(wait(&event), CL_SUCCESS);
}

#[test]
fn a_buffer_over_an_allocation_is_a_view_of_it() {
    let client = Client::new();
    let shared = Shared::new(&client, 0);
    fill(&client, shared.start, 1, SIZE);
    let view = client.buffer_with::<i32>(CL_MEM_USE_HOST_PTR, 2, shared.at(32).cast());
    let uses_svm = |buffer: &Buffer<i32>| info!(cl_uint, clGetMemObjectInfo(**buffer, CL_MEM_USES_SVM_POINTER));
    assert_eq!([&view, &client.zeroed(1)].map(uses_svm), [CL_TRUE, CL_FALSE]);
    client.launch(&client.kernel(INCREMENT), &[&view], &[2], None);
    assert_eq!(shared.read()[31..35], [1, 2, 2, 1]);
    let too_long = made(|code| cl!(clCreateBuffer(*client.context, CL_MEM_USE_HOST_PTR, SIZE, shared.at(1), code)));
    assert_eq!(too_long, Err(CL_INVALID_BUFFER_SIZE));
}

#[test]
fn bad_allocations_give_null() {
    let client = Client::new();
    let largest = info!(usize, clGetDeviceInfo(*client.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    let cases = [
        (0, 0, 0),
        (0, largest + 1, 0),
        (0, 4, 3),
        (0, 4, 256),
        (CL_MEM_SVM_ATOMICS, 4, 0),
        (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, 0),
        (CL_MEM_HOST_NO_ACCESS, 4, 0),
    ];
    for case @ (flags, size, alignment) in cases {
        assert!(cl!(clSVMAlloc(*client.context, flags, size, alignment)).is_null(), "{case:?}");
    }
}

#[test]
fn commands_are_held_to_their_allocation() {
    let client = Client::new();
    let (client, shared, mut host) = (&client, Shared::new(&client, 0), [0i32; LENGTH]);
    let (start, inside, host) = (shared.start, shared.at(1), host.as_mut_ptr().cast());
    assert_eq!(copy(client, inside, start, 8), Some(CL_MEM_COPY_OVERLAP));
    assert_eq!([copy(client, start, start, 0), fill(client, start, 0, 0), unmap(client, start)], [SUCCESS; 3]);
    let outcomes = [
        copy(client, null_mut(), start, 4),
        copy(client, start, null_mut(), 4),
        copy(client, inside, host, SIZE),
        copy(client, host, inside, SIZE),
        fill(client, null_mut(), 0, 4),
        fill(client, start.wrapping_byte_add(2), 0, 4),
        fill(client, start, 0, 6),
        fill(client, inside, 0, SIZE),
        map(client, CL_MAP_READ, null_mut(), 4),
        map(client, CL_MAP_READ, start, 0),
        map(client, CL_MAP_READ, inside, SIZE),
        map(client, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, start, 4),
        unmap(client, null_mut()),
        migrate(client, inside, SIZE, 0),
        migrate(client, host, 4, 0),
        migrate(client, start, 0, 1 << 9),
        enqueue!(clEnqueueSVMMigrateMem(*client.queue, 0, null_mut(), null(), 0)).err(),
        free(client, inside),
        free(client, host),
        enqueue!(clEnqueueSVMFree(*client.queue, 1, null_mut(), None, null_mut())).err(),
    ];
    assert_eq!(outcomes, [INVALID; 20]);
}

#[test]
fn pointers_and_execution_information_are_checked() {
    let client = Client::new();
    let kernel = client.kernel("kernel void k(global int *a, constant int *b, local int *c, long d) {}");
    let shared = Shared::new(&client, 0);
    assert_eq!(
        [0, 1, 2, 3, 4].map(|index| cl!(clSetKernelArgSVMPointer(*kernel, index, shared.start))),
        [CL_SUCCESS, CL_SUCCESS, CL_INVALID_ARG_VALUE, CL_INVALID_ARG_VALUE, CL_INVALID_ARG_INDEX]
    );
    assert_eq!(set_info(&kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, &[shared.start]), CL_SUCCESS);
    assert_eq!(cl!(clSetKernelExecInfo(*kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, null())), CL_SUCCESS);
    let outcomes = [
        cl!(clSetKernelExecInfo(*kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 8, null())),
        set_info(&kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, &[0u32]),
        set_info(&kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, &[0u8]),
        set_info(&kernel, 0x7777, &[0usize]),
    ];
    assert_eq!(outcomes, [CL_INVALID_VALUE; 4]);
}

#[test]
fn an_enqueued_free_waits_its_turn_and_gives_the_memory_back() {
    in_own_process(&[("FERROCL_MEMORY", "2M")], || {
        let client = Client::new();
        let allocate = || cl!(clSVMAlloc(*client.context, 0, 1 << 20, 0));
        let (mut both, gate) = ([allocate(), allocate()], client.user_event());
        let freed = enqueue!(clEnqueueSVMFree(*client.queue, 2, both.as_mut_ptr(), None, null_mut()), [*gate]).unwrap();
        assert!(allocate().is_null());
        set_status(&gate, CL_COMPLETE);
        wait(&freed);
        assert_eq!([allocate(), allocate()].map(<*mut _>::is_null), [false; 2]);
    });
}

#[test]
fn a_free_with_a_callback_leaves_the_freeing_to_it() {
    unsafe extern "C" fn hear(queue: cl_command_queue, count: cl_uint, pointers: *mut *mut c_void, data: *mut c_void) {
        // SAFETY: the data is the variable below, and there is a pointer.
        unsafe { data.cast::<[usize; 3]>().write([queue.addr(), count as usize, pointers.read().addr()]) };
    }
    let client = Client::new();
    let (shared, mut heard) = (Shared::new(&client, 0), [0usize; 3]);
    let mut pointers = [shared.start, shared.at(1)];
    enqueue!(clEnqueueSVMFree(*client.queue, 2, pointers.as_mut_ptr(), Some(hear), (&raw mut heard).cast())).unwrap();
    client.finish();
    assert_eq!(heard, [client.queue.addr(), 2, shared.start.addr()]);
    assert_eq!(migrate(&client, shared.start, SIZE, 0), SUCCESS);
}

#[test]
fn an_allocation_keeps_its_context() {
    let (client, (destroyed, heard)) = (Client::new(), mpsc::channel());
    let context = *client.context;
    let pointer = cl!(clSVMAlloc(context, 0, 4, 0));
    let callback = boxed(move |_: cl_context| destroyed.send(()).unwrap());
    assert_eq!(cl!(clSetContextDestructorCallback(context, Some(object_callback), callback)), CL_SUCCESS);
    drop(client);
    assert!(heard.try_recv().is_err());
    cl!(clSVMFree(context, pointer));
    assert!(heard.try_recv().is_ok());
}

#[test]
fn a_profile_shares_only_what_it_reports() {
    let capabilities = |client: &Client| info!(u64, clGetDeviceInfo(*client.device, CL_DEVICE_SVM_CAPABILITIES));
    in_own_process(&[("FERROCL_PROFILE", "cpu")], || assert_eq!(capabilities(&Client::new()), 0b1111));
    in_own_process(&[("FERROCL_PROFILE", "gpu")], || {
        let client = Client::new();
        let (shared, kernel, mut host) = (Shared::new(&client, 0), client.kernel(INCREMENT), 0i32);
        let host = (&raw mut host).cast();
        assert_eq!(capabilities(&client), CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
        assert!(cl!(clSVMAlloc(*client.context, FINE, 4, 0)).is_null());
        let outcomes = [shared.start, null_mut(), host].map(|pointer| launch_on(&client, &kernel, pointer, 0).err());
        assert_eq!(outcomes, [SUCCESS, SUCCESS, UNSUPPORTED]);
        assert_eq!([fill(&client, host, 0, 4), copy(&client, host, shared.start, 4)], [INVALID, SUCCESS]);
        let system = |value| set_info(&kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, &[value]);
        assert_eq!([CL_FALSE, CL_TRUE].map(system), [CL_SUCCESS, CL_INVALID_OPERATION]);
    });
    in_own_process(&[("FERROCL_PROFILE", "minimal")], || {
        let (client, null) = (&Client::new(), null_mut());
        let kernel = client.kernel(INCREMENT);
        assert_eq!(capabilities(client), 0);
        assert!(cl!(clSVMAlloc(*client.context, 0, 4, 0)).is_null());
        let outcomes = [
            copy(client, null, null, 0),
            fill(client, null, 0, 0),
            map(client, 0, null, 0),
            unmap(client, null),
            migrate(client, null, 0, 0),
            free(client, null),
            Some(cl!(clSetKernelArgSVMPointer(*kernel, 0, null))),
            Some(set_info(&kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, &[null])),
        ];
        assert_eq!(outcomes, [UNSUPPORTED; 8]);
    });
}

#[test]
fn a_checked_run_knows_what_the_host_may_have_written() {
    for (how, is_reported) in [("nothing", true), ("fill", false), ("copy", false), ("map", false), ("fine", false)] {
        let branch_on_first = || {
            let client = Client::new();
            let shared = Shared::new(&client, if how == "fine" { FINE } else { 0 });
            let outcome = match how {
                "fill" => fill(&client, shared.start, 1, 4),
                "copy" => copy(&client, shared.start, [1i32].as_mut_ptr().cast(), 4),
                "map" => map(&client, CL_MAP_WRITE, shared.start, 4).or(unmap(&client, shared.start)),
                _ => SUCCESS,
            };
            assert_eq!(outcome, SUCCESS);
            let view = client.buffer_with::<i32>(CL_MEM_USE_HOST_PTR, 2, shared.start.cast());
            wait(&client.launch(
                &client.kernel("kernel void k(global int *x) { if (*x) x[1] = 1; }"),
                &[&view],
                &[1],
                None,
            ));
        };
        if let Some(output) = in_own_process(&[("FERROCL_CHECK", "all"), ("CASE", how)], branch_on_first) {
            let report = String::from_utf8_lossy(&output.stderr);
            assert_eq!((report.contains("uninit"), report.is_empty()), (is_reported, !is_reported), "{how}: {report}");
        }
    }
}

#[test]
fn a_memory_object_takes_no_more_from_an_allocation_than_it_has() {
    let client = Client::new();
    let (shared, context) = (Shared::new(&client, FINE), *client.context);
    let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_SIGNED_INT32 };
    for flags in [CL_MEM_COPY_HOST_PTR, CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, CL_MEM_USE_HOST_PTR] {
        for (first, length, fits) in [(0, LENGTH, true), (1, LENGTH - 1, true), (1, LENGTH, false), (0, 1 << 16, false)]
        {
            let buffer = made(|code| cl!(clCreateBuffer(context, flags, 4 * length, shared.at(first), code)));
            assert_eq!(buffer.map(Owned::memory).err(), (!fits).then_some(CL_INVALID_BUFFER_SIZE));
            let image =
                made(|code| cl!(clCreateImage2D(context, flags, &format, length, 1, 0, shared.at(first), code)));
            assert_eq!(image.map(Owned::memory).err(), (!fits).then_some(CL_INVALID_IMAGE_SIZE));
        }
    }
}

const GPU: [(&str, &str); 1] = [("FERROCL_PROFILE", "gpu")];

fn exchange<T>(place: *mut c_void, value: T) -> T {
    // SAFETY: the tests pass a place in an allocation that lives, and no command is running.
    unsafe { place.cast::<T>().replace(value) }
}

#[test]
fn without_unified_memory_the_host_and_the_device_meet_only_at_a_map_and_an_unmap() {
    in_own_process(&GPU, || {
        let client = Client::new();
        let (shared, kernel) = (Shared::new(&client, 0), client.kernel(INCREMENT));
        assert_eq!(fill(&client, shared.start, 5, SIZE), SUCCESS);
        client.finish();
        assert_eq!(exchange(shared.at(0), 100), 0);
        wait(&launch_on(&client, &kernel, shared.start, 4).unwrap());
        assert_eq!([0, 1].map(|index| exchange(shared.at(index), 200)), [100, 0]);

        for (index, flags) in [(1, CL_MAP_READ), (2, CL_MAP_WRITE)] {
            assert_eq!(map(&client, flags, shared.at(index), 4), SUCCESS);
            assert_eq!(exchange(shared.at(index), 10), 6);
            assert_eq!(unmap(&client, shared.at(index)), SUCCESS);
            client.finish();
            assert_eq!(exchange(shared.at(index), 20), 10);
        }
        let view = client.buffer_with::<i32>(CL_MEM_USE_HOST_PTR, 1, shared.start.cast());
        client.launch(&kernel, &[&view], &[1], None);
        assert_eq!(shared.read()[..5], [7, 6, 10, 6, 5]);
    });
}

/// Numbers the nodes of a list that runs through two allocations, and gives what the host then finds in the second.
fn number_a_list() -> [i32; 2] {
    let client = Client::new();
    let kernel = client.kernel(
        "typedef struct node { global struct node *next; int value; } node;
        kernel void number(global node *n) { for (int i = 1; n; n = n->next) n->value = i++; }",
    );
    let [first, last] = [(); 2].map(|()| Shared::new(&client, 0));
    for (node, next) in [(first.start, last.start), (last.start, null_mut())] {
        assert_eq!(map(&client, CL_MAP_WRITE, node, SIZE), SUCCESS);
        exchange(node, [next, null_mut()]);
        assert_eq!(unmap(&client, node), SUCCESS);
    }
    wait(&launch_on(&client, &kernel, first.start, 1).unwrap());
    let stale = exchange(last.at(2), 9);
    assert_eq!(map(&client, CL_MAP_READ, last.start, SIZE), SUCCESS);
    [stale, exchange(last.at(2), 9)]
}

#[test]
fn without_unified_memory_a_kernel_still_follows_stored_pointers() {
    for checks in ["", "all"] {
        in_own_process(&[GPU[0], ("FERROCL_CHECK", checks)], || assert_eq!(number_a_list(), [0, 2]));
    }
}

#[test]
fn a_launch_that_is_given_stored_pointers_is_not_captured() {
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/stored_pointers");
    let settings = [("FERROCL_DUMP", folder), ("FERROCL_CAPTURE", "number")];
    if let Some(output) = in_own_process(&settings, || assert_eq!(number_a_list(), [2, 9])) {
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(said.contains("cannot be captured: it reaches memory through stored pointers"), "{said}");
    }
}
