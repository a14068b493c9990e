//! Cuts bytes into preprocessing tokens, joining spliced lines and dropping comments.

use std::sync::Arc;

use crate::source::Location;
use crate::token::{Punctuator, Symbols, Token, TokenKind};

/// What [`Lexer::peek`] gives at the end of the text, so that the last line needs no ending.
const END_OF_LINE: u8 = b'\n';

pub(super) struct Lexer {
    text: Arc<[u8]>,
    /// The source map's offset for the first byte.
    base: u32,
    position: usize,
    /// The end of the latest line splice.
    splice_end: usize,
    pub(super) unterminated_comment: Option<Location>,
}

impl Lexer {
    pub(super) fn new(text: Arc<[u8]>, base: u32) -> Self {
        Self { text, base, position: 0, splice_end: 0, unterminated_comment: None }
    }

    /// The tokens of one line of text that is in no file, all placed at `location`.
    pub(super) fn tokens_of(text: &[u8], location: Location, symbols: &mut Symbols) -> Vec<Token> {
        let mut lexer = Self::new(text.into(), 0);
        std::iter::from_fn(|| lexer.next_in_line(symbols)).map(|token| Token { location, ..token }).collect()
    }

    pub(super) fn location(&self) -> Location {
        Location::at(self.base + self.position as u32)
    }

    /// Steps over the line ending at which [`Self::next_in_line`] stopped. Returns false at the end of the text.
    pub(super) fn next_line(&mut self) -> bool {
        let more = self.position < self.text.len();
        self.position += usize::from(more);
        more
    }

    /// Whether only white space and comments remain. Consumes them.
    pub(super) fn only_space_remains(&mut self) -> bool {
        loop {
            self.skip_space();
            if !matches!(self.peek(), b'\n' | b'\r') {
                return false;
            }
            if !self.next_line() {
                return true;
            }
        }
    }

    #[inline]
    pub(super) fn next_in_line(&mut self, symbols: &mut Symbols) -> Option<Token> {
        let spaced = self.skip_space();
        let (start, location) = (self.position, self.location());
        let first = self.peek();
        if matches!(first, b'\n' | b'\r') {
            return None;
        }
        self.position += 1;
        let kind = match first {
            b'"' | b'\'' => self.literal(first, start, symbols),
            b'L' if matches!(self.peek(), b'"' | b'\'') => {
                let quote = self.peek();
                self.position += 1;
                self.literal(quote, start, symbols)
            }
            b'0'..=b'9' => self.number(start, symbols),
            b'.' if self.peek().is_ascii_digit() => self.number(start, symbols),
            _ if is_word_byte(first) => self.identifier(start, symbols),
            0x80.. => {
                self.position = start;
                if self.eat_letter_beyond_ascii() {
                    self.identifier(start, symbols)
                } else {
                    self.position += 1 + self.text[start + 1..].iter().take_while(|byte| !byte.is_ascii()).count();
                    TokenKind::Stray(self.intern_from(start, symbols))
                }
            }
            _ => match self.punctuator(first) {
                Some(punctuator) => TokenKind::Punctuator(punctuator),
                None => TokenKind::Stray(symbols.intern([first])),
            },
        };
        Some(Token { kind, location, spaced, painted: false })
    }

    /// The `<name>` of an `#include`, in which comments and quotes mean nothing.
    pub(super) fn angled_name(&mut self) -> Option<Vec<u8>> {
        self.skip_space();
        let start = self.position;
        if self.eat(b'<') {
            let mut name = Vec::new();
            while !matches!(self.peek(), b'\n' | b'\r') {
                if self.eat(b'>') {
                    return Some(name);
                }
                name.push(self.peek());
                self.position += 1;
            }
        }
        self.position = start;
        None
    }

    /// Skips the rest of this line and every line up to the next that starts with `#`, and that `#`.
    /// Returns false if there is none.
    pub(super) fn skip_to_directive(&mut self) -> bool {
        loop {
            self.skip_line();
            if !self.next_line() {
                return false;
            }
            self.skip_space();
            if self.eat(b'#') || (self.eat(b'%') && self.eat(b':')) {
                return true;
            }
        }
    }

    fn skip_line(&mut self) {
        loop {
            self.skip_while(|byte| !matches!(byte, b'\n' | b'\r' | b'"' | b'\'' | b'/' | b'\\'));
            self.skip_space();
            let byte = self.peek();
            if matches!(byte, b'\n' | b'\r') {
                return;
            }
            self.position += 1;
            if matches!(byte, b'"' | b'\'') {
                self.skip_quoted(byte);
            }
        }
    }

    /// The next byte, after any line splices.
    #[inline]
    fn peek(&mut self) -> u8 {
        match self.text.get(self.position) {
            Some(b'\\') => self.peek_past_splices(),
            Some(&byte) => byte,
            None => END_OF_LINE,
        }
    }

    #[cold]
    fn peek_past_splices(&mut self) -> u8 {
        while let Some(length) = splice_length(&self.text[self.position..]) {
            self.position += length;
            self.splice_end = self.position;
        }
        self.text.get(self.position).copied().unwrap_or(END_OF_LINE)
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.position += usize::from(found);
        found
    }

    /// Eats both bytes or neither.
    fn eat_pair(&mut self, first: u8, second: u8) -> bool {
        let start = self.position;
        let found = self.eat(first) && self.eat(second);
        if !found {
            self.position = start;
        }
        found
    }

    /// Skips plain bytes quickly. `wanted` must refuse a backslash.
    #[inline]
    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let rest = &self.text[self.position..];
        self.position += rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
    }

    /// Skips white space and comments within a line, and says whether there were any.
    #[inline]
    fn skip_space(&mut self) -> bool {
        let mut spaced = false;
        loop {
            match self.peek() {
                // A program's strings may each end in a NUL, and a file in an end-of-file character.
                b' ' | b'\t' | 0x0b | 0x0c | 0 | 0x1a => self.position += 1,
                b'/' if self.skip_comment() => {}
                0xef if self.text[self.position..].starts_with("\u{feff}".as_bytes()) => self.position += 3,
                0xc2 if self.text[self.position..].starts_with("\u{a0}".as_bytes()) => self.position += 2,
                _ => return spaced,
            }
            spaced = true;
        }
    }

    fn skip_comment(&mut self) -> bool {
        let location = self.location();
        if self.eat_pair(b'/', b'/') {
            while !matches!(self.peek(), b'\n' | b'\r') {
                self.position += 1;
                self.skip_while(|byte| !matches!(byte, b'\n' | b'\r' | b'\\'));
            }
            return true;
        }
        if !self.eat_pair(b'/', b'*') {
            return false;
        }
        while let Some(distance) = self.text[self.position..].iter().position(|&byte| byte == b'*') {
            self.position += distance + 1;
            if self.eat(b'/') {
                return true;
            }
        }
        self.position = self.text.len();
        self.unterminated_comment = Some(location);
        true
    }

    /// Skips to just past the closing quote, or else to the end of the line and returns false.
    fn skip_quoted(&mut self, quote: u8) -> bool {
        let mut escaped = false;
        loop {
            let byte = self.peek();
            if matches!(byte, b'\n' | b'\r') {
                return false;
            }
            self.position += 1;
            if byte == quote && !escaped {
                return true;
            }
            escaped = byte == b'\\' && !escaped;
        }
    }

    fn literal(&mut self, quote: u8, start: usize, symbols: &mut Symbols) -> TokenKind {
        let closed = self.skip_quoted(quote);
        let text = self.intern_from(start, symbols);
        match quote {
            _ if !closed => TokenKind::Stray(text),
            b'"' => TokenKind::String(text),
            _ => TokenKind::Character(text),
        }
    }

    #[inline]
    fn identifier(&mut self, start: usize, symbols: &mut Symbols) -> TokenKind {
        loop {
            self.skip_while(is_word_byte);
            let next = self.peek();
            if !is_word_byte(next) && (next.is_ascii() || !self.eat_letter_beyond_ascii()) {
                return TokenKind::Identifier(self.intern_from(start, symbols));
            }
        }
    }

    #[cold]
    fn eat_letter_beyond_ascii(&mut self) -> bool {
        let bytes = &self.text[self.position..self.text.len().min(self.position + 4)];
        let next = bytes.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
        let length = next.filter(|next| next.is_alphanumeric()).map_or(0, char::len_utf8);
        self.position += length;
        length > 0
    }

    fn number(&mut self, start: usize, symbols: &mut Symbols) -> TokenKind {
        let mut previous = 0;
        loop {
            let byte = self.peek();
            let signs_exponent = matches!(byte, b'+' | b'-') && matches!(previous, b'e' | b'E' | b'p' | b'P');
            if !is_word_byte(byte) && byte != b'.' && !signs_exponent {
                return TokenKind::Number(self.intern_from(start, symbols));
            }
            previous = byte;
            self.position += 1;
        }
    }

    #[inline]
    fn intern_from(&self, start: usize, symbols: &mut Symbols) -> crate::token::Symbol {
        let mut text = &self.text[start..self.position];
        if self.splice_end <= start {
            return symbols.intern(text);
        }
        let mut joined = Vec::with_capacity(text.len());
        while let [first, ..] = text {
            let splice = splice_length(text);
            joined.extend(splice.is_none().then_some(first));
            text = &text[splice.unwrap_or(1)..];
        }
        symbols.intern(joined)
    }

    /// The longest punctuator that starts with `first`, which has been consumed.
    #[inline]
    fn punctuator(&mut self, first: u8) -> Option<Punctuator> {
        use Punctuator::*;
        Some(match first {
            b'[' => LeftBracket,
            b']' => RightBracket,
            b'(' => LeftParen,
            b')' => RightParen,
            b'{' => LeftBrace,
            b'}' => RightBrace,
            b'~' => Tilde,
            b'?' => Question,
            b';' => Semicolon,
            b',' => Comma,
            b'.' if self.eat_pair(b'.', b'.') => Ellipsis,
            b'.' => Dot,
            b':' => self.longer(b'>', RightBracket, Colon),
            b'#' => self.longer(b'#', HashHash, Hash),
            b'=' => self.longer(b'=', EqualEqual, Equal),
            b'!' => self.longer(b'=', BangEqual, Bang),
            b'*' => self.longer(b'=', StarEqual, Star),
            b'/' => self.longer(b'=', SlashEqual, Slash),
            b'^' => self.longer(b'=', CaretEqual, Caret),
            b'+' if self.eat(b'+') => PlusPlus,
            b'+' => self.longer(b'=', PlusEqual, Plus),
            b'-' if self.eat(b'-') => MinusMinus,
            b'-' if self.eat(b'>') => Arrow,
            b'-' => self.longer(b'=', MinusEqual, Minus),
            b'&' if self.eat(b'&') => AmpersandAmpersand,
            b'&' => self.longer(b'=', AmpersandEqual, Ampersand),
            b'|' if self.eat(b'|') => PipePipe,
            b'|' => self.longer(b'=', PipeEqual, Pipe),
            b'<' if self.eat(b'<') => self.longer(b'=', ShiftLeftEqual, ShiftLeft),
            b'<' if self.eat(b':') => LeftBracket,
            b'<' if self.eat(b'%') => LeftBrace,
            b'<' => self.longer(b'=', LessEqual, Less),
            b'>' if self.eat(b'>') => self.longer(b'=', ShiftRightEqual, ShiftRight),
            b'>' => self.longer(b'=', GreaterEqual, Greater),
            b'%' if self.eat(b'>') => RightBrace,
            b'%' if self.eat(b':') => match self.eat_pair(b'%', b':') {
                true => HashHash,
                false => Hash,
            },
            b'%' => self.longer(b'=', PercentEqual, Percent),
            _ => return None,
        })
    }

    #[inline]
    fn longer(&mut self, next: u8, long: Punctuator, short: Punctuator) -> Punctuator {
        if self.eat(next) { long } else { short }
    }
}

#[inline]
fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// The length of the line splice that `text` starts with. Editors leave invisible spaces after the backslash.
fn splice_length(text: &[u8]) -> Option<usize> {
    let rest = text.strip_prefix(b"\\")?;
    let spaces = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match rest[spaces..] {
        [b'\r', b'\n', ..] => Some(spaces + 3),
        [b'\r' | b'\n', ..] => Some(spaces + 2),
        _ => None,
    }
}

pub(super) fn replace_trigraphs(text: &[u8]) -> Arc<[u8]> {
    const TRIGRAPHS: &[u8] = b"=(/)'<!>-";
    const MEANINGS: &[u8] = b"#[\\]^{|}~";
    let mut replaced = Vec::new();
    let mut copied = 0;
    for (index, window) in text.windows(3).enumerate().filter(|(_, window)| window.starts_with(b"??")) {
        if let Some(which) = TRIGRAPHS.iter().position(|&last| last == window[2]) {
            replaced.extend_from_slice(&text[copied..index]);
            replaced.push(MEANINGS[which]);
            copied = index + 3;
        }
    }
    if copied == 0 { text.into() } else { [&replaced, &text[copied..]].concat().into() }
}
