//! Making modules, and programs of them.

use std::ffi::CString;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::{null, null_mut};

use ferrocl_tests::opencl_sys::*;
use ferrocl_tests::{BuildFailure, Client, Owned, Program, cl, made};

pub const TIERS: [&str; 4] = ["interpret", "quick", "vector", "wide"];

/// The files of a folder, by its path from this one.
pub fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/spirv").join(folder);
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut paths = Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|found| found == extension)));
    assert!(!paths.is_empty(), "{} has no .{extension} files", folder.display());
    paths.sort();
    paths
}

fn pipe(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).and_then(|()| file.rewind()).unwrap();
    let output = command.stdin(file).output().unwrap_or_else(|error| panic!("{command:?} cannot be run: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

pub fn assemble(text: &str) -> Vec<u8> {
    assemble_as("spv1.4", text)
}

pub fn assemble_as(version: &str, text: &str) -> Vec<u8> {
    pipe(Command::new("spirv-as").args(["--target-env", version, "-o", "-", "-"]), text.as_bytes())
}

pub fn validate(module: &[u8]) {
    pipe(Command::new("spirv-val").args(["--target-env", "spv1.4", "-"]), module);
}

/// Compiles OpenCL C with clang's options.
pub fn translate(source: &str, options: &str) -> Vec<u8> {
    // `llvm-spirv` cannot translate all that clang's vectorisers make.
    let fixed = "-x cl -c -target spir64 -emit-llvm -fno-vectorize -fno-slp-vectorize -o - -";
    let bitcode = pipe(Command::new("clang-15").args(options.split(' ')).args(fixed.split(' ')), source.as_bytes());
    let options = ["--preserve-ocl-kernel-arg-type-metadata-through-string", "--spirv-ext=+SPV_KHR_subgroup_rotate"];
    pipe(Command::new("llvm-spirv-15").args(options).args(["-o", "-", "-"]), &bitcode)
}

pub fn create(client: &Client, module: &[u8]) -> Result<Program, cl_int> {
    made(|code| cl!(clCreateProgramWithIL(*client.context, module.as_ptr().cast(), module.len(), code)))
        .map(Owned::program)
}

pub fn try_build(client: &Client, program: Program, options: &str) -> Result<Program, BuildFailure> {
    let options = CString::new(options).unwrap();
    match cl!(clBuildProgram(*program, 0, null(), options.as_ptr(), None, null_mut())) {
        CL_SUCCESS => Ok(program),
        code => Err(BuildFailure { code, log: client.log(&program) }),
    }
}

#[track_caller]
pub fn build(client: &Client, module: &[u8]) -> Program {
    try_build(client, create(client, module).unwrap(), "").unwrap()
}
