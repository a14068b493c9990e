//! Tells a kernel's author what became of each line.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use ferrocl_ir::{Flow, Function, Headroom, Kernel, Module, Op, Span, Value};
use rustc_hash::FxHashSet;

use super::pipeline::Job;
use super::plan::{Choice, Unbundled};
use crate::abi::{Form, Plan, Variant};
use crate::backend::{self, Backend, Code};
use crate::error::Error;
use crate::target::{Cpu, Tier};

/// One run of a pass, on one function.
pub struct PassRun {
    pub pass: &'static str,
    pub time: Duration,
    /// What it left, if that was asked for.
    pub ir: Option<String>,
}

pub struct Explanation {
    /// How many work-items share vector registers, or why none do.
    pub width: Result<u16, Unbundled>,
    pub plan: Plan,
    /// The launch runs as the rows that the kernel cuts its id into.
    pub is_reshaped: bool,
    /// The plans that a hot kernel would try, the most promising first.
    pub alternatives: Vec<Plan>,
    /// By file and line, each kind once. Columns are left at zero.
    pub remarks: Vec<(Span, Remark)>,
    /// In the order in which they ran.
    pub passes: Vec<PassRun>,
    /// What the back end is given: the work-group function, then those that stay out of line.
    functions: Vec<Function>,
    tier: Tier,
    cpu: Cpu,
}

impl Explanation {
    pub fn ir(&self) -> String {
        self.functions.iter().map(|function| format!("{function}\n")).collect()
    }

    /// What Cranelift would be given, whichever back end the tier has.
    pub fn clif(&self) -> String {
        self.functions.iter().map(|function| backend::clif(function.clone(), self.cpu)).collect()
    }

    /// The bytes of each function, of which the interpreter has none.
    pub fn native_code(&self) -> Result<Vec<Vec<u8>>, Error> {
        Ok(self.compile()?.into_iter().map(|code| code.bytes).collect())
    }

    /// How many instructions move a register to the stack. Only the wide tier counts them.
    pub fn spills(&self) -> Result<Option<usize>, Error> {
        Ok(self.compile()?.iter().map(|code| code.spills).sum())
    }

    fn compile(&self) -> Result<Vec<Code>, Error> {
        let Some(backend) = Backend::of(self.tier, self.cpu) else { return Ok(Vec::new()) };
        let compile = |function: &Function| backend::compile(function.clone(), backend, self.cpu, &Headroom::default());
        self.functions.iter().map(compile).collect()
    }
}

/// How a line accesses memory or calls, in a kernel that is bundled. Later kinds cost more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    Shared,
    Consecutive,
    Masked,
    Table,
    Guessed,
    Gather,
    Scatter,
    EachLane,
    Volatile,
    /// The line keeps the kernel, or the stretch between barriers that holds it, from running in bundles.
    Obstacle(Unbundled),
}

/// `ir_after` names the pass whose results are to be kept.
pub fn explain(
    module: &Module,
    kernel: &Kernel,
    variant: &Variant,
    cpu: Cpu,
    plan: Option<Plan>,
    ir_after: Option<&str>,
) -> Result<Explanation, Error> {
    let (passes, mut remarks) = (RefCell::new(Vec::new()), Vec::new());
    let observer = |pass, time, function: &Function| {
        let ir = (Some(pass) == ir_after).then(|| function.to_string());
        passes.borrow_mut().push(PassRun { pass, time, ir });
    };
    let inspect = |function: &Function, width| remarks = remarks_on(function, width);
    let lowered = Job::new(module, kernel, variant, cpu, plan)?.run(Some(&observer), inspect)?;
    let Choice { plan, unbundled, alternatives, obstacles, .. } = lowered.schedule.choice;
    let (width, alternatives) =
        (unbundled.map_or(Ok(plan.width()), Err), alternatives.iter().map(|it| it.plan).collect());
    remarks.retain(|_| plan.form == Form::Lanes);
    let obstacles = obstacles.into_iter().filter(|(span, _)| span.line != 0);
    remarks.extend(obstacles.map(|(span, reason)| (Span { column: 0, ..span }, Remark::Obstacle(reason))));
    remarks.sort_unstable_by_key(|&(span, remark)| (span.file, span.line, remark));
    remarks.dedup();
    let (functions, tier) = (lowered.functions, variant.tier);
    let is_reshaped = variant.reshape.is_some();
    Ok(Explanation {
        width,
        plan,
        is_reshaped,
        alternatives,
        remarks,
        passes: passes.into_inner(),
        functions,
        tier,
        cpu,
    })
}

fn remarks_on(function: &Function, width: u16) -> Vec<(Span, Remark)> {
    let (mut accesses, of_one_lane) = (BTreeMap::<_, Vec<Remark>>::new(), addresses_of_one_lane(function, width));
    for instruction in function.instructions() {
        let Span { file, line, column } = function.values[instruction].span;
        if let Some(remark) = remark(function, instruction, width, &of_one_lane).filter(|_| line != 0) {
            accesses.entry((file, line, column)).or_default().push(remark);
        }
    }
    // One access in the source may have become several instructions, of which the dearest tells its kind.
    let summarise = |((file, line, _), kinds): ((u32, u32, u32), Vec<Remark>)| {
        let dearest = *kinds.iter().max()?;
        let was_guessed = kinds.contains(&Remark::Guessed) && dearest < Remark::EachLane;
        Some((file, line, if was_guessed { Remark::Guessed } else { dearest }))
    };
    accesses
        .into_iter()
        .filter_map(summarise)
        .map(|(file, line, remark)| (Span { file, line, column: 0 }, remark))
        .collect()
}

fn remark(function: &Function, instruction: Value, width: u16, of_one_lane: &FxHashSet<Value>) -> Option<Remark> {
    let is_for_one_lane = || of_one_lane.contains(&function.args(instruction)[0]);
    let plain = |value| if function.ty(value).lanes >= width { Remark::Consecutive } else { Remark::Shared };
    Some(match function.op(instruction) {
        Op::Load { volatile: true } | Op::Store { volatile: true } => Remark::Volatile,
        Op::Load { .. } if is_for_one_lane() => Remark::Gather,
        Op::Store { .. } if is_for_one_lane() => Remark::Scatter,
        Op::Load { .. } => plain(instruction),
        Op::Store { .. } => plain(function.args(instruction)[1]),
        Op::MaskedLoad | Op::MaskedStore => Remark::Masked,
        Op::Permute => Remark::Table,
        Op::All => Remark::Guessed,
        Op::Gather { .. } => Remark::Gather,
        Op::Scatter { .. } => Remark::Scatter,
        Op::MaskBits | Op::Call(_) | Op::Host(_) | Op::Atomic(..) | Op::CompareExchange => Remark::EachLane,
        _ => return None,
    })
}

/// The addresses that have been worked out from one lane of a bundle's vector, in a register or on the stack.
fn addresses_of_one_lane(function: &Function, width: u16) -> FxHashSet<Value> {
    let (mut on_stack, mut of_one_lane) = (FxHashSet::default(), FxHashSet::default());
    for &value in Flow::new(function).order.iter().flat_map(|&block| &function.blocks[block].instructions) {
        match (function.op(value), function.args(value)) {
            (Op::Store { .. }, &[place, stored]) if matches!(function.op(place), Op::SlotAddress(_)) => {
                on_stack.extend(function.ty(stored).is_vector().then_some(place));
            }
            (Op::PtrAdd, &[place, _]) if on_stack.contains(&place) => _ = on_stack.insert(value),
            (Op::Extract(_), &[vector]) if function.ty(vector).lanes >= width => _ = of_one_lane.insert(value),
            (Op::Load { .. }, &[place]) if on_stack.contains(&place) => _ = of_one_lane.insert(value),
            (Op::PtrAdd | Op::Element { .. } | Op::Cast(_), args) if args.iter().any(|it| of_one_lane.contains(it)) => {
                of_one_lane.insert(value);
            }
            _ => {}
        }
    }
    of_one_lane
}

impl fmt::Display for Remark {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Shared => "scalar access: all lanes have the same address",
            Self::Consecutive => "vector access: the lanes' addresses are consecutive, or a small step apart",
            Self::Masked => "masked vector access: consecutive addresses, but not every lane takes part",
            Self::Table => "lookup: the lanes' entries are close together, and are picked from registers",
            Self::Guessed => "vector access where a test finds the addresses regular, otherwise lane by lane",
            Self::Gather => "gather: the lanes' addresses are not close together at a fixed distance",
            Self::Scatter => "scatter: the lanes' addresses are not consecutive",
            Self::EachLane => "lane by lane: atomics, printf and the rare cases of built-ins have no vector form",
            Self::Volatile => "volatile access: one for each address, every time",
            Self::Obstacle(Unbundled::MayWait) => "in the way of vectors: a loop may wait for what is read here",
            Self::Obstacle(_) => "in the way of vectors: side by side, work-items would spend most of their time here",
        })
    }
}
