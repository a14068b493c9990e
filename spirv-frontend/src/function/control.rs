//! Blocks, branches and phis.
//!
//! A block is translated once a branch to it has been, and so after all that dominate it, in whatever order the module
//! lists them. A phi becomes a parameter of its block. Edges get their arguments last, when all values are known.

use std::collections::VecDeque;

use ferrocl_ir::{self as ir, Block, Edge, Span, Unroll, Value};
use rustc_hash::FxHashMap;
use spirv::{LoopControl, Op};

use super::{Body, Target};
use crate::binary::{Id, Instructions};
use crate::error::{Result, bail, ensure, error};
use crate::types::{Layout, Type};

#[derive(Default)]
pub struct Graph<'m> {
    /// What follows each label that no branch has led to yet.
    unreached: FxHashMap<Id, Instructions<'m>>,
    waiting: VecDeque<(Id, Instructions<'m>)>,
    reached: FxHashMap<Id, Reached>,
    /// The label of the block at hand.
    current: Id,
    /// The blocks that have yet to jump from one label to another.
    edges: Vec<(Block, Id, Id)>,
    /// The operand of each phi, along the edge from one label to another.
    arguments: FxHashMap<(Id, Id), Vec<Id>>,
}

struct Reached {
    block: Block,
    /// An array or a structure has a slot, in which each edge leaves it.
    phis: Vec<(Type, Option<ir::Slot>)>,
}

impl<'m> Graph<'m> {
    pub fn new(blocks: FxHashMap<Id, Instructions<'m>>) -> Self {
        Self { unreached: blocks, ..Self::default() }
    }

    fn current(&mut self) -> &mut Reached {
        self.reached.get_mut(&self.current).expect("only blocks that were reached are translated")
    }
}

impl Body<'_, '_> {
    pub(super) fn blocks(&mut self, entry: Id) -> Result<()> {
        let first = self.reach(entry)?;
        self.builder.jump(first);
        while let Some((label, mut instructions)) = self.graph.waiting.pop_front() {
            self.graph.current = label;
            (self.builder.block, self.builder.span) = (self.graph.current().block, Span::default());
            while !self.builder.is_terminated() {
                let instruction = instructions.next().filter(|next| !matches!(next.op, Op::Label | Op::FunctionEnd));
                let instruction = instruction.ok_or_else(|| error!("the block %{label} does not end in a branch"))?;
                self.instruction(instruction).map_err(|cause| instruction.blame(cause))?;
            }
        }
        for (block, from, to) in std::mem::take(&mut self.graph.edges) {
            (self.builder.block, self.builder.span) = (block, Span::default());
            self.connect(from, to).map_err(|cause| error!("OpPhi in %{to}, coming from %{from}: {cause}"))?;
        }
        Ok(())
    }

    fn reach(&mut self, label: Id) -> Result<Block> {
        if let Some(instructions) = self.graph.unreached.remove(&label) {
            self.graph.reached.insert(label, Reached { block: self.builder.add_block(), phis: Vec::new() });
            self.graph.waiting.push_back((label, instructions));
        }
        let Some(reached) = self.graph.reached.get(&label) else { bail!("%{label} is not a block of this function") };
        Ok(reached.block)
    }

    /// A block of its own for the edge to a label.
    fn edge(&mut self, label: Id) -> Result<Block> {
        self.reach(label)?;
        let block = self.builder.add_block();
        self.graph.edges.push((block, self.graph.current, label));
        Ok(block)
    }

    fn next_edge(&mut self) -> Result<Block> {
        let label = self.operands.word()?;
        self.edge(label)
    }

    fn connect(&mut self, from: Id, to: Id) -> Result<()> {
        let Reached { block, ref phis } = self.graph.reached[&to];
        let (phis, ids) = (phis.clone(), self.graph.arguments.remove(&(from, to)).unwrap_or_default());
        ensure!(ids.len() == phis.len(), "there is no value for that edge");
        self.unit.instructions.spend(ids.len() as u64)?;
        let mut arguments = Vec::new();
        for ((ty, slot), id) in phis.into_iter().zip(ids) {
            let operand = self.get(id)?;
            ty.accept(&operand.ty)?;
            match slot.map(|slot| self.builder.slot_address(slot)) {
                Some(address) => self.copy(address, operand.value, ty.size()?),
                None => arguments.push(operand.value),
            }
        }
        self.builder.jump(Edge::new(block, &arguments));
        self.charge()
    }

    pub(super) fn phi(&mut self, Target { ty, .. }: &Target) -> Result<Value> {
        let (Layout { size, alignment }, earlier) = (ty.layout()?, self.graph.current().phis.len());
        while let Some(value) = self.operands.optional() {
            let arguments = self.graph.arguments.entry((self.operands.word()?, self.graph.current)).or_default();
            // A block is listed once for each case of a switch that leads here.
            if arguments.len() == earlier {
                arguments.push(value);
            }
        }
        let slot = ty.is_aggregate().then(|| self.builder.function.add_slot(size.max(1), alignment));
        self.graph.current().phis.push((ty.clone(), slot));
        match slot.map(|slot| self.builder.slot_address(slot)) {
            Some(address) => self.copy_of(ty, address),
            None => Ok(self.builder.function.add_param(self.graph.current().block, ty.ir)),
        }
    }

    pub(super) fn jump(&mut self) -> Result<()> {
        let edge = self.next_edge()?;
        self.builder.jump(edge);
        Ok(())
    }

    pub(super) fn branch(&mut self) -> Result<()> {
        let (condition, if_true, if_false) = (self.boolean()?, self.operands.word()?, self.operands.word()?);
        let first = self.edge(if_true)?;
        let second = if if_false == if_true { first } else { self.edge(if_false)? };
        self.builder.branch(condition, first, second);
        Ok(())
    }

    pub(super) fn switch(&mut self) -> Result<()> {
        let (selector, default) = (self.integer()?, self.operands.word()?);
        let (mut edges, mut cases) = (FxHashMap::from_iter([(default, self.edge(default)?)]), Vec::new());
        while !self.operands.is_empty() {
            let (case, label) = (self.operands.literal(self.builder.ty(selector).scalar)?, self.operands.word()?);
            let edge = edges.get(&label).copied().map_or_else(|| self.edge(label), Ok)?;
            edges.insert(label, edge);
            cases.push((case, edge));
        }
        self.builder.switch(selector, &cases, edges[&default]);
        Ok(())
    }

    pub(super) fn loop_merge(&mut self) -> Result<()> {
        let (_merge, _continue) = (self.operands.word()?, self.operands.word()?);
        let (control, header) = (LoopControl::from_bits_retain(self.operands.word()?), self.graph.current().block);
        self.builder.function.blocks[header].unroll = match control {
            _ if control.contains(LoopControl::DONT_UNROLL) => Unroll::Never,
            _ if control.intersects(LoopControl::UNROLL | LoopControl::PARTIAL_COUNT) => Unroll::Wanted,
            _ => Unroll::Auto,
        };
        self.builder.function.notes.loops.push((header, self.builder.span));
        Ok(())
    }

    /// Every instruction is defined for every input, so this returns.
    pub(super) fn unreachable(&mut self) -> Result<()> {
        let ty = self.builder.function.result;
        let value = (ty != ir::Type::VOID).then(|| self.builder.function.undef(ty));
        self.builder.ret(value);
        Ok(())
    }
}
