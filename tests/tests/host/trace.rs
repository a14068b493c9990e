//! `FERROCL_TRACE`: the timeline of builds, transfers and kernels.

use std::fs;

use serde_json::{Value, json};

use crate::prelude::*;

/// A path that the test's children agree on, with the given contents in the test's own process.
fn scratch_file(name: &str, contents: &str) -> String {
    let path = std::path::absolute(env!("CARGO_TARGET_TMPDIR")).unwrap().join(name).display().to_string();
    if std::env::var_os("FERROCL_TRACE").is_none() {
        fs::write(&path, contents).unwrap();
    }
    path
}

fn slices(path: &str) -> Vec<Value> {
    let events: Vec<Value> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    events.into_iter().filter(|event| event["ph"] == "X").collect()
}

#[test]
fn the_trace_is_whole_even_if_the_process_dies() {
    const OPTIONS: &str = r#"-D 'TEXT="a\b"'"#;
    let path = scratch_file("dying.json", "");
    let died = try_in_own_process(&[("FERROCL_TRACE", &path), ("FERROCL_TIER", "quick")], || {
        let client = Client::new();
        let values = client.buffer_with::<i32>(0, 1 << 20, null_mut());
        client.launch(
            &client.kernel_named(&client.build(INCREMENT, OPTIONS), "increment"),
            &[&values],
            &[1 << 20],
            None,
        );
        client.read(&values);
        os::die();
    });
    if died.is_some() {
        let slices = slices(&path);
        let names = Vec::from_iter(slices.iter().map(|slice| &slice["name"]));
        assert_eq!(names, ["build", "generate increment", "increment", "read"]);
        assert_eq!(slices[0]["args"], json!({ "options": OPTIONS, "kernels": ["increment"] }));
        assert_eq!(
            [&slices[2]["args"]["global_size"], &slices[3]["args"]["bytes"]],
            [&json!([1 << 20]), &json!(4 << 20)]
        );
        let ends = |slice: &Value| ["ts", "dur"].map(|key| slice[key].as_f64().unwrap());
        assert!(slices.iter().map(ends).flat_map(|[start, length]| [start, start + length]).is_sorted());
    }
}

#[test]
fn a_reshaped_launch_shows_both_of_its_ranges() {
    let path = scratch_file("reshaped.json", "");
    in_own_process(&[("FERROCL_TRACE", &path)], || {
        let client = Client::new();
        let sums = client.zeroed::<i32>(1040);
        for start in [
            "int i = get_global_id(0);",
            "int i = get_group_id(0) * get_local_size(0) + get_local_id(0);",
            "for (int i = get_global_id(0); i < 990; i += get_global_size(0))",
            "for (int i = get_global_id(0); i < 991; i += get_global_size(0))",
            "int i = get_global_id(0) + get_global_offset(1);",
        ] {
            let source =
                format!("kernel void run(global int *x) {{ {start} x[i % 30 * 34 + i / 30] = x[1030 + (i & 7)]; }}");
            client.launch(&client.kernel_named(&client.build(&source, ""), "run"), &[&sums], &[990], None);
        }
        client.finish();
    });
    let kernels = slices(&path).into_iter().filter(|slice| slice["cat"] == "kernel");
    let ranges = kernels.map(|slice| json!([slice["args"]["global_size"], slice["args"]["reshaped_to"]]));
    let (reshaped, flat) = (json!([[990], [30, 36]]), json!([[990], null]));
    assert_eq!(Vec::from_iter(ranges), [&reshaped, &reshaped, &reshaped, &flat, &flat].map(Value::clone));
}

#[test]
fn threads_and_processes_share_a_trace() {
    let path = scratch_file("shared.json", "");
    let launch_often = || {
        let client = Client::new();
        let (kernel, value) = (client.kernel(INCREMENT), client.zeroed::<i32>(1));
        (0..50).for_each(|_| drop(client.launch(&kernel, &[&value], &[1], None)));
        client.finish();
    };
    let run = || {
        in_own_process(&[("FERROCL_TRACE", &path)], || {
            std::thread::scope(|scope| _ = [(); 3].map(|()| scope.spawn(launch_often)));
        })
    };
    run();
    std::thread::scope(|scope| _ = [(); 2].map(|()| scope.spawn(run)));
    let kernels = Vec::from_iter(slices(&path).into_iter().filter(|slice| slice["cat"] == "kernel"));
    let tracks = std::collections::HashSet::<_>::from_iter(kernels.iter().map(|slice| (&slice["pid"], &slice["tid"])));
    assert_eq!((kernels.len(), tracks.len()), (3 * 3 * 50, 3 * 3));
}

#[test]
fn a_file_that_is_not_a_trace_is_left_alone() {
    let path = scratch_file("precious.txt", "[\n1\n]\n");
    if let Some(output) = in_own_process(&[("FERROCL_TRACE", &path)], || run_something(&Client::new())) {
        let expected = format!("ferrocl: cannot write the trace to {path:?}: the file holds something else\n");
        assert_eq!(String::from_utf8_lossy(&output.stderr), expected);
        assert_eq!(fs::read_to_string(path).unwrap(), "[\n1\n]\n");
    }
}

#[test]
fn equal_programs_generate_their_code_once() {
    const ADD: &str = "kernel void add(global int *x) { *x += STEP; }";
    const COUNT: &str = "global int n; kernel void count(global int *x) { *x += ++n; }";
    let path = scratch_file("equal.json", "");
    let ran = in_own_process(&[("FERROCL_TRACE", &path), ("FERROCL_TIER", "quick")], || {
        for _ in 0..3 {
            let client = Client::new();
            let sum = client.zeroed::<i32>(1);
            let builds = [(ADD, "-DSTEP=10", "add"), (ADD, "-DSTEP=200", "add"), (COUNT, "-cl-std=CL3.0", "count")];
            for (source, options, name) in builds {
                client.launch(&client.kernel_named(&client.build(source, options), name), &[&sum], &[1], None);
            }
            assert_eq!(client.read(&sum), [211]);
        }
    });
    if ran.is_some() {
        let count = |name: &str| slices(&path).iter().filter(|slice| slice["name"] == name).count();
        assert_eq!(["generate add", "generate count"].map(count), [2, 3]);
    }
}
