//! Replaces divergent branches by masks, along the steps that [`Control`] lays out.
//!
//! The result is still a function of one work-item, but every work-item of a bundle takes the same path through it.
//! Each block starts with an `Activate`, and one that touches memory runs only if some lane is active. Every step gets
//! a gate, which picks up the mask and the arguments that edges have left for it in variables.
//!
//! ```text
//! branch c, then, after(y)    branch (any c), then, after(y)
//! then:                       then:
//!   x = load p                  activate c
//!   jump after(x)               x = load p
//! after(z):                     jump after(select c, x, y)
//!                             after(z):
//! ```

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{BinaryOp, Block, Builder, Edge, Flow, Function, Op, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::control::{Control, Step};
use super::shape::Divergence;
use super::step_sets::StepSet;
use crate::analysis::definitions;
use crate::analysis::loops::Loop;
use crate::edit::prepend;
use crate::edit::variables::{Variable, reroute_uses};
use crate::optimise::{dead, promote, simplify_cfg};

/// A pure block of up to this many instructions is cheaper to run with no lane active than to test.
const MAX_UNGUARDED: usize = 12;
const MAX_TEST: usize = 2;

pub fn run(function: &mut Function, control: &Control, active: Option<Value>) {
    let everyone = active.unwrap_or_else(|| function.constant(Type::BOOL, 1));
    let leads_to_work = leading_to_work(function, control);
    let needs_no_guard = |&step: &Step| matches!(step, Step::Block(block) if is_cheap(function, control, block) || !leads_to_work.contains(block));
    let is_cheap = Vec::from_iter(control.steps.iter().map(needs_no_guard));
    let onward = |&step: &Step| match step {
        Step::After(this) => control.targets_after(function, this),
        Step::Block(_) => Default::default(),
    };
    let after_loops: Vec<_> = control.steps.iter().map(onward).collect();
    let mut lineariser = Lineariser::new(function, control, everyone);

    for (position, &step) in control.steps.iter().enumerate() {
        let Some(waiting) = control.waiting[position] else { continue };
        match step {
            Step::Block(block) => lineariser.block(block, waiting, is_cheap[position]),
            Step::After(_) => lineariser.leave(lineariser.gates[position], waiting, &after_loops[position], true),
        }
    }

    // No folding here: it could hide a uniformity that a surviving branch relies on.
    promote::run(function);
    let flow = Flow::new(function);
    simplify_cfg::forward_copies(function, &flow);
    dead::run_along(function, &flow);
}

/// All blocks but those that, with all that they dominate, only sort lanes, as the tests of a `switch` do. A way around
/// such a tree of tests would have to pass on a mask for each of its leaves, at each of its levels.
fn leading_to_work(function: &Function, control: &Control) -> EntitySet<Block> {
    let nest = &control.nest;
    let only_sorts = |block: Block| {
        let data = &function.blocks[block];
        let stays =
            |edge: &Edge| nest.innermost(edge.block) == nest.innermost(block) && !nest.is_back_edge(block, edge.block);
        (control.is_divergent_branch(block) || matches!(data.terminator, Terminator::Jump(_)))
            && nest.headed_by(block).is_none()
            && data.terminator.edges().iter().all(stays)
            && data.instructions.len() <= MAX_TEST
            && data.instructions.iter().all(|&instruction| function.op(instruction).is_pure())
    };
    let mut found = EntitySet::new();
    for &block in nest.flow.order.iter().rev() {
        if found.contains(block) || !only_sorts(block) {
            found.extend([block].into_iter().chain(nest.dominators.parent(block)));
        }
    }
    found
}

fn is_cheap(function: &Function, control: &Control, block: Block) -> bool {
    let data = &function.blocks[block];
    control.nest.dominators.is_leaf(block)
        && matches!(&data.terminator, Terminator::Jump(edge) if !control.nest.is_back_edge(block, edge.block))
        && data.instructions.len() <= MAX_UNGUARDED
        && data.instructions.iter().all(|&instruction| function.op(instruction).is_pure())
}

struct Lineariser<'a> {
    function: &'a mut Function,
    control: &'a Control,
    everyone: Value,
    gates: Vec<Block>,
    /// For each step, whether the bundle may arrive with no lane for it.
    may_be_empty: Vec<bool>,
    /// The lanes that wait at each block, unless that follows from where the block is.
    masks: SecondaryMap<Block, Option<Variable>>,
    /// The lanes that are active in each block.
    active: SecondaryMap<Block, Option<Value>>,
    arguments: SecondaryMap<Block, Vec<Variable>>,
    /// What each lane last computed, for values that are used after a divergent loop.
    latest: FxHashMap<Value, Variable>,
}

impl<'a> Lineariser<'a> {
    fn new(function: &'a mut Function, control: &'a Control, everyone: Value) -> Self {
        let latest = capture_loop_results(function, control);
        let gates = control.steps.iter().map(|_| function.add_block()).collect();
        let may_be_empty = vec![false; control.steps.len()];
        let (mut masks, mut arguments) = (SecondaryMap::new(), SecondaryMap::new());
        for &block in &control.nest.flow.order[1..] {
            let params = function.blocks[block].params.clone();
            let mut builder = Builder::at(function, opening(control, block));
            let for_param = |param| {
                let nothing = builder.function.undef(builder.ty(param));
                Variable::holding(&mut builder, nothing)
            };
            arguments[block] = params.into_iter().map(for_param).collect();
            if !control.waiting_at(block).is_empty() && rejoined_at(control, block).is_none() {
                let nobody = builder.constant(Type::BOOL, 0);
                masks[block] = Some(Variable::holding(&mut builder, nobody));
            }
        }
        Self { function, control, everyone, gates, may_be_empty, masks, active: SecondaryMap::new(), arguments, latest }
    }

    fn block(&mut self, block: Block, waiting: StepSet, is_cheap: bool) {
        let may_be_empty = self.may_be_empty[self.control.position(block) as usize] && self.masks[block].is_some();
        let mask = match block {
            Function::ENTRY => self.everyone,
            _ => self.gate(block, waiting, may_be_empty && !is_cheap),
        };
        self.active[block] = Some(mask);
        prepend(self.function, block, |builder| builder.emit(Op::Activate, &[mask], Type::VOID));

        let captured = definitions(self.function, block).filter_map(|value| Some((value, *self.latest.get(&value)?)));
        for (value, variable) in captured.collect::<Vec<_>>() {
            blend(&mut Builder::at(self.function, block), variable, mask, value);
        }

        match self.function.blocks[block].terminator.clone() {
            Terminator::Jump(edge) => self.follow(block, block, &[(edge, mask)], may_be_empty && is_cheap),
            Terminator::Branch(condition, [if_true, if_false]) if self.control.is_divergent_branch(block) => {
                let mut builder = Builder::at(self.function, block);
                let opposite = builder.not(condition);
                let [taken, not_taken] = [condition, opposite].map(|side| builder.binary(BinaryOp::And, mask, side));
                self.follow(block, block, &[(if_true, taken), (if_false, not_taken)], true);
            }
            Terminator::Branch(condition, edges) => {
                let stubs = edges.map(|edge| {
                    let stub = self.function.add_block();
                    self.follow(block, stub, &[(edge, mask)], false);
                    stub
                });
                Builder::at(self.function, block).branch(condition, stubs[0], stubs[1]);
            }
            Terminator::Return(_) | Terminator::Open => {}
        }
    }

    /// Fills in a block's gate, and gives the block's mask.
    fn gate(&mut self, block: Block, waiting: StepSet, is_guarded: bool) -> Value {
        let gate = self.gates[self.control.position(block) as usize];
        let mut builder = Builder::at(self.function, gate);
        let mask = match (self.masks[block], rejoined_at(self.control, block)) {
            (Some(variable), _) => variable.read(&mut builder),
            (None, Some(header)) => self.active[header].unwrap_or(self.everyone),
            (None, None) => self.everyone,
        };
        let enter = Edge { block, args: self.arguments[block].iter().map(|it| it.read(&mut builder)).collect() };
        if is_guarded {
            let (any, skip) = (builder.emit(Op::Any, &[mask], Type::BOOL), builder.add_block());
            builder.branch(any, enter, skip);
            self.leave(skip, waiting, &[], true);
        } else {
            builder.jump(enter);
        }
        mask
    }

    /// Ends `at` by sending lanes along edges of `from`.
    fn follow(&mut self, from: Block, at: Block, edges: &[(Edge, Value)], may_be_empty: bool) {
        let control = self.control;
        let mut builder = Builder::at(self.function, at);
        for (edge, mask) in edges {
            let is_join = control.is_join(edge.block);
            if let Some(variable) = self.masks[edge.block] {
                let earlier = is_join.then(|| variable.read(&mut builder));
                let lanes = earlier.map_or(*mask, |earlier| builder.binary(BinaryOp::Or, earlier, *mask));
                variable.write(&mut builder, lanes);
            }
            for (&variable, &arg) in self.arguments[edge.block].iter().zip(&edge.args) {
                match is_join {
                    true => blend(&mut builder, variable, *mask, arg),
                    false => variable.write(&mut builder, arg),
                }
            }
        }
        if control.nest.is_back_edge(from, edges[0].0.block) {
            return builder.jump(self.gates[control.position(edges[0].0.block) as usize]);
        }
        let targets: Vec<u32> = edges.iter().map(|(edge, _)| control.target(from, edge.block)).collect();
        self.leave(at, control.waiting_at(from), &targets, may_be_empty);
    }

    /// Ends `at` with a jump to the earliest step at which lanes wait.
    fn leave(&mut self, at: Block, waiting: StepSet, targets: &[u32], may_be_empty: bool) {
        let next = targets.iter().copied().chain(self.control.sets.first(waiting)).min();
        let next = next.expect("lanes that have not returned wait somewhere");
        self.may_be_empty[next as usize] |= may_be_empty || targets != [next];
        Builder::at(self.function, at).jump(self.gates[next as usize]);
    }
}

/// The last block that the bundle is sure to run before any lane is sent to this one. The variables for it start there,
/// so that they are neither carried around a loop nor live from the function's start.
fn opening(control: &Control, block: Block) -> Block {
    let nest = &control.nest;
    let parent = nest.dominators.parent(block).expect("only the entry has no dominator");
    nest.left(parent, block).last().map_or(parent, |outermost| nest.preheader(outermost))
}

/// The header of the uniform loop around a block, if all of the loop's lanes are together again at the block.
fn rejoined_at(control: &Control, block: Block) -> Option<Block> {
    let this = control.nest.innermost(block).filter(|&this| !control.is_divergent_loop(this))?;
    let header = control.nest.loops[this].header;
    (header != block && control.sets.are_equal(control.waiting_at(header), control.waiting_at(block))).then_some(header)
}

/// Makes uses after a divergent loop read a variable, which starts afresh each time that the loop is entered.
fn capture_loop_results(function: &mut Function, control: &Control) -> FxHashMap<Value, Variable> {
    let nest = &control.nest;
    let mut outermost = SecondaryMap::<Value, Option<Loop>>::new();
    let variables = reroute_uses(function, &nest.flow, |value, home, user| {
        let left = nest.left(home, user).filter(|&this| control.is_divergent_loop(this)).last();
        outermost[value] = outermost[value].max(left);
        left.is_some()
    });
    for (value, this) in outermost.iter().filter_map(|(value, &this)| Some((value, this?))) {
        let cleared = function.undef(function.ty(value));
        variables[&value].write(&mut Builder::at(function, nest.preheader(this)), cleared);
    }
    variables
}

/// Writes a variable for the active lanes only.
fn blend(builder: &mut Builder, variable: Variable, mask: Value, value: Value) {
    let others = variable.read(builder);
    let blended = builder.select(mask, value, others);
    variable.write(builder, blended);
}
