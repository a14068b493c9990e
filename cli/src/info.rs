//! `ferrocl info`: the device as the present settings make it.

use std::env;
use std::fmt::Display;
use std::path::PathBuf;

use ferrocl::Config;
use ferrocl_runtime::{Device, reported_extensions};

use crate::terminal::print;
use crate::{Failure, layout};

type Row = (&'static str, String);

pub fn info() -> Result<(), Failure> {
    let device = Device::new(Config::from_env()?);
    let limits = device.limits();
    let driver = layout::find_driver().map_or_else(|_| "not found".into(), |path| path.display().to_string());
    let sections = [
        (concat!("FerroCL ", env!("CARGO_PKG_VERSION")), table(&[("driver", driver)])),
        ("Device", table(&properties(&device))),
        ("Extensions", list(reported_extensions(Some(limits)))),
        ("OpenCL C features", list(limits.features.iter())),
        ("Settings", table(&settings(&device))),
    ];
    Ok(print(&sections.map(|(title, lines)| format!("{title}\n{lines}")).join("\n"))?)
}

fn list(names: impl Iterator<Item = impl Display>) -> String {
    names.map(|name| format!("  {name}\n")).collect()
}

fn table(rows: &[Row]) -> String {
    rows.iter().map(|(name, value)| format!("  {name:22}{value}\n")).collect()
}

fn properties(device: &Device) -> Vec<Row> {
    let limits = device.limits();
    vec![
        ("name", device.name()),
        ("type", format!("{:?}", limits.r#type).to_lowercase()),
        ("compute units", device.compute_units().to_string()),
        ("vector registers", format!("{} bits", 8 * device.vector_register_bytes())),
        ("global memory", format!("{} MiB", device.global_memory_size() >> 20)),
        ("largest buffer", format!("{} MiB", device.max_allocation_size() >> 20)),
        ("local memory", format!("{} KiB", limits.local_mem_size >> 10)),
        ("largest work-group", limits.max_work_group_size.to_string()),
        ("images", if limits.image_support { "yes" } else { "no" }.into()),
    ]
}

/// Each variable with the value that is in force, whether it was set or not.
fn settings(device: &Device) -> Vec<Row> {
    fn or_none(value: Option<impl Display>) -> String {
        value.map_or_else(|| "none".into(), |value| value.to_string())
    }
    let config = device.config();
    let path = |path: &Option<PathBuf>| or_none(path.as_ref().map(|path| path.display()));
    // A `Config` keeps what these mean, and not their words.
    fn given(name: &str) -> Option<String> {
        Some(env::var_os(name)?.display().to_string()).filter(|text| !text.trim().is_empty())
    }
    vec![
        ("FERROCL_THREADS", device.compute_units().to_string()),
        ("FERROCL_MEMORY", format!("{}M", config.memory.unwrap_or(device.global_memory_size()) >> 20)),
        ("FERROCL_TIER", config.tier.to_string()),
        ("FERROCL_PLAN", config.plan.to_string()),
        ("FERROCL_CPU", config.cpu.to_string()),
        ("FERROCL_LOG", config.log.to_string()),
        ("FERROCL_PROFILE", given("FERROCL_PROFILE").unwrap_or_else(|| "cpu".into())),
        ("FERROCL_DEVICES", config.devices.map_or(1, usize::from).to_string()),
        ("FERROCL_SHUFFLE", or_none(config.shuffle)),
        ("FERROCL_TRACE", path(&config.trace)),
        ("FERROCL_CHECK", or_none(given("FERROCL_CHECK"))),
        ("FERROCL_CHECK_REPORT", path(&config.check_report)),
        ("FERROCL_TIMEOUT", or_none(config.timeout.map(|limit| limit.as_secs_f64()))),
        ("FERROCL_DUMP", path(&config.dump)),
        ("FERROCL_CAPTURE", or_none(given("FERROCL_CAPTURE"))),
        ("FERROCL_DEBUG", u8::from(config.debug).to_string()),
        ("FERROCL_PERF_MAP", u8::from(config.perf_map).to_string()),
        ("FERROCL_PERF_DUMP", path(&config.perf_dump)),
    ]
}
