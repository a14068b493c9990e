//! One module under translation, and what it declares outside its functions.

use std::collections::BTreeMap;
use std::rc::Rc;

use ferrocl_builtins::{Builtins, Device, Limit};
use ferrocl_ir::{self as ir, FunctionId, GlobalId, Linkage, Relocation, Space, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, LinkageType};

use crate::annotations::{Annotations, Number};
use crate::binary::{Binary, Id, Operands};
use crate::constant::{Constant, Contents};
use crate::entry_points::EntryPoints;
use crate::environment::Environment;
use crate::error::{Budget, Result, bail, bound, ensure, error};
use crate::faults::Faults;
use crate::types::{Layout, Type, Types};

/// The bits of specialisation constants, by their `SpecId`.
pub type Specialisation = BTreeMap<u32, u64>;

pub struct Input<'a> {
    pub binary: &'a Binary,
    pub specialisation: &'a Specialisation,
    /// Whether the build has `-cl-fast-relaxed-math`.
    pub relaxed_math: bool,
    pub device: &'a Device<'a>,
    /// Whether no other unit will be linked with this one.
    pub is_whole_program: bool,
}

pub struct Signature {
    pub function: FunctionId,
    /// An array or a structure is returned through a first parameter, as in OpenCL C.
    pub result: Type,
    pub parameters: Vec<(Id, Type)>,
}

#[derive(Clone)]
pub enum Declared {
    /// A variable is one too: its address.
    Constant(Constant),
    /// With the type of its address.
    BuiltIn(BuiltIn, Type),
    Function(Rc<Signature>),
    StandardInstructions,
    DebugInstructions,
    NonSemanticInstructions,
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
    pub environment: Environment,
    pub has_memory_model: bool,
    /// The `Workgroup` variables that start as zeros.
    pub zeroed: FxHashSet<GlobalId>,
    /// The imported functions that are no built-ins.
    pub imports: FxHashSet<FunctionId>,
    pub faults: Faults,
    /// The number of the kernel that each function is enqueued as, with so many captured bytes.
    pub blocks: FxHashMap<(Id, u32), u64>,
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

impl<'m> Unit<'m> {
    pub fn new(input: &'m Input<'m>) -> Result<Self> {
        let mut unit = Self {
            input,
            annotations: Annotations::read(input.binary)?,
            types: Types::default(),
            builtins: Builtins::new(input.device, input.relaxed_math),
            entry_points: EntryPoints::default(),
            data: Budget::new(Limit::CONSTANT_DATA),
            visits: Budget::new(Limit::CONSTANT_DATA),
            instructions: Budget::new(Limit::INSTRUCTIONS),
            environment: Environment::of(input.device),
            has_memory_model: false,
            zeroed: FxHashSet::default(),
            imports: FxHashSet::default(),
            faults: Faults::default(),
            blocks: FxHashMap::default(),
            declared: FxHashMap::default(),
            defined: FxHashSet::default(),
            symbols: FxHashSet::default(),
            files: FxHashMap::default(),
            tables: FxHashMap::default(),
        };
        unit.module().files.push(ir::MAIN_FILE.into());
        Ok(unit)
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

    /// Gives a variable its first value.
    pub fn initialise(&mut self, variable: GlobalId, value: &Constant) -> Result<()> {
        let (mut data, mut relocations) = (Vec::new(), Vec::new());
        self.write(value, 0, &mut data, &mut relocations)?;
        let global = &mut self.module().globals[variable];
        (global.data, global.relocations) = (Some(data), relocations);
        Ok(())
    }

    fn write(
        &mut self,
        constant: &Constant,
        offset: u64,
        data: &mut Vec<u8>,
        relocations: &mut Vec<Relocation>,
    ) -> Result<()> {
        match constant.contents {
            Contents::Undefined | Contents::Zero | Contents::Bits(0) => {}
            Contents::Bits(bits) => {
                let size = constant.ty.size()?;
                self.data.spend(offset - data.len() as u64 + size)?;
                data.resize(offset as usize, 0);
                data.extend_from_slice(&bits.to_le_bytes()[..size as usize]);
            }
            Contents::Address(target, addend) => {
                if self.module().globals[target].space == Space::Local {
                    bail!("the address of a Workgroup variable cannot be a variable's first value");
                }
                self.data.spend(8)?;
                relocations.push(Relocation { offset, target, addend });
            }
            Contents::Members(ref members) => {
                // Constants share their members, so a few can stand for very many that take no space.
                self.visits.spend(members.len() as u64)?;
                for (index, member) in (0..).zip(members.iter()) {
                    self.write(member, offset + constant.ty.member(index)?.1, data, relocations)?;
                }
            }
        }
        Ok(())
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
