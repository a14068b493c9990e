//! A stretch of a kernel between barriers, as a function of one work-item and then of one bundle.

use ferrocl_ir::{Builder, Function, Op, Query, Span, Type, Value};
use rustc_hash::FxHashMap;

use super::Bundles;
use super::calls::{Callees, Caller};
use crate::abi::{Form, Tile};
use crate::edit::clone::splice;
use crate::edit::{Rewrite, add_parameter, rewrite};
use crate::error::Error;
use crate::optimise::{Effort, Runner};
use crate::target::Registers;
use crate::vectorise::likely::KeptStrides;
use crate::vectorise::{self, MAX_COPIED, Shape, Sources, planner};

const WORTH_BUNDLING: f64 = 0.8;
/// A bundle passes every place where a lane might resume, each time that it resumes at one.
const MAX_BUNDLED_ENTRIES: usize = 48;

/// What the driver passes to one of a region's parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    Argument(usize),
    /// The bundle's block of private memory.
    PrivateBlock,
    /// The work-item's place in its bundle.
    Lane,
    /// The address of what the group keeps once. Its first `I32` names the region that runs next.
    Shared,
    /// What that memory held at this offset when the group entered the region.
    Kept(u64),
    /// What the bundle's block holds at this offset for its first work-item, or for that of each row.
    KeptByBundle(u64, Shape),
    /// The address of an `I32` that is set by whoever leaves the region unfinished.
    HasYielded,
    /// The address of the table of [deferred additions](super::sums).
    Sums,
    /// Which lanes of the bundle are work-items.
    Active,
    /// Whether all of them are.
    IsFull,
    /// The answer for the bundle's first work-item.
    Query(Query, u8),
}

impl Input {
    /// How it differs between the work-items of a bundle.
    pub fn shape(self) -> Shape {
        match self {
            Self::Lane => Shape::Strided(1),
            Self::Active => Shape::Varying,
            Self::KeptByBundle(_, shape) => shape,
            _ => Shape::Uniform,
        }
    }
}

pub struct Region {
    pub function: Function,
    pub inputs: Vec<Input>,
    pub kept_strides: KeptStrides,
    /// At how many places its work-items may resume.
    pub entries: usize,
    /// The regions that may run next.
    pub successors: Vec<usize>,
    /// Whether the group may be finished after it.
    pub may_finish: bool,
    /// The size of [`Input::Shared`].
    pub shared_bytes: u64,
    /// Its function is that of one work-item, whatever the bundles of the other regions.
    pub is_scalar: bool,
    /// Goes on with the work-items that have yielded, if any can.
    pub resumption: Option<Box<Region>>,
}

impl Region {
    /// All of a kernel that has been through [`Callees::place_slots`].
    pub fn whole(function: Function) -> Self {
        let arguments = (0..function.params.len() - 2).map(Input::Argument);
        let inputs = arguments.chain([Input::PrivateBlock, Input::Lane]).collect();
        Self {
            function,
            inputs,
            kept_strides: KeptStrides::default(),
            entries: 1,
            successors: Vec::new(),
            may_finish: true,
            shared_bytes: 0,
            is_scalar: true,
            resumption: None,
        }
    }

    pub fn has_too_many_entries_for_bundles(&self) -> bool {
        self.entries > MAX_BUNDLED_ENTRIES
    }

    /// Where bundles would spend most, if the estimate is that they would slow it down.
    pub fn obstacle(&self, tile: Tile, registers: Registers, passes: Runner) -> Option<Span> {
        let mut function = self.function.clone();
        let sources = self.sources(tile, passes);
        let estimate = planner::estimate_region(&mut function, &sources, registers, passes.facts);
        (estimate.speed < WORTH_BUNDLING).then_some(estimate.dearest)
    }

    /// Makes it the function of a bundle.
    pub fn vectorise(
        &mut self,
        bundles: Bundles,
        form: Form,
        callees: &mut Callees,
        registers: Registers,
        passes: Runner,
    ) -> Result<(), Error> {
        self.is_scalar = false;
        let active = bundles.ragged.then(|| self.add_input(Input::Active, Type::BOOL));
        let sources = self.sources(bundles.tile, passes);
        self.replace_calls(callees, Some(Caller { sources: &sources, is_masked: bundles.ragged }), passes)?;
        let is_small = self.function.instructions().count() <= MAX_COPIED;
        let has_two_forms = bundles.ragged && bundles.may_be_full && is_small && passes.effort == Effort::Reordering;
        let full = has_two_forms.then(|| self.function.clone());
        vectorise::run(&mut self.function, &sources, active, form, registers, passes)?;
        if let Some(mut full) = full {
            vectorise::run(&mut full, &sources, None, form, registers, passes)?;
            self.leave_full_bundles_to(&full);
        }
        Ok(())
    }

    fn sources(&self, tile: Tile, passes: Runner) -> Sources {
        Sources::of_bundle(self.inputs.iter().map(|input| input.shape()).collect(), tile, passes.facts.bounds)
            .with_kept_strides(self.kept_strides.clone())
    }

    pub fn add_input(&mut self, input: Input, ty: Type) -> Value {
        self.inputs.push(input);
        add_parameter(&mut self.function, ty)
    }

    /// Only the last bundle of a row then pays for a mask.
    fn leave_full_bundles_to(&mut self, full: &Function) {
        let declared = Function::declare(full.name.clone(), full.params.clone(), Type::VOID);
        let masked = std::mem::replace(&mut self.function, declared);
        Builder::define(&mut self.function);
        let args = self.function.blocks[Function::ENTRY].params.clone();
        let is_full = self.add_input(Input::IsFull, Type::BOOL);
        let mut builder = Builder::at(&mut self.function, Function::ENTRY);
        let sides = [full, &masked].map(|form| (builder.add_block(), form));
        builder.branch(is_full, sides[0].0, sides[1].0);
        for (block, form) in sides {
            builder.switch_to(block);
            splice(&mut builder, form, &args);
            builder.ret(None);
        }
    }

    pub fn replace_calls(&mut self, callees: &mut Callees, by: Option<Caller>, passes: Runner) -> Result<(), Error> {
        let position = self.position_of_block();
        callees.replace_calls(&mut self.function, position, by, passes)
    }

    /// Among the parameters. The lane comes next.
    pub fn position_of_block(&self) -> usize {
        self.inputs.iter().position(|&it| it == Input::PrivateBlock).expect("the kernel's slots have been placed")
    }

    /// Afterwards it asks nothing of its launch.
    pub fn take_queries_as_inputs(&mut self) {
        if let Some(resumption) = &mut self.resumption {
            resumption.take_queries_as_inputs();
        }
        let mut params = FxHashMap::default();
        rewrite(&mut self.function, |builder, instruction| {
            let Op::WorkItem(query, dimension) = *builder.function.op(instruction) else { return Rewrite::Keep };
            Rewrite::Replace(*params.entry((query, dimension)).or_insert_with(|| {
                self.inputs.push(Input::Query(query, dimension));
                add_parameter(builder.function, Type::I64)
            }))
        });
    }
}
