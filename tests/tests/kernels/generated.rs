//! A short run of the `differential` command.

use std::process::Command;

#[track_caller]
fn assert_agree(task: &str, count: usize, options: &[&str]) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_differential"));
    let output = command.args([task, &format!("0..{count}")]).args(options).output().unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && report == format!("// {count} agree, 0 failed\n"), "{report}");
}

#[test]
fn every_tier_equals_the_interpreter() {
    assert_agree("kernels", 300, &[]);
}

/// Only there is quick code lightly optimised.
#[test]
fn so_does_the_auto_tier() {
    assert_agree("kernels", 200, &["--tiers", "auto"]);
}

#[test]
fn scalar_functions_equal_the_c_compiler() {
    assert_agree("functions", 200, &[]);
}
