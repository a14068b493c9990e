//! What the targets on the front end share.

use std::thread;

use ferrocl_clc::{Compilation, Device, Input, Options, STACK_SIZE, Stage, Version};

const DEVICE: Device = Device {
    version: Version::V3_1,
    extensions: &[
        "cl_khr_3d_image_writes",
        "cl_khr_extended_bit_ops",
        "cl_khr_fp16",
        "cl_khr_fp64",
        "cl_khr_int64_base_atomics",
        "cl_khr_integer_dot_product",
    ],
    features: &[
        "__opencl_c_fp64",
        "__opencl_c_generic_address_space",
        "__opencl_c_images",
        "__opencl_c_program_scope_global_variables",
        "__opencl_c_read_write_images",
        "__opencl_c_subgroups",
        "__opencl_c_work_group_collective_functions",
    ],
};

/// Those that the front end's tests include.
const HEADERS: [(&str, &[u8]); 2] = [
    ("expect.h", include_bytes!("../../clc-frontend/tests/include/expect.h")),
    ("once.h", include_bytes!("../../clc-frontend/tests/include/once.h")),
];

/// The options on the first line, where the front end's tests have them. `None` if they are not valid.
pub fn options_of(source: &[u8]) -> Option<Options> {
    let line = source.split(|&byte| byte == b'\n').next()?;
    Options::parse(&String::from_utf8_lossy(line.strip_prefix(b"// options:").unwrap_or_default()), Stage::Compile).ok()
}

pub fn compile(source: &[u8], options: &Options) -> Compilation {
    let compile = || ferrocl_clc::compile(&Input { source, headers: &HEADERS, options, device: &DEVICE });
    thread::scope(|scope| {
        thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, compile).unwrap().join().unwrap()
    })
}
