//! What the host API tests share.

pub use std::ffi::c_void;
pub use std::ptr::{null, null_mut};

pub use ferrocl_tests::*;
pub use opencl_sys::*;

pub const INCREMENT: &str = "kernel void increment(global int *x) { x[get_global_id(0)] += 1; }";
/// Runs until the host sets the flag, and then writes 7 after it.
pub const WAIT_FOR_HOST: &str = "kernel void wait(volatile global int *x) { while (!x[0]); x[1] = 7; }";

/// Enqueues on a queue with a wait list, and gives the event: `enqueue!(clEnqueueTask(queue, kernel), [earlier])`.
#[macro_export]
macro_rules! enqueue {
    ($name:ident($($argument:expr),*) $(, $wait_list:expr)?) => {{
        let (wait_list, mut event): (Vec<cl_event>, _) = ([&[][..] $(, &$wait_list[..])?].concat(), null_mut());
        let start = if wait_list.is_empty() { null() } else { wait_list.as_ptr() };
        match cl!($name($($argument,)* wait_list.len() as cl_uint, start, &mut event)) {
            CL_SUCCESS => Ok(Owned::event(event)),
            code => Err(code),
        }
    }};
}
pub use crate::enqueue;

pub fn count_devices(kind: cl_device_type) -> Result<cl_uint, cl_int> {
    let mut count = 9;
    match cl!(clGetDeviceIDs(Client::platform(), kind, 0, null_mut(), &mut count)) {
        CL_SUCCESS => Ok(count),
        code => Err(code),
    }
}

pub fn status(event: &Event) -> cl_int {
    info!(cl_int, clGetEventInfo(**event, CL_EVENT_COMMAND_EXECUTION_STATUS))
}

pub fn wait(event: &Event) -> cl_int {
    cl!(clWaitForEvents(1, &**event))
}

pub fn set_status(event: &Event, status: cl_int) {
    assert_eq!(cl!(clSetUserEventStatus(**event, status)), CL_SUCCESS);
}

/// Builds a kernel and runs it on the workers.
pub fn run_something(client: &Client) {
    let source = "kernel void count(global int *x, int n) { while (n-- > 0) x[get_global_id(0)] += n; }";
    let values = client.zeroed::<i32>(4096);
    client.launch(&client.kernel(source), &[&values, &5], &[4096], None);
    assert_eq!(client.read(&values), [10; 4096]);
}

/// Runs a kernel that the calling thread takes no part in.
pub fn run_on_a_worker(client: &Client) {
    let flags = client.buffer(&[1, 0]);
    let event = client.launch(&client.kernel(WAIT_FOR_HOST), &[&flags], &[1], None);
    while status(&event) != CL_COMPLETE {
        std::thread::yield_now();
    }
    assert_eq!(client.read(&flags), [1, 7]);
}

/// A closure as the user data of a callback that is called once.
pub fn boxed<A>(callback: impl FnOnce(A) + 'static) -> *mut c_void {
    Box::into_raw(Box::new(Box::new(callback) as Box<dyn FnOnce(A)>)).cast()
}

unsafe fn call_boxed<A>(data: *mut c_void, argument: A) {
    // SAFETY: the data comes from `boxed`, with the same type of argument.
    let callback = unsafe { Box::from_raw(data.cast::<Box<dyn FnOnce(A)>>()) };
    callback(argument);
}

/// Takes a [`boxed`] closure of a handle.
pub unsafe extern "C" fn object_callback(object: *mut c_void, data: *mut c_void) {
    // SAFETY: the data is as documented.
    unsafe { call_boxed(data, object) }
}

pub fn on_status(event: cl_event, status: cl_int, callback: impl FnOnce(cl_int) + Send + 'static) {
    unsafe extern "C" fn call(_: cl_event, status: cl_int, data: *mut c_void) {
        // SAFETY: the data is the closure below.
        unsafe { call_boxed(data, status) }
    }
    assert_eq!(cl!(clSetEventCallback(event, status, Some(call), boxed(callback))), CL_SUCCESS);
}

/// Declares functions of an extension by their C signatures. Each is found by its name when it is called.
#[macro_export]
macro_rules! extension_functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub(crate) fn $name($($argument: $type),*) -> $result {
            let name = concat!(stringify!($name), "\0").as_ptr().cast();
            let address = cl!(clGetExtensionFunctionAddressForPlatform(Client::platform(), name));
            assert!(!address.is_null(), "the platform has no {}", stringify!($name));
            // SAFETY: that is the function's type.
            let function: extern "C" fn($($type),*) -> $result = unsafe { std::mem::transmute(address) };
            function($($argument),*)
        }
    )*};
}
pub use crate::extension_functions;
