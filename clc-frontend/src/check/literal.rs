//! Constants and string literals in the program.

use ferrocl_builtins::types::{Layout, Qualified, Scalar, Space, Type};

use super::expression::Term;
use super::lvalue::Lvalue;
use super::{Checker, Operand, Result};
use crate::literal::{self, Number};
use crate::program::{Home, NodeId};
use crate::syntax::tree::{ExpressionId, ExpressionKind, TokenId};
use crate::token::TokenKind;

impl Checker<'_> {
    pub(super) fn literal(&mut self, at: TokenId) -> Result<Operand> {
        let number = match self.token(at).kind {
            TokenKind::Number(text) => {
                let is_single = self.unit.input.options.single_precision_constant || !self.features.double;
                literal::number(self.name(text), if is_single { Scalar::Float } else { Scalar::Double })
            }
            kind => literal::character(kind.spelling(self.unit.symbols)),
        };
        match number {
            Ok(Number { ty, bits }) => {
                self.require_type(Type::Scalar(ty)).map(|()| self.constant(Type::Scalar(ty), bits))
            }
            Err(cause) => {
                let text = String::from_utf8_lossy(self.token(at).kind.spelling(self.unit.symbols));
                self.fail(format!("invalid constant {text}: {cause}"))
            }
        }
    }

    /// The bytes of adjacent string literals, without a terminator.
    pub(super) fn join_strings(&mut self, pieces: &[TokenId]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for &piece in pieces {
            match literal::string(self.token(piece).kind.spelling(self.unit.symbols)) {
                Ok(more) => bytes.extend(more),
                Err(cause) => return self.fail_at(piece, format!("invalid string: {cause}")),
            }
        }
        Ok(bytes)
    }

    /// The address of these bytes in `constant` memory.
    pub(super) fn constant_bytes(&mut self, bytes: Vec<u8>) -> Result<NodeId> {
        let size = bytes.len() as u64;
        self.reserve_data(size)?;
        let global = self.add_global("", Space::Constant, Layout { size, alignment: 1 });
        self.globals[global.0 as usize].data = Some(bytes);
        Ok(self.address_of(Home::Global(global)))
    }

    pub(super) fn string_object(&mut self, mut bytes: Vec<u8>) -> Result<Term> {
        bytes.push(0);
        let ty = self.types.array_of(Type::Scalar(Scalar::Char), Some(bytes.len() as u64));
        Ok(Term::Lvalue(Lvalue::whole(self.constant_bytes(bytes)?, Qualified::in_space(ty, Space::Constant))))
    }

    /// The bytes of an expression that is a string literal.
    pub(super) fn string_literal(&mut self, id: ExpressionId) -> Option<Result<Vec<u8>>> {
        match self.without_parentheses(id) {
            ExpressionKind::String(pieces) => Some(self.join_strings(pieces)),
            _ => None,
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn without_parentheses(&self, mut id: ExpressionId) -> &'a ExpressionKind {
        while let ExpressionKind::Parenthesized(inner) = self.unit.tree[id].kind {
            id = inner;
        }
        &self.unit.tree[id].kind
    }
}
