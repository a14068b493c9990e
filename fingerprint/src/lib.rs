//! A hash of a crate's own sources, for its build script.
//!
//! A program binary holds IR, which only a build that would have made the same IR may use. So each crate that has a
//! part in making it exports such a hash as `FINGERPRINT`, and the runtime joins them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

/// Hashes these files and folders of the crate, and gives it the result as `env!("FINGERPRINT")`.
pub fn emit(sources: &[&str]) -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for source in sources {
        hash_tree(Path::new(source), &mut hasher)?;
        println!("cargo::rerun-if-changed={source}");
    }
    println!("cargo::rustc-env=FINGERPRINT={:016x}", hasher.finish());
    Ok(())
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    path.hash(hasher);
    if path.is_file() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}
