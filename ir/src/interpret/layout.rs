//! Gives each value its registers and each slot its place. Nothing is recursive, so all places are fixed.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Position, Register};
use crate::{Function, FunctionId, Module, Op, Slot, Type, Value};

/// Where a function's code and data are.
#[derive(Clone, Default)]
pub(super) struct Layout {
    pub start: Position,
    /// The first register of each value but the constants.
    pub values: SecondaryMap<Value, Register>,
    pub result: Register,
    /// Holds the position to return to.
    pub link: Register,
    pub slots: SecondaryMap<Slot, u64>,
    /// The end of its slots, which lie above those of all that it calls.
    pub frame_end: u64,
    pub can_wait: bool,
    /// Its lanes act together, or those of a function that it calls.
    pub has_meetings: bool,
}

/// Places the slots of functions that are listed callees first. Also gives the alignment that the whole frame needs.
pub(super) fn lay_out_frames(module: &Module, order: &[FunctionId]) -> (SecondaryMap<FunctionId, Layout>, u64) {
    let mut layouts = SecondaryMap::<FunctionId, Layout>::new();
    let mut frame_align = 1;
    for &id in order {
        let function = &module.functions[id];
        assert!(function.is_defined(), "`{}` is not defined", function.name);
        layouts[id].has_meetings = function.instructions().any(|value| matches!(function.op(value), Op::SubGroup(_)))
            || function.callees().any(|callee| layouts[callee].has_meetings);
        let can_wait = layouts[id].has_meetings
            || function
                .instructions()
                .any(|value| *function.op(value) == Op::Barrier || function.observes_others(value))
            || function.callees().any(|callee| layouts[callee].can_wait);
        let mut frame_end = function.callees().map(|callee| layouts[callee].frame_end).max().unwrap_or(0);
        for (slot, data) in &function.slots {
            layouts[id].slots[slot] = align(frame_end, data.align.into());
            frame_end = layouts[id].slots[slot].saturating_add(data.bytes);
            frame_align = frame_align.max(data.align.into());
        }
        (layouts[id].can_wait, layouts[id].frame_end) = (can_wait, frame_end);
    }
    (layouts, frame_align)
}

/// A frame too large to count stays too large, for the caller to refuse.
pub(super) fn align(offset: u64, alignment: u64) -> u64 {
    offset.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

pub(super) fn lane_count(ty: Type) -> usize {
    if ty == Type::VOID { 0 } else { ty.lanes.into() }
}

impl Layout {
    /// The registers of values that are not constants, lane after lane.
    pub fn lanes(&self, function: &Function, values: &[Value]) -> impl Iterator<Item = Register> {
        values.iter().flat_map(|&value| (self.values[value]..).take(lane_count(function.ty(value))))
    }
}

#[derive(Default)]
pub(super) struct Registers {
    pub contents: Vec<u64>,
    constants: FxHashMap<u64, Register>,
}

impl Registers {
    pub fn reserve(&mut self, count: usize) -> Register {
        let first = self.contents.len();
        self.contents.resize(first + count, 0);
        first as Register
    }

    pub fn constant(&mut self, bits: u64) -> Register {
        *self.constants.entry(bits).or_insert_with(|| {
            self.contents.push(bits);
            self.contents.len() as Register - 1
        })
    }

    pub fn assign(&mut self, function: &Function, layout: &mut Layout) {
        (layout.link, layout.result) = (self.reserve(1), self.reserve(lane_count(function.result)));
        for &value in function.blocks.values().flat_map(|block| block.params.iter().chain(&block.instructions)) {
            layout.values[value] = self.reserve(lane_count(function.ty(value)));
        }
    }
}
