//! The instructions of device-side enqueue.

use ferrocl_tests::opencl_sys::*;
use ferrocl_tests::{Client, Owned, cl, info, made};

use crate::tools::{build, translate};

#[test]
fn children_see_what_they_capture_and_run_in_the_order_of_their_events() {
    let client = Client::new();
    let flags = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let (context, device, properties) = (*client.context, *client.device, [CL_QUEUE_PROPERTIES.into(), flags, 0]);
    let queue = made(|code| cl!(clCreateCommandQueueWithProperties(context, device, properties.as_ptr(), code)));
    let queue = Owned::queue(queue.unwrap());
    let program = build(&client, &translate(include_str!("../host/device_enqueue.cl"), "-cl-std=CL2.0 -O0"));
    assert_eq!(
        (client.log(&program), info!(usize, clGetProgramInfo(*program, CL_PROGRAM_NUM_KERNELS))),
        (String::new(), 4)
    );
    for name in ["nested", "ranges", "ordered"] {
        let out = client.zeroed::<i32>(64);
        client.launch(&client.kernel_named(&program, name), &[&out, &queue], &[4], None);
        assert_eq!(client.read(&out), Vec::from_iter(1..=64), "{name}");
    }
    let out = client.zeroed::<u64>(8);
    client.launch(&client.kernel_named(&program, "queries"), &[&out, &queue], &[1], None);
    let out = client.read(&out);
    assert_eq!([out[0], out[2], out[3], out[6], out[7]], [4096, 16, 3, 0, 1]);
    assert!(out[4] < out[5], "a command is complete after it ends");
}
