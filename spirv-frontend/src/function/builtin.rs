//! Calls of OpenCL C's built-in functions, and the built-in variables that stand for some of them.

use ferrocl_builtins::{Meaning, Sign};
use ferrocl_ir::{self as ir, Condition, Scalar, Value};
use spirv::{BuiltIn, Scope};

use super::{Body, Operand, Target};
use crate::error::{Error, Result, bail};
use crate::types::{Kind, stored};

impl Body<'_, '_> {
    pub(super) fn builtin(&mut self, name: &str, arguments: &[(Value, Meaning)]) -> Result<Value> {
        let result = self.unit.builtins.call(&mut self.builder, name, arguments).map_err(Error)?;
        Ok(result.unwrap_or_else(|| self.nothing()))
    }

    /// Calls a built-in with numbers that all have one sign. A Boolean is passed as an `int`.
    pub(super) fn on_numbers(&mut self, name: &str, sign: Sign, values: &[Value]) -> Result<Value> {
        let argument = |&value: &Value| match self.builder.ty(value).scalar {
            Scalar::Bool => (self.builder.resize(value, Scalar::I32, false), Meaning::Number(Sign::Signed)),
            _ => (value, Meaning::Number(sign)),
        };
        let arguments: Vec<_> = values.iter().map(argument).collect();
        self.builtin(name, &arguments)
    }

    /// Calls a built-in with all the remaining operands.
    pub(super) fn on_operands(&mut self, name: &str, sign: Sign) -> Result<Value> {
        let mut arguments = Vec::new();
        while !self.operands.is_empty() {
            arguments.push(self.argument(sign)?);
        }
        self.builtin(name, &arguments)
    }

    /// Calls a built-in that gives an integer for a Boolean.
    pub(super) fn test(&mut self, name: &str) -> Result<Value> {
        let answer = self.on_operands(name, Sign::Signed)?;
        Ok(self.truth(answer))
    }

    pub(super) fn truth(&mut self, integer: Value) -> Value {
        self.builder.compare_with(Condition::Ne, integer, 0)
    }

    /// The next operand, as a built-in takes it.
    pub(super) fn argument(&mut self, sign: Sign) -> Result<(Value, Meaning)> {
        let operand = self.operand()?;
        self.pass(&operand, sign)
    }

    pub(super) fn pass(&self, Operand { value, ty }: &Operand, sign: Sign) -> Result<(Value, Meaning)> {
        let meaning = match ty.kind {
            Kind::Scalar | Kind::Vector(_) => Meaning::Number(sign),
            Kind::Image(kind, access) => Meaning::Image(kind, access),
            Kind::Sampler => Meaning::Sampler,
            Kind::Event => Meaning::Event,
            Kind::Handle(handle) => Meaning::Handle(handle),
            _ => match self.unit.types.target(ty)? {
                target if target.is_number() => Meaning::Pointer(stored(target.ir), sign),
                // Such as a whole array of characters.
                _ => Meaning::Pointer(ir::Type::I8, sign),
            },
        };
        Ok((*value, meaning))
    }

    pub(super) fn read_clock(&mut self, target: &Target) -> Result<Value> {
        let scope = match self.known_integer()?.and_then(|bits| Scope::from_u32(bits as u32)) {
            Some(Scope::Device) => "device",
            Some(Scope::Workgroup) => "work_group",
            Some(Scope::Subgroup) => "sub_group",
            _ => bail!("the scope of a clock must be the constant Device, Workgroup or Subgroup"),
        };
        let form = if target.ty.ir.lanes > 1 { "hilo_" } else { "" };
        self.builtin(&format!("clock_read_{form}{scope}"), &[])
    }

    pub(super) fn built_in_value(&mut self, built_in: BuiltIn) -> Result<Value> {
        use BuiltIn::*;
        let (name, dimensions) = match built_in {
            GlobalInvocationId => ("get_global_id", 3),
            GlobalSize => ("get_global_size", 3),
            GlobalOffset => ("get_global_offset", 3),
            LocalInvocationId => ("get_local_id", 3),
            WorkgroupSize => ("get_local_size", 3),
            EnqueuedWorkgroupSize => ("get_enqueued_local_size", 3),
            WorkgroupId => ("get_group_id", 3),
            NumWorkgroups => ("get_num_groups", 3),
            WorkDim => ("get_work_dim", 0),
            GlobalLinearId => ("get_global_linear_id", 0),
            LocalInvocationIndex => ("get_local_linear_id", 0),
            SubgroupSize => ("get_sub_group_size", 0),
            SubgroupMaxSize => ("get_max_sub_group_size", 0),
            NumSubgroups => ("get_num_sub_groups", 0),
            NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", 0),
            SubgroupId => ("get_sub_group_id", 0),
            SubgroupLocalInvocationId => ("get_sub_group_local_id", 0),
            SubgroupEqMask => ("get_sub_group_eq_mask", 0),
            SubgroupGeMask => ("get_sub_group_ge_mask", 0),
            SubgroupGtMask => ("get_sub_group_gt_mask", 0),
            SubgroupLeMask => ("get_sub_group_le_mask", 0),
            SubgroupLtMask => ("get_sub_group_lt_mask", 0),
            other => bail!("OpenCL has no built-in variable {other:?}"),
        };
        if dimensions == 0 {
            return self.builtin(name, &[]);
        }
        let lane = |dimension| {
            let dimension = self.builder.int(ir::Type::I32, dimension);
            self.on_numbers(name, Sign::Unsigned, &[dimension])
        };
        let lanes = (0..dimensions).map(lane).collect::<Result<Vec<_>>>()?;
        Ok(self.builder.build(&lanes))
    }
}
