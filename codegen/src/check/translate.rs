//! Copies one function, instruction by instruction, with the checks that each needs.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{
    Args, BinaryOp, Block, Builder, CastOp, Edge, Flow, Function, Kernel, Module, Note, Op, Span, Terminator, Type,
    Value, ValueData,
};
use rustc_hash::FxHashMap;

use super::calls::Origin;
use super::lookup::may_be_address;
use super::monitor::Hook;
use super::plan::{Body, Plan};
use super::poison::{Suspects, find_suspects, poison_type};
use super::probe::{CONTEXT, Probe};
use super::site::{Purpose, SiteKind, Sites};
use super::trips::Trips;
use crate::analysis::lanes::{self, UsedLanes};
use crate::analysis::trace::{Sources, origins};

/// Odd, and larger than any instruction's number.
pub const PATH_FACTOR: i64 = 0x1_0000_000f;

/// A value of the copy. Its poison has the bits set that were never written, and is zero if that is not checked.
#[derive(Clone, Copy)]
pub struct Tracked {
    pub value: Value,
    pub poison: Value,
}

pub struct Translator<'a> {
    pub probe: Probe<'a>,
    pub body: &'a Body,
    pub source: &'a Function,
    /// A hash of the calls that have led here, which tells apart the uses of a function with a barrier.
    pub path: Value,
    pub trips: Option<Trips>,
    /// The source's block that is being copied.
    pub block: Block,
    pub is_kernel: bool,
    pub notes: FxHashMap<Value, Note>,
    pub origins: Sources,
    /// Each pointer's distance from its origin, where that is a sum in plain sight.
    pub distances: SecondaryMap<Value, Option<Value>>,
    /// What the caller knows that each pointer parameter is derived from.
    pub anchors: FxHashMap<Value, Value>,
    pub suspects: Suspects<'a>,
    pub used_lanes: UsedLanes,
    values: SecondaryMap<Value, Option<Tracked>>,
    blocks: FxHashMap<Block, Block>,
}

/// The copy takes the original's parameters, then their poison if there is any, then unless it is the kernel the
/// anchors of those that may be addresses, then the [`CONTEXT`].
pub fn function(body: &Body, module: &Module, kernel: &Kernel, plan: &Plan, sites: &mut Sites) -> Function {
    let (source, flow) = (&body.source, Flow::new(&body.source));
    let poisons = source.params.iter().filter(|_| plan.probes.unwritten).map(|&ty| poison_type(ty));
    let is_kernel = body.original == kernel.function;
    let anchored = source.blocks[Function::ENTRY].params.iter().copied();
    let anchored = Vec::from_iter(anchored.filter(|&param| !is_kernel && has_anchor(source.ty(param))));
    let words = anchored.iter().map(|_| Type::I64);
    let params: Vec<Type> = source.params.iter().copied().chain(poisons).chain(words).chain(CONTEXT).collect();
    let first_hidden = params.len() - CONTEXT.len();
    let mut copy = module.functions[body.copy].clone();
    (copy.params, copy.inlining, copy.span) = (params, source.inlining, source.span);

    let counts_trips = plan.probes.convergence && plan.with_barriers.contains(body.original);
    let trips = counts_trips.then(|| Trips::new(source, &mut copy, &plan.with_barriers));
    let builder = Builder::define(&mut copy);
    let [watch, table, frame, caller, path] = std::array::from_fn(|index| builder.param(first_hidden + index));
    let anchors = (first_hidden - anchored.len()..first_hidden).map(|index| builder.param(index));
    let anchors = anchored.into_iter().zip(anchors).collect();
    let origin = Origin { function: body.original, instruction: None };
    let mut translator = Translator {
        probe: Probe { builder, plan, sites, watch, table, frame, caller, origin },
        body,
        source,
        path,
        trips,
        block: Function::ENTRY,
        is_kernel,
        notes: source.notes.instructions.iter().copied().collect(),
        origins: origins(source, &flow),
        distances: SecondaryMap::new(),
        anchors,
        suspects: find_suspects(source, &flow, &body.unset),
        used_lanes: lanes::find_used(source, &flow),
        values: SecondaryMap::new(),
        blocks: FxHashMap::default(),
    };
    flow.order.iter().for_each(|&block| translator.declare(block));
    translator.forget_frame();
    let loops: FxHashMap<Block, Span> = source.notes.loops.iter().copied().collect();
    for &block in &flow.order {
        let data = &source.blocks[block];
        translator.probe.switch_to(translator.blocks[&block]);
        translator.block = block;
        translator.count_trip();
        if flow.predecessors(block).iter().any(|&from| flow.position(from) >= flow.position(block)) {
            let first = data.instructions.iter().map(|&value| source.values[value].span).find(|span| span.line > 0);
            translator.probe.span = loops.get(&block).copied().or(first).unwrap_or(source.span);
            translator.probe.origin.instruction = None;
            translator.probe.poll(SiteKind::Loop);
        }
        data.instructions.iter().for_each(|&instruction| translator.instruction(instruction));
        translator.reset_trips();
        translator.cover(&data.terminator);
        translator.terminator(&data.terminator);
    }
    copy
}

fn has_anchor(ty: Type) -> bool {
    ty.space().is_some_and(may_be_address)
}

impl Translator<'_> {
    pub fn tracks_poison(&self) -> bool {
        self.probe.plan.probes.unwritten
    }

    /// The copy of one of the source's values.
    pub fn get(&mut self, original: Value) -> Tracked {
        let ValueData { ref op, ty, .. } = self.source.values[original];
        let (bits, poison) = match *op {
            Op::Const(bits) => (bits, 0),
            Op::Undef => (0, if self.tracks_poison() { u64::MAX } else { 0 }),
            _ => return self.values[original].expect("a definition comes before its uses"),
        };
        Tracked { value: self.probe.constant(ty, bits), poison: self.probe.constant(poison_type(ty), poison) }
    }

    pub fn is_translated(&self, original: Value) -> bool {
        self.values[original].is_some()
    }

    pub fn clean(&mut self, value: Value) -> Tracked {
        let ty = poison_type(self.probe.ty(value));
        Tracked { value, poison: self.probe.constant(if ty == Type::VOID { Type::BOOL } else { ty }, 0) }
    }

    fn declare(&mut self, block: Block) {
        let params = &self.source.blocks[block].params;
        let copy = if block == Function::ENTRY {
            block
        } else {
            self.add_join(params.iter().map(|&param| self.source.ty(param)))
        };
        self.probe.function.blocks[copy].unroll = self.source.blocks[block].unroll;
        self.blocks.insert(block, copy);
        for (index, &param) in params.iter().enumerate() {
            self.values[param] = Some(self.joined(copy, index, params.len()));
        }
    }

    /// A block with parameters of these types, and then for their poison.
    pub fn add_join(&mut self, types: impl Iterator<Item = Type> + Clone) -> Block {
        let (block, tracks_poison) = (self.probe.add_block(), self.tracks_poison());
        for ty in types.clone().chain(types.filter(|_| tracks_poison).map(poison_type)) {
            self.probe.function.add_param(block, ty);
        }
        block
    }

    /// One of the `count` values that such a block receives.
    pub fn joined(&mut self, block: Block, index: usize, count: usize) -> Tracked {
        let params = &self.probe.function.blocks[block].params;
        match self.tracks_poison() {
            true => Tracked { value: params[index], poison: params[count + index] },
            false => self.clean(params[index]),
        }
    }

    /// What such a block or a rewritten function is given.
    pub fn flatten(&self, values: &[Tracked]) -> Args {
        let poisons = values.iter().filter(|_| self.tracks_poison()).map(|tracked| tracked.poison);
        values.iter().map(|tracked| tracked.value).chain(poisons).collect()
    }

    /// Gives what follows the place of one of the source's values, if that has one.
    fn move_to(&mut self, original: Value) {
        let span = self.source.values[original].span;
        if span.line > 0 {
            self.probe.span = span;
            self.probe.origin.instruction = Some(original);
        }
    }

    fn instruction(&mut self, instruction: Value) {
        let source = self.source;
        let ValueData { ref op, ref args, ty, .. } = source.values[instruction];
        self.move_to(instruction);
        self.values[instruction] = match *op {
            Op::SlotAddress(_) | Op::GlobalAddress(_) => {
                let object = self.fixed_object(instruction).expect("each variable is an object");
                let pointer = self.probe.builder.constant(ty, self.probe.plan.pointer_to(object));
                Some(self.clean(pointer))
            }
            Op::Load { .. } => Some(self.load(instruction)),
            Op::Atomic(..) | Op::CompareExchange => Some(self.atomic(instruction)),
            Op::Store { .. } => return self.store(instruction),
            Op::Copy { bytes } => return self.transfer(args[0], Some(args[1]), bytes),
            Op::Zero { bytes } => return self.transfer(args[0], None, bytes),
            Op::Barrier => return self.barrier(instruction),
            Op::SubGroup(op) => Some(self.sub_group(instruction, op)),
            Op::PointsInto(space) => {
                let pointer = self.require(args[0], Purpose::Condition);
                let verdict = self.probe.points_into(pointer, space);
                Some(self.clean(verdict))
            }
            Op::Host(ferrocl_ir::HostCall::Printf) => Some(self.print(args)),
            Op::Host(ferrocl_ir::HostCall::Enqueue) => Some(self.serve(args)),
            Op::Extract(_) if self.converges_at(instruction, Note::StartsCopy) => Some(self.start_copy(args[0])),
            Op::Build if self.converges_at(instruction, Note::AwaitsCopies) => return self.await_copies(args),
            Op::Call(callee) if let Some(&copy) = self.probe.plan.copies.get(&callee) => {
                let arguments: Vec<Tracked> = args.iter().map(|&arg| self.get(arg)).collect();
                Some(self.call(instruction, Op::Call(copy), &arguments, ty))
            }
            Op::Call(_) if let Some(&Note::Texel { kind, access }) = self.notes.get(&instruction) => {
                Some(self.texel(instruction, kind, access))
            }
            _ => Some(self.operation(instruction)),
        };
    }

    fn converges_at(&self, instruction: Value, note: Note) -> bool {
        self.probe.plan.probes.convergence && self.notes.get(&instruction) == Some(&note)
    }

    /// An instruction that is copied as it is.
    fn operation(&mut self, instruction: Value) -> Tracked {
        let source = self.source;
        let ValueData { ref op, ref args, ty, .. } = source.values[instruction];
        let operands: Vec<Tracked> = args.iter().map(|&arg| self.get(arg)).collect();
        match (op, self.notes.get(&instruction).copied()) {
            (Op::PtrAdd, _) => self.extend_distance(instruction, operands[1].value),
            (Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem), _) => {
                self.probe.check_divisor(operands[1].value);
            }
            (&Op::Cast(cast @ (CastOp::FloatToSigned | CastOp::FloatToUnsigned)), None) => {
                self.probe.check_conversion(operands[0].value, ty.scalar.bits(), cast == CastOp::FloatToSigned);
            }
            _ => {}
        }
        let values: Args = operands.iter().map(|operand| operand.value).collect();
        let value = self.probe.emit(op.clone(), &values, ty);
        if ty == Type::VOID || operands.iter().all(|operand| self.probe.is_clean(operand.poison)) {
            return self.clean(value);
        }
        Tracked { value, poison: self.probe.propagate(op, &operands, poison_type(ty)) }
    }

    fn call(&mut self, instruction: Value, op: Op, arguments: &[Tracked], ty: Type) -> Tracked {
        let (mut operands, source) = (self.flatten(arguments), self.source);
        let pointers = source.args(instruction).iter().filter(|&&argument| has_anchor(source.ty(argument)));
        operands.extend(pointers.map(|&pointer| self.anchor(pointer)));
        let path = self.path_here();
        let path = self.probe.binary_with(BinaryOp::Mul, path, PATH_FACTOR);
        let path = self.probe.binary_with(BinaryOp::Add, path, i64::from(instruction.as_u32()) + 1);
        let increment = self.probe.plan.contexts.increment(self.body.original, instruction);
        let caller = self.probe.builder.binary_with(BinaryOp::Add, self.probe.caller, increment as i64);
        operands.extend([self.probe.watch, self.probe.table, self.probe.frame, caller, path]);
        let value = self.probe.emit(op, &operands, ty);
        self.probe.return_if_stopped();
        if ty == Type::VOID || !self.tracks_poison() {
            return self.clean(value);
        }
        Tracked {
            value,
            poison: crate::edit::memory::load_any(&mut self.probe.builder, poison_type(ty), self.probe.frame),
        }
    }

    fn edge(&mut self, edge: &Edge) -> Edge {
        let arguments: Vec<Tracked> = edge.args.iter().map(|&arg| self.get(arg)).collect();
        Edge { block: self.blocks[&edge.block], args: self.flatten(&arguments) }
    }

    fn cover(&mut self, terminator: &Terminator) {
        if !self.probe.plan.probes.coverage || self.source.span.line == 0 {
            return;
        }
        let [first, second] = [0, 1].map(|edge| self.probe.word(edge));
        let edge = match *terminator {
            Terminator::Branch(condition, _) => {
                let condition = self.get(condition).value;
                self.probe.select(condition, first, second)
            }
            _ => first,
        };
        let site = self.probe.site(SiteKind::Block(self.block));
        self.probe.notify(Hook::LeaveBlock, &[site, edge]);
    }

    fn terminator(&mut self, terminator: &Terminator) {
        let copy = match terminator {
            Terminator::Open => Terminator::Open,
            Terminator::Jump(edge) => Terminator::Jump(self.edge(edge)),
            Terminator::Branch(condition, edges) => {
                self.move_to(*condition);
                let condition = self.require(*condition, Purpose::Condition);
                Terminator::Branch(condition, edges.each_ref().map(|edge| self.edge(edge)))
            }
            Terminator::Return(result) => Terminator::Return(result.map(|result| {
                let Tracked { value, poison } = self.get(result);
                if self.tracks_poison() {
                    crate::edit::memory::store_any(&mut self.probe.builder, self.probe.frame, poison);
                }
                value
            })),
        };
        let block = self.probe.block;
        self.probe.function.blocks[block].terminator = copy;
    }

    /// What earlier calls left in this function's part of the frame does not count as written.
    fn forget_frame(&mut self) {
        let part = self.body.frame.clone();
        if self.tracks_poison() && !part.is_empty() {
            let marks = self.probe.in_frame(self.probe.plan.frame_bytes + part.start);
            self.probe.emit(Op::Zero { bytes: part.end - part.start }, &[marks], Type::VOID);
        }
    }
}
