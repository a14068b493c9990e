//! Atomic additions that a thread holds back all arrive, and before anything can look for them.

use ferrocl::{Buffer, Device, Program, Queue};

use crate::devices;

const GROUP: usize = 48;
const GROUPS: usize = 200;
const WORDS: usize = 1 << 15;

/// `bins` starts as zeros, `same` is the same buffer, and `key` is a hash of `id`.
const KERNELS: &[&str] = &[
    "atomic_inc(&bins[key % 256]);",
    "atomic_dec(bins); if (key & 1) atomic_add(bins + 1, key);",
    // More addresses than the table has entries, and some that all want the same one.
    "for (int k = 0; k < 3; k++) atomic_sub(&bins[(key >> k) % 30000], key & 3);",
    "atomic_add(&bins[key % 8 * 4096], id); atomic_inc(&out[key % 8 * 4096]);",
    "atom_add((global long *)bins + key % 5000, (long)key << 9); atomic_inc(&out[key % 7]);",
    "atomic_add(&out[key % 7], 2); atom_sub((global long *)bins + key % 9, key);",
    "atomic_fetch_add_explicit((global atomic_uint *)bins + key % 99, key, memory_order_relaxed);",
    "atomic_inc(&bins[key % 64]); atomic_max(&bins[64 + key % 64], key); atomic_or(&out[key % 64], key);",
    "atomic_inc(&own[key % 48]); barrier(CLK_GLOBAL_MEM_FENCE); out[id] = own[lane];",
    "atomic_inc(&own[key % 48]); barrier(CLK_GLOBAL_MEM_FENCE); out[id] = same[id];",
    "own[lane] = 5; barrier(CLK_GLOBAL_MEM_FENCE); atomic_add(&own[key % 48], key);",
    "for (int k = 0; k < 3; k++) {
        atomic_inc(&own[(key >> k) % 48]); barrier(CLK_GLOBAL_MEM_FENCE); own[lane] *= 3; barrier(CLK_GLOBAL_MEM_FENCE);
    }",
    "atomic_add(&bins[id], key); out[id] = same[id];",
    "atomic_add(&bins[id], key); bins[id] ^= 9;",
    "atomic_add(&bins[id], key); out[id] = atomic_inc(&bins[id]);",
    "atomic_add(&bins[id], key); out[id] = vload2(id, same - id).x;",
    "atomic_add(&bins[2 * id], -1); atom_add((global long *)bins + id, 1);",
    "atomic_add(key & 1 ? &bins[id] : &out[id], key); out[id] *= 3;",
    // The work-item that ends last sees what all have added.
    "atomic_inc(bins); mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(out) == get_global_size(0) - 1) out[1] = atomic_add(bins, 0);",
];

fn results(device: &Device, body: &str) -> [Vec<u32>; 2] {
    let source = format!(
        "kernel void run(global uint *bins, global uint *same, global uint *out) {{
             uint id = get_global_id(0), lane = get_local_id(0), key = id * id * 0x9e3779b1 >> 7;
             global uint *own = bins + id - lane;
             {body}
         }}"
    );
    let kernel = Program::build(device, source, "-cl-std=CL3.0").unwrap().kernel("run").unwrap();
    let ([bins, out], queue) = ([(); 2].map(|()| Buffer::zeroed(device, WORDS).unwrap()), Queue::new(device));
    let launch = queue.launch(&kernel, [GROUPS * GROUP]).local_size([GROUP]);
    // SAFETY: each kernel stays within its buffers, which only the device uses.
    unsafe { launch.arg(&bins).arg(&bins).arg(&out).run() }.unwrap();
    [bins, out].map(|buffer| queue.read(&buffer).unwrap())
}

#[test]
fn each_gives_the_interpreters_results() {
    let devices = devices();
    for body in KERNELS {
        let expected = results(&devices[0], body);
        assert!(expected[0].iter().any(|&word| word != 0), "{body} counts nothing");
        for device in &devices[2..] {
            assert!(results(device, body) == expected, "{body} on {device:?}");
        }
    }
}
