//! One work-item's loop takes several trips at once only where they do not depend on each other.

use ferrocl::{Buffer, Device, Program, Queue};

use crate::devices_that_round_alike;

const BODIES: [&str; 9] = [
    "a[i] = b[i] * 3 + 1;",
    "a[2 * i] = b[2 * i] + 1; a[2 * i + 1] = b[2 * i + 1] * 2;",
    "float x = b[2 * i], y = b[2 * i + 1]; a[2 * i + 1] = x - y; a[2 * i] = x + y;",
    "a[2 * i] += a[2 * i + 3]; a[2 * i + 1] += b[2 * i];",
    "a[-i] = b[-i] + b[1 - i];",
    "a[i] += a[i - 1] - b[i];",
    "a[i + 1] = a[i] + 1; b[i] = a[i] - 2;",
    "a[-2 * i] = a[2 - 2 * i] - a[-2 * i - 1]; a[-2 * i - 1] = i;",
    "a[i] = sin(b[i] * 4096);",
];

/// For each distance between the two pointers, the memory that they both lead into.
fn results(device: &Device, body: &str) -> Vec<Vec<f32>> {
    let source = format!(
        "kernel void run(global float *all, int distance, int count) {{
            global float *a = all + 100, *b = a + distance;
            for (int i = 0; i < count; i++) {{ {body} }}
        }}"
    );
    let (kernel, queue) = (Program::build(device, &source, "").unwrap().kernel("run").unwrap(), Queue::new(device));
    let run = |distance: i32| {
        let all = Buffer::from_slice(device, &Vec::from_iter((0..256).map(|number| (number * 7 % 53) as f32))).unwrap();
        // SAFETY: there is one work-item, and it keeps within 100 numbers of the middle.
        unsafe { queue.launch(&kernel, [1]).arg(&all).arg(distance).arg(29).run() }.unwrap();
        queue.read(&all).unwrap()
    };
    (-36..=36).map(run).collect()
}

#[test]
fn pointers_may_be_any_distance_apart() {
    let devices = devices_that_round_alike();
    for body in BODIES {
        let expected = results(&devices[0], body);
        for device in &devices {
            assert!(results(device, body) == expected, "{body} on {device:?}");
        }
    }
}
