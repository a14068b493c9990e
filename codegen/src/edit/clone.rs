//! Copies blocks from one function into another.

use ferrocl_ir::{Args, Block, Builder, Edge, Flow, Function, Op, Slot, Terminator, Type, Value, ValueData};
use rustc_hash::FxHashMap;

pub struct Cloner<'s> {
    source: &'s Function,
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
    /// The target's own slots, unless it shares those of the source.
    slots: Option<FxHashMap<Slot, Slot>>,
}

impl<'s> Cloner<'s> {
    /// For a target that has the source's values, blocks and slots: what is not copied is shared.
    pub fn within(source: &'s Function) -> Self {
        Self { source, values: FxHashMap::default(), blocks: FxHashMap::default(), slots: None }
    }

    /// For an unrelated target, which gets a slot of its own for each that the copies use.
    pub fn across(source: &'s Function) -> Self {
        Self { slots: Some(FxHashMap::default()), ..Self::within(source) }
    }

    /// The copy of a block, or the block itself if it was not copied.
    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    /// Makes the copies use another value in place of one that is not copied.
    pub fn substitute(&mut self, value: Value, stand_in: Value) {
        self.values.insert(value, stand_in);
    }

    pub fn slot(&mut self, target: &mut Function, slot: Slot) -> Slot {
        let Some(slots) = &mut self.slots else { return slot };
        *slots.entry(slot).or_insert_with(|| target.slots.push(self.source.slots[slot]))
    }

    /// The source's slots that have a copy so far.
    pub fn copied_slots(&self) -> impl Iterator<Item = Slot> + '_ {
        self.slots.iter().flat_map(|slots| slots.keys().copied())
    }

    pub fn op(&mut self, target: &mut Function, op: &Op) -> Op {
        match *op {
            Op::SlotAddress(slot) => Op::SlotAddress(self.slot(target, slot)),
            _ => op.clone(),
        }
    }

    pub fn value(&self, target: &mut Function, value: Value) -> Value {
        let data = &self.source.values[value];
        match data.op {
            Op::Const(bits) => target.constant(data.ty, bits),
            Op::Undef => target.undef(data.ty),
            _ => self.values.get(&value).copied().unwrap_or(value),
        }
    }

    /// Copies blocks that are listed with definitions before their uses.
    pub fn copy(&mut self, target: &mut Function, blocks: &[Block]) {
        let count =
            blocks.iter().map(|&block| &self.source.blocks[block]).map(|it| it.params.len() + it.instructions.len());
        self.values.reserve(count.sum());
        for &block in blocks {
            self.blocks.insert(block, target.add_block());
        }
        for &block in blocks {
            let (data, copy) = (&self.source.blocks[block], self.block(block));
            for &param in &data.params {
                self.values.insert(param, target.add_param(copy, self.source.ty(param)));
            }
            for &instruction in &data.instructions {
                let ValueData { op, args, ty, span } = &self.source.values[instruction];
                let op = self.op(target, op);
                let args = args.iter().map(|&arg| self.value(target, arg)).collect();
                let value = target.values.push(ValueData { op, args, ty: *ty, span: *span });
                target.blocks[copy].instructions.push(value);
                self.values.insert(instruction, value);
            }
            let mut terminator = data.terminator.clone();
            terminator.map_uses(|value| self.value(target, value));
            for edge in terminator.edges_mut() {
                edge.block = self.block(edge.block);
            }
            target.blocks[copy].terminator = terminator;
            target.blocks[copy].unroll = data.unroll;
        }
    }
}

/// Builds a function's body in place of a call to it, and gives its result.
pub fn splice(builder: &mut Builder, callee: &Function, args: &[Value]) -> Option<Value> {
    let (blocks, first_value) = (Flow::new(callee).order, builder.function.values.len());
    let mut cloner = Cloner::across(callee);
    cloner.copy(builder.function, &blocks);
    builder.jump(Edge::new(cloner.block(Function::ENTRY), args));

    // Library code has no place in the user's source but that of its call.
    for data in builder.function.values.values_mut().skip(first_value).filter(|data| data.span.line == 0) {
        data.span = builder.span;
    }

    let after = builder.add_block();
    for block in blocks {
        let terminator = &mut builder.function.blocks[cloner.block(block)].terminator;
        if let Terminator::Return(result) = *terminator {
            *terminator = Terminator::Jump(Edge { block: after, args: Args::from_iter(result) });
        }
    }
    builder.switch_to(after);
    (callee.result != Type::VOID).then(|| builder.function.add_param(after, callee.result))
}

/// Renumbers a function without the values and blocks that earlier passes left behind.
pub fn compact(function: &mut Function) {
    let mut fresh = Function::declare(function.name.clone(), function.params.clone(), function.result);
    (fresh.inlining, fresh.span) = (function.inlining, function.span);
    Cloner::across(function).copy(&mut fresh, &Flow::new(function).order);
    *function = fresh;
}
