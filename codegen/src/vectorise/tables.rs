//! Finds the loads whose lanes all lie in a short stretch of memory. [`super::look_up`] loads that whole, and lets the
//! indices permute it. It may reach past its object, so that must have a margin.
//!
//! An index with few bits tells how long a table is. One that follows the id with a gentle slope is likely to keep each
//! register's lanes within a window, which a test confirms.
//!
//! ```text
//! i = and x, 31                  low: i32x16 = load table;  high: i32x16 = load table + 64
//! y = load table[i]              y = permute i, low, high
//! ```

use ferrocl_ir::{Function, Op, Space, Type, Value};

use super::likely::LikelyStrides;
use super::shape::{Shape, Shapes};
use super::slopes::Slopes;
use crate::abi::{TABLE_BYTES, Tile};
use crate::analysis::split_offset;
use crate::optimise::Facts;
use crate::target::Registers;

/// With more, and the blends between them, a gather is as fast.
const MAX_PERMUTATIONS: u32 = 8;
/// The most registers that a window fills.
const WIDEST_WINDOW: u32 = 2;
/// How many instructions find and test a window.
const WINDOW_STEPS: u32 = 6;

/// A load from `base + scale * index + displacement`.
#[derive(Clone, Copy)]
pub struct Lookup {
    pub load: Value,
    pub base: Value,
    pub index: Value,
    pub scale: u8,
    pub displacement: i64,
    pub ty: Type,
    /// How many registers are loaded.
    pub parts: u32,
    /// They hold only what is near a register's indices, and not the whole table.
    pub is_window: bool,
}

/// What is known of the function whose loads may be lookups.
#[derive(Clone, Copy)]
pub struct Tables<'a> {
    pub function: &'a Function,
    pub shapes: &'a Shapes,
    pub likely: &'a LikelyStrides,
    pub slopes: &'a Slopes,
    pub facts: Facts<'a>,
    pub registers: Registers,
}

impl Tables<'_> {
    pub fn lookup(self, load: Value, tile: Tile) -> Option<Lookup> {
        let Self { function, registers, .. } = self;
        let (pointer, ty) = (function.args(load)[0], function.ty(load));
        let (element, displacement) = split_offset(function, pointer);
        let (&Op::Element { scale }, &[base, index]) = (function.op(element), function.args(element)) else {
            return None;
        };
        let is_plain = *function.op(load) == Op::Load { volatile: false } && ty.scalar.bytes() <= 4;
        let is_gathered = self.shapes[pointer] == Shape::Varying && self.likely[pointer].is_none();
        let fills_registers = registers.has_gathers && tile.width().is_multiple_of(registers.lanes());
        if !(is_plain && is_gathered && fills_registers && self.shapes[base] == Shape::Uniform) {
            return None;
        }
        let lookup = Lookup { load, base, index, scale, displacement, ty, parts: 0, is_window: false };
        let (whole, window) = (self.whole_table(lookup), self.window(lookup, tile));
        whole.into_iter().chain(window).min_by_key(|lookup| lookup.steps(registers))
    }

    fn whole_table(self, lookup @ Lookup { base, index, scale, displacement, ty, .. }: Lookup) -> Option<Lookup> {
        let reach = self.facts.bounds.upper(self.function, index) * u64::from(scale) + u64::from(ty.bytes());
        let (bytes, is_of_the_program) = match *self.function.op(base) {
            Op::GlobalAddress(id) if displacement == 0 && self.function.ty(base).space() == Some(Space::Constant) => {
                (reach.min(self.facts.module.globals[id].bytes), true)
            }
            ref op => (reach, matches!(op, Op::GlobalAddress(_))),
        };
        let parts = (bytes <= TABLE_BYTES as u64).then(|| (bytes as u32).div_ceil(self.registers.bytes).max(1))?;
        let permutations = parts.div_ceil(parts_at_once(self.registers)) * u32::from(ty.lanes);
        // Only the margin after an object is as long as a table.
        let is_readable = displacement >= 0 && (is_of_the_program || self.is_padded(base));
        let is_whole_entries = u32::from(scale) >= ty.scalar.bytes();
        (is_readable && is_whole_entries && permutations <= MAX_PERMUTATIONS).then_some(Lookup { parts, ..lookup })
    }

    fn window(self, lookup @ Lookup { base, index, scale, ty, .. }: Lookup, tile: Tile) -> Option<Lookup> {
        let lanes = self.registers.lanes();
        // Lanes that differ without a slope have parted ways over their data.
        let slope = self.slopes[index].filter(|&slope| slope > 0.0)?;
        let bytes = slope * f32::from(scale) * f32::from(lanes) + ty.bytes() as f32;
        let parts = (1..=WIDEST_WINDOW).find(|parts| bytes <= (parts * self.registers.bytes) as f32)?;
        (tile.columns >= lanes && self.is_padded(base)).then_some(Lookup { parts, is_window: true, ..lookup })
    }

    /// Whether it is the start of an object with a margin on both sides.
    fn is_padded(self, base: Value) -> bool {
        let is_in_arena = self.function.ty(base).space() == Some(Space::Local);
        let params = self.function.blocks[Function::ENTRY].params.iter();
        match params.zip(self.facts.pointees.unwrap_or_default()).find(|&(&param, _)| param == base) {
            Some((_, pointee)) => is_in_arena || pointee.is_padded && !pointee.is_image,
            None => is_in_arena && matches!(self.function.op(base), Op::GlobalAddress(_)),
        }
    }
}

/// How many registers one instruction permutes.
pub fn parts_at_once(registers: Registers) -> u32 {
    if registers.bytes > 32 { 2 } else { 1 }
}

impl Lookup {
    /// How many instructions it takes for each register of indices.
    pub fn steps(self, registers: Registers) -> u32 {
        let each = 2 * self.parts.div_ceil(parts_at_once(registers)) + if self.ty.scalar.bytes() < 4 { 3 } else { 0 };
        each * u32::from(self.ty.lanes) + if self.is_window { WINDOW_STEPS } else { 0 }
    }
}
