//! Partly unrolls a loop in which each work-item reads along a row of its own.
//!
//! On one trip the lanes' elements are far apart, and would be gathered. Over several trips each lane's elements are
//! neighbours, which [`super::records`] joins into one load for each lane.
//!
//! ```text
//! for (k = 0; k < n; k++)          for (k = 0; k < n - 7; k += 8) { sum += a[id * n + k]; … sum += a[id * n + k + 7]; }
//!     sum += a[id * n + k];        for (; k < n; k++) sum += a[id * n + k];
//! ```

use ferrocl_ir::{Function, Op, Space, Unroll, Value};

use super::control::Control;
use super::memory::is_shuffled;
use super::{Sources, likely};
use crate::analysis::induction::Induction;
use crate::analysis::loops::{Loop, has_loops};
use crate::analysis::slots::accessed_type;
use crate::analysis::{size, split_offset};
use crate::edit::strip::Counted;

/// How much of its row a work-item loads at once.
const ROW_BYTES: u32 = 32;
/// How many instructions a loop may become.
const LARGEST_BODY: usize = 1_200;
/// Accesses are not joined past longer branches.
const MAX_BLOCKS: usize = 8;

pub fn run(function: &mut Function, sources: &Sources) -> bool {
    if !has_loops(function) {
        return false;
    }
    let control = Control::analyse(function, sources);
    let likely = control.likely_strides(function);
    let found =
        control.nest.loops.keys().filter_map(|this| Some((this, RowLoop::of(function, &control, &likely, this)?)));
    let found: Vec<(Loop, RowLoop)> = found.collect();
    if found.is_empty() {
        return false;
    }
    let original = function.clone();
    for (this, RowLoop { counted, trips, .. }) in found {
        counted.unroll(function, &original, Induction { nest: &control.nest, homes: &control.homes, this }, trips);
    }
    true
}

/// A loop that gains from this.
pub struct RowLoop {
    counted: Counted,
    trips: u16,
    /// The accesses that go along a row.
    pub accesses: Vec<Value>,
}

impl RowLoop {
    pub fn of(function: &Function, control: &Control, likely: &likely::LikelyStrides, this: Loop) -> Option<Self> {
        let nest = &control.nest;
        let induction = Induction { nest, homes: &control.homes, this };
        let size = nest.is_innermost(this).then(|| size(function, nest.loops[this].blocks.iter().copied()))?;
        // Lanes that end early would leave most trips to the remainder.
        if 2 * size > LARGEST_BODY || nest.loops[this].blocks.len() > MAX_BLOCKS || control.is_divergent_loop(this) {
            return None;
        }
        let is_plain = |op: &Op| !op.has_effect() || *op == Op::Store { volatile: false };
        if function.blocks[induction.header()].unroll == Unroll::Never
            || !induction.instructions(function).all(|it| is_plain(function.op(it)))
        {
            return None;
        }
        let counted = Counted::of(function, induction)?;
        let bytes_per_trip = |access: Value| {
            let is_on_every_trip = nest.dominators.dominates(control.homes[access], nest.latch(this));
            let ty = accessed_type(function, access).filter(|_| is_on_every_trip)?;
            let pointer = function.args(access)[0];
            let is_interleaved = function.ty(pointer).space() == Some(Space::Private);
            let is_gathered = !is_interleaved
                && likely[pointer].is_none_or(|stride| !is_shuffled(stride, ty, function.op(access).has_effect()));
            let step = u32::try_from(induction.constant_step(function, pointer)?.unsigned_abs()).ok()?;
            (is_gathered && (1..=ROW_BYTES / 2).contains(&step) && step.is_multiple_of(ty.scalar.bytes()))
                .then_some((ty, step))
        };
        let mut rows =
            Vec::from_iter(induction.instructions(function).filter_map(|it| Some((it, bytes_per_trip(it)?))));
        let record_of = |access| (split_offset(function, function.args(access)[0]).0, function.op(access));
        let records = Vec::from_iter(rows.iter().map(|&(access, _)| record_of(access)));
        // Over gaps, most of what a lane loads would be thrown away.
        rows.retain(|&(access, (ty, step))| {
            records.iter().filter(|&&record| record == record_of(access)).count() as u32 * ty.bytes() >= step
        });
        let trips = ROW_BYTES.div_ceil(rows.iter().map(|&(_, (_, step))| step).min()?).min(16).next_power_of_two();
        let fits = size * trips as usize <= LARGEST_BODY;
        fits.then(|| Self {
            counted,
            trips: trips as u16,
            accesses: rows.into_iter().map(|(access, _)| access).collect(),
        })
    }
}
