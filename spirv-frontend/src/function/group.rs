//! Instructions that the work-items of a work-group or of a sub-group run together.

use ferrocl_builtins::{Meaning, Sign, type_name};
use ferrocl_ir::{Scalar, Value};
use spirv::{GroupOperation, Scope};

use super::{Body, Target};
use crate::error::{Result, bail, ensure};

#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Work,
    Sub,
}

impl Group {
    /// How the names of its functions begin.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Work => "work_group",
            Self::Sub => "sub_group",
        }
    }
}

impl Body<'_, '_> {
    /// Reads the scope of execution.
    pub(super) fn group(&mut self) -> Result<Group> {
        match self.known_integer()?.and_then(|bits| Scope::from_u32(bits as u32)) {
            Some(Scope::Workgroup) => Ok(Group::Work),
            Some(Scope::Subgroup) => Ok(Group::Sub),
            _ => bail!("the scope of execution must be the constant Workgroup or Subgroup"),
        }
    }

    fn only(&mut self, group: Group) -> Result<()> {
        let name = if group == Group::Work { "Workgroup" } else { "Subgroup" };
        ensure!(self.group()? == group, "the scope of execution must be {name}");
        Ok(())
    }

    /// Calls a built-in with the remaining operands: perhaps a value, and then numbers of lanes.
    fn collective(&mut self, target: &Target, name: &str, sign: Sign) -> Result<Value> {
        let mut arguments = Vec::new();
        while !self.operands.is_empty() {
            arguments.push(if arguments.is_empty() { self.value()? } else { self.unsigned(Scalar::I32)? });
        }
        let result = self.on_numbers(name, sign, &arguments)?;
        Ok(match target.ty.ir.scalar {
            Scalar::Bool => self.truth(result),
            wanted if wanted.is_int() => self.builder.resize(result, wanted, false),
            _ => result,
        })
    }

    /// Calls `work_group_NAME` or `sub_group_NAME`.
    pub(super) fn of_group(&mut self, target: &Target, name: &str) -> Result<Value> {
        let group = self.group()?;
        self.collective(target, &format!("{}_{name}", group.prefix()), Sign::Unsigned)
    }

    /// Calls `sub_group_NAME`.
    pub(super) fn of_sub_group(&mut self, target: &Target, name: &str) -> Result<Value> {
        self.only(Group::Sub)?;
        self.collective(target, &format!("sub_group_{name}"), Sign::Unsigned)
    }

    pub(super) fn broadcast(&mut self, target: &Target) -> Result<Value> {
        if self.group()? == Group::Sub {
            return self.collective(target, "sub_group_broadcast", Sign::Unsigned);
        }
        let (value, local_id) = (self.value()?, self.unsigned(Scalar::I64)?);
        let local_id = self.lanes(local_id);
        self.by_component(value, Sign::Unsigned, |body, x, scalar| {
            let result = body.on_numbers("work_group_broadcast", Sign::Unsigned, &[&[x], &local_id[..]].concat())?;
            Ok(if scalar == Scalar::Bool { body.truth(result) } else { body.builder.resize(result, scalar, false) })
        })
    }

    /// OpenCL C's functions take no vectors, and those of work-groups no narrow integers. So `call` is given one
    /// component at a time, extended to 32 bits, and the type to bring its result back to.
    fn by_component(
        &mut self,
        value: Value,
        sign: Sign,
        call: impl Fn(&mut Self, Value, Scalar) -> Result<Value>,
    ) -> Result<Value> {
        let scalar = self.builder.ty(value).scalar;
        let wide = if matches!(scalar, Scalar::I8 | Scalar::I16) { Scalar::I32 } else { scalar };
        let mut results = self.lanes(value);
        for component in &mut results {
            let x = self.builder.resize(*component, wide, sign == Sign::Signed);
            *component = call(self, x, scalar)?;
        }
        Ok(self.builder.build(&results))
    }

    pub(super) fn rotate(&mut self, target: &Target) -> Result<Value> {
        let mut operands = self.operands;
        let has_cluster = operands.rest().len() > 3;
        self.of_sub_group(target, if has_cluster { "clustered_rotate" } else { "rotate" })
    }

    fn operation(&mut self) -> Result<&'static str> {
        Ok(match self.operands.enumerant(GroupOperation::from_u32)? {
            GroupOperation::Reduce => "reduce",
            GroupOperation::InclusiveScan => "scan_inclusive",
            GroupOperation::ExclusiveScan => "scan_exclusive",
            GroupOperation::ClusteredReduce => "clustered_reduce",
            other => bail!("the device does not have the group operation {other:?}"),
        })
    }

    /// A reduction or a scan by all the work-items. `combiner` is such as `add`.
    pub(super) fn combine(&mut self, combiner: &str, sign: Sign) -> Result<Value> {
        let (group, operation, value) = (self.group()?, self.operation()?, self.value()?);
        let name = format!("{}_{operation}_{combiner}", group.prefix());
        self.by_component(value, sign, |body, x, scalar| {
            let result = body.on_numbers(&name, sign, &[x])?;
            match type_name(scalar.into(), sign) {
                // An exclusive scan for an extreme starts from the other one, which must become the narrow type's.
                Some(narrow) if combiner != "add" && body.builder.ty(result).scalar != scalar => {
                    body.on_numbers(&format!("convert_{narrow}_sat"), sign, &[result])
                }
                _ => Ok(body.builder.resize(result, scalar, false)),
            }
        })
    }

    /// The same by those of a sub-group that are active.
    pub(super) fn combine_active(&mut self, target: &Target, combiner: &str, sign: Sign) -> Result<Value> {
        self.only(Group::Sub)?;
        let name = match self.operation()? {
            "clustered_reduce" => format!("sub_group_clustered_reduce_{combiner}"),
            operation => format!("sub_group_non_uniform_{operation}_{combiner}"),
        };
        self.collective(target, &name, sign)
    }

    pub(super) fn count_ballot(&mut self, target: &Target) -> Result<Value> {
        self.only(Group::Sub)?;
        let name = match self.operands.enumerant(GroupOperation::from_u32)? {
            GroupOperation::Reduce => "sub_group_ballot_bit_count",
            GroupOperation::InclusiveScan => "sub_group_ballot_inclusive_scan",
            GroupOperation::ExclusiveScan => "sub_group_ballot_exclusive_scan",
            other => bail!("a ballot cannot be counted by {other:?}"),
        };
        self.collective(target, name, Sign::Unsigned)
    }

    pub(super) fn copy_asynchronously(&mut self, _: &Target) -> Result<Value> {
        self.only(Group::Work)?;
        let (destination, source) = (self.argument(Sign::Unsigned)?, self.argument(Sign::Unsigned)?);
        let sizes = [self.unsigned(Scalar::I64)?, self.unsigned(Scalar::I64)?];
        let [count, stride] = sizes.map(|size| (size, Meaning::Number(Sign::Unsigned)));
        let event = self.argument(Sign::Unsigned)?;
        self.builtin("async_work_group_strided_copy", &[destination, source, count, stride, event])
    }

    pub(super) fn wait_for_copies(&mut self) -> Result<()> {
        self.only(Group::Work)?;
        let (count, events) = (self.unsigned(Scalar::I32)?, self.pointer()?);
        self.builtin("wait_group_events", &[(count, Meaning::Number(Sign::Signed)), (events, Meaning::Events)])
            .map(drop)
    }
}
