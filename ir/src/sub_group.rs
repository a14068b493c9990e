//! What the work-items of a sub-group do together.
//!
//! A sub-group is a run of work-items by linear local id, one for each *lane*. Those that reach an instruction together
//! are its *active* lanes. Lanes that have parted are together again at the first block that they all reach, and none
//! starts the next trip of a loop before all have finished the present one.

use crate::{BinaryOp, Builder, Combiner, Condition, Scalar, SubGroupOp, Value, eval};

/// The most lanes that a sub-group has. Its size is a power of two.
pub const MAX_SUB_GROUP_SIZE: u16 = 64;

impl Combiner {
    pub const fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FMul | Self::FMin | Self::FMax)
    }

    /// The bits of what OpenCL makes of no values.
    pub fn identity(self, ty: Scalar) -> u64 {
        match self {
            Self::Add | Self::Or | Self::Xor | Self::UMax | Self::FAdd => 0,
            Self::Mul => 1,
            Self::And | Self::UMin => ty.ones(),
            Self::SMin => ty.ones() >> 1,
            Self::SMax => 1 << (ty.bits() - 1),
            Self::FMul => eval::float_bits(ty, 1.0),
            Self::FMin => eval::float_bits(ty, f64::INFINITY),
            Self::FMax => eval::float_bits(ty, f64::NEG_INFINITY),
        }
    }

    /// The bits of the value that changes nothing, not even a negative zero or a NaN.
    pub fn neutral(self, ty: Scalar) -> u64 {
        match self {
            Self::FAdd => eval::float_bits(ty, -0.0),
            Self::FMin | Self::FMax => eval::float_bits(ty, f64::NAN),
            _ => self.identity(ty),
        }
    }

    fn instruction(self) -> Option<BinaryOp> {
        Some(match self {
            Self::Add => BinaryOp::Add,
            Self::Mul => BinaryOp::Mul,
            Self::And => BinaryOp::And,
            Self::Or => BinaryOp::Or,
            Self::Xor => BinaryOp::Xor,
            Self::SMin => BinaryOp::SMin,
            Self::SMax => BinaryOp::SMax,
            Self::UMin => BinaryOp::UMin,
            Self::UMax => BinaryOp::UMax,
            Self::FAdd => BinaryOp::FAdd,
            Self::FMul => BinaryOp::FMul,
            Self::FMin | Self::FMax => return None,
        })
    }

    /// The two in the order that they have if `y` wins.
    fn ranked<T>(self, x: T, y: T) -> (T, T) {
        if self == Self::FMin { (y, x) } else { (x, y) }
    }

    pub fn evaluate(self, ty: Scalar, x: u64, y: u64) -> u64 {
        if let Some(op) = self.instruction() {
            return eval::binary(op, ty, x, y);
        }
        let (low, high) = self.ranked(x, y);
        if eval::compare(Condition::FLt, ty, low, high) || eval::compare(Condition::FNe, ty, x, x) { y } else { x }
    }

    pub fn emit(self, builder: &mut Builder, x: Value, y: Value) -> Value {
        if let Some(op) = self.instruction() {
            return builder.binary(op, x, y);
        }
        let (low, high) = self.ranked(x, y);
        let (y_wins, x_is_nan) = (builder.compare(Condition::FLt, low, high), builder.compare(Condition::FNe, x, x));
        let takes_y = builder.binary(BinaryOp::Or, y_wins, x_is_nan);
        builder.select(takes_y, y, x)
    }
}

impl SubGroupOp {
    pub const fn combiner(self) -> Option<Combiner> {
        match self {
            Self::Barrier | Self::Ballot | Self::Shuffle => None,
            Self::Reduce(combiner)
            | Self::Clustered(combiner)
            | Self::InclusiveScan(combiner)
            | Self::ExclusiveScan(combiner) => Some(combiner),
        }
    }

    /// The result in each lane, given the operands of those that are active. `ty` is the result's.
    pub fn evaluate(self, ty: Scalar, lanes: &[Option<[u64; 2]>]) -> Vec<u64> {
        let size = lanes.len();
        let operand = |lane: usize, index: usize| lanes[lane].map(|operands| operands[index]);
        let each = |result: &dyn Fn(usize) -> u64| (0..size).map(result).collect::<Vec<u64>>();
        let Some(combiner) = self.combiner() else {
            return match self {
                Self::Shuffle => each(&|lane| operand(operand(lane, 1).unwrap_or(0) as usize % size, 0).unwrap_or(0)),
                _ => vec![(0..size).map(|lane| (operand(lane, 0).unwrap_or(0) & 1) << lane).sum(); size],
            };
        };

        let neutral = combiner.neutral(ty);
        let mut values = each(&|lane| operand(lane, 0).unwrap_or(neutral));
        let before =
            |values: &[u64], lane: usize, distance| lane.checked_sub(distance).map_or(neutral, |it| values[it]);
        let distances = (0..size.ilog2()).map(|step| 1usize << step);
        if let Self::InclusiveScan(_) | Self::ExclusiveScan(_) = self {
            for distance in distances {
                values = each(&|lane| combiner.evaluate(ty, values[lane], before(&values, lane, distance)));
            }
        } else {
            let cluster = (0..size).find_map(|lane| operand(lane, 1)).filter(|_| matches!(self, Self::Clustered(_)));
            for distance in distances.rev().filter(|&distance| cluster.is_none_or(|size| size > distance as u64)) {
                values = each(&|lane| combiner.evaluate(ty, values[lane], values[lane ^ distance]));
            }
        }
        match self {
            Self::Reduce(_) => vec![values[0]; size],
            Self::ExclusiveScan(_) => each(&|lane| before(&values, lane, 1)),
            _ => values,
        }
    }
}
