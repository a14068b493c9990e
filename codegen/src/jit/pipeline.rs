//! From a kernel to the functions that a back end turns into code, top to bottom.

use ferrocl_ir::{Function, Headroom, Kernel, Module, Op, Space};

use super::lower::{self, Linker};
use super::plan::{Choice, Outlook, Unbundled};
use crate::abi::{Form, Globals, Plan, SubGroups, Tactic, Variant};
use crate::analysis::bounds::Bounds;
use crate::analysis::call_graph::CallGraph;
use crate::analysis::loops::has_loops;
use crate::analysis::points_to::Pointee;
use crate::analysis::spin::{may_spin, may_spin_within_a_row, waiting_read};
use crate::analysis::trips::bounded_cost;
use crate::edit::loops::canonicalise;
use crate::error::Error;
use crate::group::calls::Callees;
use crate::group::private::{PrivateBlock, PrivateMemory};
use crate::group::region::Region;
use crate::group::sum_table::SumTable;
use crate::group::{Bundles, GRID_STRIDE, barriers, driver, flat_ids, sub_groups, sums, turns};
use crate::inline::Inliner;
use crate::optimise::{
    self, ADDRESSES, BRANCHLESS, CORRELATE, COUNT_TRIPS, DIVIDE, Effort, FORWARD, Facts, IF_CONVERT, LICM, LOAD_PRE,
    Observer, PROMOTE_MEMORY, REASSOCIATE, RECURRENCES, REDUCIBLE, Runner, SCALARISE, SCHEDULE, SHORT_CIRCUIT,
    SILENT_STORES, SIMPLIFY, SINK, STRENGTH_REDUCE, UNROLL_PARTLY, UNROTATE,
};
use crate::target::{Cpu, Registers};
use crate::vectorise::{self, Sources, unroll_rows};

/// One kernel of a linked module, and what its code is for.
pub struct Job<'a> {
    pub module: &'a Module,
    pub kernel: &'a Kernel,
    pub variant: &'a Variant,
    pub cpu: Cpu,
    /// The plan to follow as far as the kernel allows, if it is not to be chosen.
    pub plan: Option<Plan>,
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
    pub choice: Choice,
    pub bundles: Bundles,
    pub private: PrivateMemory,
    pub item_cost: Option<u64>,
}

impl<'a> Job<'a> {
    pub fn new(
        module: &'a Module,
        kernel: &'a Kernel,
        variant: &'a Variant,
        cpu: Cpu,
        plan: Option<Plan>,
    ) -> Result<Self, Error> {
        let graph = CallGraph::new(module, kernel)?;
        let globals = Globals::place(module, &graph.globals)?;
        Ok(Self { module, kernel, variant, cpu, plan, graph, globals, headroom: Headroom::default() })
    }

    /// `inspect` is given the number of a bundle's columns, and the work-group function while it still has the source's
    /// atomics and calls.
    pub fn run(&self, observer: Option<Observer>, inspect: impl FnOnce(&Function, u16)) -> Result<Lowered, Error> {
        let Self { module, kernel, variant, cpu, ref graph, ref globals, .. } = *self;
        let (pointees, registers) = (Pointee::of(kernel, variant), Registers::of(variant.tier, cpu));
        let anywhere = self.runner(observer);

        // One work-item.
        let mut inliner = Inliner::prepare(graph, variant, cpu, anywhere)?;
        let mut item = inliner.take_kernel()?;
        let item_cost = cost_of(&mut item, anywhere.facts.bounds);
        if let Some(reshape) = variant.reshape {
            if anywhere.step("flat_ids", &mut item, |item| flat_ids::drop_later_trips(item, reshape, variant))? {
                optimise::basic(&mut item, anywhere)?;
            }
            anywhere.step("flat_ids", &mut item, |item| flat_ids::run(item, reshape, variant))?;
            anywhere.run(&mut item, &[SIMPLIFY, IF_CONVERT])?;
        }
        let lockstep = variant.sub_groups.or(self.warps()?);
        let passes = anywhere.with_pointees(Some(&pointees)).keeping_order(lockstep.is_some());
        let outlook = Outlook::of(&item, variant, lockstep, inliner.outcome(&item), registers, self.plan, passes.facts);
        inliner.expand_lanewise(&mut item, outlook.keeps_vectors())?;
        sub_groups::derive_ids(&mut item, lockstep, variant.exact_local_size(), passes)?;
        passes.run(&mut item, &[UNROTATE, DIVIDE, ADDRESSES, CORRELATE, FORWARD])?;
        passes.run(&mut item, &[LICM, PROMOTE_MEMORY, RECURRENCES, GRID_STRIDE])?;
        if passes.run(&mut item, &[COUNT_TRIPS])? {
            passes.run(&mut item, &[DIVIDE])?;
        }
        let sum_type = sums::candidate_type(&item, anywhere.with_pointees(Some(&pointees)));
        let mut choice = outlook.choose(&mut item, variant, registers, passes)?;
        let bundles = Bundles::new(variant, choice.plan.tile, lockstep);
        let table = vec![0; (Callees::VERSIONS + 1) * graph.order.len()];
        let mut callees = self.callees(&item, choice.plan, &table, &inliner, anywhere)?;
        let mut private = suit_to_plan(&mut item, &mut callees, choice.plan, passes)?;

        // One bundle, from barrier to barrier.
        let regions = match lockstep {
            Some(_) => {
                sub_groups::regions(Region::whole(item), &mut private, &mut callees, bundles, registers, passes)?
            }
            None => {
                let regions = barriers::split(Region::whole(item), bundles.tile, &mut private, passes)?;
                follow_plan(regions, &mut choice, &mut callees, bundles, registers, passes)?
            }
        };
        let regions = regions.into_iter().map(|region| turns::split(region, &mut private, passes));
        let mut regions = regions.collect::<Result<Vec<_>, _>>()?;
        let sums = sum_type.map_or(Ok(None), |ty| sums::defer(&mut regions, ty, passes))?;
        let callees = callees.finish(registers, anywhere)?;
        let waits = regions.len() > 1 || regions[0].resumption.is_some();
        let private = private.finish(waits, if sums.is_some() { SumTable::BYTES } else { 0 })?;

        // Whole work-groups.
        let values = regions.iter().map(|region| region.function.values.len()).sum();
        let drive = || driver::build(kernel, module, regions, bundles, private, sums, globals);
        let (mut work_group, context) = anywhere.build("driver", values, drive)?;
        anywhere.run(&mut work_group, &[REDUCIBLE])?;
        optimise::basic(&mut work_group, anywhere)?;
        inspect(&work_group, bundles.tile.columns);
        let mut functions = self.link((work_group, context), callees, &table, &inliner, anywhere)?;
        for function in &mut functions {
            anywhere.run(function, &[SIMPLIFY.only_at(Effort::Hot), REASSOCIATE, LICM, STRENGTH_REDUCE])?;
            anywhere.run(function, &[SHORT_CIRCUIT, SINK, SCHEDULE])?;
        }

        Ok(Lowered { functions, table, schedule: Schedule { choice, bundles, private, item_cost } })
    }

    /// The warps in which a kernel without sub-groups runs, if it counts on a GPU's lockstep and cannot hang in it.
    /// That is judged on quick code that assumes nothing, so that every variant comes to the same answer.
    pub fn warps(&self) -> Result<Option<SubGroups>, Error> {
        let Some(warps) = self.variant.warps else { return Ok(None) };
        let (variant, mut passes) = (Variant::general(), Runner { effort: Effort::Quick, ..self.runner(None) });
        passes.facts.bounds = Bounds::of(&variant);
        let kernel = Inliner::prepare(&self.graph, &variant, self.cpu, passes)?.take_kernel()?;
        let is_local = |access| kernel.ty(kernel.args(access)[0]).space() == Some(Space::Local);
        let exchanges = kernel.instructions().any(|it| *kernel.op(it) == Op::Store { volatile: true } && is_local(it));
        let may_hang = if warps.straddle_rows { may_spin(&kernel, None) } else { may_spin_within_a_row(&kernel) };
        Ok((exchanges && !may_hang).then_some(warps))
    }

    pub fn runner<'r>(&'r self, observer: Option<Observer<'r>>) -> Runner<'r> {
        let effort = match self.variant {
            variant if variant.is_light => Effort::Light,
            variant if !variant.is_hot() => Effort::Quick,
            variant if variant.is_checked => Effort::Hot,
            _ => Effort::Reordering,
        };
        let (bounds, self_contained) = (Bounds::of(self.variant), &self.graph.self_contained);
        let facts = Facts { module: self.module, bounds, pointees: None, self_contained };
        Runner { facts, effort, headroom: &self.headroom, observer }
    }

    /// The functions that the bundles of a plan call for all their lanes at once.
    fn callees(
        &self,
        item: &Function,
        plan: Plan,
        table: &[usize],
        inliner: &Inliner,
        passes: Runner,
    ) -> Result<Callees, Error> {
        let mut callees = Callees::new(table.as_ptr().expose_provenance());
        callees.gather(item, &self.graph.order, |id| {
            if plan.form != Form::Lanes || plan.width() == 1 || !inliner.is_called_by_bundles(id) {
                return Ok(None);
            }
            let mut body = inliner.body(id).clone();
            inliner.expand_lanewise(&mut body, false)?;
            passes.run(&mut body, &[DIVIDE, SCALARISE])?;
            Ok(Some(body))
        })?;
        Ok(callees)
    }

    /// Lowers the work-group function, the `callees` that have the table's first entries, and all that those still call.
    fn link(
        &self,
        (mut work_group, context): (Function, driver::Context),
        callees: Vec<Function>,
        table: &[usize],
        inliner: &Inliner,
        passes: Runner,
    ) -> Result<Vec<Function>, Error> {
        let mut linker = Linker::new(&self.globals, table[callees.len()..].as_ptr().expose_provenance());
        passes.step("lower", &mut work_group, |function| linker.lower(function, Some(context)))?;
        let (mut functions, mut callees, mut wrapped) = (vec![work_group], callees.into_iter(), 0);
        loop {
            let mut function = match (callees.next(), linker.called.get(wrapped)) {
                (Some(function), _) => function,
                (None, Some(&callee)) => {
                    wrapped += 1;
                    let mut function = lower::out_of_line(inliner.body(callee));
                    inliner.expand_lanewise(&mut function, true)?;
                    function
                }
                (None, None) => return Ok(functions),
            };
            passes.step("lower", &mut function, |function| linker.lower(function, None))?;
            optimise::basic(&mut function, passes)?;
            functions.push(function);
        }
    }
}

/// Unrolls the loops along rows, and gives private memory its places.
fn suit_to_plan(item: &mut Function, callees: &mut Callees, plan: Plan, passes: Runner) -> Result<PrivateBlock, Error> {
    let unroll = |item: &mut Function| {
        unroll_rows::run(item, &Sources::before_placing_slots(item, plan.tile, passes.facts.bounds))
    };
    let is_unrolled =
        plan.form == Form::Lanes && passes.effort == Effort::Reordering && passes.step("unroll_rows", item, unroll)?;
    if is_unrolled {
        passes.run(item, &[SIMPLIFY])?;
    }
    let has_slots = !item.slots.is_empty();
    let private = passes.step("private", item, |item| callees.place_slots(item, plan))?;
    if is_unrolled || has_slots {
        passes.run(item, &[ADDRESSES, FORWARD])?;
    }
    Ok(private)
}

/// Makes each region the function of a bundle, or leaves it scalar and vectorises its loops. Notes which in the choice.
fn follow_plan(
    mut regions: Vec<Region>,
    choice: &mut Choice,
    callees: &mut Callees,
    bundles: Bundles,
    registers: Registers,
    passes: Runner,
) -> Result<Vec<Region>, Error> {
    let (plan, may_choose) = (choice.plan, choice.is_open && choice.plan.form == Form::Lanes && regions.len() > 1);
    for (index, region) in regions.iter_mut().enumerate() {
        passes.run(&mut region.function, &[LICM])?;
        let wait = waiting_read(&region.function, passes.facts.pointees);
        let must_be_scalar = plan.is_scalar_in(index) || region.has_too_many_entries_for_bundles() || wait.is_some();
        let is_estimated = may_choose && !must_be_scalar && !callees.are_called_by(&region.function);
        let dearest = is_estimated.then(|| region.obstacle(bundles.tile, registers, passes)).flatten();
        if !must_be_scalar && dearest.is_none() {
            passes.run(&mut region.function, &[SILENT_STORES])?;
            region.vectorise(bundles, plan.form, callees, registers, passes)?;
            continue;
        }
        region.replace_calls(callees, None, passes)?;
        if plan.width() > 1 {
            choice.leave_scalar(index, plan, must_be_scalar);
            choice.obstacles.extend(wait.zip(Some(Unbundled::MayWait)).or(dearest.zip(Some(Unbundled::Slower))));
        }
        if passes.effort == Effort::Reordering {
            speed_up_loops(&mut region.function, plan.tactic, registers, passes)?;
        }
        turns::mark(&mut region.function, bundles, passes)?;
    }
    Ok(regions)
}

/// For code that runs one work-item at a time.
fn speed_up_loops(item: &mut Function, tactic: Tactic, registers: Registers, passes: Runner) -> Result<(), Error> {
    vectorise::loops::run(item, registers, passes)?;
    if tactic != Tactic::Branchless {
        vectorise::skip_idle_trips::run(item, registers, passes)?;
    }
    passes.run(item, &[SILENT_STORES])?;
    if tactic == Tactic::Branchless {
        passes.run(item, &[SIMPLIFY, BRANCHLESS])?;
    }
    if has_loops(item) && passes.run(item, &[UNROLL_PARTLY, LOAD_PRE])? {
        passes.run(item, &[ADDRESSES, FORWARD])?;
    }
    Ok(())
}

fn cost_of(item: &mut Function, bounds: Bounds) -> Option<u64> {
    let nest = canonicalise(item);
    bounded_cost(item, &nest, bounds)
}
