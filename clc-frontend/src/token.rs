//! Tokens, as the preprocessor hands them to the parser, and the interned text that they refer to.

use std::hash::BuildHasher;
use std::ops::Range;

pub use ferrocl_builtins::types::Symbol;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::source::Location;

/// The text of one build's symbols.
#[derive(Default)]
pub struct Symbols {
    by_text: HashTable<Symbol>,
    texts: Texts,
}

/// Each symbol's text, end to end.
#[derive(Default)]
struct Texts {
    bytes: Vec<u8>,
    ranges: Vec<Range<u32>>,
}

impl Texts {
    #[inline]
    fn get(&self, symbol: Symbol) -> &[u8] {
        let Range { start, end } = self.ranges[symbol.index()];
        &self.bytes[start as usize..end as usize]
    }

    fn push(&mut self, text: &[u8]) -> Symbol {
        let start = self.bytes.len() as u32;
        self.bytes.extend_from_slice(text);
        self.ranges.push(start..self.bytes.len() as u32);
        Symbol::new(self.ranges.len() - 1)
    }
}

impl Symbols {
    pub fn intern(&mut self, text: impl AsRef<[u8]>) -> Symbol {
        let (text, Self { by_text, texts }) = (text.as_ref(), self);
        let hash = |text: &[u8]| FxBuildHasher.hash_one(text);
        let entry = by_text.entry(hash(text), |&known| texts.get(known) == text, |&known| hash(texts.get(known)));
        *entry.or_insert_with(|| texts.push(text)).get()
    }

    /// The exact spelling. That of a character constant or a string literal may not be UTF-8.
    #[inline]
    pub fn bytes(&self, symbol: Symbol) -> &[u8] {
        self.texts.get(symbol)
    }

    /// The spelling of an identifier or a number, which is always UTF-8.
    pub fn name(&self, symbol: Symbol) -> &str {
        std::str::from_utf8(self.bytes(symbol)).unwrap_or("\u{fffd}")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub location: Location,
    /// Whether white space came before the token.
    pub(crate) spaced: bool,
    /// Whether the token names a macro that was being expanded when it was read, and so is never expanded.
    pub(crate) painted: bool,
}

impl Token {
    pub fn new(kind: TokenKind, location: Location) -> Self {
        Self { kind, location, spaced: false, painted: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An identifier or a keyword.
    Identifier(Symbol),
    /// A preprocessing number as spelt, suffix included. It may not be a valid constant.
    Number(Symbol),
    /// A character constant as spelt, with its quotes and any `L` prefix.
    Character(Symbol),
    /// A string literal as spelt, with its quotes and any `L` prefix. Adjacent literals are not joined.
    String(Symbol),
    Punctuator(Punctuator),
    /// Starts a pragma that the language knows: `OPENCL`, `STDC`, `pack`, `unroll`, `nounroll`, `clang` or `GCC`.
    /// Its tokens follow, that word first, up to [`TokenKind::PragmaEnd`].
    Pragma,
    PragmaEnd,
    /// Text that is no token, such as `@` or a lone quote. The preprocessor reports it and never hands it on.
    Stray(Symbol),
}

impl TokenKind {
    #[inline]
    pub fn spelling(self, symbols: &Symbols) -> &[u8] {
        match self {
            Self::Identifier(symbol)
            | Self::Number(symbol)
            | Self::Character(symbol)
            | Self::String(symbol)
            | Self::Stray(symbol) => symbols.bytes(symbol),
            Self::Punctuator(punctuator) => punctuator.spelling().as_bytes(),
            Self::Pragma => b"#pragma",
            Self::PragmaEnd => b"",
        }
    }
}

macro_rules! punctuators {
    ($($name:ident $spelling:literal,)*) => {
        /// A punctuator. A digraph becomes the punctuator that it stands for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Punctuator {
            $($name,)*
        }

        impl Punctuator {
            pub fn spelling(self) -> &'static str {
                match self {
                    $(Self::$name => $spelling,)*
                }
            }
        }
    };
}

punctuators! {
    LeftBracket "[",
    RightBracket "]",
    LeftParen "(",
    RightParen ")",
    LeftBrace "{",
    RightBrace "}",
    Dot ".",
    Arrow "->",
    PlusPlus "++",
    MinusMinus "--",
    Ampersand "&",
    Star "*",
    Plus "+",
    Minus "-",
    Tilde "~",
    Bang "!",
    Slash "/",
    Percent "%",
    ShiftLeft "<<",
    ShiftRight ">>",
    Less "<",
    Greater ">",
    LessEqual "<=",
    GreaterEqual ">=",
    EqualEqual "==",
    BangEqual "!=",
    Caret "^",
    Pipe "|",
    AmpersandAmpersand "&&",
    PipePipe "||",
    Question "?",
    Colon ":",
    Semicolon ";",
    Ellipsis "...",
    Equal "=",
    StarEqual "*=",
    SlashEqual "/=",
    PercentEqual "%=",
    PlusEqual "+=",
    MinusEqual "-=",
    ShiftLeftEqual "<<=",
    ShiftRightEqual ">>=",
    AmpersandEqual "&=",
    CaretEqual "^=",
    PipeEqual "|=",
    Comma ",",
    Hash "#",
    HashHash "##",
}
