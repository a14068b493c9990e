//! Functions: tables of values and blocks, with the order of instructions kept apart from their meaning.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Block, FunctionId, Notes, Op, Slot, Space, Span, Type, Value};

pub type Args = SmallVec<[Value; 4]>;

/// How a name is seen by other modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Linkage {
    /// Not at all.
    Internal,
    /// By all, with at most one definition.
    External,
    /// By all, and an external definition or an earlier weak one wins.
    Weak,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValueData {
    pub op: Op,
    pub args: Args,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotData {
    pub bytes: u64,
    pub align: u32,
}

/// A transfer of control, with a value for each of the target's parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub block: Block,
    pub args: Args,
}

impl Edge {
    pub fn new(block: Block, args: &[Value]) -> Self {
        Self { block, args: args.into() }
    }
}

impl From<Block> for Edge {
    fn from(block: Block) -> Self {
        Self::new(block, &[])
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Terminator {
    /// The block is still being built. No reachable block of a finished function ends so.
    #[default]
    Open,
    Jump(Edge),
    /// Takes the first edge if the scalar `Bool` is true.
    Branch(Value, [Edge; 2]),
    Return(Option<Value>),
}

impl Terminator {
    #[inline]
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Open | Self::Return(_) => &[],
        }
    }

    #[inline]
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Open | Self::Return(_) => &mut [],
        }
    }

    /// The condition or the returned value.
    #[inline]
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Self::Branch(value, _) | Self::Return(Some(value)) => Some(value),
            _ => None,
        }
    }

    /// Every value used, edge arguments included.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.operand().into_iter().chain(self.edges().iter().flat_map(|edge| edge.args.iter().copied()))
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Self::Branch(value, _) | Self::Return(Some(value)) = self {
            *value = map(*value);
        }
        for value in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            *value = map(*value);
        }
    }
}

/// What the source asks of a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unroll {
    #[default]
    Auto,
    Wanted,
    Never,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub instructions: Vec<Value>,
    pub terminator: Terminator,
    /// Applies to the loop whose header this block is.
    pub unroll: Unroll,
}

/// What the source asks of calls to a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inlining {
    #[default]
    Auto,
    Always,
    Never,
}

/// A function's definition or, if it has no blocks, its declaration.
///
/// Values that are in no block, and blocks that cannot be reached, mean nothing and may be left behind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub params: Vec<Type>,
    /// [`Type::VOID`] if nothing is returned.
    pub result: Type,
    pub linkage: Linkage,
    pub inlining: Inlining,
    pub span: Span,
    pub values: PrimaryMap<Value, ValueData>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub notes: Notes,
    constants: FxHashMap<(Type, Option<u64>), Value>,
}

impl Function {
    /// Its parameters are the function's, and no edge leads to it.
    pub const ENTRY: Block = Block(0);

    pub fn declare(name: impl Into<String>, params: Vec<Type>, result: Type) -> Self {
        Self {
            name: name.into(),
            params,
            result,
            linkage: Linkage::External,
            inlining: Inlining::Auto,
            span: Span::default(),
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            notes: Notes::default(),
            constants: FxHashMap::default(),
        }
    }

    pub fn is_defined(&self) -> bool {
        !self.blocks.is_empty()
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    #[inline]
    pub fn op(&self, value: Value) -> &Op {
        &self.values[value].op
    }

    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        &self.values[value].args
    }

    /// Whether an instruction reads what another work-item may be writing.
    pub fn observes_others(&self, instruction: Value) -> bool {
        match self.op(instruction) {
            Op::Atomic(..) | Op::CompareExchange => true,
            Op::Load { volatile: true } => self.ty(self.args(instruction)[0]).space() != Some(Space::Private),
            _ => false,
        }
    }

    /// The bits in every lane, if the value is a constant.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self.values[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The one value with these bits, cut to the lane's width, in every lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(ty, Some(bits & ty.scalar.ones()))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(ty, None)
    }

    fn intern(&mut self, ty: Type, bits: Option<u64>) -> Value {
        *self.constants.entry((ty, bits)).or_insert_with(|| {
            let op = bits.map_or(Op::Undef, Op::Const);
            self.values.push(ValueData { op, args: Args::new(), ty, span: Span::default() })
        })
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.values.push(ValueData { op: Op::Param, args: Args::new(), ty, span: Span::default() });
        self.blocks[block].params.push(param);
        param
    }

    pub fn add_slot(&mut self, bytes: u64, align: u32) -> Slot {
        self.slots.push(SlotData { bytes, align })
    }

    /// The instructions of all blocks, in no meaningful order.
    pub fn instructions(&self) -> impl Iterator<Item = Value> + '_ {
        self.blocks.values().flat_map(|block| block.instructions.iter().copied())
    }

    /// The target of each call.
    pub fn callees(&self) -> impl Iterator<Item = FunctionId> + '_ {
        self.instructions().filter_map(|value| match *self.op(value) {
            Op::Call(callee) => Some(callee),
            _ => None,
        })
    }

    pub(crate) fn map_spans(&mut self, map: impl Fn(Span) -> Span) {
        let loops = self.notes.loops.iter_mut().map(|(_, span)| span);
        let described = self.notes.description.iter_mut().flat_map(|description| description.spans_mut());
        let noted = loops.chain(described).chain([&mut self.span]);
        for span in self.values.values_mut().map(|data| &mut data.span).chain(noted) {
            *span = map(*span);
        }
    }

    /// Replaces each operand of each instruction and terminator.
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        for block in self.blocks.values_mut() {
            for &instruction in &block.instructions {
                for arg in &mut self.values[instruction].args {
                    *arg = map(*arg);
                }
            }
            block.terminator.map_uses(&mut map);
        }
    }
}
