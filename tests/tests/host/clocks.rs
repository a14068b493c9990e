//! `cl_khr_kernel_clock`.

use crate::prelude::*;

const SOURCE: &str = "kernel void read(global ulong *times) {
    times += 6 * get_global_id(0);
    times[0] = clock_read_device();
    times[1] = clock_read_work_group();
    times[2] = clock_read_sub_group();
    uint2 halves = clock_read_hilo_device();
    times[3] = upsample(halves.hi, halves.lo);
    times[4] = as_ulong(clock_read_hilo_work_group());
    times[5] = as_ulong(clock_read_hilo_sub_group());
}";

#[test]
fn every_scope_reads_the_devices_timer() {
    let tiers = ["interpret", "quick", "vector", "wide"].map(|tier| ("FERROCL_TIER", tier));
    for setting in tiers.into_iter().chain([("FERROCL_CHECK", "all")]) {
        let output = in_own_process(&[setting], || {
            let client = Client::new();
            let now = || {
                let (mut device, mut host) = (0, 0);
                assert_eq!(cl!(clGetDeviceAndHostTimer(*client.device, &mut device, &mut host)), CL_SUCCESS);
                device
            };
            let (times, before) = (client.zeroed::<[u64; 6]>(50), now());
            client.launch(&client.kernel(SOURCE), &[&times], &[50], None);
            let (times, after) = (client.read(&times), now());
            assert!(times.iter().all(|row| [&[before][..], row, &[after]].concat().is_sorted()), "{times:?}");
        });
        assert!(output.is_none_or(|output| output.stderr.is_empty()), "{setting:?}");
    }
}

#[test]
fn the_scopes_follow_the_profile() {
    for (profile, scopes) in [("gpu", Ok(vec![0b111])), ("minimal", Err(CL_INVALID_VALUE))] {
        in_own_process(&[("FERROCL_PROFILE", profile)], || {
            let client = Client::new();
            assert_eq!(info!([u64], clGetDeviceInfo(*client.device, CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR)), scopes);
            let log = client.try_build(SOURCE, "").err().map(|failure| failure.log);
            assert_eq!(
                log.is_some_and(|log| log.contains("needs '__opencl_c_kernel_clock_scope_device'")),
                scopes.is_err()
            );
        });
    }
}
