//! Contexts. All devices share one memory, so a context only says which objects may be used together.

mod allocations;
mod default_queues;

use std::sync::atomic::AtomicBool;

pub(crate) use allocations::{Allocation, Allocations, Unified};
use default_queues::DefaultQueues;

use crate::abi::{ErrorCallback, ObjectCallback};
use crate::device::{self, Devices};
use crate::prelude::*;
use crate::{platform, support};

pub(crate) struct Context {
    pub devices: Devices,
    /// Each of these holds the context, until it is freed.
    pub svm: Allocations,
    pub backlog: runtime::Backlog,
    /// Whether a kernel has been allowed to reach unified shared memory that its launches do not hold.
    pub has_indirect_access: AtomicBool,
    pub default_queues: DefaultQueues,
    properties: Vec<cl_context_properties>,
    on_error: Option<ErrorCallback>,
    destructors: runtime::Destructors,
}
object!(Context, "context", InvalidContext);

impl Context {
    /// The first device, for whatever is the same on all of them.
    pub fn device(&self) -> &runtime::Device {
        &self.devices[0].inner
    }

    pub fn limits(&self) -> &runtime::Limits {
        self.device().limits()
    }

    /// The context of a call that needs images.
    pub fn with_images(context: cl_context) -> Result<Handle<Self>> {
        let context = Handle::<Self>::get(context)?;
        context.require_images().map(|()| context)
    }

    pub fn require_images(&self) -> Result<()> {
        support::require(self.limits().image_support, "images")
    }

    pub fn require_device_addresses(&self) -> Result<()> {
        support::require(self.limits().buffer_device_address, "cl_ext_buffer_device_address")
    }

    pub fn require_unified_shared_memory(&self) -> Result<()> {
        support::require(self.limits().unified_shared_memory, "cl_intel_unified_shared_memory")
    }

    pub fn notify(&self, message: String) {
        if let Some(callback) = self.on_error {
            runtime::post_callback(move || callback.call(&message));
            runtime::await_callbacks();
        }
    }

    /// Checks that an object whose context is `other` may be used in this one.
    pub fn require_same(&self, other: &Self, object: &str) -> Result<()> {
        ensure!(std::ptr::eq(self, other), InvalidContext, "the {object} belongs to another context");
        Ok(())
    }
}

/// The names and values in a list of properties, or `None` if a name is there twice.
pub(crate) fn property_pairs<T: PartialEq>(properties: &[T]) -> Option<&[[T; 2]]> {
    let pairs = properties.as_chunks::<2>().0;
    let repeats =
        pairs.iter().enumerate().any(|(index, [name, _])| pairs[..index].iter().any(|[other, _]| other == name));
    (!repeats).then_some(pairs)
}

fn check_properties(properties: &[cl_context_properties]) -> Result<()> {
    for &[name, value] in
        property_pairs(properties).ok_or_else(|| error!(InvalidProperty, "a property is given twice"))?
    {
        match (name, value) {
            (CL_CONTEXT_PLATFORM, _) => platform::check(value as cl_platform_id)?,
            (CL_CONTEXT_INTEROP_USER_SYNC, 0 | 1) => {}
            _ => {
                return Err(error!(
                    InvalidProperty,
                    "context property {name:#x} with value {value:#x} is not supported"
                ));
            }
        }
    }
    Ok(())
}

fn new(
    properties: &[cl_context_properties],
    devices: Devices,
    on_error: Option<ErrorCallback>,
) -> Result<Handle<Context>> {
    Handle::new(Context {
        devices,
        svm: Default::default(),
        backlog: Default::default(),
        has_indirect_access: false.into(),
        default_queues: Default::default(),
        properties: properties.to_vec(),
        on_error,
        destructors: Default::default(),
    })
}

pub(crate) fn create(
    properties: &[cl_context_properties],
    devices: List<cl_device_id>,
    on_error: Option<ErrorCallback>,
) -> Result<Handle<Context>> {
    check_properties(properties)?;
    let devices = devices.required("device list")?.iter().map(|&device| Handle::get(device)).collect::<Result<_>>()?;
    new(properties, devices, on_error)
}

pub(crate) fn create_from_type(
    properties: &[cl_context_properties],
    kind: cl_device_type,
    on_error: Option<ErrorCallback>,
) -> Result<Handle<Context>> {
    check_properties(properties)?;
    new(properties, device::of_type(kind)?.iter().cloned().collect(), on_error)
}

pub(crate) fn on_destroy(context: cl_context, callback: Result<ObjectCallback>) -> Result<()> {
    let (address, context, callback) = (context.addr(), Handle::<Context>::get(context)?, callback?);
    callback.add_to(&context.destructors, address, ());
    Ok(())
}

pub(crate) fn info(context: cl_context, name: cl_context_info) -> Result<Answer> {
    let context = Handle::<Context>::get(context)?;
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => Answer::uint(context.reference_count()),
        CL_CONTEXT_NUM_DEVICES => Answer::uint(context.devices.len() as cl_uint),
        CL_CONTEXT_DEVICES => Answer::handles(&context.devices),
        CL_CONTEXT_PROPERTIES => Answer::array(&context.properties),
        _ => return Err(unknown_query(name)),
    })
}
