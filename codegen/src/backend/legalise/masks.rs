//! Splits masks. Each takes the shape of the comparison that made it, and is converted only where a use needs another.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, CastOp, Condition, Flow, Function, Op, Scalar, Type, Value, ValueData};

use super::split::{Parts, Splitter, is_mask};
use super::{Target, constant_lanes, float_extreme, int_of_bits};

/// For each mask that stems from a comparison, the integer as wide as the lanes compared. Where two kinds meet, mask
/// registers take the narrower, which has fewer parts. Others take the one that will need fewer conversions.
pub fn lane_types(function: &Function, flow: &Flow, target: &Target) -> SecondaryMap<Value, Option<Scalar>> {
    let wanted = if target.mask_registers { 8 } else { commonest_lane_bits(function) };
    let distance = |lane: &Scalar| (lane.bits().ilog2().abs_diff(wanted.ilog2()), lane.bits());
    let mut lanes = SecondaryMap::<Value, Option<Scalar>>::new();
    // A mask that is still unknown after going twice round its loop merely gets the default.
    for _ in 0..3 {
        for data in flow.order.iter().map(|&block| &function.blocks[block]) {
            for &value in data.instructions.iter().filter(|&&value| is_mask(function.ty(value))) {
                let args = function.args(value);
                lanes[value] = match function.op(value) {
                    Op::Compare(_) => Scalar::int(function.ty(args[0]).scalar.bits()),
                    _ => args.iter().filter_map(|&arg| lanes[arg]).min_by_key(distance),
                };
            }
            for edge in data.terminator.edges() {
                for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.block].params) {
                    if let Some(lane) = lanes[arg] {
                        lanes[param] = Some(lane);
                    }
                }
            }
        }
    }
    lanes
}

/// Of the data that the function compares, or handles under masks.
fn commonest_lane_bits(function: &Function) -> u32 {
    let data = |value| match (function.op(value), function.args(value)) {
        (Op::Select | Op::MaskedLoad | Op::Gather { .. }, _) => Some(function.ty(value)),
        (Op::Compare(_), &[x, _]) | (Op::MaskedStore, &[_, x, _]) => Some(function.ty(x)),
        _ => None,
    };
    let mut counts = [0usize; 7];
    for ty in function.instructions().filter_map(data).filter(|ty| ty.is_vector()) {
        counts[ty.scalar.bits().ilog2() as usize] += 1;
    }
    [64u32, 32, 16, 8].into_iter().max_by_key(|bits| counts[bits.ilog2() as usize]).unwrap_or(8)
}

impl Splitter<'_> {
    pub fn mask_lane(&self, mask: Value) -> Scalar {
        self.mask_lanes[mask].unwrap_or(Scalar::I32)
    }

    /// The type and number of the parts of a mask for this integer vector.
    pub fn mask_layout(&self, integers: Type) -> (Type, usize) {
        let (part, count) = self.layout(integers);
        let has_bools = self.target.mask_registers || !part.is_vector();
        (if has_bools { part.with_scalar(Scalar::Bool) } else { part }, count)
    }

    /// The parts of a mask, in the shape for data with these lanes.
    pub fn mask(&mut self, mask: Value, lane: Scalar) -> Parts {
        let integers = self.source.ty(mask).with_scalar(lane);
        let (part, _) = self.mask_layout(integers);
        if let Some(bits) = constant_lanes(self.source, mask) {
            let chunks = bits.chunks(part.lanes.into());
            return chunks.map(|bits| self.constant_part(bits.iter().map(|bit| bit.wrapping_neg()), part)).collect();
        }
        let (parts, from) = (self.parts[mask].clone(), self.mask_lane(mask));
        if from == lane {
            parts
        } else if *self.source.op(mask) == Op::Splat {
            self.splat_mask(self.source.args(mask)[0], integers)
        } else if part.scalar == Scalar::Bool {
            self.regroup(parts, part.lanes, integers.lanes)
        } else {
            self.convert(if lane.bits() < from.bits() { CastOp::Truncate } else { CastOp::SignExtend }, parts, integers)
        }
    }

    fn splat_mask(&mut self, condition: Value, integers: Type) -> Parts {
        let (part, count) = self.mask_layout(integers);
        let mut lane = self.scalar(condition);
        if part.scalar != Scalar::Bool {
            let (zero, one) = (self.builder.int(part.lane(), 0), self.builder.resize(lane, part.scalar, false));
            lane = self.builder.binary(BinaryOp::Sub, zero, one);
        }
        Parts::from_elem(self.splat(lane, part), count)
    }

    /// The parts of an instruction that gives a mask.
    pub fn make_mask(&mut self, value: Value) -> Parts {
        let source = self.source;
        let ValueData { op, args, ty, .. } = &source.values[value];
        let lane = self.mask_lane(value);
        let (part, _) = self.mask_layout(ty.with_scalar(lane));
        match (op, &args[..]) {
            (Op::Compare(_), &[x, y]) => {
                let operands = [self.get(x), self.get(y)];
                self.partwise(op, &operands, part)
            }
            (Op::Binary(_), &[x, y]) => {
                let operands = [self.mask(x, lane), self.mask(y, lane)];
                self.partwise(op, &operands, part)
            }
            (Op::Splat, &[condition]) => self.splat_mask(condition, ty.with_scalar(lane)),
            (Op::Build, _) => self.mask(value, lane),
            (Op::Shuffle(lanes), &[x, y]) => {
                let integers = source.ty(x).with_scalar(lane);
                let operands = [self.mask(x, lane), self.mask(y, lane)];
                if !self.target.mask_registers {
                    return self.shuffle(&operands, integers, lanes);
                }
                if let Some(parts) = self.whole_parts(&operands, integers.lanes, lanes, part) {
                    return parts;
                }
                let [set, clear] = [-1, 0].map(|bits| self.builder.int(self.layout(integers).0, bits));
                let operands = operands.map(|parts| parts.iter().map(|&x| self.blend(x, set, clear)).collect());
                let shuffled = self.shuffle(&operands, integers, lanes);
                let zeros = Parts::from_elem(self.builder.int(part.with_scalar(lane), 0), shuffled.len());
                self.partwise(&Op::Compare(Condition::SLt), &[shuffled, zeros], part)
            }
            _ => unreachable!("{op:?} gives no mask after expansion"),
        }
    }

    /// The parts of a shuffle that only picks whole ones, from operands with so many lanes each.
    fn whole_parts(&self, operands: &[Parts; 2], each: u16, lanes: &[u16], part: Type) -> Option<Parts> {
        let picked = |run: &[u16]| {
            let (operand, first) = (&operands[usize::from(run[0] / each)], run[0] % each);
            let is_whole = self.builder.ty(operand[0]) == part
                && first.is_multiple_of(part.lanes)
                && first + part.lanes <= each
                && run.iter().copied().eq(run[0]..run[0] + part.lanes);
            is_whole.then(|| operand[usize::from(first / part.lanes)])
        };
        lanes.chunks(part.lanes.into()).map(picked).collect()
    }

    /// Sets or clears the unused lanes of a mask's last part.
    pub fn pad_mask(&mut self, mut parts: Parts, lanes: u16, set: bool) -> Parts {
        let (part, last) = (self.builder.ty(parts[0]), parts.len() - 1);
        let used = lanes % part.lanes;
        if used != 0 {
            let bits = (0..part.lanes).map(|lane| if (lane < used) == set { 0 } else { u64::MAX });
            let (op, padding) = (if set { BinaryOp::Or } else { BinaryOp::And }, self.constant_part(bits, part));
            parts[last] = self.emit(Op::Binary(op), &[parts[last], padding], part);
        }
        parts
    }

    /// `Any`, `All`, `MaskBits` or `Extract`.
    pub fn reduce_mask(&mut self, op: &Op, mask: Value) -> Value {
        let parts = self.mask(mask, self.mask_lane(mask));
        let part = self.builder.ty(parts[0]);
        if let &Op::Extract(lane) = op {
            let bits = self.part_bits(parts[usize::from(lane / part.lanes)]);
            let bit = self.builder.binary_with(BinaryOp::And, bits, 1 << (lane % part.lanes));
            return self.builder.compare_with(Condition::Ne, bit, 0);
        }
        let mut parts = self.pad_mask(parts, self.source.ty(mask).lanes, *op == Op::All);
        if *op == Op::MaskBits {
            for (bits, first) in parts.iter_mut().zip((0..).step_by(part.lanes.into())) {
                *bits = self.part_bits(*bits);
                if first != 0 {
                    *bits = self.builder.binary_with(BinaryOp::Shl, *bits, first);
                }
            }
        }
        let join = if *op == Op::All { BinaryOp::And } else { BinaryOp::Or };
        if *op != Op::MaskBits {
            parts.sort_unstable();
            parts.dedup();
        }
        while parts.len() > 1 {
            let joined = |pair: &[Value]| if let [x, y] = *pair { self.builder.binary(join, x, y) } else { pair[0] };
            parts = parts.chunks(2).map(joined).collect();
        }
        if self.builder.ty(parts[0]).is_vector() { self.emit(op.clone(), &parts, Type::BOOL) } else { parts[0] }
    }

    fn part_bits(&mut self, part: Value) -> Value {
        if self.builder.ty(part).is_vector() {
            self.emit(Op::MaskBits, &[part], Type::I64)
        } else {
            self.builder.resize(part, Scalar::I64, false)
        }
    }

    pub fn select(&mut self, condition: Value, x: Value, y: Value) -> Parts {
        let masks = self.mask(condition, int_of_bits(self.source.ty(x).scalar.bits()));
        let (x, y) = (self.get(x), self.get(y));
        (0..masks.len()).map(|index| self.blend(masks[index], x[index], y[index])).collect()
    }

    /// A `Select` of parts. A mask of integers is itself a number, with which many cost less.
    fn blend(&mut self, mask: Value, x: Value, y: Value) -> Value {
        let function = &*self.builder.function;
        let (integers, ty) = (function.ty(mask), function.ty(x));
        if integers.scalar == Scalar::Bool || float_extreme(function, mask, x, y).is_some() {
            return self.emit(Op::Select, &[mask, x, y], ty);
        }
        let step = match (function.op(x), function.args(x)) {
            (Op::Binary(BinaryOp::Add), &[base, step]) if base == y => function.as_constant(step),
            _ => None,
        };
        let (op, operands) = match (function.as_constant(x), function.as_constant(y)) {
            (Some(ones), Some(0)) if ones == ty.scalar.ones() => return self.bitcast(mask, ty),
            (_, Some(0)) => (BinaryOp::And, [mask, self.bitcast(x, integers)]),
            (Some(0), _) => (BinaryOp::And, [self.builder.not(mask), self.bitcast(y, integers)]),
            _ if step == Some(1) => (BinaryOp::Sub, [y, mask]),
            _ => return self.emit(Op::Select, &[mask, x, y], ty),
        };
        let result = self.emit(Op::Binary(op), &operands, integers);
        self.bitcast(result, ty)
    }
}
