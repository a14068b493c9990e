//! FerroCL's OpenCL C front end: source in, IR and a build log out.
//!
//! The stages are [`preprocess`], [`syntax`], [`check`] and [`lower`]. Each runs only if those before it left something
//! to work on, and lowering only if there is no error.

mod absent;
mod check;
mod diagnostics;
mod dialect;
mod literal;
mod lower;
mod options;
mod preprocess;
mod program;
mod source;
mod syntax;
#[cfg(test)]
mod tests;
mod token;
mod warning;

use std::borrow::Cow;
use std::collections::BTreeSet;

pub use ferrocl_builtins::{Device, Version};
pub use ferrocl_ir::MAIN_FILE;
pub use options::{OptionError, Options, Stage};
pub use preprocess::Input;
pub use warning::Warnings;

use check::{Parsed, Predeclared};
use diagnostics::Diagnostics;
use source::{Position, SourceMap};
use syntax::Keywords;
use token::{Symbols, Token, TokenKind};

/// Changes with the sources of this crate.
pub const FINGERPRINT: &str = env!("FINGERPRINT");

/// The stack that [`compile`] needs for source that nests to the limit.
pub const STACK_SIZE: usize = 64 << 20;

const TREE_BYTES_PER_TOKEN: usize = 64;

pub struct Compilation {
    /// Absent if the log has an error, or if there was a shortage.
    pub module: Option<ferrocl_ir::Module>,
    pub shortage: Option<ferrocl_ir::OutOfMemory>,
    /// Empty for a clean build.
    pub log: String,
    pub source: PreprocessedSource,
}

/// A translation unit with its macros expanded and its headers included.
pub struct PreprocessedSource {
    tokens: Vec<Token>,
    sources: SourceMap,
    symbols: Symbols,
}

impl PreprocessedSource {
    /// Source that compiles to the same program, with no need of headers or macro options.
    pub fn to_bytes(&self) -> Vec<u8> {
        preprocess::write_source(&self.tokens, &self.sources, &self.symbols)
    }

    /// The names by which spans refer to the unit's files.
    pub fn file_names(&self) -> &[String] {
        self.sources.file_names()
    }

    /// The text of one of those files, put together from its lines if `#line` has named it.
    pub fn file_text(&self, file: &str) -> Vec<u8> {
        self.sources.text_of(file)
    }

    /// The text of a line that holds code, as it was before macros were expanded.
    pub fn line(&self, file: &str, line: u32) -> Option<Vec<u8>> {
        let (before, after) = self.sources.line_around(self.tokens_on(file, line).next()?.location)?;
        Some([before, after].concat())
    }

    /// The same line after that, with a space between its tokens.
    pub fn expanded_line(&self, file: &str, line: u32) -> String {
        Vec::from_iter(self.tokens_on(file, line).map(|token| self.spelling(token))).join(" ")
    }

    pub fn identifiers(&self) -> BTreeSet<String> {
        let identifiers = self.tokens.iter().filter(|token| matches!(token.kind, TokenKind::Identifier(_)));
        BTreeSet::from_iter(identifiers.map(|token| self.spelling(token))).into_iter().map(String::from).collect()
    }

    fn tokens_on(&self, file: &str, line: u32) -> impl Iterator<Item = &Token> {
        let is_there = move |at: Position| (at.line, at.file) == (line, file);
        self.tokens.iter().filter(move |token| self.sources.position(token.location).is_some_and(is_there))
    }

    fn spelling(&self, token: &Token) -> Cow<'_, str> {
        String::from_utf8_lossy(token.kind.spelling(&self.symbols))
    }
}

/// Compiles one translation unit. Call it on a stack of [`STACK_SIZE`].
pub fn compile(input: &Input) -> Compilation {
    let (keywords, mut symbols) = Keywords::intern();
    let predeclared = Predeclared::intern(&mut symbols, input.options.version);
    let mut sources = SourceMap::default();
    let mut diagnostics = Diagnostics::new(input.options.warnings, input.options.warning_exceptions);
    let tokens = preprocess::preprocess(input, &mut sources, &mut symbols, &mut diagnostics);
    let source = PreprocessedSource { tokens, sources, symbols };
    let module = translate(input, &source, &keywords, &predeclared, &mut diagnostics);
    Compilation { module, shortage: diagnostics.shortage, log: diagnostics.render(&source.sources), source }
}

fn translate(
    input: &Input,
    PreprocessedSource { tokens, sources, symbols }: &PreprocessedSource,
    keywords: &Keywords,
    predeclared: &Predeclared,
    diagnostics: &mut Diagnostics,
) -> Option<ferrocl_ir::Module> {
    if diagnostics.has_errors() || !diagnostics.affords(tokens.len() * TREE_BYTES_PER_TOKEN) {
        return None;
    }
    let program = {
        let (tree, pragmas) = &syntax::parse(tokens, symbols, keywords, predeclared.names(), diagnostics)?;
        diagnostics.affords(0);
        check::check(Parsed { input, tokens, symbols, tree, pragmas }, predeclared, diagnostics)
    };
    if diagnostics.has_errors() || !diagnostics.affords(0) {
        return None;
    }
    let module = lower::lower(&program, tokens, sources, symbols, input.options, diagnostics);
    module.filter(|_| !diagnostics.has_errors())
}
