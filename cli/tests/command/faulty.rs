//! An OpenCL program with a fault in a helper, for the tests of the tools that lead to it. It is this test program.

use std::env;
use std::process::Command;

use ferrocl_tests::Client;

use crate::Installation;

pub const SOURCE: &str = "typedef struct { int first; float2 scale; } Shape;
#define AT(p, i) p[i] /* ]]> <&> {0} \u{1b}\u{ffff} */
float neighbour(global const float *in, int i) {
    int next = i + STEP;
    return AT(in, next);
}
kernel void smooth(global float *out, global const float *in, int n) {
    local int ids[4];
    int i = get_global_id(0);
    Shape shape = { 7, (float2)(0.5f, 2.0f) };
    ids[get_local_id(0)] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (n < 0)
        out[0] = ids[0];
    for (int i = 0; i < 2; i++)
        shape.first += i;
    out[i] = neighbour(in, i) * shape.scale.x;
}
kernel void unused(global int *x) { *x = 1; }
";

/// Launches the kernel twice. `STEP` says how far its last work-item reads past the end, and `BODY` replaces the kernel.
#[test]
#[ignore = "the other tests run it"]
fn program() {
    let Ok(step) = env::var("STEP") else { return };
    let client = Client::new();
    let head = "kernel void smooth(global float *out, global const float *in, int n) {\nint i = get_global_id(0);";
    let source = env::var("BODY").map_or(SOURCE.into(), |body| format!("{head}\n{body}\n}}\n"));
    let mut program = client.build(&source, &format!("-D STEP={step} -g"));
    if env::var_os("FROM_BINARY").is_some() {
        program = client.reload(&program);
    }
    let (kernel, out) = (client.kernel_named(&program, "smooth"), client.zeroed::<f32>(8));
    let values = client.buffer(&[10.0f32, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0, 17.0]);
    for count in [8i32, 9] {
        client.launch(&kernel, &[&out, &values, &count], &[8], Some(&[4]));
    }
    assert_eq!(client.read(&out)[0], 5.0 + step.parse::<f32>().unwrap() / 2.0);
}

/// `ferrocl run` with these words ahead of the program.
pub fn run(ferrocl: &Installation, words: &[&str], step: u32) -> Command {
    let mut command = ferrocl.command(&["run"]);
    command.args(words).arg(env::current_exe().unwrap()).args(["--ignored", "--exact", "faulty::program"]);
    command.env("STEP", step.to_string());
    command
}
