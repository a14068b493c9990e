//! Declarations and definitions of functions.

use ferrocl_builtins::Limit;
use ferrocl_builtins::types::{PrototypeId, Type};
use ferrocl_ir::{self as ir, Inlining, Linkage};

use super::declarator::{Declared, Parameter};
use super::scope::Binding;
use super::specifiers::Specified;
use super::statement::Frame;
use super::{Checker, Reported, Result};
use crate::program::{Action, Function, FunctionId, Home, Step};
use crate::syntax::tree::{Name, StatementId, Storage, TokenId, TypeName};
use crate::token::Symbol;

/// What the declaration of a function counts as, by the memory that it takes.
pub const FUNCTION_OPERATIONS: u64 = 8;

/// What only the checker needs to know of a function.
pub struct Signature {
    pub name: Symbol,
    pub prototype: PrototypeId,
    pub is_overloadable: bool,
    /// An overload whose parameters differ only in which are `long` and which `long long`.
    pub twin: Option<FunctionId>,
    /// The calls in its body.
    pub calls: Vec<(FunctionId, TokenId)>,
}

impl Checker<'_> {
    pub(super) fn declare_function(
        &mut self,
        name: Name,
        specified: &Specified,
        declared: &Declared,
    ) -> Result<FunctionId> {
        let Type::Function(prototype) = declared.ty.ty else { return self.fail("expected ';' after this declarator") };
        if self.name(name.symbol) == "main" {
            return self.fail("a function cannot be called 'main'");
        }
        let attributes = &declared.attributes;
        let is_static = specified.storage == Some(Storage::Static);
        // A plain `inline` definition serves the whole program, unless another unit has one too.
        let is_weak = attributes.is_weak || specified.is_inline;
        let id = match self.earlier_declaration(name, prototype, attributes.is_overloadable)? {
            Some(id) => id,
            None => self.add_function(name, prototype, attributes.is_overloadable),
        };
        self.bound(Limit::OVERLOADS, self.overloads[&name.symbol].len())?;
        self.spend(FUNCTION_OPERATIONS + self.types[prototype].parameters.len() as u64)?;
        let function = &mut self.functions[id.0];
        function.linkage = match function.linkage {
            _ if is_static => Linkage::Internal,
            Linkage::External if is_weak => Linkage::Weak,
            linkage => linkage,
        };
        if attributes.inlining != Inlining::Auto {
            function.inlining = attributes.inlining;
        }
        if specified.is_kernel || function.kernel.is_some() {
            self.declare_kernel(id, declared)?;
        } else if let Some(attribute) = attributes.of_kernel.first_name() {
            return self.fail(format!("only a kernel can have the attribute '{attribute}'"));
        }
        self.bind(name, Binding::Function).map(|()| id)
    }

    fn earlier_declaration(
        &mut self,
        name: Name,
        prototype: PrototypeId,
        is_overloadable: bool,
    ) -> Result<Option<FunctionId>> {
        let is_the_same = |id: &FunctionId| {
            let earlier = &self.signatures[id.0];
            let [old, new] = [earlier.prototype, prototype].map(|id| &self.types[id].parameters);
            match (is_overloadable, earlier.is_overloadable) {
                (false, false) => true,
                (true, true) => old == new,
                _ => self.types.are_all_alike(old, new),
            }
        };
        let Some(id) = self.overloads.get(&name.symbol).and_then(|all| all.iter().copied().find(is_the_same)) else {
            return Ok(None);
        };
        let earlier = self.signatures[id.0].prototype;
        if !self.types.are_alike(Type::Function(earlier), Type::Function(prototype)) {
            self.error(format!("conflicting types for '{}'", self.name(name.symbol)));
            self.note(
                self.functions[id.0].at,
                format!("it is declared here as '{}'", self.types.spell(Type::Function(earlier))),
            );
            return Err(Reported);
        }
        Ok(Some(id))
    }

    fn add_function(&mut self, name: Name, id: PrototypeId, is_overloadable: bool) -> FunctionId {
        let text = self.name(name.symbol);
        let link_name = if is_overloadable { self.overload_name(text, id) } else { text.to_owned() };
        let prototype = &self.types[id];
        let returns_aggregate = prototype.result.is_aggregate();
        let parameters = returns_aggregate.then_some(&prototype.result).into_iter().chain(&prototype.parameters);
        self.functions.push(Function {
            name: link_name,
            at: name.at,
            parameters: parameters.map(|&ty| self.types.ir_type(ty)).collect(),
            result: if returns_aggregate { ir::Type::VOID } else { self.types.ir_type(prototype.result) },
            linkage: Linkage::External,
            inlining: Inlining::Auto,
            kernel: None,
            may_trap: false,
            body: None,
        });
        self.signatures.push(Signature {
            name: name.symbol,
            prototype: id,
            is_overloadable,
            twin: None,
            calls: Vec::new(),
        });
        let function = FunctionId(self.functions.len() - 1);
        self.find_twin(function);
        self.overloads.entry(name.symbol).or_default().push(function);
        function
    }

    pub(super) fn define_function(&mut self, head: &TypeName, body: StatementId) -> Result<()> {
        let name = self.required_name(&head.declarator)?;
        let (id, declared) = self.function_head(name, head).inspect_err(|_| {
            if self.names.get(name.symbol).is_none() {
                self.names.set(name.symbol, Binding::Invalid);
            }
        })?;
        self.functions[id.0].at = name.at;
        let result = self.types[self.signatures[id.0].prototype].result;
        self.frame = Frame::new(id, result);
        self.in_scope(|checker| {
            checker.bind_parameters(id, result.is_aggregate().into(), &declared.parameters);
            let first_step = checker.frame.body.steps.len();
            checker.frame.body.parameter_steps = first_step;
            checker.function_body(name, body);
            checker.loop_tail_calls(id, first_step);
        });
        let frame = std::mem::take(&mut self.frame);
        (self.functions[id.0].body, self.signatures[id.0].calls) = (Some(frame.body), frame.calls);
        Ok(())
    }

    fn function_head(&mut self, name: Name, head: &TypeName) -> Result<(FunctionId, Declared)> {
        let specified = self.specifiers(&head.specifiers, false)?;
        let declared = self.declarator(&specified, &head.declarator)?;
        if specified.storage == Some(Storage::Typedef) || head.declarator.parameters().is_none() {
            return self.fail("only a function can have a body");
        }
        let id = self.declare_function(name, &specified, &declared)?;
        if self.functions[id.0].body.is_some() {
            self.error(format!("redefinition of '{}'", self.name(name.symbol)));
            self.note(self.functions[id.0].at, "it is first defined here");
            return Err(Reported);
        }
        match self.types[self.signatures[id.0].prototype].result {
            Type::Void => {}
            result => drop(self.layout(result)?),
        }
        if self.functions[id.0].kernel.is_some() {
            self.describe_parameters(id, &declared.parameters);
        }
        Ok((id, declared))
    }

    /// `first` is the position of the first among the IR's parameters.
    pub(super) fn bind_parameters(&mut self, function: FunctionId, first: u32, parameters: &[Parameter]) {
        for (index, parameter) in (first..).zip(parameters) {
            if let (Err(Reported), Some(name)) = (self.bind_parameter(function, index, parameter), parameter.name) {
                self.names.set(name, Binding::Invalid);
            }
        }
    }

    fn bind_parameter(&mut self, function: FunctionId, index: u32, parameter: &Parameter) -> Result<()> {
        self.focus(parameter.at);
        let ty = parameter.ty.ty;
        let layout = self.layout(ty)?;
        self.require_type(ty)?;
        let Some(symbol) = parameter.name else { return Ok(()) };
        let home = if ty.is_aggregate() && self.functions[function.0].kernel.is_none() {
            Home::Parameter(index)
        } else {
            let local = self.add_local(layout);
            self.local(local).name = Some(symbol);
            if ty.is_aggregate() {
                self.local(local).original = Some(Home::Parameter(index));
                self.step(Step::Initialize(local, parameter.at));
            } else {
                let address = self.address_of(Home::Local(local));
                let value = self.nodes.add(Action::Parameter(index), &[], self.types.ir_type(ty));
                let store = self.nodes.store(address, value, false);
                self.step(Step::Evaluate(store));
            }
            Home::Local(local)
        };
        self.frame.parameters.push((index, home, ty));
        self.bind(Name { symbol, at: parameter.at }, Binding::Variable(home, parameter.ty))
    }
}
