//! Sub-group functions. The IR's operations heed only the active lanes, so each serves both the function that needs the
//! whole sub-group and its `non_uniform` twin.

use ferrocl_ir::BinaryOp::{self, Add, And, LShr, Mul, Or, Shl, Sub, UDiv, UMin, Xor};
use ferrocl_ir::{self as ir, Combiner, Condition, Op, Query, SubGroupOp, UnaryOp, Value};

use super::signature::Pattern::{self, Fixed, Generic};
use super::signature::{INT, INTEGERS, NUMBERS, Signature, UINT, over, plain, scalars};
use super::suffix::{Operation, Suffixes};
use super::work_item::{SCOPED_BARRIER, barrier, query, volume, work_group_size};
use super::{Call, Row, function, procedure};
use crate::types::{Scalar, Type};

const CORE: &str = "__opencl_c_subgroups";
const VOTE: &str = "cl_khr_subgroup_non_uniform_vote";
const BALLOT: &str = "cl_khr_subgroup_ballot";
const ARITHMETIC: &str = "cl_khr_subgroup_non_uniform_arithmetic";
const CLUSTERED: &str = "cl_khr_subgroup_clustered_reduce";
const SHUFFLE: &str = "cl_khr_subgroup_shuffle";
const RELATIVE: &str = "cl_khr_subgroup_shuffle_relative";
const ROTATE: &str = "cl_khr_subgroup_rotate";

const MASK: Pattern = Fixed(Type::Vector(Scalar::UInt, 4));
const QUERY: &[Signature] = &[plain(&[], UINT)];
const PREDICATE: &[Signature] = &[plain(&[INT], INT)];
const OF_MASK: &[Signature] = &[plain(&[MASK], UINT)];
const TO_MASK: &[Signature] = &[plain(&[], MASK)];
pub(super) const NUMBER: &[Signature] = &[scalars(NUMBERS, &[Generic], Generic)];
const INTEGER: &[Signature] = &[scalars(INTEGERS, &[Generic], Generic)];
pub(super) const FROM_LANE: &[Signature] = &[over(NUMBERS, &[Generic, UINT], Generic)];

pub(super) const ORDERS: Suffixes = Suffixes::Operation(&[Operation::Add, Operation::Min, Operation::Max]);
const NUMERIC: Suffixes = Suffixes::Operation(&[Operation::Add, Operation::Mul, Operation::Min, Operation::Max]);
const BITWISE: Suffixes = Suffixes::Operation(&[Operation::And, Operation::Or, Operation::Xor]);

const NON_UNIFORM: &[&str] = &[
    "sub_group_non_uniform_reduce_",
    "sub_group_non_uniform_scan_inclusive_",
    "sub_group_non_uniform_scan_exclusive_",
];
const NON_UNIFORM_LOGICAL: &[&str] = &[
    "sub_group_non_uniform_reduce_logical_",
    "sub_group_non_uniform_scan_inclusive_logical_",
    "sub_group_non_uniform_scan_exclusive_logical_",
];

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    function(&["get_sub_group_id"], QUERY, |call| fact(call, Query::SubGroupId)).needing(CORE),
    function(&["get_sub_group_local_id"], QUERY, own_lane).needing(CORE),
    function(&["get_max_sub_group_size"], QUERY, lane_count).needing(CORE),
    function(&["get_sub_group_size"], QUERY, size).needing(CORE),
    function(&["get_num_sub_groups"], QUERY, |call| count(call, Query::LocalSize)).needing(CORE),
    function(&["get_enqueued_num_sub_groups"], QUERY, |call| count(call, Query::EnqueuedLocalSize)).needing(CORE),
    procedure(&["sub_group_barrier"], SCOPED_BARRIER, |call| barrier(call, Op::SubGroup(SubGroupOp::Barrier))).needing(CORE),
    function(&["sub_group_all"], PREDICATE, all).needing(CORE),
    function(&["sub_group_any"], PREDICATE, any).needing(CORE),
    function(&["sub_group_broadcast"], FROM_LANE, from_given_lane).needing(CORE),
    function(&["sub_group_reduce_", "sub_group_scan_inclusive_", "sub_group_scan_exclusive_"], NUMBER, combine)
        .with_suffixes(ORDERS).needing(CORE),

    function(&["sub_group_elect"], &[plain(&[], INT)], elect).needing(VOTE),
    function(&["sub_group_non_uniform_all"], PREDICATE, all).needing(VOTE),
    function(&["sub_group_non_uniform_any"], PREDICATE, any).needing(VOTE),
    function(&["sub_group_non_uniform_all_equal"], &[over(NUMBERS, &[Generic], INT)], all_equal).needing(VOTE),

    function(&["sub_group_non_uniform_broadcast"], FROM_LANE, from_given_lane).needing(BALLOT),
    function(&["sub_group_broadcast_first"], &[over(NUMBERS, &[Generic], Generic)], from_first_lane).needing(BALLOT),
    function(&["sub_group_ballot"], &[plain(&[INT], MASK)], ballot_of_predicate).needing(BALLOT),
    function(&["sub_group_inverse_ballot"], &[plain(&[MASK], INT)], bit).needing(BALLOT),
    function(&["sub_group_ballot_bit_extract"], &[plain(&[MASK, UINT], INT)], bit).needing(BALLOT),
    function(&["sub_group_ballot_bit_count"], OF_MASK, |call| count_bits(call, Lanes::All)).needing(BALLOT),
    function(&["sub_group_ballot_inclusive_scan"], OF_MASK, |call| count_bits(call, Lanes::UpToOwn)).needing(BALLOT),
    function(&["sub_group_ballot_exclusive_scan"], OF_MASK, |call| count_bits(call, Lanes::Before)).needing(BALLOT),
    function(&["sub_group_ballot_find_lsb"], OF_MASK, |call| measure(call, UnaryOp::Ctz, Lanes::All)).needing(BALLOT),
    function(&["sub_group_ballot_find_msb"], OF_MASK, highest_bit).needing(BALLOT),
    function(&["get_sub_group_eq_mask"], TO_MASK, |call| mask(call, Lanes::Own)).needing(BALLOT),
    function(&["get_sub_group_ge_mask"], TO_MASK, |call| mask(call, Lanes::FromOwn)).needing(BALLOT),
    function(&["get_sub_group_gt_mask"], TO_MASK, |call| mask(call, Lanes::After)).needing(BALLOT),
    function(&["get_sub_group_le_mask"], TO_MASK, |call| mask(call, Lanes::UpToOwn)).needing(BALLOT),
    function(&["get_sub_group_lt_mask"], TO_MASK, |call| mask(call, Lanes::Before)).needing(BALLOT),

    function(NON_UNIFORM, NUMBER, combine).with_suffixes(NUMERIC).needing(ARITHMETIC),
    function(NON_UNIFORM, INTEGER, combine).with_suffixes(BITWISE).needing(ARITHMETIC),
    function(NON_UNIFORM_LOGICAL, PREDICATE, combine_truths).with_suffixes(BITWISE).needing(ARITHMETIC),

    function(&["sub_group_clustered_reduce_"], &[scalars(NUMBERS, &[Generic, UINT], Generic)], combine)
        .with_suffixes(NUMERIC).needing(CLUSTERED),
    function(&["sub_group_clustered_reduce_"], &[scalars(INTEGERS, &[Generic, UINT], Generic)], combine)
        .with_suffixes(BITWISE).needing(CLUSTERED),
    function(&["sub_group_clustered_reduce_logical_"], &[plain(&[INT, UINT], INT)], combine_truths)
        .with_suffixes(BITWISE).needing(CLUSTERED),

    function(&["sub_group_shuffle"], FROM_LANE, from_given_lane).needing(SHUFFLE),
    function(&["sub_group_shuffle_xor"], FROM_LANE, |call| from_relative_lane(call, Xor)).needing(SHUFFLE),
    function(&["sub_group_shuffle_up"], FROM_LANE, |call| from_relative_lane(call, Sub)).needing(RELATIVE),
    function(&["sub_group_shuffle_down"], FROM_LANE, |call| from_relative_lane(call, Add)).needing(RELATIVE),
    function(&["sub_group_rotate"], &[over(NUMBERS, &[Generic, INT], Generic)], |call| from_relative_lane(call, Add))
        .needing(ROTATE),
    function(&["sub_group_clustered_rotate"], &[over(NUMBERS, &[Generic, INT, UINT], Generic)], rotate_cluster)
        .needing(ROTATE),
];

fn narrow(call: &mut Call, x: Value) -> Value {
    call.resize(x, ir::Scalar::I32, false)
}

fn fact(call: &mut Call, fact: Query) -> Value {
    let answer = query(call, fact, 0);
    narrow(call, answer)
}

pub(super) fn own_lane(call: &mut Call) -> Value {
    fact(call, Query::SubGroupLocalId)
}

pub(super) fn lane_count(call: &mut Call) -> Value {
    fact(call, Query::MaxSubGroupSize)
}

fn size(call: &mut Call) -> Value {
    let (all, id, lanes) = (work_group_size(call), fact(call, Query::SubGroupId), lane_count(call));
    let (all, before) = (narrow(call, all), call.binary(Mul, id, lanes));
    let left = call.binary(Sub, all, before);
    call.binary(UMin, left, lanes)
}

fn count(call: &mut Call, local_size: Query) -> Value {
    let (all, lanes) = (volume(call, local_size), lane_count(call));
    let (all, slack) = (narrow(call, all), call.binary_with(Sub, lanes, 1));
    let padded = call.binary(Add, all, slack);
    call.binary(UDiv, padded, lanes)
}

fn ballot(call: &mut Call, condition: Value) -> Value {
    call.emit(Op::SubGroup(SubGroupOp::Ballot), &[condition], ir::Type::I64)
}

/// 1 or 0, for how the number of lanes in which the condition holds compares with zero.
fn tally(call: &mut Call, condition: Value, with_zero: Condition) -> Value {
    let votes = ballot(call, condition);
    let verdict = call.compare_with(with_zero, votes, 0);
    narrow(call, verdict)
}

fn predicate(call: &mut Call, with_zero: Condition) -> Value {
    let [predicate] = call.arguments();
    call.compare_with(with_zero, predicate, 0)
}

fn all(call: &mut Call) -> Value {
    let fails = predicate(call, Condition::Eq);
    tally(call, fails, Condition::Eq)
}

fn any(call: &mut Call) -> Value {
    let holds = predicate(call, Condition::Ne);
    tally(call, holds, Condition::Ne)
}

fn all_equal(call: &mut Call) -> Value {
    let ([x], first) = (call.arguments(), from_first_lane(call));
    let condition = if call.element().is_float() { Condition::FNe } else { Condition::Ne };
    let differences = call.compare(condition, x, first);
    let differences = call.lanes_of(differences);
    let differs = differences[1..].iter().fold(differences[0], |so_far, &next| call.binary(Or, so_far, next));
    tally(call, differs, Condition::Eq)
}

fn first_lane(call: &mut Call) -> Value {
    let everyone = call.constant(ir::Type::BOOL, 1);
    let active = ballot(call, everyone);
    let first = call.unary(UnaryOp::Ctz, active);
    narrow(call, first)
}

fn is_first_lane(call: &mut Call) -> Value {
    let (own, first) = (own_lane(call), first_lane(call));
    call.compare(Condition::Eq, own, first)
}

fn elect(call: &mut Call) -> Value {
    let is_first = is_first_lane(call);
    narrow(call, is_first)
}

/// The first argument, as it is in another lane.
fn from_lane(call: &mut Call, lane: Value) -> Value {
    shuffle(call, call.values[0], lane)
}

pub(super) fn shuffle(call: &mut Call, x: Value, lane: Value) -> Value {
    let (components, ty) = (call.lanes_of(x), call.ty(x).lane());
    let shuffle = |component| call.emit(Op::SubGroup(SubGroupOp::Shuffle), &[component, lane], ty);
    let components: Vec<Value> = components.into_iter().map(shuffle).collect();
    call.build(&components)
}

pub(super) fn from_given_lane(call: &mut Call) -> Value {
    from_lane(call, call.values[1])
}

fn from_first_lane(call: &mut Call) -> Value {
    let first = first_lane(call);
    from_lane(call, first)
}

pub(super) fn from_relative_lane(call: &mut Call, op: BinaryOp) -> Value {
    let ([_, distance], own) = (call.arguments(), own_lane(call));
    let lane = call.binary(op, own, distance);
    from_lane(call, lane)
}

fn rotate_cluster(call: &mut Call) -> Value {
    let ([_, distance, cluster], own) = (call.arguments(), own_lane(call));
    let (moved, within) = (call.binary(Add, own, distance), call.binary_with(Sub, cluster, 1));
    let changed = call.binary(Xor, own, moved);
    let changed = call.binary(And, changed, within);
    let lane = call.binary(Xor, own, changed);
    from_lane(call, lane)
}

pub(super) fn combine(call: &mut Call) -> Value {
    combine_values(call, call.values[0])
}

/// The identity of `and` has all bits set, and must still be 1.
fn combine_truths(call: &mut Call) -> Value {
    let holds = predicate(call, Condition::Ne);
    let holds = narrow(call, holds);
    let combined = combine_values(call, holds);
    call.binary_with(And, combined, 1)
}

fn combine_values(call: &mut Call, x: Value) -> Value {
    let kind: fn(Combiner) -> SubGroupOp = match call.name() {
        name if name.contains("inclusive") => SubGroupOp::InclusiveScan,
        name if name.contains("exclusive") => SubGroupOp::ExclusiveScan,
        name if name.contains("clustered") => SubGroupOp::Clustered,
        _ => SubGroupOp::Reduce,
    };
    let (op, operands, ty) = (kind(call.combiner()), [&[x], &call.values[1..]].concat(), call.ty(x));
    let combined = call.emit(Op::SubGroup(op), &operands, ty);
    match op {
        SubGroupOp::ExclusiveScan(combiner) if combiner.is_float() => {
            let (is_first, identity) = (is_first_lane(call), call.constant(ty, combiner.identity(ty.scalar)));
            call.select(is_first, identity, combined)
        }
        _ => combined,
    }
}

/// Some of a sub-group's lanes.
#[derive(Clone, Copy)]
enum Lanes {
    /// With those that the last sub-group of a work-group leaves empty.
    All,
    Own,
    Before,
    UpToOwn,
    FromOwn,
    After,
}

fn bits(call: &mut Call, lanes: Lanes) -> Value {
    let without = |call: &mut Call, all, some| {
        let [all, some] = [all, some].map(|lanes| bits(call, lanes));
        call.binary(Xor, all, some)
    };
    match lanes {
        Lanes::All => {
            let (width, ones) = (call.int(ir::Type::I64, 64), call.int(ir::Type::I64, -1));
            let count = query(call, Query::MaxSubGroupSize, 0);
            let unused = call.binary(Sub, width, count);
            call.binary(LShr, ones, unused)
        }
        Lanes::Own => {
            let (one, lane) = (call.int(ir::Type::I64, 1), query(call, Query::SubGroupLocalId, 0));
            call.binary(Shl, one, lane)
        }
        Lanes::Before => {
            let own = bits(call, Lanes::Own);
            call.binary_with(Sub, own, 1)
        }
        Lanes::UpToOwn => without(call, Lanes::Before, Lanes::Own),
        Lanes::FromOwn => without(call, Lanes::All, Lanes::Before),
        Lanes::After => without(call, Lanes::FromOwn, Lanes::Own),
    }
}

fn to_mask(call: &mut Call, bits: Value) -> Value {
    let (zero, ty) = (call.int(ir::Type::I64, 0), call.result_type());
    let halves = call.build(&[bits, zero]);
    call.bitcast(halves, ty)
}

/// The first argument's bits that can stand for lanes.
fn given_bits(call: &mut Call) -> Value {
    let [mask] = call.arguments();
    let halves = call.bitcast(mask, ir::Type::I64.with_lanes(2));
    call.extract(halves, 0)
}

fn mask(call: &mut Call, lanes: Lanes) -> Value {
    let bits = bits(call, lanes);
    to_mask(call, bits)
}

fn ballot_of_predicate(call: &mut Call) -> Value {
    let holds = predicate(call, Condition::Ne);
    let votes = ballot(call, holds);
    to_mask(call, votes)
}

/// The bit of the given lane, or else of the work-item's own.
fn bit(call: &mut Call) -> Value {
    let (bits, lane) = (given_bits(call), call.values.get(1).copied().unwrap_or_else(|| own_lane(call)));
    let lane = call.resize(lane, ir::Scalar::I64, false);
    let shifted = call.binary(LShr, bits, lane);
    let shifted = narrow(call, shifted);
    call.binary_with(And, shifted, 1)
}

fn measure(call: &mut Call, op: UnaryOp, lanes: Lanes) -> Value {
    let (given, wanted) = (given_bits(call), bits(call, lanes));
    let both = call.binary(And, given, wanted);
    let number = call.unary(op, both);
    narrow(call, number)
}

fn count_bits(call: &mut Call, lanes: Lanes) -> Value {
    measure(call, UnaryOp::Popcount, lanes)
}

fn highest_bit(call: &mut Call) -> Value {
    let above = measure(call, UnaryOp::Clz, Lanes::All);
    call.binary_with(Xor, above, 63)
}
