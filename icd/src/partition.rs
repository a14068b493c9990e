//! Sub-devices.

use ferrocl_runtime::AffinityDomain;

use crate::device::Device;
use crate::prelude::*;

const DOMAINS: [(cl_device_affinity_domain, AffinityDomain); 5] = [
    (CL_DEVICE_AFFINITY_DOMAIN_NUMA, AffinityDomain::Numa),
    (CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE, AffinityDomain::L4),
    (CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE, AffinityDomain::L3),
    (CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, AffinityDomain::L2),
    (CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE, AffinityDomain::L1),
];

type Scheme = [cl_device_partition_property];

impl Device {
    pub fn can_be_partitioned(&self) -> bool {
        self.inner.limits().sub_devices && self.inner.compute_units() > 1
    }

    /// The kinds of domain of which the device spans several, each with the sizes of those, from the largest kind down.
    fn domains(&self) -> impl Iterator<Item = (cl_device_affinity_domain, Vec<usize>)> {
        let kinds = DOMAINS.into_iter().filter(|_| self.can_be_partitioned());
        kinds.filter_map(|(bit, kind)| Some((bit, self.inner.domain_sizes(kind)?)))
    }

    pub fn affinity_domains(&self) -> cl_device_affinity_domain {
        self.domains().fold(0, |all, (bit, _)| all | bit | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE)
    }

    pub fn partition_types(&self) -> &'static Scheme {
        const ALL: &Scheme =
            &[CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS, CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN];
        match self.affinity_domains() {
            _ if !self.can_be_partitioned() => &[0],
            0 => &ALL[..2],
            _ => ALL,
        }
    }
}

pub(crate) fn create(
    parent: cl_device_id,
    scheme: &Scheme,
    devices: OutList<cl_device_id>,
    count: Out<cl_uint>,
) -> Result<()> {
    let parent = Handle::<Device>::get(parent)?;
    ensure!(parent.can_be_partitioned(), InvalidValue, "the device supports no type of partition");
    let (sizes, scheme) = resolve(&parent, scheme)?;
    devices.require_room(sizes.len())?;
    if devices.is_wanted() {
        let part = |inner| Handle::new(Device { inner, parent: Some(parent.clone()), scheme: scheme.clone() });
        let parts = parent.inner.partition(&sizes).into_iter().map(part).collect::<Result<Vec<_>>>()?;
        devices.fill(parts.into_iter().map(Handle::retain));
    }
    count.set(sizes.len() as cl_uint);
    Ok(())
}

/// The sizes of the sub-devices, and the scheme as they report it.
fn resolve(parent: &Device, scheme: &Scheme) -> Result<(Vec<usize>, Vec<cl_device_partition_property>)> {
    let units = parent.inner.compute_units();
    match *scheme {
        [CL_DEVICE_PARTITION_EQUALLY, size, 0] if size > 0 => {
            let size = size as usize;
            ensure!(size <= units, InvalidDevicePartitionCount, "{units} compute units have no part of {size}");
            ensure!(size < units, DevicePartitionFailed, "{units} compute units cannot be split into parts of {size}");
            Ok((vec![size; units / size], scheme.into()))
        }
        [CL_DEVICE_PARTITION_BY_COUNTS, ref counts @ .., 0] if !counts.is_empty() => {
            let total = counts.iter().try_fold(0usize, |total, &count| total.checked_add(count.try_into().ok()?));
            let fits = total.is_some_and(|total| total <= units);
            ensure!(fits, InvalidDevicePartitionCount, "{units} compute units cannot be split into {counts:?}");
            // Only the counts were read, and not the second zero that ends their list.
            Ok((counts.iter().map(|&count| count as usize).collect(), [scheme, &[0]].concat()))
        }
        [CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, asked, 0] => {
            let asked = asked as cl_device_affinity_domain;
            let is_asked = |bit| asked == bit || asked == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE;
            let (bit, sizes) = (parent.domains().find(|&(bit, _)| is_asked(bit)))
                .ok_or_else(|| error!(InvalidValue, "the device does not span several affinity domains {asked:#x}"))?;
            Ok((sizes, vec![CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, bit as cl_device_partition_property, 0]))
        }
        _ => Err(error!(InvalidValue, "the properties partition neither equally, by counts nor by affinity domain")),
    }
}
