//! Orders each block so that fewer values wait in registers: a load moves down to its first user, and a store up to the
//! last instruction that it needs.
//!
//! It runs just before a back end. A region starts by loading all that was kept and ends by storing it, which would
//! otherwise move most of it through the stack. No access passes one that it may overlap, or any other effect.
//!
//! ```text
//! x = load p;  y = load p + 32    x = load p;       a = fmul x, k;  store p, a
//! a = fmul x, k;  b = fmul y, k   y = load p + 32;  b = fmul y, k;  store p + 32, b
//! store p, a;  store p + 32, b
//! ```

use std::collections::VecDeque;

use ferrocl_ir::{Flow, Function, Op, Value};
use rustc_hash::FxHashMap;

use super::Facts;
use crate::analysis::alias::Location;
use crate::analysis::points_to::PointsTo;
use crate::analysis::split_offset;

/// So many accesses are on their way at most, which keeps the pass linear.
const MAX_MOVING: usize = 64;
/// A block with fewer accesses has registers enough.
const FEWEST_ACCESSES: usize = 8;

pub fn run(function: &mut Function, facts: Facts) -> bool {
    let flow = Flow::new(function);
    let is_crowded = |function: &Function, block| {
        let instructions: &[Value] = &function.blocks[block].instructions;
        instructions.iter().filter(|&&it| !function.op(it).is_pure()).count() >= FEWEST_ACCESSES
    };
    let crowded = Vec::from_iter(flow.order.iter().copied().filter(|&block| is_crowded(function, block)));
    if crowded.is_empty() {
        return false;
    }
    let (points_to, mut changed) = (facts.points_to(function, &flow), false);
    for block in crowded {
        let scheduler = Scheduler { function, points_to: &points_to };
        let original = &function.blocks[block].instructions;
        let order = scheduler.delay_loads(&scheduler.hasten_stores(&scheduler.hasten_offsets(original)));
        changed |= order != *original;
        function.blocks[block].instructions = order;
    }
    changed
}

struct Scheduler<'a> {
    function: &'a Function,
    points_to: &'a PointsTo,
}

/// An access on its way.
struct Moving {
    access: Value,
    location: Location,
}

impl Scheduler<'_> {
    fn moving(&self, access: Value) -> Moving {
        Moving { access, location: Location::of(self.function, access, Some(self.points_to)) }
    }

    /// Tells the accesses that may not pass an instruction because of the memory that it touches.
    fn obstructs(&self, instruction: Value) -> impl Fn(&Moving) -> bool {
        let op = self.function.op(instruction);
        let is_plain =
            op.is_plain_read() || matches!(op, Op::Store { volatile: false } | Op::MaskedStore | Op::Scatter { .. });
        let location = is_plain.then(|| self.moving(instruction).location);
        move |moving| match location {
            Some(_) if op.is_plain_read() && self.function.op(moving.access).is_plain_read() => false,
            Some(location) => location.may_overlap(moving.location),
            None => op.has_effect(),
        }
    }

    fn delay_loads(&self, instructions: &[Value]) -> Vec<Value> {
        let (mut order, mut moving) = (Vec::with_capacity(instructions.len()), VecDeque::<Moving>::new());
        for &instruction in instructions {
            let (args, obstructs) = (self.function.args(instruction), self.obstructs(instruction));
            moving.retain(|load| {
                let stops = args.contains(&load.access) || obstructs(load);
                order.extend(stops.then_some(load.access));
                !stops
            });
            if *self.function.op(instruction) != (Op::Load { volatile: false }) {
                order.push(instruction);
                continue;
            }
            if moving.len() == MAX_MOVING {
                order.extend(moving.pop_front().map(|oldest| oldest.access));
            }
            moving.push_back(self.moving(instruction));
        }
        order.extend(moving.iter().map(|load| load.access));
        order
    }

    /// Puts each constant offset right after its base, so that it holds no store back. A back end makes it a part of the
    /// access in any case.
    fn hasten_offsets(&self, instructions: &[Value]) -> Vec<Value> {
        let mut keyed = Vec::from_iter(instructions.iter().copied().zip(1..));
        let mut positions = FxHashMap::default();
        for (instruction, position) in &mut keyed {
            let (base, _) = split_offset(self.function, *instruction);
            if base != *instruction {
                *position = positions.get(&base).copied().unwrap_or(0);
            }
            positions.insert(*instruction, *position);
        }
        keyed.sort_by_key(|&(_, position): &(Value, usize)| position);
        keyed.into_iter().map(|(instruction, _)| instruction).collect()
    }

    /// Goes backward.
    fn hasten_stores(&self, instructions: &[Value]) -> Vec<Value> {
        let function = self.function;
        let (mut order, mut moving) = (Vec::with_capacity(instructions.len()), VecDeque::<Moving>::new());
        for &instruction in instructions.iter().rev() {
            let obstructs = self.obstructs(instruction);
            moving.retain(|store| {
                let stops = function.args(store.access).contains(&instruction) || obstructs(store);
                order.extend(stops.then_some(store.access));
                !stops
            });
            match function.op(instruction) {
                Op::Store { volatile: false } => {
                    if moving.len() == MAX_MOVING {
                        order.extend(moving.pop_front().map(|latest| latest.access));
                    }
                    moving.push_back(self.moving(instruction));
                }
                _ => order.push(instruction),
            }
        }
        order.extend(moving.iter().map(|store| store.access));
        order.reverse();
        order
    }
}
