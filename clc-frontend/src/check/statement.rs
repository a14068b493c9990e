//! Statements, which become labels and jumps.

use std::ops::Range;

use ferrocl_builtins::types::Type;
use rustc_hash::FxHashMap;

use super::attribute::Attributes;
use super::switch::Switch;
use super::{Checker, Operand, Result};
use crate::program::{Action, Body, FunctionId, Home, LabelId, Lanes, Step};
use crate::syntax::tree::{
    Declaration, ExpressionId, Label, Loop, Name, SpecifierKind, StatementId, StatementKind, TokenId,
};
use crate::token::{Symbol, TokenKind};

/// What is known of the function being checked.
#[derive(Default)]
pub struct Frame {
    /// Absent at program scope.
    pub function: Option<FunctionId>,
    pub body: Body,
    pub calls: Vec<(FunctionId, TokenId)>,
    /// The `const` variables with constant initializers, by their numbers.
    pub known_values: FxHashMap<u32, (Type, Lanes)>,
    /// How many blocks lie between here and the function's own.
    pub block_depth: u32,
    /// Whether the programmer may know of a path that it is never taken, as past a `switch` over all enumerators.
    pub has_doubtful_paths: bool,
    /// Whether it takes the address of any of its variables.
    pub lends_addresses: bool,
    /// Where each parameter that has a name is, with its position among the IR's parameters.
    pub parameters: Vec<(u32, Home, Type)>,
    /// For a debugger, each open scope with the names of its variables.
    pub noted_scopes: Vec<(u32, Vec<Symbol>)>,
    pub switch: Option<Switch>,
    pub break_target: Option<LabelId>,
    continue_target: Option<LabelId>,
    pub result: Option<Type>,
    /// Whether the next `return` decides the result, as the first does in a block that names none.
    pub infers_result: bool,
    named_labels: FxHashMap<LabelName, NamedLabel>,
    gotos: Vec<(Name, LabelName, usize)>,
    /// For each statement expression, its own number and those of the ones inside it. The function itself is 0.
    regions: Vec<Range<usize>>,
    region: usize,
}

impl Frame {
    pub fn new(function: FunctionId, result: Type) -> Self {
        let regions = std::iter::once(0..usize::MAX).collect();
        Self { function: Some(function), result: Some(result), regions, ..Self::default() }
    }

    pub fn has_statement_expressions(&self) -> bool {
        self.regions.len() > 1
    }
}

/// A label's name and, if `__label__` has declared it, what tells it from the others of that name.
type LabelName = (Symbol, Option<u32>);

struct NamedLabel {
    id: LabelId,
    /// Where it is defined, once it is.
    region: Option<usize>,
}

impl Checker<'_> {
    pub(super) fn step(&mut self, step: Step) {
        self.other_operations += u64::from(!matches!(step, Step::Evaluate(_)));
        self.frame.body.steps.push(step);
    }

    pub(super) fn new_label(&mut self) -> LabelId {
        self.frame.body.label_count += 1;
        LabelId(self.frame.body.label_count - 1)
    }

    pub(super) fn function_body(&mut self, name: Name, body: StatementId) {
        self.items(body).iter().for_each(|&item| self.statement(item));
        self.focus(name.at);
        if self.frame.result != Some(Type::Void) && !self.frame.has_doubtful_paths {
            self.step(Step::MissingReturn(name.at));
        }
        // A function that runs off its end gives zero.
        let result = self.frame.result.filter(|&result| result != Type::Void && !result.is_aggregate());
        let result = result.map(|result| self.constant(result, 0).node);
        self.step(Step::Return(result));
        for (label, name, from) in std::mem::take(&mut self.frame.gotos) {
            self.focus(label.at);
            match self.frame.named_labels[&name].region {
                None => drop(self.undeclared(label, "label")),
                Some(to) if self.frame.regions[to].contains(&from) => {}
                Some(_) => drop(self.error("'goto' cannot jump into a statement expression")),
            }
        }
    }

    pub(super) fn statement(&mut self, id: StatementId) {
        // Checking goes on with the next statement.
        _ = self.nested(self.unit.tree[id].at, |checker| checker.try_statement(id));
    }

    fn try_statement(&mut self, mut id: StatementId) -> Result<()> {
        while let StatementKind::Labelled(ref label, labelled) = self.unit.tree[id].kind {
            self.focus(self.unit.tree[id].at);
            _ = self.label(label);
            id = labelled;
        }
        let at = self.unit.tree[id].at;
        self.focus(at);
        match self.unit.tree[id].kind {
            StatementKind::Empty | StatementKind::Labelled(..) => {}
            StatementKind::Expression(expression) => {
                self.effects(expression).map(|node| self.step(Step::Evaluate(node)))?
            }
            StatementKind::Declaration(ref declaration) => self.declaration(declaration),
            StatementKind::Function(ref head, body) => self.define_function(head, body)?,
            StatementKind::StaticAssert(ref arguments) => self.static_assertion(arguments, at)?,
            StatementKind::Assembly(ref assembly) => self.assembly(assembly)?,
            StatementKind::Block(ref items) => {
                self.in_block(|checker| items.iter().for_each(|&item| checker.statement(item)))
            }
            StatementKind::If(..) => self.if_ladder(id),
            StatementKind::Switch(value, body) => self.switch(value, body),
            StatementKind::Loop(ref head, body) => self.in_block(|checker| checker.repeat_while(head, body, at)),
            StatementKind::Goto(name) => {
                self.frame.gotos.push((name, self.label_name(name.symbol), self.frame.region));
                let label = self.named_label(name.symbol).id;
                self.step(Step::Goto(label));
            }
            StatementKind::Continue => self.leave(self.frame.continue_target, "'continue' must be in a loop")?,
            StatementKind::Break => self.leave(self.frame.break_target, "'break' must be in a loop or a switch")?,
            StatementKind::Return(value) => self.return_statement(value)?,
            StatementKind::Skipped(end) => {
                let skipped = self.unit.tokens.get(at.0 as usize..end.0 as usize).unwrap_or_default();
                self.skipped_names.extend(skipped.iter().filter_map(|token| match token.kind {
                    TokenKind::Identifier(symbol) => Some(symbol),
                    _ => None,
                }));
            }
        }
        Ok(())
    }

    fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.block_depth += 1;
        let result = self.in_scope(check);
        self.frame.block_depth -= 1;
        result
    }

    /// The body of an `if`, a `switch` or a loop.
    pub(super) fn substatement(&mut self, id: StatementId) {
        if let StatementKind::Declaration(_) = self.unit.tree[id].kind {
            _ = self.fail_at::<()>(self.unit.tree[id].at, "a declaration needs braces around it here");
        }
        self.statement(id);
    }

    /// GNU C's `__label__`, which keeps labels to their block.
    pub(super) fn declare_labels(&mut self, declaration: &Declaration) {
        for (declarator, value) in &declaration.declarators {
            let (Some(name), [], None, Some(_)) =
                (declarator.name, &declarator.derivations[..], value, self.frame.function)
            else {
                _ = self.fail_at::<()>(declarator.at, "'__label__' takes only names, and must be in a function");
                continue;
            };
            let id = self.new_label();
            self.local_labels.set(name, id);
        }
    }

    fn label_name(&self, symbol: Symbol) -> LabelName {
        (symbol, self.local_labels.get(symbol).map(|id| id.0))
    }

    fn named_label(&mut self, name: Symbol) -> &mut NamedLabel {
        let (id, name) = (self.new_label(), self.label_name(name));
        self.frame.named_labels.entry(name).or_insert(NamedLabel { id, region: None })
    }

    fn label(&mut self, label: &Label) -> Result<()> {
        let id = match *label {
            Label::Case(range) => self.case(Some(range))?,
            Label::Default => self.case(None)?,
            Label::Named(name) => {
                let region = self.frame.region;
                let label = self.named_label(name.symbol);
                match label.region.replace(region) {
                    None => label.id,
                    Some(_) => return self.fail(format!("redefinition of the label '{}'", self.name(name.symbol))),
                }
            }
        };
        self.step(Step::Label(id));
        Ok(())
    }

    fn leave(&mut self, target: Option<LabelId>, otherwise: &str) -> Result<()> {
        let target = target.ok_or_else(|| self.error(otherwise))?;
        self.step(Step::Goto(target));
        Ok(())
    }

    /// Goes to `if_false` unless the condition holds.
    fn guard(&mut self, condition: ExpressionId, if_false: LabelId) {
        if let Ok(condition) = self.condition(condition) {
            let if_true = self.new_label();
            self.step(Step::Branch(condition, if_true, if_false));
            self.step(Step::Label(if_true));
        }
    }

    fn if_ladder(&mut self, id: StatementId) {
        let end = self.new_label();
        let mut rest = Some(id);
        while let Some(&StatementKind::If(condition, then, otherwise)) = rest.map(|id| &self.unit.tree[id].kind) {
            let if_false = if otherwise.is_some() { self.new_label() } else { end };
            self.guard(condition, if_false);
            self.substatement(then);
            if otherwise.is_some() {
                self.step(Step::Goto(end));
                self.step(Step::Label(if_false));
            }
            rest = otherwise;
        }
        if let Some(last) = rest {
            self.substatement(last);
        }
        self.step(Step::Label(end));
    }

    fn repeat_while(&mut self, head: &Loop, body: StatementId, at: TokenId) {
        let mut attributes = Attributes::default();
        for hint in &head.hints {
            match &hint.kind {
                SpecifierKind::Attributes(list) => self.read_attributes(list, &mut attributes),
                _ => drop(self.fail_at::<()>(hint.at, "only attributes can stand before a loop")),
            }
        }
        if let Some(start) = head.start {
            self.statement(start);
        }
        let [top, next, end] = [(); 3].map(|()| self.new_label());
        self.step(Step::Loop(top, attributes.unroll.unwrap_or(self.unit.pragmas.unrolling(at)), at));
        if let (Some(test), true) = (head.test, head.tests_first) {
            self.guard(test, end);
        }
        let outer = (self.frame.break_target.replace(end), self.frame.continue_target.replace(next));
        self.substatement(body);
        (self.frame.break_target, self.frame.continue_target) = outer;
        self.step(Step::Label(next));
        if let Some(Ok(step)) = head.step.map(|step| self.effects(step)) {
            self.step(Step::Evaluate(step));
        }
        match head.test.filter(|_| !head.tests_first).map(|test| self.condition(test)) {
            Some(Ok(condition)) => self.step(Step::Branch(condition, top, end)),
            _ => self.step(Step::Goto(top)),
        }
        self.step(Step::Label(end));
    }

    fn return_statement(&mut self, value: Option<ExpressionId>) -> Result<()> {
        let value = value.map(|value| self.value(value)).transpose()?;
        if std::mem::take(&mut self.frame.infers_result) {
            self.frame.result = Some(value.map_or(Type::Void, |value| value.ty));
        }
        let ty = self.frame.result.unwrap_or(Type::Void);
        let result = match value {
            None if ty == Type::Void => None,
            None => return self.fail_with("this function must return {}", ty),
            Some(value) if ty == Type::Void && value.ty != ty => {
                return self.fail("a 'void' function cannot return a value");
            }
            Some(value) if ty == Type::Void => {
                self.step(Step::Evaluate(value.node));
                None
            }
            Some(value) if ty.is_aggregate() => {
                let (node, destination) = (self.convert(value, ty)?, self.address_of(Home::Parameter(0)));
                let copy = self.store(destination, Operand { node, ty }, false);
                self.step(Step::Evaluate(copy));
                None
            }
            Some(value) => Some(self.convert(value, ty)?),
        };
        self.step(Step::Return(result));
        Ok(())
    }

    fn static_assertion(&mut self, arguments: &[ExpressionId], at: TokenId) -> Result<()> {
        let (&[condition] | &[condition, _]) = arguments else {
            return self.fail("'_Static_assert' takes a condition and a message");
        };
        if self.integer_constant(condition, "the condition of '_Static_assert'")? != 0 {
            return Ok(());
        }
        let message = arguments.get(1).and_then(|&message| self.string_literal(message)).transpose()?;
        self.fail_at(at, format!("static assertion failed: {}", String::from_utf8_lossy(&message.unwrap_or_default())))
    }

    /// GNU C's `({ ... })`, whose value is that of its last statement.
    pub(super) fn statement_expression(&mut self, block: StatementId) -> Result<Operand> {
        if self.frame.function.is_none() {
            return self.fail("a statement expression must be in a function");
        }
        let (items, last) = match self.items(block) {
            [items @ .., last] if let StatementKind::Expression(last) = self.unit.tree[*last].kind => {
                (items, Some(last))
            }
            items => (items, None),
        };
        let region = self.frame.regions.len();
        self.frame.regions.push(region..region);
        let outer = (std::mem::replace(&mut self.frame.region, region), self.frame.switch.take());
        let first_step = self.frame.body.steps.len();
        let value = self.in_block(|checker| {
            items.iter().for_each(|&item| checker.statement(item));
            match last {
                Some(last) => checker.value(last),
                None => Ok(checker.void()),
            }
        });
        self.frame.regions[region].end = self.frame.regions.len();
        (self.frame.region, self.frame.switch) = outer;
        let steps = self.frame.body.steps.drain(first_step..).collect();
        let (value, steps) = (value?, self.nodes.add(Action::Steps(steps), &[], ferrocl_ir::Type::VOID));
        Ok(Operand { node: self.nodes.sequence(&[steps, value.node]), ..value })
    }
}

impl<'a> Checker<'a> {
    fn items(&self, block: StatementId) -> &'a [StatementId] {
        match &self.unit.tree[block].kind {
            StatementKind::Block(items) => items,
            _ => &[],
        }
    }
}
