//! Sub-groups, work-group functions and the other optional features. A new case is a new file in `features/`.

use std::fs;

use ferrocl::{Buffer, Checks, Config, Device, ErrorCode, Profile, Program, Queue};

use crate::devices;

/// Whole groups, short last groups, and rows that sub-groups straddle.
const RANGES: [([usize; 2], [usize; 2]); 5] =
    [([128, 1], [64, 1]), ([50, 1], [37, 1]), ([32, 6], [16, 3]), ([11, 8], [7, 5]), ([2, 20], [1, 20])];

fn results(device: &Device, program: &Program, name: &str) -> Vec<Vec<i32>> {
    let (kernel, queue) = (program.kernel(name).unwrap(), Queue::new(device));
    let run = |(global, local): ([usize; 2], _)| {
        let out = Buffer::zeroed(device, global[0] * global[1]).unwrap();
        // SAFETY: these kernels keep to the prelude's rules.
        unsafe { queue.launch(&kernel, global).local_size(local).arg(&out).arg(3).run() }.unwrap();
        queue.read(&out).unwrap()
    };
    RANGES.map(run).into()
}

fn build(device: &Device, source: &str) -> Program {
    Program::build(device, source, "-cl-std=CL3.0").unwrap_or_else(|error| panic!("{error}"))
}

fn device_with(change: impl FnOnce(&mut Config)) -> Device {
    let mut config = Config::default();
    change(&mut config);
    Device::new(config)
}

#[test]
fn each_file_gives_what_it_expects() {
    let (devices, checked) = (devices(), device_with(|config| config.checks = Checks::ALL));
    insta::glob!("features/*.cl", |path| {
        let source = include_str!("features/prelude.h").to_owned() + &fs::read_to_string(path).unwrap();
        let expected = results(&devices[0], &build(&devices[0], &source), "expect");
        for device in devices.iter().chain([&checked]) {
            assert_eq!(results(device, &build(device, &source), "run"), expected, "{} on {device:?}", path.display());
        }
    });
}

#[test]
fn the_size_of_a_sub_group_is_the_required_one_or_the_profiles() {
    let size = |device: &Device, attribute: &str| {
        let body = "run(global int *out, int three) { out[get_global_linear_id()] = get_max_sub_group_size(); }";
        results(device, &build(device, &format!("{attribute} kernel void {body}")), "run")[1][0]
    };
    let gpu = device_with(|config| config.profile = Profile::gpu());
    for device in devices() {
        assert_eq!(size(&device, ""), 16, "{device:?}");
    }
    assert_eq!([size(&gpu, ""), size(&gpu, "__attribute__((intel_reqd_sub_group_size(8)))")], [32, 8]);
    let in_rows_of_8 = |device: &Device| {
        let source = "__attribute__((reqd_work_group_size(8, 8, 1)))
            kernel void run(global int *out) { *out = get_max_sub_group_size(); }";
        let (kernel, queue) = (build(device, source).kernel("run").unwrap(), Queue::new(device));
        let out = Buffer::<i32>::zeroed(device, 1).unwrap();
        // SAFETY: the kernel writes the one element, which only the device uses.
        unsafe { queue.launch(&kernel, [8, 8]).local_size([8, 8]).arg(&out).run() }.unwrap();
        queue.read(&out).unwrap()[0]
    };
    assert_eq!([&devices()[1], &gpu].map(in_rows_of_8), [8, 32]);
}

#[test]
fn variables_keep_their_values_between_kernels_and_not_between_programs() {
    let source = "constant int step = 2; int total = 5; constant int *global pace = &step;
        kernel void add(global int *out, int three) { if (get_global_linear_id() == 0) total += *pace; }
        kernel void get(global int *out, int three) { out[get_global_linear_id()] = total * (pace == &step); }";
    for device in devices().into_iter().chain([device_with(|config| config.checks = Checks::ALL)]) {
        let [used, fresh] = [(); 2].map(|()| build(&device, source));
        results(&device, &used, "add");
        assert_eq!([used, fresh].map(|program| results(&device, &program, "get")[0][0]), [15, 5], "{device:?}");
    }
}

#[test]
fn only_modern_programs_have_groups_of_unequal_sizes() {
    let refusal = |device: &Device, options| {
        let kernel = Program::build(device, "kernel void idle() {}", options).unwrap().kernel("idle").unwrap();
        // SAFETY: the kernel touches no memory.
        unsafe { Queue::new(device).launch(&kernel, [5]).local_size([2]).run() }.err().map(|error| error.code())
    };
    let (device, refused) = (Device::new(Config::default()), Some(ErrorCode::InvalidWorkGroupSize));
    let options = ["-cl-std=CL3.0", "-cl-std=CL2.0", "", "-cl-std=CL3.0 -cl-uniform-work-group-size"];
    assert_eq!(options.map(|options| refusal(&device, options)), [None, None, refused, refused]);
    let strict = device_with(|config| config.profile = Profile::from_toml("non_uniform_work_groups = false").unwrap());
    assert_eq!(refusal(&strict, options[0]), refused);
}
