//! The compiled forms of one kernel. The layer `jit` decides which to make.

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

use ferrocl_codegen::{Executable, Variant};

use crate::config::Tier;
use crate::error::Result;
use crate::os::{OnceBox, ProcessLocal};

#[derive(Default)]
pub(crate) struct Variants {
    /// The oldest, in a list that only grows and that a launch reads without a lock.
    first: OnceBox<Compiled>,
    /// Held during a compile, so that threads do not repeat each other's. Other kernels are not held up.
    pub compiling: ProcessLocal<Mutex<()>>,
    /// Nanoseconds spent on the quick tier since the last compile for a faster one.
    pub debt: AtomicU64,
    pub has_warned: AtomicBool,
}

pub(crate) struct Compiled {
    pub variant: Variant,
    /// That of the code, which is below the variant's if that one failed.
    pub tier: Tier,
    /// A failure is kept too, unless it came from a shortage that may pass.
    pub code: Result<Arc<Executable>>,
    next: OnceBox<Compiled>,
}

impl Variants {
    pub fn iter(&self) -> impl Iterator<Item = &Compiled> {
        std::iter::successors(self.first.get(), |compiled| compiled.next.get())
    }

    /// The caller holds `compiling`.
    pub fn push(&self, variant: Variant, tier: Tier, code: Result<Arc<Executable>>) {
        let end = self.iter().last().map_or(&self.first, |last| &last.next);
        end.get_or_init(|| Box::new(Compiled { variant, tier, code, next: OnceBox::new() }));
    }
}
