//! Blocks. OpenCL C lets every use of one be traced to its literal, so a block is no value. The literal becomes a
//! function, and the variables that it captures are copied into one private object, its closure.
//!
//! The function's first parameter is the place for an aggregate result, whether or not it has one, since that may be
//! known only at a `return`. The second is the closure's address.

use ferrocl_builtins::Limit;
use ferrocl_builtins::types::{Layout, Prototype, PrototypeId, Qualified, Space, Type};
use ferrocl_ir::{self as ir, Inlining, Linkage};
use rustc_hash::FxHashMap;

use super::declarator::Parameter;
use super::expression::Term;
use super::function::{FUNCTION_OPERATIONS, Signature};
use super::lvalue::Lvalue;
use super::optional::DEVICE_ENQUEUE;
use super::scope::Binding;
use super::statement::Frame;
use super::{Checker, Operand, Reported, Result};
use crate::program::{Action, Function, FunctionId, Home, LocalId, NodeId, Step};
use crate::syntax::tree::{BlockLiteral, ExpressionId, ExpressionKind, Name};
use crate::token::Symbol;

pub const PRIVATE_POINTER: ir::Type = ir::Type::pointer(Space::Private);
const CLOSURE: Home = Home::Parameter(1);
const FIRST_PARAMETER: u32 = 2;

#[derive(Default)]
pub struct Blocks {
    pub literals: Vec<Literal>,
    /// The literals whose bodies are being checked, with the innermost last.
    open: Vec<Captures>,
    /// Of the unit's tokens, once a block has been made a kernel.
    pub unit_hash: Option<u64>,
}

pub struct Literal {
    /// That of the function around it, and a number.
    pub name: String,
    pub function: FunctionId,
    pub closure: Layout,
    /// The first array that it refers to in the function around it.
    pub borrowed_array: Option<Symbol>,
    pub has_kernel: bool,
}

struct Captures {
    /// Declarations before this position are outside the block.
    first_own_name: usize,
    /// In the order of their first use.
    names: Vec<Name>,
    offsets: FxHashMap<Symbol, u64>,
    layout: Layout,
    borrowed_array: Option<Symbol>,
}

/// A block, where an expression names it.
#[derive(Clone, Copy)]
pub struct Closure {
    pub literal: usize,
    /// Absent if nothing is captured.
    variable: Option<LocalId>,
    /// What fills the variable, unless that has happened.
    stores: Option<NodeId>,
}

impl Checker<'_> {
    pub(super) fn is_block(&self, id: ExpressionId) -> bool {
        match *self.without_parentheses(id) {
            ExpressionKind::Identifier(symbol) => matches!(self.names.get(symbol), Some(Binding::Block(..))),
            ExpressionKind::Block(_) => true,
            _ => false,
        }
    }

    pub(super) fn misused_block(&mut self) -> Reported {
        match self.require_since_2_0(DEVICE_ENQUEUE, "a block") {
            Ok(()) => self.error("a block can only be called, enqueued, or be the initializer of a block variable"),
            Err(reported) => reported,
        }
    }

    /// `variable` is the one that the expression initializes, if any.
    pub(super) fn closure(&mut self, id: ExpressionId, variable: Option<Symbol>) -> Result<Closure> {
        let at = self.unit.tree[id].at;
        self.focus(at);
        match *self.without_parentheses(id) {
            ExpressionKind::Block(ref literal) => {
                self.require_since_2_0(DEVICE_ENQUEUE, "a block")?;
                let Some(symbol) = self.frame.function.map(|function| self.signatures[function.0].name).or(variable)
                else {
                    return self.fail("outside a function, a block can only be the initializer of a block variable");
                };
                self.nested(at, |checker| checker.block_literal(literal, Name { symbol, at }))
            }
            ExpressionKind::Identifier(symbol)
                if let Some(Binding::Block(literal, variable)) = self.names.get(symbol) =>
            {
                if variable.is_some() && self.is_outside_block(Name { symbol, at }) {
                    let name = self.name(symbol);
                    return self.fail(format!("a block cannot use the block '{name}', which captures variables"));
                }
                Ok(Closure { literal, variable, stores: None })
            }
            _ => self.value(id).and_then(|value| self.fail_with("expected a block, not {}", value.ty)),
        }
    }

    pub(super) fn prototype_of(&self, closure: Closure) -> PrototypeId {
        self.signatures[self.blocks.literals[closure.literal].function.0].prototype
    }

    pub(super) fn closure_address(&mut self, closure: Closure) -> NodeId {
        let Some(variable) = closure.variable else { return self.nodes.constant(PRIVATE_POINTER, 0) };
        let address = self.address_of(Home::Local(variable));
        closure.stores.map_or(address, |stores| self.nodes.sequence(&[stores, address]))
    }

    /// Declares a block variable.
    pub(super) fn name_block(&mut self, name: Name, ty: Type, value: ExpressionId) -> Result<()> {
        let closure = self.closure(value, Some(name.symbol))?;
        let given = Type::Block(self.prototype_of(closure));
        if !self.types.are_alike(given, ty) {
            self.focus(self.unit.tree[value].at);
            return self.fail_with(&format!("this block has the type {{}}, not '{}'", self.types.spell(ty)), given);
        }
        closure.stores.into_iter().for_each(|stores| self.step(Step::Evaluate(stores)));
        self.bind(name, Binding::Block(closure.literal, closure.variable))
    }

    pub(super) fn call_block(&mut self, callee: ExpressionId, arguments: &[ExpressionId]) -> Result<Operand> {
        let closure = self.closure(callee, None)?;
        let Prototype { result: ty, parameters } = self.types[self.prototype_of(closure)].clone();
        self.focus(self.unit.tree[callee].at);
        if parameters.len() != arguments.len() {
            let (wanted, plural) = (parameters.len(), if parameters.len() == 1 { "" } else { "s" });
            return self.fail(format!("this block takes {wanted} argument{plural}, but is given {}", arguments.len()));
        }
        let arguments = self.arguments(arguments)?;
        let mut operands = self.pass(&arguments, &parameters)?;
        let result = ty.is_aggregate().then(|| self.temporary(ty)).transpose()?;
        let place = result.unwrap_or_else(|| self.nodes.constant(PRIVATE_POINTER, 0));
        operands.insert_many(0, [place, self.closure_address(closure)]);
        let function = self.blocks.literals[closure.literal].function;
        self.frame.calls.push((function, self.nodes.at));
        let call = self.nodes.add(Action::Call(function), &operands, self.functions[function.0].result);
        Ok(Operand { node: result.map_or(call, |result| self.nodes.sequence(&[call, result])), ty })
    }

    /// Whether a name belongs to the function around the block that is being checked.
    pub(super) fn is_outside_block(&self, name: Name) -> bool {
        self.blocks.open.last().is_some_and(|open| self.names.find(name.symbol) < Some(open.first_own_name))
    }

    /// A private variable as the innermost block sees it: a `const` copy, or for an array the array itself.
    pub(super) fn capture(&mut self, name: Name, mut object: Qualified) -> Result<Term> {
        let is_array = matches!(object.ty, Type::Array(_));
        let Layout { size, alignment } = self.layout(if is_array { Type::SIZE } else { object.ty })?;
        let open = self.blocks.open.last_mut().expect("the name is outside a block");
        let offset = *open.offsets.entry(name.symbol).or_insert_with(|| {
            let offset = open.layout.size.next_multiple_of(alignment.into());
            open.layout = Layout { size: offset + size, alignment: open.layout.alignment.max(alignment) };
            open.names.push(name);
            offset
        });
        open.borrowed_array = open.borrowed_array.or(is_array.then_some(name.symbol));
        self.bound(Limit::OBJECT_SIZE, offset + size)?;
        let closure = self.address_of(CLOSURE);
        let copy = self.nodes.offset(closure, offset);
        object.qualifiers.is_const |= !is_array;
        let address = if is_array { self.nodes.load(PRIVATE_POINTER, copy, false) } else { copy };
        Ok(Term::Lvalue(Lvalue::whole(address, object)))
    }

    /// Adds a function that no name of the program leads to. `owner` is what messages and `__func__` call it.
    pub(super) fn add_hidden_function(&mut self, name: String, owner: Name, prototype: PrototypeId) -> FunctionId {
        self.other_operations += FUNCTION_OPERATIONS;
        self.functions.push(Function {
            name,
            at: owner.at,
            parameters: Vec::new(),
            result: ir::Type::VOID,
            linkage: Linkage::Internal,
            inlining: Inlining::Auto,
            kernel: None,
            may_trap: false,
            body: None,
        });
        let (name, calls) = (owner.symbol, Vec::new());
        self.signatures.push(Signature { name, prototype, is_overloadable: false, twin: None, calls });
        FunctionId(self.functions.len() - 1)
    }

    fn block_head(&mut self, literal: &BlockLiteral, owner: Name) -> Result<(PrototypeId, Vec<Parameter>)> {
        let mut declared = self.declared_type(&literal.head)?;
        if literal.head.declarator.parameters().is_none() {
            self.derive_function(&mut declared, &[], owner.at)?;
        }
        let Type::Function(prototype) = declared.ty.ty else { return self.fail("expected a block's parameters") };
        match self.types[prototype].result {
            Type::Void => {}
            result => drop(self.layout(result)?),
        }
        Ok((prototype, declared.parameters))
    }

    fn block_literal(&mut self, literal: &BlockLiteral, owner: Name) -> Result<Closure> {
        let (prototype, parameters) = self.block_head(literal, owner)?;
        let number = self.blocks.literals.len();
        let name = format!("{}.block{}", self.name(owner.symbol), number + 1);
        let function = self.add_hidden_function(format!("{name}.body"), owner, prototype);
        let (layout, borrowed_array) = (Layout { size: 0, alignment: 1 }, None);
        self.blocks.literals.push(Literal { name, function, closure: layout, borrowed_array, has_kernel: false });

        let (first_own_name, names, offsets) = (self.names.count(), Vec::new(), FxHashMap::default());
        self.blocks.open.push(Captures { first_own_name, names, offsets, layout, borrowed_array });
        let outer = std::mem::replace(&mut self.frame, Frame::new(function, self.types[prototype].result));
        self.frame.infers_result = literal.infers_result;
        self.in_scope(|checker| {
            checker.bind_parameters(function, FIRST_PARAMETER, &parameters);
            checker.function_body(owner, literal.body);
        });
        let frame = std::mem::replace(&mut self.frame, outer);
        self.complete_block(function, frame);

        let captures = self.blocks.open.pop().expect("the block is open");
        let literal = &mut self.blocks.literals[number];
        (literal.closure, literal.borrowed_array) = (captures.layout, captures.borrowed_array);
        let variable = (!captures.names.is_empty()).then(|| self.add_local(captures.layout));
        let stores = variable.map(|variable| self.fill_closure(variable, &captures)).transpose()?;
        Ok(Closure { literal: number, variable, stores })
    }

    fn complete_block(&mut self, id: FunctionId, frame: Frame) {
        let (result, signature) = (frame.result.unwrap_or(Type::Void), &mut self.signatures[id.0]);
        let parameters = self.types[signature.prototype].parameters.clone();
        let function = &mut self.functions[id.0];
        function.parameters = vec![PRIVATE_POINTER; FIRST_PARAMETER as usize];
        function.parameters.extend(parameters.iter().map(|&ty| self.types.ir_type(ty)));
        function.result = if result.is_aggregate() { ir::Type::VOID } else { self.types.ir_type(result) };
        (function.body, signature.calls) = (Some(frame.body), frame.calls);
        signature.prototype = self.types.prototype(Prototype { result, parameters });
    }

    /// In a block within a block, this makes the outer one capture the variables too.
    fn fill_closure(&mut self, variable: LocalId, captures: &Captures) -> Result<NodeId> {
        let mut stores = Vec::new();
        for &name in &captures.names {
            self.proceed_to(name.at)?;
            let value = self.identifier(name).and_then(|term| self.read(term))?;
            let closure = self.address_of(Home::Local(variable));
            let copy = self.nodes.offset(closure, captures.offsets[&name.symbol]);
            stores.push(self.store(copy, value, false));
        }
        Ok(self.nodes.sequence(&stores))
    }
}
