//! Finding or making the code of a variant.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ferrocl_codegen::{self as codegen, CpuLevel, Cuts, Executable, Plan, Variant};
use serde_json::json;

use crate::config::{Config, PlanChoice, Tier};
use crate::error::{Error, ErrorCode, Result, error};
use crate::object::{Compiled, Kernel, Label, Plans, on_compiler_stack};
use crate::os::{self, perf_map};

/// With this many siblings, a kernel's further ones give up whatever the newest does not share.
pub(super) const MAX_VARIANTS: usize = 24;

/// Why there is no code.
pub(super) struct Failure {
    pub error: Error,
    /// It came from a shortage.
    pub may_pass: bool,
}

/// An executable, and the nanoseconds for which the compiler's thread ran to make it.
type Generated = (Executable, u64);

impl Kernel {
    /// The tier of the newest code, if any has been compiled.
    pub fn tier(&self) -> Option<Tier> {
        let newest = self.variants().iter().filter_map(|compiled| compiled.code.as_ref().ok()).last();
        newest.map(|plans| public_tier(plans.variant.tier()))
    }

    /// The dimension along which the kernel's code likes its groups to be long.
    pub(crate) fn lane_dimension(&self) -> usize {
        self.variants().lane_dimension.load(Relaxed).into()
    }

    pub(super) fn note_plan(&self, code: &Executable) {
        if code.plan().width() > 1 {
            self.variants().lane_dimension.store(code.plan().tile.dimension, Relaxed);
        }
    }

    /// A checked kernel does, since its findings name their groups.
    pub(crate) fn depends_on_groups(&self) -> bool {
        let device = self.device();
        let look = || Ok(codegen::depends_on_groups(self.program.module(), self.signature(), device.cpu()).ok());
        let verdict = || Box::new(on_compiler_stack(look).ok().flatten().unwrap_or(true));
        device.hooks().sanitizer.is_some() || *self.variants().depends_on_groups.get_or_init(verdict)
    }

    pub(crate) fn cuts(&self) -> &Cuts {
        let look = || Ok(codegen::cuts(self.program.module(), self.signature(), self.device().cpu()).ok());
        let found = || self.entry().footprint.may_cut_rows().then(|| on_compiler_stack(look).ok()?)?;
        self.variants().cuts.get_or_init(|| Box::new(found().unwrap_or_default()))
    }

    /// Finds or compiles a variant.
    pub(super) fn code(&self, variant: &Variant) -> Result<Arc<Plans>> {
        self.code_by(variant, |variant| self.generate(variant, self.program.device().config().plan.forced()))
    }

    pub(super) fn code_by(
        &self,
        variant: &Variant,
        generate: impl Fn(&Variant) -> Result<Generated, Failure>,
    ) -> Result<Arc<Plans>> {
        if let Some(compiled) = self.find(variant) {
            return compiled.code.clone();
        }
        let variants = self.variants();
        let _turn = variants.take_turn(variant);
        if let Some(compiled) = self.find(variant) {
            return compiled.code.clone();
        }
        let newest = self.siblings(variant).skip(MAX_VARIANTS - 1).last();
        let variant = newest.map_or_else(|| variant.clone(), |newest| variant.meet(&newest.variant));

        let mut made_for = variant.clone();
        let mut outcome = generate(&made_for);
        if let Err(failure @ Failure { error, .. }) = &outcome
            && self.may_do_on_vector_tier(variant.tier(), failure)
        {
            made_for = variant.on_tier(codegen::Tier::Vector);
            let narrower = generate(&made_for);
            if narrower.is_ok() {
                self.warn_of_slower_tier(Tier::Vector, error);
            }
            outcome = narrower;
        }

        let is_lasting = !outcome.as_ref().is_err_and(|failure| failure.may_pass);
        let code = outcome.map(|(first, time)| self.plans_from(made_for, first, time)).map_err(|failure| failure.error);
        if is_lasting {
            variants.push(variant, code.clone());
        }
        code
    }

    /// That tier has another back end than `wide`, and on most hosts than `quick`.
    fn may_do_on_vector_tier(&self, tier: codegen::Tier, failure: &Failure) -> bool {
        tier == codegen::Tier::Wide || tier == codegen::Tier::Quick && !failure.may_pass && !self.program.is_debugged()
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

    pub(super) fn generate(&self, variant: &Variant, plan: Option<Plan>) -> Result<Generated, Failure> {
        let (device, tier) = (self.program.device(), public_tier(variant.tier()));
        let with_lines = device.config().perf_dump.as_ref().map(|_| variant.with_lines());
        let variant = with_lines.as_ref().unwrap_or(variant);
        // That the compiler's thread does not start is a shortage too.
        let (mut may_pass, mut time) = (true, 0);
        let compile = || {
            may_pass = false;
            let start = os::thread_time();
            let code = match self.entry().instrumented.get() {
                Some(instrumented) => instrumented.compile(variant, device.cpu()),
                None if self.program.is_debugged() => self.compile_for_debugger(variant),
                None => codegen::compile(self.program.module(), self.signature(), variant, device.cpu(), plan),
            };
            time = os::thread_time() - start;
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
        device.code_cache().account(self.program.code(), &code);
        if let Some(addresses) = code.addresses().filter(|_| device.config().perf_map) {
            perf_map::add(addresses, &format!("{} [{tier}]", self.name()));
        }
        device.config().perf_dump.iter().for_each(|folder| self.dump_for_perf(folder, &code, tier));
        Ok((code, time))
    }

    /// No call fails, so this is the only sign of why the kernel is slow. It is given once.
    pub(super) fn warn_of_slower_tier(&self, tier: Tier, cause: &Error) {
        if !self.variants().has_warned.swap(true, Relaxed) {
            os::print_error(&format!(
                "kernel `{}` runs on the {tier} tier, as a faster one failed: {cause}",
                self.name()
            ));
        }
    }

    pub(super) fn siblings<'a>(&'a self, variant: &Variant) -> impl Iterator<Item = &'a Compiled> {
        self.variants().iter().filter(move |compiled| compiled.variant.is_sibling_of(variant))
    }

    /// The best code that there will be for a variant, if it has been compiled.
    pub(super) fn find(&self, variant: &Variant) -> Option<&Compiled> {
        let own = self.siblings(variant).find(|compiled| compiled.variant == *variant);
        let serving = || self.siblings(variant).find(|compiled| compiled.variant.serves(variant));
        own.or_else(|| self.siblings(variant).nth(MAX_VARIANTS - 1).and_then(|_| serving()))
    }

    /// Here [`Tier::Auto`] means the fastest. The widest vectors of a processor at the baseline are those of the vector
    /// tier. A checked kernel has no use for wider ones, and cannot be interpreted.
    pub(crate) fn backend_tier(&self, tier: Tier) -> codegen::Tier {
        let is_checked = self.program.device().hooks().sanitizer.is_some();
        let is_narrow = !cfg!(feature = "wide") || self.program.device().cpu().level() == CpuLevel::Baseline;
        match tier {
            _ if self.program.is_debugged() => codegen::Tier::Quick,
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
