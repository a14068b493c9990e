//! The key in which the loader finds drivers. Each value is named after a library, and is zero unless that is disabled.

use std::io;
use std::path::Path;

use windows_registry::LOCAL_MACHINE;

pub const KEY: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors";
const PATH: &str = KEY.split_at(r"HKLM\".len()).1;

pub struct Entry {
    pub library: String,
    pub is_enabled: bool,
}

/// Those that name some copy of our driver.
pub fn entries() -> Vec<Entry> {
    let Ok(key) = LOCAL_MACHINE.open(PATH) else { return Vec::new() };
    let is_ours =
        |library: &String| Path::new(library).file_name().is_some_and(|it| it.eq_ignore_ascii_case(super::DRIVER));
    let libraries = key.values().into_iter().flatten().map(|(library, _)| library).filter(is_ours);
    libraries.map(|library| Entry { is_enabled: key.get_u32(&library) == Ok(0), library }).collect()
}

pub fn add(library: &str) -> io::Result<()> {
    LOCAL_MACHINE.create(PATH).and_then(|key| key.set_u32(library, 0)).map_err(|error| as_io(error.code().0))
}

pub fn remove(library: &str) -> io::Result<()> {
    LOCAL_MACHINE.create(PATH).and_then(|key| key.remove_value(library)).map_err(|error| as_io(error.code().0))
}

/// The registry's `HRESULT`s hold an error of the system in their lower half.
fn as_io(result: i32) -> io::Error {
    io::Error::from_raw_os_error(result & 0xffff)
}
