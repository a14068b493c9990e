//! Names for native code, in the file where Linux's `perf` looks for those of a just-in-time compiler.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::process;

use super::print_error;

pub(crate) fn add(addresses: Range<usize>, name: &str) {
    let path = format!("/tmp/perf-{}.map", process::id());
    let line = format!("{:x} {:x} {name}\n", addresses.start, addresses.len());
    // Anyone may have left a link under that name.
    let file = File::options().append(true).create(true).custom_flags(libc::O_NOFOLLOW).open(&path);
    if let Err(cause) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        print_error(&format!("cannot write {path}: {cause}"));
    }
}
