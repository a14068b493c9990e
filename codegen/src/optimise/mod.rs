//! Passes that make a function faster, each in a file of its own. None changes a result's bits.

pub mod addresses;
mod copies;
pub mod dead;
pub mod divide;
mod flatten;
mod fold;
pub mod hoist;
mod known_memory;
pub mod promote;
pub mod reducible;
pub mod scalarise;
pub mod simplify;
pub mod slots;
mod spaces;
#[cfg(test)]
mod tests;
pub mod tidy;
pub mod trips;
mod unroll;
pub mod unrotate;
pub mod walk;

use ferrocl_ir::{Flow, Function, Module};

use crate::analysis::bounds::Bounds;
use crate::analysis::points_to::{Pointee, PointsTo};

/// What passes may rely on beyond the function itself.
#[derive(Clone, Copy)]
pub struct Facts<'m> {
    pub module: &'m Module,
    pub bounds: Bounds,
    /// Present for a kernel and for its regions, whose first parameters are the kernel's.
    pub pointees: Option<&'m [Pointee]>,
}

impl Facts<'_> {
    pub fn points_to(self, function: &Function, flow: &Flow) -> PointsTo {
        PointsTo::new(function, flow, self.pointees)
    }

    /// Checks, in builds with debug assertions, that a pass left valid IR.
    pub fn verify(self, function: &Function, after: &str) {
        if cfg!(debug_assertions)
            && let Err(error) = ferrocl_ir::verify_function(function, self.module)
        {
            panic!("invalid IR after {after}: {error}\n{function}");
        }
    }
}

/// The passes that pay for themselves even in code that runs once.
pub fn basic(function: &mut Function, facts: Facts) {
    promote::run(function);
    simplify::run(function, facts);
    follow_pointers(function, facts);
    if copies::expand(function) {
        promote::run(function);
        simplify::run(function, facts);
        follow_pointers(function, facts);
    }
    facts.verify(function, "basic optimisation");
}

/// Pointers that were themselves in variables only now show which spaces and slots they point to.
fn follow_pointers(function: &mut Function, facts: Facts) {
    loop {
        if spaces::run(function) {
            simplify::run(function, facts);
        }
        if function.slots.is_empty() || !promote::run(function) {
            break;
        }
        simplify::run(function, facts);
    }
}

/// The passes for hot code, on top of [`basic`].
pub fn thorough(function: &mut Function, facts: Facts) {
    const LOOP_LEVELS: usize = 4;
    let mut budget = unroll::Budget::default();
    for _ in 0..LOOP_LEVELS {
        if !unroll::run(function, &mut budget) {
            break;
        }
        basic(function, facts);
    }
    if flatten::run(function) {
        simplify::run(function, facts);
    }
    facts.verify(function, "thorough optimisation");
}
