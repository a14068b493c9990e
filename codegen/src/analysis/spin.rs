//! Finds loops in which one work-item may wait for another. Work-items must run such a loop one at a time: in lockstep,
//! the lane that holds a lock would never get to release it.
//!
//! A loop may wait if what it reads atomically or as `volatile` can decide when it ends. So a counted loop waits for
//! nobody, whatever its body does with such values. Nor does one that retries a compare-and-swap with the value that it
//! has just seen, since one of its lanes succeeds on every trip.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Block, CastOp, Condition, Function, Op, Query, Span, Terminator, Value};

use super::loops::{Loop, Nest};
use super::points_to::{Objects, Pointee, PointsTo};
use super::{homes, incoming, uses};

/// How many operations may lie between a compare-and-swap and a read of the value that it expects.
const REACH: u32 = 6;
const LOCAL_ID: Op = Op::WorkItem(Query::LocalId, 0);

pub fn may_spin(function: &Function, pointees: Option<&[Pointee]>) -> bool {
    waiting_read(function, pointees).is_some()
}

/// Where the first loop that may wait looks at what others do.
pub fn waiting_read(function: &Function, pointees: Option<&[Pointee]>) -> Option<Span> {
    first_wait(function, pointees, |_, _| true)
}

/// Like [`may_spin`], but for loops that only the first work-item of each row enters. It would wait in vain for the
/// others of its row in any order, so lockstep changes nothing for it.
pub fn may_spin_within_a_row(function: &Function) -> bool {
    first_wait(function, None, |nest, header| !is_for_first_of_row(function, nest, header)).is_some()
}

/// All the loops that may wait.
pub fn waiting_loops(function: &Function, nest: &Nest, pointees: Option<&[Pointee]>) -> Vec<Loop> {
    let (homes, points_to) = (&homes(function, &nest.flow), &PointsTo::new(function, &nest.flow, pointees));
    nest.loops.keys().filter(|&this| Spin { function, nest, homes, points_to, this }.may_wait()).collect()
}

fn first_wait(
    function: &Function,
    pointees: Option<&[Pointee]>,
    counts: impl Fn(&Nest, Block) -> bool,
) -> Option<Span> {
    function.instructions().find(|&value| function.observes_others(value))?;
    let nest = &Nest::new(function);
    let mut loops = waiting_loops(function, nest, pointees).into_iter().map(|this| &nest.loops[this]);
    let waiting = loops.find(|data| counts(nest, data.header))?;
    let mut instructions = waiting.blocks.iter().flat_map(|&block| &function.blocks[block].instructions);
    instructions.find(|&&value| function.observes_others(value)).map(|&read| function.values[read].span)
}

fn is_for_first_of_row(function: &Function, nest: &Nest, block: Block) -> bool {
    let is_local_id = |value: Value| match (function.op(value), function.args(value)) {
        (Op::Cast(CastOp::Truncate), &[wide]) => {
            function.ty(value).scalar.bits() >= 16 && *function.op(wide) == LOCAL_ID
        }
        (op, _) => *op == LOCAL_ID,
    };
    std::iter::successors(Some(block), |&block| nest.dominators.parent(block)).any(|entered| {
        let mut entries = nest.flow.predecessors(entered).iter().filter(|&&it| !nest.dominators.dominates(entered, it));
        let (Some(&from), None) = (entries.next(), entries.next()) else { return false };
        let Terminator::Branch(test, [if_true, _]) = &function.blocks[from].terminator else { return false };
        let wanted = if if_true.block == entered { Condition::Eq } else { Condition::Ne };
        matches!(*function.args(*test), [id, zero] if is_local_id(id) && function.as_constant(zero) == Some(0))
            && *function.op(*test) == Op::Compare(wanted)
    })
}

struct Spin<'a> {
    function: &'a Function,
    nest: &'a Nest,
    homes: &'a SecondaryMap<Value, Block>,
    points_to: &'a PointsTo,
    this: Loop,
}

impl Spin<'_> {
    fn blocks(&self) -> &[Block] {
        &self.nest.loops[self.this].blocks
    }

    fn may_wait(&self) -> bool {
        let mut used = self.blocks().iter().flat_map(|&block| uses(self.function, block));
        if !used.any(|value| self.function.observes_others(value) && self.nest.contains(self.this, self.homes[value])) {
            return false;
        }
        let mut observed = Observed::default();
        while self.propagate(&mut observed) {}
        let exits = Vec::from_iter(self.nest.exits(self.function, self.this).map(|(from, _)| from));
        let depends_on_others = |&exit: &Block| match self.function.blocks[exit].terminator {
            Terminator::Branch(test, _) if self.is_on_every_trip(exit) => {
                observed.values.contains(test) && !self.is_retry(test)
            }
            _ => observed.steers,
        };
        exits.is_empty() || exits.iter().any(depends_on_others)
    }

    fn is_on_every_trip(&self, block: Block) -> bool {
        let sources = self.nest.flow.predecessors(self.nest.loops[self.this].header).iter();
        sources
            .filter(|&&from| self.nest.contains(self.this, from))
            .all(|&latch| self.nest.dominators.dominates(block, latch))
    }

    /// Says whether more was found to depend on others.
    fn propagate(&self, observed: &mut Observed) -> bool {
        let (function, header) = (self.function, self.nest.loops[self.this].header);
        let mut changed = false;
        for &block in self.blocks() {
            let data = &function.blocks[block];
            for (index, &param) in data.params.iter().enumerate() {
                let edges = incoming(function, &self.nest.flow, block, index);
                let args =
                    Vec::from_iter(edges.filter(|&(from, _)| block != header || self.nest.contains(self.this, from)));
                let is_chosen = observed.steers && args.iter().any(|&(_, arg)| arg != args[0].1);
                if is_chosen || args.iter().any(|&(_, arg)| observed.values.contains(arg)) {
                    changed |= observed.values.insert(param);
                }
            }
            for &value in &data.instructions {
                let has_observed_operand = function.args(value).iter().any(|&arg| observed.values.contains(arg));
                let touched = self.points_to.accessed_by(value);
                let is_read_back = function.op(value).is_plain_read() && touched.overlaps(observed.memory);
                if has_observed_operand || is_read_back || function.observes_others(value) {
                    changed |= observed.values.insert(value);
                }
                let reach = match function.op(value) {
                    Op::Store { .. } if has_observed_operand || observed.steers => touched,
                    Op::Copy { .. } | Op::Zero { .. } => touched,
                    Op::Call(_) if function.args(value).iter().any(|&arg| function.ty(arg).scalar.is_pointer()) => {
                        Objects::ALL
                    }
                    _ => Objects::NONE,
                };
                changed |= observed.memory | reach != observed.memory;
                observed.memory = observed.memory | reach;
            }
            if matches!(data.terminator, Terminator::Branch(test, _) if observed.values.contains(test)) {
                changed |= !std::mem::replace(&mut observed.steers, true);
            }
        }
        changed
    }

    /// Whether a test asks if a compare-and-swap found what was last read from its address.
    fn is_retry(&self, test: Value) -> bool {
        let function = self.function;
        let (Op::Compare(Condition::Eq | Condition::Ne), &[x, y]) = (function.op(test), function.args(test)) else {
            return false;
        };
        [(x, y), (y, x)].into_iter().any(|(found, compared)| match (function.op(found), function.args(found)) {
            (Op::CompareExchange, &[pointer, expected, _]) => {
                expected == compared && self.is_read_from(expected, pointer, REACH)
            }
            _ => false,
        })
    }

    /// Whether, on every trip but the first, a value is one that this trip or the one before has read at `pointer`.
    fn is_read_from(&self, value: Value, pointer: Value, reach: u32) -> bool {
        let (function, home) = (self.function, self.homes[value]);
        if reach == 0 || !self.nest.contains(self.this, home) {
            return false;
        }
        match function.op(value) {
            Op::Load { .. } | Op::CompareExchange => function.args(value)[0] == pointer,
            Op::Cast(CastOp::Bitcast) => self.is_read_from(function.args(value)[0], pointer, reach - 1),
            Op::Param => function.blocks[home].params.iter().position(|&param| param == value).is_some_and(|index| {
                let edges = incoming(function, &self.nest.flow, home, index);
                let mut inside = edges.filter(|&(from, _)| self.nest.contains(self.this, from));
                inside.all(|(_, arg)| self.is_read_from(arg, pointer, reach - 1))
            }),
            _ => false,
        }
    }
}

#[derive(Default)]
struct Observed {
    values: EntitySet<Value>,
    /// Some branch in the loop is taken on such a value.
    steers: bool,
    /// What the loop writes that may depend on such a value, and that a load may bring back.
    memory: Objects,
}
