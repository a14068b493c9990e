//! What clang makes of a kernel gives the same bits as its source.
//!
//! Each file in `kernels/` follows `prelude.h`, and puts out whatever it computes.

use std::fs;
use std::path::Path;

use ferrocl_tests::{Client, Program, in_own_process};

use crate::tools::{TIERS, build, files, translate};

const ROW: usize = 256;
const WORK_ITEMS: usize = 64;

pub const PRINTF: &str =
    r#"kernel void run() { printf("%s %d %v2hhd %.1f %lx\n", "text", -1, (char2)(-2, 3), 2.5f, 1L << 40); }"#;

pub fn source_of(path: &Path) -> String {
    include_str!("kernels/prelude.h").to_owned() + &fs::read_to_string(path).unwrap()
}

fn results(client: &Client, program: &Program) -> Vec<u32> {
    let out = client.zeroed::<u32>(WORK_ITEMS * ROW);
    client.launch(&client.kernel_named(program, "run"), &[&out], &[WORK_ITEMS], Some(&[WORK_ITEMS / 2]));
    client.read(&out)
}

#[test]
fn each_file_gives_what_its_source_gives() {
    // Debug information comes along, and must change nothing.
    for (tier, options) in TIERS.into_iter().zip(["-O0 -g", "-O2", "-O0", "-O2 -gline-tables-only"]) {
        in_own_process(&[("FERROCL_TIER", tier)], || {
            let client = Client::new();
            for path in files("kernels", "cl") {
                println!("{} with {options}", path.display());
                let source = source_of(&path);
                let module = translate(&source, &format!("-cl-std=CL2.0 {options}"));
                let expected = results(&client, &client.build(&source, "-cl-std=CL3.0"));
                let found = results(&client, &build(&client, &module));
                assert!(expected.iter().any(|&result| result != 0), "the kernel puts out nothing");
                for (index, (found, expected)) in found.into_iter().zip(expected).enumerate() {
                    assert_eq!(found, expected, "result {} of work-item {}", index % ROW, index / ROW);
                }
            }
        });
    }
}

#[test]
fn printf_takes_strings_and_vectors() {
    let print = || {
        let client = Client::new();
        client.launch(&client.kernel_named(&build(&client, &translate(PRINTF, "-O2")), "run"), &[], &[1], None);
        client.finish();
    };
    if let Some(output) = in_own_process(&[], print) {
        assert_eq!(String::from_utf8_lossy(&output.stdout), "text -1 -2,3 2.5 10000000000\n");
    }
}

#[test]
fn a_checked_run_names_lines_and_variables() {
    let source = "kernel void run(global int *out) {
        int table[4] = {0};
        out[0] = table[out[0] + 4];
    }";
    let overrun = || {
        let client = Client::new();
        let kernel = client.kernel_named(&build(&client, &translate(source, "-O0 -g")), "run");
        client.launch(&kernel, &[&client.zeroed::<i32>(1)], &[1], None);
        client.finish();
    };
    if let Some(output) = in_own_process(&[("FERROCL_CHECK", "all")], overrun) {
        let report = String::from_utf8_lossy(&output.stderr);
        assert!(report.contains("at offset 16 of `table`") && report.contains("<stdin>:3:18"), "{report}");
    }
}
