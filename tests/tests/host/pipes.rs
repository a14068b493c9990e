//! Pipes.

use crate::prelude::*;

const PACKET_SIZE: cl_uint = 16;

fn create(client: &Client, flags: cl_mem_flags, size: cl_uint, packets: cl_uint) -> Result<Memory, cl_int> {
    made(|code| cl!(clCreatePipe(*client.context, flags, size, packets, null(), code))).map(Owned::memory)
}

fn kernels(client: &Client) -> [Kernel; 3] {
    let program = client.reload(&client.build(include_str!("pipes.cl"), "-cl-std=CL3.0"));
    ["produce", "consume", "measure"].map(|name| client.kernel_named(&program, name))
}

fn send_and_take_in_each_way() {
    let client = Client::new();
    let ([produce, consume, measure], refusals) = (kernels(&client), client.zeroed::<i32>(1));
    // The capacity is no multiple of a round, so later rounds wrap around.
    let (pipe, sizes) = (create(&client, 0, PACKET_SIZE, 250).unwrap(), client.zeroed::<u32>(2));
    for way in 0..4 {
        let counts = client.zeroed::<i32>(200);
        client.launch(&produce, &[&pipe, &refusals, &way], &[200], Some(&[40]));
        client.launch(&measure, &[&pipe, &sizes], &[1], None);
        client.launch(&consume, &[&pipe, &counts, &(3 - way)], &[200], Some(&[20]));
        assert_eq!((client.read(&sizes), client.read(&refusals)), (vec![200, 250], vec![0]), "way {way}");
        assert_eq!(client.read(&counts), [1; 200], "way {way}");
    }
}

#[test]
#[allow(clippy::redundant_closure, reason = "the closure names the test")]
fn each_packet_arrives_once_however_it_is_sent_and_taken() {
    let tiers = ["interpret", "quick", "vector", "wide"].map(|tier| ("FERROCL_TIER", tier));
    for setting in tiers.into_iter().chain([("FERROCL_SHUFFLE", "1")]) {
        let output = in_own_process(&[setting], || send_and_take_in_each_way());
        output.inspect(|output| assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{setting:?}"));
    }
}

#[test]
#[allow(clippy::redundant_closure, reason = "the closure names the test")]
fn a_checked_run_finds_no_fault_in_pipes() {
    let output = in_own_process(&[("FERROCL_CHECK", "all")], || send_and_take_in_each_way());
    output.inspect(|output| assert_eq!(String::from_utf8_lossy(&output.stderr), ""));
}

#[test]
fn a_full_pipe_takes_nothing_and_an_empty_one_gives_nothing() {
    let client = Client::new();
    let ([produce, consume, _], pipe) = (kernels(&client), create(&client, 0, PACKET_SIZE, 24).unwrap());
    for (way, accepted) in [(0, 24), (1, 24), (2, 16), (3, 16)] {
        let (refusals, counts) = (client.zeroed::<i32>(1), client.zeroed::<i32>(64));
        client.launch(&produce, &[&pipe, &refusals, &way], &[64], Some(&[16]));
        client.launch(&consume, &[&pipe, &counts, &0], &[64], None);
        assert_eq!([64 - client.read(&refusals)[0], client.read(&counts).iter().sum()], [accepted; 2], "way {way}");
    }
}

#[test]
fn packets_keep_their_order_and_are_seen_only_once_committed() {
    let source = "kernel void k(write_only pipe int out, read_only pipe int in, global int *seen) {
        reserve_id_t first = reserve_write_pipe(out, 2);
        int values[] = { 10, 11, 12 };
        write_pipe(out, first, 1, &values[1]), write_pipe(out, first, 0, &values[0]), write_pipe(out, &values[2]);
        seen[3] = write_pipe(out, first, 2, values), seen[4] = read_pipe(in, seen);
        seen[5] = is_valid_reserve_id(CLK_NULL_RESERVE_ID);
        commit_write_pipe(out, first);
        for (int i = 0; i < 3; i++) read_pipe(in, &seen[i]);
    }";
    let client = Client::new();
    let kernel = client.kernel_named(&client.build(source, "-cl-std=CL2.0"), "k");
    let (pipe, seen) = (create(&client, 0, 4, 3).unwrap(), client.zeroed::<i32>(6));
    client.launch(&kernel, &[&pipe, &pipe, &seen], &[1], None);
    assert_eq!(client.read(&seen), [10, 11, 12, -1, -1, 0]);
}

#[test]
fn a_pipe_describes_itself_and_is_no_buffer() {
    let client = Client::new();
    let ([produce, ..], pipe) = (kernels(&client), create(&client, 0, PACKET_SIZE, 5).unwrap());
    assert_eq!([CL_PIPE_PACKET_SIZE, CL_PIPE_MAX_PACKETS].map(|name| info!(u32, clGetPipeInfo(*pipe, name))), [16, 5]);
    assert_eq!(info!(u32, clGetMemObjectInfo(*pipe, CL_MEM_TYPE)), CL_MEM_OBJECT_PIPE);
    let qualifiers = info!(u64, clGetKernelArgInfo(*produce, 0, CL_KERNEL_ARG_TYPE_QUALIFIER));
    assert_eq!(qualifiers, u64::from(CL_KERNEL_ARG_TYPE_PIPE));
    assert_eq!(info!(str, clGetKernelArgInfo(*produce, 0, CL_KERNEL_ARG_TYPE_NAME)), "item");

    let (buffer, narrow) = (client.zeroed::<i32>(1), create(&client, 0, 8, 5).unwrap());
    let set = |index, memory: &cl_mem| cl!(clSetKernelArg(*produce, index, 8, std::ptr::from_ref(memory).cast()));
    assert_eq!([set(0, &buffer), set(1, &pipe)], [CL_INVALID_MEM_OBJECT; 2]);
    assert_eq!(set(0, &narrow), CL_INVALID_ARG_VALUE);
    assert_eq!(info!([u32], clGetPipeInfo(*buffer, CL_PIPE_PACKET_SIZE)), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(create(&client, CL_MEM_READ_ONLY, 4, 1).err(), Some(CL_INVALID_VALUE));
    for (size, packets) in [(0, 1), (4, 0), (u32::MAX, 1)] {
        assert_eq!(create(&client, 0, size, packets).err(), Some(CL_INVALID_PIPE_SIZE));
    }
}

#[test]
fn a_profile_limits_pipes_or_takes_them_away() {
    for (profile, largest, refusal) in [("gpu", 1024, CL_INVALID_PIPE_SIZE), ("minimal", 0, CL_INVALID_OPERATION)] {
        in_own_process(&[("FERROCL_PROFILE", profile)], || {
            let client = Client::new();
            let ask = |name| info!(u32, clGetDeviceInfo(*client.device, name));
            assert_eq!([CL_DEVICE_PIPE_SUPPORT, CL_DEVICE_PIPE_MAX_PACKET_SIZE].map(ask), [largest.min(1), largest]);
            assert_eq!(create(&client, 0, largest + 1, 1).err(), Some(refusal));
        });
    }
}
