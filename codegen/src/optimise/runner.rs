//! The one place where passes are run: it finds them memory, verifies what they leave, and shows it to an observer.

use std::time::{Duration, Instant};

use cranelift_entity::EntitySet;
use ferrocl_ir::{Flow, Function, FunctionId, Headroom, Module};

use super::SIMPLIFY;
use crate::analysis::bounds::Bounds;
use crate::analysis::points_to::{Pointee, PointsTo};
use crate::error::Error;

/// The most memory that a pass needs for each value of the function that it is given.
const BYTES_PER_VALUE: usize = 600;

/// What passes may rely on beyond the function itself.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub module: &'a Module,
    pub bounds: Bounds,
    /// Present for a kernel and for its regions, whose first parameters are the kernel's.
    pub pointees: Option<&'a [Pointee]>,
    /// The functions that touch only private and constant memory.
    pub self_contained: &'a EntitySet<FunctionId>,
}

impl Facts<'_> {
    pub fn points_to(self, function: &Function, flow: &Flow) -> PointsTo {
        PointsTo::new(function, flow, self.pointees).with_self_contained(self.self_contained)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// For code that may run only once.
    Quick,
    /// Also for the few passes that gain scalar code the most for their time.
    Light,
    Hot,
    /// Also for changes to which work-items are together, or to their order. Sub-groups and checked runs rule those
    /// out.
    Reordering,
}

/// A change to one function that needs nothing but the facts.
#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    /// The least effort at which it runs.
    effort: Effort,
    /// Says whether it changed anything.
    pub run: fn(&mut Function, Facts) -> bool,
    needs_cleanup: bool,
}

impl Pass {
    /// Whenever it changes a function, `simplify` follows it.
    pub const fn new(name: &'static str, effort: Effort, run: fn(&mut Function, Facts) -> bool) -> Self {
        Self { name, effort, run, needs_cleanup: true }
    }

    pub const fn only_at(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    pub const fn needing_no_cleanup(self) -> Self {
        Self { needs_cleanup: false, ..self }
    }
}

/// Is given each pass's name, the time that it took and the function that it left.
pub type Observer<'a> = &'a dyn Fn(&'static str, Duration, &Function);

#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub facts: Facts<'a>,
    pub effort: Effort,
    pub headroom: &'a Headroom,
    pub observer: Option<Observer<'a>>,
}

impl<'a> Runner<'a> {
    pub fn with_pointees(self, pointees: Option<&'a [Pointee]>) -> Self {
        Self { facts: Facts { pointees, ..self.facts }, ..self }
    }

    /// Rules out the passes that reorder, if work-items must stay in the source's lockstep.
    pub fn keeping_order(self, is_in_lockstep: bool) -> Self {
        Self { effort: if is_in_lockstep { self.effort.min(Effort::Hot) } else { self.effort }, ..self }
    }

    /// Runs those of the passes that are worth the effort, in order. Says whether any changed the function.
    pub fn run(self, function: &mut Function, passes: &[Pass]) -> Result<bool, Error> {
        let mut any_changed = false;
        for pass in passes.iter().filter(|pass| pass.effort <= self.effort) {
            let changed = self.step(pass.name, function, |function| (pass.run)(function, self.facts))?;
            if changed && pass.needs_cleanup {
                self.run(function, &[SIMPLIFY])?;
            }
            any_changed |= changed;
        }
        Ok(any_changed)
    }

    /// Runs a pass that needs more than the facts, or that has more to tell than whether it changed anything.
    pub fn step<T>(
        self,
        name: &'static str,
        function: &mut Function,
        pass: impl FnOnce(&mut Function) -> T,
    ) -> Result<T, Error> {
        self.make_room(function.values.len())?;
        let start = self.observer.map(|_| Instant::now());
        let result = pass(function);
        if let Some((observer, start)) = self.observer.zip(start) {
            observer(name, start.elapsed(), function);
        }
        if cfg!(debug_assertions)
            && let Err(error) = ferrocl_ir::verify_function(function, self.facts.module)
        {
            panic!("invalid IR after {name}: {error}\n{function}");
        }
        Ok(result)
    }

    /// Runs a pass that builds a new function of about this many values.
    pub fn build<T>(
        self,
        name: &'static str,
        values: usize,
        pass: impl FnOnce() -> (Function, T),
    ) -> Result<(Function, T), Error> {
        self.make_room(values)?;
        let mut function = Function::declare(name, Vec::new(), ferrocl_ir::Type::VOID);
        let result = self.step(name, &mut function, |function| {
            let result;
            (*function, result) = pass();
            result
        })?;
        Ok((function, result))
    }

    /// Fails unless there is memory to work on this many values.
    pub fn make_room(self, values: usize) -> Result<(), Error> {
        Ok(self.headroom.ensure(values.saturating_mul(BYTES_PER_VALUE))?)
    }
}
