//! A launch that is to be enqueued many times. It is prepared once, and again only when that has become out of date.

use super::NdRange;
use crate::command::Command;
use crate::error::Result;
use crate::object::{Arguments, Device, Kernel};

pub struct Dispatch {
    kernel: Kernel,
    device: Device,
    arguments: Arguments,
    range: NdRange,
    prepared: Option<Command>,
}

impl Dispatch {
    /// Checks the launch, or only its range while an argument is missing.
    ///
    /// # Safety
    ///
    /// That of [`Kernel::launch`], each time that it runs.
    pub unsafe fn new(kernel: &Kernel, device: &Device, arguments: Arguments, range: NdRange) -> Result<Self> {
        let mut dispatch = Self { kernel: kernel.clone(), device: device.clone(), arguments, range, prepared: None };
        if dispatch.arguments.are_complete() {
            dispatch.command()?;
        } else {
            range.work_items()?;
            range.local.map_or(Ok(()), |local| kernel.check_local_size(&range, local))?;
        }
        Ok(dispatch)
    }

    pub fn arguments(&self) -> &Arguments {
        &self.arguments
    }

    pub fn range(&self) -> NdRange {
        self.range
    }

    /// The command for one more run, and whether other runs share it.
    pub(in crate::command) fn command(&mut self) -> Result<(Command, bool)> {
        if let Some(prepared) = self.prepared.as_ref().filter(|prepared| prepared.is_reusable()) {
            return Ok((prepared.clone(), true));
        }
        // SAFETY: the caller of `new` answers for every run.
        let fresh = unsafe { self.kernel.launch(&self.device, &self.arguments, &self.range) }?;
        self.prepared = fresh.is_reusable().then(|| fresh.clone());
        Ok((fresh, self.prepared.is_some()))
    }
}
