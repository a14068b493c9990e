//! Optimises a kernel's functions from the leaves up, inlining each into its callers as far as the tier can afford.
//!
//! A function is judged once it has been optimised and unrolled. It is inlined if it must be, if it has one call, if it
//! is small, or if the kernel is hot and all the copies that it would end up as are within the budget.

mod chains;

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Args, Builder, Function, FunctionId, Inlining, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::abi::Variant;
use crate::analysis::call_graph::CallGraph;
use crate::analysis::size;
use crate::edit::clone::{compact, splice};
use crate::edit::{Rewrite, rewrite};
use crate::error::Error;
use crate::optimise::{self, REDUCIBLE, Runner, specialise};
use crate::target::{Cpu, Registers};
use crate::vectorise;

/// Functions up to these sizes are inlined wherever they are called.
const SMALL_WHEN_HOT: usize = 400;
const SMALL_WHEN_QUICK: usize = 24;

/// How many instructions a hot kernel may gain by the copies of one larger function, and by those of all of them.
const MAX_REPEATED_OF_ONE: usize = 16_000;
const MAX_REPEATED_OF_ALL: usize = 64_000;

/// A kernel that is larger than this after inlining is not vectorised.
const LARGEST_BUNDLED: usize = 200_000;

/// A larger function with one call is optimised only as part of its caller, or a chain of them would take quadratic
/// time.
const LARGE_WHEN_CALLED_ONCE: u64 = 1_000;

/// What inlining has made of a kernel.
#[derive(Clone, Copy, PartialEq)]
pub enum Inlined {
    Flat,
    /// Most of its instructions are in functions that bundles would call.
    MostlyCalls,
    NotForBundles,
}

pub struct Inliner<'a> {
    graph: &'a CallGraph,
    variant: &'a Variant,
    registers: Registers,
    passes: Runner<'a>,
    bodies: SecondaryMap<FunctionId, Option<Function>>,
    inlined: EntitySet<FunctionId>,
    /// How many more instructions may be repeated.
    budget: usize,
}

impl<'a> Inliner<'a> {
    pub fn prepare(graph: &'a CallGraph, variant: &'a Variant, cpu: Cpu, passes: Runner<'a>) -> Result<Self, Error> {
        let (registers, module) = (Registers::of(variant.tier, cpu), passes.facts.module);
        let (bodies, inlined) = (SecondaryMap::new(), EntitySet::new());
        let mut inliner = Self { graph, variant, registers, passes, bodies, inlined, budget: MAX_REPEATED_OF_ALL };
        let copies = graph.copies(module);
        for &id in &graph.order {
            passes.make_room(module.functions[id].values.len())?;
            let mut function = module.functions[id].clone();
            passes.step("specialise", &mut function, |function| specialise::instructions(function, variant, cpu))?;
            passes.run(&mut function, &[REDUCIBLE])?;
            if !inliner.is_deferred(id) {
                inliner.inline(&mut function)?;
                inliner.optimise(&mut function)?;
            }
            inliner.judge(id, &function, copies[id]);
            inliner.bodies[id] = Some(function);
        }
        Ok(inliner)
    }

    /// Decides whether a function's calls are inlined.
    fn judge(&mut self, id: FunctionId, body: &Function, copies: usize) {
        let node = &self.graph.nodes[id];
        let is_inlined = match body.inlining {
            _ if node.must_inline => true,
            Inlining::Never => false,
            _ => node.call_sites <= 1 || self.affords(body, copies),
        };
        self.inlined.extend(is_inlined.then_some(id));
    }

    /// Takes what a large function's copies cost from the budget.
    fn affords(&mut self, body: &Function, copies: usize) -> bool {
        let size = self.expanded_size(body);
        if size <= if self.variant.is_hot() { SMALL_WHEN_HOT } else { SMALL_WHEN_QUICK } {
            return true;
        }
        let repeated = size.saturating_mul(copies - 1);
        let fits =
            (self.may_bundle() || self.may_learn_formats(body)) && repeated <= self.budget.min(MAX_REPEATED_OF_ONE);
        self.budget -= if fits { repeated } else { 0 };
        fits
    }

    /// The kernel's own function, told what the variant assumes of its arguments.
    pub fn take_kernel(&mut self) -> Result<Function, Error> {
        let mut kernel = self.bodies[self.graph.kernel()].take().expect("the kernel is taken once");
        if self.passes.step("specialise", &mut kernel, |kernel| specialise::arguments(kernel, self.variant))? {
            self.optimise(&mut kernel)?;
        }
        Ok(kernel)
    }

    fn may_bundle(&self) -> bool {
        self.variant.is_hot() && !self.variant.is_checked
    }

    /// The library's functions for images shrink to a fraction once they are inlined, and so know their formats.
    fn may_learn_formats(&self, body: &Function) -> bool {
        self.variant.is_hot() && body.span.line == 0 && self.variant.arguments.iter().any(|it| it.bits.is_some())
    }

    pub fn outcome(&self, kernel: &Function) -> Inlined {
        let own = self.expanded_size(kernel);
        let called = kernel.callees().filter(|&callee| self.is_called_by_bundles(callee));
        let in_calls =
            called.map(|callee| self.graph.nodes[callee].footprint.instructions).fold(0, u64::saturating_add);
        match own {
            _ if !self.may_bundle() || own > LARGEST_BUNDLED => Inlined::NotForBundles,
            _ if in_calls > own as u64 => Inlined::MostlyCalls,
            _ => Inlined::Flat,
        }
    }

    /// Whether bundles are to call a function for all their lanes at once. The library keeps its rare cases out of
    /// line, and those are not worth the time that vectorising takes.
    pub fn is_called_by_bundles(&self, id: FunctionId) -> bool {
        let body = self.body(id);
        self.may_bundle() && !self.inlined.contains(id) && !(body.inlining == Inlining::Never && body.span.line == 0)
    }

    pub fn body(&self, id: FunctionId) -> &Function {
        self.bodies[id].as_ref().expect("callees are prepared before their callers")
    }

    fn optimise(&self, function: &mut Function) -> Result<(), Error> {
        optimise::thorough(function, self.passes)?;
        if self.variant.is_hot() {
            compact(function);
        }
        Ok(())
    }

    fn is_deferred(&self, id: FunctionId) -> bool {
        let node = &self.graph.nodes[id];
        let may_inline = node.must_inline || self.passes.facts.module.functions[id].inlining != Inlining::Never;
        may_inline && node.call_sites == 1 && node.footprint.instructions > LARGE_WHEN_CALLED_ONCE
    }

    /// Calls for each lane of a vector are left for [`Self::expand_lanewise`], unless the choice is already made.
    fn inline(&mut self, function: &mut Function) -> Result<(), Error> {
        if function.callees().next().is_none() {
            return Ok(());
        }
        let deferred = |callee| self.is_deferred(callee).then(|| self.body(callee));
        self.passes.step("inline", function, |function| chains::splice_all(function, deferred, self.passes))??;
        self.passes.make_room(self.growth(function))?;
        let expand = |builder: &mut Builder, call| match *builder.function.op(call) {
            Op::Call(callee) if !self.is_lanewise(builder.function, call, callee) => {
                let args = Args::from(builder.function.args(call));
                self.call(builder, callee, &args).map_or(Rewrite::Remove, Rewrite::Replace)
            }
            Op::Call(callee) if !self.may_bundle() => Rewrite::Replace(self.call_each_lane(builder, call, callee)),
            _ => Rewrite::Keep,
        };
        self.passes.step("inline", function, |function| rewrite(function, expand))
    }

    /// How many values a function would gain from its callees, which are optimised by now.
    fn growth(&self, function: &Function) -> usize {
        let added = calls(function).filter(|&(_, callee)| self.inlined.contains(callee)).map(|(call, callee)| {
            let body = self.body(callee);
            body.values.len() * usize::from(function.ty(call).lanes / body.result.lanes)
        });
        added.sum()
    }

    fn expanded_size(&self, function: &Function) -> usize {
        size(function, function.blocks.keys()) + self.growth(function)
    }

    /// Expands calls for each lane of a vector: into the callee on whole vectors if those are kept, or else lane by
    /// lane.
    pub fn expand_lanewise(&self, function: &mut Function, keep_vectors: bool) -> Result<(), Error> {
        let lanewise =
            Vec::from_iter(calls(function).filter(|&(call, callee)| self.is_lanewise(function, call, callee)));
        if lanewise.is_empty() {
            return Ok(());
        }
        self.passes.make_room(self.growth(function))?;
        let mut widened = FxHashMap::default();
        for (call, callee) in lanewise {
            if keep_vectors && self.body(callee).slots.is_empty() && self.inlined.contains(callee) {
                widened.insert(call, self.on_whole_vectors(function, call, callee)?);
            }
        }
        let expand = |builder: &mut Builder, call| match (builder.function.op(call), widened.get(&call)) {
            (_, Some(body)) => {
                let args = Args::from(builder.function.args(call));
                splice(builder, body, &args).map_or(Rewrite::Remove, Rewrite::Replace)
            }
            (&Op::Call(callee), _) if self.is_lanewise(builder.function, call, callee) => {
                Rewrite::Replace(self.call_each_lane(builder, call, callee))
            }
            _ => Rewrite::Keep,
        };
        self.passes.step("inline", function, |function| rewrite(function, expand))?;
        self.optimise(function)
    }

    fn on_whole_vectors(&self, caller: &Function, call: Value, callee: FunctionId) -> Result<Function, Error> {
        let args: Vec<Type> = caller.args(call).iter().map(|&arg| caller.ty(arg)).collect();
        let mut body = self.body(callee).clone();
        self.expand_lanewise(&mut body, false)?;
        vectorise::across_lanes(&mut body, &args, caller.ty(call).lanes, self.registers, self.passes)?;
        Ok(body)
    }

    fn is_lanewise(&self, function: &Function, call: Value, callee: FunctionId) -> bool {
        function.ty(call) != self.body(callee).result
    }

    fn call_each_lane(&self, builder: &mut Builder, call: Value, callee: FunctionId) -> Value {
        let args = Args::from(builder.function.args(call));
        let results = (0..builder.ty(call).lanes).filter_map(|lane| {
            let args: Args = args.iter().map(|&arg| builder.extract(arg, lane)).collect();
            self.call(builder, callee, &args)
        });
        let results: Vec<Value> = results.collect();
        builder.build(&results)
    }

    fn call(&self, builder: &mut Builder, callee: FunctionId, args: &[Value]) -> Option<Value> {
        let body = self.body(callee);
        if self.inlined.contains(callee) {
            return splice(builder, body, args);
        }
        Some(builder.emit(Op::Call(callee), args, body.result))
    }
}

/// Each call, with its callee.
fn calls(function: &Function) -> impl Iterator<Item = (Value, FunctionId)> + '_ {
    function.instructions().filter_map(|value| match *function.op(value) {
        Op::Call(callee) => Some((value, callee)),
        _ => None,
    })
}
