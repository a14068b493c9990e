//! Sub-devices.

use std::collections::BTreeSet;
use std::sync::mpsc;

use ferrocl_tests::os::allowed_processors;

use crate::prelude::*;

fn partition(device: &Owned, scheme: &[isize]) -> Result<Vec<Owned>, cl_int> {
    let (mut devices, mut count) = ([null_mut(); 1024], 0);
    match cl!(clCreateSubDevices(**device, scheme.as_ptr(), 1024, devices.as_mut_ptr(), &mut count)) {
        CL_SUCCESS => Ok(devices[..count as usize].iter().copied().map(Owned::device).collect()),
        code => Err(code),
    }
}

#[test]
fn partitions_split_the_compute_units_and_share_a_context() {
    in_own_process(&[("FERROCL_THREADS", "5")], || {
        let root = Client::new().device;
        let units = |parts: &[Owned]| -> Vec<_> {
            parts.iter().map(|part| info!(cl_uint, clGetDeviceInfo(**part, CL_DEVICE_MAX_COMPUTE_UNITS))).collect()
        };
        assert_eq!(units(&partition(&root, &[CL_DEVICE_PARTITION_EQUALLY, 2, 0]).unwrap()), [2, 2]);
        assert_eq!(partition(&root, &[CL_DEVICE_PARTITION_EQUALLY, 5, 0]).err(), Some(CL_DEVICE_PARTITION_FAILED));
        let too_large = [CL_DEVICE_PARTITION_EQUALLY, 6, 0];
        assert_eq!(partition(&root, &too_large).err(), Some(CL_INVALID_DEVICE_PARTITION_COUNT));
        let too_many = [CL_DEVICE_PARTITION_BY_COUNTS, 3, 3, 0, 0];
        assert_eq!(partition(&root, &too_many).err(), Some(CL_INVALID_DEVICE_PARTITION_COUNT));

        let scheme = [CL_DEVICE_PARTITION_BY_COUNTS, 1, 3, 0, 0];
        let parts = partition(&root, &scheme).unwrap();
        assert_eq!(units(&parts), [1, 3]);
        assert_eq!(info!([isize], clGetDeviceInfo(*parts[0], CL_DEVICE_PARTITION_PROPERTIES)).unwrap(), [0]);
        assert_eq!(partition(&parts[0], &[CL_DEVICE_PARTITION_EQUALLY, 1, 0]).err(), Some(CL_INVALID_VALUE));
        assert_eq!(info!([isize], clGetDeviceInfo(*parts[1], CL_DEVICE_PARTITION_TYPE)).unwrap(), scheme);
        let both = [*parts[0], *parts[1]];
        let context = made(|code| cl!(clCreateContext(null(), 2, both.as_ptr(), None, null_mut(), code))).unwrap();
        assert_eq!(cl!(clRetainContext(context)), CL_SUCCESS);
        let clients: Vec<_> = parts.into_iter().map(|part| Client::in_context(Owned::context(context), part)).collect();

        // Built for one device only, a kernel runs on that one only.
        let (program, values) = (clients[0].source(INCREMENT), clients[0].zeroed::<i32>(1));
        assert_eq!(cl!(clBuildProgram(*program, 1, &both[1], null(), None, null_mut())), CL_SUCCESS);
        let kernel = clients[0].kernel_named(&program, "increment");
        assert_eq!(clients[0].try_launch(&kernel, &[&values], &[1], None).err(), Some(CL_INVALID_PROGRAM_EXECUTABLE));
        wait(&clients[1].launch(&kernel, &[&values], &[1], None));
        assert_eq!(clients[0].read(&values), [1]);
    });
}

#[test]
fn a_launch_has_all_the_units_of_its_queue_and_a_busy_partition_holds_up_no_transfer() {
    in_own_process(&[("FERROCL_THREADS", "2")], || {
        let root = Client::new().device;
        let part = partition(&root, &[CL_DEVICE_PARTITION_EQUALLY, 1, 0]).unwrap().remove(0);
        let both = [*part, *root];
        let context = made(|code| cl!(clCreateContext(null(), 2, both.as_ptr(), None, null_mut(), code))).unwrap();
        assert_eq!(cl!(clRetainContext(context)), CL_SUCCESS);
        let [small, whole] = [part, root].map(|device| Client::in_context(Owned::context(context), device));
        let meet = whole.kernel("kernel void meet(global int *x) { atomic_inc(x); while (atomic_or(x, 0) < 3); }");
        let count = whole.zeroed::<i32>(1);
        small.launch(&meet, &[&count], &[1], None);
        let mut bytes = vec![7u8; 1 << 20];
        let copy = whole.buffer_with(CL_MEM_COPY_HOST_PTR, bytes.len(), bytes.as_mut_ptr());
        wait(&whole.launch(&meet, &[&count], &[2], Some(&[1])));
        assert_eq!(small.read(&copy), bytes);
    });
}

#[test]
fn a_build_for_a_device_serves_its_partitions_in_the_same_context() {
    in_own_process(&[("FERROCL_THREADS", "2")], || {
        let root = Client::new().device;
        let part = partition(&root, &[CL_DEVICE_PARTITION_EQUALLY, 1, 0]).unwrap().remove(0);
        let both = [*part, *root];
        let context = made(|code| cl!(clCreateContext(null(), 2, both.as_ptr(), None, null_mut(), code))).unwrap();
        let client = Client::in_context(Owned::context(context), part);
        let (program, values) = (client.source(INCREMENT), client.zeroed::<i32>(1));
        assert_eq!(cl!(clBuildProgram(*program, 1, &*root, null(), None, null_mut())), CL_SUCCESS);
        client.launch(&client.kernel_named(&program, "increment"), &[&values], &[1], None);
        assert_eq!(client.read(&values), [1]);
    });
}

/// Those that a worker of the device may use.
fn processors_of(device: Owned) -> BTreeSet<usize> {
    unsafe extern "C" fn look(arguments: *mut c_void) {
        // SAFETY: the arguments are the reference below, whose sender outlives the command.
        let answer = unsafe { arguments.cast::<&mpsc::Sender<BTreeSet<usize>>>().read() };
        answer.send(allowed_processors()).unwrap();
    }
    let (client, (sender, answers)) = (Client::on(device), mpsc::channel::<BTreeSet<usize>>());
    run_something(&client);
    let mut arguments = &sender;
    let (block, size) = ((&raw mut arguments).cast(), size_of::<usize>());
    enqueue!(clEnqueueNativeKernel(*client.queue, Some(look), block, size, 0, null(), null_mut())).unwrap();
    client.finish();
    answers.recv().unwrap()
}

#[test]
fn sub_devices_divide_the_processors_among_them() {
    in_own_process(&[("FERROCL_THREADS", "2")], || {
        let parts = partition(&Client::new().device, &[CL_DEVICE_PARTITION_EQUALLY, 1, 0]).unwrap();
        let ([first, second], all) = (<[_; 2]>::try_from(parts).ok().unwrap().map(processors_of), allowed_processors());
        assert!(first.is_subset(&all) && second.is_subset(&all));
        assert_eq!(first.is_disjoint(&second), all.len() > 1, "{first:?} and {second:?}");
    });
}

#[test]
fn a_device_is_partitioned_by_just_the_affinity_domains_that_it_reports() {
    const NEXT: cl_device_affinity_domain = CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE;
    let units = |device: &Owned| info!(cl_uint, clGetDeviceInfo(**device, CL_DEVICE_MAX_COMPUTE_UNITS));
    let domains = |device: &Owned| info!(u64, clGetDeviceInfo(**device, CL_DEVICE_PARTITION_AFFINITY_DOMAIN));
    let by = |domain: cl_device_affinity_domain| [CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain as isize, 0];
    in_own_process(&[("FERROCL_THREADS", &allowed_processors().len().to_string())], || {
        let root = Client::new().device;
        let (reported, types) =
            (domains(&root), info!([isize], clGetDeviceInfo(*root, CL_DEVICE_PARTITION_PROPERTIES)));
        assert_eq!(types.unwrap().contains(&CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN), reported != 0);
        for domain in [1, 2, 4, 8, 16, NEXT, 0, 3, 64] {
            let outcome = partition(&root, &by(domain));
            if !domain.is_power_of_two() || reported & domain == 0 {
                assert_eq!(outcome.err(), Some(CL_INVALID_VALUE));
                continue;
            }
            let (parts, used) =
                (outcome.unwrap(), if domain == NEXT { 1 << reported.trailing_zeros() } else { domain });
            assert!(parts.len() > 1 && parts.iter().map(units).sum::<cl_uint>() == units(&root));
            let mut seen = BTreeSet::new();
            for part in parts {
                assert_eq!(info!([isize], clGetDeviceInfo(*part, CL_DEVICE_PARTITION_TYPE)).unwrap(), by(used));
                assert_eq!(domains(&part) & used, 0);
                assert!(processors_of(part).into_iter().all(|processor| seen.insert(processor)));
            }
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn the_threads_of_a_sub_device_end_with_it() {
    in_own_process(&[("FERROCL_THREADS", "6")], || {
        let (root, threads) = (Client::new().device, || std::fs::read_dir("/proc/self/task").unwrap().count());
        run_on_a_worker(&Client::new());
        let before = threads();
        for _ in 0..10 {
            let parts = partition(&root, &[CL_DEVICE_PARTITION_EQUALLY, 3, 0]).unwrap();
            parts.into_iter().for_each(|part| run_on_a_worker(&Client::on(part)));
        }
        while threads() > before {
            std::thread::yield_now();
        }
    });
}
