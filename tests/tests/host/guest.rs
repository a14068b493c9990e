//! The driver as a guest in someone else's process. Each scenario has a process of its own.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, mem, thread};

use crate::prelude::*;

fn worker_threads() -> Vec<std::path::PathBuf> {
    let tasks = fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path());
    tasks.filter(|task| fs::read_to_string(task.join("comm")).is_ok_and(|name| name.starts_with("ferrocl-"))).collect()
}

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
        assert_eq!(worker_threads().len(), 0, "threads start on first use");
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

fn status_field(task: &std::path::Path, name: &str) -> String {
    let status = fs::read_to_string(task.join("status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim().to_owned()
}

#[test]
fn signal_dispositions_are_unchanged_and_workers_take_no_signals() {
    in_own_process(&[], || {
        let dispositions = || {
            // SAFETY: this only reads, into a structure for which zeros are valid.
            let handler = |signal| unsafe {
                let mut action: libc::sigaction = mem::zeroed();
                libc::sigaction(signal, null(), &mut action);
                (action.sa_sigaction, action.sa_flags)
            };
            (Vec::from_iter((1..=64).map(handler)), status_field("/proc/thread-self".as_ref(), "SigBlk:"))
        };
        let before = dispositions();
        run_on_a_worker(&Client::new());
        assert_eq!(dispositions(), before);
        let blocked = |task: &std::path::PathBuf| u64::from_str_radix(&status_field(task, "SigBlk:"), 16).unwrap();
        let masks = Vec::from_iter(worker_threads().iter().map(blocked));
        assert!(!masks.is_empty() && masks.iter().all(|mask| mask & 1 << (libc::SIGINT - 1) != 0), "{masks:x?}");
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
    in_own_process(&[("FERROCL_TRACE", "/dev/null")], || {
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
fn compute_units_follow_the_affinity_mask_unless_set() {
    for (setting, expected) in [("", 1), ("3", 3)] {
        in_own_process(&[("FERROCL_THREADS", setting)], || {
            // SAFETY: zeros are an empty set, and the size is the set's.
            unsafe {
                let mut one: libc::cpu_set_t = mem::zeroed();
                libc::CPU_SET(libc::sched_getcpu() as usize, &mut one);
                assert_eq!(libc::sched_setaffinity(libc::getpid(), size_of_val(&one), &one), 0);
            }
            let client = Client::new();
            assert_eq!(info!(cl_uint, clGetDeviceInfo(*client.device, CL_DEVICE_MAX_COMPUTE_UNITS)), expected);
            run_something(&client);
        });
    }
}

#[test]
fn an_idle_device_is_never_scheduled() {
    in_own_process(&[], || {
        let client = Client::new();
        run_on_a_worker(&client);
        let gate = client.user_event();
        enqueue!(clEnqueueMarkerWithWaitList(*client.queue), [*gate]).unwrap();
        let activity = || {
            thread::sleep(Duration::from_millis(100));
            let fields = |task: &_| ["State:", "voluntary_ctxt_switches:"].map(|name| status_field(task, name));
            Vec::from_iter(worker_threads().iter().map(|task| fields(task)))
        };
        // Workers that spin or poll would keep this going until the alarm.
        loop {
            let (first, second) = (activity(), activity());
            assert!(!first.is_empty());
            if first == second && first.iter().all(|[state, _]| state.contains("sleeping")) {
                break;
            }
        }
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

fn pin_this_thread() {
    // SAFETY: zeros are an empty set, and it has the size that the call is given.
    unsafe {
        let mut only = mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut only);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&only), &only), 0);
    }
}

fn allowed_processors() -> String {
    status_field("/proc/thread-self".as_ref(), "Cpus_allowed_list:")
}

/// The number of compute units, and the processors that a worker may use. The caller's own stay as they are.
fn share_of_machine() -> String {
    unsafe extern "C" fn look(_: *mut c_void) {
        OF_WORKER.get_or_init(allowed_processors);
    }
    static OF_WORKER: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    let (own, client) = (allowed_processors(), Client::new());
    enqueue!(clEnqueueNativeKernel(*client.queue, Some(look), null_mut(), 0, 0, null(), null_mut())).unwrap();
    client.finish();
    assert_eq!(allowed_processors(), own);
    let units = info!(cl_uint, clGetDeviceInfo(*client.device, CL_DEVICE_MAX_COMPUTE_UNITS));
    format!("{units} on {}\n", OF_WORKER.get().unwrap())
}

fn share_of_this_thread() -> String {
    format!("{} on {}\n", thread::available_parallelism().unwrap(), allowed_processors())
}

#[test]
fn workers_may_use_all_the_processors_of_the_process_though_a_pinned_thread_starts_them() {
    in_own_process(&[], || {
        let of_process = share_of_this_thread();
        let pinned = || {
            pin_this_thread();
            share_of_machine()
        };
        assert_eq!(thread::spawn(pinned).join().unwrap(), of_process);
    });
}

#[test]
fn the_device_has_the_processors_that_the_process_was_started_on_though_openmp_binds_it() {
    let bindings = [("OMP_PROC_BIND", "true"), ("OMP_PLACES", "cores"), ("OMP_PLACES", "threads(1)")];
    for start in ["free", "pinned"] {
        for binding in bindings {
            let variables = [("LD_PRELOAD", "libgomp.so.1"), binding, ("START", start)];
            let output = in_own_process(&variables, || println!("{}", share_of_machine().trim()));
            let expected = share_of_this_thread();
            assert!(
                output.as_ref().is_none_or(|output| output.stdout == expected.as_bytes()),
                "{output:?}, not {expected}"
            );
        }
        // A child starts on the processors of the thread that starts it, as under `taskset`.
        pin_this_thread();
    }
}
