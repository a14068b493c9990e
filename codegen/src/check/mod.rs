//! Checked runs: rewrites a kernel, before any optimisation can erase a fault, into one that watches itself.
//!
//! A pointer in the rewritten kernel is not an address. It holds the number of its object and an offset, so its origin
//! follows it through calls, memory and integers at no cost. Each access looks its object up, and is skipped unless it
//! fits. What is rare or needs a history goes to a [`Monitor`], which the runtime supplies.

mod access;
mod calls;
mod entry;
mod lookup;
mod members;
mod monitor;
mod operations;
mod plan;
mod poison;
mod probe;
mod site;
mod translate;
mod trips;

use ferrocl_ir::{Function, Kernel, Module, Space};

pub use calls::CallFrame;
pub use monitor::{Extent, Monitor, State, Watch, named_object, pointer_to};
pub use plan::{Home, Object, Usage};
pub use site::{Access, Mode, Purpose, Site, SiteKind, Texel};

use crate::abi::Variant;
use crate::error::Error;
use crate::jit::{self, Executable};
use crate::target::Cpu;
use calls::Contexts;
use plan::Plan;
use site::Sites;

/// What the rewritten kernel looks for. Whatever is chosen, it stays within its objects.
#[derive(Clone, Copy, Debug, Default)]
pub struct Probes {
    /// Accesses must be aligned, and those to images in range.
    pub bounds: bool,
    /// Accesses to an object whose [`Extent`] asks for it go to the monitor.
    pub accesses: bool,
    /// The monitor learns whose turn it is, and who reaches which barrier.
    pub turns: bool,
    /// With that, it learns what else a group must do alike.
    pub convergence: bool,
    /// Values and memory carry marks that say which bits were never written.
    pub unwritten: bool,
    pub arithmetic: bool,
    /// The monitor learns of each block that has run, and of the way that it was left.
    pub coverage: bool,
    /// Loops ask the monitor now and then whether to stop.
    pub polls: bool,
}

/// A rewritten kernel. It takes the original's arguments, with [`pointer_to`] an object in place of each buffer and
/// `local` size, and then the addresses of a [`Watch`] and of one [`Extent`] for each object.
pub struct Instrumented {
    module: Module,
    kernel: Kernel,
    contexts: Contexts,
    /// What the monitor's calls name by index. Loops come after the loops around them.
    pub sites: Vec<Site>,
    pub objects: Vec<Object>,
    /// What may be done to memory that is no object but that an address leads to, if anything may.
    pub foreign_usage: Option<Usage>,
    /// A work-item's private objects take this much of its frame. Their marks follow.
    pub frame_bytes: u64,
    /// The most bytes that are accessed at once.
    pub largest_access: u64,
}

impl Instrumented {
    /// Rewrites one of a linked module's kernels.
    pub fn new(module: &Module, kernel: usize, probes: Probes) -> Result<Self, Error> {
        let mut module = module.extract_kernel(kernel);
        let original = module.kernels.remove(0);
        let plan = Plan::new(&mut module, &original, probes)?;
        let mut sites = Sites::new(plan.objects.len());
        let entry = entry::build(&module, &original, &plan, &mut sites);
        for body in &plan.bodies {
            module.functions[body.copy] = translate::function(body, &module, &original, &plan, &mut sites);
        }
        let kernel = entry::declare(original, module.functions.push(entry));
        let Plan { mut objects, frame_bytes, contexts, .. } = plan;
        sites.add_usage_to(&mut objects);
        let foreign = [Space::Global, Space::Constant].into_iter().filter_map(|space| sites.indirect_usage(space));
        let (foreign_usage, largest_access) = (foreign.reduce(Usage::and), sites.largest_access);
        Ok(Self { module, kernel, contexts, objects, foreign_usage, frame_bytes, largest_access, sites: sites.list })
    }

    /// The original function that a site is in.
    pub fn function_of(&self, site: &Site) -> &Function {
        &self.module.functions[site.origin.function]
    }

    /// The calls that have led to a site, from its own function out to the kernel. `context` is that of the [`State`].
    pub fn calls_to(&self, site: usize, context: Option<u32>) -> Vec<CallFrame<'_>> {
        let Site { origin, span, .. } = self.sites[site];
        self.contexts.chain(&self.module, (origin, span), context)
    }

    /// The code runs one work-item at a time, or one sub-group if it has to do with those, in the order of their linear
    /// local ids. It cannot be interpreted.
    pub fn compile(&self, variant: &Variant, cpu: Cpu) -> Result<Executable, Error> {
        jit::compile(&self.module, &self.kernel, &variant.checked(), cpu, None)
    }
}
