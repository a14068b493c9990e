//! Command queues, and the part that every `clEnqueue*` function shares.

use ferrocl::internal::{Command, QueueMode};
use smallvec::SmallVec;

use crate::context::{Context, property_pairs};
use crate::device::Device;
use crate::event::Event;
use crate::prelude::*;

const HOST_QUEUE_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub(crate) struct Queue {
    inner: runtime::Queue,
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

fn mode_of_properties(properties: &[cl_queue_properties]) -> Result<QueueMode> {
    const DEVICE_QUEUE: cl_command_queue_properties = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let (mut flags, mut has_size) = (0, false);
    for &[name, value] in property_pairs(properties).ok_or_else(|| error!(InvalidValue, "a property is given twice"))? {
        match name.try_into() {
            Ok(CL_QUEUE_PROPERTIES) => flags = value,
            Ok(CL_QUEUE_SIZE) => has_size = true,
            _ => return Err(error!(InvalidValue, "{name:#x} is not a queue property")),
        }
    }
    let on_device = flags & !(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE_DEFAULT) == DEVICE_QUEUE;
    ensure!(!on_device, InvalidQueueProperties, "the device does not support on-device queues");
    ensure!(!has_size, InvalidValue, "only an on-device queue has a size");
    mode_of(flags)
}

fn new(
    context: cl_context,
    device: cl_device_id,
    mode: Result<QueueMode>,
    properties: &[cl_queue_properties],
) -> Result<Handle<Queue>> {
    let context = Handle::<Context>::get(context)?;
    let device = context.devices.member(device)?;
    Handle::new(Queue {
        inner: runtime::Queue::new(&device.inner, supported(mode?, &context)?),
        device,
        context,
        properties: properties.to_vec(),
    })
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
) -> Result<Handle<Queue>> {
    new(context, device, mode_of_properties(properties), properties)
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
    let queue = Handle::<Queue>::get(queue)?;
    Ok(match name {
        CL_QUEUE_CONTEXT => Answer::handle(&queue.context),
        CL_QUEUE_DEVICE => Answer::handle(&queue.device),
        CL_QUEUE_REFERENCE_COUNT => Answer::uint(queue.reference_count()),
        CL_QUEUE_PROPERTIES => Answer::ulong(flags_of(queue.inner.mode())),
        CL_QUEUE_PROPERTIES_ARRAY => Answer::array(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => Answer::handle::<Queue>(None),
        CL_QUEUE_SIZE => return Err(error!(InvalidCommandQueue, "only an on-device queue has a size")),
        _ => return Err(unknown_query(name)),
    })
}

pub(crate) fn flush(queue: cl_command_queue) -> Result<()> {
    Handle::<Queue>::get(queue)?.inner.device().flush();
    Ok(())
}

pub(crate) fn release(queue: cl_command_queue) -> Result<()> {
    flush(queue)?;
    crate::handle::release::<Queue>(queue)
}

pub(crate) fn finish(queue: cl_command_queue) -> Result<()> {
    Handle::<Queue>::get(queue)?.inner.finish()
}

type WaitList = SmallVec<[runtime::Event; 2]>;

impl Queue {
    fn wait_list(&self, events: &[cl_event], invalid: ErrorCode) -> Result<WaitList> {
        let checked = |&event: &cl_event| {
            let event = Handle::<Event>::get_or(event, invalid)?;
            self.context.require_same(&event.context, "event in the wait list")?;
            Ok(event.inner().clone())
        };
        events.iter().map(checked).collect()
    }
}

/// A checked queue and wait list, and the place for the event: all that enqueuing needs but the command.
pub(crate) struct Request {
    pub queue: Handle<Queue>,
    wait_list: WaitList,
    event: Out<cl_event>,
    is_blocking: bool,
}

impl Request {
    pub fn new(queue: cl_command_queue, wait_list: List<cl_event>, event: Out<cl_event>) -> Result<Self> {
        let (queue, invalid) = (Handle::<Queue>::get(queue)?, ErrorCode::InvalidEventWaitList);
        let wait_list = queue.wait_list(wait_list.optional("wait list", invalid)?, invalid)?;
        Ok(Self { queue, wait_list, event, is_blocking: false })
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        Self { is_blocking: blocking != CL_FALSE, ..self }
    }

    pub fn submit(self, kind: cl_command_type, command: Command) -> Result<()> {
        let Self { queue, wait_list, .. } = self;
        let command = command.named(match kind {
            CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE => Some("read"),
            CL_COMMAND_WRITE_BUFFER | CL_COMMAND_WRITE_BUFFER_RECT | CL_COMMAND_WRITE_IMAGE => Some("write"),
            _ => None,
        });
        let event = if self.is_blocking {
            queue.inner.run(command, &wait_list)?
        } else {
            queue.inner.enqueue(command, &wait_list)
        };
        if self.event.is_wanted() {
            self.event.set(Event::of_command(queue, kind, event)?.retain());
        }
        Ok(())
    }
}

pub(crate) fn marker(request: Request) -> Result<()> {
    request.submit(CL_COMMAND_MARKER, Command::MARKER)
}

pub(crate) fn barrier(request: Request) -> Result<()> {
    request.submit(CL_COMMAND_BARRIER, Command::BARRIER)
}

pub(crate) fn marker_with_event(request: Request) -> Result<()> {
    ensure!(request.event.is_wanted(), InvalidValue, "the place for the event is null");
    marker(request)
}

pub(crate) fn wait_for_events(queue: cl_command_queue, events: List<cl_event>) -> Result<()> {
    let queue = Handle::<Queue>::get(queue)?;
    let wait_list = queue.wait_list(events.required("event list")?, ErrorCode::InvalidEvent)?;
    queue.inner.enqueue(Command::BARRIER, &wait_list);
    Ok(())
}
