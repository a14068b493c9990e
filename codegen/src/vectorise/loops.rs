//! Vectorises the innermost loops of code that runs one work-item at a time. Trips take the place of work-items.
//!
//! The loop's body becomes a function of one trip, is widened like any other, and runs in a loop ahead of the original,
//! which takes the trips that are left. A loop qualifies if nothing but counters and sums of integers goes from trip to
//! trip, and if it goes through memory in order. Where a store and another access may share an object, their distance
//! is tested before the loop.
//!
//! ```text
//! for (i = 0; i < n; i++)          for (i = 0; i < n - 15; i += 16) vstore16(vload16(0, x + i) * k, 0, y + i);
//!     y[i] = x[i] * k;             for (; i < n; i++) y[i] = x[i] * k;
//! ```

use ferrocl_ir::{Args, BinaryOp, Builder, Combiner, Edge, Function, Op, Space, SubGroupOp, Type, Unroll, Value};
use rustc_hash::FxHashMap;

use super::dependence::{self, Access, Stream};
use super::{Shape, Sources};
use crate::abi::Form;
use crate::analysis::induction::Induction;
use crate::analysis::points_to::PointsTo;
use crate::analysis::trips::constant_trips;
use crate::analysis::{homes, size, uses};
use crate::edit::add_parameter;
use crate::edit::clone::{Cloner, splice};
use crate::edit::loops::{always_take, canonicalise, on_first_trip};
use crate::edit::strip::Counted;
use crate::error::Error;
use crate::optimise::Runner;
use crate::target::{MAX_WIDTH, Registers};

const LARGEST_BODY: usize = 1_000;
/// A loop with fewer operations than this for each access that is gathered would gain nothing.
const OPERATIONS_PER_GATHER: usize = 12;

pub fn run(function: &mut Function, registers: Registers, passes: Runner) -> Result<bool, Error> {
    let nest = canonicalise(function);
    if nest.loops.is_empty() {
        return Ok(false);
    }
    let (homes, points_to) = (homes(function, &nest.flow), passes.facts.points_to(function, &nest.flow));
    let mut widened = Vec::new();
    for this in nest.loops.keys() {
        let induction = Induction { nest: &nest, homes: &homes, this };
        if let Some(candidate) = Candidate::of(function, induction, &points_to, registers) {
            let (mut trip, shapes, live) = candidate.outline(function);
            let sources = Sources::of_lanes(shapes, candidate.width, passes.facts.bounds);
            super::run(&mut trip, &sources, None, Form::Lanes, registers, passes.with_pointees(None))?;
            widened.push((candidate, trip, live));
        }
    }
    let changed = !widened.is_empty();
    passes.step("vectorise_loops", function, |function| {
        widened.into_iter().for_each(|(candidate, trips, live)| candidate.add_vector_loop(function, &trips, &live));
    })?;
    Ok(changed)
}

/// How many of a loop's trips would run at once.
pub fn width(function: &Function, induction: Induction, points_to: &PointsTo, registers: Registers) -> Option<u16> {
    Candidate::of(function, induction, points_to, registers).map(|candidate| candidate.width)
}

/// What one of the header's parameters is.
#[derive(Clone, Copy)]
enum Carried {
    Counter(i64),
    /// Each trip combines it with this value, and nothing else in the loop reads it.
    Total(Combiner, Value),
}

struct Candidate<'a> {
    induction: Induction<'a>,
    counted: Counted,
    carried: Vec<Carried>,
    /// Those that must be far enough apart.
    tests: Vec<[Stream; 2]>,
    width: u16,
}

impl<'a> Candidate<'a> {
    fn of(function: &Function, induction: Induction<'a>, points_to: &PointsTo, registers: Registers) -> Option<Self> {
        let blocks = &induction.nest.loops[induction.this].blocks;
        let header = &function.blocks[induction.header()];
        if !induction.nest.is_innermost(induction.this)
            || header.unroll == Unroll::Never
            || size(function, blocks.iter().copied()) > LARGEST_BODY
        {
            return None;
        }
        let counted = Counted::of(function, induction)?;
        let carried =
            header.params.iter().map(|&param| carried(function, induction, param)).collect::<Option<Vec<_>>>()?;
        let mut accesses = Vec::new();
        for instruction in induction.instructions(function) {
            // Loops on the kernel's own vectors have been vectorised by their author.
            if function.ty(instruction).is_vector()
                || function.args(instruction).iter().any(|&it| function.ty(it).is_vector())
            {
                return None;
            }
            if !function.op(instruction).is_pure() && !is_math_call(function, instruction, points_to) {
                accesses.push(Access::of(function, induction, instruction)?);
            }
        }
        let gathers = accesses.iter().filter(|access| !access.is_regular(&accesses)).count();
        if gathers * OPERATIONS_PER_GATHER > induction.instructions(function).count() {
            return None;
        }
        let narrowest = accesses.iter().filter(|it| it.step != Some(0)).map(|it| it.ty.bytes()).min().unwrap_or(4);
        let width = ((registers.bytes / narrowest.max(2)) as u16).min(MAX_WIDTH);
        if constant_trips(function, induction, usize::from(width).saturating_sub(1)).is_some() {
            return None;
        }
        let tests = dependence::tests(function, &accesses, width, points_to)?;
        (width > 1).then_some(Self { induction, counted, carried, tests, width })
    }

    /// The function of one trip, and the shapes of its parameters. It takes the header's parameters, the address at
    /// which to leave the totals' new values, and then the listed values from before the loop.
    fn outline(&self, function: &Function) -> (Function, Vec<Shape>, Vec<Value>) {
        let Induction { nest, this, .. } = self.induction;
        let (header, blocks) = (self.counted.header, &nest.loops[this].blocks);
        let types = function.blocks[header].params.iter().map(|&param| function.ty(param));
        let mut trip = Function::declare("trip", types.chain([TOTALS]).collect(), Type::VOID);
        Builder::define(&mut trip);
        let params = trip.blocks[Function::ENTRY].params.clone();

        let is_live = |&value: &Value| self.induction.is_invariant(value) && !function.op(value).is_constant();
        let mut live = Vec::from_iter(blocks.iter().flat_map(|&block| uses(function, block)).filter(is_live));
        live.sort_unstable();
        live.dedup();
        let mut cloner = Cloner::within(function);
        live.iter().for_each(|&value| cloner.substitute(value, add_parameter(&mut trip, function.ty(value))));
        cloner.copy(&mut trip, blocks);
        Builder::at(&mut trip, Function::ENTRY).jump(Edge::new(cloner.block(header), &params[..self.carried.len()]));
        always_take(&mut trip, cloner.block(header), self.induction.staying_side(function));

        let mut builder = Builder::at(&mut trip, cloner.block(nest.latch(this)));
        for (index, &carried) in self.carried.iter().enumerate() {
            let Carried::Total(combiner, term) = carried else { continue };
            let term = cloner.value(builder.function, term);
            let of_all_trips = builder.emit(Op::SubGroup(SubGroupOp::Reduce(combiner)), &[term], builder.ty(term));
            let total = combiner.emit(&mut builder, params[index], of_all_trips);
            let place = builder.offset(params[self.carried.len()], 8 * index as i64);
            builder.store(place, total);
        }
        builder.ret(None);
        let shape = |&carried: &Carried| match carried {
            Carried::Counter(0) | Carried::Total(..) => Shape::Uniform,
            Carried::Counter(step) => Shape::Strided(step),
        };
        (trip, self.carried.iter().map(shape).collect(), live)
    }

    fn add_vector_loop(mut self, function: &mut Function, trips: &Function, live: &[Value]) {
        let is_safe = self.test_distances(&mut Builder::at(function, self.counted.preheader));
        let strip = self.counted.add_strip(function, self.width, is_safe);
        let totals = function.add_slot(8 * self.carried.len() as u64, 8);
        let mut builder = Builder::at(function, strip.body);
        let totals = builder.slot_address(totals);
        splice(&mut builder, trips, &[&strip.params[..], &[totals], live].concat());
        let advance = |(index, (&param, &carried)): (usize, (&Value, &Carried))| match carried {
            Carried::Counter(step) => builder.binary_with(BinaryOp::Add, param, step.wrapping_mul(self.width.into())),
            Carried::Total(..) => {
                let place = builder.offset(totals, 8 * index as i64);
                builder.load(builder.ty(param), place)
            }
        };
        let next: Args = strip.params.iter().zip(&self.carried).enumerate().map(advance).collect();
        builder.jump(Edge::new(strip.header, &next));
    }

    fn test_distances(&self, builder: &mut Builder) -> Value {
        let (mut is_safe, mut known) = (builder.constant(Type::BOOL, 1), FxHashMap::default());
        for &pair in &self.tests {
            let bases = pair.map(|stream| on_first_trip(builder, self.induction, stream.base, &mut known));
            let are_independent = dependence::emit_test(builder, pair, bases, self.width);
            is_safe = builder.binary(BinaryOp::And, is_safe, are_independent);
        }
        is_safe
    }
}

const TOTALS: Type = Type::pointer(Space::Private);

/// Whether it calls a function of floats that touches no memory but its own.
fn is_math_call(function: &Function, instruction: Value, points_to: &PointsTo) -> bool {
    matches!(*function.op(instruction), Op::Call(callee) if points_to.space_of_call(callee) == Space::Private)
        && function.args(instruction).iter().all(|&arg| function.ty(arg).scalar.is_float())
}

fn carried(function: &Function, induction: Induction, param: Value) -> Option<Carried> {
    if let Some(step) = induction.constant_step(function, param) {
        return Some(Carried::Counter(step));
    }
    let position = function.blocks[induction.header()].params.iter().position(|&other| other == param)?;
    let [_, next] = induction.passed(function, position);
    let (&Op::Binary(op), &[x, y]) = (function.op(next), function.args(next)) else { return None };
    let combiner = super::each_lane::combiner_of(op).filter(|_| function.ty(param).scalar.bits() >= 32)?;
    let (_, term) = [(x, y), (y, x)].into_iter().find(|&(old, _)| old == param)?;
    let blocks = &induction.nest.loops[induction.this].blocks;
    let count = |value, uses: &mut dyn Iterator<Item = Value>| uses.filter(|&it| it == value).count();
    let is_used_once = |value| {
        let mut on_leaving =
            induction.nest.exits(function, induction.this).flat_map(|(_, edge)| edge.args.iter().copied());
        count(value, &mut blocks.iter().flat_map(|&block| uses(function, block))) == 1 + count(value, &mut on_leaving)
    };
    (is_used_once(param) && is_used_once(next)).then_some(Carried::Total(combiner, term))
}
