//! Tests of the whole front end. A new test is a new file in one of the folders under `tests/`.
//!
//! A file may start with `// options: ...`, and may say `// device: minimal` for a device without optional features.
//! Each is also tried as an editor on Windows would save it.

mod behaviour;
mod diagnostics;
mod limits;

use std::path::Path;
use std::{fs, thread};

use crate::{Compilation, Device, Input, Options, STACK_SIZE, Stage, Version};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");
const MINIMAL_DEVICE: &[u8] = b"// device: minimal";
const DEVICE: Device = Device {
    version: Version::V3_1,
    extensions: &[
        "cl_khr_3d_image_writes",
        "cl_khr_extended_bit_ops",
        "cl_khr_fp16",
        "cl_khr_fp64",
        "cl_khr_int64_base_atomics",
        "cl_khr_int64_extended_atomics",
        "cl_khr_integer_dot_product",
        "cl_khr_subgroup_ballot",
        "cl_khr_subgroup_clustered_reduce",
        "cl_khr_subgroup_non_uniform_arithmetic",
        "cl_khr_subgroup_non_uniform_vote",
        "cl_khr_subgroup_rotate",
        "cl_khr_subgroup_shuffle",
        "cl_khr_subgroup_shuffle_relative",
    ],
    features: &[
        "__opencl_c_atomic_order_seq_cst",
        "__opencl_c_atomic_scope_all_devices",
        "__opencl_c_atomic_scope_device",
        "__opencl_c_device_enqueue",
        "__opencl_c_fp64",
        "__opencl_c_generic_address_space",
        "__opencl_c_images",
        "__opencl_c_pipes",
        "__opencl_c_program_scope_global_variables",
        "__opencl_c_read_write_images",
        "__opencl_c_subgroups",
        "__opencl_c_work_group_collective_functions",
    ],
};

fn compile(source: &[u8], options: &str, stage: Stage) -> Compilation {
    let is_minimal = source.windows(MINIMAL_DEVICE.len()).any(|window| window == MINIMAL_DEVICE);
    let device = if is_minimal { &Device::MINIMAL } else { &DEVICE };
    let mut options = Options::parse(options, stage).unwrap();
    options.include_directories.push(Path::new(FOLDER).join("include"));
    let compile = || crate::compile(&Input { source, headers: &[], options: &options, device });
    let compilation = thread::scope(|scope| {
        thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, compile).unwrap().join().unwrap()
    });
    compilation.module.iter().for_each(|module| ferrocl_ir::verify(module).unwrap());
    compilation
}

/// One test's file.
struct Case {
    text: String,
}

impl Case {
    fn options(&self) -> &str {
        self.text.lines().next().and_then(|line| line.strip_prefix("// options:")).unwrap_or_default()
    }

    /// With a byte-order mark, CRLF, a last line that has no ending, a byte that is not UTF-8, and a final NUL.
    fn as_saved_on_windows(&self) -> Vec<u8> {
        ["\u{feff}".as_bytes(), self.text.replace('\n', "\r\n").as_bytes(), b"/* caf\xe9 */\0"].concat()
    }
}

/// Checks every file of a folder, and fails with the complaints about all of them.
fn check_folder(folder: &str, check: impl Fn(&Case) -> Result<(), String>) {
    let paths: Vec<_> =
        fs::read_dir(Path::new(FOLDER).join(folder)).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(!paths.is_empty());
    let complaints = paths.iter().filter_map(|path| {
        let complaint = check(&Case { text: fs::read_to_string(path).unwrap() }).err()?;
        Some(format!("{}:\n{complaint}\n", path.display()))
    });
    let complaints: String = complaints.collect();
    assert!(complaints.is_empty(), "\n{complaints}");
}
