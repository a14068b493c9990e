//! Regroups short chains of one integer operation on vectors, so that the operand which is ready last is taken last.
//!
//! It runs once lanes are in place. Afterwards operands that a loop does not change are combined first, for `licm` to
//! hoist, and the rest no longer wait for the slowest. Each round of a hash is such a chain.
//!
//! ```text
//! f = xor b, c    f = xor b, c
//! s = add a, f    s = add k, w
//! t = add s, w    t = add s, a
//! u = add t, k    u = add t, f
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, Block, Function, Op, Value};
use smallvec::{SmallVec, smallvec};

use crate::analysis::loops::Nest;
use crate::analysis::{homes, uses};

/// A longer chain is a sum of many like terms, which would wait in registers if it were reordered.
const MAX_LEAVES: usize = 8;

type Values = SmallVec<[Value; MAX_LEAVES]>;

#[derive(Clone, Copy, Default)]
struct Node {
    uses: u32,
    /// Its one user is the next link of its chain.
    is_inner: bool,
    is_index: bool,
    /// In its block, from 1.
    position: u32,
    /// The longest run of instructions that leads to it in its block.
    depth: u32,
}

pub fn run(function: &mut Function) -> bool {
    if !function.instructions().any(|value| link(function, value).is_some()) {
        return false;
    }
    let nest = Nest::new(function);
    let mut chains = Chains { homes: homes(function, &nest.flow), nodes: SecondaryMap::new(), nest: &nest };
    chains.survey(function);
    nest.flow.order.iter().fold(false, |changed, &block| chains.regroup_all(function, block) | changed)
}

fn link(function: &Function, value: Value) -> Option<BinaryOp> {
    use BinaryOp::{Add, Or, Xor};
    let ty = function.ty(value);
    match *function.op(value) {
        Op::Binary(op @ (Add | Or | Xor)) if ty.is_vector() && ty.scalar.bits() > 1 => Some(op),
        _ => None,
    }
}

struct Chains<'a> {
    nest: &'a Nest,
    homes: SecondaryMap<Value, Block>,
    nodes: SecondaryMap<Value, Node>,
}

impl Chains<'_> {
    fn survey(&mut self, function: &Function) {
        for &block in &self.nest.flow.order {
            uses(function, block).for_each(|value| self.nodes[value].uses += 1);
        }
        for &block in &self.nest.flow.order {
            for (&user, position) in function.blocks[block].instructions.iter().zip(1..) {
                self.nodes[user].position = position;
                if let (Op::Gather { .. } | Op::Scatter { .. }, &[_, indices, ..]) =
                    (function.op(user), function.args(user))
                {
                    self.nodes[indices].is_index = true;
                }
                let Some(op) = link(function, user) else { continue };
                for &arg in function.args(user).iter().filter(|&&arg| link(function, arg) == Some(op)) {
                    self.nodes[arg].is_inner = self.nodes[arg].uses == 1 && self.homes[arg] == block;
                }
            }
        }
    }

    fn regroup_all(&mut self, function: &mut Function, block: Block) -> bool {
        let (mut instructions, mut changed) = (std::mem::take(&mut function.blocks[block].instructions), false);
        for &value in &instructions {
            self.note_depth(function, value);
            let Node { is_inner, is_index, .. } = self.nodes[value];
            changed |= !is_inner && !is_index && link(function, value).is_some() && self.regroup(function, value);
        }
        // Of those that have come to share a position, a user is the deeper.
        instructions.sort_by_key(|&value| (self.nodes[value].position, self.nodes[value].depth));
        function.blocks[block].instructions = instructions;
        changed
    }

    fn note_depth(&mut self, function: &Function, value: Value) {
        let local = function.args(value).iter().filter(|&&arg| self.is_in(function, arg, self.homes[value]));
        self.nodes[value].depth = 1 + local.map(|&arg| self.nodes[arg].depth).max().unwrap_or(0);
    }

    fn is_in(&self, function: &Function, value: Value, block: Block) -> bool {
        !function.op(value).is_constant() && self.homes[value] == block
    }

    /// Makes the chain's own instructions take its leaves in the order in which they are ready, and says whether that
    /// is another order.
    fn regroup(&mut self, function: &mut Function, root: Value) -> bool {
        let block = self.homes[root];
        let Some((mut links, mut leaves)) = self.parts(function, root) else { return false };
        let readiness = |&leaf: &Value| match self.homes[leaf] {
            _ if function.op(leaf).is_constant() => (0, 0),
            home if home == block => (self.nest.depth(block), 1 + self.nodes[leaf].depth),
            home => (self.nest.depth(home).min(self.nest.depth(block)), 0),
        };
        if leaves[1..].is_sorted_by_key(readiness) && readiness(&leaves[0]) <= readiness(&leaves[2]) {
            return false;
        }
        leaves.sort_by_key(readiness);
        links.sort_by_key(|&link| self.nodes[link].position);

        let position =
            |this: &Self, leaf| if this.is_in(function, leaf, block) { this.nodes[leaf].position } else { 0 };
        let (mut so_far, mut at) = (leaves[0], position(self, leaves[0]).max(self.nodes[links[0]].position));
        let places: SmallVec<[u32; MAX_LEAVES]> = leaves[1..].iter().map(|&leaf| position(self, leaf)).collect();
        for ((&link, &leaf), place) in links.iter().zip(&leaves[1..]).zip(places) {
            at = at.max(place);
            function.values[link].args = [so_far, leaf][..].into();
            self.note_depth(function, link);
            self.nodes[link].position = at;
            so_far = link;
        }
        true
    }

    /// The links and the leaves, from left to right, of a chain that is neither too short nor too long.
    fn parts(&self, function: &Function, root: Value) -> Option<(Values, Values)> {
        let (mut links, mut leaves, mut pending): (Values, Values, Values) =
            (Values::new(), Values::new(), smallvec![root]);
        while let Some(value) = pending.pop() {
            if value != root && !self.nodes[value].is_inner {
                leaves.push(value);
                continue;
            }
            links.push(value);
            pending.extend(function.args(value).iter().rev().copied());
            if links.len() >= MAX_LEAVES {
                return None;
            }
        }
        (links.len() > 1).then_some((links, leaves))
    }
}
