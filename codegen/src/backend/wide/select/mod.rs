//! Instruction selection. It goes backward, so an instruction that all its users have absorbed is never emitted.
//!
//! An integer narrower than its general register leaves anything in the other bits. A `Bool` is 0 or 1 in all of them.

mod convert;
mod float;
mod lanes;
mod masks;
mod memory;
mod operands;
mod scalar;
mod shuffle;
mod vector;

use std::cmp::Ordering;

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Block, Function, Op, Scalar, Terminator, Type, Value, ValueData};
use regalloc2::{Operand, RegClass, VReg};
use rustc_hash::FxHashMap;

use super::order::{Order, Site};
use super::program::{ARGUMENTS, BlockData, GENERAL, Inst, Kind, MASK, Program, RAX, Role, VECTOR};
use crate::backend::legalise::Legal;
use crate::error::Error;
use crate::target::{Cpu, CpuLevel};

pub fn select(legal: &Legal, cpu: Cpu) -> Result<Program, Error> {
    let function = &legal.function;
    let order = Order::new(function);
    let (facts, ends) = survey(function, &order);
    let mut selector = Selector {
        function,
        avx512: cpu.level() == CpuLevel::Avx512,
        permutes_bytes: cpu.has_avx512_extras(),
        facts,
        here: Point::default(),
        registers: SecondaryMap::with_capacity(function.values.len()),
        definitions: Vec::new(),
        insts: Vec::with_capacity(function.values.len()),
        pool: Vec::new(),
        pooled: FxHashMap::default(),
    };

    let mut blocks: Vec<BlockData> = order.sites.iter().map(|_| BlockData::default()).collect();
    for (data, &site) in blocks.iter_mut().zip(&order.sites).rev() {
        let (block, edge) = match site {
            Site::Block(block) => (block, None),
            Site::Edge(block, side) => (block, Some(&function.blocks[block].terminator.edges()[side])),
        };
        let start = selector.insts.len();
        data.is_cold = legal.cold.contains(block) || edge.is_some_and(|edge| legal.cold.contains(edge.block));
        selector.here = ends[block];
        match (edge, &function.blocks[block].terminator) {
            (Some(edge), _) | (None, Terminator::Jump(edge)) => {
                data.arguments = edge.args.iter().map(|&arg| selector.register(arg)).collect();
                selector.push(Inst::special(Kind::Jump));
                data.successors.push(regalloc2::Block::new(order.of_block[edge.block]));
            }
            (None, terminator) => {
                selector.terminator(terminator);
                for (edge, own_site) in terminator.edges().iter().zip(order.of_edge[block]) {
                    data.successors.push(regalloc2::Block::new(own_site.unwrap_or(order.of_block[edge.block])));
                }
            }
        }
        selector.insts[start..].reverse();
        if edge.is_none() {
            data.params = selector.body(block);
        }
        data.insts = start..selector.insts.len();
    }
    selector.finish(blocks)
}

/// A point in the function.
#[derive(Clone, Copy, Default)]
struct Point {
    block: u32,
    /// Counts instructions in the blocks' order.
    position: u32,
    /// Counts blocks and effects, so memory is the same throughout an epoch.
    epoch: u32,
    /// How many loops are around it.
    depth: u32,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    place: Point,
    uses: u32,
    /// The position after which its register is probably free.
    last_use: u32,
}

/// Returns each value's facts, and the place of each block's terminator.
fn survey(function: &Function, order: &Order) -> (SecondaryMap<Value, Facts>, SecondaryMap<Block, Point>) {
    let mut facts = SecondaryMap::<Value, Facts>::with_capacity(function.values.len());
    let mut ends = SecondaryMap::new();
    let note_use = |facts: &mut SecondaryMap<Value, Facts>, value: Value, place: Point| {
        let facts = &mut facts[value];
        facts.uses += 1;
        match place.depth.cmp(&facts.place.depth) {
            Ordering::Greater => facts.last_use = u32::MAX,
            // What a loop carries is seldom wanted after the loop by a trip that goes round again.
            Ordering::Less if *function.op(value) == Op::Param => {}
            _ => facts.last_use = place.position,
        }
    };
    let mut place = Point::default();
    for block in order.blocks() {
        let (data, depth) = (&function.blocks[block], order.depths[block]);
        place = Point { block: place.block + 1, position: place.position + 1, epoch: place.epoch + 1, depth };
        for &value in data.params.iter().chain(&data.instructions) {
            facts[value].place = place;
            function.args(value).iter().for_each(|&arg| note_use(&mut facts, arg, place));
            place.position += 1;
            place.epoch += u32::from(function.op(value).has_effect());
        }
        data.terminator.uses().for_each(|arg| note_use(&mut facts, arg, place));
        ends[block] = place;
    }
    (facts, ends)
}

struct Selector<'a> {
    function: &'a Function,
    avx512: bool,
    permutes_bytes: bool,
    facts: SecondaryMap<Value, Facts>,
    /// Where the instructions now being made will stand.
    here: Point,
    /// The register under which later instructions have asked for a value.
    registers: SecondaryMap<Value, Option<VReg>>,
    /// For each virtual register, the one that turned out to hold its value, if that is another.
    definitions: Vec<Option<VReg>>,
    /// Last first, but for those of the IR instruction in hand.
    insts: Vec<Inst>,
    pool: Vec<u8>,
    pooled: FxHashMap<Vec<u8>, i32>,
}

fn class_of(ty: Type) -> RegClass {
    match ty.scalar {
        Scalar::Bool if ty.is_vector() => MASK,
        _ if ty.is_vector() || ty.scalar.is_float() => VECTOR,
        _ => GENERAL,
    }
}

/// The size of the instructions that work on a type.
fn size_of(ty: Type) -> u32 {
    ty.bytes().max(if class_of(ty) == GENERAL { 4 } else { 16 })
}

impl<'a> Selector<'a> {
    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    fn parts(&self, value: Value) -> (&'a Op, &'a [Value]) {
        (self.function.op(value), self.function.args(value))
    }

    /// Selects a block's instructions, and returns its parameters.
    fn body(&mut self, block: Block) -> Vec<VReg> {
        let data = &self.function.blocks[block];
        for &value in data.instructions.iter().rev() {
            if self.registers[value].is_none() && !self.function.op(value).has_effect() {
                continue;
            }
            let start = self.insts.len();
            self.here = self.facts[value].place;
            if let (Some(result), Some(asked)) = (self.instruction(value), self.registers[value]) {
                self.definitions[asked.vreg()] = Some(result);
            }
            self.insts[start..].iter_mut().for_each(|inst| inst.origin = value.into());
            self.insts[start..].reverse();
        }
        let params: Vec<VReg> = data.params.iter().map(|&param| self.register(param)).collect();
        if block != Function::ENTRY {
            return params;
        }
        let define = |entry: Inst, (param, number)| entry.writes_fixed(param, number);
        self.push(params.into_iter().zip(ARGUMENTS).fold(Inst::special(Kind::Entry), define));
        Vec::new()
    }

    fn terminator(&mut self, terminator: &Terminator) {
        let inst = match *terminator {
            Terminator::Branch(condition, _) => Inst::special(Kind::Branch(self.flags(condition))),
            Terminator::Return(Some(value)) => Inst::special(Kind::Return).reads_fixed(self.register(value), RAX),
            _ => Inst::special(Kind::Return),
        };
        self.push(inst);
    }

    /// Emits an instruction here, and returns the register with its result.
    fn instruction(&mut self, value: Value) -> Option<VReg> {
        let function = self.function;
        let ValueData { op, args, ty, .. } = &function.values[value];
        Some(match (op, &args[..]) {
            _ if !op.is_pure() => return self.access(value),
            _ if class_of(*ty) == MASK => self.mask(value),
            (&Op::Cast(op), &[x]) => self.cast(op, x, *ty),
            (Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_), _) => self.move_lanes(value),
            (Op::Shuffle(lanes), &[x, y]) => self.shuffle(lanes, [x, y], *ty),
            (Op::Permute, &[indices, ref table @ ..]) => self.permute_by(indices, table),
            _ if class_of(*ty) == GENERAL => self.scalar(value),
            (Op::Select, &[condition, x, y]) => self.blend(condition, x, y),
            _ if self.ty(args[0]).scalar.is_float() => self.float(value),
            _ => self.vector(value),
        })
    }

    fn push(&mut self, inst: Inst) {
        self.insts.push(inst);
    }

    /// Past the allocator's limit it repeats one register, and `finish` fails.
    fn fresh(&mut self, class: RegClass) -> VReg {
        self.definitions.push(None);
        VReg::new((self.definitions.len() - 1).min(VReg::MAX - 1), class)
    }

    /// Emits an instruction whose result goes to a new register.
    fn define(&mut self, class: RegClass, role: Role, mut inst: Inst) -> VReg {
        let result = self.fresh(class);
        inst.operands.insert(0, Operand::reg_def(result));
        inst.roles.insert(0, role);
        self.push(inst);
        result
    }

    /// Emits an instruction that overwrites an operand.
    fn update(&mut self, role: Role, old: VReg, mut inst: Inst) -> VReg {
        let result = self.fresh(old.class());
        inst.operands.insert_from_slice(0, &[Operand::reg_reuse_def(result, 1), Operand::reg_use(old)]);
        inst.roles.insert_from_slice(0, &[role, Role::Implicit]);
        self.push(inst);
        result
    }

    fn finish(self, mut blocks: Vec<BlockData>) -> Result<Program, Error> {
        let Self { function, definitions, mut insts, pool, .. } = self;
        if definitions.len() >= VReg::MAX {
            return Err(Error::TooLarge);
        }
        let resolve = |mut register: VReg| {
            while let Some(definition) = definitions[register.vreg()] {
                register = definition;
            }
            register
        };
        insts.reverse();
        for operand in insts.iter_mut().flat_map(|inst| &mut inst.operands) {
            *operand = Operand::new(resolve(operand.vreg()), operand.constraint(), operand.kind(), operand.pos());
        }
        for number in 0..blocks.len() {
            let block = &mut blocks[number];
            block.insts = insts.len() - block.insts.end..insts.len() - block.insts.start;
            block.arguments.iter_mut().for_each(|argument| *argument = resolve(*argument));
            for successor in block.successors.clone() {
                blocks[successor.index()].predecessors.push(regalloc2::Block::new(number));
            }
        }
        let sizes = insts.iter().map(|inst| inst.size).chain(function.values.values().map(|data| data.ty.bytes()));
        let (register_count, vector_bytes) = (definitions.len(), sizes.fold(16, u32::max));
        Ok(Program { insts, blocks, register_count, vector_bytes, slots: function.slots.clone(), pool })
    }
}
