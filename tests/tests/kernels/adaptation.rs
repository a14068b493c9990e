//! What the `auto` tier learns from some launches does not change the results of others.

use ferrocl::{Buffer, Config, Device, Program, Queue, Tier};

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
