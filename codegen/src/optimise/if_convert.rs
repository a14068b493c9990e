//! Replaces branches around a few pure instructions by selects, and joins the tests of `a && b` into one branch.
//!
//! Variables must have been promoted, since a side that touches memory stays a branch. Blocks are visited last to
//! first, so nested diamonds collapse in one run.
//!
//! ```text
//! branch c, then, after(y)    x = add y, 1
//! then:                       z = select c, x, y
//!   x = add y, 1
//!   jump after(x)
//! after(z):
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, Block, Builder, Edge, Flow, Function, Op, Terminator, UnaryOp, Value};

/// What one side may cost, in simple instructions.
const MAX_COST: u32 = 12;
/// A longer block is no cheap side, and is left for `simplify` to join. In a row of diamonds it would move once for each.
const MAX_JOINED: usize = 256;

/// Says whether any branch went away.
pub fn run(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let mut converter = Converter { function, entering: SecondaryMap::new() };
    for &block in &flow.order {
        converter.entering[block] = flow.predecessors(block).len();
    }
    let mut changed = false;
    for &block in flow.order.iter().rev() {
        while converter.select_results(block) || converter.join_tests(block) {
            changed = true;
        }
    }
    changed
}

struct Converter<'f> {
    function: &'f mut Function,
    /// The number of edges into each block.
    entering: SecondaryMap<Block, usize>,
}

impl Converter<'_> {
    /// Both sides of the block's branch arrive at one block.
    fn select_results(&mut self, block: Block) -> bool {
        let Terminator::Branch(condition, edges) = self.function.blocks[block].terminator.clone() else { return false };
        let onward = |edge: &Edge| match &self.function.blocks[edge.block].terminator {
            Terminator::Jump(onward) if self.is_cheap_side(edge) => onward.clone(),
            _ => edge.clone(),
        };
        let ends = [onward(&edges[0]), onward(&edges[1])];
        if ends[0].block != ends[1].block {
            return false;
        }
        for side in edges.iter().filter(|edge| edge.block != ends[0].block) {
            self.absorb(block, side.block);
        }
        let joined = self.select_args(block, condition, &ends[0], &ends[1]);
        if self.entering[joined.block] > 1 || self.function.blocks[joined.block].instructions.len() > MAX_JOINED {
            self.function.blocks[block].terminator = Terminator::Jump(joined);
            return true;
        }
        // Joining at once lets an enclosing branch see this whole diamond as one cheap block.
        for (param, arg) in std::mem::take(&mut self.function.blocks[joined.block].params).into_iter().zip(joined.args)
        {
            let data = &mut self.function.values[param];
            (data.op, data.args) = (Op::Select, [condition, arg, arg][..].into());
            self.function.blocks[block].instructions.push(param);
        }
        self.absorb(block, joined.block);
        true
    }

    /// One side of the block's branch only tests again, and may then go where the other side goes.
    fn join_tests(&mut self, block: Block) -> bool {
        let Terminator::Branch(first, edges) = self.function.blocks[block].terminator.clone() else { return false };
        for side in [0, 1] {
            let (inner, shared) = (&edges[side], &edges[1 - side]);
            let Terminator::Branch(second, onward) = self.function.blocks[inner.block].terminator.clone() else {
                continue;
            };
            let own = onward.iter().position(|edge| edge.block != shared.block);
            let Some(own) = own.filter(|own| onward[1 - own].block == shared.block && self.is_cheap_side(inner)) else {
                continue;
            };
            self.absorb(block, inner.block);
            let mut builder = Builder::at(self.function, block);
            let entered = if side == 0 { first } else { builder.not(first) };
            let passed = if own == 0 { second } else { builder.not(second) };
            let both = builder.binary(BinaryOp::And, entered, passed);
            let otherwise = self.select_args(block, entered, &onward[1 - own], shared);
            Builder::at(self.function, block).branch(both, onward[own].clone(), otherwise);
            return true;
        }
        false
    }

    fn is_cheap_side(&self, edge: &Edge) -> bool {
        let data = &self.function.blocks[edge.block];
        let cost = |total: u32, &instruction: &Value| {
            let cost = match self.function.op(instruction) {
                op if !op.is_pure() => return None,
                Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem) => MAX_COST,
                Op::Binary(BinaryOp::FDiv) | Op::Unary(UnaryOp::Sqrt) => MAX_COST - 3,
                // What is left of a diamond that was converted before.
                Op::Select if self.function.args(instruction)[1] == self.function.args(instruction)[2] => 0,
                _ => 1,
            };
            Some(total + cost).filter(|&total| total <= MAX_COST)
        };
        self.entering[edge.block] == 1 && data.params.is_empty() && data.instructions.iter().try_fold(0, cost).is_some()
    }

    /// Moves a block's instructions and terminator to the end of another.
    fn absorb(&mut self, block: Block, other: Block) {
        let other = std::mem::take(&mut self.function.blocks[other]);
        self.function.blocks[block].instructions.extend(other.instructions);
        self.function.blocks[block].terminator = other.terminator;
    }

    /// Merges two edges to one block.
    fn select_args(&mut self, block: Block, condition: Value, if_true: &Edge, if_false: &Edge) -> Edge {
        self.entering[if_true.block] -= 1;
        let mut builder = Builder::at(self.function, block);
        let pairs = if_true.args.iter().zip(&if_false.args);
        let args = pairs.map(|(&x, &y)| if x == y { x } else { builder.select(condition, x, y) }).collect();
        Edge { block: if_true.block, args }
    }
}
