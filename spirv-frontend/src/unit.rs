//! One module under translation, and what it declares outside its functions.

use std::rc::Rc;

use ferrocl_clc::foreign::{Builtins, Limit};
use ferrocl_ir::{self as ir, GlobalId, Linkage, Space, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{AddressingModel, BuiltIn, Capability, LinkageType, MemoryModel, Op};

use crate::Input;
use crate::annotations::{Annotations, Number};
use crate::binary::{Id, Instruction, Operands};
use crate::constant::{Constant, Contents};
use crate::environment::{Environment, STANDARD_SET};
use crate::error::{Budget, Result, bail, bound, ensure, error};
use crate::function::{self, Outline, Signature};
use crate::kernel::EntryPoints;
use crate::types::{Kind, Layout, Type, Types};

#[derive(Clone)]
pub enum Declared {
    /// A variable is one too: its address.
    Constant(Constant),
    /// With the type of its address.
    BuiltIn(BuiltIn, Type),
    Function(Rc<Signature>),
    StandardInstructions,
    DebugInstructions,
    /// A variable of the source, by its name.
    DebugVariable(Rc<str>),
}

pub struct Unit<'m> {
    pub input: &'m Input<'m>,
    pub annotations: Annotations,
    pub types: Types,
    pub builtins: Builtins<'m>,
    pub entry_points: EntryPoints,
    /// Of the bytes that are made from constants and names.
    pub data: Budget,
    /// Of the members of constants that are looked at.
    pub visits: Budget,
    pub instructions: Budget,
    environment: Environment,
    has_memory_model: bool,
    declared: FxHashMap<Id, Declared>,
    /// The ids of all results but types and labels, inside functions or not.
    defined: FxHashSet<Id>,
    /// The names that other modules can see.
    symbols: FxHashSet<Rc<str>>,
    /// Each file's index among the module's, by the string that names it.
    files: FxHashMap<Id, u32>,
    /// The memory of each array and structure that a function uses as a constant.
    tables: FxHashMap<Id, GlobalId>,
}

pub fn translate(input: &Input) -> Result<ir::Module> {
    let mut unit = Unit {
        input,
        annotations: Annotations::read(input.binary)?,
        types: Types::default(),
        builtins: Builtins::new(input.options, input.device),
        entry_points: EntryPoints::default(),
        data: Budget::new(Limit::CONSTANT_DATA),
        visits: Budget::new(Limit::CONSTANT_DATA),
        instructions: Budget::new(Limit::INSTRUCTIONS),
        environment: Environment::of(input.device),
        has_memory_model: false,
        declared: FxHashMap::default(),
        defined: FxHashSet::default(),
        symbols: FxHashSet::default(),
        files: FxHashMap::default(),
        tables: FxHashMap::default(),
    };
    unit.module().files.push(ferrocl_clc::MAIN_FILE.into());
    let (mut instructions, mut outlines) = (input.binary.instructions(), Vec::new());
    while let Some(instruction) = instructions.next() {
        match instruction.op {
            Op::Function => Outline::read(&mut unit, instruction, &mut instructions).map(|it| outlines.push(it)),
            _ => unit.read(instruction),
        }
        .map_err(|cause| instruction.blame(cause))?;
    }
    ensure!(unit.has_memory_model, "the module has no OpMemoryModel");
    outlines.into_iter().try_for_each(|outline| function::define(&mut unit, outline))?;
    unit.describe_kernels()?;
    Ok(std::mem::take(unit.module()))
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
        ensure!(matches!(self.get(set)?, Declared::DebugInstructions), "this instruction must be in a function");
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
                ensure!(matches!(value.contents, Contents::Undefined), "a Workgroup variable has no first value");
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
        if !is_imported {
            self.initialise(variable, &value)?;
        }
        self.declare(id, Declared::Constant(Constant { ty, contents: Contents::Address(variable, 0) }))
    }

    /// The room that a variable of this type needs.
    pub fn placement(&self, variable: Id, ty: &Type) -> Result<Layout> {
        let Layout { size, alignment } = ty.layout()?;
        let asked = self.annotations.of(variable).alignment.map_or(Ok(1), |number| self.number(number))?;
        ensure!(asked.is_power_of_two(), "the alignment {asked} is no power of two");
        bound(Limit::ALIGNMENT, asked)?;
        Ok(Layout { size: size.max(1), alignment: alignment.max(asked as u32) })
    }

    /// The name and the linkage of a function or a variable.
    pub fn symbol(&mut self, id: Id) -> Result<(String, Linkage)> {
        let Some((name, linkage)) = self.annotations.of(id).linkage else {
            return Ok((self.annotations.name(id).map_or_else(|| format!("%{id}"), str::to_owned), Linkage::Internal));
        };
        ensure!(self.claim_symbol(&name), "the name {name:?} is taken twice");
        Ok((name.to_string(), if linkage == LinkageType::LinkOnceODR { Linkage::Weak } else { Linkage::External }))
    }

    /// Says whether the name was free.
    pub fn claim_symbol(&mut self, name: &Rc<str>) -> bool {
        self.symbols.insert(name.clone())
    }

    pub fn module(&mut self) -> &mut ir::Module {
        self.builtins.module()
    }

    pub fn require(&self, feature: &str) -> Result<()> {
        ensure!(self.input.device.has(feature), "this needs '{feature}', which the device does not have");
        Ok(())
    }

    pub fn declare(&mut self, id: Id, declared: Declared) -> Result<()> {
        self.declared.insert(id, declared);
        self.claim_id(id)
    }

    /// An id has one definition in the whole module, so what annotates it is copied only once.
    pub fn claim_id(&mut self, id: Id) -> Result<()> {
        ensure!(self.defined.insert(id), "%{id} is defined twice");
        Ok(())
    }

    pub fn get(&self, id: Id) -> Result<Declared> {
        self.declared.get(&id).cloned().ok_or_else(|| error!("%{id} is not defined, or is not what is needed here"))
    }

    pub fn built_in(&self, id: Id) -> Option<BuiltIn> {
        if let Declared::BuiltIn(built_in, _) = self.declared.get(&id)? { Some(*built_in) } else { None }
    }

    pub fn constant(&self, id: Id) -> Result<Constant> {
        let Declared::Constant(constant) = self.get(id)? else { bail!("%{id} is not a constant") };
        Ok(constant)
    }

    pub fn integer(&self, id: Id) -> Result<u64> {
        let constant = self.constant(id)?;
        let is_integer = constant.ty.ir.scalar.is_int() && !constant.ty.ir.is_vector();
        constant.bits().filter(|_| is_integer).ok_or_else(|| error!("%{id} is not a constant integer"))
    }

    pub fn number(&self, number: Number) -> Result<u64> {
        match number {
            Number::Literal(literal) => Ok(literal.into()),
            Number::Constant(id) => self.integer(id),
        }
    }

    /// Constant memory that holds an array or a structure.
    pub fn table(&mut self, id: Id, constant: &Constant) -> Result<GlobalId> {
        if let Some(&table) = self.tables.get(&id) {
            return Ok(table);
        }
        let Layout { size, alignment } = constant.ty.layout()?;
        let table = self.module().globals.push(ir::Global::declare(format!("%{id}"), Space::Constant, size, alignment));
        self.tables.insert(id, table);
        self.initialise(table, constant).map(|()| table)
    }

    /// The place that an `OpLine` gives.
    pub fn span(&mut self, mut operands: Operands) -> Result<Span> {
        let string = operands.word()?;
        let (name, files) = (self.annotations.string(string)?, &mut self.builtins.module().files);
        let file = *self.files.entry(string).or_insert_with(|| {
            // Only a unit's first file has that name.
            if **name == *files[0] {
                return 0;
            }
            files.push(name.to_string());
            files.len() as u32 - 1
        });
        Ok(Span { file, line: operands.word()?, column: operands.word()? })
    }
}
