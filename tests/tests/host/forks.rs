//! Children that are forked while another thread is in the driver.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::prelude::*;

/// Forks children that each run `child`, while another thread does `busy` again and again.
fn fork_amid(children: usize, busy: impl Fn() + Sync, child: impl Fn()) {
    let fork = || {
        let mut outcome = -1;
        // SAFETY: the child uses only the driver and the allocator, and leaves without returning.
        unsafe {
            let process = libc::fork();
            if process == 0 {
                libc::alarm(60);
                libc::_exit(catch_unwind(AssertUnwindSafe(&child)).is_err().into());
            }
            libc::waitpid(process, &mut outcome, 0);
        }
        outcome
    };
    let stop = AtomicBool::new(false);
    let failure = thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(Ordering::Relaxed) {
                busy();
            }
        });
        let failure = (0..children).map(|_| fork()).find(|&outcome| outcome != 0);
        stop.store(true, Ordering::Relaxed);
        failure
    });
    assert_eq!(failure, None);
}

#[test]
fn a_child_forked_amid_builds_and_launches_runs_kernels() {
    in_own_process(&[], || {
        let client = Client::new();
        run_something(&client);
        fork_amid(
            30,
            || run_something(&Client::new()),
            || [&Client::new(), &client].into_iter().for_each(run_on_a_worker),
        );
    });
}

#[test]
fn a_child_forked_amid_allocations_and_callbacks_has_its_own() {
    fn allocate(client: &Client) {
        for size in [64, 1 << 18] {
            let pointer = cl!(clSVMAlloc(*client.context, 0, size, 0));
            assert!(!pointer.is_null());
            cl!(clSVMFree(*client.context, pointer));
        }
    }
    fn call_back(client: &Client) {
        let (sender, heard) = std::sync::mpsc::channel();
        on_status(*client.user_event(), CL_SUBMITTED, move |_| sender.send(()).unwrap());
        heard.recv().unwrap();
    }
    for checks in ["none", "bounds"] {
        in_own_process(&[("FERROCL_CHECK", checks)], || {
            let client = Client::new();
            for action in [allocate, call_back] {
                fork_amid(150, || action(&client), || [&Client::new(), &client].into_iter().for_each(action));
            }
        });
    }
}
