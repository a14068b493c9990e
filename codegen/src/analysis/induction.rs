//! A canonical loop's counters, and the test that ends it.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, Block, CastOp, Condition, Function, Op, Space, Terminator, Type, Value};

use super::loops::{Loop, Nest};
use super::{linear_stride, opposite, uses};

/// How many operations may lie between a counter and a value that follows it.
const REACH: u32 = 10;

/// An integer or a pointer among the parameters of a loop's header, which grows by the same amount on every trip.
#[derive(Clone, Copy)]
pub struct Counter {
    /// Among the header's parameters.
    pub position: usize,
    pub start: Value,
    pub step: Value,
}

/// A loop goes on only while `counter condition bound` holds in `block`, which every trip passes.
#[derive(Clone, Copy)]
pub struct Limit {
    pub block: Block,
    pub counter: Counter,
    pub condition: Condition,
    pub bound: Value,
}

#[derive(Clone, Copy)]
pub struct Induction<'a> {
    pub nest: &'a Nest,
    pub homes: &'a SecondaryMap<Value, Block>,
    pub this: Loop,
}

impl Induction<'_> {
    pub fn header(self) -> Block {
        self.nest.loops[self.this].header
    }

    pub fn is_invariant(self, value: Value) -> bool {
        !self.nest.contains(self.this, self.homes[value])
    }

    /// What the header's parameter at this position is on the first trip, and on each next one.
    pub fn passed(self, function: &Function, position: usize) -> [Value; 2] {
        let sources = [self.nest.preheader(self.this), self.nest.latch(self.this)];
        sources.map(|from| function.blocks[from].terminator.edges()[0].args[position])
    }

    pub fn counter(self, function: &Function, param: Value) -> Option<Counter> {
        let position = function.blocks[self.header()].params.iter().position(|&other| other == param)?;
        let [start, next] = self.passed(function, position);
        let (Op::Binary(BinaryOp::Add) | Op::PtrAdd, &[x, y]) = (function.op(next), function.args(next)) else {
            return None;
        };
        let (_, step) = [(x, y), (y, x)].into_iter().find(|&(old, step)| old == param && self.is_invariant(step))?;
        Some(Counter { position, start, step })
    }

    /// How much an integer or an address grows on each trip, if that is a constant.
    pub fn constant_step(self, function: &Function, value: Value) -> Option<i64> {
        // Private memory is small, so no index into it wraps.
        self.step_within(function, value, function.ty(value).space() == Some(Space::Private), REACH)
    }

    /// The same, if it also holds on trips that the loop would never take.
    pub fn step_past_the_end(self, function: &Function, value: Value) -> Option<i64> {
        self.step_within(function, value, false, REACH)
    }

    fn step_within(self, function: &Function, value: Value, never_wraps: bool, reach: u32) -> Option<i64> {
        let of_arg =
            |index: usize| self.step_within(function, function.args(value)[index], never_wraps, reach.checked_sub(1)?);
        let step = match *function.op(value) {
            _ if self.is_invariant(value) => return Some(0),
            _ if function.ty(value).is_vector() => return None,
            Op::Param => function.as_constant(self.counter(function, value)?.step)? as i64,
            Op::Cast(CastOp::SignExtend | CastOp::ZeroExtend)
                if never_wraps && function.ty(function.args(value)[0]) == Type::I32 =>
            {
                of_arg(0)?
            }
            Op::Element { scale } => of_arg(0)?.wrapping_add(of_arg(1)?.wrapping_mul(scale.into())),
            _ => linear_stride(function, value, of_arg)?,
        };
        Some(function.ty(value).scalar.signed(step as u64))
    }

    /// The conditions that every trip tests, each with its block and the outcome that leaves the loop.
    pub fn exit_tests(self, function: &Function) -> Vec<(Block, Value, bool)> {
        let latch = self.nest.latch(self.this);
        let exits =
            self.nest.exits(function, self.this).filter(|&(from, _)| self.nest.dominators.dominates(from, latch));
        let test = |(from, exit): (Block, &ferrocl_ir::Edge)| match &function.blocks[from].terminator {
            Terminator::Branch(test, [first, _]) => Some((from, *test, first.block == exit.block)),
            _ => None,
        };
        exits.filter_map(test).collect()
    }

    /// The tests that keep an integer counter below a bound, which may differ from trip to trip.
    pub fn limits(self, function: &Function) -> impl Iterator<Item = Limit> {
        use Condition::*;
        self.exit_tests(function).into_iter().filter_map(move |(block, test, leaves_if)| {
            let (&Op::Compare(condition), &[x, y]) = (function.op(test), function.args(test)) else { return None };
            let (condition, counter, bound) = if leaves_if { (opposite(condition)?, y, x) } else { (condition, x, y) };
            (matches!(condition, SLt | SLe | ULt | ULe) && function.ty(counter).scalar.is_int()).then_some(())?;
            Some(Limit { block, counter: self.counter(function, counter)?, condition, bound })
        })
    }

    /// The first limit whose bound the loop does not change.
    pub fn limit(self, function: &Function) -> Option<Limit> {
        self.limits(function).find(|limit| self.is_invariant(limit.bound))
    }

    /// The limit of a loop that nothing else ends, and that tests it before each trip.
    pub fn sole_limit(self, function: &Function) -> Option<Limit> {
        let has_one_exit = self.nest.exits(function, self.this).count() == 1;
        self.limit(function).filter(|limit| has_one_exit && limit.block == self.header())
    }

    /// Which of the edges of a header that tests leads into the loop.
    pub fn staying_side(self, function: &Function) -> usize {
        usize::from(!self.nest.contains(self.this, function.blocks[self.header()].terminator.edges()[0].block))
    }

    /// The loop's instructions, inner loops' included.
    pub fn instructions(self, function: &Function) -> impl Iterator<Item = Value> + Clone {
        self.nest.loops[self.this].blocks.iter().flat_map(|&block| &function.blocks[block].instructions).copied()
    }

    /// The values from before the loop that some of its blocks use, each once.
    pub fn inputs(self, function: &Function, blocks: &[Block]) -> Vec<Value> {
        let is_input = |&value: &Value| self.is_invariant(value) && !function.op(value).is_constant();
        let mut inputs = Vec::from_iter(blocks.iter().flat_map(|&block| uses(function, block)).filter(is_input));
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }

    pub fn has_barrier(self, function: &Function) -> bool {
        self.instructions(function).any(|instruction| *function.op(instruction) == Op::Barrier)
    }
}
