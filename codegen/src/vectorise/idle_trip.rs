//! A way through a loop's body that changes nothing but counters, as a search takes until it finds something.
//!
//! It stores nothing, and hands every other value on as it came. Whether a trip goes that way then follows from its
//! counters and from memory alone, so that many trips can be asked at once.

use ferrocl_ir::{BinaryOp, Block, Builder, Edge, Function, Op, Terminator, Type, Unroll, Value};
use rustc_hash::FxHashMap;

use super::Shape;
use super::memory::is_shuffled;
use crate::analysis::induction::Induction;
use crate::analysis::size;
use crate::edit::add_parameter;
use crate::edit::clone::Cloner;
use crate::edit::loops::always_take;

const MAX_BLOCKS: usize = 8;
const MAX_INSTRUCTIONS: usize = 80;
const MAX_STREAMS: usize = 6;
/// How many selects may lie between a value and what the next trip gets in its place.
const MAX_SELECTS: u32 = 3;

/// A load that goes through memory in order, and that each trip makes unless it ends the loop.
#[derive(Clone, Copy)]
pub struct Stream {
    pub pointer: Value,
    pub step: i64,
    pub bytes: u32,
}

pub struct IdleTrip<'a> {
    pub induction: Induction<'a>,
    /// What each of the header's parameters gains.
    pub steps: Vec<i64>,
    pub streams: Vec<Stream>,
    /// From the header to the latch, each with the edge that is taken.
    path: Vec<(Block, usize)>,
    /// The conditions of branches and selects, and how each must come out.
    conditions: Vec<(Value, bool)>,
}

/// A function that says whether a trip is idle. It takes `inputs`, and then the header's parameters.
pub struct IdleTest {
    pub function: Function,
    pub shapes: Vec<Shape>,
    /// The values from before the loop.
    pub inputs: Vec<Value>,
}

impl<'a> IdleTrip<'a> {
    pub fn of(function: &Function, induction: Induction<'a>) -> Option<Self> {
        let header = &function.blocks[induction.header()];
        if header.unroll == Unroll::Never || header.params.iter().any(|&param| function.ty(param).is_vector()) {
            return None;
        }
        Self::continuing(function, induction, &mut Vec::new(), induction.header())
    }

    /// The first that goes on from `path` through `block`.
    fn continuing(
        function: &Function,
        induction: Induction<'a>,
        path: &mut Vec<(Block, usize)>,
        block: Block,
    ) -> Option<Self> {
        let Induction { nest, this, .. } = induction;
        if block == induction.header() && !path.is_empty() {
            return Self::along(function, induction, path);
        }
        let is_short = path.len() < MAX_BLOCKS
            && size(function, path.iter().map(|&(block, _)| block).chain([block])) <= MAX_INSTRUCTIONS;
        let mut instructions = function.blocks[block].instructions.iter();
        if nest.innermost(block) != Some(this)
            || !is_short
            || !instructions.all(|&it| may_run_ahead(function, induction, it))
        {
            return None;
        }
        function.blocks[block].terminator.edges().iter().enumerate().find_map(|(side, edge)| {
            path.push((block, side));
            let found = Self::continuing(function, induction, path, edge.block);
            path.pop();
            found
        })
    }

    fn along(function: &Function, induction: Induction<'a>, path: &[(Block, usize)]) -> Option<Self> {
        let (mut conditions, mut passed) = (Vec::new(), FxHashMap::default());
        for &(block, side) in &path[..path.len() - 1] {
            let terminator = &function.blocks[block].terminator;
            if let Terminator::Branch(test, _) = *terminator {
                conditions.push((test, side == 0));
            }
            let Edge { block: target, args } = &terminator.edges()[side];
            passed.extend(function.blocks[*target].params.iter().copied().zip(args.iter().copied()));
        }
        let mut steps = Vec::new();
        for (position, &param) in function.blocks[induction.header()].params.iter().enumerate() {
            let (step, [_, next]) = (induction.constant_step(function, param), induction.passed(function, position));
            if step.is_none() {
                conditions.extend(Unchanged { function, passed: &passed, param }.conditions(next, MAX_SELECTS)?);
            }
            steps.push(step.unwrap_or(0));
        }
        let instructions = path.iter().flat_map(|&(block, _)| &function.blocks[block].instructions);
        let streams = instructions.filter_map(|&it| Stream::of(function, induction, it)).filter(|it| it.step != 0);
        let streams = Vec::from_iter(streams);
        let is_worthwhile = (1..=MAX_STREAMS).contains(&streams.len());
        is_worthwhile.then(|| Self { induction, steps, streams, path: path.to_vec(), conditions })
    }

    pub fn outline(&self, function: &Function) -> IdleTest {
        let (header, blocks) = (self.induction.header(), Vec::from_iter(self.path.iter().map(|&(block, _)| block)));
        let (inputs, mut cloner) = (self.induction.inputs(function, &blocks), Cloner::within(function));
        let mut test = Function::declare("is_idle", Vec::new(), Type::BOOL);
        Builder::define(&mut test);
        inputs.iter().for_each(|&value| cloner.substitute(value, add_parameter(&mut test, function.ty(value))));
        let params = function.blocks[header].params.iter().map(|&param| add_parameter(&mut test, function.ty(param)));
        let params = Vec::from_iter(params);
        cloner.copy(&mut test, &blocks);
        self.path.iter().for_each(|&(block, side)| always_take(&mut test, cloner.block(block), side));
        Builder::at(&mut test, Function::ENTRY).jump(Edge::new(cloner.block(header), &params));

        let builder = &mut Builder::at(&mut test, cloner.block(blocks[blocks.len() - 1]));
        let mut is_idle = builder.constant(Type::BOOL, 1);
        for &(condition, outcome) in &self.conditions {
            let condition = cloner.value(builder.function, condition);
            let holds = if outcome { condition } else { builder.not(condition) };
            is_idle = builder.binary(BinaryOp::And, is_idle, holds);
        }
        builder.ret(Some(is_idle));
        let carried = self.steps.iter().map(|&step| if step == 0 { Shape::Uniform } else { Shape::Strided(step) });
        IdleTest { function: test, shapes: inputs.iter().map(|_| Shape::Uniform).chain(carried).collect(), inputs }
    }
}

impl Stream {
    /// One that stays in its place has a step of zero.
    fn of(function: &Function, induction: Induction, load: Value) -> Option<Self> {
        let Induction { nest, homes, this } = induction;
        let (&Op::Load { volatile: false }, &[pointer]) = (function.op(load), function.args(load)) else { return None };
        let (step, ty) = (induction.step_past_the_end(function, pointer)?, function.ty(load));
        let is_on_every_trip = nest.dominators.dominates(homes[load], nest.latch(this));
        (is_on_every_trip && is_shuffled(step, ty, false)).then_some(Self { pointer, step, bytes: ty.bytes() })
    }
}

fn may_run_ahead(function: &Function, induction: Induction, instruction: Value) -> bool {
    let mut values = function.args(instruction).iter().chain([&instruction]);
    values.all(|&value| !function.ty(value).is_vector())
        && (function.op(instruction).is_pure() || Stream::of(function, induction, instruction).is_some())
}

/// Asks when a value on the path is one of the header's parameters.
#[derive(Clone, Copy)]
struct Unchanged<'a> {
    function: &'a Function,
    /// What the path gives to the parameters of its other blocks.
    passed: &'a FxHashMap<Value, Value>,
    param: Value,
}

impl Unchanged<'_> {
    fn conditions(self, value: Value, selects: u32) -> Option<Vec<(Value, bool)>> {
        match (self.function.op(value), self.function.args(value)) {
            _ if value == self.param => Some(Vec::new()),
            (Op::Param, _) => self.conditions(*self.passed.get(&value)?, selects),
            (Op::Select, &[test, if_true, if_false]) => {
                [(if_false, false), (if_true, true)].into_iter().find_map(|(side, outcome)| {
                    let mut conditions = self.conditions(side, selects.checked_sub(1)?)?;
                    conditions.push((test, outcome));
                    Some(conditions)
                })
            }
            _ => None,
        }
    }
}
