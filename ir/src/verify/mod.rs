//! Checks the IR's invariants. Unreachable blocks, and values that are in no block, are not looked at.
//!
//! Of a function:
//! - The entry block's parameters are the function's, and no edge leads to it.
//! - Each block is terminated. An edge has a value of the right type for each parameter of its target, a branch
//!   tests a scalar `Bool`, and a return gives the function's result.
//! - A value has one place: among a block's parameters if it is `Param`, nowhere if it is a constant, and otherwise
//!   among a block's instructions. That place dominates each use.
//! - Each instruction has the operands and the type that [`Op`] describes. Nothing uses a `Void`.
//! - Each value, block, slot, function and global that is named exists. Alignments are powers of two.
//!
//! Of a module:
//! - No two functions or globals that other modules can see share a name.
//! - A global is in `constant` or `local` memory, and its data and relocations lie within it.
//! - A kernel is a function that returns nothing, and describes each of its parameters.

mod typing;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::text::commas;
use crate::{
    Block, Dominators, Flow, Function, Global, Kernel, Linkage, Module, Op, ParameterKind, Space, Terminator, Type,
    Value,
};

/// A broken invariant.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in `{symbol}`: {cause}")]
pub struct VerifyError {
    /// The function or global at fault.
    pub symbol: String,
    pub cause: String,
}

type Verdict = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($cause:tt)+) => {{
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($cause)+));
        }
    }};
}
use require;

fn blame(symbol: &str, verdict: Verdict) -> Result<(), VerifyError> {
    verdict.map_err(|cause| VerifyError { symbol: symbol.into(), cause })
}

pub fn verify(module: &Module) -> Result<(), VerifyError> {
    let mut names = FxHashSet::default();
    for (_, name, linkage) in module.symbols() {
        if linkage != Linkage::Internal && !names.insert(name) {
            return blame(name, Err("the name is taken twice".into()));
        }
    }
    module.globals.values().try_for_each(|global| blame(&global.name, check_global(global, module)))?;
    module.kernels.iter().try_for_each(|kernel| blame(&kernel.name, check_kernel(kernel, module)))?;
    module.functions.values().try_for_each(|function| verify_function(function, module))
}

/// The function need not be in the module, which only says what its calls and globals refer to.
pub fn verify_function(function: &Function, module: &Module) -> Result<(), VerifyError> {
    if !function.is_defined() {
        return Ok(());
    }
    blame(&function.name, Body::new(function, module).and_then(|body| body.check()))
}

fn check_global(global: &Global, module: &Module) -> Verdict {
    require!(!matches!(global.space, Space::Private | Space::Generic), "a global cannot be {}", global.space);
    require!(global.align.is_power_of_two(), "alignment {} is no power of two", global.align);
    let given = global.data.as_ref().map_or(0, Vec::len) as u64;
    require!(given <= global.bytes, "{given} bytes of data do not fit in {}", global.bytes);
    for relocation in &global.relocations {
        require!(relocation.offset.saturating_add(8) <= global.bytes, "offset {} is outside", relocation.offset);
        require!(module.globals.is_valid(relocation.target), "{} does not exist", relocation.target);
    }
    Ok(())
}

fn check_kernel(kernel: &Kernel, module: &Module) -> Verdict {
    let function = module.functions.get(kernel.function).ok_or("the kernel's function does not exist")?;
    require!(function.result == Type::VOID, "a kernel returns nothing");
    require!(kernel.parameters.len() == function.params.len(), "the kernel and its function differ in parameters");
    for (parameter, &ty) in kernel.parameters.iter().zip(&function.params) {
        let fits = match parameter.kind {
            ParameterKind::Value { bytes } => !ty.scalar.is_pointer() && ty.bytes() <= bytes,
            ParameterKind::Aggregate { .. } => ty == Type::pointer(Space::Private),
            ParameterKind::Pointer(space) => ty == Type::pointer(space),
            ParameterKind::Image(..) => ty == Type::pointer(Space::Constant),
            ParameterKind::Sampler => ty == Type::I32,
            ParameterKind::Queue => ty == Type::I64,
        };
        require!(fits, "parameter `{}` is {:?}, but has type {ty}", parameter.name, parameter.kind);
    }
    Ok(())
}

/// A block and a position in it: parameters are at 0, and instructions follow.
type ProgramPoint = (Block, usize);

struct Body<'a> {
    function: &'a Function,
    module: &'a Module,
    flow: Flow,
    dominators: Dominators,
    places: SecondaryMap<Value, Option<ProgramPoint>>,
}

impl<'a> Body<'a> {
    fn new(function: &'a Function, module: &'a Module) -> Result<Self, String> {
        for (block, data) in function.blocks.iter() {
            for edge in data.terminator.edges() {
                require!(function.blocks.is_valid(edge.block), "{block}: {} does not exist", edge.block);
            }
        }
        let flow = Flow::new(function);
        require!(flow.predecessors(Function::ENTRY).is_empty(), "an edge leads to the entry block");

        let mut places = SecondaryMap::<Value, Option<ProgramPoint>>::new();
        for &block in &flow.order {
            let data = &function.blocks[block];
            for (&value, position) in
                data.params.iter().map(|param| (param, 0)).chain(data.instructions.iter().zip(1..))
            {
                require!(function.values.is_valid(value), "{block}: {value} does not exist");
                let op = function.op(value);
                require!(!op.is_constant(), "{value}: a constant is in {block}");
                require!((*op == Op::Param) == (position == 0), "{value}: {op:?} is in the wrong list of {block}");
                require!(places[value].replace((block, position)).is_none(), "{value}: defined twice");
            }
        }
        Ok(Self { function, module, dominators: Dominators::new(&flow), flow, places })
    }

    fn check(&self) -> Verdict {
        let function = self.function;
        let entry_types = self.types(&function.blocks[Function::ENTRY].params);
        require!(entry_types == function.params, "the entry block's parameters are not the function's");
        for (slot, data) in function.slots.iter() {
            require!(data.align.is_power_of_two(), "{slot}: alignment {} is no power of two", data.align);
        }
        for &block in &self.flow.order {
            for (&value, position) in function.blocks[block].instructions.iter().zip(1..) {
                self.check_instruction(value, (block, position)).map_err(|cause| format!("{value}: {cause}"))?;
            }
            self.check_terminator(block).map_err(|cause| format!("end of {block}: {cause}"))?;
        }
        Ok(())
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.function.ty(value)).collect()
    }

    fn check_use(&self, value: Value, (block, position): ProgramPoint) -> Verdict {
        let data = self.function.values.get(value).ok_or_else(|| format!("{value} does not exist"))?;
        require!(data.ty.scalar.bits() > 0 && data.ty.lanes > 0, "{value} has no result to use");
        if let Op::Const(bits) = data.op {
            require!(bits <= data.ty.scalar.ones(), "constant {value} does not fit {}", data.ty);
        }
        if !data.op.is_constant() {
            let (home, defined) = self.places[value].ok_or_else(|| format!("{value} is in no reachable block"))?;
            let dominates = if home == block { defined < position } else { self.dominators.dominates(home, block) };
            require!(dominates, "{value} in {home} does not dominate this use");
        }
        Ok(())
    }

    fn check_instruction(&self, value: Value, place: ProgramPoint) -> Verdict {
        let data = &self.function.values[value];
        data.args.iter().try_for_each(|&arg| self.check_use(arg, place))?;
        typing::check(&data.op, &self.types(&data.args), data.ty, self.function, self.module)
    }

    fn check_terminator(&self, block: Block) -> Verdict {
        let terminator = &self.function.blocks[block].terminator;
        terminator.uses().try_for_each(|value| self.check_use(value, (block, usize::MAX)))?;
        let operand = terminator.operand().map_or(Type::VOID, |value| self.function.ty(value));
        match terminator {
            Terminator::Open => return Err("the block is not terminated".into()),
            Terminator::Jump(_) => {}
            Terminator::Branch(..) => require!(operand == Type::BOOL, "a branch cannot test {operand}"),
            Terminator::Return(_) => {
                require!(operand == self.function.result, "returns {operand}, not {}", self.function.result)
            }
        }
        for edge in terminator.edges() {
            let (given, wanted) = (self.types(&edge.args), self.types(&self.function.blocks[edge.block].params));
            require!(given == wanted, "{} takes ({}), not ({})", edge.block, commas(&wanted), commas(&given));
        }
        Ok(())
    }
}
