//! Tells a kernel's author what became of each line.

use std::collections::BTreeMap;
use std::fmt;

use ferrocl_ir::{Function, Kernel, Module, Op, Span, Value};

use crate::call_graph::CallGraph;
use crate::globals::Globals;
use crate::{Cpu, Error, Tier, Variant, backend, pipeline};

pub struct Explanation {
    /// How many work-items share vector registers, or why none do.
    pub width: Result<u16, Unbundled>,
    /// By file and line, each kind once. Columns are left at zero.
    pub remarks: Vec<(Span, Remark)>,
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
        let Some(backend) = self.tier.backend() else { return Ok(Vec::new()) };
        self.functions.iter().map(|function| Ok(backend::compile(function.clone(), backend, self.cpu)?.bytes)).collect()
    }
}

/// Why a kernel runs one work-item at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unbundled {
    Tier,
    TooLarge,
    MayWait,
    WideVectors,
    Slower,
}

/// How a line accesses memory or calls, in a kernel that is bundled. Later kinds cost more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    Shared,
    Consecutive,
    Masked,
    Guessed,
    Gather,
    Scatter,
    EachLane,
    Volatile,
}

pub fn explain(module: &Module, kernel: &Kernel, variant: &Variant, cpu: Cpu) -> Result<Explanation, Error> {
    let graph = CallGraph::new(module, kernel)?;
    let (globals, mut remarks) = (Globals::place(module, &graph)?, Vec::new());
    let inspect = |function: &Function, width| remarks = remarks_on(function, width);
    let lowered = pipeline::run(module, kernel, &graph, &globals, variant, cpu, inspect)?;
    let width = lowered.plan.unbundled.map_or(Ok(lowered.plan.bundles.width), Err);
    remarks.retain(|_| width.is_ok());
    Ok(Explanation { width, remarks, functions: lowered.functions, tier: variant.tier, cpu })
}

fn remarks_on(function: &Function, width: u16) -> Vec<(Span, Remark)> {
    let mut accesses = BTreeMap::<_, Vec<Remark>>::new();
    for instruction in function.instructions() {
        let Span { file, line, column } = function.values[instruction].span;
        if let Some(remark) = remark(function, instruction, width).filter(|_| line != 0) {
            accesses.entry((file, line, column)).or_default().push(remark);
        }
    }
    // One access in the source may have become several instructions, of which the dearest tells its kind.
    let summarise = |((file, line, _), kinds): ((u32, u32, u32), Vec<Remark>)| {
        let dearest = *kinds.iter().max()?;
        let was_guessed = kinds.contains(&Remark::Guessed) && dearest < Remark::EachLane;
        Some((file, line, if was_guessed { Remark::Guessed } else { dearest }))
    };
    let mut lines: Vec<_> = accesses.into_iter().filter_map(summarise).collect();
    lines.sort_unstable();
    lines.dedup();
    lines.into_iter().map(|(file, line, remark)| (Span { file, line, column: 0 }, remark)).collect()
}

fn remark(function: &Function, instruction: Value, width: u16) -> Option<Remark> {
    let plain = |value| if function.ty(value).lanes >= width { Remark::Consecutive } else { Remark::Shared };
    Some(match function.op(instruction) {
        Op::Load { volatile: true } | Op::Store { volatile: true } => Remark::Volatile,
        Op::Load { .. } => plain(instruction),
        Op::Store { .. } => plain(function.args(instruction)[1]),
        Op::MaskedLoad | Op::MaskedStore => Remark::Masked,
        Op::All => Remark::Guessed,
        Op::Gather { .. } => Remark::Gather,
        Op::Scatter { .. } => Remark::Scatter,
        Op::MaskBits | Op::Call(_) | Op::Host(_) | Op::Atomic(_) | Op::CompareExchange => Remark::EachLane,
        _ => return None,
    })
}

impl fmt::Display for Unbundled {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Tier => "this tier does not vectorise",
            Self::TooLarge => "the kernel is too large to inline completely",
            Self::MayWait => "a loop depends on an atomic or volatile read, and could hang in lockstep",
            Self::WideVectors => "the kernel's own vectors fill the registers",
            Self::Slower => "gathers, atomics or idle lanes would cost more than vectors save",
        })
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Shared => "scalar access: all lanes have the same address",
            Self::Consecutive => "vector access: the lanes' addresses are consecutive, or a small step apart",
            Self::Masked => "masked vector access: consecutive addresses, but not every lane takes part",
            Self::Guessed => "vector access where a test finds the addresses regular, otherwise lane by lane",
            Self::Gather => "gather: the lanes' addresses are not close together at a fixed distance",
            Self::Scatter => "scatter: the lanes' addresses are not consecutive",
            Self::EachLane => "lane by lane: atomics, printf and functions that are not inlined have no vector form",
            Self::Volatile => "volatile access: one for each address, every time",
        })
    }
}
