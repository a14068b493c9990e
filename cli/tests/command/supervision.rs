//! What `ferrocl run` makes of the processes under it. This test program is also the OpenCL program that it runs.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};
use std::{env, fs, mem};

use ferrocl_tests::Client;
use serde_json::Value;

use super::{Installation, assert_fails};

/// The OpenCL program, which does what `DEED` says.
#[test]
#[ignore = "the other tests run it"]
fn program() {
    let Ok(deed) = env::var("DEED") else { return };
    let client = Client::new();
    if deed == "idle" {
        return;
    }
    let (kernel, values) =
        (client.kernel("kernel void poke(global int *x, long i) { x[i] = 1; }"), client.buffer(&[0]));
    let index: i64 = match &deed[..] {
        "overrun" => 1,
        "crash" => 1 << 60,
        _ => 0,
    };
    client.launch(&kernel, &[&values, &index], &[1], None);
    client.finish();
    if deed == "leak" {
        mem::forget([values, client.buffer(&[0])]);
    }
}

/// Runs a shell script in which `"$@"` is the program.
fn script(ferrocl: &Installation, options: &[&str], script: &str) -> Command {
    let mut command = ferrocl.command(&["run"]);
    command.args(options).args(["--", "sh", "-c", script, "sh"]).arg(env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "supervision::program"]);
    command
}

fn run(options: &[&str], text: &str) -> Output {
    script(&Installation::new(Some("bin")), options, text).output().unwrap()
}

#[test]
fn the_summary_has_the_findings_of_every_process() {
    let output = run(&["--check"], r#"for deed in overrun nothing leak overrun; do DEED=$deed "$@" 2>/dev/null; done"#);
    let errors = String::from_utf8_lossy(&output.stderr);
    let program = env::current_exe().unwrap().file_name().unwrap().display().to_string();
    let summary = format!(
        "ferrocl: 2 findings

bounds: write of 4 bytes at offset 4 of `x`, which has 4 bytes (2 times)
   at <source>:1:48 in kernel `poke`, work-item (0, 0, 0)
      | kernel void poke(global int *x, long i) {{ x[i] = 1; }}

api: memory object still held when `{program}` ended (2 times)
"
    );
    assert!(errors.ends_with(&summary), "{errors}");
    assert_eq!(output.status.code(), Some(3));
}

#[test]
fn the_status_is_the_programs_unless_only_the_findings_fail_it() {
    assert_fails(run(&["--check"], r#"DEED=nothing "$@""#), 0, "ferrocl: no findings\n");
    assert_fails(run(&["--check"], "true"), 0, "no findings; no kernel ran on FerroCL\n");
    assert_fails(run(&["--check"], r#"DEED=idle "$@""#), 0, "no findings; no kernel ran on FerroCL\n");
    assert_fails(run(&["--check"], r#"DEED=overrun "$@"; exit 7"#), 7, "1 finding\n");
    assert_fails(run(&["--check=race,bounds"], r#"DEED=leak "$@""#), 0, "no findings\n");
    assert_fails(run(&[], r#"DEED=overrun FERROCL_CHECK=all "$@""#), 0, "bounds: write");
    assert_fails(run(&["--check=races"], "true"), 2, "\"races\"");
}

#[test]
fn a_report_serves_as_a_file_of_suppressions() {
    let (ferrocl, deeds) = (Installation::new(Some("bin")), r#"cd lib; DEED=overrun "$@"; DEED=leak "$@""#);
    script(&ferrocl, &["--check"], deeds).env("FERROCL_CHECK_REPORT", "known").output().unwrap();
    let path = ferrocl.folder.path().join("known");
    let report = fs::read_to_string(&path).unwrap();
    let kinds = Vec::from_iter(report.lines().map(|line| line.parse::<Value>().unwrap()["kind"].take()));
    assert_eq!(kinds, ["bounds", "api"]);

    let suppressed = || script(&ferrocl, &["--check", "--suppress", "known"], deeds).output().unwrap();
    let output = suppressed();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "ferrocl: no findings, 2 suppressed\n");
    assert!(output.status.success());
    fs::write(&path, "{\"kernel\": \"poke\"}").unwrap();
    assert_fails(suppressed(), 3, "1 finding, 1 suppressed\n");
    fs::write(&path, "# Known.\n{\"kernal\": \"poke\"}").unwrap();
    assert_fails(suppressed(), 1, "known, line 2: unknown field `kernal`");
    fs::remove_file(&path).unwrap();
    assert_fails(suppressed(), 1, "cannot read known");
}

#[test]
fn files_in_settings_are_found_from_any_folder() {
    let ferrocl = Installation::new(Some("bin"));
    fs::write(ferrocl.folder.path().join("board.toml"), "image2d_max_size = 4096").unwrap();
    let mut command = script(&ferrocl, &[], r#"cd lib; DEED=nothing "$@""#);
    let output = command.env("FERROCL_PROFILE", "board.toml").env("FERROCL_TRACE", "trace.json").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(fs::read_to_string(ferrocl.folder.path().join("trace.json")).unwrap().contains("poke"));
}

#[test]
fn a_crash_names_its_kernel() {
    let output = run(&[], r#"ulimit -c 0; DEED=crash exec "$@""#);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.signal(), Some(libc::SIGSEGV));
    assert!(errors.contains("died of signal 11 (Segmentation fault) while kernel `poke` was running\n"), "{errors}");
    assert!(errors.contains("ferrocl run --check"), "{errors}");
    assert_fails(run(&[], r#"ulimit -c 0; DEED=crash "$@" || exit 5"#), 5, "ended while kernel `poke` was running");
    assert_fails(run(&["--check"], r#"DEED=crash "$@""#), 3, "bounds: write");
}

#[test]
fn a_signal_reaches_the_program() {
    let ferrocl = Installation::new(Some("bin"));
    let mut command = script(&ferrocl, &[], "trap 'exit 9' TERM; echo ready; while sleep 0.05; do :; done");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(9));
}

#[test]
fn only_checking_needs_a_temporary_folder() {
    let ferrocl = Installation::new(Some("bin"));
    let without_folder = |options| script(&ferrocl, options, "exit 4").env("TMPDIR", "absent").output().unwrap();
    assert_eq!(without_folder(&[]).status.code(), Some(4));
    assert_fails(without_folder(&["--check"]), 1, "--check needs a temporary folder");
}
