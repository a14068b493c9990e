//! The kinds of kernel on which other CPU drivers have given wrong results. A new one is a new file in `pitfalls/`.

use std::{fs, slice};

use ferrocl::{Buffer, Device, Kernel, Local, Program, Queue};
use ferrocl_tests::in_own_process;
use ferrocl_tests::os::{self, Protection};

use crate::{device_for_a_debugger, devices};

fn build(device: &Device, source: &str, name: &str) -> Kernel {
    Program::build(device, source, "")
        .and_then(|program| program.kernel(name))
        .unwrap_or_else(|error| panic!("{error}"))
}

/// What two groups of each of several sizes store.
fn results(device: &Device, source: &str, name: &str) -> [Vec<i32>; 3] {
    let (kernel, queue) = (build(device, source, name), Queue::new(device));
    [7, 32, 67].map(|size| {
        let out = Buffer::zeroed(device, 2 * size).unwrap();
        let launch = queue.launch(&kernel, [2 * size]).local_size([size]).arg(&out).arg(Local::<i32>::new(size)).arg(3);
        // SAFETY: these kernels keep to the prelude's rules.
        unsafe { launch.run() }.unwrap();
        queue.read(&out).unwrap()
    })
}

#[test]
fn each_file_gives_what_it_expects() {
    let devices = devices();
    insta::glob!("pitfalls/*.cl", |path| {
        let source = include_str!("pitfalls/prelude.h").to_owned() + &fs::read_to_string(path).unwrap();
        let expected = results(&devices[0], &source, "expect");
        for device in &devices {
            assert_eq!(results(device, &source, "run"), expected, "{} on {device:?}", path.display());
        }
    });
}

#[test]
fn each_file_gives_the_same_when_it_is_compiled_for_a_debugger() {
    let device = device_for_a_debugger();
    insta::glob!("pitfalls/*.cl", |path| {
        let source = include_str!("pitfalls/prelude.h").to_owned() + &fs::read_to_string(path).unwrap();
        assert_eq!(results(&device, &source, "run"), results(&device, &source, "expect"), "{}", path.display());
    });
}

/// Numbers that count from 1, and end where memory that cannot be touched begins.
pub fn before_a_guard_page(count: usize) -> &'static mut [i32] {
    // SAFETY: the slice lies within a new page that is never freed.
    let numbers = unsafe { slice::from_raw_parts_mut(os::boundary(Protection::None).cast::<i32>().sub(count), count) };
    numbers.iter_mut().zip(1..).for_each(|(number, value)| *number = value);
    numbers
}

#[test]
fn nothing_is_touched_past_the_end_of_a_page() {
    const COUNT: i32 = 111;
    let negated: Vec<_> = (1..=COUNT).map(|number| -number).collect();
    for (work_items, body) in [
        (128, "if (i < count) p[i] = -p[i];"),
        (128, "if (i > 1000) p[i] = p[count]; else if (i < count) p[i * 2 % count] *= -1;"),
        (64, "if (3 * i < count) for (int j = 0; j < 3; j++) p[3 * i + j] *= -1;"),
        (64, "if (2 * i < count) p[2 * i] *= -1; if (2 * i + 1 < count) p[2 * i + 1] *= -1;"),
        (37, "vstore3(-vload3(i, p), i, p);"),
        (111, "p[i] = -p[i];"),
    ] {
        let source = format!("kernel void run(global int *p, int count) {{ int i = get_global_id(0); {body} }}");
        for device in devices() {
            let (kernel, numbers) = (build(&device, &source, "run"), before_a_guard_page(COUNT as usize));
            // SAFETY: each number is touched by one work-item, and nothing else is.
            unsafe { Queue::new(&device).launch(&kernel, [work_items]).arg(&mut *numbers).arg(COUNT).run() }.unwrap();
            assert_eq!(numbers, negated, "{body} on {device:?}");
        }
    }
}

#[test]
fn wide_vectors_are_printed() {
    let source = r#"kernel void run() {
        long16 whole = get_global_id(0);
        whole.sf = -1;
        if (whole.s0 == 5) printf("%v16ld %.1v8lf %v3hhx %d\n", whole, (double8)(whole.s0 / 2.0), (uchar3)(5, 254, 255), 7);
    }"#;
    let print = || {
        for device in devices() {
            // SAFETY: the kernel touches no memory.
            unsafe { Queue::new(&device).launch(&build(&device, source, "run"), [32]).run() }.unwrap();
        }
    };
    if let Some(output) = in_own_process(&[], print) {
        let line = "5,5,5,5,5,5,5,5,5,5,5,5,5,5,5,-1 2.5,2.5,2.5,2.5,2.5,2.5,2.5,2.5 5,fe,ff 7\n";
        assert_eq!(String::from_utf8_lossy(&output.stdout), line.repeat(devices().len()));
    }
}
