//! What the `auto` tier learns from some launches does not change the results of others.

use ferrocl::{Buffer, Config, Device, Program, Queue, Tier};

#[test]
fn quick_code_for_distinct_buffers_is_not_used_once_they_overlap() {
    let source = "kernel void run(global int *a, global int *b, int n) {
        for (int i = 0; i < n; i++) for (int j = 0; j < 3; j++) { a[i] = 1; b[i] = 2; a[i] += j; }
    }";
    let device = Device::new(Config::default());
    let (kernel, queue) = (Program::build(&device, source, "").unwrap().kernel("run").unwrap(), Queue::new(&device));
    let [a, b] = [(); 2].map(|()| Buffer::<i32>::zeroed(&device, 2).unwrap());
    for (second, expected) in [(&b, 3), (&a, 4), (&b, 3)] {
        // SAFETY: there is one work-item, and each buffer has two numbers.
        unsafe { queue.launch(&kernel, [1]).arg(&a).arg(second).arg(2).run() }.unwrap();
        assert_eq!(queue.read(&a).unwrap(), [expected; 2]);
    }
}

#[test]
fn a_reshaped_launch_moves_up_to_code_that_knows_its_rows_and_then_meets_others() {
    const ITEMS: i32 = 600;
    let source = "kernel void run(global int *out, int n) {
        int id = get_global_id(0);
        out[id % n * 200 + id / (2 * n) * 2 + id / n % 2] = id + 1;
    }";
    let device = Device::new(Config::default());
    let (kernel, queue) = (Program::build(&device, source, "").unwrap().kernel("run").unwrap(), Queue::new(&device));
    let assert_right = |n: i32| {
        let (out, mut expected) = (Buffer::<i32>::zeroed(&device, 6000).unwrap(), vec![0; 6000]);
        // SAFETY: each work-item stores to a place of its own, in one of at most 30 columns of 200.
        unsafe { queue.launch(&kernel, [ITEMS as usize]).arg(&out).arg(n).run() }.unwrap();
        (0..ITEMS).for_each(|id| expected[(id % n * 200 + id / n) as usize] = id + 1);
        assert!(queue.read(&out).unwrap() == expected, "rows of {n} on {:?}", kernel.tier());
    };
    while !matches!(kernel.tier(), Some(Tier::Vector | Tier::Wide)) {
        assert_right(14);
    }
    [14, 30, 3, 14].into_iter().for_each(assert_right);
}

#[test]
fn an_int_may_change_after_code_has_been_made_for_its_value() {
    const ITEMS: usize = 1 << 18;
    let source = "kernel void run(global int *out, int trips, int step, int divisor) {
        int id = get_global_id(0), sum = 0;
        for (int trip = 0; trip < trips; trip++) sum += id * step + trip;
        out[id] = sum / divisor;
    }";
    let device = Device::new(Config::default());
    let (kernel, queue) = (Program::build(&device, source, "").unwrap().kernel("run").unwrap(), Queue::new(&device));
    let out = Buffer::<i32>::zeroed(&device, ITEMS).unwrap();
    for (trips, step, divisor) in [(3, 2, -7), (4, 2, -7), (3, 2, -7), (3, 1, -7), (3, 1, 5), (3, 2, -7)] {
        // SAFETY: each work-item stores its own number.
        unsafe { queue.launch(&kernel, [ITEMS]).arg(&out).arg(trips).arg(step).arg(divisor).run() }.unwrap();
        assert!(matches!(kernel.tier(), Some(Tier::Vector | Tier::Wide)));
        let expected = (0..ITEMS as i32).map(|id| (trips * id * step + trips * (trips - 1) / 2) / divisor);
        assert!(queue.read(&out).unwrap().into_iter().eq(expected), "{trips} trips of {step}, over {divisor}");
    }
}
