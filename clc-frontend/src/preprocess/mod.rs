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

pub use write::write_source;

use crate::diagnostics::Diagnostics;
use crate::options::{MacroOption, Options};
use crate::source::{Location, SourceMap};
use crate::token::{Punctuator, Symbols, Token, TokenKind};

/// The first line of source that was preprocessed before. No macro is defined in such source.
const PREPROCESSED_MARK: &str = "#pragma ferrocl preprocessed\n";

/// What the device supports, as the names of the macros that say so.
#[derive(Clone, Copy, Debug, Default)]
pub struct Device<'a> {
    /// Such as `cl_khr_fp64`.
    pub extensions: &'a [&'a str],
    /// Such as `__opencl_c_images`.
    pub features: &'a [&'a str],
}

/// One translation unit.
pub struct Input<'a> {
    pub source: &'a [u8],
    /// Embedded headers, by the names that include them.
    pub headers: &'a [(&'a str, &'a [u8])],
    pub options: &'a Options,
    pub device: &'a Device<'a>,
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
        files: Vec::new(),
        headers: include::Headers::default(),
        macros: macros::Table::default(),
        expansion: expand::State::default(),
    };
    // A fatal error has been reported by the time it arrives here.
    preprocessor.run().unwrap_or_default()
}

/// A bound on preprocessing, set well above what real programs need.
#[derive(Clone, Copy)]
struct Limit {
    value: usize,
    of: &'static str,
}

impl Limit {
    const SOURCE_SIZE: Self = Self { value: 64 << 20, of: "bytes of source, headers included" };
    const INCLUDE_DEPTH: Self = Self { value: 200, of: "nested includes" };
    const INCLUSIONS: Self = Self { value: 100_000, of: "included files" };
    const NESTING: Self = Self { value: 256, of: "levels of nesting in macro arguments or in a condition" };
    const EXPANSION: Self = Self { value: 1 << 25, of: "tokens of macro expansion" };
    const TOKENS: Self = Self { value: 1 << 24, of: "tokens after preprocessing" };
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
    /// The files being read, innermost last.
    files: Vec<include::OpenFile>,
    headers: include::Headers,
    macros: macros::Table,
    expansion: expand::State,
}

impl Preprocessor<'_> {
    fn run(&mut self) -> Result<Vec<Token>> {
        self.open_text("<source>", self.input.source)?;
        if !self.already_preprocessed && !self.input.options.macros.is_empty() {
            self.open_text("<options>", directives_for(&self.input.options.macros).as_bytes())?;
        }
        let mut output = Vec::with_capacity(self.input.source.len() / 4);
        while let Some(token) = self.next_expanded()? {
            if let TokenKind::Stray(text) = token.kind {
                let message = match self.symbols.bytes(text) {
                    [quote @ (b'"' | b'\''), ..] | [b'L', quote, ..] => format!("missing closing {}", *quote as char),
                    bytes => format!("stray `{}` in the program", bytes.escape_ascii()),
                };
                self.error(token.location, message)?;
            } else {
                output.push(token);
                self.check(Limit::TOKENS, output.len(), token.location)?;
            }
        }
        Ok(output)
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
        if amount <= limit.value { Ok(()) } else { Err(self.exceeded(limit, location)) }
    }

    #[cold]
    fn exceeded(&mut self, Limit { value, of }: Limit, location: Location) -> Fatal {
        self.fatal(location, format!("the program exceeds the limit of {value} {of}"))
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
