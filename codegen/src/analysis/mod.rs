//! Questions about a function. Nothing here changes one.

pub mod alias;
pub mod bounds;
pub mod call_graph;
pub mod contested;
pub mod fixpoint;
pub mod flat_ids;
pub mod induction;
pub mod lanes;
pub mod liveness;
pub mod loops;
pub mod merges;
pub mod points_to;
pub mod powers;
pub mod slots;
pub mod spin;
pub mod stretches;
pub mod totals;
pub mod trace;
pub mod trips;

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{BinaryOp, Block, CastOp, Condition, Flow, Function, Op, Value};
use rustc_hash::FxHashSet;

/// The block that defines each value. Constants count as defined in the entry.
pub fn homes(function: &Function, flow: &Flow) -> SecondaryMap<Value, Block> {
    let mut homes = SecondaryMap::with_default(Function::ENTRY);
    homes.resize(function.values.len());
    for &block in &flow.order {
        for value in definitions(function, block) {
            homes[value] = block;
        }
    }
    homes
}

/// A block's parameters, then its instructions.
pub fn definitions(function: &Function, block: Block) -> impl Iterator<Item = Value> + '_ {
    let data = &function.blocks[block];
    data.params.iter().chain(&data.instructions).copied()
}

/// Every operand in a block, the terminator's included.
pub fn uses(function: &Function, block: Block) -> impl Iterator<Item = Value> + '_ {
    let data = &function.blocks[block];
    data.instructions.iter().flat_map(|&value| function.args(value)).copied().chain(data.terminator.uses())
}

/// What each edge into a block passes to its parameter at `index`, with the edge's source.
pub fn incoming<'a>(
    function: &'a Function,
    flow: &'a Flow,
    block: Block,
    index: usize,
) -> impl Iterator<Item = (Block, Value)> + 'a {
    flow.predecessors(block).iter().flat_map(move |&from| {
        let edges = function.blocks[from].terminator.edges().iter();
        edges.filter(move |edge| edge.block == block).map(move |edge| (from, edge.args[index]))
    })
}

/// These values, and all that they are computed from.
pub fn inputs_of(function: &Function, flow: &Flow, values: impl Iterator<Item = Value>) -> EntitySet<Value> {
    let homes = homes(function, flow);
    let (mut found, mut pending) = (EntitySet::new(), Vec::from_iter(values));
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            let home = homes[value];
            match function.blocks[home].params.iter().position(|&param| param == value) {
                Some(index) => pending.extend(incoming(function, flow, home, index).map(|(_, arg)| arg)),
                None => pending.extend(function.args(value)),
            }
        }
    }
    found
}

/// The number of instructions and terminators in these blocks.
pub fn size(function: &Function, blocks: impl IntoIterator<Item = Block>) -> usize {
    blocks.into_iter().map(|block| function.blocks[block].instructions.len() + 1).sum()
}

/// The blocks that can be reached from `entries` without going on from one of `stops`.
pub fn reach(function: &Function, entries: &[Block], stops: &FxHashSet<Block>) -> Vec<Block> {
    let (mut seen, mut pending, mut blocks) = (FxHashSet::default(), entries.to_vec(), Vec::new());
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            blocks.push(block);
            let edges = if stops.contains(&block) { &[] } else { function.blocks[block].terminator.edges() };
            pending.extend(edges.iter().map(|edge| edge.block));
        }
    }
    blocks
}

/// A pointer as another one plus a constant.
pub fn split_offset(function: &Function, pointer: Value) -> (Value, i64) {
    match (function.op(pointer), function.args(pointer)) {
        (Op::PtrAdd, &[base, offset]) => function.as_constant(offset).map_or((pointer, 0), |bits| (base, bits as i64)),
        _ => (pointer, 0),
    }
}

/// The condition that holds of `(y, x)` just where this one fails of `(x, y)`.
pub fn opposite(condition: Condition) -> Option<Condition> {
    use Condition::*;
    Some(match condition {
        Eq => Ne,
        Ne => Eq,
        FEq => FNe,
        FNe => FEq,
        SLt => SLe,
        SLe => SLt,
        ULt => ULe,
        ULe => ULt,
        FLt | FLe => return None,
    })
}

/// The stride of an operation that is linear in its operands, modulo its width.
pub fn linear_stride(function: &Function, instruction: Value, stride: impl Fn(usize) -> Option<i64>) -> Option<i64> {
    let (args, ty) = (function.args(instruction), function.ty(instruction));
    let constant = || function.as_constant(args[1]);
    Some(match function.op(instruction) {
        Op::Binary(BinaryOp::Add) | Op::PtrAdd => stride(0)?.wrapping_add(stride(1)?),
        Op::Binary(BinaryOp::Sub) => stride(0)?.wrapping_sub(stride(1)?),
        Op::Binary(BinaryOp::Mul) => stride(0)?.wrapping_mul(constant()? as i64),
        Op::Binary(BinaryOp::Shl) => stride(0)? << (constant()? % u64::from(ty.scalar.bits())),
        Op::Cast(CastOp::Truncate) => stride(0)?,
        Op::Cast(CastOp::Bitcast) if !ty.scalar.is_float() => stride(0)?,
        _ => return None,
    })
}
