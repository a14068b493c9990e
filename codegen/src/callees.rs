//! Optimises a kernel's functions from the leaves up, inlining each into its callers as far as the tier can afford.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Args, BinaryOp, Builder, Function, FunctionId, Inlining, Op, Value};

use crate::analysis::size;
use crate::call_graph::CallGraph;
use crate::edit::clone::{compact, splice};
use crate::edit::{Rewrite, rewrite};
use crate::optimise::{self, Facts};
use crate::{Cpu, Variant, vectorise};

/// A hot kernel up to this size, before optimisation, is inlined completely. Only then can it be vectorised.
const MOST_FLAT_INSTRUCTIONS: u64 = 400_000;

/// Otherwise, functions up to these sizes are inlined.
const SMALL_WHEN_HOT: usize = 400;
const SMALL_WHEN_QUICK: usize = 24;

pub struct Callees<'a> {
    graph: &'a CallGraph,
    variant: &'a Variant,
    facts: Facts<'a>,
    bodies: SecondaryMap<FunctionId, Option<Function>>,
    /// The size up to which a function is inlined wherever it is called.
    small: usize,
}

impl<'a> Callees<'a> {
    pub fn prepare(graph: &'a CallGraph, variant: &'a Variant, cpu: Cpu, facts: Facts<'a>) -> Self {
        let instructions = graph.order.last().map_or(0, |&kernel| graph.nodes[kernel].footprint.instructions);
        let small = match (variant.is_hot(), instructions) {
            (true, ..=MOST_FLAT_INSTRUCTIONS) if !variant.is_checked => usize::MAX,
            (true, _) => SMALL_WHEN_HOT,
            (false, _) => SMALL_WHEN_QUICK,
        };
        let mut callees = Self { graph, variant, facts, bodies: SecondaryMap::new(), small };
        for &id in &graph.order {
            let mut function = facts.module.functions[id].clone();
            settle_contractions(&mut function, cpu);
            variant.specialise_queries(&mut function);
            optimise::reducible::run(&mut function);
            callees.inline(&mut function);
            callees.optimise(&mut function);
            callees.bodies[id] = Some(function);
        }
        callees
    }

    /// Whether only functions that ask to be called still are.
    pub fn is_flat(&self) -> bool {
        self.small == usize::MAX
    }

    pub fn body(&self, id: FunctionId) -> &Function {
        self.bodies[id].as_ref().expect("callees are prepared before their callers")
    }

    /// Runs the tier's passes.
    pub fn optimise(&self, function: &mut Function) {
        optimise::basic(function, self.facts);
        if self.variant.is_hot() {
            optimise::thorough(function, self.facts);
            compact(function);
        }
    }

    /// Calls for each lane of a vector are left for [`Self::expand_lanewise`], unless the choice is already made.
    fn inline(&self, function: &mut Function) {
        rewrite(function, |builder, call| match *builder.function.op(call) {
            Op::Call(callee) if !self.is_lanewise(builder.function, call, callee) => {
                let args = Args::from(builder.function.args(call));
                self.call(builder, callee, &args).map_or(Rewrite::Remove, Rewrite::Replace)
            }
            Op::Call(callee) if !self.is_flat() => Rewrite::Replace(self.call_each_lane(builder, call, callee)),
            _ => Rewrite::Keep,
        });
    }

    /// Expands calls for each lane of a vector: into the callee on whole vectors if those are kept, or else lane by
    /// lane. Says whether there were any.
    pub fn expand_lanewise(&self, function: &mut Function, keep_vectors: bool) -> bool {
        let mut expanded = false;
        rewrite(function, |builder, call| {
            let &Op::Call(callee) = builder.function.op(call) else { return Rewrite::Keep };
            if !self.is_lanewise(builder.function, call, callee) {
                return Rewrite::Keep;
            }
            expanded = true;
            let (body, lanes) = (self.body(callee), builder.ty(call).lanes);
            if !(keep_vectors && body.slots.is_empty() && self.should_inline(callee)) {
                return Rewrite::Replace(self.call_each_lane(builder, call, callee));
            }
            let args = Args::from(builder.function.args(call));
            let mut scalar = body.clone();
            self.expand_lanewise(&mut scalar, false);
            let widened = vectorise::across_lanes(scalar, args.iter().map(|&arg| builder.ty(arg)), lanes, self.facts);
            splice(builder, &widened, &args).map_or(Rewrite::Remove, Rewrite::Replace)
        });
        expanded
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
        let is_small = || size(body, body.blocks.keys()) <= self.small;
        node.must_inline || body.inlining != Inlining::Never && (node.call_sites == 1 || is_small())
    }
}

/// The same choice on every tier gives the same bits on every tier.
fn settle_contractions(function: &mut Function, cpu: Cpu) {
    rewrite(function, |builder, instruction| {
        match (builder.function.op(instruction), builder.function.args(instruction)) {
            (Op::MulAdd, &[x, y, z]) if !cpu.has_fma() => {
                let product = builder.binary(BinaryOp::FMul, x, y);
                Rewrite::Replace(builder.binary(BinaryOp::FAdd, product, z))
            }
            (Op::MulAdd, _) => {
                builder.function.values[instruction].op = Op::Fma;
                Rewrite::Keep
            }
            _ => Rewrite::Keep,
        }
    });
}
