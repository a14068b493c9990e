//! A context and a queue, and the things that most tests do with them. Whatever does not return a code must succeed.

use std::ffi::CString;
use std::marker::PhantomData;
use std::ptr::{null, null_mut};

use opencl_sys::*;

use crate::objects::zeros;
use crate::{Argument, Buffer, Event, Kernel, Owned, Plain, Program, Queue, cl, info, made};

pub struct Client {
    pub queue: Queue,
    pub context: Owned,
    pub device: Owned,
}

#[derive(Debug)]
pub struct BuildFailure {
    pub code: cl_int,
    pub log: String,
}

impl Client {
    pub fn platform() -> cl_platform_id {
        let mut platform = null_mut();
        assert_eq!(cl!(clGetPlatformIDs(1, &mut platform, null_mut())), CL_SUCCESS);
        platform
    }

    /// A new context with an in-order queue.
    pub fn new() -> Self {
        let mut device = null_mut();
        assert_eq!(
            cl!(clGetDeviceIDs(Self::platform(), CL_DEVICE_TYPE_DEFAULT, 1, &mut device, null_mut())),
            CL_SUCCESS
        );
        Self::on(Owned::device(device))
    }

    pub fn on(device: Owned) -> Self {
        let context = made(|code| cl!(clCreateContext(null(), 1, &*device, None, null_mut(), code)));
        Self::in_context(Owned::context(context.unwrap()), device)
    }

    pub fn in_context(context: Owned, device: Owned) -> Self {
        let queue = made(|code| cl!(clCreateCommandQueueWithProperties(*context, *device, null(), code)));
        Self { queue: Owned::queue(queue.unwrap()), context, device }
    }

    /// Another queue in the same context.
    pub fn queue_with(&self, properties: cl_command_queue_properties) -> Queue {
        Owned::queue(made(|code| cl!(clCreateCommandQueue(*self.context, *self.device, properties, code))).unwrap())
    }

    pub fn user_event(&self) -> Event {
        Owned::event(made(|code| cl!(clCreateUserEvent(*self.context, code))).unwrap())
    }

    /// A program that has not been built.
    pub fn source(&self, source: impl AsRef<[u8]>) -> Program {
        let source = [source.as_ref(), b"\0"].concat();
        let (mut start, length) = (source.as_ptr().cast(), source.len() - 1);
        Owned::program(
            made(|code| cl!(clCreateProgramWithSource(*self.context, 1, &mut start, &length, code))).unwrap(),
        )
    }

    pub fn log(&self, program: &Program) -> String {
        info!(str, clGetProgramBuildInfo(**program, *self.device, CL_PROGRAM_BUILD_LOG))
    }

    pub fn try_build(&self, source: impl AsRef<[u8]>, options: &str) -> Result<Program, BuildFailure> {
        let (program, options) = (self.source(source), CString::new(options).unwrap());
        match cl!(clBuildProgram(*program, 0, null(), options.as_ptr(), None, null_mut())) {
            CL_SUCCESS => Ok(program),
            code => Err(BuildFailure { code, log: self.log(&program) }),
        }
    }

    #[track_caller]
    pub fn build(&self, source: impl AsRef<[u8]>, options: &str) -> Program {
        match self.try_build(source, options) {
            Ok(program) => program,
            Err(BuildFailure { code, log }) => panic!("the build gave {code}:\n{log}"),
        }
    }

    #[track_caller]
    /// The program, built again from its binary.
    pub fn reload(&self, program: &Program) -> Program {
        let mut binary = vec![0u8; info!(usize, clGetProgramInfo(**program, CL_PROGRAM_BINARY_SIZES))];
        let mut start = binary.as_mut_ptr();
        assert_eq!(cl!(clGetProgramInfo(**program, CL_PROGRAM_BINARIES, 8, (&raw mut start).cast(), null_mut())), 0);
        let (context, device, size, mut start) = (*self.context, *self.device, binary.len(), binary.as_ptr());
        let loaded =
            made(|code| cl!(clCreateProgramWithBinary(context, 1, &device, &size, &mut start, null_mut(), code)));
        let loaded = Owned::program(loaded.unwrap());
        assert_eq!(cl!(clBuildProgram(*loaded, 0, null(), null(), None, null_mut())), 0);
        loaded
    }

    pub fn kernel_named(&self, program: &Program, name: &str) -> Kernel {
        let name = CString::new(name).unwrap();
        Owned::kernel(made(|code| cl!(clCreateKernel(**program, name.as_ptr(), code))).unwrap())
    }

    /// Builds a program that has one kernel, with no options.
    #[track_caller]
    pub fn kernel(&self, source: impl AsRef<[u8]>) -> Kernel {
        let (program, mut kernel) = (self.build(source, ""), null_mut());
        assert_eq!(cl!(clCreateKernelsInProgram(*program, 1, &mut kernel, null_mut())), CL_SUCCESS);
        Owned::kernel(kernel)
    }

    pub fn buffer<T: Plain>(&self, values: &[T]) -> Buffer<T> {
        self.buffer_with(CL_MEM_COPY_HOST_PTR, values.len(), values.as_ptr().cast_mut())
    }

    pub fn zeroed<T: Plain>(&self, length: usize) -> Buffer<T> {
        self.buffer(&zeros(length))
    }

    #[track_caller]
    pub fn buffer_with<T: Plain>(&self, flags: cl_mem_flags, length: usize, host: *mut T) -> Buffer<T> {
        let buffer = made(|code| cl!(clCreateBuffer(*self.context, flags, length * size_of::<T>(), host.cast(), code)));
        Buffer { memory: Owned::memory(buffer.unwrap()), length, element: PhantomData }
    }

    #[track_caller]
    pub fn read<T: Plain>(&self, buffer: &Buffer<T>) -> Vec<T> {
        let mut values = zeros::<T>(buffer.length);
        let (size, host) = (size_of_val(&values[..]), values.as_mut_ptr().cast());
        let code = cl!(clEnqueueReadBuffer(*self.queue, **buffer, CL_TRUE, 0, size, host, 0, null(), null_mut()));
        assert_eq!(code, CL_SUCCESS, "reading a buffer");
        values
    }

    #[track_caller]
    pub fn set_arguments(&self, kernel: &Kernel, arguments: &[&dyn Argument]) {
        for (index, (size, value)) in (0..).zip(arguments.iter().map(|argument| argument.size_and_value())) {
            assert_eq!(cl!(clSetKernelArg(**kernel, index, size, value)), CL_SUCCESS, "setting argument {index}");
        }
    }

    /// Sets the first arguments, and enqueues the kernel.
    #[track_caller]
    pub fn try_launch(
        &self,
        kernel: &Kernel,
        arguments: &[&dyn Argument],
        global: &[usize],
        local: Option<&[usize]>,
    ) -> Result<Event, cl_int> {
        self.set_arguments(kernel, arguments);
        let (dimensions, local, mut event) = (global.len() as cl_uint, local.map_or(null(), <[_]>::as_ptr), null_mut());
        match cl!(clEnqueueNDRangeKernel(
            *self.queue,
            **kernel,
            dimensions,
            null(),
            global.as_ptr(),
            local,
            0,
            null(),
            &mut event
        )) {
            CL_SUCCESS => Ok(Owned::event(event)),
            code => Err(code),
        }
    }

    #[track_caller]
    pub fn launch(
        &self,
        kernel: &Kernel,
        arguments: &[&dyn Argument],
        global: &[usize],
        local: Option<&[usize]>,
    ) -> Event {
        self.try_launch(kernel, arguments, global, local).expect("the launch is accepted")
    }

    #[track_caller]
    pub fn finish(&self) {
        assert_eq!(cl!(clFinish(*self.queue)), CL_SUCCESS);
    }
}

impl Default for Client {
    fn default() -> Self {
        Self::new()
    }
}
