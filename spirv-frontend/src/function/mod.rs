//! Translates functions. [`table`] says which of the other modules takes each instruction.
//!
//! A result becomes one IR value. That of an array or a structure is the address of a slot which only the defining
//! instruction writes, and code generation takes such slots apart.

mod arithmetic;
mod atomic;
mod built_in_pointer;
mod builtin;
mod call;
mod composite;
mod control;
mod conversion;
mod enqueue;
mod extended;
mod group;
mod image;
mod imported;
mod intel_sub_group;
mod memory;
mod operand;
mod outline;
mod pipe;
mod table;

use ferrocl_ir::{self as ir, Builder, Function, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use self::control::Graph;
use self::operand::Operand;
pub use self::outline::Outline;
use self::table::{Translation, gives_indirect_values, translation};
use crate::binary::{Id, Instruction, Operands};
use crate::error::{Result, bail, ensure, error};
use crate::types::Type;
use crate::unit::{Signature, Unit};

/// A function under translation.
struct Body<'b, 'm> {
    unit: &'b mut Unit<'m>,
    builder: Builder<'b>,
    /// What is left of the instruction at hand.
    operands: Operands<'b>,
    results: FxHashMap<Id, Operand>,
    /// An image and a sampler. No other instruction than a sample can take the pair, so it needs no value.
    sampled_images: FxHashMap<Id, [Operand; 2]>,
    /// The access chains into objects that are decorated `Volatile`.
    volatile_pointers: FxHashSet<Id>,
    graph: Graph<'b>,
    returns: Type,
    /// The values that the unit's budget has been charged for.
    charged: usize,
}

/// The result that an instruction declares.
struct Target {
    op: Op,
    id: Id,
    ty: Type,
}

/// A function that cannot be translated stays a declaration, and the unit is told why.
pub fn define<'m>(unit: &mut Unit<'m>, Outline { id, signature, entry, blocks }: Outline<'m>) {
    let Some(entry) = entry else { return imported::define_if_built_in(unit, &signature) };
    let mut function = unit.module().functions[signature.function].clone();
    let mut body = Body::new(unit, &mut function, Graph::new(blocks), &signature.result);
    let translated = body.receive_parameters(id, &signature).and_then(|()| body.blocks(entry));
    if let Err(cause) = translated {
        return unit.faults.add(signature.function, error!("in {:?}: {cause}", function.name));
    }
    // A function is taken to be where its first line is.
    function.span = function.values.values().map(|value| value.span).find(|span| span.line > 0).unwrap_or_default();
    unit.module().functions[signature.function] = function;
}

/// A function without parameters that returns the result of one instruction.
pub fn of_one_instruction(unit: &mut Unit, op: Op, ty: &Type, id: Id, operands: Operands) -> Result<Function> {
    let Some(Translation::Value(translate)) = translation(op) else { bail!("Op{op:?} has no result") };
    let mut function = Function::declare("", Vec::new(), ty.ir);
    let mut body = Body { operands, ..Body::new(unit, &mut function, Graph::default(), ty) };
    let value = body.result(translate, &Target { op, id, ty: ty.clone() })?;
    body.builder.ret(Some(value));
    body.charge()?;
    Ok(function)
}

impl<'b, 'm> Body<'b, 'm> {
    fn new(unit: &'b mut Unit<'m>, function: &'b mut Function, graph: Graph<'b>, returns: &Type) -> Self {
        Self {
            unit,
            builder: Builder::define(function),
            operands: Operands::default(),
            results: FxHashMap::default(),
            sampled_images: FxHashMap::default(),
            volatile_pointers: FxHashSet::default(),
            graph,
            returns: returns.clone(),
            charged: 0,
        }
    }

    fn instruction(&mut self, Instruction { op, operands, .. }: Instruction<'b>) -> Result<()> {
        self.operands = operands;
        match translation(op).ok_or_else(|| error!("the device does not support this instruction in a function"))? {
            Translation::Effect(translate) => translate(self)?,
            Translation::Value(translate) => {
                let (ty, id) = (self.unit.types.get(self.operands.word()?)?, self.operands.word()?);
                let target = Target { op, ty: self.result_type(op, ty), id };
                let value = self.result(translate, &target)?;
                self.bind(target.id, Operand { value, ty: target.ty })?;
            }
        }
        self.charge()
    }

    fn result(&mut self, translate: fn(&mut Body, &Target) -> Result<Value>, target: &Target) -> Result<Value> {
        let Target { op, ty, .. } = target;
        ensure!(!ty.is_indirect() || gives_indirect_values(*op), "the result cannot have the type %{}", ty.id);
        translate(self, target)
    }

    fn bind(&mut self, id: Id, result: Operand) -> Result<()> {
        let (found, declared) = (self.builder.ty(result.value), result.ty.ir);
        ensure!(found == declared, "the operands give a result of the type {found}, not {declared}");
        if found != ir::Type::VOID {
            self.results.insert(id, result);
        }
        self.unit.claim_id(id)
    }

    /// Counts what has been emitted against the limit on instructions.
    fn charge(&mut self) -> Result<()> {
        // A block takes the memory of two instructions.
        let size = self.builder.function.values.len() + 2 * self.builder.function.blocks.len();
        self.unit.instructions.spend((size - std::mem::replace(&mut self.charged, size)) as u64)
    }

    /// Stands for the result of what has none.
    fn nothing(&mut self) -> Value {
        self.builder.function.undef(ir::Type::VOID)
    }
}
