//! The version and the optional features of OpenCL C, as each profile reports and enforces them.

use crate::prelude::*;

/// The versions that a query of `cl_name_version`s gives for `name`.
fn versions_of(client: &Client, query: cl_device_info, name: &str) -> Vec<cl_version> {
    let items = info!([[u8; size_of::<cl_name_version>()]], clGetDeviceInfo(*client.device, query)).unwrap();
    let named = items.iter().filter(|item| item[4..].split(|&byte| byte == 0).next() == Some(name.as_bytes()));
    named.map(|item| cl_version::from_ne_bytes(*item.first_chunk().unwrap())).collect()
}

#[test]
fn opencl_c_2_0_is_listed_only_with_all_its_features() {
    for (profile, is_listed) in [("tests/host/profiles/no_images.toml", true), ("minimal", false)] {
        in_own_process(&[("FERROCL_PROFILE", profile)], || {
            let versions = versions_of(&Client::new(), CL_DEVICE_OPENCL_C_ALL_VERSIONS, "OpenCL C");
            assert_eq!(versions.contains(&make_version(2, 0, 0)), is_listed);
        });
    }
}

#[test]
fn the_version_is_3_1_only_with_all_that_it_requires() {
    for profile in ["cpu", "gpu", "minimal", "tests/host/profiles/accelerator.toml"] {
        in_own_process(&[("FERROCL_PROFILE", profile)], || {
            let client = Client::new();
            let is_3_1 =
                info!(str, clGetDeviceInfo(*client.device, CL_DEVICE_EXTENSIONS)).contains("cl_khr_spirv_queries");
            let minor = u32::from(is_3_1);
            let version = make_version(3, minor, 0);
            let (platform, device) = (Client::platform(), *client.device);
            for text in [
                info!(str, clGetPlatformInfo(platform, CL_PLATFORM_VERSION)),
                info!(str, clGetDeviceInfo(device, CL_DEVICE_VERSION)),
            ] {
                assert!(text.starts_with(&format!("OpenCL 3.{minor} FerroCL ")), "{text}");
            }
            assert_eq!(info!(cl_version, clGetPlatformInfo(platform, CL_PLATFORM_NUMERIC_VERSION)), version);
            assert_eq!(info!(cl_version, clGetDeviceInfo(device, CL_DEVICE_NUMERIC_VERSION)), version);
            assert_eq!(versions_of(&client, CL_DEVICE_OPENCL_C_ALL_VERSIONS, "OpenCL C").last(), Some(&version));
            client.build(format!("#if __OPENCL_VERSION__ != 3{minor}0\n#error\n#endif"), "");
            let refusal = client.try_build(INCREMENT, "-cl-std=CL3.1").err().map(|failure| failure.code);
            assert_eq!(refusal, (!is_3_1).then_some(CL_INVALID_BUILD_OPTIONS));

            let kernel = client.kernel("kernel void k(local int *unused, global int *x) { *x = 7; }");
            assert_eq!(
                cl!(clSetKernelArg(*kernel, 0, 0, null())),
                if is_3_1 { CL_SUCCESS } else { CL_INVALID_ARG_SIZE }
            );
            if is_3_1 {
                let value = client.zeroed::<i32>(1);
                client.launch(&kernel, &[&Local(0), &value], &[1], None);
                assert_eq!(client.read(&value), [7]);
            }
        });
    }
}

#[test]
fn each_query_follows_its_feature() {
    const ALL: u64 = u64::MAX;
    let queries = [
        ("atomic_order_acq_rel", CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
        ("atomic_order_seq_cst", CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
        ("atomic_order_seq_cst", CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
        ("atomic_scope_device", CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, CL_DEVICE_ATOMIC_SCOPE_DEVICE),
        ("atomic_scope_all_devices", CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
        ("generic_address_space", CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, ALL),
        ("integer_dot_product_input_4x8bit", CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES, 0b10),
        ("integer_dot_product_input_4x8bit_packed", CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES, 0b01),
        ("program_scope_global_variables", CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, ALL),
        ("program_scope_global_variables", CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, ALL),
        ("subgroups", CL_DEVICE_MAX_NUM_SUB_GROUPS, ALL),
        ("work_group_collective_functions", CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, ALL),
    ];
    for (profile, has_all) in [("cpu", true), ("minimal", false)] {
        in_own_process(&[("FERROCL_PROFILE", profile)], || {
            let client = Client::new();
            let number = |name| {
                let bytes = info!([u8], clGetDeviceInfo(*client.device, name)).unwrap();
                bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
            };
            for (feature, name, bits) in queries {
                let feature = format!("__opencl_c_{feature}");
                let is_listed = !versions_of(&client, CL_DEVICE_OPENCL_C_FEATURES, &feature).is_empty();
                let is_defined =
                    client.try_build(format!("#ifndef {feature}\n#error\n#endif"), "-cl-std=CL3.0").is_ok();
                assert_eq!([number(name) & bits != 0, is_listed, is_defined], [has_all; 3], "{feature}");
            }
            assert_eq!(number(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT), u64::from(has_all));
            assert_eq!(number(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS), u64::from(has_all));
        });
    }
}

#[test]
fn extensions_have_their_versions() {
    let client = Client::new();
    let versions = |name| versions_of(&client, CL_DEVICE_EXTENSIONS_WITH_VERSION, name);
    assert_eq!(versions("cl_khr_integer_dot_product"), [make_version(2, 0, 0)]);
    assert_eq!(versions("cl_ext_buffer_device_address"), [make_version(1, 0, 2)]);
    assert_eq!(versions("cl_khr_subgroup_shuffle"), [make_version(1, 0, 0)]);
    assert_eq!(versions("cl_khr_gl_sharing"), [0u32; 0]);
}

#[test]
fn a_program_counts_its_global_variables_and_may_have_one_as_large_as_is_reported() {
    let client = Client::new();
    let total = |source: &str| {
        let (program, name) = (client.build(source, "-cl-std=CL3.0"), CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
        info!(usize, clGetProgramBuildInfo(*program, *client.device, name))
    };
    let largest = info!(usize, clGetDeviceInfo(*client.device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE));
    assert_eq!(total(INCREMENT), 0);
    let source =
        format!("global char table[{largest}]; kernel void k(int i) {{ static int count; table[i] = count++; }}");
    assert_eq!(total(&source), largest + 4);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn fused_multiply_add_is_claimed_only_where_the_processor_has_it_or_the_specification_requires_it() {
    for cpu in ["baseline", "native"] {
        in_own_process(&[("FERROCL_CPU", cpu)], || {
            let client = Client::new();
            let (kernel, x) = (client.kernel("kernel void k(global float *x) { x[0] = x[0] * x[0] - x[1]; }"), 4097f32);
            let values = client.buffer(&[x, x * x]);
            client.launch(&kernel, &[&values], &[1], None);
            let fuses = client.read(&values)[0] != 0.0;
            let claims = |name| info!(u64, clGetDeviceInfo(*client.device, name)) & CL_FP_FMA != 0;
            let names = [CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_SINGLE_FP_CONFIG, CL_DEVICE_DOUBLE_FP_CONFIG];
            assert_eq!(names.map(claims), [fuses, fuses, true]);
        });
    }
}
