//! `FERROCL_TIMEOUT`.

use std::ptr::{null, null_mut};

use ferrocl_tests::opencl_sys::*;
use ferrocl_tests::{Client, cl, in_own_process, info};

/// The loop to blame is on line 3 of each.
const ENDLESS: [&str; 5] = [
    "kernel void run(global int *x) {
        for (int i = 0; i < 9; i++) x[1] += i;
        while (x[0] == 0)
            for (int i = 0; i < 100; i++) x[1] += i;
    }",
    "__attribute__((noinline)) int spin(volatile global int *x) {
        int turns = 0;
        do turns++; while (!*x);
        return turns;
    }
    kernel void run(global int *x) { for (int i = 0; i < 9; i++) x[1] = spin(x); }",
    "kernel void run(global int *x) {
        local int flag;
        for (flag = 1; flag;)
            barrier(CLK_LOCAL_MEM_FENCE);
    }",
    "kernel void run(global int *x) {
        if (get_local_id(0) == 3)
            for (;;) {}
        barrier(CLK_LOCAL_MEM_FENCE);
    }",
    "kernel void run(global int *x) {
        int i = 0;
        again: x[1] = i++;
        goto again;
    }",
];

#[test]
fn an_endless_loop_is_stopped_and_named() {
    for (index, source) in ENDLESS.into_iter().enumerate() {
        let settings = [("FERROCL_TIMEOUT", "0.1"), ("FERROCL_CHECK", "barrier"), ("CASE", &index.to_string())];
        let output = in_own_process(&settings, || {
            let client = Client::new();
            let x = client.zeroed::<i32>(2);
            let event = client.launch(&client.kernel(source), &[&x], &[64], Some(&[8]));
            assert_eq!(cl!(clFinish(*client.queue)), CL_OUT_OF_RESOURCES);
            assert_eq!(info!(cl_int, clGetEventInfo(*event, CL_EVENT_COMMAND_EXECUTION_STATUS)), CL_OUT_OF_RESOURCES);
            client.launch(&client.kernel("kernel void next(global int *x) { x[0] = x[1] = 4; }"), &[&x], &[1], None);
            assert_eq!(client.read(&x), [4, 4]);
        });
        let Some(errors) = output.map(|output| String::from_utf8(output.stderr).unwrap()) else { continue };
        let start = "ferrocl: timeout: the kernel was stopped after 0.1 s, in this loop\n   at <source>:3:";
        assert!(errors.starts_with(start) && errors.matches("ferrocl: ").count() == 1, "{source}\n{errors}");
    }
}

#[test]
fn a_range_that_is_too_large_is_stopped() {
    let output = in_own_process(&[("FERROCL_TIMEOUT", "0.1")], || {
        let client = Client::new();
        client.launch(&client.kernel("kernel void idle() {}"), &[], &[1 << 50], None);
        assert_eq!(cl!(clFinish(*client.queue)), CL_OUT_OF_RESOURCES);
    });
    if let Some(errors) = output.map(|output| String::from_utf8(output.stderr).unwrap()) {
        assert!(errors.contains("stopped after 0.1 s\n   at <source>:1:"), "{errors}");
    }
}

/// A client that takes `CL_OUT_OF_RESOURCES` for a lack of memory would repeat the read, and never hear of the kernel.
#[test]
fn a_blocking_command_blames_the_launch_before_it() {
    in_own_process(&[("FERROCL_TIMEOUT", "0.1")], || {
        let client = Client::new();
        let (x, mut value) = (client.zeroed::<i32>(2), 0i32);
        client.launch(&client.kernel(ENDLESS[0]), &[&x], &[1], None);
        let place = (&raw mut value).cast();
        let read = || cl!(clEnqueueReadBuffer(*client.queue, *x, CL_TRUE, 0, 4, place, 0, null(), null_mut()));
        assert_eq!([read(), read()], [CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_SUCCESS]);
    });
}
