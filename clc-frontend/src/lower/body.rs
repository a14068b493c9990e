//! Lowers one function. Chains of operators are followed with explicit stacks, so only brackets deepen the recursion.

use ferrocl_builtins::{Emitter, Limit};
use ferrocl_ir::{self as ir, Block, Edge, Flow, Op, Space, Type, Value};
use smallvec::SmallVec;

use super::describe::Describer;
use super::source_types::SourceTypes;
use super::{Exceeded, Result, Unit, size, trap};
use crate::program::{Action, Body, Home, LabelId, LocalId, NamedVariable, Node, NodeId, Nodes, Step};
use crate::syntax::tree::TokenId;
use crate::warning::Warning;

pub(super) fn lower(unit: &mut Unit, emitter: Emitter, body: &Body) -> Result<()> {
    let mut lowering = Lowering {
        nodes: &unit.program.nodes,
        describer: Describer::new(unit.detail),
        unit,
        emitter,
        body,
        slots: vec![None; body.locals.len()],
        labels: vec![None; body.label_count as usize],
        waiting: Vec::new(),
        depth: 0,
        mistakes: Vec::new(),
    };
    let (prologue, rest) = body.steps.split_at(body.parameter_steps);
    lowering.steps(prologue)?;
    if lowering.unit.detail == ir::Detail::Debugging {
        lowering.describe_variables();
    }
    lowering.steps(rest)?;
    lowering.warn_of_mistakes();
    if let Some(describer) = lowering.describer {
        describer.finish(lowering.emitter.builder.function);
    }
    Ok(())
}

struct Lowering<'a, 'u, 'e> {
    unit: &'a mut Unit<'u>,
    emitter: Emitter<'e>,
    nodes: &'u Nodes,
    body: &'a Body,
    describer: Option<Describer>,
    slots: Vec<Option<ir::Slot>>,
    labels: Vec<Option<Block>>,
    /// Nodes being evaluated, each with the number of its operands that have been.
    waiting: Vec<(NodeId, usize)>,
    depth: usize,
    /// Warnings that are given only if their block can be reached. Macros leave many a `N ? x / N : 0` behind.
    mistakes: Vec<(Block, TokenId, Warning, &'static str)>,
}

impl Lowering<'_, '_, '_> {
    fn bound(&mut self, limit: Limit, amount: usize, at: TokenId) -> Result<()> {
        let location = self.unit.location(at);
        self.unit.diagnostics.admits(location, limit, amount).then_some(()).ok_or(Exceeded)
    }

    /// Gives the instructions that follow their place in the source.
    fn move_to(&mut self, at: TokenId) {
        self.emitter.builder.span = self.unit.span(at);
        if let Some(describer) = &mut self.describer {
            describer.move_to(self.emitter.builder.function, self.unit.sources, self.unit.location(at));
        }
    }

    /// All that has been lowered so far loses its place, so that a debugger enters a function with its parameters set.
    fn describe_variables(&mut self) {
        let (program, symbols) = (self.unit.program, self.unit.symbols);
        let (mut types, mut variables) = (SourceTypes::new(&program.types, symbols), Vec::new());
        for &NamedVariable { name, home, ty, scope, is_parameter } in &self.body.scopes.variables {
            if matches!(home, Home::Global(id) if program.globals[id.0 as usize].data.is_none()) {
                continue;
            }
            let (address, zero) = (self.address(home), self.emitter.builder.constant(Type::I64, 0));
            let (name, marker) = (symbols.name(name).into(), self.emitter.builder.ptr_add(address, zero));
            variables.push(ir::Variable { name, ty: types.index_of(ty), scope, is_parameter, marker });
        }
        self.emitter.builder.function.values.values_mut().for_each(|data| data.span = ir::Span::default());
        if let Some(describer) = &mut self.describer {
            let (parents, types) = (self.body.scopes.parents.clone(), types.finish());
            describer.description.scopes = ir::Scopes { parents, variables, types, ..ir::Scopes::default() };
        }
    }

    fn note_mistake(&mut self, at: TokenId, kind: Warning, message: &'static str) {
        if self.unit.diagnostics.wants(kind) {
            self.mistakes.push((self.emitter.builder.block, at, kind, message));
        }
    }

    fn warn_of_mistakes(&mut self) {
        if self.mistakes.is_empty() {
            return;
        }
        let flow = Flow::new(self.emitter.builder.function);
        for &(_, at, kind, message) in self.mistakes.iter().filter(|&&(block, ..)| flow.is_reachable(block)) {
            self.unit.diagnostics.warning(kind, self.unit.location(at), message);
        }
    }

    fn steps(&mut self, steps: &[Step]) -> Result<()> {
        for step in steps {
            // What follows a jump goes into a block that nothing leads to, up to the next label.
            if self.emitter.builder.is_terminated() && !matches!(step, Step::Label(_) | Step::Loop(..)) {
                if let Step::Goto(_) | Step::MissingReturn(_) = step {
                    continue;
                }
                self.emitter.builder.block = self.emitter.builder.add_block();
            }
            self.step(step)?;
        }
        Ok(())
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        match *step {
            Step::Evaluate(node) => drop(self.value(node)?),
            Step::Initialize(local, at) => {
                self.move_to(at);
                self.initialize(local);
            }
            Step::Label(label) => self.enter(label),
            Step::Loop(label, unroll, at) => {
                self.enter(label);
                let builder = &mut self.emitter.builder;
                builder.function.blocks[builder.block].unroll = unroll;
                builder.function.notes.loops.push((builder.block, self.unit.span(at)));
            }
            Step::Goto(label) => {
                let block = self.block(label);
                self.emitter.builder.jump(block);
            }
            Step::Branch(condition, if_true, if_false) => {
                let targets = [self.block(if_true), self.block(if_false)];
                self.branch(condition, targets)?;
            }
            Step::Switch(node, ref cases, default) => {
                let value = self.value(node)?;
                let cases: Vec<_> = cases.iter().map(|&(case, label)| (case, self.block(label))).collect();
                let default = self.block(default);
                self.emitter.builder.switch(value, &cases, default);
            }
            Step::Return(node) => {
                let value = node.map(|node| self.value(node)).transpose()?;
                self.emitter.builder.ret(value);
            }
            Step::MissingReturn(at) => {
                self.note_mistake(at, Warning::MissingReturn, "this function can end without returning a value")
            }
        }
        Ok(())
    }

    fn block(&mut self, label: LabelId) -> Block {
        *self.labels[label.0 as usize].get_or_insert_with(|| self.emitter.builder.add_block())
    }

    fn enter(&mut self, label: LabelId) {
        let block = self.block(label);
        if !self.emitter.builder.is_terminated() {
            self.emitter.builder.jump(block);
        }
        self.emitter.builder.switch_to(block);
    }

    fn initialize(&mut self, id: LocalId) {
        let local = &self.body.locals[id.0 as usize];
        if let Some(original) = local.original.filter(|_| local.may_be_written) {
            let addresses = [self.address(Home::Local(id)), self.address(original)];
            self.emitter.builder.emit(Op::Copy { bytes: local.layout.size }, &addresses, Type::VOID);
        }
    }

    fn address(&mut self, home: Home) -> Value {
        let builder = &mut self.emitter.builder;
        match home {
            Home::Parameter(index) => builder.param(index as usize),
            Home::Global(id) => {
                let space: Space = self.unit.program.globals[id.0 as usize].space;
                let global = self.unit.global(id, self.emitter.linker);
                builder.emit(Op::GlobalAddress(global), &[], Type::pointer(space))
            }
            Home::Local(id) => {
                let local = &self.body.locals[id.0 as usize];
                if let Some(original) = local.original.filter(|_| !local.may_be_written) {
                    return self.address(original);
                }
                let add_slot = || {
                    let slot = builder.function.add_slot(local.layout.size, local.layout.alignment);
                    let name = local.name.map(|name| (slot, self.unit.symbols.name(name).into()));
                    builder.function.notes.variables.extend(name);
                    slot
                };
                let slot = *self.slots[id.0 as usize].get_or_insert_with(add_slot);
                builder.slot_address(slot)
            }
        }
    }

    /// Ends the current block by going to the first target if `condition` is true, and else to the second.
    fn branch(&mut self, condition: NodeId, targets: [Block; 2]) -> Result<()> {
        let mut tests: SmallVec<[_; 4]> = SmallVec::from_slice(&[(self.emitter.builder.block, condition, targets)]);
        while let Some((block, condition, targets)) = tests.pop() {
            self.emitter.builder.switch_to(block);
            let node = &self.nodes[condition];
            if let Some(truth) = self.nodes.as_constant(condition) {
                self.emitter.builder.jump(targets[usize::from(truth == 0)]);
            } else if let (Action::Choose, None) = (&node.action, self.unit.values[condition.index()]) {
                let [if_false, if_true] = [2, 1].map(|arm| match self.nodes.as_constant(node.operands[arm]) {
                    Some(truth) => targets[usize::from(truth == 0)],
                    None => {
                        let arm_block = self.emitter.builder.add_block();
                        tests.push((arm_block, node.operands[arm], targets));
                        arm_block
                    }
                });
                tests.push((block, node.operands[0], [if_true, if_false]));
            } else {
                let value = self.value(condition)?;
                if let Some(describer) = &mut self.describer {
                    describer.description.branches.push((self.emitter.builder.block, self.unit.span(node.at)));
                }
                self.emitter.builder.branch(value, targets[0], targets[1]);
            }
        }
        Ok(())
    }

    fn choose(&mut self, mut id: NodeId) -> Result<Value> {
        let (ty, join) = (self.nodes[id].ty, self.emitter.builder.add_block());
        let deliver = |lowering: &mut Self, node: NodeId| {
            let value = [lowering.value(node)?];
            lowering.emitter.builder.jump(Edge::new(join, if ty == Type::VOID { &[] } else { &value }));
            Ok(())
        };
        while let Node { action: Action::Choose, operands, .. } = &self.nodes[id] {
            let arms = [self.emitter.builder.add_block(), self.emitter.builder.add_block()];
            self.branch(operands[0], arms)?;
            self.emitter.builder.switch_to(arms[0]);
            deliver(self, operands[1])?;
            self.emitter.builder.switch_to(arms[1]);
            id = operands[2];
        }
        deliver(self, id)?;
        self.emitter.builder.switch_to(join);
        Ok(if ty == Type::VOID { self.nothing() } else { self.emitter.builder.function.add_param(join, ty) })
    }

    /// Stands for the result of what has none. No instruction uses it.
    fn nothing(&mut self) -> Value {
        self.emitter.builder.function.undef(Type::I32)
    }

    fn value(&mut self, root: NodeId) -> Result<Value> {
        self.depth += 1;
        self.bound(Limit::NESTING, self.depth, self.nodes[root].at)?;
        let outer = self.waiting.len();
        self.waiting.push((root, 0));
        while let Some((id, evaluated)) = self.waiting[outer..].last_mut() {
            let (id, node) = (*id, &self.nodes[*id]);
            if self.unit.values[id.index()].is_some() {
                self.waiting.pop();
            } else if *evaluated < node.operands.len() && !matches!(node.action, Action::Choose) {
                *evaluated += 1;
                let operand = node.operands[*evaluated - 1];
                self.waiting.push((operand, 0));
            } else {
                self.unit.values[id.index()] = Some(self.emit(id)?);
                self.bound(Limit::INSTRUCTIONS, self.unit.size + size(self.emitter.builder.function), node.at)?;
            }
        }
        self.depth -= 1;
        Ok(self.unit.values[root.index()].expect("the loop ends once the root has its value"))
    }

    /// The node is about to be emitted, and may access arrays within structures.
    fn describe_members(&mut self, node: &Node) -> Result<()> {
        let pointers = match node.action {
            Action::Op(Op::Load { .. } | Op::Store { .. }) => &node.operands[..1],
            Action::Op(Op::Copy { .. }) => &node.operands[..],
            _ => return Ok(()),
        };
        let (nodes, mut bounds) = (self.nodes, Vec::new());
        for (operand, pointer) in pointers.iter().enumerate() {
            for member in nodes.members.get(pointer).into_iter().flatten() {
                // An instruction of its own survives the promotion of a variable that holds the address.
                let (start, zero) = (self.value(member.start)?, self.emitter.builder.constant(Type::I64, 0));
                bounds.push((operand, self.emitter.builder.ptr_add(start, zero), member));
            }
        }
        let (access, symbols) = (self.emitter.builder.function.values.next_key(), self.unit.symbols);
        let bounds = bounds.into_iter().map(|(operand, start, member)| ir::MemberBound {
            access,
            operand,
            start,
            bytes: member.bytes,
            name: symbols.name(member.name).into(),
        });
        if let Some(describer) = &mut self.describer {
            describer.description.members.extend(bounds);
        }
        Ok(())
    }

    /// Emits a node whose operands have been evaluated.
    fn emit(&mut self, id: NodeId) -> Result<Value> {
        let node = &self.nodes[id];
        let mut operands: ir::Args =
            node.operands.iter().filter_map(|operand| self.unit.values[operand.index()]).collect();
        if !self.nodes.members.is_empty() {
            self.describe_members(node)?;
        }
        if !matches!(node.action, Action::Op(Op::Const(_)) | Action::Sequence) {
            self.move_to(node.at);
            if let Some(describer) = &mut self.describer {
                let first = self.emitter.builder.function.values.next_key();
                describer.description.scopes.of_instructions.start(first, self.body.scopes.around(id));
            }
        }
        if matches!(&node.action, Action::Op(op) if self.nodes.divides_by_zero(op, &node.operands)) {
            self.note_mistake(node.at, Warning::DivisionByZero, "this divides by zero");
        }
        let builder = &mut self.emitter.builder;
        Ok(match node.action {
            Action::Op(Op::Const(bits)) => builder.constant(node.ty, bits),
            // A variable's original may be in another address space than the variable.
            Action::Op(Op::PtrAdd) => builder.ptr_add(operands[0], operands[1]),
            Action::Op(ref op) => {
                let value = builder.emit(op.clone(), &operands, node.ty);
                if self.nodes.may_be_misaligned(node) {
                    builder.note(ir::Note::Alignment(1));
                }
                value
            }
            Action::Parameter(index) => builder.param(index as usize),
            Action::Local(local) => self.address(Home::Local(local)),
            Action::Global(global, offset) => {
                let address = self.address(Home::Global(global));
                let address = self.emitter.builder.offset(address, offset);
                self.emitter.builder.bitcast(address, node.ty)
            }
            Action::Call(function) => {
                let may_trap = self.unit.program.functions[function.0].may_trap;
                operands.extend(may_trap.then(|| trap::flag(builder)));
                let function = self.unit.function(function, self.emitter.linker);
                let value = builder.emit(Op::Call(function), &operands, node.ty);
                if may_trap {
                    trap::pass_on(builder);
                }
                value
            }
            Action::Trap => {
                trap::raise(builder);
                self.nothing()
            }
            Action::Builtin(ref overload) => {
                ferrocl_builtins::lower(overload, &operands, &mut self.emitter).unwrap_or_else(|| self.nothing())
            }
            Action::Sequence => operands.last().copied().unwrap_or_else(|| self.nothing()),
            Action::Choose => self.choose(id)?,
            Action::Steps(ref steps) => {
                self.steps(steps)?;
                if self.emitter.builder.is_terminated() {
                    self.emitter.builder.block = self.emitter.builder.add_block();
                }
                self.nothing()
            }
        })
    }
}
