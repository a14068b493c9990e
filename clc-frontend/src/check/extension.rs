//! C11's `_Generic`, and the `__builtin_` forms of GNU C and clang: those that take types, give constants or are hints.

use ferrocl_builtins::types::{Qualified, Scalar, Type};

use super::expression::Term;
use super::lvalue::Lvalue;
use super::{Checker, Operand, Result};
use crate::program::Action;
use crate::syntax::tree::{
    Association, BinaryOperator, ExpressionId, ExpressionKind, Name, Suffix, TokenId, UnaryOperator,
};

const TRAP_MESSAGE: &[u8] = b"a work-item has ended in __builtin_trap\n";

impl Checker<'_> {
    /// `form` is the name without its `__builtin_`.
    pub(super) fn builtin_form(&mut self, form: &str, arguments: &[ExpressionId]) -> Result<Operand> {
        match (form, arguments) {
            ("trap" | "debugtrap" | "abort", []) => self.trap(),
            ("astype", &[value, ty]) | ("bit_cast", &[ty, value]) => self.reinterpret(value, ty),
            ("convertvector", &[vector, ty]) => self.convert_vector(vector, ty),
            ("shufflevector", [_, _]) => self.arguments(arguments).and_then(|given| self.call_named("shuffle", &given)),
            ("shufflevector", &[first, second, ref lanes @ ..]) => self.shuffle_vectors([first, second], lanes),
            ("vectorelements", &[operand]) => match self.type_of(operand)?.ty {
                Type::Vector(_, lanes) => Ok(self.constant(Type::SIZE, lanes.into())),
                other => self.fail_with("this function takes a vector, not {}", other),
            },
            ("addressof", &[object]) => self.term(object).and_then(|object| self.address(object)),
            ("align_up" | "align_down" | "is_aligned", &[value, alignment]) => self.align(form, value, alignment),
            ("nontemporal_load", &[pointer]) => self.object_at(pointer).and_then(|object| self.read(object)),
            ("nontemporal_store", &[value, pointer]) => {
                let (value, object) = (self.value(value)?, self.object_at(pointer)?);
                self.assign(object, None, value).map(|stored| self.without_value(stored))
            }
            ("prefetch", &[pointer] | &[pointer, _] | &[pointer, _, _]) => {
                self.hinted_pointer(pointer, &arguments[1..]).map(|pointer| self.without_value(pointer))
            }
            ("assume_aligned", &[pointer, _] | &[pointer, _, _]) => self.hinted_pointer(pointer, &arguments[1..]),
            ("unreachable", []) => {
                self.frame.has_doubtful_paths = true;
                Ok(self.void())
            }
            ("assume", &[condition]) => self.type_of(condition).map(|_| self.void()),
            ("unpredictable", &[value]) | ("expect", &[value, _]) | ("expect_with_probability", &[value, _, _]) => {
                let value = self.converted(value, Type::LONG)?;
                self.ignore(&arguments[1..])?;
                Ok(Operand { node: value, ty: Type::LONG })
            }
            ("inf" | "huge_val", []) => self.float_constant(Scalar::Double, 0x7ff0 << 48),
            ("inff" | "huge_valf", []) => self.float_constant(Scalar::Float, 0x7f80 << 16),
            ("inff16" | "huge_valf16", []) => self.float_constant(Scalar::Half, 0x7c00),
            ("nanf16", &[payload]) => self.not_a_number(payload, Scalar::Half, 0x7e00),
            ("nan", &[payload]) => self.not_a_number(payload, Scalar::Double, 0x7ff8 << 48),
            ("nanf", &[payload]) => self.not_a_number(payload, Scalar::Float, 0x7fc0 << 16),
            ("constant_p", &[value]) => {
                let node = self.value(value)?.node;
                Ok(self.constant(Type::INT, self.nodes.as_lanes(node).is_some().into()))
            }
            ("choose_expr", &[condition, if_true, if_false]) => {
                let is_true = self.integer_constant(condition, "the condition")? != 0;
                self.value(if is_true { if_true } else { if_false })
            }
            ("types_compatible_p", &[first, second]) => {
                let (first, second) = (self.type_of(first)?.ty, self.type_of(second)?.ty);
                Ok(self.constant(Type::INT, self.types.composite(first, second).is_some().into()))
            }
            ("offsetof", &[ty, member]) => {
                let object = Lvalue::whole(self.constant(Type::SIZE, 0).node, self.type_of(ty)?);
                match self.designated_member(Term::Lvalue(object), member)? {
                    Term::Lvalue(Lvalue { address, swizzle: None, .. })
                        if self.nodes.as_constant(address).is_some() =>
                    {
                        Ok(Operand { node: address, ty: Type::SIZE })
                    }
                    _ => self.fail("this member's offset is not a constant"),
                }
            }
            _ => self.fail(format!("wrong number of arguments for '__builtin_{form}'")),
        }
    }

    /// Checks hints, which are not evaluated.
    fn ignore(&mut self, hints: &[ExpressionId]) -> Result<()> {
        hints.iter().try_for_each(|&hint| self.type_of(hint).map(drop))
    }

    fn without_value(&mut self, effect: Operand) -> Operand {
        let nodes = [effect.node, self.nodes.nothing()];
        Operand { node: self.nodes.sequence(&nodes), ty: Type::Void }
    }

    fn object_at(&mut self, pointer: ExpressionId) -> Result<Term> {
        self.value(pointer).and_then(|pointer| self.dereference(pointer))
    }

    /// The same address, as that of `void`.
    fn hinted_pointer(&mut self, pointer: ExpressionId, hints: &[ExpressionId]) -> Result<Operand> {
        let pointer = self.value(pointer)?;
        let Some(target) = self.types.pointee(pointer.ty) else {
            return self.fail_with("this function takes a pointer, not {}", pointer.ty);
        };
        self.ignore(hints)?;
        Ok(Operand { ty: self.types.pointer_to(Qualified::in_space(Type::Void, target.space())), ..pointer })
    }

    fn trap(&mut self) -> Result<Operand> {
        let Some(function) = self.frame.function else { return self.fail("only a function can trap") };
        (self.functions[function.0].may_trap, self.frame.has_doubtful_paths) = (true, true);
        let message = self.string_object(TRAP_MESSAGE.into()).and_then(|message| self.read(message))?;
        let printed = self.call_named("printf", &[(message, self.nodes.at)])?;
        Ok(Operand { node: self.nodes.add(Action::Trap, &[printed.node], ferrocl_ir::Type::VOID), ty: Type::Void })
    }

    /// Moves an integer or a pointer to a multiple of a power of two, or asks whether it is one.
    fn align(&mut self, form: &str, value: ExpressionId, alignment: ExpressionId) -> Result<Operand> {
        let (at, value) = (self.nodes.at, self.value(value)?);
        let alignment = Operand { node: self.converted(alignment, Type::SIZE)?, ty: Type::SIZE };
        self.focus(at);
        if !value.ty.is_integer() && !value.ty.is_pointer() {
            return self.fail_with("only an integer or a pointer can be aligned, and this is {}", value.ty);
        }
        let (mut number, one) = (self.cast(value, Type::SIZE)?, self.constant(Type::SIZE, 1));
        if form == "align_up" {
            number = self.unary(UnaryOperator::Minus, number)?;
        }
        let mask = self.binary(BinaryOperator::Subtract, alignment, one)?;
        let distance = self.binary(BinaryOperator::And, number, mask)?;
        let distance = match form {
            "is_aligned" => return self.unary(UnaryOperator::Not, distance).and_then(|it| self.cast(it, Type::BOOL)),
            "align_down" => self.unary(UnaryOperator::Minus, distance)?,
            _ => distance,
        };
        if value.ty.is_pointer() {
            return Ok(Operand { node: self.nodes.ptr_add(value.node, distance.node), ..value });
        }
        self.binary(BinaryOperator::Add, value, distance).and_then(|moved| self.cast(moved, value.ty))
    }

    fn float_constant(&mut self, ty: Scalar, bits: u64) -> Result<Operand> {
        self.require_type(Type::Scalar(ty)).map(|()| self.constant(Type::Scalar(ty), bits))
    }

    fn not_a_number(&mut self, payload: ExpressionId, ty: Scalar, bits: u64) -> Result<Operand> {
        match self.string_literal(payload).transpose()?.as_deref() {
            Some(b"" | b"0") => self.float_constant(ty, bits),
            _ => self.fail("this function takes \"\"; use nan() for a NaN with a payload"),
        }
    }

    pub(super) fn generic_selection(
        &mut self,
        selector: ExpressionId,
        choices: &[Association],
        at: TokenId,
    ) -> Result<Term> {
        let call_count = self.frame.calls.len();
        let given = self.value(selector)?.ty;
        self.frame.calls.truncate(call_count);
        let (mut exact, mut alike, mut default) = (None, None, None);
        for choice in choices {
            match choice.ty.map(|ty| self.type_of(ty)).transpose()? {
                Some(wanted) if wanted == given.into() => exact = exact.or(Some(choice.value)),
                Some(wanted) if wanted == wanted.ty.into() && self.types.are_alike(wanted.ty, given) => {
                    alike = alike.or(Some(choice.value));
                }
                Some(_) => {}
                None => default = Some(choice.value),
            }
        }
        self.focus(at);
        match exact.or(alike).or(default) {
            Some(value) => self.term(value),
            None => self.fail_with("'_Generic' has no choice for {}", given),
        }
    }

    /// Follows a designator such as `a.b[2]` into an object.
    fn designated_member(&mut self, object: Term, id: ExpressionId) -> Result<Term> {
        let at = self.unit.tree[id].at;
        self.nested(at, |checker| match checker.unit.tree[id].kind {
            ExpressionKind::Identifier(symbol) => checker.member_of(object, Name { symbol, at }),
            ExpressionKind::Postfix(base, Suffix::Member(name)) => {
                checker.designated_member(object, base).and_then(|base| checker.member_of(base, name))
            }
            ExpressionKind::Postfix(base, Suffix::Index(index)) => {
                let (base, index) = (checker.designated_member(object, base)?, checker.value(index)?);
                checker.subscript(base, index)
            }
            _ => checker.fail_at(at, "expected the name of a member"),
        })
    }
}
