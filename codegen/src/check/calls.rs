//! Numbers the chains of calls that lead to each function, so that a kernel carries its chain in a few bits.
//!
//! A function has as many *contexts* as all its call sites' functions have together, and each call site gets a run of
//! them. So a call only adds a constant to its own context, and the sum can be taken apart again.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Function, FunctionId, MacroStep, Module, Op, Span, Value};
use rustc_hash::FxHashMap;

use super::monitor::CONTEXT_SHIFT;

/// A place in one of the kernel's original functions.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub function: FunctionId,
    pub instruction: Option<Value>,
}

/// One function of a chain of calls, and where it is.
pub struct CallFrame<'a> {
    pub function: &'a str,
    pub span: Span,
    /// The outermost comes first.
    pub macros: Vec<&'a MacroStep>,
}

#[derive(Clone, Default)]
struct Callers {
    contexts: u64,
    /// Each call, with the first of its contexts.
    calls: Vec<(u64, Origin, Span)>,
}

#[derive(Default)]
pub(super) struct Contexts {
    callers: SecondaryMap<FunctionId, Callers>,
    increments: FxHashMap<(FunctionId, Value), u64>,
}

impl Contexts {
    /// Callers must be added before their callees.
    pub fn add_calls_of(&mut self, id: FunctionId, function: &Function) {
        let own = self.callers[id].contexts.max(1);
        for call in function.instructions() {
            let Op::Call(callee) = *function.op(call) else { continue };
            let Callers { contexts, calls } = &mut self.callers[callee];
            calls.push((*contexts, Origin { function: id, instruction: Some(call) }, function.values[call].span));
            self.increments.insert((id, call), *contexts);
            *contexts = contexts.saturating_add(own);
        }
    }

    /// What a call adds to the word that has its context.
    pub fn increment(&self, function: FunctionId, call: Value) -> u64 {
        self.increments[&(function, call)] << CONTEXT_SHIFT
    }

    /// From a place out to the kernel. Without a context, the chain ends at the first function with several callers.
    pub fn chain<'a>(&self, module: &'a Module, start: (Origin, Span), context: Option<u32>) -> Vec<CallFrame<'a>> {
        let has_overflowed = self.callers[start.0.function].contexts > 1 << (u64::BITS - CONTEXT_SHIFT);
        let mut context = context.filter(|_| !has_overflowed).map(u64::from);
        let caller = |&(callee, _): &(Origin, Span)| {
            let calls = &self.callers[callee.function].calls;
            let &(first, origin, span) = match context {
                Some(context) => calls.iter().rfind(|&&(first, ..)| first <= context)?,
                None => calls.first().filter(|_| calls.len() == 1)?,
            };
            context = context.map(|context| context - first);
            Some((origin, span))
        };
        let frame = |(Origin { function, instruction }, span)| {
            let function: &Function = &module.functions[function];
            let described = function.notes.description.as_ref().zip(instruction);
            let macros = described.map(|(description, instruction)| description.macros_of(instruction));
            CallFrame { function: &function.name, span, macros: macros.unwrap_or_default() }
        };
        std::iter::successors(Some(start), caller).map(frame).collect()
    }
}
