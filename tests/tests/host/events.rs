//! The command graph: order, events, callbacks and failure.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Arc, mpsc};

use crate::prelude::*;

fn marker(queue: &Queue, wait_list: &[cl_event]) -> Event {
    enqueue!(clEnqueueMarkerWithWaitList(**queue), wait_list).unwrap()
}

fn fill(queue: &Queue, buffer: &Buffer<i32>, value: i32, wait_list: &[cl_event]) -> Event {
    enqueue!(clEnqueueFillBuffer(**queue, **buffer, (&raw const value).cast(), 4, 0, 4 * buffer.length), wait_list)
        .unwrap()
}

#[test]
fn a_blocking_read_leaves_a_complete_event_and_needs_no_compiler() {
    let (client, mut value) = (Client::new(), 0);
    let buffer = client.buffer(&[5]);
    let event = enqueue!(clEnqueueReadBuffer(*client.queue, *buffer, CL_TRUE, 0, 4, (&raw mut value).cast())).unwrap();
    assert_eq!(value, 5);
    assert_eq!(info!(cl_command_queue, clGetEventInfo(*event, CL_EVENT_COMMAND_QUEUE)), *client.queue);
    assert_eq!(info!(cl_command_type, clGetEventInfo(*event, CL_EVENT_COMMAND_TYPE)), CL_COMMAND_READ_BUFFER);
    assert_eq!(status(&event), CL_COMPLETE);
    assert_eq!(cl!(clUnloadPlatformCompiler(Client::platform())), CL_SUCCESS);
    run_something(&client);
}

#[test]
fn an_in_order_queue_holds_everything_behind_a_user_event() {
    let client = Client::new();
    let (gate, value) = (client.user_event(), client.zeroed::<i32>(1));
    let events = [fill(&client.queue, &value, 1, &[*gate]), fill(&client.queue, &value, 2, &[])];
    assert_eq!(events.each_ref().map(status), [CL_QUEUED; 2]);
    assert_eq!(cl!(clSetUserEventStatus(*gate, CL_RUNNING)), CL_INVALID_VALUE);
    set_status(&gate, CL_COMPLETE);
    assert_eq!(cl!(clSetUserEventStatus(*gate, CL_COMPLETE)), CL_INVALID_OPERATION);
    assert_eq!(client.read(&value), [2]);
}

#[test]
fn an_out_of_order_queue_is_ordered_by_barriers_and_not_by_markers() {
    let client = Client::new();
    let (queue, gate) = (client.queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), client.user_event());
    let value = client.zeroed::<i32>(1);
    let held = fill(&queue, &value, 1, &[*gate]);
    let after_all = marker(&queue, &[]);
    assert_eq!(wait(&fill(&queue, &value, 2, &[])), CL_SUCCESS);
    let barrier = enqueue!(clEnqueueBarrierWithWaitList(*queue)).unwrap();
    let last = fill(&queue, &value, 3, &[]);
    assert_eq!([&held, &after_all, &barrier, &last].map(status), [CL_QUEUED; 4]);
    set_status(&gate, CL_COMPLETE);
    assert_eq!(cl!(clFinish(*queue)), CL_SUCCESS);
    assert_eq!(client.read(&value), [3]);
}

#[test]
fn a_queue_that_is_switched_to_out_of_order_keeps_earlier_commands_first() {
    let (client, mut old) = (Client::new(), 9);
    let (gate, value) = (client.user_event(), client.zeroed::<i32>(1));
    fill(&client.queue, &value, 1, &[*gate]);
    let switch = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    assert_eq!((cl!(clSetCommandQueueProperty(*client.queue, switch, CL_TRUE, &mut old)), old), (CL_SUCCESS, 0));
    assert_eq!(info!(u64, clGetCommandQueueInfo(*client.queue, CL_QUEUE_PROPERTIES)), switch);
    assert_eq!(status(&fill(&client.queue, &value, 2, &[])), CL_QUEUED);
    set_status(&gate, CL_COMPLETE);
    client.finish();
    assert_eq!(client.read(&value), [2]);
}

#[test]
fn failure_reaches_dependants_and_their_callbacks_and_spares_the_queue() {
    let (client, (sender, heard)) = (Client::new(), mpsc::channel());
    let (gate, value) = (client.user_event(), client.buffer(&[7]));
    let first = fill(&client.queue, &value, 1, &[*gate]);
    let second = fill(&client.queue, &value, 2, &[*first]);
    for at in [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE] {
        let sender = sender.clone();
        on_status(*second, at, move |status| sender.send(status).unwrap());
    }
    set_status(&gate, -1234);
    const INHERITED: cl_int = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    assert_eq!(wait(&second), INHERITED);
    assert_eq!([&gate, &first, &second].map(status), [-1234, INHERITED, INHERITED]);
    assert_eq!(Vec::from_iter(heard.try_iter()), [INHERITED; 3]);
    let blocking = enqueue!(clEnqueueWriteBuffer(*client.queue, *value, CL_TRUE, 0, 4, [3].as_ptr().cast()), [*gate]);
    assert_eq!(blocking.err(), Some(INHERITED));
    assert_eq!(client.read(&value), [7]);
}

#[test]
fn a_user_event_that_is_released_unset_fails_its_dependants() {
    let client = Client::new();
    let dependant = marker(&client.queue, &[*client.user_event()]);
    assert_eq!(wait(&dependant), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

#[test]
fn callbacks_get_their_own_status_in_order() {
    let (client, (sender, heard)) = (Client::new(), mpsc::channel());
    let gate = client.user_event();
    let event = marker(&client.queue, &[*gate]);
    for at in [CL_COMPLETE, CL_SUBMITTED, CL_RUNNING] {
        let sender = sender.clone();
        on_status(*event, at, move |status| sender.send(status).unwrap());
    }
    set_status(&gate, CL_COMPLETE);
    assert_eq!(Vec::from_iter(heard.iter().take(3)), [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE]);
    on_status(*event, CL_SUBMITTED, move |status| sender.send(status).unwrap());
    assert_eq!(heard.recv(), Ok(CL_SUBMITTED));
}

#[test]
fn callbacks_release_their_event_and_enqueue_more_without_nesting() {
    fn go_on(queue: Queue, rounds: u32, done: mpsc::Sender<()>) {
        if rounds == 0 {
            return done.send(()).unwrap();
        }
        let event = marker(&queue, &[]);
        on_status(*event, CL_COMPLETE, move |_| {
            drop(event);
            go_on(queue, rounds - 1, done);
        });
    }
    let (sender, done) = mpsc::channel();
    go_on(Client::new().queue, 100_000, sender);
    assert_eq!(done.recv(), Ok(()));
}

#[test]
fn callbacks_that_keep_a_queue_busy_do_not_starve_another() {
    static STOPPED: AtomicBool = AtomicBool::new(false);
    unsafe extern "C" fn idle(_: *mut c_void) {}
    unsafe extern "C" fn stop(_: *mut c_void) {
        STOPPED.store(true, Ordering::Relaxed);
    }
    fn call(queue: &Queue, function: unsafe extern "C" fn(*mut c_void), wait_list: &[cl_event]) -> Event {
        enqueue!(clEnqueueNativeKernel(**queue, Some(function), null_mut(), 0, 0, null(), null_mut()), wait_list)
            .unwrap()
    }
    fn feed(queue: Arc<Queue>, wait_list: &[cl_event]) {
        if !STOPPED.load(Ordering::Relaxed) {
            on_status(*call(&queue, idle, wait_list), CL_COMPLETE, move |_| feed(queue, &[]));
        }
    }
    // With more than one command in flight, each makes the next one ready.
    for in_flight in ["1", "3"] {
        in_own_process(&[("FERROCL_THREADS", "1"), ("IN_FLIGHT", in_flight)], || {
            let client = Client::new();
            let (busy, gate) = (Arc::new(client.queue_with(0)), client.user_event());
            (0..in_flight.parse().unwrap()).for_each(|_: u32| feed(busy.clone(), &[*gate]));
            set_status(&gate, CL_COMPLETE);
            assert_eq!(wait(&call(&client.queue, stop, &[])), CL_SUCCESS);
        });
    }
}

#[test]
fn a_kernel_starts_unasked_and_may_wait_for_the_host() {
    let client = Client::new();
    let shared = [AtomicI32::new(0), AtomicI32::new(0)];
    let buffer = client.buffer_with(CL_MEM_USE_HOST_PTR, 2, shared.as_ptr().cast_mut().cast::<i32>());
    let event = client.launch(&client.kernel(WAIT_FOR_HOST), &[&buffer], &[1], None);
    shared[0].store(1, Ordering::Release);
    while status(&event) != CL_COMPLETE {
        std::thread::yield_now();
    }
    assert_eq!(shared[1].load(Ordering::Acquire), 7);
}

#[test]
fn a_waiting_thread_runs_its_commands_when_every_worker_is_taken() {
    in_own_process(&[("FERROCL_THREADS", "1")], || {
        let client = Client::new();
        let (shared, other) = (client.zeroed::<i32>(1 << 20), client.queue_with(0));
        let spinning = client.launch(&client.kernel(WAIT_FOR_HOST), &[&shared], &[1], None);
        while status(&spinning) != CL_RUNNING {
            std::thread::yield_now();
        }
        fill(&other, &shared, 1, &[]);
        assert_eq!([wait(&marker(&other, &[])), wait(&spinning)], [CL_SUCCESS; 2]);
    });
}

#[test]
fn a_chain_of_a_million_events_completes_and_fails() {
    in_own_process(&[], || {
        let client = Client::new();
        for (outcome, expected) in [(CL_COMPLETE, CL_SUCCESS), (-1, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)] {
            let (gate, queue) = (client.user_event(), client.queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
            let last = (0..1_000_000).fold(marker(&queue, &[*gate]), |earlier, _| marker(&queue, &[*earlier]));
            set_status(&gate, outcome);
            assert_eq!(wait(&last), expected);
        }
    });
}

#[test]
fn many_threads_share_a_context_a_queue_and_a_program() {
    in_own_process(&[], || {
        let client = Client::new();
        let program = client.build("kernel void add(global int *x, int n) { while (n--) x[get_global_id(0)]++; }", "");
        let total = client.zeroed::<i32>(512);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let kernel = client.kernel_named(&program, "add");
                    run_something(&client);
                    for round in 0..200 {
                        let event = client.launch(&kernel, &[&total, &2], &[512], None);
                        assert!(round % 7 != 0 || wait(&event) == CL_SUCCESS);
                    }
                });
            }
        });
        assert_eq!(client.read(&total), [8 * 200 * 2; 512]);
    });
}

#[test]
fn wait_lists_are_checked() {
    let client = Client::new();
    let event = client.user_event();
    for (count, events) in [(1, null()), (0, &raw const *event), (1, &raw const *client.queue)] {
        assert_eq!(
            cl!(clEnqueueMarkerWithWaitList(*client.queue, count, events, null_mut())),
            CL_INVALID_EVENT_WAIT_LIST
        );
    }
}
