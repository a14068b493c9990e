//! Compiles the built-in library, and packs it into the archive that the crate embeds.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs, process, thread};

use ferrocl_clc::{Device, Input, Options, Stage};
use ferrocl_ir::{Archive, Module};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Each is compiled on its own, and includes the rest of its folder.
const UNITS: &[&str] = &["math/float.cl", "math/double.cl", "math/half.cl", "image/image.cl", "pipe/pipe.cl"];

const DEVICE: Device = Device {
    extensions: &["cl_khr_fp16", "cl_khr_fp64", "cl_khr_int64_base_atomics"],
    features: &[
        "__opencl_c_atomic_order_seq_cst",
        "__opencl_c_atomic_scope_device",
        "__opencl_c_fp16",
        "__opencl_c_fp64",
        "__opencl_c_int64",
    ],
    ..Device::MINIMAL
};

fn compile(unit: &str) -> Result<Module> {
    let options = Options::parse("-cl-std=CL3.0 -Werror -I library", Stage::Compile)?;
    let source = format!("#include \"{unit}\"");
    let input = Input { source: source.as_bytes(), headers: &[], options: &options, device: &DEVICE };
    let compilation = ferrocl_clc::compile(&input);
    Ok(compilation.module.ok_or(compilation.log)?)
}

fn build() -> Result<()> {
    ferrocl_fingerprint::emit(&["build.rs", "library"])?;
    let modules = UNITS.iter().copied().map(compile).collect::<Result<Vec<_>>>()?;
    let library = ferrocl_ir::link_library(&modules.iter().collect::<Vec<_>>())?;
    ferrocl_ir::verify(&library)?;
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?);
    Ok(fs::write(folder.join("library.archive"), Archive::pack(&library))?)
}

fn main() {
    let builder = thread::Builder::new().stack_size(ferrocl_clc::STACK_SIZE).spawn(build).expect("a thread starts");
    if let Err(error) = builder.join().expect("the front end does not panic") {
        eprintln!("{error}");
        process::exit(1);
    }
}
