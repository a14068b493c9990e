//! What the grammar's actions call: adds to the tree, applies operator precedence and words syntax errors.

use std::cell::RefCell;

use super::Keywords;
use super::terminal::Terminal;
use super::tree::*;
use super::typedefs::Typedefs;
use crate::absent::{self, needs_later_version};
use crate::diagnostics::Diagnostics;
use crate::dialect;
use crate::token::{Symbols, Token, TokenKind};

type ParseError = lalrpop_util::ParseError<TokenId, Terminal, (TokenId, String)>;

/// A syntax error within this many tokens of the last is taken to follow from it.
const QUIET_TOKENS: u32 = 6;

/// After this many errors, shown or not, parsing ends. A recovery takes time in proportion to the parser's stack.
const MAX_RECOVERIES: u32 = 50;

/// What can stand between two operands. All from `?` to `:` counts as one operator.
#[derive(Clone, Copy, Debug)]
pub enum Infix {
    Binary(BinaryOperator),
    Conditional(Option<ExpressionId>),
    Assign(Option<BinaryOperator>),
}

impl Infix {
    /// How strongly the operator holds its left and its right operand.
    fn grip(self) -> (u8, u8) {
        use BinaryOperator::*;
        let precedence = match self {
            Self::Assign(_) => return (2, 1),
            Self::Conditional(_) => return (4, 3),
            Self::Binary(LogicalOr) => 5,
            Self::Binary(LogicalAnd) => 6,
            Self::Binary(Or) => 7,
            Self::Binary(Xor) => 8,
            Self::Binary(And) => 9,
            Self::Binary(Equal | NotEqual) => 10,
            Self::Binary(Less | Greater | LessEqual | GreaterEqual) => 11,
            Self::Binary(ShiftLeft | ShiftRight) => 12,
            Self::Binary(Add | Subtract) => 13,
            Self::Binary(Multiply | Divide | Remainder) => 14,
        };
        (precedence, precedence)
    }
}

/// Operands and operators that have been read so far: those of `Builder::pending` from `start` on, then `last`.
pub struct Chain {
    start: usize,
    last: ExpressionId,
}

/// What makes a statement out of the one that follows it.
pub enum Prefix {
    Label(Label),
    Switch(ExpressionId),
    Loop(Box<Loop>),
}

pub struct Builder<'a> {
    tokens: &'a [Token],
    symbols: &'a Symbols,
    keywords: &'a Keywords,
    typedefs: &'a RefCell<Typedefs>,
    diagnostics: &'a mut Diagnostics,
    tree: Tree,
    /// Operators, each with its left operand, whose right operand is not complete.
    pending: Vec<(ExpressionId, TokenId, Infix)>,
    quiet_until: TokenId,
    recoveries: u32,
}

impl<'a> Builder<'a> {
    pub fn new(
        tokens: &'a [Token],
        symbols: &'a Symbols,
        keywords: &'a Keywords,
        typedefs: &'a RefCell<Typedefs>,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let (tree, pending) = (Tree::default(), Vec::new());
        Self { tokens, symbols, keywords, typedefs, diagnostics, tree, pending, quiet_until: TokenId(0), recoveries: 0 }
    }

    pub fn finish(self, externals: Vec<StatementId>) -> Tree {
        Tree { externals, ..self.tree }
    }

    pub fn expression(&mut self, at: TokenId, kind: ExpressionKind) -> ExpressionId {
        self.tree.expressions.push(Expression { at, kind });
        ExpressionId(self.tree.expressions.len() as u32 - 1)
    }

    pub fn statement(&mut self, at: TokenId, kind: StatementKind) -> StatementId {
        self.tree.statements.push(Statement { at, kind });
        StatementId(self.tree.statements.len() as u32 - 1)
    }

    pub fn block_literal(&mut self, at: TokenId, head: Option<Box<TypeName>>, body: StatementId) -> ExpressionId {
        let bare = || TypeName { specifiers: Vec::new(), declarator: Declarator::unnamed(at) };
        let mut head = head.map_or_else(bare, |head| *head);
        let infers_result = head.specifiers.is_empty();
        head.specifiers.extend(infers_result.then_some(Specifier { at, kind: SpecifierKind::Word(TypeWord::Void) }));
        self.expression(at, ExpressionKind::Block(Box::new(BlockLiteral { head, infers_result, body })))
    }

    pub fn prefixed(&mut self, at: TokenId, prefix: Prefix, body: StatementId) -> StatementId {
        let kind = match prefix {
            Prefix::Label(label) => StatementKind::Labelled(label, body),
            Prefix::Switch(value) => StatementKind::Switch(value, body),
            Prefix::Loop(head) => StatementKind::Loop(head, body),
        };
        self.statement(at, kind)
    }

    pub fn start_chain(&self, first: ExpressionId) -> Chain {
        Chain { start: self.pending.len(), last: first }
    }

    pub fn extend_chain(&mut self, chain: Chain, at: TokenId, infix: Infix, last: ExpressionId) -> Chain {
        let left = self.apply_pending(&chain, infix.grip().0);
        self.pending.push((left, at, infix));
        Chain { last, ..chain }
    }

    pub fn finish_chain(&mut self, chain: Chain) -> ExpressionId {
        self.apply_pending(&chain, 0)
    }

    /// Applies the pending operators that hold their right operand at least as strongly as `grip`.
    fn apply_pending(&mut self, chain: &Chain, grip: u8) -> ExpressionId {
        let mut right = chain.last;
        while self.pending.len() > chain.start
            && let Some((left, at, infix)) = self.pending.pop_if(|(_, _, infix)| infix.grip().1 >= grip)
        {
            let kind = match infix {
                Infix::Binary(operator) => ExpressionKind::Binary(operator, left, right),
                Infix::Conditional(middle) => ExpressionKind::Conditional(left, middle, right),
                Infix::Assign(operator) => ExpressionKind::Assign(operator, left, right),
            };
            right = self.expression(at, kind);
        }
        right
    }

    pub fn declare(&mut self, mut declaration: Box<Declaration>, declarator: Declarator) -> Box<Declaration> {
        if let Some(name) = declarator.name {
            self.typedefs.borrow_mut().declare(name, declaration.is_typedef);
        }
        push(&mut declaration.declarators, (declarator, None));
        declaration
    }

    /// The look-ahead is the body's opening brace, so the current scope is the body's.
    pub fn declare_parameters(&mut self, head: TypeName) -> Box<TypeName> {
        let parameters = head.declarator.parameters().unwrap_or_default();
        for name in parameters.iter().filter_map(|parameter| parameter.declarator.name) {
            self.typedefs.borrow_mut().declare(name, false);
        }
        Box::new(head)
    }

    /// The look-ahead is the list's closing brace, so the current scope is the one around it.
    pub fn declare_enumerators(&mut self, enumerators: Vec<Enumerator>) -> Vec<Enumerator> {
        for enumerator in &enumerators {
            self.typedefs.borrow_mut().declare(enumerator.name.symbol, false);
        }
        enumerators
    }

    pub fn is_attribute_scope(&self, scope: Name) -> bool {
        dialect::is_attribute_scope(self.symbols.name(scope.symbol))
    }

    /// Reports an error after which the parser skipped the tokens from `start` to `end`.
    pub fn recover(&mut self, start: TokenId, error: ParseError, end: TokenId) -> Result<StatementId, ParseError> {
        self.recoveries += 1;
        if self.recoveries > MAX_RECOVERIES {
            return Err(error);
        }
        self.report(error);
        self.quiet_until = TokenId(end.0 + QUIET_TOKENS);
        Ok(self.statement(start, StatementKind::Skipped(end)))
    }

    pub fn report(&mut self, error: ParseError) {
        let (at, message) = match error {
            ParseError::User { error } => error,
            ParseError::UnrecognizedToken { token: (at, ..), .. } if at < self.quiet_until => return,
            ParseError::UnrecognizedToken { token: (at, found, _), expected } => self.explain(at, found, &expected),
            ParseError::UnrecognizedEof { .. } | ParseError::InvalidToken { .. } | ParseError::ExtraToken { .. } => {
                let cause = if self.typedefs.borrow().depth() > 0 { "a bracket is still open" } else { "expected ';'" };
                (TokenId(self.tokens.len() as u32 - 1), format!("unexpected end of the source: {cause}"))
            }
        };
        self.diagnostics.error(self.tokens[at.0 as usize].location, message);
    }

    fn explain(&self, at: TokenId, found: Terminal, expected: &[String]) -> (TokenId, String) {
        let expects = |terminal: &str| expected.iter().any(|quoted| quoted.trim_matches('"') == terminal);
        let spell = |at: TokenId| String::from_utf8_lossy(self.tokens[at.0 as usize].kind.spelling(self.symbols));
        let previous = TokenId(at.0.saturating_sub(1));
        let follows_name = matches!(self.tokens[previous.0 as usize].kind,
            TokenKind::Identifier(symbol) if symbol.index() >= self.keywords.0.len());
        let unknown_type = |at: TokenId| {
            let remark = absent::remark(&spell(at));
            (at, format!("unknown type name '{}'{remark}", spell(at)))
        };
        // In a cast, such a name has been read as a variable, and a star after it as a multiplication.
        let cast = TokenId(previous.0.saturating_sub(1));
        if matches!(found, Terminal::RightParen) && spell(previous) == "*" && needs_later_version(&spell(cast)) {
            return unknown_type(cast);
        }
        if matches!(found, Terminal::TypeWord(_) | Terminal::TypeName(_)) && needs_later_version(&spell(previous)) {
            return unknown_type(previous);
        }
        if let Terminal::Identifier(_) = found {
            if expects("type name") && !expects("identifier") {
                return unknown_type(at);
            }
            // Only at the start of a statement can a name be followed both by `:` and by `;`.
            if follows_name && expects(":") && expects(";") {
                return unknown_type(previous);
            }
        }
        // Only at program scope can a declaration start where a closing brace cannot stand.
        if matches!(found, Terminal::RightBrace) && expects("assert") && !expects("constant") {
            return (at, "this '}' closes nothing".into());
        }
        let wanted = [
            ("constant", "an expression"),
            ("identifier", "a name"),
            ("type name", "a type"),
            (";", "';'"),
            (")", "')'"),
            ("]", "']'"),
            ("}", "'}'"),
            (":", "':'"),
            ("while", "'while'"),
            ("(", "'('"),
            ("=", "'='"),
        ];
        match wanted.into_iter().find(|(terminal, _)| expects(terminal)) {
            Some((_, wanted)) => (at, format!("expected {wanted} before '{}'", spell(at))),
            None => (at, format!("unexpected '{}'", spell(at))),
        }
    }
}
