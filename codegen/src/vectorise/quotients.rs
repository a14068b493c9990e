//! Gives bundles whose ids all have one quotient a copy of the code after the division, in which that is a scalar.
//!
//! Kernels often cut a linear id into a row and a column. In the copy the row is uniform and the column strided, so
//! addresses are regular again. It runs before linearisation, on a division that all lanes reach. Only bundles that
//! straddle two rows run the original.
//!
//! ```text
//! y = udiv id, n       y = udiv first_id, n
//! x = urem id, n       if (any(id / n != y)) { the original } else x = id - y * n
//! ```

use ferrocl_ir::{BinaryOp, Block, Builder, Condition, Function, Op, SubGroupOp, Type, Value};

use super::Shape;
use super::control::Control;
use super::mask_versioning::worth_copying;
use crate::edit::clone::Cloner;

#[derive(Clone, Copy, PartialEq)]
struct Division {
    dividend: Value,
    divisor: Value,
    is_signed: bool,
}

impl Division {
    /// Also says whether the instruction gives the remainder.
    fn of(function: &Function, instruction: Value) -> Option<(Self, bool)> {
        use BinaryOp::*;
        let (&Op::Binary(op @ (SDiv | UDiv | SRem | URem)), &[dividend, divisor]) =
            (function.op(instruction), function.args(instruction))
        else {
            return None;
        };
        Some((Self { dividend, divisor, is_signed: matches!(op, SDiv | SRem) }, matches!(op, SRem | URem)))
    }

    /// The first lane's quotient, its product with the divisor, and whether any lane has another.
    fn of_first_lane(self, builder: &mut Builder) -> [Value; 3] {
        let Self { dividend, divisor, is_signed } = self;
        let lane = builder.int(Type::I32, 0);
        let first = builder.emit(Op::SubGroup(SubGroupOp::Shuffle), &[dividend, lane], builder.ty(dividend));
        let quotient = builder.binary(BinaryOp::UDiv, first, divisor);
        let multiple = builder.binary(BinaryOp::Mul, quotient, divisor);
        let remainder = builder.binary(BinaryOp::Sub, dividend, multiple);
        let is_below = builder.compare(Condition::ULt, dividend, multiple);
        let is_above = builder.compare(Condition::ULe, divisor, remainder);
        let mut differs = builder.binary(BinaryOp::Or, is_below, is_above);
        if is_signed {
            let either = builder.binary(BinaryOp::Or, dividend, divisor);
            let is_negative = builder.compare_with(Condition::SLt, either, 0);
            differs = builder.binary(BinaryOp::Or, differs, is_negative);
        }
        [quotient, multiple, builder.emit(Op::Any, &[differs], Type::BOOL)]
    }
}

/// Copies for the first such division. Says whether there was one, which leaves `control` out of date. `settled`
/// collects the blocks where the originals start.
pub fn run(function: &mut Function, control: &Control, settled: &mut Vec<Block>) -> bool {
    let nest = &control.nest;
    let cuts_an_id = |(position, &instruction)| {
        let (division, _) = Division::of(function, instruction)?;
        let shapes = (control.shapes[division.dividend], control.shapes[division.divisor]);
        matches!(shapes, (Shape::Strided(1), Shape::Uniform)).then_some((position, division))
    };
    let found = nest.flow.order.iter().find_map(|&block| {
        let found = function.blocks[block].instructions.iter().enumerate().find_map(cuts_an_id)?;
        control.is_versionable(block, settled).then_some((block, found))
    });
    let Some((block, (position, division))) = found else { return false };
    let Some(mut copied) = worth_copying(function, control, block, position) else { return false };

    let rest = function.add_block();
    function.blocks[rest].instructions = function.blocks[block].instructions.drain(position..).collect();
    function.blocks[rest].terminator = std::mem::take(&mut function.blocks[block].terminator);
    copied.insert(0, rest);
    settled.push(rest);
    let original = function.clone();
    let mut cloner = Cloner::within(&original);
    cloner.copy(function, &copied);

    let mut builder = Builder::at(function, block);
    let [quotient, multiple, any_differs] = division.of_first_lane(&mut builder);
    let zero = builder.int(builder.ty(quotient), 0);
    builder.branch(any_differs, rest, cloner.block(rest));
    for &instruction in copied.iter().flat_map(|&block| &original.blocks[block].instructions) {
        if let Some((_, is_remainder)) = Division::of(&original, instruction).filter(|&(it, _)| it == division) {
            let operands = if is_remainder { [division.dividend, multiple] } else { [quotient, zero] };
            let copy = cloner.value(function, instruction);
            function.values[copy].op = Op::Binary(BinaryOp::Sub);
            function.values[copy].args = operands.into_iter().collect();
        }
    }
    true
}
