//! Builds a [`Lookup`]: plain loads of the table or of a window, and permutations of them by the lanes' indices.

use ferrocl_ir::{BinaryOp, CastOp, Condition, Op, Scalar, Type, Value};

use super::tables::{Lookup, parts_at_once};
use super::transpose::{concatenate, slice};
use super::widen::Widener;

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
