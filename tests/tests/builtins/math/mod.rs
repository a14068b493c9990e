//! Every math function keeps to the specification's error bounds and special cases.

mod functions;
mod precision;

use ferrocl_tests::{Client, in_own_process};
use proptest::prelude::*;

use self::functions::{FUNCTIONS, Function, SINGLE_FUNCTIONS};
use self::precision::{DOUBLE, FLOAT, HALF, Precision};
use crate::samples;

/// What a function is called with. Each of the first three is a value of the precision under test.
#[derive(Clone, Copy, Debug)]
struct Operands {
    x: f64,
    y: f64,
    z: f64,
    n: i32,
}

const RANDOM_CASES: usize = 1 << 14;

/// Every pair of special values, then random ones. Neighbours differ in kind, so that a bundle holds a mixture.
fn cases(precision: &Precision) -> Vec<Operands> {
    let special = precision.special_values();
    let pairs = special.iter().flat_map(|&x| special.iter().map(move |&y| Some((x, y))));
    let pairs: Vec<_> = pairs.chain([None; RANDOM_CASES]).collect();
    let integer = prop_oneof![-4..5, -40..40, -2200..2200, any::<i32>(), Just(i32::MIN), Just(i32::MAX)];
    let random = samples(([(); 3].map(|()| precision.values()), integer), pairs.len());
    let case = |(pair, ([x, y, z], n)): (Option<_>, ([f64; 3], i32))| {
        let (x, y) = pair.unwrap_or((x, y));
        Operands { x, y, z, n }
    };
    pairs.into_iter().zip(random).map(case).collect()
}

fn kernel_source(precision: &Precision, function: &Function) -> String {
    format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void evaluate(global double *results, global const double *operands) {{
            size_t i = get_global_id(0);
            {} x = operands[4 * i], y = operands[4 * i + 1], z = operands[4 * i + 2], stored;
            int n = operands[4 * i + 3], stored_int;
            results[i] = ({});
        }}",
        precision.name, function.call
    )
}

fn check(precision: &Precision, functions: &[Function]) {
    let (client, cases) = (Client::new(), cases(precision));
    let operands: Vec<_> = cases.iter().map(|&Operands { x, y, z, n }| [x, y, z, n.into()]).collect();
    let (operands, results) = (client.buffer(&operands), client.zeroed::<f64>(cases.len()));
    let fault = |function: &Function| {
        let kernel = client.kernel(kernel_source(precision, function));
        client.launch(&kernel, &[&results, &operands], &[cases.len()], None);
        let judged = cases.iter().zip(client.read(&results)).filter_map(|(&case, found)| {
            let expected = (function.reference)(case, precision)?;
            Some((precision.error(found, expected), case, found, expected))
        });
        let (error, case, found, expected) = judged.max_by(|a, b| a.0.total_cmp(&b.0)).expect("some case is defined");
        (error > precision.allowance(function.bound))
            .then(|| format!("{} of {case:?} is {found:e}, {error:.2} ulp from {expected:e}", function.call))
    };
    let faults: Vec<_> = functions.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "in {}:\n{}", precision.name, faults.join("\n"));
}

/// All tiers give the same bits, but a processor without fused multiply-add rounds differently.
const CONFIGURATIONS: [&[(&str, &str)]; 2] =
    [&[("FERROCL_TIER", "wide")], &[("FERROCL_TIER", "quick"), ("FERROCL_CPU", "baseline")]];

macro_rules! accuracy_tests {
    ($($name:ident: $precision:ident, $functions:ident;)*) => {$(
        #[test]
        fn $name() {
            for variables in CONFIGURATIONS {
                in_own_process(variables, || check(&$precision, $functions));
            }
        }
    )*};
}

accuracy_tests! {
    half_functions_are_accurate: HALF, FUNCTIONS;
    float_functions_are_accurate: FLOAT, FUNCTIONS;
    double_functions_are_accurate: DOUBLE, FUNCTIONS;
    reduced_precision_functions_are_accurate: FLOAT, SINGLE_FUNCTIONS;
}
