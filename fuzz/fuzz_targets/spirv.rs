//! Any bytes can be offered as SPIR-V, and give a program or a log. The front end verifies its own IR.
#![no_main]

use std::sync::LazyLock;

use ferrocl_runtime::{Device, Program, Spirv};
use ferrocl::{Config, ErrorCode};

static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::new(Config::default()));

libfuzzer_sys::fuzz_target!(|module: &[u8]| {
    let Ok(mut spirv) = Spirv::read(module) else { return };
    // A module that has no such constant refuses it, and is built all the same.
    let _ = spirv.specialise(1, &[3, 0, 0, 0]);
    let built = Program::build_spirv(&DEVICE, &spirv, "");
    if let Err(error) = built.program {
        assert_eq!(error.code(), ErrorCode::BuildProgramFailure, "{error}");
        assert!(built.log.starts_with("error: "), "a build failed and does not say why");
    }
});
