//! Macro definitions: `#define`, `#undef` and the table that holds them.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::lexer::Lexer;
use super::predefined::{self, Operator};
use super::{Preprocessor, Punctuator, Result};
use crate::source::Location;
use crate::token::{Symbol, Token, TokenKind};
use crate::warning::Warning;

pub(super) struct Macro {
    /// The default location for a predefined macro.
    pub(super) location: Location,
    /// `None` for an object-like macro.
    pub(super) parameters: Option<Parameters>,
    pub(super) body: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Parameters {
    pub(super) count: usize,
    /// Whether the last parameter takes all the remaining arguments.
    pub(super) variadic: bool,
}

/// A token of a macro's body.
pub(super) struct Part {
    pub(super) token: Token,
    pub(super) role: Role,
    /// Whether `##` comes before it.
    pub(super) pasted: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Itself,
    Parameter(u32),
    Stringified(u32),
    /// A `__VA_OPT__`, to which so many of the parts that follow belong.
    Optional {
        parts: u32,
        is_stringified: bool,
    },
}

impl Macro {
    fn means_the_same_as(&self, other: &Self) -> bool {
        let meaning = |part: &Part| (part.role, part.pasted, (part.role == Role::Itself).then_some(part.token.kind));
        self.parameters == other.parameters && self.body.iter().map(meaning).eq(other.body.iter().map(meaning))
    }
}

#[derive(Clone, Default)]
pub(super) enum Meaning {
    /// The name has not been looked up among the predefined macros.
    #[default]
    Unknown,
    Undefined,
    Macro(Rc<Macro>),
    Operator(Operator),
}

#[derive(Clone, Default)]
pub(super) struct Slot {
    meaning: Meaning,
    /// Whether the macro's replacement is being rescanned.
    pub(super) active: bool,
}

#[derive(Default)]
pub(super) struct Table {
    /// What each name means, indexed by symbol.
    slots: Vec<Slot>,
    /// What `#pragma push_macro` has saved, the latest last.
    pushed: FxHashMap<Symbol, Vec<Meaning>>,
}

impl Table {
    #[inline]
    pub(super) fn slot(&mut self, name: Symbol) -> &mut Slot {
        if name.index() >= self.slots.len() {
            self.slots.resize(name.index() + 256, Slot::default());
        }
        &mut self.slots[name.index()]
    }

    pub(super) fn push(&mut self, name: Symbol) {
        let meaning = self.slot(name).meaning.clone();
        self.pushed.entry(name).or_default().push(meaning);
    }

    pub(super) fn pop(&mut self, name: Symbol) {
        if let Some(meaning) = self.pushed.get_mut(&name).and_then(Vec::pop) {
            self.slot(name).meaning = meaning;
        }
    }
}

/// Why a definition is malformed, and where.
type Malformed = (Location, &'static str);

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn meaning(&mut self, name: Symbol) -> &Meaning {
        if let Meaning::Unknown = self.macros.slot(name).meaning {
            self.macros.slot(name).meaning = self.predefined_meaning(name);
        }
        &self.macros.slot(name).meaning
    }

    pub(super) fn is_defined(&mut self, name: Symbol) -> bool {
        !matches!(self.meaning(name), Meaning::Undefined | Meaning::Operator(Operator::Defined))
    }

    fn predefined_meaning(&mut self, name: Symbol) -> Meaning {
        if self.already_preprocessed {
            return Meaning::Undefined;
        }
        let name = self.symbols.name(name);
        if let Some(operator) = predefined::operator(name) {
            return Meaning::Operator(operator);
        }
        let Some(text) = predefined::definition(name, self.input) else { return Meaning::Undefined };
        let tokens = Lexer::tokens_of(text.as_bytes(), Location::default(), self.symbols);
        self.parse_macro(&tokens, Location::default()).map_or(Meaning::Undefined, |found| Meaning::Macro(found.into()))
    }

    /// The name that a directive's line starts with.
    pub(super) fn macro_name(&mut self, line: &[Token], directive: Location) -> Result<Option<Symbol>> {
        match line.first() {
            Some(&Token { kind: TokenKind::Identifier(name), .. }) if self.symbols.bytes(name) != b"defined" => {
                return Ok(Some(name));
            }
            Some(token) => self.error(token.location, format!("`{}` cannot name a macro", self.spell(&[*token])))?,
            None => self.error(directive, "this directive needs the name of a macro")?,
        }
        Ok(None)
    }

    pub(super) fn undefine(&mut self, line: &[Token], directive: Location) -> Result<()> {
        if let Some(name) = self.macro_name(line, directive)? {
            self.macros.slot(name).meaning = Meaning::Undefined;
        }
        Ok(())
    }

    pub(super) fn define(&mut self, line: &[Token], directive: Location) -> Result<()> {
        let Some(name) = self.macro_name(line, directive)? else { return Ok(()) };
        self.keep_tokens(line.len(), directive)?;
        let definition = match self.parse_macro(&line[1..], line[0].location) {
            Ok(definition) => definition,
            Err((location, message)) => return self.error(location, message),
        };
        if self.traces_macros {
            self.sources.name_macro(definition.location, self.symbols.name(name));
        }
        let slot = self.macros.slot(name);
        // Programs define `M_PI` and the like for themselves, and that is no mistake.
        if let Meaning::Macro(earlier) = &slot.meaning
            && earlier.location != Location::default()
            && !earlier.means_the_same_as(&definition)
        {
            let message = format!("macro `{}` is redefined", self.symbols.name(name));
            self.diagnostics.warning(Warning::MacroRedefined, definition.location, message);
            self.diagnostics.note(earlier.location, "the earlier definition is here");
        }
        slot.meaning = Meaning::Macro(definition.into());
        Ok(())
    }

    /// Parses what follows a macro's name.
    fn parse_macro(&mut self, tokens: &[Token], location: Location) -> std::result::Result<Macro, Malformed> {
        let mut names = FxHashMap::default();
        let mut tokens = tokens.iter();
        let parameters = match tokens.as_slice().first() {
            Some(first) if first.is(Punctuator::LeftParen) && !first.spaced => {
                tokens.next();
                Some(self.parse_parameters(&mut tokens, &mut names).map_err(|message| (location, message))?)
            }
            _ => None,
        };
        let parameter = |token: &Token| match token.kind {
            TokenKind::Identifier(name) => names.get(&name).map(|&index| index as u32),
            _ => None,
        };
        let mut body = Vec::with_capacity(tokens.len());
        let mut pasted = false;
        // The part of a `__VA_OPT__` that is being read, and how many parentheses are open within it.
        let mut optional: Option<(usize, usize)> = None;
        let is_variadic = parameters.is_some_and(|list| list.variadic);
        let opens_optional = |tokens: &[Token]| match tokens {
            [word, next, ..] => next.is(Punctuator::LeftParen) && word.kind.spelling(self.symbols) == b"__VA_OPT__",
            _ => false,
        };
        while let rest @ [token, ..] = tokens.as_slice() {
            let (token, is_stringified) = (*token, token.is(Punctuator::Hash));
            tokens.next();
            match &mut optional {
                Some((_, depth)) if token.is(Punctuator::LeftParen) => *depth += 1,
                Some((_, depth @ 1..)) if token.is(Punctuator::RightParen) => *depth -= 1,
                &mut Some((start, _)) if token.is(Punctuator::RightParen) => {
                    if pasted {
                        return Err((token.location, "`##` cannot end what `__VA_OPT__` holds"));
                    }
                    let length = (body.len() - start - 1) as u32;
                    if let Part { role: Role::Optional { parts, .. }, .. } = &mut body[start] {
                        *parts = length;
                    }
                    optional = None;
                    continue;
                }
                _ => {}
            }
            let role = if is_variadic && optional.is_none() && opens_optional(&rest[is_stringified.into()..]) {
                tokens.nth(is_stringified.into());
                optional = Some((body.len(), 0));
                Role::Optional { parts: 0, is_stringified }
            } else if token.is(Punctuator::HashHash) {
                if body.is_empty() || tokens.len() == 0 {
                    return Err((token.location, "`##` cannot start or end a macro's body"));
                }
                pasted = true;
                continue;
            } else if token.is(Punctuator::Hash) && parameters.is_some() {
                let operand = tokens.next().and_then(parameter);
                Role::Stringified(operand.ok_or((token.location, "`#` must be followed by a macro parameter"))?)
            } else {
                parameter(&token).map_or(Role::Itself, Role::Parameter)
            };
            body.push(Part { token, role, pasted: std::mem::take(&mut pasted) });
        }
        match optional {
            Some((start, _)) => Err((body[start].token.location, "`__VA_OPT__` needs a closing parenthesis")),
            None => Ok(Macro { location, parameters, body }),
        }
    }

    /// Parses a parameter list after its opening parenthesis, and numbers the names.
    fn parse_parameters(
        &mut self,
        tokens: &mut std::slice::Iter<Token>,
        names: &mut FxHashMap<Symbol, usize>,
    ) -> std::result::Result<Parameters, &'static str> {
        const MALFORMED: &str = "a macro's parameters must be names, separated by commas and closed by `)`";
        let eat = |tokens: &mut std::slice::Iter<Token>, punctuator| {
            tokens.as_slice().first().is_some_and(|next| next.is(punctuator)) && tokens.next().is_some()
        };
        let mut variadic = false;
        while !eat(tokens, Punctuator::RightParen) {
            if variadic || !(names.is_empty() || eat(tokens, Punctuator::Comma)) {
                return Err(MALFORMED);
            }
            let name;
            (name, variadic) = match tokens.next().map(|token| token.kind) {
                Some(TokenKind::Identifier(name)) => (name, eat(tokens, Punctuator::Ellipsis)),
                Some(TokenKind::Punctuator(Punctuator::Ellipsis)) => (self.symbols.intern("__VA_ARGS__"), true),
                _ => return Err(MALFORMED),
            };
            if names.insert(name, names.len()).is_some() {
                return Err("this macro has two parameters of the same name");
            }
        }
        Ok(Parameters { count: names.len(), variadic })
    }
}
