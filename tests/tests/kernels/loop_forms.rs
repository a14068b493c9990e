//! A loop takes the same trips however it is spelt, also where its counter wraps or never gets going.

use ferrocl::{Buffer, Device, Program, Queue};

use crate::devices_that_round_alike;

/// `n` is below 40, and `p` and `q` have 64 elements on either side.
const LOOPS: &[&str] = &[
    "for (int i = n - 1; i >= 0; i--) STEP(i);",
    "for (int i = n; i > -3; i -= 4) STEP(i);",
    "for (uint i = max(n, 0); i-- > 0;) STEP(i);",
    "for (uint i = -5; i != (uint)max(n, 0); i++) STEP((int)i);",
    "for (int i = 2 * max(n / 2, 0); i != -4; i -= 2) STEP(i);",
    "for (uint i = 0; i < (ulong)max(n, 0); i++) STEP(i);",
    "for (int i = -2; i <= (long)n; i++) STEP(i);",
    "for (int i = 0; i + 3 < n; i += 2) STEP(i);",
    "for (int i = INT_MAX - 20; i + 1 > INT_MAX - 20 + min(n, 0) && i != INT_MIN + 9; i++) STEP(i & 31);",
    "for (int i = 0; i < n && i != 21; i++) STEP(i);",
    "for (uint i = 0; i <= (uint)min(n, -1) && i < 19; i++) STEP(i);",
    "for (int i = 0, j = 30; i < n && j > 3; i++, j--) STEP(j);",
    "int left = max(n, 0); while (left--) { STEP(0); p++, q++; } sum += left;",
    "for (global const int *end = p + n; p < end; p++, q++) STEP(0);",
    "for (global const int *end = p + n; p <= end; p += 3, q += 3) STEP(0);",
    "for (global const int *end = p - max(n, 0); p != end; p--, q--) STEP(0);",
    "int i = 0; do STEP(i); while (++i < n); sum += i;",
    "int i = 0, last; do { STEP(i); last = i; } while (++i < n); sum += last;",
    "int i = 0; do { STEP(i); if (p[i] & 1) sum += q[i] / 3; } while (i++ <= n); do STEP(i - 2); while (--i);",
    "int i = 0; do STEP(i); while (++i < n); for (int j = i; j > 0; j--) STEP(-j);",
    "int i = 0, odd = 0; do odd += p[i] & 1; while (++i < n); while (odd--) STEP(odd);",
    "global const int *first = p; int i = 0; do p++, q++; while (++i < n); for (; p != first; p--, q--) STEP(0);",
    "global const int *end = p + max(n, 1); do STEP(0); while (q++, ++p != end);",
];

/// With one work-item its trips run side by side, and with many their rows are transposed.
fn results(device: &Device, spelling: &str, work_items: usize) -> Vec<Vec<i32>> {
    let source = format!(
        "#define STEP(i) sum += q[i] = p[i] * 3 + 1
        kernel void run(global int *out, global const int *in, int count, int spread) {{
            int id = get_global_id(0), n = count - id % 3 * spread, sum = 0;
            global const int *p = in + 128 * id + 64;
            global int *q = out + 128 * id + 64;
            {}
            out[128 * id] = sum;
        }}",
        if work_items == 1 {
            spelling.to_owned()
        } else {
            format!("if (spread) {{ {spelling} }} else {{ n = count; {spelling} }}")
        }
    );
    let (kernel, queue) = (Program::build(device, &source, "").unwrap().kernel("run").unwrap(), Queue::new(device));
    let input =
        Buffer::from_slice(device, &Vec::from_iter((0..128 * work_items as i32).map(|it| it * 7 % 53))).unwrap();
    let run = |(count, spread): (i32, i32)| {
        let out = Buffer::zeroed(device, 128 * work_items).unwrap();
        // SAFETY: each work-item keeps to a row of its own.
        unsafe { queue.launch(&kernel, [work_items]).arg(&out).arg(&input).arg(count).arg(spread).run() }.unwrap();
        queue.read(&out).unwrap()
    };
    [(-7, 0), (0, 0), (1, 0), (16, 0), (37, 0), (2, 2), (39, 9)].map(run).into()
}

#[test]
fn each_spelling_gives_the_interpreters_results() {
    let devices = devices_that_round_alike();
    for (spelling, work_items) in LOOPS.iter().flat_map(|spelling| [(spelling, 1), (spelling, 32)]) {
        let expected = results(&devices[0], spelling, work_items);
        for device in &devices[2..] {
            assert!(results(device, spelling, work_items) == expected, "{spelling} by {work_items} on {device:?}");
        }
    }
}
