//! A `double` that becomes an `int` only to become a `double` again is rounded in place. That waits a third as long as
//! the two conversions do.

use cranelift_entity::EntitySet;
use ferrocl_ir::{CastOp, Condition, Function, Op, Scalar, UnaryOp, Value};

use super::expand::Expander;

/// The `int`s that nothing else is made of.
pub fn find(function: &Function) -> EntitySet<Value> {
    let converts = |value: Value, op, from, to| {
        *function.op(value) == Op::Cast(op)
            && [function.args(value)[0], value].map(|it| function.ty(it).scalar) == [from, to]
    };
    let mut ints = EntitySet::new();
    ints.extend(function.instructions().filter(|&it| converts(it, CastOp::FloatToSigned, Scalar::F64, Scalar::I32)));
    if !ints.is_empty() {
        let others =
            function.instructions().filter(|&it| !converts(it, CastOp::SignedToFloat, Scalar::I32, Scalar::F64));
        let passed_on = function.blocks.values().flat_map(|data| data.terminator.uses());
        others.flat_map(|it| function.args(it)).copied().chain(passed_on).for_each(|used| _ = ints.remove(used));
    }
    ints
}

impl Expander<'_> {
    /// What `x` is once it has been an `int`, if the target can round.
    pub fn as_if_through_int(&mut self, x: Value) -> Option<Value> {
        let ty = self.ty(x);
        self.has(&Op::Unary(UnaryOp::Trunc), &[x], ty).then_some(())?;
        let [least, most, zero, one] = [i32::MIN, i32::MAX, 0, 1].map(|number| self.builder.float(ty, number.into()));
        let is_low = self.compare(Condition::FLt, x, most);
        let capped = self.select(is_low, x, most);
        let is_high = self.compare(Condition::FLt, least, capped);
        let clamped = self.select(is_high, capped, least);
        let whole = self.unary(UnaryOp::Trunc, clamped);
        // This also turns a NaN and -0 into 0.
        let magnitude = self.unary(UnaryOp::FAbs, x);
        let is_not_zero = self.compare(Condition::FLe, one, magnitude);
        Some(self.select(is_not_zero, whole, zero))
    }
}
