//! Turns a function's calls of itself into a loop, where nothing is left to do after them. OpenCL C has no recursion,
//! but LLVM removes this much of it, and programs rely on that.
//!
//! ```c
//! int f(int n) { return n ? n * f(n - 1) : 1; }
//! int f(int n) { int all = 1; top: if (!n) return all * 1; all *= n; n = n - 1; goto top; }
//! ```
//!
//! As here, one associative operation on integers may be left to do. Calls that remain are an error later.

use ferrocl_builtins::types::Type;
use ferrocl_ir::{BinaryOp, Op, Unroll};
use rustc_hash::FxHashSet;

use super::{Checker, Operand};
use crate::program::{Action, FunctionId, Home, LabelId, LocalId, NodeId, Step};
use crate::syntax::tree::TokenId;

/// The rewriting of one function.
struct Tail {
    function: FunctionId,
    result: Type,
    top: LabelId,
    /// The operation that is left to do with the result, and the variable that gathers its other operands.
    accumulator: Option<(BinaryOp, LocalId)>,
    /// The calls that have become jumps.
    looped: FxHashSet<TokenId>,
}

/// For each step and for the end, whether all that is done from there on is to return nothing.
fn leads_to_return(steps: &[Step]) -> Vec<bool> {
    let (mut leads, mut labels) = (vec![false; steps.len() + 1], FxHashSet::default());
    for (index, step) in steps.iter().enumerate().rev() {
        leads[index] = match step {
            Step::Return(None) => true,
            Step::Label(label) => leads[index + 1] && labels.insert(label.0),
            Step::Goto(label) => labels.contains(&label.0),
            _ => false,
        };
    }
    leads
}

/// The operand that changes nothing, if the operation can be regrouped.
fn identity(op: BinaryOp) -> Option<u64> {
    match op {
        BinaryOp::Add | BinaryOp::Or | BinaryOp::Xor => Some(0),
        BinaryOp::Mul => Some(1),
        BinaryOp::And => Some(u64::MAX),
        _ => None,
    }
}

impl Checker<'_> {
    /// `first_step` is the first after the parameters have been received.
    pub(super) fn loop_tail_calls(&mut self, function: FunctionId, first_step: usize) {
        let calls_itself = self.frame.calls.iter().any(|&(callee, _)| callee == function);
        // The next trip reuses the variables, and there is no telling where an address that was handed out has gone.
        if !calls_itself || self.functions[function.0].kernel.is_some() || self.frame.lends_addresses {
            return;
        }
        let (result, top) = (self.types[self.signatures[function.0].prototype].result, self.new_label());
        let mut tail = Tail { function, result, top, accumulator: None, looped: FxHashSet::default() };
        let steps = self.frame.body.steps.split_off(first_step);
        let leads = leads_to_return(&steps);
        for (step, is_last) in steps.into_iter().zip(&leads[1..]) {
            match step {
                Step::Return(Some(value)) => self.leave_with(value, &mut tail),
                Step::Evaluate(node) if *is_last && result == Type::Void => self.leave_with(node, &mut tail),
                Step::Evaluate(node) if let Some(value) = self.returned_aggregate(node, result) => {
                    self.leave_with(value, &mut tail);
                }
                other => self.step(other),
            }
        }
        let steps = self.frame.body.steps.split_off(first_step);
        self.enter_loop(steps, &tail);
        self.frame.calls.retain(|(_, at)| !tail.looped.contains(at));
    }

    /// Adds the rewritten steps again, with what has to come before them and before each return.
    fn enter_loop(&mut self, steps: Vec<Step>, tail: &Tail) {
        let at = self.functions[tail.function.0].at;
        self.focus(at);
        if let Some((op, variable)) = tail.accumulator {
            let start = self.constant(tail.result, identity(op).unwrap_or_default());
            self.set(Home::Local(variable), start);
        }
        self.step(Step::Loop(tail.top, Unroll::Auto, at));
        for step in steps {
            let step = match (step, tail.accumulator) {
                (Step::Return(Some(value)), Some(gathered)) => Step::Return(Some(self.accumulate(gathered, value))),
                (other, _) => other,
            };
            self.frame.body.steps.push(step);
        }
    }

    /// What is being returned, if the node copies that to the caller.
    fn returned_aggregate(&self, node: NodeId, result: Type) -> Option<NodeId> {
        let copy = Op::Copy { bytes: self.types.size(result) };
        let &[destination, source] = self.nodes.operands_of(node, copy)? else { return None };
        (result.is_aggregate() && matches!(self.nodes[destination].action, Action::Parameter(0))).then_some(source)
    }

    /// Adds the steps that return the value of `root`, with a branch for each choice that it ends in.
    fn leave_with(&mut self, root: NodeId, tail: &mut Tail) {
        // Each with its label, and the newest node that has been evaluated on the way. Older ones may have been too.
        let mut waiting = vec![(None, root, None)];
        while let Some((label, node, newest)) = waiting.pop() {
            self.frame.body.steps.extend(label.map(Step::Label));
            self.focus(self.nodes[node].at);
            let is_fresh = |node: NodeId| Some(node.index()) > newest;
            let operands = self.nodes[node].operands.clone();
            match (&self.nodes[node].action, &operands[..]) {
                _ if !is_fresh(node) => self.return_value(node, tail.result),
                _ if self.can_loop(node, tail) && !tail.result.is_aggregate() => self.start_again(node, tail),
                (Action::Sequence, &[call, result])
                    if tail.result.is_aggregate()
                        && self.can_loop(call, tail)
                        && self.nodes[call].operands[0] == result =>
                {
                    self.start_again(call, tail);
                }
                // A cast to `void`.
                (Action::Sequence, &[effect, last]) if tail.result == Type::Void && self.is_nothing(last) => {
                    waiting.push((None, effect, newest));
                }
                (Action::Sequence, &[ref first @ .., last]) => {
                    first.iter().for_each(|&node| self.step(Step::Evaluate(node)));
                    waiting.push((None, last, newest.max(first.iter().map(|node| node.index()).max())));
                }
                (Action::Choose, &[condition, if_true, if_false]) => {
                    let labels = [self.new_label(), self.new_label()];
                    self.step(Step::Branch(condition, labels[0], labels[1]));
                    waiting.extend([(Some(labels[1]), if_false, newest), (Some(labels[0]), if_true, newest)]);
                }
                (&Action::Op(Op::Binary(op)), &[left, right]) if self.can_accumulate(op, tail) => {
                    // The other operand comes before the call from now on, which only a harmless one cannot tell.
                    let (call, other) = match self.can_loop(right, tail) || !self.nodes.is_harmless(right) {
                        true => (right, left),
                        false => (left, right),
                    };
                    match is_fresh(call) && self.can_loop(call, tail) {
                        true => self.gather_and_start_again(op, other, call, tail),
                        false => self.return_value(node, tail.result),
                    }
                }
                _ => self.return_value(node, tail.result),
            }
        }
    }

    fn is_nothing(&self, node: NodeId) -> bool {
        matches!(self.nodes[node].action, Action::Sequence) && self.nodes[node].operands.is_empty()
    }

    fn return_value(&mut self, node: NodeId, ty: Type) {
        if ty.is_aggregate() {
            self.set(Home::Parameter(0), Operand { node, ty });
        } else if ty == Type::Void {
            self.step(Step::Evaluate(node));
        }
        self.step(Step::Return((!ty.is_aggregate() && ty != Type::Void).then_some(node)));
    }

    fn set(&mut self, home: Home, value: Operand) {
        let address = self.address_of(home);
        let store = self.store(address, value, false);
        self.step(Step::Evaluate(store));
    }

    fn start_again(&mut self, call: NodeId, tail: &mut Tail) {
        let arguments = self.nodes[call].operands.clone();
        arguments.iter().for_each(|&argument| self.step(Step::Evaluate(argument)));
        for (index, home, ty) in self.frame.parameters.clone() {
            self.set(home, Operand { node: arguments[index as usize], ty });
        }
        self.step(Step::Goto(tail.top));
        tail.looped.insert(self.nodes[call].at);
    }

    /// A return within a statement expression is out of sight, and would not take the accumulator into account.
    fn can_accumulate(&self, op: BinaryOp, tail: &Tail) -> bool {
        identity(op).is_some()
            && !matches!(tail.result, Type::Void | Type::BOOL)
            && tail.accumulator.is_none_or(|(earlier, _)| earlier == op)
            && !self.frame.has_statement_expressions()
    }

    fn gather_and_start_again(&mut self, op: BinaryOp, other: NodeId, call: NodeId, tail: &mut Tail) {
        let layout = self.types.layout(tail.result).expect("the result is an integer");
        let accumulator = *tail.accumulator.get_or_insert_with(|| (op, self.add_local(layout)));
        let node = self.accumulate(accumulator, other);
        self.set(Home::Local(accumulator.1), Operand { node, ty: tail.result });
        self.start_again(call, tail);
    }

    fn accumulate(&mut self, (op, variable): (BinaryOp, LocalId), value: NodeId) -> NodeId {
        let address = self.address_of(Home::Local(variable));
        let gathered = self.nodes.load(self.nodes[value].ty, address, false);
        self.nodes.binary(op, value, gathered)
    }

    fn can_loop(&self, node: NodeId, tail: &Tail) -> bool {
        matches!(self.nodes[node].action, Action::Call(callee) if callee == tail.function)
    }
}
