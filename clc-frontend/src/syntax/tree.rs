//! The syntax tree. Expressions and statements sit in flat tables, so that a chain of any length is dropped without
//! recursion; all else nests only as deeply as brackets do.

use std::ops::Index;

use ferrocl_builtins::types::{Access, RecordKind, Space};

use crate::token::Symbol;

/// A token's position among the preprocessed tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TokenId(pub u32);

#[derive(Clone, Copy, Debug)]
pub struct ExpressionId(pub(super) u32);

#[derive(Clone, Copy, Debug)]
pub struct StatementId(pub(super) u32);

#[derive(Default)]
pub struct Tree {
    pub(super) expressions: Vec<Expression>,
    pub(super) statements: Vec<Statement>,
    /// What stands at program scope.
    pub externals: Vec<StatementId>,
}

impl Index<ExpressionId> for Tree {
    type Output = Expression;
    fn index(&self, id: ExpressionId) -> &Expression {
        &self.expressions[id.0 as usize]
    }
}

impl Index<StatementId> for Tree {
    type Output = Statement;
    fn index(&self, id: StatementId) -> &Statement {
        &self.statements[id.0 as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol: Symbol,
    pub at: TokenId,
}

pub struct Expression {
    /// The operator, or the only token.
    pub at: TokenId,
    pub kind: ExpressionKind,
}

pub enum ExpressionKind {
    Identifier(Symbol),
    /// A number or a character.
    Constant,
    /// Adjacent string literals.
    String(Box<[TokenId]>),
    Parenthesized(ExpressionId),
    /// A GNU statement expression.
    Statements(StatementId),
    CompoundLiteral(Box<TypeName>, ExpressionId),
    Block(Box<BlockLiteral>),
    Postfix(ExpressionId, Suffix),
    Unary(UnaryOperator, ExpressionId),
    Query(Query, ExpressionId),
    /// A cast or a vector literal.
    Cast(Box<TypeName>, ExpressionId),
    Binary(BinaryOperator, ExpressionId, ExpressionId),
    Assign(Option<BinaryOperator>, ExpressionId, ExpressionId),
    /// GNU C lets the middle operand be left out.
    Conditional(ExpressionId, Option<ExpressionId>, ExpressionId),
    Comma(ExpressionId, ExpressionId),
    /// C11's `_Generic`.
    Generic(ExpressionId, Box<[Association]>),
    /// A type as the operand of `sizeof`, an attribute or the like.
    Type(Box<TypeName>),
    /// An initializer list.
    Braces(Box<[Item]>),
}

pub struct BlockLiteral {
    /// Its result is `void` if that is inferred.
    pub head: TypeName,
    pub infers_result: bool,
    pub body: StatementId,
}

pub struct Association {
    /// Absent for `default`.
    pub ty: Option<ExpressionId>,
    pub value: ExpressionId,
}

pub enum Suffix {
    Index(ExpressionId),
    Call(Box<[ExpressionId]>),
    Member(Name),
    Arrow(Name),
    /// `++` or `--`.
    Step(BinaryOperator),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Plus,
    Minus,
    Complement,
    Not,
    AddressOf,
    Dereference,
    /// `++` or `--`.
    Step(BinaryOperator),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Xor,
    Or,
    LogicalAnd,
    LogicalOr,
}

impl BinaryOperator {
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Less | Self::Greater | Self::LessEqual | Self::GreaterEqual | Self::Equal | Self::NotEqual)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Self::LogicalAnd | Self::LogicalOr)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }

    pub fn needs_integers(self) -> bool {
        self.is_shift() || matches!(self, Self::Remainder | Self::And | Self::Xor | Self::Or)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    Size,
    Alignment,
    VecStep,
}

/// One value, or with GNU C's `...` a range of them.
#[derive(Clone, Copy)]
pub struct Range {
    pub first: ExpressionId,
    pub last: Option<ExpressionId>,
}

/// An entry of an initializer list.
pub struct Item {
    pub designators: Box<[Designator]>,
    pub value: ExpressionId,
}

pub enum Designator {
    Member(Name),
    Elements(Range),
}

pub struct Specifier {
    pub at: TokenId,
    pub kind: SpecifierKind,
}

pub enum SpecifierKind {
    Modifier(Modifier),
    Attributes(Box<[Attribute]>),
    /// C11's `_Alignas`.
    Alignment(ExpressionId),
    Word(TypeWord),
    Typedef(Symbol),
    Typeof(ExpressionId),
    Record(RecordKind, Box<Tagged<Declaration>>),
    Enum(Box<Tagged<Enumerator>>),
}

/// A keyword among the specifiers that names no type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    Storage(Storage),
    Space(Space),
    Access(Access),
    Const,
    Volatile,
    Restrict,
    Inline,
    Kernel,
    /// What the other specifiers describe is a packet.
    Pipe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TypeWord {
    Signed,
    Unsigned,
    Short,
    Long,
    Void,
    Bool,
    Char,
    Int,
    Half,
    Float,
    Double,
}

/// What follows `struct`, `union` or `enum`.
pub struct Tagged<Member> {
    pub attributes: Vec<Attribute>,
    pub tag: Option<Name>,
    pub members: Option<Vec<Member>>,
    /// The type of an enumeration, if it is given.
    pub base: Vec<Specifier>,
}

impl<Member> Tagged<Member> {
    pub fn new(attributes: Vec<Box<[Attribute]>>, tag: Option<Name>, members: Option<Vec<Member>>) -> Box<Self> {
        Box::new(Self { attributes: attributes.into_iter().flatten().collect(), tag, members, base: Vec::new() })
    }

    pub fn based_on(mut self: Box<Self>, base: Option<Vec<Specifier>>) -> Box<Self> {
        self.base = base.unwrap_or_default();
        self
    }
}

pub struct Enumerator {
    pub name: Name,
    pub value: Option<ExpressionId>,
}

pub struct Attribute {
    pub name: Name,
    pub arguments: Box<[ExpressionId]>,
}

pub struct Declarator {
    pub name: Option<Symbol>,
    /// The name, or where it would stand.
    pub at: TokenId,
    /// From the name outwards: `*a[2]` is an array, then a pointer.
    pub derivations: Vec<(TokenId, Derivation)>,
}

impl Declarator {
    pub fn named(name: Name) -> Self {
        Self { name: Some(name.symbol), ..Self::unnamed(name.at) }
    }

    pub fn unnamed(at: TokenId) -> Self {
        Self { name: None, at, derivations: Vec::new() }
    }

    pub fn with(mut self, at: TokenId, derivation: Derivation) -> Self {
        push(&mut self.derivations, (at, derivation));
        self
    }

    /// The parameters, if a function is declared.
    pub fn parameters(&self) -> Option<&[TypeName]> {
        match self.derivations.iter().find(|(_, derivation)| !matches!(derivation, Derivation::Attributes(_)))? {
            (_, Derivation::Function(parameters)) => Some(parameters),
            _ => None,
        }
    }
}

pub enum Derivation {
    Pointer(Vec<Specifier>),
    Block(Vec<Specifier>),
    Array(Option<ExpressionId>),
    Function(Vec<TypeName>),
    /// A function with `...`.
    Variadic,
    Attributes(Box<[Attribute]>),
}

/// Specifiers with one declarator: a type name, a parameter or the head of a function.
pub struct TypeName {
    pub specifiers: Vec<Specifier>,
    pub declarator: Declarator,
}

impl TypeName {
    pub fn new(specifiers: Vec<Specifier>, declarator: Option<Declarator>) -> Self {
        Self { declarator: declarator.unwrap_or(Declarator::unnamed(specifiers[0].at)), specifiers }
    }
}

pub struct Declaration {
    pub specifiers: Vec<Specifier>,
    /// Each with its initializer.
    pub declarators: Vec<(Declarator, Option<ExpressionId>)>,
    pub(super) is_typedef: bool,
}

impl Declaration {
    pub fn new(specifiers: Vec<Specifier>, declarators: Vec<(Declarator, Option<ExpressionId>)>) -> Self {
        let is_typedef = |specifier: &Specifier| {
            matches!(specifier.kind, SpecifierKind::Modifier(Modifier::Storage(Storage::Typedef)))
        };
        Self { is_typedef: specifiers.iter().any(is_typedef), specifiers, declarators }
    }

    /// Gives the last declarator its initializer.
    pub fn initialized(mut self: Box<Self>, value: ExpressionId) -> Box<Self> {
        if let Some((_, initializer)) = self.declarators.last_mut() {
            *initializer = Some(value);
        }
        self
    }
}

pub struct Statement {
    /// The first token.
    pub at: TokenId,
    pub kind: StatementKind,
}

pub enum StatementKind {
    Empty,
    Expression(ExpressionId),
    Declaration(Box<Declaration>),
    Function(Box<TypeName>, StatementId),
    StaticAssert(Box<[ExpressionId]>),
    Assembly(Box<Assembly>),
    Block(Box<[StatementId]>),
    If(ExpressionId, StatementId, Option<StatementId>),
    Switch(ExpressionId, StatementId),
    Loop(Box<Loop>, StatementId),
    Labelled(Label, StatementId),
    Goto(Name),
    Continue,
    Break,
    Return(Option<ExpressionId>),
    /// Tokens up to this one were skipped after a syntax error.
    Skipped(TokenId),
}

/// GNU C's `asm` statement.
pub struct Assembly {
    pub template: Vec<TokenId>,
    /// The outputs, the inputs and what is clobbered, as far as they are given.
    pub sections: Vec<Vec<AssemblyOperand>>,
}

pub struct AssemblyOperand {
    pub constraint: Vec<TokenId>,
    pub value: Option<ExpressionId>,
}

pub enum Label {
    Named(Name),
    Case(Range),
    Default,
}

/// A `for`, `while` or `do` statement, without its body.
pub struct Loop {
    /// Attributes that stand before the statement.
    pub hints: Vec<Specifier>,
    pub start: Option<StatementId>,
    pub test: Option<ExpressionId>,
    pub step: Option<ExpressionId>,
    pub tests_first: bool,
}

impl Loop {
    pub fn new(hints: Option<Vec<Specifier>>, test: Option<ExpressionId>) -> Self {
        Self { hints: hints.unwrap_or_default(), start: None, test, step: None, tests_first: true }
    }
}

pub(super) fn pushed<T>(mut list: Vec<T>, item: T) -> Vec<T> {
    push(&mut list, item);
    list
}

/// Most lists have one item, and `Vec::push` would make room for four.
pub(super) fn push<T>(list: &mut Vec<T>, item: T) {
    if list.is_empty() {
        list.reserve_exact(1);
    }
    list.push(item);
}
