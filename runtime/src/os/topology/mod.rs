//! Which processors share a NUMA node or a cache, and so where compute units lie and where their threads run.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(all(test, target_os = "linux"))]
mod tests;
#[cfg(windows)]
mod windows;

use std::collections::BTreeMap;
use std::sync::Arc;

#[cfg(target_os = "linux")]
use linux::System;
use once_cell::race::OnceBool;
#[cfg(windows)]
use windows::System;

use super::Processors;
use super::system::affinity;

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

    fn of_cache(level: u8) -> Option<Self> {
        [Self::L1, Self::L2, Self::L3, Self::L4].get(usize::from(level).checked_sub(1)?).copied()
    }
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
    let system = System::host();
    let mut layout = system.nodes(&affinity::of_process());
    system.add_caches(&mut layout);
    layout.units(count)
}

/// Where the threads of a whole device run.
pub(crate) fn homes_in_process(count: usize) -> Vec<Home> {
    homes_among(&System::host(), affinity::of_process(), count)
}

/// Whether some memory is nearer to some of the process's processors than to others.
pub(super) fn has_several_nodes() -> bool {
    static KNOWN: OnceBool = OnceBool::new();
    KNOWN.get_or_init(|| {
        let Layout(layout) = System::host().nodes(&affinity::of_process());
        let mut nodes = layout.values().map(|domains| domains[AffinityDomain::Numa as usize]);
        nodes.next().is_some_and(|first| nodes.any(|node| node != first))
    })
}

/// A device with fewer threads than processors shares the machine with something, so the system is to place them.
fn homes_among(system: &System, processors: Processors, count: usize) -> Vec<Home> {
    if count < processors.len() {
        return std::iter::repeat_n(Arc::new(processors), count).collect();
    }
    homes_of(&system.nodes(&processors).units(count))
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
    fn new(processors: &Processors) -> Self {
        Self(processors.iter().map(|&id| (id, Domains::default())).collect())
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
