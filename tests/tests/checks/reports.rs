//! The form of findings, on standard error and in the report file.

use std::fs;
use std::ptr::{null, null_mut};

use ferrocl_tests::opencl_sys::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};
use ferrocl_tests::{Client, Owned, cl, in_own_process, made};
use serde_json::{Value, json};

const SCALE: &str = "kernel void scale(global int *values) {
    values[get_global_id(0)] = 2;
}";

/// Builds and launches twice, with many work-items too many.
fn overrun(source: &str) {
    let client = Client::new();
    for _ in 0..2 {
        client.launch(&client.kernel(source), &[&client.zeroed::<i32>(10)], &[100_010], None);
    }
    client.finish();
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_finding_is_told_once_with_its_count() {
    let report = format!("{}/findings.jsonl", env!("CARGO_TARGET_TMPDIR"));
    if std::env::var_os("FERROCL_CHECK").is_none() {
        fs::write(&report, "\"earlier\"\n").unwrap();
    }
    let settings = [("FERROCL_CHECK", "bounds, arith"), ("FERROCL_CHECK_REPORT", &report), ("FERROCL_THREADS", "4")];
    let Some(output) = in_own_process(&settings, || overrun(SCALE)) else { return };
    let message = "write of 4 bytes at offset 40 of `values`, which has 40 bytes";
    let expected = format!(
        "ferrocl: bounds: {message} (100000 times)
   at <source>:2:30 in kernel `scale`, work-item (10, 0, 0)
      | values[get_global_id(0)] = 2;
  launch: global size 100010
"
    );
    assert_eq!(text(output.stderr), expected);
    let finding = json!({
        "kind": "bounds", "kernel": "scale", "file": "<source>", "line": 2, "column": 30,
        "excerpt": "values[get_global_id(0)] = 2;", "work_item": [10, 0, 0], "message": message, "count": 100_000,
        "object": "values", "offset": 40, "size": 4, "text": expected["ferrocl: ".len()..].trim_end(),
        "launch": { "global_size": [100_010], "global_offset": [0], "local_size": null, "arguments": [], "options": "" },
    });
    let lines = fs::read_to_string(report).unwrap();
    let mut lines = Vec::from_iter(lines.lines().map(|line| line.parse::<Value>().unwrap()));
    let process = lines[1].as_object_mut().unwrap().remove("process").unwrap();
    assert_eq!(process["command"][1], "reports::a_finding_is_told_once_with_its_count");
    assert_eq!(lines, [json!("earlier"), finding]);
}

#[test]
fn only_the_chosen_kinds_are_told() {
    if let Some(output) = in_own_process(&[("FERROCL_CHECK", "race,barrier,uninit,arith,api")], || overrun(SCALE)) {
        assert_eq!(text(output.stderr), "");
    }
}

#[test]
fn a_race_shows_both_sides() {
    let race = || {
        let source = "kernel void turn(global int *x) {\r\n  int i = 4 * get_global_id(1) + get_global_id(0);\r\n  \
            if (i == 6) *x = 1;\r\n#line 70 \"other.cl\"\r\n  if (i == 13) *x = 2; // \x1b[2J\r\n}";
        let client = Client::new();
        client.launch(&client.kernel(source), &[&client.zeroed::<i32>(1)], &[4, 4], Some(&[2, 2]));
        client.finish();
    };
    let expected = r"ferrocl: race: write of 4 bytes at offset 0 of `x` races with the write by another work-item
   at other.cl:70:19 in kernel `turn`, work-item (1, 3, 0)
      | if (i == 13) *x = 2; // \u{1b}[2J
  and <source>:3:18 in kernel `turn`, work-item (2, 1, 0)
      | if (i == 6) *x = 1;
  launch: global size 4 x 4, local size 2 x 2
";
    if let Some(output) = in_own_process(&[("FERROCL_CHECK", "race")], race) {
        assert_eq!(text(output.stderr), expected);
    }
}

#[test]
fn a_line_is_quoted_from_its_own_unit_of_a_linked_binary() {
    let overrun = || {
        let client = Client::new();
        let context = *client.context;
        let units = [
            "void set(global int *);\nkernel void run(global int *x) { set(x); }",
            "\nvoid set(global int *p) { p[1] = 0; }",
        ]
        .map(|source| client.source(source));
        for unit in &units {
            assert_eq!(cl!(clCompileProgram(**unit, 0, null(), null(), 0, null(), null_mut(), None, null_mut())), 0);
        }
        let units = units.each_ref().map(|unit| **unit);
        let linked =
            made(|code| cl!(clLinkProgram(context, 0, null(), null(), 2, units.as_ptr(), None, null_mut(), code)));
        let linked = Owned::program(linked.unwrap());
        let loaded = client.reload(&linked);
        client.launch(&client.kernel_named(&loaded, "run"), &[&client.zeroed::<i32>(1)], &[1], None);
        client.finish();
    };
    if let Some(output) = in_own_process(&[("FERROCL_CHECK", "bounds")], overrun) {
        let errors = text(output.stderr);
        assert!(
            errors.contains("| void set ( global int * p ) { p [ 1 ] = 0 ; }\n      in `set`, called at"),
            "{errors}"
        );
    }
}

#[test]
fn a_report_that_cannot_be_written_does_not_lose_the_finding() {
    let settings = [("FERROCL_CHECK", "all"), ("FERROCL_CHECK_REPORT", "absent/report")];
    if let Some(output) = in_own_process(&settings, || overrun(SCALE)) {
        let errors = text(output.stderr);
        assert!(errors.contains("bounds: write") && errors.contains("absent/report"), "{errors}");
    }
}

#[test]
fn a_bad_setting_is_named() {
    for (name, value, cause) in [("FERROCL_CHECK", "bounds,races", "\"races\""), ("FERROCL_TIMEOUT", "-1", "seconds")] {
        in_own_process(&[(name, value)], || {
            let error = ferrocl::Config::from_env().unwrap_err().to_string();
            assert!(error.starts_with(name) && error.contains(cause), "{error}");
        });
    }
}

#[test]
fn an_access_that_breaks_only_flags_is_reported_and_made() {
    let copy = || {
        let client = Client::new();
        let [to, from] = [(CL_MEM_READ_ONLY, [0, 0]), (CL_MEM_WRITE_ONLY, [7, 8])]
            .map(|(flags, mut values)| client.buffer_with::<i32>(flags | CL_MEM_COPY_HOST_PTR, 2, values.as_mut_ptr()));
        let source =
            "kernel void copy(global int *to, global int *from) { int i = get_global_id(0); to[i] = from[i]; }";
        client.launch(&client.kernel(source), &[&to, &from], &[3], None);
        assert_eq!(client.read(&to), [7, 8]);
    };
    if let Some(output) = in_own_process(&[("FERROCL_CHECK", "all")], copy) {
        let errors = text(output.stderr);
        assert!(
            errors.contains("`to`, which is read-only") && errors.contains("`from`, which is write-only"),
            "{errors}"
        );
    }
}

#[test]
fn a_finding_leads_through_macros_and_calls_to_the_kernel() {
    let overrun = || {
        let source = "#define AT(p, i) p[i]
#define CLEAR(p, i) AT(p, i) = 0
void clear(global int *p, int i) { CLEAR(p, i); }
void both(global int *p, int i) {
    clear(p, 0);
    clear(p, i);
}
#define BOTH(i) both(x, i)
kernel void run(global int *x, int last, uchar2 pair, float scale) {
    both(x, 0);
    BOTH(last + STEP);
    both(x, 1);
}";
        let client = Client::new();
        let kernel = client.kernel_named(&client.build(source, "-D STEP=5"), "run");
        client.launch(&kernel, &[&client.zeroed::<i32>(2), &-3i32, &0xff01u16, &0.5f32], &[1], None);
        client.finish();
    };
    let expected = "ferrocl: bounds: write of 4 bytes at offset 8 of `x`, which has 8 bytes
   at <source>:3:36 in kernel `run`, work-item (0, 0, 0)
      | void clear(global int *p, int i) { CLEAR(p, i); }
      expanded from `CLEAR` at <source>:2:30
      | #define CLEAR(p, i) AT(p, i) = 0
      in `clear`, called at <source>:6:5
      | clear(p, i);
      in `both`, called at <source>:11:5
      | BOTH(last + STEP);
      expanded from `BOTH` at <source>:8:17
      | #define BOTH(i) both(x, i)
  launch: global size 1, last = -3, pair = (1, 255), scale = 0.5
  options: -D STEP=5
  test: first\\nsecond
";
    if let Some(output) = in_own_process(&[("FERROCL_CHECK", "all"), ("FERROCL_TEST", "first\nsecond")], overrun) {
        assert_eq!(text(output.stderr), expected);
    }
}

#[test]
fn a_clean_run_leaves_an_empty_report() {
    let report = format!("{}/clean.jsonl", env!("CARGO_TARGET_TMPDIR"));
    if std::env::var_os("FERROCL_CHECK").is_none() {
        _ = fs::remove_file(&report);
    }
    if in_own_process(&[("FERROCL_CHECK", "arith"), ("FERROCL_CHECK_REPORT", &report)], || overrun(SCALE)).is_some() {
        assert_eq!(fs::read_to_string(report).unwrap(), "");
    }
}
