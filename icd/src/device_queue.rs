//! Queues on the device. They are objects of their own type, so every call that needs a host queue refuses them.

use ferrocl_runtime::{Argument, Limits};

use crate::context::Context;
use crate::device::Device;
use crate::prelude::*;
use crate::support;

const PREFERRED_SIZE: usize = 16 << 20;
/// Programs size their data by this, but more work too.
const QUEUES: usize = 16;
const PROPERTIES: cl_command_queue_properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub(crate) struct DeviceQueue {
    inner: runtime::DeviceQueue,
    device: Handle<Device>,
    pub context: Handle<Context>,
    flags: cl_command_queue_properties,
    properties: Vec<cl_queue_properties>,
}
object!(DeviceQueue, "command queue", InvalidCommandQueue);

impl Drop for DeviceQueue {
    fn drop(&mut self) {
        self.context.default_queues.strike_off(&self.inner);
    }
}

fn are_supported(limits: &Limits) -> bool {
    limits.has_feature("__opencl_c_device_enqueue")
}

fn preferred_size(limits: &Limits) -> usize {
    PREFERRED_SIZE.min(limits.queue_on_device_max_size)
}

/// A second default queue is the first one again.
pub(crate) fn create(
    context: cl_context,
    device: cl_device_id,
    (flags, size): (cl_command_queue_properties, Option<cl_queue_properties>),
    properties: &[cl_queue_properties],
) -> Result<Handle<DeviceQueue>> {
    let context = Handle::<Context>::get(context)?;
    let (device, limits) = (context.devices.member(device)?, context.limits());
    let unknown = flags & !(PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT);
    ensure!(unknown == 0, InvalidValue, "{unknown:#x} are not the properties of a queue");
    let is_out_of_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0;
    ensure!(is_out_of_order, InvalidValue, "an on-device queue must be out of order");
    ensure!(are_supported(limits), InvalidQueueProperties, "the device does not support on-device queues");
    let (size, most) = (size.map_or(preferred_size(limits), |size| size as usize), limits.queue_on_device_max_size);
    ensure!(size <= most, InvalidValue, "an on-device queue has at most {most} bytes, not {size}");

    let (inner, properties) = (runtime::DeviceQueue::new(size), properties.to_vec());
    let queue = Handle::new(DeviceQueue { inner, device, context, flags, properties })?;
    if flags & CL_QUEUE_ON_DEVICE_DEFAULT == 0 {
        return Ok(queue);
    }
    let earlier = queue.context.default_queues.replace(&queue.device, (queue.raw().addr(), &queue.inner), Handle::find);
    Ok(earlier.unwrap_or(queue))
}

pub(crate) fn set_default(context: cl_context, device: cl_device_id, queue: cl_command_queue) -> Result<()> {
    let context = Handle::<Context>::get(context)?;
    let device = context.devices.member(device)?;
    support::require(are_supported(context.limits()), "on-device queues")?;
    let found = Handle::<DeviceQueue>::find(queue.addr()).filter(|it| it.context == context && it.device == device);
    let queue =
        found.ok_or_else(|| error!(InvalidCommandQueue, "{queue:p} is no queue on this device in this context"))?;
    context.default_queues.replace(&device, (queue.raw().addr(), &queue.inner), |_| None::<()>);
    Ok(())
}

pub(crate) fn default_of(context: &Context, device: &Handle<Device>) -> Answer {
    let queue = context.default_queues.of(device).and_then(|queue| Handle::<DeviceQueue>::find(queue.address));
    Answer::handle(queue.as_ref())
}

pub(crate) fn argument(context: &Handle<Context>, queue: cl_command_queue) -> Result<Argument> {
    let found = Handle::<DeviceQueue>::find(queue.addr()).filter(|found| found.context == *context);
    let found =
        found.ok_or_else(|| error!(InvalidDeviceQueue, "{queue:p} is no on-device queue of the kernel's context"))?;
    Ok(Argument::Queue(found.inner.clone()))
}

pub(crate) fn info(queue: &Handle<DeviceQueue>, name: cl_command_queue_info) -> Result<Answer> {
    Ok(match name {
        CL_QUEUE_CONTEXT => Answer::handle(&queue.context),
        CL_QUEUE_DEVICE => Answer::handle(&queue.device),
        CL_QUEUE_REFERENCE_COUNT => Answer::uint(queue.reference_count()),
        CL_QUEUE_PROPERTIES => Answer::ulong(queue.flags),
        CL_QUEUE_PROPERTIES_ARRAY => Answer::array(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => default_of(&queue.context, &queue.device),
        CL_QUEUE_SIZE => Answer::uint(queue.inner.size() as cl_uint),
        _ => return Err(unknown_query(name)),
    })
}

pub(crate) fn device_info(limits: &Limits, name: cl_device_info) -> Option<Answer> {
    let bits = |bits| Some(Answer::ulong(if are_supported(limits) { bits } else { 0 }));
    let limit = match name {
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            return bits(CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT);
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => return bits(PROPERTIES),
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => preferred_size(limits),
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => limits.queue_on_device_max_size,
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => QUEUES,
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => limits.max_on_device_events,
        _ => return None,
    };
    Some(Answer::uint(if are_supported(limits) { limit as cl_uint } else { 0 }))
}
