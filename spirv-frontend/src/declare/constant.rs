//! The instructions that declare constants.

use std::rc::Rc;

use ferrocl_ir as ir;
use spirv::{Op, SamplerAddressingMode, SamplerFilterMode};

use crate::binary::{Id, Operands};
use crate::constant::{Constant, Contents};
use crate::error::{Result, ensure};
use crate::types::{Kind, Type};
use crate::unit::{Declared, Unit};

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
