//! Runs what has no vector form, such as a call or an atomic, for each active lane in ascending order.

use ferrocl_ir::{Args, AtomicOp, BinaryOp, Builder, Combiner, Condition, Edge, Op, Scalar, Type, UnaryOp, Value};

use super::gather::Scattered;
use super::shape::Shape;
use super::widen::Widener;
use crate::edit::loops::repeat;
use crate::edit::memory::{in_memory, load_any, store_any};

/// How many lanes of a full bundle one trip of the loop takes.
const LANES_PER_TRIP: u16 = 4;

/// Where the loop finds one lane's operand.
enum Spilled {
    Uniform(Value),
    /// The stack memory of each component.
    Components(Vec<Value>, Type),
    /// An address whose `indices` are on the stack.
    Address(Scattered, Type),
}

impl Widener<'_> {
    /// The components of the result in each lane, if it is used.
    pub fn each_lane(&mut self, instruction: Value) -> Vec<Value> {
        let data = &self.source.values[instruction];
        let result_lanes = if self.used[instruction] != 0 { data.ty.lanes } else { 0 };
        if let (&Op::Atomic(op, _), &[pointer, operand]) = (&data.op, &data.args[..])
            && self.shapes[pointer] == Shape::Uniform
            && let Some(combiner) = joint_combiner(op, result_lanes > 0).filter(|_| self.width.is_power_of_two())
        {
            let (pointer, total) = (self.scalar(pointer), self.reduce(combiner, operand));
            let old = self.builder.emit(data.op.clone(), &[pointer, total], data.ty);
            return Vec::from_iter((result_lanes > 0).then(|| self.found_in_turn(op, old, operand)));
        }

        let spilled: Vec<Spilled> = data.args.iter().map(|&arg| self.spill(arg)).collect();
        let result = data.ty.with_lanes(self.width);
        let result_rows: Vec<Value> = (0..result_lanes).map(|_| self.stack_memory(result)).collect();
        self.for_active_lanes(|builder, lane| {
            let args: Args = spilled.iter().map(|operand| operand.reload(builder, lane)).collect();
            let value = builder.emit(data.op.clone(), &args, data.ty);
            for (&row, index) in result_rows.iter().zip(0..) {
                let (place, component) = (place(builder, row, lane, data.ty.lane()), builder.extract(value, index));
                store_any(builder, place, component);
            }
        });
        result_rows.iter().map(|&row| load_any(&mut self.builder, result, row)).collect()
    }

    /// Each lane loads `old` from the pointer, and stores `new` there.
    pub fn update_each_lane(&mut self, pointer: Value, old: Value, new: Value) {
        let (data, old_type, pointer) = (&self.source.values[new], self.source.ty(old), self.spill(pointer));
        let operands = Vec::from_iter(data.args.iter().map(|&arg| (arg != old).then(|| self.spill(arg))));
        self.for_active_lanes(|builder, lane| {
            let place = pointer.reload(builder, lane);
            let operand = |operand: &Option<Spilled>| match operand {
                Some(spilled) => spilled.reload(builder, lane),
                None => builder.load(old_type, place),
            };
            let args: Args = operands.iter().map(operand).collect();
            let new = builder.emit(data.op.clone(), &args, data.ty);
            builder.store(place, new);
        });
    }

    /// What each lane's own addition or subtraction would have found, given what the joint one has.
    fn found_in_turn(&mut self, op: AtomicOp, old: Value, operand: Value) -> Value {
        let (earlier, old) = (self.exclusive_scan(Combiner::Add, operand), self.builder.splat(old, self.width));
        self.builder.binary(if op == AtomicOp::Sub { BinaryOp::Sub } else { BinaryOp::Add }, old, earlier)
    }

    fn for_active_lanes(&mut self, visit: impl Fn(&mut Builder, Value)) {
        let is_full = self.is_full() && self.width.is_multiple_of(LANES_PER_TRIP);
        let builder = &mut self.builder;
        if is_full {
            let width = builder.int(Type::I64, self.width.into());
            return repeat(builder, width, LANES_PER_TRIP.into(), |builder, first| {
                for step in 0..LANES_PER_TRIP {
                    let lane = builder.binary_with(BinaryOp::Add, first, step.into());
                    visit(builder, lane);
                }
            });
        }
        let (body, after) = (builder.add_block(), builder.add_block());
        let active = builder.emit(Op::MaskBits, &[self.mask], Type::I64);
        builder.jump(Edge::new(body, &[active]));
        builder.switch_to(body);
        let remaining = builder.function.add_param(body, Type::I64);
        let lane = builder.unary(UnaryOp::Ctz, remaining);
        visit(builder, lane);
        let below = builder.binary_with(BinaryOp::Sub, remaining, 1);
        let rest = builder.binary(BinaryOp::And, remaining, below);
        let more = builder.compare_with(Condition::Ne, rest, 0);
        builder.branch(more, Edge::new(body, &[rest]), after);
        builder.switch_to(after);
    }

    fn spill(&mut self, value: Value) -> Spilled {
        let ty = self.source.ty(value);
        if self.shapes[value] == Shape::Uniform {
            return Spilled::Uniform(self.scalar(value));
        }
        if ty.scalar.is_pointer() {
            let addresses = self.scattered(value);
            let index = self.builder.ty(addresses.indices).lane();
            return Spilled::Address(Scattered { indices: self.spilled(addresses.indices), ..addresses }, index);
        }
        Spilled::Components(self.components(value).into_iter().map(|it| self.spilled(it)).collect(), ty.lane())
    }
}

impl Spilled {
    fn reload(&self, builder: &mut Builder, lane: Value) -> Value {
        let mut load = |row, ty| {
            let place = place(builder, row, lane, ty);
            load_any(builder, ty, place)
        };
        match *self {
            Self::Uniform(value) => value,
            Self::Components(ref rows, ty) => {
                let components: Vec<Value> = rows.iter().map(|&row| load(row, ty)).collect();
                builder.build(&components)
            }
            Self::Address(Scattered { base, indices, scale }, ty) => {
                let index = load(indices, ty);
                let op = if ty.scalar == Scalar::I32 { Op::Element { scale } } else { Op::PtrAdd };
                builder.emit(op, &[base, index], builder.ty(base))
            }
        }
    }
}

/// Where one lane of a row is.
pub fn place(builder: &mut Builder, row: Value, lane: Value, ty: Type) -> Value {
    let offset = builder.binary_with(BinaryOp::Mul, lane, in_memory(ty).bytes().into());
    builder.ptr_add(row, offset)
}

/// How the operands of all lanes' atomics at one address make that of a single one, if that can stand in for them.
pub fn joint_combiner(op: AtomicOp, is_used: bool) -> Option<Combiner> {
    match op {
        AtomicOp::Add | AtomicOp::Sub => Some(Combiner::Add),
        _ if is_used => None,
        _ => combiner_of(op.update()?),
    }
}

/// The integer operations whose operands may be combined in any order.
pub fn combiner_of(op: BinaryOp) -> Option<Combiner> {
    Some(match op {
        BinaryOp::Add => Combiner::Add,
        BinaryOp::And => Combiner::And,
        BinaryOp::Or => Combiner::Or,
        BinaryOp::Xor => Combiner::Xor,
        BinaryOp::SMin => Combiner::SMin,
        BinaryOp::SMax => Combiner::SMax,
        BinaryOp::UMin => Combiner::UMin,
        BinaryOp::UMax => Combiner::UMax,
        _ => return None,
    })
}
