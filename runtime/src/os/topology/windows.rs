//! Nodes and caches, as Windows lists them.

use super::{AffinityDomain, Layout, Processors};
use crate::os::windows::hardware::{self, Part};

pub(super) struct System(Vec<(Part, Vec<usize>)>);

impl System {
    pub fn host() -> Self {
        Self(hardware::parts())
    }

    pub fn nodes(&self, processors: &Processors) -> Layout {
        let mut layout = Layout::new(processors);
        for (_, members) in self.0.iter().filter(|(part, _)| *part == Part::Node) {
            layout.add(AffinityDomain::Numa, members);
        }
        layout
    }

    pub fn add_caches(&self, layout: &mut Layout) {
        for (part, members) in &self.0 {
            if let &Part::Cache { level, .. } = part
                && let Some(kind) = AffinityDomain::of_cache(level)
            {
                layout.add(kind, members);
            }
        }
    }
}
