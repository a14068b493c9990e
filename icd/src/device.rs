//! Devices, and lists of devices.

use std::ops::Deref;

use ferrocl_runtime::{DeviceType, OnceBox};

use crate::prelude::*;
use crate::{platform, settings};

pub(crate) struct Device {
    pub inner: runtime::Device,
    pub parent: Option<Handle<Device>>,
    /// The properties that made this partition.
    pub scheme: Vec<cl_device_partition_property>,
}
object!(Device, "device", InvalidDevice);

impl Device {
    pub fn kind(&self) -> cl_device_type {
        match self.inner.limits().r#type {
            DeviceType::Cpu => CL_DEVICE_TYPE_CPU,
            DeviceType::Gpu => CL_DEVICE_TYPE_GPU,
            DeviceType::Accelerator => CL_DEVICE_TYPE_ACCELERATOR,
        }
    }
}

/// Settings that are not valid leave the platform without devices.
fn roots() -> Result<&'static [Handle<Device>]> {
    static ROOTS: OnceBox<Result<Vec<Handle<Device>>>> = OnceBox::new();
    let config = settings::config().map_err(|cause| error!(DeviceNotFound, "{cause}"))?;
    let root = |inner| Handle::new(Device { inner, parent: None, scheme: Vec::new() });
    let roots =
        ROOTS.get_or_init(|| Box::new(runtime::Device::new(config.clone()).with_siblings().map(root).collect()));
    roots.as_deref().map_err(Clone::clone)
}

/// The root devices of the given type. The first is the default one.
pub(crate) fn of_type(kind: cl_device_type) -> Result<&'static [Handle<Device>]> {
    const KNOWN: cl_device_type = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    // Java's bindings extend the sign of `CL_DEVICE_TYPE_ALL`.
    let is_valid = matches!(kind, CL_DEVICE_TYPE_ALL | cl_device_type::MAX) || kind != 0 && kind & !KNOWN == 0;
    ensure!(is_valid, InvalidDeviceType, "{kind:#x} is not a device type");
    let roots = roots()?;
    roots.iter().for_each(|root| root.header().take_dispatch_data());
    if kind & roots[0].kind() != 0 {
        return Ok(roots);
    }
    let wants_default = kind & CL_DEVICE_TYPE_DEFAULT != 0;
    ensure!(wants_default, DeviceNotFound, "no device has type {kind:#x}; FERROCL_PROFILE decides their type");
    Ok(&roots[..1])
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
    platform::list(|| Ok(of_type(kind)?.iter().map(Handle::raw).collect()), devices, count)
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

/// A device, and then its ancestors.
fn lineage(device: &Handle<Device>) -> impl Iterator<Item = &Handle<Device>> {
    std::iter::successors(Some(device), |device| device.parent.as_ref())
}

/// The devices of a context or a program, each listed once. What is true of a device here is true of its partitions.
#[derive(Clone)]
pub(crate) struct Devices(Vec<Handle<Device>>);

impl Devices {
    /// Where the device is in the list, or else its nearest ancestor.
    pub fn position(&self, device: &Handle<Device>) -> Option<usize> {
        lineage(device).find_map(|device| self.iter().position(|listed| listed == device))
    }

    /// Where these devices are in the list, and their partitions.
    pub fn indices(&self, devices: &[cl_device_id]) -> Result<Vec<usize>> {
        let named = devices.iter().map(|&device| self.index(device)).collect::<Result<Vec<_>>>()?;
        let is_covered =
            |&index: &usize| lineage(&self[index]).any(|device| named.iter().any(|&at| self[at] == *device));
        Ok((0..self.len()).filter(is_covered).collect())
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
