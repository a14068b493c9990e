//! Folds, numbers values, forwards memory, drops dead stores and resolves branches in one walk of the dominator tree.
//!
//! The walk alternates with [`super::simplify_cfg`] while the graph keeps shrinking. It takes any function. Afterwards
//! equal pure operations are one value wherever the first dominates the others, constants are last among symmetric
//! operands, and nothing is unused. The other passes count on that form, so this one follows each of them.
//!
//! ```text
//! a = mul x, 4    a = shl x, 2
//! b = shl x, 2    store p, a
//! store p, a      d = add a, a
//! c = load p
//! d = add c, b
//! ```

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{
    Args, BinaryOp, Block, CastOp, Dominators, Flow, Function, Op, Span, Terminator, Type, Value, ValueData,
};
use hashbrown::hash_table::{Entry, HashTable};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::known_memory::KnownMemory;
use super::{Facts, fold, simplify_cfg};
use crate::analysis::points_to::PointsTo;
use crate::analysis::{incoming, size};
use crate::edit::Aliases;

/// It keeps no account of its changes, and always says that there were some.
pub fn run(function: &mut Function, facts: Facts) -> bool {
    const ROUNDS: usize = 4;
    let mut flow = Flow::new(function);
    simplify_cfg::forward_copies(function, &flow);
    for _ in 0..ROUNDS {
        let resolved_branch = walk(function, &mut flow, facts, None);
        if !(simplify_cfg::run(function, &mut flow) | resolved_branch) {
            break;
        }
    }
    true
}

/// The same, and a load is also forwarded past stores to other buffers.
pub fn across_buffers(function: &mut Function, facts: Facts) -> bool {
    let mut flow = Flow::new(function);
    simplify_cfg::forward_copies(function, &flow);
    let points_to = facts.points_to(function, &flow);
    walk(function, &mut flow, facts, Some(&points_to));
    simplify_cfg::run(function, &mut flow);
    true
}

/// Appends instructions that are already folded and numbered.
pub struct Folder<'a> {
    pub function: &'a mut Function,
    pub facts: Facts<'a>,
    dominators: Dominators,
    /// The latest instruction that computes each expression.
    numbered: HashTable<Numbered>,
    block: Block,
    span: Span,
    /// The block's stores that a later one has made needless.
    overwritten: FxHashSet<Value>,
}

#[derive(Clone, Copy)]
struct Numbered {
    value: Value,
    home: Block,
    hash: u32,
}

/// The table takes some bits from each end.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Folder<'_> {
    /// A value for a pure operation.
    pub fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.place(op, args.into(), ty, None)
    }

    fn place(&mut self, op: Op, mut args: Args, ty: Type, existing: Option<Value>) -> Value {
        fold::order_operands(self.function, &op, &mut args);
        if let Some(simpler) = fold::simpler(self, &op, &args, ty) {
            return simpler;
        }
        // In the entry, one address or id serves the whole function, so that equal values are the same value.
        let block = if args.is_empty() { Function::ENTRY } else { self.block };
        let (hash, values) = (FxBuildHasher.hash_one((&op, &args[..], ty)) as u32, &mut self.function.values);
        let is_same = |known: &Numbered| {
            known.hash == hash
                && (&values[known.value].op, &values[known.value].args, values[known.value].ty) == (&op, &args, ty)
        };
        let entry = self.numbered.entry(widen(hash), is_same, |known| widen(known.hash));
        if let Entry::Occupied(known) = &entry
            && self.dominators.dominates(known.get().home, block)
        {
            return known.get().value;
        }
        let value = match existing {
            Some(value) => {
                values[value].args = args;
                value
            }
            None => values.push(ValueData { op, args, ty, span: self.span }),
        };
        self.function.blocks[block].instructions.push(value);
        entry.insert(Numbered { value, home: block, hash });
        value
    }

    /// Appends an instruction of the original function, or gives the value that replaces it.
    fn visit(&mut self, instruction: Value, memory: &mut KnownMemory, points_to: Option<&PointsTo>) -> Value {
        let ValueData { ref op, ref args, ty, span } = self.function.values[instruction];
        self.span = span;
        if op.is_pure() {
            return self.place(op.clone(), Args::from_slice(args), ty, Some(instruction));
        }
        fold::unmask(self.function, instruction);
        if self.function.op(instruction).is_plain_read() {
            if let Some(constant) = fold::constant_data(self, instruction) {
                return constant;
            }
            if let Some(known) = memory.find(self.function, instruction) {
                return self.emit(Op::Cast(CastOp::Bitcast), &[known], ty);
            }
        }
        if memory.holds(self.function, instruction) {
            return instruction;
        }
        self.overwritten.extend(memory.overwritten_by(self.function, instruction));
        memory.step(self.function, instruction, points_to);
        self.function.blocks[self.block].instructions.push(instruction);
        instruction
    }
}

/// Says whether a branch was resolved. Keeps `flow` up to date.
fn walk(function: &mut Function, flow: &mut Flow, facts: Facts, points_to: Option<&PointsTo>) -> bool {
    let dominators = Dominators::new(flow);
    let order = dominators.preorder.clone();
    let numbered = HashTable::with_capacity(size(function, order.iter().copied()) / 2);
    let (block, span, overwritten) = (Function::ENTRY, Span::default(), FxHashSet::default());
    let mut folder = Folder { function, facts, dominators, numbered, block, span, overwritten };
    let mut aliases = Aliases::default();
    let mut memory_on_entry = FxHashMap::<Block, KnownMemory>::default();
    // Edges that are still taken. Edges into a block are all visited before it, back edges aside.
    let mut live_edges = SecondaryMap::<Block, usize>::new();
    let mut most_changed = Resolution::Unchanged;

    for block in order {
        let function = &mut *folder.function;
        let memory = memory_on_entry.remove(&block);
        if block != Function::ENTRY && live_edges[block] == 0 {
            function.blocks[block] = Default::default();
            continue;
        }
        let is_header = flow.is_header(block);
        if !is_header && live_edges[block] == 1 {
            for (index, &param) in function.blocks[block].params.iter().enumerate() {
                if let Some((_, only)) = incoming(function, flow, block, index).next() {
                    aliases.set(param, only);
                }
            }
        }

        let mut memory = memory.filter(|_| !is_header).unwrap_or_default();
        folder.block = block;
        let instructions = &mut folder.function.blocks[block].instructions;
        for instruction in std::mem::replace(instructions, Vec::with_capacity(instructions.len())) {
            aliases.resolve_args(folder.function, instruction);
            let value = folder.visit(instruction, &mut memory, points_to);
            if value != instruction {
                aliases.set(instruction, value);
            }
        }

        if !folder.overwritten.is_empty() {
            let overwritten = std::mem::take(&mut folder.overwritten);
            folder.function.blocks[block].instructions.retain(|store| !overwritten.contains(store));
        }
        memory.keep_all_stores();

        let mut terminator = std::mem::take(&mut folder.function.blocks[block].terminator);
        terminator.map_uses(|value| aliases.resolve(value));
        most_changed = most_changed.max(resolve_branch(folder.function, &mut terminator));
        for edge in terminator.edges() {
            live_edges[edge.block] += 1;
            memory_on_entry.entry(edge.block).and_modify(|it| it.meet(&memory)).or_insert_with(|| memory.clone());
        }
        folder.function.blocks[block].terminator = terminator;
    }
    if most_changed != Resolution::Unchanged {
        *flow = Flow::new(folder.function);
    }
    most_changed == Resolution::Resolved
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Resolution {
    Unchanged,
    Swapped,
    Resolved,
}

fn resolve_branch(function: &Function, terminator: &mut Terminator) -> Resolution {
    let Terminator::Branch(condition, edges) = terminator else { return Resolution::Unchanged };
    let taken = match (function.op(*condition), function.args(*condition)) {
        (Op::Const(1), _) => 0,
        (Op::Const(_) | Op::Undef, _) => 1,
        (Op::Binary(BinaryOp::Xor), &[opposite, one]) if function.as_constant(one) == Some(1) => {
            *condition = opposite;
            edges.swap(0, 1);
            return Resolution::Swapped;
        }
        _ => return Resolution::Unchanged,
    };
    *terminator = Terminator::Jump(edges[taken].clone());
    Resolution::Resolved
}
