//! A checked program: what the checker hands to lowering.
//!
//! Nothing of C is left in it. Types are resolved, every conversion is explicit, constants are folded, and statements
//! have become labels and jumps. It is cheap to make, so that functions which nothing calls cost little.

mod nodes;

use ferrocl_builtins::types::{Layout, Type, Types};
use ferrocl_ir as ir;

pub use nodes::{Action, ArrayMember, Lanes, Node, NodeId, Nodes};

use crate::syntax::tree::TokenId;
use crate::token::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GlobalId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LabelId(pub u32);

pub struct Program {
    pub types: Types,
    pub nodes: Nodes,
    pub functions: Vec<Function>,
    /// The targets of their relocations index this same list.
    pub globals: Vec<ir::Global>,
}

pub struct Function {
    /// With the parameter types, if the function is `overloadable`.
    pub name: String,
    pub at: TokenId,
    /// An aggregate result is written through an extra first parameter.
    pub parameters: Vec<ir::Type>,
    pub result: ir::Type,
    pub linkage: ir::Linkage,
    pub inlining: ir::Inlining,
    pub kernel: Option<Kernel>,
    /// Whether it, or a function of this unit that it calls, has a [`Action::Trap`].
    pub may_trap: bool,
    pub body: Option<Body>,
}

/// What the host can ask about a kernel.
#[derive(Default)]
pub struct Kernel {
    pub parameters: Vec<ir::Parameter>,
    pub required_local_size: Option<[u64; 3]>,
    pub required_sub_group_size: Option<u16>,
    pub attributes: KernelAttributes,
    /// See [`ir::Kernel::block`].
    pub block: Option<u64>,
}

/// The attributes that only a kernel can have, each with its arguments, in the order in which they were written.
#[derive(Clone, Default)]
pub struct KernelAttributes(Vec<(String, String)>);

impl KernelAttributes {
    pub fn set(&mut self, name: &str, arguments: String) {
        self.0.retain(|(earlier, _)| earlier != name);
        self.0.push((name.to_owned(), arguments));
    }

    pub fn merge(&mut self, later: &Self) {
        later.0.iter().for_each(|(name, arguments)| self.set(name, arguments.clone()));
    }

    pub fn first_name(&self) -> Option<&str> {
        self.0.first().map(|(name, _)| name.as_str())
    }

    /// As the host is told of them.
    pub fn spell(&self) -> String {
        self.0.iter().map(|(name, arguments)| format!("{name}({arguments})")).collect::<Vec<_>>().join(" ")
    }
}

#[derive(Default)]
pub struct Body {
    pub locals: Vec<Local>,
    pub label_count: u32,
    pub steps: Vec<Step>,
    /// How many of the first steps give the parameters their values.
    pub parameter_steps: usize,
    pub scopes: Scopes,
}

/// A function's blocks and the variables that they name. They are kept only for a debugger.
#[derive(Default)]
pub struct Scopes {
    pub parents: Vec<u32>,
    /// The scope of the nodes from each index on.
    pub changes: Vec<(usize, u32)>,
    pub variables: Vec<NamedVariable>,
}

pub struct NamedVariable {
    pub name: Symbol,
    pub home: Home,
    pub ty: Type,
    pub scope: u32,
    pub is_parameter: bool,
}

impl Scopes {
    pub fn around(&self, node: NodeId) -> u32 {
        let earlier = &self.changes[..self.changes.partition_point(|&(first, _)| first <= node.index())];
        earlier.last().map_or(0, |&(_, scope)| scope)
    }
}

/// A private variable or a temporary.
pub struct Local {
    pub name: Option<Symbol>,
    pub layout: Layout,
    /// Memory that holds its first value and is shared with other work-items. If the variable is never written,
    /// that memory stands in for it.
    pub original: Option<Home>,
    /// Whether it is assigned to, or its address taken.
    pub may_be_written: bool,
}

/// Where a variable is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Local(LocalId),
    Global(GlobalId),
    /// Where this parameter points.
    Parameter(u32),
}

/// Control passes from each step to the next, unless the step says otherwise.
pub enum Step {
    Evaluate(NodeId),
    /// Copies a variable's `original` into it.
    Initialize(LocalId, TokenId),
    Label(LabelId),
    /// A label that heads a loop.
    Loop(LabelId, ir::Unroll, TokenId),
    Goto(LabelId),
    /// Goes to the first label if the `Bool` is true, and else to the second.
    Branch(NodeId, LabelId, LabelId),
    Switch(NodeId, Box<[(u64, LabelId)]>, LabelId),
    Return(Option<NodeId>),
    /// The end of a function that should have returned a value before.
    MissingReturn(TokenId),
}
