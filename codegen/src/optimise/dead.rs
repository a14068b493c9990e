//! Removes unreachable blocks, and instructions and block parameters that nothing needs.
//!
//! It takes any function, and marks what effects and branches use. So a value that only feeds itself around a loop goes
//! too.
//!
//! ```text
//! loop(i, sum):               loop(i):
//!   grown = add sum, i          jump loop(next)
//!   jump loop(next, grown)
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Block, Flow, Function, Value};
use rustc_hash::FxHashMap;

use crate::analysis::incoming;

/// Says whether an instruction or a parameter went away.
pub fn run(function: &mut Function) -> bool {
    run_along(function, &Flow::new(function))
}

/// The same with the function's graph at hand, which stays as it is.
pub fn run_along(function: &mut Function, flow: &Flow) -> bool {
    let states = Marker::sweep(function, flow);
    let is_live = |value: Value| states[value] == State::Live;
    for &block in &flow.order {
        let params = std::mem::take(&mut function.blocks[block].params);
        if !params.iter().all(|&param| is_live(param)) {
            for predecessors in flow.predecessors(block).chunk_by(|a, b| a == b) {
                let edges = function.blocks[predecessors[0]].terminator.edges_mut();
                for edge in edges.iter_mut().filter(|edge| edge.block == block) {
                    let mut params = params.iter();
                    edge.args.retain(|_| params.next().is_some_and(|&param| is_live(param)));
                }
            }
        }
        function.blocks[block].params = params;
    }
    let mut changed = false;
    for (block, data) in function.blocks.iter_mut() {
        if !flow.is_reachable(block) {
            *data = Default::default();
        }
        for values in [&mut data.params, &mut data.instructions] {
            let count = values.len();
            values.retain(|&value| is_live(value));
            changed |= values.len() < count;
        }
    }
    changed
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Ahead,
    /// The sweep found no use for it, though one may yet come around a loop.
    Passed,
    Live,
}

/// Goes backward through the function once. A search from each use would leap about, and miss the cache in a large one.
struct Marker<'a> {
    function: &'a Function,
    flow: &'a Flow,
    states: SecondaryMap<Value, State>,
    /// The block and the index of each parameter that has been passed.
    passed_params: FxHashMap<Value, (Block, usize)>,
    /// Values that have turned out live after they were passed.
    revived: Vec<Value>,
}

impl<'a> Marker<'a> {
    fn sweep(function: &'a Function, flow: &'a Flow) -> SecondaryMap<Value, State> {
        let mut states = SecondaryMap::new();
        states.resize(function.values.len());
        let mut marker = Self { function, flow, states, passed_params: FxHashMap::default(), revived: Vec::new() };
        function.blocks[Function::ENTRY].params.iter().for_each(|&param| marker.mark(param));
        flow.order.iter().rev().for_each(|&block| marker.sweep_block(block));
        while let Some(value) = marker.revived.pop() {
            match marker.passed_params.get(&value) {
                Some(&(block, index)) => marker.mark_incoming(block, index),
                None => function.args(value).iter().for_each(|&arg| marker.mark(arg)),
            }
        }
        marker.states
    }

    fn sweep_block(&mut self, block: Block) {
        let (function, data) = (self.function, &self.function.blocks[block]);
        data.terminator.operand().into_iter().for_each(|operand| self.mark(operand));
        for &instruction in data.instructions.iter().rev() {
            let is_live = self.states[instruction] == State::Live || function.op(instruction).has_effect();
            self.states[instruction] = if is_live { State::Live } else { State::Passed };
            if is_live {
                function.args(instruction).iter().for_each(|&arg| self.mark(arg));
            }
        }
        for (index, &param) in data.params.iter().enumerate() {
            if self.states[param] == State::Live {
                self.mark_incoming(block, index);
            } else {
                self.states[param] = State::Passed;
                self.passed_params.insert(param, (block, index));
            }
        }
    }

    fn mark_incoming(&mut self, block: Block, index: usize) {
        incoming(self.function, self.flow, block, index).for_each(|(_, arg)| self.mark(arg));
    }

    fn mark(&mut self, value: Value) {
        if std::mem::replace(&mut self.states[value], State::Live) == State::Passed {
            self.revived.push(value);
        }
    }
}
