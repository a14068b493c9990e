//! The default queue on each device of a context. A queue holds its context, so these hold no handle.

use std::sync::Mutex;

use crate::device::Device;
use crate::prelude::*;

#[derive(Clone)]
pub(crate) struct DefaultQueue {
    device: usize,
    /// That of the queue's handle. The queue is struck off before the address is used again.
    pub address: usize,
    pub inner: runtime::DeviceQueue,
}

#[derive(Default)]
pub(crate) struct DefaultQueues(Mutex<Vec<DefaultQueue>>);

impl DefaultQueues {
    pub fn of(&self, device: &Handle<Device>) -> Option<DefaultQueue> {
        lock(&self.0).iter().find(|queue| queue.device == device.raw().addr()).cloned()
    }

    /// Makes a queue the default, unless `keep` gives something for the address of the present one.
    pub fn replace<T>(
        &self,
        device: &Handle<Device>,
        (address, inner): (usize, &runtime::DeviceQueue),
        keep: impl FnOnce(usize) -> Option<T>,
    ) -> Option<T> {
        let (mut queues, device) = (lock(&self.0), device.raw().addr());
        let kept = queues.iter().find(|queue| queue.device == device).and_then(|queue| keep(queue.address));
        if kept.is_none() {
            queues.retain(|queue| queue.device != device);
            queues.push(DefaultQueue { device, address, inner: inner.clone() });
        }
        kept
    }

    pub fn strike_off(&self, inner: &runtime::DeviceQueue) {
        lock(&self.0).retain(|queue| queue.inner.handle() != inner.handle());
    }
}
