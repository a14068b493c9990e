//! Types, laid out and represented as in OpenCL C, so that units of the two languages link.

use std::rc::Rc;

use ferrocl_clc::foreign::Limit;
use ferrocl_ir::{self as ir, Access, ImageKind, Scalar, Space};
use rustc_hash::FxHashMap;
use spirv::{AccessQualifier, Dim, Op, StorageClass};

use crate::binary::{Id, Operands};
use crate::error::{Result, bail, bound, ensure, error};
use crate::unit::Unit;

pub type Type = Rc<TypeData>;

pub struct TypeData {
    pub id: Id,
    pub kind: Kind,
    /// That of a value, or `VOID` if there are none. An array or a structure is represented by its address.
    pub ir: ir::Type,
    layout: Option<Layout>,
    depth: usize,
    /// Whether it is or holds a packed structure.
    pub has_packing: bool,
}

pub enum Kind {
    /// `void`, and a structure without a body.
    Incomplete,
    /// A Boolean, an integer or a float.
    Scalar,
    Vector(Type),
    /// Its target may be declared later, so only [`Types::target`] knows that.
    Pointer,
    Array(Type, u64),
    /// Each member with its offset.
    Structure(Vec<(Type, u64)>),
    Function {
        result: Type,
        parameters: Vec<Type>,
    },
    Image(ImageKind, Access),
    Sampler,
    SampledImage,
    Event,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub size: u64,
    pub alignment: u32,
}

/// What memory holds for a value: a Boolean takes a byte.
pub fn stored(ty: ir::Type) -> ir::Type {
    if ty.scalar == Scalar::Bool { ty.with_scalar(Scalar::I8) } else { ty }
}

impl TypeData {
    fn plain(id: Id, kind: Kind, ir: ir::Type) -> Self {
        let size = (ir != ir::Type::VOID).then(|| stored(ir).bytes().next_power_of_two());
        let layout = size.map(|size| Layout { size: size.into(), alignment: size });
        Self { id, kind, ir, layout, depth: 0, has_packing: false }
    }

    fn array(id: Id, element: Type, length: u64) -> Result<Self> {
        let Layout { size, alignment } = element.layout()?;
        bound(Limit::OBJECT_SIZE, size.max(1).saturating_mul(length))?;
        let (depth, has_packing) = (element.depth + 1, element.has_packing);
        let (ir, layout) = (ir::Type::pointer(Space::Private), Some(Layout { size: size * length, alignment }));
        Ok(Self { id, kind: Kind::Array(element, length), ir, layout, depth, has_packing })
    }

    fn structure(id: Id, types: Vec<Type>, is_packed: bool) -> Result<Self> {
        let depth = types.iter().map(|member| member.depth).max().unwrap_or(0) + 1;
        let has_packing = is_packed || types.iter().any(|member| member.has_packing);
        let (mut members, mut size, mut alignment) = (Vec::new(), 0u64, 1);
        for member in types {
            let layout = member.layout()?;
            let own_alignment = if is_packed { 1 } else { layout.alignment };
            let offset = size.next_multiple_of(own_alignment.into());
            (size, alignment) = (offset + layout.size, alignment.max(own_alignment));
            bound(Limit::OBJECT_SIZE, size)?;
            members.push((member, offset));
        }
        let layout = Some(Layout { size: size.next_multiple_of(alignment.into()), alignment });
        Ok(Self {
            id,
            kind: Kind::Structure(members),
            ir: ir::Type::pointer(Space::Private),
            layout,
            depth,
            has_packing,
        })
    }

    pub fn layout(&self) -> Result<Layout> {
        self.layout.ok_or_else(|| error!("the type %{} has no size", self.id))
    }

    pub fn size(&self) -> Result<u64> {
        Ok(self.layout()?.size)
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Structure(_))
    }

    /// Whether its values are addresses, though it is no pointer.
    pub fn is_indirect(&self) -> bool {
        self.is_aggregate() || matches!(self.kind, Kind::Image(..))
    }

    pub fn is_number(&self) -> bool {
        matches!(self.kind, Kind::Scalar | Kind::Vector(_))
    }

    /// Fails unless a value of the other type can stand for one of this.
    pub fn accept(&self, other: &Self) -> Result<()> {
        let is_alike = match (&self.kind, &other.kind) {
            (Kind::Image(kind, access), Kind::Image(other_kind, other_access)) => {
                (kind, access) == (other_kind, other_access)
            }
            _ => self.ir == other.ir && !self.is_indirect() && !other.is_indirect(),
        };
        ensure!(self.id == other.id || is_alike, "an operand has the type %{}, not %{}", other.id, self.id);
        Ok(())
    }

    pub fn member_count(&self) -> Result<u64> {
        Ok(match &self.kind {
            Kind::Vector(_) => self.ir.lanes.into(),
            Kind::Array(_, length) => *length,
            Kind::Structure(members) => members.len() as u64,
            _ => bail!("the type %{} is not a composite", self.id),
        })
    }

    /// The type and the offset of a component, an element or a member.
    pub fn member(&self, index: u64) -> Result<(Type, u64)> {
        ensure!(index < self.member_count()?, "the type %{} has no member {index}", self.id);
        match &self.kind {
            Kind::Vector(element) | Kind::Array(element, _) => Ok((element.clone(), index * element.size()?)),
            Kind::Structure(members) => Ok(members[index as usize].clone()),
            _ => unreachable!("only composites have members"),
        }
    }
}

#[derive(Default)]
pub struct Types {
    types: FxHashMap<Id, Type>,
    targets: FxHashMap<Id, Type>,
}

impl Types {
    pub fn get(&self, id: Id) -> Result<Type> {
        self.types.get(&id).cloned().ok_or_else(|| error!("%{id} is not a type"))
    }

    pub fn target(&self, pointer: &TypeData) -> Result<Type> {
        self.targets.get(&pointer.id).cloned().ok_or_else(|| error!("the type %{} is not a pointer", pointer.id))
    }

    fn list(&self, ids: &[Id]) -> Result<Vec<Type>> {
        ids.iter().map(|&id| self.get(id)).collect()
    }
}

impl Unit<'_> {
    pub fn declare_type(&mut self, op: Op, mut operands: Operands) -> Result<()> {
        let id = operands.word()?;
        let plain = |kind, ir| TypeData::plain(id, kind, ir);
        let ty = match op {
            Op::TypeVoid | Op::TypeOpaque => plain(Kind::Incomplete, ir::Type::VOID),
            Op::TypeBool => plain(Kind::Scalar, ir::Type::BOOL),
            Op::TypeInt => {
                let bits = operands.word()?;
                plain(Kind::Scalar, Scalar::int(bits).ok_or_else(|| error!("no integer has {bits} bits"))?.into())
            }
            Op::TypeFloat => plain(Kind::Scalar, self.float_type(operands)?),
            Op::TypeVector => {
                let (element, lanes) = (self.types.get(operands.word()?)?, operands.word()?);
                ensure!(matches!(element.kind, Kind::Scalar), "a vector's components must be scalars");
                ensure!([2, 3, 4, 8, 16].contains(&lanes), "no vector has {lanes} components");
                let ir = element.ir.with_lanes(lanes as u16);
                plain(Kind::Vector(element), ir)
            }
            Op::TypeForwardPointer => plain(Kind::Pointer, pointer_type(&mut operands)?),
            Op::TypePointer => {
                let (ir, target) = (pointer_type(&mut operands)?, self.types.get(operands.word()?)?);
                ensure!(self.types.targets.insert(id, target).is_none(), "%{id} is defined twice");
                if let Some(forward) = self.types.types.get(&id) {
                    ensure!(matches!(forward.kind, Kind::Pointer) && forward.ir == ir, "%{id} is defined twice");
                    return Ok(());
                }
                plain(Kind::Pointer, ir)
            }
            Op::TypeArray => TypeData::array(id, self.types.get(operands.word()?)?, self.integer(operands.word()?)?)?,
            Op::TypeStruct => {
                TypeData::structure(id, self.types.list(operands.rest())?, self.annotations.of(id).is_packed)?
            }
            Op::TypeFunction => {
                let (result, parameters) = (self.types.get(operands.word()?)?, self.types.list(operands.rest())?);
                parameters.iter().try_for_each(|parameter| parameter.layout().map(drop))?;
                ensure!(result.layout.is_some() || matches!(result.kind, Kind::Incomplete), "no function returns that");
                plain(Kind::Function { result, parameters }, ir::Type::VOID)
            }
            Op::TypeImage => plain(self.image_type(operands)?, ir::Type::pointer(Space::Constant)),
            Op::TypeSampler => plain(Kind::Sampler, ir::Type::I32),
            Op::TypeSampledImage => plain(Kind::SampledImage, ir::Type::VOID),
            Op::TypeEvent => plain(Kind::Event, ir::Type::I64),
            _ => bail!("the device does not support this instruction outside a function"),
        };
        bound(Limit::NESTING, ty.depth)?;
        ensure!(self.types.types.insert(id, ty.into()).is_none(), "%{id} is defined twice");
        Ok(())
    }

    fn float_type(&self, mut operands: Operands) -> Result<ir::Type> {
        let bits = operands.word()?;
        ensure!(operands.is_empty(), "the device has only the floats of IEEE 754");
        match bits {
            16 => Ok(ir::Type::F16),
            32 => Ok(ir::Type::F32),
            64 => self.require("cl_khr_fp64").map(|()| ir::Type::F64),
            _ => bail!("no float has {bits} bits"),
        }
    }

    fn image_type(&self, mut operands: Operands) -> Result<Kind> {
        self.require("__opencl_c_images")?;
        let (_sampled_type, dimensions) = (operands.word()?, operands.enumerant(Dim::from_u32)?);
        let [depth, arrayed, multisampled] = [operands.word()?, operands.word()?, operands.word()?];
        let (_sampled, _format) = (operands.word()?, operands.word()?);
        ensure!(depth != 1 && multisampled == 0, "the device has no depth or multisampled images");
        let kind = match (dimensions, arrayed != 0) {
            (Dim::Dim1D, false) => ImageKind::Image1d,
            (Dim::Dim1D, true) => ImageKind::Image1dArray,
            (Dim::DimBuffer, false) => ImageKind::Image1dBuffer,
            (Dim::Dim2D, false) => ImageKind::Image2d,
            (Dim::Dim2D, true) => ImageKind::Image2dArray,
            (Dim::Dim3D, false) => ImageKind::Image3d,
            _ => bail!("OpenCL has no such images"),
        };
        let access = match operands.enumerant(AccessQualifier::from_u32)? {
            AccessQualifier::ReadOnly => Access::ReadOnly,
            AccessQualifier::WriteOnly => Access::WriteOnly,
            AccessQualifier::ReadWrite => self.require("__opencl_c_read_write_images").map(|()| Access::ReadWrite)?,
        };
        if kind == ImageKind::Image3d && access != Access::ReadOnly {
            self.require("cl_khr_3d_image_writes")?;
        }
        Ok(Kind::Image(kind, access))
    }
}

fn pointer_type(operands: &mut Operands) -> Result<ir::Type> {
    Ok(ir::Type::pointer(match operands.enumerant(StorageClass::from_u32)? {
        // A pointer to a built-in variable points to a private copy.
        StorageClass::Function | StorageClass::Input => Space::Private,
        StorageClass::CrossWorkgroup => Space::Global,
        StorageClass::UniformConstant => Space::Constant,
        StorageClass::Workgroup => Space::Local,
        StorageClass::Generic => Space::Generic,
        other => bail!("OpenCL has no storage class {other:?}"),
    }))
}
