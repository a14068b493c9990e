//! Finds how a kernel's range could be cut up anew without its knowing.

use ferrocl_ir::{Kernel, Module};

use super::pipeline::Job;
use crate::abi::{Argument, Assumed, Cuts, Variant};
use crate::analysis::call_graph::{has_local_argument, observes_groups};
use crate::analysis::flat_ids;
use crate::analysis::points_to::Pointee;
use crate::analysis::spin::may_spin;
use crate::edit::loops::canonicalise;
use crate::error::Error;
use crate::inline::Inliner;
use crate::target::Cpu;

/// Whether the kernel uses what it learns of its group, or may wait for another. This takes a part of a compile, and is
/// exact where the [`Footprint`](crate::Footprint) counts every query and every atomic operation.
pub fn depends_on_groups(module: &Module, kernel: &Kernel, cpu: Cpu) -> Result<bool, Error> {
    let variant = Variant::general();
    let job = Job::new(module, kernel, &variant, cpu, None)?;
    // All that concerns groups is inlined.
    let item = Inliner::prepare(&job.graph, &variant, cpu, job.runner(None))?.take_kernel()?;
    let observes = item.instructions().any(|instruction| observes_groups(module, item.op(instruction)));
    // A wait that shows only where two arguments overlap is not looked for.
    let mut usual = Variant::general();
    usual.arguments = Assumed::all_of(&Argument::typical(kernel), &job.graph.nodes[kernel.function].footprint);
    Ok(observes || has_local_argument(&item) || may_spin(&item, Some(&Pointee::of(kernel, &usual))))
}

/// How the kernel cuts its id, if it could not tell a [reshaped](crate::Reshape) launch from its own. This takes a part of a
/// compile too.
pub fn cuts(module: &Module, kernel: &Kernel, cpu: Cpu) -> Result<Cuts, Error> {
    let variant = Variant::general();
    let job = Job::new(module, kernel, &variant, cpu, None)?;
    let mut item = Inliner::prepare(&job.graph, &variant, cpu, job.runner(None))?.take_kernel()?;
    let nest = canonicalise(&mut item);
    Ok(flat_ids::cuts(module, &item, &nest))
}
