//! Runs what has no vector form, such as a call or an atomic, in a loop over the active lanes in ascending order.

use ferrocl_ir::{Args, BinaryOp, Condition, Edge, Op, Type, UnaryOp, Value};

use super::shape::Shape;
use super::widen::Widener;
use crate::lower::{in_memory, load_any, store_any};

impl Widener<'_> {
    /// The components of the result in each lane.
    pub fn each_lane(&mut self, instruction: Value) -> Vec<Value> {
        let data = &self.source.values[instruction];
        let arg_rows: Vec<Vec<Value>> = data.args.iter().map(|&arg| self.spill(arg)).collect();
        let result = data.ty.with_lanes(self.width);
        let result_lanes = if data.ty == Type::VOID { 0 } else { data.ty.lanes };
        let result_rows: Vec<Value> = (0..result_lanes).map(|_| self.row(result)).collect();

        let (body, after) = (self.builder.add_block(), self.builder.add_block());
        let active = self.builder.emit(Op::MaskBits, &[self.mask], Type::I64);
        self.builder.jump(Edge::new(body, &[active]));
        self.builder.switch_to(body);
        let remaining = self.builder.function.add_param(body, Type::I64);
        let lane = self.builder.unary(UnaryOp::Ctz, remaining);

        let args: Args = data.args.iter().zip(&arg_rows).map(|(&arg, rows)| self.reload(arg, rows, lane)).collect();
        let value = self.builder.emit(data.op.clone(), &args, data.ty);
        for (&row, index) in result_rows.iter().zip(0..) {
            let (place, component) = (self.place(row, lane, data.ty.lane()), self.builder.extract(value, index));
            store_any(&mut self.builder, place, component);
        }

        let builder = &mut self.builder;
        let below = builder.binary_with(BinaryOp::Sub, remaining, 1);
        let rest = builder.binary(BinaryOp::And, remaining, below);
        let more = builder.compare_with(Condition::Ne, rest, 0);
        builder.branch(more, Edge::new(body, &[rest]), after);
        builder.switch_to(after);
        result_rows.iter().map(|&row| load_any(builder, result, row)).collect()
    }

    /// Stores each component of a value in a row of its own, unless the value is uniform.
    fn spill(&mut self, value: Value) -> Vec<Value> {
        let components = if self.shapes[value] == Shape::Uniform { Vec::new() } else { self.components(value) };
        let spill = |component| {
            let row = self.row(self.builder.ty(component));
            store_any(&mut self.builder, row, component);
            row
        };
        components.into_iter().map(spill).collect()
    }

    fn reload(&mut self, value: Value, rows: &[Value], lane: Value) -> Value {
        if rows.is_empty() {
            return self.scalar(value);
        }
        let ty = self.source.ty(value).lane();
        let component = |&row: &Value| {
            let place = self.place(row, lane, ty);
            load_any(&mut self.builder, ty, place)
        };
        let components: Vec<Value> = rows.iter().map(component).collect();
        self.builder.build(&components)
    }

    /// Stack memory for a vector.
    fn row(&mut self, ty: Type) -> Value {
        let slot = self.builder.function.add_slot(in_memory(ty).bytes().into(), 16);
        self.builder.slot_address(slot)
    }

    fn place(&mut self, row: Value, lane: Value, ty: Type) -> Value {
        let offset = self.builder.binary_with(BinaryOp::Mul, lane, in_memory(ty).bytes().into());
        self.builder.ptr_add(row, offset)
    }
}
