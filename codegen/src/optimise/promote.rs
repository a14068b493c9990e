//! Turns the slots that are only loaded and stored at constant offsets into SSA values, one for each field.
//!
//! Accesses that overlap in part are first cut into grains that do not. Each field then gets a parameter wherever
//! its values [merge](crate::analysis::merges). Afterwards those slots are gone, and some of the new parameters may be
//! unused.
//!
//! ```text
//! store s, 0            jump loop(0)
//! loop:                 loop(old):
//!   old = load s          new = add old, 1
//!   new = add old, 1      jump loop(new)
//!   store s, new
//!   jump loop
//! ```

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use ferrocl_ir::{Block, Builder, Dominators, Flow, Function, Op, Scalar, Slot, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::merges::{Accesses, Merges};
use crate::analysis::slots::{Slots, accessed_type, stored_bytes};
use crate::edit::{Aliases, Rewrite, reachable_blocks, rewrite};

/// The bytes of a slot that are always accessed together.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Field(u32);
entity_impl!(Field);

struct FieldData {
    ty: Type,
    accesses: Accesses,
}

/// Says whether any slot was promoted.
pub fn run(function: &mut Function) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    reachable_blocks(function);
    let flow = Flow::new(function);
    let mut slots = Slots::find(function, &flow);
    if function.slots.keys().all(|slot| slots.usage[slot].pinned) {
        return false;
    }
    if split_overlaps(function, &slots) {
        slots = Slots::find(function, &flow);
    }
    let dominators = Dominators::new(&flow);
    let (fields, accessed) = find_fields(function, &dominators, &slots);
    let merges = add_params(function, &flow, &dominators, &fields);
    rename(function, &dominators, &slots, &fields, &accessed, &merges);
    drop_promoted_slots(function, &slots);
    true
}

/// Cuts accesses that overlap in part, as in a union or a vector's component, into grains that do not.
fn split_overlaps(function: &mut Function, slots: &Slots) -> bool {
    let mut grains = FxHashMap::<(Slot, u64), u64>::default();
    for (slot, usage) in slots.usage.iter().filter(|(_, usage)| !usage.pinned) {
        let mut accesses = usage.accesses.clone();
        accesses.sort_unstable_by_key(|&(offset, _)| offset);
        let mut rest = &accesses[..];
        while let Some(&(start, first)) = rest.first() {
            let mut end = start + 1;
            let overlaps = |&&(offset, ty): &&(u64, Type)| {
                let is_inside = offset < end;
                end = end.max(offset + stored_bytes(ty));
                is_inside
            };
            let cluster;
            (cluster, rest) = rest.split_at(rest.iter().take_while(overlaps).count());
            if cluster.iter().any(|&(offset, ty)| offset != start || ty.bytes() != first.bytes()) {
                let cuts = cluster.iter().fold(0, |cuts, &(at, ty)| cuts | (at - start) | u64::from(ty.scalar.bytes()));
                grains.extend(cluster.iter().map(|&(offset, _)| ((slot, offset), 1 << cuts.trailing_zeros())));
            }
        }
    }
    if grains.is_empty() {
        return false;
    }

    rewrite(function, |builder, instruction| {
        let Some(ty) = accessed_type(builder.function, instruction) else { return Rewrite::Keep };
        let args = builder.function.args(instruction).to_vec();
        let Some(&grain) = slots.promotable(args[0]).and_then(|place| grains.get(&place)) else { return Rewrite::Keep };
        let scalar = Scalar::int(grain as u32 * 8).filter(|int| int.bits() != ty.scalar.bits()).unwrap_or(ty.scalar);
        let whole = Type::new(scalar, (ty.bytes() / scalar.bytes()) as u16);
        let stored = args.get(1).map(|&value| builder.bitcast(value, whole));
        let mut loaded = Vec::new();
        for index in 0..whole.lanes {
            let pointer = builder.offset(args[0], i64::from(index) * grain as i64);
            match stored {
                Some(value) => {
                    let part = builder.extract(value, index);
                    builder.store(pointer, part);
                }
                None => loaded.push(builder.load(whole.lane(), pointer)),
            }
        }
        if stored.is_some() {
            return Rewrite::Remove;
        }
        let joined = builder.build(&loaded);
        Rewrite::Replace(builder.bitcast(joined, ty))
    });
    true
}

/// Lists the fields, and which one each load and store accesses.
fn find_fields(
    function: &Function,
    dominators: &Dominators,
    slots: &Slots,
) -> (PrimaryMap<Field, FieldData>, SecondaryMap<Value, Option<Field>>) {
    let mut fields = PrimaryMap::<Field, FieldData>::new();
    let mut by_place = FxHashMap::default();
    let mut accessed = SecondaryMap::new();
    accessed.resize(function.values.len());
    for &block in &dominators.preorder {
        for &instruction in &function.blocks[block].instructions {
            let Some(ty) = accessed_type(function, instruction) else { continue };
            let Some(place) = slots.promotable(function.args(instruction)[0]) else { continue };
            let new_field = || fields.push(FieldData { ty, accesses: Accesses::default() });
            let field = *by_place.entry(place).or_insert_with(new_field);
            accessed[instruction] = Some(field);
            let data = &mut fields[field];
            // Copies move floats and pointers as integers, so another type is the truer one.
            if data.ty.scalar.is_int() {
                data.ty = ty;
            }
            let Accesses { writers, readers } = &mut data.accesses;
            match function.op(instruction) {
                _ if writers.last() == Some(&block) => {}
                Op::Store { .. } => writers.push(block),
                _ => readers.extend((readers.last() != Some(&block)).then_some(block)),
            }
        }
    }
    (fields, accessed)
}

/// Appends a parameter for a field to each block where its values merge.
fn add_params(
    function: &mut Function,
    flow: &Flow,
    dominators: &Dominators,
    fields: &PrimaryMap<Field, FieldData>,
) -> SecondaryMap<Block, Vec<(Field, Value)>> {
    let (mut merges, mut params) = (Merges::new(flow, dominators), SecondaryMap::<Block, Vec<_>>::new());
    for (field, data) in fields {
        for join in merges.of(&data.accesses) {
            params[join].push((field, function.add_param(join, data.ty)));
        }
    }
    params
}

fn rename(
    function: &mut Function,
    dominators: &Dominators,
    slots: &Slots,
    fields: &PrimaryMap<Field, FieldData>,
    accessed: &SecondaryMap<Value, Option<Field>>,
    merges: &SecondaryMap<Block, Vec<(Field, Value)>>,
) {
    // Each field's values with their blocks. In preorder, those that no longer dominate are on top.
    let mut stacks = SecondaryMap::<Field, Vec<(Block, Value)>>::new();
    let visible = |stack: &mut Vec<(Block, Value)>, block| {
        while stack.pop_if(|&mut (home, _)| !dominators.dominates(home, block)).is_some() {}
        stack.last().map(|&(_, value)| value)
    };
    let mut aliases = Aliases::default();
    for &block in &dominators.preorder {
        for &(field, param) in &merges[block] {
            stacks[field].push((block, param));
        }
        let instructions = std::mem::take(&mut function.blocks[block].instructions);
        let mut builder = Builder::at(function, block);
        for instruction in instructions {
            aliases.resolve_args(builder.function, instruction);
            builder.span = builder.function.values[instruction].span;
            match (accessed[instruction], builder.function.args(instruction)) {
                (Some(field), &[_, stored]) => stacks[field].push((block, builder.bitcast(stored, fields[field].ty))),
                (Some(field), _) => {
                    let ty = builder.ty(instruction);
                    let value = visible(&mut stacks[field], block).unwrap_or_else(|| builder.function.undef(ty));
                    aliases.set(instruction, builder.bitcast(value, ty));
                }
                _ if slots.addresses[instruction].is_some_and(|at| !slots.usage[at.slot].pinned) => {}
                _ => builder.function.blocks[block].instructions.push(instruction),
            }
        }
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        terminator.map_uses(|value| aliases.resolve(value));
        for edge in terminator.edges_mut() {
            for &(field, _) in &merges[edge.block] {
                edge.args.push(visible(&mut stacks[field], block).unwrap_or_else(|| function.undef(fields[field].ty)));
            }
        }
        function.blocks[block].terminator = terminator;
    }
}

fn drop_promoted_slots(function: &mut Function, slots: &Slots) {
    let mut renumbered = FxHashMap::default();
    for (slot, &data) in std::mem::take(&mut function.slots).iter().filter(|&(slot, _)| slots.usage[slot].pinned) {
        renumbered.insert(slot, function.slots.push(data));
    }
    for data in function.blocks.values() {
        for &instruction in &data.instructions {
            if let Op::SlotAddress(slot) = &mut function.values[instruction].op {
                *slot = renumbered[slot];
            }
        }
    }
}
