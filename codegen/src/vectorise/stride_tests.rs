//! Tests at run time whether an index has its likely stride.
//!
//! Only its irregular part is tested, and the rest is added to that as a scalar. So the rows of a stencil share the test
//! of each clamped column, and a loop down a column makes its test once.
//!
//! ```text
//! x = smin id, last     is_even = all (xs == x0 + 0, 1, 2, …)
//! i = add row, x        i0 = add row, x0
//! ```

use ferrocl_ir::{Args, BinaryOp, Condition, Op, Type, Value};

use super::advance;
use super::shape::Shape;
use super::widen::Widener;
use crate::abi::Tile;

/// How many operations may lie between an index and its irregular part.
const REACH: usize = 8;

impl Widener<'_> {
    /// Whether a value of the source has its likely stride, and what it then is in the first lane of each row.
    pub fn test_index(&mut self, index: Value, ignores_inactive: bool) -> (Value, Args) {
        let mut chain = Vec::from_iter(std::iter::successors(Some(index), |&it| self.irregular_term(it)).take(REACH));
        let mut inner = chain.pop().expect("the index itself is there");
        let (lanes, step) = (self.vector(inner), self.likely[inner].expect("its user's guess was made from it"));
        let (is_even, mut starts) = self.test_step(lanes, step, ignores_inactive);
        for &outer in chain.iter().rev() {
            let data = &self.source.values[outer];
            let in_rows = |&arg: &Value| if arg == inner { starts.clone() } else { self.in_rows(arg) };
            let operands: Vec<Args> = data.args.iter().map(in_rows).collect();
            let rows = operands[0].iter().zip(&operands[1]);
            (inner, starts) =
                (outer, rows.map(|(&x, &y)| self.builder.emit(data.op.clone(), &[x, y], data.ty)).collect());
        }
        (is_even, starts)
    }

    /// The one varying operand of an operation that is linear in it.
    fn irregular_term(&self, value: Value) -> Option<Value> {
        let (&Op::Binary(op), &[x, y]) = (self.source.op(value), self.source.args(value)) else { return None };
        match (op, [x, y].map(|operand| self.shapes[operand] == Shape::Varying)) {
            (BinaryOp::Add | BinaryOp::Sub, [true, false]) => Some(x),
            (BinaryOp::Add | BinaryOp::Sub, [false, true]) => Some(y),
            (BinaryOp::Mul | BinaryOp::Shl, [true, false]) if self.source.as_constant(y).is_some() => Some(x),
            _ => None,
        }
    }

    /// Whether each row of a vector goes up in these steps, and where each then starts. Lanes at the edges are the ones
    /// that get clamped, and that need not matter if they are inactive.
    pub fn test_step(&mut self, lanes: Value, step: i64, ignores_inactive: bool) -> (Value, Args) {
        let (Tile { rows, columns, .. }, builder) = (self.tile, &mut self.builder);
        let column = if ignores_inactive { columns / 2 } else { 0 };
        let start_of = |row| {
            let known = builder.extract(lanes, row * columns + column);
            advance(builder, known, step.wrapping_mul(-i64::from(column)))
        };
        let starts: Args = (0..rows).map(start_of).collect();
        let expected = self.spread_rows(&starts, step);
        let mut as_expected = self.builder.compare(Condition::Eq, lanes, expected);
        if ignores_inactive {
            let inactive = self.builder.not(self.mask);
            as_expected = self.builder.binary(BinaryOp::Or, as_expected, inactive);
        }
        (self.builder.emit(Op::All, &[as_expected], Type::BOOL), starts)
    }
}
