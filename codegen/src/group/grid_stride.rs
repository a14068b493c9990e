//! Keeps a group in step through a grid-stride loop.
//!
//! Left alone, each bundle would run the whole loop, touching a few bytes in every page. So the trips on which the
//! whole group is below the bound are peeled into a loop of their own, with a barrier after each. Memory is then walked
//! in order and without masks, and the original loop takes what is left. The barrier is added only where every
//! work-item of the group is sure to reach it.
//!
//! ```text
//! for (i = id; i < n; i += many)    for (d = 0; last_id + d < n; d += many) { body(id + d); barrier(); }
//!     body(i);                      for (i = id + d; i < n; i += many) body(i);
//! ```

use ferrocl_ir::{BinaryOp, Block, Builder, CastOp, Condition, Edge, Function, Op, Query, Type, Value};

use crate::analysis::bounds::Bounds;
use crate::analysis::induction::{Induction, Limit};
use crate::analysis::loops::{Loop, has_loops};
use crate::analysis::spin::may_spin;
use crate::analysis::{linear_stride, size};
use crate::edit::clone::Cloner;
use crate::edit::loops::always_take;
use crate::optimise::Facts;
use crate::vectorise::control::Control;
use crate::vectorise::{Shape, Sources};

/// A shorter step stays within a few cache lines.
const SHORTEST_STEP: u64 = 512;
const LARGEST_LOOP: usize = 2_000;
/// How many operations may lie between the id and the counter's start.
const REACH: u32 = 6;
/// Keeps the span of a group's counters far from wrapping.
const MAX_STRIDE: i64 = 64;

pub fn run(function: &mut Function, facts: Facts) -> bool {
    if !has_loops(function) {
        return false;
    }
    let control = Control::analyse(function, &Sources::of_group(function, Vec::new(), facts));
    let finder = Finder { function, control: &control, bounds: facts.bounds };
    let found: Vec<GridStride> = control.nest.loops.keys().filter_map(|this| finder.grid_stride(this)).collect();
    // A work-item that waits for another would keep that one from passing the new barrier.
    if found.is_empty() || may_spin(function, facts.pointees) || has_divergent_barrier(function, &control) {
        return false;
    }
    let original = function.clone();
    found.iter().for_each(|found| peel(function, &original, &control, found));
    true
}

/// Past such a barrier the group is out of step, so a new one would change which of the others its work-items meet at.
fn has_divergent_barrier(function: &Function, control: &Control) -> bool {
    let blocks = control.nest.flow.order.iter().copied();
    let divergent =
        blocks.filter(|&block| control.is_in_divergent_loop(block) || !control.waiting_at(block).is_empty());
    divergent.flat_map(|block| &function.blocks[block].instructions).any(|&it| *function.op(it) == Op::Barrier)
}

struct GridStride {
    this: Loop,
    limit: Limit,
    /// How much the counter's start grows from one work-item to the next.
    stride: i64,
}

struct Finder<'a> {
    function: &'a Function,
    control: &'a Control,
    bounds: Bounds,
}

impl Finder<'_> {
    fn grid_stride(&self, this: Loop) -> Option<GridStride> {
        let (function, nest) = (self.function, &self.control.nest);
        // The new barrier needs the whole group, once.
        if nest.loops[this].parent.is_some() || !self.control.waiting_at(nest.preheader(this)).is_empty() {
            return None;
        }
        let induction = Induction { nest, homes: &self.control.homes, this };
        let limit @ Limit { counter, bound, .. } = induction.sole_limit(function)?;
        // Every work-item must come to the same verdict on a trip.
        if !self.is_uniform(bound) || !self.is_uniform(counter.step) || function.ty(bound).scalar.bits() < 32 {
            return None;
        }
        // Short steps, and loops with barriers of their own, are in order already.
        if self.bounds.upper(function, counter.step) < SHORTEST_STEP || induction.has_barrier(function) {
            return None;
        }
        if size(function, nest.loops[this].blocks.iter().copied()) > LARGEST_LOOP {
            return None;
        }
        let stride = self.stride(counter.start, REACH).filter(|stride| (1..=MAX_STRIDE).contains(stride))?;
        Some(GridStride { this, limit, stride })
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.control.shapes[value] == Shape::Uniform && !self.control.is_in_divergent_loop(self.control.homes[value])
    }

    /// The stride of a value that depends on the work-item only through its id in the first dimension.
    fn stride(&self, value: Value, reach: u32) -> Option<i64> {
        let args = self.function.args(value);
        let stride = |index: usize| self.stride(args[index], reach.checked_sub(1)?);
        match self.function.op(value) {
            _ if self.is_uniform(value) => Some(0),
            Op::WorkItem(_, 0) => Some(1),
            Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend) => stride(0).filter(|stride| {
                let is_wide = self.function.ty(args[0]).scalar.bits() >= 32;
                is_wide && stride.abs() <= MAX_STRIDE && self.bounds.is_nonnegative(self.function, args[0])
            }),
            _ => linear_stride(self.function, value, stride),
        }
    }
}

fn peel(function: &mut Function, original: &Function, control: &Control, found: &GridStride) {
    let (nest, Limit { counter, condition, bound, .. }) = (&control.nest, found.limit);
    let (header, ty) = (nest.loops[found.this].header, function.ty(counter.start));
    let mut cloner = Cloner::within(original);
    cloner.copy(function, &nest.loops[found.this].blocks);
    let (body, latch) = (cloner.block(header), cloner.block(nest.latch(found.this)));
    always_take(function, body, Induction { nest, homes: &control.homes, this: found.this }.staying_side(original));

    // In the counter's place, the new header has the distance that the whole group has come.
    let test = function.add_block();
    let mut args: Vec<Value> =
        original.blocks[header].params.iter().map(|&it| function.add_param(test, original.ty(it))).collect();
    let distance = args[counter.position];

    let mut builder = Builder::at(function, nest.preheader(found.this));
    let lowest = at_first_work_item(&mut builder, control, counter.start);
    let size = builder.emit(Op::WorkItem(Query::LocalSize, 0), &[], Type::I64);
    let size = builder.resize(size, ty.scalar, false);
    let others = builder.binary_with(BinaryOp::Sub, size, 1);
    let span = builder.binary_with(BinaryOp::Mul, others, found.stride);
    let zero = builder.int(ty, 0);
    retarget(&mut builder, test, counter.position, zero);

    builder.switch_to(latch);
    builder.emit(Op::Barrier, &[], Type::VOID);
    let further = builder.binary(BinaryOp::Add, distance, counter.step);
    retarget(&mut builder, test, counter.position, further);

    builder.switch_to(test);
    let first = builder.binary(BinaryOp::Add, lowest, distance);
    let last = builder.binary(BinaryOp::Add, first, span);
    let is_signed = matches!(condition, Condition::SLt | Condition::SLe);
    let in_order = builder.compare(if is_signed { Condition::SLe } else { Condition::ULe }, first, last);
    let in_bounds = builder.compare(condition, last, bound);
    let all_stay = builder.binary(BinaryOp::And, in_order, in_bounds);
    args[counter.position] = builder.binary(BinaryOp::Add, counter.start, distance);
    builder.branch(all_stay, Edge::new(body, &args), Edge::new(header, &args));
}

/// Sends the current block's jump elsewhere, with one argument changed.
fn retarget(builder: &mut Builder, target: Block, position: usize, arg: Value) {
    let edge = &mut builder.function.blocks[builder.block].terminator.edges_mut()[0];
    (edge.block, edge.args[position]) = (target, arg);
}

/// Computes, for all of the group, what a strided value is in its first work-item.
fn at_first_work_item(builder: &mut Builder, control: &Control, value: Value) -> Value {
    let data = builder.function.values[value].clone();
    match data.op {
        _ if control.shapes[value] == Shape::Uniform => value,
        Op::WorkItem(Query::LocalId, _) => builder.int(Type::I64, 0),
        Op::WorkItem(..) => {
            let queries = [Query::GroupId, Query::EnqueuedLocalSize, Query::GlobalOffset];
            let [group, size, offset] = queries.map(|query| builder.emit(Op::WorkItem(query, 0), &[], Type::I64));
            let before = builder.binary(BinaryOp::Mul, group, size);
            builder.binary(BinaryOp::Add, before, offset)
        }
        op => {
            let args: Vec<Value> = data.args.iter().map(|&arg| at_first_work_item(builder, control, arg)).collect();
            builder.emit(op, &args, data.ty)
        }
    }
}
