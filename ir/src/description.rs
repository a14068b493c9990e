//! What the tools are told of a function's source. A front end writes it only on request.

use serde::{Deserialize, Serialize};

use crate::{Block, Runs, Scopes, Span, Value};

/// How much is described. No run has a use for more than one of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Detail {
    #[default]
    None,
    /// What a checked run needs.
    Checking,
    /// What a debugger needs.
    Debugging,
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
    pub scopes: Scopes,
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
