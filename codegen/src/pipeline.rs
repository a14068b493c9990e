//! From a kernel to the functions that a back end turns into code, top to bottom.

use ferrocl_ir::{Function, Kernel, Module};

use crate::analysis::spin::may_spin;
use crate::call_graph::CallGraph;
use crate::callees::Callees;
use crate::globals::Globals;
use crate::group::private::{PrivateBlock, PrivateMemory};
use crate::group::region::Region;
use crate::group::{Bundles, barriers, driver, march, sub_groups};
use crate::lower::{self, Linker};
use crate::optimise::{self, Facts, addresses, divide, hoist, scalarise, simplify, trips, unrotate, walk};
use crate::vectorise::width::{self, Registers};
use crate::{Cpu, Error, Unbundled, Variant};

pub struct Lowered {
    /// The work-group function, then those that stay out of line.
    pub functions: Vec<Function>,
    /// The code finds the address of each function after the first here, once that is filled in.
    pub table: Vec<usize>,
    pub plan: Plan,
}

/// How the work-group function runs its work-items.
pub struct Plan {
    pub bundles: Bundles,
    pub unbundled: Option<Unbundled>,
    pub private: PrivateMemory,
    pub item_cost: Option<u64>,
}

/// `inspect` sees the work-group function while it still has the source's atomics and calls.
pub fn run(
    module: &Module,
    kernel: &Kernel,
    graph: &CallGraph,
    globals: &Globals,
    variant: &Variant,
    cpu: Cpu,
    inspect: impl FnOnce(&Function, u16),
) -> Result<Lowered, Error> {
    let facts = Facts { module, bounds: variant.bounds(), pointees: None };
    let callees = Callees::prepare(graph, variant, cpu, facts);
    let pointees = variant.pointees(kernel);
    let (general, facts) = (facts, Facts { pointees: Some(&pointees), ..facts });
    let mut item = callees.body(kernel.function).clone();
    if variant.specialise_arguments(&mut item) {
        callees.optimise(&mut item);
    }
    let item_cost = trips::bounded_cost(&mut item, facts.bounds);

    let width = bundle(&mut item, &callees, variant, Registers::of(variant.tier, cpu), facts);
    let bundles = Bundles::new(variant, width.unwrap_or(1));
    if bundles.is_flat {
        sub_groups::derive_ids(&mut item, bundles);
        simplify::run(&mut item, facts);
    }
    let mut private = PrivateBlock::place_slots(&mut item, bundles.width);
    if variant.is_hot() {
        divide::run(&mut item, facts.bounds);
        addresses::run(&mut item, facts);
        simplify::run(&mut item, facts);
        facts.verify(&item, "narrowing addresses");
    }

    let mut whole = Region::whole(item);
    if variant.sub_groups.is_some() {
        sub_groups::vectorise(&mut whole, &mut private, bundles, variant.is_hot(), facts);
    }
    let mut regions = barriers::split(whole, &mut private, facts);
    for region in &mut regions {
        if variant.sub_groups.is_none() {
            region.vectorise(bundles, variant.is_hot(), facts);
        }
        region.take_queries_as_inputs();
    }
    let private = private.finish(regions.len() > 1)?;
    let (mut work_group, context) = driver::build(kernel, module, &regions, bundles, private, globals);
    let facts = general;
    optimise::basic(&mut work_group, facts);
    inspect(&work_group, bundles.width);

    let table = vec![0; graph.order.len()];
    let mut linker = Linker { globals, table: table.as_ptr().expose_provenance(), called: Vec::new() };
    linker.lower(&mut work_group, Some(context));
    let mut functions = vec![work_group];
    while let Some(&callee) = linker.called.get(functions.len() - 1) {
        let mut function = lower::out_of_line(callees.body(callee));
        callees.expand_lanewise(&mut function, true);
        linker.lower(&mut function, None);
        optimise::basic(&mut function, facts);
        functions.push(function);
    }
    for function in &mut functions {
        if variant.is_hot() {
            hoist::run(function);
            simplify::run(function, facts);
            walk::run(function);
            simplify::run(function, facts);
        }
        facts.verify(function, "lowering");
    }
    Ok(Lowered { functions, table, plan: Plan { bundles, unbundled: width.err(), private, item_cost } })
}

/// Decides how many work-items share a bundle, and leaves the kernel with its own vectors split or whole to suit.
fn bundle(
    item: &mut Function,
    callees: &Callees,
    variant: &Variant,
    registers: Registers,
    facts: Facts,
) -> Result<u16, Unbundled> {
    if let Some(sub_groups) = variant.sub_groups {
        if callees.expand_lanewise(item, false) {
            callees.optimise(item);
        }
        scalarise::run(item);
        simplify::run(item, facts);
        return Ok(sub_groups.size);
    }
    if !callees.is_flat() {
        return Err(if variant.is_hot() { Unbundled::TooLarge } else { Unbundled::Tier });
    }
    let obstacle = match may_spin(item) {
        true => Some(Unbundled::MayWait),
        false => width::has_wide_vectors(item, registers).then_some(Unbundled::WideVectors),
    };
    if callees.expand_lanewise(item, obstacle.is_some()) {
        callees.optimise(item);
    }
    if obstacle != Some(Unbundled::MayWait) {
        if unrotate::run(item) {
            simplify::run(item, facts);
        }
        hoist::run(item);
        march::run(item, facts);
        simplify::run(item, facts);
    }
    obstacle.map_or(Ok(()), Err)?;

    let mut split = item.clone();
    scalarise::run(&mut split);
    simplify::run(&mut split, facts);
    match width::choose(&split, variant, registers, facts) {
        1 => Err(Unbundled::Slower),
        width => {
            *item = split;
            Ok(width)
        }
    }
}
