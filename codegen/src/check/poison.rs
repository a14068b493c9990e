//! Follows bits that were never written through arithmetic, to where they matter.
//!
//! Moves, masks and shifts are followed bit for bit, so a value can be filled in a lane or a byte at a time. Other
//! operations lean towards silence: a carry out of a poisoned bit is not poisoned.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::BinaryOp::{AShr, And, LShr, Or, Rotl, Shl};
use ferrocl_ir::{Args, CastOp, Flow, Function, Op, Scalar, Type, Value};
use rustc_hash::FxHashMap;

use super::monitor::Hook;
use super::probe::Probe;
use super::site::{Purpose, SiteKind};
use super::translate::{Tracked, Translator};
use crate::analysis::incoming;

/// For each value, a variable that may reach it without having been set.
pub type Suspects<'a> = SecondaryMap<Value, Option<&'a str>>;

/// Integers of the same size.
pub fn poison_type(ty: Type) -> Type {
    ty.with_scalar(Scalar::int(ty.scalar.bits()).unwrap_or(ty.scalar))
}

pub fn find_suspects<'a>(function: &Function, flow: &Flow, unset: &'a FxHashMap<Value, Box<str>>) -> Suspects<'a> {
    let mut suspects = Suspects::new();
    for (&value, name) in unset {
        suspects[value] = Some(name);
    }
    let mut changed = !unset.is_empty();
    while std::mem::take(&mut changed) {
        for &block in &flow.order {
            let data = &function.blocks[block];
            for (index, &param) in data.params.iter().enumerate() {
                if suspects[param].is_none() {
                    suspects[param] = incoming(function, flow, block, index).find_map(|(_, arg)| suspects[arg]);
                    changed |= suspects[param].is_some();
                }
            }
            for &value in &data.instructions {
                suspects[value] = function.args(value).iter().find_map(|&arg| suspects[arg]);
            }
        }
    }
    suspects
}

impl Translator<'_> {
    /// The copy of a value, which is reported unless all of it has been written.
    pub fn require(&mut self, original: Value, purpose: Purpose) -> Value {
        let Tracked { value, poison } = self.get(original);
        self.probe.report_poison(poison, purpose, self.suspects[original]);
        value
    }

    /// Reports a value unless its first `count` lanes have been written, or all if it has fewer.
    pub fn require_lanes(&mut self, original: Value, count: u16, purpose: Purpose) {
        let poison = self.get(original).poison;
        if !self.probe.is_clean(poison) {
            let lanes: Args =
                (0..count.min(self.probe.ty(poison).lanes)).map(|lane| self.probe.extract(poison, lane)).collect();
            let poison = self.probe.build(&lanes);
            self.probe.report_poison(poison, purpose, self.suspects[original]);
        }
    }
}

impl Probe<'_> {
    pub fn is_clean(&self, poison: Value) -> bool {
        self.function.as_constant(poison) == Some(0)
    }

    pub fn report_poison(&mut self, poison: Value, purpose: Purpose, suspect: Option<&str>) {
        if !self.is_clean(poison) {
            let is_poisoned = self.any_set(poison);
            self.when(is_poisoned, |probe| {
                let arguments = [probe.site(SiteKind::Use { purpose, suspect: suspect.map(Box::from) }), probe.word(0)];
                probe.notify(Hook::Fault, &arguments);
            });
        }
    }

    /// The poison, of type `ty`, of an operation's result.
    pub fn propagate(&mut self, op: &Op, operands: &[Tracked], ty: Type) -> Value {
        let poisons: Args = operands.iter().map(|operand| operand.poison).collect();
        match (op, operands) {
            (Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) | Op::MaskBits, _)
            | (Op::Cast(CastOp::Truncate | CastOp::ZeroExtend | CastOp::SignExtend), _) => {
                self.emit(op.clone(), &poisons, ty)
            }
            (Op::Cast(CastOp::Bitcast), [x]) => self.bitcast(x.poison, ty),
            (Op::Binary(And), &[x, y]) => self.unless_decided([x, y], |_, value| value),
            (Op::Binary(Or), &[x, y]) => self.unless_decided([x, y], |probe, value| probe.not(value)),
            (&Op::Binary(shift @ (Shl | LShr | AShr | Rotl)), [x, count]) => {
                let moved = if self.is_clean(x.poison) { x.poison } else { self.binary(shift, x.poison, count.value) };
                let spoilt = self.spread(count.poison, ty);
                self.either(moved, spoilt)
            }
            (Op::Select, [condition, x, y]) => {
                let (chosen, spoilt) =
                    (self.select(condition.value, x.poison, y.poison), self.spread(condition.poison, ty));
                self.either(chosen, spoilt)
            }
            _ => {
                let keeps_bits = matches!(op, Op::Binary(_) | Op::Unary(_) | Op::Fma | Op::MulAdd | Op::PtrAdd);
                let clean = self.constant(ty, 0);
                poisons.into_iter().fold(clean, |so_far, poison| {
                    let poison = if keeps_bits { poison } else { self.spread(poison, ty) };
                    self.either(so_far, poison)
                })
            }
        }
    }

    /// An operand's poison does not count where the other decides the result. `yields` gives the bits that do not.
    fn unless_decided(&mut self, operands: [Tracked; 2], yields: fn(&mut Self, Value) -> Value) -> Value {
        let [x, y] = operands.map(|operand| {
            let open = yields(self, operand.value);
            self.either(open, operand.poison)
        });
        let (poison, undecided) = (self.either(operands[0].poison, operands[1].poison), self.binary(And, x, y));
        self.binary(And, poison, undecided)
    }

    /// All of a lane, if any of that lane is poisoned. If the lanes do not correspond, all of them.
    fn spread(&mut self, poison: Value, ty: Type) -> Value {
        if self.is_clean(poison) {
            return self.constant(ty, 0);
        }
        if self.ty(poison).lanes == ty.lanes {
            let lanes = self.nonzero_lanes(poison);
            return self.cast(CastOp::SignExtend, lanes, ty.scalar);
        }
        let any = self.any_set(poison);
        let lane = self.cast(CastOp::SignExtend, any, ty.scalar);
        self.splat(lane, ty.lanes)
    }

    fn either(&mut self, x: Value, y: Value) -> Value {
        match (self.is_clean(x), self.is_clean(y)) {
            (true, _) => y,
            (_, true) => x,
            _ => self.binary(Or, x, y),
        }
    }
}
