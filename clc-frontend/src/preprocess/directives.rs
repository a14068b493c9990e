//! Reads tokens from the open files, obeying directives on the way.

use super::include::{Guard, HeaderName, OpenFile};
use super::lexer::Lexer;
use super::macros::Table;
use super::{Limit, Preprocessor, Punctuator, Result};
use crate::source::Location;
use crate::token::{Symbol, Token, TokenKind};
use crate::warning::Warning;

/// An `#if` whose `#endif` has not been read.
pub(super) struct Conditional {
    location: Location,
    /// Whether one of its groups has been chosen.
    taken: bool,
    seen_else: bool,
    /// The name tested by an `#ifndef` that starts its file and has only one group.
    guard: Option<Symbol>,
}

/// What reading from the open files gave.
pub(super) enum Read {
    Token(Token),
    /// A directive was obeyed or a file ended; either may have left tokens pending.
    Again,
    End,
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn read_from_file(&mut self) -> Result<Read> {
        let Some(file) = self.files.last_mut() else { return Ok(Read::End) };
        loop {
            if let Some(mut token) = file.lexer.next_in_line(self.symbols) {
                if std::mem::take(&mut file.at_line_start) {
                    let starts_file = std::mem::take(&mut file.untouched);
                    if token.is(Punctuator::Hash) {
                        self.directive(starts_file)?;
                        return Ok(Read::Again);
                    }
                    token.spaced = true;
                }
                return Ok(Read::Token(token));
            }
            file.at_line_start = true;
            if !file.lexer.next_line() {
                self.close_file()?;
                return Ok(Read::Again);
            }
        }
    }

    fn close_file(&mut self) -> Result<()> {
        let Some(file) = self.files.pop() else { return Ok(()) };
        if let Some(location) = file.lexer.unterminated_comment {
            self.error(location, "this comment never ends")?;
        }
        file.conditionals.iter().try_for_each(|open| self.error(open.location, "this conditional has no `#endif`"))
    }

    fn file(&mut self) -> &mut OpenFile {
        self.files.last_mut().expect("a directive is read from an open file")
    }

    fn next_in_line(&mut self) -> Option<Token> {
        self.files.last_mut()?.lexer.next_in_line(self.symbols)
    }

    fn rest_of_line(&mut self) -> Result<Vec<Token>> {
        let mut line = Vec::with_capacity(32);
        while let Some(token) = self.next_in_line() {
            line.push(token);
            self.check(Limit::TOKENS, self.kept_tokens + line.len(), token.location)?;
        }
        Ok(line)
    }

    fn directive(&mut self, starts_file: bool) -> Result<()> {
        let Some(word) = self.next_in_line() else { return Ok(()) };
        let location = word.location;
        let name = self.spell(&[word]);
        if name == "include"
            && let Some(path) = self.file().lexer.angled_name()
        {
            self.rest_of_line()?;
            return self.include(&HeaderName { path: String::from_utf8_lossy(&path).into(), angled: true }, location);
        }
        let line = self.rest_of_line()?;
        match name.as_str() {
            "define" => self.define(&line, location),
            "undef" => self.undefine(&line, location),
            "include" => {
                let line = self.expand_list(&line, location)?;
                match self.header_name(&line) {
                    Some(name) => self.include(&name, line[0].location),
                    None => self.error(location, "`#include` needs \"name\" or <name>"),
                }
            }
            "if" | "ifdef" | "ifndef" => {
                let taken = self.test(&name, &line, location)?;
                let guard = match line[..] {
                    [Token { kind: TokenKind::Identifier(guard), .. }] if starts_file && name == "ifndef" => {
                        Some(guard)
                    }
                    _ => None,
                };
                self.file().conditionals.push(Conditional { location, taken, seen_else: false, guard });
                if taken { Ok(()) } else { self.skip_groups() }
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" if self.file().conditionals.is_empty() => {
                self.error(location, format!("`#{name}` without `#if`"))
            }
            "elif" | "elifdef" | "elifndef" | "else" => {
                self.start_group(&name, &line, location)?;
                self.skip_groups()
            }
            "endif" => {
                self.end_conditional();
                Ok(())
            }
            "line" => {
                let line = self.expand_list(&line, location)?;
                self.mark_line(&line, location)
            }
            _ if matches!(word.kind, TokenKind::Number(_)) => self.mark_line(&[&[word], &line[..]].concat(), location),
            "pragma" => self.pragma(&line, location),
            "error" => self.error(location, format!("#error {}", self.spell(&line))),
            "warning" => {
                self.diagnostics.warning(Warning::Directive, location, format!("#warning {}", self.spell(&line)));
                Ok(())
            }
            "ident" => Ok(()),
            _ => self.error(location, format!("unknown directive `#{name}`")),
        }
    }

    /// Whether the condition of an `#if`, an `#elif` or one of their relatives holds.
    fn test(&mut self, directive: &str, line: &[Token], location: Location) -> Result<bool> {
        match directive {
            "else" => Ok(true),
            "if" | "elif" => self.evaluate_condition(line, location),
            _ => {
                let name = self.macro_name(line, location)?;
                Ok(name.is_some_and(|name| self.is_defined(name) != directive.ends_with("ndef")))
            }
        }
    }

    /// Starts a later group of the innermost conditional, and says whether it is the chosen one.
    fn start_group(&mut self, directive: &str, line: &[Token], location: Location) -> Result<bool> {
        let Some(mut conditional) = self.file().conditionals.pop() else { return Ok(false) };
        if conditional.seen_else {
            self.error(location, format!("`#{directive}` after `#else`"))?;
        }
        let chosen = !conditional.taken && self.test(directive, line, location)?;
        conditional.taken |= chosen;
        conditional.seen_else |= directive == "else";
        conditional.guard = None;
        self.file().conditionals.push(conditional);
        Ok(chosen)
    }

    fn end_conditional(&mut self) {
        let file = self.file();
        if let Some(guard) = file.conditionals.pop().and_then(|conditional| conditional.guard) {
            file.at_line_start = true;
            if file.lexer.only_space_remains() {
                self.guard_current_file(Guard::Macro(guard));
            }
        }
    }

    /// Skips to the chosen group of the innermost conditional, or past its end.
    fn skip_groups(&mut self) -> Result<()> {
        let mut depth = 0_usize;
        while self.file().lexer.skip_to_directive() {
            let Some(word) = self.next_in_line() else { continue };
            match word.kind.spelling(self.symbols) {
                b"if" | b"ifdef" | b"ifndef" => depth += 1,
                b"endif" if depth > 0 => depth -= 1,
                b"endif" => {
                    self.rest_of_line()?;
                    self.end_conditional();
                    break;
                }
                b"elif" | b"elifdef" | b"elifndef" | b"else" if depth == 0 => {
                    let line = self.rest_of_line()?;
                    if self.start_group(&self.spell(&[word]), &line, word.location)? {
                        break;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn mark_line(&mut self, line: &[Token], location: Location) -> Result<()> {
        let number = line.first().and_then(|number| self.spell(&[*number]).parse().ok());
        let (number, name) = match (number, line.get(1).map(|name| name.kind)) {
            (Some(number), None) => (number, None),
            (Some(number), Some(TokenKind::String(name))) => {
                (number, Some(String::from_utf8_lossy(&unquote(self.symbols.bytes(name))).into_owned()))
            }
            _ => return self.error(location, "`#line` needs a line number, and may take a file name in quotes"),
        };
        self.check(Limit::NAME_LENGTH, name.as_ref().map_or(0, String::len), location)?;
        let end = self.file().lexer.location();
        self.sources.mark_next_line(end, number, name.as_deref());
        Ok(())
    }

    /// Obeys `_Pragma(literal)`.
    pub(super) fn pragma_operator(&mut self, literal: Symbol, location: Location) -> Result<()> {
        let text = unquote(self.symbols.bytes(literal));
        self.check(Limit::TOKENS, self.kept_tokens + text.len(), location)?;
        self.charge(text.len(), location)?;
        let line = Lexer::tokens_of(&text, location, self.symbols);
        self.pragma(&line, location)
    }

    /// Queues a pragma that the language knows for the parser, and drops any other.
    fn pragma(&mut self, line: &[Token], location: Location) -> Result<()> {
        let Some((word, rest)) = line.split_first() else { return Ok(()) };
        let is_for_parser = |next: &Token| matches!(next.kind.spelling(self.symbols), b"fp" | b"loop" | b"unroll");
        let rest = match word.kind.spelling(self.symbols) {
            b"OPENCL" if rest.first().is_some_and(|next| next.kind.spelling(self.symbols) == b"EXTENSION") => {
                self.extension_pragma(&rest[1..]);
                return Ok(());
            }
            b"OPENCL" | b"STDC" => rest.to_vec(),
            b"pack" | b"unroll" | b"nounroll" => self.expand_list(rest, location)?,
            b"clang" | b"GCC" if rest.first().is_some_and(is_for_parser) => rest.to_vec(),
            b"push_macro" => return self.macro_pragma(rest, location, Table::push),
            b"pop_macro" => return self.macro_pragma(rest, location, Table::pop),
            b"once" => {
                self.guard_current_file(Guard::Once);
                return Ok(());
            }
            _ => return Ok(()),
        };
        let [start, end] = [TokenKind::Pragma, TokenKind::PragmaEnd].map(|kind| Token::new(kind, location));
        let tokens = [start, *word].into_iter().chain(rest).chain([end]);
        self.unread(tokens.map(|token| Token { painted: true, ..token }));
        Ok(())
    }

    fn macro_pragma(&mut self, operands: &[Token], location: Location, obey: fn(&mut Table, Symbol)) -> Result<()> {
        let [_, Token { kind: TokenKind::String(literal), .. }, _] = *operands else {
            return self.error(location, "this pragma needs the name of a macro, as in `(\"NAME\")`");
        };
        let name = unquote(self.symbols.bytes(literal));
        obey(&mut self.macros, self.symbols.intern(name));
        self.keep_tokens(operands.len(), location)
    }

    /// Every extension of the device is always on, so this can only warn. It is no error, since programs enable
    /// other vendors' extensions without asking, and then make no use of them.
    fn extension_pragma(&mut self, operands: &[Token]) {
        let [extension, _colon, behaviour] = operands else { return };
        let name = self.spell(&[*extension]);
        let is_known = name == "all" || self.input.device.extensions.contains(&name.as_str());
        if !is_known && behaviour.kind.spelling(self.symbols) == b"enable" {
            let message = format!("the device does not have the extension `{name}`");
            self.diagnostics.warning(Warning::UnknownExtension, extension.location, message);
        }
    }
}

/// A string literal without its prefix and quotes, and with `\"` and `\\` undone.
fn unquote(literal: &[u8]) -> Vec<u8> {
    let literal = literal.strip_prefix(b"L").unwrap_or(literal);
    let mut bytes = literal[1..literal.len() - 1].iter().copied().peekable();
    let unescaped = || {
        let byte = bytes.next()?;
        Some(bytes.next_if(|next| byte == b'\\' && matches!(next, b'"' | b'\\')).unwrap_or(byte))
    };
    std::iter::from_fn(unescaped).collect()
}

/// Appends `text` as it is written within a string literal.
pub(super) fn escape_into(literal: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        match byte {
            b'"' | b'\\' => literal.extend([b'\\', byte]),
            b'\n' => literal.extend(b"\\n"),
            b'\r' => literal.extend(b"\\r"),
            _ => literal.push(byte),
        }
    }
}

/// `text` as a string literal.
pub(super) fn quote(text: &str) -> Vec<u8> {
    let mut literal = vec![b'"'];
    escape_into(&mut literal, text.as_bytes());
    literal.push(b'"');
    literal
}
