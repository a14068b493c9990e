//! A launch that repeats the one before, as those of an iteration often do, takes over what was decided for that.

use std::sync::Arc;

use super::NdRange;
use super::bind::{Bound, Buffers};
use super::run::Launch;
use super::setup::Setup;
use crate::command::Command;
use crate::error::Result;
use crate::object::{Arguments, Device, DeviceIdentity, Kernel, Output};

/// It belongs to one [`Arguments`], and keeps none of their memory alive.
#[derive(Default)]
pub struct LastLaunch(Option<Last>);

struct Last {
    device: DeviceIdentity,
    changes: u64,
    range: NdRange,
    setup: Arc<Setup>,
}

impl Kernel {
    /// The same as [`Self::launch`], but quicker if nothing has changed since `last`.
    ///
    /// # Safety
    ///
    /// As for that. `last` has been used only with these arguments, and on each device with only one kernel.
    pub unsafe fn launch_again(
        &self,
        last: &mut LastLaunch,
        device: &Device,
        arguments: &Arguments,
        range: &NdRange,
    ) -> Result<Command> {
        let is_repeated = |last: &&Last| {
            last.changes == arguments.changes
                && last.range == *range
                && device.is(&last.device)
                && last.setup.is_current()
        };
        if let Some(Last { setup, .. }) = last.0.as_ref().filter(is_repeated) {
            let mut buffers = Buffers::new();
            self.bind(arguments, &mut Bound::new(), &mut buffers)?;
            let (setup, output, commits) = (setup.clone(), Output::new(None), Vec::new());
            return Ok(Command::new(Launch { setup, key: None, output, check: None, capture: None, buffers, commits }));
        }

        // An address may lie in another allocation by the next launch.
        if device.is_watched() || self.enqueues() || arguments.have_addresses() {
            // SAFETY: it is the same launch.
            return unsafe { self.launch(device, arguments, range) };
        }
        let Some(launch) = self.prepare(None, device, arguments, range)? else { return Ok(Command::NOTHING) };
        let (device, changes, setup) = (device.identity(), arguments.changes, launch.setup.clone());
        last.0 = Some(Last { device, changes, range: *range, setup });
        Ok(Command::new(launch))
    }
}
