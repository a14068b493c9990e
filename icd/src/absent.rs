//! What the specification says that a device must answer for the optional features that it does not have.

use crate::context::Context;
use crate::handle::Object;
use crate::prelude::*;
use crate::support::unsupported;

pub(crate) const PROGRAM_DESTRUCTORS: &str = "destructors of program-scope variables";

/// Checks the object, and then refuses.
pub(crate) fn feature<T: Object>(object: *mut c_void, feature: &str) -> Result<*mut c_void> {
    Handle::<T>::get(object)?;
    Err(unsupported(feature))
}

pub(crate) fn built_in_kernels(context: cl_context, devices: List<cl_device_id>) -> Result<cl_program> {
    Handle::<Context>::get(context)?.devices.members(devices.required("device list")?)?;
    Err(error!(InvalidValue, "the device has no built-in kernels"))
}
