//! What a setting for Linux's `perf` is answered with.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

pub(in crate::os) fn open(_: &mut OpenOptions, _: &Path) -> io::Result<File> {
    Err(refusal())
}

pub(in crate::os) fn announce(_: &File) -> io::Result<()> {
    Err(refusal())
}

fn refusal() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "perf runs only on Linux")
}
