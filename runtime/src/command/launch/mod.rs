//! Launching a kernel: turning its arguments and range into a command.
#![allow(unsafe_code)]

mod arena;
mod bind;
mod explain;
mod range;
mod resources;
mod run;

use ferrocl_codegen::{self as codegen, Variant};

pub use range::NdRange;

use super::Command;
use crate::error::{Result, error};
use crate::jit::Selection;
use crate::object::{Arguments, Device, Kernel, Output};
use crate::sched::{Cursor, Demand, WORKER_STACK_SIZE};
use bind::Buffers;
use run::{Launch, Upgrade};

/// The largest frame that runs on a thread of the application, whose stack may be tiny.
const SMALL_FRAME: usize = 24 << 10;
/// A launch that provably runs no more instructions than this is over sooner than a worker could be woken.
const BRIEF_INSTRUCTIONS: u64 = 100_000;

impl Kernel {
    /// Checks the launch, and compiles the kernel if it must.
    ///
    /// # Safety
    ///
    /// When the command runs, the kernel must stay within its memory, and nothing may race with its accesses.
    pub unsafe fn launch(&self, device: &Device, arguments: &Arguments, range: &NdRange) -> Result<Command> {
        let mut buffers = Buffers::new();
        let bound = self.bind(arguments, &mut buffers)?;
        let work_items = range.work_items()? as u64;
        let given = range.local.or(self.implied_local_size());
        given.map_or(Ok(()), |local| self.check_local_size(range, local))?;
        if work_items == 0 {
            return Ok(Command::NOTHING);
        }
        self.check_resources(arguments)?;
        let (footprint, key) = (&self.entry().footprint, device.next_key());
        let local = self.running_local_size(device, range.global, given);
        self.check_private_memory(local)?;

        let range = range.in_groups_of(local, self.sub_group_size());
        let groups = range.group_count() as usize;
        let sanitizer = device.hooks().sanitizer.clone();
        let check = sanitizer.map(|sanitizer| sanitizer.check_launch(self, arguments, &bound, range)).transpose()?;
        let is_sequential = check.as_ref().is_some_and(|check| check.is_sequential());
        let threads = if is_sequential { 1 } else { device.compute_units().min(groups) };
        let Selection { code, upgrade } =
            self.select(work_items / threads as u64, |tier| Variant::new(tier, footprint, &range, &bound))?;
        let bundles = (groups as u64).saturating_mul(local.iter().product::<usize>().div_ceil(code.width()) as u64);
        let cost = code.item_cost().filter(|_| !footprint.calls_host).map(|cost| cost.saturating_mul(bundles));
        let is_brief = cost.is_some_and(|cost| cost <= BRIEF_INSTRUCTIONS);
        let demand = match code.frame_bytes() {
            ..=SMALL_FRAME if is_brief => Demand::Brief,
            ..=SMALL_FRAME => Demand::Threads(threads),
            frame if frame <= WORKER_STACK_SIZE / 2 => Demand::Workers(threads),
            frame => return Err(error!(OutOfResources, "kernel `{}` needs {frame} bytes of stack", self.name())),
        };
        Ok(Command::new(Launch {
            kernel: self.clone(),
            range,
            key,
            parameters: codegen::Launch::new(&range, &bound),
            code,
            upgrade: upgrade.map(Upgrade::to),
            cursor: Cursor::new(groups),
            threads: if is_brief { 1 } else { threads },
            demand,
            output: Output::default(),
            check,
            _buffers: buffers,
        }))
    }
}
