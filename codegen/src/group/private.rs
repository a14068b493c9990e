//! Moves private memory to the arena, where each bundle has a block with room for all of its lanes.
//!
//! An array that is only ever accessed in elements of one size is interleaved, element by element, so that lanes with
//! equal indices make one vector access. Any other variable is laid out whole, one lane after another. Addresses in
//! slots must not have been narrowed. Afterwards the function has no slots. With four lanes:
//!
//! ```text
//! a = slotaddress slot0    a = ptradd block, lane * 4
//! p = ptradd a, i * 4      p = ptradd a, i * 16
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, Builder, Function, Op, Slot, Space, Type, Value, ValueData};

use super::grains::Grains;
use crate::abi::Layout;
use crate::edit::memory::is_within;
use crate::edit::{Rewrite, add_parameter, rewrite};
use crate::error::Error;

/// A bundle's block while it is being laid out.
#[derive(Clone)]
pub struct PrivateBlock {
    layout: Layout,
    width: u64,
    /// The work-item function's parameters for the block's address and for the work-item's lane.
    address: Value,
    lane: Value,
}

#[derive(Clone, Copy, Debug)]
pub struct PrivateMemory {
    pub block_bytes: usize,
    /// Each bundle has a block of its own, since it waits at barriers while the others run.
    pub per_bundle: bool,
    /// What the thread keeps ahead of the blocks, for all of its groups.
    pub leading_bytes: usize,
}

impl PrivateMemory {
    pub fn bytes(self, bundles: u64) -> Option<usize> {
        let blocks = if self.per_bundle { usize::try_from(bundles).ok()? } else { 1 };
        self.block_bytes.checked_mul(blocks)?.checked_add(self.leading_bytes)
    }
}

impl PrivateBlock {
    /// Replaces all of the function's slots, and gives it two more parameters: the block's address and the lane.
    /// Without `grains`, nothing is interleaved.
    pub(super) fn place_slots(function: &mut Function, width: u16, grains: Option<&Grains>) -> Self {
        let block = Self::place_after(Layout::EMPTY, function, width.into(), grains);
        if function.instructions().any(|value| *function.op(value) == Op::PointsInto(Space::Private)) {
            rewrite(function, |builder, instruction| {
                let Op::PointsInto(Space::Private) = builder.function.op(instruction) else { return Rewrite::Keep };
                // A pointer may be just past its object.
                let bytes = builder.constant(Type::I64, block.layout.bytes.saturating_add(1));
                Rewrite::Replace(is_within(builder, builder.function.args(instruction)[0], block.address, bytes))
            });
        }
        block
    }

    /// The same for a function that the kernel calls.
    pub(super) fn add_slots_of(&mut self, callee: &mut Function, grains: Option<&Grains>) {
        self.layout = Self::place_after(self.layout, callee, self.width, grains).layout;
    }

    fn place_after(layout: Layout, function: &mut Function, width: u64, grains: Option<&Grains>) -> Self {
        if let Some(grains) = grains {
            interleave(function, width as i64, grains);
        }
        let address = add_parameter(function, Type::pointer(Space::Private));
        let mut block = Self { layout, width, address, lane: add_parameter(function, Type::I64) };
        if !function.slots.is_empty() {
            block.replace_slots(function, grains);
        }
        block
    }

    fn replace_slots(&mut self, function: &mut Function, grains: Option<&Grains>) {
        let mut offsets = SecondaryMap::<Slot, Option<u64>>::new();
        rewrite(function, |builder, instruction| {
            let Op::SlotAddress(slot) = *builder.function.op(instruction) else { return Rewrite::Keep };
            let data = builder.function.slots[slot];
            let padded = |to: u32| data.bytes.checked_next_multiple_of(to.into()).unwrap_or(u64::MAX);
            let (bytes, stride) = match grains.and_then(|grains| grains.of_slot(slot)) {
                Some(grain) => (padded(grain), grain.into()),
                None => (padded(data.align), padded(data.align)),
            };
            let offset = *offsets[slot].get_or_insert_with(|| self.reserve(bytes, data.align.into()));
            Rewrite::Replace(self.address(builder, offset, stride))
        });
        function.slots.clear();
    }

    /// Further parts are for the bundle as a whole, whose function has the block's address at this position.
    pub fn take_as_one_lane(&mut self, bundle: &Function, position: usize) {
        self.width = 1;
        self.move_to(bundle, position);
    }

    /// Further addresses are for this function, which has the block's address at this position.
    pub fn move_to(&mut self, function: &Function, position: usize) {
        let params = &function.blocks[Function::ENTRY].params;
        (self.address, self.lane) = (params[position], params[position + 1]);
    }

    /// The same for a copy of the function, in which `copy_of` finds each parameter.
    pub fn in_copy(&self, mut copy_of: impl FnMut(Value) -> Value) -> Self {
        Self { address: copy_of(self.address), lane: copy_of(self.lane), ..self.clone() }
    }

    /// The offset of a new part with this many bytes for each lane.
    pub fn reserve(&mut self, bytes: u64, align: u64) -> u64 {
        let all_lanes = bytes.saturating_mul(self.width);
        self.layout.reserve(all_lanes, align.max(all_lanes.clamp(1, 64).next_power_of_two()))
    }

    /// The address of the work-item's share of a part whose lanes are `stride` bytes apart.
    pub fn address(&self, builder: &mut Builder, offset: u64, stride: u64) -> Value {
        let within = builder.binary_with(BinaryOp::Mul, self.lane, stride as i64);
        let pointer = builder.ptr_add(self.address, within);
        builder.offset(pointer, offset as i64)
    }

    pub fn finish(self, per_bundle: bool, leading_bytes: usize) -> Result<PrivateMemory, Error> {
        Ok(PrivateMemory { block_bytes: self.layout.check("private")?, per_bundle, leading_bytes })
    }
}

/// Spreads out the elements of each array that has a grain, to make room for the other lanes' between them.
fn interleave(function: &mut Function, width: i64, grains: &Grains) {
    rewrite(function, |builder, instruction| {
        let first = builder.function.args(instruction).first();
        let Some(grain) = first.and_then(|&it| grains.of_pointer(builder.function, it)) else { return Rewrite::Keep };
        let ValueData { op, args, ty, .. } = builder.function.values[instruction].clone();
        match op {
            Op::PtrAdd => {
                builder.function.values[instruction].args[1] = builder.binary_with(BinaryOp::Mul, args[1], width);
                Rewrite::Keep
            }
            Op::Load { .. } | Op::Store { .. } => access_components(builder, op, &args, ty, i64::from(grain) * width),
            _ => Rewrite::Keep,
        }
    });
}

/// The components of a vector in an interleaved array are `step` bytes apart.
fn access_components(builder: &mut Builder, op: Op, args: &[Value], ty: Type, step: i64) -> Rewrite {
    let stored = args.get(1).copied();
    let lanes = stored.map_or(ty, |value| builder.ty(value)).lanes;
    let components = (0..lanes).map(|lane| {
        let mut operands = vec![builder.offset(args[0], step * i64::from(lane))];
        operands.extend(stored.map(|value| builder.extract(value, lane)));
        builder.emit(op.clone(), &operands, ty.lane())
    });
    let components: Vec<Value> = components.collect();
    if stored.is_some() { Rewrite::Remove } else { Rewrite::Replace(builder.build(&components)) }
}
