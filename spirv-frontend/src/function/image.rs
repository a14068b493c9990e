//! Image reads, writes and queries. Images have one level, so the optional image operands decide nothing.

use ferrocl_builtins::{Meaning, Sign};
use ferrocl_ir::{self as ir, Access, BinaryOp, ImageKind, Scalar, Value};

use super::{Body, Operand, Target};
use crate::error::{Result, bail, error};
use crate::types::Kind;

/// The letter that ends the name of a read or a write. An image's format decides how integers are extended.
fn letter(color: ir::Type) -> char {
    match color.scalar {
        Scalar::F32 => 'f',
        Scalar::F16 => 'h',
        _ => 'i',
    }
}

/// SPIR-V samples buffer and read-write images too, which OpenCL C does only for their read-only likes.
fn for_sampling((image, meaning): (Value, Meaning)) -> (Value, Meaning) {
    let Meaning::Image(kind, Access::ReadOnly | Access::ReadWrite) = meaning else { return (image, meaning) };
    let kind = if kind == ImageKind::Image1dBuffer { ImageKind::Image1d } else { kind };
    (image, Meaning::Image(kind, Access::ReadOnly))
}

impl Body<'_, '_> {
    pub(super) fn sampled_image(&mut self, target: &Target) -> Result<Value> {
        let pair = [self.operand()?, self.operand()?];
        self.sampled_images.insert(target.id, pair);
        Ok(self.nothing())
    }

    fn image_and_sampler(&mut self) -> Result<[Operand; 2]> {
        let id = self.operands.word()?;
        self.sampled_images.get(&id).cloned().ok_or_else(|| error!("%{id} is not the result of OpSampledImage"))
    }

    pub(super) fn image_of_pair(&mut self, target: &Target) -> Result<Value> {
        let [image, _] = self.image_and_sampler()?;
        target.ty.accept(&image.ty).map(|()| image.value)
    }

    pub(super) fn copy_object(&mut self, target: &Target) -> Result<Value> {
        let Kind::SampledImage = target.ty.kind else { return self.value_of(&target.ty) };
        let pair = self.image_and_sampler()?;
        self.sampled_images.insert(target.id, pair);
        Ok(self.nothing())
    }

    /// OpenCL C has four coordinates where three are needed.
    fn coordinates(&mut self) -> Result<(Value, Meaning)> {
        let mut at = self.value()?;
        if self.builder.ty(at).lanes == 3 {
            at = self.builder.shuffle(at, at, &[0, 1, 2, 2]);
        }
        Ok((at, Meaning::Number(Sign::Signed)))
    }

    pub(super) fn sample(&mut self, target: &Target) -> Result<Value> {
        let [image, sampler] = self.image_and_sampler()?.map(|operand| self.pass(&operand, Sign::Signed));
        let arguments = [for_sampling(image?), sampler?, self.coordinates()?];
        self.read_texel(target, &arguments)
    }

    /// An instruction may ask for a depth as the first of four components.
    fn read_texel(&mut self, target: &Target, arguments: &[(Value, Meaning)]) -> Result<Value> {
        let texel = self.builtin(&format!("read_image{}", letter(target.ty.ir)), arguments)?;
        let ty = self.builder.ty(texel);
        if ty.lanes > 1 || target.ty.ir.lanes == 1 {
            return Ok(texel);
        }
        let [zero, one] = [0.0, 1.0].map(|number| self.builder.float(ty, number));
        Ok(self.builder.build(&[texel, zero, zero, one]))
    }

    pub(super) fn read_image(&mut self, target: &Target) -> Result<Value> {
        /// `CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST`
        const NEAREST: i64 = 0x14;
        let (image, at) = (self.argument(Sign::Signed)?, self.coordinates()?);
        if !self.builder.ty(at.0).scalar.is_float() {
            return self.read_texel(target, &[image, at]);
        }
        // OpenCL C takes floats only with a sampler.
        let sampler = (self.builder.int(ir::Type::I32, NEAREST), Meaning::Sampler);
        self.read_texel(target, &[for_sampling(image), sampler, at])
    }

    pub(super) fn write_image(&mut self) -> Result<()> {
        let arguments = [self.argument(Sign::Signed)?, self.coordinates()?, self.argument(Sign::Signed)?];
        self.builtin(&format!("write_image{}", letter(self.builder.ty(arguments[2].0))), &arguments).map(drop)
    }

    pub(super) fn image_size(&mut self, target: &Target) -> Result<Value> {
        let image @ (_, Meaning::Image(kind, _)) = self.argument(Sign::Signed)? else {
            bail!("the operand is not an image");
        };
        let extents: &[&str] = match kind {
            ImageKind::Image1d | ImageKind::Image1dBuffer => &["width"],
            ImageKind::Image1dArray => &["width", "array_size"],
            ImageKind::Image2d | ImageKind::Image2dDepth => &["width", "height"],
            ImageKind::Image2dArray | ImageKind::Image2dArrayDepth => &["width", "height", "array_size"],
            ImageKind::Image3d => &["width", "height", "depth"],
        };
        let measure = |extent| {
            let size = self.builtin(&format!("get_image_{extent}"), &[image])?;
            Ok(self.builder.resize(size, target.ty.ir.scalar, false))
        };
        let sizes = extents.iter().map(measure).collect::<Result<Vec<_>>>()?;
        Ok(self.builder.build(&sizes))
    }

    pub(super) fn image_channel_order(&mut self, target: &Target) -> Result<Value> {
        const CLK_R: i64 = 0x10b0;
        self.image_enumerant(target, "get_image_channel_order", CLK_R)
    }

    pub(super) fn image_channel_type(&mut self, target: &Target) -> Result<Value> {
        const CLK_SNORM_INT8: i64 = 0x10d0;
        self.image_enumerant(target, "get_image_channel_data_type", CLK_SNORM_INT8)
    }

    /// SPIR-V counts from zero what OpenCL C counts from `first`.
    fn image_enumerant(&mut self, target: &Target, name: &str, first: i64) -> Result<Value> {
        let constant = self.on_operands(name, Sign::Signed)?;
        let number = self.builder.binary_with(BinaryOp::Sub, constant, first);
        Ok(self.builder.resize(number, target.ty.ir.scalar, false))
    }
}
