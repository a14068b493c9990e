//! Names for native code, in the file where Linux's `perf` looks for those of a just-in-time compiler.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::process;

use super::print_error;
use super::system::perf;

pub(crate) fn add(addresses: Range<usize>, name: &str) {
    let path = format!("/tmp/perf-{}.map", process::id());
    let line = format!("{:x} {:x} {name}\n", addresses.start, addresses.len());
    let file = perf::open(File::options().append(true).create(true), path.as_ref());
    if let Err(cause) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        print_error(&format!("cannot write {path}: {cause}"));
    }
}
