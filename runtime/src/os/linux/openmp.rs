//! What the OpenMP runtimes in the process know of its processors.
//!
//! One that is told to bind threads pins the first thread, perhaps before `main`. The system does not remember what the
//! process was started on, but the runtime does.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_int, c_void};
use std::{env, fs, mem, ptr};

use crate::os::Processors;

const BINDING_VARIABLES: [&str; 4] = ["OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"];

pub(super) struct Runtime {
    /// How many processors the process had when the runtime started.
    pub processor_count: usize,
    /// The sets of those that it binds threads to.
    pub places: Vec<Processors>,
}

pub(super) fn may_bind_threads() -> bool {
    BINDING_VARIABLES.iter().any(|name| env::var_os(name).is_some())
}

/// Python's wheels bring copies under names of their own, whose symbols are not global, so each library is asked.
pub(super) fn runtimes() -> Vec<Runtime> {
    let maps = fs::read("/proc/self/maps").unwrap_or_default();
    let paths = BTreeSet::from_iter(maps.split(|&byte| byte == b'\n').filter_map(path_of_runtime));
    let libraries = paths.iter().map(|path| Some(path.as_c_str()));
    libraries.chain([None]).filter_map(ask).collect()
}

fn path_of_runtime(line: &[u8]) -> Option<CString> {
    let path = &line[line.iter().position(|&byte| byte == b'/')?..];
    let name = path.rsplit(|&byte| byte == b'/').next()?;
    let is_runtime = ["libgomp", "libomp", "libiomp"].iter().any(|stem| name.starts_with(stem.as_bytes()));
    CString::new(path).ok().filter(|_| is_runtime)
}

/// `None` stands for the program itself.
fn ask(path: Option<&CStr>) -> Option<Runtime> {
    // SAFETY: the path is null or a string. The library is loaded already, so none of its code runs.
    let library = unsafe { libc::dlopen(path.map_or(ptr::null(), CStr::as_ptr), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    if library.is_null() {
        return None;
    }
    // SAFETY: the library is open until after the call, and this closes only our own handle.
    unsafe {
        let runtime = ask_library(library);
        libc::dlclose(library);
        runtime
    }
}

/// # Safety
///
/// `library` is an open handle.
unsafe fn ask_library(library: *mut c_void) -> Option<Runtime> {
    type Count = unsafe extern "C" fn() -> c_int;
    type PlaceSize = unsafe extern "C" fn(c_int) -> c_int;
    type PlaceIds = unsafe extern "C" fn(c_int, *mut c_int);

    // SAFETY: the functions have the types that OpenMP 4.5 gives them, and each list of ids has the size of its place.
    unsafe {
        let find = |name: &CStr| Some(libc::dlsym(library, name.as_ptr())).filter(|address| !address.is_null());
        let processor_count = mem::transmute::<*mut c_void, Count>(find(c"omp_get_num_procs")?);
        let place_count = mem::transmute::<*mut c_void, Count>(find(c"omp_get_num_places")?);
        let place_size = mem::transmute::<*mut c_void, PlaceSize>(find(c"omp_get_place_num_procs")?);
        let place_ids = mem::transmute::<*mut c_void, PlaceIds>(find(c"omp_get_place_proc_ids")?);
        let place = |number| {
            let mut ids = vec![0; place_size(number).max(0) as usize];
            place_ids(number, ids.as_mut_ptr());
            ids.into_iter().map(|id| id as usize).collect()
        };
        Some(Runtime {
            processor_count: processor_count().max(0) as usize,
            places: (0..place_count()).map(place).collect(),
        })
    }
}
