//! Queues on the device, and the kernels that enqueue on them.

use crate::prelude::*;

const SOURCE: &str = include_str!("device_enqueue.cl");
const ON_DEVICE: u64 = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
const DEFAULT: u64 = ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

fn create(client: &Client, flags: u64, size: u64) -> Result<Queue, cl_int> {
    let properties = [CL_QUEUE_PROPERTIES.into(), flags, CL_QUEUE_SIZE.into(), size, 0];
    made(|code| cl!(clCreateCommandQueueWithProperties(*client.context, *client.device, properties.as_ptr(), code)))
        .map(Owned::queue)
}

/// The default queue and another.
fn queues(client: &Client) -> [Queue; 2] {
    [DEFAULT, ON_DEVICE].map(|flags| create(client, flags, 1 << 16).unwrap())
}

/// Runs one work-item of a kernel whose `out` has so many integers, and gives them unless the launch fails.
fn run(client: &Client, body: &str, options: &str, length: usize) -> Result<Vec<i32>, cl_int> {
    let source = format!("kernel void k(global int *out) {{ queue_t queue = get_default_queue(); {body} }}");
    let (program, out) = (client.build(source, &format!("-cl-std=CL3.0 {options}")), client.zeroed(length));
    client.launch(&client.kernel_named(&program, "k"), &[&out], &[1], None);
    match cl!(clFinish(*client.queue)) {
        CL_SUCCESS => Ok(client.read(&out)),
        code => Err(code),
    }
}

#[test]
fn children_see_what_they_capture_and_run_in_the_order_of_their_events() {
    let tiers = ["interpret", "quick", "vector", "wide"].map(|tier| ("FERROCL_TIER", tier));
    let tools = [("FERROCL_CHECK", "all"), ("FERROCL_SHUFFLE", "1"), ("FERROCL_THREADS", "1")];
    for setting in tiers.into_iter().chain(tools) {
        let output = in_own_process(&[setting, ("FERROCL_LOG", "errors")], || {
            let client = Client::new();
            let ([_default, queue], program) = (queues(&client), client.reload(&client.build(SOURCE, "-cl-std=CL2.0")));
            for name in ["nested", "ranges", "ordered"] {
                let out = client.zeroed::<i32>(64);
                client.launch(&client.kernel_named(&program, name), &[&out, &queue], &[4], None);
                assert_eq!(client.read(&out), Vec::from_iter(1..=64), "{name}");
            }
        });
        output.inspect(|output| assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{setting:?}"));
    }
}

#[test]
fn kernels_can_ask_about_blocks_and_time_them() {
    let client = Client::new();
    let client = Client { queue: client.queue_with(CL_QUEUE_PROFILING_ENABLE), ..client };
    let ([_, queue], program) = (queues(&client), client.build(SOURCE, "-cl-std=CL3.0"));
    assert_eq!(info!(str, clGetProgramInfo(*program, CL_PROGRAM_KERNEL_NAMES)), "nested;ranges;ordered;queries");
    let (kernel, out) = (client.kernel_named(&program, "queries"), client.zeroed::<u64>(8));
    let event = client.launch(&kernel, &[&out, &queue], &[1], None);
    let [most, multiple, lanes, sub_groups, own_time, whole_time, is_valid, has_run] = client.read(&out)[..] else {
        panic!("there are eight");
    };
    let ask = |name| info!(u64, clGetKernelWorkGroupInfo(*kernel, *client.device, name));
    assert_eq!([most, multiple], [CL_KERNEL_WORK_GROUP_SIZE, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE].map(ask));
    assert_eq!([lanes, sub_groups, is_valid, has_run], [16, 3, 0, 1]);
    let time = |name| info!(u64, clGetEventProfilingInfo(*event, name));
    let of_children = time(CL_PROFILING_COMMAND_COMPLETE) - time(CL_PROFILING_COMMAND_END);
    assert!(own_time < whole_time && whole_time < of_children, "{own_time} {whole_time} {of_children}");
}

#[test]
fn a_kernel_may_enqueue_its_successor_more_often_than_its_queue_has_room() {
    let source = "void count(global int *n) {
        if (++*n < 5000) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ count(n); });
    }
    kernel void k(global int *n) { count(n); }";
    let client = Client::new();
    let (_queue, n) = (create(&client, DEFAULT, 256).unwrap(), client.zeroed::<i32>(1));
    client.launch(&client.kernel_named(&client.build(source, "-cl-std=CL3.0"), "k"), &[&n], &[1], None);
    assert_eq!(client.read(&n), [5000]);
}

#[test]
fn a_refused_command_says_why_only_under_the_option_g() {
    let body = "clk_event_t none = CLK_NULL_EVENT;
        out[0] = enqueue_kernel(CLK_NULL_QUEUE, 0, ndrange_1D(1), ^{});
        out[1] = enqueue_kernel(queue, 0, ndrange_1D(1 << 20, 1 << 20), ^{});
        out[2] = enqueue_kernel(queue, 0, ndrange_1D(1), 1, &none, NULL, ^{});
        out[3] = enqueue_marker(queue, 0, NULL, &none);
        out[4] = enqueue_kernel(queue, 0, ndrange_1D(1), ^(local void *p) {}, 0);
        out[5] = enqueue_kernel(queue, 0, ndrange_1D(1), ^(local void *p) {}, 1 << 30);
        while ((out[6] = enqueue_kernel(queue, 0, ndrange_1D(1), ^{})) == CLK_SUCCESS);";
    let client = Client::new();
    let _queues = queues(&client);
    assert_eq!(run(&client, body, "-g", 7).unwrap(), [-102, -160, -57, -57, -51, -5, -161]);
    assert_eq!(run(&client, body, "", 7).unwrap(), [-101; 7]);
}

#[test]
fn a_user_event_that_fails_or_is_never_set_fails_the_launch() {
    let client = Client::new();
    let _queues = queues(&client);
    let body = "clk_event_t gate = create_user_event();
        enqueue_kernel(queue, 0, ndrange_1D(1), 1, &gate, NULL, ^{ *out = 1; });
        SET;
        release_event(gate);";
    let outcome = |set| run(&client, body, &format!("-D SET={set}"), 1);
    assert_eq!(outcome("set_user_event_status(gate,CL_COMPLETE)"), Ok(vec![1]));
    for set in ["set_user_event_status(gate,-1)", ""] {
        assert_eq!(outcome(set), Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
    }
}

#[test]
fn a_checked_run_finds_the_faults_of_children() {
    let output = in_own_process(&[("FERROCL_CHECK", "all")], || {
        let client = Client::new();
        let _queues = queues(&client);
        let body = "enqueue_kernel(queue, 0, ndrange_1D(1), ^{ out[0] = 1; });
            enqueue_kernel(queue, 0, ndrange_1D(1), ^{ out[0] = 2; });
            enqueue_kernel(queue, 0, ndrange_1D(1), ^{ out[4] = 3; });";
        run(&client, body, "", 4).unwrap();
    });
    if let Some(output) = output {
        let report = String::from_utf8_lossy(&output.stderr);
        assert!(["race", "k.block1", "k.block2", "k.block3"].iter().all(|word| report.contains(word)), "{report}");
    }
}

#[test]
fn blocks_of_units_that_are_linked_stay_apart() {
    let client = Client::new();
    let _queues = queues(&client);
    let helper = |value| {
        let block = format!("^{{ out[{value}] = {value} + 1; }}");
        format!(
            "static void put(global int *out) {{ enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), {block}); }}"
        )
    };
    let sources = [
        helper(0) + "void other(global int *out) { put(out); }",
        helper(1) + "void other(global int *); kernel void k(global int *out) { put(out), other(out); }",
    ];
    let units = sources.map(|source| client.source(source));
    for unit in &units {
        let options = c"-cl-std=CL3.0".as_ptr();
        assert_eq!(
            cl!(clCompileProgram(**unit, 0, null(), options, 0, null(), null_mut(), None, null_mut())),
            CL_SUCCESS
        );
    }
    let inputs = units.each_ref().map(|unit| **unit);
    let linked =
        made(|code| cl!(clLinkProgram(*client.context, 0, null(), null(), 2, inputs.as_ptr(), None, null_mut(), code)));
    let out = client.zeroed::<i32>(2);
    client.launch(&client.kernel_named(&Owned::program(linked.unwrap()), "k"), &[&out], &[1], None);
    assert_eq!(client.read(&out), [1, 2]);
}

#[test]
fn a_device_has_one_default_queue_and_the_host_cannot_use_it() {
    let client = Client::new();
    let default = || info!(cl_command_queue, clGetCommandQueueInfo(*client.queue, CL_QUEUE_DEVICE_DEFAULT));
    assert_eq!(run(&client, "*out = queue == CLK_NULL_QUEUE;", "", 1), Ok(vec![1]));
    let ([first, other], again) = (queues(&client), create(&client, DEFAULT, 4096).unwrap());
    assert_eq!([*again, default()], [*first; 2]);
    let ask = |name| info!(u32, clGetCommandQueueInfo(*first, name));
    assert_eq!([CL_QUEUE_REFERENCE_COUNT, CL_QUEUE_SIZE].map(ask), [2, 1 << 16]);

    let set_default = |queue: &Queue| cl!(clSetDefaultDeviceCommandQueue(*client.context, *client.device, **queue));
    assert_eq!([set_default(&client.queue), set_default(&other)], [CL_INVALID_COMMAND_QUEUE, CL_SUCCESS]);
    assert_eq!(default(), *other);
    drop(other);
    assert!(default().is_null());

    assert_eq!(enqueue!(clEnqueueMarkerWithWaitList(*first)).err(), Some(CL_INVALID_COMMAND_QUEUE));
    let kernel = client.kernel_named(&client.build(SOURCE, "-cl-std=CL3.0"), "nested");
    assert_eq!(cl!(clSetKernelArg(*kernel, 1, 8, (&raw const *client.queue).cast())), CL_INVALID_DEVICE_QUEUE);
    for (flags, size) in [(CL_QUEUE_ON_DEVICE, 4096), (CL_QUEUE_ON_DEVICE_DEFAULT, 4096), (ON_DEVICE, 1 << 40)] {
        assert_eq!(create(&client, flags, size).err(), Some(CL_INVALID_VALUE));
    }
}

#[test]
fn a_profile_limits_events_or_takes_enqueueing_away() {
    in_own_process(&[("FERROCL_PROFILE", "gpu")], || {
        let client = Client::new();
        assert_eq!(info!(u32, clGetDeviceInfo(*client.device, CL_DEVICE_MAX_ON_DEVICE_EVENTS)), 1024);
        assert_eq!(run(&client, "while (is_valid_event(create_user_event())) ++*out;", "", 1), Ok(vec![1024]));
    });
    in_own_process(&[("FERROCL_PROFILE", "minimal")], || {
        let client = Client::new();
        assert_eq!(info!(u64, clGetDeviceInfo(*client.device, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES)), 0);
        assert_eq!(create(&client, ON_DEVICE, 4096).err(), Some(CL_INVALID_QUEUE_PROPERTIES));
        assert_eq!(
            cl!(clSetDefaultDeviceCommandQueue(*client.context, *client.device, null_mut())),
            CL_INVALID_OPERATION
        );
    });
}
