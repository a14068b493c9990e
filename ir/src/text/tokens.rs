//! Splits the text form into lines of tokens.

use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ParseError {
    pub line: usize,
    pub cause: String,
}

pub(super) type Parsed<T> = Result<T, ParseError>;

const PUNCTUATION: &str = "(){},:=";

/// Whether a character of a symbol's name is written as it is, and not as `%` and two digits for each byte.
pub(super) fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.$".contains(&byte)
}

/// The tokens of one line that are not yet read.
#[derive(Clone, Copy)]
pub(super) struct Line<'t> {
    number: usize,
    rest: &'t str,
}

/// The lines that have tokens.
pub(super) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let lines = text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code).trim());
    lines.zip(1..).filter(|(rest, _)| !rest.is_empty()).map(|(rest, number)| Line { number, rest })
}

impl<'t> Line<'t> {
    pub fn error(&self, cause: String) -> ParseError {
        ParseError { line: self.number, cause }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn ends_with(&self, last: char) -> bool {
        self.rest.ends_with(last)
    }

    /// The next token, which is empty at the end of the line.
    pub fn peek(&self) -> &'t str {
        match self.rest.find(|c: char| c.is_whitespace() || PUNCTUATION.contains(c)) {
            Some(end) => &self.rest[..end.max(1)],
            None => self.rest,
        }
    }

    pub fn take(&mut self) -> &'t str {
        let token = self.peek();
        self.rest = self.rest[token.len()..].trim_start();
        token
    }

    /// Takes the next token if it has a meaning.
    pub fn accept<T>(&mut self, meaning: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let found = meaning(self.peek())?;
        self.take();
        Some(found)
    }

    pub fn eat(&mut self, wanted: &str) -> bool {
        self.accept(|token| (token == wanted).then_some(())).is_some()
    }

    pub fn read<T>(&mut self, wanted: &str, meaning: impl FnOnce(&'t str) -> Option<T>) -> Parsed<T> {
        self.accept(meaning).ok_or_else(|| self.error(format!("expected {wanted}, found `{}`", self.peek())))
    }

    pub fn expect(&mut self, wanted: &str) -> Parsed<()> {
        self.read(&format!("`{wanted}`"), |token| (token == wanted).then_some(()))
    }

    pub fn finish(mut self) -> Parsed<()> {
        self.read("the end of the line", |token| token.is_empty().then_some(()))
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.read("a number", |token| token.parse().ok())
    }

    /// Items between commas, up to a closing token.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list in parentheses, which may be left out if it is empty.
    pub fn parenthesised<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.eat("(") { self.list(")", item) } else { Ok(Vec::new()) }
    }
}
