//! Kernels give the right results on every tier: generated ones, those that have tripped other CPU drivers, and those
//! that use the optional features of OpenCL C 3.0.
#![allow(unsafe_code)]

mod adaptation;
mod contested;
mod distant;
mod features;
mod generated;
mod inner_loops;
mod lockstep;
mod math_options;
mod pitfalls;

use ferrocl::{Config, Cpu, Device, Tier};

/// The interpreter comes first.
fn devices() -> [Device; 6] {
    use {Cpu::*, Tier::*};
    [(Interpret, Native), (Quick, Native), (Vector, Baseline), (Vector, Native), (Wide, Avx2), (Wide, Native)].map(
        |(tier, cpu)| {
            let mut config = Config::default();
            (config.tier, config.cpu) = (tier, cpu);
            Device::new(config)
        },
    )
}

fn device_for_a_debugger() -> Device {
    let mut config = Config::default();
    (config.debug, config.dump) = (true, Some(concat!(env!("CARGO_TARGET_TMPDIR"), "/sources").into()));
    Device::new(config)
}

/// All but the one without fused multiply-add.
fn devices_that_round_alike() -> [Device; 5] {
    let [interpret, quick, _, vector, avx2, wide] = devices();
    [interpret, quick, vector, avx2, wide]
}
