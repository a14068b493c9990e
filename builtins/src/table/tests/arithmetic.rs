//! Integer functions and conversions, against exact arithmetic at the edges of each type.

use ferrocl_ir::eval::{float_bits, float_value};

use super::super::signature::{FLOATS, INTEGERS};
use super::evaluate;
use crate::types::Scalar;

fn value(ty: Scalar, bits: u64) -> i128 {
    if ty.is_signed() { ty.ir().signed(bits).into() } else { (bits & ty.ir().ones()).into() }
}

fn saturated(ty: Scalar, number: i128) -> i128 {
    let top = 1 << (ty.bits() - 1);
    if ty.is_signed() { number.clamp(-top, top - 1) } else { number.clamp(0, 2 * top - 1) }
}

fn edges(ty: Scalar) -> [u64; 10] {
    let top = 1_u64 << (ty.bits() - 1);
    [0, 1, 3, top - 1, top, top + 1, !0, !1, 0x5a3c_96e1_d2b4_7873, 1 << (ty.bits() / 2)]
        .map(|bits| bits & ty.ir().ones())
}

/// Compares a function of `N` integers with its definition, for every integer type.
fn check<const N: usize>(name: &str, define: impl Fn(Scalar, [i128; N]) -> i128) {
    for &ty in INTEGERS {
        let case = |number: usize| std::array::from_fn(|place| edges(ty)[number / 10_usize.pow(place as u32) % 10]);
        let cases: Vec<[u64; N]> = (0..10_usize.pow(N as u32)).map(case).collect();
        for (case, result) in cases.iter().zip(evaluate(name, [ty; N], ty, &cases)) {
            let arguments = case.map(|bits| value(ty, bits));
            assert_eq!(result, define(ty, arguments) as u64 & ty.ir().ones(), "{name}{arguments:?} of {ty:?}");
        }
    }
}

#[test]
fn integer_functions_are_exact() {
    check("abs", |_, [x]| x.abs());
    check("abs_diff", |_, [x, y]| (x - y).abs());
    check("add_sat", |ty, [x, y]| saturated(ty, x + y));
    check("sub_sat", |ty, [x, y]| saturated(ty, x - y));
    check("hadd", |_, [x, y]| (x + y) >> 1);
    check("rhadd", |_, [x, y]| (x + y + 1) >> 1);
    check("max", |_, [x, y]| x.max(y));
    check("clamp", |_, [x, low, high]| x.max(low).min(high));
    check("mad_hi", |ty, [x, y, z]| (x.wrapping_mul(y) >> ty.bits()) + z);
    check("mad_sat", |ty, [x, y, z]| saturated(ty, x.saturating_mul(y).saturating_add(z)));
    check("bitselect", |_, [x, y, choice]| x & !choice | y & choice);
}

#[test]
fn conversions_to_integers_round_and_saturate() {
    let numbers =
        [0.5, 1.5, -2.5, -0.25, 127.5, 255.5, -128.5, 65504.0, 2e9, 5e9, 1e19, -1e30, f64::INFINITY, f64::NAN];
    let modes =
        [("", f64::trunc as fn(_) -> _), ("_rte", f64::round_ties_even), ("_rtp", f64::ceil), ("_rtn", f64::floor)];
    for &to in INTEGERS {
        let check = |from: Scalar, mode: &str, cases: &[[u64; 1]], exact: &dyn Fn(u64) -> i128| {
            let name = format!("convert_{}_sat{mode}", to.name());
            for (&[bits], result) in cases.iter().zip(evaluate(&name, [from], to, cases)) {
                assert_eq!(value(to, result), saturated(to, exact(bits)), "{name} of {from:?} {bits:#x}");
            }
        };
        for &from in INTEGERS {
            check(from, "", &edges(from).map(|bits| [bits]), &|bits| value(from, bits));
        }
        for (&from, (mode, round)) in FLOATS.iter().flat_map(|from| modes.map(|mode| (from, mode))) {
            let cases = numbers.map(|number| [float_bits(from.ir(), number)]);
            check(from, mode, &cases, &|bits| round(float_value(from.ir(), bits)) as i128);
        }
    }
}

#[test]
fn directed_conversions_to_floats_bracket_the_value() {
    let numbers = [0.1, -0.1, 1.0, 1e-7, -1e-30, 1e-300, 65519.0, -65521.0, 1e30, -1e300, f64::INFINITY];
    for (&to, from) in FLOATS.iter().flat_map(|to| Scalar::ELEMENTS.map(|from| (to, from))) {
        let cases: Vec<_> = match from.is_float() {
            true => numbers.iter().map(|&number| [float_bits(from.ir(), number)]).collect(),
            false => edges(from).map(|bits| [bits]).into(),
        };
        let [down, up, toward_zero] =
            ["rtn", "rtp", "rtz"].map(|mode| evaluate(&format!("convert_{}_{mode}", to.name()), [from], to, &cases));
        for (index, &[bits]) in cases.iter().enumerate() {
            let order = |number: f64| match from.is_float() {
                true => number.partial_cmp(&float_value(from.ir(), bits)).unwrap(),
                false => (number as i128).cmp(&value(from, bits)),
            };
            let [low, high] = [down[index], up[index]].map(|result| order(float_value(to.ir(), result)));
            let distance = down[index].abs_diff(up[index]);
            let brackets = (low.is_eq() && distance == 0) || (low.is_lt() && high.is_gt() && distance == 1);
            assert!(brackets && toward_zero[index] == down[index].min(up[index]), "{from:?} {bits:#x} to {to:?}");
        }
    }
}
