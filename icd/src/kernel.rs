//! Kernel objects: a kernel of a program, and the arguments that have been set for it.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use ferrocl_runtime::{Access, AddressKind, Argument, Arguments, ParameterKind, Space, SvmCapability};

use crate::device::Device;
use crate::memory::{MemoryObject, buffer, pipe};
use crate::prelude::*;
use crate::program::{Executables, Program};
use crate::svm;

pub(crate) struct Kernel {
    pub arguments: Mutex<Arguments>,
    /// It is locked after the arguments.
    pub last_launch: Mutex<runtime::LastLaunch>,
    /// The kernel as built for each of the program's devices. All have the same parameters as `first`.
    by_device: Vec<Option<runtime::Kernel>>,
    first: runtime::Kernel,
    attachment: Arc<()>,
    pub program: Handle<Program>,
}
object!(Kernel, "kernel", InvalidKernel);

impl Kernel {
    fn new(program: &Handle<Program>, executables: &Executables, first: runtime::Kernel) -> Result<Handle<Self>> {
        let name = first.name();
        let kinds =
            |kernel: &runtime::Kernel| kernel.signature().parameters.iter().map(|each| each.kind).collect::<Vec<_>>();
        let counterpart = |executable: &runtime::Program| {
            let kernel = executable.kernel(name).ok().filter(|kernel| kinds(kernel) == kinds(&first));
            kernel.ok_or_else(|| error!(InvalidKernelDefinition, "kernel `{name}` is not the same on all devices"))
        };
        let by_device = executables.by_device.iter().map(|executable| executable.as_ref().map(counterpart).transpose());
        Handle::new(Self {
            arguments: Mutex::new(Arguments::new(&first)),
            last_launch: Mutex::default(),
            by_device: by_device.collect::<Result<_>>()?,
            first,
            attachment: executables.attachment.clone(),
            program: program.clone(),
        })
    }

    pub fn on(&self, device: &Handle<Device>) -> Result<&runtime::Kernel> {
        let kernel = self.program.devices.position(device).and_then(|index| self.by_device[index].as_ref());
        kernel.ok_or_else(|| error!(InvalidProgramExecutable, "the program has not been built for the queue's device"))
    }

    /// The kernel as built for the device that a query names, which may be null if there is only one.
    pub fn asked_about(&self, device: cl_device_id) -> Result<&runtime::Kernel> {
        if device.is_null() {
            let is_only = self.by_device.iter().flatten().count() == 1;
            ensure!(is_only, InvalidDevice, "the device is null, and the kernel has several");
            return Ok(&self.first);
        }
        let built = self.by_device[self.program.devices.index(device)?].as_ref();
        built.ok_or_else(|| error!(InvalidDevice, "the kernel has not been built for the device"))
    }
}

pub(crate) fn create(program: cl_program, name: Option<&[u8]>) -> Result<Handle<Kernel>> {
    let program = Handle::<Program>::get(program)?;
    let name = name.ok_or_else(|| error!(InvalidValue, "the kernel's name is null"))?;
    let executables = program.executables()?;
    Kernel::new(&program, &executables, executables.first.kernel(&String::from_utf8_lossy(name))?)
}

pub(crate) fn create_all(program: cl_program, kernels: OutList<cl_kernel>, count: Out<cl_uint>) -> Result<()> {
    let program = Handle::<Program>::get(program)?;
    let executables = program.executables()?;
    let created = executables.first.kernels().map(|kernel| Kernel::new(&program, &executables, kernel));
    // Kernels that differ between devices are passed over.
    let created = created
        .filter(|kernel| !kernel.as_ref().is_err_and(|error| error.code() == ErrorCode::InvalidKernelDefinition));
    let created = created.collect::<Result<Vec<_>>>()?;
    kernels.require_room(created.len())?;
    count.set(created.len() as cl_uint);
    kernels.fill(created.into_iter().map(Handle::retain));
    Ok(())
}

pub(crate) fn clone(kernel: cl_kernel) -> Result<Handle<Kernel>> {
    let Kernel { arguments, by_device, first, attachment, program, .. } = &*Handle::get(kernel)?;
    Handle::new(Kernel {
        arguments: Mutex::new(lock(arguments).clone()),
        last_launch: Mutex::default(),
        by_device: by_device.clone(),
        first: first.clone(),
        attachment: attachment.clone(),
        program: program.clone(),
    })
}

pub(crate) fn set_argument(kernel: cl_kernel, index: cl_uint, size: usize, value: Option<&[u8]>) -> Result<()> {
    let kernel = Handle::<Kernel>::get(kernel)?;
    store_argument(&kernel, &mut lock(&kernel.arguments), index, size, value)
}

/// The `store_` functions change `arguments`, which are the kernel's own or those of a recorded launch of it.
pub(crate) fn store_argument(
    kernel: &Kernel,
    arguments: &mut Arguments,
    index: cl_uint,
    size: usize,
    value: Option<&[u8]>,
) -> Result<()> {
    let parameter = kernel.first.parameter(index as usize)?;
    let name = &parameter.name;
    // A null value stands for a null handle.
    let handle = || {
        ensure!(size == size_of::<cl_mem>(), InvalidArgSize, "`{name}` takes a handle, and not {size} bytes");
        Ok(value.and_then(<[u8]>::first_chunk).map_or(0, |&bytes| usize::from_ne_bytes(bytes)) as *mut c_void)
    };
    if parameter.qualifiers.pipe.is_some() {
        let object = Handle::<MemoryObject>::get(handle()?)?;
        kernel.program.context.require_same(&object.context, "pipe")?;
        return arguments.set_pipe(&kernel.first, index as usize, pipe::of(&object)?);
    }
    let argument = match parameter.kind {
        ParameterKind::Value { bytes } | ParameterKind::Aggregate { bytes, .. } => {
            // A value of the wrong size is not copied, since it need not be that long.
            ensure!(size == bytes as usize, InvalidArgSize, "`{name}` takes {bytes} bytes, not {size}");
            Argument::Bytes(value.ok_or_else(|| error!(InvalidArgValue, "the value of `{name}` is null"))?.into())
        }
        ParameterKind::Pointer(Space::Local) => {
            ensure!(value.is_none(), InvalidArgValue, "`{name}` points to local memory, so its value must be null");
            Argument::Local(size)
        }
        ParameterKind::Pointer(_) => match handle()? {
            null if null.is_null() => Argument::NullPointer,
            buffer => Argument::Buffer(buffer::get_in(&kernel.program.context, buffer)?.memory.downgrade()),
        },
        ParameterKind::Image(_, access) => crate::image::argument(&kernel.program.context, handle()?, access)?,
        ParameterKind::Queue => crate::device_queue::argument(&kernel.program.context, handle()?)?,
        ParameterKind::Sampler => crate::sampler::argument(&kernel.program.context, handle()?)?,
    };
    arguments.set(&kernel.first, index as usize, argument)
}

pub(crate) fn set_svm_pointer(kernel: cl_kernel, index: cl_uint, pointer: *const c_void) -> Result<()> {
    let kernel = Handle::<Kernel>::get(kernel)?;
    store_svm_pointer(&kernel, &mut lock(&kernel.arguments), index, pointer)
}

pub(crate) fn store_svm_pointer(
    kernel: &Kernel,
    arguments: &mut Arguments,
    index: cl_uint,
    pointer: *const c_void,
) -> Result<()> {
    svm::require(&kernel.program.context, SvmCapability::CoarseGrainBuffer)?;
    let argument = Argument::Address(pointer.expose_provenance(), AddressKind::Shared);
    arguments.set(&kernel.first, index as usize, argument)
}

pub(crate) fn set_device_pointer(kernel: cl_kernel, index: cl_uint, address: cl_ulong) -> Result<()> {
    let kernel = Handle::<Kernel>::get(kernel)?;
    kernel.program.context.require_device_addresses()?;
    let parameter = kernel.first.parameter(index as usize)?;
    let (name, is_global) = (&parameter.name, parameter.kind == ParameterKind::Pointer(Space::Global));
    ensure!(is_global, InvalidArgIndex, "`{name}` is not a pointer to global memory");
    let argument = Argument::Address(address as usize, AddressKind::Device);
    lock(&kernel.arguments).set(&kernel.first, index as usize, argument)
}

pub(crate) fn set_unified_pointer(kernel: cl_kernel, index: cl_uint, pointer: *const c_void) -> Result<()> {
    let kernel = Handle::<Kernel>::get(kernel)?;
    kernel.program.context.require_unified_shared_memory()?;
    let argument = Argument::Address(pointer.expose_provenance(), AddressKind::Unified);
    lock(&kernel.arguments).set(&kernel.first, index as usize, argument)
}

fn is_true(value: &[u8]) -> Result<bool> {
    let bytes =
        value.try_into().map_err(|_| error!(InvalidValue, "the value is a cl_bool, and not {} bytes", value.len()))?;
    Ok(cl_bool::from_ne_bytes(bytes) != CL_FALSE)
}

pub(crate) fn set_execution_info(
    kernel: cl_kernel,
    name: cl_kernel_exec_info,
    size: usize,
    value: Option<&[u8]>,
) -> Result<()> {
    let kernel = Handle::<Kernel>::get(kernel)?;
    store_execution_info(&kernel, &mut lock(&kernel.arguments), name, size, value)
}

pub(crate) fn store_execution_info(
    kernel: &Kernel,
    arguments: &mut Arguments,
    name: cl_kernel_exec_info,
    size: usize,
    value: Option<&[u8]>,
) -> Result<()> {
    let context = &kernel.program.context;
    let value = value.or((size == 0).then_some(&[])).ok_or_else(|| error!(InvalidValue, "the value is null"));
    let kind = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => {
            svm::require(context, SvmCapability::CoarseGrainBuffer).map(|()| AddressKind::Shared)?
        }
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => context.require_device_addresses().map(|()| AddressKind::Device)?,
        // A kernel can reach the host's memory whether or not it says that it will.
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            return if is_true(value?)? { svm::require(context, SvmCapability::FineGrainSystem) } else { Ok(()) };
        }
        CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => context.require_unified_shared_memory().map(|()| AddressKind::Unified)?,
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            context.require_unified_shared_memory()?;
            context.has_indirect_access.fetch_or(is_true(value?)?, Ordering::Relaxed);
            return Ok(());
        }
        _ => return Err(error!(InvalidValue, "{name:#06x} is not information that a kernel takes")),
    };
    let (addresses, rest) = value?.as_chunks();
    ensure!(rest.is_empty(), InvalidValue, "{size} bytes are not a whole number of pointers");
    arguments.set_indirect(kind, addresses.iter().copied().map(usize::from_ne_bytes));
    Ok(())
}

pub(crate) fn info(kernel: cl_kernel, name: cl_kernel_info) -> Result<Answer> {
    let kernel = Handle::<Kernel>::get(kernel)?;
    let signature = kernel.first.signature();
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => Answer::text(&signature.name),
        CL_KERNEL_NUM_ARGS => Answer::uint(signature.parameters.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => Answer::uint(kernel.reference_count()),
        CL_KERNEL_CONTEXT => Answer::handle(&kernel.program.context),
        CL_KERNEL_PROGRAM => Answer::handle(&kernel.program),
        CL_KERNEL_ATTRIBUTES if kernel.program.is_from_binary() => Answer::text(""),
        CL_KERNEL_ATTRIBUTES => Answer::text(&signature.attributes),
        _ => return Err(unknown_query(name)),
    })
}

pub(crate) fn argument_info(kernel: cl_kernel, index: cl_uint, name: cl_kernel_arg_info) -> Result<Answer> {
    let kernel = Handle::<Kernel>::get(kernel)?;
    let parameter = kernel.first.parameter(index as usize)?;
    Ok(match name {
        CL_KERNEL_ARG_NAME => Answer::text(&parameter.name),
        CL_KERNEL_ARG_TYPE_NAME => Answer::text(&parameter.type_name),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Answer::uint(match parameter.kind {
            ParameterKind::Pointer(Space::Global) | ParameterKind::Image(..) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ParameterKind::Pointer(Space::Constant) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ParameterKind::Pointer(Space::Local) => CL_KERNEL_ARG_ADDRESS_LOCAL,
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Answer::uint(match parameter.access() {
            Some(Access::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            Some(Access::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            Some(Access::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            None => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let bits = [
                (parameter.qualifiers.is_const, CL_KERNEL_ARG_TYPE_CONST),
                (parameter.qualifiers.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
                (parameter.qualifiers.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
                (parameter.qualifiers.pipe.is_some(), CL_KERNEL_ARG_TYPE_PIPE),
            ];
            Answer::ulong(bits.into_iter().filter_map(|(is_set, bit)| is_set.then_some(cl_ulong::from(bit))).sum())
        }
        _ => return Err(unknown_query(name)),
    })
}

pub(crate) fn work_group_info(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_work_group_info,
) -> Result<Answer> {
    let kernel = Handle::<Kernel>::get(kernel)?;
    let built = kernel.asked_about(device)?;
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => Answer::size(built.max_work_group_size()),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Answer::array(&built.required_local_size().unwrap_or_default()),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Answer::size(built.limits().preferred_work_group_size_multiple),
        CL_KERNEL_LOCAL_MEM_SIZE => Answer::ulong(built.local_memory_size(&lock(&kernel.arguments)) as cl_ulong),
        CL_KERNEL_PRIVATE_MEM_SIZE => Answer::ulong(built.private_memory_size() as cl_ulong),
        // Registers are not allocated before a launch, so this is what is known not to be in them.
        CL_KERNEL_SPILL_MEM_SIZE_INTEL if built.limits().has_extension("cl_intel_required_subgroup_size") => {
            Answer::ulong(built.private_memory_size() as cl_ulong)
        }
        CL_KERNEL_GLOBAL_WORK_SIZE => {
            return Err(error!(InvalidValue, "only a built-in kernel has a global work size"));
        }
        _ => return Err(unknown_query(name)),
    })
}
