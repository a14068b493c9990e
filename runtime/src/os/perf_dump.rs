//! Native code and its source lines, in the "jitdump" file that `perf inject --jit` merges into a recording.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::{process, ptr, slice};

use super::system::perf;
use super::{ProcessLocal, lock, now, print_error, thread_id};

const MAGIC: u32 = 0x4a69_5444;
const VERSION: u32 = 1;
const HEADER_BYTES: u32 = 40;
/// `EM_X86_64` or `EM_AARCH64`.
const ELF_MACHINE: u16 = if cfg!(target_arch = "x86_64") { 62 } else { 183 };
const CODE_LOAD: u32 = 0;
const DEBUG_INFO: u32 = 2;

/// Where the code of one line starts.
pub(crate) struct Row<'a> {
    pub address: usize,
    pub path: &'a [u8],
    pub line: u32,
}

/// # Safety
///
/// The addresses are those of code that stays mapped during the call.
pub(crate) unsafe fn add(folder: &Path, name: &str, addresses: Range<usize>, rows: &[Row]) {
    static FILE: ProcessLocal<Mutex<Option<File>>> = ProcessLocal::new();
    // SAFETY: the caller vouches for it, and code never changes.
    let code = unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(addresses.start), addresses.len()) };
    let (mut file, start) = (lock(FILE.get()), addresses.start as u64);
    let mut append = || {
        let file = match &mut *file {
            Some(file) => file,
            none => none.insert(create(folder)?),
        };
        let mut lines = words(&[start, rows.len() as u64]);
        for row in rows {
            lines.extend([&words(&[row.address as u64]), &halves(&[row.line, 0]), row.path, b"\0"].concat());
        }
        // The time serves as a number that no other function has.
        let place = words(&[start, start, code.len() as u64, now()]);
        let load = [&halves(&[process::id(), thread_id()]), &place, name.as_bytes(), b"\0", code].concat();
        let lines = if rows.is_empty() { Vec::new() } else { record(DEBUG_INFO, &lines) };
        file.write_all(&[lines, record(CODE_LOAD, &load)].concat())
    };
    if let Err(cause) = append() {
        print_error(&format!("cannot write for perf in {folder:?}: {cause}"));
    }
}

fn create(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(true);
    let mut file = perf::open(&mut options, &folder.join(format!("jit-{}.dump", process::id())))?;
    file.write_all(
        &[halves(&[MAGIC, VERSION, HEADER_BYTES, ELF_MACHINE.into(), 0, process::id()]), words(&[now(), 0])].concat(),
    )?;
    perf::announce(&file).map(|()| file)
}

fn record(kind: u32, body: &[u8]) -> Vec<u8> {
    const HEAD_BYTES: usize = 16;
    [&halves(&[kind, (HEAD_BYTES + body.len()) as u32])[..], &words(&[now()]), body].concat()
}

fn halves(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_ne_bytes()).collect()
}

fn words(numbers: &[u64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_ne_bytes()).collect()
}
