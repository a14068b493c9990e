//! A loop whose trips do not depend on each other, and so can run side by side as work-items do.
//!
//! It qualifies if nothing but counters and sums of integers goes from trip to trip, and if no trip touches what
//! another stores. Where a store and another access may share an object, their distance is tested before the loop.

use ferrocl_ir::{BinaryOp, Builder, Combiner, Edge, Function, Op, Space, Type, Unroll, Value};
use rustc_hash::FxHashMap;

use super::Shape;
use super::dependence::{self, Access, Stream};
use super::each_lane::combiner_of;
use super::sub_group::combine_lanes;
use crate::analysis::induction::Induction;
use crate::analysis::points_to::{Pointee, PointsTo};
use crate::analysis::trips::constant_trips;
use crate::analysis::{size, totals};
use crate::edit::add_parameter;
use crate::edit::clone::{Cloner, splice};
use crate::edit::loops::{always_take, on_first_trip};
use crate::edit::strip::Counted;
use crate::target::{MAX_WIDTH, Registers};

const LARGEST_BODY: usize = 1_000;
/// How many levels of loops a loop may hold.
const MAX_INNER_LEVELS: u32 = 2;
/// An innermost loop with fewer operations than this for each access that is gathered would gain nothing.
const OPERATIONS_PER_GATHER: usize = 12;
/// The trips of an outer loop fill this many registers at most, or too many would be left over.
const OUTER_REGISTERS: u16 = 2;

/// What one of the header's parameters is.
#[derive(Clone, Copy)]
enum Carried {
    Counter(i64),
    /// Each lane keeps a part of it, and the parts are combined after the last trips.
    Total(Combiner),
}

pub struct IndependentLoop<'a> {
    induction: Induction<'a>,
    counted: Counted,
    carried: Vec<Carried>,
    /// Those that must be far enough apart.
    tests: Vec<[Stream; 2]>,
    /// The most trips that may run at once.
    pub width: u16,
}

/// A loop's body as a function. It takes `live`, and then each counter's value or the address of a total's part.
pub struct Trip {
    pub function: Function,
    pub shapes: Vec<Shape>,
    /// The values from before the loop. Those that are the kernel's parameters come first.
    pub live: Vec<Value>,
    /// One for each of those parameters.
    pub pointees: Vec<Pointee>,
}

impl<'a> IndependentLoop<'a> {
    pub fn of(
        function: &Function,
        induction: Induction<'a>,
        points_to: &PointsTo,
        registers: Registers,
    ) -> Option<Self> {
        let Induction { nest, this, .. } = induction;
        let (data, header) = (&nest.loops[this], &function.blocks[induction.header()]);
        let is_too_deep = |&block| nest.depth(block) > data.depth + MAX_INNER_LEVELS;
        if header.unroll == Unroll::Never
            || data.blocks.iter().any(is_too_deep)
            || size(function, data.blocks.iter().copied()) > LARGEST_BODY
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
        let width = match nest.is_innermost(this) {
            true => innermost_width(function, induction, &accesses, registers),
            false => outer_width(function, induction, &accesses, registers),
        };
        let width = width.filter(|&width| width > 1)?;
        let tests = dependence::tests(function, &accesses, width, points_to)?;
        Some(Self { induction, counted, carried, tests, width })
    }

    /// `pointees` describes the function's first parameters.
    pub fn outline(&self, function: &Function, points_to: &PointsTo, pointees: Option<&[Pointee]>) -> Trip {
        let Induction { nest, this, .. } = self.induction;
        let (header, blocks) = (self.counted.header, &nest.loops[this].blocks);
        let mut live = self.induction.inputs(function, blocks);
        // As a parameter of the trip, such an offset would be taken to stay in its buffer.
        let pointees = pointees.filter(|_| !live.iter().any(|&value| points_to.may_lead_to_neighbour(value)));
        let described =
            FxHashMap::from_iter(function.blocks[Function::ENTRY].params.iter().zip(pointees.unwrap_or_default()));
        live.sort_by_key(|value| !described.contains_key(value));
        let pointees = Vec::from_iter(live.iter().map_while(|value| described.get(value).map(|&&it| it)));

        let mut trip = Function::declare("trip", Vec::new(), Type::VOID);
        Builder::define(&mut trip);
        let mut cloner = Cloner::within(function);
        live.iter().for_each(|&value| cloner.substitute(value, add_parameter(&mut trip, function.ty(value))));
        let carried = || function.blocks[header].params.iter().map(|&param| function.ty(param)).zip(&self.carried);
        let (params, shapes): (Vec<_>, Vec<_>) = carried()
            .map(|(ty, &carried)| match carried {
                Carried::Counter(0) => (add_parameter(&mut trip, ty), Shape::Uniform),
                Carried::Counter(step) => (add_parameter(&mut trip, ty), Shape::Strided(step)),
                Carried::Total(_) => (add_parameter(&mut trip, PART), Shape::Strided(ty.bytes().into())),
            })
            .unzip();
        cloner.copy(&mut trip, blocks);
        always_take(&mut trip, cloner.block(header), self.induction.staying_side(function));

        let (latch, mut first) = (cloner.block(nest.latch(this)), params.clone());
        let next = trip.blocks[latch].terminator.edges()[0].args.clone();
        for (index, (ty, _)) in carried().enumerate().filter(|(_, (_, it))| matches!(it, Carried::Total(_))) {
            first[index] = Builder::at(&mut trip, Function::ENTRY).load(ty, params[index]);
            Builder::at(&mut trip, latch).store(params[index], next[index]);
        }
        Builder::at(&mut trip, Function::ENTRY).jump(Edge::new(cloner.block(header), &first));
        Builder::at(&mut trip, latch).ret(None);
        let shapes = live.iter().map(|_| Shape::Uniform).chain(shapes).collect();
        Trip { function: trip, shapes, live, pointees }
    }

    /// Puts a loop ahead of this one for each of the functions, which take so many trips at a time.
    pub fn add_loops(mut self, function: &mut Function, bundles: &[(u16, Function)], live: &[Value]) {
        let is_safe = self.test_distances(&mut Builder::at(function, self.counted.preheader));
        for (width, trips) in bundles {
            self.add_loop(function, trips, *width, live, is_safe);
        }
        // Unless a test fails, too few trips are left for it to gain from anything more.
        function.blocks[self.counted.header].unroll = Unroll::Never;
    }

    fn add_loop(&mut self, function: &mut Function, trips: &Function, width: u16, live: &[Value], is_safe: Value) {
        let before = self.counted.preheader;
        let strip = self.counted.add_strip(function, width, is_safe);
        let [mut given, mut next, mut last] = [(); 3].map(|()| strip.params.clone());
        for (index, (&param, &carried)) in strip.params.iter().zip(&self.carried).enumerate() {
            match carried {
                Carried::Counter(step) => {
                    let builder = &mut Builder::at(function, strip.body);
                    next[index] = super::advance(builder, param, step.wrapping_mul(width.into()));
                }
                Carried::Total(combiner) => {
                    let ty = function.ty(param).with_lanes(width);
                    let slot = function.add_slot(ty.bytes().into(), 16);
                    let builder = &mut Builder::at(function, before);
                    let (parts, nothing) =
                        (builder.slot_address(slot), builder.constant(ty, combiner.identity(ty.scalar)));
                    builder.store(parts, nothing);

                    builder.switch_to(strip.end);
                    let all = builder.load(ty, parts);
                    let gained = combine_lanes(builder, combiner, all);
                    (given[index], last[index]) = (parts, combiner.emit(builder, param, gained));
                }
            }
        }
        function.blocks[strip.end].terminator.edges_mut()[0].args = last.into();
        let mut builder = Builder::at(function, strip.body);
        splice(&mut builder, trips, &[live, &given].concat());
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

const PART: Type = Type::pointer(Space::Private);

/// As many trips as fill a register, if the loop mostly goes through memory in order.
fn innermost_width(function: &Function, induction: Induction, all: &[Access], registers: Registers) -> Option<u16> {
    let gathers = all.iter().filter(|access| !access.is_regular(all)).count();
    let narrowest = all.iter().filter(|it| it.step != Some(0)).map(|it| it.ty.bytes()).min().unwrap_or(4);
    let width = trips_per_register(narrowest, registers);
    let pays = gathers * OPERATIONS_PER_GATHER <= induction.instructions(function).count()
        && constant_trips(function, induction, usize::from(width).saturating_sub(1)).is_none();
    pays.then_some(width)
}

/// Bytes count as pairs, since most arithmetic on them is done in wider lanes.
pub fn trips_per_register(element_bytes: u32, registers: Registers) -> u16 {
    ((registers.bytes / element_bytes.max(2)) as u16).min(MAX_WIDTH)
}

/// Side by side, the trips' inner loops would store in another order, so each trip must have places of its own.
fn outer_width(function: &Function, induction: Induction, all: &[Access], registers: Registers) -> Option<u16> {
    let most = (OUTER_REGISTERS * registers.lanes()).min(MAX_WIDTH);
    let trips = constant_trips(function, induction, most.into()).map_or(most, |trips| trips as u16);
    all.iter().all(Access::spares_other_trips).then_some(1 << trips.checked_ilog2()?)
}

/// Whether it calls a function of floats that touches no memory but its own.
fn is_math_call(function: &Function, instruction: Value, points_to: &PointsTo) -> bool {
    matches!(*function.op(instruction), Op::Call(callee) if points_to.space_of_call(callee) == Space::Private)
        && function.args(instruction).iter().all(|&arg| function.ty(arg).scalar.is_float())
}

fn carried(function: &Function, induction: Induction, param: Value) -> Option<Carried> {
    if let Some(step) = induction.constant_step(function, param) {
        return Some(Carried::Counter(step));
    }
    let is_word = function.ty(param).scalar.is_int() && function.ty(param).scalar.bits() >= 32;
    is_word.then(|| combiner_of(totals::operation(function, induction, param)?))?.map(Carried::Total)
}
