//! Formats the output of a kernel's `printf`, as C99 does and with OpenCL's vector specifier.
//!
//! The packed arguments carry their own types, so a conversion that does not match its argument prints that argument
//! as well as it can.

use ferrocl_ir::printf::{Header, Kind};

/// The largest field width or precision. C99 asks for 4095.
const LONGEST_FIELD: usize = 1 << 15;

/// The format has an invalid conversion, or too few arguments. `printf` then returns -1.
#[derive(Debug, PartialEq, Eq)]
pub struct BadFormat;

/// Appends one call's output. `read_string` gives the characters at an address, up to a NUL or the given length.
pub fn format<'a>(
    mut format: &[u8],
    mut words: &[u64],
    read_string: impl Fn(u64, usize) -> &'a [u8],
    output: &mut Vec<u8>,
) -> Result<(), BadFormat> {
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        output.extend_from_slice(&format[..percent]);
        format = &format[percent + 1..];
        if eat(&mut format, b"%") {
            output.push(b'%');
            continue;
        }
        let conversion = Conversion::parse(&mut format, &mut words)?;
        let (kind, lanes) = next_argument(&mut words)?;
        for (index, &word) in lanes.iter().enumerate() {
            if index > 0 {
                output.push(b',');
            }
            let field = match (conversion.specifier, kind) {
                (b's', _) if word == 0 => Field::text(b"(null)"),
                (b'p', _) if word == 0 => Field::text(b"(nil)"),
                (b's', Kind::String) => Field::text(read_string(word, conversion.precision.unwrap_or(usize::MAX))),
                (b'p', _) => Field::text(format!("{word:#x}").as_bytes()),
                (b'c', _) => Field::text(&[word as u8]),
                (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', Kind::Float) => {
                    conversion.integer(f64::from_bits(word) as i64)
                }
                (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', _) => conversion.integer(word as i64),
                (b'a' | b'A' | b'e'..=b'g' | b'E'..=b'G', Kind::Float) => conversion.float(f64::from_bits(word)),
                (b'a' | b'A' | b'e'..=b'g' | b'E'..=b'G', _) => conversion.float(word as i64 as f64),
                _ => return Err(BadFormat),
            };
            conversion.pad(field, output);
        }
    }
    output.extend_from_slice(format);
    Ok(())
}

fn eat(text: &mut &[u8], prefix: &[u8]) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn eat_while<'a>(text: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let eaten;
    (eaten, *text) = text.split_at(text.iter().take_while(|byte| wanted(byte)).count());
    eaten
}

fn next_argument<'a>(words: &mut &'a [u64]) -> Result<(Kind, &'a [u64]), BadFormat> {
    let header = words.split_off_first().and_then(|&word| Header::from_word(word)).ok_or(BadFormat)?;
    Ok((header.kind, words.split_off(..header.lanes.into()).ok_or(BadFormat)?))
}

/// A width or a precision: digits, or `*` for the next argument.
fn count(format: &mut &[u8], words: &mut &[u64]) -> Result<i64, BadFormat> {
    let count = if eat(format, b"*") {
        next_argument(words)?.1.first().map_or(0, |&word| word as i64)
    } else {
        let digits = eat_while(format, u8::is_ascii_digit);
        digits.iter().fold(0_i64, |count, digit| count.saturating_mul(10).saturating_add((digit - b'0').into()))
    };
    if count.unsigned_abs() <= LONGEST_FIELD as u64 { Ok(count) } else { Err(BadFormat) }
}

/// A converted value before it is padded.
struct Field {
    /// The sign and the base, which come before any padding zeros.
    prefix: String,
    body: Vec<u8>,
    takes_zeros: bool,
}

impl Field {
    fn text(text: &[u8]) -> Self {
        Self { prefix: String::new(), body: text.to_vec(), takes_zeros: false }
    }
}

/// What follows a `%`.
struct Conversion<'a> {
    flags: &'a [u8],
    left_justified: bool,
    width: usize,
    precision: Option<usize>,
    /// The width of the integer type that the length modifier names.
    bits: u32,
    specifier: u8,
}

impl<'a> Conversion<'a> {
    fn parse(format: &mut &'a [u8], words: &mut &[u64]) -> Result<Self, BadFormat> {
        let flags = eat_while(format, |byte| b"-+ #0".contains(byte));
        let width = count(format, words)?;
        let precision = if eat(format, b".") { count(format, words)?.try_into().ok() } else { None };
        if eat(format, b"v") {
            eat_while(format, u8::is_ascii_digit);
        }
        let bits = match eat_while(format, |byte| b"hlztj".contains(byte)) {
            b"hh" => 8,
            b"h" => 16,
            b"" | b"hl" => 32,
            _ => 64,
        };
        let specifier = *format.split_off_first().ok_or(BadFormat)?;
        let left_justified = width < 0 || flags.contains(&b'-');
        Ok(Self { flags, left_justified, width: width.unsigned_abs() as usize, precision, bits, specifier })
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match () {
            () if is_negative => "-",
            () if self.has(b'+') => "+",
            () if self.has(b' ') => " ",
            () => "",
        }
    }

    fn number(&self, mut prefix: String, mut body: String, takes_zeros: bool) -> Field {
        if self.specifier.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            body.make_ascii_uppercase();
        }
        Field { prefix, body: body.into(), takes_zeros }
    }

    fn integer(&self, value: i64) -> Field {
        let unused = 64 - self.bits;
        let (signed, unsigned) = (value << unused >> unused, (value as u64) << unused >> unused);
        let (prefix, digits) = match self.specifier {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            _ => (if self.has(b'#') && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
        };
        let mut digits = format!("{:0>1$}", digits.trim_start_matches('0'), self.precision.unwrap_or(1));
        if self.specifier == b'o' && self.has(b'#') && !digits.starts_with('0') {
            digits.insert(0, '0');
        }
        self.number(prefix.into(), digits, self.precision.is_none())
    }

    fn float(&self, value: f64) -> Field {
        let mut prefix = self.sign(value.is_sign_negative() && !value.is_nan()).to_owned();
        if !value.is_finite() {
            return self.number(prefix, if value.is_nan() { "nan" } else { "inf" }.into(), false);
        }
        let (magnitude, precision) = (value.abs(), self.precision.unwrap_or(6));
        let (mut digits, exponent) = match self.specifier.to_ascii_lowercase() {
            b'f' => (format!("{magnitude:.precision$}"), String::new()),
            b'e' => with_exponent(scientific(magnitude, precision)),
            b'g' => general(magnitude, precision.max(1), self.has(b'#')),
            _ => {
                prefix += "0x";
                hexadecimal(magnitude, self.precision)
            }
        };
        if self.has(b'#') && !digits.contains('.') {
            digits.push('.');
        }
        self.number(prefix, digits + &exponent, true)
    }

    fn pad(&self, Field { prefix, body, takes_zeros }: Field, output: &mut Vec<u8>) {
        let padding = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = match () {
            () if self.left_justified => (0, 0, padding),
            () if takes_zeros && self.has(b'0') => (0, padding, 0),
            () => (padding, 0, 0),
        };
        let run = std::iter::repeat_n;
        output.extend(
            run(b' ', before).chain(prefix.bytes()).chain(run(b'0', zeros)).chain(body).chain(run(b' ', after)),
        );
    }
}

/// The rounded digits and the decimal exponent.
fn scientific(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}

fn with_exponent((digits, exponent): (String, i32)) -> (String, String) {
    (digits, format!("e{exponent:+03}"))
}

fn without_trailing_zeros(digits: &str) -> String {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }.to_owned()
}

/// The style of `%g`.
fn general(magnitude: f64, significant: usize, keep_zeros: bool) -> (String, String) {
    let (digits, exponent) = scientific(magnitude, significant - 1);
    let (digits, exponent) = match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(decimals) if exponent >= -4 => (format!("{magnitude:.decimals$}"), String::new()),
        _ => with_exponent((digits, exponent)),
    };
    (if keep_zeros { digits } else { without_trailing_zeros(&digits) }, exponent)
}

/// The style of `%a`, after its `0x`.
fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const FRACTION_DIGITS: usize = FRACTION_BITS as usize / 4;
    let biased = magnitude.to_bits() >> FRACTION_BITS;
    let exponent = if magnitude == 0.0 { 0 } else { biased.max(1) as i64 - 1023 };
    let significand = magnitude.to_bits() - (biased.saturating_sub(1) << FRACTION_BITS);
    let kept = precision.map_or(FRACTION_DIGITS, |precision| precision.min(FRACTION_DIGITS));
    let rounded = (significand as f64 / 16_f64.powi((FRACTION_DIGITS - kept) as i32)).round_ties_even() as u64;
    let mut digits = format!("{rounded:00$x}", kept + 1);
    if kept > 0 {
        digits.insert(1, '.');
    }
    let digits = match precision {
        Some(precision) => digits + &"0".repeat(precision - kept),
        None => without_trailing_zeros(&digits),
    };
    (digits, format!("p{exponent:+}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn argument(kind: Kind, lanes: &[u64]) -> Vec<u64> {
        [&[Header { kind, lanes: lanes.len() as u8 }.to_word()], lanes].concat()
    }

    fn print(text: &str, words: &[u64]) -> Result<String, BadFormat> {
        let mut output = Vec::new();
        format(text.as_bytes(), words, |_, length| &b"text"[..length.min(4)], &mut output)?;
        Ok(String::from_utf8(output).unwrap())
    }

    /// Prints the same argument for every conversion.
    fn print_each(text: &str, kind: Kind, word: u64) -> String {
        print(text, &argument(kind, &[word]).repeat(text.matches('%').count())).unwrap()
    }

    #[test]
    fn prints_integers() {
        let print = |text, value: i64| print_each(text, Kind::Integer, value as u64);
        assert_eq!(
            print("%d|%+5i|%-5u|%05d|%08.3d|% d|%#o|%#06X|%c", 74),
            "74|  +74|74   |00074|     074| 74|0112|0X004A|J"
        );
        assert_eq!(print("%d %u %hhx %hu %lx", -2), "-2 4294967294 fe 65534 fffffffffffffffe");
        assert_eq!(print("%d|%.0d|%#x|%#.0o", 0), "0||0|0");
    }

    #[test]
    fn prints_floats() {
        let print = |text, value: f64| print_each(text, Kind::Float, value.to_bits());
        assert_eq!(print("%f %.0f %#.0f %08.2f %E", -2.5), "-2.500000 -2 -2. -0002.50 -2.500000E+00");
        assert_eq!(print("%g %.3g %#g %.7g", 999_999.5), "1e+06 1e+06 1.00000e+06 999999.5");
        assert_eq!(print("%g %.0e", 0.000_125), "0.000125 1e-04");
        assert_eq!(print("%a %.1A %.0a %.14a", 1.968_75), "0x1.f8p+0 0X2.0P+0 0x2p+0 0x1.f8000000000000p+0");
        assert_eq!(print("%a %g", 0.0), "0x0p+0 0");
        assert_eq!(print("%a", 5e-324), "0x0.0000000000001p-1022");
        assert_eq!(print("%05f %+F", f64::INFINITY), "  inf +INF");
    }

    #[test]
    fn prints_vectors_and_strings() {
        assert_eq!(print("%#v3hhx%%", &argument(Kind::Integer, &[0xfa, 1, 0x100])).unwrap(), "0xfa,0x1,0%");
        assert_eq!(print_each("%s|%-6s|%4.2s|%p", Kind::String, 0x10), "text|text  |  te|0x10");
    }

    #[test]
    fn refuses_what_it_cannot_print() {
        for text in ["%s", "%n", "%", "%d %d", "%99999999999999999999d"] {
            assert_eq!(print(text, &argument(Kind::Integer, &[1])), Err(BadFormat), "{text}");
        }
    }
}
