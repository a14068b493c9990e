//! Reads what a module declares outside its functions, and then has each function translated.

mod constant;
mod specialise;
mod types;

use ferrocl_ir::{self as ir, Space};
use spirv::{AddressingModel, Capability, LinkageType, MemoryModel, Op};

use crate::annotations::Annotations;
use crate::binary::{Instruction, Operands};
use crate::constant::{Constant, Contents};
use crate::environment::{NON_SEMANTIC_SETS, STANDARD_SET};
use crate::error::{Result, bail, ensure};
use crate::function::{self, Outline};
use crate::types::{Kind, Layout};
use crate::unit::{Declared, Input, Unit};

pub fn translate<'m>(input: &'m Input<'m>) -> Result<Unit<'m>> {
    let mut unit = Unit::new(input)?;
    let (mut instructions, mut outlines) = (input.binary.instructions(), Vec::new());
    while let Some(instruction) = instructions.next() {
        match instruction.op {
            Op::Function => Outline::read(&mut unit, instruction, &mut instructions).map(|it| outlines.push(it)),
            _ => unit.read(instruction),
        }
        .map_err(|cause| instruction.blame(cause))?;
    }
    ensure!(unit.has_memory_model, "the module has no OpMemoryModel");
    outlines.into_iter().for_each(|outline| function::define(&mut unit, outline));
    Ok(unit)
}

impl Unit<'_> {
    fn read(&mut self, Instruction { op, mut operands, .. }: Instruction) -> Result<()> {
        match op {
            Op::Nop | Op::Line | Op::NoLine => {}
            _ if Annotations::covers(op) => {}
            Op::Capability => {
                let capability = operands.enumerant(Capability::from_u32)?;
                let is_offered = self.environment.capabilities.contains(&(capability as u32));
                ensure!(is_offered, "the device does not have the capability {capability:?}");
            }
            Op::Extension => {
                let name = operands.string()?;
                ensure!(
                    self.environment.extensions.contains(&&*name),
                    "the device does not have the extension {name:?}"
                );
            }
            Op::ExtInstImport => {
                let (id, name) = (operands.word()?, operands.string()?);
                if name.starts_with(NON_SEMANTIC_SETS) {
                    return self.declare(id, Declared::NonSemanticInstructions);
                }
                let is_offered = self.environment.instruction_sets.contains(&&*name);
                ensure!(is_offered, "the device does not have the instruction set {name:?}");
                let is_standard = *name == *STANDARD_SET;
                self.declare(
                    id,
                    if is_standard { Declared::StandardInstructions } else { Declared::DebugInstructions },
                )?;
            }
            Op::MemoryModel => {
                let models =
                    (operands.enumerant(AddressingModel::from_u32)?, operands.enumerant(MemoryModel::from_u32)?);
                let wanted = (AddressingModel::Physical64, MemoryModel::OpenCL);
                ensure!(models == wanted, "the device has the models {wanted:?}, not {models:?}");
                self.has_memory_model = true;
            }
            Op::EntryPoint => self.entry_points.add(operands)?,
            Op::ExecutionMode | Op::ExecutionModeId => self.entry_points.add_mode(operands)?,
            Op::ExtInst => self.debug_information(operands)?,
            Op::Variable => self.variable(operands)?,
            Op::Undef
            | Op::SizeOf
            | Op::Constant
            | Op::ConstantTrue
            | Op::ConstantFalse
            | Op::ConstantComposite
            | Op::ConstantSampler
            | Op::ConstantNull
            | Op::SpecConstant
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstantComposite
            | Op::SpecConstantOp => self.declare_constant(op, operands)?,
            _ => self.declare_type(op, operands)?,
        }
        Ok(())
    }

    fn debug_information(&mut self, mut operands: Operands) -> Result<()> {
        let (_ty, id, set) = (operands.word()?, operands.word()?, operands.word()?);
        match self.get(set)? {
            Declared::DebugInstructions => {}
            Declared::NonSemanticInstructions => return Ok(()),
            _ => bail!("this instruction must be in a function"),
        }
        if operands.word()? == spirv::OpenclDebuginfo100Op::DebugLocalVariable as u32 {
            let name = self.annotations.string(operands.word()?)?.clone();
            self.declare(id, Declared::DebugVariable(name))?;
        }
        Ok(())
    }

    fn variable(&mut self, mut operands: Operands) -> Result<()> {
        let (ty, id, _class) = (self.types.get(operands.word()?)?, operands.word()?, operands.word()?);
        let (target, decorations) = (self.types.target(&ty)?, self.annotations.of(id));
        if let Some(built_in) = decorations.built_in {
            return self.declare(id, Declared::BuiltIn(built_in, ty));
        }
        let value = operands.optional().map(|id| self.constant(id)).transpose()?;
        let value = value.unwrap_or(Constant { ty: target.clone(), contents: Contents::Undefined });
        target.accept(&value.ty)?;
        let space = ty.ir.space().expect("the type has a target");
        match space {
            Space::Constant => {}
            Space::Global => self.require("__opencl_c_program_scope_global_variables")?,
            Space::Local => {
                let is_valid = matches!(value.contents, Contents::Undefined | Contents::Zero);
                ensure!(is_valid, "the first value of a Workgroup variable can only be null");
            }
            Space::Private | Space::Generic => bail!("a variable of this storage class cannot be outside a function"),
        }
        let is_imported = matches!(decorations.linkage, Some((_, LinkageType::Import)));
        let Layout { size, alignment } = match target.kind {
            // The unit that defines it knows its size.
            Kind::Incomplete if is_imported => Layout { size: 1, alignment: 1 },
            _ => self.placement(id, &target)?,
        };
        let (name, linkage) = self.symbol(id)?;
        let declared = ir::Global { linkage, ..ir::Global::declare(name, space, size, alignment) };
        let variable = self.module().globals.push(declared);
        if let (Space::Local, Contents::Zero) = (space, &value.contents) {
            self.zeroed.insert(variable);
        }
        if !is_imported {
            self.initialise(variable, &value)?;
        }
        self.declare(id, Declared::Constant(Constant { ty, contents: Contents::Address(variable, 0) }))
    }
}
