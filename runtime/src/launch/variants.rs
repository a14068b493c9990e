//! The compiled forms of a kernel, and the policy that decides when a faster one is worth its compile.
//!
//! Under [`Tier::Auto`] a kernel runs on the quick tier until the time that it has spent there, and is about to, exceeds
//! what the fastest tier takes to compile. Whatever comes after, little more than twice the ideal time has been spent.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use ferrocl_codegen::{self as codegen, CpuLevel, Executable, Footprint, Variant};
use serde_json::json;

use super::perf_map;
use crate::internal::{error, lock};
use crate::kernel::Kernel;
use crate::os::on_compiler_stack;
use crate::trace::Label;
use crate::{Config, Result, Tier};

/// A kernel that is launched in more shapes than this gets general variants for all the others.
const MAX_VARIANTS: usize = 8;
/// The fastest tier's compile time in nanoseconds: a fixed part, and a part for each instruction.
const COMPILE_BASE: u64 = 400_000;
const COMPILE_PER_INSTRUCTION: u64 = 3_000;
/// Instructions of unoptimised IR that the quick tier gets through in a nanosecond.
const INSTRUCTIONS_PER_NANOSECOND: u64 = 8;
/// How often a kernel with loops is guessed to run each instruction, until it has been timed.
const TRIPS_GUESS: u64 = 8;

#[derive(Default)]
pub(crate) struct Variants {
    compiled: Mutex<Vec<Compiled>>,
    /// Held during a compile, so that threads do not repeat each other's. Other kernels are not held up.
    compiling: Mutex<()>,
    /// Nanoseconds spent on the quick tier since the last compile for a faster one.
    debt: AtomicU64,
}

struct Compiled {
    variant: Variant,
    tier: Tier,
    /// A failure is kept too, unless it came from a shortage that may pass.
    code: Result<Arc<Executable>>,
}

/// The code that a launch starts with.
pub(super) struct Selection {
    pub code: Arc<Executable>,
    /// What to move up to if the launch turns out to be long.
    pub upgrade: Option<Variant>,
}

/// A guess at the nanoseconds that some work-items take on the quick tier, on one thread.
fn quick_time(footprint: &Footprint, work_items: u64) -> u64 {
    let trips = if footprint.has_loops { TRIPS_GUESS } else { 1 };
    footprint.instructions.saturating_mul(trips).saturating_mul(work_items) / INSTRUCTIONS_PER_NANOSECOND
}

impl Kernel {
    /// `specialise` gives the launch's own variant on a tier.
    pub(super) fn select(
        &self,
        items_per_thread: u64,
        specialise: impl Fn(codegen::Tier) -> Variant,
    ) -> Result<Selection> {
        let Config { tier, shuffle, .. } = *self.program.device().config();
        // Tiers order the work-items of a group differently, so on a shuffled device timing must not choose among them.
        if tier != Tier::Auto || shuffle.is_some() {
            return Ok(Selection { code: self.code(tier, &specialise(self.backend_tier(tier)))?, upgrade: None });
        }
        let fastest = specialise(self.backend_tier(tier));
        let mut known = self.find(&fastest);
        if known.is_none() && self.pays_to_upgrade(quick_time(&self.entry().footprint, items_per_thread)) {
            known = Some(self.code(tier, &fastest));
        }
        if let Some(Ok(code)) = known {
            return Ok(Selection { code, upgrade: None });
        }
        let code = self.code(Tier::Quick, &specialise(codegen::Tier::Quick))?;
        Ok(Selection { code, upgrade: known.is_none().then_some(fastest) })
    }

    pub(super) fn add_debt(&self, nanoseconds: u64) {
        self.entry().variants.debt.fetch_add(nanoseconds, Ordering::Relaxed);
    }

    /// `expected` is the time that the quick tier would still take.
    pub(super) fn pays_to_upgrade(&self, expected: u64) -> bool {
        let entry = self.entry();
        let compile_time = COMPILE_BASE + entry.footprint.instructions * COMPILE_PER_INSTRUCTION;
        entry.variants.debt.load(Ordering::Relaxed).saturating_add(expected) > compile_time
    }

    /// The tier of the newest code, if any has been compiled.
    pub(crate) fn tier(&self) -> Option<Tier> {
        lock(&self.entry().variants.compiled)
            .iter()
            .rfind(|compiled| compiled.code.is_ok())
            .map(|compiled| compiled.tier)
    }

    /// Finds or compiles a variant. Here [`Tier::Auto`] means the fastest.
    pub(super) fn code(&self, tier: Tier, variant: &Variant) -> Result<Arc<Executable>> {
        if let Some(code) = self.find(variant) {
            return code;
        }
        let variants = &self.entry().variants;
        let _compiling = lock(&variants.compiling);
        if let Some(code) = self.find(variant) {
            return code;
        }
        let (tier, cpu) = (self.resolve(tier), self.program.device().cpu());
        let is_full = lock(&variants.compiled).iter().filter(|compiled| compiled.tier == tier).count() >= MAX_VARIANTS;
        let variant = if is_full { variant.generalised() } else { variant.clone() };
        let mut may_pass = true;
        let compile = || {
            may_pass = false;
            let code = match self.entry().instrumented.get() {
                Some(instrumented) => instrumented.compile(&variant, cpu),
                None => codegen::compile(self.program.module(), self.signature(), &variant, cpu),
            };
            code.map(Arc::new).map_err(|cause| {
                may_pass = cause.is_out_of_resources();
                error!(OutOfResources, "kernel `{}` cannot be made executable: {cause}", self.name())
            })
        };
        let label = |_: &_| Label {
            category: "build",
            name: format!("generate {}", self.name()),
            details: json!({ "tier": tier.to_string() }),
        };
        let code = self.program.device().traced(|| on_compiler_stack(compile), label);
        if self.program.device().config().perf_map
            && let Some(addresses) = code.as_ref().ok().and_then(|code| code.addresses())
        {
            perf_map::add(addresses, &format!("{} [{tier}]", self.name()));
        }
        variants.debt.store(0, Ordering::Relaxed);
        if code.is_ok() || !may_pass {
            lock(&variants.compiled).push(Compiled { variant, tier, code: code.clone() });
        }
        code
    }

    fn find(&self, variant: &Variant) -> Option<Result<Arc<Executable>>> {
        let compiled = lock(&self.entry().variants.compiled);
        let code =
            |variant: &Variant| Some(compiled.iter().find(|compiled| compiled.variant == *variant)?.code.clone());
        code(variant).or_else(|| code(&variant.generalised()))
    }

    /// The widest vectors of a processor at the baseline are those of the vector tier. A checked kernel has no use for
    /// wider ones, and cannot be interpreted.
    fn resolve(&self, tier: Tier) -> Tier {
        let is_checked = self.program.device().checker().is_some();
        let is_narrow = !cfg!(feature = "wide") || self.program.device().cpu().level() == CpuLevel::Baseline;
        match tier {
            Tier::Interpret if is_checked => Tier::Quick,
            Tier::Auto | Tier::Wide if is_checked || is_narrow => Tier::Vector,
            Tier::Auto => Tier::Wide,
            tier => tier,
        }
    }

    pub(super) fn backend_tier(&self, tier: Tier) -> codegen::Tier {
        match self.resolve(tier) {
            Tier::Interpret => codegen::Tier::Interpret,
            Tier::Quick => codegen::Tier::Quick,
            Tier::Vector => codegen::Tier::Vector,
            Tier::Wide | Tier::Auto => codegen::Tier::Wide,
        }
    }
}
