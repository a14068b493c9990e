//! Constants, and the bytes that they stand for in memory.

use std::rc::Rc;

use ferrocl_ir::{self as ir, GlobalId, Relocation, Space};
use spirv::{Op, SamplerAddressingMode, SamplerFilterMode};

use crate::binary::{Id, Operands};
use crate::error::{Result, bail, ensure};
use crate::types::{Kind, Type};
use crate::unit::{Declared, Unit};

#[derive(Clone)]
pub struct Constant {
    pub ty: Type,
    pub contents: Contents,
}

#[derive(Clone)]
pub enum Contents {
    Undefined,
    /// Of any type.
    Zero,
    Bits(u64),
    /// So many bytes past a variable.
    Address(GlobalId, i64),
    /// One of the right type for each member of a composite.
    Members(Rc<[Constant]>),
}

impl Constant {
    /// The bits of a scalar that is no address.
    pub fn bits(&self) -> Option<u64> {
        match self.contents {
            Contents::Undefined | Contents::Zero => Some(0),
            Contents::Bits(bits) => Some(bits),
            Contents::Address(..) | Contents::Members(_) => None,
        }
    }

    pub fn member(&self, index: u64) -> Result<Self> {
        let (ty, _) = self.ty.member(index)?;
        Ok(match &self.contents {
            Contents::Members(members) => members[index as usize].clone(),
            uniform => Self { ty, contents: uniform.clone() },
        })
    }
}

impl Unit<'_> {
    pub fn declare_constant(&mut self, op: Op, mut operands: Operands) -> Result<()> {
        let (ty, id) = (self.types.get(operands.word()?)?, operands.word()?);
        ty.layout()?;
        let given = match op {
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => self.specialised(id),
            _ => None,
        };
        let contents = match op {
            Op::Undef => Contents::Undefined,
            Op::ConstantNull => Contents::Zero,
            Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                ensure!(ty.ir == ir::Type::BOOL, "the type is not Boolean");
                let default = matches!(op, Op::ConstantTrue | Op::SpecConstantTrue);
                Contents::Bits(given.map_or(default, |bits| bits != 0).into())
            }
            Op::Constant | Op::SpecConstant => {
                ensure!(matches!(ty.kind, Kind::Scalar), "the type is not a number");
                Contents::Bits(given.unwrap_or(operands.literal(ty.ir.scalar)?) & ty.ir.scalar.ones())
            }
            Op::ConstantComposite | Op::SpecConstantComposite => self.composite(&ty, operands.rest())?,
            Op::ConstantSampler => {
                ensure!(matches!(ty.kind, Kind::Sampler), "the type is not a sampler");
                Contents::Bits(sampler(operands)?)
            }
            Op::SizeOf => {
                ensure!(ty.ir == ir::Type::I32, "the type is not a 32-bit integer");
                let size = self.types.target(&self.constant(operands.word()?)?.ty)?.size()?;
                Contents::Bits(size & ty.ir.scalar.ones())
            }
            _ => self.fold(&ty, id, operands)?,
        };
        self.declare(id, Declared::Constant(Constant { ty, contents }))
    }

    fn specialised(&self, id: Id) -> Option<u64> {
        self.input.specialisation.get(&self.annotations.of(id).specialisation?).copied()
    }

    fn composite(&self, ty: &Type, ids: &[Id]) -> Result<Contents> {
        let count = ty.member_count()?;
        ensure!(ids.len() as u64 == count, "the type has {count} members, not {}", ids.len());
        let member = |(index, &id)| {
            let member = self.constant(id)?;
            ty.member(index)?.0.accept(&member.ty).map(|()| member)
        };
        let members: Rc<[_]> = (0..).zip(ids).map(member).collect::<Result<_>>()?;
        let is_undefined = members.iter().all(|member| matches!(member.contents, Contents::Undefined));
        Ok(if is_undefined { Contents::Undefined } else { Contents::Members(members) })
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
}

/// The sum of the `CLK_` constants that say the same in OpenCL C.
fn sampler(mut operands: Operands) -> Result<u64> {
    let addressing = 2 * operands.enumerant(SamplerAddressingMode::from_u32)? as u64;
    let normalized = u64::from(operands.word()? != 0);
    let filter = match operands.enumerant(SamplerFilterMode::from_u32)? {
        SamplerFilterMode::Nearest => 0x10,
        SamplerFilterMode::Linear => 0x20,
    };
    Ok(addressing | normalized | filter)
}
