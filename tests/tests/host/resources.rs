//! The device's own limits on memory, and what outlives a command.

use crate::prelude::*;

/// Each work-item fills a private array of `WORDS`, and reads it back after a barrier.
const LARGE_PRIVATE: &str = "kernel void k(global uint *x) {
    uint big[WORDS], id = get_global_id(0);
    for (uint i = 0; i < WORDS; i++) big[i] = i ^ id;
    barrier(CLK_GLOBAL_MEM_FENCE);
    x[id] = big[x[id]];
}";

pub fn large_private(client: &Client, words: usize) -> Kernel {
    client.kernel_named(&client.build(LARGE_PRIVATE, &format!("-DWORDS={words}")), "k")
}

#[test]
fn large_private_arrays_live_across_a_barrier_up_to_the_limit() {
    in_own_process(&[], || {
        let client = Client::new();
        let values = client.buffer(&[65535u32; 512]);
        client.launch(&large_private(&client, 1 << 16), &[&values], &[512], Some(&[256]));
        assert_eq!(client.read(&values), Vec::from_iter((0..512).map(|id| 65535 ^ id)));

        let huge = large_private(&client, 1 << 21);
        assert!(info!(usize, clGetKernelWorkGroupInfo(*huge, null_mut(), CL_KERNEL_WORK_GROUP_SIZE)) <= 128);
        assert_eq!(client.try_launch(&huge, &[&values], &[512], Some(&[256])).err(), Some(CL_OUT_OF_RESOURCES));
    });
}

#[test]
fn buffers_are_counted_against_global_memory() {
    in_own_process(&[("FERROCL_MEMORY", "64M")], || {
        let client = Client::new();
        assert_eq!(info!(u64, clGetDeviceInfo(*client.device, CL_DEVICE_GLOBAL_MEM_SIZE)), 64 << 20);
        let allocate =
            || made(|code| cl!(clCreateBuffer(*client.context, 0, 32 << 20, null_mut(), code))).map(Owned::memory);
        let (first, _second) = (allocate().unwrap(), allocate().unwrap());
        assert_eq!(allocate().err(), Some(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        drop(first);
        allocate().unwrap();
    });
}

#[test]
fn a_context_outlives_a_command_that_uses_no_memory_object() {
    static GATE: std::sync::Barrier = std::sync::Barrier::new(2);
    unsafe extern "C" fn pause(_: *mut c_void) {
        GATE.wait();
    }
    let (client, (destroyed, heard)) = (Client::new(), std::sync::mpsc::channel());
    let callback = boxed(move |_: cl_context| destroyed.send(()).unwrap());
    assert_eq!(cl!(clSetContextDestructorCallback(*client.context, Some(object_callback), callback)), CL_SUCCESS);
    enqueue!(clEnqueueNativeKernel(*client.queue, Some(pause), null_mut(), 0, 0, null(), null_mut())).unwrap();
    drop(client);
    let is_early = heard.try_recv().is_ok();
    GATE.wait();
    assert!(!is_early && heard.recv().is_ok());
}
