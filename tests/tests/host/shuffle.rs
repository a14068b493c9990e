//! `FERROCL_SHUFFLE`: random orders that a seed reproduces, and junk in fresh memory.

use std::sync::mpsc;

use crate::prelude::*;

/// Each work-item adds its number to a list, whose length comes first.
const SIGN: &str =
    "kernel void sign_in(global int *list, int first) { list[1 + atomic_inc(list)] = first + get_global_id(0); }";

/// Checks that `run` prints each number below 16 once, in an order that depends on the seed and on nothing else.
#[track_caller]
fn assert_shuffled(run: impl Fn(&[(&str, &str)]) -> Option<std::process::Output>) {
    let orders = [("1", "1"), ("1", "3"), ("2", "3")].map(|(seed, threads)| {
        let output = run(&[("FERROCL_SHUFFLE", seed), ("FERROCL_THREADS", threads)])?;
        Some(serde_json::from_slice::<Vec<i32>>(&output.stdout).unwrap())
    });
    let [Some(mut first), Some(again), Some(other)] = orders else { return };
    assert!(first == again && first != other && !first.is_sorted(), "{first:?} {again:?} {other:?}");
    first.sort();
    assert_eq!(first, Vec::from_iter(0..16));
}

#[test]
fn work_groups_run_in_the_order_of_the_seed() {
    assert_shuffled(|variables| {
        in_own_process(variables, || {
            let client = Client::new();
            let list = client.zeroed::<i32>(17);
            client.launch(&client.kernel(SIGN), &[&list, &0], &[16], Some(&[1]));
            println!("{:?}", &client.read(&list)[1..]);
        })
    });
}

#[test]
fn independent_commands_run_in_the_order_of_the_seed() {
    assert_shuffled(|variables| {
        in_own_process(variables, || {
            let client = Client::new();
            let (kernel, list) = (client.kernel(SIGN), client.zeroed::<i32>(17));
            let queues = [client.queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), client.queue_with(0)];
            let events = Vec::from_iter((0..16).map(|number: i32| {
                client.set_arguments(&kernel, &[&list, &number]);
                enqueue!(clEnqueueTask(*queues[number as usize % 2], *kernel)).unwrap()
            }));
            assert!(events.iter().all(|event| wait(event) == CL_SUCCESS));
            let order = &client.read(&list)[1..];
            assert!(order.iter().filter(|&number| number % 2 == 1).is_sorted(), "the in-order queue keeps its order");
            println!("{order:?}");
        })
    });
}

#[test]
fn fresh_global_local_and_private_memory_is_junk() {
    in_own_process(&[("FERROCL_SHUFFLE", "0")], || {
        let client = Client::new();
        let fresh = client.read(&client.buffer_with::<u8>(0, 4099, null_mut()));
        assert!(fresh.iter().filter(|&&byte| byte == 0).count() < 100 && fresh[4096..] != [0; 3]);
        let kernel = client.kernel(
            "kernel void peek(global ulong *x, local ulong *shared, int i) {
                ulong own[100];
                own[i + 1] = 0;
                x[2 * get_group_id(0)] = own[i];
                x[2 * get_group_id(0) + 1] = shared[0];
                shared[0] = 0;
            }",
        );
        let seen = client.zeroed::<u64>(8);
        client.launch(&kernel, &[&seen, &Local(8), &5], &[4], Some(&[1]));
        assert!(!client.read(&seen).contains(&0));
        run_something(&client);
    });
}

#[test]
fn a_flush_a_release_or_a_poll_lets_commands_go() {
    in_own_process(&[("FERROCL_SHUFFLE", "3")], || {
        let (client, (sender, heard)) = (Client::new(), mpsc::channel());
        let announced = |queue: &Queue, wait_list: &[cl_event]| {
            let (event, sender) = (enqueue!(clEnqueueMarkerWithWaitList(**queue), wait_list).unwrap(), sender.clone());
            on_status(*event, CL_COMPLETE, move |status| sender.send(status).unwrap());
            event
        };
        let gate = client.user_event();
        announced(&client.queue, &[*gate]);
        assert_eq!(cl!(clFlush(*client.queue)), CL_SUCCESS);
        set_status(&gate, CL_COMPLETE);
        assert_eq!(heard.recv(), Ok(CL_COMPLETE));

        let _of_released_queue = announced(&client.queue_with(0), &[]);
        assert_eq!(heard.recv(), Ok(CL_COMPLETE));

        let polled = announced(&client.queue, &[]);
        while status(&polled) != CL_COMPLETE {
            std::thread::yield_now();
        }
    });
}

#[test]
fn a_callback_may_wait_for_commands_of_its_own() {
    in_own_process(&[("FERROCL_SHUFFLE", "4")], || {
        let client = Client::new();
        let event = enqueue!(clEnqueueMarkerWithWaitList(*client.queue)).unwrap();
        on_status(*event, CL_COMPLETE, |_| run_something(&Client::new()));
        assert_eq!(wait(&event), CL_SUCCESS);
    });
}
