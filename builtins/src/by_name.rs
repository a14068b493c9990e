//! Calling built-ins by name, for a front end whose values have only IR types.

use ferrocl_ir::{self as ir, Access, Builder, ImageKind, Value};

use crate::device::Device;
use crate::emitter::{Emitter, Linker};
use crate::table;
use crate::types::{Handle, Qualified, Scalar, Type, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// What OpenCL C knows of an argument beyond its IR type.
#[derive(Clone, Copy, Debug)]
pub enum Meaning {
    /// A scalar or a vector. The sign of a float does not matter.
    Number(Sign),
    /// A pointer to such a number.
    Pointer(ir::Type, Sign),
    Image(ImageKind, Access),
    Sampler,
    Event,
    /// A pointer to events.
    Events,
    /// A pipe whose packets have this many bytes.
    Pipe(Access, u64),
    /// A pointer to such a packet.
    Packet(u64),
    Handle(Handle),
}

/// A module under construction, whose functions can call built-ins.
pub struct Builtins<'a> {
    device: &'a Device<'a>,
    relaxed: bool,
    types: Types,
    linker: Linker,
}

impl<'a> Builtins<'a> {
    /// `relaxed` is whether the build has `-cl-fast-relaxed-math`.
    pub fn new(device: &'a Device<'a>, relaxed: bool) -> Self {
        Self { device, relaxed, types: Types::default(), linker: Linker::default() }
    }

    pub fn module(&mut self) -> &mut ir::Module {
        &mut self.linker.module
    }

    /// Emits a call, which may leave the builder in a new block. No argument is converted, but a scalar may stand for
    /// a vector. The result is absent if the built-in returns nothing.
    pub fn call(
        &mut self,
        builder: &mut Builder,
        name: &str,
        arguments: &[(Value, Meaning)],
    ) -> Result<Option<Value>, String> {
        let builtin = table::find(name, self.relaxed).ok_or_else(|| format!("there is no built-in `{name}`"))?;
        let types = arguments.iter().map(|&(value, meaning)| self.type_of(builder.ty(value), meaning));
        let types = types.collect::<Option<Vec<_>>>().ok_or_else(|| format!("`{name}` cannot take these operands"))?;
        let overload = table::resolve(builtin, &types, &mut self.types)?;
        if let Some(feature) = overload.needs().filter(|feature| !self.device.has(feature)) {
            return Err(format!("`{name}` needs '{feature}', which the device does not have"));
        }
        let pass = |(&(value, _), &parameter): (&(Value, Meaning), &Type)| {
            let (given, wanted) = (builder.ty(value), self.types.ir_type(parameter));
            match given == wanted {
                true => Some(value),
                false => (given == wanted.lane()).then(|| builder.splat(value, wanted.lanes)),
            }
        };
        let values = arguments.iter().zip(&overload.parameters).map(pass).collect::<Option<Vec<_>>>();
        let values =
            values.ok_or_else(|| format!("no overload of `{name}` takes ({})", self.types.spell_list(&types)))?;

        let lent = Builder { function: builder.function, ..*builder };
        let mut emitter = Emitter { builder: lent, types: &self.types, linker: &mut self.linker };
        let result = table::lower(&overload, &values, &mut emitter);
        builder.block = emitter.builder.block;
        Ok(result)
    }

    fn packet(&mut self, bytes: u64) -> Type {
        self.types.array_of(Type::Scalar(Scalar::UChar), Some(bytes))
    }

    fn type_of(&mut self, ty: ir::Type, meaning: Meaning) -> Option<Type> {
        let target = match meaning {
            Meaning::Number(sign) => return number(ty, sign),
            Meaning::Image(kind, access) => return Some(Type::Image(kind, access)),
            Meaning::Sampler => return Some(Type::Sampler),
            Meaning::Event => return Some(Type::Event),
            Meaning::Pointer(target, sign) => number(target, sign)?,
            Meaning::Events => Type::Event,
            Meaning::Pipe(access, bytes) => {
                let packet = self.packet(bytes);
                return Some(self.types.pipe_of(packet, access));
            }
            Meaning::Packet(bytes) => self.packet(bytes),
            Meaning::Handle(handle) => return Some(Type::Handle(handle)),
        };
        Some(self.types.pointer_to(Qualified::in_space(target, ty.space()?)))
    }
}

fn number(ty: ir::Type, sign: Sign) -> Option<Type> {
    let fits = |element: &Scalar| element.is_float() || element.is_signed() == (sign == Sign::Signed);
    let element = Scalar::ELEMENTS.into_iter().filter(|element| element.ir() == ty.scalar).find(fits)?;
    Some(Type::numeric(element, ty.lanes.try_into().ok()?))
}

/// The name in OpenCL C of a scalar or vector type, such as `uint4`.
pub fn type_name(ty: ir::Type, sign: Sign) -> Option<String> {
    number(ty, sign).map(|number| Types::default().spell(number))
}
