//! Version 2 of `cl_khr_icd`, with the test in the place of a loader.

use std::ffi::c_char;
use std::mem::offset_of;

use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::prelude::*;

extension_functions! {
    fn clIcdGetFunctionAddressForPlatformKHR(platform: cl_platform_id, name: *const c_char) -> *mut c_void;
    fn clIcdSetPlatformDispatchDataKHR(platform: cl_platform_id, data: *mut c_void) -> cl_int;
}

fn word(start: *mut c_void, offset: usize) -> *mut c_void {
    // SAFETY: the tests read only within an object's header and its dispatch table.
    unsafe { start.byte_add(offset).cast::<*mut c_void>().read() }
}

#[test]
fn the_table_is_tagged_and_its_functions_are_found_by_name() {
    let platform = Client::platform();
    let slot = |offset| word(word(platform, 0), offset);
    let tags = [offset_of!(cl_icd_dispatch, clGetPlatformIDs), offset_of!(cl_icd_dispatch, clUnloadCompiler)];
    assert_eq!(tags.map(|offset| slot(offset).addr()), [0x4f50_454e_434c_3331; 2]);
    let find = |name: &std::ffi::CStr| clIcdGetFunctionAddressForPlatformKHR(platform, name.as_ptr());
    assert_eq!(find(c"clEnqueueTask"), slot(offset_of!(cl_icd_dispatch, clEnqueueTask)));
    assert_eq!([c"clCreateFromGLBuffer", c"clFinis"].map(find), [null_mut(); 2]);
    assert_eq!(clIcdSetPlatformDispatchDataKHR(null_mut(), null_mut()), CL_INVALID_PLATFORM);
    assert_eq!(cl!(clUnloadCompiler()), CL_SUCCESS);
}

#[test]
fn every_object_carries_the_loaders_data() {
    in_own_process(&[], || {
        drop(Client::new());
        // The system's loader may have set data of its own, which must stay.
        let (platform, mut own) = (Client::platform(), 0u8);
        let data = Some(word(platform, 8)).filter(|data| !data.is_null()).unwrap_or((&raw mut own).cast());
        assert_eq!(clIcdSetPlatformDispatchDataKHR(platform, data), CL_SUCCESS);
        let client = Client::new();
        let (kernel, buffer, event) = (client.kernel(INCREMENT), client.zeroed::<i32>(1), client.user_event());
        let objects = [platform, *client.device, *client.context, *client.queue, *kernel, *buffer, *event];
        assert_eq!(objects.map(|object| word(object, 8)), [data; 7]);
    });
}
