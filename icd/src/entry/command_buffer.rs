//! The functions of `cl_khr_command_buffer` and `cl_khr_command_buffer_mutable_dispatch`.

use super::extension::extension_functions;
use super::shapes::{part, rectangle};
use crate::abi::arguments::*;
use crate::abi::update::updates;
use crate::command_buffer::record::Recorder;
use crate::command_buffer::{self, CommandBuffer, mutable};
use crate::handle::{release, retain};
use crate::memory::transfer;
use crate::prelude::*;
use crate::{image, request, svm};

/// Adds the functions that record what a `clEnqueue*` function does. They leave out their first and last arguments.
macro_rules! with_recording_functions {
    (
        create { $($create:tt)* }
        status { $($status:tt)* }
        record($request:ident) { $($name:ident($($argument:ident: $type:ty),*) => $body:expr;)* }
    ) => {
        extension_functions! {
            create { $($create)* }
            status {
                $($status)*
                $($name(buffer: cl_command_buffer_khr, queue: cl_command_queue, names: *const cl_command_properties_khr,
                    $($argument: $type,)* count: cl_uint, points: *const cl_sync_point_khr,
                    point: *mut cl_sync_point_khr, handle: *mut cl_mutable_command_khr)
                    => {
                        let recorder = Recorder::new(buffer, queue, list(count, points), out(point))?;
                        let $request = recorder.into_request(properties(names), out(handle))?;
                        $body
                    };)*
            }
        }
    };
}

with_recording_functions! {
    create {
        clCreateCommandBufferKHR(count: cl_uint, queues: *const cl_command_queue,
            names: *const cl_command_buffer_properties_khr) for list(count, queues).first_address()
            => command_buffer::create(list(count, queues), properties(names));
    }

    status {
        clRetainCommandBufferKHR(buffer: cl_command_buffer_khr) => retain::<CommandBuffer>(buffer);
        clReleaseCommandBufferKHR(buffer: cl_command_buffer_khr) => release::<CommandBuffer>(buffer);
        clFinalizeCommandBufferKHR(buffer: cl_command_buffer_khr) => command_buffer::finalise(buffer);
        clEnqueueCommandBufferKHR(queue_count: cl_uint, queues: *const cl_command_queue, buffer: cl_command_buffer_khr,
            count: cl_uint, events: *const cl_event, event: *mut cl_event) for buffer.addr()
            => command_buffer::enqueue(buffer, list(queue_count, queues), list(count, events), out(event));
        clGetCommandBufferInfoKHR(buffer: cl_command_buffer_khr, name: cl_command_buffer_info_khr, capacity: usize,
            value: *mut c_void, size: *mut usize)
            => command_buffer::info(buffer, name)?.deliver(capacity, value, out(size));

        clCommandNDRangeKernelKHR(buffer: cl_command_buffer_khr, queue: cl_command_queue,
            names: *const cl_command_properties_khr, kernel: cl_kernel, dimensions: cl_uint, offset: *const usize,
            global: *const usize, local: *const usize, count: cl_uint, points: *const cl_sync_point_khr,
            point: *mut cl_sync_point_khr, handle: *mut cl_mutable_command_khr)
            => Recorder::new(buffer, queue, list(count, points), out(point))?
                .launch(properties(names), kernel, sizes(dimensions, offset, global, local), out(handle));
        clUpdateMutableCommandsKHR(buffer: cl_command_buffer_khr, count: cl_uint,
            kinds: *const cl_command_buffer_update_type_khr, configurations: *const *const c_void)
            => mutable::update(buffer, updates(list(count, kinds), list(count, configurations)));
        clGetMutableCommandInfoKHR(command: cl_mutable_command_khr, name: cl_mutable_command_info_khr, capacity: usize,
            value: *mut c_void, size: *mut usize) for mutable::buffer_of(command)
            => mutable::info(command, name)?.deliver(capacity, value, out(size));
    }

    record(request) {
        clCommandBarrierWithWaitListKHR() => request::barrier(request);

        clCommandCopyBufferKHR(from: cl_mem, to: cl_mem, from_offset: usize, to_offset: usize, size: usize)
            => transfer::copy(request, (from, from_offset), (to, to_offset), size);
        clCommandCopyBufferRectKHR(from: cl_mem, to: cl_mem, from_origin: *const usize, to_origin: *const usize,
            region: *const usize, from_row: usize, from_slice: usize, to_row: usize, to_slice: usize)
            => transfer::copy_rectangle(request, (from, rectangle(from_origin, region, from_row, from_slice)),
                (to, rectangle(to_origin, region, to_row, to_slice)));
        clCommandFillBufferKHR(to: cl_mem, pattern: *const c_void, pattern_size: usize, offset: usize, size: usize)
            => transfer::fill(request, to, bytes(pattern, pattern_size), offset, size);

        clCommandCopyImageKHR(from: cl_mem, to: cl_mem, from_origin: *const usize, to_origin: *const usize,
            region: *const usize)
            => image::transfer::copy(request, part(from, from_origin, region), part(to, to_origin, region));
        clCommandCopyImageToBufferKHR(from: cl_mem, to: cl_mem, origin: *const usize, region: *const usize, offset: usize)
            => image::transfer::copy_to_buffer(request, part(from, origin, region), to, offset);
        clCommandCopyBufferToImageKHR(from: cl_mem, to: cl_mem, offset: usize, origin: *const usize, region: *const usize)
            => image::transfer::copy_from_buffer(request, part(to, origin, region), from, offset);
        clCommandFillImageKHR(to: cl_mem, color: *const c_void, origin: *const usize, region: *const usize)
            => image::transfer::fill(request, part(to, origin, region), |size| bytes(color, size));

        clCommandSVMMemcpyKHR(to: *mut c_void, from: *const c_void, size: usize)
            => svm::commands::copy(request, CL_COMMAND_SVM_MEMCPY, host(to), host(from), size);
        clCommandSVMMemFillKHR(to: *mut c_void, pattern: *const c_void, pattern_size: usize, size: usize)
            => svm::commands::fill(request, CL_COMMAND_SVM_MEMFILL, host(to), bytes(pattern, pattern_size), size);
    }
}
