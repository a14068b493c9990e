//! Estimates whether a bundle is faster than its work-items one by one. The unit is one simple scalar instruction, of
//! which a processor runs about four in a cycle.

use cranelift_entity::EntitySet;
use ferrocl_ir::{Block, CastOp, Flow, Function, Op, Terminator, Type, Value};

use super::control::Control;
use super::memory::is_shuffled;
use super::{Shape, likely};
use crate::analysis::loops::Nest;
use crate::analysis::{homes, incoming};
use crate::target::Registers;

/// For each lane.
const GATHER: f64 = 6.0;
const SCATTER: f64 = 8.0;
const LANE_BY_LANE: f64 = 3.0;
/// What one work-item loses when a branch waits for a load and is often mispredicted. A bundle overlaps those waits.
const DECIDING_LOAD: f64 = 20.0;
/// How much longer a bundle stays in a divergent loop than its average lane.
const IDLING: f64 = 1.5;

/// How often a block is taken to run.
pub fn weight(nest: &Nest, block: Block) -> f64 {
    12f64.powi(nest.depth(block).min(6) as i32)
}

/// The ratio of the time for `width` work-items one by one to the time for a bundle.
pub fn speedup(function: &Function, control: &Control, width: u16, registers: Registers) -> f64 {
    let likely = likely::analyse(function, &control.nest.flow, &control.shapes);
    let deciding = deciding(function, &control.nest.flow);
    let lanes = f64::from(width);
    let vector = |ty: Type| registers.cost(ty.bytes().max(1) * u32::from(width));
    let access = |pointer: Value, ty: Type, is_store: bool| {
        let is_regular = match control.shapes[pointer].stride() {
            Some(stride) => is_shuffled(stride, ty, is_store),
            None => likely[pointer].is_some_and(|stride| stride == 0 && !is_store || stride == ty.bytes().into()),
        };
        let each = if is_store { SCATTER } else { GATHER };
        if is_regular { vector(ty) } else { each * lanes * f64::from(ty.lanes) }
    };

    let (mut scalar, mut bundled) = (0.0, 0.0);
    for &block in &control.nest.flow.order {
        let idling = if control.is_in_divergent_loop(block) { IDLING } else { 1.0 };
        for &instruction in &function.blocks[block].instructions {
            let (args, ty) = (function.args(instruction), function.ty(instruction));
            let is_varying = control.shapes[instruction] == Shape::Varying;
            let (alone, together) = match function.op(instruction) {
                // These go into the address of an access.
                Op::PtrAdd | Op::Cast(CastOp::SignExtend | CastOp::ZeroExtend) => (0.0, 0.0),
                _ if !is_varying => (1.0, 1.0),
                Op::Load { .. } if deciding.contains(instruction) => (DECIDING_LOAD, access(args[0], ty, false)),
                Op::Load { .. } => (1.0, access(args[0], ty, false)),
                Op::Store { .. } => (2.0, access(args[0], function.ty(args[1]), true)),
                Op::Atomic(_) | Op::CompareExchange | Op::Host(_) | Op::Call(_) => (4.0, (4.0 + LANE_BY_LANE) * lanes),
                _ => (1.0, vector(ty)),
            };
            scalar += weight(&control.nest, block) * alone * lanes;
            bundled += weight(&control.nest, block) * together * idling;
        }
    }
    if bundled > 0.0 { scalar / bundled } else { 1.0 }
}

/// The values on which some branch depends.
fn deciding(function: &Function, flow: &Flow) -> EntitySet<Value> {
    let homes = homes(function, flow);
    let condition = |&block: &Block| match function.blocks[block].terminator {
        Terminator::Branch(condition, _) => Some(condition),
        _ => None,
    };
    let (mut found, mut pending) = (EntitySet::new(), Vec::from_iter(flow.order.iter().filter_map(condition)));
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
