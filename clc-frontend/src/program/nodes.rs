//! Checked expressions, in the IR's own operations. Constants are folded as nodes are made, by the IR's evaluator.
//!
//! A node is evaluated once, where it is first needed, after its operands from left to right. An expression that needs
//! a value twice, as `a[i++] += 1` needs its address, refers to the same node twice.

use std::ops::Index;

use ferrocl_builtins::Overload;
use ferrocl_ir::{BinaryOp, CastOp, Condition, Op, Scalar, Type, eval};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{FunctionId, GlobalId, LocalId, Step};
use crate::syntax::tree::TokenId;
use crate::token::Symbol;

/// The most that is computed in vain in order to avoid a branch.
const SPECULATION_BUDGET: u8 = 8;
/// The cost of what has an effect, or reads memory that may not be there.
const NEVER_SPECULATE: u8 = u8::MAX;

pub type Lanes = SmallVec<[u64; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub enum Action {
    Op(Op),
    /// The value of one of the function's IR parameters.
    Parameter(u32),
    /// The address of a private variable.
    Local(LocalId),
    /// An address this many bytes into a variable in `constant` or `local` memory.
    Global(GlobalId, i64),
    Call(FunctionId),
    Builtin(Box<Overload>),
    /// The value of the last operand.
    Sequence,
    /// `(condition, if_true, if_false)`. Only one of the last two is evaluated.
    Choose,
    Steps(Box<[Step]>),
    /// Ends the work-item.
    Trap,
}

pub struct Node {
    pub action: Action,
    pub operands: SmallVec<[NodeId; 4]>,
    pub ty: Type,
    pub at: TokenId,
    /// Roughly, how many instructions it takes.
    cost: u8,
    /// It is an address within a member that lacks its type's alignment.
    is_packed: bool,
}

/// An array within a structure.
#[derive(Clone, Copy)]
pub struct ArrayMember {
    pub name: Symbol,
    pub start: NodeId,
    pub bytes: u64,
}

#[derive(Default)]
pub struct Nodes {
    nodes: Vec<Node>,
    /// The place given to new nodes.
    pub at: TokenId,
    /// The types to which some typedef gives less than their usual alignment.
    pub loosely_aligned: FxHashSet<Type>,
    /// For a checked run, the arrays that an address has been reached through, and so must lie within.
    pub members: FxHashMap<NodeId, Vec<ArrayMember>>,
}

impl Index<NodeId> for Nodes {
    type Output = Node;
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Nodes {
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Forgets all but the first `count` nodes.
    pub fn truncate(&mut self, count: usize) {
        if !self.members.is_empty() {
            (count..self.count()).for_each(|index| _ = self.members.remove(&NodeId(index as u32)));
        }
        self.nodes.truncate(count);
    }

    /// An address within the same arrays has been made from another.
    pub fn move_members(&mut self, from: NodeId, to: Option<NodeId>) {
        if !self.members.is_empty()
            && let Some((members, to)) = self.members.remove(&from).zip(to)
        {
            self.members.insert(to, members);
        }
    }

    pub fn add(&mut self, action: Action, operands: &[NodeId], ty: Type) -> NodeId {
        let own_cost = match &action {
            Action::Op(Op::Const(_)) | Action::Parameter(_) | Action::Local(_) | Action::Global(..) => 0,
            Action::Op(Op::Load { volatile: false }) if matches!(self[operands[0]].action, Action::Local(_)) => 0,
            Action::Op(Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem))
            | Action::Op(Op::Binary(BinaryOp::FDiv)) => SPECULATION_BUDGET + 1,
            // A checked run would report the conversion that a condition was written to avoid.
            Action::Op(Op::Cast(CastOp::FloatToSigned | CastOp::FloatToUnsigned)) => SPECULATION_BUDGET + 1,
            Action::Op(op) if op.is_pure() => 1,
            _ => NEVER_SPECULATE,
        };
        let cost = operands.iter().fold(own_cost, |cost, &operand| cost.saturating_add(self[operand].cost));
        let is_packed = matches!(action, Action::Op(Op::PtrAdd)) && self[operands[0]].is_packed;
        self.nodes.push(Node { action, operands: SmallVec::from_slice(operands), ty, at: self.at, cost, is_packed });
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> NodeId {
        self.add(Action::Op(Op::Const(bits & ty.scalar.ones())), &[], ty)
    }

    /// The result of what has no value.
    pub fn nothing(&mut self) -> NodeId {
        self.add(Action::Sequence, &[], Type::VOID)
    }

    pub fn constant_lanes(&mut self, ty: Type, lanes: &[u64]) -> NodeId {
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return self.constant(ty, lanes[0]);
        }
        let lanes: SmallVec<[_; 16]> = lanes.iter().map(|&lane| self.constant(ty.lane(), lane)).collect();
        self.add(Action::Op(Op::Build), &lanes, ty)
    }

    /// The bits in every lane, if the node is such a constant.
    pub fn as_constant(&self, id: NodeId) -> Option<u64> {
        match self[id].action {
            Action::Op(Op::Const(bits)) => Some(bits),
            _ => None,
        }
    }

    /// Each lane, if the node is a constant.
    pub fn as_lanes(&self, id: NodeId) -> Option<Lanes> {
        let node = &self[id];
        match node.action {
            Action::Op(Op::Const(bits)) => Some(Lanes::from_elem(bits, node.ty.lanes.into())),
            Action::Op(Op::Build) => node.operands.iter().map(|&lane| self.as_constant(lane)).collect(),
            _ => None,
        }
    }

    /// The operands, if the node is this operation.
    pub fn operands_of(&self, id: NodeId, wanted: Op) -> Option<&[NodeId]> {
        matches!(&self[id].action, Action::Op(op) if *op == wanted).then(|| &self[id].operands[..])
    }

    pub fn apply(&mut self, op: Op, operands: &[NodeId], ty: Type) -> NodeId {
        let may_be_constant = |&id: &NodeId| matches!(self[id].action, Action::Op(Op::Const(_) | Op::Build));
        if operands.iter().all(may_be_constant)
            && !self.divides_by_zero(&op, operands)
            && let Some(lanes) = self.fold(&op, operands, ty)
        {
            return self.constant_lanes(ty, &lanes);
        }
        self.add(Action::Op(op), operands, ty)
    }

    /// Such a division has a value, but is no constant: it is kept, so that it can be warned of.
    pub fn divides_by_zero(&self, op: &Op, operands: &[NodeId]) -> bool {
        matches!(op, Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem))
            && self.as_constant(operands[1]) == Some(0)
    }

    fn fold(&self, op: &Op, operands: &[NodeId], ty: Type) -> Option<Lanes> {
        let count = usize::from(ty.lanes);
        if let Op::Build = op {
            let first = self.as_constant(operands[0])?;
            let is_splat = operands.iter().all(|&lane| self.as_constant(lane) == Some(first));
            return is_splat.then(|| Lanes::from_elem(first, count));
        }
        let values = operands.iter().map(|&operand| self.as_lanes(operand)).collect::<Option<SmallVec<[_; 3]>>>()?;
        match op {
            Op::Splat => Some(Lanes::from_elem(values[0][0], count)),
            Op::Extract(lane) => Some(Lanes::from_elem(values[0][usize::from(*lane)], 1)),
            Op::Shuffle(lanes) => lanes.iter().map(|&lane| values.iter().flatten().nth(lane.into()).copied()).collect(),
            _ if op.is_lanewise() && values.iter().all(|value| value.len() == count) => {
                let lane = |index: usize| {
                    let arguments: Lanes = values.iter().map(|value| value[index]).collect();
                    eval::lane(op, self[operands[0]].ty.scalar, ty.scalar, &arguments)
                };
                Some((0..count).map(lane).collect())
            }
            _ => None,
        }
    }

    pub fn binary(&mut self, op: BinaryOp, x: NodeId, y: NodeId) -> NodeId {
        self.apply(Op::Binary(op), &[x, y], self[x].ty)
    }

    pub fn binary_with(&mut self, op: BinaryOp, x: NodeId, y: u64) -> NodeId {
        let y = self.constant(self[x].ty, y);
        self.binary(op, x, y)
    }

    pub fn compare(&mut self, condition: Condition, x: NodeId, y: NodeId) -> NodeId {
        self.apply(Op::Compare(condition), &[x, y], self[x].ty.with_scalar(Scalar::Bool))
    }

    pub fn compare_with(&mut self, condition: Condition, x: NodeId, y: u64) -> NodeId {
        let y = self.constant(self[x].ty, y);
        self.compare(condition, x, y)
    }

    /// Converts each lane, unless it has that type already.
    pub fn cast(&mut self, op: CastOp, x: NodeId, to: Scalar) -> NodeId {
        if self[x].ty.scalar == to { x } else { self.apply(Op::Cast(op), &[x], self[x].ty.with_scalar(to)) }
    }

    /// A constant's bits as another type with lanes of the same number and size.
    pub fn reinterpret_constant(&mut self, x: NodeId, to: Type) -> Option<NodeId> {
        let is_alike = self[x].ty.lanes == to.lanes && self[x].ty.bytes() == to.bytes();
        self.as_lanes(x).filter(|_| is_alike).map(|lanes| self.constant_lanes(to, &lanes))
    }

    /// A `Bool` for each lane: whether it differs from zero.
    pub fn is_nonzero(&mut self, x: NodeId) -> NodeId {
        let node = &self[x];
        match node.action {
            _ if node.ty.scalar == Scalar::Bool => x,
            Action::Op(Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend))
                if self[node.operands[0]].ty.scalar == Scalar::Bool =>
            {
                node.operands[0]
            }
            Action::Global(..) => self.constant(Type::BOOL, 1),
            _ => self.compare_with(if node.ty.scalar.is_float() { Condition::FNe } else { Condition::Ne }, x, 0),
        }
    }

    pub fn ptr_add(&mut self, pointer: NodeId, bytes: NodeId) -> NodeId {
        let ty = self[pointer].ty;
        match (&self[pointer].action, self.as_constant(bytes)) {
            (_, Some(0)) => pointer,
            (&Action::Global(global, offset), Some(bytes)) => {
                let moved = self.add(Action::Global(global, offset.wrapping_add_unsigned(bytes)), &[], ty);
                self.nodes[moved.index()].is_packed = self[pointer].is_packed;
                moved
            }
            _ => self.apply(Op::PtrAdd, &[pointer, bytes], ty),
        }
    }

    /// The same address as a pointer of another type. That of a variable outside functions stays a constant.
    pub fn change_space(&mut self, pointer: NodeId, ty: Type) -> NodeId {
        let changed = match self[pointer].action {
            _ if self[pointer].ty == ty => return pointer,
            Action::Global(global, offset) => self.add(Action::Global(global, offset), &[], ty),
            _ => self.cast(CastOp::Bitcast, pointer, ty.scalar),
        };
        self.nodes[changed.index()].is_packed = self[pointer].is_packed;
        changed
    }

    pub fn offset(&mut self, pointer: NodeId, bytes: u64) -> NodeId {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.constant(Type::I64, bytes);
        self.ptr_add(pointer, bytes)
    }

    pub fn mark_packed(&mut self, address: NodeId) {
        self.nodes[address.index()].is_packed = true;
    }

    /// Whether the node is a load or a store that the source allows to be misaligned.
    pub fn may_be_misaligned(&self, access: &Node) -> bool {
        let ty = match access.action {
            Action::Op(Op::Load { .. }) => access.ty,
            Action::Op(Op::Store { .. }) => self[access.operands[1]].ty,
            _ => return false,
        };
        self[access.operands[0]].is_packed || self.loosely_aligned.contains(&ty)
    }

    pub fn load(&mut self, ty: Type, pointer: NodeId, volatile: bool) -> NodeId {
        if ty == Type::BOOL {
            let byte = self.load(Type::I8, pointer, volatile);
            return self.is_nonzero(byte);
        }
        self.add(Action::Op(Op::Load { volatile }), &[pointer], ty)
    }

    pub fn store(&mut self, pointer: NodeId, x: NodeId, volatile: bool) -> NodeId {
        let x = if self[x].ty == Type::BOOL { self.cast(CastOp::ZeroExtend, x, Scalar::I8) } else { x };
        self.add(Action::Op(Op::Store { volatile }), &[pointer, x], Type::VOID)
    }

    pub fn copy(&mut self, destination: NodeId, source: NodeId, bytes: u64) -> NodeId {
        self.add(Action::Op(Op::Copy { bytes }), &[destination, source], Type::VOID)
    }

    /// Evaluates each node in turn, and gives the value of the last.
    pub fn sequence(&mut self, nodes: &[NodeId]) -> NodeId {
        self.add(Action::Sequence, nodes, self[nodes[nodes.len() - 1]].ty)
    }

    /// Keeps the operands `left` and `right` of an operator in their order, though `result` takes them the other way
    /// round. C leaves the order open, but programs that call a random number generator twice count on it.
    pub fn after(&mut self, left: NodeId, right: NodeId, result: NodeId) -> NodeId {
        if self.is_harmless(left) && self.is_harmless(right) { result } else { self.sequence(&[left, result]) }
    }

    /// Evaluates one of two nodes, as a scalar `Bool` says. Where both are cheap and harmless, no branch is made.
    pub fn choose(&mut self, condition: NodeId, if_true: NodeId, if_false: NodeId, ty: Type) -> NodeId {
        if let Some(truth) = self.as_constant(condition) {
            return if truth != 0 { if_true } else { if_false };
        }
        let is_cheap = |id: NodeId| self[id].cost <= SPECULATION_BUDGET;
        let has_branched = matches!(self[condition].action, Action::Choose);
        if has_branched || ty == Type::VOID || !is_cheap(if_true) || !is_cheap(if_false) {
            return self.add(Action::Choose, &[condition, if_true, if_false], ty);
        }
        match (self.as_constant(if_true), self.as_constant(if_false)) {
            (_, Some(0)) if ty == Type::BOOL => self.binary(BinaryOp::And, condition, if_true),
            (Some(1), _) if ty == Type::BOOL => self.binary(BinaryOp::Or, condition, if_false),
            _ => self.apply(Op::Select, &[condition, if_true, if_false], ty),
        }
    }

    /// Whether the node has no effect, and reads no memory but whole private variables.
    pub fn is_harmless(&self, id: NodeId) -> bool {
        self[id].cost != NEVER_SPECULATE
    }

    /// The address from which another is at some offset.
    pub fn origin(&self, mut address: NodeId) -> &Node {
        loop {
            let node = &self[address];
            address = match (&node.action, &node.operands[..]) {
                (Action::Op(Op::PtrAdd), &[base, _]) | (Action::Sequence, &[.., base]) => base,
                _ => return node,
            };
        }
    }

    /// The private variable that an address points into, if it is plain to see.
    pub fn variable_at(&self, address: NodeId) -> Option<LocalId> {
        if let Action::Local(local) = self.origin(address).action { Some(local) } else { None }
    }
}
