//! The types and built-ins that a device may lack.

use ferrocl_builtins::Overload;
use ferrocl_builtins::types::{Access, Handle, ImageKind, Scalar, Space, Type};

use super::{Checker, Result};
use crate::preprocess::Input;

pub const GENERIC_ADDRESS_SPACE: &str = "__opencl_c_generic_address_space";
pub const DEVICE_ENQUEUE: &str = "__opencl_c_device_enqueue";
pub const PIPES: &str = "__opencl_c_pipes";
pub const GLOBAL_VARIABLES: &str = "__opencl_c_program_scope_global_variables";

/// What is asked after for every value or declaration, and so is looked up once.
#[derive(Clone, Copy)]
pub struct Features {
    half: bool,
    pub double: bool,
    /// Where a pointer points unless its type says so.
    pub default_pointee: Space,
    pub global_variables: bool,
}

impl Features {
    pub fn of(input: &Input) -> Self {
        let has_generic = input.has_feature(GENERIC_ADDRESS_SPACE);
        Self {
            half: input.device.has("cl_khr_fp16"),
            double: input.device.has("cl_khr_fp64"),
            default_pointee: if has_generic { Space::Generic } else { Space::Private },
            global_variables: input.has_feature(GLOBAL_VARIABLES),
        }
    }
}

impl Checker<'_> {
    /// The end of an error's message, if a later version would give the unit the feature that it wants.
    pub(super) fn with_later_version(&self, feature: &str, outcome: &str) -> String {
        let input = self.unit.input;
        let would_help = input.device.has(feature) && !input.has_feature(feature);
        if would_help { format!("; with -cl-std=CL2.0 or later, {outcome}") } else { String::new() }
    }

    /// Fails unless both the device and the version of OpenCL C have the feature that `what` is a part of.
    pub(super) fn require_since_2_0(&mut self, feature: &str, what: &str) -> Result<()> {
        let input = self.unit.input;
        if !input.device.has(feature) {
            return self.fail(format!("{what} needs '{feature}', which the device does not have"));
        }
        if input.has_feature(feature) { Ok(()) } else { self.fail(format!("{what} needs -cl-std=CL2.0 or later")) }
    }

    fn require(&mut self, feature: &str, ty: Type) -> Result<()> {
        if self.unit.input.device.has(feature) {
            return Ok(());
        }
        self.fail_with(&format!("this use of {{}} needs '{feature}', which the device does not have"), ty)
    }

    /// Fails unless the device can hold values of this type.
    pub(super) fn require_type(&mut self, ty: Type) -> Result<()> {
        match ty {
            Type::Scalar(Scalar::Half) | Type::Vector(Scalar::Half, _) if !self.features.half => {
                self.require("cl_khr_fp16", ty)
            }
            Type::Scalar(Scalar::Double) | Type::Vector(Scalar::Double, _) if !self.features.double => {
                self.require("cl_khr_fp64", ty)
            }
            Type::Image(kind, access) => {
                self.require("__opencl_c_images", ty)?;
                if access == Access::ReadWrite {
                    self.require("__opencl_c_read_write_images", ty)?;
                }
                if kind.is_depth() {
                    self.require("cl_khr_depth_images", ty)?;
                }
                if kind == ImageKind::Image3d && access != Access::ReadOnly {
                    self.require("cl_khr_3d_image_writes", ty)?;
                }
                Ok(())
            }
            Type::Sampler => self.require("__opencl_c_images", ty),
            Type::Handle(Handle::Reservation) => self.require(PIPES, ty),
            Type::Handle(_) => self.require(DEVICE_ENQUEUE, ty),
            _ => Ok(()),
        }
    }

    /// Fails unless the type can be named. Any device can point to a `half`.
    pub(super) fn require_named_type(&mut self, ty: Type) -> Result<()> {
        if ty == Type::Scalar(Scalar::Half) { Ok(()) } else { self.require_type(ty) }
    }

    pub(super) fn require_builtin(&mut self, name: &str, overload: &Overload) -> Result<()> {
        let is_on_floats = name.starts_with("atomic_fetch_") && overload.result.element().is_some_and(Scalar::is_float);
        let of_floats = is_on_floats.then_some("cl_ext_float_atomics");
        let mut needed =
            overload.needs().into_iter().chain(of_floats).chain(implied_features(name, overload).iter().copied());
        if let Some(feature) = needed.find(|feature| !self.unit.input.device.has(feature)) {
            return self.fail(format!("'{name}' needs '{feature}', which the device does not have"));
        }
        let object = overload.parameters.first().and_then(|&pointer| self.types.pointee(pointer));
        let is_atomic = ["atom", "__atomic_", "__sync_"].iter().any(|start| name.starts_with(start));
        if let Some(object) = object.filter(|object| is_atomic && self.types.size(object.ty) == 8) {
            let is_extended = ["_min", "_max", "_and", "_or", "_xor"].iter().any(|operation| name.contains(operation));
            let extension = if is_extended { "cl_khr_int64_extended_atomics" } else { "cl_khr_int64_base_atomics" };
            self.require(extension, object.ty)?;
        }
        self.require_type(overload.result)
    }
}

/// What only some of the built-ins in a row need.
fn implied_features(name: &str, overload: &Overload) -> &'static [&'static str] {
    const ORDERED: [&str; 6] = ["fetch_", "load", "store", "exchange", "compare_exchange", "flag_"];
    match name.strip_prefix("atomic_") {
        Some(rest) if ORDERED.iter().any(|start| rest.starts_with(start)) && !rest.ends_with("_explicit") => {
            &["__opencl_c_atomic_order_seq_cst", "__opencl_c_atomic_scope_device"]
        }
        None if name.starts_with("sub_group_") && name.ends_with("_pipe") => &["__opencl_c_subgroups"],
        None if name.ends_with("_for_ndrange") => &["__opencl_c_subgroups"],
        None if name == "dot" && overload.result.is_integer() => &["cl_khr_integer_dot_product"],
        _ => &[],
    }
}
