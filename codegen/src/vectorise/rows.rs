//! Widens what is regular within each row of a bundle that spans several.
//!
//! Such a value is kept as a scalar for each row. A row is accessed as a whole bundle would be, and memory that all
//! rows read is loaded once.

use ferrocl_ir::{Args, BinaryOp, Op, Type, Value};

use super::advance;
use super::shape::Shape;
use super::transpose::{concatenate, slice};
use super::widen::Widener;

impl Widener<'_> {
    /// A value that is not varying, in the first lane of each row.
    pub fn in_rows(&mut self, value: Value) -> Args {
        let Some(step) = self.shapes[value].row_step(self.tile) else { return self.by_row[&value].clone() };
        let first = self.scalar(value);
        (0..self.tile.rows).map(|row| advance(&mut self.builder, first, step.wrapping_mul(row.into()))).collect()
    }

    pub fn is_constant_in_rows(&self, value: Value) -> bool {
        self.shapes[value].stride_in_rows() == Some(0)
    }

    /// The lanes of rows that start with these scalars.
    pub fn spread_rows(&mut self, firsts: &[Value], stride: i64) -> Value {
        let columns = self.tile.columns;
        let rows: Args = firsts.iter().map(|&first| self.spread(first, stride, columns)).collect();
        concatenate(&mut self.builder, &rows)
    }

    /// Repeats an instruction for each row.
    pub fn for_each_row(&mut self, instruction: Value) {
        let data = &self.source.values[instruction];
        let operands: Vec<Args> = data.args.iter().map(|&arg| self.in_rows(arg)).collect();
        let rows = self.tile.rows;
        let in_row = |row: u16| {
            let mut args: Args = operands.iter().map(|rows| rows[usize::from(row)]).collect();
            if !data.op.is_pure() {
                args[0] = self.harmless_if_idle(args[0], row, data.ty);
            }
            self.builder.emit(data.op.clone(), &args, data.ty)
        };
        let results = (0..rows).map(in_row).collect();
        self.by_row.insert(instruction, results);
    }

    /// A row with no active lane may have any address, and uses the stack instead.
    fn harmless_if_idle(&mut self, pointer: Value, row: u16, ty: Type) -> Value {
        if self.is_full() {
            return pointer;
        }
        let mask = self.row_of(self.mask, row);
        let (is_active, stack) = (self.builder.emit(Op::Any, &[mask], Type::BOOL), self.stack_memory(ty));
        let stack = self.builder.bitcast(stack, self.builder.ty(pointer));
        self.builder.select(is_active, pointer, stack)
    }

    /// The components of what each lane loads, given the first address of each row or of the only one.
    pub fn load_rows(&mut self, firsts: &[Value], stride: i64, ty: Type) -> Vec<Value> {
        if let [first] = *firsts {
            return self.load_strided(first, stride, ty);
        }
        let masks: Args = (0..self.tile.rows).map(|row| self.row_of(self.mask, row)).collect();
        let rows = if firsts.iter().all(|&first| first == firsts[0]) {
            let in_any_row = masks.iter().copied().reduce(|one, other| self.union(one, other)).unwrap_or(self.mask);
            vec![self.as_one_row(in_any_row, |this| this.load_strided(firsts[0], stride, ty)); firsts.len()]
        } else {
            let mut rows = Vec::new();
            for ((&first, mask), row) in firsts.iter().zip(masks).zip(0..) {
                let first = if stride == 0 { self.harmless_if_idle(first, row, ty) } else { first };
                rows.push(self.as_one_row(mask, |this| this.load_strided(first, stride, ty)));
            }
            rows
        };
        let component =
            |index: usize| concatenate(&mut self.builder, &Args::from_iter(rows.iter().map(|it| it[index])));
        (0..usize::from(ty.lanes)).map(component).collect()
    }

    pub fn store_rows(&mut self, firsts: &[Value], stride: i64, components: &[Value]) {
        if let [first] = *firsts {
            return self.store_strided(first, stride, components);
        }
        for (&first, row) in firsts.iter().zip(0..) {
            let components: Args = components.iter().map(|&component| self.row_of(component, row)).collect();
            let mask = self.row_of(self.mask, row);
            self.as_one_row(mask, |this| this.store_strided(first, stride, &components));
        }
    }

    /// A store whose address is the same throughout each row.
    pub fn store_last_of_rows(&mut self, pointer: Value, value: Value, components: &[Value]) {
        let scalars = self.is_constant_in_rows(value).then(|| self.in_rows(value));
        for (place, row) in self.in_rows(pointer).into_iter().zip(0..) {
            let place = self.harmless_if_idle(place, row, self.source.ty(value));
            if let Some(scalars) = &scalars {
                self.builder.store(place, scalars[usize::from(row)]);
                continue;
            }
            let components: Args = components.iter().map(|&component| self.row_of(component, row)).collect();
            let mask = self.row_of(self.mask, row);
            self.as_one_row(mask, |this| this.store_last(place, &components));
        }
    }

    /// The first address of each row, or of the whole bundle if one stride holds throughout, and that stride.
    pub fn regular_addresses(&mut self, pointer: Value, is_wanted: impl Fn(i64) -> bool) -> Option<(Args, i64)> {
        match self.shapes[pointer] {
            Shape::Rows { stride, .. } if is_wanted(stride) => Some((self.in_rows(pointer), stride)),
            shape => shape.stride().map(|stride| (Args::from_iter([self.scalar(pointer)]), stride)),
        }
    }

    fn row_of(&mut self, vector: Value, row: u16) -> Value {
        slice(&mut self.builder, vector, row * self.tile.columns, self.tile.columns)
    }

    fn union(&mut self, one: Value, other: Value) -> Value {
        if one == other { one } else { self.builder.binary(BinaryOp::Or, one, other) }
    }

    /// Lets `build` take one row for the whole bundle.
    fn as_one_row<T>(&mut self, mask: Value, build: impl FnOnce(&mut Self) -> T) -> T {
        let whole = (self.width, self.mask);
        (self.width, self.mask) = (self.tile.columns, mask);
        let built = build(self);
        (self.width, self.mask) = whole;
        built
    }
}
