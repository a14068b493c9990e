//! The compiled forms of one kernel. The layer `jit` decides which to make.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, Mutex};

use ferrocl_codegen::Variant;

use super::plans::Plans;
use crate::error::Result;
use crate::os::{OnceBox, ProcessLocal};

#[derive(Default)]
pub(crate) struct Variants {
    /// The oldest, in a list that only grows and that a launch reads without a lock.
    first: OnceBox<Compiled>,
    /// Held during a compile, so that threads do not repeat each other's. Other kernels are not held up.
    pub compiling: ProcessLocal<Mutex<()>>,
    pub is_compiling_in_background: ProcessLocal<AtomicBool>,
    /// Nanoseconds that threads have spent on slower code since the last compile.
    pub debt: AtomicU64,
    pub lane_dimension: AtomicU8,
    pub has_warned: AtomicBool,
}

pub(crate) struct Compiled {
    pub variant: Variant,
    /// It is of a lower tier if the variant's failed. A failure is kept too, unless it came from a shortage that may
    /// pass.
    pub code: Result<Arc<Plans>>,
    next: OnceBox<Compiled>,
}

impl Variants {
    pub fn iter(&self) -> impl Iterator<Item = &Compiled> {
        std::iter::successors(self.first.get(), |compiled| compiled.next.get())
    }

    /// The caller holds `compiling`.
    pub fn push(&self, variant: Variant, code: Result<Arc<Plans>>) {
        let end = self.iter().last().map_or(&self.first, |last| &last.next);
        end.get_or_init(|| Box::new(Compiled { variant, code, next: OnceBox::new() }));
    }
}
