//! Command buffers: making, finalising, enqueuing and asking about them.

pub(crate) mod mutable;
pub(crate) mod record;

use std::sync::Mutex;

use ferrocl_runtime::Recording;

use crate::context::property_pairs;
use crate::device::Device;
use crate::kernel::Kernel;
use crate::prelude::*;
use crate::queue::{self, Queue};
use crate::request::Request;
use crate::support;

/// The value in the registry. That of `opencl-sys` is wrong.
const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: cl_command_buffer_properties_khr = 0x12b7;

const ALL_FLAGS: cl_command_buffer_flags_khr = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR;
const ALL_ASSERTS: cl_mutable_dispatch_asserts_khr = CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;
const ALL_FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

pub(crate) struct CommandBuffer {
    contents: Mutex<Contents>,
    pub queue: Handle<Queue>,
    properties: Vec<cl_command_buffer_properties_khr>,
    is_mutable: bool,
    asserts: cl_mutable_dispatch_asserts_khr,
}
object!(CommandBuffer, "command buffer", InvalidCommandBuffer);

struct Contents {
    recording: Recording,
    is_finalised: bool,
    /// The application has no reference of its own to these.
    launches: Vec<Handle<MutableCommand>>,
}

/// A recorded launch.
struct MutableCommand {
    /// The address of the command buffer that holds it.
    buffer: usize,
    step: usize,
    kernel: Handle<Kernel>,
    properties: Vec<cl_command_properties_khr>,
    updatable: cl_mutable_dispatch_fields_khr,
}
object!(MutableCommand, "mutable command", InvalidMutableCommand);

impl Contents {
    fn require_recording(&self) -> Result<()> {
        ensure!(!self.is_finalised, InvalidOperation, "the command buffer has been finalised");
        Ok(())
    }

    fn require_finalised(&self) -> Result<()> {
        ensure!(self.is_finalised, InvalidOperation, "the command buffer has not been finalised");
        Ok(())
    }

    fn state(&self) -> cl_command_buffer_state_khr {
        match (self.is_finalised, self.recording.is_complete()) {
            (false, _) => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            (true, false) => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
            (true, true) => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
        }
    }
}

/// The values of properties that are bit-fields. `known` has the name of each, and all the bits that it may have.
fn bit_fields<const N: usize>(
    properties: &[cl_properties],
    known: [(cl_properties, cl_bitfield); N],
) -> Result<[Option<cl_bitfield>; N]> {
    let mut values = [None; N];
    for &[name, value] in property_pairs(properties).ok_or_else(|| error!(InvalidValue, "a property is given twice"))? {
        let index = known.iter().position(|&(known, _)| known == name);
        let index =
            index.ok_or_else(|| error!(InvalidValue, "{name:#x} is not a property that this function takes"))?;
        ensure!(value & !known[index].1 == 0, InvalidValue, "{value:#x} is not a value of property {name:#x}");
        values[index] = Some(value);
    }
    Ok(values)
}

fn only_queue(queues: &[cl_command_queue]) -> Result<Handle<Queue>> {
    ensure!(queues.len() == 1, InvalidValue, "a command buffer takes one queue, not {}", queues.len());
    Handle::get(queues[0])
}

pub(crate) fn create(
    queues: List<cl_command_queue>,
    properties: &[cl_command_buffer_properties_khr],
) -> Result<Handle<CommandBuffer>> {
    let queue = only_queue(queues.required("list of queues")?)?;
    support::require(queue.context.limits().command_buffers, "cl_khr_command_buffer")?;
    let known =
        [(CL_COMMAND_BUFFER_FLAGS_KHR, ALL_FLAGS), (CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR, ALL_ASSERTS)];
    let [flags, asserts] = bit_fields(properties, known)?.map(Option::unwrap_or_default);
    let contents =
        Contents { recording: Recording::for_queue(&queue.inner), is_finalised: false, launches: Vec::new() };
    Handle::new(CommandBuffer {
        contents: Mutex::new(contents),
        queue,
        properties: properties.to_vec(),
        is_mutable: flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0,
        asserts,
    })
}

pub(crate) fn finalise(buffer: cl_command_buffer_khr) -> Result<()> {
    let buffer = Handle::<CommandBuffer>::get(buffer)?;
    let mut contents = lock(&buffer.contents);
    contents.require_recording()?;
    contents.is_finalised = true;
    Ok(())
}

pub(crate) fn enqueue(
    buffer: cl_command_buffer_khr,
    queues: List<cl_command_queue>,
    wait_list: List<cl_event>,
    event: Out<cl_event>,
) -> Result<()> {
    let buffer = Handle::<CommandBuffer>::get(buffer)?;
    let queue = match queues.optional("list of queues", ErrorCode::InvalidValue)? {
        [] => buffer.queue.clone(),
        queues => only_queue(queues)?,
    };
    buffer.queue.context.require_same(&queue.context, "queue")?;
    ensure!(queue.device == buffer.queue.device, InvalidDevice, "the command buffer was recorded for another device");
    let request = Request::new(queue.raw(), wait_list, event)?;
    let mut contents = lock(&buffer.contents);
    contents.require_finalised()?;
    ensure!(contents.recording.is_complete(), InvalidOperation, "an argument of a recorded kernel has not been set");
    request.replay(&mut contents.recording)
}

pub(crate) fn info(buffer: cl_command_buffer_khr, name: cl_command_buffer_info_khr) -> Result<Answer> {
    let buffer = Handle::<CommandBuffer>::get(buffer)?;
    Ok(match name {
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => Answer::uint(1),
        CL_COMMAND_BUFFER_QUEUES_KHR => Answer::handle(&buffer.queue),
        CL_COMMAND_BUFFER_CONTEXT_KHR => Answer::handle(&buffer.queue.context),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => Answer::uint(buffer.reference_count()),
        CL_COMMAND_BUFFER_STATE_KHR => Answer::uint(lock(&buffer.contents).state()),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => Answer::array(&buffer.properties),
        _ => return Err(unknown_query(name)),
    })
}

pub(crate) fn device_info(device: &Handle<Device>, name: cl_device_info) -> Option<Answer> {
    let limits = Some(device.inner.limits()).filter(|limits| limits.command_buffers)?;
    Some(Answer::ulong(match name {
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
            let has_queues = limits.has_feature("__opencl_c_device_enqueue");
            let enqueue = if has_queues { CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR } else { 0 };
            CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR | enqueue
        }
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => queue::supported_properties(limits),
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => 0,
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => ALL_FIELDS,
        _ => return None,
    }))
}
