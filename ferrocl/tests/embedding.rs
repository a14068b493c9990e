//! The public API, as a program that embeds the crate uses it.
#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicI32, Ordering};

use ferrocl::{Buffer, Config, Device, Element, ErrorCode, Kernel, Launch, Local, Profile, Program, Queue, Tier};

fn device(tier: Tier) -> Device {
    let mut config = Config::default();
    config.tier = tier;
    Device::new(config)
}

fn kernel(device: &Device, source: &str) -> Kernel {
    Program::build(device, source, "").unwrap().kernels().next().unwrap()
}

fn run<const N: usize>(launch: Launch<N>) -> Result<(), (ErrorCode, String)> {
    // SAFETY: every kernel in this file stays within the memory that it is given, and has no races.
    unsafe { launch.run() }.map_err(|error| (error.code(), error.to_string()))
}

#[test]
fn mistakes_in_arguments_name_the_parameter() {
    let device = device(Tier::Auto);
    let (queue, scale) =
        (Queue::new(&device), kernel(&device, "kernel void scale(global float4 *points, float by) {}"));
    let (floats, integers) =
        (Buffer::<[f32; 4]>::zeroed(&device, 1).unwrap(), Buffer::<i32>::zeroed(&device, 4).unwrap());
    let launch = || queue.launch(&scale, [1]);
    let cases = [
        (launch().arg(&floats), ErrorCode::InvalidKernelArgs, "argument `by` of kernel `scale` has not been set"),
        (launch().arg(&floats).arg(2.0), ErrorCode::InvalidArgSize, "`float by` takes 4 bytes, not 8"),
        (launch().arg(&floats).arg(2), ErrorCode::InvalidArgValue, "`float by` takes f32, not i32"),
        (launch().arg(&integers), ErrorCode::InvalidArgValue, "`float4* points` takes f32, not i32"),
        (launch().arg(Local::<f32>::new(4)), ErrorCode::InvalidArgValue, "`float4* points` takes a buffer"),
        (
            launch().arg(&floats).arg(2f32).arg(3),
            ErrorCode::InvalidArgIndex,
            "kernel `scale` has 2 parameters, so there is no argument 2",
        ),
    ];
    for (launch, code, cause) in cases {
        assert_eq!(run(launch), Err((code, cause.into())));
    }
}

#[test]
fn a_vector_of_three_takes_the_room_of_four() {
    let device = device(Tier::Auto);
    let (queue, idle) = (Queue::new(&device), kernel(&device, "kernel void idle(global int3 *points) {}"));
    assert_eq!(run(queue.launch(&idle, [1]).arg(&[[0; 4]][..])), Ok(()));
    let (_, cause) = run(queue.launch(&idle, [1]).arg(&[[0; 3]][..])).unwrap_err();
    assert_eq!(cause, "`int3* points` takes [i32; 4], not [i32; 3]");
}

#[test]
fn objects_of_unrelated_devices_do_not_mix() {
    let mut config = Config::default();
    config.devices = 2.try_into().ok();
    let (family, stranger) = (Device::all(config), device(Tier::Auto));
    let idle = kernel(&family[0], "kernel void idle(global int *values) {}");
    let [own, foreign] = [&family[0], &stranger].map(|device| Buffer::<i32>::zeroed(device, 1).unwrap());
    let launch = |device, buffer| run(Queue::new(device).launch(&idle, [1]).arg(buffer));
    let refusal = |object| Err((ErrorCode::InvalidContext, format!("{object} belongs to another device")));
    assert_eq!(launch(&family[1], &own), Ok(()));
    assert_eq!(launch(&stranger, &foreign), refusal("kernel `idle`"));
    assert_eq!(launch(&family[0], &foreign), refusal("the buffer for `values`"));
    assert_eq!(Queue::new(&stranger).read(&own).unwrap_err().code(), ErrorCode::InvalidContext);
}

#[test]
fn a_failed_build_displays_its_log() {
    let error = Program::build(&device(Tier::Auto), "kernel void k() { one; two; }", "").unwrap_err();
    assert_eq!(error.code(), ErrorCode::BuildProgramFailure);
    assert!(["'one'", "'two'"].iter().all(|name| error.to_string().contains(name)), "{error}");
}

#[test]
fn every_tier_takes_structures_slices_and_offsets_from_a_binary() {
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Line {
        slope: i32,
        intercept: i32,
    }
    // SAFETY: two integers leave no gap, and have no invalid value.
    unsafe impl Element for Line {}

    let source = "typedef struct { int slope, intercept; } Line;
        kernel void apply(global int *y, constant int *x, Line line) {
            y[get_global_id(0)] = line.slope * x[get_global_id(0)] + line.intercept;
        }";
    let binary = Program::build(&device(Tier::Auto), source, "").unwrap().binary();
    for tier in [Tier::Interpret, Tier::Quick, Tier::Vector, Tier::Wide] {
        let device = device(tier);
        let (queue, apply) =
            (Queue::new(&device), Program::from_binary(&device, &binary).unwrap().kernel("apply").unwrap());
        let (x, mut y, line) = ([1, 2, 3], [0; 3], Line { slope: 10, intercept: 5 });
        run(queue.launch(&apply, [2]).offset([1]).arg(&mut y[..]).arg(&x[..]).arg(line)).unwrap();
        assert_eq!(y, [0, 25, 35], "{tier}");
    }
}

#[test]
fn a_binary_loads_only_on_a_device_with_the_features_that_it_was_built_for() {
    let smaller = Profile::from_toml("max_work_group_size = 64").unwrap();
    let [cpu, smaller, minimal] = [Profile::default(), smaller, Profile::minimal()].map(|profile| {
        let mut config = Config::default();
        config.profile = profile;
        Device::new(config)
    });
    let source = "kernel void k(global int *x) {\n#ifdef cl_khr_fp64\n*x = 1;\n#endif\n}";
    let load = |from, to| Program::from_binary(to, &Program::build(from, source, "").unwrap().binary());
    assert!(load(&cpu, &smaller).is_ok() && load(&minimal, &minimal).is_ok());
    for (from, to, cause) in [(&cpu, &minimal, "which this one lacks"), (&minimal, &cpu, "which this one has")] {
        let error = load(from, to).unwrap_err();
        assert!(error.code() == ErrorCode::InvalidBinary && error.to_string().ends_with(cause), "{error}");
    }
}

#[test]
fn an_event_orders_launches_on_two_queues() {
    let device = device(Tier::Auto);
    let (first, second) = (Queue::new(&device), Queue::new(&device));
    let wait = kernel(&device, "kernel void wait(global int *x, volatile global int *go) { while (!*go); *x = 4; }");
    let square = kernel(&device, "kernel void square(global int *x) { *x *= *x; }");
    let (value, go) = (Buffer::from_slice(&device, &[3]).unwrap(), AtomicI32::new(0));
    // SAFETY: the event parts the two kernels, and `go` outlives both and is only read by one.
    let squared = unsafe {
        let waited = first.launch(&wait, [1]).arg(&value).arg(std::slice::from_raw_parts(go.as_ptr(), 1)).enqueue();
        second.launch(&square, [1]).arg(&value).after(&waited.unwrap()).enqueue().unwrap()
    };
    assert!(!squared.is_finished());
    go.store(1, Ordering::Release);
    assert_eq!(second.read(&value).unwrap(), [16]);
}

/// `rounds` steps of a generator, for each work-item.
const STIR: &str = "kernel void stir(global uint *x, uint rounds) {
    while (rounds--) x[get_global_id(0)] = x[get_global_id(0)] * 1664525 + 1013904223;
}";

fn stirred(rounds: u32) -> u32 {
    (0..rounds).fold(0, |x: u32, _| x.wrapping_mul(1664525).wrapping_add(1013904223))
}

#[test]
fn a_kernel_moves_up_within_a_long_launch() {
    let device = device(Tier::Auto);
    let (queue, stir, values) =
        (Queue::new(&device), kernel(&device, STIR), Buffer::<u32>::zeroed(&device, 4096).unwrap());
    assert_eq!(stir.tier(), None);
    run(queue.launch(&stir, [4096]).arg(&values).arg(50_000u32)).unwrap();
    assert!(matches!(stir.tier(), Some(Tier::Vector | Tier::Wide)));
    assert_eq!(queue.read(&values).unwrap(), [stirred(50_000); 4096]);
}

#[test]
fn a_kernel_moves_up_after_many_short_launches() {
    let device = device(Tier::Auto);
    let (queue, stir, values) =
        (Queue::new(&device), kernel(&device, STIR), Buffer::<u32>::zeroed(&device, 16).unwrap());
    let launch = || run(queue.launch(&stir, [16]).arg(&values).arg(100u32)).unwrap();
    launch();
    assert_eq!(stir.tier(), Some(Tier::Quick));
    (1..10_000).for_each(|_| launch());
    assert!(matches!(stir.tier(), Some(Tier::Vector | Tier::Wide)));
    assert_eq!(queue.read(&values).unwrap(), [stirred(1_000_000); 16]);
}

#[test]
fn a_scope_waits_for_its_launches_however_it_ends() {
    let device = device(Tier::Quick);
    let (queue, stir) = (Queue::new(&device), kernel(&device, STIR));
    let endings: [fn() -> ferrocl::Result<()>; 3] =
        [|| Ok(()), || "slow".parse::<Tier>().map(drop), || panic!("on purpose")];
    let outcomes = endings.map(|end| {
        let (mut values, mut last) = ([0u32; 8], None);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            ferrocl::scope(|scope| {
                for half in values.chunks_mut(4) {
                    // SAFETY: each work-item touches only its own element.
                    let event = unsafe { queue.launch(&stir, [4]).arg(half).arg(1_000_000u32).enqueue_in(scope) }?;
                    std::mem::forget(last.replace(event));
                }
                end()
            })
        }));
        assert!(last.unwrap().is_finished());
        assert_eq!(values, [stirred(1_000_000); 8]);
        outcome.ok().map(|outcome| outcome.is_ok())
    });
    assert_eq!(outcomes, [Some(true), Some(false), None]);
}
