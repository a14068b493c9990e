//! Finds the loads that may give a group's work-items different values although they all read one address.
//!
//! Work-items run one after another from barrier to barrier, and other groups run at any time. So `local` memory is
//! contested if something writes it between the same two barriers. `global` memory is if the kernel writes it at all,
//! if the host may, or if it is read after an atomic or volatile access, by which the kernel may take turns with
//! another.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Block, Flow, Function, Op, Space, Value};

use super::points_to::{Objects, PointsTo};
use super::uses;

/// The function still has its barriers.
pub fn loads(function: &Function, flow: &Flow, points_to: &PointsTo) -> EntitySet<Value> {
    let writes = Writes { function, points_to };
    let instructions = flow.order.iter().flat_map(|&block| &function.blocks[block].instructions);
    let written_at_all = instructions.fold(Objects::NONE, |all, &instruction| all | writes.of(instruction));
    let mut used = EntitySet::new();
    used.extend(flow.order.iter().flat_map(|&block| uses(function, block)));
    let ahead = writes.ahead_of_blocks(flow);

    let mut contested = EntitySet::new();
    let mut on_exit = SecondaryMap::<Block, Stretch>::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &flow.order {
            let first = Stretch { written: ahead[block], has_synchronised: false };
            let mut stretch = flow.predecessors(block).iter().fold(first, |all, &from| all.join(on_exit[from]));
            let instructions = &function.blocks[block].instructions;
            for (index, &instruction) in instructions.iter().enumerate() {
                match function.op(instruction) {
                    Op::Barrier => stretch.written = writes.ahead(block, &instructions[index + 1..], &ahead),
                    op if op.is_plain_read() => {
                        let pointer = function.args(instruction)[0];
                        let is_constant = function.ty(pointer).space() == Some(Space::Constant);
                        if !is_constant && stretch.contests(points_to.of(function, pointer), written_at_all) {
                            contested.insert(instruction);
                        }
                    }
                    op => {
                        contested.extend((*op == Op::Load { volatile: true }).then_some(instruction));
                        stretch.has_synchronised |= used.contains(instruction) && synchronises(function, instruction);
                    }
                }
            }
            changed |= std::mem::replace(&mut on_exit[block], stretch) != stretch;
        }
    }
    contested
}

/// What holds at one point between two barriers.
#[derive(Clone, Copy, Default, PartialEq)]
struct Stretch {
    /// What any work-item may write between those barriers.
    written: Objects,
    /// The work-item may have seen what somebody outside its group did.
    has_synchronised: bool,
}

impl Stretch {
    fn join(self, other: Self) -> Self {
        Self {
            written: self.written | other.written,
            has_synchronised: self.has_synchronised || other.has_synchronised,
        }
    }

    fn contests(self, read: Objects, written_at_all: Objects) -> bool {
        let is_global = read.overlaps(Objects::anywhere_in(Space::Global));
        let is_local = read.overlaps(Objects::anywhere_in(Space::Local));
        is_local && read.overlaps(self.written)
            || is_global && (self.has_synchronised || read.may_be_shared() || read.overlaps(written_at_all))
    }
}

fn synchronises(function: &Function, instruction: Value) -> bool {
    matches!(function.op(instruction), Op::Atomic(..) | Op::CompareExchange | Op::Load { volatile: true })
        && function.ty(function.args(instruction)[0]).space().is_some_and(|space| space.includes(Space::Global))
}

struct Writes<'a> {
    function: &'a Function,
    points_to: &'a PointsTo,
}

impl Writes<'_> {
    fn of(&self, instruction: Value) -> Objects {
        let args = self.function.args(instruction);
        match self.function.op(instruction) {
            Op::Store { .. }
            | Op::MaskedStore
            | Op::Scatter { .. }
            | Op::Copy { .. }
            | Op::Zero { .. }
            | Op::Atomic(..)
            | Op::CompareExchange => self.points_to.of(self.function, args[0]),
            &Op::Call(callee) => Objects::anywhere_in(self.points_to.space_of_call(callee)),
            Op::CallAddress => Objects::ALL,
            _ => Objects::NONE,
        }
    }

    /// What may be written from the start of each block up to the next barrier.
    fn ahead_of_blocks(&self, flow: &Flow) -> SecondaryMap<Block, Objects> {
        let (mut ahead, mut changed) = (SecondaryMap::new(), true);
        while std::mem::take(&mut changed) {
            for &block in flow.order.iter().rev() {
                let written = self.ahead(block, &self.function.blocks[block].instructions, &ahead);
                changed |= std::mem::replace(&mut ahead[block], written) != written;
            }
        }
        ahead
    }

    /// The same from the start of `rest`, which ends a block.
    fn ahead(&self, block: Block, rest: &[Value], of_blocks: &SecondaryMap<Block, Objects>) -> Objects {
        let mut written = Objects::NONE;
        for &instruction in rest {
            if *self.function.op(instruction) == Op::Barrier {
                return written;
            }
            written = written | self.of(instruction);
        }
        self.function.blocks[block].terminator.edges().iter().fold(written, |all, edge| all | of_blocks[edge.block])
    }
}
