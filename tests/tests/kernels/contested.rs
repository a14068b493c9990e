//! Work-items that read one address may see different values, if the kernel itself writes there.

use ferrocl::{Buffer, Device, Program, Queue};

use crate::devices;

const GROUP: usize = 96;

/// What `groups` groups of a kernel leave in `out`. Its other parameter, `shared`, starts as zeros.
fn run(device: &Device, body: &str, groups: usize, is_aliased: bool) -> Vec<i32> {
    let source = format!(
        "void take(volatile local int *lock) {{ while (atomic_xchg(lock, 1)); }}
         kernel void run(global int *shared, global int *also_shared, global int *out) {{
             int id = get_global_id(0); {body}
         }}"
    );
    let kernel = Program::build(device, source, "").and_then(|it| it.kernel("run")).unwrap_or_else(|e| panic!("{e}"));
    let [shared, other, out] = [(); 3].map(|()| Buffer::<i32>::zeroed(device, groups * GROUP).unwrap());
    let queue = Queue::new(device);
    let launch = queue.launch(&kernel, [groups * GROUP]).local_size([GROUP]).arg(&shared);
    // SAFETY: each kernel stays within its buffers, which only the device uses.
    unsafe { launch.arg(if is_aliased { &shared } else { &other }).arg(&out).run() }.unwrap();
    queue.read(&out).unwrap()
}

#[test]
fn a_value_read_under_a_lock_stays_with_its_work_item() {
    let local = "local int lock, next; if (id == 0) lock = next = 0; barrier(CLK_LOCAL_MEM_FENCE);";
    for section in [
        "int mine = next; next = mine + 1;",
        "int mine = *shared; *shared = mine + 1;",
        "int mine = *shared; *also_shared = mine + 1;",
    ] {
        let body = format!(
            "{local} take(&lock); {section} atomic_xchg(&lock, 0); barrier(CLK_LOCAL_MEM_FENCE); out[id] = mine;"
        );
        for device in devices() {
            let mut tickets = run(&device, &body, 1, true);
            tickets.sort_unstable();
            assert_eq!(tickets, Vec::from_iter(0..GROUP as i32), "{section} on {device:?}");
        }
    }
}

#[test]
fn a_work_item_that_has_returned_does_not_run_again() {
    for (raise, is_aliased) in [("atomic_xchg(shared, 1)", false), ("*shared = 1", false), ("*also_shared = 1", true)] {
        let body = format!(
            "if (*shared) return; out[id] += 1; if (id == 3) {raise}; barrier(CLK_GLOBAL_MEM_FENCE); out[id] += 10;"
        );
        for device in devices() {
            let out = run(&device, &body, 1, is_aliased);
            assert!(out[3] == 11 && out.iter().all(|steps| [0, 11].contains(steps)), "{raise} on {device:?}: {out:?}");
        }
    }
}

#[test]
fn a_flag_ahead_of_a_grid_stride_loop_loses_no_result() {
    let body = "if (*shared) return;
        int mine = 0;
        for (int i = id; i < 4 * get_global_size(0); i += get_global_size(0))
            if (i == 5) { mine = 7; atomic_xchg(shared, 1); }
        if (mine) out[id] = mine;";
    for device in devices() {
        let out = run(&device, body, 16, false);
        assert!(out[5] == 7 && out.iter().sum::<i32>() == 7, "on {device:?}");
    }
}
