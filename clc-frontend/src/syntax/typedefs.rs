//! Which identifiers are typedef names: the parser's feedback to the token stream.
//!
//! The parser reads one token ahead, so a grammar action runs too late to close a scope. Scopes are therefore closed
//! by the stream, as it hands out the closing bracket. Names are declared by actions, whose look-ahead is punctuation.

use crate::token::Symbol;

/// A declaration that changed whether a name is a type.
struct Change {
    symbol: Symbol,
    /// How many brackets are open in its scope.
    depth: u32,
    /// Whether the scope is a `for` statement, which no bracket ends.
    in_loop: bool,
}

#[derive(Default)]
pub struct Typedefs {
    is_type: Vec<bool>,
    changes: Vec<Change>,
    /// For each open brace or parenthesis, whether it follows `for`.
    brackets: Vec<bool>,
}

impl Typedefs {
    pub fn new(type_names: impl Iterator<Item = Symbol>) -> Self {
        let mut typedefs = Self::default();
        type_names.for_each(|symbol| typedefs.declare(symbol, true));
        typedefs
    }

    pub fn is_type(&self, symbol: Symbol) -> bool {
        self.is_type.get(symbol.index()) == Some(&true)
    }

    pub fn depth(&self) -> u32 {
        self.brackets.len() as u32
    }

    pub fn declare(&mut self, symbol: Symbol, is_type: bool) {
        if self.is_type(symbol) == is_type {
            return;
        }
        self.is_type.resize(self.is_type.len().max(symbol.index() + 1), false);
        self.is_type[symbol.index()] = is_type;
        let in_loop = self.brackets.last() == Some(&true);
        self.changes.push(Change { symbol, depth: self.depth() - u32::from(in_loop), in_loop });
    }

    pub fn open_bracket(&mut self, follows_for: bool) {
        self.brackets.push(follows_for);
    }

    pub fn close_bracket(&mut self) {
        self.brackets.pop();
        let depth = self.depth();
        self.undo_while(|change| change.depth > depth);
    }

    /// Called as a statement starts straight after another, which ends any `for` statement at this depth.
    pub fn end_loops(&mut self) {
        let depth = self.depth();
        self.undo_while(|change| change.in_loop && change.depth == depth);
    }

    fn undo_while(&mut self, has_ended: impl Fn(&Change) -> bool) {
        while let Some(change) = self.changes.pop_if(|change| has_ended(change)) {
            self.is_type[change.symbol.index()] ^= true;
        }
    }
}
