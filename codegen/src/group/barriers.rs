//! Cuts a kernel into regions at its barriers, whatever its control flow.
//!
//! A region is all that a work-item can run from where it resumes until its next barrier or its return. Where the
//! group provably moves together there is a region for each barrier, and the group keeps one resume point. Otherwise
//! one region holds every barrier's continuation, and each work-item keeps a resume point of its own.

use ferrocl_ir::{Block, Function, Op, Value};
use rustc_hash::FxHashSet;

use super::kept::Kept;
use super::private::PrivateBlock;
use super::region::{Input, Region};
use super::splitter::Splitter;
use crate::analysis::{reach, size};
use crate::edit::{Rewrite, rewrite};
use crate::optimise::Facts;
use crate::vectorise::control::Control;
use crate::vectorise::{Shape, Sources};

/// Regions overlap where barriers are conditional. Past this many copies of the kernel, they are merged instead.
const MOST_COPIES: usize = 8;

/// How far a group's work-items keep in step.
#[derive(Clone, Copy, PartialEq)]
pub enum Cohesion {
    Together,
    /// Those that have not returned are together.
    SomeReturn,
    Apart,
}

/// The two halves of a block that had a barrier. `before` ends in a jump to `after`.
#[derive(Clone, Copy)]
pub struct Barrier {
    pub before: Block,
    pub after: Block,
}

/// The first region is where the kernel starts.
pub fn split(kernel: Region, private: &mut PrivateBlock, facts: Facts) -> Vec<Region> {
    if kernel.function.instructions().all(|value| *kernel.function.op(value) != Op::Barrier) {
        return vec![kernel];
    }
    let Region { function: mut item, inputs, .. } = kernel;

    let shape = |input: &Input| if matches!(input, Input::Argument(_)) { Shape::Uniform } else { Shape::Varying };
    let sources = Sources::of_group(&item, inputs.iter().map(shape).collect(), facts);
    let barriers = cut(&mut item);
    let control = Control::analyse(&mut item, &sources);
    let cohesion = cohesion(&item, &control, &barriers);
    let is_uniform = |value: Value| {
        let is_settled = !control.is_in_divergent_loop(control.homes[value]);
        cohesion != Cohesion::Apart && is_settled && control.shapes[value] == Shape::Uniform
    };
    let resumptions: Vec<Block> = barriers.iter().map(|barrier| barrier.after).collect();
    let kept = Kept::find(&item, &resumptions, is_uniform);

    let splitter = Splitter::new(item, barriers, kept, cohesion, private);
    let per_region = if cohesion == Cohesion::Apart { resumptions.len() } else { 1 };
    let entries = std::iter::once(&[][..]).chain(resumptions.chunks(per_region));
    entries.map(|entries| splitter.region(entries, inputs.clone(), facts)).collect()
}

fn cut(function: &mut Function) -> Vec<Barrier> {
    let mut barriers = Vec::new();
    rewrite(function, |builder, instruction| {
        if *builder.function.op(instruction) != Op::Barrier {
            return Rewrite::Keep;
        }
        let barrier = Barrier { before: builder.block, after: builder.add_block() };
        builder.jump(barrier.after);
        builder.switch_to(barrier.after);
        barriers.push(barrier);
        Rewrite::Remove
    });
    barriers
}

fn cohesion(function: &Function, control: &Control, barriers: &[Barrier]) -> Cohesion {
    let flow = &control.nest.flow;
    let mut reaches_barrier = FxHashSet::default();
    let mut pending: Vec<Block> = barriers.iter().map(|barrier| barrier.before).collect();
    while let Some(block) = pending.pop() {
        if reaches_barrier.insert(block) {
            pending.extend(flow.predecessors(block));
        }
    }
    let stops: FxHashSet<Block> = barriers.iter().map(|barrier| barrier.before).collect();
    let mut budget = MOST_COPIES * size(function, flow.order.iter().copied()) + 10_000;
    let mut cohesion = Cohesion::Together;
    for barrier in barriers {
        let mut elsewhere = control.waiting_elsewhere(barrier.before).peekable();
        if elsewhere.peek().is_some() {
            cohesion = Cohesion::SomeReturn;
        }
        let left = budget.checked_sub(size(function, reach(function, &[barrier.after], &stops)));
        match left.filter(|_| elsewhere.all(|block| block.is_some_and(|block| !reaches_barrier.contains(&block)))) {
            Some(left) => budget = left,
            None => return Cohesion::Apart,
        }
    }
    cohesion
}
