//! The instructions that declare types.

use ferrocl_builtins::Limit;
use ferrocl_builtins::types::Handle;
use ferrocl_ir::{self as ir, Access, ImageKind, Scalar, Space};
use spirv::{AccessQualifier, Dim, Op, StorageClass};

use crate::binary::Operands;
use crate::error::{Result, bail, bound, ensure, error};
use crate::types::{Kind, TypeData};
use crate::unit::Unit;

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
            Op::TypePipe => plain(self.pipe_type(operands)?, ir::Type::pointer(Space::Global)),
            Op::TypeQueue => plain(Kind::Handle(Handle::Queue), ir::Type::I64),
            Op::TypeDeviceEvent => plain(Kind::Handle(Handle::DeviceEvent), ir::Type::I64),
            Op::TypeReserveId => plain(Kind::Handle(Handle::Reservation), ir::Type::I64),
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

    fn pipe_type(&self, mut operands: Operands) -> Result<Kind> {
        self.require("__opencl_c_pipes")?;
        match operands.enumerant(AccessQualifier::from_u32)? {
            AccessQualifier::ReadOnly => Ok(Kind::Pipe(Access::ReadOnly)),
            AccessQualifier::WriteOnly => Ok(Kind::Pipe(Access::WriteOnly)),
            AccessQualifier::ReadWrite => bail!("a pipe cannot be ReadWrite"),
        }
    }

    fn image_type(&self, mut operands: Operands) -> Result<Kind> {
        self.require("__opencl_c_images")?;
        let (_sampled_type, dimensions) = (operands.word()?, operands.enumerant(Dim::from_u32)?);
        let [depth, arrayed, multisampled] = [operands.word()?, operands.word()?, operands.word()?];
        let (_sampled, _format) = (operands.word()?, operands.word()?);
        ensure!(multisampled == 0, "the device has no multisampled images");
        let kind = match (dimensions, arrayed != 0) {
            (Dim::Dim1D, false) => ImageKind::Image1d,
            (Dim::Dim1D, true) => ImageKind::Image1dArray,
            (Dim::DimBuffer, false) => ImageKind::Image1dBuffer,
            (Dim::Dim2D, false) => ImageKind::Image2d,
            (Dim::Dim2D, true) => ImageKind::Image2dArray,
            (Dim::Dim3D, false) => ImageKind::Image3d,
            _ => bail!("OpenCL has no such images"),
        };
        let kind = match depth {
            1 => {
                self.require("cl_khr_depth_images")?;
                kind.of_depths().ok_or_else(|| error!("only 2D images and their arrays hold depths"))?
            }
            _ => kind,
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
