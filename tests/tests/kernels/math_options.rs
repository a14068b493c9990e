//! The options that trade accuracy for speed keep to their bounds, and give the same bits on every tier.

use ferrocl::{Buffer, Device, Program, Queue};

use crate::{devices, devices_that_round_alike};

fn evaluate(device: &Device, expression: &str, options: &str, operands: &[[f32; 2]]) -> Vec<f32> {
    let source = format!(
        "kernel void run(global float *out, global const float2 *operands) {{
            float x = operands[get_global_id(0)].x, y = operands[get_global_id(0)].y;
            out[get_global_id(0)] = {expression};
        }}"
    );
    let (kernel, queue) =
        (Program::build(device, &source, options).unwrap().kernel("run").unwrap(), Queue::new(device));
    let out = Buffer::zeroed(device, operands.len()).unwrap();
    let given = Buffer::from_slice(device, operands.as_flattened()).unwrap();
    // SAFETY: each work-item has an element of its own in each buffer.
    unsafe { queue.launch(&kernel, [operands.len()]).arg(&out).arg(&given).run() }.unwrap();
    queue.read(&out).unwrap()
}

#[test]
fn relaxed_math_keeps_to_the_bounds_of_the_specification() {
    let operands = Vec::from_iter((1..4_000).map(|it| [it as f32 * 0.37, (it * 7 % 201 - 100) as f32 * 0.11 + 0.005]));
    type Reference = fn(f64, f64) -> f64;
    let cases: [(&str, Reference, f64); 4] = [
        ("x / y", |x, y| x / y, 2.5),
        ("pow(x, y)", f64::powf, 8192.0),
        ("powr(x, y)", f64::powf, 8192.0),
        ("pow(-x, rint(y))", |x, y| (-x).powf(y.round_ties_even()), 8192.0),
    ];
    let devices = devices_that_round_alike();
    for (expression, reference, ulps) in cases {
        let relaxed = evaluate(&devices[0], expression, "-cl-fast-relaxed-math", &operands);
        assert!(relaxed != evaluate(&devices[0], expression, "", &operands), "{expression} takes no liberty");
        for (&[x, y], &found) in operands.iter().zip(&relaxed) {
            let (expected, ulp) = (reference(x.into(), y.into()), found.abs().next_up() - found.abs());
            assert!(
                (f64::from(found) - expected).abs() <= ulps * f64::from(ulp),
                "{expression} of {x} and {y} is {found}"
            );
        }
        for device in &devices {
            assert!(
                evaluate(device, expression, "-cl-fast-relaxed-math", &operands) == relaxed,
                "{expression} on {device:?}"
            );
        }
    }
}

#[test]
fn subnormals_are_flushed_only_on_request() {
    let (tiny, operands) = (f32::MIN_POSITIVE / 4.0, [[f32::MIN_POSITIVE, 0.25]; 40]);
    for device in devices() {
        for expression in ["x * y", "(float)(DBL_MIN * y / DBL_MIN) * x"] {
            assert_eq!(
                evaluate(&device, expression, "-cl-denorms-are-zero", &operands),
                [0.0; 40],
                "{expression} on {device:?}"
            );
            assert_eq!(evaluate(&device, expression, "", &operands), [tiny; 40], "{expression} on {device:?}");
        }
    }
}

#[test]
fn flushing_spares_a_quotient_whose_divisor_has_a_subnormal_reciprocal() {
    for device in devices() {
        let quotients = evaluate(&device, "x / 0x1p127f", "-cl-denorms-are-zero", &[[2f32.powi(100), 0.0]; 40]);
        assert_eq!(quotients, [2f32.powi(-27); 40], "on {device:?}");
    }
}
