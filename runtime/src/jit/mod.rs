//! Native code for kernels: which variant a launch gets, and when a faster one is worth its compile.
//!
//! Under [`Tier::Auto`] a launch that looks long waits for the fastest tier. Any other starts on what is at hand: the
//! quick tier, or fast code that assumes less than it could. Once the time spent on that, and about to be, exceeds what
//! the right code takes to compile, it is compiled in the background, and launches move to it between two batches.

mod trials;

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use ferrocl_codegen::{self as codegen, CpuLevel, Executable, Footprint, Plan, Variant};
use serde_json::json;
pub(crate) use trials::Batch;

use crate::config::{Config, PlanChoice, Tier};
use crate::error::{Error, ErrorCode, Result, error};
use crate::object::{Compiled, Kernel, Label, Plans, on_compiler_stack};
use crate::os::{self, lock, perf_map};

/// With this many variants on one tier, a kernel's further ones give up whatever the newest does not share.
const MAX_VARIANTS: usize = 24;
/// A guess at the fastest tier's compile time in nanoseconds: a fixed part, and a part for each instruction.
const COMPILE_BASE: u64 = 400_000;
const COMPILE_PER_INSTRUCTION: u64 = 3_000;
/// The fastest tier takes about this many times as long to compile as the quick one.
const COMPILE_RATIO: u64 = 3;
/// Fast code that assumes too little is taken to waste one part in this many of its time.
const STAND_IN_WASTE: u64 = 4;
/// Instructions of unoptimised IR that the quick tier gets through in a nanosecond.
const INSTRUCTIONS_PER_NANOSECOND: u64 = 8;
/// How often a kernel is guessed to run each instruction until it has been timed, by the depth of its loops.
const TRIPS_GUESS: [u64; 3] = [1, 8, 256];
const BYTES_PER_NANOSECOND: u64 = 1;
const FEW_GROUPS: u64 = 4;

/// Why there is no code.
struct Failure {
    error: Error,
    /// It came from a shortage.
    may_pass: bool,
}

/// The code that a launch starts with.
pub(crate) struct Selection {
    pub plans: Arc<Plans>,
    /// What to move up to if the launch turns out to be long.
    pub upgrade: Option<Variant>,
}

/// One thread's part of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub work_items: u64,
    pub groups: u64,
    pub buffer_bytes: u64,
}

impl Share {
    /// Whether it is guessed to take longer on the quick tier than the fastest takes to compile.
    fn looks_long(self, footprint: &Footprint) -> bool {
        let trips = TRIPS_GUESS[footprint.loop_depth.min(2) as usize];
        let instructions = footprint.instructions.saturating_mul(trips).saturating_mul(self.work_items);
        // With so few groups a launch cannot move up in time, and its loops are likely to go through its buffers.
        let walked = if footprint.has_loops() && self.groups <= FEW_GROUPS { self.buffer_bytes } else { 0 };
        let time = (instructions / INSTRUCTIONS_PER_NANOSECOND).max(walked / BYTES_PER_NANOSECOND);
        time > COMPILE_BASE.saturating_add(footprint.instructions.saturating_mul(COMPILE_PER_INSTRUCTION))
    }
}

impl Kernel {
    /// `specialise` gives the launch's own variant on a tier.
    pub(crate) fn select(&self, share: Share, specialise: impl Fn(codegen::Tier) -> Variant) -> Result<Selection> {
        let Config { tier, shuffle, .. } = *self.program.device().config();
        let fastest = specialise(self.backend_tier(tier));
        // Tiers order the work-items of a group differently, so on a shuffled device timing must not choose among them.
        if tier != Tier::Auto || shuffle.is_some() {
            return Ok(Selection { plans: self.code(&fastest)?, upgrade: None });
        }
        let mut known = self.find(&fastest).map(|compiled| compiled.code.clone());
        if known.is_none() {
            if let Some(plans) = self.stand_in(&fastest).and_then(|compiled| compiled.code.clone().ok()) {
                return Ok(Selection { plans, upgrade: Some(fastest) });
            }
            known = share.looks_long(&self.entry().footprint).then(|| self.code(&fastest));
        }
        if let Some(Ok(plans)) = known {
            return Ok(Selection { plans, upgrade: None });
        }
        let plans = self.code(&specialise(codegen::Tier::Quick))?;
        if let Some(Err(cause)) = &known {
            self.warn_of_slower_tier(Tier::Quick, cause);
        }
        Ok(Selection { plans, upgrade: known.is_none().then_some(fastest) })
    }

    /// Accounts for a batch that ran on `plans` for want of code for `wanted`.
    pub(crate) fn consider_upgrade(&self, plans: &Plans, wanted: &Variant, batch: Batch) {
        let is_quick = plans.variant.tier() == codegen::Tier::Quick;
        let cost = plans.compile_time.saturating_mul(if is_quick { COMPILE_RATIO } else { STAND_IN_WASTE });
        let debt = self.entry().variants.debt.fetch_add(batch.time, Relaxed) + batch.time;
        if debt.saturating_add(batch.time_to_come) > cost && self.find(wanted).is_none() {
            let wanted = wanted.clone();
            self.in_background(move |kernel| {
                if let (Err(cause), true) = (kernel.code(&wanted), is_quick) {
                    kernel.warn_of_slower_tier(Tier::Quick, &cause);
                }
            });
        }
    }

    /// Starts a compile that nobody waits for, not even a process that ends. Says no if the kernel has one under way.
    fn in_background(&self, compile: impl FnOnce(&Self) + Send + 'static) -> bool {
        let is_busy = self.entry().variants.is_compiling_in_background.get();
        if is_busy.load(Relaxed) || is_busy.swap(true, Acquire) {
            return false;
        }
        let kernel = self.clone();
        let run = move || {
            compile(&kernel);
            kernel.entry().variants.is_compiling_in_background.get().store(false, Release);
        };
        let thread = std::thread::Builder::new().name("ferrocl-tiering".into());
        let has_started = os::with_signals_blocked(|| thread.spawn(run)).is_ok();
        if !has_started {
            self.entry().variants.debt.store(0, Relaxed);
            is_busy.store(false, Release);
        }
        has_started
    }

    /// The tier of the newest code, if any has been compiled.
    pub fn tier(&self) -> Option<Tier> {
        let newest = self.entry().variants.iter().filter_map(|compiled| compiled.code.as_ref().ok()).last();
        newest.map(|plans| public_tier(plans.variant.tier()))
    }

    /// The dimension along which the kernel's code likes its groups to be long.
    pub(crate) fn lane_dimension(&self) -> usize {
        self.entry().variants.lane_dimension.load(Relaxed).into()
    }

    fn note_plan(&self, code: &Executable) {
        if code.plan().width() > 1 {
            self.entry().variants.lane_dimension.store(code.plan().tile.dimension, Relaxed);
        }
    }

    /// Finds or compiles a variant.
    fn code(&self, variant: &Variant) -> Result<Arc<Plans>> {
        self.code_by(variant, |variant| self.generate(variant, self.program.device().config().plan.forced()))
    }

    fn code_by(
        &self,
        variant: &Variant,
        generate: impl Fn(&Variant) -> Result<Executable, Failure>,
    ) -> Result<Arc<Plans>> {
        if let Some(compiled) = self.find(variant) {
            return compiled.code.clone();
        }
        let variants = &self.entry().variants;
        let _compiling = lock(variants.compiling.get());
        if let Some(compiled) = self.find(variant) {
            return compiled.code.clone();
        }
        let newest = self.siblings(variant).skip(MAX_VARIANTS - 1).last();
        let variant = newest.map_or_else(|| variant.clone(), |newest| variant.meet(&newest.variant));

        let (mut made_for, start) = (variant.clone(), os::now());
        let mut outcome = generate(&made_for);
        if let (codegen::Tier::Wide, Err(Failure { error, .. })) = (variant.tier(), &outcome) {
            made_for = variant.on_tier(codegen::Tier::Vector);
            let narrower = generate(&made_for);
            if narrower.is_ok() {
                self.warn_of_slower_tier(Tier::Vector, error);
            }
            outcome = narrower;
        }
        variants.debt.store(0, Relaxed);

        let is_lasting = !outcome.as_ref().is_err_and(|failure| failure.may_pass);
        let code =
            outcome.map(|first| self.plans_from(made_for, first, os::now() - start)).map_err(|failure| failure.error);
        if is_lasting {
            variants.push(variant, code.clone());
        }
        code
    }

    fn plans_from(&self, variant: Variant, first: Executable, compile_time: u64) -> Arc<Plans> {
        let Config { tier, shuffle, plan, .. } = *self.program.device().config();
        self.note_plan(&first);
        let has_trials = tier == Tier::Auto && shuffle.is_none() && plan.0 == PlanChoice::Auto;
        let plans = Plans::new(variant, first, compile_time, has_trials);
        if plan.0 == PlanChoice::Each {
            (1..plans.count()).for_each(|number| self.compile_plan(&plans, number));
        }
        Arc::new(plans)
    }

    fn generate(&self, variant: &Variant, plan: Option<Plan>) -> Result<Executable, Failure> {
        let (device, tier) = (self.program.device(), public_tier(variant.tier()));
        // That the compiler's thread does not start is a shortage too.
        let mut may_pass = true;
        let compile = || {
            may_pass = false;
            let code = match self.entry().instrumented.get() {
                Some(instrumented) => instrumented.compile(variant, device.cpu()),
                None => codegen::compile(self.program.module(), self.signature(), variant, device.cpu(), plan),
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
        let label = |code: &Result<Executable>| Label {
            category: "build",
            name: format!("generate {}", self.name()),
            details: json!({ "tier": tier.to_string(), "plan": code.as_ref().ok().map(|code| code.plan().to_string()) }),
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
    fn warn_of_slower_tier(&self, tier: Tier, cause: &Error) {
        if !self.entry().variants.has_warned.swap(true, Relaxed) {
            os::print_error(&format!(
                "kernel `{}` runs on the {tier} tier, as a faster one failed: {cause}",
                self.name()
            ));
        }
    }

    fn siblings(&self, variant: &Variant) -> impl Iterator<Item = &Compiled> {
        let tier = variant.tier();
        self.entry().variants.iter().filter(move |compiled| compiled.variant.tier() == tier)
    }

    fn stand_in(&self, variant: &Variant) -> Option<&Compiled> {
        self.siblings(variant).find(|compiled| compiled.variant.serves(variant))
    }

    /// The best code that there will be for a variant, if it has been compiled.
    pub(crate) fn find(&self, variant: &Variant) -> Option<&Compiled> {
        let own = self.siblings(variant).find(|compiled| compiled.variant == *variant);
        own.or_else(|| self.siblings(variant).nth(MAX_VARIANTS - 1).and_then(|_| self.stand_in(variant)))
    }

    /// Here [`Tier::Auto`] means the fastest. The widest vectors of a processor at the baseline are those of the vector
    /// tier. A checked kernel has no use for wider ones, and cannot be interpreted.
    pub(crate) fn backend_tier(&self, tier: Tier) -> codegen::Tier {
        let is_checked = self.program.device().hooks().sanitizer.is_some();
        let is_narrow = !cfg!(feature = "wide") || self.program.device().cpu().level() == CpuLevel::Baseline;
        match tier {
            Tier::Interpret if !is_checked => codegen::Tier::Interpret,
            Tier::Interpret | Tier::Quick => codegen::Tier::Quick,
            Tier::Auto | Tier::Wide if !is_checked && !is_narrow => codegen::Tier::Wide,
            Tier::Auto | Tier::Wide | Tier::Vector => codegen::Tier::Vector,
        }
    }
}

fn public_tier(tier: codegen::Tier) -> Tier {
    match tier {
        codegen::Tier::Interpret => Tier::Interpret,
        codegen::Tier::Quick => Tier::Quick,
        codegen::Tier::Vector => Tier::Vector,
        codegen::Tier::Wide => Tier::Wide,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object::{Device, Program};

    fn kernel(body: &str) -> Kernel {
        let source = format!("kernel void k(global int *x) {{ x[get_global_id(0)]++; {body} }}");
        Program::build(&Device::new(Config::default()), source.as_bytes(), "").program.unwrap().kernel("k").unwrap()
    }

    fn fastest(kernel: &Kernel, row: u64) -> Variant {
        let (global_size, local_size) = ([4 * row, 1, 1], [row, 1, 1]);
        let range =
            codegen::NdRange { work_dim: 1, global_offset: [0; 3], global_size, local_size, sub_group_size: 16 };
        let arguments = codegen::Argument::typical(kernel.signature());
        Variant::new(kernel.backend_tier(Tier::Wide), &kernel.entry().footprint, &range, &arguments)
    }

    #[test]
    fn what_the_wide_tier_cannot_take_runs_on_the_vector_tier() {
        let kernel = kernel("");
        let variant = fastest(&kernel, 64);
        let all_but_wide = |variant: &Variant| match variant.tier() {
            codegen::Tier::Wide => {
                Err(Failure { error: error!(OutOfResources, "no such instruction"), may_pass: false })
            }
            _ => kernel.generate(variant, None),
        };

        let plans = kernel.code_by(&variant, all_but_wide).unwrap();
        assert!(plans.best().plan().width() > 1);
        assert_eq!(kernel.tier(), Some(Tier::Vector));
        assert_eq!(kernel.entry().variants.has_warned.load(Relaxed), variant.tier() == codegen::Tier::Wide);
        assert!(Arc::ptr_eq(&plans, &kernel.code(&variant).unwrap()));
    }

    #[test]
    fn a_kernel_with_many_shapes_gives_up_only_its_local_size() {
        let kernel = kernel("barrier(CLK_GLOBAL_MEM_FENCE);");
        let shapes = Vec::from_iter((1..=2 * MAX_VARIANTS as u64).map(|rows| fastest(&kernel, 64 * rows)));
        let compiled = Vec::from_iter(shapes.iter().map(|variant| kernel.code(variant).unwrap()));
        assert_eq!(kernel.entry().variants.iter().count(), MAX_VARIANTS + 1);
        assert_eq!(compiled[MAX_VARIANTS].variant, shapes[0].meet(&shapes[1]));
        assert_eq!(compiled[MAX_VARIANTS].best().plan(), compiled[0].best().plan());
    }

    #[test]
    fn one_group_that_loops_over_large_buffers_looks_long() {
        let (straight, looping) = (kernel(""), kernel("for (int i = 0; x[i]; i++) x[i]++;"));
        let share = Share { work_items: 1, groups: 1, buffer_bytes: 1 << 24 };
        assert!(share.looks_long(&looping.entry().footprint));
        assert!(!share.looks_long(&straight.entry().footprint));
        assert!(!Share { buffer_bytes: 1 << 12, ..share }.looks_long(&looping.entry().footprint));
    }

    #[test]
    fn nested_loops_look_longer_than_loops_in_a_row() {
        let share = Share { work_items: 2_048, groups: 16, buffer_bytes: 0 };
        let looks_long = |body| share.looks_long(&kernel(body).entry().footprint);
        assert!(looks_long("while (x[0]) while (x[1]) x[2]++;"));
        assert!(!looks_long("while (x[0]) x[2]++; while (x[1]) x[2]++;"));
    }

    #[test]
    fn trials_wait_until_they_are_paid_for_and_keep_the_faster_plan() {
        let kernel = kernel("");
        let plans = kernel.code(&fastest(&kernel, 64)).unwrap();
        let run = |time_of: &dyn Fn(usize) -> u64| {
            let plan = plans.take_turn();
            kernel.advance_trials(&plans, Batch { plan, work_items: 64, time: time_of(plan), time_to_come: 0 });
        };
        run(&|_| plans.compile_time);
        assert!(
            !kernel.entry().variants.is_compiling_in_background.get().load(Acquire) && plans.uncompiled(1).is_some()
        );
        while !plans.is_settled() {
            run(&|plan| if plan == 1 { 1_000_000 } else { 2_000_000 });
        }
        assert_eq!(plans.best().plan(), plans.code(1).unwrap().plan());
    }
}
