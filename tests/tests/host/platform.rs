//! The platform, devices, contexts, queues and settings.

use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use crate::prelude::*;

#[test]
fn the_one_device_is_a_cpu() {
    for kind in
        [CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_DEFAULT, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU]
    {
        assert_eq!(count_devices(kind), Ok(1));
    }
    assert_eq!(count_devices(CL_DEVICE_TYPE_GPU), Err(CL_DEVICE_NOT_FOUND));
    assert_eq!(count_devices(i64::from(CL_DEVICE_TYPE_ALL as i32) as u64), Ok(1), "as Java passes it");
    assert_eq!([0, 1 << 20].map(count_devices), [Err(CL_INVALID_DEVICE_TYPE); 2]);
}

#[test]
fn the_platform_describes_itself() {
    let text = |name| info!(str, clGetPlatformInfo(Client::platform(), name));
    assert_eq!(
        [CL_PLATFORM_PROFILE, CL_PLATFORM_NAME, CL_PLATFORM_VENDOR].map(text),
        ["FULL_PROFILE", "FerroCL", "FerroCL"]
    );
    assert!(text(CL_PLATFORM_EXTENSIONS).split(' ').any(|name| name == "cl_khr_icd"));
}

#[test]
#[cfg(target_os = "linux")]
fn clinfo_has_every_query_answered() {
    use_driver();
    let output = std::process::Command::new("clinfo").arg("--raw").output().expect("clinfo is installed");
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("CL_DEVICE_TYPE_CPU"), "{text}");
    let errors: Vec<_> =
        text.lines().filter(|line| line.contains(": error ") || line.contains("size mismatch")).collect();
    assert_eq!(errors, [""; 0]);
}

#[test]
fn queries_refuse_short_room_and_other_vendors_names() {
    let (client, mut room) = (Client::new(), [0u8; 7]);
    let code = cl!(clGetDeviceInfo(*client.device, CL_DEVICE_TYPE, room.len(), room.as_mut_ptr().cast(), null_mut()));
    assert_eq!((code, room), (CL_INVALID_VALUE, [0; 7]));
    assert_eq!(info!([u8], clGetDeviceInfo(*client.device, CL_DEVICE_WARP_SIZE_NV)), Err(CL_INVALID_VALUE));
}

#[test]
fn advertised_extensions_are_those_that_kernels_see() {
    let client = Client::new();
    let extensions = info!(str, clGetDeviceInfo(*client.device, CL_DEVICE_EXTENSIONS));
    let check = |name| format!("#ifndef {name}\n#error {name}\n#endif\n");
    let of_host = [
        "cl_ext_buffer_device_address",
        "cl_intel_unified_shared_memory",
        "cl_khr_command_buffer",
        "cl_khr_command_buffer_mutable_dispatch",
        "cl_khr_create_command_queue",
        "cl_khr_device_uuid",
        "cl_khr_icd",
        "cl_khr_suggested_local_work_size",
    ];
    client.build(extensions.split(' ').filter(|name| !of_host.contains(name)).map(check).collect::<String>(), "");
}

#[test]
fn each_device_has_a_uuid_of_its_own_that_every_process_sees() {
    let uuids = |device| [CL_DEVICE_UUID, CL_DRIVER_UUID].map(|name| info!([u8; 16], clGetDeviceInfo(device, name)));
    let print_first = || {
        let mut devices = [null_mut(); 2];
        cl!(clGetDeviceIDs(Client::platform(), CL_DEVICE_TYPE_ALL, 2, devices.as_mut_ptr(), null_mut()));
        let [first, second] = devices.map(uuids);
        assert!(first[0] != second[0] && first[1] == second[1] && first[0] != first[1]);
        assert_eq!(info!(cl_uint, clGetDeviceInfo(devices[0], CL_DEVICE_LUID_VALID)), CL_FALSE);
        println!("{first:?}");
    };
    if let Some(output) = in_own_process(&[("FERROCL_DEVICES", "2")], print_first) {
        assert_eq!(String::from_utf8_lossy(&output.stdout), format!("{:?}\n", uuids(*Client::new().device)));
    }
}

#[test]
fn properties_are_checked_and_reported() {
    let client = Client::new();
    let context = |properties: &[isize]| {
        made(|code| cl!(clCreateContext(properties.as_ptr(), 1, &*client.device, None, null_mut(), code)))
            .map(Owned::context)
    };
    let platform = [CL_CONTEXT_PLATFORM, Client::platform() as isize, 0];
    assert_eq!(
        info!([isize], clGetContextInfo(*context(&platform).unwrap(), CL_CONTEXT_PROPERTIES)).unwrap(),
        platform
    );
    assert_eq!(context(&[&platform[..2], &platform].concat()).err(), Some(CL_INVALID_PROPERTY));
    assert_eq!(context(&[0x7777, 1, 0]).err(), Some(CL_INVALID_PROPERTY));

    let queue = |flags| {
        let properties = [CL_QUEUE_PROPERTIES.into(), flags, 0];
        made(|code| cl!(clCreateCommandQueueWithProperties(*client.context, *client.device, properties.as_ptr(), code)))
    };
    let profiling = Owned::queue(queue(CL_QUEUE_PROFILING_ENABLE).unwrap());
    assert_eq!(info!(u64, clGetCommandQueueInfo(*profiling, CL_QUEUE_PROPERTIES)), CL_QUEUE_PROFILING_ENABLE);
    assert_eq!(queue(1 << 20), Err(CL_INVALID_VALUE));
}

const CAUSE: &str = "clEnqueueNDRangeKernel: CL_INVALID_WORK_GROUP_SIZE: local size 48 does not divide global size 100 \
    in dimension 0, as it must without -cl-std=CL2.0 or later";

fn launch_badly(client: &Client) {
    let outcome = client.try_launch(&client.kernel(INCREMENT), &[&client.zeroed::<i32>(100)], &[100], Some(&[48]));
    assert_eq!(outcome.err(), Some(CL_INVALID_WORK_GROUP_SIZE));
}

#[test]
fn errors_are_logged_only_on_request() {
    for (setting, expected) in [("errors", format!("ferrocl: {CAUSE}\n")), ("", String::new())] {
        if let Some(output) = in_own_process(&[("FERROCL_LOG", setting)], || launch_badly(&Client::new())) {
            assert_eq!(String::from_utf8_lossy(&output.stderr), expected);
        }
    }
}

#[test]
fn the_context_callback_is_told_the_cause() {
    static HEARD: Mutex<Vec<String>> = Mutex::new(Vec::new());
    unsafe extern "C" fn hear(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the message is a C string.
        HEARD.lock().unwrap().push(unsafe { CStr::from_ptr(message) }.to_string_lossy().into());
    }
    let device = Client::new().device;
    let context = made(|code| cl!(clCreateContext(null(), 1, &*device, Some(hear), null_mut(), code))).unwrap();
    let client = Client::in_context(Owned::context(context), device);
    launch_badly(&client);
    let failed = client.user_event();
    set_status(&failed, -1);
    wait(&failed);
    let sampler = Owned::sampler(made(|code| cl!(clCreateSamplerWithProperties(context, null(), code))).unwrap());
    info!([u8], clGetSamplerInfo(*sampler, 0x7777)).unwrap_err();
    cl!(clSVMAlloc(context, 0, 0, 0));
    let expected = [
        CAUSE,
        "clWaitForEvents: CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: a user event was set to -1",
        "clGetSamplerInfo: CL_INVALID_VALUE: 0x7777 is not a query that this function answers",
        "clSVMAlloc: CL_INVALID_BUFFER_SIZE: the size is 0",
    ];
    assert_eq!(*HEARD.lock().unwrap(), expected);
}

#[test]
fn a_bad_setting_is_named_and_leaves_no_device() {
    let no_device = || assert_eq!(count_devices(CL_DEVICE_TYPE_CPU), Err(CL_DEVICE_NOT_FOUND));
    if let Some(output) = in_own_process(&[("FERROCL_TIER", "fast")], no_device) {
        let expected = "ferrocl: FERROCL_TIER is \"fast\": expected one of auto, interpret, quick, vector, wide\n";
        assert_eq!(String::from_utf8_lossy(&output.stderr), expected);
    }
}

#[test]
fn profiling_times_lie_between_two_readings_of_the_timer() {
    let client = Client::new();
    let now = || {
        let (mut device, mut host) = (0, 0);
        assert_eq!(cl!(clGetDeviceAndHostTimer(*client.device, &mut device, &mut host)), CL_SUCCESS);
        device
    };
    let (queue, kernel, values) =
        (client.queue_with(CL_QUEUE_PROFILING_ENABLE), client.kernel(INCREMENT), client.zeroed::<i32>(1));
    let unprofiled = client.launch(&kernel, &[&values], &[1], None);
    let mut times = vec![now()];
    let event = enqueue!(clEnqueueTask(*queue, *kernel), [*unprofiled]).unwrap();
    wait(&event);
    let names = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE;
    times.extend(names.map(|name| info!(u64, clGetEventProfilingInfo(*event, name))));
    times.push(now());
    assert!(times.is_sorted() && times[3] < times[4], "{times:?}");
    assert_eq!(
        info!([u64], clGetEventProfilingInfo(*unprofiled, CL_PROFILING_COMMAND_END)),
        Err(CL_PROFILING_INFO_NOT_AVAILABLE)
    );
}

#[test]
fn native_vectors_fill_a_register_and_scalars_are_preferred() {
    in_own_process(&[("FERROCL_CPU", "baseline")], || {
        let device = Client::new().device;
        let width = |name| info!(cl_uint, clGetDeviceInfo(*device, name));
        assert_eq!(width(CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR), 16);
        assert_eq!(width(CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF), 8);
        assert_eq!(width(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT), 4);
        assert_eq!(width(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE), 2);
        assert_eq!(width(CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT), 1);
    });
}
