//! Work-group functions. Each work-item leaves its operand in the group's scratch memory, and the first combines them
//! from left to right, which gives the same bits on every tier.

use ferrocl_ir::{self as ir, BinaryOp, Combiner, Condition, Edge, Fences, Note, Op, Query, Value};

use super::signature::Pattern::Generic;
use super::signature::{INT, SIZE, Signature, plain, scalars};
use super::suffix::Operation::{Add, Max, Min};
use super::suffix::Suffixes;
use super::work_item::{linearise, local_linear_id, work_group_size};
use super::{Call, Row, function};
use crate::types::Scalar::{self, Double, Float, Half, Int, Long, UInt, ULong};

const TYPES: &[Scalar] = &[Int, UInt, Long, ULong, Float, Double, Half];
const BROADCAST: &[Signature] = &[
    scalars(TYPES, &[Generic, SIZE], Generic),
    scalars(TYPES, &[Generic, SIZE, SIZE], Generic),
    scalars(TYPES, &[Generic, SIZE, SIZE, SIZE], Generic),
];

const fn collective(
    names: &'static [&'static str],
    signatures: &'static [Signature],
    lower: fn(&mut Call) -> Value,
) -> Row {
    function(names, signatures, lower).needing("__opencl_c_work_group_collective_functions")
}

const fn arithmetic(names: &'static [&'static str], lower: fn(&mut Call) -> Value) -> Row {
    const UNARY: &[Signature] = &[scalars(TYPES, &[Generic], Generic)];
    collective(names, UNARY, lower).with_suffixes(Suffixes::Operation(&[Add, Min, Max]))
}

pub(super) const ROWS: &[Row] = &[
    collective(&["work_group_all"], &[plain(&[INT], INT)], |call| vote(call, Combiner::And)),
    collective(&["work_group_any"], &[plain(&[INT], INT)], |call| vote(call, Combiner::Or)),
    collective(&["work_group_broadcast"], BROADCAST, broadcast),
    arithmetic(&["work_group_reduce_"], |call| combine(call, call.values[0], call.combiner(), Outcome::Total)),
    arithmetic(&["work_group_scan_inclusive_"], |call| {
        combine(call, call.values[0], call.combiner(), Outcome::UpToOwn)
    }),
    arithmetic(&["work_group_scan_exclusive_"], |call| {
        combine(call, call.values[0], call.combiner(), Outcome::BeforeOwn)
    }),
];

/// Which operands a work-item's result is made of.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Total,
    UpToOwn,
    BeforeOwn,
}

/// A work-group function promises no order for the kernel's own memory.
pub(super) fn barrier(call: &mut Call) {
    call.emit(Op::Barrier, &[], ir::Type::VOID);
    call.note(Note::Fences(Fences { local: false, global: false }));
}

fn place(call: &mut Call, work_item: Value, ty: ir::Type) -> Value {
    let scratch = call.emitter.scratch();
    call.index(scratch, work_item, ty.bytes())
}

/// Gives the work-item's linear id.
fn publish(call: &mut Call, x: Value) -> Value {
    let (own, ty) = (local_linear_id(call), call.ty(x));
    let address = place(call, own, ty);
    call.store(address, x);
    barrier(call);
    own
}

/// The barrier keeps the next function from overwriting what others have yet to read.
fn collect(call: &mut Call, work_item: Value, ty: ir::Type) -> Value {
    let address = place(call, work_item, ty);
    let result = call.load(ty, address);
    barrier(call);
    result
}

fn last_work_item(call: &mut Call) -> Value {
    let count = work_group_size(call);
    call.binary_with(BinaryOp::Sub, count, 1)
}

/// What `x` is in the group's first work-item.
pub(super) fn from_first(call: &mut Call, x: Value) -> Value {
    publish(call, x);
    let first = call.int(ir::Type::I64, 0);
    collect(call, first, call.ty(x))
}

fn broadcast(call: &mut Call) -> Value {
    let ([x], zero) = (call.arguments(), call.int(ir::Type::I64, 0));
    publish(call, x);
    let ids = [1, 2, 3].map(|index| call.values.get(index).copied().unwrap_or(zero));
    let (source, last) = (linearise(call, ids, Query::LocalSize), last_work_item(call));
    let source = call.binary(BinaryOp::UMin, source, last);
    collect(call, source, call.ty(x))
}

fn vote(call: &mut Call, combiner: Combiner) -> Value {
    let [predicate] = call.arguments();
    let holds = call.compare_with(Condition::Ne, predicate, 0);
    let holds = call.resize(holds, ir::Scalar::I32, false);
    combine(call, holds, combiner, Outcome::Total)
}

fn combine(call: &mut Call, x: Value, combiner: Combiner, outcome: Outcome) -> Value {
    let (ty, own, last) = (call.ty(x), publish(call, x), last_work_item(call));
    let (body, done) = (call.add_block(), call.add_block());
    let start = [call.int(ir::Type::I64, 0), call.constant(ty, combiner.identity(ty.scalar))];
    let is_first = call.compare(Condition::Eq, own, start[0]);
    call.branch(is_first, Edge::new(body, &start), done);

    call.switch_to(body);
    let [index, before] = [ir::Type::I64, ty].map(|ty| call.function.add_param(body, ty));
    let address = place(call, index, ty);
    let operand = call.load(ty, address);
    // The identity would change a negative zero or a NaN.
    let (is_alone, combined) = (call.compare_with(Condition::Eq, index, 0), combiner.emit(call, before, operand));
    let with_operand = call.select(is_alone, operand, combined);
    call.store(address, if outcome == Outcome::BeforeOwn { before } else { with_operand });
    let (more, next) = (call.compare(Condition::ULt, index, last), call.binary_with(BinaryOp::Add, index, 1));
    call.branch(more, Edge::new(body, &[next, with_operand]), done);

    call.switch_to(done);
    barrier(call);
    collect(call, if outcome == Outcome::Total { last } else { own }, ty)
}
