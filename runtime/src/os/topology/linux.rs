//! Nodes and caches, as Linux lists them.

use std::fs;
use std::path::{Path, PathBuf};

use super::affinity::MAX_PROCESSORS;
use super::{AffinityDomain, Layout, Processors};

/// The folder that describes a machine.
pub(super) struct System(pub PathBuf);

impl System {
    pub fn host() -> Self {
        Self("/sys/devices/system".into())
    }

    pub fn nodes(&self, processors: &Processors) -> Layout {
        let mut layout = Layout::new(processors);
        for node in read_list(&self.0.join("node/online")) {
            layout.add(AffinityDomain::Numa, &read_list(&self.0.join(format!("node/node{node}/cpulist"))));
        }
        layout
    }

    pub fn add_caches(&self, layout: &mut Layout) {
        for processor in Vec::from_iter(layout.0.keys().copied()) {
            // The threads of a core share all its caches.
            if layout.0[&processor][AffinityDomain::L1 as usize].is_some() {
                continue;
            }
            for index in 0.. {
                let cache = self.0.join(format!("cpu/cpu{processor}/cache/index{index}"));
                let Ok(level) = fs::read_to_string(cache.join("level")) else { break };
                let Some(kind) = level.trim().parse().ok().and_then(AffinityDomain::of_cache) else { continue };
                // The cache for data comes before that for instructions.
                if layout.0[&processor][kind as usize].is_none() {
                    layout.add(kind, &read_list(&cache.join("shared_cpu_list")));
                }
            }
        }
    }
}

/// The numbers in a file such as `0-3,8`.
fn read_list(path: &Path) -> Vec<usize> {
    parse_list(&fs::read_to_string(path).unwrap_or_default())
}

pub(super) fn parse_list(text: &str) -> Vec<usize> {
    let run = |run: &str| {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        Some(first.parse().ok()?..=last.parse::<usize>().ok()?.min(MAX_PROCESSORS))
    };
    text.trim().split(',').filter_map(run).flatten().collect()
}
