//! C11's `_Generic`, and GNU C's `__builtin_` forms that take types or give constants.

use ferrocl_builtins::types::{Scalar, Type};

use super::expression::Term;
use super::lvalue::Lvalue;
use super::{Checker, Operand, Result};
use crate::gnu::EXTENSION_BUILTINS;
use crate::syntax::tree::{Association, ExpressionId, ExpressionKind, Name, Suffix, TokenId};

impl Checker<'_> {
    /// Checks a call, if `name` is one of these forms.
    pub(super) fn extension(&mut self, name: &str, arguments: &[ExpressionId]) -> Option<Result<Operand>> {
        EXTENSION_BUILTINS.contains(&name).then(|| match (&name["__builtin_".len()..], arguments) {
            ("unreachable", []) => {
                self.frame.has_doubtful_paths = true;
                Ok(self.void())
            }
            ("assume", &[condition]) => self.type_of(condition).map(|_| self.void()),
            ("expect", &[value, expected]) => {
                let value = self.converted(value, Type::LONG)?;
                self.type_of(expected)?;
                Ok(Operand { node: value, ty: Type::LONG })
            }
            ("inf" | "huge_val", []) => self.float_constant(Scalar::Double, 0x7ff0 << 48),
            ("inff" | "huge_valf", []) => self.float_constant(Scalar::Float, 0x7f80 << 16),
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
            _ => self.fail(format!("wrong number of arguments for '{name}'")),
        })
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
        let (mut exact, mut default) = (None, None);
        for choice in choices {
            match choice.ty.map(|ty| self.type_of(ty)).transpose()? {
                Some(wanted) if wanted == given.into() => exact = exact.or(Some(choice.value)),
                Some(_) => {}
                None => default = Some(choice.value),
            }
        }
        self.focus(at);
        match exact.or(default) {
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
