//! Chooses the plan that a kernel starts with, and those that are worth a trial.

use std::fmt;

use ferrocl_ir::{Function, Op, Span};

use crate::abi::{Form, Plan, SubGroups, Tactic, Tile, Variant};
use crate::analysis::spin::{may_spin, waiting_read};
use crate::error::Error;
use crate::inline::Inlined;
use crate::optimise::{Facts, Runner, SCALARISE, if_convert};
use crate::target::Registers;
use crate::vectorise::planner::{Candidate, Planner, has_wide_vectors, work};

const MAX_ALTERNATIVES: usize = 4;
/// A plan that is guessed to be this many times as slow as the best is not worth compiling.
const HOPELESS: f64 = 5.0;
/// Below this speed lanes mostly gather, and the estimate leaves out what their many streams do to the cache.
const WORTH_LANES: f64 = 1.2;
/// Lanes are chosen for a kernel with barriers down to this speed, since its slow regions can still be left scalar.
const WORTH_LANES_BY_REGION: f64 = 0.6;
/// Without wide vectors, interleaving is tried after one work-item alone.
const INTERLEAVED: f64 = 0.6;

/// Why a kernel's work-items do not share vector registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unbundled {
    Tier,
    Alone,
    TooLarge,
    MayWait,
    WideVectors,
    Slower,
    Forced,
}

pub struct Choice {
    pub plan: Plan,
    pub unbundled: Option<Unbundled>,
    /// The estimate may still leave some of the plan's regions scalar.
    pub is_open: bool,
    /// How many times as fast as one work-item at a time the plan is guessed to be.
    pub speed: f64,
    /// The most promising first.
    pub alternatives: Vec<Candidate>,
    /// The lines that keep the kernel, or some of its regions, from running in bundles.
    pub obstacles: Vec<(Span, Unbundled)>,
}

impl Choice {
    /// Notes that a region of `plan` runs one work-item at a time. Unless it must, the plan as it was deserves a trial.
    pub fn leave_scalar(&mut self, region: usize, plan: Plan, is_necessary: bool) {
        self.plan.scalar_regions |= 1u64.unbounded_shl(region as u32);
        if !is_necessary && self.alternatives.iter().all(|candidate| candidate.plan != plan) {
            self.alternatives.insert(0, Candidate { plan, speed: 1.0 });
        }
    }
}

/// What can be told of the choice before the kernel's lane-wise calls are expanded.
#[derive(Clone, Copy)]
pub enum Outlook {
    Settled(Plan, Option<Unbundled>),
    Open {
        has_wide_vectors: bool,
    },
    /// The estimate cannot see into calls, so these lanes are tried first.
    Calls(Tile),
}

impl Outlook {
    pub fn of(
        kernel: &Function,
        variant: &Variant,
        lockstep: Option<SubGroups>,
        inlined: Inlined,
        registers: Registers,
        forced: Option<Plan>,
        facts: Facts,
    ) -> Self {
        let scalar = |reason| Self::Settled(Plan::SCALAR, Some(reason));
        if let Some(SubGroups { size, .. }) = lockstep {
            return Self::Settled(Plan::new(Tile::row(0, size), Form::Lanes), None);
        }
        if inlined == Inlined::NotForBundles {
            return scalar(if variant.is_hot() { Unbundled::TooLarge } else { Unbundled::Tier });
        }
        let may_wait = may_spin(kernel, facts.pointees);
        match forced {
            _ if may_wait && !has_barriers(kernel) => scalar(Unbundled::MayWait),
            Some(plan) if plan.width() == 1 => Self::Settled(plan, Some(Unbundled::Forced)),
            Some(plan) if may_wait => Self::Settled(Plan { tile: Tile::row(0, plan.tile.columns), ..plan }, None),
            Some(plan) => Self::Settled(variant.fit(plan), None),
            None => match one_register(variant, registers) {
                None if registers.lanes() > 1 => scalar(Unbundled::Alone),
                Some(tile) if inlined == Inlined::MostlyCalls && !may_wait => Self::Calls(tile),
                _ => Self::Open { has_wide_vectors: has_wide_vectors(kernel, registers) },
            },
        }
    }

    pub fn keeps_vectors(self) -> bool {
        match self {
            Self::Settled(plan, _) => plan.form == Form::Interleaved,
            Self::Open { has_wide_vectors } => has_wide_vectors,
            Self::Calls(_) => false,
        }
    }

    /// Also leaves the kernel with its own vectors split or whole, to suit the plan.
    pub fn choose(
        self,
        kernel: &mut Function,
        variant: &Variant,
        registers: Registers,
        passes: Runner,
    ) -> Result<Choice, Error> {
        let has_wide_vectors = match self {
            Self::Open { has_wide_vectors } => has_wide_vectors,
            Self::Calls(tile) => {
                passes.run(kernel, &[SCALARISE])?;
                let alternatives = vec![Candidate { plan: Plan::SCALAR, speed: 1.0 }];
                let plan = Plan::new(tile, Form::Lanes);
                return Ok(Choice {
                    plan,
                    unbundled: None,
                    is_open: false,
                    speed: 1.0,
                    alternatives,
                    obstacles: Vec::new(),
                });
            }
            Self::Settled(plan, unbundled) => {
                if plan.form == Form::Lanes {
                    passes.run(kernel, &[SCALARISE])?;
                } else if variant.is_hot() && kernel.instructions().any(|it| kernel.ty(it).is_vector()) {
                    let split = in_components(kernel, passes)?;
                    keep_the_shorter(kernel, split);
                }
                let waits = unbundled.filter(|&reason| reason == Unbundled::MayWait);
                let obstacle = waits.and_then(|reason| Some((waiting_read(kernel, passes.facts.pointees)?, reason)));
                let (mut alternatives, obstacles) = (Vec::new(), Vec::from_iter(obstacle));
                if unbundled == Some(Unbundled::Alone) {
                    alternatives.extend(branchless(kernel));
                }
                return Ok(Choice { plan, unbundled, is_open: false, speed: 1.0, alternatives, obstacles });
            }
        };
        let planner = Planner::new(variant, registers, passes.facts, may_spin(kernel, passes.facts.pointees));
        let mut candidates = vec![Candidate { plan: Plan::SCALAR, speed: 1.0 }];
        let mut split = None;
        if has_wide_vectors {
            candidates.extend(planner.interleaved(kernel));
            candidates.push(Candidate { plan: Plan::new(Tile::row(0, registers.lanes()), Form::Lanes), speed: 0.5 });
        } else {
            let split = split.insert(in_components(kernel, passes)?);
            candidates.extend(passes.step("plan", split, |split| planner.in_lanes(split))?);
            candidates[0].speed = if has_barriers(kernel) { WORTH_LANES_BY_REGION } else { WORTH_LANES };
            let speed = INTERLEAVED * candidates[0].speed;
            candidates[0].speed *= planner.gain_by_outer_loop(split);
            candidates.extend(planner.interleaved(kernel).into_iter().take(1).map(|it| Candidate { speed, ..it }));
        }

        let mut alternatives = short_list(candidates);
        let Candidate { plan, speed } = alternatives.remove(0);
        // How many lanes stay busy in a divergent loop depends on the data, so there the estimate is least sure.
        let is_irregular = plan.form == Form::Lanes && planner.has_met_divergent_loop.get();
        if is_irregular {
            alternatives.retain(|candidate| candidate.plan != Plan::SCALAR);
            alternatives.insert(0, Candidate { plan: Plan::SCALAR, speed: 1.0 });
        }
        if plan == Plan::SCALAR || alternatives.iter().any(|candidate| candidate.plan == Plan::SCALAR) {
            let turn =
                if plan == Plan::SCALAR || is_irregular { usize::from(is_irregular) } else { alternatives.len() };
            alternatives.splice(turn..turn, branchless(kernel));
        }
        match (split, plan.form) {
            (Some(split), Form::Lanes) => *kernel = split,
            (Some(split), Form::Interleaved) => keep_the_shorter(kernel, split),
            (None, _) => {}
        }
        let reason = if has_wide_vectors { Unbundled::WideVectors } else { Unbundled::Slower };
        let unbundled = (plan.width() == 1).then_some(reason);
        let obstacles = Vec::from_iter(planner.dearest.into_inner().zip(unbundled));
        Ok(Choice { plan, unbundled, is_open: true, speed, alternatives, obstacles })
    }
}

/// The plan without branches, if it would differ from the plain one.
fn branchless(kernel: &mut Function) -> Option<Candidate> {
    if_convert::has_conditional_accesses(kernel)
        .then_some(Candidate { plan: Plan::scalar(Tactic::Branchless), speed: 1.0 })
}

fn in_components(kernel: &Function, passes: Runner) -> Result<Function, Error> {
    passes.make_room(2 * kernel.values.len())?;
    let mut split = kernel.clone();
    passes.run(&mut split, &[SCALARISE])?;
    Ok(split)
}

/// Vectors do not pay in a kernel that uses one component of each, as one does that reads an image of one channel.
fn keep_the_shorter(kernel: &mut Function, split: Function) {
    if work(&split) < work(kernel) {
        *kernel = split;
    }
}

/// As many work-items of a row as fill a register, unless a group has only one.
fn one_register(variant: &Variant, registers: Registers) -> Option<Tile> {
    let dimension = (0..3).find(|&it| variant.expected_length(it) > 1)?;
    let columns = variant.expected_length(dimension).next_power_of_two().min(registers.lanes().into());
    (columns > 1).then(|| Tile::row(dimension, columns as u16))
}

fn has_barriers(kernel: &Function) -> bool {
    kernel.instructions().any(|value| *kernel.op(value) == Op::Barrier)
}

/// The best few, each once.
fn short_list(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    // A row of one work-item is the scalar plan, which comes first.
    let scalar = candidates[0];
    candidates.retain(|candidate| candidate.plan.width() > 1);
    candidates.insert(0, scalar);
    candidates.sort_by(|a, b| b.speed.total_cmp(&a.speed));
    let best_in_lanes = candidates.iter().copied().find(|candidate| candidate.plan.form == Form::Lanes);
    let mut list = vec![candidates[0]];
    for candidate in candidates {
        if candidate.speed * HOPELESS > list[0].speed && list.iter().all(|listed| listed.plan != candidate.plan) {
            list.push(candidate);
        }
    }
    // The estimate errs by more than that between one work-item and lanes, so the best of those always get a trial.
    if list.iter().all(|listed| listed.plan.form != Form::Lanes) {
        list.splice(1..1, best_in_lanes);
    }
    list.truncate(1 + MAX_ALTERNATIVES);
    list
}

impl fmt::Display for Unbundled {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Tier => "this tier does not vectorise",
            Self::Alone => "each work-group has one work-item",
            Self::TooLarge => "the kernel is too large to vectorise",
            Self::MayWait => "a loop depends on an atomic or volatile read, and could hang in lockstep",
            Self::WideVectors => "the kernel's own vectors fill the registers",
            Self::Slower => "gathers, atomics or idle lanes would cost more than vectors save",
            Self::Forced => "that plan was asked for",
        })
    }
}
