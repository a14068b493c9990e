//! Rewrites a function into what one target can emit directly. Every back end starts here.
//!
//! The result is *legal IR*, a dialect that the verifier does not accept:
//!
//! - Every block is reachable or empty, and every value is used or has an effect.
//! - Pointers are `I64`, added with `Add`. Halves are `I16`, and only `FloatConvert` reads them as floats.
//! - A vector has a power of two of lanes and fits one register. A short one lies in the register's low bytes, and
//!   the other bytes hold anything.
//! - Without mask registers a mask is an integer vector, each lane all ones or zero. `Compare` gives, and `Select`
//!   and masked accesses take, a mask with lanes as wide as those of their data.
//! - With mask registers, masks meet only `And`, `Or`, `Xor`, `Splat`, a `Build` of constants, the reductions, and a
//!   `Shuffle` that joins two masks or takes an aligned run of one.
//! - The operands of a `Shuffle` may differ in length, and a lane may be [`ANY_LANE`].
//! - A divisor is never zero, nor -1 under the minimum.
//! - Every other operation is one that the [`Target`] has.

mod cold;
mod division;
mod expand;
mod float;
mod integer;
mod masks;
mod memory;
mod round_trips;
mod shuffle;
mod split;
mod transposition;

use cranelift_entity::EntitySet;
use ferrocl_ir::{BinaryOp, Block, Condition, Function, Op, Scalar, Value};

use crate::optimise::dead;
use crate::target::Cpu;

/// In a `Shuffle`, a lane whose contents do not matter.
pub const ANY_LANE: u16 = u16::MAX;

pub struct Target {
    pub cpu: Cpu,
    /// The size of a vector register, or zero if there are none.
    pub register_bytes: u32,
    pub mask_registers: bool,
    /// Whether shuffling the bytes of two registers into one costs no more than truncating each.
    pub packs_bytes: bool,
    /// The greatest alignment that a slot can have.
    pub stack_alignment: u32,
    /// Whether the back end emits an operation itself. It is asked about arithmetic, comparisons, conversions,
    /// atomics and masked accesses, but not about `Bool` or the arithmetic of halves.
    pub has: fn(Cpu, &Operation) -> bool,
}

/// An instruction, as much of it as decides whether a target has it.
pub struct Operation<'a> {
    pub op: &'a Op,
    /// The lanes of the first operand or, in a masked access, of the data.
    pub from: Scalar,
    pub to: Scalar,
    pub vector: bool,
    /// Whether the last operand, such as a shift's count, is the same in all lanes.
    pub uniform_operand: bool,
}

pub struct Legal {
    pub function: Function,
    /// Blocks that rarely run.
    pub cold: EntitySet<Block>,
}

pub fn legalise(mut function: Function, target: &Target) -> Legal {
    dead::run(&mut function);
    let mut cold = expand::expand(&mut function, target);
    cold::add_detours(&function, &mut cold);
    let mut function = split::split(&function, target);
    dead::run(&mut function);
    Legal { function, cold }
}

/// The lanes of a constant, which may be a `Build`. Those of `Undef` are zero.
pub fn constant_lanes(function: &Function, value: Value) -> Option<Vec<u64>> {
    let bits = |value| match *function.op(value) {
        Op::Const(bits) => Some(bits),
        Op::Undef => Some(0),
        _ => None,
    };
    match function.op(value) {
        Op::Build => function.args(value).iter().map(|&lane| bits(lane)).collect(),
        _ => Some(vec![bits(value)?; function.ty(value).lanes.into()]),
    }
}

/// The bytes of a constant as they lie in memory.
pub fn constant_bytes(function: &Function, value: Value) -> Option<Vec<u8>> {
    let lane_bytes = function.ty(value).scalar.bytes() as usize;
    let lanes = constant_lanes(function, value)?;
    Some(lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(lane_bytes)).collect())
}

/// `x`, if the value is `x` with every bit flipped.
pub fn complement_of(function: &Function, value: Value) -> Option<Value> {
    let ones = Some(function.ty(value).scalar.ones());
    match (function.op(value), function.args(value)) {
        (Op::Binary(BinaryOp::Xor), &[x, y]) if function.as_constant(y) == ones => Some(x),
        (Op::Binary(BinaryOp::Xor), &[x, y]) if function.as_constant(x) == ones => Some(y),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extreme {
    Minimum,
    Maximum,
}

/// Whether a `Select` with these operands is `x < y ? x : y` or `x > y ? x : y`, which processors do in one step.
pub fn float_extreme(function: &Function, condition: Value, x: Value, y: Value) -> Option<Extreme> {
    match (function.op(condition), function.args(condition)) {
        (Op::Compare(Condition::FLt), compared) if compared == [x, y] => Some(Extreme::Minimum),
        (Op::Compare(Condition::FLt), compared) if compared == [y, x] => Some(Extreme::Maximum),
        _ => None,
    }
}

/// An operand of a shuffle and one of its bytes or lanes, unless any will do.
pub type Pick = Option<(usize, usize)>;

/// Where each byte of a `Shuffle`'s result comes from.
pub fn shuffled_bytes(function: &Function, lanes: &[u16], first: Value) -> Vec<Pick> {
    let ty = function.ty(first);
    let size = ty.scalar.bytes() as usize;
    let source = |lane: u16| if lane < ty.lanes { (0, usize::from(lane)) } else { (1, usize::from(lane - ty.lanes)) };
    let byte = |lane, byte| (lane != ANY_LANE).then(|| source(lane)).map(|(side, lane)| (side, lane * size + byte));
    lanes.iter().flat_map(|&lane| (0..size).map(move |index| byte(lane, index))).collect()
}

/// The same shuffle in lanes `factor` times as wide, if it moves such lanes whole.
pub fn coarsen(picks: &[Pick], factor: usize) -> Option<Vec<Pick>> {
    let wide_pick = |group: &[Pick]| {
        let Some(&(side, lane)) = group.iter().flatten().next() else { return Some(None) };
        let first = lane / factor * factor;
        let whole = group.iter().zip(first..).all(|(pick, lane)| pick.is_none_or(|pick| pick == (side, lane)));
        whole.then_some(Some((side, lane / factor)))
    };
    picks.chunks(factor).map(wide_pick).collect()
}

/// Byte `at` of the 16 that interleave the low or high halves of two operands, in lanes of `size` bytes.
pub fn interleaved_byte(size: usize, high: bool, at: usize) -> (usize, usize) {
    (at / size % 2, 8 * usize::from(high) + at / (2 * size) * size + at % size)
}

/// The lane size and the half, if a shuffle of 16 bytes interleaves.
pub fn interleaving(picks: &[Pick]) -> Option<(usize, bool)> {
    [8, 4, 2, 1].into_iter().flat_map(|size| [(size, false), (size, true)]).find(|&(size, high)| {
        picks.iter().enumerate().all(|(at, pick)| pick.is_none_or(|pick| pick == interleaved_byte(size, high, at)))
    })
}

fn int_of_bits(bits: u32) -> Scalar {
    Scalar::int(bits).expect("lanes have 8 to 64 bits")
}
