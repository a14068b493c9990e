//! Memory objects: what buffers, images and pipes have in common.

pub(crate) mod buffer;
pub(crate) mod flags;
pub(crate) mod image_kinds;
pub(crate) mod map;
pub(crate) mod pipe;
pub(crate) mod transfer;

use ferrocl_runtime::{Command, Image, Memory, Pipe, Rights};

use crate::abi::{HostPointer, ObjectCallback};
use crate::context::Context;
use crate::mappings::Mappings;
use crate::prelude::*;
use crate::request::Request;
use flags::Flags;

pub(crate) struct MemoryObject {
    pub memory: Memory,
    pub flags: Flags,
    /// A buffer has neither this nor the next.
    pub image: Option<Image>,
    pub pipe: Option<Pipe>,
    /// The object whose memory this one shares.
    pub parent: Option<Handle<MemoryObject>>,
    pub context: Handle<Context>,
    properties: Vec<cl_mem_properties>,
    has_device_address: bool,
    mappings: Mappings,
}
object!(MemoryObject, "memory object", InvalidMemObject);

impl MemoryObject {
    /// `properties` are those that the caller has not dealt with, so there must be none.
    pub fn new(
        context: Handle<Context>,
        memory: Memory,
        flags: Flags,
        properties: &[cl_mem_properties],
    ) -> Result<Self> {
        if let [name, _, ..] = properties {
            return Err(error!(InvalidProperty, "{name:#x} is not a supported property of memory objects"));
        }
        adopt(&context, &memory, flags);
        Ok(Self {
            memory,
            flags,
            image: None,
            pipe: None,
            parent: None,
            context,
            properties: properties.to_vec(),
            has_device_address: false,
            mappings: Mappings::default(),
        })
    }

    /// Any memory object that the request's queue can use.
    pub fn for_request(request: &Request, object: cl_mem) -> Result<Handle<Self>> {
        let object = Handle::<Self>::get(object)?;
        request.queue.context.require_same(&object.context, "memory object")?;
        Ok(object)
    }

    fn uses_svm(&self) -> bool {
        let allocation = self.context.svm.find(self.memory.address().addr());
        self.image.is_none() && allocation.is_some_and(|allocation| allocation.unified.is_none())
    }

    /// Where a sub-buffer starts in its buffer.
    fn offset(&self) -> usize {
        self.parent.as_ref().map_or(0, |parent| self.memory.address().addr() - parent.memory.address().addr())
    }
}

/// Makes `memory` one of the context's, which kernels may use as `flags` say.
pub(crate) fn adopt(context: &Handle<Context>, memory: &Memory, flags: Flags) {
    memory.restrict_kernels(Rights { reads: flags.kernel_reads(), writes: flags.kernel_writes() });
    // Commands can keep the memory after its handle is gone, and the context must outlive that too.
    let owner = context.clone();
    memory.destructors().push(move || drop(owner));
}

/// The memory of a new object: the application's own, a copy of it, or fresh bytes, as the flags say.
///
/// `too_small` is the code for a host pointer into shared virtual memory that ends too soon.
pub(crate) fn allocate(
    context: &Context,
    flags: Flags,
    size: usize,
    host: HostPointer,
    too_small: ErrorCode,
) -> Result<Memory> {
    flags.check_host_pointer(host)?;
    let device = context.device();
    if host.is_null() {
        return Memory::undefined(device, size);
    }
    device.check_allocation_size(size)?;
    let original = match context.svm.find(host.address()) {
        Some(shared) => (shared.memory.slice(shared.offset_of(host.address()), size)).map_err(|cause| {
            ferrocl_runtime::Error::new(
                too_small,
                format_args!("the host pointer is in a shared allocation, and {cause}"),
            )
        })?,
        None => host.memory(size)?,
    };
    if flags.has(CL_MEM_COPY_HOST_PTR) {
        runtime::copy_to_device(device, original)
    } else if is_apart_from_host(context, &original) {
        runtime::copy_to_device(device, original.clone()).inspect(|memory| memory.map_into(original))
    } else {
        original.shared_with(device)
    }
}

/// Whether the host is to see these bytes only through a copy at another address, as it never does shared memory.
fn is_apart_from_host(context: &Context, memory: &Memory) -> bool {
    !context.limits().host_unified_memory && context.svm.find(memory.address().addr()).is_none()
}

pub(crate) fn on_destroy(object: cl_mem, callback: Result<ObjectCallback>) -> Result<()> {
    let (address, object, callback) = (object.addr(), Handle::<MemoryObject>::get(object)?, callback?);
    callback.add_to(object.memory.destructors(), address, object.context.clone());
    Ok(())
}

pub(crate) fn migrate(request: Request, objects: List<cl_mem>, flags: cl_mem_migration_flags) -> Result<()> {
    for &object in objects.required("list of memory objects")? {
        MemoryObject::for_request(&request, object)?;
    }
    check_migration_flags(flags)?;
    request.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::NOTHING)
}

pub(crate) fn check_migration_flags(flags: cl_mem_migration_flags) -> Result<()> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(flags & !known == 0, InvalidValue, "{flags:#x} are not migration flags");
    Ok(())
}

pub(crate) fn info(object: cl_mem, name: cl_mem_info) -> Result<Answer> {
    let object = Handle::<MemoryObject>::get(object)?;
    Ok(match name {
        CL_MEM_TYPE if object.pipe.is_some() => Answer::uint(CL_MEM_OBJECT_PIPE),
        CL_MEM_TYPE => Answer::uint(object.image.as_ref().map_or(CL_MEM_OBJECT_BUFFER, image_kinds::object_type)),
        CL_MEM_FLAGS => Answer::ulong(object.flags.bits()),
        CL_MEM_SIZE => Answer::size(object.memory.size()),
        CL_MEM_HOST_PTR if object.flags.has(CL_MEM_USE_HOST_PTR) => {
            Answer::pointer(object.memory.host_address().cast())
        }
        CL_MEM_HOST_PTR => Answer::pointer(std::ptr::null_mut()),
        CL_MEM_MAP_COUNT => Answer::uint(object.mappings.count()),
        CL_MEM_REFERENCE_COUNT => Answer::uint(object.reference_count()),
        CL_MEM_CONTEXT => Answer::handle(&object.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => Answer::handle(object.parent.as_ref()),
        CL_MEM_OFFSET => Answer::size(object.offset()),
        CL_MEM_USES_SVM_POINTER => Answer::flag(object.uses_svm()),
        CL_MEM_DEVICE_ADDRESS_EXT => {
            ensure!(object.has_device_address, InvalidOperation, "the object was not created with a device address");
            Answer::array(&vec![object.memory.address().addr() as cl_ulong; object.context.devices.len()])
        }
        CL_MEM_PROPERTIES => Answer::array(&object.properties),
        _ => return Err(unknown_query(name)),
    })
}
