//! Checks a syntax tree against the rules of OpenCL C, and turns it into a [`Program`].
//!
//! An error is reported where it is found, and ends the checking of its expression or declarator by way of
//! [`Reported`]. The statements around it are still checked.

mod assembly;
mod attribute;
mod block;
mod call;
mod conditional;
mod conversion;
mod data;
mod declarator;
mod enqueue;
mod expression;
mod extension;
mod function;
mod initializer;
mod kernel;
mod literal;
mod lvalue;
mod noted_scopes;
mod operator;
mod optional;
mod pipe;
mod recursion;
mod reshape;
mod scope;
mod specifiers;
mod statement;
mod switch;
mod tagged;
mod tail_call;
mod twin;
mod variable;
mod vector;

use ferrocl_builtins::types::{Layout, Qualified, Type, Types};
use ferrocl_builtins::{Builtin, Limit};
use ferrocl_ir as ir;
use rustc_hash::{FxHashMap, FxHashSet};

use attribute::SpaceAttributes;
pub use scope::Predeclared;
use scope::{Binding, Scoped, Tag};

use crate::diagnostics::Diagnostics;
use crate::preprocess::Input;
use crate::program::{Function, FunctionId, GlobalId, LabelId, NodeId, Nodes, Program};
use crate::syntax::Pragmas;
use crate::syntax::tree::{Name, TokenId, Tree};
use crate::token::{Symbol, Symbols, Token};
use crate::warning::Warning;

/// A parsed translation unit.
#[derive(Clone, Copy)]
pub struct Parsed<'a> {
    pub input: &'a Input<'a>,
    pub tokens: &'a [Token],
    pub symbols: &'a Symbols,
    pub tree: &'a Tree,
    pub pragmas: &'a Pragmas,
}

/// The program is complete only if no error was reported.
pub fn check(unit: Parsed, predeclared: &Predeclared, diagnostics: &mut Diagnostics) -> Program {
    let mut lenient = diagnostics.clone();
    let (program, first_use) = attempt(unit, predeclared, diagnostics, SpaceAttributes::Unused);
    let (SpaceAttributes::FirstAt(at), true) = (first_use, diagnostics.has_errors()) else { return program };
    // Stored binaries hold programs that are valid only as long as these attributes mean nothing.
    drop(program);
    let (program, _) = attempt(unit, predeclared, &mut lenient, SpaceAttributes::Ignored);
    if !lenient.has_errors() {
        let message = "attributes that name an address space are ignored, since the program is not valid with them";
        lenient.warning(Warning::IgnoredAttribute, unit.tokens[at.0 as usize].location, message);
        *diagnostics = lenient;
    }
    program
}

fn attempt(
    unit: Parsed,
    predeclared: &Predeclared,
    diagnostics: &mut Diagnostics,
    space_attributes: SpaceAttributes,
) -> (Program, SpaceAttributes) {
    let mut types = Types::default();
    let mut checker = Checker {
        space_attributes,
        local_labels: Scoped::default(),
        unit,
        diagnostics,
        features: optional::Features::of(unit.input),
        names: predeclared.scope(&mut types),
        types,
        nodes: Nodes::default(),
        functions: Vec::new(),
        globals: Vec::new(),
        tags: Scoped::default(),
        signatures: Vec::new(),
        overloads: FxHashMap::default(),
        linked_variables: FxHashMap::default(),
        tentative_variables: FxHashSet::default(),
        incomplete_variables: Vec::new(),
        unchanging_variables: FxHashSet::default(),
        builtins: FxHashMap::default(),
        skipped_names: FxHashSet::default(),
        data_bytes: 0,
        other_operations: 0,
        frame: statement::Frame::default(),
        blocks: block::Blocks::default(),
        depth: 0,
    };
    checker.in_scope(|checker| unit.tree.externals.iter().for_each(|&external| checker.statement(external)));
    checker.complete_variables();
    checker.join_twins();
    checker.check_calls();
    let Checker { types, nodes, functions, globals, space_attributes, .. } = checker;
    (Program { types, nodes, functions, globals }, space_attributes)
}

/// Proof that an error is in the log.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Result<T> = std::result::Result<T, Reported>;

/// The value of an expression. That of a structure or union is its address.
#[derive(Clone, Copy)]
struct Operand {
    node: NodeId,
    ty: Type,
}

struct Checker<'a> {
    unit: Parsed<'a>,
    diagnostics: &'a mut Diagnostics,
    features: optional::Features,
    types: Types,
    nodes: Nodes,
    functions: Vec<Function>,
    globals: Vec<ir::Global>,
    names: Scoped<Binding>,
    tags: Scoped<Tag>,
    /// The labels that `__label__` has declared.
    local_labels: Scoped<LabelId>,
    space_attributes: SpaceAttributes,
    /// One for each function.
    signatures: Vec<function::Signature>,
    /// The functions, and the variables with linkage, that each name has been declared as in any scope.
    overloads: FxHashMap<Symbol, Vec<FunctionId>>,
    linked_variables: FxHashMap<Symbol, (GlobalId, Qualified)>,
    /// The `global` variables that are defined, but have had no initializer yet.
    tentative_variables: FxHashSet<GlobalId>,
    /// Those of them whose size was not known when they were declared.
    incomplete_variables: Vec<Name>,
    /// Those that are `const`, and whose values are therefore known.
    unchanging_variables: FxHashSet<GlobalId>,
    builtins: FxHashMap<Symbol, Option<Builtin>>,
    /// Names that a syntax error may have kept from being declared.
    skipped_names: FxHashSet<Symbol>,
    /// The size of all initialized data so far.
    data_bytes: u64,
    /// What has cost about as much as a node, without being one.
    other_operations: u64,
    frame: statement::Frame,
    blocks: block::Blocks,
    depth: u32,
}

impl<'a> Checker<'a> {
    /// Sets the place of the diagnostics and nodes that follow.
    fn focus(&mut self, at: TokenId) {
        self.nodes.at = at;
    }

    fn token(&self, at: TokenId) -> &'a Token {
        &self.unit.tokens[at.0 as usize]
    }

    fn name(&self, symbol: Symbol) -> &'a str {
        self.unit.symbols.name(symbol)
    }

    fn error(&mut self, message: impl Into<String>) -> Reported {
        self.diagnostics.error(self.token(self.nodes.at).location, message);
        Reported
    }

    fn fail<T>(&mut self, message: impl Into<String>) -> Result<T> {
        Err(self.error(message))
    }

    fn fail_at<T>(&mut self, at: TokenId, message: impl Into<String>) -> Result<T> {
        self.focus(at);
        self.fail(message)
    }

    /// Fails with a message in which `{}` stands for a type.
    fn fail_with<T>(&mut self, message: &str, ty: impl Into<Qualified>) -> Result<T> {
        self.fail(message.replacen("{}", &format!("'{}'", self.types.spell(ty)), 1))
    }

    fn warn(&mut self, kind: Warning, message: impl FnOnce(&Types) -> String) {
        if self.diagnostics.wants(kind) {
            self.diagnostics.warning(kind, self.token(self.nodes.at).location, message(&self.types));
        }
    }

    fn note(&mut self, at: TokenId, message: impl Into<String>) {
        self.diagnostics.note(self.token(at).location, message);
    }

    fn bound(&mut self, limit: Limit, amount: impl TryInto<usize>) -> Result<()> {
        let location = self.token(self.nodes.at).location;
        self.diagnostics.admits(location, limit, amount).then_some(()).ok_or(Reported)
    }

    /// Accounts for work that makes no nodes, and fails once the program has become too large.
    fn spend(&mut self, operations: u64) -> Result<()> {
        self.other_operations = self.other_operations.saturating_add(operations);
        self.bound(Limit::OPERATIONS, self.other_operations.saturating_add(self.nodes.count() as u64))
    }

    /// Moves the focus to the next thing to check, unless there is no point in going on.
    fn proceed_to(&mut self, at: TokenId) -> Result<()> {
        self.focus(at);
        if self.diagnostics.is_full() { Err(Reported) } else { self.spend(0) }
    }

    /// Runs one level of recursion.
    fn nested<T>(&mut self, at: TokenId, check: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.proceed_to(at)?;
        self.bound(Limit::NESTING, self.depth + 1)?;
        self.depth += 1;
        let result = check(self);
        self.depth -= 1;
        result
    }

    fn in_scope<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.names.open(), self.tags.open(), self.local_labels.open());
        let noted = self.open_noted_scope();
        let result = check(self);
        noted.into_iter().for_each(|scope| self.close_noted_scope(scope));
        self.names.close(outer.0);
        self.tags.close(outer.1);
        self.local_labels.close(outer.2);
        result
    }

    /// The layout of a type that has to be complete here.
    fn layout(&mut self, ty: Type) -> Result<Layout> {
        self.types.layout(ty).map_or_else(|| self.fail_with("the type {} is incomplete: its size is not known", ty), Ok)
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Operand {
        Operand { node: self.nodes.constant(self.types.ir_type(ty), bits), ty }
    }

    fn void(&mut self) -> Operand {
        Operand { node: self.nodes.nothing(), ty: Type::Void }
    }
}
