//! Whether a loop's accesses allow several of its trips to run at once.
//!
//! They do if no byte that one of those trips writes is touched by another. Accesses at constant distances from one
//! pointer are judged at once, and others by a test before the loop.

use ferrocl_ir::{BinaryOp, Builder, Condition, Function, Type, Value};

use super::memory::is_shuffled;
use crate::analysis::alias::Location;
use crate::analysis::induction::Induction;
use crate::analysis::points_to::PointsTo;
use crate::analysis::slots::accessed_type;
use crate::analysis::split_offset;

/// The most distances that are tested before one loop.
const MAX_TESTS: usize = 32;
/// Longer steps and offsets are not judged, so that no sum of them overflows.
const FAR: u64 = 1 << 32;

#[derive(Clone, Copy)]
pub struct Access {
    instruction: Value,
    pub ty: Type,
    is_store: bool,
    /// Its address is `base + offset`, and moves by `step` bytes on each trip, if that is fixed.
    base: Value,
    offset: i64,
    pub step: Option<i64>,
}

/// The bytes that a trip touches near one pointer.
#[derive(Clone, Copy, PartialEq)]
pub struct Stream {
    pub base: Value,
    start: i64,
    end: i64,
    step: i64,
}

impl Access {
    pub fn of(function: &Function, induction: Induction, instruction: Value) -> Option<Self> {
        let ty = accessed_type(function, instruction)?;
        let (base, offset) = split_offset(function, function.args(instruction)[0]);
        let is_near = |bytes: i64| bytes.unsigned_abs() < FAR;
        let step = induction.constant_step(function, base).filter(|&step| is_near(step));
        let is_store = function.op(instruction).has_effect();
        is_near(offset).then_some(Self { instruction, ty, is_store, base, offset, step })
    }

    /// Whether it needs no gather or scatter, perhaps because the loop stores the other fields of its record too.
    pub fn is_regular(&self, all: &[Self]) -> bool {
        let Some(step) = self.step else { return false };
        let is_stored = |offset| all.iter().any(|it| it.is_store && (it.base, it.offset) == (self.base, offset));
        let fills_record = || {
            let Stream { start, end, .. } = self.stream(all, step);
            end - start == step && (start..end).step_by(self.ty.bytes() as usize).all(is_stored)
        };
        is_shuffled(step, self.ty, self.is_store) || is_shuffled(step, self.ty, false) && fills_record()
    }

    /// Whether it overwrites nothing that it has stored on another trip.
    pub fn spares_other_trips(&self) -> bool {
        !self.is_store || self.step.is_some_and(|step| step.unsigned_abs() >= self.ty.bytes().into())
    }

    fn end(&self) -> i64 {
        self.offset + i64::from(self.ty.bytes())
    }

    fn stream(&self, all: &[Self], step: i64) -> Stream {
        let near = all.iter().filter(|other| other.base == self.base);
        let (start, end) =
            near.fold((self.offset, self.end()), |(start, end), it| (start.min(it.offset), end.max(it.end())));
        Stream { base: self.base, start, end, step }
    }

    /// Whether it meets another from the same pointer on a different one of so many trips.
    fn meets(&self, other: &Self, step: i64, trips: u16) -> bool {
        let overlaps = |shift: i64| self.offset < other.end() + shift && other.offset + shift < self.end();
        (1..i64::from(trips)).any(|distance| overlaps(distance * step) || overlaps(-distance * step))
    }
}

/// The pairs whose distance decides whether so many trips can run at once, unless they cannot in any case.
pub fn tests(function: &Function, accesses: &[Access], trips: u16, points_to: &PointsTo) -> Option<Vec<[Stream; 2]>> {
    let location = |access: &Access| Location::of(function, access.instruction, Some(points_to));
    let mut tests = Vec::new();
    for (index, later) in accesses.iter().enumerate() {
        for earlier in accesses[..index].iter().filter(|earlier| earlier.is_store || later.is_store) {
            if !location(earlier).may_share_object(location(later)) {
                continue;
            }
            let step = earlier.step.filter(|&step| later.step == Some(step))?;
            if earlier.base == later.base {
                (!earlier.meets(later, step, trips)).then_some(())?;
                continue;
            }
            let mut pair = [earlier, later].map(|access| access.stream(accesses, step));
            pair.sort_by_key(|stream| stream.base);
            if !tests.contains(&pair) {
                (tests.len() < MAX_TESTS).then_some(())?;
                tests.push(pair);
            }
        }
    }
    Some(tests)
}

/// Whether two streams with these first pointers are far apart, or else go through the same records in step.
pub fn emit_test(builder: &mut Builder, [one, other]: [Stream; 2], bases: [Value; 2], trips: u16) -> Value {
    let [first, second] = bases.map(|base| builder.bitcast(base, Type::I64));
    let distance = builder.binary(BinaryOp::Sub, second, first);
    let travel = one.step.abs() * i64::from(trips - 1);
    // They meet at the distances strictly between these.
    let (least, most) = (one.start - other.end - travel, one.end - other.start + travel);
    let (shifted, window) =
        (builder.binary_with(BinaryOp::Sub, distance, least + 1), builder.int(Type::I64, most - least - 1));
    let is_apart = builder.compare(Condition::ULe, window, shifted);
    if (one.end - one.start).max(other.end - other.start) > one.step.abs() {
        return is_apart;
    }
    let is_in_step = builder.compare_with(Condition::Eq, distance, one.start - other.start);
    builder.binary(BinaryOp::Or, is_apart, is_in_step)
}
