//! Feeds the parser: turns tokens into terminals, sets pragmas aside and bounds the nesting of brackets.

use std::cell::RefCell;

use ferrocl_builtins::Limit;

use super::Keywords;
use super::pragmas::Pragmas;
use super::terminal::Terminal;
use super::tree::{Modifier, TokenId};
use super::typedefs::Typedefs;
use crate::dialect;
use crate::token::{Punctuator, Symbol, Symbols, Token, TokenKind};

pub struct Stream<'a> {
    tokens: &'a [Token],
    symbols: &'a Symbols,
    keywords: &'a Keywords,
    typedefs: &'a RefCell<Typedefs>,
    position: usize,
    previous: Terminal,
    open_squares: u32,
    /// For each `do` that awaits its `while`, how many brackets were open.
    open_dos: Vec<u32>,
    /// Where the latest `[[ ]]` ends.
    attributes_end: usize,
    /// Between an `enum` and its list, how many brackets were open at the former.
    enum_head: Option<u32>,
    /// The spellings of `asm` that the program uses as names of its own.
    names_like_asm: Vec<Symbol>,
    pub pragmas: Pragmas,
}

impl<'a> Stream<'a> {
    pub fn new(
        tokens: &'a [Token],
        symbols: &'a Symbols,
        keywords: &'a Keywords,
        typedefs: &'a RefCell<Typedefs>,
    ) -> Self {
        Self {
            tokens,
            symbols,
            keywords,
            typedefs,
            position: 0,
            previous: Terminal::Semicolon,
            open_squares: 0,
            open_dos: Vec::new(),
            attributes_end: 0,
            enum_head: None,
            names_like_asm: Vec::new(),
            pragmas: Pragmas::default(),
        }
    }

    /// Reads the token at the current position, and what else belongs to it.
    fn read(&mut self, kind: TokenKind) -> Result<Terminal, String> {
        self.position += 1;
        Ok(match kind {
            TokenKind::Identifier(symbol) if self.is_pipe_specifier(symbol) => Terminal::Modifier(Modifier::Pipe),
            TokenKind::Identifier(symbol) => {
                let keyword =
                    self.keyword(kind).filter(|it| !matches!(it, Terminal::Assembly) || self.is_assembly(symbol));
                let mut typedefs = self.typedefs.borrow_mut();
                if matches!(self.previous, Terminal::Semicolon | Terminal::RightBrace) {
                    let ends_do =
                        |depth: &mut u32| matches!(keyword, Some(Terminal::While)) && *depth == typedefs.depth();
                    if !matches!(keyword, Some(Terminal::Else)) && self.open_dos.pop_if(ends_do).is_none() {
                        typedefs.end_loops();
                    }
                }
                if let Some(Terminal::Do) = keyword {
                    self.open_dos.push(typedefs.depth());
                }
                let name = if typedefs.is_type(symbol) { Terminal::TypeName } else { Terminal::Identifier };
                keyword.unwrap_or(name(symbol))
            }
            TokenKind::Number(_) | TokenKind::Character(_) => Terminal::Constant,
            TokenKind::String(_) => Terminal::String,
            // A label at the end of a block gets an empty statement.
            TokenKind::Punctuator(Punctuator::RightBrace) if matches!(self.previous, Terminal::Colon) => {
                self.position -= 1;
                Terminal::Semicolon
            }
            TokenKind::Punctuator(Punctuator::LeftBracket)
                if self.ahead(0) == Some(kind) && self.position > self.attributes_end =>
            {
                self.open_attributes()?
            }
            TokenKind::Punctuator(Punctuator::Colon) if self.is_enum_base() => Terminal::EnumBase,
            TokenKind::Punctuator(punctuator) => {
                self.track_brackets(punctuator)?;
                Terminal::of(punctuator).ok_or_else(|| format!("stray '{}' in the program", punctuator.spelling()))?
            }
            TokenKind::Pragma => {
                let rest = &self.tokens[self.position..];
                let words = &rest[..rest.iter().take_while(|token| token.kind != TokenKind::PragmaEnd).count()];
                self.position += words.len() + 1;
                self.pragmas.read(words, self.symbols, TokenId(self.position as u32));
                Terminal::Ignored
            }
            TokenKind::PragmaEnd | TokenKind::Stray(_) => Terminal::Ignored,
        })
    }

    /// The token that comes after so many that have not been read.
    fn ahead(&self, distance: usize) -> Option<TokenKind> {
        self.tokens.get(self.position + distance).map(|token| token.kind)
    }

    fn keyword(&self, kind: TokenKind) -> Option<Terminal> {
        let TokenKind::Identifier(symbol) = kind else { return None };
        self.keywords.0.get(symbol.index()).copied()
    }

    /// `asm` is no reserved word. It starts a statement only before a string in parentheses, and only if the program has
    /// not used it otherwise, as it would have to declare a function.
    fn is_assembly(&mut self, symbol: Symbol) -> bool {
        if self.names_like_asm.contains(&symbol) {
            return false;
        }
        let is_qualifier = |&distance: &usize| {
            let keyword = self.ahead(distance).and_then(|kind| self.keyword(kind));
            matches!(keyword, Some(Terminal::Modifier(Modifier::Volatile | Modifier::Inline)))
        };
        let qualifiers = (0..2).take_while(is_qualifier).count();
        let is_assembly = self.ahead(qualifiers) == Some(TokenKind::Punctuator(Punctuator::LeftParen))
            && matches!(self.ahead(qualifiers + 1), Some(TokenKind::String(_)));
        self.names_like_asm.extend((!is_assembly).then_some(symbol));
        is_assembly
    }

    /// Older programs use `pipe` as a name. It is a keyword only before a type, where no name but a tag can stand.
    fn is_pipe_specifier(&self, symbol: Symbol) -> bool {
        use Terminal::{Enum, Record, TypeWord, Typeof};
        let is_type = |symbol| self.typedefs.borrow().is_type(symbol);
        let starts_type = |next: TokenKind| match self.keyword(next) {
            Some(keyword) => matches!(keyword, TypeWord(_) | Record(_) | Enum | Typeof | Terminal::Modifier(_)),
            None => matches!(next, TokenKind::Identifier(next) if is_type(next)),
        };
        self.symbols.bytes(symbol) == b"pipe"
            && !is_type(symbol)
            && !matches!(self.previous, Record(_) | Enum)
            && self.ahead(0).is_some_and(starts_type)
    }

    /// Passes over a whole `[[ ]]` that cannot matter, so that it may stand anywhere and hold anything.
    fn open_attributes(&mut self) -> Result<Terminal, String> {
        let (mut depth, mut matters) = (1, false);
        let ends = |token: &Token| {
            match token.kind {
                TokenKind::Punctuator(Punctuator::LeftBracket) => depth += 1,
                TokenKind::Punctuator(Punctuator::RightBracket) => depth -= 1,
                TokenKind::Identifier(word) => matters |= dialect::is_attribute_scope(self.symbols.name(word)),
                _ => {}
            }
            depth == 0
        };
        let last = self.tokens[self.position..].iter().position(ends).ok_or("this '[[' is never closed")?;
        self.attributes_end = self.position + last + 1;
        if !matters {
            self.position = self.attributes_end;
            return Ok(Terminal::Ignored);
        }
        (self.position, self.open_squares) = (self.position + 1, self.open_squares + 2);
        Ok(Terminal::OpenAttributes)
    }

    /// The colon of a bit-field or of `_Generic` can follow `enum E` too, but no type follows those.
    fn is_enum_base(&self) -> bool {
        let is_type = |next: TokenKind| match next {
            TokenKind::Identifier(symbol) if self.typedefs.borrow().is_type(symbol) => true,
            _ => matches!(self.keyword(next), Some(Terminal::TypeWord(_))),
        };
        self.enum_head.is_some() && self.ahead(0).is_some_and(is_type)
    }

    fn track_enum_head(&mut self, terminal: Terminal) {
        use Terminal::{Attribute, Enum, Identifier, RightParen, TypeName};
        let depth = || self.typedefs.borrow().depth();
        let goes_on = || {
            self.position <= self.attributes_end
                || matches!(terminal, Identifier(_) | TypeName(_) | Attribute | RightParen)
        };
        self.enum_head = match terminal {
            Enum => Some(depth()),
            Terminal::LeftBrace => None,
            _ => self.enum_head.filter(|&start| depth() > start || depth() == start && goes_on()),
        };
    }

    fn track_brackets(&mut self, punctuator: Punctuator) -> Result<(), String> {
        let mut typedefs = self.typedefs.borrow_mut();
        match punctuator {
            Punctuator::LeftParen => typedefs.open_bracket(matches!(self.previous, Terminal::For)),
            Punctuator::RightParen => typedefs.close_bracket(),
            Punctuator::LeftBracket => self.open_squares += 1,
            Punctuator::RightBracket => self.open_squares = self.open_squares.saturating_sub(1),
            Punctuator::LeftBrace => {
                typedefs.open_bracket(false);
                self.pragmas.open_block();
            }
            Punctuator::RightBrace => {
                typedefs.close_bracket();
                self.pragmas.close_block(TokenId(self.position as u32));
            }
            _ => return Ok(()),
        }
        if Limit::NESTING.allows(typedefs.depth() + self.open_squares) {
            Ok(())
        } else {
            Err(Limit::NESTING.to_string())
        }
    }
}

impl Iterator for Stream<'_> {
    type Item = Result<(TokenId, Terminal, TokenId), (TokenId, String)>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let at = TokenId(self.position as u32);
            match self.read(self.tokens.get(self.position)?.kind) {
                Ok(Terminal::Ignored) => {}
                Ok(terminal) => {
                    self.previous = terminal;
                    self.track_enum_head(terminal);
                    return Some(Ok((at, terminal, TokenId(at.0 + 1))));
                }
                Err(message) => return Some(Err((at, message))),
            }
        }
    }
}
