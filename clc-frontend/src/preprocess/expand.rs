//! Macro replacement and rescanning.
//!
//! A replacement is pushed on a stack of pending tokens, which is read before any file. Its macro stays active until
//! the stack has shrunk below it, and a macro's name that is read while it is active is painted: it never expands.

use std::ops::Range;

use smallvec::SmallVec;

use super::directives::{Read, escape_into, quote};
use super::lexer::Lexer;
use super::macros::{Macro, Meaning, Parameters, Part, Role};
use super::predefined::Operator;
use super::{Limit, Preprocessor, Punctuator, Result};
use crate::source::Location;
use crate::token::{Symbol, Token, TokenKind};

/// Handling a token costs one step, and one more for this many bytes of its spelling.
const BYTES_PER_STEP: usize = 16;
/// The most room that a replacement has for arguments before it has come to them.
const EXPECTED_ARGUMENT_TOKENS: usize = 1024;

#[derive(Default)]
pub(super) struct State {
    /// The next token is the last.
    pending: Vec<Token>,
    /// The active macros, each with the height of `pending` below its replacement.
    active: Vec<(Symbol, usize)>,
    /// While a list is expanded by itself, the height of `pending` at which it ends.
    floor: Option<usize>,
    nesting: usize,
    /// Tokens copied and bytes pasted so far.
    work: usize,
    /// The tokens in the arguments and replacements that are being worked on.
    held: usize,
    /// Whether a macro that expanded to nothing had white space before it.
    owes_space: bool,
    counter: u32,
    pub(super) in_condition: bool,
}

#[derive(Default)]
struct Arguments {
    /// The arguments as written, and after them those that have been expanded.
    tokens: Vec<Token>,
    written: SmallVec<[Range<usize>; 8]>,
    expanded: SmallVec<[Option<Range<usize>>; 8]>,
}

impl Preprocessor<'_> {
    /// The next token that is not a macro invocation.
    #[inline]
    pub(super) fn next_expanded(&mut self) -> Result<Option<Token>> {
        loop {
            let Some(mut token) = self.next_unexpanded()? else { return Ok(None) };
            token.spaced |= std::mem::take(&mut self.expansion.owes_space);
            let replaced = match token.kind {
                TokenKind::Identifier(name) if !token.painted => match self.meaning(name) {
                    Meaning::Unknown | Meaning::Undefined => false,
                    Meaning::Macro(definition) => {
                        let definition = definition.clone();
                        self.replace(name, &definition, token)?
                    }
                    &Meaning::Operator(operator) => self.apply(operator, token)?,
                },
                _ => false,
            };
            if !replaced {
                return Ok(Some(token));
            }
        }
    }

    #[inline]
    fn next_unexpanded(&mut self) -> Result<Option<Token>> {
        loop {
            let state = &mut self.expansion;
            let height = state.pending.len();
            // A macro from outside a list stays active throughout it, even if nothing of its replacement remains.
            if state.floor == Some(height) {
                return Ok(None);
            }
            while let Some((name, _)) = state.active.pop_if(|(_, below)| *below >= height) {
                self.macros.slot(name).active = false;
            }
            if let Some(mut token) = state.pending.pop() {
                if let TokenKind::Identifier(name) = token.kind {
                    token.painted |= self.macros.slot(name).active;
                }
                return Ok(Some(token));
            }
            match self.read_from_file()? {
                Read::Token(token) => return Ok(Some(token)),
                Read::Again => {}
                Read::End => return Ok(None),
            }
        }
    }

    /// Makes these the next tokens to be read.
    pub(super) fn unread(&mut self, tokens: impl DoubleEndedIterator<Item = Token>) {
        self.expansion.pending.extend(tokens.rev());
    }

    fn eat(&mut self, punctuator: Punctuator) -> Result<bool> {
        let next = self.next_unexpanded()?;
        let found = next.is_some_and(|token| token.is(punctuator));
        self.unread(next.filter(|_| !found).into_iter());
        Ok(found)
    }

    /// Expands `tokens` as if nothing followed them.
    pub(super) fn expand_list(&mut self, tokens: &[Token], location: Location) -> Result<Vec<Token>> {
        let mut expanded = Vec::with_capacity(tokens.len());
        self.unread(tokens.iter().copied());
        self.expand_pending(tokens.len(), &mut expanded, location)?;
        self.expansion.held -= expanded.len();
        Ok(expanded)
    }

    /// Expands the next `count` pending tokens as if nothing followed them.
    fn expand_pending(&mut self, count: usize, output: &mut Vec<Token>, location: Location) -> Result<()> {
        self.expansion.nesting += 1;
        self.check(Limit::MACRO_NESTING, self.expansion.nesting, location)?;
        let outer_floor = self.expansion.floor.replace(self.expansion.pending.len() - count);
        let outer_active = self.expansion.active.len();
        while let Some(token) = self.next_expanded()? {
            self.hold(token, location)?;
            output.push(token);
        }
        for (name, _) in self.expansion.active.drain(outer_active..) {
            self.macros.slot(name).active = false;
        }
        self.expansion.floor = outer_floor;
        self.expansion.nesting -= 1;
        self.expansion.owes_space = false;
        Ok(())
    }

    #[inline]
    pub(super) fn charge(&mut self, work: usize, location: Location) -> Result<()> {
        self.expansion.work += work;
        self.check(Limit::EXPANSION, self.expansion.work, location)
    }

    /// Fails unless there is room for this many tokens beside all that exist already.
    #[inline]
    fn need_room(&mut self, count: usize, location: Location) -> Result<()> {
        let existing = self.kept_tokens + self.expansion.pending.len() + self.expansion.held;
        self.check(Limit::TOKENS, existing + count, location)
    }

    /// Accounts for a token that joins an argument or an expanded list.
    #[inline]
    fn hold(&mut self, token: Token, location: Location) -> Result<()> {
        self.charge(1 + token.kind.spelling(self.symbols).len() / BYTES_PER_STEP, location)?;
        self.expansion.held += 1;
        self.need_room(0, location)
    }

    /// Replaces an invocation that starts at `token`. Returns false if it is none, for want of a parenthesis.
    fn replace(&mut self, name: Symbol, definition: &Macro, token: Token) -> Result<bool> {
        let mut arguments = Arguments::default();
        if let Some(parameters) = definition.parameters {
            if !self.eat(Punctuator::LeftParen)? {
                return Ok(false);
            }
            arguments = self.collect_arguments(parameters, token)?;
            if arguments.written.len() != parameters.count {
                let (wanted, given) = (parameters.count - usize::from(parameters.variadic), arguments.written.len());
                let name = self.symbols.name(name);
                let message = format!("wrong number of arguments for macro `{name}`: {given} given, {wanted} wanted");
                self.error(token.location, message)?;
                return Ok(true);
            }
        }
        let rest = definition.parameters.filter(|list| list.variadic).map(|list| list.count as u32 - 1);
        let mut replacement = self.substitute(&definition.body, rest, &mut arguments, token.location)?;
        self.expansion.held -= arguments.tokens.len() + replacement.len();
        match replacement.first_mut() {
            Some(first) => first.spaced = token.spaced,
            None => self.expansion.owes_space = token.spaced,
        }
        self.macros.slot(name).active = true;
        self.expansion.active.push((name, self.expansion.pending.len()));
        self.unread(replacement.into_iter());
        Ok(true)
    }

    /// Reads arguments up to the parenthesis that closes them.
    fn collect_arguments(&mut self, parameters: Parameters, name: Token) -> Result<Arguments> {
        let mut arguments = Arguments { tokens: Vec::with_capacity(32), ..Arguments::default() };
        let Arguments { tokens, written, expanded } = &mut arguments;
        let (mut depth, mut start) = (0_usize, 0);
        loop {
            let Some(token) = self.next_unexpanded()? else {
                return Err(self.fatal(name.location, format!("the arguments of `{}` never end", self.spell(&[name]))));
            };
            let takes_the_rest = parameters.variadic && written.len() + 1 == parameters.count;
            match token.kind {
                TokenKind::Punctuator(Punctuator::RightParen) if depth == 0 => break,
                TokenKind::Punctuator(Punctuator::Comma) if depth == 0 && !takes_the_rest => {
                    written.push(start..tokens.len());
                    start = tokens.len();
                    self.charge(1, name.location)?;
                    self.need_room(written.len(), name.location)?;
                    continue;
                }
                TokenKind::Punctuator(Punctuator::LeftParen) => depth += 1,
                TokenKind::Punctuator(Punctuator::RightParen) => depth -= 1,
                _ => {}
            }
            self.hold(token, name.location)?;
            tokens.push(token);
        }
        if parameters.count > 0 || !tokens.is_empty() || !written.is_empty() {
            written.push(start..tokens.len());
        }
        if parameters.variadic && written.len() + 1 == parameters.count {
            written.push(0..0);
        }
        expanded.resize(written.len(), None);
        Ok(arguments)
    }

    /// `rest` is the parameter that takes all the remaining arguments.
    fn substitute(
        &mut self,
        mut body: &[Part],
        rest: Option<u32>,
        arguments: &mut Arguments,
        location: Location,
    ) -> Result<Vec<Token>> {
        let mut output: Vec<Token> =
            Vec::with_capacity(body.len() + arguments.tokens.len().min(EXPECTED_ARGUMENT_TOKENS));
        // Where the tokens that a `##` would extend begin. If there are none, its left operand was empty.
        let mut operand_start = 0;
        while let Some(part) = body.split_off_first() {
            let optional;
            let mut own = Token { location: part.token.location.expanded_at(location), ..part.token };
            if self.traces_macros {
                own.location = self.sources.trace_expansion(part.token.location, location);
            }
            let tokens = match part.role {
                Role::Itself => std::slice::from_ref(&own),
                Role::Stringified(parameter) => {
                    let range = arguments.written[parameter as usize].clone();
                    own.kind = self.stringify(&arguments.tokens[range], location)?;
                    std::slice::from_ref(&own)
                }
                Role::Optional { parts, is_stringified } => {
                    let parts = body.split_off(..parts as usize).unwrap_or_default();
                    optional = self.substitute_optional(parts, rest, arguments, location)?;
                    if is_stringified {
                        own.kind = self.stringify(&optional, location)?;
                    }
                    if is_stringified { std::slice::from_ref(&own) } else { &optional }
                }
                Role::Parameter(parameter) => {
                    let beside_paste = part.pasted || body.first().is_some_and(|next| next.pasted);
                    let range = match beside_paste {
                        true => arguments.written[parameter as usize].clone(),
                        false => self.expand_argument(arguments, parameter as usize, location)?,
                    };
                    &arguments.tokens[range]
                }
            };
            self.charge(tokens.len().max(1), location)?;
            self.need_room(tokens.len(), location)?;
            let earlier_length = output.len();
            if !part.pasted {
                operand_start = earlier_length;
            }
            match (output[operand_start..].last_mut(), tokens.split_first()) {
                // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if there are no more arguments.
                (Some(left), _) if left.is(Punctuator::Comma) && Some(part.role) == rest.map(Role::Parameter) => {
                    match tokens {
                        [] => _ = output.pop(),
                        _ => output.extend_from_slice(tokens),
                    }
                }
                (_, None) => {}
                (Some(left), Some((right, others))) => {
                    *left = self.paste(*left, *right, own.location)?;
                    output.extend_from_slice(others);
                }
                (None, Some((first, others))) => {
                    output.push(Token { spaced: part.token.spaced && !part.pasted, ..*first });
                    output.extend_from_slice(others);
                }
            }
            self.expansion.held = self.expansion.held + output.len() - earlier_length;
        }
        Ok(output)
    }

    /// What a `__VA_OPT__` with these parts stands for.
    fn substitute_optional(
        &mut self,
        parts: &[Part],
        rest: Option<u32>,
        arguments: &mut Arguments,
        location: Location,
    ) -> Result<Vec<Token>> {
        let last = arguments.written.len() - 1;
        if self.expand_argument(arguments, last, location)?.is_empty() {
            return Ok(Vec::new());
        }
        let tokens = self.substitute(parts, rest, arguments, location)?;
        self.expansion.held -= tokens.len();
        Ok(tokens)
    }

    fn expand_argument(&mut self, arguments: &mut Arguments, index: usize, location: Location) -> Result<Range<usize>> {
        if let Some(range) = &arguments.expanded[index] {
            return Ok(range.clone());
        }
        let mut range = arguments.written[index].clone();
        let written = &arguments.tokens[range.clone()];
        let has_macro = written.iter().any(|token| {
            matches!(token.kind, TokenKind::Identifier(name) if !matches!(self.meaning(name), Meaning::Undefined))
        });
        if has_macro {
            self.unread(written.iter().copied());
            let start = arguments.tokens.len();
            self.expand_pending(range.len(), &mut arguments.tokens, location)?;
            range = start..arguments.tokens.len();
        }
        arguments.expanded[index] = Some(range.clone());
        Ok(range)
    }

    fn stringify(&mut self, tokens: &[Token], location: Location) -> Result<TokenKind> {
        let mut literal = vec![b'"'];
        for token in tokens {
            self.charge(token.kind.spelling(self.symbols).len(), location)?;
            if token.spaced && literal.len() > 1 {
                literal.push(b' ');
            }
            match token.kind.spelling(self.symbols) {
                b"\\" => literal.push(b'\\'),
                spelling => escape_into(&mut literal, spelling),
            }
        }
        if literal.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            self.error(location, "`#` would make a string that ends in a lone backslash")?;
            literal.pop();
        }
        literal.push(b'"');
        Ok(TokenKind::String(self.symbols.intern(literal)))
    }

    fn paste(&mut self, left: Token, right: Token, location: Location) -> Result<Token> {
        let text = [left.kind.spelling(self.symbols), right.kind.spelling(self.symbols)].concat();
        self.charge(text.len(), location)?;
        match Lexer::tokens_of(&text, location, self.symbols)[..] {
            [token] => Ok(Token { spaced: left.spaced, ..token }),
            _ => {
                let text = String::from_utf8_lossy(&text);
                self.error(location, format!("pasting gives `{text}`, which is not one token"))?;
                Ok(left)
            }
        }
    }

    /// Replaces a use of `operator`. Returns false if it has no meaning here.
    fn apply(&mut self, operator: Operator, token: Token) -> Result<bool> {
        let location = token.location;
        let number = match operator {
            Operator::Line => self.sources.position(location).map_or(0, |position| position.line),
            Operator::Counter => {
                self.expansion.counter += 1;
                self.expansion.counter - 1
            }
            Operator::File | Operator::FileName => {
                let path = self.sources.position(location).map_or("", |position| position.file);
                let last_folder = path.rsplit_once('/').filter(|_| matches!(operator, Operator::FileName));
                let literal = quote(last_folder.map_or(path, |(_, name)| name));
                self.charge(literal.len(), location)?;
                let kind = TokenKind::String(self.symbols.intern(literal));
                self.unread([Token { kind, ..token }].into_iter());
                return Ok(true);
            }
            // Within an argument it waits for the rescan, since the argument may yet be stringified or dropped.
            Operator::Pragma if self.expansion.floor.is_some() => return Ok(false),
            Operator::Pragma => {
                let operand = self.operand(token)?;
                match self.expand_list(&operand, location)?[..] {
                    [Token { kind: TokenKind::String(literal), .. }] => self.pragma_operator(literal, location)?,
                    _ => self.error(location, "`_Pragma` needs one string literal")?,
                }
                return Ok(true);
            }
            Operator::Defined if !self.expansion.in_condition => return Ok(false),
            Operator::Defined => {
                let parenthesised = self.eat(Punctuator::LeftParen)?;
                match self.next_unexpanded()?.map(|name| name.kind) {
                    Some(TokenKind::Identifier(name)) if !parenthesised || self.eat(Punctuator::RightParen)? => {
                        self.is_defined(name).into()
                    }
                    _ => return Err(self.fatal(location, "`defined` needs the name of one macro")),
                }
            }
            Operator::HasInclude => {
                let operand = self.operand(token)?;
                let name = match self.header_name(&operand) {
                    None => self.expand_list(&operand, location).map(|operand| self.header_name(&operand))?,
                    name => name,
                };
                let name = name.ok_or_else(|| self.fatal(location, "`__has_include` needs \"name\" or <name>"))?;
                self.count_header_search(location)?;
                self.find_header(&name).is_some().into()
            }
            Operator::Has(answer) => {
                let operand = self.operand(token)?;
                answer(&self.spell(&operand))
            }
        };
        let kind = TokenKind::Number(self.symbols.intern(number.to_string()));
        self.unread([Token { kind, ..token }].into_iter());
        Ok(true)
    }

    /// The tokens between the parentheses that follow `operator`.
    fn operand(&mut self, operator: Token) -> Result<Vec<Token>> {
        if !self.eat(Punctuator::LeftParen)? {
            let message = format!("`{}` needs an operand in parentheses", self.spell(&[operator]));
            return Err(self.fatal(operator.location, message));
        }
        let tokens = self.collect_arguments(Parameters { count: 1, variadic: true }, operator)?.tokens;
        self.expansion.held -= tokens.len();
        Ok(tokens)
    }
}
