//! The endings of names such as `vload4` and `convert_int2_sat_rte`.

use std::fmt;

use ferrocl_ir::Combiner;

use crate::types::{Scalar, VECTOR_LANES};

/// Which endings a row's names take.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Suffixes {
    None,
    /// An optional lane count.
    Lanes,
    /// An optional lane count and an optional rounding mode.
    LanesAndRounding,
    /// A scalar or vector type.
    Type,
    /// A scalar or vector type, an optional `_sat` and an optional rounding mode.
    Conversion,
    /// One of these operations, such as `add`.
    Operation(&'static [Operation]),
}

/// What a reduction or a scan does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operation {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl Operation {
    fn name(self) -> &'static str {
        ["add", "mul", "min", "max", "and", "or", "xor"][self as usize]
    }

    pub(super) fn on(self, element: Scalar) -> Combiner {
        use Combiner::*;
        let [float, signed, unsigned] = match self {
            Self::Add => [FAdd, Add, Add],
            Self::Mul => [FMul, Mul, Mul],
            Self::Min => [FMin, SMin, UMin],
            Self::Max => [FMax, SMax, UMax],
            Self::And => [And; 3],
            Self::Or => [Or; 3],
            Self::Xor => [Xor; 3],
        };
        match (element.is_float(), element.is_signed()) {
            (true, _) => float,
            (false, true) => signed,
            (false, false) => unsigned,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rounding {
    ToNearestEven,
    TowardZero,
    TowardPositive,
    TowardNegative,
}

pub(super) const ROUNDINGS: [(&str, Rounding); 4] = [
    ("_rte", Rounding::ToNearestEven),
    ("_rtz", Rounding::TowardZero),
    ("_rtp", Rounding::TowardPositive),
    ("_rtn", Rounding::TowardNegative),
];

#[derive(Clone, Copy, Default)]
pub(super) struct Suffix {
    pub(super) element: Option<Scalar>,
    /// Present whenever the name could have had a lane count.
    pub(super) lanes: Option<u8>,
    pub(super) saturate: bool,
    pub(super) rounding: Option<Rounding>,
    pub(super) operation: Option<Operation>,
}

impl Suffixes {
    pub(super) fn parse(self, mut text: &str) -> Option<Suffix> {
        let mut suffix = Suffix::default();
        if self == Self::None {
            return text.is_empty().then_some(suffix);
        }
        if let Self::Operation(known) = self {
            suffix.operation = Some(known.iter().copied().find(|operation| operation.name() == text)?);
            return Some(suffix);
        }
        if matches!(self, Self::LanesAndRounding | Self::Conversion) {
            let rounded = ROUNDINGS.iter().find_map(|&(name, mode)| Some((text.strip_suffix(name)?, Some(mode))));
            (text, suffix.rounding) = rounded.unwrap_or((text, None));
        }
        if let (Self::Conversion, Some(rest)) = (self, text.strip_suffix("_sat")) {
            (text, suffix.saturate) = (rest, true);
        }
        let (name, digits) = text.split_at(text.find(|next: char| next.is_ascii_digit()).unwrap_or(text.len()));
        suffix.lanes = Some(match digits {
            "" => 1,
            _ => VECTOR_LANES.into_iter().find(|lanes| lanes.to_string() == digits)?,
        });
        suffix.element = match (self, text) {
            (Self::Lanes | Self::LanesAndRounding, _) => return name.is_empty().then_some(suffix),
            (Self::Type, "size_t" | "uintptr_t") => Some(Scalar::ULong),
            (Self::Type, "ptrdiff_t" | "intptr_t") => Some(Scalar::Long),
            _ => Scalar::ELEMENTS.into_iter().find(|element| element.name() == name),
        };
        suffix.element.filter(|element| !suffix.saturate || element.is_integer()).map(|_| suffix)
    }
}

impl fmt::Display for Suffix {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let element = self.element.map_or("", Scalar::name);
        let lanes = self.lanes.filter(|&lanes| lanes > 1).map(|lanes| lanes.to_string()).unwrap_or_default();
        let saturate = if self.saturate { "_sat" } else { "" };
        let rounding = ROUNDINGS.iter().find(|(_, mode)| Some(*mode) == self.rounding).map_or("", |(name, _)| name);
        let operation = self.operation.map_or("", Operation::name);
        write!(formatter, "{element}{lanes}{saturate}{rounding}{operation}")
    }
}
