//! Replaces branches around a few pure instructions by selects, and joins the tests of `a && b` into one branch.
//!
//! Variables must have been promoted, since a side that touches memory stays a branch, unless both only store to one
//! place. Blocks are visited last to first, so nested diamonds collapse in one run.
//!
//! ```text
//! branch c, then, after(y)    x = add y, 1
//! then:                       z = select c, x, y
//!   x = add y, 1
//!   jump after(x)
//! after(z):
//! ```
//!
//! Where a plan asks for it, a side's loads and stores are made regardless too, if its condition is hard to predict.
//!
//! ```text
//! branch c, then, after       q = select c, p, dummy
//! then:                       store q, x
//!   store p, x
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, Block, Builder, Edge, Flow, Function, Op, Slot, Terminator, UnaryOp, Value};

use crate::analysis::slots::accessed_type;

/// What one side may cost, in simple instructions.
const MAX_COST: u32 = 12;
/// A longer block is no cheap side, and is left for `simplify` to join. In a row of diamonds it would move once for each.
const MAX_JOINED: usize = 256;

/// How many operations of two addresses are compared.
const ADDRESS_REACH: u32 = 6;
const ACCESS_COST: u32 = 2;
const LARGEST_ACCESS: u32 = 16;
/// A condition that is at most this many operations from ids, arguments and counters is taken to be predicted well.
const PREDICTABLE_REACH: u32 = 4;

/// Says whether any branch went away.
pub fn run(function: &mut Function) -> bool {
    Converter::run(function, false)
}

/// The same, also for sides that load and store.
pub fn with_accesses(function: &mut Function) -> bool {
    Converter::run(function, true)
}

/// Whether [`with_accesses`] would find more to do.
pub fn has_conditional_accesses(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let converter = Converter::new(function, &flow, true);
    let has_access = |edge: &Edge| {
        converter.function.blocks[edge.block].instructions.iter().any(|&it| !converter.function.op(it).is_pure())
    };
    flow.order.iter().any(|&block| {
        let Terminator::Branch(condition, edges) = &converter.function.blocks[block].terminator else { return false };
        let [one, other] = edges.each_ref().map(|edge| converter.onward(*condition, edge).block);
        one == other && edges.iter().any(|edge| edge.block != one && has_access(edge))
    })
}

struct Converter<'f> {
    function: &'f mut Function,
    /// The number of edges into each block.
    entering: SecondaryMap<Block, usize>,
    takes_accesses: bool,
    /// Where accesses go that the source does not make.
    dummy: Option<Slot>,
}

impl<'f> Converter<'f> {
    fn new(function: &'f mut Function, flow: &Flow, takes_accesses: bool) -> Self {
        let mut entering = SecondaryMap::new();
        for &block in &flow.order {
            entering[block] = flow.predecessors(block).len();
        }
        Self { function, entering, takes_accesses, dummy: None }
    }

    fn run(function: &'f mut Function, takes_accesses: bool) -> bool {
        let flow = Flow::new(function);
        let (mut converter, mut changed) = (Self::new(function, &flow, takes_accesses), false);
        for &block in flow.order.iter().rev() {
            while converter.select_results(block) || converter.join_tests(block) {
                changed = true;
            }
        }
        changed
    }

    /// Where an edge leads once a cheap side has been passed.
    fn onward<'a>(&'a self, condition: Value, edge: &'a Edge) -> &'a Edge {
        match &self.function.blocks[edge.block].terminator {
            Terminator::Jump(onward) if self.is_cheap_side(condition, edge) => onward,
            _ => edge,
        }
    }

    /// Both sides of the block's branch arrive at one block.
    fn select_results(&mut self, block: Block) -> bool {
        let Terminator::Branch(condition, edges) = self.function.blocks[block].terminator.clone() else { return false };
        let twins = self.take_twin_stores(&edges);
        let ends = edges.each_ref().map(|edge| self.onward(condition, edge).clone());
        if ends[0].block != ends[1].block {
            for (edge, store) in edges.iter().zip(twins.into_iter().flatten()) {
                self.function.blocks[edge.block].instructions.push(store);
            }
            return false;
        }
        for (index, side) in edges.iter().enumerate().filter(|(_, edge)| edge.block != ends[0].block) {
            self.divert_accesses(side.block, condition, index);
            self.absorb(block, side.block);
        }
        if let Some(stores @ [first, _]) = twins {
            let [if_true, if_false] = stores.map(|store| self.function.args(store)[1]);
            self.function.values[first].args[1] =
                Builder::at(self.function, block).select(condition, if_true, if_false);
            self.function.blocks[block].instructions.push(first);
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

    /// Takes the stores out of two sides that each do nothing to memory but store to the same place, and then meet.
    fn take_twin_stores(&mut self, edges: &[Edge; 2]) -> Option<[Value; 2]> {
        let function = &*self.function;
        let sole_store = |edge: &Edge| {
            let data = &function.blocks[edge.block];
            let Terminator::Jump(onward) = &data.terminator else { return None };
            let is_side = self.entering[edge.block] == 1 && data.instructions.len() <= MAX_JOINED;
            let mut accesses = data.instructions.iter().copied().filter(|&it| !function.op(it).is_pure());
            let store = is_side.then(|| accesses.next())?.filter(|&it| function.op(it).has_effect())?;
            accesses.next().is_none().then_some((store, (accessed_type(function, store)?, onward.block)))
        };
        let ((first, kind), (second, other_kind)) = (sole_store(&edges[0])?, sole_store(&edges[1])?);
        let [one, other] = [first, second].map(|store| function.args(store)[0]);
        (kind == other_kind && are_alike(function, one, other, ADDRESS_REACH)).then_some(())?;
        for (edge, store) in edges.iter().zip([first, second]) {
            self.function.blocks[edge.block].instructions.retain(|&it| it != store);
        }
        Some([first, second])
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
            let Some(own) = own.filter(|own| onward[1 - own].block == shared.block && self.is_cheap_side(first, inner))
            else {
                continue;
            };
            self.divert_accesses(inner.block, first, side);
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

    fn is_cheap_side(&self, condition: Value, edge: &Edge) -> bool {
        let data = &self.function.blocks[edge.block];
        let can_be_diverted = |access| {
            self.takes_accesses
                && accessed_type(self.function, access).is_some_and(|ty| ty.bytes() <= LARGEST_ACCESS)
                && !is_predictable(self.function, condition, PREDICTABLE_REACH)
        };
        let cost = |total: u32, &instruction: &Value| {
            let cost = match self.function.op(instruction) {
                op if !op.is_pure() => can_be_diverted(instruction).then_some(ACCESS_COST)?,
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

    /// Makes a side's accesses harmless where its branch, of which it is this edge, would have gone the other way.
    fn divert_accesses(&mut self, side: Block, condition: Value, edge: usize) {
        if !self.takes_accesses {
            return;
        }
        let instructions = std::mem::take(&mut self.function.blocks[side].instructions);
        let mut builder = Builder::at(self.function, side);
        for instruction in instructions {
            if !builder.function.op(instruction).is_pure() {
                let add_dummy = || builder.function.add_slot(LARGEST_ACCESS.into(), LARGEST_ACCESS);
                let slot = *self.dummy.get_or_insert_with(add_dummy);
                let (pointer, dummy) = (builder.function.args(instruction)[0], builder.slot_address(slot));
                let mut places = [pointer, builder.bitcast(dummy, builder.ty(pointer))];
                places.rotate_left(edge);
                builder.function.values[instruction].args[0] = builder.select(condition, places[0], places[1]);
            }
            builder.function.blocks[side].instructions.push(instruction);
        }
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

fn is_predictable(function: &Function, value: Value, reach: u32) -> bool {
    match function.op(value) {
        Op::Param | Op::Const(_) | Op::WorkItem(..) => true,
        op => {
            op.is_pure()
                && reach > 0
                && function.args(value).iter().all(|&arg| is_predictable(function, arg, reach - 1))
        }
    }
}

/// Whether two values are computed in the same way from the same values.
fn are_alike(function: &Function, one: Value, other: Value, reach: u32) -> bool {
    let operands = || function.args(one).iter().zip(function.args(other));
    one == other
        || reach > 0
            && function.op(one).is_lanewise()
            && (function.op(one), function.ty(one)) == (function.op(other), function.ty(other))
            && operands().all(|(&one, &other)| are_alike(function, one, other, reach - 1))
}
