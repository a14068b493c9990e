//! Names, strings and decorations. A decoration that only grants a freedom, such as `NoSignedWrap`, is passed over.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, FPRoundingMode, FunctionParameterAttribute, LinkageType, Op};

use crate::binary::{Binary, Id, Instruction, Operands};
use crate::error::{Result, error};

/// The linkage type that `llvm-spirv` gives its own helpers. The specification has no such number.
const INTERNAL: u32 = 0x7fff_fffe;

/// A number that is given in place, or by a constant that comes later.
#[derive(Clone, Copy)]
pub enum Number {
    Literal(u32),
    Constant(Id),
}

#[derive(Clone, Default)]
pub struct Decorations {
    pub alignment: Option<Number>,
    pub built_in: Option<BuiltIn>,
    pub linkage: Option<(Rc<str>, LinkageType)>,
    pub rounding: Option<FPRoundingMode>,
    pub specialisation: Option<u32>,
    pub is_by_value: bool,
    pub is_packed: bool,
    pub is_read_only: bool,
    pub is_restrict: bool,
    pub is_saturated: bool,
    pub is_volatile: bool,
}

impl Decorations {
    fn add(&mut self, mut operands: Operands) -> Result<()> {
        match operands.enumerant(Decoration::from_u32)? {
            Decoration::Alignment => self.alignment = Some(Number::Literal(operands.word()?)),
            Decoration::AlignmentId => self.alignment = Some(Number::Constant(operands.word()?)),
            Decoration::BuiltIn => self.built_in = Some(operands.enumerant(BuiltIn::from_u32)?),
            Decoration::CPacked => self.is_packed = true,
            Decoration::FPRoundingMode => self.rounding = Some(operands.enumerant(FPRoundingMode::from_u32)?),
            Decoration::FuncParamAttr => match operands.enumerant(FunctionParameterAttribute::from_u32)? {
                FunctionParameterAttribute::ByVal => self.is_by_value = true,
                FunctionParameterAttribute::NoAlias => self.is_restrict = true,
                FunctionParameterAttribute::NoWrite => self.is_read_only = true,
                _ => {}
            },
            Decoration::LinkageAttributes => {
                let name = operands.string()?;
                let decode = |word| if word == INTERNAL { Some(None) } else { LinkageType::from_u32(word).map(Some) };
                self.linkage = operands.enumerant(decode)?.map(|linkage| (name, linkage));
            }
            Decoration::Restrict => self.is_restrict = true,
            Decoration::SaturatedConversion => self.is_saturated = true,
            Decoration::SpecId => self.specialisation = Some(operands.word()?),
            Decoration::Volatile => self.is_volatile = true,
            _ => {}
        }
        Ok(())
    }

    fn with(self, group: &Self) -> Self {
        Self {
            alignment: self.alignment.or(group.alignment),
            built_in: self.built_in.or(group.built_in),
            linkage: self.linkage.or_else(|| group.linkage.clone()),
            rounding: self.rounding.or(group.rounding),
            specialisation: self.specialisation.or(group.specialisation),
            is_by_value: self.is_by_value || group.is_by_value,
            is_packed: self.is_packed || group.is_packed,
            is_read_only: self.is_read_only || group.is_read_only,
            is_restrict: self.is_restrict || group.is_restrict,
            is_saturated: self.is_saturated || group.is_saturated,
            is_volatile: self.is_volatile || group.is_volatile,
        }
    }
}

#[derive(Default)]
pub struct Annotations {
    decorations: FxHashMap<Id, Decorations>,
    names: FxHashMap<Id, Rc<str>>,
    strings: FxHashMap<Id, Rc<str>>,
}

impl Annotations {
    pub fn read(binary: &Binary) -> Result<Self> {
        let mut annotations = Self::default();
        for instruction in binary.instructions().take_while(|instruction| instruction.op != Op::Function) {
            annotations.add(instruction).map_err(|cause| instruction.blame(cause))?;
        }
        Ok(annotations)
    }

    /// Whether nothing but [`Self::read`] has a use for the instruction.
    pub fn covers(op: Op) -> bool {
        use Op::*;
        matches!(op, Name | MemberName | String | Source | SourceContinued | SourceExtension | ModuleProcessed)
            || matches!(op, Decorate | DecorateId | DecorateString | DecorationGroup | GroupDecorate)
            || matches!(op, MemberDecorate | MemberDecorateString | GroupMemberDecorate)
            || matches!(op, AliasDomainDeclINTEL | AliasScopeDeclINTEL | AliasScopeListDeclINTEL)
    }

    fn add(&mut self, Instruction { op, mut operands, .. }: Instruction) -> Result<()> {
        match op {
            Op::Name => drop(self.names.insert(operands.word()?, operands.string()?)),
            Op::String => drop(self.strings.insert(operands.word()?, operands.string()?)),
            Op::Decorate | Op::DecorateId => self.decorations.entry(operands.word()?).or_default().add(operands)?,
            Op::GroupDecorate => {
                let group = self.of(operands.word()?);
                for &target in operands.rest() {
                    self.decorations.insert(target, self.of(target).with(&group));
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn of(&self, id: Id) -> Decorations {
        self.decorations.get(&id).cloned().unwrap_or_default()
    }

    pub fn name(&self, id: Id) -> Option<&str> {
        self.names.get(&id).map(|name| &**name).filter(|name| !name.is_empty())
    }

    pub fn string(&self, id: Id) -> Result<&Rc<str>> {
        self.strings.get(&id).ok_or_else(|| error!("%{id} is not a string"))
    }

    pub fn strings(&self) -> impl Iterator<Item = &str> {
        self.strings.values().map(|string| &**string)
    }
}
