//! The root device, its partitions, and lists of devices.

use std::ops::Deref;
use std::sync::OnceLock;

use crate::platform;
use crate::prelude::*;

pub(crate) struct Device {
    pub inner: runtime::Device,
    pub parent: Option<Handle<Device>>,
    /// The properties that made this partition, as the application gave them.
    pub scheme: Vec<cl_device_partition_property>,
}
object!(Device, "device", InvalidDevice);

/// The root device, if it is of the given type. Settings that are not valid leave the platform without it.
pub(crate) fn of_type(kind: cl_device_type) -> Result<Handle<Device>> {
    const OURS: cl_device_type = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU;
    const KNOWN: cl_device_type = OURS | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    static ROOT: OnceLock<Result<Handle<Device>>> = OnceLock::new();

    let is_valid = kind == CL_DEVICE_TYPE_ALL || kind != 0 && kind & !KNOWN == 0;
    ensure!(is_valid, InvalidDeviceType, "{kind:#x} is not a device type");
    ensure!(kind & OURS != 0, DeviceNotFound, "the platform's only device is a CPU");
    let config = platform::config().map_err(|cause| error!(DeviceNotFound, "{cause}"))?;
    let root = || Handle::new(Device { inner: runtime::Device::new(config.clone()), parent: None, scheme: Vec::new() });
    ROOT.get_or_init(root).clone()
}

pub(crate) fn get_ids(
    platform: cl_platform_id,
    kind: cl_device_type,
    devices: OutList<cl_device_id>,
    count: Out<cl_uint>,
) -> Result<()> {
    // What null means is up to the driver, and programs that link it directly count on it.
    if !platform.is_null() {
        platform::check(platform)?;
    }
    platform::list_one(|| Ok(of_type(kind)?.raw()), devices, count)
}

pub(crate) fn retain(device: cl_device_id) -> Result<()> {
    let device = Handle::<Device>::get(device)?;
    if device.parent.is_some() {
        device.retain();
    }
    Ok(())
}

pub(crate) fn release(device: cl_device_id) -> Result<()> {
    let device = Handle::<Device>::get(device)?;
    if device.parent.is_some() { device.release() } else { Ok(()) }
}

pub(crate) fn partition(
    parent: cl_device_id,
    scheme: &[cl_device_partition_property],
    devices: OutList<cl_device_id>,
    count: Out<cl_uint>,
) -> Result<()> {
    let parent = Handle::<Device>::get(parent)?;
    let sizes = partition_sizes(parent.inner.compute_units(), scheme)?;
    devices.require_room(sizes.len())?;
    if devices.is_wanted() {
        // Only the counts were read, and not the second zero that ends their list.
        let scheme = if scheme[0] == CL_DEVICE_PARTITION_BY_COUNTS { &[scheme, &[0]].concat() } else { scheme };
        let part = |&size: &usize| {
            Handle::new(Device {
                inner: parent.inner.partition(size),
                parent: Some(parent.clone()),
                scheme: scheme.into(),
            })
        };
        devices.fill(sizes.iter().map(part).collect::<Result<Vec<_>>>()?.into_iter().map(Handle::retain));
    }
    count.set(sizes.len() as cl_uint);
    Ok(())
}

fn partition_sizes(units: usize, scheme: &[cl_device_partition_property]) -> Result<Vec<usize>> {
    match *scheme {
        [CL_DEVICE_PARTITION_EQUALLY, size, 0] if size > 0 => {
            let size = size as usize;
            ensure!(size <= units, DevicePartitionFailed, "the device has {units} compute units, fewer than {size}");
            Ok(vec![size; units / size])
        }
        [CL_DEVICE_PARTITION_BY_COUNTS, ref counts @ .., 0] if !counts.is_empty() => {
            let total = counts.iter().try_fold(0usize, |total, &count| total.checked_add(count.try_into().ok()?));
            let fits = total.is_some_and(|total| total <= units);
            ensure!(fits, InvalidDevicePartitionCount, "{units} compute units cannot be split into {counts:?}");
            Ok(counts.iter().map(|&count| count as usize).collect())
        }
        _ => Err(error!(InvalidValue, "the properties partition neither equally nor by counts")),
    }
}

/// The devices of a context or a program, each listed once. What is true of a device here is true of its partitions.
#[derive(Clone)]
pub(crate) struct Devices(Vec<Handle<Device>>);

impl Devices {
    /// Where the device is in the list, or else its nearest ancestor.
    pub fn position(&self, device: &Handle<Device>) -> Option<usize> {
        let mut lineage = std::iter::successors(Some(device), |device| device.parent.as_ref());
        lineage.find_map(|device| self.iter().position(|listed| listed == device))
    }

    pub fn index(&self, device: cl_device_id) -> Result<usize> {
        let position = self.position(&Handle::get(device)?);
        position.ok_or_else(|| error!(InvalidDevice, "the device does not belong to this context or program"))
    }

    pub fn member(&self, device: cl_device_id) -> Result<Handle<Device>> {
        self.index(device)?;
        Handle::get(device)
    }

    pub fn members(&self, devices: &[cl_device_id]) -> Result<Self> {
        devices.iter().map(|&device| self.member(device)).collect()
    }
}

impl FromIterator<Handle<Device>> for Devices {
    fn from_iter<I: IntoIterator<Item = Handle<Device>>>(devices: I) -> Self {
        let mut unique = Vec::new();
        for device in devices {
            if !unique.contains(&device) {
                unique.push(device);
            }
        }
        Self(unique)
    }
}

impl Deref for Devices {
    type Target = [Handle<Device>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// The host and the device have one clock.
pub(crate) fn read_timers<const N: usize>(device: cl_device_id, times: [Out<cl_ulong>; N]) -> Result<()> {
    Handle::<Device>::get(device)?;
    ensure!(times.iter().all(Out::is_wanted), InvalidValue, "the place for a timestamp is null");
    let now = runtime::now();
    times.into_iter().for_each(|time| time.set(now));
    Ok(())
}
