//! What the tools are told of a function's source. A front end writes it only on request.

use serde::{Deserialize, Serialize};

use crate::{Block, Module, Span, Value};

/// How much is described. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Detail {
    #[default]
    None,
    /// What a checked run needs.
    Checking,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Description {
    pub detail: Detail,
    pub macro_steps: Vec<MacroStep>,
    /// The innermost step of each instruction.
    pub macros: Runs<Option<u32>>,
    /// In the order of the accesses.
    pub members: Vec<MemberBound>,
    /// The blocks that end in one of the source's own conditions, each with that condition's place.
    pub branches: Vec<(Block, Span)>,
}

/// An access that the source directs at an array within a structure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MemberBound {
    pub access: Value,
    /// Which of its operands is the pointer.
    pub operand: usize,
    /// The array's address.
    pub start: Value,
    pub bytes: u64,
    pub name: Box<str>,
}

/// A place in a macro's body.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MacroStep {
    pub name: Box<str>,
    pub span: Span,
    /// The text around it. A program's binary has no macros to look that up in.
    pub excerpt: Box<str>,
    /// Where the macro was used, if that was in another.
    pub outer: Option<u32>,
}

/// Something that is the same for long runs of values, by the first of each run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Runs<T>(Vec<(Value, T)>);

impl<T: Copy + Default + PartialEq> Runs<T> {
    /// Values must come in ascending order.
    pub fn start(&mut self, first: Value, item: T) {
        if self.0.last().is_none_or(|&(_, latest)| latest != item) {
            self.0.push((first, item));
        }
    }

    pub fn at(&self, value: Value) -> T {
        self.0[..self.0.partition_point(|&(first, _)| first <= value)].last().map_or_else(T::default, |&(_, item)| item)
    }
}

impl Description {
    pub(crate) fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        self.macro_steps.iter_mut().map(|step| &mut step.span).chain(self.branches.iter_mut().map(|(_, span)| span))
    }

    /// The macros that an instruction has come through, the outermost first.
    pub fn macros_of(&self, instruction: Value) -> Vec<&MacroStep> {
        let step = |index: Option<u32>| self.macro_steps.get(index? as usize);
        let steps = std::iter::successors(step(self.macros.at(instruction)), |inner| step(inner.outer));
        let mut steps = Vec::from_iter(steps.take(self.macro_steps.len()));
        steps.reverse();
        steps
    }
}

impl Module {
    /// That of its best described function.
    pub fn detail(&self) -> Detail {
        let descriptions = self.functions.values().filter_map(|function| function.notes.description.as_ref());
        descriptions.map(|description| description.detail).max().unwrap_or_default()
    }
}
