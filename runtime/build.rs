//! Identifies this build by the sources that decide what IR means, so that it trusts only the IR in its own binaries.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

const SOURCES: [&str; 6] = [
    "../ir/src",
    "../clc-frontend/src",
    "../spirv-frontend/src",
    "../kernels/library",
    "../codegen/src",
    "src/limits.rs",
];

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for source in SOURCES {
        hash_tree(Path::new(source), &mut hasher)?;
        println!("cargo::rerun-if-changed={source}");
    }
    println!("cargo::rustc-env=BUILD_FINGERPRINT={:016x}", hasher.finish());
    Ok(())
}
