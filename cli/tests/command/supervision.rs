//! What `ferrocl run` makes of the processes under it. This test program is also the OpenCL program that it runs.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicI32, Ordering};
use std::{env, fs, iter, mem, process, thread};

use ferrocl_tests::Client;
use ferrocl_tests::opencl_sys::CL_MEM_USE_HOST_PTR;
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
    if deed == "abandon" {
        return abandon(&client);
    }
    if let Some(cache) = deed.strip_suffix(" cache") {
        return overrun_with_macros(&client, cache == "warm");
    }
    let (kernel, values) =
        (client.kernel("kernel void poke(global int *x, long i) { x[i] = 1; }"), client.buffer(&[0]));
    if deed == "build" {
        return;
    }
    let index: i64 = match &deed[..] {
        "overrun" => 1,
        "crash" => 1 << 60,
        _ => 0,
    };
    client.launch(&kernel, &[&values, &index], &[1], None);
    client.finish();
    if deed == "starve" {
        let _descriptors = Vec::from_iter(iter::repeat_with(|| fs::File::open("/dev/null")).map_while(Result::ok));
        client.launch(&kernel, &[&values, &1i64], &[1], None);
        client.finish();
    }
    if deed == "leak" {
        mem::forget([values, client.buffer(&[0])]);
    }
}

/// Ends the process in the middle of a kernel that has met a fault.
fn abandon(client: &Client) {
    static FLAG: AtomicI32 = AtomicI32::new(0);
    thread::spawn(|| {
        while FLAG.load(Ordering::Relaxed) == 0 {
            thread::yield_now();
        }
        process::exit(0)
    });
    let kernel = client.kernel("kernel void spin(volatile global int *x) { x[1] = 1; *x = 1; while (*x); }");
    client.launch(&kernel, &[&client.buffer_with(CL_MEM_USE_HOST_PTR, 1, FLAG.as_ptr())], &[1], None);
    client.finish();
}

fn overrun_with_macros(client: &Client, is_from_binary: bool) {
    let source = "#define AT(i) x[i]\nkernel void peek(global int *x) {\n  x[0] = AT(STEP); // past the end\n}";
    let mut program = client.build(source, "-D STEP=8");
    if is_from_binary {
        program = client.reload(&program);
    }
    client.launch(&client.kernel_named(&program, "peek"), &[&client.buffer(&[0])], &[1], None);
    client.finish();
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
    let output =
        run(&["--check=leak,all"], r#"for deed in overrun nothing leak overrun; do DEED=$deed "$@" 2>/dev/null; done"#);
    let errors = String::from_utf8_lossy(&output.stderr);
    let program = env::current_exe().unwrap().file_name().unwrap().display().to_string();
    let summary = format!(
        "ferrocl: 2 findings

bounds: write of 4 bytes at offset 4 of `x`, which has 4 bytes (2 times)
   at <source>:1:48 in kernel `poke`, work-item (0, 0, 0)
      | kernel void poke(global int *x, long i) {{ x[i] = 1; }}
  launch: global size 1, i = 1

leak: memory object still held when `{program}` ended (2 times)
"
    );
    let process = errors.split_inclusive('\n').find(|line| line.starts_with("  process ")).unwrap();
    assert!(process.contains(&program), "{process}");
    assert!(errors.replace(process, "").ends_with(&summary), "{errors}");
    assert_eq!(output.status.code(), Some(3));
}

#[test]
fn the_status_is_the_programs_unless_only_the_findings_fail_it() {
    assert_fails(run(&["--check"], r#"DEED=nothing "$@""#), 0, "ferrocl: no findings\n");
    assert_fails(run(&["--check"], "true"), 5, "no findings; no kernel ran on FerroCL");
    assert_fails(run(&["--check"], r#"DEED=build "$@""#), 5, "no findings; no kernel ran on FerroCL");
    assert_fails(run(&["--check"], "clinfo"), 5, "no findings; no kernel ran on FerroCL");
    assert_fails(run(&["--check"], r#"DEED=idle "$@""#), 0, "no findings; no kernel ran on FerroCL");
    assert_fails(run(&["--check"], r#"DEED=overrun "$@"; exit 7"#), 7, "1 finding\n");
    assert_fails(run(&["--check"], r#"DEED=leak "$@""#), 0, "no findings\n");
    assert_fails(run(&[], r#"DEED=overrun FERROCL_CHECK=all "$@""#), 0, "bounds: write");
    assert_fails(run(&["--check=races"], "true"), 2, "\"races\"");
}

#[test]
fn a_report_serves_as_a_file_of_suppressions() {
    let (ferrocl, deeds) = (Installation::new(Some("bin")), r#"cd lib; DEED=overrun "$@"; DEED=leak "$@""#);
    script(&ferrocl, &["--check=all,leak"], deeds).env("FERROCL_CHECK_REPORT", "known").output().unwrap();
    let path = ferrocl.folder.path().join("known");
    let report = fs::read_to_string(&path).unwrap();
    let kinds = Vec::from_iter(report.lines().map(|line| line.parse::<Value>().unwrap()["kind"].take()));
    assert_eq!(kinds, ["bounds", "leak"]);

    let suppressed = || script(&ferrocl, &["--check=all,leak", "--suppress", "known"], deeds).output().unwrap();
    let output = suppressed();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "ferrocl: no findings, 2 suppressed\n");
    assert!(output.status.success());
    fs::write(&path, "{\"kernel\": \"poke\"}").unwrap();
    assert_fails(suppressed(), 3, "1 finding, 1 suppressed\n");
    fs::write(&path, report.replace("\"leak\"", "\"api\"")).unwrap();
    assert_fails(suppressed(), 0, "no findings, 2 suppressed\n");
    fs::write(&path, "# Known.\n{\"kernal\": \"poke\"}").unwrap();
    assert_fails(suppressed(), 1, "known, line 2: unknown field `kernal`");
    fs::remove_file(&path).unwrap();
    assert_fails(suppressed(), 1, "cannot read known");
}

#[test]
fn a_fault_is_the_same_from_source_and_from_a_binary() {
    let ferrocl = Installation::new(Some("bin"));
    let [cold, warm] = ["cold", "warm"].map(|cache| format!(r#"DEED="{cache} cache" "$@""#));
    let both = format!("{warm}; {cold}");
    let output = script(&ferrocl, &["--check"], &both).env("FERROCL_CHECK_REPORT", "all").output().unwrap();
    assert_fails(output, 3, "ferrocl: 1 finding\n");
    for line in fs::read_to_string(ferrocl.path("all")).unwrap().lines() {
        let mut entry = line.parse::<Value>().unwrap();
        entry.as_object_mut().unwrap().remove("line");
        let run = |entry: String| {
            ferrocl.write("known", &entry);
            script(&ferrocl, &["--check", "--suppress", "known"], &both).output().unwrap()
        };
        assert_fails(run(entry.to_string()), 0, "ferrocl: no findings, 1 suppressed\n");
        assert_fails(run(entry.to_string().replace(" = ", " += ")), 3, "ferrocl: 1 finding\n");
    }
}

#[test]
fn a_finding_that_cannot_be_recorded_fails_the_run() {
    for (text, cause) in [
        (r#"DEED=nothing "$@"; FERROCL_INTERNAL_RUN=/absent$FERROCL_INTERNAL_RUN DEED=overrun "$@""#, "cannot write"),
        (r#"ulimit -n 64; DEED=starve "$@""#, "a process could not write"),
        (r#"DEED=overrun "$@"; rm -r "$FERROCL_INTERNAL_RUN""#, "has emptied it"),
        (r#"DEED=overrun "$@"; truncate -s 20 "$FERROCL_INTERNAL_RUN/findings""#, "cannot read all"),
        (r#"DEED=abandon "$@""#, "did not wait for the end of a kernel"),
    ] {
        let output = run(&["--check"], text);
        assert_fails(output.clone(), 4, "findings may have been lost: ");
        assert_fails(output, 4, cause);
    }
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
fn a_signal_to_the_group_is_not_passed_on() {
    let ferrocl = Installation::new(Some("bin"));
    // A shell that starts the tests in the background makes them ignore SIGINT, which takes the same path.
    let text = "trap 'echo interrupted' USR1; trap exit TERM; echo ready; while :; do sleep 0.05; done";
    let mut child = script(&ferrocl, &[], text).process_group(0).stdout(Stdio::piped()).spawn().unwrap();
    let (id, mut output, mut said) = (child.id(), BufReader::new(child.stdout.take().unwrap()), String::new());
    // While the command is stopped, the program handles the first signal, so a second could not merge with it.
    for signals in [format!("kill -STOP {id}; kill -USR1 -{id}"), format!("kill -CONT {id}; kill {id}")] {
        output.read_line(&mut said).unwrap();
        assert!(Command::new("sh").args(["-c", &signals]).status().unwrap().success());
    }
    output.read_to_string(&mut said).unwrap();
    child.wait().unwrap();
    assert_eq!(said, "ready\ninterrupted\n");
}

#[test]
fn only_checking_needs_a_temporary_folder() {
    let ferrocl = Installation::new(Some("bin"));
    let without_folder = |options| script(&ferrocl, options, "exit 4").env("TMPDIR", "absent").output().unwrap();
    assert_eq!(without_folder(&[]).status.code(), Some(4));
    assert_fails(without_folder(&["--check"]), 1, "needs a temporary folder");
}
