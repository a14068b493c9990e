//! Calls of the program's own functions and of built-ins.

use ferrocl_builtins::types::{Qualifiers, Type};
use ferrocl_builtins::{Builtin, Overload};
use smallvec::SmallVec;

use super::scope::Binding;
use super::{Checker, Operand, Reported, Result};
use crate::dialect::{self, Alias};
use crate::program::{Action, FunctionId, NodeId};
use crate::syntax::tree::{ExpressionId, ExpressionKind, Name, TokenId};

/// How many arguments are matched with parameters of overloads in the time that one operation takes.
const FITS_PER_OPERATION: usize = 4;

/// Checked arguments, each with its place.
pub(super) type Arguments = [(Operand, TokenId)];

/// How well an argument suits a parameter of an `overloadable` function. Less is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Promotion,
    /// A pointer becomes a generic one.
    Generic,
    /// It also gains a qualifier.
    QualifiedGeneric,
    Conversion,
    Splat,
    Dubious,
}

impl Checker<'_> {
    pub(super) fn call(&mut self, callee: ExpressionId, arguments: &[ExpressionId]) -> Result<Operand> {
        let at = self.unit.tree[callee].at;
        if self.is_block(callee) {
            return self.call_block(callee, arguments);
        }
        let &ExpressionKind::Identifier(symbol) = self.without_parentheses(callee) else {
            return self.fail_at(at, "only a function can be called");
        };
        let name = Name { symbol, at };
        let is_declared = match self.names.get(symbol) {
            Some(Binding::Function) => true,
            Some(Binding::Invalid) => return Err(Reported),
            Some(_) => return self.fail_at(at, format!("'{}' is not a function here", self.name(symbol))),
            None => false,
        };
        let (text, relaxed) = (self.name(symbol), self.unit.input.options.fast_relaxed_math);
        let builtin = *self.builtins.entry(symbol).or_insert_with(|| ferrocl_builtins::find(text, relaxed));
        let builtin = builtin.filter(|builtin| !(is_declared && builtin.gives_way));
        self.focus(at);
        if !is_declared && builtin.is_none() {
            return match (dialect::form(text), Alias::named(text)) {
                (Some(form), _) => self.builtin_form(form, arguments),
                (_, Some(alias)) => self.call_alias(&alias, arguments),
                _ => Err(self.undeclared(name, "function")),
            };
        }
        if !is_declared && let Some(outcome) = self.enqueue_function(text, arguments) {
            return outcome;
        }
        let arguments = self.arguments(arguments)?;
        match (self.overloads.get(&symbol).map(Vec::as_slice).filter(|_| is_declared), builtin) {
            (Some(&[only]), _) if !self.signatures[only.0].is_overloadable => {
                let builtin = builtin.filter(|_| !self.suits(only, &arguments));
                match builtin.and_then(|builtin| self.resolve_builtin(builtin, &arguments).ok()) {
                    Some(overload) => self.call_builtin(text, overload, &arguments),
                    None => self.call_function(only, &arguments),
                }
            }
            (None, Some(builtin)) => {
                let overload = self.resolve_builtin(builtin, &arguments).map_err(|message| self.error(message))?;
                self.call_builtin(text, overload, &arguments)
            }
            _ => self.call_overloaded(name, builtin, &arguments),
        }
    }

    /// Leaves the focus where it was.
    pub(super) fn arguments(&mut self, arguments: &[ExpressionId]) -> Result<SmallVec<[(Operand, TokenId); 4]>> {
        let call = self.nodes.at;
        let arguments = arguments.iter().map(|&id| Ok((self.value(id)?, self.unit.tree[id].at))).collect();
        self.focus(call);
        arguments
    }

    /// Calls a built-in of the table, whatever the program has declared under its name.
    pub(super) fn call_named(&mut self, name: &str, arguments: &Arguments) -> Result<Operand> {
        let builtin = ferrocl_builtins::find(name, self.unit.input.options.fast_relaxed_math);
        let builtin = builtin.expect("the table has the functions that the language is made of");
        let overload = self.resolve_builtin(builtin, arguments).map_err(|message| self.error(message))?;
        self.call_builtin(name, overload, arguments)
    }

    fn call_alias(&mut self, alias: &Alias, arguments: &[ExpressionId]) -> Result<Operand> {
        let mut arguments = self.arguments(arguments)?;
        for (position, (argument, _)) in arguments.iter_mut().enumerate() {
            if let Some(ty) = alias.operands.filter(|_| !argument.ty.is_pointer() && !alias.is_exponent(position)) {
                *argument = self.cast(*argument, Type::Scalar(ty))?;
            }
        }
        let result = self.call_named(alias.function, &arguments)?;
        alias.result.map_or(Ok(result), |ty| self.cast(result, Type::Scalar(ty)))
    }

    /// Whether the arguments plainly mean this function, rather than a built-in of the same name.
    fn suits(&self, function: FunctionId, arguments: &Arguments) -> bool {
        let parameters = &self.types[self.signatures[function.0].prototype].parameters;
        let mut fits = arguments.iter().zip(parameters).map(|(&(argument, _), &ty)| self.fit(argument, ty));
        parameters.len() == arguments.len() && fits.all(|fit| fit.is_some_and(|fit| fit <= Fit::Conversion))
    }

    fn resolve_builtin(&mut self, builtin: Builtin, arguments: &Arguments) -> std::result::Result<Overload, String> {
        let types: SmallVec<[Type; 4]> =
            arguments.iter().map(|(argument, _)| self.types.standard(argument.ty)).collect();
        ferrocl_builtins::resolve(builtin, &types, &mut self.types)
    }

    fn call_builtin(&mut self, name: &str, overload: Overload, arguments: &Arguments) -> Result<Operand> {
        self.require_builtin(name, &overload)?;
        let (operands, ty) = (self.pass(arguments, &overload.parameters)?, overload.result);
        if name.starts_with("as_")
            && let Some(node) = self.nodes.reinterpret_constant(operands[0], self.types.ir_type(ty))
        {
            return Ok(Operand { node, ty });
        }
        let node = self.nodes.add(Action::Builtin(Box::new(overload)), &operands, self.types.ir_type(ty));
        Ok(Operand { node, ty })
    }

    /// Converts arguments to their parameters' types. The callee gets a copy of an aggregate.
    pub(super) fn pass(&mut self, arguments: &Arguments, parameters: &[Type]) -> Result<SmallVec<[NodeId; 4]>> {
        let call = self.nodes.at;
        let pass = |(&(argument, at), &ty): (&(Operand, TokenId), &Type)| {
            self.focus(at);
            let node = self.convert(argument, ty)?;
            if ty.is_aggregate() { self.spill(Operand { node, ty }) } else { Ok(node) }
        };
        let operands = arguments.iter().zip(parameters).map(pass).collect();
        self.focus(call);
        operands
    }

    fn call_function(&mut self, function: FunctionId, arguments: &Arguments) -> Result<Operand> {
        let prototype = &self.types[self.signatures[function.0].prototype];
        let (parameters, ty) = (SmallVec::<[Type; 8]>::from_slice(&prototype.parameters), prototype.result);
        if parameters.len() != arguments.len() {
            let (name, wanted) = (self.name(self.signatures[function.0].name), parameters.len());
            let plural = if wanted == 1 { "" } else { "s" };
            self.error(format!("'{name}' takes {wanted} argument{plural}, but is given {}", arguments.len()));
            self.note(self.functions[function.0].at, "it is declared here");
            return Err(Reported);
        }
        let mut operands = self.pass(arguments, &parameters)?;
        let result = ty.is_aggregate().then(|| self.temporary(ty)).transpose()?;
        operands.insert_many(0, result);
        self.frame.calls.push((function, self.nodes.at));
        let call = self.nodes.add(Action::Call(function), &operands, self.functions[function.0].result);
        Ok(Operand { node: result.map_or(call, |result| self.nodes.sequence(&[call, result])), ty })
    }

    /// Calls the one candidate that suits each argument at least as well as any other does.
    fn call_overloaded(&mut self, name: Name, builtin: Option<Builtin>, arguments: &Arguments) -> Result<Operand> {
        self.spend((self.overloads[&name.symbol].len() * arguments.len() / FITS_PER_OPERATION) as u64)?;
        let builtin = builtin.and_then(|builtin| self.resolve_builtin(builtin, arguments).ok());
        let own = self.overloads[&name.symbol]
            .iter()
            .map(|&function| (Some(function), &self.types[self.signatures[function.0].prototype].parameters[..]));
        let candidates = own.chain(builtin.iter().map(|overload| (None, &overload.parameters[..])));
        let rate = |(function, parameters): (_, &[Type])| {
            let fits = arguments.iter().zip(parameters).map(|(&(argument, _), &ty)| self.fit(argument, ty));
            Some((function, fits.collect::<Option<Vec<_>>>().filter(|_| parameters.len() == arguments.len())?))
        };
        let viable: Vec<_> = candidates.filter_map(rate).collect();
        // Only what is otherwise a tie is decided by `long long` being another type than `long`.
        let mismatches = |function: &Option<FunctionId>| {
            let parameters = function.iter().flat_map(|id| &self.types[self.signatures[id.0].prototype].parameters);
            let differ = |&(&ty, (argument, _)): &(&Type, &(Operand, TokenId))| {
                self.types.has_long_long(ty) != self.types.has_long_long(argument.ty)
            };
            parameters.zip(arguments).filter(differ).count()
        };
        let beats = |(function, fits): &(Option<FunctionId>, Vec<Fit>),
                     (rival, rival_fits): &(Option<FunctionId>, Vec<Fit>)| {
            let is_no_worse = fits.iter().zip(rival_fits).all(|(own, other)| own <= other);
            let wins_tie = || {
                function == rival || rival.is_none() || mismatches(function) < mismatches(rival) && function.is_some()
            };
            is_no_worse && (fits != rival_fits || wins_tie())
        };
        let best = viable.iter().find(|candidate| viable.iter().all(|rival| beats(candidate, rival)));
        let text = self.name(name.symbol);
        match (best.map(|&(function, _)| function), builtin) {
            (Some(Some(function)), _) => self.call_function(function, arguments),
            (Some(None), Some(overload)) => self.call_builtin(text, overload, arguments),
            _ => {
                let types: Vec<_> = arguments.iter().map(|(argument, _)| argument.ty).collect();
                let count = if viable.is_empty() { "no" } else { "more than one" };
                self.fail(format!(
                    "{count} overload of '{text}' fits the arguments ({})",
                    self.types.spell_list(&types)
                ))
            }
        }
    }

    fn fit(&self, argument: Operand, parameter: Type) -> Option<Fit> {
        Some(match (argument.ty, parameter) {
            (given, wanted) if self.types.are_alike(given, wanted) => Fit::Exact,
            (Type::Scalar(given), Type::Scalar(wanted)) => {
                let widens_float = given.is_float() && wanted > given;
                if given.promoted() == wanted || widens_float { Fit::Promotion } else { Fit::Conversion }
            }
            (Type::Scalar(_), Type::Vector(..)) => Fit::Splat,
            (_, Type::Pointer(_) | Type::Event | Type::Handle(_)) if self.is_null_pointer(argument) => Fit::Conversion,
            (given, Type::Sampler) if given.is_integer() => Fit::Conversion,
            (Type::Pointer(_), Type::BOOL) => Fit::Splat,
            (Type::Pointer(given), Type::Pointer(wanted)) => match (self.types[given], self.types[wanted]) {
                (given, wanted) if !wanted.space().includes(given.space()) => return None,
                (given, wanted) if self.pointer_hazard(given, wanted).is_some() => Fit::Dubious,
                (given, wanted) if !self.types.are_alike(given.ty, wanted.ty) => Fit::Conversion,
                (given, wanted) if given.space() == wanted.space() => Fit::Promotion,
                (given, wanted) => {
                    let moved = Qualifiers { space: wanted.qualifiers.space, ..given.qualifiers };
                    if moved == wanted.qualifiers { Fit::Generic } else { Fit::QualifiedGeneric }
                }
            },
            _ => return None,
        })
    }
}
