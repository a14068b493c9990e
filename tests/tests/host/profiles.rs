//! Standing in for other devices: `FERROCL_PROFILE` and `FERROCL_DEVICES`.

use crate::prelude::*;

const NOTHING: &str = "kernel void nothing() {}";

fn image(client: &Client, width: usize) -> Result<Memory, cl_int> {
    let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_FLOAT };
    made(|code| cl!(clCreateImage2D(*client.context, 0, &format, width, 1, 0, null_mut(), code))).map(Owned::memory)
}

#[test]
fn the_gpu_profile_reports_a_gpu_and_holds_launches_to_its_limits() {
    in_own_process(&[("FERROCL_PROFILE", "gpu")], || {
        assert_eq!([CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU].map(count_devices), [Ok(1), Err(CL_DEVICE_NOT_FOUND)]);
        let client = Client::new();
        assert_eq!(info!(usize, clGetDeviceInfo(*client.device, CL_DEVICE_MAX_WORK_GROUP_SIZE)), 256);
        assert_eq!(info!(u64, clGetDeviceInfo(*client.device, CL_DEVICE_LOCAL_MEM_SIZE)), 32 << 10);
        run_something(&client);

        let nothing = client.kernel(NOTHING);
        assert_eq!(info!(usize, clGetKernelWorkGroupInfo(*nothing, null_mut(), CL_KERNEL_WORK_GROUP_SIZE)), 256);
        let in_groups_of = |size: [usize; 3]| client.try_launch(&nothing, &[], &size, Some(&size)).err();
        assert_eq!(
            [[16, 16, 1], [32, 16, 1], [1, 1, 128]].map(in_groups_of),
            [None, Some(CL_INVALID_WORK_GROUP_SIZE), Some(CL_INVALID_WORK_ITEM_SIZE)]
        );

        let kernel = client.kernel("kernel void k(local char *scratch, constant char *table) {}");
        let with = |(local, constant)| {
            client.try_launch(&kernel, &[&Local(local), &client.zeroed::<u8>(constant)], &[1], None).err()
        };
        const REFUSED: Option<cl_int> = Some(CL_OUT_OF_RESOURCES);
        assert_eq!([(32_768, 65_536), (32_769, 1), (1, 65_537)].map(with), [None, REFUSED, REFUSED]);
        let by_value = |size: usize| {
            let kernel = client.kernel(format!("struct s {{ char c[{size}]; }}; kernel void k(struct s s) {{}}"));
            client.try_launch(&kernel, &[&Bytes(&vec![0; size])], &[1], None).err()
        };
        assert_eq!([1024, 1025].map(by_value), [None, REFUSED]);
        assert_eq!([16_384, 16_385].map(|width| image(&client, width).err()), [None, Some(CL_INVALID_IMAGE_SIZE)]);
    });
}

#[test]
fn the_local_size_that_the_driver_chooses_is_within_the_profile() {
    for (profile, expected) in [("cpu", 1009), ("gpu", 1)] {
        in_own_process(&[("FERROCL_PROFILE", profile)], || {
            let client = Client::new();
            let kernel =
                client.kernel("kernel void k(global int *x) { if (!get_global_id(0)) *x = get_local_size(0); }");
            let size = client.zeroed::<i32>(1);
            client.launch(&kernel, &[&size], &[1009], None);
            assert_eq!(client.read(&size), [expected]);
        });
    }
}

#[test]
fn the_minimal_profile_has_no_optional_feature() {
    in_own_process(&[("FERROCL_PROFILE", "minimal")], || {
        let client = Client::new();
        let (context, device) = (*client.context, *client.device);
        run_something(&client);
        assert_eq!(info!(u64, clGetDeviceInfo(device, CL_DEVICE_DOUBLE_FP_CONFIG)), 0);
        assert_eq!(info!(cl_uint, clGetDeviceInfo(device, CL_DEVICE_IMAGE_SUPPORT)), CL_FALSE);
        assert!(!info!(str, clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS)).contains("cl_khr_fp"));
        for name in ["cl_khr_fp64", "cl_khr_fp16", "__opencl_c_fp64", "__opencl_c_images", "__IMAGE_SUPPORT__"] {
            client.build(format!("#ifdef {name}\n#error {name}\n#endif"), "-cl-std=CL3.0");
        }
        for parameter in ["double x", "image2d_t x"] {
            let outcome = client.try_build(format!("kernel void k({parameter}) {{}}"), "");
            assert_eq!(outcome.unwrap_err().code, CL_BUILD_PROGRAM_FAILURE);
        }

        assert_eq!(image(&client, 1).err(), Some(CL_INVALID_OPERATION));
        let sampler = made(|code| cl!(clCreateSamplerWithProperties(context, null(), code)));
        assert_eq!(sampler, Err(CL_INVALID_OPERATION));
        let queue =
            made(|code| cl!(clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, code)));
        assert_eq!(queue, Err(CL_INVALID_QUEUE_PROPERTIES));
        let buffer = made(|code| cl!(clCreateBuffer(context, 0, (32 << 20) + 1, null_mut(), code)));
        assert_eq!(buffer, Err(CL_INVALID_BUFFER_SIZE));
        unsafe extern "C" fn idle(_: *mut c_void) {}
        let native = enqueue!(clEnqueueNativeKernel(*client.queue, Some(idle), null_mut(), 0, 0, null(), null_mut()));
        assert_eq!(native.err(), Some(CL_INVALID_OPERATION));
    });
}

#[test]
fn a_file_describes_any_other_device() {
    in_own_process(&[("FERROCL_PROFILE", "tests/host/profiles/accelerator.toml")], || {
        assert_eq!(count_devices(CL_DEVICE_TYPE_ACCELERATOR), Ok(1));
        let client = Client::new();
        let text = |name| info!(str, clGetDeviceInfo(*client.device, name));
        assert_eq!([CL_DEVICE_NAME, CL_DEVICE_VENDOR].map(text), ["Board \"7\"", "Example"]);
        assert_eq!(info!([usize; 3], clGetDeviceInfo(*client.device, CL_DEVICE_MAX_WORK_ITEM_SIZES)), [128, 64, 8]);
        assert_eq!(info!(u64, clGetDeviceInfo(*client.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)), 64 << 20);
        client.build("#if !defined cl_khr_fp16 || defined cl_khr_fp64\n#error\n#endif", "");

        let (kernel, table) =
            (client.kernel("kernel void k(constant int *a, constant int *b) {}"), client.buffer(&[0]));
        assert_eq!(client.try_launch(&kernel, &[&table, &table], &[1], None).err(), Some(CL_OUT_OF_RESOURCES));
    });
}

#[test]
fn a_profile_that_cannot_be_used_is_named_and_leaves_no_device() {
    let cases = [("gpus", "expected cpu, gpu, h100, minimal or a TOML file"), ("Cargo.toml", "unknown field `")];
    for (profile, expected) in cases {
        let no_device = || assert_eq!(count_devices(CL_DEVICE_TYPE_ALL), Err(CL_DEVICE_NOT_FOUND));
        if let Some(output) = in_own_process(&[("FERROCL_PROFILE", profile)], no_device) {
            let message = String::from_utf8_lossy(&output.stderr);
            assert!(
                message.contains(&format!("FERROCL_PROFILE is {profile:?}")) && message.contains(expected),
                "{message}"
            );
        }
    }
}

#[test]
fn several_devices_share_a_context_a_program_and_a_buffer() {
    in_own_process(&[("FERROCL_DEVICES", "3")], || {
        assert_eq!(
            [CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_DEFAULT].map(count_devices),
            [3, 3, 1].map(Ok)
        );
        let context =
            made(|code| cl!(clCreateContextFromType(null(), CL_DEVICE_TYPE_CPU, None, null_mut(), code))).unwrap();
        let devices = info!([cl_device_id], clGetContextInfo(context, CL_CONTEXT_DEVICES)).unwrap();
        let clients = Vec::from_iter(devices.iter().map(|&device| {
            cl!(clRetainContext(context));
            Client::in_context(Owned::context(context), Owned::device(device))
        }));
        let (kernel, value) = (clients[0].kernel(INCREMENT), clients[0].zeroed::<i32>(1));
        clients.iter().for_each(|client| _ = wait(&client.launch(&kernel, &[&value], &[1], None)));
        assert_eq!(clients[0].read(&value), [3]);

        let source = "int count; kernel void next(global int *out) { *out = ++count; }";
        let next = clients[0].kernel_named(&clients[0].build(source, "-cl-std=CL3.0"), "next");
        let counts = [0, 0, 1, 2, 1].map(|index| {
            clients[index].launch(&next, &[&value], &[1], None);
            clients[index].read(&value)[0]
        });
        assert_eq!(counts, [1, 2, 1, 1, 2], "each device has its own variables");

        let stranger = made(|code| cl!(clCreateCommandQueue(*Client::new().context, devices[1], 0, code)));
        assert_eq!(stranger, Err(CL_INVALID_DEVICE));
    });
}

#[test]
fn no_two_profiles_share_a_name_or_a_version_that_a_cache_is_keyed_on() {
    let keys = ["cpu", "gpu", "h100", "minimal", "../runtime/profiles/gpu.toml"].map(|profile| {
        let output = in_own_process(&[("FERROCL_PROFILE", profile)], || {
            let client = Client::new();
            for name in [CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION] {
                println!("{}", info!(str, clGetDeviceInfo(*client.device, name)));
            }
        });
        Vec::from_iter(
            String::from_utf8(output.map(|output| output.stdout).unwrap_or_default())
                .unwrap()
                .lines()
                .map(String::from),
        )
    });
    let [cpu, gpu, h100, minimal, gpu_again] = keys;
    assert_eq!(std::collections::BTreeSet::from_iter(cpu.iter().chain(&gpu).chain(&h100).chain(&minimal)).len(), 12);
    assert_eq!(gpu, gpu_again);
    assert_eq!(cpu[2], env!("CARGO_PKG_VERSION"));
}
