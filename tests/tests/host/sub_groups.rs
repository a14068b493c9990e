//! What the host is told of sub-groups, and that kernels see the same.

use crate::prelude::*;

/// The answer, given room for this many sizes.
fn ask(kernel: &Kernel, name: cl_kernel_sub_group_info, input: &[usize], room: usize) -> Result<Vec<usize>, cl_int> {
    let (mut answer, mut size) = (vec![7usize; room], 0);
    let (start, capacity, value) = (input.as_ptr().cast(), size_of_val(&answer[..]), answer.as_mut_ptr().cast());
    match cl!(clGetKernelSubGroupInfo(
        **kernel,
        null_mut(),
        name,
        size_of_val(input),
        start,
        capacity,
        value,
        &mut size
    )) {
        CL_SUCCESS => Ok(answer[..size / size_of::<usize>()].into()),
        code => Err(code),
    }
}

fn reporter(client: &Client, attributes: &str) -> Kernel {
    let source = format!(
        "kernel __attribute__(({attributes})) void k(global ulong *out) {{
            if (!get_local_linear_id()) out[0] = get_max_sub_group_size(), out[1] = get_num_sub_groups();
        }}"
    );
    client.kernel_named(&client.build(source, "-cl-std=CL3.0"), "k")
}

#[test]
fn the_queries_agree_with_what_a_kernel_sees() {
    for (profile, usual, most_items) in [("cpu", 16, 4096), ("gpu", 32, 256)] {
        in_own_process(&[("FERROCL_PROFILE", profile)], || {
            let client = Client::new();
            let sizes = info!([usize], clGetDeviceInfo(*client.device, CL_DEVICE_SUB_GROUP_SIZES_INTEL)).unwrap();
            assert_eq!(sizes, [4, 8, 16, 32, 64]);
            assert_eq!(
                info!(cl_uint, clGetDeviceInfo(*client.device, CL_DEVICE_MAX_NUM_SUB_GROUPS)) as usize,
                most_items / 4
            );
            for required in [None].into_iter().chain(sizes.into_iter().map(Some)) {
                let attribute = required.map(|size| format!("intel_reqd_sub_group_size({size})")).unwrap_or_default();
                let (kernel, size, seen) =
                    (reporter(&client, &attribute), required.unwrap_or(usual), client.zeroed::<usize>(2));
                let one = |name, input: &[usize]| ask(&kernel, name, input, 1).unwrap()[0];
                let fixed = [
                    CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL,
                    CL_KERNEL_MAX_NUM_SUB_GROUPS,
                    CL_KERNEL_COMPILE_NUM_SUB_GROUPS,
                ];
                assert_eq!(fixed.map(|name| one(name, &[])), [required.unwrap_or(0), most_items / size, 0]);
                for local in [&[1][..], &[64], &[5, 7, 3]] {
                    let expected = [size, local.iter().product::<usize>().div_ceil(size)];
                    let names = [CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE];
                    assert_eq!(names.map(|name| one(name, local)), expected);
                    client.launch(&kernel, &[&seen], local, Some(local));
                    assert_eq!(client.read(&seen), expected, "{required:?} in {local:?}");
                }
            }
        });
    }
}

#[test]
fn a_local_size_for_a_count_is_one_that_the_kernel_can_have() {
    let client = Client::new();
    let local = |kernel, count, room| ask(kernel, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[count], room).unwrap();
    let (free, fixed) = (reporter(&client, ""), reporter(&client, "reqd_work_group_size(32, 1, 1)"));
    assert_eq!([1, 2, 3, 4].map(|room| local(&free, 3, room)), [&[48][..], &[48, 1], &[48, 1, 1], &[48, 1, 1]]);
    assert_eq!([0, 256, 257, usize::MAX].map(|count| local(&free, count, 2)), [[0, 0], [4096, 1], [0, 0], [0, 0]]);
    assert_eq!([1, 2].map(|count| local(&fixed, count, 1)), [[0], [32]]);
}

#[test]
fn required_rows_of_eight_are_sub_groups_unless_the_kernel_requires_another_size() {
    let client = Client::new();
    for (attribute, local, size) in [("", [8, 4], 8), ("", [4, 8], 16), (", intel_reqd_sub_group_size(32)", [8, 4], 32)]
    {
        let kernel = reporter(&client, &format!("reqd_work_group_size({}, {}, 1){attribute}", local[0], local[1]));
        let seen = client.zeroed::<usize>(2);
        client.launch(&kernel, &[&seen], &local, Some(&local));
        assert_eq!(client.read(&seen), [size, 32 / size]);
        assert_eq!(ask(&kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, &local, 1), Ok(vec![size]));
    }
}

#[test]
fn bad_queries_are_refused() {
    let client = Client::new();
    let kernel = client.kernel(INCREMENT);
    let cases: [(_, &[usize], _); 6] = [
        (0x7777, &[1], 1),
        (CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, &[], 1),
        (CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, &[1; 4], 1),
        (CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[1; 2], 1),
        (CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[1], 0),
        (CL_KERNEL_MAX_NUM_SUB_GROUPS, &[], 0),
    ];
    assert_eq!(cases.map(|(name, input, room)| ask(&kernel, name, input, room).err()), [Some(CL_INVALID_VALUE); 6]);
    let (stranger, name) = (*client.queue, CL_KERNEL_MAX_NUM_SUB_GROUPS);
    assert_eq!(info!([usize], clGetKernelSubGroupInfo(*kernel, stranger, name, 0, null())), Err(CL_INVALID_DEVICE));
}

#[test]
fn the_minimal_profile_has_no_sub_groups() {
    in_own_process(&[("FERROCL_PROFILE", "minimal")], || {
        let client = Client::new();
        assert_eq!(info!(cl_uint, clGetDeviceInfo(*client.device, CL_DEVICE_MAX_NUM_SUB_GROUPS)), 0);
        assert_eq!(
            info!([usize], clGetDeviceInfo(*client.device, CL_DEVICE_SUB_GROUP_SIZES_INTEL)),
            Err(CL_INVALID_VALUE)
        );
        assert_eq!(ask(&client.kernel(INCREMENT), CL_KERNEL_MAX_NUM_SUB_GROUPS, &[], 1), Err(CL_INVALID_OPERATION));
    });
}
