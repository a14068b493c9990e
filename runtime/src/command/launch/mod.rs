//! Launching a kernel: turning its arguments and range into a command.
#![allow(unsafe_code)]

mod arena;
mod bind;
mod commit;
mod dispatch;
mod explain;
mod family;
mod forecast;
mod range;
mod repeat;
mod resources;
mod run;
mod setup;

pub use dispatch::Dispatch;
pub use range::NdRange;
pub use repeat::LastLaunch;

use super::Command;
use crate::error::Result;
use crate::object::{Arguments, Device, Kernel, Output, Shape};
use crate::sched::Demand;
use bind::{Bound, Buffers};
use family::Member;
use run::Launch;

/// The largest frame that runs on a thread of the application, whose stack may be tiny.
const SMALL_FRAME: usize = 24 << 10;

impl Kernel {
    /// Checks the launch, and compiles the kernel if it must.
    ///
    /// # Safety
    ///
    /// When the command runs, the kernel must stay within its memory, and nothing may race with its accesses.
    pub unsafe fn launch(&self, device: &Device, arguments: &Arguments, range: &NdRange) -> Result<Command> {
        // SAFETY: it is the same launch.
        unsafe {
            match self.enqueues() {
                true => self.launch_family(device, arguments, range),
                false => self.launch_as(None, device, arguments, range),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::launch`].
    unsafe fn launch_as(
        &self,
        member: Option<Member>,
        device: &Device,
        arguments: &Arguments,
        range: &NdRange,
    ) -> Result<Command> {
        Ok(self.prepare(member, device, arguments, range)?.map_or(Command::NOTHING, Command::new))
    }

    /// Gives nothing for a range without work-items.
    fn prepare(
        &self,
        member: Option<Member>,
        device: &Device,
        arguments: &Arguments,
        range: &NdRange,
    ) -> Result<Option<Launch>> {
        let (mut bound, mut buffers) = (Bound::new(), Buffers::new());
        self.bind(arguments, &mut bound, &mut buffers)?;
        let work_items = range.work_items()?;
        let given = range.local.or(self.implied_local_size());
        given.map_or(Ok(()), |local| self.check_local_size(range, local))?;
        if work_items == 0 {
            return Ok(None);
        }
        self.check_resources(arguments)?;
        let key = member.as_ref().map_or_else(|| device.next_key(), Member::key);
        let grouping = self.grouping(device, range, given, &bound)?;

        let local = grouping.range.local_size.map(|size| size as usize);
        let visible_local_size = given.or(self.entry().footprint.observes_groups.then_some(local));
        let shape = Shape { range: grouping.range, visible_local_size };
        let sanitizer = device.hooks().sanitizer.clone();
        let check = sanitizer.map(|sanitizer| sanitizer.check_launch(self, arguments, &bound, shape)).transpose()?;
        // No policy keeps a member of a shuffled family to one thread.
        let is_sequential = check.as_ref().is_some_and(|check| check.is_sequential())
            || member.is_some() && key.is_some()
            || self.program.is_debugged();
        let is_first = self.variants().count() == 0;
        let mut commits = if is_first { commit::start(device, &buffers, work_items) } else { Vec::new() };
        let Some(setup) = self.set_up(device, grouping, &bound, is_sequential)? else {
            return Ok(self.prepare(member, device, arguments, range)?.map(|launch| Launch { commits, ..launch }));
        };
        if setup.demand == Demand::Brief {
            // It must not come to need a worker, since all of them may be waiting for it.
            commits.clear();
        }
        Ok(Some(Launch {
            setup,
            key,
            output: Output::new(member.map(|member| Box::new(member) as _)),
            check,
            capture: device.hooks().recorder.as_ref().and_then(|recorder| recorder.choose(self, arguments, shape)),
            buffers,
            commits,
        }))
    }
}
