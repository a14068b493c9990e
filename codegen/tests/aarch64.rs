//! Every benchmark kernel compiles for AArch64, whatever the host.

use std::fs;
use std::path::Path;

use ferrocl_clc::{Device, Input, Options, Stage};
use ferrocl_codegen::{Argument, Cpu, Footprint, NdRange, Tier, Variant, explain};
use ferrocl_ir::Module;

const RETURN: [u8; 4] = 0xd65f_03c0_u32.to_le_bytes();
const RANGE: NdRange = NdRange {
    work_dim: 2,
    global_offset: [0; 3],
    global_size: [1024, 64, 1],
    local_size: [64, 1, 1],
    sub_group_size: 16,
};

fn build(path: &Path) -> Module {
    let device = Device {
        extensions: &["cl_khr_fp64"],
        features: &["__opencl_c_fp64", "__opencl_c_images", "__opencl_c_int64"],
        ..Device::MINIMAL
    };
    let (source, options) = (fs::read(path).unwrap(), Options::parse("", Stage::Build).unwrap());
    let compilation =
        ferrocl_clc::compile(&Input { source: &source, headers: &[], options: &options, device: &device });
    let module = compilation.module.unwrap_or_else(|| panic!("{}", compilation.log));
    ferrocl_ir::link_executable(&[&module], ferrocl_kernels::library()).unwrap()
}

#[test]
fn benchmark_kernels_compile_on_every_tier() {
    let files = fs::read_dir("../kernels/benchmarks").unwrap().map(|entry| entry.unwrap().path());
    let mut vectorised = 0;
    for path in files {
        let module = build(&path);
        let kernel = &module.kernels[0];
        for tier in [Tier::Quick, Tier::Vector, Tier::Wide] {
            let variant =
                Variant::new(tier, &Footprint::of(&module, kernel).unwrap(), &RANGE, &Argument::typical(kernel));
            let explanation = explain(&module, kernel, &variant, Cpu::AARCH64, None).unwrap();
            let functions = explanation.native_code().unwrap_or_else(|error| panic!("{path:?}, {tier:?}: {error}"));
            let (instructions, rest) = functions[0].as_chunks();
            assert!(instructions.contains(&RETURN) && rest.is_empty(), "{path:?}, {tier:?}: not AArch64 code");
            vectorised += usize::from(explanation.width.is_ok());
        }
    }
    assert!(vectorised > 0);
}
