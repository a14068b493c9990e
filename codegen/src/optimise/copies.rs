//! Expands `Copy` and `Zero` into loads and stores of the types that the memory is otherwise used as.
//!
//! It runs once promotion has done all that it can, so that each slot's accesses show its fields. Afterwards no copy is
//! left, and aggregates can be promoted field by field. A long copy becomes a loop.
//!
//! ```text
//! copy.8 pair, p    x: i32 = load p;      store pair, x
//!                   y: f32 = load p + 4;  store pair + 4, y
//! ```

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, Builder, Flow, Function, Op, Scalar, Slot, Space, Type, Value};

use crate::analysis::slots::{Address, Slots};
use crate::edit::loops::repeat;
use crate::edit::{Rewrite, rewrite};

const MAX_PIECES: u64 = 128;
/// For memory that will never be promoted, and so need not be moved field by field.
const FOUR_WORDS: Type = Type::I32.with_lanes(4);

type Fields = SecondaryMap<Slot, BTreeMap<u64, Type>>;

/// Says whether there was anything to expand.
pub fn run(function: &mut Function) -> bool {
    let transfers: Vec<Value> = function.instructions().filter(|&value| length(function, value).is_some()).collect();
    if transfers.is_empty() {
        return false;
    }
    let slots = Slots::find(function, &Flow::new(function));
    let fields = fields(function, &slots, &transfers);
    rewrite(function, |builder, instruction| {
        let Some(bytes) = length(builder.function, instruction) else { return Rewrite::Keep };
        let pointers = builder.function.args(instruction).to_vec();
        let addresses: Vec<Address> = pointers.iter().filter_map(|&pointer| slots.addresses[pointer]).collect();
        let element = addresses.iter().find_map(|address| slots.usage[address.slot].element);
        let may_be_slot = |&pointer: &Value| builder.ty(pointer).space().is_some_and(|it| it.includes(Space::Private));
        let filler = element.unwrap_or(if pointers.iter().any(may_be_slot) { Type::I32 } else { FOUR_WORDS });
        let mut offset = 0;
        if bytes / u64::from(filler.bytes()) > MAX_PIECES {
            offset = bytes - bytes % u64::from(filler.bytes());
            transfer_in_loop(builder, &pointers, filler, offset);
        }
        while offset < bytes {
            let ty = piece(&fields, &addresses, offset, bytes, filler);
            let places: Vec<Value> = pointers.iter().map(|&pointer| builder.offset(pointer, offset as i64)).collect();
            transfer(builder, &places, ty);
            offset += u64::from(ty.bytes());
        }
        Rewrite::Remove
    });
    true
}

fn length(function: &Function, instruction: Value) -> Option<u64> {
    match *function.op(instruction) {
        Op::Copy { bytes } | Op::Zero { bytes } => Some(bytes),
        _ => None,
    }
}

/// The type at each offset of each slot. A slot that is only copied through learns them from its neighbours.
fn fields(function: &Function, slots: &Slots, transfers: &[Value]) -> Fields {
    let mut fields = Fields::new();
    for (slot, usage) in slots.usage.iter() {
        fields[slot] = usage.accesses.iter().copied().collect();
    }
    for &copy in transfers.iter().chain(transfers.iter().rev()) {
        let place = |&pointer: &Value| slots.addresses[pointer].and_then(|at| Some((at.slot, at.offset?)));
        let (&Op::Copy { bytes }, [a, b]) = (function.op(copy), function.args(copy)) else { continue };
        let Some((a, b)) = place(a).zip(place(b)) else { continue };
        for ((from, start), (to, new_start)) in [(a, b), (b, a)] {
            let known = fields[from].range(start..start.saturating_add(bytes)).take(MAX_PIECES as usize);
            for (offset, ty) in known.map(|(&offset, &ty)| (offset, ty)).collect::<Vec<_>>() {
                fields[to].entry(new_start.wrapping_add(offset - start)).or_insert(ty);
            }
        }
    }
    fields
}

/// The type to move at `offset`: the field there, or else what fits before the next one.
fn piece(fields: &Fields, addresses: &[Address], offset: u64, bytes: u64, filler: Type) -> Type {
    let mut room = bytes - offset;
    for address in addresses {
        let Some(start) = address.offset.map(|start| start.wrapping_add(offset)) else { continue };
        match fields[address.slot].range(start..).next() {
            Some((&at, &ty)) if at == start && u64::from(ty.bytes()) <= bytes - offset => return ty,
            Some((&at, _)) if at > start => room = room.min(at - start),
            _ => {}
        }
    }
    let fits = |ty: &Type| u64::from(ty.bytes()) <= room && offset.is_multiple_of(ty.scalar.bytes().into());
    [filler, filler.with_lanes(filler.lanes.min(2)), Type::I32, Type::I16]
        .into_iter()
        .find(fits)
        .unwrap_or(Scalar::I8.into())
}

/// Stores at the first place what is at the second, or zero if there is none.
fn transfer(builder: &mut Builder, places: &[Value], ty: Type) {
    let value = match places.get(1) {
        Some(&source) => builder.load(ty, source),
        None => builder.constant(ty, 0),
    };
    builder.store(places[0], value);
}

fn transfer_in_loop(builder: &mut Builder, pointers: &[Value], ty: Type, bytes: u64) {
    let count = builder.constant(Type::I64, bytes / u64::from(ty.bytes()));
    repeat(builder, count, 1, |builder, index| {
        let offset = builder.binary_with(BinaryOp::Mul, index, ty.bytes().into());
        let places: Vec<Value> = pointers.iter().map(|&pointer| builder.ptr_add(pointer, offset)).collect();
        transfer(builder, &places, ty);
    });
}
