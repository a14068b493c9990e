//! From preprocessed tokens to a syntax tree.

mod builder;
mod pragmas;
mod stream;
mod terminal;
pub mod tree;
mod typedefs;

use std::cell::RefCell;

use crate::diagnostics::Diagnostics;
use crate::token::{Symbol, Symbols, Token};
use builder::Builder;
pub use pragmas::Pragmas;
use stream::Stream;
use terminal::{KEYWORDS, Terminal};
use tree::Tree;
use typedefs::Typedefs;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/syntax/grammar.rs"
);

/// The terminal of each keyword, by the index of its symbol.
pub struct Keywords(Vec<Terminal>);

impl Keywords {
    /// Starts a build's symbols with the keywords.
    pub fn intern() -> (Self, Symbols) {
        let mut symbols = Symbols::default();
        let spellings = KEYWORDS.iter().flat_map(|&(words, terminal)| words.iter().map(move |word| (word, terminal)));
        let terminals = spellings.map(|(word, terminal)| (symbols.intern(word), terminal).1).collect();
        (Self(terminals), symbols)
    }
}

/// Parses a translation unit in which `type_names` are declared already. What has a syntax error is left out.
pub fn parse(
    tokens: &[Token],
    symbols: &Symbols,
    keywords: &Keywords,
    type_names: impl Iterator<Item = Symbol>,
    diagnostics: &mut Diagnostics,
) -> Option<(Tree, Pragmas)> {
    let typedefs = RefCell::new(Typedefs::new(type_names));
    let mut stream = Stream::new(tokens, symbols, keywords, &typedefs);
    let mut builder = Builder::new(tokens, symbols, keywords, &typedefs, diagnostics);
    let externals = grammar::UnitParser::new().parse(&mut builder, &mut stream);
    match externals {
        Ok(externals) => Some((builder.finish(externals), stream.pragmas)),
        Err(error) => {
            builder.report(error);
            None
        }
    }
}
