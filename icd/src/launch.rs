//! Enqueuing kernels.

use ferrocl_runtime::{Command, NdRange};

use crate::abi::NativeKernel;
use crate::kernel::Kernel;
use crate::memory::buffer;
use crate::prelude::*;
use crate::queue::Queue;
use crate::request::Request;

pub(crate) fn kernel_for(queue: &Queue, kernel: cl_kernel) -> Result<Handle<Kernel>> {
    let kernel = Handle::<Kernel>::get(kernel)?;
    queue.context.require_same(&kernel.program.context, "kernel")?;
    Ok(kernel)
}

#[allow(unsafe_code)]
fn launch(request: Request, kind: cl_command_type, kernel: cl_kernel, range: Result<NdRange>) -> Result<()> {
    let (kernel, device) = (kernel_for(&request.queue, kernel)?, &request.queue.device);
    let (built, mut arguments) = (kernel.on(device)?, lock(&kernel.arguments));
    if built.enqueues() {
        arguments.default_queue = request.queue.context.default_queues.of(device).map(|queue| queue.inner);
    }
    // SAFETY: what a kernel does with its arguments is the application's responsibility. The last launch is this
    // object's own.
    let command = unsafe { built.launch_again(&mut lock(&kernel.last_launch), &device.inner, &arguments, &range?) }?;
    drop(arguments);
    request.submit(kind, command)
}

pub(crate) fn nd_range(request: Request, kernel: cl_kernel, range: Result<NdRange>) -> Result<()> {
    launch(request, CL_COMMAND_NDRANGE_KERNEL, kernel, range)
}

pub(crate) fn task(request: Request, kernel: cl_kernel) -> Result<()> {
    let range = NdRange::empty(1).map(|range| NdRange { global: [1; 3], local: Some([1; 3]), ..range });
    launch(request, CL_COMMAND_TASK, kernel, range)
}

pub(crate) fn native(request: Request, kernel: NativeKernel, buffers: List<cl_mem>) -> Result<()> {
    ensure!(request.queue.context.limits().native_kernels, InvalidOperation, "the device cannot run native kernels");
    let memory = |&buffer: &cl_mem| {
        (!buffer.is_null()).then(|| Ok(buffer::get_in(&request.queue.context, buffer)?.memory.clone())).transpose()
    };
    let buffers = buffers.optional("list of memory objects", ErrorCode::InvalidValue)?;
    let buffers = buffers.iter().map(memory).collect::<Result<Vec<_>>>()?;
    buffers.iter().flatten().for_each(runtime::Memory::count_as_written);
    let call = move || {
        let _loans = Vec::from_iter(buffers.iter().flatten().filter_map(runtime::Memory::lend));
        kernel.call(&buffers);
    };
    request.submit(CL_COMMAND_NATIVE_KERNEL, Command::native(call))
}

pub(crate) fn suggest_local_size(
    queue: cl_command_queue,
    kernel: cl_kernel,
    range: Result<NdRange>,
    local: OutList<usize>,
) -> Result<()> {
    let queue = Handle::<Queue>::get(queue)?;
    let (kernel, range) = (kernel_for(&queue, kernel)?, range?);
    ensure!(!range.global.contains(&0), InvalidGlobalWorkSize, "the global size is null or empty");
    ensure!(local.is_wanted(), InvalidValue, "the place for the local size is null");
    local.fill(kernel.on(&queue.device)?.local_size(&queue.device.inner, &lock(&kernel.arguments), &range)?);
    Ok(())
}
