//! The restrictions on kernels, and the description of them that the host is given.

use ferrocl_builtins::Version;
use ferrocl_builtins::types::{Handle, Keyword, Space, Type};
use ferrocl_ir::{self as ir, Linkage, ParameterKind};

use super::declarator::{Declared, Parameter};
use super::specifiers::Alias;
use super::{Checker, Result};
use crate::program::FunctionId;

/// The host may give these another size than the device does.
const DEVICE_SIZED_TYPES: [&str; 4] = ["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"];

impl Checker<'_> {
    pub(super) fn declare_kernel(&mut self, id: FunctionId, declared: &Declared) -> Result<()> {
        let signature = &self.signatures[id.0];
        if self.types[signature.prototype].result != Type::Void {
            return self.fail("a kernel must return 'void'");
        }
        if self.functions[id.0].linkage == Linkage::Internal {
            return self.fail("a kernel cannot be 'static'");
        }
        if signature.is_overloadable {
            return self.fail("a kernel cannot be 'overloadable'");
        }
        let function = &mut self.functions[id.0];
        if function.body.is_some() && function.kernel.is_none() {
            return self.fail("this function was defined without 'kernel'");
        }
        let kernel = function.kernel.get_or_insert_default();
        kernel.required_local_size = declared.attributes.required_local_size.or(kernel.required_local_size);
        kernel.required_sub_group_size = declared.attributes.required_sub_group_size.or(kernel.required_sub_group_size);
        kernel.attributes.merge(&declared.attributes.of_kernel);
        Ok(())
    }

    pub(super) fn describe_parameters(&mut self, id: FunctionId, parameters: &[Parameter]) {
        let described = parameters.iter().filter_map(|parameter| self.describe(parameter).ok()).collect();
        self.functions[id.0].kernel.get_or_insert_default().parameters = described;
    }

    fn describe(&mut self, parameter: &Parameter) -> Result<ir::Parameter> {
        self.focus(parameter.at);
        let type_name = self.parameter_type_name(parameter, parameter.ty.ty);
        let qualifiers = self.types.pointee(parameter.ty.ty).map(|pointee| ir::Qualifiers {
            is_const: pointee.qualifiers.is_const || pointee.space() == Space::Constant,
            is_restrict: parameter.ty.qualifiers.is_restrict,
            is_volatile: pointee.qualifiers.is_volatile,
            pipe: None,
        });
        let pipe = match parameter.ty.ty {
            Type::Pipe(packet, access) => {
                Some(ir::PipeEnd { access, packet_bytes: Some(self.types.size(self.types[packet].ty)) })
            }
            _ => None,
        };
        if DEVICE_SIZED_TYPES.contains(&type_name.as_str()) {
            return self
                .fail(format!("a kernel's parameter cannot have the type '{type_name}'; use 'ulong' or 'long'"));
        }
        Ok(ir::Parameter {
            name: parameter.name.map(|name| self.name(name).to_owned()).unwrap_or_default(),
            kind: self.parameter_kind(parameter.ty.ty)?,
            type_name,
            qualifiers: ir::Qualifiers { pipe, ..qualifiers.unwrap_or_default() },
        })
    }

    fn parameter_kind(&mut self, ty: Type) -> Result<ParameterKind> {
        let layout = self.layout(ty)?;
        let Ok(bytes) = u32::try_from(layout.size) else { return self.fail("this parameter is too large") };
        Ok(match ty {
            Type::Handle(Handle::Queue) => ParameterKind::Queue,
            Type::BOOL | Type::Event | Type::Handle(_) => {
                return self.fail_with("a kernel's parameter cannot have the type {}", ty);
            }
            Type::Pointer(id) if matches!(self.types[id].space(), Space::Private | Space::Generic) => {
                return self.fail("a kernel's pointer parameter must point to 'global', 'constant' or 'local' memory");
            }
            Type::Pointer(id) if self.types[id].ty.is_pointer() && self.unit.input.options.version <= Version::V1_2 => {
                return self.fail("a kernel's parameter that is a pointer to a pointer needs -cl-std=CL2.0 or later");
            }
            Type::Pointer(id) => ParameterKind::Pointer(self.types[id].space()),
            Type::Record(_) => ParameterKind::Aggregate { bytes, align: layout.alignment },
            Type::Image(kind, access) => ParameterKind::Image(kind, access),
            Type::Sampler => ParameterKind::Sampler,
            Type::Pipe(..) => ParameterKind::Pointer(Space::Global),
            _ => ParameterKind::Value { bytes },
        })
    }

    /// The type as it was written, without qualifiers or spaces.
    fn parameter_type_name(&self, parameter: &Parameter, ty: Type) -> String {
        match (parameter.alias, ty) {
            (Some((Alias::Typedef(name), aliased)), _) if aliased == ty => self.name(name).to_owned(),
            (Some((Alias::Enum(tag), aliased)), _) if aliased == ty => format!("enum {}", self.name(tag)),
            (_, Type::Pointer(id)) => self.parameter_type_name(parameter, self.types[id].ty) + "*",
            (_, Type::Pipe(packet, _)) => self.parameter_type_name(parameter, self.types[packet].ty),
            (_, Type::Image(kind, _)) => kind.name().to_owned(),
            (_, Type::Scalar(scalar)) => scalar.standard().name().to_owned(),
            _ => self.types.spell(ty),
        }
    }
}
