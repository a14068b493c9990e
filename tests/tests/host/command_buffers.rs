//! `cl_khr_command_buffer` and `cl_khr_command_buffer_mutable_dispatch`.

use crate::prelude::*;

type Object = *mut c_void;

extension_functions! {
    fn clCreateCommandBufferKHR(count: u32, queues: *const cl_command_queue, names: *const u64, code: *mut cl_int) -> Object;
    fn clReleaseCommandBufferKHR(buffer: Object) -> cl_int;
    fn clFinalizeCommandBufferKHR(buffer: Object) -> cl_int;
    fn clEnqueueCommandBufferKHR(queue_count: u32, queues: *const cl_command_queue, buffer: Object, count: u32,
        events: *const cl_event, event: *mut cl_event) -> cl_int;
    fn clGetCommandBufferInfoKHR(buffer: Object, name: u32, capacity: usize, value: Object, size: *mut usize) -> cl_int;
    fn clCommandBarrierWithWaitListKHR(buffer: Object, queue: Object, names: *const u64, count: u32, points: *const u32,
        point: *mut u32, handle: *mut Object) -> cl_int;
    fn clCommandFillBufferKHR(buffer: Object, queue: Object, names: *const u64, to: cl_mem, pattern: *const i32,
        pattern_size: usize, offset: usize, size: usize, count: u32, points: *const u32, point: *mut u32,
        handle: *mut Object) -> cl_int;
    fn clCommandCopyBufferKHR(buffer: Object, queue: Object, names: *const u64, from: cl_mem, to: cl_mem,
        from_offset: usize, to_offset: usize, size: usize, count: u32, points: *const u32, point: *mut u32,
        handle: *mut Object) -> cl_int;
    fn clCommandNDRangeKernelKHR(buffer: Object, queue: Object, names: *const u64, kernel: cl_kernel, dimensions: u32,
        offset: *const usize, global: *const usize, local: *const usize, count: u32, points: *const u32,
        point: *mut u32, handle: *mut Object) -> cl_int;
    fn clUpdateMutableCommandsKHR(buffer: Object, count: u32, kinds: *const u32,
        configurations: *const *const cl_mutable_dispatch_config_khr) -> cl_int;
    fn clGetMutableCommandInfoKHR(command: Object, name: u32, capacity: usize, value: Object, size: *mut usize) -> cl_int;
}

const MUTABLE: [u64; 3] = [CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_KHR, 0];
const STEP: &str =
    "kernel void step(global uint *x, uint term) { x[get_global_id(0)] = 3 * x[get_global_id(0)] + term; }";

fn outcome<T>(code: cl_int, value: T) -> Result<T, cl_int> {
    if code == CL_SUCCESS { Ok(value) } else { Err(code) }
}

fn start_of<T>(items: &[T]) -> *const T {
    if items.is_empty() { null() } else { items.as_ptr() }
}

struct CommandBuffer(Object);

/// A recorded launch.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Launch {
    point: u32,
    handle: Object,
}

impl CommandBuffer {
    fn new(queue: &Queue, names: &[u64]) -> Result<Self, cl_int> {
        made(|code| clCreateCommandBufferKHR(1, &**queue, start_of(names), code)).map(Self)
    }

    fn launch(&self, kernel: &Kernel, names: &[u64], items: usize, after: &[u32]) -> Result<Launch, cl_int> {
        let (names, count, points) = (start_of(names), after.len() as u32, start_of(after));
        let (mut point, mut handle) = (0, null_mut());
        let code = clCommandNDRangeKernelKHR(
            self.0,
            null_mut(),
            names,
            **kernel,
            1,
            null(),
            &items,
            null(),
            count,
            points,
            &mut point,
            &mut handle,
        );
        outcome(code, Launch { point, handle })
    }

    fn barrier(&self) -> cl_int {
        clCommandBarrierWithWaitListKHR(self.0, null_mut(), null(), 0, null(), null_mut(), null_mut())
    }

    fn finalise(&self) {
        assert_eq!(clFinalizeCommandBufferKHR(self.0), CL_SUCCESS);
    }

    fn enqueue(&self, queues: &[cl_command_queue], wait_list: &[cl_event]) -> Result<Event, cl_int> {
        let ([queue_count, count], mut event) = ([queues.len(), wait_list.len()].map(|count| count as u32), null_mut());
        let code =
            clEnqueueCommandBufferKHR(queue_count, start_of(queues), self.0, count, start_of(wait_list), &mut event);
        outcome(code, event).map(Owned::event)
    }

    fn state(&self) -> u32 {
        let name = CL_COMMAND_BUFFER_STATE_KHR;
        ask(|capacity, value, size| clGetCommandBufferInfoKHR(self.0, name, capacity, value, size)).unwrap()[0]
    }

    fn update(&self, configurations: &[cl_mutable_dispatch_config_khr]) -> cl_int {
        let kinds = vec![CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR; configurations.len()];
        let pointers = Vec::from_iter(configurations.iter().map(std::ptr::from_ref));
        clUpdateMutableCommandsKHR(self.0, kinds.len() as u32, start_of(&kinds), start_of(&pointers))
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        assert!(clReleaseCommandBufferKHR(self.0) == CL_SUCCESS || std::thread::panicking());
    }
}

impl Launch {
    fn with_arguments(self, arguments: &[cl_mutable_dispatch_arg_khr]) -> cl_mutable_dispatch_config_khr {
        // SAFETY: all its fields are numbers or pointers.
        let unchanged: cl_mutable_dispatch_config_khr = unsafe { std::mem::zeroed() };
        let (num_args, arg_list) = (arguments.len() as u32, start_of(arguments));
        cl_mutable_dispatch_config_khr { command: self.handle, num_args, arg_list, ..unchanged }
    }
}

fn argument(arg_index: u32, value: &dyn Argument) -> cl_mutable_dispatch_arg_khr {
    let (arg_size, arg_value) = value.size_and_value();
    cl_mutable_dispatch_arg_khr { arg_index, arg_size, arg_value }
}

/// Short and long launches, a fill and a copy, replayed often enough for the code to change beneath them.
#[test]
fn a_replay_does_what_its_commands_would() {
    const LONG: usize = 1 << 16;
    let settings =
        [("FERROCL_TIER", "auto"), ("FERROCL_TIER", "wide"), ("FERROCL_CHECK", "bounds,api"), ("FERROCL_SHUFFLE", "3")];
    for setting in settings {
        let output = in_own_process(&[setting], || {
            let client = Client::new();
            let (kernel, values, saved) = (client.kernel(STEP), client.zeroed::<u32>(LONG), client.zeroed::<u32>(LONG));
            let buffer = CommandBuffer::new(&client.queue, &[]).unwrap();
            let (queue, point, handle) = (null_mut(), null_mut(), null_mut());
            assert_eq!(
                clCommandFillBufferKHR(buffer.0, queue, null(), *values, &1, 4, 0, 8, 0, null(), point, handle),
                0
            );
            let launches = [(16, 1), (16, 2), (LONG, 3), (0, 4), (64, 5u32)];
            for (items, term) in launches {
                client.set_arguments(&kernel, &[&values, &term]);
                buffer.launch(&kernel, &[], items, &[]).unwrap();
            }
            let size = 4 * LONG;
            assert_eq!(
                clCommandCopyBufferKHR(buffer.0, queue, null(), *values, *saved, 0, 0, size, 0, null(), point, handle),
                0
            );
            buffer.finalise();
            drop(kernel);

            let mut expected = vec![0u32; LONG];
            for _ in 0..40 {
                buffer.enqueue(&[], &[]).unwrap();
                expected[..2].fill(1);
                for (items, term) in launches {
                    expected[..items].iter_mut().for_each(|x| *x = x.wrapping_mul(3).wrapping_add(term));
                }
            }
            drop(buffer);
            assert!(client.read(&saved) == expected);
        });
        assert!(output.is_none_or(|output| output.stderr.is_empty()), "{setting:?}");
    }
}

#[test]
fn its_event_covers_all_its_commands_and_fails_with_its_wait_list() {
    let client = Client::new();
    let queue = client.queue_with(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let (kernel, values) = (client.kernel(STEP), client.zeroed::<u32>(1 << 20));
    let buffer = CommandBuffer::new(&client.queue, &[]).unwrap();
    client.set_arguments(&kernel, &[&values, &1]);
    [1 << 20, 1 << 20, 1].into_iter().for_each(|items| _ = buffer.launch(&kernel, &[], items, &[]).unwrap());
    buffer.finalise();
    for (signal, code) in [(-1, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST), (CL_COMPLETE, CL_SUCCESS)] {
        let gate = client.user_event();
        let event = buffer.enqueue(&[*queue], &[*gate]).unwrap();
        assert_eq!(status(&event), CL_QUEUED);
        set_status(&gate, signal);
        assert_eq!(wait(&event), code);
        assert_eq!(info!(u32, clGetEventInfo(*event, CL_EVENT_COMMAND_TYPE)), CL_COMMAND_COMMAND_BUFFER_KHR);
    }
    assert_eq!(client.read(&values)[..2], [13, 4]);
    let event = buffer.enqueue(&[*queue], &[]).unwrap();
    assert_eq!((cl!(clFinish(*queue)), status(&event)), (CL_SUCCESS, CL_COMPLETE));
    let names = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE;
    assert!(names.map(|name| info!(u64, clGetEventProfilingInfo(*event, name))).is_sorted());
}

#[test]
fn each_replay_prints() {
    let output = in_own_process(&[], || {
        let client = Client::new();
        let (kernel, buffer) = (
            client.kernel(r#"kernel void say(int n) { printf("%d", n); }"#),
            CommandBuffer::new(&client.queue, &[]).unwrap(),
        );
        for number in [1, 2] {
            client.set_arguments(&kernel, &[&number]);
            buffer.launch(&kernel, &[], 1, &[]).unwrap();
        }
        buffer.finalise();
        for _ in 0..2 {
            wait(&buffer.enqueue(&[], &[]).unwrap());
            println!();
        }
    });
    assert!(output.as_ref().is_none_or(|output| output.stdout == b"12\n12\n"), "{output:?}");
}

#[test]
fn a_checked_run_finds_a_missing_sync_point() {
    for order in ["none", "point", "barrier"] {
        let output = in_own_process(&[("FERROCL_CHECK", "all"), ("ORDER", order)], || {
            let client = Client::new();
            let (kernel, values) = (client.kernel(STEP), client.zeroed::<u32>(4));
            let buffer = CommandBuffer::new(&client.queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), &[]).unwrap();
            client.set_arguments(&kernel, &[&values, &1]);
            let first = [buffer.launch(&kernel, &[], 4, &[]).unwrap().point];
            assert!(order != "barrier" || buffer.barrier() == CL_SUCCESS);
            buffer.launch(&kernel, &[], 4, &first[..usize::from(order == "point")]).unwrap();
            buffer.finalise();
            (0..2).for_each(|_| _ = wait(&buffer.enqueue(&[], &[]).unwrap()));
        });
        if let Some(errors) = output.map(|output| String::from_utf8_lossy(&output.stderr).into_owned()) {
            assert_eq!([errors.contains("race"), !errors.is_empty()], [order == "none"; 2], "{order}: {errors}");
        }
    }
}

#[test]
fn an_update_is_whole_and_changes_only_later_replays() {
    let client = Client::new();
    let (kernel, values) = (client.kernel(STEP), client.zeroed::<u32>(4));
    let buffer = CommandBuffer::new(&client.queue, &MUTABLE).unwrap();
    let launch = buffer.launch(&kernel, &[], 1, &[]).unwrap();
    buffer.finalise();
    assert_eq!(
        (buffer.state(), buffer.enqueue(&[], &[]).err()),
        (CL_COMMAND_BUFFER_STATE_FINALIZED_KHR, Some(CL_INVALID_OPERATION))
    );
    assert_eq!(
        buffer.update(&[launch.with_arguments(&[argument(0, &values)]), launch.with_arguments(&[argument(1, &5)])]),
        0
    );
    assert_eq!(buffer.state(), CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);

    let gate = client.user_event();
    buffer.enqueue(&[], &[*gate]).unwrap();
    let seven = [argument(1, &7)];
    let moved = cl_mutable_dispatch_config_khr {
        global_work_offset: &2,
        global_work_size: &2,
        ..launch.with_arguments(&seven)
    };
    assert_eq!(buffer.update(&[moved]), CL_SUCCESS);
    let spoilt =
        buffer.update(&[launch.with_arguments(&[argument(1, &9)]), launch.with_arguments(&[argument(1, &9u8)])]);
    assert_eq!(spoilt, CL_INVALID_ARG_SIZE);
    buffer.enqueue(&[], &[]).unwrap();
    set_status(&gate, CL_COMPLETE);
    assert_eq!(client.read(&values), [5, 0, 7, 7]);

    let sizes = |name| {
        ask::<usize>(|capacity, value, size| clGetMutableCommandInfoKHR(launch.handle, name, capacity, value, size))
    };
    let names = [CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR, CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR];
    assert_eq!(names.map(sizes), [Ok(vec![2]), Ok(vec![0])]);
    drop(buffer);
    assert_eq!(sizes(names[0]), Err(CL_INVALID_MUTABLE_COMMAND_KHR));
}

#[test]
fn bad_calls_are_refused() {
    let client = Client::new();
    let (kernel, values) = (client.kernel(STEP), client.zeroed::<u32>(4));
    for names in [[0x7777, 0, 0], [CL_COMMAND_BUFFER_FLAGS_KHR, 0x100, 0]] {
        assert_eq!(CommandBuffer::new(&client.queue, &names).err(), Some(CL_INVALID_VALUE));
    }
    let [fixed, mutable] = [&[][..], &MUTABLE].map(|names| CommandBuffer::new(&client.queue, names).unwrap());
    assert_eq!(fixed.launch(&kernel, &[], 4, &[]), Err(CL_INVALID_KERNEL_ARGS));
    client.set_arguments(&kernel, &[&values, &1]);
    assert_eq!(fixed.launch(&kernel, &[], 4, &[1]), Err(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR));
    assert_eq!(fixed.launch(&kernel, &[CL_MUTABLE_DISPATCH_ASSERTS_KHR, 1, 0], 4, &[]), Err(CL_INVALID_VALUE));
    assert_eq!(fixed.enqueue(&[], &[]).err(), Some(CL_INVALID_OPERATION));

    let names = [CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, 0];
    let [foreign, own] = [&fixed, &mutable].map(|buffer| buffer.launch(&kernel, &names, 4, &[]).unwrap());
    [&fixed, &mutable].into_iter().for_each(CommandBuffer::finalise);
    let unchanged = own.with_arguments(&[]);
    let refusals = [
        fixed.barrier(),
        clFinalizeCommandBufferKHR(fixed.0),
        fixed.update(&[foreign.with_arguments(&[])]),
        mutable.update(&[own.with_arguments(&[argument(1, &2)])]),
        mutable.update(&[cl_mutable_dispatch_config_khr { work_dim: 2, ..unchanged }]),
        mutable.update(&[cl_mutable_dispatch_config_khr { local_work_size: &3, ..unchanged }]),
    ];
    assert_eq!(refusals, [CL_INVALID_OPERATION; 6]);
    assert_eq!(mutable.update(&[foreign.with_arguments(&[])]), CL_INVALID_MUTABLE_COMMAND_KHR);
    assert_eq!(fixed.enqueue(&[*Client::new().queue], &[]).err(), Some(CL_INVALID_CONTEXT));
    assert_eq!(clFinalizeCommandBufferKHR(*client.queue), CL_INVALID_COMMAND_BUFFER_KHR);
}

#[test]
fn the_minimal_profile_has_no_command_buffers() {
    in_own_process(&[("FERROCL_PROFILE", "minimal")], || {
        let client = Client::new();
        assert!(!info!(str, clGetDeviceInfo(*client.device, CL_DEVICE_EXTENSIONS)).contains("command_buffer"));
        assert_eq!(CommandBuffer::new(&client.queue, &[]).err(), Some(CL_INVALID_OPERATION));
    });
}

#[test]
fn a_recorded_kernel_enqueues_its_children_on_each_replay() {
    let client = Client::new();
    let flags = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let properties = [CL_QUEUE_PROPERTIES.into(), flags, 0];
    let create =
        |code| cl!(clCreateCommandQueueWithProperties(*client.context, *client.device, properties.as_ptr(), code));
    let _default_queue = Owned::queue(made(create).unwrap());
    let source = "kernel void k(global int *x) {
        *x += 1;
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ *x *= 10; });
    }";
    let (kernel, x) = (client.kernel_named(&client.build(source, "-cl-std=CL2.0"), "k"), client.zeroed::<i32>(1));
    client.set_arguments(&kernel, &[&x]);
    let buffer = CommandBuffer::new(&client.queue, &[]).unwrap();
    (0..2).for_each(|_| _ = buffer.launch(&kernel, &[], 1, &[]).unwrap());
    buffer.finalise();
    (0..2).for_each(|_| _ = buffer.enqueue(&[], &[]).unwrap());
    assert_eq!(client.read(&x), [11_110]);
}
