//! `doctor`, with the system's loader sent to a temporary folder of vendors.

use std::process::Command;

use crate::{Installation, WHEEL_FOLDER, printed};

const REGISTRATION: &str = "etc/OpenCL/vendors/ferrocl.icd";

fn doctor(ferrocl: &Installation) -> Command {
    let mut command = ferrocl.command(&["doctor"]);
    command.env("OCL_ICD_VENDORS", ferrocl.path("etc/OpenCL/vendors")).env_remove("CONDA_PREFIX");
    command
}

fn registered() -> Installation {
    let ferrocl = Installation::new(Some("lib"));
    ferrocl.write(REGISTRATION, &format!("{}\n", ferrocl.path("lib/libferrocl_icd.so").display()));
    ferrocl
}

/// It runs these C statements as it is loaded.
fn register_another_driver(ferrocl: &Installation, statements: &str) {
    let source = format!("#include <unistd.h>\n__attribute__((constructor)) void load(void) {{ {statements} }}");
    ferrocl.write("other.c", &source);
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-o", "other.so", "other.c"]).current_dir(ferrocl.path(""));
    printed(compiler.output().unwrap());
    ferrocl.write("etc/OpenCL/vendors/other.icd", ferrocl.path("other.so").to_str().unwrap());
}

#[track_caller]
fn assert_diagnoses(doctor: &mut Command, cause: &str, remedy: &str) {
    let output = doctor.output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.code() == Some(1) && report.contains(cause) && report.contains(remedy), "{report}");
}

#[test]
fn a_sound_installation_has_no_problem() {
    let report = printed(doctor(&registered()).output().unwrap());
    assert_eq!(report, "ok       the settings are valid\nok       the system's loader lists FerroCL\n");
}

#[test]
fn it_finds_a_bad_setting() {
    assert_diagnoses(doctor(&registered()).env("FERROCL_TIER", "fast"), "FERROCL_TIER", "one of auto, interpret");
}

#[test]
fn it_finds_a_loader_that_does_not_load() {
    let ferrocl = registered();
    ferrocl.write("lib/libOpenCL.so.1", "");
    let cause = "the system's loader cannot be used";
    assert_diagnoses(doctor(&ferrocl).env("LD_LIBRARY_PATH", ferrocl.path("lib")), cause, "ocl-icd-libopencl1");
}

#[test]
fn it_finds_a_stale_registration() {
    let ferrocl = registered();
    for (contents, cause) in [("/absent/driver.so\n", "ferrocl.icd is stale: /absent/driver.so"), ("", "is empty")] {
        ferrocl.write(REGISTRATION, contents);
        assert_diagnoses(&mut doctor(&ferrocl), cause, "ferrocl install");
    }
}

#[test]
fn it_finds_an_overriding_variable() {
    let ferrocl = registered();
    for variable in ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"] {
        let mut doctor = doctor(&ferrocl);
        doctor.env_remove("OCL_ICD_VENDORS").env(variable, ferrocl.path("bin"));
        assert_diagnoses(&mut doctor, &format!("{variable} sends it to"), &format!("unset {variable}"));
    }
}

#[test]
fn it_outlives_a_driver_that_crashes() {
    let ferrocl = registered();
    register_another_driver(&ferrocl, "__builtin_trap();");
    assert_diagnoses(&mut doctor(&ferrocl), "crashed while it loaded the drivers", "find the driver at fault");
}

#[test]
fn it_does_not_wait_for_a_process_that_a_driver_leaves_behind() {
    let ferrocl = registered();
    let linger = r#"if (fork()) return;
        for (int seconds = 0; seconds < 300 && access("lingers", F_OK) == 0; seconds++) sleep(1);
        _exit(unlink("lingers"));"#;
    register_another_driver(&ferrocl, linger);
    ferrocl.write("lingers", "");
    printed(doctor(&ferrocl).current_dir(ferrocl.path("")).output().unwrap());
    assert!(ferrocl.path("lingers").exists());
}

#[test]
fn it_examines_the_loaders_of_conda_and_pyopencl() {
    let ferrocl = Installation::new(Some(WHEEL_FOLDER));
    assert_diagnoses(&mut doctor(&ferrocl), "PyOpenCL's loader cannot be used", "pip install pyopencl");
    ferrocl.write("lib/libOpenCL.so.1", "");
    let cause = "the conda environment's loader cannot be used";
    assert_diagnoses(doctor(&ferrocl).env("CONDA_PREFIX", ferrocl.path("")), cause, "conda install");
}
