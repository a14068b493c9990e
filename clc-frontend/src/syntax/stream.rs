//! Feeds the parser: turns tokens into terminals, sets pragmas aside and bounds the nesting of brackets.

use std::cell::RefCell;

use ferrocl_builtins::Limit;

use super::Keywords;
use super::pragmas::Pragmas;
use super::terminal::Terminal;
use super::tree::TokenId;
use super::typedefs::Typedefs;
use crate::token::{Punctuator, Symbols, Token, TokenKind};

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
    pub pragmas: Pragmas,
}

impl<'a> Stream<'a> {
    pub fn new(
        tokens: &'a [Token],
        symbols: &'a Symbols,
        keywords: &'a Keywords,
        typedefs: &'a RefCell<Typedefs>,
    ) -> Self {
        let (previous, pragmas) = (Terminal::Semicolon, Pragmas::default());
        Self { tokens, symbols, keywords, typedefs, position: 0, previous, open_squares: 0, open_dos: vec![], pragmas }
    }

    /// Reads the token at the current position, and what else belongs to it.
    fn read(&mut self, kind: TokenKind) -> Result<Terminal, String> {
        self.position += 1;
        Ok(match kind {
            TokenKind::Identifier(symbol) => {
                let keyword = self.keywords.0.get(symbol.index()).copied();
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
                    return Some(Ok((at, terminal, TokenId(at.0 + 1))));
                }
                Err(message) => return Some(Err((at, message))),
            }
        }
    }
}
