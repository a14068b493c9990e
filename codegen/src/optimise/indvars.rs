//! Counts a loop's trips from zero, where its start and its bound have a term in common.
//!
//! A window around the work-item's own place starts at another number in each work-item, but is equally long in all.
//! Counted from zero, the loop is uniform, and can be unrolled if its length is constant. Only the test of whether it
//! runs at all is left with the original numbers.
//!
//! ```text
//! for (i = x - r; i <= x + r; i++)    if (x - r <= x + r)
//!     body(i);                            for (i = x - r, k = 0; k <= 2u * r; i++, k++) body(i);
//! ```

use ferrocl_ir::{BinaryOp, Builder, Condition, Function, Op, Terminator, Value};

use super::promote;
use crate::analysis::homes;
use crate::analysis::induction::{Induction, Limit};
use crate::analysis::loops::{Loop, Nest};
use crate::edit::loops::{canonicalise, guard};

/// How many additions of a start or a bound are taken apart.
const REACH: u32 = 3;

pub fn run(function: &mut Function) -> bool {
    let nest = canonicalise(function);
    let homes = homes(function, &nest.flow);
    let window = |this| Some((this, Window::of(function, Induction { nest: &nest, homes: &homes, this })?));
    let (loops, windows): (Vec<Loop>, Vec<Window>) = nest.loops.keys().filter_map(window).unzip();
    if loops.is_empty() {
        return false;
    }
    let headers = Vec::from_iter(loops.iter().map(|&this| nest.loops[this].header));
    let length = |(window, &this): (&Window, &Loop)| {
        window.length.emit(&mut Builder::at(function, nest.preheader(this)), window.limit.bound)
    };
    let lengths = Vec::from_iter(windows.iter().zip(&loops).map(length));
    let guarded = guard(function, &nest, &loops);

    let nest = canonicalise(function);
    for ((window, header), length) in windows.iter().zip(headers).zip(lengths) {
        if let Some(this) = nest.headed_by(header).filter(|_| guarded.contains(&header)) {
            count_from_zero(function, &nest, this, window.limit.condition, length);
        }
    }
    promote::run(function);
    true
}

fn count_from_zero(function: &mut Function, nest: &Nest, this: Loop, condition: Condition, length: Value) {
    let (header, ty) = (nest.loops[this].header, function.ty(length));
    let (count, zero) = (function.add_param(header, ty), function.constant(ty, 0));
    let next = Builder::at(function, nest.latch(this)).binary_with(BinaryOp::Add, count, 1);
    for (from, arg) in [(nest.preheader(this), zero), (nest.latch(this), next)] {
        function.blocks[from].terminator.edges_mut()[0].args.push(arg);
    }
    let condition = if is_strict(condition) { Condition::ULt } else { Condition::ULe };
    let stays = Builder::at(function, header).compare(condition, count, length);
    if let Terminator::Branch(test, edges) = &mut function.blocks[header].terminator {
        *test = stays;
        edges.sort_by_key(|edge| !nest.contains(this, edge.block));
    }
}

fn is_strict(condition: Condition) -> bool {
    matches!(condition, Condition::SLt | Condition::ULt)
}

struct Window {
    limit: Limit,
    /// The bound less the start.
    length: Sum,
}

impl Window {
    fn of(function: &Function, induction: Induction) -> Option<Self> {
        let limit = induction.limits(function).find(|limit| limit.block == induction.header())?;
        let ty = function.ty(limit.bound);
        // Up to and including the greatest number, a loop ends only by another exit, and counted it would end there.
        let is_exact = is_strict(limit.condition) || induction.nest.exits(function, induction.this).count() == 1;
        if !is_exact || ty.is_vector() || function.as_constant(limit.counter.step) != Some(1) {
            return None;
        }
        let mut length = Sum::default();
        length.add(function, limit.bound, 1, REACH);
        length.add(function, limit.counter.start, -1, REACH);
        let is_fixed = length.terms.iter().all(|&(term, _)| induction.is_invariant(term));
        (is_fixed && length.terms.iter().any(|&(_, factor)| factor == 0)).then_some(Self { limit, length })
    }
}

#[derive(Default)]
struct Sum {
    terms: Vec<(Value, i64)>,
    constant: i64,
}

impl Sum {
    fn add(&mut self, function: &Function, value: Value, sign: i64, reach: u32) {
        match (function.op(value), function.args(value)) {
            (&Op::Const(bits), _) => self.constant = self.constant.wrapping_add(sign.wrapping_mul(bits as i64)),
            (&Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)), &[x, y]) if reach > 0 => {
                self.add(function, x, sign, reach - 1);
                self.add(function, y, if op == BinaryOp::Add { sign } else { -sign }, reach - 1);
            }
            _ => match self.terms.iter_mut().find(|(term, _)| *term == value) {
                Some((_, factor)) => *factor += sign,
                None => self.terms.push((value, sign)),
            },
        }
    }

    /// In the type of `like`.
    fn emit(&self, builder: &mut Builder, like: Value) -> Value {
        let mut total = builder.int(builder.ty(like), self.constant);
        for &(term, factor) in &self.terms {
            let product = builder.binary_with(BinaryOp::Mul, term, factor);
            total = builder.binary(BinaryOp::Add, total, product);
        }
        total
    }
}
