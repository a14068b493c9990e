//! What a kernel and the functions that it calls use, found without compiling them.

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{
    BinaryOp, Block, CastOp, Flow, Function, FunctionId, GlobalId, Kernel, Module, Op, Query, Space, Type, Value,
};

use crate::abi::Footprint;
use crate::error::Error;

/// The most instructions that a kernel may have once all that must be inlined is.
const INLINED_SIZE_LIMIT: u64 = 2_000_000;

/// A function with more private memory is inlined, which moves that memory from the stack to the arena.
const MAX_FRAME_BYTES: u64 = 16 * 1024;

impl Footprint {
    /// The module is linked.
    pub fn of(module: &Module, kernel: &Kernel) -> Result<Self, Error> {
        let graph = CallGraph::new(module, kernel)?;
        let mut footprint = graph.nodes[kernel.function].footprint;
        let locals = graph
            .globals
            .iter()
            .map(|&id| &module.globals[id])
            .filter(|global| global.space == Space::Local && !global.is_scratch());
        footprint.local_bytes = locals.fold(0, |total, global| total.saturating_add(global.bytes));
        footprint.observes_groups |= has_local_argument(&module.functions[kernel.function]);
        let params = || module.functions[kernel.function].params.iter().zip(0..u64::BITS);
        [footprint.long_parameters, footprint.int_parameters] =
            [Type::I64, Type::I32].map(|wanted| params().map(|(&ty, index)| u64::from(ty == wanted) << index).sum());
        Ok(footprint)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Node {
    pub footprint: Footprint,
    /// It cannot be compiled apart from the kernel.
    pub must_inline: bool,
    pub call_sites: u32,
    /// Its instructions, with those of the callees that must be inlined.
    least_instructions: u64,
}

pub struct CallGraph {
    /// Callees before their callers, and so the kernel last.
    pub order: Vec<FunctionId>,
    pub nodes: SecondaryMap<FunctionId, Node>,
    /// The globals that these functions use, directly or through other globals.
    pub globals: BTreeSet<GlobalId>,
    /// The functions that touch only private and constant memory, as those of the math library do.
    pub self_contained: EntitySet<FunctionId>,
}

impl CallGraph {
    pub fn new(module: &Module, kernel: &Kernel) -> Result<Self, Error> {
        let order = module.callees_first([kernel.function])?;
        let (nodes, self_contained) = (SecondaryMap::new(), self_contained(module, &order));
        let mut graph = Self { order: Vec::new(), nodes, globals: BTreeSet::new(), self_contained };
        let asks =
            |function: &Function| function.instructions().any(|it| *function.op(it) == Op::PointsInto(Space::Private));
        let tells_private = order.iter().any(|&id| asks(&module.functions[id]));
        for &id in &order {
            graph.nodes[id] = graph.visit(module, &module.functions[id], tells_private);
        }
        graph.order = order;
        add_targets(module, &mut graph.globals);
        match graph.nodes[kernel.function].least_instructions {
            ..=INLINED_SIZE_LIMIT => Ok(graph),
            instructions => {
                Err(Error::InlinedSize { kernel: kernel.name.clone(), instructions, limit: INLINED_SIZE_LIMIT })
            }
        }
    }

    pub fn kernel(&self) -> FunctionId {
        *self.order.last().expect("a kernel has a function")
    }

    /// How many copies of each function there would be if every call were inlined.
    pub fn copies(&self, module: &Module) -> SecondaryMap<FunctionId, usize> {
        let mut copies = SecondaryMap::<FunctionId, usize>::new();
        copies[self.kernel()] = 1;
        for &id in self.order.iter().rev() {
            let function = &module.functions[id];
            for call in function.instructions() {
                let Op::Call(callee) = *function.op(call) else { continue };
                let lanes = function.ty(call).lanes / module.functions[callee].result.lanes;
                copies[callee] = copies[callee].saturating_add(copies[id].saturating_mul(lanes.into()));
            }
        }
        copies
    }

    /// A kernel that `tells_private` memory by its address needs all that generic pointers reach to be in the arena.
    fn visit(&mut self, module: &Module, function: &Function, tells_private: bool) -> Node {
        let flow = Flow::new(function);
        let frame_bytes = function.slots.values().fold(0u64, |total, slot| total.saturating_add(slot.bytes));
        let own = crate::analysis::size(function, flow.order.iter().copied()) as u64;
        let is_large = |slot: &ferrocl_ir::SlotData| slot.bytes > 256;
        let array_bytes = function.slots.values().filter(|slot| is_large(slot)).map(|slot| slot.bytes);
        let must_inline = array_bytes.fold(0, u64::saturating_add) > MAX_FRAME_BYTES;
        let mut node = Node { must_inline, least_instructions: own, ..Node::default() };
        let space_of = |value| function.ty(function.args(value)[0]).space();
        let may_be_local = |value| space_of(value).is_some_and(|space| space.includes(Space::Local));
        let this = &mut node.footprint;
        (this.private_bytes, this.instructions) = (frame_bytes, own);
        for (&block, depth) in flow.order.iter().zip(loop_depths(function, &flow)) {
            let data = &function.blocks[block];
            this.loop_depth = this.loop_depth.max(depth);
            for &instruction in &data.instructions {
                this.observes_groups |= observes_groups(module, function.op(instruction));
                this.follows_stored_pointers |= takes_stored_pointer(function, instruction);
                match *function.op(instruction) {
                    Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem) => {
                        this.divides = true
                    }
                    Op::Barrier => this.has_barriers = true,
                    Op::Host(ferrocl_ir::HostCall::Enqueue) => (this.calls_host, this.enqueues) = (true, true),
                    Op::Host(_) => this.calls_host = true,
                    Op::Atomic(..) | Op::CompareExchange => this.synchronises = true,
                    Op::Load { volatile: true } => {
                        this.synchronises |= space_of(instruction) != Some(Space::Private);
                        this.loads_volatile_local |= may_be_local(instruction);
                    }
                    Op::Store { volatile: true } if may_be_local(instruction) => {
                        (this.stores_volatile_local, node.must_inline) = (true, true);
                    }
                    Op::SubGroup(_) => this.uses_sub_groups = true,
                    Op::WorkItem(query, _) if query.is_about_sub_groups() => this.uses_sub_groups = true,
                    Op::PointsInto(_) => node.must_inline = true,
                    Op::Cast(CastOp::Bitcast) if tells_private => {
                        node.must_inline |= space_of(instruction) == Some(Space::Private);
                    }
                    Op::WorkItem(Query::GlobalSize, _) => (this.asks_global_size, node.must_inline) = (true, true),
                    Op::WorkItem(..) => node.must_inline = true,
                    Op::GlobalAddress(global) => _ = self.globals.insert(global),
                    Op::Call(callee) => {
                        let lanes = function.ty(instruction).lanes / module.functions[callee].result.lanes;
                        let callee = &mut self.nodes[callee];
                        callee.call_sites = callee.call_sites.saturating_add(lanes.into());
                        this.add_call(&callee.footprint, lanes, frame_bytes, depth);
                        if callee.must_inline {
                            node.must_inline = true;
                            node.least_instructions = node.least_instructions.saturating_add(callee.least_instructions);
                        }
                    }
                    _ => {}
                }
            }
        }
        node.must_inline |= this.observes_groups || this.calls_host || this.synchronises;
        node
    }
}

impl Footprint {
    fn add_call(&mut self, callee: &Self, times: u16, frame_bytes: u64, loop_depth: u32) {
        self.private_bytes = self.private_bytes.max(frame_bytes.saturating_add(callee.private_bytes));
        self.instructions = self.instructions.saturating_add(callee.instructions.saturating_mul(times.into()));
        self.loop_depth = self.loop_depth.max(loop_depth.saturating_add(callee.loop_depth));
        self.has_barriers |= callee.has_barriers;
        self.uses_sub_groups |= callee.uses_sub_groups;
        self.asks_global_size |= callee.asks_global_size;
        self.divides |= callee.divides;
        self.calls_host |= callee.calls_host;
        self.enqueues |= callee.enqueues;
        self.synchronises |= callee.synchronises;
        self.loads_volatile_local |= callee.loads_volatile_local;
        self.stores_volatile_local |= callee.stores_volatile_local;
        self.observes_groups |= callee.observes_groups;
        self.follows_stored_pointers |= callee.follows_stored_pointers;
    }
}

/// Whether an operation's result may depend on how the range is cut into work-groups.
pub fn observes_groups(module: &Module, op: &Op) -> bool {
    use Query::*;
    match *op {
        Op::Barrier | Op::SubGroup(_) => true,
        Op::WorkItem(LocalId | LocalSize | EnqueuedLocalSize | GroupId | NumGroups, _) => true,
        Op::WorkItem(query, _) => query.is_about_sub_groups(),
        Op::GlobalAddress(global) => module.globals[global].space == Space::Local,
        _ => false,
    }
}

/// Whether an instruction makes a pointer to shared memory of an integer, or loads one from more than a variable.
fn takes_stored_pointer(function: &Function, instruction: Value) -> bool {
    let is_variable = |address| match *function.op(address) {
        Op::SlotAddress(slot) => function.slots[slot].bytes == size_of::<u64>() as u64,
        _ => false,
    };
    matches!(function.ty(instruction).space(), Some(Space::Global | Space::Constant | Space::Generic))
        && match (function.op(instruction), function.args(instruction)) {
            (Op::Load { .. }, &[address]) => !is_variable(address),
            (Op::Cast(CastOp::Bitcast), &[operand]) => !function.ty(operand).scalar.is_pointer(),
            _ => false,
        }
}

pub fn has_local_argument(kernel: &Function) -> bool {
    kernel.params.iter().any(|ty| ty.space() == Some(Space::Local))
}

fn self_contained(module: &Module, callees_first: &[FunctionId]) -> EntitySet<FunctionId> {
    let mut found = EntitySet::new();
    for &id in callees_first {
        let function = &module.functions[id];
        let is_own = |&pointer: &Value| matches!(function.ty(pointer).space(), Some(Space::Private | Space::Constant));
        let keeps_to_itself = |instruction| match (function.op(instruction), function.args(instruction)) {
            (&Op::Call(callee), _) => found.contains(callee),
            (Op::Load { .. } | Op::Store { .. } | Op::Zero { .. }, [pointer, ..]) => is_own(pointer),
            (Op::Copy { .. }, pointers) => pointers.iter().all(is_own),
            (op, _) => op.is_pure(),
        };
        if function.instructions().all(keeps_to_itself) {
            found.insert(id);
        }
    }
    found
}

/// For each block in order, how many loops have begun before it and not ended. Control flow may still be irreducible.
fn loop_depths(function: &Function, flow: &Flow) -> Vec<u32> {
    let (mut is_open, mut depth) = (EntitySet::new(), 0);
    let depth_of = |&block: &Block| {
        let targets = function.blocks[block].terminator.edges().iter().map(|edge| edge.block);
        let headers = targets.filter(|&target| flow.position(target) <= flow.position(block));
        let inside = depth + headers.filter(|&header| is_open.insert(header)).count() as u32;
        depth = inside - u32::from(is_open.contains(block));
        inside
    };
    let mut depths = Vec::from_iter(flow.order.iter().rev().map(depth_of));
    depths.reverse();
    depths
}

/// Adds the globals that these point to, directly or through others.
fn add_targets(module: &Module, globals: &mut BTreeSet<GlobalId>) {
    let mut pending: Vec<GlobalId> = globals.iter().copied().collect();
    while let Some(global) = pending.pop() {
        let targets = module.globals[global].relocations.iter().map(|relocation| relocation.target);
        pending.extend(targets.filter(|&target| globals.insert(target)));
    }
}
