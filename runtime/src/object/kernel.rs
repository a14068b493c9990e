//! Kernels, and the arguments that are checked against their parameters.

use std::sync::Arc;

use ferrocl_clc::Version;
use ferrocl_codegen::Footprint;
use ferrocl_codegen::check::Instrumented;
use ferrocl_ir::{Access, Parameter, ParameterKind, Space};
use smallvec::SmallVec;

use crate::config::{Limits, MAX_PRIVATE_MEMORY_PER_GROUP};
use crate::error::{Result, ensure, error};
use crate::object::{Device, DeviceQueue, Program, Sampler, Variants, WeakImage, WeakMemory};
use crate::os::OnceBox;

/// The smallest sub-group of Intel's GPUs.
const INTEL_ROW: u16 = 8;

/// What a program keeps for each of its kernels.
pub(crate) struct Entry {
    pub footprint: Footprint,
    pub usage: Usage,
    /// What the variants are compiled from, if the device checks kernels.
    pub instrumented: OnceBox<Arc<Instrumented>>,
}

impl Entry {
    pub fn new(kernel: &ferrocl_ir::Kernel, footprint: Footprint) -> Self {
        Self { footprint, usage: Usage::of(&kernel.parameters), instrumented: OnceBox::new() }
    }
}

/// What a kernel's parameters take up, whatever their arguments.
#[derive(Default)]
pub(crate) struct Usage {
    pub bytes: usize,
    pub constant_pointers: usize,
    pub read_images: usize,
    pub write_images: usize,
    pub read_write_images: usize,
    pub samplers: usize,
    pub pipes: usize,
}

impl Usage {
    pub fn of(parameters: &[Parameter]) -> Self {
        let mut usage = Self::default();
        for parameter in parameters {
            usage.bytes += match parameter.kind {
                ParameterKind::Value { bytes } | ParameterKind::Aggregate { bytes, .. } => bytes as usize,
                _ => size_of::<usize>(),
            };
            match parameter.kind {
                ParameterKind::Pointer(Space::Constant) => usage.constant_pointers += 1,
                ParameterKind::Image(_, Access::ReadOnly) => usage.read_images += 1,
                ParameterKind::Image(_, Access::WriteOnly) => usage.write_images += 1,
                ParameterKind::Image(_, Access::ReadWrite) => usage.read_write_images += 1,
                ParameterKind::Sampler => usage.samplers += 1,
                _ if parameter.qualifiers.pipe.is_some() => usage.pipes += 1,
                _ => {}
            }
        }
        usage
    }
}

#[derive(Clone)]
pub struct Kernel {
    pub(crate) program: Program,
    index: usize,
}

impl Kernel {
    pub(crate) fn new(program: Program, index: usize) -> Self {
        Self { program, index }
    }

    pub(crate) fn index(&self) -> usize {
        self.index
    }

    pub(crate) fn entry(&self) -> &Entry {
        self.program.entry(self.index)
    }

    pub(crate) fn variants(&self) -> &Variants {
        &self.program.code().kernels[self.index]
    }

    pub fn signature(&self) -> &ferrocl_ir::Kernel {
        &self.program.module().kernels[self.index]
    }

    pub fn name(&self) -> &str {
        &self.signature().name
    }

    pub fn parameter(&self, index: usize) -> Result<&Parameter> {
        let ferrocl_ir::Kernel { name, parameters, .. } = self.signature();
        parameters.get(index).ok_or_else(|| {
            error!(
                InvalidArgIndex,
                "kernel `{name}` has {} parameters, so there is no argument {index}",
                parameters.len()
            )
        })
    }

    pub fn device(&self) -> &Device {
        self.program.device()
    }

    pub fn limits(&self) -> &Limits {
        self.program.device().limits()
    }

    /// Whether it uses device-side enqueue.
    pub fn enqueues(&self) -> bool {
        self.entry().footprint.enqueues
    }

    pub fn required_local_size(&self) -> Option<[usize; 3]> {
        self.signature().required_local_size.map(|size| size.map(|length| length as usize))
    }

    pub fn required_sub_group_count(&self) -> Option<usize> {
        self.signature().required_sub_group_count.map(|count| count as usize)
    }

    /// The local size of a launch that names none, if the kernel has a say in it.
    pub(crate) fn implied_local_size(&self) -> Option<[usize; 3]> {
        let row = |count| [count * usize::from(self.sub_group_size()), 1, 1];
        self.required_local_size().or_else(|| self.required_sub_group_count().map(row))
    }

    /// How many work-items make a sub-group, whatever the launch. The last of a work-group may have fewer.
    pub fn sub_group_size(&self) -> u16 {
        let usual = self.limits().sub_group_size;
        self.signature()
            .required_sub_group_size
            .unwrap_or_else(|| if self.has_intel_rows() { usual.min(INTEL_ROW) } else { usual })
    }

    /// Code for `cl_intel_subgroups` that is older than the attribute for a sub-group's size asks for it by its rows.
    fn has_intel_rows(&self) -> bool {
        self.signature().required_local_size.is_some_and(|[row, ..]| row == u64::from(INTEL_ROW))
            && self.entry().footprint.uses_sub_groups
            && self.limits().has_extension("cl_intel_subgroups")
    }

    /// Per work-item, in bytes.
    pub fn private_memory_size(&self) -> usize {
        self.entry().footprint.private_bytes as usize
    }

    /// Per work-group, in bytes: the kernel's own variables, and the arguments that have been set.
    pub fn local_memory_size(&self, arguments: &Arguments) -> usize {
        let sizes =
            arguments.values.iter().map(|argument| if let Some(Argument::Local(size)) = argument { *size } else { 0 });
        sizes.fold(self.entry().footprint.local_bytes as usize, usize::saturating_add)
    }

    pub fn max_work_group_size(&self) -> usize {
        self.largest_group().min(self.limits().max_work_group_size)
    }

    /// The most work-items whose private memory fits in one work-group.
    pub(crate) fn largest_group(&self) -> usize {
        (MAX_PRIVATE_MEMORY_PER_GROUP / self.private_memory_size().max(1)).max(1)
    }
}

#[derive(Clone)]
pub enum Argument {
    /// A scalar, a vector or a structure.
    Bytes(SmallVec<[u8; 16]>),
    /// Setting an argument does not keep its buffer alive. Enqueuing the kernel does.
    Buffer(WeakMemory),
    /// A pointer as the kernel sees it, which may be to anywhere in an allocation.
    Address(usize, AddressKind),
    NullPointer,
    /// This many bytes of local memory.
    Local(usize),
    Image(WeakImage),
    Sampler(Sampler),
    Queue(DeviceQueue),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AddressKind {
    /// Shared virtual memory. It may be any of the host's memory, if the device shares all of that.
    Shared,
    /// A buffer's device address. It may be anything, as long as the kernel does not follow it.
    Device,
    /// Unified shared memory. It too may be anything, and is a shared pointer if the kernel follows it.
    Unified,
}

#[derive(Clone)]
pub struct Arguments {
    /// Each suits its parameter or has not been set.
    pub(crate) values: Vec<Option<Argument>>,
    /// Pointers into the allocations that the kernel reaches in other ways. A launch keeps those alive too.
    pub(crate) indirect: Vec<(usize, AddressKind)>,
    /// What `get_default_queue` gives.
    pub default_queue: Option<DeviceQueue>,
    /// How often a value has been replaced by another.
    pub(crate) changes: u64,
}

impl Arguments {
    pub fn new(kernel: &Kernel) -> Self {
        let values = vec![None; kernel.signature().parameters.len()];
        Self { values, indirect: Vec::new(), default_queue: None, changes: 0 }
    }

    pub fn are_complete(&self) -> bool {
        self.values.iter().all(Option::is_some)
    }

    /// Replaces the indirect addresses of this kind.
    pub fn set_indirect(&mut self, kind: AddressKind, addresses: impl IntoIterator<Item = usize>) {
        self.indirect.retain(|&(_, listed)| listed != kind);
        self.indirect.extend(addresses.into_iter().map(|address| (address, kind)));
    }

    pub fn set(&mut self, kernel: &Kernel, index: usize, argument: Argument) -> Result<()> {
        let Parameter { name, type_name, kind, qualifiers } = kernel.parameter(index)?;
        ensure!(qualifiers.pipe.is_none(), InvalidArgValue, "`pipe {type_name} {name}` takes a pipe");
        match (*kind, &argument) {
            (ParameterKind::Value { bytes } | ParameterKind::Aggregate { bytes, .. }, Argument::Bytes(value)) => {
                let given = value.len();
                ensure!(
                    given == bytes as usize,
                    InvalidArgSize,
                    "`{type_name} {name}` takes {bytes} bytes, not {given}"
                );
            }
            (ParameterKind::Pointer(Space::Local), &Argument::Local(size)) => {
                let is_allowed = size > 0 || kernel.limits().version() >= Version::V3_1;
                ensure!(
                    is_allowed,
                    InvalidArgSize,
                    "before OpenCL 3.1, `{name}` cannot point to 0 bytes of local memory"
                );
            }
            (
                ParameterKind::Pointer(Space::Global | Space::Constant),
                Argument::Buffer(_) | Argument::Address(..) | Argument::NullPointer,
            ) => {}
            (ParameterKind::Image(wanted, _), Argument::Image(image)) => {
                let fits = image.kind == wanted || image.kind.of_colors() == wanted;
                ensure!(fits, InvalidMemObject, "`{type_name} {name}` takes another type of image");
            }
            (ParameterKind::Sampler, Argument::Sampler(_)) | (ParameterKind::Queue, Argument::Queue(_)) => {}
            _ => return Err(error!(InvalidArgValue, "`{type_name} {name}` takes {}", expected(*kind))),
        }
        self.replace(index, argument);
        Ok(())
    }

    pub(super) fn replace(&mut self, index: usize, new: Argument) {
        let is_same = match (&self.values[index], &new) {
            (Some(Argument::Bytes(old)), Argument::Bytes(new)) => old == new,
            (Some(Argument::Buffer(old)), Argument::Buffer(new)) => old.is(new),
            (Some(Argument::Local(old)), Argument::Local(new)) => old == new,
            (Some(Argument::Sampler(old)), Argument::Sampler(new)) => old.bits() == new.bits(),
            (Some(Argument::NullPointer), Argument::NullPointer) => true,
            _ => false,
        };
        self.changes += u64::from(!is_same);
        self.values[index] = Some(new);
    }

    pub(crate) fn have_addresses(&self) -> bool {
        self.values.iter().any(|value| matches!(value, Some(Argument::Address(..))))
    }
}

fn expected(kind: ParameterKind) -> &'static str {
    match kind {
        ParameterKind::Value { .. } | ParameterKind::Aggregate { .. } => "a value",
        ParameterKind::Pointer(Space::Local) => "local memory",
        ParameterKind::Pointer(_) => "a buffer",
        ParameterKind::Image(..) => "an image",
        ParameterKind::Sampler => "a sampler",
        ParameterKind::Queue => "a queue on the device",
    }
}
