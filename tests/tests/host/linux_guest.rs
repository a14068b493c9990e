//! The driver as a guest, in what only Linux shows: signals, threads and their processors.

use std::time::Duration;
use std::{fs, mem, thread};

use crate::prelude::*;

pub fn worker_threads() -> Vec<std::path::PathBuf> {
    let tasks = fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path());
    tasks.filter(|task| fs::read_to_string(task.join("comm")).is_ok_and(|name| name.starts_with("ferrocl-"))).collect()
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
