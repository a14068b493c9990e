//! Widens the operations of a sub-group, whose lanes are those of the bundle.

use ferrocl_ir::{
    BinaryOp, Builder, Combiner, Condition, Function, Op, Query, Scalar, SubGroupOp, Type, UnaryOp, Value, eval,
};

use super::each_lane::place;
use super::shape::Shape;
use super::widen::Widener;

/// How many operations may lie between a lane's number and that of the lane which it reads.
const REACH: u32 = 8;

impl Widener<'_> {
    /// The result, in the form that its shape calls for.
    pub fn sub_group(&mut self, op: SubGroupOp, args: &[Value]) -> Option<Value> {
        Some(match op {
            // Lanes are in step already, and no pass moves a vector's access past another that it may overlap.
            SubGroupOp::Barrier => return None,
            SubGroupOp::Ballot => {
                let votes = self.active_or(args[0], 0);
                self.builder.emit(Op::MaskBits, &[votes], Type::I64)
            }
            SubGroupOp::Shuffle => self.exchange(args[0], args[1]),
            SubGroupOp::Reduce(combiner) => self.reduce(combiner, args[0]),
            SubGroupOp::Clustered(combiner) => self.reduce_clusters(combiner, args[0], args[1]),
            SubGroupOp::InclusiveScan(combiner) => self.scan(combiner, args[0]),
            SubGroupOp::ExclusiveScan(combiner) => self.exclusive_scan(combiner, args[0]),
        })
    }

    /// A value in the active lanes, and these bits in the others.
    fn active_or(&mut self, value: Value, bits: u64) -> Value {
        let all = self.vector(value);
        let filler = self.builder.constant(self.builder.ty(all), bits);
        self.builder.select(self.mask, all, filler)
    }

    fn operands(&mut self, combiner: Combiner, value: Value) -> Value {
        self.active_or(value, combiner.neutral(self.source.ty(value).scalar))
    }

    /// The active lanes' values as one scalar. The width is a power of two.
    pub fn reduce(&mut self, combiner: Combiner, value: Value) -> Value {
        let all = self.operands(combiner, value);
        combine_lanes(&mut self.builder, combiner, all)
    }

    fn reduce_clusters(&mut self, combiner: Combiner, value: Value, size: Value) -> Value {
        let (operands, size, width) = (self.operands(combiner, value), self.in_first_active_lane(size), self.width);
        let builder = &mut self.builder;
        (0..width.ilog2()).rev().map(|step| 1 << step).fold(operands, |all, distance: u16| {
            let partners = builder.shuffle(all, all, &Vec::from_iter((0..width).map(|lane| lane ^ distance)));
            let combined = combiner.emit(builder, all, partners);
            let is_outside = builder.compare_with(Condition::ULe, size, distance.into());
            builder.select(is_outside, all, combined)
        })
    }

    fn scan(&mut self, combiner: Combiner, value: Value) -> Value {
        let operands = self.operands(combiner, value);
        (0..self.width.ilog2()).fold(operands, |all, step| {
            let before = self.shifted(combiner, all, 1 << step);
            combiner.emit(&mut self.builder, all, before)
        })
    }

    pub fn exclusive_scan(&mut self, combiner: Combiner, value: Value) -> Value {
        let inclusive = self.scan(combiner, value);
        self.shifted(combiner, inclusive, 1)
    }

    /// In each lane what the lane so far before it has, or a neutral value.
    fn shifted(&mut self, combiner: Combiner, all: Value, distance: u16) -> Value {
        let (ty, width) = (self.builder.ty(all), self.width);
        let neutral = self.builder.constant(ty, combiner.neutral(ty.scalar));
        self.builder.shuffle(neutral, all, &Vec::from_iter(width - distance..2 * width - distance))
    }

    fn exchange(&mut self, value: Value, lane: Value) -> Value {
        let (all, width) = (self.active_or(value, 0), self.width);
        let known = known_lanes(self.source, lane, width, REACH);
        let known = known.map(|lanes| Vec::from_iter(lanes.into_iter().map(|lane| lane as u16 % width)));
        match (known, self.shapes[lane]) {
            (Some(lanes), Shape::Uniform) => self.builder.extract(all, lanes[0]),
            (Some(lanes), _) => self.builder.shuffle(all, all, &lanes),
            (None, Shape::Uniform) => {
                let lane = self.scalar(lane);
                self.in_lane(all, lane)
            }
            (None, _) => {
                let (row, lanes, ty) = (self.spilled(all), self.vector(lane), self.builder.ty(all));
                let lanes = self.builder.binary_with(BinaryOp::And, lanes, i64::from(width) - 1);
                let everyone = self.builder.constant(ty.with_scalar(Scalar::Bool), 1);
                self.builder.emit(Op::Gather { scale: ty.scalar.bytes() as u8 }, &[row, lanes, everyone], ty)
            }
        }
    }

    pub fn in_lane(&mut self, all: Value, lane: Value) -> Value {
        let (row, ty) = (self.spilled(all), self.builder.ty(all).lane());
        let lane = self.builder.binary_with(BinaryOp::URem, lane, self.width.into());
        let lane = self.builder.resize(lane, Scalar::I64, false);
        let address = place(&mut self.builder, row, lane, ty);
        self.builder.load(ty, address)
    }

    fn in_first_active_lane(&mut self, value: Value) -> Value {
        if self.shapes[value] == Shape::Uniform {
            return self.scalar(value);
        }
        let (all, active) = (self.vector(value), self.builder.emit(Op::MaskBits, &[self.mask], Type::I64));
        let first = self.builder.unary(UnaryOp::Ctz, active);
        self.in_lane(all, first)
    }
}

/// A value in each lane, if it follows from the lane's number alone.
fn known_lanes(function: &Function, value: Value, width: u16, reach: u32) -> Option<Vec<u64>> {
    let args = function.args(value);
    match function.op(value) {
        &Op::Const(bits) => Some(vec![bits; width.into()]),
        Op::WorkItem(Query::SubGroupLocalId, _) => Some((0..width.into()).collect()),
        op if op.is_lanewise() => {
            let operands = args.iter().map(|&arg| known_lanes(function, arg, width, reach.checked_sub(1)?));
            let (operands, from) = (operands.collect::<Option<Vec<_>>>()?, function.ty(args[0]).scalar);
            let in_lane = |lane| Vec::from_iter(operands.iter().map(|operand: &Vec<u64>| operand[lane]));
            Some(
                (0..width.into()).map(|lane| eval::lane(op, from, function.ty(value).scalar, &in_lane(lane))).collect(),
            )
        }
        _ => None,
    }
}

/// One scalar from all of a vector's lanes, of which there are a power of two.
pub fn combine_lanes(builder: &mut Builder, combiner: Combiner, mut all: Value) -> Value {
    while let half @ 1.. = builder.ty(all).lanes / 2 {
        let [low, high] = [0, half].map(|first| match half {
            1 => builder.extract(all, first),
            _ => builder.shuffle(all, all, &Vec::from_iter(first..first + half)),
        });
        all = combiner.emit(builder, low, high);
    }
    all
}
