//! Native code for kernels: which variant a launch gets, and when a faster one is worth its compile.
//!
//! Under [`Tier::Auto`] a kernel runs on the quick tier until the time that it has spent there, and is about to, exceeds
//! what the fastest tier takes to compile. Whatever comes after, little more than twice the ideal time has been spent.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ferrocl_codegen::{self as codegen, CpuLevel, Executable, Footprint, Variant};
use serde_json::json;

use crate::config::{Config, Tier};
use crate::error::{Error, ErrorCode, Result, error};
use crate::object::{Kernel, Label, on_compiler_stack};
use crate::os::{self, lock, perf_map};

/// A kernel that is launched in more shapes than this gets general variants for all the others.
const MAX_VARIANTS: usize = 8;
/// The fastest tier's compile time in nanoseconds: a fixed part, and a part for each instruction.
const COMPILE_BASE: u64 = 400_000;
const COMPILE_PER_INSTRUCTION: u64 = 3_000;
/// Instructions of unoptimised IR that the quick tier gets through in a nanosecond.
const INSTRUCTIONS_PER_NANOSECOND: u64 = 8;
/// How often a kernel with loops is guessed to run each instruction, until it has been timed.
const TRIPS_GUESS: u64 = 8;

/// Why there is no code.
struct Failure {
    error: Error,
    /// It came from a shortage.
    may_pass: bool,
}

/// The code that a launch starts with.
pub(crate) struct Selection {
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
    pub(crate) fn select(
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
        if let Some(Err(cause)) = &known {
            self.warn_of_slower_tier(Tier::Quick, cause);
        }
        Ok(Selection { code, upgrade: known.is_none().then_some(fastest) })
    }

    pub(crate) fn add_debt(&self, nanoseconds: u64) {
        self.entry().variants.debt.fetch_add(nanoseconds, Ordering::Relaxed);
    }

    /// `expected` is the time that the quick tier would still take.
    pub(crate) fn pays_to_upgrade(&self, expected: u64) -> bool {
        let entry = self.entry();
        let compile_time = COMPILE_BASE + entry.footprint.instructions * COMPILE_PER_INSTRUCTION;
        entry.variants.debt.load(Ordering::Relaxed).saturating_add(expected) > compile_time
    }

    /// The tier of the newest code, if any has been compiled.
    pub fn tier(&self) -> Option<Tier> {
        self.entry().variants.iter().filter(|compiled| compiled.code.is_ok()).last().map(|compiled| compiled.tier)
    }

    /// Finds or compiles a variant. Here [`Tier::Auto`] means the fastest.
    pub(crate) fn code(&self, tier: Tier, variant: &Variant) -> Result<Arc<Executable>> {
        self.code_by(tier, variant, |tier, variant| self.generate(tier, variant))
    }

    fn code_by(
        &self,
        tier: Tier,
        variant: &Variant,
        generate: impl Fn(Tier, &Variant) -> Result<Executable, Failure>,
    ) -> Result<Arc<Executable>> {
        if let Some(code) = self.find(variant) {
            return code;
        }
        let variants = &self.entry().variants;
        let _compiling = lock(variants.compiling.get());
        if let Some(code) = self.find(variant) {
            return code;
        }
        let siblings = variants.iter().filter(|compiled| compiled.variant.tier() == variant.tier());
        let variant = if siblings.count() >= MAX_VARIANTS { variant.generalised() } else { variant.clone() };

        let mut tier = self.resolve(tier);
        let mut outcome = generate(tier, &variant);
        if let (Tier::Wide, Err(Failure { error, .. })) = (tier, &outcome) {
            tier = Tier::Vector;
            let narrower = generate(tier, &variant.on_tier(codegen::Tier::Vector));
            if narrower.is_ok() {
                self.warn_of_slower_tier(tier, error);
            }
            outcome = narrower;
        }
        variants.debt.store(0, Ordering::Relaxed);

        let is_lasting = !outcome.as_ref().is_err_and(|failure| failure.may_pass);
        let code = outcome.map(Arc::new).map_err(|failure| failure.error);
        if is_lasting {
            variants.push(variant, tier, code.clone());
        }
        code
    }

    fn generate(&self, tier: Tier, variant: &Variant) -> Result<Executable, Failure> {
        let device = self.program.device();
        // That the compiler's thread does not start is a shortage too.
        let mut may_pass = true;
        let compile = || {
            may_pass = false;
            let code = match self.entry().instrumented.get() {
                Some(instrumented) => instrumented.compile(variant, device.cpu()),
                None => codegen::compile(self.program.module(), self.signature(), variant, device.cpu()),
            };
            may_pass = code.as_ref().is_err_and(codegen::Error::is_out_of_resources);
            code.map_err(|cause| {
                let message = format!("kernel `{}` cannot be made executable: {cause}", self.name());
                if cause.is_out_of_host_memory() {
                    error!(OutOfHostMemory, "{message}")
                } else {
                    error!(OutOfResources, "{message}")
                }
            })
        };
        let label = |_: &_| Label {
            category: "build",
            name: format!("generate {}", self.name()),
            details: json!({ "tier": tier.to_string() }),
        };
        let code = device.traced(|| on_compiler_stack(compile), label).map_err(|error| Failure {
            error: error.with_code_for_bug(ErrorCode::InvalidProgramExecutable),
            may_pass,
        })?;
        if let Some(addresses) = code.addresses().filter(|_| device.config().perf_map) {
            perf_map::add(addresses, &format!("{} [{tier}]", self.name()));
        }
        Ok(code)
    }

    /// No call fails, so this is the only sign of why the kernel is slow. It is given once.
    pub(crate) fn warn_of_slower_tier(&self, tier: Tier, cause: &Error) {
        if !self.entry().variants.has_warned.swap(true, Ordering::Relaxed) {
            os::print_error(&format!(
                "kernel `{}` runs on the {tier} tier, as a faster one failed: {cause}",
                self.name()
            ));
        }
    }

    fn find(&self, variant: &Variant) -> Option<Result<Arc<Executable>>> {
        let find = |variant: &Variant| self.entry().variants.iter().find(|compiled| compiled.variant == *variant);
        Some(find(variant).or_else(|| find(&variant.generalised()))?.code.clone())
    }

    /// The widest vectors of a processor at the baseline are those of the vector tier. A checked kernel has no use for
    /// wider ones, and cannot be interpreted.
    fn resolve(&self, tier: Tier) -> Tier {
        let is_checked = self.program.device().hooks().sanitizer.is_some();
        let is_narrow = !cfg!(feature = "wide") || self.program.device().cpu().level() == CpuLevel::Baseline;
        match tier {
            Tier::Interpret if is_checked => Tier::Quick,
            Tier::Auto | Tier::Wide if is_checked || is_narrow => Tier::Vector,
            Tier::Auto => Tier::Wide,
            tier => tier,
        }
    }

    pub(crate) fn backend_tier(&self, tier: Tier) -> codegen::Tier {
        match self.resolve(tier) {
            Tier::Interpret => codegen::Tier::Interpret,
            Tier::Quick => codegen::Tier::Quick,
            Tier::Vector => codegen::Tier::Vector,
            Tier::Wide | Tier::Auto => codegen::Tier::Wide,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object::{Device, Program};

    #[test]
    fn what_the_wide_tier_cannot_take_runs_on_the_vector_tier() {
        let source = b"kernel void k(global int *x) { x[get_global_id(0)]++; }";
        let program = Program::build(&Device::new(Config::default()), source, "").program.unwrap();
        let kernel = program.kernel("k").unwrap();
        let range = codegen::NdRange {
            work_dim: 1,
            global_offset: [0; 3],
            global_size: [256, 1, 1],
            local_size: [64, 1, 1],
            sub_group_size: 16,
        };
        let variant = Variant::new(kernel.backend_tier(Tier::Wide), &kernel.entry().footprint, &range, &[]);
        let all_but_wide = |tier, variant: &Variant| match variant.tier() {
            codegen::Tier::Wide => {
                Err(Failure { error: error!(OutOfResources, "no such instruction"), may_pass: false })
            }
            _ => kernel.generate(tier, variant),
        };

        let code = kernel.code_by(Tier::Wide, &variant, all_but_wide).unwrap();
        assert!(code.width() > 1);
        assert_eq!(kernel.tier(), Some(Tier::Vector));
        assert_eq!(kernel.entry().variants.has_warned.load(Ordering::Relaxed), variant.tier() == codegen::Tier::Wide);
        assert!(Arc::ptr_eq(&code, &kernel.code(Tier::Wide, &variant).unwrap()));
    }
}
