//! The C99 preprocessor: source bytes in, the parser's tokens out.
//!
//! Tokens are pulled through three layers: `lexer` cuts them from a file, `directives` obeys the lines that start
//! with `#`, and `expand` replaces macros. Every bound on the work is a [`Limit`].

mod condition;
mod directives;
mod expand;
mod include;
mod lexer;
mod macros;
mod predefined;
#[cfg(test)]
mod tests;
mod write;

use ferrocl_builtins::{Device, Limit, Version};

pub use write::write_source;

use crate::diagnostics::Diagnostics;
use crate::options::{MacroOption, Options};
use crate::source::{Location, SourceMap};
use crate::token::{Punctuator, Symbols, Token, TokenKind};

/// The first line of source that was preprocessed before. No macro is defined in such source.
const PREPROCESSED_MARK: &str = "#pragma ferrocl preprocessed\n";

/// One translation unit.
pub struct Input<'a> {
    pub source: &'a [u8],
    /// Embedded headers, by the names that include them.
    pub headers: &'a [(&'a str, &'a [u8])],
    pub options: &'a Options,
    pub device: &'a Device<'a>,
}

impl Input<'_> {
    /// Whether the unit has one of the optional features that change the meaning of older programs.
    pub(crate) fn has_feature(&self, name: &str) -> bool {
        self.options.version >= Version::V2_0 && self.device.features.contains(&name)
    }
}

/// Preprocesses a translation unit. If this reports an error, the tokens may be incomplete.
pub fn preprocess(
    input: &Input,
    sources: &mut SourceMap,
    symbols: &mut Symbols,
    diagnostics: &mut Diagnostics,
) -> Vec<Token> {
    let mut preprocessor = Preprocessor {
        input,
        sources,
        symbols,
        diagnostics,
        already_preprocessed: input.source.starts_with(PREPROCESSED_MARK.as_bytes()),
        traces_macros: input.options.detail == ferrocl_ir::Detail::Checking,
        files: Vec::new(),
        headers: include::Headers::new(input.headers),
        macros: macros::Table::default(),
        expansion: expand::State::default(),
        kept_tokens: 0,
    };
    // A fatal error has been reported by the time it arrives here.
    preprocessor.run().unwrap_or_default()
}

/// An error, already reported, after which preprocessing stops.
struct Fatal;

type Result<T> = std::result::Result<T, Fatal>;

struct Preprocessor<'a> {
    input: &'a Input<'a>,
    sources: &'a mut SourceMap,
    symbols: &'a mut Symbols,
    diagnostics: &'a mut Diagnostics,
    already_preprocessed: bool,
    traces_macros: bool,
    /// The files being read, innermost last.
    files: Vec<include::OpenFile>,
    headers: include::Headers,
    macros: macros::Table,
    expansion: expand::State,
    /// The tokens in the output and in macros' definitions.
    kept_tokens: usize,
}

impl Preprocessor<'_> {
    fn run(&mut self) -> Result<Vec<Token>> {
        self.open_text(ferrocl_ir::MAIN_FILE, self.input.source)?;
        if !self.already_preprocessed && !self.input.options.macros.is_empty() {
            self.open_text("<options>", directives_for(&self.input.options.macros).as_bytes())?;
        }
        let mut output = Vec::with_capacity(self.input.source.len() / 4);
        let mut output_bytes = 0;
        while let Some(token) = self.next_expanded()? {
            let spelling = token.kind.spelling(self.symbols);
            output_bytes += spelling.len();
            if let TokenKind::Stray(_) = token.kind {
                let message = match spelling {
                    [quote @ (b'"' | b'\''), ..] | [b'L', quote, ..] => format!("missing closing {}", *quote as char),
                    bytes => format!("stray `{}` in the program", bytes.escape_ascii()),
                };
                self.error(token.location, message)?;
                continue;
            }
            if let TokenKind::Identifier(_) = token.kind {
                self.check(Limit::NAME_LENGTH, spelling.len(), token.location)?;
            }
            self.check(Limit::PREPROCESSED_SIZE, output_bytes, token.location)?;
            self.keep_tokens(1, token.location)?;
            output.push(token);
        }
        Ok(output)
    }

    #[inline]
    fn keep_tokens(&mut self, count: usize, location: Location) -> Result<()> {
        self.kept_tokens += count;
        self.check(Limit::TOKENS, self.kept_tokens, location)
    }

    /// Reports an error after which preprocessing goes on, unless the log is full.
    fn error(&mut self, location: Location, message: impl Into<String>) -> Result<()> {
        self.diagnostics.error(location, message);
        if self.diagnostics.is_full() { Err(Fatal) } else { Ok(()) }
    }

    fn fatal(&mut self, location: Location, message: impl Into<String>) -> Fatal {
        self.diagnostics.error(location, message);
        Fatal
    }

    #[inline]
    fn check(&mut self, limit: Limit, amount: usize, location: Location) -> Result<()> {
        self.diagnostics.admits(location, limit, amount).then_some(()).ok_or(Fatal)
    }

    #[cold]
    fn exceeded(&mut self, limit: Limit, location: Location) -> Fatal {
        self.diagnostics.exceeded(location, limit);
        Fatal
    }

    /// The tokens' text, with a space wherever there was white space between two of them.
    fn spell(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for token in tokens {
            if token.spaced && !text.is_empty() {
                text.push(' ');
            }
            text += &String::from_utf8_lossy(token.kind.spelling(self.symbols));
        }
        text
    }
}

/// The `-D` and `-U` options as a file.
fn directives_for(options: &[MacroOption]) -> String {
    let directive = |option: &MacroOption| match option {
        MacroOption::Define { name, body } => format!("#define {name} {body}"),
        MacroOption::Undefine(name) => format!("#undef {name}"),
    };
    // The blank line keeps a final backslash from joining two directives.
    options.iter().map(|option| directive(option).replace(['\n', '\r'], " ") + "\n\n").collect()
}

impl Token {
    fn is(&self, punctuator: Punctuator) -> bool {
        self.kind == TokenKind::Punctuator(punctuator)
    }
}
