//! Turns an outermost loop that tests at its end, behind a guard, into one that tests at its start.
//!
//! LLVM gives every loop of a SPIR-V module the first form, and the passes on counted loops look for the second.
//!
//! ```text
//! if (i < n)                                 while (i < n) { …; i += step; }
//!     do { …; i += step; } while (i < n);
//! ```

use ferrocl_ir::{Block, Builder, Condition, Edge, Function, Op, Terminator, Value};

use crate::analysis::loops::Nest;
use crate::edit::loops::canonicalise;

pub fn run(function: &mut Function) -> bool {
    let nest = canonicalise(function);
    let mut has_changed = false;
    for (this, data) in nest.loops.iter().filter(|(_, data)| data.parent.is_none()) {
        if let [Some(guard), Some(repeat)] =
            [nest.preheader(this), nest.latch(this)].map(|jumper| Test::before(function, &nest, jumper))
            && guard.is_like(&repeat, function)
        {
            join(function, data.header, [guard, repeat]);
            has_changed = true;
        }
    }
    has_changed
}

/// A comparison that decides whether a jump to the header is reached.
struct Test {
    block: Block,
    condition: Condition,
    operands: [Value; 2],
    stay: Edge,
    leave: Edge,
}

impl Test {
    fn before(function: &Function, nest: &Nest, jumper: Block) -> Option<Self> {
        let &[block] = nest.flow.predecessors(jumper) else { return None };
        let Terminator::Branch(test, [stay, leave]) = &function.blocks[block].terminator else { return None };
        let (&Op::Compare(condition), &[x, y]) = (function.op(*test), function.args(*test)) else { return None };
        // The jumper will run before the test.
        let is_harmless = function.blocks[jumper].instructions.iter().all(|&value| function.op(value).is_pure());
        let (stay, leave) = (stay.clone(), leave.clone());
        (is_harmless && stay.block == jumper && leave.block != jumper).then_some(Self {
            block,
            condition,
            operands: [x, y],
            stay,
            leave,
        })
    }

    fn is_like(&self, other: &Self, function: &Function) -> bool {
        let key = |test: &Self| (test.condition, test.leave.block, function.ty(test.operands[0]));
        key(self) == key(other)
    }
}

/// Replaces both tests by one in a new header.
fn join(function: &mut Function, header: Block, [guard, repeat]: [Test; 2]) {
    let passed = |test: &Test| function.blocks[test.stay.block].terminator.edges()[0].args.clone();
    let (first, later) = (passed(&guard), passed(&repeat));
    let (top, mut pairs) = (function.add_block(), Vec::new());
    let mut merge = |first: &[Value], later: &[Value]| {
        let one = |(&first, &later): (&Value, &Value)| {
            if first == later {
                return first;
            }
            if let Some(index) = pairs.iter().position(|&pair| pair == [first, later]) {
                return function.blocks[top].params[index];
            }
            pairs.push([first, later]);
            function.add_param(top, function.ty(first))
        };
        Vec::from_iter(first.iter().zip(later).map(one))
    };
    let stay = Edge::new(header, &merge(&first, &later));
    let leave = Edge::new(guard.leave.block, &merge(&guard.leave.args, &repeat.leave.args));
    let operands = merge(&guard.operands, &repeat.operands);

    let mut builder = Builder::at(function, top);
    let test = builder.compare(guard.condition, operands[0], operands[1]);
    builder.branch(test, stay, leave);
    for (side, Test { block, stay, .. }) in [guard, repeat].into_iter().enumerate() {
        let args = Vec::from_iter(pairs.iter().map(|pair| pair[side]));
        function.blocks[stay.block].terminator = Terminator::Jump(Edge::new(top, &args));
        function.blocks[block].terminator = Terminator::Jump(stay);
    }
}
