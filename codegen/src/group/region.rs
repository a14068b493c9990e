//! A stretch of a kernel between barriers, as a function of one work-item and then of one bundle.

use ferrocl_ir::{Function, Op, Query, Type};
use rustc_hash::FxHashMap;

use super::Bundles;
use crate::edit::{Rewrite, add_parameter, rewrite};
use crate::error::Error;
use crate::optimise::{LICM, Runner};
use crate::vectorise::{self, Shape, Sources};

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
    /// Which lanes of the bundle are work-items.
    Active,
    /// The answer for the bundle's first work-item.
    Query(Query, u8),
}

pub struct Region {
    pub function: Function,
    pub inputs: Vec<Input>,
    /// The regions that may run next.
    pub successors: Vec<usize>,
    /// Whether the group may be finished after it.
    pub may_finish: bool,
    /// The size of [`Input::Shared`].
    pub shared_bytes: u64,
}

impl Region {
    /// All of a kernel that has been through [`PrivateBlock::place_slots`](super::private::PrivateBlock::place_slots).
    pub fn whole(function: Function) -> Self {
        let arguments = (0..function.params.len() - 2).map(Input::Argument);
        let inputs = arguments.chain([Input::PrivateBlock, Input::Lane]).collect();
        Self { function, inputs, successors: Vec::new(), may_finish: true, shared_bytes: 0 }
    }

    pub fn all_vectorised(mut regions: Vec<Self>, bundles: Bundles, passes: Runner) -> Result<Vec<Self>, Error> {
        regions.iter_mut().try_for_each(|region| region.vectorise(bundles, passes))?;
        Ok(regions)
    }

    /// Makes it the function of a bundle.
    pub fn vectorise(&mut self, bundles: Bundles, passes: Runner) -> Result<(), Error> {
        passes.run(&mut self.function, &[LICM])?;
        if bundles.width == 1 {
            return Ok(());
        }
        let active = bundles.ragged.then(|| {
            self.inputs.push(Input::Active);
            add_parameter(&mut self.function, Type::BOOL)
        });
        let shape = |input: &Input| match input {
            Input::Lane => Shape::Strided(1),
            Input::Active => Shape::Varying,
            _ => Shape::Uniform,
        };
        let sources =
            Sources::of_bundle(self.inputs.iter().map(shape).collect(), bundles.dimension, passes.facts.bounds);
        vectorise::run(&mut self.function, &sources, active, bundles.width, passes)
    }

    /// Afterwards it asks nothing of its launch.
    pub fn take_queries_as_inputs(&mut self) {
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
