//! What the last few operations that made an integer show about its size and its low bits.

use ferrocl_ir::{BinaryOp, CastOp, Function, MAX_SUB_GROUP_SIZE, MAX_WORK_GROUP_SIZE, Op, Query, Value};

use crate::abi::{SMALL_RANGE, Variant};

/// How many operations back to look, which keeps each question constant in time.
const REACH: u32 = 6;

/// Upper bounds on the ids and sizes of the launches that the code will serve.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub local_id: [u64; 3],
    /// Bounds every other id and size.
    pub global: u64,
    /// How many low bits are zero in the global id of each group's first work-item.
    pub group_start_zeros: [u32; 3],
}

impl Bounds {
    pub fn of(variant: &Variant) -> Self {
        let global = if variant.small_range { SMALL_RANGE - 1 } else { u64::MAX };
        let local_id = variant.exact_local_size().map_or([global; 3], |sizes| sizes.map(|size| size - 1));
        Self { local_id, global, group_start_zeros: [0, 1, 2].map(|axis| variant.group_start_multiple(axis).ilog2()) }
    }

    /// No lane of the value, read as unsigned, is greater.
    pub fn upper(self, function: &Function, value: Value) -> u64 {
        self.upper_within(function, value, REACH)
    }

    pub fn is_nonnegative(self, function: &Function, value: Value) -> bool {
        self.upper(function, value) <= function.ty(value).scalar.ones() >> 1
    }

    fn upper_within(self, function: &Function, value: Value, reach: u32) -> u64 {
        let scalar = function.ty(value).scalar;
        let args = function.args(value);
        let upper = |index: usize| self.upper_within(function, args[index], reach - 1);
        let constant = |index: usize| function.as_constant(args[index]);
        let count = || constant(1).map(|count| count as u32 & (scalar.bits() - 1));
        let nonnegative =
            |index: usize| Some(upper(index)).filter(|&x| x <= function.ty(args[index]).scalar.ones() >> 1);
        let bound = match *function.op(value) {
            Op::Const(bits) => Some(bits),
            Op::WorkItem(Query::WorkDim, _) => Some(3),
            Op::WorkItem(Query::LocalId, dimension) => Some(self.local_id[usize::from(dimension)]),
            Op::WorkItem(Query::SubGroupLocalId, _) => Some(u64::from(MAX_SUB_GROUP_SIZE) - 1),
            Op::WorkItem(Query::SubGroupId, _) => Some(MAX_WORK_GROUP_SIZE as u64),
            Op::WorkItem(..) => Some(self.global),
            _ if reach == 0 => None,
            Op::Splat | Op::Cast(CastOp::ZeroExtend | CastOp::Truncate) => Some(upper(0)),
            Op::Cast(CastOp::SignExtend) => nonnegative(0),
            Op::Select => Some(upper(1).max(upper(2))),
            Op::Binary(op) => match op {
                BinaryOp::Add => upper(0).checked_add(upper(1)),
                BinaryOp::Sub => constant(0).filter(|&minuend| minuend >= upper(1)),
                BinaryOp::Mul => upper(0).checked_mul(upper(1)),
                BinaryOp::Shl => count().and_then(|count| upper(0).checked_mul(1 << count)),
                BinaryOp::LShr => Some(upper(0) >> count().unwrap_or(0)),
                BinaryOp::UDiv => Some(upper(0) / constant(1).unwrap_or(1).max(1)),
                BinaryOp::URem => Some(upper(0).min(upper(1).saturating_sub(1))),
                BinaryOp::And | BinaryOp::UMin => Some(upper(0).min(upper(1))),
                BinaryOp::UMax => Some(upper(0).max(upper(1))),
                BinaryOp::SMin => nonnegative(0).zip(nonnegative(1)).map(|(x, y)| x.min(y)),
                BinaryOp::SMax if constant(1) == Some(0) => Some(upper(0).min(scalar.ones() >> 1)),
                BinaryOp::Or | BinaryOp::Xor => Some(u64::MAX.unbounded_shr((upper(0) | upper(1)).leading_zeros())),
                _ => None,
            },
            _ => None,
        };
        bound.unwrap_or(u64::MAX).min(scalar.ones())
    }
}

/// How many of an integer's lowest bits are surely zero.
pub fn trailing_zeros(function: &Function, value: Value) -> u32 {
    trailing_zeros_given(function, value, &|_, _| 0)
}

/// The same, where `of_query` tells that of each id or size in each dimension.
pub fn trailing_zeros_given(function: &Function, value: Value, of_query: &dyn Fn(Query, u8) -> u32) -> u32 {
    trailing_zeros_within(function, value, of_query, REACH)
}

fn trailing_zeros_within(function: &Function, value: Value, of_query: &dyn Fn(Query, u8) -> u32, reach: u32) -> u32 {
    let bits = function.ty(value).scalar.bits();
    let args = function.args(value);
    let zeros = |index: usize| trailing_zeros_within(function, args[index], of_query, reach - 1);
    let count = match *function.op(value) {
        Op::Const(constant) => constant.trailing_zeros(),
        Op::WorkItem(query, dimension) => of_query(query, dimension),
        _ if reach == 0 => 0,
        Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend | CastOp::Truncate) => zeros(0),
        Op::Select => zeros(1).min(zeros(2)),
        Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or | BinaryOp::Xor) => zeros(0).min(zeros(1)),
        Op::Binary(BinaryOp::And) => zeros(0).max(zeros(1)),
        Op::Binary(BinaryOp::Mul) => zeros(0) + zeros(1),
        Op::Binary(BinaryOp::Shl) => zeros(0) + function.as_constant(args[1]).map_or(0, |n| n as u32 & (bits - 1)),
        _ => 0,
    };
    count.min(bits)
}
