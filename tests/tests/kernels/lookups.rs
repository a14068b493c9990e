//! Tables and windows that are looked up in registers give what a load would, and no memory is read that may be absent.

use ferrocl::{Buffer, Device, Program, Queue};

use crate::devices;
use crate::pitfalls::before_a_guard_page;

/// `x` is any number, and `i` an id below 200. The table has 1,024 bytes.
const LOOKUPS: &[&str] = &[
    "table[x & 7]",
    "table[x % 48 + 9]",
    "table[(uchar)x]",
    "table[3 * (x & 15)] + table[3 * (x & 15) + 1]",
    "((global const uchar *)table)[x >> 24]",
    "((global const char *)table)[x % 1000 + 1]",
    "((global const short *)table)[x & 127]",
    "as_int(((global const uchar4 *)table)[x & 31].wzyx)",
    "PRIMES[min(x >> 28, 10u)] + PRIMES[table[x & 255] % 11]",
    "shared[x & 63]",
    "table[i / 2] + table[(199 - i) / 3 + 1]",
    "table[(int)(i * scale)] - table[(int)(i * scale) + 1]",
    "table[(int)(i * i / (200 * scale)) & 255]",
    "table[(int)(i * (scale * 40)) & 255]",
    "((global const uchar *)table)[3 * (int)(i * scale) + 2]",
    "((global const ushort *)table)[max(i / 4, 9)]",
    "vload4(0, (global const uchar *)table + i / 3).w + vload2(i / 3, (global const short *)table).y",
    "shared[i / 4]",
    "x & 1 ? table[i / 2] : 0",
    "i >= 120 ? table[(int)((i - 120) * scale)] : 0",
    "i < 16 ? table[(int)(i * scale) + (i < 16 ? 0 : 1 << 28)] : 0",
];

fn source(lookup: &str) -> String {
    format!(
        "constant int PRIMES[] = {{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31}};
        kernel void run(global int *out, global const int *table, float scale) {{
            local int shared[64];
            int i = get_global_id(0);
            if (i < 64) shared[i] = i * i;
            barrier(CLK_LOCAL_MEM_FENCE);
            uint x = out[i];
            out[i] = {lookup};
        }}"
    )
}

fn numbers(count: i32) -> Vec<i32> {
    (1..=count).map(|number| (number * number).wrapping_mul(0x2545_f491)).collect()
}

fn results(device: &Device, lookup: &str) -> Vec<i32> {
    let (kernel, queue) =
        (Program::build(device, source(lookup), "").unwrap().kernel("run").unwrap(), Queue::new(device));
    let table = Vec::from_iter(numbers(256).into_iter().map(|number| number & i32::MAX));
    let [out, table] = [numbers(200), table].map(|numbers| Buffer::from_slice(device, &numbers).unwrap());
    // SAFETY: each work-item writes its own number, and reads within the table.
    unsafe { queue.launch(&kernel, [200]).local_size([200]).arg(&out).arg(&table).arg(0.7f32).run() }.unwrap();
    queue.read(&out).unwrap()
}

#[test]
fn each_gives_the_interpreters_results() {
    let devices = devices();
    for lookup in LOOKUPS {
        let expected = results(&devices[0], lookup);
        for device in &devices {
            assert_eq!(results(device, lookup), expected, "{lookup} on {device:?}");
        }
    }
}

#[test]
fn a_table_in_the_applications_memory_may_end_with_its_page() {
    for (lookup, last) in [("table[x & 63]", 1), ("table[(int)(i * scale)]", 2)] {
        for device in devices() {
            let (kernel, queue) =
                (Program::build(&device, source(lookup), "").unwrap().kernel("run").unwrap(), Queue::new(&device));
            let (out, table) = (Buffer::<i32>::zeroed(&device, 64).unwrap(), before_a_guard_page(2));
            // SAFETY: each work-item writes its own number, and its index is 0 or 1.
            unsafe { queue.launch(&kernel, [64]).local_size([64]).arg(&out).arg(table).arg(0.02f32).run() }.unwrap();
            assert_eq!(queue.read(&out).unwrap()[63], last, "{lookup} on {device:?}");
        }
    }
}
