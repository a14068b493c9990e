//! Launching a kernel: turning its arguments and range into a command.
#![allow(unsafe_code)]

mod arena;
mod bind;
mod dispatch;
mod explain;
mod family;
mod forecast;
mod range;
mod resources;
mod run;

use ferrocl_codegen::{self as codegen, Argument, Variant};

pub use dispatch::Dispatch;
pub use range::NdRange;

use super::Command;
use crate::error::{Result, error};
use crate::jit::{Selection, Share};
use crate::object::{Arguments, Device, Kernel, Output, Plans, Shape};
use crate::sched::{Demand, WORKER_STACK_SIZE};
use bind::{Bound, Buffers};
use family::Member;
use forecast::Outlook;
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
        let (mut bound, mut buffers) = (Bound::new(), Buffers::new());
        self.bind(arguments, &mut bound, &mut buffers)?;
        let work_items = range.work_items()? as u64;
        let given = range.local.or(self.implied_local_size());
        given.map_or(Ok(()), |local| self.check_local_size(range, local))?;
        if work_items == 0 {
            return Ok(Command::NOTHING);
        }
        self.check_resources(arguments)?;
        let (footprint, key) =
            (&self.entry().footprint, member.as_ref().map_or_else(|| device.next_key(), Member::key));
        let (asked, dimension) = (range, self.lane_dimension());
        let local = self.running_local_size(device, range.global, given);
        self.check_private_memory(local)?;

        let range = range.in_groups_of(local, self.sub_group_size());
        let groups = range.group_count() as usize;
        let shape = Shape { range, visible_local_size: given.or(footprint.observes_groups.then_some(local)) };
        let sanitizer = device.hooks().sanitizer.clone();
        let check = sanitizer.map(|sanitizer| sanitizer.check_launch(self, arguments, &bound, shape)).transpose()?;
        // No policy keeps a member of a shuffled family to one thread.
        let is_sequential = check.as_ref().is_some_and(|check| check.is_sequential())
            || member.is_some() && key.is_some()
            || self.program.is_debugged();
        let threads = if is_sequential { 1 } else { device.compute_units().min(groups) };
        let buffer_bytes = bound.iter().filter_map(Argument::extent).map(|extent| extent.bytes as u64).sum();
        let [work_items, groups_each, buffer_bytes] =
            [work_items, groups as u64, buffer_bytes].map(|all| all / threads as u64);
        let outlook_on = |code: &_| Outlook::new(footprint, code, &range, &bound, threads);
        let share = Share { work_items, groups: groups_each, buffer_bytes };
        let time_on = |plans: &Plans| outlook_on(plans.best()).time(&plans.pace);
        let steady = self.steady_ints(&bound);
        let Selection { plans, upgrade } = self.select(
            share,
            |plans| Some(time_on(plans)? / groups as u64),
            |tier| Variant::new(tier, footprint, &range, &bound).knowing(steady.clone()),
        )?;
        if self.lane_dimension() != dimension {
            // The new code is faster on groups of another shape.
            // SAFETY: it is the same launch.
            return unsafe { self.launch_as(member, device, arguments, asked) };
        }
        let (first_plan, code) = plans.numbered_best();
        let outlook = outlook_on(code);
        let demand = match code.frame_bytes() {
            ..=SMALL_FRAME if outlook.is_brief(&plans.pace) => Demand::Brief,
            ..=SMALL_FRAME if !device.is_partition() => Demand::Threads,
            frame if frame <= WORKER_STACK_SIZE / 2 => Demand::Workers,
            frame => return Err(error!(OutOfResources, "kernel `{}` needs {frame} bytes of stack", self.name())),
        };
        Ok(Command::new(Launch {
            kernel: self.clone(),
            range,
            groups,
            lane_dimension: dimension,
            key,
            parameters: codegen::Launch::new(&range, &bound),
            plans,
            first_plan,
            upgrade,
            outlook,
            threads,
            compute_units: device.compute_units(),
            demand,
            output: Output::new(member.map(|member| Box::new(member) as _)),
            check,
            capture: device.hooks().recorder.as_ref().and_then(|recorder| recorder.choose(self, arguments, shape)),
            _buffers: buffers,
        }))
    }
}
