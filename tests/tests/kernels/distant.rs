//! Addresses that lie 2 GiB or more from the pointer that they are made from.

use std::slice;

use ferrocl::{Buffer, Program, Queue};

use crate::devices;

const COUNT: usize = 256;

/// Zeros that take no memory until they are written.
fn sparse(bytes: usize) -> &'static mut [u8] {
    // SAFETY: the pages are new, have this size and are never freed.
    unsafe { slice::from_raw_parts_mut(ferrocl_tests::os::zeroed_pages(bytes), bytes) }
}

#[test]
fn an_offset_may_lead_to_another_allocation() {
    let (base, rest) = sparse(9 << 30).split_at_mut(4096);
    let target = &mut rest[(8 << 30) + 12..][..COUNT];
    let distance = (target.as_ptr().addr() - base.as_ptr().addr()) as u64;
    for place in [
        "(base + distance)[i]",
        "base[distance + (uint)i]",
        "base[table[0] + i]",
        "base[table[i]]",
        "base[upsample(high, low) + i]",
        "(base + as_long((uint2)(low, high)))[i]",
        "((global uchar *)((global int *)base + distance / 4))[i]",
        "(i < 0 ? base : base + distance)[i]",
    ] {
        let source = format!(
            "kernel void run(global uchar *base, ulong distance, global ulong *table, uint high, uint low) {{
                 int i = get_global_id(0);
                 {place} = i;
             }}"
        );
        for device in devices() {
            let kernel = Program::build(&device, &source, "").unwrap().kernel("run").unwrap();
            let table = Buffer::from_slice(&device, &Vec::from_iter(distance..distance + COUNT as u64)).unwrap();
            let queue = Queue::new(&device);
            target.fill(1);
            let launch = queue.launch(&kernel, [COUNT]).arg(&mut *base).arg(distance).arg(&table);
            // SAFETY: each work-item writes one byte of `target`, which nothing else uses meanwhile.
            unsafe { launch.arg((distance >> 32) as u32).arg(distance as u32).run() }.unwrap();
            assert!(std::hint::black_box(&*target).iter().copied().eq(0..=u8::MAX), "{place} on {device:?}");
        }
    }
}

#[test]
fn an_offset_may_lead_to_a_buffer_that_is_another_argument() {
    for write in [
        "other[i] = 1; (base + distance)[i] = 2;",
        "atomic_add(base + distance + (i ^ 5), 2); barrier(CLK_GLOBAL_MEM_FENCE);",
    ] {
        let source = format!(
            "kernel void run(global int *base, long distance, global int *other, global int *out) {{
                 int i = get_global_id(0);
                 {write}
                 out[i] = other[i];
             }}"
        );
        for device in devices() {
            let (kernel, mut all) =
                (Program::build(&device, &source, "").unwrap().kernel("run").unwrap(), vec![0; 4 * COUNT]);
            let ((base, other), mut out) = (all.split_at_mut(2 * COUNT), [0; COUNT]);
            let queue = Queue::new(&device);
            let launch = queue.launch(&kernel, [COUNT]).local_size([64]).arg(&mut base[..COUNT]).arg(2 * COUNT as i64);
            // SAFETY: each work-item has an element of its own in each slice, from barrier to barrier.
            unsafe { launch.arg(other).arg(&mut out[..]).run() }.unwrap();
            assert_eq!(out, [2; COUNT], "{write} on {device:?}");
        }
    }
}

#[test]
fn indices_into_a_large_buffer_are_exact() {
    let large = sparse((1 << 31) + 4096);
    // One run crosses the sign bit. In the other, the first lanes have wrapped and are inactive.
    for (first, skipped) in [((1u32 << 31) - 100, 0), (5u32.wrapping_neg(), 5)] {
        let source = "kernel void run(global uchar *large, uint first, uint skipped) {
            uint i = get_global_id(0);
            if (i >= skipped) large[first + i] += i;
        }";
        for device in devices() {
            let kernel = Program::build(&device, source, "").unwrap().kernel("run").unwrap();
            let written = first.wrapping_add(skipped) as usize..first.wrapping_add(COUNT as u32) as usize;
            large[written.clone()].fill(0);
            // SAFETY: each work-item has a byte of its own within the slice.
            unsafe { Queue::new(&device).launch(&kernel, [COUNT]).arg(&mut *large).arg(first).arg(skipped).run() }
                .unwrap();
            assert!(large[written].iter().copied().eq(skipped as u8..=u8::MAX), "from {first} on {device:?}");
        }
    }
}
