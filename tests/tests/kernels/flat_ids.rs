//! A launch that is reshaped into rows runs just its own work-items, each with its own id.

use ferrocl::{Buffer, Config, Device, Kernel, Program, Queue};

use crate::devices;

const ROOM: usize = 6000;
/// Work-items, their local size and offset, and the length of a row. One kernel meets them all, so its code for each
/// must stay apart from that for the others.
const LAUNCHES: [(usize, usize, usize, i32); 10] = [
    (4096, 64, 0, 64),
    (4100, 4, 0, 64),
    (4100, 64, 0, 64),
    (4096, 64, 128, 64),
    (1001, 1, 0, 7),
    (4096, 64, 0, 3),
    (4096, 64, 0, -16),
    (5040, 16, 0, 14),
    (100, 4, 0, 4),
    (4096, 64, 0, 64),
];

fn build(device: &Device, length: &str, id: &str, number: &str) -> Kernel {
    let source = format!(
        "kernel void run(global int *out, global const int *table, {length} n) {{
            {id}; out[i] += 1 + table[({number}) & 4095];
        }}"
    );
    Program::build(device, source, "-cl-std=CL3.0").unwrap().kernel("run").unwrap()
}

fn results(device: &Device, length: &str, id: &str, number: &str) -> Vec<Vec<i32>> {
    let (kernel, queue) = (build(device, length, id, number), Queue::new(device));
    let table = Buffer::from_slice(device, &Vec::from_iter(0..4096)).unwrap();
    let run = |(work_items, local, offset, n): (usize, usize, usize, i32)| {
        let out = Buffer::zeroed(device, ROOM).unwrap();
        let launch = queue.launch(&kernel, [work_items]).local_size([local]).offset([offset]).arg(&out).arg(&table);
        let launch = if length == "long" { launch.arg(i64::from(n)) } else { launch.arg(n) };
        // SAFETY: ids stay within the room, and indices within the table.
        unsafe { launch.run() }.unwrap();
        queue.read(&out).unwrap()
    };
    // Made of a group's size, the ids of a short last group would be those of others.
    let is_race_free =
        |launch: &(usize, usize, _, _)| !id.contains("get_local_size") || launch.0.is_multiple_of(launch.1);
    LAUNCHES.into_iter().filter(is_race_free).map(run).collect()
}

fn assert_same_as_interpreted(length: &str, id: &str, number: &str) {
    let mut devices = devices();
    devices.push(Device::new(Config::default()));
    let expected = results(&devices[0], length, id, number);
    for device in &devices[1..] {
        assert!(results(device, length, id, number) == expected, "{id}; {number} on {device:?}");
    }
}

#[test]
fn each_way_to_cut_an_id_gives_its_row_and_column() {
    for number in [
        "i % n * 64 + i / n",
        "(i - i / n * n) * 5 + i / n % 3",
        "i % 14 + i / 196 * 200 + i % 196 / 14 * 20",
        "i % (n * 3) / n + i % (n * 3) % n * 4 + i / (n * 3) * 99",
        "i % 16 + (i >> 6) * 16 + (i & 31) + i / 24",
        "i % n + (uchar)i / n + (i + 1) / n",
    ] {
        for (length, id) in [("int", "int i = get_global_id(0)"), ("long", "size_t i = get_global_id(0)")] {
            assert_same_as_interpreted(length, id, number);
        }
    }
}

#[test]
fn a_grid_stride_loop_keeps_the_trips_that_the_launch_leaves_it() {
    for (id, bound) in [("int", "4096"), ("size_t", "5000"), ("uint", "4100"), ("int", "64 * n"), ("int", "n")] {
        let start = format!("{id} i = get_global_id(0), k = i, last = 0");
        let trips = format!("for (; k < {bound}; k += get_global_size(0)) last += table[(k % 12 * 9 + k / 12) & 4095]");
        assert_same_as_interpreted("int", &format!("{start}; {trips}"), "last + k");
    }
}

#[test]
fn an_id_may_be_made_of_the_groups() {
    for size in ["get_local_size(0)", "get_enqueued_local_size(0)"] {
        assert_same_as_interpreted(
            "int",
            &format!("uint i = get_local_id(0) + {size} * get_group_id(0)"),
            "i % n * 64 + i / n",
        );
    }
}

#[test]
fn a_kernel_that_asks_more_of_its_range_gets_the_true_answers() {
    let id = "int i = get_group_id(0) * get_enqueued_local_size(0) + get_local_id(0)";
    for query in ["local_id(0)", "group_id(0)", "global_size(0)", "global_id(1)", "global_offset(2)", "work_dim()"] {
        assert_same_as_interpreted("int", id, &format!("i % n + get_{query}"));
    }
}
