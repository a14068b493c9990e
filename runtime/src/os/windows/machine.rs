//! The processors and memory that this process may use, as Windows describes them.

use std::ptr;
use std::sync::LazyLock;

use windows_registry::{Key, LOCAL_MACHINE};
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

use super::affinity;
use super::hardware::{self, Part};

/// The rate of a job that may use all of the machine.
const FULL_RATE: usize = 10_000;

/// It is asked for once, since Wine answers zero to a thread that asks while another does.
static PHYSICAL_MEMORY: LazyLock<usize> = LazyLock::new(|| {
    let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the structure states its length.
    unsafe { GlobalMemoryStatusEx(&mut status) };
    status.ullTotalPhys as usize
});

/// Follows the process's affinity mask and its job's cap.
pub(crate) fn processors() -> usize {
    let quota = rate_limit().map_or(usize::MAX, |rate| rate * affinity::of_machine().len() / FULL_RATE);
    affinity::of_process().len().min(quota).max(1)
}

fn rate_limit() -> Option<usize> {
    // SAFETY: the class has this structure, in whose union any bits are valid.
    unsafe {
        let control: JOBOBJECT_CPU_RATE_CONTROL_INFORMATION = ask_job(JobObjectCpuRateControlInformation);
        let has = |flag| control.ControlFlags & flag != 0;
        let cap = has(JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP).then_some(control.Anonymous.CpuRate as usize);
        let most = has(JOB_OBJECT_CPU_RATE_CONTROL_MIN_MAX_RATE).then_some(control.Anonymous.Anonymous.MaxRate.into());
        most.or(cap).filter(|_| has(JOB_OBJECT_CPU_RATE_CONTROL_ENABLE))
    }
}

/// The machine's memory in bytes, or the job's limit if that is less.
pub(crate) fn memory() -> usize {
    // SAFETY: the class has this structure.
    let job: JOBOBJECT_EXTENDED_LIMIT_INFORMATION = unsafe { ask_job(JobObjectExtendedLimitInformation) };
    let limits =
        [(JOB_OBJECT_LIMIT_JOB_MEMORY, job.JobMemoryLimit), (JOB_OBJECT_LIMIT_PROCESS_MEMORY, job.ProcessMemoryLimit)];
    let in_force = limits.into_iter().filter(|(flag, _)| job.BasicLimitInformation.LimitFlags & flag != 0);
    in_force.map(|(_, bytes)| bytes).fold(*PHYSICAL_MEMORY, usize::min)
}

/// Outside a job the answer is all zeros.
///
/// # Safety
///
/// `T` is the structure of this class.
unsafe fn ask_job<T: Default>(class: JOBOBJECTINFOCLASS) -> T {
    let (mut answer, length) = (T::default(), size_of::<T>() as u32);
    // SAFETY: the answer has the length that is stated, and the caller vouches for its type.
    unsafe { QueryInformationJobObject(ptr::null_mut(), class, (&raw mut answer).cast(), length, ptr::null_mut()) };
    answer
}

pub(crate) fn model_name() -> Option<String> {
    first_processor()?.get_string("ProcessorNameString").ok()
}

pub(crate) fn megahertz() -> Option<u32> {
    first_processor()?.get_u32("~MHz").ok()
}

fn first_processor() -> Option<Key> {
    LOCAL_MACHINE.open(r"HARDWARE\DESCRIPTION\System\CentralProcessor\0").ok()
}

/// The size in bytes of the last level of cache.
pub(crate) fn cache_size() -> Option<usize> {
    let size = |(part, _)| if let Part::Cache { bytes, .. } = part { Some(bytes) } else { None };
    hardware::parts().into_iter().filter_map(size).max()
}
