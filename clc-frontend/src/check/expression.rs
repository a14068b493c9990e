//! Expressions: sends each kind to its rules, and follows chains of operators without recursion.

use ferrocl_builtins::Version;
use ferrocl_builtins::types::{Qualified, Space, Type};
use smallvec::SmallVec;

use super::lvalue::Lvalue;
use super::scope::Binding;
use super::{Checker, Operand, Reported, Result};
use crate::absent;
use crate::program::{Home, NodeId};
use crate::syntax::tree::{ExpressionId, ExpressionKind, Name, Query, Range, Suffix, TokenId, TypeName, UnaryOperator};

/// A checked expression, before it is known whether its value or its address is wanted.
#[derive(Clone, Copy)]
pub enum Term {
    Value(Operand),
    Lvalue(Lvalue),
}

impl Checker<'_> {
    pub(super) fn value(&mut self, id: ExpressionId) -> Result<Operand> {
        let term = self.term(id)?;
        self.read(term)
    }

    /// The value, converted as if by assignment.
    pub(super) fn converted(&mut self, id: ExpressionId, ty: Type) -> Result<NodeId> {
        let operand = self.value(id)?;
        self.convert(operand, ty)
    }

    /// The `Bool` that controls a statement.
    pub(super) fn condition(&mut self, id: ExpressionId) -> Result<NodeId> {
        let operand = self.value(id)?;
        self.truth(operand)
    }

    /// Checks an expression whose value is not used.
    pub(super) fn effects(&mut self, id: ExpressionId) -> Result<NodeId> {
        let term = self.term(id)?;
        self.discard(term)
    }

    pub(super) fn discard(&mut self, term: Term) -> Result<NodeId> {
        match term {
            Term::Lvalue(place) if !place.object.qualifiers.is_volatile => Ok(place.address),
            _ => Ok(self.read(term)?.node),
        }
    }

    /// `what` names the role of the expression, for the error if it is no integer constant.
    pub(super) fn integer_constant(&mut self, id: ExpressionId, what: &str) -> Result<i128> {
        let operand = self.value(id)?;
        self.as_integer(operand).map_or_else(|| self.fail(format!("{what} must be an integer constant")), Ok)
    }

    pub(super) fn constant_range(&mut self, range: Range, what: &str) -> Result<(i128, i128)> {
        let first = self.integer_constant(range.first, what)?;
        Ok((first, range.last.map_or(Ok(first), |last| self.integer_constant(last, what))?))
    }

    pub(super) fn as_integer(&self, operand: Operand) -> Option<i128> {
        match (operand.ty, self.nodes.as_constant(operand.node)?) {
            (Type::Scalar(scalar), bits) if scalar.is_integer() => Some(scalar.number(bits)),
            _ => None,
        }
    }

    /// Leaves the focus on the expression.
    pub(super) fn term(&mut self, id: ExpressionId) -> Result<Term> {
        let at = self.unit.tree[id].at;
        let term = self.nested(at, |checker| checker.dispatch(id, at))?;
        self.focus(at);
        Ok(term)
    }

    fn dispatch(&mut self, id: ExpressionId, at: TokenId) -> Result<Term> {
        Ok(Term::Value(match self.unit.tree[id].kind {
            ExpressionKind::Identifier(symbol) => return self.identifier(Name { symbol, at }),
            ExpressionKind::Constant => self.literal(at)?,
            ExpressionKind::String(ref pieces) => {
                let bytes = self.join_strings(pieces)?;
                return self.string_object(bytes);
            }
            ExpressionKind::Parenthesized(inner) => return self.term(inner),
            ExpressionKind::Statements(block) => self.statement_expression(block)?,
            ExpressionKind::CompoundLiteral(ref ty, list) => return self.compound_literal(ty, list, at),
            ExpressionKind::Block(_) => return Err(self.misused_block()),
            ExpressionKind::Postfix(..) => return self.postfix(id, None),
            ExpressionKind::Unary(operator, operand) => return self.prefix(operator, operand, at),
            ExpressionKind::Query(query, operand) => self.query(query, operand, at)?,
            ExpressionKind::Cast(ref ty, operand) => return self.cast_expression(ty, operand, at),
            ExpressionKind::Binary(..) => self.binary_chain(id)?,
            ExpressionKind::Comma(..) => self.comma_chain(id)?,
            ExpressionKind::Assign(..) => self.assignment_chain(id)?,
            ExpressionKind::Conditional(..) => self.conditional_chain(id)?,
            ExpressionKind::Generic(selector, ref choices) => return self.generic_selection(selector, choices, at),
            ExpressionKind::Type(_) => return self.fail("expected an expression, not a type"),
            ExpressionKind::Braces(_) => return self.fail("expected an expression, not a list in braces"),
        }))
    }

    pub(super) fn identifier(&mut self, name: Name) -> Result<Term> {
        match self.names.get(name.symbol) {
            Some(Binding::Variable(Home::Local(_) | Home::Parameter(_), object)) if self.is_outside_block(name) => {
                self.capture(name, object)
            }
            Some(Binding::Block(..)) => Err(self.misused_block()),
            Some(Binding::Variable(home, object)) => Ok(Term::Lvalue(Lvalue::whole(self.address_of(home), object))),
            Some(Binding::Constant(ty, bits)) => Ok(Term::Value(self.constant(ty, bits))),
            Some(Binding::Invalid) => Err(Reported),
            Some(Binding::Typedef { .. } | Binding::AutoType | Binding::LabelKeyword) => {
                self.fail("expected an expression, not a type")
            }
            Some(Binding::Function) => {
                self.fail("a function can only be called: OpenCL C has no pointers to functions")
            }
            None => match (self.name(name.symbol), self.frame.function) {
                ("true", _) => Ok(Term::Value(self.constant(Type::BOOL, 1))),
                ("false", _) => Ok(Term::Value(self.constant(Type::BOOL, 0))),
                ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(function)) => {
                    self.string_object(self.name(self.signatures[function.0].name).into())
                }
                _ => Err(self.undeclared(name, "identifier")),
            },
        }
    }

    pub(super) fn undeclared(&mut self, name: Name, what: &str) -> Reported {
        self.focus(name.at);
        // Each name is reported once.
        if self.skipped_names.insert(name.symbol) {
            let (text, is_early) = (self.name(name.symbol), self.unit.input.options.version < Version::V2_0);
            let remark = if is_early { absent::remark(text) } else { "" };
            self.error(format!("use of undeclared {what} '{text}'{remark}"));
        }
        Reported
    }

    fn binary_chain(&mut self, mut id: ExpressionId) -> Result<Operand> {
        let mut rest = SmallVec::<[_; 4]>::new();
        while let ExpressionKind::Binary(operator, left, right) = self.unit.tree[id].kind {
            rest.push((operator, self.unit.tree[id].at, right));
            id = left;
        }
        let mut left = self.value(id)?;
        for (operator, at, right) in rest.into_iter().rev() {
            let right = self.value(right)?;
            self.focus(at);
            left = self.binary(operator, left, right)?;
        }
        Ok(left)
    }

    /// The operands of a chain of commas, in order.
    pub(super) fn comma_separated(&self, mut id: ExpressionId) -> SmallVec<[ExpressionId; 4]> {
        let mut operands = SmallVec::new();
        while let ExpressionKind::Comma(left, right) = self.unit.tree[id].kind {
            operands.push(right);
            id = left;
        }
        operands.push(id);
        operands.reverse();
        operands
    }

    fn comma_chain(&mut self, id: ExpressionId) -> Result<Operand> {
        let operands = self.comma_separated(id);
        let (discarded, last) = operands.split_at(operands.len() - 1);
        let mut nodes = discarded.iter().map(|&operand| self.effects(operand)).collect::<Result<Vec<_>>>()?;
        let last = self.value(last[0])?;
        nodes.retain(|&node| self.nodes.as_constant(node).is_none());
        if nodes.is_empty() {
            return Ok(last);
        }
        nodes.push(last.node);
        Ok(Operand { node: self.nodes.sequence(&nodes), ..last })
    }

    fn assignment_chain(&mut self, mut id: ExpressionId) -> Result<Operand> {
        let mut targets = SmallVec::<[_; 1]>::new();
        while let ExpressionKind::Assign(operator, target, value) = self.unit.tree[id].kind {
            targets.push((operator, self.unit.tree[id].at, self.term(target)?));
            id = value;
        }
        let mut value = self.value(id)?;
        for (operator, at, target) in targets.into_iter().rev() {
            self.proceed_to(at)?;
            value = self.assign(target, operator, value)?;
        }
        Ok(value)
    }

    /// `literal` is the vector type in front of the expression, if its innermost operand is that literal's list.
    fn postfix(&mut self, mut id: ExpressionId, literal: Option<Type>) -> Result<Term> {
        let mut suffixes = SmallVec::<[_; 4]>::new();
        while let ExpressionKind::Postfix(base, suffix) = &self.unit.tree[id].kind {
            suffixes.push((self.unit.tree[id].at, suffix));
            id = *base;
        }
        let mut term = match (literal, &self.unit.tree[id].kind, suffixes.last()) {
            (Some(ty), &ExpressionKind::Parenthesized(list), _) => Term::Value(self.vector_literal(ty, list)?),
            (_, _, Some(&(_, Suffix::Call(arguments)))) => {
                suffixes.pop();
                Term::Value(self.call(id, arguments)?)
            }
            _ => self.term(id)?,
        };
        for (at, suffix) in suffixes.into_iter().rev() {
            self.proceed_to(at)?;
            term = match *suffix {
                Suffix::Index(index) => {
                    let index = self.value(index)?;
                    self.focus(at);
                    self.subscript(term, index)?
                }
                Suffix::Call(_) => return self.fail("only a function can be called"),
                Suffix::Member(name) => self.member_of(term, name)?,
                Suffix::Arrow(name) => {
                    let pointer = self.read(term)?;
                    let object = self.dereference(pointer)?;
                    self.member_of(object, name)?
                }
                Suffix::Step(operator) => Term::Value(self.step_by_one(term, operator, true)?),
            };
        }
        Ok(term)
    }

    fn prefix(&mut self, operator: UnaryOperator, operand: ExpressionId, at: TokenId) -> Result<Term> {
        let term = self.term(operand)?;
        self.focus(at);
        Ok(Term::Value(match operator {
            UnaryOperator::AddressOf => self.address(term)?,
            UnaryOperator::Step(operator) => self.step_by_one(term, operator, false)?,
            UnaryOperator::Dereference => return self.read(term).and_then(|pointer| self.dereference(pointer)),
            _ => self.read(term).and_then(|operand| self.unary(operator, operand))?,
        }))
    }

    fn cast_expression(&mut self, ty: &TypeName, operand: ExpressionId, at: TokenId) -> Result<Term> {
        let ty = self.type_name(ty)?.ty;
        let mut innermost = operand;
        while let (true, ExpressionKind::Postfix(base, _)) = (ty.is_vector(), &self.unit.tree[innermost].kind) {
            innermost = *base;
        }
        if ty.is_vector() && matches!(self.unit.tree[innermost].kind, ExpressionKind::Parenthesized(_)) {
            return self.postfix(operand, Some(ty));
        }
        if ty == Type::Void {
            let nodes = [self.effects(operand)?, self.nodes.nothing()];
            return Ok(Term::Value(Operand { node: self.nodes.sequence(&nodes), ty }));
        }
        let operand = self.value(operand)?;
        self.focus(at);
        Ok(Term::Value(self.cast(operand, ty)?))
    }

    fn compound_literal(&mut self, ty: &TypeName, list: ExpressionId, at: TokenId) -> Result<Term> {
        let mut object = self.type_name(ty)?;
        let initializer = self.initializer(&mut object.ty, list)?;
        self.focus(at);
        let is_static = self.frame.function.is_none() || object.space() == Space::Constant;
        let is_global = is_static && self.features.global_variables && object.space() != Space::Constant;
        let is_mere_value = is_static && !object.ty.is_aggregate() && (!is_global || object.ty.is_pointer());
        if let Some(node) = initializer.only_value().filter(|_| object.ty.is_vector() || is_mere_value) {
            return Ok(Term::Value(Operand { node, ty: object.ty }));
        }
        let layout = self.layout(object.ty)?;
        if is_static {
            let space = if is_global { Space::Global } else { Space::Constant };
            let global = self.add_global("", space, layout);
            self.define_data(global, &initializer)?;
            // Having no name, it is read directly only by the initializer that it stands in.
            self.unchanging_variables.insert(global);
            let address = self.address_of(Home::Global(global));
            return Ok(Term::Lvalue(Lvalue::whole(address, Qualified::in_space(object.ty, space))));
        }
        if object.space() != Space::Private {
            return self.fail("a compound literal in a function is private");
        }
        let local = self.add_local(layout);
        let nodes = [self.initialize(local, object, &initializer)?, self.address_of(Home::Local(local))];
        Ok(Term::Lvalue(Lvalue::whole(self.nodes.sequence(&nodes), object)))
    }

    /// The type of an operand that is not evaluated, and may itself be a type.
    pub(super) fn type_of(&mut self, operand: ExpressionId) -> Result<Qualified> {
        if let ExpressionKind::Type(ty) = &self.unit.tree[operand].kind {
            return self.nested(self.unit.tree[operand].at, |checker| checker.type_name(ty));
        }
        let call_count = self.frame.calls.len();
        let term = self.term(operand);
        self.frame.calls.truncate(call_count);
        Ok(match term? {
            Term::Value(operand) => operand.ty.into(),
            // The address space is left out, so that `typeof(p[0]) x` declares a private variable.
            Term::Lvalue(place) => {
                let mut ty = place.object.with_type(place.ty());
                ty.qualifiers.space = None;
                ty
            }
        })
    }

    pub(super) fn alignment_of(&mut self, operand: ExpressionId) -> Result<u32> {
        let (ty, by_typedef) = match &self.unit.tree[operand].kind {
            ExpressionKind::Type(ty) => {
                let declared = self.nested(self.unit.tree[operand].at, |checker| checker.declared_type(ty))?;
                (declared.ty, declared.type_alignment)
            }
            _ => (self.type_of(operand)?, None),
        };
        Ok(by_typedef.unwrap_or(self.layout(ty.ty)?.alignment))
    }

    fn query(&mut self, query: Query, operand: ExpressionId, at: TokenId) -> Result<Operand> {
        if query == Query::Alignment {
            return self.alignment_of(operand).map(|bytes| self.constant(Type::SIZE, bytes.into()));
        }
        let ty = self.type_of(operand)?.ty;
        self.focus(at);
        Ok(match query {
            Query::VecStep if ty.element().is_none() && ty != Type::Void => {
                return self.fail_with("'vec_step' needs a scalar or a vector, not {}", ty);
            }
            Query::VecStep => self.constant(Type::INT, ty.lanes().next_power_of_two().into()),
            _ if ty == Type::Void => self.constant(Type::SIZE, 1),
            _ => self.layout(ty).map(|layout| self.constant(Type::SIZE, layout.size))?,
        })
    }
}
