//! The driver as a guest in someone else's process. Each scenario has a process of its own.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::prelude::*;

#[test]
fn the_process_exits_with_work_in_flight() {
    in_own_process(&[], || {
        let client = Client::new();
        let (kernel, never) = (client.kernel(WAIT_FOR_HOST), client.zeroed::<i32>(2));
        let events = [(); 3].map(|()| client.launch(&kernel, &[&never], &[64], Some(&[1])));
        while status(&events[0]) != CL_RUNNING {
            thread::yield_now();
        }
    });
}

#[test]
fn a_static_destructor_launches_and_releases() {
    static KEPT: Mutex<Option<Client>> = Mutex::new(None);
    extern "C" fn destructor() {
        run_something(&KEPT.lock().unwrap().take().unwrap());
        println!("released");
    }
    let output = in_own_process(&[], || {
        // SAFETY: the function may run at exit. It is registered first, so it runs after anything of the driver's.
        unsafe { libc::atexit(destructor) };
        run_something(KEPT.lock().unwrap().insert(Client::new()));
        // SAFETY: the call has no preconditions. Rust's own `exit` would pass over C's destructors on Windows.
        unsafe { libc::exit(0) };
    });
    assert!(output.is_none_or(|output| output.stdout == b"released\n"));
}

#[test]
fn the_library_is_used_without_a_loader_and_closed_with_work_in_flight() {
    static FINISHED: AtomicBool = AtomicBool::new(false);
    static CLOSED: AtomicBool = AtomicBool::new(false);
    unsafe extern "C" fn outlast_the_library(_: *mut c_void) {
        while !CLOSED.load(Ordering::Acquire) {
            thread::yield_now();
        }
    }
    in_own_process(&[], || {
        unsafe extern "C" fn finish(_: *mut c_void) {
            FINISHED.store(true, Ordering::Release);
        }
        let (driver, mut device) = (Library::open(driver_path()), null_mut());
        assert_eq!(
            cl!(driver => clGetDeviceIDs(null_mut(), CL_DEVICE_TYPE_CPU, 1, &mut device, null_mut())),
            CL_SUCCESS
        );
        let context = cl!(driver => clCreateContext(null(), 1, &device, None, null_mut(), null_mut()));
        let queue = cl!(driver => clCreateCommandQueue(context, device, 0, null_mut()));
        #[cfg(target_os = "linux")]
        assert_eq!(crate::linux_guest::worker_threads().len(), 0, "threads start on first use");
        for function in [outlast_the_library, finish] {
            let (function, none) = (Some(function), null_mut());
            let code = cl!(driver => clEnqueueNativeKernel(queue, function, none, 0, 0, null(), null_mut(), 0, null(), null_mut()));
            assert_eq!(code, CL_SUCCESS);
        }
        drop(driver);
        CLOSED.store(true, Ordering::Release);
        while !FINISHED.load(Ordering::Acquire) {
            thread::yield_now();
        }
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn kernels_ignore_the_callers_floating_point_environment_and_leave_it_alone() {
    use std::arch::asm;
    use std::sync::atomic::AtomicU32;
    /// Flush to zero, round toward zero, subnormals are zero, every exception traps, and no flag is set.
    const HOSTILE: u32 = 0x8000 | 0x6000 | 0x40;
    const DEFAULT: u32 = 0x1f80;
    const FLAGS: u32 = 0x3f;
    static ON_WORKER: AtomicU32 = AtomicU32::new(0);
    fn environment() -> u32 {
        let mut register = 0;
        // SAFETY: this writes four bytes, to `register`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut register) };
        register
    }
    unsafe extern "C" fn look(_: *mut c_void) {
        ON_WORKER.store(environment(), Ordering::Relaxed);
    }
    // A trace is written by the calling thread too, and has fractions in it.
    in_own_process(&[("FERROCL_TRACE", if cfg!(windows) { "NUL" } else { "/dev/null" })], || {
        // SAFETY: the test does no arithmetic of its own on floating-point numbers from here on.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &HOSTILE) };
        let client = Client::new();
        let kernel = client.kernel(
            "kernel void k(global float4 *x) {
                global float4 *v = x + get_global_id(0);
                *v = (float4)(v->x / 3.0f, v->y * 0.5f, v->x / v->z, 2.0f / 3.0f);
            }",
        );
        // One launch for the calling thread, and one for the workers that it starts.
        for items in [1, 1 << 18] {
            let values = client.buffer(&vec![[1f32.to_bits(), 2, 0, 0]; items]);
            client.launch(&kernel, &[&values], &[items], None);
            assert!(client.read(&values) == vec![[0x3eaa_aaab, 1, 0x7f80_0000, 0x3f2a_aaab]; items]);
        }
        wait(
            &enqueue!(clEnqueueNativeKernel(*client.queue, Some(look), null_mut(), 0, 0, null(), null_mut())).unwrap(),
        );
        assert_eq!([environment(), ON_WORKER.load(Ordering::Relaxed) & !FLAGS], [HOSTILE, DEFAULT]);
    });
}

#[test]
fn a_thread_with_a_small_stack_builds_and_launches() {
    in_own_process(&[], || {
        let work = || {
            let client = Client::new();
            let nested = format!("{}x[0]{}", "(1 + ".repeat(200), ")".repeat(200));
            let kernel = client.kernel(format!(
                "kernel void k(global int *x) {{ int big[1 << 16]; big[x[0]] = {nested}; x[0] = big[x[1]]; }}"
            ));
            let values = client.buffer(&[5, 5]);
            client.launch(&kernel, &[&values], &[1], None);
            assert_eq!(client.read(&values), [205, 5]);
            run_something(&client);
        };
        thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap().join().unwrap();
    });
}
