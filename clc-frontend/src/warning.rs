//! The kinds of warning, and what the options make of each.

/// What becomes of warnings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Warnings {
    #[default]
    Report,
    /// `-w`
    Ignore,
    /// `-Werror`
    AsErrors,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Warning {
    Directive,
    DiscardedQualifier,
    DistinctPointers,
    DivisionByZero,
    EmptyRange,
    ExcessInitializers,
    IgnoredAttribute,
    IncompatiblePointers,
    IntegerConversion,
    IntegerWithPointer,
    MacroRedefined,
    MissingReturn,
    UnknownExtension,
}

impl Warning {
    /// The kinds that clang gives this name in a `-W` option.
    pub fn named(name: &str) -> &'static [Self] {
        match name {
            "#warnings" | "cpp" => &[Self::Directive],
            "compare-distinct-pointer-types" | "pointer-type-mismatch" => &[Self::DistinctPointers],
            "conditional-type-mismatch" | "pointer-integer-compare" => &[Self::IntegerWithPointer],
            "division-by-zero" | "div-by-zero" => &[Self::DivisionByZero],
            "excess-initializers" => &[Self::ExcessInitializers],
            "ignored-attributes" => &[Self::IgnoredAttribute],
            "ignored-pragmas" => &[Self::UnknownExtension],
            "incompatible-pointer-types" => &[Self::IncompatiblePointers, Self::DiscardedQualifier],
            "incompatible-pointer-types-discards-qualifiers" => &[Self::DiscardedQualifier],
            "int-conversion" => &[Self::IntegerConversion],
            "macro-redefined" => &[Self::MacroRedefined],
            "pointer-sign" => &[Self::IncompatiblePointers],
            "return-type" => &[Self::MissingReturn],
            _ => &[],
        }
    }
}

/// What the options that name a kind of warning have said of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Wish {
    is_silenced: bool,
    is_error: Option<bool>,
}

/// One wish for each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exceptions([Wish; Warning::UnknownExtension as usize + 1]);

impl Exceptions {
    /// Takes in what follows a `-W`. A name that is unknown is of a warning that is never given.
    pub fn add(&mut self, option: &str) {
        let (is_negated, rest) = option.strip_prefix("no-").map_or((false, option), |rest| (true, rest));
        let (is_about_errors, name) = rest.strip_prefix("error=").map_or((false, rest), |name| (true, name));
        for &kind in Warning::named(name) {
            let wish = &mut self.0[kind as usize];
            if is_about_errors {
                wish.is_error = Some(!is_negated);
            }
            if !(is_about_errors && is_negated) {
                wish.is_silenced = is_negated;
            }
        }
    }

    /// Silences every kind, until a later option names it.
    pub fn silence_all(&mut self) {
        self.0.iter_mut().for_each(|wish| wish.is_silenced = true);
    }

    pub fn policy(&self, kind: Warning, general: Warnings) -> Warnings {
        match self.0[kind as usize] {
            Wish { is_silenced, .. } if is_silenced || general == Warnings::Ignore => Warnings::Ignore,
            Wish { is_error: Some(true), .. } => Warnings::AsErrors,
            Wish { is_error: Some(false), .. } => Warnings::Report,
            Wish { is_error: None, .. } => general,
        }
    }
}
