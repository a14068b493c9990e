//! The values that numbers, character constants and string literals spell.

use ferrocl_builtins::types::Scalar;
use ferrocl_ir::eval;

/// Why a spelling is invalid.
type Result<T> = std::result::Result<T, &'static str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub ty: Scalar,
    pub bits: u64,
}

/// `unsuffixed` is the type of a floating constant without a suffix.
pub fn number(text: &str, unsuffixed: Scalar) -> Result<Number> {
    match text.split_at_checked(2) {
        Some(("0x" | "0X", rest)) if rest.contains(['.', 'p', 'P']) => float(rest, unsuffixed, hexadecimal_float),
        Some(("0x" | "0X", rest)) => integer(rest, 16),
        Some(("0b" | "0B", rest)) => integer(rest, 2),
        _ if text.contains(['.', 'e', 'E']) => float(text, unsuffixed, decimal_float),
        _ => integer(text, if text.starts_with('0') { 8 } else { 10 }),
    }
}

fn integer(text: &str, radix: u32) -> Result<Number> {
    let (digits, suffix) = text.split_at(text.find(|next: char| !next.is_digit(radix.max(10))).unwrap_or(text.len()));
    let length = suffix.strip_prefix(['u', 'U']).or(suffix.strip_suffix(['u', 'U']));
    let is_unsigned = length.is_some();
    let (smaller_types, largest): (&[Scalar], _) = match length.unwrap_or(suffix) {
        "" => (&[Scalar::Int, Scalar::UInt, Scalar::Long], Scalar::ULong),
        "l" | "L" => (&[Scalar::Long], Scalar::ULong),
        "ll" | "LL" => (&[Scalar::LongLong], Scalar::ULongLong),
        "f" | "F" => return Err("a floating constant needs a point or an exponent"),
        _ => return Err("its suffix is unknown"),
    };
    let bits = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => "it does not fit in 64 bits",
        _ => "its digits do not suit its base",
    })?;
    let is_allowed = |ty: &Scalar| match ty.is_signed() {
        true => !is_unsigned,
        false => is_unsigned || radix != 10,
    };
    let mut types = smaller_types.iter().copied().filter(is_allowed);
    let ty = types.find(|ty| ty.range().contains(&bits.into())).unwrap_or(largest);
    Ok(Number { ty, bits })
}

fn float(text: &str, unsuffixed: Scalar, parse: fn(&str, Scalar) -> Option<u64>) -> Result<Number> {
    let of_half = text.strip_suffix("f16").or(text.strip_suffix("F16"));
    let digits = of_half.unwrap_or(text.trim_end_matches(|next: char| next.is_alphabetic()));
    let ty = match &text[digits.len()..] {
        "" => unsuffixed,
        "f" | "F" => Scalar::Float,
        "h" | "H" | "f16" | "F16" => Scalar::Half,
        "l" | "L" => Scalar::Double,
        _ => return Err("its suffix is unknown"),
    };
    Ok(Number { ty, bits: parse(digits, ty).ok_or("its digits or its exponent are malformed")? })
}

fn decimal_float(text: &str, ty: Scalar) -> Option<u64> {
    Some(match ty {
        Scalar::Float => text.parse::<f32>().ok()?.to_bits().into(),
        _ => eval::float_bits(ty.ir(), text.parse().ok()?),
    })
}

fn hexadecimal_float(text: &str, ty: Scalar) -> Option<u64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut significand = 0u128;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        // Digits beyond any type's precision only matter to rounding, and only by not being zero.
        if significand >> 64 == 0 {
            significand = significand << 4 | digit;
        } else {
            significand |= digit.min(1);
            exponent += 4;
        }
    }
    (whole.len() + fraction.len() > 0).then(|| round_to_float(significand, exponent, ty))
}

/// The bits of the float that is nearest to `significand * 2^exponent`, with ties to even.
fn round_to_float(significand: u128, exponent: i64, ty: Scalar) -> u64 {
    let (fraction_bits, bias) = match ty {
        Scalar::Half => (10, 15),
        Scalar::Float => (23, 127),
        _ => (52, 1023),
    };
    let Some(top_bit) = significand.checked_ilog2() else { return 0 };
    let result_exponent = (exponent + i64::from(top_bit)).max(1 - bias);
    if result_exponent > bias {
        return (2 * bias as u64 + 1) << fraction_bits;
    }
    let units = match (result_exponent - fraction_bits - exponent).min(127) {
        dropped @ 1.. => (significand + (1 << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped,
        missing => significand << -missing,
    };
    // The leading bit of a normal number adds one to the exponent's field, and so does a carry.
    (((result_exponent + bias - 1) as u64) << fraction_bits) + units as u64
}

/// Takes the spelling with its quotes.
pub fn character(spelling: &[u8]) -> Result<Number> {
    let value = match (spelling.strip_prefix(b"L"), string(spelling.strip_prefix(b"L").unwrap_or(spelling))?.as_slice())
    {
        (_, []) => return Err("it is empty"),
        (None, &[byte]) => (byte as i8).into(),
        (_, bytes) => bytes.iter().fold(0i32, |value, &byte| value << 8 | i32::from(byte)),
    };
    Ok(Number { ty: Scalar::Int, bits: (value as u32).into() })
}

/// Takes the spelling with its quotes.
pub fn string(spelling: &[u8]) -> Result<Vec<u8>> {
    let [b'"' | b'\'', ref text @ .., _] = *spelling else { return Err("OpenCL C has no wide strings") };
    let (mut text, mut bytes) = (text, Vec::with_capacity(text.len()));
    while let Some(&byte) = text.split_off_first() {
        if byte != b'\\' {
            bytes.push(byte);
        } else if let Some(b'0'..=b'7') = text.first() {
            bytes.push(take_byte(&mut text, 8, 3)?);
        } else {
            match *text.split_off_first().ok_or("it ends in a backslash")? {
                b'x' => bytes.push(take_byte(&mut text, 16, usize::MAX)?),
                letter @ (b'u' | b'U') => {
                    let code = take_digits(&mut text, 16, if letter == b'u' { 4 } else { 8 }).and_then(char::from_u32);
                    bytes.extend(code.ok_or("an escape names no character")?.encode_utf8(&mut [0; 4]).bytes());
                }
                b'e' => bytes.push(0x1b),
                // These seven stand for the consecutive codes from 7.
                letter => {
                    bytes.push(b"abtnvfr".iter().position(|&name| name == letter).map_or(letter, |at| at as u8 + 7))
                }
            }
        }
    }
    Ok(bytes)
}

fn take_byte(text: &mut &[u8], radix: u32, most: usize) -> Result<u8> {
    take_digits(text, radix, most).and_then(|code| code.try_into().ok()).ok_or("an escape does not give one byte")
}

fn take_digits(text: &mut &[u8], radix: u32, most: usize) -> Option<u32> {
    let count = text.iter().take(most).take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    u32::from_str_radix(str::from_utf8(text.split_off(..count)?).ok()?, radix).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn parsed(text: &str) -> Result<(Scalar, u64)> {
        number(text, Scalar::Double).map(|number| (number.ty, number.bits))
    }

    #[test]
    fn an_integer_has_the_first_type_that_holds_it() {
        for (text, ty) in [
            ("2147483647", Scalar::Int),
            ("2147483648", Scalar::Long),
            ("0x80000000", Scalar::UInt),
            ("020000000000", Scalar::UInt),
            ("4294967296u", Scalar::ULong),
            ("1LL", Scalar::LongLong),
            ("1llu", Scalar::ULongLong),
            ("0xffffffffffffffffL", Scalar::ULong),
        ] {
            assert_eq!(parsed(text).map(|(ty, _)| ty), Ok(ty), "{text}");
        }
    }

    #[test]
    fn malformed_numbers_are_refused() {
        for text in
            ["08", "0x", "0b2", "1f", "1lul", "1uu", "1e", "1.2.3", "0x1.8", "0x.p1", "1.0ff", "18446744073709551616"]
        {
            assert!(parsed(text).is_err(), "{text}");
        }
    }

    #[test]
    fn hexadecimal_floats_are_rounded_once() {
        for (text, bits) in [
            ("0x1.000001p0f", 0x3f80_0000),
            ("0x1.00000100000000000000000001p0f", 0x3f80_0001),
            ("0x1.000003p0f", 0x3f80_0002),
            ("0x1p-150f", 0),
            ("0x1.8p-150f", 1),
            ("0x1.ffffffp127f", 0x7f80_0000),
            ("0x1p-99999", 0),
            ("0x1.ffcp15h", 0x7bff),
        ] {
            assert_eq!(parsed(text).map(|(_, bits)| bits), Ok(bits), "{text}");
        }
    }

    #[test]
    fn escapes_give_their_bytes() {
        assert_eq!(string(br#""a\n\0017\x41\u00e9\"\?""#).unwrap(), b"a\n\x017A\xc3\xa9\"?");
        assert_eq!(character(br"'\xff'").unwrap().bits, 0xffff_ffff);
        assert!(string(br#""\x100""#).is_err());
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_hexadecimal_double_narrows_as_the_host_does(fraction in 0u64..1 << 52, exponent in -160i64..130) {
            let double = f64::from_bits(((exponent + 1023) as u64) << 52 | fraction);
            let text = format!("0x1.{fraction:013x}p{exponent}");
            prop_assert_eq!(parsed(&text), Ok((Scalar::Double, double.to_bits())));
            prop_assert_eq!(parsed(&(text + "f")), Ok((Scalar::Float, (double as f32).to_bits().into())));
        }
    }
}
