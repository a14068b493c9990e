//! The instructions on pipes. A pipe's type says nothing of its packets, so each instruction ends with their size.

use ferrocl_builtins::{Meaning, Sign};
use ferrocl_ir::{Scalar, Value};

use super::Body;
use super::group::Group;
use crate::error::{Result, bail, error};
use crate::types::Kind;

/// What can stand between the pipe and the size of its packets.
#[derive(Clone, Copy)]
pub enum PipeOperand {
    Reservation,
    /// An index or a count.
    Number,
    /// A pointer to one.
    Packet,
}

impl Body<'_, '_> {
    pub(super) fn on_pipe(&mut self, name: &str, operands: &[PipeOperand]) -> Result<Value> {
        let pipe = self.operand()?;
        let Kind::Pipe(access) = pipe.ty.kind else { bail!("an operand of the type %{} is not a pipe", pipe.ty.id) };
        let bytes = self.packet_size(operands.len())?;
        let mut arguments = vec![(pipe.value, Meaning::Pipe(access, bytes))];
        for operand in operands {
            arguments.push(match operand {
                PipeOperand::Reservation => self.argument(Sign::Unsigned)?,
                PipeOperand::Number => (self.unsigned(Scalar::I32)?, Meaning::Number(Sign::Unsigned)),
                PipeOperand::Packet => (self.pointer()?, Meaning::Packet(bytes)),
            });
        }
        self.builtin(name, &arguments)
    }

    pub(super) fn on_pipe_as_group(&mut self, name: &str, operand: PipeOperand) -> Result<Value> {
        let group = self.group()?;
        if group == Group::Sub {
            self.unit.require("__opencl_c_subgroups")?;
        }
        self.on_pipe(&format!("{}_{name}", group.prefix()), &[operand])
    }

    /// Looks ahead, past so many operands.
    fn packet_size(&self, skipped: usize) -> Result<u64> {
        let mut operands = self.operands;
        (0..skipped).try_for_each(|_| operands.word().map(drop))?;
        let size = self.unit.integer(operands.word()?).ok().filter(|&size| size <= u32::MAX.into());
        size.ok_or_else(|| error!("the size of a packet must be a constant of 32 bits"))
    }
}
