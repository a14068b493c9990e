//! Splits each vector into *parts* of one type that fit a register. The last part may have unused lanes.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Args, BinaryOp, Builder, CastOp, Flow, Function, Op, Scalar, Terminator, Type, Value, ValueData};
use rustc_hash::FxHashMap;

use super::masks::lane_types;
use super::{Target, constant_lanes};

pub type Parts = Args;

/// The new function has the same blocks.
pub fn split(source: &Function, target: &Target) -> Function {
    let flow = Flow::new(source);
    let params = source.params.iter().map(|&ty| stored(ty)).collect();
    let mut function = Function::declare(source.name.clone(), params, stored(source.result));
    function.slots = source.slots.clone();
    function.values.reserve(source.values.len());
    for _ in source.blocks.keys() {
        function.add_block();
    }
    let mut splitter = Splitter {
        source,
        target,
        builder: Builder::at(&mut function, Function::ENTRY),
        mask_lanes: lane_types(source, &flow, target),
        parts: SecondaryMap::with_capacity(source.values.len()),
        emitted: FxHashMap::default(),
    };
    for &block in &flow.order {
        splitter.builder.switch_to(block);
        splitter.emitted = FxHashMap::default();
        let data = &source.blocks[block];
        for &param in &data.params {
            let (ty, count) = splitter.layout_of(param);
            splitter.parts[param] = (0..count).map(|_| splitter.builder.function.add_param(block, ty)).collect();
        }
        for &value in &data.instructions {
            splitter.builder.span = source.values[value].span;
            splitter.parts[value] = splitter.instruction(value);
        }
        splitter.builder.function.blocks[block].terminator = splitter.terminator(&data.terminator);
    }
    function
}

/// The type with halves and pointers as integers.
fn stored(ty: Type) -> Type {
    match ty.scalar {
        Scalar::F16 => ty.with_scalar(Scalar::I16),
        Scalar::Ptr(_) => ty.with_scalar(Scalar::I64),
        _ => ty,
    }
}

pub fn is_mask(ty: Type) -> bool {
    ty.scalar == Scalar::Bool && ty.is_vector()
}

pub struct Splitter<'a> {
    pub source: &'a Function,
    pub target: &'a Target,
    pub builder: Builder<'a>,
    /// Each mask is split as a vector of these integers would be.
    pub mask_lanes: SecondaryMap<Value, Option<Scalar>>,
    pub parts: SecondaryMap<Value, Parts>,
    /// The current block's pure vector instructions and scaled indices, since legalising asks for many twice.
    emitted: FxHashMap<(Op, Args, Type), Value>,
}

impl Splitter<'_> {
    /// The type and number of the parts of anything but a mask.
    pub fn layout(&self, ty: Type) -> (Type, usize) {
        if !ty.is_vector() {
            return (stored(ty), 1);
        }
        let lanes = ty.lanes.next_power_of_two().min((self.target.register_bytes / ty.scalar.bytes()).max(1) as u16);
        (stored(ty).with_lanes(lanes), ty.lanes.div_ceil(lanes).into())
    }

    fn layout_of(&self, value: Value) -> (Type, usize) {
        let ty = self.source.ty(value);
        if is_mask(ty) { self.mask_layout(ty.with_scalar(self.mask_lane(value))) } else { self.layout(ty) }
    }

    /// The parts of anything but a mask.
    pub fn get(&mut self, value: Value) -> Parts {
        let (ty, count) = self.layout(self.source.ty(value));
        match *self.source.op(value) {
            Op::Const(bits) => Parts::from_elem(self.builder.constant(ty, bits), count),
            Op::Undef => Parts::from_elem(self.builder.function.undef(ty), count),
            _ => self.parts[value].clone(),
        }
    }

    pub fn scalar(&mut self, value: Value) -> Value {
        self.get(value)[0]
    }

    pub fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let is_index = matches!(op, Op::Cast(CastOp::SignExtend) | Op::Binary(BinaryOp::Shl));
        if !(is_index || ty.is_vector() && op.is_pure()) {
            return self.builder.emit(op, args, ty);
        }
        *self.emitted.entry((op.clone(), args.into(), ty)).or_insert_with(|| self.builder.emit(op, args, ty))
    }

    /// Applies an operation to each set of corresponding parts.
    pub fn partwise(&mut self, op: &Op, operands: &[Parts], ty: Type) -> Parts {
        let part = |index| {
            let args: Args = operands.iter().map(|parts| parts[index]).collect();
            self.emit(op.clone(), &args, ty)
        };
        (0..operands[0].len()).map(part).collect()
    }

    fn terminator(&mut self, terminator: &Terminator) -> Terminator {
        let mut terminator = terminator.clone();
        if let Terminator::Branch(value, _) | Terminator::Return(Some(value)) = &mut terminator {
            *value = self.scalar(*value);
        }
        for edge in terminator.edges_mut() {
            let args = std::mem::take(&mut edge.args);
            for (arg, &param) in args.into_iter().zip(&self.source.blocks[edge.block].params) {
                let is_mask = is_mask(self.source.ty(arg));
                edge.args.extend(if is_mask { self.mask(arg, self.mask_lane(param)) } else { self.get(arg) });
            }
        }
        terminator
    }

    fn instruction(&mut self, value: Value) -> Parts {
        let source = self.source;
        let ValueData { op, args, ty, .. } = &source.values[value];
        if !ty.is_vector() && args.iter().all(|&arg| !source.ty(arg).is_vector()) {
            let args: Args = args.iter().map(|&arg| self.scalar(arg)).collect();
            let result = if *op == Op::Cast(CastOp::Bitcast) {
                self.bitcast(args[0], stored(*ty))
            } else {
                self.emit(op.clone(), &args, stored(*ty))
            };
            return Parts::from_elem(result, 1);
        }
        if is_mask(*ty) {
            return self.make_mask(value);
        }
        let (part, count) = self.layout(*ty);
        match (op, &args[..]) {
            (Op::Any | Op::All | Op::MaskBits | Op::Extract(_), &[mask]) if is_mask(source.ty(mask)) => {
                Parts::from_elem(self.reduce_mask(op, mask), 1)
            }
            (Op::Select, &[condition, x, y]) => self.select(condition, x, y),
            (Op::Cast(CastOp::Bitcast), &[x]) => self.get(x).iter().map(|&x| self.bitcast(x, part)).collect(),
            (&Op::Cast(op), &[x]) => {
                let parts = self.get(x);
                self.convert(op, parts, *ty)
            }
            (Op::Splat, &[x]) => {
                let x = self.scalar(x);
                Parts::from_elem(self.splat(x, part), count)
            }
            (Op::Build, _) => {
                let lanes: Vec<Value> = args.iter().map(|&lane| self.scalar(lane)).collect();
                lanes.chunks(part.lanes.into()).map(|lanes| self.build(lanes, part)).collect()
            }
            (&Op::Extract(lane), &[vector]) => {
                let parts = self.get(vector);
                Parts::from_elem(self.extract(&parts, lane), 1)
            }
            (&Op::Insert(lane), &[vector, x]) => {
                let (mut parts, x) = (self.get(vector), self.scalar(x));
                let changed = &mut parts[usize::from(lane / part.lanes)];
                *changed =
                    if part.is_vector() { self.emit(Op::Insert(lane % part.lanes), &[*changed, x], part) } else { x };
                parts
            }
            (Op::Shuffle(lanes), &[x, y]) => {
                let operands = [self.get(x), self.get(y)];
                self.shuffle(&operands, source.ty(x), lanes)
            }
            (Op::Load { .. }, &[pointer]) => self.load(op, pointer, *ty),
            (Op::Store { .. }, &[pointer, x]) => self.store(op, pointer, x),
            (Op::MaskedLoad | Op::MaskedStore | Op::Gather { .. } | Op::Scatter { .. }, _) => {
                self.masked_access(op, args, *ty)
            }
            _ => {
                assert!(op.is_lanewise() || *op == Op::Permute && count == 1, "{op:?} does not take vectors");
                let operands: Vec<Parts> = args.iter().map(|&arg| self.get(arg)).collect();
                self.partwise(op, &operands, part)
            }
        }
    }

    pub fn bitcast(&mut self, x: Value, to: Type) -> Value {
        let function = &*self.builder.function;
        let x = if *function.op(x) == Op::Cast(CastOp::Bitcast) { function.args(x)[0] } else { x };
        match function.as_constant(x) {
            _ if function.ty(x) == to => x,
            Some(bits) if function.ty(x).lanes == to.lanes => self.builder.constant(to, bits),
            _ => self.emit(Op::Cast(CastOp::Bitcast), &[x], to),
        }
    }

    /// Converts as many lanes at a time as fit a register both before and after.
    pub fn convert(&mut self, op: CastOp, mut parts: Parts, to: Type) -> Parts {
        if op == CastOp::Truncate {
            parts = self.pack(parts, to.scalar);
            if self.builder.ty(parts[0]).scalar == to.scalar {
                return parts;
            }
        }
        let (part, _) = self.layout(to);
        let step = part.lanes.min(self.builder.ty(parts[0]).lanes);
        let pieces = self.regroup(parts, step, to.lanes);
        let pieces = self.partwise(&Op::Cast(op), &[pieces], part.with_lanes(step));
        self.regroup(pieces, part.lanes, to.lanes)
    }

    pub fn splat(&mut self, x: Value, part: Type) -> Value {
        match self.builder.function.as_constant(x) {
            Some(bits) => self.builder.constant(part, bits),
            None if part.is_vector() => self.emit(Op::Splat, &[x], part),
            None => x,
        }
    }

    /// A part from its first lanes.
    pub fn build(&mut self, lanes: &[Value], part: Type) -> Value {
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return self.splat(lanes[0], part);
        }
        let mut lanes = lanes.to_vec();
        lanes.resize(part.lanes.into(), self.builder.function.undef(part.lane()));
        self.emit(Op::Build, &lanes, part)
    }

    pub fn extract(&mut self, parts: &[Value], lane: u16) -> Value {
        let ty = self.builder.ty(parts[0]);
        let (part, lane) = (parts[usize::from(lane / ty.lanes)], lane % ty.lanes);
        let function = &*self.builder.function;
        match *function.op(part) {
            Op::Const(bits) => self.builder.constant(ty.lane(), bits),
            Op::Splat => function.args(part)[0],
            Op::Build => function.args(part)[usize::from(lane)],
            _ => self.builder.extract(part, lane),
        }
    }

    fn lane_address(&mut self, pointer: Value, lane: u16, ty: Type) -> Value {
        let pointer = self.scalar(pointer);
        let bytes = i64::from(lane) * i64::from(ty.scalar.bytes());
        if bytes == 0 { pointer } else { self.builder.binary_with(BinaryOp::Add, pointer, bytes) }
    }

    fn load(&mut self, op: &Op, pointer: Value, ty: Type) -> Parts {
        let (part, _) = self.layout(ty);
        let mut parts = Parts::new();
        for (first, lanes) in pieces(ty.lanes, part.lanes) {
            let address = self.lane_address(pointer, first, ty);
            let piece = self.emit(op.clone(), &[address], part.with_lanes(lanes));
            let filled = first % part.lanes;
            let partial = if filled == 0 { None } else { parts.pop() };
            parts.push(match partial {
                None if lanes == 1 => self.splat(piece, part),
                Some(partial) if lanes == 1 => self.emit(Op::Insert(filled), &[partial, piece], part),
                _ => {
                    let old = partial.into_iter().flat_map(|partial| (0..filled).map(move |lane| (partial, lane)));
                    let picks: Vec<_> = old.chain((0..lanes).map(|lane| (piece, lane))).map(Some).collect();
                    self.arrange(&picks, part)
                }
            });
        }
        parts
    }

    fn store(&mut self, op: &Op, pointer: Value, x: Value) -> Parts {
        let (ty, parts) = (self.source.ty(x), self.get(x));
        let (part, _) = self.layout(ty);
        for (first, lanes) in pieces(ty.lanes, part.lanes) {
            let piece = if lanes == 1 { self.extract(&parts, first) } else { self.run(&parts, first, lanes) };
            let address = self.lane_address(pointer, first, ty);
            self.emit(op.clone(), &[address, piece], Type::VOID);
        }
        Parts::new()
    }

    fn masked_access(&mut self, op: &Op, args: &[Value], ty: Type) -> Parts {
        let (pointer, operands, mask) = (args[0], &args[1..args.len() - 1], args[args.len() - 1]);
        let data = if ty == Type::VOID { self.source.ty(args[args.len() - 2]) } else { ty };
        let (part, _) = self.layout(data);
        let step = operands.iter().map(|&x| self.layout(self.source.ty(x)).0.lanes).fold(part.lanes, u16::min);

        let mut operands: Vec<Parts> = operands.iter().map(|&operand| self.get(operand)).collect();
        let mask = self.mask(mask, super::int_of_bits(data.scalar.bits()));
        operands.push(self.pad_mask(mask, data.lanes, false));
        let mut operands: Vec<Parts> = operands.into_iter().map(|x| self.regroup(x, step, data.lanes)).collect();
        let is_consecutive = matches!(op, Op::MaskedLoad | Op::MaskedStore);
        let firsts = (0..data.lanes).step_by(step.into()).map(|first| if is_consecutive { first } else { 0 });
        operands.insert(0, firsts.map(|first| self.lane_address(pointer, first, data)).collect());
        if ty == Type::VOID {
            return self.partwise(op, &operands, ty);
        }
        let pieces = self.partwise(op, &operands, part.with_lanes(step));
        self.regroup(pieces, part.lanes, data.lanes)
    }

    pub fn constant_part(&mut self, lanes: impl IntoIterator<Item = u64>, part: Type) -> Value {
        let lanes: Vec<Value> = lanes.into_iter().map(|bits| self.builder.constant(part.lane(), bits)).collect();
        self.build(&lanes, part)
    }

    pub fn constant_lanes(&self, part: Value) -> Option<Vec<u64>> {
        constant_lanes(self.builder.function, part)
    }
}

/// Covers some lanes exactly with powers of two, none above `most`: the first lane and the length of each.
fn pieces(lanes: u16, most: u16) -> impl Iterator<Item = (u16, u16)> {
    let piece = move |first: u16| (first < lanes).then(|| (first, most.min(1 << (lanes - first).ilog2())));
    std::iter::successors(piece(0), move |&(first, length)| piece(first + length))
}
