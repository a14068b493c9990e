//! Keeps a group in step through a grid-stride loop: `for (i = id; i < n; i += many)`.
//!
//! Left alone, each bundle would run the whole loop, touching a few bytes in every page. So the trips on which the
//! whole group is below the bound are peeled into a loop of their own, with a barrier after each. Memory is then walked
//! in order and without masks, and the original loop takes what is left.

use ferrocl_ir::{BinaryOp, Block, Builder, CastOp, Condition, Edge, Function, Op, Query, Terminator, Type, Value};

use crate::analysis::bounds::Bounds;
use crate::analysis::loops::Loop;
use crate::analysis::size;
use crate::edit::clone::Cloner;
use crate::optimise::Facts;
use crate::vectorise::control::Control;
use crate::vectorise::{Shape, Sources, linear_stride};

/// A shorter step stays within a few cache lines.
const SHORTEST_STEP: u64 = 512;
const LARGEST_LOOP: usize = 2_000;
/// How many operations may lie between the id and the counter's start.
const REACH: u32 = 6;
/// Keeps the span of a group's counters far from wrapping.
const MOST_STRIDE: i64 = 64;

pub fn run(function: &mut Function, facts: Facts) {
    let control = Control::analyse(function, &Sources::of_group(function, Vec::new(), facts));
    let finder = Finder { function, control: &control, bounds: facts.bounds };
    let found: Vec<GridStride> = control.nest.loops.keys().filter_map(|this| finder.grid_stride(this)).collect();
    if found.is_empty() {
        return;
    }
    let original = function.clone();
    found.iter().for_each(|found| peel(function, &original, &control, found));
}

struct GridStride {
    this: Loop,
    /// The counter's position among the header's parameters.
    counter: usize,
    start: Value,
    /// How much `start` grows from one work-item to the next.
    stride: i64,
    step: Value,
    condition: Condition,
    bound: Value,
}

struct Finder<'a> {
    function: &'a Function,
    control: &'a Control,
    bounds: Bounds,
}

impl Finder<'_> {
    fn grid_stride(&self, this: Loop) -> Option<GridStride> {
        let (function, nest) = (self.function, &self.control.nest);
        let data = &nest.loops[this];
        let header = &function.blocks[data.header];
        let Terminator::Branch(test, [stay, _]) = &header.terminator else { return None };
        let (&Op::Compare(condition), &[counter, bound]) = (function.op(*test), function.args(*test)) else {
            return None;
        };
        let position = header.params.iter().position(|&param| param == counter)?;
        let passed = |from| function.blocks[from].terminator.edges()[0].args[position];
        let (start, next) = (passed(nest.preheader(this)), passed(nest.latch(this)));
        let step = match (function.op(next), function.args(next)) {
            (Op::Binary(BinaryOp::Add), &[a, b]) if a == counter || b == counter => {
                if a == counter {
                    b
                } else {
                    a
                }
            }
            _ => return None,
        };

        let is_fixed = |value| self.is_uniform(value) && !nest.contains(this, self.control.homes[value]);
        let mut instructions = data.blocks.iter().flat_map(|&block| &function.blocks[block].instructions);
        let qualifies = data.parent.is_none()
            && self.control.waiting_at(nest.preheader(this)).is_empty()
            && matches!(condition, Condition::SLt | Condition::SLe | Condition::ULt | Condition::ULe)
            && nest.contains(this, stay.block)
            && nest.exits(function, this).count() == 1
            && nest.exits(function, this).all(|(from, _)| from == data.header)
            && function.ty(counter).scalar.bits() >= 32
            && is_fixed(bound)
            && is_fixed(step)
            && self.bounds.upper(function, step) >= SHORTEST_STEP
            && size(function, data.blocks.iter().copied()) <= LARGEST_LOOP
            && instructions.all(|&instruction| *function.op(instruction) != Op::Barrier);
        let stride = self.stride(start, REACH).filter(|stride| qualifies && (1..=MOST_STRIDE).contains(stride))?;
        Some(GridStride { this, counter: position, start, stride, step, condition, bound })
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
                is_wide && stride.abs() <= MOST_STRIDE && self.bounds.is_nonnegative(self.function, args[0])
            }),
            _ => linear_stride(self.function, value, stride),
        }
    }
}

fn peel(function: &mut Function, original: &Function, control: &Control, found: &GridStride) {
    let nest = &control.nest;
    let (header, ty) = (nest.loops[found.this].header, function.ty(found.start));
    let mut cloner = Cloner::within(original);
    cloner.copy(function, &nest.loops[found.this].blocks);
    let (body, latch) = (cloner.block(header), cloner.block(nest.latch(found.this)));
    function.blocks[body].terminator = Terminator::Jump(function.blocks[body].terminator.edges()[0].clone());

    // In the counter's place, the new header has the distance that the whole group has come.
    let test = function.add_block();
    let mut args: Vec<Value> =
        original.blocks[header].params.iter().map(|&it| function.add_param(test, original.ty(it))).collect();
    let distance = args[found.counter];

    let mut builder = Builder::at(function, nest.preheader(found.this));
    let lowest = at_first_work_item(&mut builder, control, found.start);
    let size = builder.emit(Op::WorkItem(Query::LocalSize, 0), &[], Type::I64);
    let size = builder.resize(size, ty.scalar, false);
    let others = builder.binary_with(BinaryOp::Sub, size, 1);
    let span = builder.binary_with(BinaryOp::Mul, others, found.stride);
    let zero = builder.int(ty, 0);
    retarget(&mut builder, test, found.counter, zero);

    builder.switch_to(latch);
    builder.emit(Op::Barrier, &[], Type::VOID);
    let further = builder.binary(BinaryOp::Add, distance, found.step);
    retarget(&mut builder, test, found.counter, further);

    builder.switch_to(test);
    let first = builder.binary(BinaryOp::Add, lowest, distance);
    let last = builder.binary(BinaryOp::Add, first, span);
    let is_signed = matches!(found.condition, Condition::SLt | Condition::SLe);
    let in_order = builder.compare(if is_signed { Condition::SLe } else { Condition::ULe }, first, last);
    let in_bounds = builder.compare(found.condition, last, found.bound);
    let all_stay = builder.binary(BinaryOp::And, in_order, in_bounds);
    args[found.counter] = builder.binary(BinaryOp::Add, found.start, distance);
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
