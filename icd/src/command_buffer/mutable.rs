//! Changing recorded launches, and asking about them.

use std::collections::BTreeMap;

use ferrocl_runtime::{Arguments, NdRange};

use super::{CommandBuffer, MutableCommand};
use crate::abi::update::Update;
use crate::kernel::{store_argument, store_execution_info, store_svm_pointer};
use crate::prelude::*;

/// A launch as it will be if all the updates of a call are valid.
struct Draft {
    command: Handle<MutableCommand>,
    arguments: Arguments,
    range: NdRange,
}

fn is_uniform(range: &NdRange) -> bool {
    range
        .local
        .is_none_or(|local| range.global.into_iter().zip(local).all(|(global, local)| global.is_multiple_of(local)))
}

impl Draft {
    fn apply(&mut self, update: &Update) -> Result<()> {
        let Self { command, arguments, range } = self;
        let (given, recorded) = (update.dimensions(), range.dimensions);
        ensure!(given == 0 || given == recorded, InvalidOperation, "the launch has {recorded} dimensions, not {given}");
        let [offset, global, local] = update.sizes(recorded);
        let (values, pointers, settings) = (update.arguments()?, update.svm_arguments()?, update.execution_info()?);
        for (is_changed, field, name) in [
            (offset.is_some(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "global offset"),
            (global.is_some(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global size"),
            (local.is_some(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "local size"),
            (!values.is_empty() || !pointers.is_empty(), CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "arguments"),
            (!settings.is_empty(), CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "execution information"),
        ] {
            let is_allowed = !is_changed || command.updatable & field != 0;
            ensure!(is_allowed, InvalidOperation, "the launch was not recorded with updatable {name}");
        }

        let was_uniform = is_uniform(range);
        range.offset = offset.map_or(range.offset, |offset| NdRange::pad(offset, 0));
        range.global = global.map_or(range.global, |global| NdRange::pad(global, 1));
        range.local = local.map(|local| NdRange::pad(local, 1)).or(range.local);
        ensure!(
            is_uniform(range) == was_uniform,
            InvalidOperation,
            "an update cannot change whether the local size divides the global size"
        );

        let kernel = &command.kernel;
        values
            .into_iter()
            .try_for_each(|(index, size, value)| store_argument(kernel, arguments, index, size, value))?;
        pointers.iter().try_for_each(|it| store_svm_pointer(kernel, arguments, it.arg_index, it.arg_value))?;
        settings
            .into_iter()
            .try_for_each(|(name, size, value)| store_execution_info(kernel, arguments, name, size, value))
    }
}

/// Makes all the updates, or none.
pub(crate) fn update(buffer: cl_command_buffer_khr, updates: Result<Vec<Update>>) -> Result<()> {
    let buffer = Handle::<CommandBuffer>::get(buffer)?;
    let mut contents = lock(&buffer.contents);
    contents.require_finalised()?;
    ensure!(buffer.is_mutable, InvalidOperation, "the command buffer was made without CL_COMMAND_BUFFER_MUTABLE_KHR");
    let mut drafts = BTreeMap::new();
    for update in updates? {
        let command = Handle::<MutableCommand>::get(update.command())?;
        ensure!(
            command.buffer == buffer.raw().addr(),
            InvalidMutableCommand,
            "the command is in another command buffer"
        );
        let (step, recorded) = (command.step, contents.recording.dispatch(command.step));
        let unchanged = || Draft { command, arguments: recorded.arguments().clone(), range: recorded.range() };
        drafts.entry(step).or_insert_with(unchanged).apply(&update)?;
    }
    let prepare = |Draft { command, arguments, range }| {
        Ok((command.step, buffer.launch_step(&command.kernel, arguments, range)?))
    };
    for (index, step) in drafts.into_values().map(prepare).collect::<Result<Vec<_>>>()? {
        contents.recording.replace(index, step);
    }
    Ok(())
}

/// The address of the command buffer that holds a command, or else zero.
pub(crate) fn buffer_of(command: cl_mutable_command_khr) -> usize {
    Handle::<MutableCommand>::find(command.addr()).map_or(0, |command| command.buffer)
}

pub(crate) fn info(command: cl_mutable_command_khr, name: cl_mutable_command_info_khr) -> Result<Answer> {
    let command = Handle::<MutableCommand>::get(command)?;
    let buffer = Handle::<CommandBuffer>::find(command.buffer);
    let buffer = buffer.ok_or_else(|| error!(InvalidMutableCommand, "the command's buffer has been released"))?;
    let range = lock(&buffer.contents).recording.dispatch(command.step).range();
    let sizes = |sizes: [usize; 3]| Answer::array(&sizes[..range.dimensions]);
    Ok(match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => Answer::handle(&buffer.queue),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => Answer::handle(&buffer),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => Answer::uint(CL_COMMAND_NDRANGE_KERNEL),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => Answer::array(&command.properties),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => Answer::handle(&command.kernel),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => Answer::uint(range.dimensions as cl_uint),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => sizes(range.offset),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => sizes(range.global),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => sizes(range.local.unwrap_or_default()),
        _ => return Err(unknown_query(name)),
    })
}
