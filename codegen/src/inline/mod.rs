//! Optimises a kernel's functions from the leaves up, inlining each into its callers as far as the tier can afford.

mod chains;

use cranelift_entity::SecondaryMap;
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

/// A hot kernel is inlined completely, and only then vectorised, unless that would add more instructions to one of its
/// functions, or to all of them together, than this.
const MAX_ADDED_TO_ONE: usize = 100_000;
const MAX_ADDED_TO_ALL: usize = 400_000;

/// Otherwise, functions up to these sizes are inlined.
const SMALL_WHEN_HOT: usize = 400;
const SMALL_WHEN_QUICK: usize = 24;

/// A larger function with one call is optimised only as part of its caller, or a chain of them would take quadratic
/// time.
const LARGE_WHEN_CALLED_ONCE: u64 = 1_000;

pub struct Inliner<'a> {
    graph: &'a CallGraph,
    variant: &'a Variant,
    registers: Registers,
    passes: Runner<'a>,
    bodies: SecondaryMap<FunctionId, Option<Function>>,
    /// The size up to which a function is inlined wherever it is called.
    small: usize,
    /// How many values have been inlined so far.
    added: usize,
}

impl<'a> Inliner<'a> {
    pub fn prepare(graph: &'a CallGraph, variant: &'a Variant, cpu: Cpu, passes: Runner<'a>) -> Result<Self, Error> {
        let small = match (variant.is_hot(), variant.is_checked) {
            (true, false) => usize::MAX,
            (true, true) => SMALL_WHEN_HOT,
            (false, _) => SMALL_WHEN_QUICK,
        };
        let mut inliner = Self {
            graph,
            variant,
            registers: Registers::of(variant.tier, cpu),
            passes,
            bodies: SecondaryMap::new(),
            small,
            added: 0,
        };
        for &id in &graph.order {
            let source = &passes.facts.module.functions[id];
            passes.make_room(source.values.len())?;
            let mut function = source.clone();
            passes.step("specialise", &mut function, |function| specialise::instructions(function, variant, cpu))?;
            passes.run(&mut function, &[REDUCIBLE])?;
            if !inliner.is_deferred(id) {
                inliner.inline(&mut function)?;
                inliner.optimise(&mut function)?;
            }
            inliner.bodies[id] = Some(function);
        }
        Ok(inliner)
    }

    /// The kernel's own function, told what the variant assumes of its arguments.
    pub fn take_kernel(&mut self) -> Result<Function, Error> {
        let mut kernel = self.bodies[self.graph.kernel()].take().expect("the kernel is taken once");
        if self.passes.step("specialise", &mut kernel, |kernel| specialise::arguments(kernel, self.variant))? {
            self.optimise(&mut kernel)?;
        }
        Ok(kernel)
    }

    /// Whether only functions that ask to be called still are.
    pub fn is_flat(&self) -> bool {
        self.small == usize::MAX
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
        let growth = self.growth(function);
        self.added += growth;
        if growth > MAX_ADDED_TO_ONE || self.added > MAX_ADDED_TO_ALL {
            self.small = self.small.min(SMALL_WHEN_HOT);
        }
        self.passes.make_room(self.growth(function))?;
        let expand = |builder: &mut Builder, call| match *builder.function.op(call) {
            Op::Call(callee) if !self.is_lanewise(builder.function, call, callee) => {
                let args = Args::from(builder.function.args(call));
                self.call(builder, callee, &args).map_or(Rewrite::Remove, Rewrite::Replace)
            }
            Op::Call(callee) if !self.is_flat() => Rewrite::Replace(self.call_each_lane(builder, call, callee)),
            _ => Rewrite::Keep,
        };
        self.passes.step("inline", function, |function| rewrite(function, expand))
    }

    /// How many values a function would gain from its callees, which are optimised by now.
    fn growth(&self, function: &Function) -> usize {
        let added = calls(function).filter(|&(_, callee)| self.should_inline(callee)).map(|(call, callee)| {
            let body = self.body(callee);
            body.values.len() * usize::from(function.ty(call).lanes / body.result.lanes)
        });
        added.sum()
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
            if keep_vectors && self.body(callee).slots.is_empty() && self.should_inline(callee) {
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
        if self.should_inline(callee) {
            return splice(builder, body, args);
        }
        Some(builder.emit(Op::Call(callee), args, body.result))
    }

    fn should_inline(&self, callee: FunctionId) -> bool {
        let (node, body) = (&self.graph.nodes[callee], self.body(callee));
        let is_small = || self.is_flat() || size(body, body.blocks.keys()) <= self.small;
        node.must_inline || body.inlining != Inlining::Never && (node.call_sites == 1 || is_small())
    }
}

/// Each call, with its callee.
fn calls(function: &Function) -> impl Iterator<Item = (Value, FunctionId)> + '_ {
    function.instructions().filter_map(|value| match *function.op(value) {
        Op::Call(callee) => Some((value, callee)),
        _ => None,
    })
}
