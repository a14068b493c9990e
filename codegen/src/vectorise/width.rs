//! Chooses how many work-items share a bundle.

use ferrocl_ir::{Block, Function, Op, Value};
use rustc_hash::FxHashSet;

use super::control::Control;
use super::cost::{speedup, weight};
use super::{Shape, Sources, records};
use crate::abi::{LocalSize, Variant};
use crate::analysis::loops::{Loop, Nest};
use crate::analysis::{definitions, uses};
use crate::optimise::Facts;
use crate::target::{MAX_WIDTH, Registers};

const OPERATIONS_PER_RARE_ACCESS: usize = 32;

/// Whether most of a kernel's work is in vectors of its own that fill the registers and keep the processor busy.
pub fn has_wide_vectors(function: &Function, registers: Registers) -> bool {
    let nest = Nest::new(function);
    let (mut in_wide_vectors, mut otherwise) = (0.0, 0.0);
    for &block in &nest.flow.order {
        for &instruction in &function.blocks[block].instructions {
            let ty = function.ty(instruction);
            let is_wide = ty.lanes == 16 || ty.lanes >= 8 && 2 * ty.bytes() >= registers.bytes;
            let cost = match function.op(instruction) {
                Op::Call(_) => 20.0,
                op if op.is_lanewise() || op.is_plain_read() => 1.0,
                _ => 0.0,
            };
            let total = if is_wide { &mut in_wide_vectors } else { &mut otherwise };
            *total += cost * f64::from(ty.lanes) * weight(&nest, block);
        }
    }
    in_wide_vectors > otherwise && !waits_on_latency(function, &nest, registers)
}

/// Whether the hottest code seldom touches memory, and has so few values that a bundle would spill few.
/// One work-item alone would leave the processor waiting for each result.
fn waits_on_latency(function: &Function, nest: &Nest, registers: Registers) -> bool {
    let blocks = hottest_loop(function, nest).map_or(&nest.flow.order, |this| &nest.loops[this].blocks);
    let ops = || blocks.iter().flat_map(|&block| &function.blocks[block].instructions).map(|&each| function.op(each));
    let accesses = ops().filter(|op| op.is_plain_read() || op.has_effect()).count();
    let words =
        |value: Value| Some(function.ty(value)).filter(|ty| ty.lanes > 1).map_or(0, |ty| ty.bytes().div_ceil(4));
    accesses * OPERATIONS_PER_RARE_ACCESS < ops().count()
        && pressure(function, blocks, words) <= registers.count * 3 / 2
}

fn hottest_loop(function: &Function, nest: &Nest) -> Option<Loop> {
    let work = |&block: &Block| weight(nest, block) * function.blocks[block].instructions.len() as f64;
    nest.flow.order.iter().max_by(|a, b| work(a).total_cmp(&work(b))).and_then(|&block| nest.innermost(block))
}

/// The width for a kernel whose vectors are split, or 1 if bundling would slow it down.
pub fn choose(function: &Function, variant: &Variant, registers: Registers, facts: Facts) -> u16 {
    if variant.local_size == LocalSize::ShortRows {
        return 1;
    }
    let dimension = variant.lane_dimension();
    let row = variant.exact_local_size().map_or(MAX_WIDTH.into(), |sizes| sizes[usize::from(dimension)]);
    let widest = row.min(MAX_WIDTH.into()).next_power_of_two() as u16;
    let mut function = function.clone();
    let sources = Sources::of_bundle(Vec::new(), dimension, facts.bounds);
    let mut control = Control::analyse(&mut function, &sources);
    if records::run(&mut function, &control) {
        control = Control::analyse(&mut function, &sources);
    }

    let mut width = (registers.lanes() * interleaving(&function, &control, registers)).min(widest);
    // A narrower bundle that divides the row wastes no lanes.
    while width > registers.lanes() && !row.is_multiple_of(width.into()) {
        width /= 2;
    }
    let occupancy = row as f64 / row.next_multiple_of(width.into()) as f64;
    if speedup(&function, &control, width, registers) * occupancy > 1.0 { width } else { 1 }
}

/// How many registers each 32-bit value should span. More hide latency, until values no longer fit.
fn interleaving(function: &Function, control: &Control, registers: Registers) -> u16 {
    let nest = &control.nest;
    let hot_loop = hottest_loop(function, nest);
    let blocks = hot_loop.map_or(&nest.flow.order, |this| &nest.loops[this].blocks);
    // A wider bundle waits longer for its slowest lane.
    let most =
        if hot_loop.is_some_and(|this| control.is_divergent_loop(this)) && registers.lanes() > 4 { 2 } else { 4 };
    let words = |value: Value| match (control.shapes[value], function.ty(value)) {
        (Shape::Varying, ty) if !ty.scalar.is_pointer() => ty.bytes().div_ceil(4),
        _ => 0,
    };
    // One register is left for what the back end needs in passing.
    1 << (registers.count / (pressure(function, blocks, words) + 1)).clamp(1, most).ilog2()
}

/// The most words that are live at once, were these blocks to repeat in this order.
fn pressure(function: &Function, blocks: &[Block], words: impl Fn(Value) -> u32 + Copy) -> u32 {
    let inside: FxHashSet<Value> = blocks.iter().flat_map(|&block| definitions(function, block)).collect();
    let used = blocks.iter().flat_map(|&block| uses(function, block));
    let mut live: FxHashSet<Value> = used.filter(|&value| !inside.contains(&value)).collect();
    let mut now: u32 = live.iter().map(|&value| words(value)).sum();
    let mut most = now;
    for data in blocks.iter().rev().map(|&block| &function.blocks[block]) {
        now += data.terminator.uses().filter(|&value| live.insert(value)).map(words).sum::<u32>();
        for &value in data.instructions.iter().rev().chain(&data.params) {
            most = most.max(now);
            now -= if live.remove(&value) { words(value) } else { 0 };
            now += function.args(value).iter().copied().filter(|&arg| live.insert(arg)).map(words).sum::<u32>();
        }
    }
    most
}
