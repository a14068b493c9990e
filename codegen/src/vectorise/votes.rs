//! Finds with scalars whether any lane of a bundle meets a test of its ids, so that no mask is made only to be reduced.
//!
//! ```text
//! c = slt id, n    last = add first_id, 15
//! any (not c)      sle n, last
//! ```

use ferrocl_ir::{BinaryOp, Condition, Op, Type, Value};

use super::advance;
use super::shape::Shape;
use super::widen::Widener;
use crate::analysis::opposite;

/// How many `and`s, `or`s and `not`s of one test are taken apart.
const REACH: u32 = 6;

/// What one row's lanes hold, which is each number in between unless `is_dense` says otherwise.
struct Run {
    lowest: Value,
    highest: Value,
    is_dense: bool,
}

impl Widener<'_> {
    /// Whether any lane meets a condition.
    pub fn any(&mut self, condition: Value) -> Value {
        self.any_is(condition, true, REACH).unwrap_or_else(|| {
            let mask = self.vector(condition);
            self.builder.emit(Op::Any, &[mask], Type::BOOL)
        })
    }

    fn any_is(&mut self, condition: Value, outcome: bool, reach: u32) -> Option<Value> {
        use BinaryOp::*;
        let (source, reach) = (self.source, reach.checked_sub(1)?);
        if self.is_constant_in_rows(condition) {
            let rows = self.in_rows(condition).into_iter().map(|row| self.is(row, outcome)).collect();
            return self.either_of(rows);
        }
        match (source.op(condition), source.args(condition)) {
            (Op::Binary(Xor), &[x, one]) if source.as_constant(one) == Some(1) => self.any_is(x, !outcome, reach),
            (&Op::Binary(op @ (And | Or)), &[x, y]) => {
                let needs_both = (op == And) == outcome;
                (!needs_both || self.are_independent(x, y)).then_some(())?;
                let (x, y) = (self.any_is(x, outcome, reach)?, self.any_is(y, outcome, reach)?);
                Some(self.builder.binary(if needs_both { And } else { Or }, x, y))
            }
            (&Op::Compare(comparison), &[x, y]) if source.ty(x).scalar.is_int() => {
                let (comparison, [x, y]) = if outcome { (comparison, [x, y]) } else { (opposite(comparison)?, [y, x]) };
                self.any_compares(comparison, x, y)
            }
            _ => None,
        }
    }

    fn any_compares(&mut self, condition: Condition, x: Value, y: Value) -> Option<Value> {
        let is_first = self.is_constant_in_rows(y);
        let (moving, fixed) = if is_first { (x, y) } else { (y, x) };
        let stride = self.shapes[moving].stride_in_rows().filter(|_| self.is_constant_in_rows(fixed))?;
        let mut votes = Vec::new();
        for (first, bound) in self.in_rows(moving).into_iter().zip(self.in_rows(fixed)) {
            let Run { lowest, highest, is_dense } = self.run_from(first, moving, stride, condition)?;
            let builder = &mut self.builder;
            votes.push(match condition {
                Condition::Eq if is_dense => {
                    let [distance, span] = [bound, highest].map(|end| builder.binary(BinaryOp::Sub, end, lowest));
                    builder.compare(Condition::ULe, distance, span)
                }
                Condition::Eq => return None,
                Condition::Ne => builder.constant(Type::BOOL, 1),
                _ if is_first => builder.compare(condition, lowest, bound),
                _ => builder.compare(condition, bound, highest),
            });
        }
        self.either_of(votes)
    }

    /// A row that wraps in the order of `condition` holds both ends of that order.
    fn run_from(&mut self, first: Value, value: Value, stride: i64, condition: Condition) -> Option<Run> {
        let (ty, is_dense) = (self.builder.ty(first), stride.unsigned_abs() == 1);
        let span = stride.checked_mul((self.tile.columns - 1).into()).filter(|&span| span != 0)?;
        let last = advance(&mut self.builder, first, span);
        let (lowest, highest) = if stride > 0 { (first, last) } else { (last, first) };
        let most = self.bounds.upper(self.source, value).checked_add_signed(span).filter(|_| stride > 0);
        if most.is_some_and(|most| most <= ty.scalar.ones() >> 1) {
            return Some(Run { lowest, highest, is_dense });
        }
        let (less, least) = match condition {
            _ if !is_dense || ty.scalar.bits() < 8 => return None,
            Condition::Eq | Condition::Ne => return Some(Run { lowest, highest, is_dense }),
            Condition::SLt | Condition::SLe => (Condition::SLt, 1 << (ty.scalar.bits() - 1)),
            _ => (Condition::ULt, 0),
        };
        let builder = &mut self.builder;
        let wraps = builder.compare(less, highest, lowest);
        let [least, greatest] = [least, !least].map(|end| builder.int(ty, end));
        Some(Run {
            lowest: builder.select(wraps, least, lowest),
            highest: builder.select(wraps, greatest, highest),
            is_dense,
        })
    }

    /// Whether some lane has each pair of outcomes that the two have: one is uniform, or they follow different sides of
    /// the tile.
    fn are_independent(&self, x: Value, y: Value) -> bool {
        let follow_sides = |x, y| self.is_constant_in_rows(x) && self.is_same_in_each_row(y, REACH);
        [(x, y), (y, x)].into_iter().any(|(x, y)| self.shapes[x] == Shape::Uniform || follow_sides(x, y))
    }

    fn is_same_in_each_row(&self, value: Value, reach: u32) -> bool {
        let follows = |&arg: &Value| self.is_same_in_each_row(arg, reach - 1);
        match self.shapes[value] {
            Shape::Varying => {
                reach > 0 && self.source.op(value).is_lanewise() && self.source.args(value).iter().all(follows)
            }
            shape => shape.row_step(self.tile) == Some(0),
        }
    }

    fn is(&mut self, condition: Value, outcome: bool) -> Value {
        if outcome { condition } else { self.builder.not(condition) }
    }

    fn either_of(&mut self, votes: Vec<Value>) -> Option<Value> {
        votes.into_iter().reduce(|one, other| self.builder.binary(BinaryOp::Or, one, other))
    }
}
