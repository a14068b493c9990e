//! A loop that looks ahead in vectors stops where it would have, and reads no page that it would not have read.

use std::slice;

use ferrocl::{Buffer, Device, Program, Queue};
use ferrocl_tests::os;

use crate::devices_that_round_alike;
use crate::pitfalls::before_a_guard_page;

const COUNT: usize = 3000;

/// `p` has `n` numbers, among which `key` is rare. It is the first and the last, and the last byte is zero.
const SEARCHES: &[&str] = &[
    "for (i = 1; i < n; i++) if (p[i] == key) break;",
    "for (i = n - 2; p[i] != key; i--);",
    "global const int *q = p + 1; while (*q != key) q++; i = q - p;",
    "global const uchar *s = (global const uchar *)p; for (i = 4; s[i]; i++);",
    "global const short *s = (global const short *)p; for (i = 2; i < 2 * n - 2 && s[i] != s[i + 2]; i++);",
    "for (uchar k = 1; k; k++) if (p[k] == key) { i = k; break; }",
    "for (i = 1; i < n / 3; i++) if (p[3 * i + 1] == key) break;",
    "for (int k = 0; k < n; k++) if (p[k] == key) out[1 + i++ % 64] += k;",
    "for (int k = 0; k < n; k++) if (p[k] & 1) out[1 + i++ % 64] += k;",
    "for (int k = 0; k < n - 1; k++) if (p[k] == key && p[k + 1] & 2) i = i * 3 + k;",
    "int most = 0; for (int k = 0; k < n; k++) if (p[k] > most) most = p[i = k];",
    "float least = 9e9f; for (int k = 0; k < n; k++) { float d = p[k] - 1e9f; if (d * d <= least) least = d * d, i = k; }",
    "for (int k = 0; k < n - 3; k++) if ((char)p[k] == 1) for (int j = 0; j < (p[k] >> 8 & 3); j++) i += p[k + j] & 7;",
    "for (int k = 0; k < 999; k++) if (out[k] > 0 || p[k] == key) out[k + 1 + k % 24] = out[k] ? out[k] - 1 : 9;",
    "for (int j = 0, k = 0; j < 9; j++) { while (++k < n && p[k] != key); i += k; }",
    "int own[300]; for (i = 0; i < 300; i++) own[i] = p[i + 1]; int *q = (int *)((uintptr_t)own & ~3);
    for (uint k = n / 11; k < n; k--) if (q[k] == key) { i = k; break; }",
];

fn build(device: &Device, search: &str) -> ferrocl::Kernel {
    let source = format!(
        "kernel void run(global int *out, global const int *p, int n, int key) {{ int i = 0; {search} out[0] = i; }}"
    );
    Program::build(device, source, "").unwrap().kernel("run").unwrap()
}

fn results(device: &Device, search: &str) -> Vec<Vec<i32>> {
    const KEY: i32 = 77;
    let (kernel, queue) = (build(device, search), Queue::new(device));
    let run = |distance: usize| {
        let is_key = |index: usize| index.is_multiple_of(distance) || index == COUNT - 1;
        let number =
            |index| if is_key(index) { KEY } else { ((index * index) as i32).wrapping_mul(0x2545_f491) | 0x0101_0100 };
        let numbers = Buffer::from_slice(device, &Vec::from_iter((0..COUNT).map(number))).unwrap();
        let out = Buffer::zeroed(device, 1024).unwrap();
        // SAFETY: there is one work-item, and each search ends within the numbers.
        unsafe { queue.launch(&kernel, [1]).arg(&out).arg(&numbers).arg(COUNT as i32).arg(KEY).run() }.unwrap();
        queue.read(&out).unwrap()
    };
    [1, 4, 5, 12, 13, 21, 37, 1030, COUNT].map(run).into()
}

#[test]
fn each_gives_the_interpreters_results() {
    let devices = devices_that_round_alike();
    for search in SEARCHES {
        let expected = results(&devices[0], search);
        for device in &devices[2..] {
            assert!(results(device, search) == expected, "{search} on {device:?}");
        }
    }
}

/// Each `p` that `place` gives holds the numbers from 1 to `n`, and the search goes through them all.
fn search_up_to_a_guard_page(search: &str, place: fn(usize) -> &'static mut [i32], expected: fn(i32) -> i32) {
    for device in devices_that_round_alike() {
        let (kernel, queue) = (build(&device, search), Queue::new(&device));
        for count in 1..60 {
            let (out, numbers) = (Buffer::<i32>::zeroed(&device, 64).unwrap(), place(count as usize));
            // SAFETY: there is one work-item, and it stops at the end of the numbers.
            unsafe { queue.launch(&kernel, [1]).arg(&out).arg(numbers).arg(count).arg(count).run() }.unwrap();
            assert_eq!(queue.read(&out).unwrap()[0], expected(count), "{search} on {device:?}");
        }
    }
}

#[test]
fn a_search_may_end_with_its_page() {
    let upwards = |search, expected| search_up_to_a_guard_page(search, before_a_guard_page, expected);
    upwards("while (p[i] != key) i++;", |n| n - 1);
    upwards("while (2 * i < n && p[2 * i] <= key) i++;", |n| (n + 1) / 2);
    upwards("while (((global const uchar *)p)[i] != key) i++;", |n| 4 * (n - 1));
    upwards("while (out[i] + p[i] != key) i++;", |n| n - 1);
}

#[test]
fn a_search_downwards_may_end_with_the_start_of_its_page() {
    let place = |count| {
        // SAFETY: the slice lies within a new page that is never freed.
        let numbers = unsafe { slice::from_raw_parts_mut(os::after_a_guard_page().cast(), count) };
        numbers.copy_from_slice(&Vec::from_iter(1..=count as i32));
        numbers
    };
    search_up_to_a_guard_page("while (p[n - 1 - i] != 1) i++;", place, |n| n - 1);
}
