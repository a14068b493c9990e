//! Adds two vectors with the `ferrocl` crate, which needs no loader and no installation.
#![allow(unsafe_code)]

use ferrocl::{Config, Device, Program, Queue};

const SOURCE: &str = "kernel void add(global float *sum, global const float *a, global const float *b) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
}";

fn main() -> ferrocl::Result<()> {
    let device = Device::new(Config::default());
    let (queue, add) = (Queue::new(&device), Program::build(&device, SOURCE, "")?.kernel("add")?);
    let (a, b, mut sum) = ([1.0f32, 2.0, 3.0], [10.0f32, 20.0, 30.0], [0.0f32; 3]);
    // SAFETY: each work-item touches only its own element of each slice.
    unsafe { queue.launch(&add, [sum.len()]).arg(&mut sum[..]).arg(&a[..]).arg(&b[..]).run() }?;
    println!("{sum:?}");
    Ok(())
}
