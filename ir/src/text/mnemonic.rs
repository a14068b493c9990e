//! How types and operations are spelt, in both directions.

use std::fmt::{self, Debug, Display, Formatter};

use serde::de::{DeserializeOwned, IntoDeserializer, value};

use crate::{Op, Order, Scalar, Space, SubGroupOp, Type};

/// A variant's name in lower case, without its fields.
pub(super) fn word(variant: &impl Debug) -> String {
    format!("{variant:?}").chars().take_while(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// The variant without fields that is spelt so. Serde knows the variants by index, which saves a list of each enum.
pub(super) fn variant<T: DeserializeOwned + Debug>(spelling: &str) -> Option<T> {
    const MAX_VARIANTS: u32 = 64;
    (0..MAX_VARIANTS)
        .filter_map(|index| T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(index)).ok())
        .find(|variant| word(variant) == spelling)
}

impl Display for Space {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&word(self))
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Ptr(space) => write!(f, "ptr.{space}"),
            _ => f.write_str(&word(self)),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.lanes == 1 { write!(f, "{}", self.scalar) } else { write!(f, "{}x{}", self.scalar, self.lanes) }
    }
}

pub(super) fn read_type(spelling: &str) -> Option<Type> {
    let (scalar, lanes) = spelling.split_once('x').unwrap_or((spelling, "1"));
    let scalar = match scalar.strip_prefix("ptr.") {
        Some(space) => Scalar::Ptr(variant(space)?),
        None => variant(scalar)?,
    };
    Some(Type::new(scalar, lanes.parse().ok()?))
}

/// The mnemonic with its immediates, apart from the slot, global or function that it names.
pub(super) fn spell_op(op: &Op) -> String {
    let immediates = match op {
        Op::Unary(op) => return word(op),
        Op::Binary(op) => return word(op),
        Op::Compare(condition) => return word(condition),
        Op::Cast(op) => return word(op),
        Op::Element { scale } | Op::Gather { scale } | Op::Scatter { scale } => format!(".{scale}"),
        Op::Extract(lane) | Op::Insert(lane) => format!(".{lane}"),
        Op::Shuffle(lanes) => lanes.iter().map(|lane| format!(".{lane}")).collect(),
        Op::Load { volatile: true } | Op::Store { volatile: true } => ".volatile".into(),
        Op::Copy { bytes } | Op::Zero { bytes } => format!(".{bytes}"),
        Op::Atomic(op, Order::Total) => format!(".{}", word(op)),
        Op::Atomic(op, Order::Relaxed) => format!(".{}.relaxed", word(op)),
        Op::WorkItem(query, dimension) => format!(".{}.{dimension}", word(query)),
        Op::PointsInto(space) => format!(".{space}"),
        Op::SubGroup(op) => {
            format!(".{}{}", word(op), op.combiner().map_or(String::new(), |it| format!(".{}", word(&it))))
        }
        Op::Host(call) => format!(".{}", word(call)),
        _ => String::new(),
    };
    word(op) + &immediates
}

pub(super) fn read_op(spelling: &str) -> Option<Op> {
    Some(match spelling.split('.').collect::<Vec<_>>()[..] {
        ["load"] => Op::Load { volatile: false },
        ["store"] => Op::Store { volatile: false },
        ["load", "volatile"] => Op::Load { volatile: true },
        ["store", "volatile"] => Op::Store { volatile: true },
        [name] => None
            .or_else(|| variant(name).map(Op::Unary))
            .or_else(|| variant(name).map(Op::Binary))
            .or_else(|| variant(name).map(Op::Compare))
            .or_else(|| variant(name).map(Op::Cast))
            .or_else(|| variant(name))?,
        ["element", scale] => Op::Element { scale: scale.parse().ok()? },
        ["gather", scale] => Op::Gather { scale: scale.parse().ok()? },
        ["scatter", scale] => Op::Scatter { scale: scale.parse().ok()? },
        ["extract", lane] => Op::Extract(lane.parse().ok()?),
        ["insert", lane] => Op::Insert(lane.parse().ok()?),
        ["shuffle", ref lanes @ ..] => Op::Shuffle(lanes.iter().map(|lane| lane.parse().ok()).collect::<Option<_>>()?),
        ["copy", bytes] => Op::Copy { bytes: bytes.parse().ok()? },
        ["zero", bytes] => Op::Zero { bytes: bytes.parse().ok()? },
        ["atomic", op] => Op::Atomic(variant(op)?, Order::Total),
        ["atomic", op, "relaxed"] => Op::Atomic(variant(op)?, Order::Relaxed),
        ["workitem", query, dimension] => Op::WorkItem(variant(query)?, dimension.parse().ok()?),
        ["pointsinto", space] => Op::PointsInto(variant(space)?),
        ["subgroup", op] => Op::SubGroup(variant(op)?),
        ["subgroup", op, combiner] => {
            let kinds =
                [SubGroupOp::Reduce, SubGroupOp::Clustered, SubGroupOp::InclusiveScan, SubGroupOp::ExclusiveScan];
            let combiner = variant(combiner)?;
            Op::SubGroup(kinds.into_iter().map(|kind| kind(combiner)).find(|kind| word(kind) == op)?)
        }
        ["host", call] => Op::Host(variant(call)?),
        _ => return None,
    })
}
