//! Draws up the short list of plans for a kernel, each with a guess at its speed.

use std::cell::{Cell, OnceCell};

use ferrocl_ir::{Block, Function, Op, Span, Value};

use super::control::Control;
pub use super::cost::Estimate;
use super::cost::{estimate, gain_of_doubling, pressure, weight};
use super::independent::{IndependentLoop, Trip};
use super::unroll_rows::RowLoop;
use super::{Shape, Sources, records};
use crate::abi::{Form, Plan, Tile, Variant};
use crate::analysis::induction::Induction;
use crate::analysis::loops::{Loop, Nest};
use crate::analysis::{homes, size};
use crate::edit::loops::canonicalise;
use crate::optimise::Facts;
use crate::target::{MAX_WIDTH, Registers};

const OPERATIONS_PER_RARE_ACCESS: usize = 32;
const MAX_ROWS: u16 = 8;
/// Another dimension than the first, or several rows, must promise this much more.
const UNUSUAL: f64 = 1.1;
/// The model cannot tell a plan from one with twice or half its lanes. Those come after the plans that it finds close.
const WIDER: f64 = 0.5;
const NARROWER: f64 = 0.4;
/// An outer loop may have too few trips to fill the lanes, so only this share of its promise counts.
const UNKNOWN_TRIPS: f64 = 0.35;
/// More lanes than fit the registers must promise this much.
const WORTH_CROWDING: f64 = 1.1;
/// Code with more instructions than this is made for one register, as its copies would not stay in the cache.
const LARGEST_INTERLEAVED: usize = 8_000;

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub plan: Plan,
    /// The guess at how many times as fast it is as [`Plan::SCALAR`].
    pub speed: f64,
}

pub struct Planner<'a> {
    variant: &'a Variant,
    registers: Registers,
    facts: Facts<'a>,
    /// Some work-item may wait for an earlier one, so they must run in the order of their ids.
    keeps_order: bool,
    /// Under some plan, lanes leave the hottest loop on different trips.
    pub has_met_divergent_loop: Cell<bool>,
    /// Where bundles spend most, under the first plan that was estimated.
    pub dearest: OnceCell<Span>,
}

impl<'a> Planner<'a> {
    pub fn new(variant: &'a Variant, registers: Registers, facts: Facts<'a>, keeps_order: bool) -> Self {
        Self {
            variant,
            registers,
            facts,
            keeps_order,
            has_met_divergent_loop: Cell::new(false),
            dearest: OnceCell::new(),
        }
    }

    /// The plans that give each work-item a lane. The kernel's own vectors have been split.
    pub fn in_lanes(&self, kernel: &Function) -> Vec<Candidate> {
        let dimensions = (0..if self.keeps_order { 1 } else { 3 }).filter(|&it| self.variant.expected_length(it) > 1);
        let mut candidates = Vec::new();
        for dimension in dimensions {
            let narrowest = Tile::row(dimension, self.registers.lanes());
            let analysed = self.analyse(kernel, narrowest);
            let lanes = self.registers.lanes() * interleaving(&analysed.0, &analysed.1, self.registers);
            let longest = self.longest_regular_row(&analysed, narrowest);
            let hottest = hottest_loop(&analysed.0, &analysed.1.nest).map(|this| analysed.1.nest.loops[this].header);
            self.has_met_divergent_loop
                .update(|it| it || hottest.is_some_and(|header| analysed.1.is_in_divergent_loop(header)));
            let row = self.row(dimension, lanes.min(longest));
            let Estimate { speed, is_scattered, .. } = self.estimate(&analysed, row);
            candidates.push(Candidate { plan: Plan::new(row, Form::Lanes), speed });
            for (columns, share) in [(2 * lanes.min(longest), WIDER), (row.columns / 2, NARROWER)] {
                let (tile, speed) = (self.row(dimension, columns), share * speed);
                let fills_registers = 2 * tile.columns >= self.registers.lanes();
                candidates.extend(fills_registers.then_some(Candidate { plan: Plan::new(tile, Form::Lanes), speed }));
            }
            if let Some(tile) = self.with_rows(row, lanes, !analysed.1.nest.loops.is_empty()) {
                let speed = self.estimate(&self.analyse(kernel, tile), tile).speed;
                candidates.push(Candidate { plan: Plan::new(tile, Form::Lanes), speed });
            }
            // No other dimension could do much better.
            let is_good = speed > f64::from(self.registers.lanes()) / 4.0 && row.columns == lanes.min(longest);
            if is_good && !is_scattered && !walks_rows(&analysed.0, &analysed.1) {
                break;
            }
        }
        candidates
    }

    /// The plans that interleave work-items, for a kernel whose own vectors are whole.
    pub fn interleaved(&self, kernel: &Function) -> Vec<Candidate> {
        let nest = Nest::new(kernel);
        let speed = if seldom_touches_memory(kernel, hottest_blocks(kernel, &nest)) { 1.5 } else { 0.7 };
        let (dimension, most) =
            ((0..3).find(|&it| self.variant.expected_length(it) > 1).unwrap_or(0), self.registers.count / 8);
        let candidate =
            |(count, speed)| Candidate { plan: Plan::new(self.row(dimension, count as u16), Form::Interleaved), speed };
        [(most, speed), (most / 2, 0.9 * speed)].map(candidate).into()
    }

    /// How many times as fast one work-item alone is taken to get, if a loop around its hottest one is vectorised.
    pub fn gain_by_outer_loop(&self, kernel: &mut Function) -> f64 {
        let nest = canonicalise(kernel);
        let Some(hottest) = hottest_loop(kernel, &nest).filter(|&this| nest.loops[this].depth > 1) else { return 1.0 };
        let (homes, points_to) = (homes(kernel, &nest.flow), self.facts.points_to(kernel, &nest.flow));
        let independent = |this| {
            let induction = Induction { nest: &nest, homes: &homes, this };
            Some((this, IndependentLoop::of(kernel, induction, &points_to, self.registers)?))
        };
        let first = nest.around(nest.loops[hottest].header).find_map(independent);
        first.filter(|&(this, _)| !nest.is_innermost(this)).map_or(1.0, |(_, found)| {
            let trip = found.outline(kernel, &points_to, self.facts.pointees);
            let (_, speed) = lanes_for_trips(&trip, found.width, self.registers, self.facts);
            (UNKNOWN_TRIPS * speed).max(1.0)
        })
    }

    fn analyse(&self, kernel: &Function, tile: Tile) -> (Function, Control) {
        let mut function = kernel.clone();
        let sources = Sources::before_placing_slots(&function, tile, self.facts.bounds);
        let mut control = Control::analyse(&mut function, &sources);
        let points_to = self.facts.points_to(&function, &control.nest.flow);
        if records::run(&mut function, &control, &points_to) {
            let sources = Sources::before_placing_slots(&function, tile, self.facts.bounds);
            control = Control::analyse(&mut function, &sources);
        }
        (function, control)
    }

    /// The most columns with which the ids that the kernel cuts up stay as regular as they are in `tile`.
    fn longest_regular_row(&self, (function, control): &(Function, Control), tile: Tile) -> u16 {
        let sources = Sources::of_bundle(Vec::new(), tile, self.facts.bounds);
        let cut =
            |instruction| sources.cut(function, instruction, control.shapes[*function.args(instruction).first()?]);
        function.instructions().filter_map(cut).map(|cut| cut.most_columns).fold(MAX_WIDTH.into(), u64::min) as u16
    }

    /// Up to this many lanes of one row.
    fn row(&self, dimension: u8, lanes: u16) -> Tile {
        let length = self.variant.expected_length(dimension);
        let mut columns = lanes.clamp(1, length.min(MAX_WIDTH.into()).next_power_of_two() as u16);
        // A narrower bundle that divides the row wastes no lanes.
        while columns > self.registers.lanes() && !length.is_multiple_of(columns.into()) {
            columns /= 2;
        }
        Tile::row(dimension, columns)
    }

    /// Rows fill the lanes that a short row leaves empty. In a loop they also share the loads that they have in common.
    fn with_rows(&self, row: Tile, lanes: u16, has_loops: bool) -> Option<Tile> {
        let columns = if has_loops { row.columns.min(self.registers.lanes()) } else { row.columns };
        let rows = (lanes / columns).min(self.variant.multiple(row.row_dimension())).min(MAX_ROWS);
        (rows > 1 && !self.keeps_order).then_some(Tile { columns, rows, ..row })
    }

    fn estimate(&self, (function, control): &(Function, Control), tile: Tile) -> Estimate {
        let length = self.variant.expected_length(tile.dimension);
        let occupancy = length as f64 / length.next_multiple_of(tile.columns.into()) as f64;
        let handicap = if tile.dimension > 0 || tile.rows > 1 { UNUSUAL } else { 1.0 };
        let estimate = estimate(function, control, self.facts, tile, self.registers);
        self.dearest.get_or_init(|| estimate.dearest);
        Estimate { speed: estimate.speed * occupancy / handicap, ..estimate }
    }
}

/// The guess for one region, whose private memory has its places. The function is used up.
pub fn estimate_region(region: &mut Function, sources: &Sources, registers: Registers, facts: Facts) -> Estimate {
    let mut control = Control::analyse(region, sources);
    if records::run(region, &control, &facts.points_to(region, &control.nest.flow)) {
        control = Control::analyse(region, sources);
    }
    estimate(region, &control, facts, sources.tile(), registers)
}

/// How many trips of an outer loop should share registers, up to `most`, and the guess at their speed.
pub fn lanes_for_trips(trip: &Trip, most: u16, registers: Registers, facts: Facts) -> (u16, f64) {
    let facts = Facts { pointees: Some(&trip.pointees), ..facts };
    let sources = |lanes: u16| Sources::of_lanes(trip.shapes.clone(), lanes.min(most), facts.bounds);
    let mut function = trip.function.clone();
    let control = Control::analyse(&mut function, &sources(registers.lanes()));
    let lanes = most.min(registers.lanes() * interleaving(&function, &control, registers));
    (lanes, estimate_region(&mut function, &sources(lanes), registers, facts).speed)
}

/// Whether most of a kernel's work is in vectors of its own that fill the registers, and would spill if it were
/// bundled.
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
    let blocks = hottest_blocks(function, &nest);
    let words =
        |value: Value| Some(function.ty(value)).filter(|ty| ty.lanes > 1).map_or(0, |ty| ty.bytes().div_ceil(4));
    let would_spill_little = || pressure(function, blocks, words) <= registers.count * 3 / 2;
    in_wide_vectors > otherwise && !(seldom_touches_memory(function, blocks) && would_spill_little())
}

/// A guess at how many instructions one work-item runs.
pub fn work(function: &Function) -> f64 {
    let nest = Nest::new(function);
    let steps = |&instruction: &Value| match function.op(instruction) {
        Op::Build => function.args(instruction).len(),
        _ => 1,
    };
    let in_block = |&block: &Block| function.blocks[block].instructions.iter().map(steps).sum::<usize>() as f64;
    nest.flow.order.iter().map(|block| weight(&nest, *block) * in_block(block)).sum()
}

/// In such code, one work-item alone leaves the processor waiting for each result.
fn seldom_touches_memory(function: &Function, blocks: &[Block]) -> bool {
    let ops = || blocks.iter().flat_map(|&block| &function.blocks[block].instructions).map(|&each| function.op(each));
    ops().filter(|op| !op.is_pure()).count() * OPERATIONS_PER_RARE_ACCESS < ops().count()
}

fn hottest_loop(function: &Function, nest: &Nest) -> Option<Loop> {
    let work = |&block: &Block| weight(nest, block) * function.blocks[block].instructions.len() as f64;
    nest.flow.order.iter().max_by(|a, b| work(a).total_cmp(&work(b))).and_then(|&block| nest.innermost(block))
}

fn hottest_blocks<'a>(function: &Function, nest: &'a Nest) -> &'a [Block] {
    hottest_loop(function, nest).map_or(&nest.flow.order, |this| &nest.loops[this].blocks)
}

/// Whether each lane goes along a row of its own in the hottest loop.
fn walks_rows(function: &Function, control: &Control) -> bool {
    let likely = control.likely_strides(function);
    hottest_loop(function, &control.nest).is_some_and(|this| RowLoop::of(function, control, &likely, this).is_some())
}

/// How many registers each 32-bit value should span. More hide latency, until values no longer fit.
fn interleaving(function: &Function, control: &Control, registers: Registers) -> u16 {
    let (nest, blocks) = (&control.nest, hottest_blocks(function, &control.nest));
    // A wider bundle waits longer for its slowest lane.
    let is_divergent = hottest_loop(function, nest).is_some_and(|this| control.is_divergent_loop(this));
    let most = if is_divergent && registers.lanes() > 4 { 2 } else { 4 };
    // Each lane's piece of a row is transposed in registers, and comes from a cache line of its own.
    if walks_rows(function, control) || size(function, nest.flow.order.iter().copied()) > LARGEST_INTERLEAVED {
        return 1;
    }
    // Lanes wait in so many places that their masks alone fill the registers.
    if blocks.iter().any(|&block| control.waiting_elsewhere(block).nth(registers.count as usize).is_some()) {
        return 1;
    }
    let words = |value: Value| match (control.shapes[value], function.ty(value)) {
        (Shape::Varying, ty) if !ty.scalar.is_pointer() => ty.bytes().div_ceil(4),
        _ => 0,
    };
    // One register is left for what the back end needs in passing.
    let fitting = 1 << (registers.count / (pressure(function, blocks, words) + 1)).clamp(1, most).ilog2();
    let waits = || gain_of_doubling(function, control, fitting * registers.lanes(), registers) > WORTH_CROWDING;
    if u32::from(fitting) < most && waits() { 2 * fitting } else { fitting }
}
