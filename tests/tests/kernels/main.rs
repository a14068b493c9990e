//! Kernels give the right results on every tier: generated ones, those that have tripped other CPU drivers, and those
//! that use the optional features of OpenCL C 3.0.
#![allow(unsafe_code)]

mod adaptation;
mod contested;
mod counting;
mod distant;
mod features;
mod flat_ids;
mod generated;
mod inner_loops;
mod lockstep;
mod long_arithmetic;
mod lookups;
mod loop_forms;
mod math_options;
mod pitfalls;
mod searches;

use ferrocl::{Config, Cpu, Device, Tier};

/// The interpreter comes first.
fn devices() -> Vec<Device> {
    tiers_and_levels().map(device).collect()
}

/// All but the one without fused multiply-add.
fn devices_that_round_alike() -> Vec<Device> {
    tiers_and_levels().filter(|&(_, cpu)| cpu != Cpu::Baseline).map(device).collect()
}

/// On AArch64 the levels are all one, and `wide` is `vector`.
fn tiers_and_levels() -> impl Iterator<Item = (Tier, Cpu)> {
    use {Cpu::*, Tier::*};
    let on_x86 = cfg!(target_arch = "x86_64").then_some([(Vector, Baseline), (Wide, Avx2), (Wide, Native)]);
    [(Interpret, Native), (Quick, Native), (Vector, Native)].into_iter().chain(on_x86.into_iter().flatten())
}

fn device((tier, cpu): (Tier, Cpu)) -> Device {
    let mut config = Config::default();
    (config.tier, config.cpu) = (tier, cpu);
    Device::new(config)
}

fn device_for_a_debugger() -> Device {
    let mut config = Config::default();
    (config.debug, config.dump) = (true, Some(concat!(env!("CARGO_TARGET_TMPDIR"), "/sources").into()));
    Device::new(config)
}
