//! The three floating-point types. Their values are all held as `f64`.

use std::f64::consts::{FRAC_PI_2, LN_2, PI};

use half::f16;
use proptest::prelude::*;
use proptest::sample::select;

use super::functions::Bound;

#[derive(Clone, Copy)]
pub struct Precision {
    pub name: &'static str,
    pub fraction_bits: i32,
    pub max_exponent: i32,
    from_bits: fn(u64) -> f64,
}

pub const HALF: Precision =
    Precision { name: "half", fraction_bits: 10, max_exponent: 15, from_bits: |x| f16::from_bits(x as u16).into() };
pub const FLOAT: Precision =
    Precision { name: "float", fraction_bits: 23, max_exponent: 127, from_bits: |x| f32::from_bits(x as u32).into() };
pub const DOUBLE: Precision =
    Precision { name: "double", fraction_bits: 52, max_exponent: 1023, from_bits: f64::from_bits };

pub fn power_of_two(exponent: i32) -> f64 {
    f64::from(exponent).exp2()
}

/// The floor of log2 |x|, for finite and nonzero x.
pub fn exponent_of(x: f64) -> i32 {
    if x.is_subnormal() { exponent_of(x * power_of_two(64)) - 64 } else { (x.abs().to_bits() >> 52) as i32 - 1023 }
}

impl Precision {
    /// The exponent of the last digit that a number of this size has.
    fn last_digit(&self, x: f64) -> i32 {
        exponent_of(x).clamp(1 - self.max_exponent, self.max_exponent) - self.fraction_bits
    }

    pub fn ulp(&self, x: f64) -> f64 {
        power_of_two(self.last_digit(x))
    }

    pub fn largest(&self) -> f64 {
        (2.0 - self.ulp(1.0)) * power_of_two(self.max_exponent)
    }

    pub fn round(&self, x: f64) -> f64 {
        let rounded = (x / self.ulp(x)).round_ties_even() * self.ulp(x);
        if rounded.abs() > self.largest() { f64::INFINITY.copysign(x) } else { rounded }
    }

    /// The next value after `x` in the direction of `target`.
    pub fn next_after(&self, x: f64, target: f64) -> f64 {
        if x.is_nan() || target.is_nan() {
            return f64::NAN;
        }
        if x == target {
            return target;
        }
        let (beyond, whole): (_, fn(f64) -> f64) =
            if x < target { (x.next_up(), f64::ceil) } else { (x.next_down(), f64::floor) };
        let next = self.round(whole(beyond / self.ulp(beyond)) * self.ulp(beyond));
        if x.is_infinite() { self.largest().copysign(x) } else { next }
    }

    /// The distance in ulps, where infinity is the step after the largest number. A special value must be met exactly.
    pub fn error(&self, found: f64, expected: f64) -> f64 {
        if !expected.is_finite() || found.is_nan() || found == expected {
            let is_same = found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
            return if is_same { 0.0 } else { f64::INFINITY };
        }
        let limit = power_of_two(self.max_exponent + 1 - self.last_digit(expected));
        let [found, expected] = [found, expected].map(|x| (x / self.ulp(expected)).clamp(-limit, limit));
        (found - expected).abs()
    }

    /// The most that [`Self::error`] may be. For `double`, the rounding of the reference uses up half an ulp.
    pub fn allowance(&self, bound: Bound) -> f64 {
        match self.name {
            "half" => bound.half,
            "float" => bound.wider,
            _ => (bound.wider - 0.5).max(0.0),
        }
    }

    pub fn special_values(&self) -> Vec<f64> {
        let (least_normal, all_whole) = (power_of_two(1 - self.max_exponent), power_of_two(self.fraction_bits));
        let overflow = f64::from(self.max_exponent + 1);
        let edges = [0.0, least_normal, 0.5, 1.0, 2.0, all_whole, overflow, overflow * LN_2, f64::INFINITY];
        let around = |x| [self.next_after(x, 0.0), x, self.next_after(x, f64::INFINITY)];
        let others = [0.25, 1.5, 2.5, 3.0, 10.0, FRAC_PI_2, PI, f64::NAN].map(|x| self.round(x));
        edges.into_iter().flat_map(|x| around(self.round(x))).chain(others).flat_map(|x| [x, -x]).collect()
    }

    /// Any bits, the sizes at which functions change most, and the neighbours of their zeros and poles.
    pub fn values(self) -> impl Strategy<Value = f64> {
        let scaled = |exponents: std::ops::Range<i32>| {
            (-2.0..2_f64, exponents).prop_map(|(x, exponent)| x * power_of_two(exponent))
        };
        let subnormal = 1 - self.max_exponent - self.fraction_bits..2 - self.max_exponent;
        prop_oneof![
            any::<u64>().prop_map(self.from_bits),
            scaled(-3..2),
            scaled(0..10),
            scaled(-self.fraction_bits - 3..self.fraction_bits + 3),
            scaled(subnormal),
            scaled(-self.fraction_bits..0).prop_map(|x| 1.0 + x),
            (-400..400).prop_map(|halves| f64::from(halves) / 2.0),
            scaled(0..self.fraction_bits).prop_map(|quadrants| quadrants.round() * FRAC_PI_2),
            select(self.special_values()),
        ]
        .prop_map(move |x| self.round(x))
    }
}
