//! Decides how each value that is live at a barrier reaches the other side.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, Block, Flow, Function, Op, UnaryOp, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::fixpoint::Site;
use crate::analysis::liveness::Liveness;
use crate::analysis::{homes, incoming, uses};
use crate::vectorise::Shape;

/// The most that is spent on computing one value again, in additions.
const MAX_RECOMPUTED: u32 = 32;
/// A value that is live along more edges than this is not followed to the barriers that it crosses.
const MAX_FOLLOWED: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Keeping {
    /// Computed again from ids, parameters and what is kept once, which also keeps its stride known.
    Recomputed,
    /// Kept once for the group.
    Once,
    /// Kept in each work-item's private memory.
    PerItem,
    /// Kept so too, but regular in this way, so a bundle needs only what its first work-items kept.
    PerBundle(Shape),
}

#[derive(Default)]
pub struct Kept {
    /// What may be needed where work resumes after each barrier, but for the lasting values.
    pub at: FxHashMap<Block, Vec<Value>>,
    /// Those that live too long to be listed at each barrier. They are stored as soon as they are computed.
    pub lasting: FxHashSet<Value>,
    pub how: FxHashMap<Value, Keeping>,
}

impl Kept {
    /// `is_uniform` tells a value that is equal throughout the group at the barriers where it is live.
    /// `shape` tells how it differs within a bundle there.
    pub fn find(
        function: &Function,
        resumptions: &[Block],
        is_uniform: impl Fn(Value) -> bool,
        shape: impl Fn(Value) -> Shape,
    ) -> Self {
        let chooser = Chooser { function, is_uniform: &is_uniform, shape: &shape };
        let (mut kept, (live, lasting)) = (Self::default(), live_at(function, resumptions));
        kept.lasting = kept.with_operands(&chooser, lasting);
        for (block, live) in live {
            let needed = kept.with_operands(&chooser, live).into_iter();
            let mut values = Vec::from_iter(needed.filter(|value| !kept.lasting.contains(value)));
            values.sort_unstable();
            kept.at.insert(block, values);
        }
        kept
    }

    /// For values that are kept for each work-item, another whose place they can share. A variable that is merged with
    /// itself then stays where it is, and no region has to move it.
    pub fn hosts(
        &self,
        function: &Function,
        flow: &Flow,
        homes: &SecondaryMap<Value, Block>,
    ) -> FxHashMap<Value, Value> {
        let mut barriers = FxHashMap::<Value, FxHashSet<Block>>::default();
        for (&block, values) in &self.at {
            for &value in values.iter().filter(|value| self.how[value] == Keeping::PerItem) {
                barriers.entry(value).or_default().insert(block);
            }
        }
        let (mut hosts, mut followed) = (FxHashMap::default(), FxHashSet::default());
        for site in flow.order.iter().flat_map(|&block| Site::params_of(function, block)) {
            let Some(mut taken) = barriers.remove(&site.value) else { continue };
            let mut pending = vec![site];
            while let Some(Site { block, param: Some(index), .. }) = pending.pop() {
                for (_, arg) in incoming(function, flow, block, index) {
                    if barriers.get(&arg).is_some_and(|own| own.is_disjoint(&taken)) {
                        taken.extend(barriers.remove(&arg).into_iter().flatten());
                        hosts.insert(arg, site.value);
                    }
                    if followed.insert(arg) {
                        pending.extend(Site::params_of(function, homes[arg]).find(|it| it.value == arg));
                    }
                }
            }
        }
        hosts
    }

    /// Chooses how to keep these values. Gives them, and all from which they are computed again.
    fn with_operands(&mut self, chooser: &Chooser, mut pending: Vec<Value>) -> FxHashSet<Value> {
        let mut needed = FxHashSet::default();
        while let Some(value) = pending.pop() {
            if !is_everywhere(chooser.function, value)
                && needed.insert(value)
                && *self.how.entry(value).or_insert_with(|| chooser.choose(value)) == Keeping::Recomputed
            {
                pending.extend(chooser.function.args(value));
            }
        }
        needed
    }
}

/// Every region has the constants and the function's parameters.
fn is_everywhere(function: &Function, value: Value) -> bool {
    function.op(value).is_constant()
        || *function.op(value) == Op::Param && function.blocks[Function::ENTRY].params.contains(&value)
}

struct Chooser<'a> {
    function: &'a Function,
    is_uniform: &'a dyn Fn(Value) -> bool,
    shape: &'a dyn Fn(Value) -> Shape,
}

impl Chooser<'_> {
    fn choose(&self, value: Value) -> Keeping {
        let is_free = self.function.op(value).is_pure() && self.function.args(value).is_empty();
        match (self.is_uniform)(value) {
            true if !is_free => Keeping::Once,
            _ if self.is_cheap(value, &mut 0) => Keeping::Recomputed,
            _ if (self.shape)(value) == Shape::Varying || self.function.ty(value).is_vector() => Keeping::PerItem,
            _ => Keeping::PerBundle((self.shape)(value)),
        }
    }

    fn is_cheap(&self, value: Value, cost: &mut u32) -> bool {
        use BinaryOp::*;
        if is_everywhere(self.function, value) || (self.is_uniform)(value) {
            return true;
        }
        *cost += match self.function.op(value) {
            Op::Binary(SDiv | UDiv | SRem | URem | FDiv) | Op::Unary(UnaryOp::Sqrt) => return false,
            op if !op.is_pure() => return false,
            Op::Binary(Add | Sub | Shl) | Op::Cast(_) | Op::PtrAdd | Op::Element { .. } | Op::WorkItem(..) => 1,
            _ => 5,
        };
        *cost <= MAX_RECOMPUTED && self.function.args(value).iter().all(|&arg| self.is_cheap(arg, cost))
    }
}

/// The values that are live on entry to each of these blocks, and apart from them those that live too long to tell.
fn live_at(function: &Function, blocks: &[Block]) -> (FxHashMap<Block, Vec<Value>>, Vec<Value>) {
    let flow = Flow::new(function);
    let homes = homes(function, &flow);
    let all_uses = flow.order.iter().flat_map(|&block| uses(function, block).map(move |value| (value, block)));
    let mut distant_uses: Vec<(Value, Block)> =
        all_uses.filter(|&(value, block)| homes[value] != block && !is_everywhere(function, value)).collect();
    distant_uses.sort_unstable();
    distant_uses.dedup();

    let mut live: FxHashMap<Block, Vec<Value>> = blocks.iter().map(|&block| (block, Vec::new())).collect();
    let (mut liveness, mut lasting) = (Liveness::new(&flow), Vec::new());
    for uses in distant_uses.chunk_by(|(one, _), (other, _)| one == other) {
        let (value, users) = (uses[0].0, Vec::from_iter(uses.iter().map(|&(_, user)| user)));
        let Some(found) = liveness.find(&[homes[value]], &users, MAX_FOLLOWED) else {
            lasting.push(value);
            continue;
        };
        for &block in found {
            live.entry(block).and_modify(|values| values.push(value));
        }
    }
    (live, lasting)
}
