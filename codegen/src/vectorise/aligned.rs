//! Finds the parts of an id that are regular because bundles start at multiples of their width.
//!
//! Kernels cut ids into warps and lanes, or tiles and columns. While a bundle's row is no longer than such a run, the
//! upper part is the same in all its lanes and the lower part is strided.
//!
//! ```text
//! warp = lshr id, 5    uniform in up to 32 columns
//! lane = and id, 31    strided in up to 32 columns
//! ```

use ferrocl_ir::{BinaryOp, Function, Op, Query, Value};

use crate::abi::Tile;
use crate::analysis::bounds::{Bounds, trailing_zeros_given};

/// What an instruction leaves of a strided operand.
#[derive(Clone, Copy)]
pub struct Cut {
    pub stride: i64,
    /// The longest row for which that could hold.
    pub most_columns: u64,
}

impl Cut {
    /// `stride` is that of the instruction's first operand, within the tile's rows.
    pub fn of(function: &Function, instruction: Value, stride: i64, tile: Tile, bounds: Bounds) -> Option<Self> {
        let (&Op::Binary(op), &[x, y]) = (function.op(instruction), function.args(instruction)) else { return None };
        let (constant, ty) = (function.as_constant(y)?, function.ty(x));
        let step = u64::try_from(stride).ok().filter(|step| step.is_power_of_two() && !ty.is_vector())?.ilog2();
        // The lanes differ from the first in just the bits from `step` up to `end`.
        let end = step + tile.columns.ilog2();
        let (cut, stride) = match op {
            BinaryOp::LShr | BinaryOp::AShr => (constant as u32 % ty.scalar.bits(), 0),
            BinaryOp::And if constant >> step & 1 == 1 => (step + (constant >> step).trailing_ones(), stride),
            BinaryOp::And => (step + (constant >> step).trailing_zeros(), 0),
            _ => return None,
        };
        let in_first_lane = |query, dimension| match query {
            Query::LocalId if dimension == tile.dimension => tile.columns.ilog2(),
            Query::GlobalId if dimension == tile.dimension => {
                tile.columns.ilog2().min(bounds.group_start_zeros[usize::from(dimension)])
            }
            _ => 0,
        };
        let is_aligned = cut >= end && trailing_zeros_given(function, x, &in_first_lane) >= end;
        is_aligned.then(|| Self { stride, most_columns: 1 << (cut - step).min(u64::BITS - 1) })
    }
}
