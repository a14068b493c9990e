//! Command queues.

use ferrocl_runtime::{Command, QueueMode};

use crate::context::{Context, property_pairs};
use crate::device::Device;
use crate::device_queue::{self, DeviceQueue};
use crate::handle;
use crate::prelude::*;

const HOST_QUEUE_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub(crate) struct Queue {
    pub inner: runtime::Queue,
    pub device: Handle<Device>,
    pub context: Handle<Context>,
    properties: Vec<cl_queue_properties>,
}
object!(Queue, "command queue", InvalidCommandQueue);

impl Drop for Queue {
    /// Commands outlive their queue, and the context must outlive them.
    fn drop(&mut self) {
        self.inner.keep_until_finished(self.context.clone());
    }
}

fn mode_of(flags: cl_command_queue_properties) -> Result<QueueMode> {
    ensure!(flags & !HOST_QUEUE_PROPERTIES == 0, InvalidValue, "{flags:#x} are not the properties of a host queue");
    let has = |flag| flags & flag != 0;
    Ok(QueueMode {
        out_of_order: has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
        profiling: has(CL_QUEUE_PROFILING_ENABLE),
    })
}

fn flags_of(mode: QueueMode) -> cl_command_queue_properties {
    let flag = |is_set, flag| if is_set { flag } else { 0 };
    flag(mode.out_of_order, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) | flag(mode.profiling, CL_QUEUE_PROFILING_ENABLE)
}

pub(crate) fn supported_properties(limits: &runtime::Limits) -> cl_command_queue_properties {
    flags_of(QueueMode { out_of_order: limits.out_of_order_queues, profiling: true })
}

fn supported(mode: QueueMode, context: &Context) -> Result<QueueMode> {
    let is_supported = !mode.out_of_order || context.limits().out_of_order_queues;
    ensure!(is_supported, InvalidQueueProperties, "the device does not support out-of-order queues");
    Ok(mode)
}

/// The flags, and the size if there is one.
fn read_properties(
    properties: &[cl_queue_properties],
) -> Result<(cl_command_queue_properties, Option<cl_queue_properties>)> {
    let (mut flags, mut size) = (0, None);
    for &[name, value] in property_pairs(properties).ok_or_else(|| error!(InvalidValue, "a property is given twice"))? {
        match name.try_into() {
            Ok(CL_QUEUE_PROPERTIES) => flags = value,
            Ok(CL_QUEUE_SIZE) => size = Some(value),
            _ => return Err(error!(InvalidValue, "{name:#x} is not a queue property")),
        }
    }
    ensure!(size.is_none() || flags & CL_QUEUE_ON_DEVICE != 0, InvalidValue, "only an on-device queue has a size");
    Ok((flags, size))
}

fn new(
    context: cl_context,
    device: cl_device_id,
    mode: Result<QueueMode>,
    properties: &[cl_queue_properties],
) -> Result<Handle<Queue>> {
    let context = Handle::<Context>::get(context)?;
    let device = context.devices.member(device)?;
    let inner = runtime::Queue::new(&device.inner, supported(mode?, &context)?);
    context.backlog.add(&inner);
    Handle::new(Queue { inner, device, context, properties: properties.to_vec() })
}

pub(crate) fn create(
    context: cl_context,
    device: cl_device_id,
    flags: cl_command_queue_properties,
) -> Result<Handle<Queue>> {
    new(context, device, mode_of(flags), &[])
}

pub(crate) fn create_with_properties(
    context: cl_context,
    device: cl_device_id,
    properties: &[cl_queue_properties],
) -> Result<cl_command_queue> {
    match read_properties(properties) {
        Ok(asked @ (flags, _)) if flags & CL_QUEUE_ON_DEVICE != 0 => {
            device_queue::create(context, device, asked, properties).map(Handle::retain)
        }
        asked => new(context, device, asked.and_then(|(flags, _)| mode_of(flags)), properties).map(Handle::retain),
    }
}

pub(crate) fn set_property(
    queue: cl_command_queue,
    flags: cl_command_queue_properties,
    enable: bool,
    old: Out<cl_command_queue_properties>,
) -> Result<()> {
    let queue = Handle::<Queue>::get(queue)?;
    mode_of(flags)?;
    let current = flags_of(queue.inner.mode());
    let mode = supported(mode_of(if enable { current | flags } else { current & !flags })?, &queue.context)?;
    // Commands that follow a switch to out-of-order still come after all that went before.
    queue.inner.enqueue(Command::BARRIER, &[]);
    queue.inner.set_mode(mode);
    old.set(current);
    Ok(())
}

pub(crate) fn info(queue: cl_command_queue, name: cl_command_queue_info) -> Result<Answer> {
    if let Some(queue) = Handle::<DeviceQueue>::find(queue.addr()) {
        return device_queue::info(&queue, name);
    }
    let queue = Handle::<Queue>::get(queue)?;
    Ok(match name {
        CL_QUEUE_CONTEXT => Answer::handle(&queue.context),
        CL_QUEUE_DEVICE => Answer::handle(&queue.device),
        CL_QUEUE_REFERENCE_COUNT => Answer::uint(queue.reference_count()),
        CL_QUEUE_PROPERTIES => Answer::ulong(flags_of(queue.inner.mode())),
        CL_QUEUE_PROPERTIES_ARRAY => Answer::array(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => device_queue::default_of(&queue.context, &queue.device),
        CL_QUEUE_SIZE => return Err(error!(InvalidCommandQueue, "only an on-device queue has a size")),
        _ => return Err(unknown_query(name)),
    })
}

pub(crate) fn flush(queue: cl_command_queue) -> Result<()> {
    Handle::<Queue>::get(queue)?.inner.device().flush();
    Ok(())
}

fn is_on_device(queue: cl_command_queue) -> bool {
    Handle::<DeviceQueue>::find(queue.addr()).is_some()
}

pub(crate) fn retain(queue: cl_command_queue) -> Result<()> {
    if is_on_device(queue) { handle::retain::<DeviceQueue>(queue) } else { handle::retain::<Queue>(queue) }
}

pub(crate) fn release(queue: cl_command_queue) -> Result<()> {
    if is_on_device(queue) {
        return handle::release::<DeviceQueue>(queue);
    }
    flush(queue)?;
    handle::release::<Queue>(queue)
}

pub(crate) fn finish(queue: cl_command_queue) -> Result<()> {
    Handle::<Queue>::get(queue)?.inner.finish()
}
