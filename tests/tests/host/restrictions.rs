//! What Linux denies or rations, each of which must end in an error code or make no difference.

use ferrocl_tests::soak::{Footprint, round};

use crate::prelude::*;
use crate::resources::large_private;

/// Makes a system call fail in this process whenever one of `bits` is set in the given argument.
fn deny(call: libc::c_long, argument: u32, bits: libc::c_int) {
    use libc::*;
    let step = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0, 0),
        step(BPF_JMP | BPF_JEQ | BPF_K, call as u32, 0, 3),
        step(BPF_LD | BPF_W | BPF_ABS, 16 + 8 * argument, 0, 0),
        step(BPF_JMP | BPF_JSET | BPF_K, bits as u32, 0, 1),
        step(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES as u32, 0, 0),
        step(BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0),
    ];
    let program = sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the program is valid, and only restricts this process.
    unsafe {
        assert_eq!(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        assert_eq!(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
    }
}

/// Lets the address space grow by this much, and no more.
fn limit_growth(bytes: u64) {
    let pages: u64 = std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').next().unwrap().parse().unwrap();
    // SAFETY: neither call has preconditions.
    unsafe {
        let limit = pages * libc::sysconf(libc::_SC_PAGESIZE) as u64 + bytes;
        assert_eq!(
            libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: limit, rlim_max: libc::RLIM_INFINITY }),
            0
        );
    }
}

#[test]
fn it_needs_no_home_no_path_and_nothing_writable() {
    in_own_process(&[], || {
        use_driver();
        for name in ["HOME", "PATH", "TMPDIR", "XDG_CACHE_HOME"] {
            // SAFETY: no other thread of this process reads the environment.
            unsafe { std::env::remove_var(name) };
        }
        deny(libc::SYS_openat, 2, libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT);
        assert!(tempfile::tempfile().is_err());
        run_something(&Client::new());
    });
}

#[test]
fn a_compile_that_has_no_memory_fails_and_can_be_repeated() {
    for tier in ["quick", "wide"] {
        in_own_process(&[("FERROCL_TIER", tier), ("MALLOC_ARENA_MAX", "1")], || {
            let client = Client::new();
            run_something(&client);
            let doubled = (1..=14).map(|n| format!("int f{n}(int x) {{ return f{0}(f{0}(x)); }}", n - 1));
            let source = format!(
                "int f0(int x) {{ return x + get_local_size(0); }} {} kernel void run(global int *x) {{ *x = f14(*x); }}",
                String::from_iter(doubled)
            );
            let (kernel, number) = (client.kernel(source), client.zeroed::<i32>(1));
            let launch = |megabytes: u64| {
                limit_growth(megabytes << 20);
                client.try_launch(&kernel, &[&number], &[1], None).err()
            };
            let refusals = Vec::from_iter((1..200).map_while(|step| launch(12 * step)));
            assert!(refusals.len() > 2 && refusals.iter().all(|&code| code == CL_OUT_OF_HOST_MEMORY), "{refusals:?}");
            assert_eq!(client.read(&number), [1 << 14]);
        });
    }
}

#[test]
fn a_build_that_has_no_memory_fails_and_can_be_repeated() {
    in_own_process(&[("MALLOC_ARENA_MAX", "1")], || {
        let client = Client::new();
        run_something(&client);
        let doubled = String::from_iter((1..=16).map(|n| format!("#define S{n} S{0} S{0}\n", n - 1)));
        let source = format!("#define S0 x[1] += x[2] * 3;\n{doubled} kernel void run(global int *x) {{ S16 }}");
        let build = |megabytes: u64| {
            limit_growth(megabytes << 20);
            client.try_build(&source, "").err().map(|failure| failure.code)
        };
        let refusals = Vec::from_iter((1..100).map_while(|step| build(60 + 20 * step)));
        assert!((2..99).contains(&refusals.len()), "{refusals:?}");
        assert!(refusals.iter().all(|&code| code == CL_OUT_OF_HOST_MEMORY), "{refusals:?}");
    });
}

#[test]
fn the_error_says_when_executable_memory_is_denied() {
    let output = in_own_process(&[("FERROCL_LOG", "errors")], || {
        let client = Client::new();
        deny(libc::SYS_mprotect, 2, libc::PROT_EXEC);
        deny(libc::SYS_mmap, 2, libc::PROT_EXEC);
        let outcome = client.try_launch(&client.kernel(INCREMENT), &[&client.zeroed::<i32>(1)], &[1], None);
        assert_eq!(outcome.err(), Some(CL_OUT_OF_RESOURCES));
    });
    if let Some(output) = output {
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(log.contains("executable") && log.contains("denied"), "{log}");
    }
}

#[test]
fn memory_that_the_system_refuses_is_an_error_code() {
    in_own_process(&[("FERROCL_MEMORY", "4G"), ("FERROCL_THREADS", "2")], || {
        let client = Client::new();
        run_something(&client);
        let (kernel, values) = (large_private(&client, 1 << 19), client.zeroed::<u32>(256));
        limit_growth(400 << 20);
        let buffer = made(|code| cl!(clCreateBuffer(*client.context, 0, 1 << 30, null_mut(), code)));
        let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_FLOAT };
        let image =
            made(|code| cl!(clCreateImage2D(*client.context, 0, &format, 1 << 14, 1 << 14, 0, null_mut(), code)));
        assert_eq!([buffer, image], [Err(CL_MEM_OBJECT_ALLOCATION_FAILURE); 2]);

        let event = client.launch(&kernel, &[&values], &[256], Some(&[256]));
        assert_eq!([cl!(clFinish(*client.queue)), status(&event)], [CL_OUT_OF_RESOURCES; 2]);
        run_something(&client);
    });
}

#[test]
fn a_copy_that_an_embedder_has_no_room_for_is_an_error() {
    in_own_process(&[("FERROCL_MEMORY", "4G")], || {
        let device = ferrocl::Device::new(ferrocl::Config::from_env().unwrap());
        let buffer = ferrocl::Buffer::<u8>::zeroed(&device, 1 << 30).unwrap();
        limit_growth(400 << 20);
        let error = ferrocl::Queue::new(&device).read(&buffer).unwrap_err();
        assert_eq!(error.code(), ferrocl::ErrorCode::OutOfHostMemory);
    });
}

#[test]
fn threads_that_cannot_start_are_an_error_code() {
    in_own_process(&[("FERROCL_THREADS", "64")], || {
        let client = Client::new();
        let (gate, values) = (client.user_event(), client.zeroed::<i32>(1));
        let event = enqueue!(clEnqueueMigrateMemObjects(*client.queue, 1, &*values, 0), [*gate]).unwrap();
        limit_growth(4 << 20);
        assert_eq!(client.try_build(INCREMENT, "").unwrap_err().code, CL_OUT_OF_HOST_MEMORY);
        set_status(&gate, CL_COMPLETE);
        assert_eq!([cl!(clFinish(*client.queue)), status(&event)], [CL_OUT_OF_RESOURCES; 2]);
    });
}

#[test]
fn rounds_of_build_run_and_release_leave_the_process_level() {
    in_own_process(&[("FERROCL_THREADS", "2")], || {
        (0..Footprint::WARM_UP_ROUNDS).for_each(round);
        let before = Footprint::now();
        (0..1500).for_each(round);
        let after = Footprint::now();
        assert!(after.is_level_with(before), "{before:?} grew to {after:?}");
    });
}

#[test]
fn freeing_every_other_buffer_does_not_use_up_the_mappings_of_the_process() {
    in_own_process(&[("FERROCL_MEMORY", "64G")], || {
        let client = Client::new();
        let mappings = || std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
        for length in [(128 << 10) - 256, 128 << 10] {
            let buffer = || client.buffer_with::<u8>(0, length, null_mut());
            let (kept, freed): (Vec<_>, Vec<_>) = (0..12_000).map(|_| (buffer(), buffer())).unzip();
            for used in &freed[..8] {
                enqueue!(clEnqueueFillBuffer(*client.queue, **used, [7u8].as_ptr().cast(), 1, 0, length)).unwrap();
            }
            client.finish();
            let used = address_of(&client, &freed[0]);
            drop(freed);
            assert!(mappings() < 6000, "{} mappings", mappings());

            let fresh = Vec::from_iter((0..12_000).map(|_| buffer()));
            let heir = fresh.iter().find(|buffer| address_of(&client, buffer).abs_diff(used) < 4096);
            assert!(client.read(heir.expect("the addresses are used again")) == vec![0; length]);
            drop((kept, fresh));
            assert!(mappings() < 1000, "{} mappings", mappings());
        }
    });
}

fn address_of(client: &Client, buffer: &Buffer<u8>) -> usize {
    let (queue, none) = (*client.queue, null_mut());
    let mapped =
        made(|code| cl!(clEnqueueMapBuffer(queue, **buffer, CL_TRUE, CL_MAP_READ, 0, 1, 0, null(), none, code)));
    mapped.unwrap().addr()
}
