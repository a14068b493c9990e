//! From a kernel to code that runs its work-groups, top to bottom.

use ferrocl_ir::{Function, Kernel, Module};

use crate::backend::{self, Backend, Code};
use crate::call_graph::CallGraph;
use crate::callees::Callees;
use crate::code_memory::CodeMemory;
use crate::executable::{Executable, Native};
use crate::globals::Globals;
use crate::group::private::PrivateBlock;
use crate::group::{self, Bundles};
use crate::interpret::Interpreted;
use crate::lower::{self, Linker};
use crate::optimise::{self, Facts, addresses, divide, hoist, scalarise, simplify};
use crate::vectorise::width::{self, Registers};
use crate::{Cpu, Error, Tier, Variant};

/// Compiles one kernel of a linked module.
pub fn compile(module: &Module, kernel: &Kernel, variant: &Variant, cpu: Cpu) -> Result<Executable, Error> {
    let graph = CallGraph::new(module, kernel)?;
    let globals = Globals::place(module, &graph)?;
    let backend = match variant.tier {
        Tier::Interpret => return Ok(Executable::interpreted(Interpreted::new(module, kernel, cpu), globals)),
        Tier::Quick => Backend::Quick,
        Tier::Vector => Backend::Vector,
        Tier::Wide => Backend::Wide,
    };
    let facts = Facts { module, bounds: variant.bounds() };
    let callees = Callees::prepare(&graph, variant, cpu, facts);

    let mut item = callees.body(kernel.function).clone();
    if variant.specialise_arguments(&mut item) {
        callees.optimise(&mut item);
    }
    if variant.is_hot() {
        hoist::run(&mut item);
        group::march::run(&mut item, facts.bounds);
        simplify::run(&mut item, facts);
    }
    let width = choose_width(&mut item, &callees, variant, Registers::of(backend, cpu), facts);
    let bundles = Bundles::new(variant, width);
    let item_cost = optimise::trips::bounded_cost(&mut item, facts.bounds);

    let mut private = PrivateBlock::place_slots(&mut item, width);
    if variant.is_hot() {
        speed_up_integers(&mut item, variant, facts);
    }
    let mut regions = group::barriers::split(item, &mut private, facts);
    for region in &mut regions {
        region.vectorise(bundles, variant.is_hot(), facts);
    }
    let private = private.finish(regions.len() > 1)?;
    let (mut work_group, context) = group::driver::build(kernel, module, &regions, bundles, private, &globals);
    optimise::basic(&mut work_group, facts);

    // Compiling a function may find more to compile, and their addresses are known only at the end.
    let mut table = vec![0; graph.order.len()].into_boxed_slice();
    let mut linker = Linker { globals: &globals, table: table.as_ptr().expose_provenance(), called: Vec::new() };
    linker.lower(&mut work_group, Some(context));
    let mut codes = vec![emit(work_group, variant, backend, cpu, facts)?];
    while let Some(&callee) = linker.called.get(codes.len() - 1) {
        let mut function = lower::out_of_line(callees.body(callee));
        callees.expand_lanewise(&mut function, true);
        linker.lower(&mut function, None);
        optimise::basic(&mut function, facts);
        codes.push(emit(function, variant, backend, cpu, facts)?);
    }
    let code = CodeMemory::new(&codes)?;
    for (entry, index) in table.iter_mut().zip(1..codes.len()) {
        *entry = code.address(index);
    }
    let frame_bytes = codes.iter().map(|code| code.frame_bytes).sum();
    Ok(Executable::native(Native { code, _table: table, frame_bytes, bundles, private, item_cost }, globals))
}

/// Decides how many work-items share a bundle, and leaves the kernel with its vectors whole or split to suit.
fn choose_width(item: &mut Function, callees: &Callees, variant: &Variant, registers: Registers, facts: Facts) -> u16 {
    if !callees.is_flat() {
        return 1;
    }
    let may_bundle = width::may_bundle(item, registers);
    if callees.expand_lanewise(item, !may_bundle) {
        callees.optimise(item);
    }
    if !may_bundle {
        return 1;
    }
    let mut split = item.clone();
    scalarise::run(&mut split);
    simplify::run(&mut split, facts);
    let width = width::choose(&split, variant, registers, facts);
    if width > 1 {
        *item = split;
    }
    width
}

fn speed_up_integers(function: &mut Function, variant: &Variant, facts: Facts) {
    divide::run(function, facts.bounds);
    addresses::run(function, variant.small_buffers);
    simplify::run(function, facts);
    facts.verify(function, "narrowing addresses");
}

fn emit(mut function: Function, variant: &Variant, backend: Backend, cpu: Cpu, facts: Facts) -> Result<Code, Error> {
    if variant.is_hot() {
        simplify::run(&mut function, facts);
        hoist::run(&mut function);
        simplify::run(&mut function, facts);
    }
    facts.verify(&function, "lowering");
    if std::env::var_os("FERROCL_DUMP").is_some() {
        eprintln!("{function}");
    }
    Ok(backend::compile(function, backend, cpu)?)
}
