//! Lanes of 64 bits are divided through floats, and multiplied in halves. Both must be exact.

use ferrocl::{Buffer, Program, Queue};

use crate::devices;

const SOURCE: &str = "kernel void run(global ulong *out, global const ulong2 *pairs) {
    size_t i = get_global_id(0), n = get_global_size(0);
    ulong x = pairs[i].x, y = pairs[i].y;
    ulong results[] = {x / y, x % y, (long)x / (long)y, (long)x % (long)y, mul_hi(x, y), mul_hi((long)x, (long)y)};
    for (int k = 0; k < 6; k++) out[k * n + i] = results[k];
}";

const OPERATIONS: [fn(u64, u64) -> u64; 6] = [
    |x, y| x / y,
    |x, y| x % y,
    |x, y| (x as i64).wrapping_div(y as i64) as u64,
    |x, y| (x as i64).wrapping_rem(y as i64) as u64,
    |x, y| ((u128::from(x) * u128::from(y)) >> 64) as u64,
    |x, y| ((i128::from(x as i64) * i128::from(y as i64)) >> 64) as u64,
];

/// Divisors of every length, with dividends of every length that are at and next to their multiples.
fn pairs() -> Vec<[u64; 2]> {
    let of_length = |bits: u32| [u64::MAX, 1 << 63, 0x9e37_79b9_7f4a_7c15].map(|pattern: u64| pattern >> (64 - bits));
    let numbers = Vec::from_iter((1..=64).flat_map(of_length));
    let around_a_multiple = |x: u64, y: u64| [x, x / y * y, (x / y * y).wrapping_sub(1)].map(|x| [x, y]);
    numbers.iter().flat_map(|&x| numbers.iter().flat_map(move |&y| around_a_multiple(x, y))).collect()
}

#[test]
fn quotients_and_high_halves_are_exact() {
    let pairs = pairs();
    for device in &devices()[2..] {
        let (kernel, queue) = (Program::build(device, SOURCE, "").unwrap().kernel("run").unwrap(), Queue::new(device));
        let out = Buffer::<u64>::zeroed(device, OPERATIONS.len() * pairs.len()).unwrap();
        let input = Buffer::from_slice(device, pairs.as_flattened()).unwrap();
        // SAFETY: each work-item has a pair and six results of its own.
        unsafe { queue.launch(&kernel, [pairs.len()]).arg(&out).arg(&input).run() }.unwrap();
        let cases = (0..OPERATIONS.len()).flat_map(|number| pairs.iter().map(move |&pair| (number, pair)));
        for (found, (number, [x, y])) in queue.read(&out).unwrap().into_iter().zip(cases) {
            assert_eq!(found, OPERATIONS[number](x, y), "operation {number} of {x:#x} and {y:#x} on {device:?}");
        }
    }
}
