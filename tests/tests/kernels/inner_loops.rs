//! One work-item's loop takes several trips at once only where they do not depend on each other.

use ferrocl::{Buffer, Device, Program, Queue};

use crate::devices_that_round_alike;

const BODIES: &[&str] = &[
    "a[i] = b[i] * 3 + 1;",
    "a[2 * i] = b[2 * i] + 1; a[2 * i + 1] = b[2 * i + 1] * 2;",
    "float x = b[2 * i], y = b[2 * i + 1]; a[2 * i + 1] = x - y; a[2 * i] = x + y;",
    "a[2 * i] += a[2 * i + 3]; a[2 * i + 1] += b[2 * i];",
    "a[-i] = b[-i] + b[1 - i];",
    "a[i] += a[i - 1] - b[i];",
    "a[i + 1] = a[i] + 1; b[i] = a[i] - 2;",
    "a[-2 * i] = a[2 - 2 * i] - a[-2 * i - 1]; a[-2 * i - 1] = i;",
    "a[i] = sin(b[i] * 4096);",
    "if (b[i] > 20) a[i] = 1; else a[i] = b[i];",
    // Totals, and what only looks like one.
    "if (b[i] > 20) total++;",
    "total -= (int)a[i]; if (b[i] > 20) total += (int)b[i + 1]; else total += 3;",
    "total = max(total, (int)b[i]);",
    "total = (int)b[i] - total;",
    "total = b[i] > 40 ? 0 : total + 1;",
    "total += (int)b[i]; total ^= 5;",
    "a[i] = total++ + (int)b[i]; total += (int)b[i];",
    "if (total < 300) total += (int)b[i];",
    "total += total + (int)b[i];",
    // Loops within, of which the first four leave the trips apart.
    "float sum = 0; for (int k = 0; k < count / 4; k++) sum += table[i + k] * table[k]; a[i] = sum + b[i];",
    "float sum = 0; for (int k = 0; k < count; k++) sum += table[i * 7 + k]; a[i] = sum;",
    "float x = table[i]; while (x < 900) { x = x * 1.5f + 1; total++; } a[i] = x;",
    "for (int j = 0; j < count / 8; j++) { float x = 1; for (int k = j; k < count / 4; k++) x += table[i + k]; total += x; }",
    "float sum = 0; for (int k = 0; k < count / 4; k++) sum += b[i + k]; a[i] = sum;",
    "float x = table[i]; for (int k = 0; k < count / 4; k++) a[i + k] = x = x * 3 + table[k];",
    "float x = table[i]; while (x < 900) { x = x * 1.5f + 1; if (x < 100) *a = x; }",
    // Rows of unequal lengths, of which two may share a loop.
    "float x = 0; for (int k = i, end = i + 10 + table[i]; k < end; k++) x += table[(int)table[k]] / 3; a[i] = x;",
    "float x = b[i]; for (int k = i, end = i + 10 + table[i]; k < end; k++) x = x * .9f + table[(int)table[k]]; a[i] = x;",
    "float x = 0; for (uint k = table[i]; k <= 99; k += 2) x += table[(int)table[k]] * .3f; total += (int)x;",
    "float x = 0; for (int k = 0, end = table[i]; k < end; k++) x += b[(int)table[k] / 4]; a[i] = x;",
];

/// For each distance between the two pointers, the memory that they both lead into.
fn results(device: &Device, body: &str) -> Vec<Vec<f32>> {
    let source = format!(
        "kernel void run(global float *all, global const float *table, int distance, int count) {{
            global float *a = all + 100, *b = a + distance;
            int total = 7;
            for (int i = 0; i < count; i++) {{ {body} }}
            all[0] = total;
        }}"
    );
    let (kernel, queue) = (Program::build(device, &source, "").unwrap().kernel("run").unwrap(), Queue::new(device));
    let numbers = Vec::from_iter((0..256).map(|number| (number * 7 % 53) as f32));
    let table = Buffer::from_slice(device, &numbers).unwrap();
    let run = |distance: i32| {
        let all = Buffer::from_slice(device, &numbers).unwrap();
        // SAFETY: there is one work-item, and it keeps within 100 numbers of the middle, and within the table.
        unsafe { queue.launch(&kernel, [1]).arg(&all).arg(&table).arg(distance).arg(29).run() }.unwrap();
        queue.read(&all).unwrap()
    };
    let has_loop = body.contains("for (") || body.contains("while (");
    (-36..=36).step_by(if has_loop { 5 } else { 1 }).map(run).collect()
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
