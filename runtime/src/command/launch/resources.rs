//! Holding a launch to the device's limits on memory and parameters, as a GPU's hardware would.

use ferrocl_ir::{ParameterKind, Space};

use crate::config::MAX_PRIVATE_MEMORY_PER_GROUP;
use crate::error::{Result, ensure, error};
use crate::object::{Argument, Arguments, Kernel};

impl Kernel {
    pub(super) fn check_resources(&self, arguments: &Arguments) -> Result<()> {
        let (usage, limits) = (&self.entry().usage, self.limits());
        let check = |needed: usize, limit: usize, what: &str| {
            if needed <= limit {
                return Ok(());
            }
            Err(error!(OutOfResources, "kernel `{}` needs {needed} {what}, and the device has {limit}", self.name()))
        };
        check(self.local_memory_size(arguments), limits.local_mem_size, "bytes of local memory")?;
        check(usage.bytes, limits.max_parameter_size.unwrap_or(usize::MAX), "bytes for parameters")?;
        check(usage.constant_pointers, limits.max_constant_args, "constant arguments")?;
        check(usage.read_images, limits.max_read_image_args, "images to read")?;
        check(usage.write_images, limits.max_write_image_args, "images to write")?;
        check(usage.read_write_images, limits.max_read_write_image_args, "images to read and write")?;
        check(usage.samplers, limits.max_samplers, "samplers")?;
        check(usage.pipes, limits.max_pipe_args, "pipes")?;
        let Some(limit) = limits.max_constant_buffer_size else { return Ok(()) };
        // How much lies behind a bare address is not known.
        self.signature().parameters.iter().zip(&arguments.values).try_for_each(|pair| match (pair.0.kind, pair.1) {
            (ParameterKind::Pointer(Space::Constant), Some(Argument::Buffer(buffer))) => {
                check(buffer.upgrade().map_or(0, |memory| memory.size()), limit, "bytes for a constant buffer")
            }
            _ => Ok(()),
        })
    }

    pub(super) fn check_private_memory(&self, local: [usize; 3]) -> Result<()> {
        let (size, each) = (local.iter().product::<usize>(), self.private_memory_size());
        ensure!(
            each.saturating_mul(size) <= MAX_PRIVATE_MEMORY_PER_GROUP,
            OutOfResources,
            "{size} work-items with {each} bytes of private memory each exceed {MAX_PRIVATE_MEMORY_PER_GROUP} per work-group"
        );
        Ok(())
    }
}
