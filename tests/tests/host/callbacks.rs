//! Callbacks that take a lock which the application holds around its own calls.

use std::ffi::c_char;
use std::sync::{Condvar, Mutex};

use crate::prelude::*;

static HEARD: Mutex<usize> = Mutex::new(0);
static CHANGED: Condvar = Condvar::new();

fn hear() {
    *HEARD.lock().unwrap() += 1;
    CHANGED.notify_all();
}

fn hearing() -> *mut c_void {
    boxed(|_: *mut c_void| hear())
}

/// Makes the calls with the callbacks' lock held, and then expects that many callbacks.
fn under_lock(callbacks: usize, calls: impl FnOnce()) {
    let heard = HEARD.lock().unwrap();
    calls();
    let mut heard = CHANGED.wait_while(heard, |heard| *heard < callbacks).unwrap();
    assert_eq!(std::mem::take(&mut *heard), callbacks);
}

#[test]
fn no_call_waits_for_ever_for_an_event_callback() {
    for shuffle in ["", "1"] {
        in_own_process(&[("FERROCL_THREADS", "1"), ("FERROCL_SHUFFLE", shuffle)], || {
            let client = Client::new();
            let (kernel, values) = (client.kernel(INCREMENT), client.zeroed::<i32>(1));
            let listen =
                |event: &Event| [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE].map(|at| on_status(**event, at, |_| hear()));
            let finished = client.launch(&kernel, &[&values], &[1], None);
            client.finish();
            under_lock(3, || _ = listen(&finished));

            let waits: [&dyn Fn(&Event); 3] =
                [&|event| assert_eq!(wait(event), CL_SUCCESS), &|_| client.finish(), &|_| _ = client.read(&values)];
            for wait in waits.iter().cycle().take(600) {
                under_lock(4, || {
                    let gate = client.user_event();
                    on_status(*gate, CL_COMPLETE, |_| hear());
                    let event = enqueue!(clEnqueueTask(*client.queue, *kernel), [*gate]).unwrap();
                    listen(&event);
                    set_status(&gate, CL_COMPLETE);
                    wait(&event);
                });
            }
            assert_eq!(client.read(&values), [601]);
        });
    }
}

#[test]
fn no_call_waits_for_ever_for_a_destructor_a_build_callback_or_an_error_callback() {
    unsafe extern "C" fn on_error(_: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        hear();
    }
    in_own_process(&[], || {
        let device = Client::new().device;
        let context = made(|code| cl!(clCreateContext(null(), 1, &*device, Some(on_error), null_mut(), code)));
        let client = Client::in_context(Owned::context(context.unwrap()), device);
        let watched = || {
            let buffer = client.zeroed::<i32>(1);
            cl!(clSetMemObjectDestructorCallback(*buffer, Some(object_callback), hearing()));
            buffer
        };
        under_lock(1, || drop(watched()));
        under_lock(1, || {
            let gate = client.user_event();
            enqueue!(clEnqueueMarkerWithWaitList(*client.queue), [*gate]).unwrap();
            client.launch(&client.kernel(INCREMENT), &[&watched()], &[1], None);
            set_status(&gate, CL_COMPLETE);
            client.finish();
        });
        under_lock(1, || {
            let program = client.source(INCREMENT);
            assert_eq!(cl!(clBuildProgram(*program, 0, null(), null(), Some(object_callback), hearing())), CL_SUCCESS);
        });
        under_lock(1, || assert_eq!(enqueue!(clEnqueueTask(*client.queue, null_mut())).err(), Some(CL_INVALID_KERNEL)));
        cl!(clSetContextDestructorCallback(*client.context, Some(object_callback), hearing()));
        under_lock(1, || drop(client));
    });
}

#[test]
fn a_wait_gives_the_callback_of_a_finished_command_time_to_return() {
    in_own_process(&[], || {
        let client = Client::new();
        for round in 1..100 {
            on_status(*enqueue!(clEnqueueMarkerWithWaitList(*client.queue)).unwrap(), CL_COMPLETE, |_| hear());
            client.finish();
            assert_eq!(*HEARD.lock().unwrap(), round);
        }
    });
}
