//! Which processors share a NUMA node or a cache, and so where compute units lie and where their threads run.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::affinity::{self, MAX_PROCESSORS, Processors};

const SYSTEM: &str = "/sys/devices/system";

/// What some processors have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AffinityDomain {
    Numa,
    L4,
    L3,
    L2,
    L1,
}

impl AffinityDomain {
    /// In the order in which OpenCL tries them.
    pub const ALL: [Self; 5] = [Self::Numa, Self::L4, Self::L3, Self::L2, Self::L1];
}

/// The processors that one thread may run on.
pub(crate) type Home = Arc<Processors>;

/// For each [`AffinityDomain`], the one that a processor is in, named by its first processor.
type Domains = [Option<usize>; 5];

/// A compute unit's part of the machine.
#[derive(Clone)]
pub(crate) struct Unit {
    processors: Processors,
    /// Those that all its processors are in.
    domains: Domains,
}

impl Unit {
    pub fn domain(&self, kind: AffinityDomain) -> Option<usize> {
        self.domains[kind as usize]
    }
}

/// Deals the process's processors out to so many units, in an order that keeps those of each domain together.
pub(crate) fn units_in_process(count: usize) -> Vec<Unit> {
    let mut layout = Layout::of_nodes(SYSTEM.as_ref(), &affinity::of_process());
    layout.add_caches(SYSTEM.as_ref());
    layout.units(count)
}

/// Where the threads of a whole device run.
pub(crate) fn homes_in_process(count: usize) -> Vec<Home> {
    homes_among(SYSTEM.as_ref(), affinity::of_process(), count)
}

/// A device with fewer threads than processors shares the machine with something, so the system is to place them.
fn homes_among(system: &Path, processors: Processors, count: usize) -> Vec<Home> {
    if count < processors.len() {
        return std::iter::repeat_n(Arc::new(processors), count).collect();
    }
    homes_of(&Layout::of_nodes(system, &processors).units(count))
}

/// Each unit's thread may use the processors of all these units that are on its node. It then stays near the memory
/// that it touched first, and the system can still move it out of the way of others.
pub(crate) fn homes_of(units: &[Unit]) -> Vec<Home> {
    let nodes = units.chunk_by(|one, other| one.domain(AffinityDomain::Numa) == other.domain(AffinityDomain::Numa));
    let home = |node: &[Unit]| Arc::new(node.iter().flat_map(|unit| &unit.processors).copied().collect());
    nodes.flat_map(|node| std::iter::repeat_n(home(node), node.len())).collect()
}

/// Some processors, and what the system says of each. It may say nothing.
struct Layout(BTreeMap<usize, Domains>);

impl Layout {
    fn of_nodes(system: &Path, processors: &Processors) -> Self {
        let mut layout = Self(processors.iter().map(|&id| (id, Domains::default())).collect());
        for node in read_list(&system.join("node/online")) {
            layout.add(AffinityDomain::Numa, &read_list(&system.join(format!("node/node{node}/cpulist"))));
        }
        layout
    }

    fn add_caches(&mut self, system: &Path) {
        for processor in Vec::from_iter(self.0.keys().copied()) {
            // The threads of a core share all its caches.
            if self.0[&processor][AffinityDomain::L1 as usize].is_some() {
                continue;
            }
            for index in 0.. {
                let cache = system.join(format!("cpu/cpu{processor}/cache/index{index}"));
                let Ok(level) = fs::read_to_string(cache.join("level")) else { break };
                let kind = match level.trim() {
                    "1" => AffinityDomain::L1,
                    "2" => AffinityDomain::L2,
                    "3" => AffinityDomain::L3,
                    "4" => AffinityDomain::L4,
                    _ => continue,
                };
                // The cache for data comes before that for instructions.
                if self.0[&processor][kind as usize].is_none() {
                    self.add(kind, &read_list(&cache.join("shared_cpu_list")));
                }
            }
        }
    }

    fn add(&mut self, kind: AffinityDomain, members: &[usize]) {
        for member in members {
            if let Some(domains) = self.0.get_mut(member) {
                domains[kind as usize] = Some(members[0]);
            }
        }
    }

    fn units(&self, count: usize) -> Vec<Unit> {
        // A cache may hold several nodes or a node several caches, so the kind with the fewest domains goes first.
        let mut kinds = AffinityDomain::ALL.map(|kind| kind as usize);
        kinds.sort_by_cached_key(|&kind| {
            std::collections::BTreeSet::from_iter(self.0.values().map(|it| it[kind])).len()
        });
        let mut order = Vec::from_iter(&self.0);
        order.sort_by_key(|(_, domains)| kinds.map(|kind| domains[kind]));

        let unit = |index: usize| {
            let [start, end] = [index, index + 1].map(|index| index * order.len() / count);
            let dealt = order.get(start..end.max(start + 1)).unwrap_or_default();
            let first = dealt.first().map_or_else(Domains::default, |(_, domains)| **domains);
            let node = AffinityDomain::Numa as usize;
            let kept = dealt.iter().filter(|(_, domains)| domains[node] == first[node]);
            let common = |kind: usize| first[kind].filter(|_| kept.clone().all(|(_, it)| it[kind] == first[kind]));
            Unit { domains: std::array::from_fn(common), processors: kept.clone().map(|(id, _)| **id).collect() }
        };
        (0..count).map(unit).collect()
    }
}

/// The numbers in a file such as `0-3,8`.
fn read_list(path: &Path) -> Vec<usize> {
    parse_list(&fs::read_to_string(path).unwrap_or_default())
}

fn parse_list(text: &str) -> Vec<usize> {
    let run = |run: &str| {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        Some(first.parse().ok()?..=last.parse::<usize>().ok()?.min(MAX_PROCESSORS))
    };
    text.trim().split(',').filter_map(run).flatten().collect()
}
