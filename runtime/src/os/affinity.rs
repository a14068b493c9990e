//! The processors that threads may run on.

use std::mem;

use libc::{cpu_set_t, pid_t};

const THIS_THREAD: pid_t = 0;

/// Runs `action` with the process's affinity, which is that of its first thread. The caller may be pinned to one
/// processor, and the threads that it starts would then all share that one.
pub(crate) fn with_process_affinity<T>(action: impl FnOnce() -> T) -> T {
    let sets = affinity(THIS_THREAD).zip(affinity(std::process::id() as pid_t));
    // SAFETY: any two sets can be compared.
    let Some((own, process)) = sets.filter(|(own, process)| unsafe { !libc::CPU_EQUAL(own, process) }) else {
        return action();
    };
    set_affinity(&process);
    let result = action();
    set_affinity(&own);
    result
}

fn affinity(thread: pid_t) -> Option<cpu_set_t> {
    // SAFETY: zeros are an empty set, and it has the size that the call is given.
    unsafe {
        let mut set = mem::zeroed();
        (libc::sched_getaffinity(thread, size_of::<cpu_set_t>(), &mut set) == 0).then_some(set)
    }
}

/// If the system refuses, the thread stays where it is, which costs only speed.
fn set_affinity(set: &cpu_set_t) {
    // SAFETY: the set has the size that the call is given.
    unsafe { libc::sched_setaffinity(THIS_THREAD, size_of::<cpu_set_t>(), set) };
}
