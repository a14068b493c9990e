//! Reads a function's name as the Itanium C++ ABI mangles it. SPIR-V's types say all about a parameter but its sign.

use ferrocl_builtins::Sign;

const ATOMIC: &str = "U7_Atomic";

pub struct Mangled<'a> {
    pub name: &'a str,
    /// For each parameter, that of the numbers which it is, holds or points to.
    pub signs: Vec<Sign>,
}

impl<'a> Mangled<'a> {
    /// Takes only the names of functions outside classes and name spaces.
    pub fn read(symbol: &'a str) -> Option<Self> {
        let mut reader = Reader { rest: symbol.strip_prefix("_Z")?, substitutions: Vec::new() };
        let (name, mut signs) = (reader.name()?, Vec::new());
        while !matches!(reader.rest, "" | "v") {
            signs.push(reader.parameter()?);
        }
        Some(Self { name, signs })
    }
}

struct Reader<'a> {
    rest: &'a str,
    /// The sign of each type so far that `S_`, `S0_` and so on can stand for.
    substitutions: Vec<Sign>,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(bytes)?;
        Some(taken)
    }

    /// What comes before the next underscore, which is passed over too.
    fn up_to_underscore(&mut self) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_once('_')?;
        Some(taken)
    }

    /// A name after its length.
    fn name(&mut self) -> Option<&'a str> {
        let length = self.take(self.rest.find(|next: char| !next.is_ascii_digit())?)?.parse().ok()?;
        self.take(length)
    }

    /// Says whether there were any. An address space is a vendor's qualifier, with a name.
    fn qualifiers(&mut self) -> bool {
        let before = self.rest.len();
        while !self.rest.starts_with(ATOMIC) && self.eat("U") && self.name().is_some() {}
        self.rest = self.rest.trim_start_matches(['r', 'V', 'K']);
        self.rest.len() < before
    }

    fn parameter(&mut self) -> Option<Sign> {
        let mut new_types = 0;
        while self.eat("P")
            || self.eat(ATOMIC)
            || self.qualifiers()
            || self.eat("Dv") && self.up_to_underscore().is_some()
        {
            new_types += 1;
        }
        let sign = if self.eat("S") {
            let index = match self.up_to_underscore()? {
                "" => 0,
                digits => usize::from_str_radix(digits, 36).ok()?.checked_add(1)?,
            };
            *self.substitutions.get(index)?
        } else if self.rest.starts_with(|next: char| next.is_ascii_digit()) {
            new_types += 1;
            self.name().map(|_| Sign::Signed)?
        } else if self.eat("Dh") {
            Sign::Signed
        } else {
            match self.take(1)? {
                "h" | "t" | "j" | "m" | "y" => Sign::Unsigned,
                "a" | "b" | "c" | "s" | "i" | "l" | "x" | "f" | "d" | "v" => Sign::Signed,
                _ => return None,
            }
        };
        self.substitutions.extend(std::iter::repeat_n(sign, new_types));
        Some(sign)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_the_sign_of_each_parameter() {
        for (symbol, expected) in [
            ("_Z12get_work_dimv", Some(("get_work_dim", ""))),
            ("_Z3maxjj", Some(("max", "uu"))),
            ("_Z6selectDv4_iS_Dv4_j", Some(("select", "ssu"))),
            ("_Z8shuffle2Dv2_DhS_Dv8_t", Some(("shuffle2", "ssu"))),
            ("_Z1fDv2_fPU3AS1VKDv2_hS0_S2_S_", Some(("f", "suuus"))),
            (
                "_Z25atomic_fetch_max_explicitPU3AS4VU7_Atomicmm12memory_order",
                Some(("atomic_fetch_max_explicit", "uus")),
            ),
            ("_ZN4sycl3maxEii", None),
            ("_Z9maxi", None),
            ("_Z3maxS_", None),
            ("max", None),
        ] {
            let letter = |sign: &Sign| if *sign == Sign::Signed { 's' } else { 'u' };
            let found = Mangled::read(symbol).map(|it| (it.name, String::from_iter(it.signs.iter().map(letter))));
            assert_eq!(found, expected.map(|(name, signs)| (name, signs.to_owned())), "{symbol}");
        }
    }
}
