//! What is decided about a launch before it runs: its groups, its code and its threads.

use std::sync::Arc;

use ferrocl_codegen::{self as codegen, Argument, Reshape, Variant};

use super::forecast::Outlook;
use super::{NdRange, SMALL_FRAME};
use crate::config::Tier;
use crate::error::{Result, error};
use crate::jit::{Selection, Share, Upgrade};
use crate::object::{Device, Kernel, Plans};
use crate::sched::{Demand, WORKER_STACK_SIZE};

/// It holds for every launch with the same device, arguments and range, for as long as it [is current](Self::is_current).
pub(super) struct Setup {
    pub kernel: Kernel,
    pub range: codegen::NdRange,
    /// The size that the application gave, if it has been reshaped.
    pub flat_size: Option<u64>,
    pub groups: usize,
    /// The dimension in which its groups were made long.
    lane_dimension: usize,
    pub parameters: codegen::Launch,
    pub plans: Arc<Plans>,
    /// The one of them that `demand` allows for.
    pub first_plan: usize,
    pub upgrade: Option<Upgrade>,
    pub outlook: Outlook,
    /// The most that may work on it.
    pub threads: usize,
    /// Those of the queue's device, which need not be the program's.
    pub compute_units: usize,
    pub demand: Demand,
}

/// How a range has been cut into work-groups.
#[derive(Clone, Copy)]
pub(super) struct Grouping {
    pub range: codegen::NdRange,
    lane_dimension: usize,
    /// With the size that the application gave.
    pub reshape: Option<(Reshape, u64)>,
}

impl Kernel {
    pub(super) fn grouping(
        &self,
        device: &Device,
        range: &NdRange,
        given: Option<[usize; 3]>,
        bound: &[Argument],
    ) -> Result<Grouping> {
        // A short last group would have its own `get_local_size`, from which the kernel may make its id.
        if given.is_none_or(|local| range.global[0].is_multiple_of(local[0]))
            && let Some((reshape, rows)) = self.reshape(device, range, bound)
        {
            let local = self.fastest_local_size(device, rows.global_size.map(|size| size as usize));
            self.check_private_memory(local)?;
            return Ok(Grouping {
                range: codegen::NdRange { local_size: local.map(|size| size as u64), ..rows },
                lane_dimension: self.lane_dimension(),
                reshape: Some((reshape, range.global[0] as u64)),
            });
        }
        let (lane_dimension, local) = (self.lane_dimension(), self.running_local_size(device, range.global, given));
        self.check_private_memory(local)?;
        Ok(Grouping { range: range.in_groups_of(local, self.sub_group_size()), lane_dimension, reshape: None })
    }

    /// Tools see a launch as it was made, and so does the interpreter, which judges the other tiers.
    fn reshape(&self, device: &Device, range: &NdRange, bound: &[Argument]) -> Option<(Reshape, codegen::NdRange)> {
        let footprint = &self.entry().footprint;
        if !footprint.may_cut_rows()
            || device.is_watched()
            || self.program.is_debugged()
            || device.config().tier == Tier::Interpret
        {
            return None;
        }
        let flat = range.in_groups_of([1; 3], self.sub_group_size());
        Reshape::of(footprint, &flat, bound, self.variants().steady_ints.changed(), || self.cuts())
    }

    /// Compiles the kernel if it must. Gives nothing if the new code is faster on groups of another shape.
    pub(super) fn set_up(
        &self,
        device: &Device,
        Grouping { range, lane_dimension, reshape }: Grouping,
        bound: &[Argument],
        is_sequential: bool,
    ) -> Result<Option<Arc<Setup>>> {
        let (footprint, groups) = (&self.entry().footprint, range.group_count());
        let threads = if is_sequential { 1 } else { device.compute_units().min(groups as usize) };
        let buffer_bytes = bound.iter().filter_map(Argument::extent).map(|extent| extent.bytes as u64).sum();
        let [work_items, groups_each, buffer_bytes] =
            [range.global_size.iter().product(), groups, buffer_bytes].map(|all: u64| all / threads as u64);
        let outlook_on = |code: &_| Outlook::new(footprint, code, &range, bound, threads);
        let (reshape, flat_size) = reshape.unzip();
        let steady = self.steady_ints(bound);
        let Selection { plans, upgrade } = self.select(
            Share { work_items, groups: groups_each, buffer_bytes },
            |plans| Some(outlook_on(plans.best()).time(&plans.pace)? / groups),
            |tier| Variant::new(tier, footprint, &range, bound).reshaped(reshape).knowing(steady.clone()),
        )?;
        if self.lane_dimension() != lane_dimension {
            return Ok(None);
        }

        let (first_plan, code) = plans.numbered_best();
        let outlook = outlook_on(code);
        let demand = match code.frame_bytes() {
            ..=SMALL_FRAME if outlook.is_brief(&plans.pace) => Demand::Brief,
            ..=SMALL_FRAME if !device.is_partition() => Demand::Threads,
            frame if frame <= WORKER_STACK_SIZE / 2 => Demand::Workers,
            frame => return Err(error!(OutOfResources, "kernel `{}` needs {frame} bytes of stack", self.name())),
        };
        Ok(Some(Arc::new(Setup {
            kernel: self.clone(),
            range,
            flat_size,
            groups: groups as usize,
            lane_dimension,
            parameters: codegen::Launch::new(&range, bound),
            plans,
            first_plan,
            upgrade,
            outlook,
            threads,
            compute_units: device.compute_units(),
            demand,
        })))
    }
}

impl Setup {
    /// The best variant that has been compiled by now, and the launch's claim on a better one.
    pub fn current_plans(&self) -> (&Arc<Plans>, Option<&Upgrade>) {
        let Some(upgrade) = &self.upgrade else { return (&self.plans, None) };
        let (plans, is_final) = upgrade.newer_code(&self.kernel).unwrap_or((&self.plans, false));
        (plans, (!is_final).then_some(upgrade))
    }

    /// Whether nothing has been learnt since that would decide otherwise. While better code is wanted, each launch
    /// decides anew whether to wait for it, unless it is brief.
    pub fn is_current(&self) -> bool {
        let is_brief = self.demand == Demand::Brief;
        Arc::ptr_eq(self.current_plans().0, &self.plans)
            && (is_brief || self.upgrade.is_none())
            && self.plans.numbered_best().0 == self.first_plan
            && (self.plans.best().frame_bytes() > SMALL_FRAME || is_brief == self.outlook.is_brief(&self.plans.pace))
            && self.lane_dimension == self.kernel.lane_dimension()
    }
}
