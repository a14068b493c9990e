//! Work-items that count on a GPU's lockstep get it, and those that wait for each other do not hang in it.

use ferrocl::{Buffer, Config, Device, Profile, Program, Queue, Tier};

use crate::{device_for_a_debugger, devices};

fn run<const N: usize>(device: &Device, body: &str, local: [usize; N]) -> Vec<i32> {
    let source = format!(
        "kernel void run(global int *out) {{
             int t = get_local_id(0) + get_local_size(0) * get_local_id(1); {body}
         }}"
    );
    let kernel = Program::build(device, source, "-cl-std=CL3.0")
        .and_then(|it| it.kernel("run"))
        .unwrap_or_else(|e| panic!("{e}"));
    let (queue, out) = (Queue::new(device), Buffer::<i32>::zeroed(device, 64).unwrap());
    // SAFETY: each kernel stays within its 64 elements, which only the device uses.
    unsafe { queue.launch(&kernel, local).local_size(local).arg(&out).run() }.unwrap();
    queue.read(&out).unwrap()
}

#[test]
fn a_warp_needs_no_barrier_for_volatile_local_memory() {
    let reduce = "local volatile int s[64]; s[t] = t; barrier(CLK_LOCAL_MEM_FENCE);
        if (t < 32) for (int step = 32; step > 0; step /= 2) s[t] += s[t + step];
        if (t == 0) *out = s[0];";
    let scan = "local volatile int s[64]; s[t] = 1;
        for (int step = 1; step < 32; step *= 2) if (t % 32 >= step) s[t] += s[t - step];
        out[t] = s[t];";
    let generic = reduce.replace("s[t] = t;", "s[t] = t; volatile int *p = s;").replace("s[t] += s[", "p[t] += p[");
    let summed_in_a_loop = reduce.replace("s[t] = t;", "s[t] = 0; for (int i = 0; i < out[1] + 1; i++) s[t] += t;");
    let then_waiting = format!("{reduce} if (get_local_id(0) == 0) while (atomic_add(out + 1, 0));");
    for device in devices().into_iter().chain([device_for_a_debugger()]) {
        for body in [&generic, &summed_in_a_loop, &then_waiting] {
            assert_eq!(run(&device, body, [64])[0], (0..64).sum::<i32>(), "{body} on {device:?}");
        }
        assert_eq!(run(&device, reduce, [64])[0], (0..64).sum::<i32>(), "on {device:?}");
        assert_eq!(run(&device, reduce, [8, 8])[0], (0..64).sum::<i32>(), "on {device:?}");
        assert_eq!(run(&device, scan, [64]), Vec::from_iter((1..=32).chain(1..=32)), "on {device:?}");
    }
}

#[test]
fn a_profile_in_lockstep_needs_no_volatile() {
    for (lanes, tier) in [8, 32, 64]
        .into_iter()
        .flat_map(|lanes| [Tier::Interpret, Tier::Quick, Tier::Vector, Tier::Wide].map(|tier| (lanes, tier)))
    {
        let mut config = Config::default();
        config.profile = Profile::from_toml(&format!("lockstep = true\nsub_group_size = {lanes}")).unwrap();
        config.tier = tier;
        let device = Device::new(config);
        let scan = format!(
            "local int s[64]; s[t] = 1;
             for (int step = 1; step < {lanes}; step *= 2) if (t % {lanes} >= step) s[t] += s[t - step];
             out[t] = s[t];"
        );
        let with_sub_groups = scan.replace("s[t] = 1;", "s[t] = sub_group_any(t >= 0);");
        for (scan, local) in [(&scan, [64, 1]), (&scan, [4, 16]), (&with_sub_groups, [8, 8])] {
            assert_eq!(run(&device, scan, local), Vec::from_iter((0..64).map(|t| t % lanes + 1)), "on {tier:?}");
        }
        let lock = "local int held; if (t == 0) held = 0; barrier(CLK_LOCAL_MEM_FENCE);
            while (atomic_xchg(&held, 1)); *out += 1; atomic_xchg(&held, 0);";
        assert_eq!(run(&device, lock, [64])[0], 64, "on {tier:?}");
    }
}

#[test]
fn locks_and_waits_end() {
    let start = "local volatile int turn; if (t == 0) turn = 0; barrier(CLK_LOCAL_MEM_FENCE);";
    for wait in [
        "while (turn != t); *out += 1; turn = t + 1;",
        "while (atomic_cmpxchg(&turn, 0, 1)); *out += 1; atomic_xchg(&turn, 0);",
        "for (ulong tries = 0; tries < ULONG_MAX; tries++) if (!atomic_xchg(&turn, 1)) break; *out += 1; turn = 0;",
        "for (bool done = false; !done;) if (!atomic_xchg(&turn, 1)) { *out += 1; done = true; turn = 0; }",
        "int seen[2] = {0}; while (!seen[t & 1]) seen[t & 1] = turn == t; *out += 1; turn = t + 1;",
        "local int has[64]; has[t] = 0; while (!has[t]) if (!atomic_xchg(&turn, 1)) has[t] = 1; *out += 1; turn = 0;",
        "int old; do old = *(volatile global int *)out; while (atomic_cmpxchg(out, old, old + 1) != old);",
    ] {
        for device in devices().into_iter().chain([device_for_a_debugger()]) {
            assert_eq!(run(&device, &format!("{start} {wait}"), [64])[0], 64, "{wait} on {device:?}");
        }
    }
}

/// A token goes from the last work-item or sub-group to the first, and each adds to a sum that travels in plain memory.
#[test]
fn one_may_wait_for_a_later_one_of_its_group() {
    let start = "local volatile int turn, turns[64]; local int sum; int own[4] = { t, 1, 2, 3 };
        turns[t] = -1; if (t == 0) turn = -1, sum = 0; barrier(CLK_LOCAL_MEM_FENCE);
        int kept = out[t] + 3 * t;";
    let add = "sum += own[out[t]]; mem_fence(CLK_LOCAL_MEM_FENCE);";
    let of_items = [
        format!("while (t < 63 && atomic_add(&turn, 0) != t); {add} atomic_xchg(&turn, t - 1);"),
        format!("for (int i = 1; i < 64; i++) if (t == 63 - i) while (turns[t] < 0); {add} if (t) turns[t - 1] = 0;"),
    ];
    let add = "int part = sub_group_reduce_add(own[out[t]]), id = get_sub_group_id();
        bool is_last = id == get_num_sub_groups() - 1, leads = get_sub_group_local_id() == 0;";
    let of_sub_groups = [
        format!(
            "{add} if (leads) {{ while (!is_last && atomic_or(&turn, 0) != id); sum += part; atomic_xchg(&turn, id - 1); }}"
        ),
        format!(
            "{add} while (!is_last && turns[t] < 0); if (leads) sum += part; if (id) turns[t - get_max_sub_group_size()] = 0;"
        ),
    ];
    for wait in of_items.iter().chain(&of_sub_groups) {
        let body = format!("{start} {wait} barrier(CLK_LOCAL_MEM_FENCE); out[t] = sum + kept;");
        for device in devices().into_iter().chain([device_for_a_debugger()]) {
            let expected = Vec::from_iter((0..64).map(|t| (0..64).sum::<i32>() + 3 * t));
            assert_eq!(run(&device, &body, [64]), expected, "{wait} on {device:?}");
            assert_eq!(run(&device, &body, [4, 16]), expected, "{wait} on {device:?}");
        }
    }
}

#[test]
fn a_wait_for_a_later_work_item_needs_no_barrier_before_it() {
    let body = "int own[8]; for (int i = 0; i < 8; i++) own[i] = t + i;
        int seen = 0; while (t < 63 && !(seen = atomic_add(out + t + 1, 0)));
        atomic_xchg(out + t, seen + own[seen & 7] - t - (seen & 7) + 1);";
    for device in devices() {
        assert_eq!(run(&device, body, [64]), Vec::from_iter((1..=64).rev()), "on {device:?}");
    }
}
