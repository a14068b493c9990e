//! What kernels compute while they are checked.

use std::fs;
use std::process::Command;

use ferrocl_tests::{Client, in_own_process};
use serde_json::Value;

const ALL: &[(&str, &str)] = &[("FERROCL_CHECK", "all")];

/// Generated kernels return before barriers, divide by zero and race on `flag` on purpose, and have no other faults.
#[test]
fn generated_kernels_give_the_same_bits_and_no_false_alarm() {
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_differential"));
    command.args(["kernels", "0..40", "--tiers", "quick,vector"]).env("FERROCL_CHECK_REPORT", report.path());
    let output =
        command.envs([("FERROCL_CHECK", "bounds,race,uninit,api"), ("FERROCL_TIMEOUT", "100")]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "// 40 agree, 0 failed\n");
    for line in fs::read_to_string(report).unwrap().lines() {
        let finding: Value = line.parse().unwrap();
        let is_on_flag = finding["object"] == "flag" || finding["object"] == "flag_alias";
        assert!(finding["kind"] == "race" && is_on_flag, "{line}");
    }
}

#[test]
fn a_stray_write_is_skipped_and_a_stray_read_gives_zero() {
    in_own_process(ALL, || {
        let source = "kernel void stray(global int *out) {
            local int first[2], second[2];
            int mine[2] = {1, 2};
            first[0] = first[1] = second[0] = second[1] = 5;
            for (int i = 2; i < 1 << 20; i *= 2) first[i] = first[-i] = mine[i] = out[1000 * i] = 9;
            *(global int *)0 = 9;
            vstore4((int4)(second[0], second[1], mine[out[0]], out[-1]), 0, out);
        }";
        let client = Client::new();
        let out = client.buffer(&[7; 4]);
        client.launch(&client.kernel(source), &[&out], &[1], None);
        assert_eq!(client.read(&out), [5, 5, 0, 0]);
    });
}

#[test]
fn a_time_limit_alone_keeps_the_meaning_of_pointers_in_variables() {
    let output = in_own_process(&[("FERROCL_TIMEOUT", "100")], || {
        let source = r#"
            int first[4] = {1, 2, 3, 4}, second[4];
            global int *end, *saved;
            constant char *name;
            kernel void save(global int *out) { end = first + 4, saved = out, name = "kept"; }
            kernel void use(global int *out) { *saved = end[-1], *out = second[0] + 1, printf("%s\n", name); }"#;
        let client = Client::new();
        let (program, buffers) = (client.build(source, "-cl-std=CL3.0"), [(); 2].map(|()| client.zeroed::<i32>(1)));
        for (name, buffer) in ["save", "use"].into_iter().zip(&buffers) {
            client.launch(&client.kernel_named(&program, name), &[buffer], &[1], None);
        }
        assert_eq!(buffers.map(|buffer| client.read(&buffer)), [[4], [1]]);
    });
    if let Some(output) = output {
        assert_eq!(String::from_utf8(output.stdout).unwrap(), "kept\n");
    }
}

#[test]
fn pointers_keep_their_meaning() {
    let output = in_own_process(ALL, || {
        let source = r#"
            constant char first[] = "one", second[] = "two";
            constant char *constant names[] = {first, second};
            typedef struct { int length; char text[4]; } Word;
            kernel void compare(global int *a, global int *b, global int *c, Word word) {
                word.length++;
                a[0] = a == b, a[1] = a == c, a[2] = a[c - a], a[3] = word.length;
                printf("%s %.2s %c\n", names[c[0] % 2], names[0], word.text[1]);
            }"#;
        let client = Client::new();
        let (a, c) = (client.zeroed::<i32>(4), client.buffer(&[41]));
        client.launch(&client.kernel(source), &[&a, &a, &c, &[2, i32::from_le_bytes(*b"abc\0")]], &[1], None);
        assert_eq!(client.read(&a), [1, 0, 41, 3]);
    });
    if let Some(output) = output {
        assert_eq!([output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap()), ["two on b\n", ""]);
    }
}
