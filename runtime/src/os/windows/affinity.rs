//! The processors that threads may run on.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{io, ptr, thread};

use windows_sys::Win32::System::SystemInformation::GROUP_AFFINITY;
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetCurrentThread, GetProcessAffinityMask, GetThreadGroupAffinity, SetThreadGroupAffinity,
};

use super::hardware::{self, GROUP_SIZE, Part};
use crate::os::Processors;

/// A new thread has the process's affinity, whatever that of its maker.
pub(in crate::os) fn with_process_affinity<T>(action: impl FnOnce() -> T) -> T {
    action()
}

/// Windows gives a new thread an idle processor, if there is one.
pub(crate) fn spawn_elsewhere(builder: thread::Builder, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    builder.spawn(body).map(drop)
}

pub(super) fn of_machine() -> Processors {
    hardware::parts().into_iter().filter(|(part, _)| *part == Part::Core).flat_map(|(_, members)| members).collect()
}

/// A process that has been given part of a group keeps to that. Any other may use every group.
pub(in crate::os) fn of_process() -> Processors {
    let (mut allowed, mut whole_group, mut thread) = (0, 0, GROUP_AFFINITY::default());
    // SAFETY: all three are valid for writing. The masks stay zero if the process has threads in several groups.
    unsafe {
        GetProcessAffinityMask(GetCurrentProcess(), &mut allowed, &mut whole_group);
        GetThreadGroupAffinity(GetCurrentThread(), &mut thread);
    }
    if allowed == whole_group { of_machine() } else { hardware::members(thread.Group, allowed).collect() }
}

/// A thread runs in one group, so threads take the groups of their processors in turn. If the system refuses, the
/// thread stays where it is, which costs only speed.
pub(crate) fn confine_this_thread(processors: &Processors) {
    static TURN: AtomicUsize = AtomicUsize::new(0);
    let Some(chosen) = processors.iter().nth(TURN.fetch_add(1, Relaxed) % processors.len().max(1)) else { return };
    let group = chosen / GROUP_SIZE;
    let mask = processors.iter().filter(|&id| id / GROUP_SIZE == group).map(|id| 1 << (id % GROUP_SIZE)).sum();
    let affinity = GROUP_AFFINITY { Mask: mask, Group: group as u16, Reserved: [0; 3] };
    // SAFETY: the affinity is valid for reading, and the former one is not asked for.
    unsafe { SetThreadGroupAffinity(GetCurrentThread(), &affinity, ptr::null_mut()) };
}
