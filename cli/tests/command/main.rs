//! The `ferrocl` command, as a user runs it.

mod build;
mod coverage;
mod debugger;
mod doctor;
mod dump;
mod faulty;
mod info;
mod install;
mod perf;
mod replay;
mod reports;
mod spirv;
mod supervision;
mod times;

use std::fs;
use std::io::Cursor;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const WHEEL_FOLDER: &str = "lib/python3.11/site-packages/pyopencl/.libs";

/// The command in a folder of its own, with the driver at a path relative to it.
struct Installation {
    folder: TempDir,
    command: PathBuf,
}

impl Installation {
    fn new(driver: Option<&str>) -> Self {
        let folder = tempfile::Builder::new().prefix("with spaces").tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let command = folder.path().join("bin/ferrocl");
        for name in ["bin", "lib"].into_iter().chain(driver) {
            fs::create_dir_all(folder.path().join(name)).unwrap();
        }
        fs::hard_link(env!("CARGO_BIN_EXE_ferrocl"), &command).unwrap();
        if let Some(place) = driver {
            let built = std::env::current_exe().unwrap().with_file_name("libferrocl_icd.so");
            fs::hard_link(built, folder.path().join(place).join("libferrocl_icd.so")).unwrap();
        }
        Self { folder, command }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.command);
        command.args(arguments).current_dir(self.folder.path());
        command
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Also makes the file's folder.
    fn write(&self, relative: &str, contents: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), contents).unwrap();
    }

    fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_fails(output: Output, status: i32, cause: &str) {
    assert_eq!(output.status.code(), Some(status));
    assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
}

#[test]
fn a_program_sees_only_this_platform() {
    for place in ["bin", "lib", WHEEL_FOLDER, "pyopencl/.libs"] {
        let listing = printed(Installation::new(Some(place)).run(&["run", "--", "clinfo", "--list"]));
        let platforms: Vec<_> = listing.lines().filter(|line| line.starts_with("Platform")).collect();
        assert_eq!(platforms, ["Platform #0: FerroCL"]);
    }
}

/// Makes a loader that lists a platform, or none, as an expression of C says.
fn make_loader(ferrocl: &Installation, path: &str, lists_platform: &str) {
    let source = format!(
        "#include <stdlib.h>
        int clGetPlatformIDs(int room, long *list) {{ *list = {lists_platform}; return 0; }}
        int clGetPlatformInfo() {{ return -32; }}"
    );
    ferrocl.write("loader.c", &source);
    printed(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-o", path, "loader.c"])
            .current_dir(ferrocl.path(""))
            .output()
            .unwrap(),
    );
}

#[test]
fn any_loader_finds_the_driver_in_a_folder_that_lasts_as_long_as_the_processes() {
    let ferrocl = Installation::new(Some("bin"));
    let run = |script| {
        let mut command = ferrocl.command(&["run", "sh", "-c", script]);
        printed(command.env("OCL_ICD_FILENAMES", "other.so").env("TMPDIR", ferrocl.path("lib")).output().unwrap())
    };
    let driver = format!("{}\n", ferrocl.path("bin/libferrocl_icd.so").canonicalize().unwrap().display());
    assert_eq!(run(r#"cat "$OCL_ICD_VENDORS"*.icd; printf %s "$OCL_ICD_FILENAMES""#), driver);
    assert_eq!(fs::read_dir(ferrocl.path("lib")).unwrap().count(), 0);
    assert_eq!(run(r#"(while [ -e /proc/$PPID/exe ]; do sleep 0.01; done; cat "$OCL_ICD_VENDORS"*.icd) &"#), driver);
}

#[test]
fn a_loader_that_would_add_its_own_folder_is_given_none() {
    const READS_LIST: &str = r#"getenv("OCL_ICD_FILENAMES") && *getenv("OCL_ICD_FILENAMES")"#;
    const READS_LIBRARY: &str = r#"getenv("OCL_ICD_VENDORS")[9] != 0"#;
    let ferrocl = Installation::new(Some(WHEEL_FOLDER));
    ferrocl.write(&format!("{WHEEL_FOLDER}/ferrocl.icd"), "libferrocl_icd.so");
    let driver = ferrocl.path(WHEEL_FOLDER).join("libferrocl_icd.so").canonicalize().unwrap().display().to_string();
    for (pyopencl, system, expected) in [
        (READS_LIST, READS_LIST, format!("/dev/null,{driver}")),
        (READS_LIST, READS_LIBRARY, format!("{driver},")),
        (READS_LIBRARY, READS_LIST, format!("{driver},{driver}")),
    ] {
        make_loader(&ferrocl, &format!("{WHEEL_FOLDER}/libOpenCL-1234.so"), pyopencl);
        make_loader(&ferrocl, "lib/libOpenCL.so.1", system);
        let mut command = ferrocl.command(&["run", "sh", "-c", r#"printf %s "$OCL_ICD_VENDORS,$OCL_ICD_FILENAMES""#]);
        assert_eq!(printed(command.env("LD_LIBRARY_PATH", ferrocl.path("lib")).output().unwrap()), expected);
    }
}

#[test]
fn kinds_of_check_are_not_taken_for_the_program() {
    assert_fails(Installation::new(Some("bin")).run(&["run", "--check", "bounds", "--", "true"]), 1, "--check=bounds");
}

#[test]
fn a_program_keeps_its_arguments_and_its_fate() {
    let ferrocl = Installation::new(Some("bin"));
    assert_eq!(printed(ferrocl.run(&["run", "printf", "[%s]", "--help", "a $b", "--", ""])), "[--help][a $b][--][]");
    assert_eq!(ferrocl.run(&["run", "--", "sh", "-c", "exit 42"]).status.code(), Some(42));
    assert_eq!(ferrocl.run(&["run", "--", "sh", "-c", "kill -TERM $$"]).status.signal(), Some(15));
}

#[test]
fn run_says_why_it_cannot_start() {
    let ferrocl = Installation::new(Some("bin"));
    assert_fails(ferrocl.run(&["run", "--", "./absent"]), 127, "cannot run ./absent");
    assert_fails(ferrocl.run(&["run", "--", "./lib"]), 126, "cannot run ./lib");
    assert_fails(ferrocl.run(&["run"]), 2, "PROGRAM");
    assert_fails(ferrocl.command(&["run", "true"]).env("FERROCL_TIER", "fast").output().unwrap(), 1, "FERROCL_TIER");
    assert_fails(Installation::new(None).run(&["run", "true"]), 1, "bin/libferrocl_icd.so");
}

#[test]
fn the_demo_draws_the_same_picture_on_every_tier() {
    let ferrocl = Installation::new(None);
    let [quick, vector] = ["quick", "vector"].map(|tier| {
        let report = printed(ferrocl.command(&["demo", "--width", "100"]).env("FERROCL_TIER", tier).output().unwrap());
        assert!(report.lines().any(|line| line.split_whitespace().eq(["tier", tier])), "{report}");
        fs::read(ferrocl.path("julia.png")).unwrap()
    });
    assert!(quick == vector);
    assert_eq!(png::Decoder::new(Cursor::new(quick)).read_info().unwrap().info().size(), (100, 56));
}

#[test]
fn the_demo_says_what_is_wrong_with_its_options() {
    let ferrocl = Installation::new(None);
    assert_fails(ferrocl.run(&["demo", "--width", "16", "-o", "absent/a.png"]), 1, "cannot write absent/a.png");
    assert_fails(ferrocl.run(&["demo", "--width", "0"]), 2, "--width");
}

const KERNELS: &str = "\u{feff}#include \"scale.h\"\r
kernel void pick(global int *out, global int *in, global int *index) {\r
    int at = index[get_global_id(0)];\r
    int x = in[at];\r
    put(out, x * x / (x + SCALE) * x / (x + 1));\r
}\r
kernel void lock(global int *flag) { while (atomic_xchg(flag, 1)); }\r
kernel void count(global int *out, volatile global int *in, local int *bins) {\r
    int x = in[get_global_id(0)];\r
    atomic_inc(&bins[(int)(9 * sin(exp(sin((float)x))))]);\r
}\r
kernel void chain(global float8 *out, int n) {\r
    float8 x = get_global_id(0);\r
    for (int i = 0; i < n; i++) x = x * x + 1;\r
    out[get_global_id(0)] = x;\r
}\r
kernel void stream(global float8 *out, int n) { for (int i = 0; i < n; i++) out[get_global_id(0) * n + i] *= 2; }\r
kernel void records(global float *out, global const float4 *in, global const int *index) {\r
    float4 v = in[index[0] * get_global_id(0)];\r
    out[get_global_id(0)] = sin(v.x + v.y + v.z + v.w);\r
}\r
kernel void flat(global int *out, int n) { int i = get_global_id(0); out[i] += out[i % n]; }\r
";

fn explain(arguments: &[&str]) -> Output {
    let ferrocl = Installation::new(None);
    ferrocl.write("lib/a b.cl", KERNELS);
    let header = "void put(global int *out, int x) { out[get_global_id(0)] = sin((float)x); }";
    ferrocl.write("lib/scale.h", header);
    ferrocl.command(&["explain", "lib/a b.cl"]).args(arguments).env("FERROCL_TIER", "vector").output().unwrap()
}

#[test]
fn explain_tells_what_became_of_each_line() {
    let report = printed(explain(&["--options", "-D SCALE=3"]));
    for expected in [
        "  lib/a b.cl:3: int at = index[get_global_id(0)];\n      vector access",
        "  lib/a b.cl:4: int x = in[at];\n      gather",
        "get_global_id(0)];\n      scalar access: all lanes have the same address\n      gather",
        "scale.h:1: void put(",
        "int x = in[get_global_id(0)];\n      volatile access",
        "((float)x))))]);\n      lane by lane",
        "lock: one work-item at a time, because a loop depends on an atomic",
        "in the way of vectors: a loop may wait for what is read here",
        "chain: 4 work-items at a time",
        "x and y are the column and the row that the kernel cuts its id into\n  lib/a b.cl:",
        "stream: one work-item at a time, because the kernel's own vectors",
    ] {
        assert!(report.contains(expected), "{expected}\n{report}");
    }
}

#[test]
fn explain_prints_each_stage() {
    for (stage, expected) in [("ir", "atomic"), ("clif", "atomic_rmw"), ("asm", "xchg")] {
        let listing = printed(explain(&["--options=-DSCALE=3", "--kernel", "lock", "--emit", stage]));
        assert!(listing.starts_with("; kernel lock\n") && listing.contains(expected), "{listing}");
    }
}

#[test]
fn explain_shows_each_pass() {
    let of_chain = |arguments: &[&str]| explain(&[&["--options=-DSCALE=3", "--kernel", "chain"], arguments].concat());
    let times = printed(of_chain(&["--emit", "passes"]));
    for pass in times.lines().skip(2).map(|row| row.split(' ').next().unwrap()) {
        assert!(printed(of_chain(&["--after", pass])).contains(&format!("; after {pass}, run 1\n")), "{pass}");
    }
    assert!(times.contains("\nwiden "), "{times}");
    assert!(printed(of_chain(&["--after", "linearise"])).contains("activate"));
    assert_fails(of_chain(&["--after", "absent"]), 1, "these did: specialise, ");
}

#[test]
fn explain_says_what_is_wrong() {
    assert_fails(explain(&[]), 1, "SCALE");
    assert_fails(explain(&["--options=-DSCALE=3", "--kernel", "absent"]), 1, "no kernel named `absent`");
    assert_fails(explain(&["--options=-DSCALE=3", "--local-size", "0"]), 1, "a work-group has from 1");
    assert_fails(explain(&["--local-size", "1,2,3,4"]), 2, "one to three whole numbers");
    assert_fails(Installation::new(None).run(&["explain", "absent.cl"]), 1, "cannot read absent.cl");
}

#[test]
fn perf_is_told_the_names_of_kernels_only_on_request() {
    let ferrocl = Installation::new(None);
    let [unasked, asked] = ["0", "1"].map(|switch| {
        let mut command = ferrocl.command(&["demo", "--width", "16"]);
        command.envs([("FERROCL_PERF_MAP", switch), ("FERROCL_TIER", "quick")]).stdout(Stdio::null());
        let mut child = command.spawn().unwrap();
        assert!(child.wait().unwrap().success());
        let path = format!("/tmp/perf-{}.map", child.id());
        fs::read_to_string(&path).ok().inspect(|_| fs::remove_file(&path).unwrap())
    });
    assert_eq!(unasked, None);
    let map = asked.unwrap();
    let [start, size, name] = map.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{map}") };
    assert!([start, size].iter().all(|number| u64::from_str_radix(number, 16).unwrap() > 0));
    assert_eq!(name, "julia [quick]\n");
}
