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
use ferrocl_ir::{BinaryOp, Builder, Flow, Function, Op, Slot, Space, Type, Value, ValueData};

use crate::abi::{Form, Layout, Plan};
use crate::analysis::bounds::trailing_zeros;
use crate::analysis::trace::{Sources, origins};
use crate::edit::memory::is_within;
use crate::edit::{Rewrite, add_parameter, rewrite};
use crate::error::Error;

/// A bundle's block while it is being laid out.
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
}

impl PrivateMemory {
    pub fn bytes(self, bundles: u64) -> Option<usize> {
        self.block_bytes.checked_mul(if self.per_bundle { usize::try_from(bundles).ok()? } else { 1 })
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Grain {
    #[default]
    Unused,
    /// Every component that is accessed has this many bytes, and every step of a pointer is a multiple of it.
    Even(u32),
    Mixed,
}

impl PrivateBlock {
    /// Replaces all of the function's slots, and gives it two more parameters: the block's address and the lane.
    pub fn place_slots(function: &mut Function, plan: Plan) -> Self {
        let width = plan.width();
        let address = add_parameter(function, Type::pointer(Space::Private));
        let lane = add_parameter(function, Type::I64);
        let mut block = Self { layout: Layout::EMPTY, width: width.into(), address, lane };
        if !function.slots.is_empty() {
            block.replace_slots(function, plan);
        }
        if function.instructions().any(|value| *function.op(value) == Op::PointsInto(Space::Private)) {
            rewrite(function, |builder, instruction| {
                let Op::PointsInto(Space::Private) = builder.function.op(instruction) else { return Rewrite::Keep };
                // A pointer may be just past its object.
                let bytes = builder.constant(Type::I64, block.layout.bytes.saturating_add(1));
                Rewrite::Replace(is_within(builder, builder.function.args(instruction)[0], address, bytes))
            });
        }
        block
    }

    fn replace_slots(&mut self, function: &mut Function, plan: Plan) {
        let grains = if plan.form == Form::Lanes { interleave(function, plan.width()) } else { SecondaryMap::new() };
        let mut offsets = SecondaryMap::<Slot, Option<u64>>::new();
        rewrite(function, |builder, instruction| {
            let Op::SlotAddress(slot) = *builder.function.op(instruction) else { return Rewrite::Keep };
            let data = builder.function.slots[slot];
            let padded = |to: u32| data.bytes.checked_next_multiple_of(to.into()).unwrap_or(u64::MAX);
            let (bytes, stride) = match grains[slot] {
                Grain::Even(grain) => (padded(grain), grain.into()),
                _ => (padded(data.align), padded(data.align)),
            };
            let offset = *offsets[slot].get_or_insert_with(|| self.reserve(bytes, data.align.into()));
            Rewrite::Replace(self.address(builder, offset, stride))
        });
        function.slots.clear();
    }

    /// Further parts are for the bundle as a whole, whose function has the block's address at this position.
    pub fn take_as_one_lane(&mut self, bundle: &Function, position: usize) {
        let params = &bundle.blocks[Function::ENTRY].params;
        (self.width, self.address, self.lane) = (1, params[position], params[position + 1]);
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

    pub fn finish(self, per_bundle: bool) -> Result<PrivateMemory, Error> {
        Ok(PrivateMemory { block_bytes: self.layout.check("private")?, per_bundle })
    }
}

/// Spreads out the elements of each slot that has an even grain, to make room for the other lanes' between them.
fn interleave(function: &mut Function, width: u16) -> SecondaryMap<Slot, Grain> {
    let flow = Flow::new(function);
    let origins = origins(function, &flow);
    let grains = grains(function, &flow, &origins);
    rewrite(function, |builder, instruction| {
        let ValueData { op, args, ty, .. } = builder.function.values[instruction].clone();
        let slot = args.first().and_then(|&pointer| slot_of(builder.function, &origins, pointer));
        match (op, slot.map(|slot| grains[slot])) {
            (Op::PtrAdd, Some(Grain::Even(_))) => {
                builder.function.values[instruction].args[1] =
                    builder.binary_with(BinaryOp::Mul, args[1], width.into());
                Rewrite::Keep
            }
            (op @ (Op::Load { .. } | Op::Store { .. }), Some(Grain::Even(grain))) => {
                access_components(builder, op, &args, ty, i64::from(grain) * i64::from(width))
            }
            _ => Rewrite::Keep,
        }
    });
    grains
}

fn slot_of(function: &Function, origins: &Sources, pointer: Value) -> Option<Slot> {
    match *function.op(origins.of(pointer)) {
        Op::SlotAddress(slot) => Some(slot),
        _ => None,
    }
}

fn grains(function: &Function, flow: &Flow, origins: &Sources) -> SecondaryMap<Slot, Grain> {
    let mut grains = SecondaryMap::<Slot, Grain>::new();
    let mut step_zeros = SecondaryMap::<Slot, u32>::with_default(u32::MAX);
    let slot_of = |pointer| slot_of(function, origins, pointer);
    for &block in &flow.order {
        let data = &function.blocks[block];
        for &instruction in &data.instructions {
            let args = function.args(instruction);
            for (index, slot) in args.iter().enumerate().filter_map(|(index, &arg)| Some((index, slot_of(arg)?))) {
                let stays_in_slot = slot_of(instruction) == Some(slot);
                let accessed = match (function.op(instruction), index) {
                    (Op::Load { .. }, 0) => Grain::Even(function.ty(instruction).scalar.bytes()),
                    (Op::Store { .. }, 0) => Grain::Even(function.ty(args[1]).scalar.bytes()),
                    (Op::PtrAdd, 0) if stays_in_slot => {
                        step_zeros[slot] = step_zeros[slot].min(trailing_zeros(function, args[1]));
                        continue;
                    }
                    (Op::Select, _) if stays_in_slot => continue,
                    (Op::Compare(_), _) if slot_of(args[1 - index]) == Some(slot) => continue,
                    _ => Grain::Mixed,
                };
                grains[slot] = if [Grain::Unused, accessed].contains(&grains[slot]) { accessed } else { Grain::Mixed };
            }
        }
        for edge in data.terminator.edges() {
            for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.block].params) {
                if let Some(slot) = slot_of(arg).filter(|&slot| slot_of(param) != Some(slot)) {
                    grains[slot] = Grain::Mixed;
                }
            }
        }
    }
    for (slot, grain) in grains.iter_mut() {
        if matches!(*grain, Grain::Even(bytes) if step_zeros[slot] < bytes.ilog2()) {
            *grain = Grain::Mixed;
        }
    }
    grains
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
