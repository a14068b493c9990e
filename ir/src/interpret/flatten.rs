//! Turns functions into the interpreter's steps, one lane at a time.

use cranelift_entity::SecondaryMap;

use super::layout::{Layout, Registers, align, lane_count, lay_out_frames};
use super::rank::{Rank, Ranks};
use super::{Exchange, Interpreter, Meeting, MulAdd, Position, Register, Step};
use crate::{
    BinaryOp, Block, CastOp, Edge, Flow, Function, FunctionId, Module, Op, Scalar, SubGroupOp, Terminator, Type, Value,
    ValueData,
};

pub(super) fn flatten(module: &Module, root: FunctionId, mul_add: MulAdd) -> Interpreter {
    let order = module.callees_first([root]).expect("the module has been linked");
    let (mut layouts, frame_align) = lay_out_frames(module, &order);

    let mut registers = Registers::default();
    let (waiting, others): (Vec<_>, Vec<_>) = order.iter().partition(|&&id| layouts[id].can_wait);
    waiting.iter().for_each(|&id| registers.assign(&module.functions[id], &mut layouts[id]));
    let waiting_registers = registers.contents.len();
    others.iter().for_each(|&id| registers.assign(&module.functions[id], &mut layouts[id]));

    let (scratch, mut steps) = (registers.reserve(1), Vec::new());
    for &id in &order {
        layouts[id].start = steps.len() as Position;
        let (function, layout, layouts) = (&module.functions[id], &layouts[id], &layouts);
        let (registers, steps) = (&mut registers, &mut steps);
        Flattener { module, function, layout, layouts, mul_add, scratch, registers, steps }.body();
    }
    let (function, layout, start) = (&module.functions[root], &layouts[root], steps.len() as Position);
    steps.extend([Step::Call { start: layout.start, link: layout.link }, Step::Finish]);
    Interpreter {
        steps,
        start,
        registers: registers.contents,
        waiting_registers,
        has_meetings: layout.has_meetings,
        params: layout.lanes(function, &function.blocks[Function::ENTRY].params).collect(),
        result: (layout.result..).take(lane_count(function.result)).collect(),
        frame_bytes: align(layout.frame_end, frame_align),
        frame_align,
    }
}

struct Flattener<'a> {
    module: &'a Module,
    function: &'a Function,
    layout: &'a Layout,
    layouts: &'a SecondaryMap<FunctionId, Layout>,
    mul_add: MulAdd,
    /// For what one instruction needs between its steps.
    scratch: Register,
    registers: &'a mut Registers,
    steps: &'a mut Vec<Step>,
}

impl Flattener<'_> {
    fn body(&mut self) {
        let mut starts = SecondaryMap::<Block, Position>::new();
        let mut jumps = Vec::new();
        let flow = Flow::new(self.function);
        let ranks = self.layout.has_meetings.then(|| Ranks::new(&flow));
        for &block in &flow.order {
            starts[block] = self.steps.len() as Position;
            let data = &self.function.blocks[block];
            for (index, &value) in data.instructions.iter().enumerate() {
                match &ranks {
                    Some(ranks) => self.instruction_at(value, || ranks.of_instruction(block, index)),
                    None => self.instruction(value),
                }
            }
            let mut take = |this: &mut Self, edge: &Edge| {
                if let Some(ranks) = ranks.as_ref().filter(|_| flow.position(edge.block) <= flow.position(block)) {
                    this.steps
                        .push(Step::Meet(Box::new(Meeting { rank: ranks.of_trip_end(edge.block), exchange: None })));
                }
                jumps.push(this.edge(edge));
            };
            match &data.terminator {
                Terminator::Open => panic!("{block} of `{}` is not terminated", self.function.name),
                Terminator::Jump(edge) => take(self, edge),
                Terminator::Branch(condition, [if_true, if_false]) => {
                    let condition = self.lane(*condition, 0);
                    self.only_if(condition, |this| take(this, if_true));
                    take(self, if_false);
                }
                Terminator::Return(value) => {
                    let lanes = self.lanes(value.as_slice());
                    self.moves(self.layout.result.., lanes);
                    self.steps.push(Step::Return { link: self.layout.link });
                }
            }
        }
        for (index, block) in jumps {
            self.steps[index] = Step::Jump(starts[block]);
        }
    }

    /// Returns the index of the step that is to jump, and its target.
    fn edge(&mut self, edge: &Edge) -> (usize, Block) {
        let params = &self.function.blocks[edge.block].params;
        let to: Vec<_> = self.layout.lanes(self.function, params).collect();
        let mut from = self.lanes(&edge.args);
        // The arguments are passed all at once, so those that are parameters too must be read first.
        for (&to, from) in to.iter().zip(&mut from).filter(|(to, from)| to != from) {
            if params.first().is_some_and(|&first| (self.layout.values[first]..to).contains(from)) {
                let spare = self.registers.reserve(1);
                self.moves([spare], [std::mem::replace(from, spare)]);
            }
        }
        self.moves(to, from);
        self.steps.push(Step::Finish);
        (self.steps.len() - 1, edge.block)
    }

    /// A scalar stands for itself in every lane.
    fn lane(&mut self, value: Value, lane: u32) -> Register {
        match *self.function.op(value) {
            Op::Const(bits) => self.registers.constant(bits),
            Op::Undef => self.registers.constant(0),
            _ => self.layout.values[value] + if self.function.ty(value).is_vector() { lane } else { 0 },
        }
    }

    fn lanes(&mut self, values: &[Value]) -> Vec<Register> {
        let function = self.function;
        let lanes = values.iter().flat_map(|&value| (0..function.ty(value).lanes).map(move |lane| (value, lane)));
        lanes.map(|(value, lane)| self.lane(value, lane.into())).collect()
    }

    /// One lane of each operand. The entries past the last one mean nothing.
    fn operands<const N: usize>(&mut self, args: &[Value], lane: u32) -> [Register; N] {
        std::array::from_fn(|index| args.get(index).map_or(0, |&arg| self.lane(arg, lane)))
    }

    fn moves(&mut self, to: impl IntoIterator<Item = Register>, from: impl IntoIterator<Item = Register>) {
        let pairs = from.into_iter().zip(to).filter(|(from, to)| from != to);
        self.steps.extend(pairs.map(|(from, to)| Step::Move { to, from }));
    }

    fn only_if(&mut self, condition: Register, emit: impl FnOnce(&mut Self)) {
        let index = self.steps.len();
        self.steps.push(Step::Finish);
        emit(self);
        self.steps[index] = Step::JumpUnless(condition, self.steps.len() as Position);
    }

    fn binary(&mut self, op: BinaryOp, ty: Scalar, to: Register, args: [Register; 2]) {
        self.steps.push(Step::Binary { op, ty, to, args });
    }

    fn binary_with(&mut self, op: BinaryOp, to: Register, x: Register, y: u64) {
        let y = self.registers.constant(y);
        self.binary(op, Scalar::I64, to, [x, y]);
    }

    /// An instruction of a function that has meetings.
    fn instruction_at(&mut self, value: Value, rank: impl Fn() -> Rank) {
        let ValueData { ref op, ref args, ty, .. } = self.function.values[value];
        match *op {
            Op::SubGroup(op) => {
                let (to, args) = (self.layout.values[value], self.operands(args, 0));
                let exchange = (op != SubGroupOp::Barrier).then_some(Exchange { op, ty: ty.scalar, to, args });
                self.steps.push(Step::Meet(Box::new(Meeting { rank: rank(), exchange })));
            }
            Op::Call(callee) if self.layouts[callee].has_meetings => {
                self.steps.push(Step::Enter(rank().into()));
                self.instruction(value);
                self.steps.push(Step::Leave);
            }
            _ => self.instruction(value),
        }
    }

    fn instruction(&mut self, value: Value) {
        let data @ ValueData { op, args, .. } = &self.function.values[value];
        let (to, ty) = (self.layout.values[value], data.ty.scalar);
        if self.function.observes_others(value) {
            self.steps.push(Step::Observe);
        }
        let step = match *op {
            Op::SlotAddress(slot) => Step::SlotAddress { to, offset: self.layout.slots[slot] },
            Op::GlobalAddress(global) => Step::GlobalAddress { to, global },
            Op::Copy { bytes } => {
                Step::Copy { destination: self.lane(args[0], 0), source: self.lane(args[1], 0), bytes }
            }
            Op::Zero { bytes } => Step::Zero { destination: self.lane(args[0], 0), bytes },
            Op::Atomic(op, _) => Step::Atomic { op, ty, to, args: self.operands(args, 0) },
            Op::CompareExchange => Step::CompareExchange { ty, to, args: self.operands(args, 0) },
            Op::PointsInto(space) => Step::PointsInto { to, address: self.lane(args[0], 0), space },
            Op::Fence => Step::Fence,
            Op::Barrier => Step::Barrier,
            Op::Yield => return,
            Op::WorkItem(query, dimension) => Step::Query { to, query, dimension },
            Op::Host(call) => Step::Host { call, ty, to, args: self.operands(args, 0) },
            Op::Call(callee) => return self.call(callee, data, to),
            Op::Load { .. } | Op::MaskedLoad | Op::Gather { .. } => return self.access(data, data.ty, Some(to)),
            Op::Store { .. } | Op::MaskedStore => return self.access(data, self.function.ty(args[1]), None),
            Op::Scatter { .. } => return self.access(data, self.function.ty(args[2]), None),
            Op::Cast(CastOp::Bitcast) | Op::MaskBits => return self.repack(args[0], data.ty, to),
            Op::Permute => return self.permute(args, to),
            _ if op.is_lanewise() => return self.arithmetic(data, to),
            _ => return self.rearrange(data, to),
        };
        self.steps.push(step);
    }

    fn arithmetic(&mut self, ValueData { op, args, ty, .. }: &ValueData, first: Register) {
        let (operand, result, count) = (self.function.ty(args[0]).scalar, ty.scalar, args.len() as u8);
        for (lane, to) in (0..ty.lanes.into()).zip(first..) {
            let args @ [x, y, z] = self.operands(args, lane);
            match *op {
                Op::Binary(op) => self.binary(op, result, to, [x, y]),
                Op::MulAdd if self.mul_add == MulAdd::Separate => {
                    self.binary(BinaryOp::FMul, result, to, [x, y]);
                    self.binary(BinaryOp::FAdd, result, to, [to, z]);
                }
                _ => self.steps.push(Step::Lanewise { op: Box::new(op.clone()), operand, result, to, args, count }),
            }
        }
    }

    fn rearrange(&mut self, ValueData { op, args, ty, .. }: &ValueData, to: Register) {
        let mut lanes = self.lanes(args);
        match *op {
            Op::Build => {}
            Op::Splat => lanes = lanes.repeat(ty.lanes.into()),
            Op::Extract(lane) => lanes = vec![lanes[usize::from(lane)]],
            Op::Insert(lane) => _ = lanes.swap_remove(lane.into()),
            Op::Shuffle(ref chosen) => lanes = chosen.iter().map(|&lane| lanes[usize::from(lane)]).collect(),
            Op::Any | Op::All => {
                let combine = if *op == Op::Any { BinaryOp::Or } else { BinaryOp::And };
                self.moves([to], [lanes[0]]);
                return lanes[1..].iter().for_each(|&lane| self.binary(combine, Scalar::Bool, to, [to, lane]));
            }
            _ => panic!("the interpreter does not run {op:?}"),
        }
        self.moves(to.., lanes);
    }

    /// Each lane goes through the whole table, and takes the entry whose number it has.
    fn permute(&mut self, args: &[Value], first: Register) {
        let (indices, table, scratch) = (self.lanes(&args[..1]), self.lanes(&args[1..]), self.scratch);
        for (index, to) in indices.into_iter().zip(first..) {
            for (&entry, number) in table.iter().zip(0..) {
                self.binary_with(BinaryOp::URem, scratch, index, table.len() as u64);
                self.binary_with(BinaryOp::Xor, scratch, scratch, number);
                self.binary_with(BinaryOp::UMin, scratch, scratch, 1);
                let (op, args) = (Box::new(Op::Select), [scratch, to, entry]);
                self.steps.push(Step::Lanewise { op, operand: Scalar::Bool, result: Scalar::I32, to, args, count: 3 });
            }
        }
    }

    /// Gives the bits of one value's lanes, lowest first, to lanes of another width.
    fn repack(&mut self, value: Value, ty: Type, first: Register) {
        let lanes = self.lanes(&[value]);
        let (from_bits, to_bits) = (self.function.ty(value).scalar.bits(), ty.scalar.bits());
        if from_bits == to_bits {
            return self.moves(first.., lanes);
        }
        for (index, to) in (0..u32::from(ty.lanes)).zip(first..) {
            let (lane, offset) = (index * to_bits / from_bits, index * to_bits % from_bits);
            let parts = &mut lanes[lane as usize..].iter();
            self.binary_with(BinaryOp::LShr, to, *parts.next().expect("the sizes are equal"), offset.into());
            for (shift, &part) in (from_bits..to_bits).step_by(from_bits as usize).zip(parts) {
                self.binary_with(BinaryOp::Shl, self.scratch, part, shift.into());
                self.binary(BinaryOp::Or, Scalar::I64, to, [to, self.scratch]);
            }
            self.binary_with(BinaryOp::And, to, to, ty.scalar.ones());
        }
    }

    /// A load of `ty` into `result`, or else a store of it.
    fn access(&mut self, ValueData { op, args, .. }: &ValueData, ty: Type, result: Option<Register>) {
        let is_masked = !matches!(op, Op::Load { .. } | Op::Store { .. });
        let (args, mask) = args.split_at(args.len() - usize::from(is_masked));
        let bytes = ty.scalar.bytes() as u8;
        for lane in 0..ty.lanes.into() {
            let address = self.lane_address(op, args, lane, bytes);
            let step = match result {
                Some(first) => Step::Load { to: first + lane, address, bytes },
                None => Step::Store { from: self.lane(args[args.len() - 1], lane), address, bytes },
            };
            match mask.first().map(|&mask| self.lane(mask, lane)) {
                Some(active) => self.only_if(active, |this| this.steps.push(step)),
                None => self.steps.push(step),
            }
        }
    }

    fn lane_address(&mut self, op: &Op, args: &[Value], lane: u32, bytes: u8) -> Register {
        let (to, pointer) = (self.scratch, self.lane(args[0], 0));
        match *op {
            Op::Gather { scale } | Op::Scatter { scale } => {
                let (operand, args) = (self.function.ty(args[1]).scalar, self.operands(&args[1..2], lane));
                let op = Box::new(Op::Cast(CastOp::SignExtend));
                self.steps.push(Step::Lanewise { op, operand, result: Scalar::I64, to, args, count: 1 });
                self.binary_with(BinaryOp::Mul, to, to, scale.into());
                self.binary(BinaryOp::Add, Scalar::I64, to, [pointer, to]);
            }
            _ if lane == 0 => return pointer,
            _ => self.binary_with(BinaryOp::Add, to, pointer, u64::from(lane) * u64::from(bytes)),
        }
        to
    }

    fn call(&mut self, id: FunctionId, ValueData { args, ty, .. }: &ValueData, to: Register) {
        let (callee, layout, caller) = (&self.module.functions[id], &self.layouts[id], self.function);
        let widened = args.iter().zip(&callee.params).find(|&(&arg, &param)| caller.ty(arg) != param);
        let calls: Vec<_> = match widened {
            Some((&arg, _)) => {
                let lanes = 0..caller.ty(arg).lanes.into();
                lanes.map(|lane| args.iter().map(|&arg| self.lane(arg, lane)).collect()).collect()
            }
            None => vec![self.lanes(args)],
        };
        let mut results = (to..).take(lane_count(*ty));
        for args in calls {
            self.moves(layout.lanes(callee, &callee.blocks[Function::ENTRY].params), args);
            self.steps.push(Step::Call { start: layout.start, link: layout.link });
            self.moves(&mut results, (layout.result..).take(lane_count(callee.result)));
        }
    }
}
