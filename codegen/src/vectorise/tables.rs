//! Looks up lanes' entries in registers, where they all lie in a short stretch of memory. That is loaded whole, and the
//! indices permute it. It may reach past its object, so that must have a margin.
//!
//! An index with few bits tells how long a table is. One that follows the id with a gentle slope is likely to keep each
//! register's lanes within a window, which a test confirms.
//!
//! ```text
//! i = and x, 31                  low: i32x16 = load table;  high: i32x16 = load table + 64
//! y = load table[i]              y = permute i, low, high
//! ```

use ferrocl_ir::{BinaryOp, CastOp, Condition, Function, Op, Scalar, Space, Type, Value};

use super::likely::LikelyStrides;
use super::shape::{Shape, Shapes};
use super::slopes::Slopes;
use super::transpose::{concatenate, slice};
use super::widen::Widener;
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
    load: Value,
    base: Value,
    index: Value,
    scale: u8,
    displacement: i64,
    ty: Type,
    /// How many registers are loaded.
    parts: u32,
    /// They hold only what is near a register's indices, and not the whole table.
    is_window: bool,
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
fn parts_at_once(registers: Registers) -> u32 {
    if registers.bytes > 32 { 2 } else { 1 }
}

impl Lookup {
    /// How many instructions it takes for each register of indices.
    pub fn steps(self, registers: Registers) -> u32 {
        let each = 2 * self.parts.div_ceil(parts_at_once(registers)) + if self.ty.scalar.bytes() < 4 { 3 } else { 0 };
        each * u32::from(self.ty.lanes) + if self.is_window { WINDOW_STEPS } else { 0 }
    }
}

impl Widener<'_> {
    /// The components of what each lane loads.
    pub fn look_up(&mut self, lookup: Lookup) -> Vec<Value> {
        let (base, indices) = (self.scalar(lookup.base), self.vector(lookup.index));
        if lookup.is_window {
            return self.look_in_windows(lookup, base, indices);
        }
        let table = self.load_table(base, lookup);
        self.entries(lookup, &vec![table; usize::from(self.width / self.registers.lanes())], indices)
    }

    /// A window starts at the lesser of a register's first and last index.
    fn look_in_windows(
        &mut self,
        lookup @ Lookup { scale, ty, .. }: Lookup,
        base: Value,
        indices: Value,
    ) -> Vec<Value> {
        let (lanes, width, builder) = (self.registers.lanes(), self.width, &mut self.builder);
        let [firsts, lasts] = [0, lanes - 1].map(|end| {
            builder.shuffle(indices, indices, &Vec::from_iter((0..width).map(|lane| lane / lanes * lanes + end)))
        });
        let starts = builder.binary(BinaryOp::SMin, firsts, lasts);
        let distances = builder.binary(BinaryOp::Sub, indices, starts);
        let furthest = (lookup.parts * self.registers.bytes - ty.bytes()) / u32::from(scale);
        let mut fits = builder.compare_with(Condition::ULe, distances, furthest.into());
        if u32::from(scale) < ty.scalar.bytes() {
            let skew = builder.binary_with(BinaryOp::And, distances, (ty.scalar.bytes() / u32::from(scale) - 1).into());
            let is_aligned = builder.compare_with(Condition::Eq, skew, 0);
            fits = builder.binary(BinaryOp::And, fits, is_aligned);
        }
        let is_inactive = builder.not(self.mask);
        let is_served = builder.binary(BinaryOp::Or, fits, is_inactive);
        let all_are_served = builder.emit(Op::All, &[is_served], Type::BOOL);

        let if_near = |this: &mut Self| {
            let windows = (0..width).step_by(lanes.into()).map(|first| {
                let start = this.window_start(lookup, base, starts, first);
                this.load_table(start, Lookup { displacement: 0, ..lookup })
            });
            let windows = Vec::from_iter(windows);
            this.entries(lookup, &windows, distances)
        };
        let otherwise = |this: &mut Self| {
            let addresses = this.scattered(this.source.args(lookup.load)[0]);
            this.gather(addresses, ty, this.used[lookup.load])
        };
        self.either(all_are_served, if_near, otherwise)
    }

    /// For the register with this first lane. If none of its lanes is active, their indices may lead anywhere.
    fn window_start(&mut self, lookup: Lookup, base: Value, starts: Value, first: u16) -> Value {
        let builder = &mut self.builder;
        let index = builder.extract(starts, first);
        let element = builder.emit(Op::Element { scale: lookup.scale }, &[base, index], builder.ty(base));
        let start = builder.offset(element, lookup.displacement);
        let active = slice(builder, self.mask, first, self.registers.lanes());
        let is_used = builder.emit(Op::Any, &[active], Type::BOOL);
        builder.select(is_used, start, base)
    }

    fn load_table(&mut self, pointer: Value, Lookup { displacement, parts, .. }: Lookup) -> Vec<Value> {
        let load = |part: u32| {
            let place = self.builder.offset(pointer, displacement + i64::from(part * self.registers.bytes));
            self.builder.load(Type::I32.with_lanes(self.registers.lanes()), place)
        };
        (0..parts).map(load).collect()
    }

    /// There is a table for each register of indices.
    fn entries(&mut self, Lookup { scale, ty, .. }: Lookup, tables: &[Vec<Value>], indices: Value) -> Vec<Value> {
        let (size, lanes) = (ty.scalar.bytes(), self.registers.lanes());
        let (op, count) = if u32::from(scale) < size {
            (BinaryOp::LShr, size / u32::from(scale))
        } else {
            (BinaryOp::Shl, u32::from(scale) / size)
        };
        let firsts = self.builder.binary_with(op, indices, count.ilog2().into());
        let component = |component: u16| {
            let indices = self.builder.binary_with(BinaryOp::Add, firsts, component.into());
            let word_indices = self.builder.binary_with(BinaryOp::LShr, indices, (4 / size).ilog2().into());
            let words = Vec::from_iter(tables.iter().zip(0..).map(|(table, part)| {
                let indices = slice(&mut self.builder, word_indices, part * lanes, lanes);
                self.pick(table, indices)
            }));
            let builder = &mut self.builder;
            let words = concatenate(builder, &words);
            let bits = builder.binary_with(BinaryOp::Shl, indices, ty.scalar.bits().ilog2().into());
            let entries = if size < 4 { builder.binary(BinaryOp::LShr, words, bits) } else { words };
            let entries = builder.resize(entries, Scalar::int(8 * size).expect("an entry has 8 to 32 bits"), false);
            builder.cast(CastOp::Bitcast, entries, ty.scalar)
        };
        (0..ty.lanes).map(component).collect()
    }

    /// One bit of each index chooses between the halves of a table that is too long for one permutation.
    fn pick(&mut self, table: &[Value], indices: Value) -> Value {
        let ty = self.builder.ty(indices);
        if table.len() as u32 <= parts_at_once(self.registers) {
            return self.builder.emit(Op::Permute, &[&[indices], table].concat(), ty);
        }
        let (low, high) = table.split_at(table.len().next_power_of_two() / 2);
        let bit = self.builder.binary_with(BinaryOp::And, indices, low.len() as i64 * i64::from(ty.lanes));
        let is_high = self.builder.compare_with(Condition::Ne, bit, 0);
        let [low, high] = [low, high].map(|half| self.pick(half, indices));
        self.builder.select(is_high, high, low)
    }
}
