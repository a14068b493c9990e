//! Reference counts, lifetimes, and handles that are not valid.

use std::sync::mpsc;

use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::prelude::*;

#[test]
fn reference_counts_follow_retain_and_release() {
    let Client { context, queue, .. } = Client::new();
    let counts = || {
        [
            info!(cl_uint, clGetContextInfo(*context, CL_CONTEXT_REFERENCE_COUNT)),
            info!(cl_uint, clGetCommandQueueInfo(*queue, CL_QUEUE_REFERENCE_COUNT)),
        ]
    };
    assert_eq!(counts(), [1, 1]);
    assert_eq!([cl!(clRetainContext(*context)), cl!(clRetainCommandQueue(*queue))], [CL_SUCCESS; 2]);
    assert_eq!(counts(), [2, 2]);
    assert_eq!([cl!(clReleaseContext(*context)), cl!(clReleaseCommandQueue(*queue))], [CL_SUCCESS; 2]);
    assert_eq!(counts(), [1, 1]);
}

#[test]
fn a_handle_works_while_a_dependant_holds_it() {
    let client = Client::new();
    let kernel = client.kernel(INCREMENT);
    let Client { context, queue, .. } = client;
    drop(context);

    let context = info!(cl_context, clGetCommandQueueInfo(*queue, CL_QUEUE_CONTEXT));
    assert_eq!([cl!(clRetainContext(context)), cl!(clReleaseContext(context))], [CL_SUCCESS; 2]);
    assert_eq!(
        cl!(clReleaseContext(context)),
        CL_INVALID_CONTEXT,
        "the queue's hold is not the application's to give up"
    );
    let program = info!(cl_program, clGetKernelInfo(*kernel, CL_KERNEL_PROGRAM));
    assert_eq!(info!(str, clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES)), "increment");

    drop((queue, kernel));
    assert_eq!(
        [cl!(clRetainContext(context)), cl!(clRetainProgram(program))],
        [CL_INVALID_CONTEXT, CL_INVALID_PROGRAM]
    );
}

#[test]
fn everything_may_be_released_while_a_kernel_runs() {
    let client = Client::new();
    let source =
        "kernel void copy(volatile global int *go, global int *to, global int *from) { while (!*go); *to = *from; }";
    let (mut go, mut result) = (std::sync::atomic::AtomicI32::new(0), 0);
    let flag = client.buffer_with(CL_MEM_USE_HOST_PTR, 1, go.get_mut());
    let (program, to, from) = (client.build(source, ""), client.zeroed::<i32>(1), client.buffer(&[42]));
    let kernel = client.kernel_named(&program, "copy");
    drop(program);
    let running = client.launch(&kernel, &[&flag, &to, &from], &[1], None);
    let read = enqueue!(clEnqueueReadBuffer(*client.queue, *to, CL_FALSE, 0, 4, (&raw mut result).cast())).unwrap();
    while status(&running) != CL_RUNNING {
        std::thread::yield_now();
    }
    drop((flag, to, from, kernel, running));
    go.store(1, std::sync::atomic::Ordering::Release);
    assert_eq!((wait(&read), result), (CL_SUCCESS, 42));
}

#[test]
fn destructors_run_newest_first_when_commands_have_let_go() {
    let (client, (sender, destroyed)) = (Client::new(), mpsc::channel());
    let note = |name: &'static str| {
        let sender = sender.clone();
        boxed(move |_: *mut c_void| sender.send(name).unwrap())
    };
    let (kernel, values, gate) = (client.kernel(INCREMENT), client.zeroed::<i32>(1), client.user_event());
    cl!(clSetContextDestructorCallback(*client.context, Some(object_callback), note("context")));
    cl!(clSetMemObjectDestructorCallback(*values, Some(object_callback), note("older")));
    cl!(clSetMemObjectDestructorCallback(*values, Some(object_callback), note("newer")));
    client.set_arguments(&kernel, &[&values]);
    let event = enqueue!(clEnqueueTask(*client.queue, *kernel), [*gate]).unwrap();
    drop(values);
    assert_eq!(destroyed.try_iter().count(), 0);

    // Neither the event nor the kernel's argument keeps the buffer.
    set_status(&gate, CL_COMPLETE);
    wait(&event);
    assert_eq!(Vec::from_iter(destroyed.try_iter()), ["newer", "older"]);
    assert_eq!(client.try_launch(&kernel, &[], &[1], None).err(), Some(CL_INVALID_MEM_OBJECT));
    drop((event, gate, kernel, client));
    assert_eq!(Vec::from_iter(destroyed.try_iter()), ["context"]);
}

#[test]
fn null_destroyed_and_mistyped_handles_get_their_own_codes() {
    // No other test may reuse the destroyed handles.
    in_own_process(&[("FERROCL_THREADS", "2")], || {
        let objects = |client: &Client| {
            let (buffer, program) = (client.zeroed::<u8>(1), client.source(INCREMENT));
            let (kernel, event) = (client.kernel(INCREMENT), client.user_event());
            let sampler = Owned::sampler(cl!(clCreateSamplerWithProperties(*client.context, null(), null_mut())));
            let (scheme, mut part) = ([CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0], null_mut());
            assert_eq!(cl!(clCreateSubDevices(*client.device, scheme.as_ptr(), 1, &mut part, null_mut())), CL_SUCCESS);
            let handles = [*client.context, *client.queue, *buffer, *program, *kernel, *event, *sampler, part];
            (handles, (buffer, program, kernel, event, sampler, Owned::device(part)))
        };
        let client = Client::new();
        let (destroyed, _) = objects(&Client::new());
        let (live, _owners) = objects(&client);
        type Retain = fn(*mut c_void) -> cl_int;
        let kinds: [(Retain, cl_int); 8] = [
            (|handle| cl!(clRetainContext(handle)), CL_INVALID_CONTEXT),
            (|handle| cl!(clRetainCommandQueue(handle)), CL_INVALID_COMMAND_QUEUE),
            (|handle| cl!(clRetainMemObject(handle)), CL_INVALID_MEM_OBJECT),
            (|handle| cl!(clRetainProgram(handle)), CL_INVALID_PROGRAM),
            (|handle| cl!(clRetainKernel(handle)), CL_INVALID_KERNEL),
            (|handle| cl!(clRetainEvent(handle)), CL_INVALID_EVENT),
            (|handle| cl!(clRetainSampler(handle)), CL_INVALID_SAMPLER),
            (|handle| cl!(clRetainDevice(handle)), CL_INVALID_DEVICE),
        ];
        for (kind, (retain, invalid)) in kinds.into_iter().enumerate() {
            assert_eq!([null_mut(), destroyed[kind], Client::platform()].map(retain), [invalid; 3]);
            assert_eq!(live.map(retain), std::array::from_fn(|other| if other == kind { CL_SUCCESS } else { invalid }));
        }
    });
}

#[test]
fn objects_of_two_contexts_do_not_mix() {
    let (ours, theirs) = (Client::new(), Client::new());
    let (kernel, buffer, event) = (ours.kernel(INCREMENT), theirs.zeroed::<i32>(1), theirs.user_event());
    assert_eq!(cl!(clSetKernelArg(*kernel, 0, 8, std::ptr::from_ref(&*buffer).cast())), CL_INVALID_CONTEXT);
    assert_eq!(theirs.try_launch(&kernel, &[], &[1], None).err(), Some(CL_INVALID_CONTEXT));
    assert_eq!(enqueue!(clEnqueueMarkerWithWaitList(*ours.queue), [*event]).err(), Some(CL_INVALID_CONTEXT));
    assert_eq!(enqueue!(clEnqueueMigrateMemObjects(*ours.queue, 1, &*buffer, 0)).err(), Some(CL_INVALID_CONTEXT));
}

/// A slot's function, called with zero for every argument but the place for a code.
trait CallWithZeros {
    /// The code, if the function gives one.
    fn call_with_zeros(self) -> Option<cl_int>;
}

macro_rules! call_with_zeros {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first, $($rest),*> CallWithZeros for unsafe extern "C" fn($first, $($rest),*) -> cl_int {
            fn call_with_zeros(self) -> Option<cl_int> {
                // SAFETY: every argument is a number or a pointer that may be null.
                Some(unsafe { self(std::mem::zeroed::<$first>(), $(std::mem::zeroed::<$rest>()),*) })
            }
        }

        impl<$first, $($rest),*> CallWithZeros for unsafe extern "C" fn($first, $($rest,)* *mut cl_int) -> *mut c_void {
            fn call_with_zeros(self) -> Option<cl_int> {
                // SAFETY: as above.
                let call = |code| unsafe { self(std::mem::zeroed::<$first>(), $(std::mem::zeroed::<$rest>(),)* code) };
                assert!(call(null_mut()).is_null());
                made(call).err()
            }
        }

        call_with_zeros!($($rest)*);
    };
}
call_with_zeros!(A B C D E F G H I J K L M N);

#[test]
fn every_dispatch_slot_refuses_zeros() {
    // SAFETY: an object starts with the address of its dispatch table.
    let table = unsafe { **Client::platform().cast::<&cl_icd_dispatch>() };
    macro_rules! refuse {
        ($($slot:ident)*; but $($other:ident)*) => {
            // With no `..`, this fails to compile if a slot is left out.
            let cl_icd_dispatch { $($slot,)* $($other: _,)* } = table;
            $(assert!(matches!($slot.unwrap().call_with_zeros(), Some(-72..0)), stringify!($slot));)*
        };
    }
    refuse! {
        clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext clCreateContextFromType
        clRetainContext clReleaseContext clGetContextInfo clCreateCommandQueue clRetainCommandQueue
        clReleaseCommandQueue clGetCommandQueueInfo clSetCommandQueueProperty clCreateBuffer clCreateImage2D
        clCreateImage3D clRetainMemObject clReleaseMemObject clGetSupportedImageFormats clGetMemObjectInfo
        clGetImageInfo clCreateSampler clRetainSampler clReleaseSampler clGetSamplerInfo clCreateProgramWithSource
        clCreateProgramWithBinary clRetainProgram clReleaseProgram clBuildProgram clGetProgramInfo
        clGetProgramBuildInfo clCreateKernel clCreateKernelsInProgram clRetainKernel clReleaseKernel clSetKernelArg
        clGetKernelInfo clGetKernelWorkGroupInfo clWaitForEvents clGetEventInfo clRetainEvent clReleaseEvent
        clGetEventProfilingInfo clFlush clFinish clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer
        clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage
        clEnqueueMapBuffer clEnqueueMapImage clEnqueueUnmapMemObject clEnqueueNDRangeKernel clEnqueueTask
        clEnqueueNativeKernel clEnqueueMarker clEnqueueWaitForEvents clEnqueueBarrier clCreateFromGLBuffer
        clCreateFromGLTexture2D clCreateFromGLTexture3D clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo
        clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clGetGLContextInfoKHR clGetDeviceIDsFromD3D10KHR
        clCreateFromD3D10BufferKHR clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR
        clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR clSetEventCallback clCreateSubBuffer
        clSetMemObjectDestructorCallback clCreateUserEvent clSetUserEventStatus clEnqueueReadBufferRect
        clEnqueueWriteBufferRect clEnqueueCopyBufferRect clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT
        clCreateEventFromGLsyncKHR clCreateSubDevices clRetainDevice clReleaseDevice clCreateImage
        clCreateProgramWithBuiltInKernels clCompileProgram clLinkProgram clUnloadPlatformCompiler clGetKernelArgInfo
        clEnqueueFillBuffer clEnqueueFillImage clEnqueueMigrateMemObjects clEnqueueMarkerWithWaitList
        clEnqueueBarrierWithWaitList clCreateFromGLTexture clGetDeviceIDsFromD3D11KHR clCreateFromD3D11BufferKHR
        clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR clCreateFromDX9MediaSurfaceKHR
        clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR clGetDeviceIDsFromDX9MediaAdapterKHR
        clEnqueueAcquireDX9MediaSurfacesKHR clEnqueueReleaseDX9MediaSurfacesKHR clCreateFromEGLImageKHR
        clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR
        clCreateCommandQueueWithProperties clCreatePipe clGetPipeInfo clEnqueueSVMFree clEnqueueSVMMemcpy
        clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap clCreateSamplerWithProperties clSetKernelArgSVMPointer
        clSetKernelExecInfo clGetKernelSubGroupInfoKHR clCloneKernel clCreateProgramWithIL clEnqueueSVMMigrateMem
        clGetDeviceAndHostTimer clGetHostTimer clGetKernelSubGroupInfo clSetDefaultDeviceCommandQueue
        clSetProgramReleaseCallback clSetProgramSpecializationConstant clCreateBufferWithProperties
        clCreateImageWithProperties clSetContextDestructorCallback clGetKernelSuggestedLocalWorkSize;
        but clGetPlatformIDs clUnloadCompiler clGetExtensionFunctionAddress clGetExtensionFunctionAddressForPlatform
        clSVMAlloc clSVMFree
    }
    // SAFETY: these take null too, and have no code to fail with.
    unsafe {
        assert!(table.clGetExtensionFunctionAddress.unwrap()(null()).is_null());
        assert!(table.clGetExtensionFunctionAddressForPlatform.unwrap()(null_mut(), null()).is_null());
        assert!(table.clSVMAlloc.unwrap()(null_mut(), 0, 0, 0).is_null());
        table.clSVMFree.unwrap()(null_mut(), null_mut());
    }
}
