//! Every function of the C API: its signature, and the call that it becomes once its pointers are Rust values.
//!
//! Each gets a private function for the dispatch table, and an exported one for programs that link the driver directly.
//! The table must not hold the exported ones, since those names may bind to the loader, which calls the table.
#![allow(non_snake_case)]

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr;

use super::foreign_slots::Refusing;
use super::shapes::{part, rectangle};
use super::tag::tagged;
use crate::abi::arguments::*;
use crate::abi::callback::{self, ErrorFunction, EventFunction, FreeFunction, NativeFunction, ObjectFunction};
use crate::handle::{release, retain};
use crate::memory::{buffer, map, pipe, transfer};
use crate::prelude::*;
use crate::request::{self, Request};
use crate::{
    absent, context, device, device_info, device_queue, event, image, kernel, launch, memory, partition, platform,
    program, queue, sampler, sub_group, svm,
};

macro_rules! function {
    ($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr) => {
        // A function that is refused outright has no use for most of its arguments.
        #[allow(unused_variables, unused_unsafe)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            // SAFETY: the application keeps its side of the specification, which is all that the conversions ask.
            unsafe { $body }
        }

        const _: () = {
            #[unsafe(export_name = stringify!($name))]
            unsafe extern "C" fn exported($($argument: $type),*) -> $result {
                // SAFETY: the contract is the same.
                unsafe { $name($($argument),*) }
            }
        };
    };
}

/// Each family has its own first or last arguments, which its entries leave out.
macro_rules! entry_points {
    (
        plain { $($p:ident($($pa:ident: $pt:ty),*) -> $pr:ty => $pb:expr;)* }
        status { $($s:ident($s0:ident: $st0:ty $(, $sa:ident: $st:ty)*) => $sb:expr;)* }
        create { $($c:ident($c0:ident: $ct0:ty $(, $ca:ident: $ct:ty)*) => $cb:expr;)* }
        query($name:ident) { $($q:ident($q0:ident: $qt0:ty $(, $qa:ident: $qt:ty)*) => $qb:expr;)* }
        enqueue($request:ident) { $($e:ident($($ea:ident: $et:ty),*) => $eb:expr;)* }
        foreign { $($f:ident)* }
    ) => {
        $(function!($p($($pa: $pt),*) -> $pr = $pb);)*
        $(function!($s($s0: $st0 $(, $sa: $st)*) -> cl_int = super::status(stringify!($s), $s0 as usize, || $sb));)*
        $(function!($c($c0: $ct0, $($ca: $ct,)* code: *mut cl_int) -> *mut c_void =
            super::create(stringify!($c), $c0 as usize, out(code), || $cb));)*
        $(function!($q($q0: $qt0, $($qa: $qt,)* $name: cl_uint, capacity: usize, value: *mut c_void, size: *mut usize) -> cl_int =
            super::status(stringify!($q), $q0 as usize, || $qb?.deliver(capacity, value, out(size))));)*
        $(function!($e(queue: cl_command_queue, $($ea: $et,)* count: cl_uint, events: *const cl_event, event: *mut cl_event) -> cl_int =
            super::status(stringify!($e), queue as usize, || {
                let $request = Request::new(queue, list(count, events), out(event))?;
                $eb
            }));)*

        pub(super) static DISPATCH: MaybeUninit<cl_icd::cl_icd_dispatch> = tagged(cl_icd::cl_icd_dispatch {
            $($p: Some($p),)*
            $($s: Some($s),)*
            $($c: Some($c),)*
            $($q: Some($q),)*
            $($e: Some($e),)*
            $($f: Refusing::SLOT,)*
        });

        /// The function of a slot. A loader has its own answer for an extension that the driver does not have.
        fn dispatched_function(name: Option<&[u8]>) -> *mut c_void {
            match name.and_then(|name| str::from_utf8(name).ok()) {
                $(Some(stringify!($p)) => $p as *mut c_void,)*
                $(Some(stringify!($s)) => $s as *mut c_void,)*
                $(Some(stringify!($c)) => $c as *mut c_void,)*
                $(Some(stringify!($q)) => $q as *mut c_void,)*
                $(Some(stringify!($e)) => $e as *mut c_void,)*
                _ => ptr::null_mut(),
            }
        }
    };
}

function!(clIcdGetPlatformIDsKHR(capacity: cl_uint, platforms: *mut cl_platform_id, count: *mut cl_uint) -> cl_int =
match platform::is_listed_already() {
    true => {
        out(count).set(0);
        CL_PLATFORM_NOT_FOUND_KHR
    }
    false => clGetPlatformIDs(capacity, platforms, count),
});

function!(clIcdGetFunctionAddressForPlatformKHR(platform: cl_platform_id, name: *const c_char) -> *mut c_void =
    dispatched_function(text(name).filter(|_| platform == platform::handle())));

function!(clIcdSetPlatformDispatchDataKHR(platform: cl_platform_id, data: *mut c_void) -> cl_int =
    super::status("clIcdSetPlatformDispatchDataKHR", 0, || platform::set_dispatch_data(platform, data)));

function!(clSetKernelArgDevicePointerEXT(kernel: cl_kernel, index: cl_uint, address: cl_ulong) -> cl_int =
    super::status("clSetKernelArgDevicePointerEXT", kernel.addr(), || kernel::set_device_pointer(kernel, index, address)));

fn extension_function(name: Option<&[u8]>) -> *mut c_void {
    match name {
        Some(b"clIcdGetPlatformIDsKHR") => clIcdGetPlatformIDsKHR as *mut c_void,
        Some(b"clIcdGetFunctionAddressForPlatformKHR") => clIcdGetFunctionAddressForPlatformKHR as *mut c_void,
        Some(b"clIcdSetPlatformDispatchDataKHR") => clIcdSetPlatformDispatchDataKHR as *mut c_void,
        Some(b"clCreateProgramWithILKHR") => clCreateProgramWithIL as *mut c_void,
        Some(b"clCreateCommandQueueWithPropertiesKHR") => clCreateCommandQueueWithProperties as *mut c_void,
        Some(b"clGetKernelSuggestedLocalWorkSizeKHR") => clGetKernelSuggestedLocalWorkSize as *mut c_void,
        Some(b"clGetKernelSubGroupInfoKHR") => clGetKernelSubGroupInfoKHR as *mut c_void,
        Some(b"clSetKernelArgDevicePointerEXT") => clSetKernelArgDevicePointerEXT as *mut c_void,
        // This is how ocl-icd finds it.
        Some(b"clGetPlatformInfo") => clGetPlatformInfo as *mut c_void,
        _ => name
            .and_then(|name| super::usm::find(name).or_else(|| super::command_buffer::find(name)))
            .unwrap_or(ptr::null_mut()),
    }
}

entry_points! {
    plain {
        clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void => extension_function(text(name));
        clGetExtensionFunctionAddressForPlatform(platform: cl_platform_id, name: *const c_char) -> *mut c_void
            => extension_function(text(name).filter(|_| platform == platform::handle()));
        clUnloadCompiler() -> cl_int => CL_SUCCESS;
        clWaitForEvents(count: cl_uint, events: *const cl_event) -> cl_int
            => super::status("clWaitForEvents", list(count, events).first_address(),
                || event::wait(list(count, events)));
        clSVMAlloc(context: cl_context, flags: cl_svm_mem_flags, size: usize, alignment: cl_uint) -> *mut c_void
            => super::create("clSVMAlloc", context.addr(), out(ptr::null_mut()),
                || svm::allocate(context, flags, size, alignment));
        clSVMFree(context: cl_context, pointer: *mut c_void) -> ()
            => _ = super::status("clSVMFree", context.addr(), || svm::free(context, pointer));
    }

    status {
        clGetPlatformIDs(capacity: cl_uint, platforms: *mut cl_platform_id, count: *mut cl_uint)
            => platform::get_ids(out_list(capacity, platforms), out(count));
        clUnloadPlatformCompiler(platform: cl_platform_id) => platform::check(platform);

        clGetDeviceIDs(platform: cl_platform_id, kind: cl_device_type, capacity: cl_uint, devices: *mut cl_device_id,
            count: *mut cl_uint)
            => device::get_ids(platform, kind, out_list(capacity, devices), out(count));
        clCreateSubDevices(device: cl_device_id, scheme: *const cl_device_partition_property, capacity: cl_uint,
            devices: *mut cl_device_id, count: *mut cl_uint)
            => partition::create(device, partition_properties(scheme), out_list(capacity, devices), out(count));
        clRetainDevice(device: cl_device_id) => device::retain(device);
        clReleaseDevice(device: cl_device_id) => device::release(device);
        clGetHostTimer(device: cl_device_id, host_time: *mut cl_ulong) => device::read_timers(device, [out(host_time)]);
        clGetDeviceAndHostTimer(device: cl_device_id, device_time: *mut cl_ulong, host_time: *mut cl_ulong)
            => device::read_timers(device, [out(device_time), out(host_time)]);

        clRetainContext(context: cl_context) => retain::<context::Context>(context);
        clReleaseContext(context: cl_context) => release::<context::Context>(context);
        clSetContextDestructorCallback(context: cl_context, notify: Option<ObjectFunction>, data: *mut c_void)
            => context::on_destroy(context, callback::required(notify, data));

        clRetainCommandQueue(queue: cl_command_queue) => queue::retain(queue);
        clReleaseCommandQueue(queue: cl_command_queue) => queue::release(queue);
        clSetCommandQueueProperty(queue: cl_command_queue, properties: cl_command_queue_properties, enable: cl_bool,
            old: *mut cl_command_queue_properties)
            => queue::set_property(queue, properties, enable != 0, out(old));
        clSetDefaultDeviceCommandQueue(context: cl_context, device: cl_device_id, queue: cl_command_queue)
            => device_queue::set_default(context, device, queue);
        clFlush(queue: cl_command_queue) => queue::flush(queue);
        clFinish(queue: cl_command_queue) => queue::finish(queue);
        clEnqueueMarker(queue: cl_command_queue, event: *mut cl_event)
            => request::marker_with_event(Request::new(queue, list(0, ptr::null()), out(event))?);
        clEnqueueBarrier(queue: cl_command_queue)
            => request::barrier(Request::new(queue, list(0, ptr::null()), out(ptr::null_mut()))?);
        clEnqueueWaitForEvents(queue: cl_command_queue, count: cl_uint, events: *const cl_event)
            => request::wait_for_events(queue, list(count, events));

        clRetainMemObject(memory: cl_mem) => retain::<memory::MemoryObject>(memory);
        clReleaseMemObject(memory: cl_mem) => release::<memory::MemoryObject>(memory);
        clSetMemObjectDestructorCallback(memory: cl_mem, notify: Option<ObjectFunction>, data: *mut c_void)
            => memory::on_destroy(memory, callback::required(notify, data));

        clGetSupportedImageFormats(context: cl_context, flags: cl_mem_flags, kind: cl_mem_object_type,
            capacity: cl_uint, formats: *mut cl_image_format, count: *mut cl_uint)
            => image::supported_formats(context, flags, kind, out_list(capacity, formats), out(count));
        clRetainSampler(sampler: cl_sampler) => retain::<sampler::Sampler>(sampler);
        clReleaseSampler(sampler: cl_sampler) => release::<sampler::Sampler>(sampler);

        clRetainProgram(program: cl_program) => retain::<program::Program>(program);
        clReleaseProgram(program: cl_program) => release::<program::Program>(program);
        clBuildProgram(program: cl_program, count: cl_uint, devices: *const cl_device_id, options: *const c_char,
            notify: Option<ObjectFunction>, data: *mut c_void)
            => program::build(program, list(count, devices), text(options), callback::optional(notify, data));
        clCompileProgram(program: cl_program, count: cl_uint, devices: *const cl_device_id, options: *const c_char,
            header_count: cl_uint, headers: *const cl_program, names: *mut *const c_char,
            notify: Option<ObjectFunction>, data: *mut c_void)
            => program::compile(program, list(count, devices), text(options), list(header_count, headers),
                texts(header_count, names, ptr::null()), callback::optional(notify, data));
        clSetProgramReleaseCallback(program: cl_program, notify: Option<ObjectFunction>, data: *mut c_void)
            => absent::feature::<program::Program>(program, absent::PROGRAM_DESTRUCTORS).map(drop);
        clSetProgramSpecializationConstant(program: cl_program, id: cl_uint, size: usize, value: *const c_void)
            => program::spirv::specialise(program, id, bytes(value, size));

        clCreateKernelsInProgram(program: cl_program, capacity: cl_uint, kernels: *mut cl_kernel, count: *mut cl_uint)
            => kernel::create_all(program, out_list(capacity, kernels), out(count));
        clRetainKernel(kernel: cl_kernel) => retain::<kernel::Kernel>(kernel);
        clReleaseKernel(kernel: cl_kernel) => release::<kernel::Kernel>(kernel);
        clSetKernelArg(kernel: cl_kernel, index: cl_uint, size: usize, value: *const c_void)
            => kernel::set_argument(kernel, index, size, bytes(value, size));
        clSetKernelArgSVMPointer(kernel: cl_kernel, index: cl_uint, pointer: *const c_void)
            => kernel::set_svm_pointer(kernel, index, pointer);
        clSetKernelExecInfo(kernel: cl_kernel, name: cl_kernel_exec_info, size: usize, value: *const c_void)
            => kernel::set_execution_info(kernel, name, size, bytes(value, size));
        clGetKernelSubGroupInfo(kernel: cl_kernel, device: cl_device_id, name: cl_uint, input_size: usize,
            input: *const c_void, capacity: usize, value: *mut c_void, size: *mut usize)
            => sub_group::info(kernel, device, name, bytes(input, input_size), capacity)?
                .deliver(capacity, value, out(size));
        clGetKernelSubGroupInfoKHR(kernel: cl_kernel, device: cl_device_id, name: cl_uint, input_size: usize,
            input: *const c_void, capacity: usize, value: *mut c_void, size: *mut usize)
            => sub_group::info(kernel, device, name, bytes(input, input_size), capacity)?
                .deliver(capacity, value, out(size));
        clGetKernelSuggestedLocalWorkSize(queue: cl_command_queue, kernel: cl_kernel, dimensions: cl_uint,
            offset: *const usize, global: *const usize, local: *mut usize)
            => launch::suggest_local_size(queue, kernel, sizes(dimensions, offset, global, ptr::null()),
                out_list(dimensions, local));

        clRetainEvent(event: cl_event) => retain::<event::Event>(event);
        clReleaseEvent(event: cl_event) => release::<event::Event>(event);
        clSetUserEventStatus(event: cl_event, status: cl_int) => event::set_user_status(event, status);
        clSetEventCallback(event: cl_event, status: cl_int, notify: Option<EventFunction>, data: *mut c_void)
            => event::set_callback(event, status, callback::required(notify, data));
    }

    create {
        clCreateContext(names: *const cl_context_properties, count: cl_uint, devices: *const cl_device_id,
            notify: Option<ErrorFunction>, data: *mut c_void)
            => context::create(properties(names), list(count, devices), callback::optional(notify, data)?);
        clCreateContextFromType(names: *const cl_context_properties, kind: cl_device_type,
            notify: Option<ErrorFunction>, data: *mut c_void)
            => context::create_from_type(properties(names), kind, callback::optional(notify, data)?);

        clCreateCommandQueue(context: cl_context, device: cl_device_id, flags: cl_command_queue_properties)
            => queue::create(context, device, flags);
        clCreateCommandQueueWithProperties(context: cl_context, device: cl_device_id, names: *const cl_queue_properties)
            => queue::create_with_properties(context, device, properties(names));

        clCreateBuffer(context: cl_context, flags: cl_mem_flags, size: usize, pointer: *mut c_void)
            => buffer::create(context, &[], flags, size, host(pointer));
        clCreateBufferWithProperties(context: cl_context, names: *const cl_mem_properties, flags: cl_mem_flags,
            size: usize, pointer: *mut c_void)
            => buffer::create(context, properties(names), flags, size, host(pointer));
        clCreateSubBuffer(buffer: cl_mem, flags: cl_mem_flags, kind: cl_buffer_create_type, region: *const c_void)
            => buffer::create_sub_buffer(buffer, flags, (kind == CL_BUFFER_CREATE_TYPE_REGION).then(|| read(region.cast())));
        clEnqueueMapBuffer(queue: cl_command_queue, buffer: cl_mem, blocking: cl_bool, flags: cl_map_flags,
            offset: usize, size: usize, count: cl_uint, events: *const cl_event, event: *mut cl_event)
            => map::map_buffer(Request::new(queue, list(count, events), out(event))?.blocking(blocking), buffer, flags,
                offset, size);
        clCreatePipe(context: cl_context, flags: cl_mem_flags, packet_size: cl_uint, packets: cl_uint,
            names: *const cl_pipe_properties)
            => pipe::create(context, flags, packet_size, packets, properties(names));

        clCreateImage(context: cl_context, flags: cl_mem_flags, format: *const cl_image_format,
            description: *const cl_image_desc, pointer: *mut c_void)
            => image::create(context, &[], flags, read(format), read(description), host(pointer));
        clCreateImageWithProperties(context: cl_context, names: *const cl_mem_properties, flags: cl_mem_flags,
            format: *const cl_image_format, description: *const cl_image_desc, pointer: *mut c_void)
            => image::create(context, properties(names), flags, read(format), read(description), host(pointer));
        clCreateImage2D(context: cl_context, flags: cl_mem_flags, format: *const cl_image_format, width: usize,
            height: usize, row_pitch: usize, pointer: *mut c_void)
            => image::create_without_descriptor(context, flags, read(format),
                (CL_MEM_OBJECT_IMAGE2D, [width, height, 1]), [row_pitch, 0], host(pointer));
        clCreateImage3D(context: cl_context, flags: cl_mem_flags, format: *const cl_image_format, width: usize,
            height: usize, depth: usize, row_pitch: usize, slice_pitch: usize, pointer: *mut c_void)
            => image::create_without_descriptor(context, flags, read(format),
                (CL_MEM_OBJECT_IMAGE3D, [width, height, depth]), [row_pitch, slice_pitch], host(pointer));
        clEnqueueMapImage(queue: cl_command_queue, image: cl_mem, blocking: cl_bool, flags: cl_map_flags,
            origin: *const usize, region: *const usize, row_pitch: *mut usize, slice_pitch: *mut usize,
            count: cl_uint, events: *const cl_event, event: *mut cl_event)
            => image::transfer::map(Request::new(queue, list(count, events), out(event))?.blocking(blocking),
                part(image, origin, region), flags, [out(row_pitch), out(slice_pitch)]);
        clCreateSampler(context: cl_context, normalized: cl_bool, addressing: cl_addressing_mode, filter: cl_filter_mode)
            => sampler::create(context, sampler::Settings { normalized, addressing, filter });
        clCreateSamplerWithProperties(context: cl_context, names: *const cl_sampler_properties)
            => sampler::create_with_properties(context, properties(names));

        clCreateProgramWithSource(context: cl_context, count: cl_uint, strings: *mut *const c_char, lengths: *const usize)
            => program::create_with_source(context, texts(count, strings, lengths));
        clCreateProgramWithBinary(context: cl_context, count: cl_uint, devices: *const cl_device_id,
            lengths: *const usize, starts: *mut *const u8, statuses: *mut cl_int)
            => program::create_with_binaries(context, list(count, devices), binaries(count, starts, lengths),
                out_list(count, statuses));
        clCreateProgramWithBuiltInKernels(context: cl_context, count: cl_uint, devices: *const cl_device_id,
            names: *const c_char)
            => absent::built_in_kernels(context, list(count, devices));
        clCreateProgramWithIL(context: cl_context, start: *const c_void, length: usize)
            => program::spirv::create(context, bytes(start, length));
        clLinkProgram(context: cl_context, count: cl_uint, devices: *const cl_device_id, options: *const c_char,
            input_count: cl_uint, inputs: *const cl_program, notify: Option<ObjectFunction>, data: *mut c_void)
            => program::link(context, list(count, devices), text(options), list(input_count, inputs),
                callback::optional(notify, data));

        clCreateKernel(program: cl_program, name: *const c_char) => kernel::create(program, text(name));
        clCloneKernel(kernel: cl_kernel) => kernel::clone(kernel);
        clCreateUserEvent(context: cl_context) => event::create_user_event(context);
    }

    query(name) {
        clGetPlatformInfo(platform: cl_platform_id) => platform::info(platform, name);
        clGetDeviceInfo(device: cl_device_id) => device_info::info(device, name);
        clGetContextInfo(context: cl_context) => context::info(context, name);
        clGetCommandQueueInfo(queue: cl_command_queue) => queue::info(queue, name);
        clGetMemObjectInfo(memory: cl_mem) => memory::info(memory, name);
        clGetImageInfo(image: cl_mem) => image::info(image, name);
        clGetSamplerInfo(sampler: cl_sampler) => sampler::info(sampler, name);
        clGetPipeInfo(pipe: cl_mem) => pipe::info(pipe, name);
        clGetProgramInfo(program: cl_program) => program::info(program, name);
        clGetProgramBuildInfo(program: cl_program, device: cl_device_id) => program::build_info(program, device, name);
        clGetKernelInfo(kernel: cl_kernel) => kernel::info(kernel, name);
        clGetKernelArgInfo(kernel: cl_kernel, index: cl_uint) => kernel::argument_info(kernel, index, name);
        clGetKernelWorkGroupInfo(kernel: cl_kernel, device: cl_device_id) => kernel::work_group_info(kernel, device, name);
        clGetEventInfo(event: cl_event) => event::info(event, name);
        clGetEventProfilingInfo(event: cl_event) => event::profiling_info(event, name);
    }

    enqueue(request) {
        clEnqueueMarkerWithWaitList() => request::marker(request);
        clEnqueueBarrierWithWaitList() => request::barrier(request);

        clEnqueueReadBuffer(buffer: cl_mem, blocking: cl_bool, offset: usize, size: usize, pointer: *mut c_void)
            => transfer::read(request.blocking(blocking), buffer, offset, size, host(pointer));
        clEnqueueWriteBuffer(buffer: cl_mem, blocking: cl_bool, offset: usize, size: usize, pointer: *const c_void)
            => transfer::write(request.blocking(blocking), buffer, offset, size, host(pointer));
        clEnqueueCopyBuffer(from: cl_mem, to: cl_mem, from_offset: usize, to_offset: usize, size: usize)
            => transfer::copy(request, (from, from_offset), (to, to_offset), size);
        clEnqueueFillBuffer(buffer: cl_mem, pattern: *const c_void, pattern_size: usize, offset: usize, size: usize)
            => transfer::fill(request, buffer, bytes(pattern, pattern_size), offset, size);
        clEnqueueReadBufferRect(buffer: cl_mem, blocking: cl_bool, origin: *const usize, host_origin: *const usize,
            region: *const usize, row: usize, slice: usize, host_row: usize, host_slice: usize, pointer: *mut c_void)
            => transfer::read_rectangle(request.blocking(blocking), (buffer, rectangle(origin, region, row, slice)),
                (host(pointer), rectangle(host_origin, region, host_row, host_slice)));
        clEnqueueWriteBufferRect(buffer: cl_mem, blocking: cl_bool, origin: *const usize, host_origin: *const usize,
            region: *const usize, row: usize, slice: usize, host_row: usize, host_slice: usize, pointer: *const c_void)
            => transfer::write_rectangle(request.blocking(blocking), (buffer, rectangle(origin, region, row, slice)),
                (host(pointer), rectangle(host_origin, region, host_row, host_slice)));
        clEnqueueCopyBufferRect(from: cl_mem, to: cl_mem, from_origin: *const usize, to_origin: *const usize,
            region: *const usize, from_row: usize, from_slice: usize, to_row: usize, to_slice: usize)
            => transfer::copy_rectangle(request, (from, rectangle(from_origin, region, from_row, from_slice)),
                (to, rectangle(to_origin, region, to_row, to_slice)));
        clEnqueueUnmapMemObject(memory: cl_mem, pointer: *mut c_void) => map::unmap(request, memory, pointer);
        clEnqueueMigrateMemObjects(count: cl_uint, objects: *const cl_mem, flags: cl_mem_migration_flags)
            => memory::migrate(request, list(count, objects), flags);

        clEnqueueReadImage(image: cl_mem, blocking: cl_bool, origin: *const usize, region: *const usize,
            row_pitch: usize, slice_pitch: usize, pointer: *mut c_void)
            => image::transfer::read(request.blocking(blocking), part(image, origin, region), host(pointer),
                [row_pitch, slice_pitch]);
        clEnqueueWriteImage(image: cl_mem, blocking: cl_bool, origin: *const usize, region: *const usize,
            row_pitch: usize, slice_pitch: usize, pointer: *const c_void)
            => image::transfer::write(request.blocking(blocking), part(image, origin, region), host(pointer),
                [row_pitch, slice_pitch]);
        clEnqueueFillImage(image: cl_mem, color: *const c_void, origin: *const usize, region: *const usize)
            => image::transfer::fill(request, part(image, origin, region), |size| bytes(color, size));
        clEnqueueCopyImage(from: cl_mem, to: cl_mem, from_origin: *const usize, to_origin: *const usize,
            region: *const usize)
            => image::transfer::copy(request, part(from, from_origin, region), part(to, to_origin, region));
        clEnqueueCopyImageToBuffer(image: cl_mem, buffer: cl_mem, origin: *const usize, region: *const usize,
            offset: usize)
            => image::transfer::copy_to_buffer(request, part(image, origin, region), buffer, offset);
        clEnqueueCopyBufferToImage(buffer: cl_mem, image: cl_mem, offset: usize, origin: *const usize,
            region: *const usize)
            => image::transfer::copy_from_buffer(request, part(image, origin, region), buffer, offset);

        clEnqueueNDRangeKernel(kernel: cl_kernel, dimensions: cl_uint, offset: *const usize, global: *const usize,
            local: *const usize)
            => launch::nd_range(request, kernel, sizes(dimensions, offset, global, local));
        clEnqueueTask(kernel: cl_kernel) => launch::task(request, kernel);
        clEnqueueNativeKernel(function: Option<NativeFunction>, block: *mut c_void, size: usize, count: cl_uint,
            buffers: *const cl_mem, locations: *mut *const c_void)
            => launch::native(request, callback::native_kernel(function, block, size, list(count, locations))?,
                list(count, buffers));

        clEnqueueSVMFree(count: cl_uint, pointers: *mut *mut c_void, free: Option<FreeFunction>, data: *mut c_void)
            => svm::commands::free(request, list(count, pointers), callback::free(free, data));
        clEnqueueSVMMemcpy(blocking: cl_bool, to: *mut c_void, from: *const c_void, size: usize)
            => svm::commands::copy(request.blocking(blocking), CL_COMMAND_SVM_MEMCPY, host(to), host(from), size);
        clEnqueueSVMMemFill(pointer: *mut c_void, pattern: *const c_void, pattern_size: usize, size: usize)
            => svm::commands::fill(request, CL_COMMAND_SVM_MEMFILL, host(pointer), bytes(pattern, pattern_size), size);
        clEnqueueSVMMap(blocking: cl_bool, flags: cl_map_flags, pointer: *mut c_void, size: usize)
            => svm::commands::map(request.blocking(blocking), flags, pointer, size);
        clEnqueueSVMUnmap(pointer: *mut c_void) => svm::commands::unmap(request, pointer);
        clEnqueueSVMMigrateMem(count: cl_uint, pointers: *mut *const c_void, sizes: *const usize,
            flags: cl_mem_migration_flags)
            => svm::commands::migrate(request, list(count, pointers), array(sizes, count as usize), flags);
    }

    foreign {
        clCreateFromGLBuffer clCreateFromGLTexture clCreateFromGLTexture2D clCreateFromGLTexture3D
        clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo clGetGLContextInfoKHR
        clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clCreateEventFromGLsyncKHR
        clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR
        clGetDeviceIDsFromD3D10KHR clCreateFromD3D10BufferKHR clCreateFromD3D10Texture2DKHR
        clCreateFromD3D10Texture3DKHR clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR
        clGetDeviceIDsFromD3D11KHR clCreateFromD3D11BufferKHR clCreateFromD3D11Texture2DKHR
        clCreateFromD3D11Texture3DKHR clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR
        clGetDeviceIDsFromDX9MediaAdapterKHR clCreateFromDX9MediaSurfaceKHR clEnqueueAcquireDX9MediaSurfacesKHR
        clEnqueueReleaseDX9MediaSurfacesKHR
        clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT
    }
}
