//! The description of each entry point that the host is given.

use std::rc::Rc;

use ferrocl_builtins::types::Handle;
use ferrocl_builtins::{Sign, type_name};
use ferrocl_ir::{self as ir, ImageKind, Linkage, ParameterKind, Space};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::annotations::Number;
use crate::binary::Id;
use crate::entry_points::{EntryPoints, Modes};
use crate::error::{Result, bail, ensure, error};
use crate::types::{Kind, Type};
use crate::unit::{Declared, Unit};

/// What the source said of kernels' parameters, where the producer has left that in strings such as
/// `kernel_arg_type.NAME.float*,int,`. The key is what comes before the last dot.
struct Remarks(FxHashMap<String, String>);

impl Remarks {
    fn of(unit: &Unit) -> Self {
        let strings = unit.annotations.strings().filter(|string| string.starts_with("kernel_arg_type"));
        Self(
            strings.filter_map(|string| string.rsplit_once('.')).map(|(key, list)| (key.into(), list.into())).collect(),
        )
    }

    fn list(&self, subject: &str, kernel: &str, count: usize) -> Option<Vec<&str>> {
        let list = self.0.get(&format!("{subject}.{kernel}"))?;
        Some(Vec::from_iter(list.split_terminator(','))).filter(|entries| entries.len() == count)
    }
}

impl Unit<'_> {
    /// Gives the functions of those that are initialisers.
    pub fn describe_kernels(&mut self) -> Result<Vec<ir::FunctionId>> {
        let (EntryPoints { names, modes }, remarks) = (std::mem::take(&mut self.entry_points), Remarks::of(self));
        let (mut seen, mut initialisers) = (FxHashSet::default(), Vec::new());
        for (function, name) in &names {
            ensure!(seen.insert(name), "two entry points have the name {name:?}");
            if self.is_entry_of_block(*function) {
                continue;
            }
            let (modes, kernel) = (modes[function], self.kernel(*function, name, modes[function], &remarks));
            match kernel.map_err(|cause| error!("entry point {name:?}: {cause}")) {
                Ok(kernel) => {
                    initialisers.extend(modes.is_initialiser.then_some(kernel.function));
                    self.module().kernels.push(kernel);
                }
                Err(cause) if modes.is_initialiser => return Err(cause),
                Err(cause) => self.faults.leave_out(|| format!("the kernel {name:?}"), &cause),
            }
        }
        Ok(initialisers)
    }

    /// `llvm-spirv` makes an entry point of each block, which no host could launch.
    fn is_entry_of_block(&self, id: Id) -> bool {
        let Ok(Declared::Function(signature)) = self.get(id) else { return false };
        !self.blocks.is_empty()
            && signature.parameters.first().is_some_and(|(_, ty)| ty.ir.space() == Some(Space::Generic))
    }

    fn kernel(&mut self, id: Id, name: &Rc<str>, modes: Modes, remarks: &Remarks) -> Result<ir::Kernel> {
        let Declared::Function(signature) = self.get(id)? else { bail!("%{id} is not a function") };
        ensure!(signature.result.ir == ir::Type::VOID, "a kernel returns nothing");
        // Other units can call a kernel, unless the name is that of a function which the producer made for them.
        let takes_name = self.module().functions[signature.function].linkage == Linkage::Internal;
        let takes_name = takes_name && self.claim_symbol(name);
        ensure!(!self.imports.contains(&signature.function), "the function has no body");
        let function = &mut self.module().functions[signature.function];
        if takes_name {
            (function.name, function.linkage) = (name.to_string(), Linkage::External);
        }

        let mut parameters = Vec::new();
        for (id, ty) in &signature.parameters {
            let parameter = self.parameter(*id, ty)?;
            self.data.spend((size_of_val(&parameter) + parameter.name.len() + parameter.type_name.len()) as u64)?;
            parameters.push(parameter);
        }
        let list = |subject| remarks.list(subject, name, signature.parameters.len()).unwrap_or_default();
        for (parameter, type_name) in parameters.iter_mut().zip(list("kernel_arg_type")) {
            parameter.type_name = type_name.into();
        }
        for (parameter, words) in parameters.iter_mut().zip(list("kernel_arg_type_qual")) {
            let [is_const, is_restrict, is_volatile] = ["const", "restrict", "volatile"].map(|it| words.contains(it));
            if parameter.qualifiers.pipe.is_none() {
                parameter.qualifiers = ir::Qualifiers { is_const, is_restrict, is_volatile, pipe: None };
            }
        }

        let sizes = |[x, y, z]: [Number; 3]| Ok([self.number(x)?, self.number(y)?, self.number(z)?]);
        let required_local_size = modes.local_size.map(sizes).transpose()?;
        let is_valid = |size: &u64| (1..=u32::MAX.into()).contains(size);
        ensure!(required_local_size.iter().flatten().all(is_valid), "a local size is zero or too large");
        let required_sub_group_count = modes.sub_group_count.map(|count| self.number(count)).transpose()?;
        ensure!(required_sub_group_count.iter().all(is_valid), "the number of sub-groups is zero or too large");
        Ok(ir::Kernel {
            name: name.to_string(),
            function: signature.function,
            parameters,
            required_local_size,
            required_sub_group_size: modes.sub_group_size,
            required_sub_group_count,
            // The specification has these only for kernels from source.
            attributes: String::new(),
            block: None,
        })
    }

    fn parameter(&self, id: Id, declared: &Type) -> Result<ir::Parameter> {
        let decorations = self.annotations.of(id);
        let ty = if decorations.is_by_value { self.types.target(declared)? } else { declared.clone() };
        let layout = ty.layout()?;
        let bytes = u32::try_from(layout.size).map_err(|_| error!("the parameter %{id} is too large"))?;
        let kind = match (&ty.kind, ty.ir.space()) {
            _ if decorations.is_by_value || ty.is_aggregate() => {
                ParameterKind::Aggregate { bytes, align: self.placement(id, &ty)?.alignment }
            }
            (Kind::Scalar | Kind::Vector(_), _) if ty.ir.scalar != ir::Scalar::Bool => ParameterKind::Value { bytes },
            (Kind::Pointer, Some(space @ (Space::Global | Space::Constant | Space::Local))) => {
                ParameterKind::Pointer(space)
            }
            (&Kind::Image(kind, access), _) => ParameterKind::Image(kind, access),
            (Kind::Sampler, _) => ParameterKind::Sampler,
            (Kind::Handle(Handle::Queue), _) => ParameterKind::Queue,
            (Kind::Pipe(_), _) => ParameterKind::Pointer(Space::Global),
            _ => bail!("the parameter %{id} has a type that the host cannot give"),
        };
        let qualifiers = match kind {
            _ if let Kind::Pipe(access) = ty.kind => {
                ir::Qualifiers { pipe: Some(ir::PipeEnd { access, packet_bytes: None }), ..Default::default() }
            }
            ParameterKind::Pointer(space) => ir::Qualifiers {
                is_const: decorations.is_read_only || space == Space::Constant,
                is_restrict: decorations.is_restrict,
                is_volatile: decorations.is_volatile,
                pipe: None,
            },
            _ => ir::Qualifiers::default(),
        };
        let type_name = match self.types.target(&ty) {
            Ok(target) => self.spell(&target) + "*",
            Err(_) => self.spell(&ty),
        };
        Ok(ir::Parameter { name: self.annotations.name(id).unwrap_or_default().into(), type_name, kind, qualifiers })
    }

    /// The nearest type of OpenCL C. The integers of SPIR-V have no sign.
    fn spell(&self, ty: &Type) -> String {
        let name = match ty.kind {
            Kind::Scalar | Kind::Vector(_) => return type_name(ty.ir, Sign::Signed).unwrap_or_else(|| "bool".into()),
            Kind::Structure(_) => return self.annotations.name(ty.id).unwrap_or("struct").replacen('.', " ", 1),
            Kind::Image(ImageKind::Image1d, _) => "image1d_t",
            Kind::Image(ImageKind::Image1dBuffer, _) => "image1d_buffer_t",
            Kind::Image(ImageKind::Image1dArray, _) => "image1d_array_t",
            Kind::Image(ImageKind::Image2d, _) => "image2d_t",
            Kind::Image(ImageKind::Image2dArray, _) => "image2d_array_t",
            Kind::Image(ImageKind::Image3d, _) => "image3d_t",
            Kind::Image(ImageKind::Image2dDepth, _) => "image2d_depth_t",
            Kind::Image(ImageKind::Image2dArrayDepth, _) => "image2d_array_depth_t",
            Kind::Sampler => "sampler_t",
            Kind::Handle(Handle::Queue) => "queue_t",
            Kind::Pointer => "void*",
            _ => "void",
        };
        name.into()
    }
}
