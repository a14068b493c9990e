//! `build` and `explain` on SPIR-V.

use std::fs;
use std::process::Command;

use ferrocl::{Config, Device, Program};

use crate::{Installation, assert_fails, printed};

fn with_module() -> Installation {
    let ferrocl = Installation::new(None);
    ferrocl.write("fill.cl", "kernel void fill(global int *out) { out[get_global_id(0)] = 1; }");
    for line in ["clang-15 -c -target spir64 -emit-llvm -O2 -g fill.cl -o fill.bc", "llvm-spirv-15 fill.bc -o module"] {
        let (program, arguments) = line.split_once(' ').unwrap();
        printed(Command::new(program).args(arguments.split(' ')).current_dir(ferrocl.path("")).output().unwrap());
    }
    ferrocl
}

#[test]
fn a_module_is_known_by_its_contents() {
    let ferrocl = with_module();
    assert_eq!(printed(ferrocl.run(&["build", "module", "-o", "fill.bin"])), "");
    let binary = fs::read(ferrocl.path("fill.bin")).unwrap();
    assert!(Program::from_binary(&Device::new(Config::default()), &binary).unwrap().kernel("fill").is_ok());
    let report = printed(ferrocl.run(&["explain", "module"]));
    assert!(report.starts_with("fill: ") && report.contains("fill.cl:1:"), "{report}");
}

#[test]
fn a_refusal_names_its_cause() {
    let ferrocl = with_module();
    ferrocl.write("text.spv", "kernel void fill() {}");
    assert_fails(ferrocl.run(&["build", "text.spv"]), 1, "the magic number of SPIR-V");
    let minimal = ferrocl.command(&["build", "module"]).env("FERROCL_PROFILE", "minimal").output().unwrap();
    assert_fails(minimal, 1, "which the profile's device does not take");
}
