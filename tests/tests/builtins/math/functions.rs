//! The math functions, each with its error bound and a reference in `f64`.

use std::f64::consts::PI;

use pxfm::*;

use super::Operands;
use super::precision::{Precision, exponent_of, power_of_two};

pub struct Function {
    /// An expression of the operands. A second result goes to `stored` or `stored_int`.
    pub call: &'static str,
    pub bound: Bound,
    /// `None` where the specification promises nothing.
    pub reference: fn(Operands, &Precision) -> Option<f64>,
}

/// In ulps.
#[derive(Clone, Copy)]
pub struct Bound {
    pub half: f64,
    /// For `float` and `double`.
    pub wider: f64,
}

const fn ulps(half: u16, wider: u16) -> Bound {
    Bound { half: half as f64, wider: wider as f64 }
}

const EXACT: Bound = ulps(0, 0);
const ROUNDED: Bound = Bound { half: 0.5, wider: 0.5 };

/// Rows of a call, its bound, the operands and precision that the reference uses, the reference, and where it applies.
macro_rules! table {
    ($($call:literal, $bound:expr, |$($operand:ident),* $(; $precision:ident)?| $reference:expr $(, if $domain:expr)?;)*) => {
        &[$(Function {
            call: $call,
            bound: $bound,
            reference: |Operands { $($operand,)* .. }, _precision| {
                $(let $precision = _precision;)?
                (true $(&& $domain)?).then(|| f64::from($reference))
            },
        }),*]
    };
}

pub const FUNCTIONS: &[Function] = table! {
    "x + y", ROUNDED, |x, y| x + y;
    "x * y", ROUNDED, |x, y| x * y;
    "x / y", ROUNDED, |x, y| x / y;
    "acos(x)", ulps(2, 4), |x| f_acos(x);
    "acosh(x)", ulps(2, 4), |x| f_acosh(x);
    "acospi(x)", ulps(2, 5), |x| f_acospi(x);
    "asin(x)", ulps(2, 4), |x| f_asin(x);
    "asinh(x)", ulps(2, 4), |x| f_asinh(x);
    "asinpi(x)", ulps(2, 5), |x| f_asinpi(x);
    "atan(x)", ulps(2, 5), |x| f_atan(x);
    "atan2(x, y)", ulps(2, 6), |x, y| x.atan2(y);
    "atan2pi(x, y)", ulps(2, 6), |x, y| x.atan2(y) / PI;
    "atanh(x)", ulps(2, 5), |x| f_atanh(x);
    "atanpi(x)", ulps(2, 5), |x| f_atanpi(x);
    "cbrt(x)", ulps(2, 2), |x| f_cbrt(x);
    "ceil(x)", EXACT, |x| x.ceil();
    "copysign(x, y)", EXACT, |x, y| x.copysign(y), if !y.is_nan();
    "cos(x)", ulps(2, 4), |x| f_cos(x);
    "cosh(x)", ulps(2, 4), |x| f_cosh(x);
    "cospi(x)", ulps(2, 4), |x| cospi(x);
    "erf(x)", ulps(4, 16), |x| f_erf(x);
    "erfc(x)", ulps(4, 16), |x| f_erfc(x);
    "exp(x)", ulps(2, 3), |x| f_exp(x);
    "exp2(x)", ulps(2, 3), |x| f_exp2(x);
    "exp10(x)", ulps(2, 3), |x| 10_f64.powf(x);
    "expm1(x)", ulps(2, 3), |x| f_expm1(x);
    "fabs(x)", EXACT, |x| x.abs();
    "fdim(x, y)", ROUNDED, |x, y| if x <= y { 0.0 } else { x - y };
    "floor(x)", EXACT, |x| x.floor();
    "fma(x, y, z)", ROUNDED, |x, y, z| x.mul_add(y, z);
    "fmax(x, y)", EXACT, |x, y| x.max(y), if x != y;
    "fmin(x, y)", EXACT, |x, y| x.min(y), if x != y;
    "fmod(x, y)", EXACT, |x, y| x % y;
    "fract(x, &stored)", EXACT, |x; precision| fract(x, precision);
    "fract(x, &stored), stored", EXACT, |x| x.floor();
    "frexp(x, &stored_int)", EXACT, |x| ldexp(x, -frexp_exponent(x));
    "frexp(x, &stored_int), stored_int", EXACT, |x| frexp_exponent(x);
    "hypot(x, y)", ulps(2, 4), |x, y| x.hypot(y);
    "ilogb(x)", EXACT, |x| exponent_of(x), if x.is_finite() && x != 0.0;
    "ilogb(x) == (x == 0 ? FP_ILOGB0 : isnan(x) ? FP_ILOGBNAN : INT_MAX)", EXACT, |x| !x.is_finite() || x == 0.0;
    "ldexp(x, n)", ROUNDED, |x, n| ldexp(x, n);
    // The specification sets no bound. For a negative argument, two terms cancel near each zero.
    "lgamma(x)", ulps(2, 16), |x| lgamma(x), if !(-20.0..0.0).contains(&x) || x.fract() == 0.0;
    "exp(lgamma(x))", ulps(32, 256), |x| f_tgamma(x).abs(), if (-6.0..-0.01).contains(&x) && x.fract() != 0.0;
    "lgamma_r(x, &stored_int), stored_int", EXACT, |x| gamma_sign(x), if x.is_finite();
    "log(x)", ulps(2, 3), |x| f_log(x);
    "log2(x)", ulps(2, 3), |x| f_log2(x);
    "log10(x)", ulps(2, 3), |x| f_log10(x);
    "log1p(x)", ulps(2, 2), |x| f_log1p(x);
    "logb(x)", EXACT, |x| if x.is_finite() && x != 0.0 { exponent_of(x).into() } else { x.abs().log2() };
    "maxmag(x, y)", EXACT, |x, y| by_magnitude(x, y, f64::max), if x != 0.0 || y != 0.0;
    "minmag(x, y)", EXACT, |x, y| by_magnitude(x, y, f64::min), if x != 0.0 || y != 0.0;
    "modf(x, &stored)", EXACT, |x| if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x);
    "modf(x, &stored), stored", EXACT, |x| x.trunc();
    "nextafter(x, y)", EXACT, |x, y; precision| precision.next_after(x, y);
    "pow(x, y)", ulps(4, 16), |x, y| x.powf(y);
    "pow(x, z = n % 8 / 2.0f)", ulps(4, 16), |x, n| x.powf(f64::from(n % 8) / 2.0);
    "pown(x, n)", ulps(4, 16), |x, n| x.powf(n.into());
    "powr(x, y)", ulps(4, 16), |x, y| powr(x, y);
    "remainder(x, y)", EXACT, |x, y| remquo(x, y).0;
    "remquo(x, y, &stored_int)", EXACT, |x, y| remquo(x, y).0;
    "remquo(x, y, &stored_int), stored_int % 128", EXACT, |x, y| remquo(x, y).1;
    "rint(x)", EXACT, |x| x.round_ties_even();
    "rootn(x, n)", ulps(4, 16), |x, n| rootn(x, n);
    "round(x)", EXACT, |x| x.round();
    "rsqrt(x)", ulps(1, 2), |x| f_rsqrt(x);
    "sin(x)", ulps(2, 4), |x| f_sin(x);
    "sincos(x, &stored)", ulps(2, 4), |x| f_sin(x);
    "sincos(x, &stored), stored", ulps(2, 4), |x| f_cos(x);
    "sinh(x)", ulps(2, 4), |x| f_sinh(x).copysign(x);
    "sinpi(x)", ulps(2, 4), |x| sinpi(x);
    "sqrt(x)", ROUNDED, |x| x.sqrt();
    "tan(x)", ulps(2, 5), |x| f_tan(x);
    "tanh(x)", ulps(2, 5), |x| f_tanh(x);
    "tanpi(x)", ulps(2, 6), |x| if (2.0 * (x % 1.0)).fract() == 0.0 { sinpi(x) / cospi(x) } else { f_tanpi(x) };
    "tgamma(x)", ulps(4, 16), |x| f_tgamma(x).copysign(if x < 0.0 { sinpi(x) } else { x });
    "trunc(x)", EXACT, |x| x.trunc();
};

/// The `half_` functions' bound is the specification's. That of the `native_` ones is our own.
pub const SINGLE_FUNCTIONS: &[Function] = table! {
    // Tighter than the specification, since programs compare it with the host to within an ulp.
    "atan(fmax(x, 4))", ulps(0, 1), |x| f_atan(x.max(4.0));
    "half_cos(x)", ulps(0, 8192), |x| f_cos(x), if x.abs() <= 65536.0;
    "half_divide(x, y)", ulps(0, 8192), |x, y| x / y;
    "half_exp(x)", ulps(0, 8192), |x| f_exp(x);
    "half_exp2(x)", ulps(0, 8192), |x| f_exp2(x);
    "half_exp10(x)", ulps(0, 8192), |x| 10_f64.powf(x);
    "half_log(x)", ulps(0, 8192), |x| f_log(x);
    "half_log2(x)", ulps(0, 8192), |x| f_log2(x);
    "half_log10(x)", ulps(0, 8192), |x| f_log10(x);
    "half_powr(x, y)", ulps(0, 8192), |x, y| powr(x, y);
    "half_recip(x)", ulps(0, 8192), |x| 1.0 / x;
    "half_rsqrt(x)", ulps(0, 8192), |x| f_rsqrt(x);
    "half_sin(x)", ulps(0, 8192), |x| f_sin(x), if x.abs() <= 65536.0;
    "half_sqrt(x)", ulps(0, 8192), |x| x.sqrt();
    "half_tan(x)", ulps(0, 8192), |x| f_tan(x), if x.abs() <= 65536.0;
    "native_cos(x)", ulps(0, 4), |x| f_cos(x), if x.abs() <= 65536.0;
    "native_divide(x, y)", ulps(0, 4), |x, y| x / y;
    "native_exp(x)", ulps(0, 128), |x| f_exp(x), if x.abs() <= 87.0;
    "native_exp2(x)", ulps(0, 4), |x| f_exp2(x), if x.abs() <= 126.0;
    "native_exp10(x)", ulps(0, 128), |x| f_exp10(x), if x.abs() <= 37.0;
    "native_log(x)", ulps(0, 4), |x| f_log(x);
    "native_log2(x)", ulps(0, 4), |x| f_log2(x);
    "native_log10(x)", ulps(0, 4), |x| f_log10(x);
    "native_powr(x, y)", ulps(0, 256), |x, y| powr(x, y), if (y * x.log2()).abs() <= 126.0;
    "native_recip(x)", ulps(0, 4), |x| 1.0 / x;
    "native_rsqrt(x)", ulps(0, 4), |x| f_rsqrt(x);
    "native_sin(x)", ulps(0, 4), |x| f_sin(x), if x.abs() <= 65536.0;
    "native_sqrt(x)", ulps(0, 4), |x| x.sqrt();
    "native_tan(x)", ulps(0, 5), |x| f_tan(x), if x.abs() <= 65536.0;
};

fn sinpi(x: f64) -> f64 {
    if x.fract() == 0.0 { 0_f64.copysign(x) } else { f_sinpi(x) }
}

fn cospi(x: f64) -> f64 {
    if x.fract().abs() == 0.5 { 0.0 } else { f_cospi(x % 2.0) }
}

fn fract(x: f64, precision: &Precision) -> f64 {
    if x == 0.0 || x.is_infinite() {
        return 0_f64.copysign(x);
    }
    precision.round(x - x.floor()).clamp(0.0, precision.next_after(1.0, 0.0))
}

fn frexp_exponent(x: f64) -> i32 {
    if x.is_finite() && x != 0.0 { exponent_of(x) + 1 } else { 0 }
}

/// Scales to a magnitude of about 1 first, so that only the last product rounds.
fn ldexp(x: f64, n: i32) -> f64 {
    let scale = |x: f64, n: i32| x * power_of_two(n / 2) * power_of_two(n - n / 2);
    scale(scale(x, -frexp_exponent(x)), n.saturating_add(frexp_exponent(x)).clamp(-2000, 2000))
}

fn by_magnitude(x: f64, y: f64, choose: fn(f64, f64) -> f64) -> f64 {
    let magnitude = choose(x.abs(), y.abs());
    let [x, y] = [x, y].map(|candidate| if candidate.abs() == magnitude { candidate } else { f64::NAN });
    choose(x, y)
}

fn powr(x: f64, y: f64) -> f64 {
    if (y * x.ln()).is_nan() { f64::NAN } else { x.abs().powf(y) }
}

fn rootn(x: f64, n: i32) -> f64 {
    if n == 0 || x < 0.0 && n % 2 == 0 {
        return f64::NAN;
    }
    let inverse = 1.0 / f64::from(n);
    let (root, rounding_error) = (x.abs().powf(inverse), inverse.mul_add(-f64::from(n), 1.0) * inverse);
    let root = if root.is_normal() { root + root * (rounding_error * x.abs().ln()) } else { root };
    if n % 2 == 0 { root } else { root.copysign(x) }
}

/// The remainder of the nearest quotient, and that quotient's sign and seven low bits, by long division.
fn remquo(x: f64, y: f64) -> (f64, i32) {
    let (mut rest, divisor, mut quotient) = (x.abs() % (128.0 * y.abs()), y.abs(), 0);
    for bit in [64, 32, 16, 8, 4, 2, 1] {
        if rest >= f64::from(bit) * divisor {
            (rest, quotient) = (rest - f64::from(bit) * divisor, quotient + bit);
        }
    }
    if rest > divisor - rest || rest == divisor - rest && quotient % 2 == 1 {
        (rest, quotient) = (rest - divisor, quotient + 1);
    }
    (rest * x.signum(), quotient % 128 * (x.signum() * y.signum()) as i32)
}

fn gamma_sign(x: f64) -> i32 {
    match x {
        _ if x > 0.0 => 1,
        _ if x.fract() == 0.0 => 0,
        _ => sinpi(x).signum() as i32,
    }
}

/// Where `f_lgamma` overflows too early, the first term of Stirling's formula is all that shows.
fn lgamma(x: f64) -> f64 {
    if x > 1e300 { x * (x.ln() - 1.0) } else { f_lgamma(x) }
}
