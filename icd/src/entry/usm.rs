//! The functions of `cl_intel_unified_shared_memory`.

use std::ptr;

use super::extension::extension_functions;
use crate::abi::arguments::*;
use crate::kernel;
use crate::prelude::*;
use crate::request::Request;
use crate::usm::{self, commands};

extension_functions! {
    create {
        clHostMemAllocINTEL(context: cl_context, names: *const cl_mem_properties_intel, size: usize, alignment: cl_uint)
            => usm::allocate(context, CL_MEM_TYPE_HOST_INTEL, ptr::null_mut(), properties(names), size, alignment);
        clDeviceMemAllocINTEL(context: cl_context, device: cl_device_id, names: *const cl_mem_properties_intel,
            size: usize, alignment: cl_uint)
            => usm::allocate(context, CL_MEM_TYPE_DEVICE_INTEL, device, properties(names), size, alignment);
        clSharedMemAllocINTEL(context: cl_context, device: cl_device_id, names: *const cl_mem_properties_intel,
            size: usize, alignment: cl_uint)
            => usm::allocate(context, CL_MEM_TYPE_SHARED_INTEL, device, properties(names), size, alignment);
    }

    status {
        clMemFreeINTEL(context: cl_context, pointer: *mut c_void) => usm::free(context, pointer);
        clMemBlockingFreeINTEL(context: cl_context, pointer: *mut c_void) => usm::free_after_use(context, pointer);
        clGetMemAllocInfoINTEL(context: cl_context, pointer: *const c_void, name: cl_mem_info_intel, capacity: usize,
            value: *mut c_void, size: *mut usize)
            => usm::info(context, pointer, name)?.deliver(capacity, value, out(size));
        clSetKernelArgMemPointerINTEL(kernel: cl_kernel, index: cl_uint, pointer: *const c_void)
            => kernel::set_unified_pointer(kernel, index, pointer);

        clEnqueueMemcpyINTEL(queue: cl_command_queue, blocking: cl_bool, to: *mut c_void, from: *const c_void,
            size: usize, count: cl_uint, events: *const cl_event, event: *mut cl_event)
            => commands::copy(Request::new(queue, list(count, events), out(event))?.blocking(blocking), host(to),
                host(from), size);
        clEnqueueMemFillINTEL(queue: cl_command_queue, to: *mut c_void, pattern: *const c_void, pattern_size: usize,
            size: usize, count: cl_uint, events: *const cl_event, event: *mut cl_event)
            => commands::fill(Request::new(queue, list(count, events), out(event))?, host(to),
                bytes(pattern, pattern_size), size);
        clEnqueueMemsetINTEL(queue: cl_command_queue, to: *mut c_void, value: cl_int, size: usize, count: cl_uint,
            events: *const cl_event, event: *mut cl_event)
            => commands::fill(Request::new(queue, list(count, events), out(event))?, host(to), Some(&[value as u8]),
                size);
        clEnqueueMigrateMemINTEL(queue: cl_command_queue, pointer: *const c_void, size: usize,
            flags: cl_mem_migration_flags, count: cl_uint, events: *const cl_event, event: *mut cl_event)
            => commands::migrate(Request::new(queue, list(count, events), out(event))?, flags);
        clEnqueueMemAdviseINTEL(queue: cl_command_queue, pointer: *const c_void, size: usize,
            advice: cl_mem_advice_intel, count: cl_uint, events: *const cl_event, event: *mut cl_event)
            => commands::advise(Request::new(queue, list(count, events), out(event))?, advice);
    }
}
