//! The functions that clang adds to OpenCL C, other than those that take types or are another name for a built-in.
//!
//! Programs bring their own versions for compilers that lack these, so a declaration hides the one of its name.

mod arithmetic;
mod atomic;
mod bits;
mod bytes;
mod vector;

use super::Row;

pub(super) const TABLE: &[&[Row]] = &[
    arithmetic::ROWS,
    atomic::ROWS,
    bits::COUNTS,
    bits::REVERSALS,
    bits::LEFT_ROTATIONS,
    bits::RIGHT_ROTATIONS,
    bytes::ROWS,
    vector::ROWS,
];
