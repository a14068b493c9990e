//! Recording commands. A sync point is one more than the index of its step, so that zero is never a valid one.

use ferrocl_runtime::{Arguments, Dispatch, NdRange, Step};

use super::{ALL_ASSERTS, ALL_FIELDS, CommandBuffer, MutableCommand, bit_fields};
use crate::kernel::Kernel;
use crate::launch::kernel_for;
use crate::prelude::*;
use crate::request::Request;

/// A checked command buffer and wait list, and the place for the sync point: all that recording needs but the step.
pub(crate) struct Recorder {
    buffer: Handle<CommandBuffer>,
    wait_list: Vec<usize>,
    point: Out<cl_sync_point_khr>,
}

impl Recorder {
    pub fn new(
        buffer: cl_command_buffer_khr,
        queue: cl_command_queue,
        wait_list: List<cl_sync_point_khr>,
        point: Out<cl_sync_point_khr>,
    ) -> Result<Self> {
        let buffer = Handle::<CommandBuffer>::get(buffer)?;
        ensure!(queue.is_null(), InvalidCommandQueue, "a command buffer has one queue, so a command's must be null");
        let count = {
            let contents = lock(&buffer.contents);
            contents.require_recording().map(|()| contents.recording.step_count())?
        };
        let step_of = |&point: &cl_sync_point_khr| {
            let step = (point as usize).checked_sub(1).filter(|&step| step < count);
            step.ok_or_else(|| error!(InvalidSyncPointWaitList, "{point} is not a sync point of this command buffer"))
        };
        let wait_list = wait_list.optional("list of sync points", ErrorCode::InvalidSyncPointWaitList)?;
        Ok(Self { buffer, wait_list: wait_list.iter().map(step_of).collect::<Result<_>>()?, point })
    }

    /// For any command but a launch.
    pub fn into_request(
        self,
        properties: &[cl_command_properties_khr],
        handle: Out<cl_mutable_command_khr>,
    ) -> Result<Request> {
        bit_fields(properties, [])?;
        ensure!(!handle.is_wanted(), InvalidValue, "only a launch has a mutable handle");
        Ok(Request::recorded(self.buffer.queue.clone(), move |command| {
            let mut contents = lock(&self.buffer.contents);
            contents.require_recording()?;
            self.point.set(sync_point(contents.recording.add(Step::Command(command), &self.wait_list)));
            Ok(())
        }))
    }

    pub fn launch(
        self,
        properties: &[cl_command_properties_khr],
        kernel: cl_kernel,
        range: Result<NdRange>,
        handle: Out<cl_mutable_command_khr>,
    ) -> Result<()> {
        let Self { buffer, wait_list, point } = self;
        let known =
            [(CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, ALL_FIELDS), (CL_MUTABLE_DISPATCH_ASSERTS_KHR, ALL_ASSERTS)];
        let [updatable, asserts] = bit_fields(properties, known)?;
        let (updatable, asserts) = (updatable.unwrap_or(ALL_FIELDS), asserts.unwrap_or(0) | buffer.asserts);
        let (kernel, range) = (kernel_for(&buffer.queue, kernel)?, range?);
        ensure!(
            asserts == 0 || range.local.is_some(),
            InvalidValue,
            "an assertion on the number of work-groups needs a local size"
        );
        let arguments = lock(&kernel.arguments).clone();
        let may_defer = buffer.is_mutable && updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
        ensure!(
            may_defer || arguments.are_complete(),
            InvalidKernelArgs,
            "an argument of the kernel has not been set, and the command does not let it be set later"
        );
        let launch = buffer.launch_step(&kernel, arguments, range)?;

        let mut contents = lock(&buffer.contents);
        contents.require_recording()?;
        let (step, properties) = (contents.recording.step_count(), properties.to_vec());
        let command = Handle::new(MutableCommand { buffer: buffer.raw().addr(), step, kernel, properties, updatable })?;
        point.set(sync_point(contents.recording.add(launch, &wait_list)));
        handle.set(command.raw());
        contents.launches.push(command);
        Ok(())
    }
}

fn sync_point(step: usize) -> cl_sync_point_khr {
    step as cl_sync_point_khr + 1
}

impl CommandBuffer {
    #[allow(unsafe_code)]
    pub(super) fn launch_step(&self, kernel: &Kernel, mut arguments: Arguments, range: NdRange) -> Result<Step> {
        let device = &self.queue.device;
        arguments.default_queue = self.queue.context.default_queues.of(device).map(|queue| queue.inner);
        // SAFETY: what a kernel does with its arguments is the application's responsibility.
        Ok(Step::Launch(Box::new(unsafe { Dispatch::new(kernel.on(device)?, &device.inner, arguments, range) }?)))
    }
}
