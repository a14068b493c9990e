//! The grammar's terminals, and the keywords and punctuators that stand for them.

use ferrocl_builtins::types::{Access, RecordKind, Space};

use super::builder::Infix;
use super::tree::{BinaryOperator, Modifier, Query, Storage, TypeWord, UnaryOperator};
use crate::token::{Punctuator, Symbol};

#[derive(Clone, Copy, Debug)]
pub enum Terminal {
    Identifier(Symbol),
    TypeName(Symbol),
    Constant,
    String,
    Modifier(Modifier),
    TypeWord(TypeWord),
    Record(RecordKind),
    Query(Query),
    Enum,
    Typeof,
    Attribute,
    /// `[[`
    OpenAttributes,
    /// The colon before the type of an enumeration.
    EnumBase,
    Assembly,
    Alignas,
    Generic,
    StaticAssert,
    If,
    Else,
    Switch,
    Case,
    Default,
    While,
    Do,
    For,
    Goto,
    Continue,
    Break,
    Return,
    Prefix(UnaryOperator),
    Infix(Infix),
    PrefixOrInfix((UnaryOperator, BinaryOperator)),
    Step(BinaryOperator),
    Star,
    Caret,
    Equal,
    Question,
    Colon,
    Semicolon,
    Comma,
    Dot,
    Arrow,
    Ellipsis,
    LeftParen,
    RightParen,
    LeftBracket,
    RightBracket,
    LeftBrace,
    RightBrace,
    /// A token that means nothing after preprocessing.
    Ignored,
}

const fn storage(storage: Storage) -> Terminal {
    Terminal::Modifier(Modifier::Storage(storage))
}

const fn space(space: Space) -> Terminal {
    Terminal::Modifier(Modifier::Space(space))
}

const fn access(access: Access) -> Terminal {
    Terminal::Modifier(Modifier::Access(access))
}

/// Each keyword's spellings.
pub const KEYWORDS: &[(&[&str], Terminal)] = &[
    (&["typedef"], storage(Storage::Typedef)),
    (&["extern"], storage(Storage::Extern)),
    (&["static"], storage(Storage::Static)),
    (&["auto"], storage(Storage::Auto)),
    (&["register"], storage(Storage::Register)),
    (&["private", "__private"], space(Space::Private)),
    (&["global", "__global"], space(Space::Global)),
    (&["constant", "__constant"], space(Space::Constant)),
    (&["local", "__local"], space(Space::Local)),
    (&["__generic"], space(Space::Generic)),
    (&["read_only", "__read_only"], access(Access::ReadOnly)),
    (&["write_only", "__write_only"], access(Access::WriteOnly)),
    (&["read_write", "__read_write"], access(Access::ReadWrite)),
    (&["const", "__const", "__const__"], Terminal::Modifier(Modifier::Const)),
    (&["volatile", "__volatile", "__volatile__"], Terminal::Modifier(Modifier::Volatile)),
    (&["restrict", "__restrict", "__restrict__"], Terminal::Modifier(Modifier::Restrict)),
    (&["inline", "__inline", "__inline__"], Terminal::Modifier(Modifier::Inline)),
    (&["kernel", "__kernel"], Terminal::Modifier(Modifier::Kernel)),
    (&["signed", "__signed", "__signed__"], Terminal::TypeWord(TypeWord::Signed)),
    (&["unsigned"], Terminal::TypeWord(TypeWord::Unsigned)),
    (&["short"], Terminal::TypeWord(TypeWord::Short)),
    (&["long"], Terminal::TypeWord(TypeWord::Long)),
    (&["void"], Terminal::TypeWord(TypeWord::Void)),
    (&["bool", "_Bool"], Terminal::TypeWord(TypeWord::Bool)),
    (&["char"], Terminal::TypeWord(TypeWord::Char)),
    (&["int"], Terminal::TypeWord(TypeWord::Int)),
    (&["half"], Terminal::TypeWord(TypeWord::Half)),
    (&["float"], Terminal::TypeWord(TypeWord::Float)),
    (&["double"], Terminal::TypeWord(TypeWord::Double)),
    (&["struct"], Terminal::Record(RecordKind::Struct)),
    (&["union"], Terminal::Record(RecordKind::Union)),
    (&["sizeof"], Terminal::Query(Query::Size)),
    (&["_Alignof", "__alignof", "__alignof__"], Terminal::Query(Query::Alignment)),
    (&["vec_step"], Terminal::Query(Query::VecStep)),
    (&["enum"], Terminal::Enum),
    (&["typeof", "__typeof", "__typeof__"], Terminal::Typeof),
    (&["__attribute", "__attribute__"], Terminal::Attribute),
    (&["asm", "__asm", "__asm__"], Terminal::Assembly),
    (&["_Alignas"], Terminal::Alignas),
    (&["_Generic"], Terminal::Generic),
    (&["_Static_assert"], Terminal::StaticAssert),
    (&["if"], Terminal::If),
    (&["else"], Terminal::Else),
    (&["switch"], Terminal::Switch),
    (&["case"], Terminal::Case),
    (&["default"], Terminal::Default),
    (&["while"], Terminal::While),
    (&["do"], Terminal::Do),
    (&["for"], Terminal::For),
    (&["goto"], Terminal::Goto),
    (&["continue"], Terminal::Continue),
    (&["break"], Terminal::Break),
    (&["return"], Terminal::Return),
    (&["__extension__", "_Noreturn"], Terminal::Ignored),
];

impl Terminal {
    /// The terminal for a punctuator, unless only the preprocessor has a use for it.
    pub fn of(punctuator: Punctuator) -> Option<Self> {
        use BinaryOperator as B;
        use Punctuator as P;
        let infix = |operator| Self::Infix(Infix::Binary(operator));
        let assign = |operator| Self::Infix(Infix::Assign(Some(operator)));
        Some(match punctuator {
            P::LeftBracket => Self::LeftBracket,
            P::RightBracket => Self::RightBracket,
            P::LeftParen => Self::LeftParen,
            P::RightParen => Self::RightParen,
            P::LeftBrace => Self::LeftBrace,
            P::RightBrace => Self::RightBrace,
            P::Dot => Self::Dot,
            P::Arrow => Self::Arrow,
            P::Star => Self::Star,
            P::Question => Self::Question,
            P::Colon => Self::Colon,
            P::Semicolon => Self::Semicolon,
            P::Ellipsis => Self::Ellipsis,
            P::Equal => Self::Equal,
            P::Comma => Self::Comma,
            P::PlusPlus => Self::Step(B::Add),
            P::MinusMinus => Self::Step(B::Subtract),
            P::Ampersand => Self::PrefixOrInfix((UnaryOperator::AddressOf, B::And)),
            P::Plus => Self::PrefixOrInfix((UnaryOperator::Plus, B::Add)),
            P::Minus => Self::PrefixOrInfix((UnaryOperator::Minus, B::Subtract)),
            P::Tilde => Self::Prefix(UnaryOperator::Complement),
            P::Bang => Self::Prefix(UnaryOperator::Not),
            P::Slash => infix(B::Divide),
            P::Percent => infix(B::Remainder),
            P::ShiftLeft => infix(B::ShiftLeft),
            P::ShiftRight => infix(B::ShiftRight),
            P::Less => infix(B::Less),
            P::Greater => infix(B::Greater),
            P::LessEqual => infix(B::LessEqual),
            P::GreaterEqual => infix(B::GreaterEqual),
            P::EqualEqual => infix(B::Equal),
            P::BangEqual => infix(B::NotEqual),
            P::Caret => Self::Caret,
            P::Pipe => infix(B::Or),
            P::AmpersandAmpersand => infix(B::LogicalAnd),
            P::PipePipe => infix(B::LogicalOr),
            P::StarEqual => assign(B::Multiply),
            P::SlashEqual => assign(B::Divide),
            P::PercentEqual => assign(B::Remainder),
            P::PlusEqual => assign(B::Add),
            P::MinusEqual => assign(B::Subtract),
            P::ShiftLeftEqual => assign(B::ShiftLeft),
            P::ShiftRightEqual => assign(B::ShiftRight),
            P::AmpersandEqual => assign(B::And),
            P::CaretEqual => assign(B::Xor),
            P::PipeEqual => assign(B::Or),
            P::Hash | P::HashHash => return None,
        })
    }
}
