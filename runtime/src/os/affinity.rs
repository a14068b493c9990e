//! The processors that threads may run on.

use std::collections::BTreeSet;
use std::mem;

use libc::pid_t;

use super::openmp;

const THIS_THREAD: pid_t = 0;
const MAX_PROCESSORS: usize = libc::CPU_SETSIZE as usize;

pub(super) type Processors = BTreeSet<usize>;

/// Runs `action` with the process's affinity. The caller may be pinned to one processor, and the threads that it starts
/// would then all share that one.
pub(super) fn with_process_affinity<T>(action: impl FnOnce() -> T) -> T {
    let Some((own, first)) = affinity(THIS_THREAD).zip(affinity(std::process::id() as pid_t)) else {
        return action();
    };
    let may_be_bound = openmp::may_bind_threads();
    if own == first && !may_be_bound {
        return action();
    }
    set_affinity(&if may_be_bound { before_binding(first) } else { first });
    let result = action();
    set_affinity(&own);
    result
}

/// What the first thread had before OpenMP bound it to one place, or else what it has. Changes the caller's affinity.
fn before_binding(first: Processors) -> Processors {
    let binders = Vec::from_iter(openmp::runtimes().into_iter().filter(|runtime| runtime.places.contains(&first)));
    // The system cuts a request for everything down to what the cgroup allows.
    set_affinity(&(0..MAX_PROCESSORS).collect());
    match affinity(THIS_THREAD) {
        Some(allowed) if binders.iter().any(|runtime| runtime.processor_count >= allowed.len()) => allowed,
        _ => binders.into_iter().flat_map(|runtime| runtime.places).flatten().chain(first).collect(),
    }
}

fn affinity(thread: pid_t) -> Option<Processors> {
    // SAFETY: zeros are an empty set, it has the size that the call is given, and the numbers are within it.
    unsafe {
        let mut set = mem::zeroed();
        let is_known = libc::sched_getaffinity(thread, size_of_val(&set), &mut set) == 0;
        is_known.then(|| (0..MAX_PROCESSORS).filter(|&processor| libc::CPU_ISSET(processor, &set)).collect())
    }
}

/// If the system refuses, the thread stays where it is, which costs only speed.
fn set_affinity(processors: &Processors) {
    // SAFETY: zeros are an empty set, the numbers are within it, and it has the size that the call is given.
    unsafe {
        let mut set = mem::zeroed();
        processors.range(..MAX_PROCESSORS).for_each(|&processor| libc::CPU_SET(processor, &mut set));
        libc::sched_setaffinity(THIS_THREAD, size_of_val(&set), &set);
    }
}
