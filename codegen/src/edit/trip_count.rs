//! Computes before a loop how often its one test will let it go on.
//!
//! The count is exact for every loop that ends. A counter that steps over its bound and wraps meets the same numbers
//! again if its step is a power of two, so such a loop would never have ended.

use ferrocl_ir::{BinaryOp, Builder, CastOp, Condition, Function, Op, Scalar, Type, Value};
use rustc_hash::FxHashMap;

use super::difference::Difference;
use super::loops::on_first_trip;
use crate::analysis::induction::Induction;
use crate::analysis::opposite;

/// With a longer step an integer is likely to stride by a group's size, and lanes then agree on the test as it stands.
const LONGEST_STEP: u64 = 16;

/// A loop goes on while all of these hold.
pub struct TripCount(Vec<Approach>);

/// `low condition high`, of which one is fixed and the other comes nearer by `pace` on each trip.
struct Approach {
    low: Value,
    high: Value,
    condition: Condition,
    pace: u64,
    /// It fails in the end, whatever the numbers.
    always_ends: bool,
}

impl TripCount {
    pub fn of(function: &Function, induction: Induction, test: Value, leaves_if: bool) -> Option<Self> {
        let joins = Op::Binary(if leaves_if { BinaryOp::Or } else { BinaryOp::And });
        let tests = if *function.op(test) == joins { function.args(test) } else { &[test] };
        let approach = |&test| Approach::of(function, induction, test, leaves_if);
        let approaches = tests.iter().map(approach).collect::<Option<Vec<_>>>()?;
        (tests.len() == 1 || approaches.iter().all(|it| it.always_ends)).then_some(Self(approaches))
    }

    /// An unsigned integer of 32 bits or more.
    pub fn emit(&self, builder: &mut Builder, induction: Induction) -> Value {
        let counts = Vec::from_iter(self.0.iter().map(|approach| approach.emit(builder, induction)));
        let is_wide = counts.iter().any(|&count| builder.ty(count) == Type::I64);
        let scalar = if is_wide { Scalar::I64 } else { Scalar::I32 };
        let counts = Vec::from_iter(counts.into_iter().map(|count| builder.resize(count, scalar, false)));
        counts[1..].iter().fold(counts[0], |least, &count| builder.binary(BinaryOp::UMin, least, count))
    }
}

impl Approach {
    fn of(function: &Function, induction: Induction, test: Value, leaves_if: bool) -> Option<Self> {
        use Condition::*;
        let (&Op::Compare(condition), &[x, y]) = (function.op(test), function.args(test)) else { return None };
        let (condition, mut low, mut high) = if leaves_if { (opposite(condition)?, y, x) } else { (condition, x, y) };
        let moving = if induction.is_invariant(high) { low } else { induction.is_invariant(low).then_some(high)? };
        let narrow = unextended(function, moving, condition);
        let step = induction.constant_step(function, narrow)?;
        if (step > 0) != (moving == low) {
            (condition == Ne).then_some(())?;
            (low, high) = (high, low);
        }
        let (pace, ty) = (step.unsigned_abs(), function.ty(moving));
        let is_countable = match ty.scalar.is_pointer() {
            true => pace > 0 && has_known_distance(function, induction, [low, high]),
            false if narrow != moving => pace == 1,
            false => pace.is_power_of_two() && pace <= LONGEST_STEP && ty.scalar.bits() >= 32,
        };
        let always_ends = pace == 1 && narrow == moving && ty.scalar.is_int() && matches!(condition, Ne | SLt | ULt);
        (is_countable && condition != Eq).then_some(Self { low, high, condition, pace, always_ends })
    }

    fn emit(&self, builder: &mut Builder, induction: Induction) -> Value {
        use BinaryOp::*;
        let &Self { condition, pace, .. } = self;
        let is_strict = !matches!(condition, Condition::SLe | Condition::ULe);
        let (distance, enters) = if builder.ty(self.low).scalar.is_pointer() {
            let distance = first_distance(builder.function, induction, [self.low, self.high]).emit(builder);
            let zero = builder.int(Type::I64, 0);
            (distance, builder.compare(if is_strict { Condition::SLt } else { Condition::SLe }, zero, distance))
        } else {
            let known = &mut FxHashMap::default();
            let [low, high] = [self.low, self.high].map(|side| on_first_trip(builder, induction, side, known));
            (
                Difference::of(builder.function, induction, high, low).emit(builder),
                builder.compare(condition, low, high),
            )
        };
        if condition == Condition::Ne {
            return builder.binary_with(UDiv, distance, pace as i64);
        }
        let room = builder.binary_with(Sub, distance, is_strict.into());
        let later_trips = builder.binary_with(UDiv, room, pace as i64);
        let (trips, none) = (builder.binary_with(Add, later_trips, 1), builder.int(builder.ty(distance), 0));
        builder.select(enters, trips, none)
    }
}

/// The `int` whose extension keeps its order under the condition, or else the value itself.
fn unextended(function: &Function, value: Value, condition: Condition) -> Value {
    use Condition::*;
    match (function.op(value), condition) {
        (Op::Cast(CastOp::ZeroExtend), SLt | SLe | ULt | ULe) | (Op::Cast(CastOp::SignExtend), SLt | SLe)
            if function.ty(function.args(value)[0]) == Type::I32 =>
        {
            function.args(value)[0]
        }
        _ => value,
    }
}

/// Whether both pointers start at an offset from the same one.
fn has_known_distance(function: &Function, induction: Induction, ends: [Value; 2]) -> bool {
    let is_fixed_offset = |term| induction.is_invariant(term) && function.ty(term).scalar.is_int();
    first_distance(function, induction, ends).terms().all(is_fixed_offset)
}

fn first_distance(function: &Function, induction: Induction, [low, high]: [Value; 2]) -> Difference {
    Difference::of(function, induction, high, low).on_first_trip(function, induction)
}
