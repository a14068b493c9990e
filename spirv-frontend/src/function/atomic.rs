//! Atomic instructions, barriers and fences.

use ferrocl_builtins::{Meaning, Sign};
use ferrocl_ir::{self as ir, Space, Value};
use spirv::{MemorySemantics, Scope};

use super::{Body, Target};
use crate::error::Result;

const ACQUIRES: MemorySemantics =
    MemorySemantics::ACQUIRE.union(MemorySemantics::ACQUIRE_RELEASE).union(MemorySemantics::SEQUENTIALLY_CONSISTENT);

impl Body<'_, '_> {
    /// The pointer that an atomic instruction begins with. The scope that follows is always satisfied.
    fn object(&mut self, sign: Sign) -> Result<(Value, Meaning)> {
        let ((mut pointer, meaning), _scope) = (self.argument(sign)?, self.integer()?);
        // OpenCL C has no atomic functions for private memory.
        if self.builder.ty(pointer).space() == Some(Space::Private) {
            pointer = self.builder.bitcast(pointer, ir::Type::pointer(Space::Generic));
        }
        Ok((pointer, meaning))
    }

    /// An instruction whose operands, after the memory semantics, are those of the built-in.
    pub(super) fn atomic(&mut self, name: &str, sign: Sign) -> Result<Value> {
        let (mut arguments, _semantics) = (vec![self.object(sign)?], self.integer()?);
        if !self.operands.is_empty() {
            arguments.push(self.argument(sign)?);
        }
        self.builtin(name, &arguments)
    }

    /// Arithmetic on integers, which may be cheaper if it is relaxed. An increment or a decrement has no operand.
    pub(super) fn atomic_update(&mut self, name: &str, sign: Sign) -> Result<Value> {
        let (object, semantics) = (self.object(sign)?, self.semantics()?);
        let operand = match object {
            (_, Meaning::Pointer(ty, _)) if self.operands.is_empty() => {
                (self.builder.int(ty, 1), Meaning::Number(sign))
            }
            _ => self.argument(sign)?,
        };
        let is_ordered = semantics.intersects(ACQUIRES | MemorySemantics::RELEASE);
        let prefix = if is_ordered { "atomic_fetch_" } else { "atomic_" };
        self.builtin(&format!("{prefix}{name}"), &[object, operand])
    }

    pub(super) fn atomic_on_floats(&mut self, name: &str) -> Result<Value> {
        self.unit.require("cl_ext_float_atomics")?;
        self.atomic(name, Sign::Signed)
    }

    pub(super) fn atomic_load(&mut self, _: &Target) -> Result<Value> {
        let object = self.object(Sign::Signed)?;
        if self.semantics()?.intersects(ACQUIRES) {
            return self.builtin("atomic_load", &[object]);
        }
        let relaxed = self.builder.int(ir::Type::I32, 0);
        self.builtin("atomic_load_explicit", &[object, (relaxed, Meaning::Number(Sign::Signed))])
    }

    pub(super) fn compare_exchange(&mut self, _: &Target) -> Result<Value> {
        let (object, _if_equal, _if_unequal) = (self.object(Sign::Signed)?, self.integer()?, self.integer()?);
        let (desired, expected) = (self.argument(Sign::Signed)?, self.argument(Sign::Signed)?);
        self.builtin("atomic_cmpxchg", &[object, expected, desired])
    }

    /// Those that are not constant are taken to be the strongest.
    fn semantics(&mut self) -> Result<MemorySemantics> {
        Ok(self.known_integer()?.map_or(MemorySemantics::all(), |bits| MemorySemantics::from_bits_retain(bits as u32)))
    }

    /// The memory scope and the semantics, as OpenCL C's fence flags and `memory_scope`.
    fn fence_arguments(&mut self) -> Result<[Value; 2]> {
        const FLAGS: [MemorySemantics; 3] =
            [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY, MemorySemantics::IMAGE_MEMORY];
        let scope = match self.known_integer()?.and_then(|bits| Scope::from_u32(bits as u32)) {
            Some(Scope::Invocation) => 0,
            Some(Scope::Workgroup) => 1,
            Some(Scope::Device) => 2,
            Some(Scope::Subgroup) => 4,
            _ => 3,
        };
        let semantics = self.semantics()?;
        let flags = (0..).zip(FLAGS).map(|(bit, memory)| i64::from(semantics.contains(memory)) << bit).sum();
        Ok([flags, scope].map(|number| self.builder.int(ir::Type::I32, number)))
    }

    pub(super) fn control_barrier(&mut self) -> Result<()> {
        let (group, arguments) = (self.group()?, self.fence_arguments()?);
        self.on_numbers(&format!("{}_barrier", group.prefix()), Sign::Unsigned, &arguments).map(drop)
    }

    pub(super) fn memory_barrier(&mut self) -> Result<()> {
        let [flags, _] = self.fence_arguments()?;
        self.on_numbers("mem_fence", Sign::Unsigned, &[flags]).map(drop)
    }
}
