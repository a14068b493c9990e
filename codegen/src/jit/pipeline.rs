//! From a kernel to the functions that a back end turns into code, top to bottom.

use ferrocl_ir::{Function, Headroom, Kernel, Module};

use super::lower::{self, Linker};
use super::plan::{self, Unbundled};
use crate::abi::{Globals, Variant};
use crate::analysis::bounds::Bounds;
use crate::analysis::call_graph::CallGraph;
use crate::analysis::points_to::Pointee;
use crate::analysis::trips::bounded_cost;
use crate::edit::loops::canonicalise;
use crate::error::Error;
use crate::group::private::{PrivateBlock, PrivateMemory};
use crate::group::region::Region;
use crate::group::{Bundles, GRID_STRIDE, barriers, driver, sub_groups};
use crate::inline::Inliner;
use crate::optimise::{
    self, ADDRESSES, DIVIDE, Effort, Facts, LICM, Observer, REDUCIBLE, Runner, SIMPLIFY, STRENGTH_REDUCE, UNROTATE,
};
use crate::target::{Cpu, Registers};

/// One kernel of a linked module, and what its code is for.
pub struct Job<'a> {
    pub module: &'a Module,
    pub kernel: &'a Kernel,
    pub variant: &'a Variant,
    pub cpu: Cpu,
    pub graph: CallGraph,
    pub globals: Globals,
    pub headroom: Headroom,
}

pub struct Lowered {
    /// The work-group function, then those that stay out of line.
    pub functions: Vec<Function>,
    /// The code finds the address of each function after the first here, once that is filled in.
    pub table: Vec<usize>,
    pub schedule: Schedule,
}

/// How the work-group function runs its work-items.
pub struct Schedule {
    pub bundles: Bundles,
    pub unbundled: Option<Unbundled>,
    pub private: PrivateMemory,
    pub item_cost: Option<u64>,
}

impl<'a> Job<'a> {
    pub fn new(module: &'a Module, kernel: &'a Kernel, variant: &'a Variant, cpu: Cpu) -> Result<Self, Error> {
        let graph = CallGraph::new(module, kernel)?;
        let globals = Globals::place(module, &graph.globals)?;
        Ok(Self { module, kernel, variant, cpu, graph, globals, headroom: Headroom::default() })
    }

    /// `inspect` is given the width, and the work-group function while it still has the source's atomics and calls.
    pub fn run(&self, observer: Option<Observer>, inspect: impl FnOnce(&Function, u16)) -> Result<Lowered, Error> {
        let Self { module, kernel, variant, cpu, ref graph, ref globals, .. } = *self;
        let (pointees, registers) = (Pointee::of(kernel, variant), Registers::of(variant.tier, cpu));
        let anywhere = self.runner(observer);
        let passes = anywhere.with_pointees(Some(&pointees));

        // One work-item.
        let mut inliner = Inliner::prepare(graph, variant, cpu, anywhere)?;
        let mut item = inliner.take_kernel()?;
        let item_cost = cost_of(&mut item, passes.facts.bounds);
        let obstacle = plan::obstacle(&item, variant, inliner.is_flat(), registers);
        inliner.expand_lanewise(&mut item, obstacle.is_some())?;
        passes.run(&mut item, &[UNROTATE, LICM, GRID_STRIDE])?;
        let width = if obstacle.is_some() { 1 } else { plan::choose(&mut item, variant, registers, passes)? };
        let bundles = Bundles::new(variant, width);
        sub_groups::derive_ids(&mut item, bundles, passes)?;
        let mut private = passes.step("private", &mut item, |item| PrivateBlock::place_slots(item, width))?;
        passes.run(&mut item, &[DIVIDE, ADDRESSES])?;

        // One bundle, from barrier to barrier.
        let regions = match variant.sub_groups {
            Some(_) => sub_groups::regions(Region::whole(item), &mut private, bundles, passes)?,
            None => {
                Region::all_vectorised(barriers::split(Region::whole(item), &mut private, passes)?, bundles, passes)?
            }
        };
        let private = private.finish(regions.len() > 1)?;

        // Whole work-groups.
        let values = regions.iter().map(|region| region.function.values.len()).sum();
        let drive = || driver::build(kernel, module, regions, bundles, private, globals);
        let (mut work_group, context) = anywhere.build("driver", values, drive)?;
        anywhere.run(&mut work_group, &[REDUCIBLE])?;
        optimise::basic(&mut work_group, anywhere)?;
        inspect(&work_group, width);
        let (mut functions, table) = self.link(work_group, context, &inliner, anywhere)?;
        for function in &mut functions {
            anywhere.run(function, &[SIMPLIFY.only_at(Effort::Hot), LICM, STRENGTH_REDUCE])?;
        }

        let unbundled = obstacle.or((width == 1).then_some(Unbundled::Slower));
        Ok(Lowered { functions, table, schedule: Schedule { bundles, unbundled, private, item_cost } })
    }

    fn runner<'r>(&'r self, observer: Option<Observer<'r>>) -> Runner<'r> {
        let effort = match self.variant {
            variant if !variant.is_hot() => Effort::Quick,
            variant if variant.is_checked || variant.sub_groups.is_some() => Effort::Hot,
            _ => Effort::Reshaping,
        };
        let facts = Facts { module: self.module, bounds: Bounds::of(self.variant), pointees: None };
        Runner { facts, effort, headroom: &self.headroom, observer }
    }

    /// Lowers the work-group function and all that it still calls. Gives those, and the table that they call through.
    fn link(
        &self,
        mut work_group: Function,
        context: driver::Context,
        inliner: &Inliner,
        passes: Runner,
    ) -> Result<(Vec<Function>, Vec<usize>), Error> {
        let table = vec![0; self.graph.order.len()];
        let mut linker =
            Linker { globals: &self.globals, table: table.as_ptr().expose_provenance(), called: Vec::new() };
        passes.step("lower", &mut work_group, |function| linker.lower(function, Some(context)))?;
        let mut functions = vec![work_group];
        while let Some(&callee) = linker.called.get(functions.len() - 1) {
            let mut function = lower::out_of_line(inliner.body(callee));
            inliner.expand_lanewise(&mut function, true)?;
            passes.step("lower", &mut function, |function| linker.lower(function, None))?;
            optimise::basic(&mut function, passes)?;
            functions.push(function);
        }
        Ok((functions, table))
    }
}

fn cost_of(item: &mut Function, bounds: Bounds) -> Option<u64> {
    let nest = canonicalise(item);
    bounded_cost(item, &nest, bounds)
}
