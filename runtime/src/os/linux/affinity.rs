//! The processors that threads may run on.

use std::os::unix::thread::JoinHandleExt;
use std::sync::{Arc, OnceLock};
use std::{io, thread};

use libc::{c_ulong, pid_t};

use super::openmp;
use crate::os::Processors;

const THIS_THREAD: pid_t = 0;
const WORD_BITS: usize = c_ulong::BITS as usize;
/// Eight times as many as Linux can be built for.
pub(in crate::os) const MAX_PROCESSORS: usize = 1 << 16;

/// Runs `action` with the process's affinity. The caller may be pinned to one processor, and the threads that it starts
/// would then all share that one.
pub(in crate::os) fn with_process_affinity<T>(action: impl FnOnce() -> T) -> T {
    let Some((own, first)) = affinity(THIS_THREAD).zip(affinity(std::process::id() as pid_t)) else {
        return action();
    };
    let may_be_bound = openmp::may_bind_threads();
    if own == first && !may_be_bound {
        return action();
    }
    confine_this_thread(&if may_be_bound { before_binding(first) } else { first });
    let result = action();
    confine_this_thread(&own);
    result
}

/// Starts a thread on another processor than the caller's, and leaves it free to move. Linux often puts a new thread
/// behind its maker for milliseconds, though another processor is idle.
pub(crate) fn spawn_elsewhere(builder: thread::Builder, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let moved = Arc::new(OnceLock::new());
    let awaited = moved.clone();
    // The C library would take a thread that has ended for the caller.
    let thread = builder.spawn(move || {
        awaited.wait();
        body();
    })?;
    if let Some(allowed) = affinity(THIS_THREAD).filter(|allowed| allowed.len() > 1) {
        // SAFETY: it takes nothing.
        let own = unsafe { libc::sched_getcpu() } as usize;
        for mask in [&allowed - &Processors::from([own]), allowed].iter().map(mask_of) {
            // SAFETY: the thread is alive, and the mask has the size that the call is given.
            unsafe { libc::pthread_setaffinity_np(thread.as_pthread_t(), size_of_val(&*mask), mask.as_ptr().cast()) };
        }
    }
    moved.get_or_init(|| ());
    Ok(())
}

/// None, if the system does not tell.
pub(in crate::os) fn of_process() -> Processors {
    with_process_affinity(|| affinity(THIS_THREAD)).unwrap_or_default()
}

/// What the first thread had before OpenMP bound it to one place, or else what it has. Changes the caller's affinity.
fn before_binding(first: Processors) -> Processors {
    let binders = Vec::from_iter(openmp::runtimes().into_iter().filter(|runtime| runtime.places.contains(&first)));
    // The system cuts a request for everything down to what the cgroup allows.
    set_mask(&vec![c_ulong::MAX; MAX_PROCESSORS / WORD_BITS]);
    match affinity(THIS_THREAD) {
        Some(allowed) if binders.iter().any(|runtime| runtime.processor_count >= allowed.len()) => allowed,
        _ => binders.into_iter().flat_map(|runtime| runtime.places).flatten().chain(first).collect(),
    }
}

fn affinity(thread: pid_t) -> Option<Processors> {
    read_mask(|mask| {
        // SAFETY: the mask has the size that the call is given.
        let status = unsafe { libc::sched_getaffinity(thread, size_of_val(mask), mask.as_mut_ptr().cast()) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    })
}

/// The system refuses a mask that has no room for every processor that the machine could have.
fn read_mask(fill: impl Fn(&mut [c_ulong]) -> io::Result<()>) -> Option<Processors> {
    let mut mask = vec![0; libc::CPU_SETSIZE as usize / WORD_BITS];
    while let Err(error) = fill(&mut mask) {
        if error.kind() != io::ErrorKind::InvalidInput || mask.len() * WORD_BITS >= MAX_PROCESSORS {
            return None;
        }
        mask.resize(2 * mask.len(), 0);
    }
    Some((0..mask.len() * WORD_BITS).filter(|id| mask[id / WORD_BITS] >> (id % WORD_BITS) & 1 == 1).collect())
}

fn mask_of(processors: &Processors) -> Vec<c_ulong> {
    let mut mask = vec![0; processors.last().map_or(0, |last| last / WORD_BITS + 1)];
    processors.iter().for_each(|id| mask[id / WORD_BITS] |= 1 << (id % WORD_BITS));
    mask
}

/// If the system refuses, the thread stays where it is, which costs only speed.
pub(crate) fn confine_this_thread(processors: &Processors) {
    set_mask(&mask_of(processors));
}

fn set_mask(mask: &[c_ulong]) {
    // SAFETY: the mask has the size that the call is given.
    unsafe { libc::sched_setaffinity(THIS_THREAD, size_of_val(mask), mask.as_ptr().cast()) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_starts_elsewhere_may_then_run_wherever_its_maker_may() {
        let (before, (sender, answer)) = (affinity(THIS_THREAD), std::sync::mpsc::channel());
        spawn_elsewhere(thread::Builder::new(), move || sender.send(affinity(THIS_THREAD)).unwrap()).unwrap();
        assert_eq!([answer.recv().unwrap(), affinity(THIS_THREAD)], [before.clone(), before]);
    }

    #[test]
    fn a_mask_grows_until_it_has_room_for_the_machine() {
        let allowed = Processors::from([0, 63, 1023, 1024, 5000]);
        let machine_of_8192 = |mask: &mut [c_ulong]| {
            if mask.len() * WORD_BITS < 8192 {
                return Err(io::Error::from_raw_os_error(libc::EINVAL));
            }
            mask.iter_mut().zip(mask_of(&allowed)).for_each(|(word, bits)| *word = bits);
            Ok(())
        };
        assert_eq!(read_mask(machine_of_8192).as_ref(), Some(&allowed));
        for refusal in [libc::EINVAL, libc::EPERM] {
            assert_eq!(read_mask(|_| Err(io::Error::from_raw_os_error(refusal))), None);
        }
    }
}
