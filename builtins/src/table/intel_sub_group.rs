//! Intel's shuffles, and its names for the sub-group functions on narrow integers.

use ferrocl_ir::BinaryOp::{self, Add, Sub, Xor};
use ferrocl_ir::{Condition, Value};

use super::signature::Pattern::Generic;
use super::signature::{NUMBERS, Signature, UINT, over};
use super::sub_group::{
    FROM_LANE, NUMBER, ORDERS, combine, from_given_lane, from_relative_lane, lane_count, own_lane, shuffle,
};
use super::{Call, Row, function};

pub(super) const EXTENSION: &str = "cl_intel_subgroups";

const FROM_PAIR: &[Signature] = &[over(NUMBERS, &[Generic, Generic, UINT], Generic)];
const COMBINERS: &[&str] =
    &["intel_sub_group_reduce_", "intel_sub_group_scan_inclusive_", "intel_sub_group_scan_exclusive_"];

pub(super) const ROWS: &[Row] = &[
    function(&["intel_sub_group_shuffle", "intel_sub_group_broadcast"], FROM_LANE, from_given_lane).needing(EXTENSION),
    function(&["intel_sub_group_shuffle_xor"], FROM_LANE, |call| from_relative_lane(call, Xor)).needing(EXTENSION),
    function(&["intel_sub_group_shuffle_down"], FROM_PAIR, shuffle_down).needing(EXTENSION),
    function(&["intel_sub_group_shuffle_up"], FROM_PAIR, shuffle_up).needing(EXTENSION),
    function(COMBINERS, NUMBER, combine).with_suffixes(ORDERS).needing(EXTENSION),
];

fn shuffle_down(call: &mut Call) -> Value {
    let [current, next] = call.arguments();
    from_pair(call, Add, current, next)
}

fn shuffle_up(call: &mut Call) -> Value {
    let [previous, current] = call.arguments();
    from_pair(call, Sub, current, previous)
}

/// A lane past either end of the sub-group is the one that it wraps around to, in `beyond`.
fn from_pair(call: &mut Call, direction: BinaryOp, current: Value, beyond: Value) -> Value {
    let ([_, _, distance], own, lanes) = (call.arguments(), own_lane(call), lane_count(call));
    let lane = call.binary(direction, own, distance);
    let [current, beyond] = [current, beyond].map(|x| shuffle(call, x, lane));
    let is_within = call.compare(Condition::ULt, lane, lanes);
    call.select(is_within, current, beyond)
}
