//! Cutting a device into sub-devices. Each has threads of its own, which keep to the processors of its compute units.

use std::sync::Arc;

use super::Device;
use crate::os::OnceBox;
use crate::os::topology::{self, AffinityDomain, Unit};
use crate::sched::Workers;

/// The compute units of a device or a partition.
pub(super) struct ComputeUnits {
    pub workers: Arc<Workers>,
    /// Those of a whole device are looked up on first use, which takes many files on a large machine.
    units: OnceBox<Vec<Unit>>,
}

impl ComputeUnits {
    pub fn whole(workers: Arc<Workers>) -> Self {
        Self { workers, units: OnceBox::new() }
    }

    fn part(units: &[Unit]) -> Self {
        let part = Self::whole(Workers::confined(topology::homes_of(units)));
        part.units.get_or_init(|| Box::new(units.into()));
        part
    }

    fn units(&self) -> &[Unit] {
        self.units.get_or_init(|| Box::new(topology::units_in_process(self.workers.count())))
    }
}

impl Device {
    /// Sub-devices with these numbers of compute units. None is 0, and together they are no more than the device has.
    pub fn partition(&self, sizes: &[usize]) -> Vec<Self> {
        let mut rest = self.units().units();
        let mut take = |size: usize| rest.split_off(..size).expect("the device has that many units");
        sizes.iter().map(|&size| self.with_units(ComputeUnits::part(take(size)))).collect()
    }

    pub(crate) fn is_partition(&self) -> bool {
        self.units().workers.are_confined()
    }

    /// The sizes that make a sub-device of each such domain, if the device spans several.
    pub fn domain_sizes(&self, kind: AffinityDomain) -> Option<Vec<usize>> {
        let domains = self.units().units().chunk_by(|one, other| one.domain(kind) == other.domain(kind));
        let sizes = domains.map(|units| units[0].domain(kind).map(|_| units.len())).collect::<Option<Vec<_>>>();
        sizes.filter(|sizes| sizes.len() > 1)
    }
}
