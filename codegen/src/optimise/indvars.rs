//! Counts a loop's trips from zero, where its start and its bound have a term in common.
//!
//! A window around the work-item's own place starts at another number in each work-item, but is equally long in all.
//! Counted from zero, the loop is uniform, and can be unrolled if its length is constant. Only the test of whether it
//! runs at all is left with the original numbers.
//!
//! ```text
//! for (i = x - r; i <= x + r; i++)    if (x - r <= x + r)
//!     body(i);                            for (i = x - r, k = 0; k <= 2u * r; i++, k++) body(i);
//! ```

use ferrocl_ir::{Builder, Condition, Function};

use super::promote;
use crate::analysis::homes;
use crate::analysis::induction::{Induction, Limit};
use crate::analysis::loops::Loop;
use crate::edit::difference::Difference;
use crate::edit::loops::{canonicalise, count_from_zero, guard};

pub fn run(function: &mut Function) -> bool {
    let nest = canonicalise(function);
    let homes = homes(function, &nest.flow);
    let window = |this| Some((this, Window::of(function, Induction { nest: &nest, homes: &homes, this })?));
    let (loops, windows): (Vec<Loop>, Vec<Window>) = nest.loops.keys().filter_map(window).unzip();
    if loops.is_empty() {
        return false;
    }
    let headers = Vec::from_iter(loops.iter().map(|&this| nest.loops[this].header));
    let length =
        |(window, &this): (&Window, &Loop)| window.length.emit(&mut Builder::at(function, nest.preheader(this)));
    let lengths = Vec::from_iter(windows.iter().zip(&loops).map(length));
    let guarded = guard(function, &nest, &loops);

    let nest = canonicalise(function);
    for ((window, header), length) in windows.iter().zip(headers).zip(lengths) {
        if let Some(this) = nest.headed_by(header).filter(|_| guarded.contains(&header)) {
            let condition = if is_strict(window.limit.condition) { Condition::ULt } else { Condition::ULe };
            count_from_zero(function, &nest, this, condition, length);
        }
    }
    promote::run(function);
    true
}

fn is_strict(condition: Condition) -> bool {
    matches!(condition, Condition::SLt | Condition::ULt)
}

struct Window {
    limit: Limit,
    /// The bound less the start.
    length: Difference,
}

impl Window {
    fn of(function: &Function, induction: Induction) -> Option<Self> {
        let limit = induction.limits(function).find(|limit| limit.block == induction.header())?;
        let ty = function.ty(limit.bound);
        // Up to and including the greatest number, a loop ends only by another exit, and counted it would end there.
        let is_exact = is_strict(limit.condition) || induction.nest.exits(function, induction.this).count() == 1;
        if !is_exact || ty.is_vector() || function.as_constant(limit.counter.step) != Some(1) {
            return None;
        }
        let length = Difference::of(function, induction, limit.bound, limit.counter.start);
        let is_fixed = length.terms().all(|term| induction.is_invariant(term));
        (is_fixed && length.has_cancelled()).then_some(Self { limit, length })
    }
}
