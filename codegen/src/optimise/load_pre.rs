//! Spares a trip its first load where the trip before has just stored there, as a walk does with the top of its stack.
//!
//! This is partial redundancy elimination for one kind of load. It needs narrowed addresses. The load moves to the end of
//! each way into the loop's header, behind a copy of the loop's test. On a way that has stored the value, no load is left.
//!
//! ```text
//! while (top > 0) {                       if (top > 0) node = stack[top - 1];
//!     node = stack[--top];                while (top > 0) {
//!     if (…) stack[top++] = child;            if (…) node = stack[top - 1] = child;
//! }                                           else if (--top > 0) node = stack[top - 1];
//!                                         }
//! ```

use ferrocl_ir::{Args, BinaryOp, Block, Builder, Edge, Function, Op, Terminator, Value};
use rustc_hash::FxHashMap;

use super::promote;
use crate::analysis::loops::{Loop, Nest};
use crate::analysis::slots::accessed_type;
use crate::edit::loops::canonicalise;
use crate::edit::variables::Variable;
use crate::edit::{Rewrite, rewrite};

/// The most instructions that each way gets a copy of.
const LONGEST_START: usize = 16;
/// How far from the end of a way its store is looked for.
const LAST_INSTRUCTIONS: usize = 16;
const MAX_WAYS: usize = 8;
/// How many operations of an address are taken apart.
const REACH: u32 = 8;

pub fn run(function: &mut Function) -> bool {
    let nest = canonicalise(function);
    let starts = Vec::from_iter(nest.loops.keys().filter_map(|this| Start::of(function, &nest, this)));
    if starts.is_empty() {
        return false;
    }
    let mut variables = FxHashMap::default();
    for start in starts {
        let variable = Variable::new(function, function.ty(start.load));
        start.ways.iter().for_each(|way| start.load_on(function, way, variable));
        variables.insert(start.load, variable);
    }
    rewrite(function, |builder, load| {
        variables.get(&load).map_or(Rewrite::Keep, |variable| Rewrite::Replace(variable.read(builder)))
    });
    promote::run(function);
    true
}

/// What each trip does up to its first load.
struct Start {
    /// They are pure.
    instructions: Vec<Value>,
    /// The header's condition, and the outcome that leads to the load.
    test: Option<(Value, bool)>,
    load: Value,
    ways: Vec<Way>,
}

impl Start {
    fn of(function: &Function, nest: &Nest, this: Loop) -> Option<Self> {
        let header = nest.loops[this].header;
        let (at_top, mut in_body, mut test) = (&function.blocks[header].instructions, &[][..], None);
        if let Terminator::Branch(condition, edges) = &function.blocks[header].terminator
            && let [body] = Vec::from_iter(edges.iter().filter(|edge| nest.contains(this, edge.block)))[..]
            && body.args.is_empty()
            && nest.flow.predecessors(body.block) == [header]
            && at_top.iter().all(|&it| function.op(it).is_pure())
        {
            in_body = &function.blocks[body.block].instructions;
            test = Some((*condition, body.block == edges[0].block));
        }
        let mut instructions = Vec::from_iter(at_top.iter().chain(in_body).copied().take(LONGEST_START));
        let position = instructions.iter().position(|&it| !function.op(it).is_pure())?;
        let load = instructions.drain(position..).next()?;
        (*function.op(load) == Op::Load { volatile: false }).then_some(())?;
        let ways = Way::all_into(function, nest, this)?;
        let pays = ways.iter().any(|way| way.has_stored_for(function, load));
        pays.then_some(Self { instructions, test, load, ways })
    }

    fn load_on(&self, function: &mut Function, way: &Way, variable: Variable) {
        let mut copies = way.passed.clone();
        let copy = |builder: &mut Builder, copies: &FxHashMap<Value, Value>, instruction: Value| {
            let data = builder.function.values[instruction].clone();
            let args: Args = data.args.iter().map(|arg| *copies.get(arg).unwrap_or(arg)).collect();
            builder.span = data.span;
            builder.emit(data.op, &args, data.ty)
        };
        let [testing, loading] = [(); 2].map(|()| function.add_block());
        let onward = std::mem::replace(&mut function.blocks[way.from].terminator.edges_mut()[way.side], testing.into());
        let builder = &mut Builder::at(function, testing);
        for &instruction in &self.instructions {
            copies.insert(instruction, copy(builder, &copies, instruction));
        }
        match self.test.map(|(test, outcome)| (*copies.get(&test).unwrap_or(&test), outcome)) {
            Some((test, true)) => builder.branch(test, loading, onward.clone()),
            Some((test, false)) => builder.branch(test, onward.clone(), loading),
            None => builder.jump(loading),
        }
        builder.switch_to(loading);
        let loaded = copy(builder, &copies, self.load);
        variable.write(builder, loaded);
        builder.jump(onward);
    }
}

/// An edge to a loop's header, or to its latch if that is empty.
struct Way {
    from: Block,
    side: usize,
    /// What the header's parameters are after it.
    passed: FxHashMap<Value, Value>,
}

impl Way {
    fn all_into(function: &Function, nest: &Nest, this: Loop) -> Option<Vec<Self>> {
        let passed = |edge: &Edge| {
            let params = function.blocks[edge.block].params.iter().copied();
            FxHashMap::from_iter(params.zip(edge.args.iter().copied()))
        };
        let direct = |from: Block| Self { from, side: 0, passed: passed(&function.blocks[from].terminator.edges()[0]) };
        let (entry, latch) = (direct(nest.preheader(this)), direct(nest.latch(this)));
        if !function.blocks[latch.from].instructions.is_empty() || latch.from == nest.loops[this].header {
            return Some(vec![entry, latch]);
        }
        let mut sources = nest.flow.predecessors(latch.from).to_vec();
        (sources.len() < MAX_WAYS).then_some(())?;
        sources.sort_unstable();
        sources.dedup();
        let mut ways = vec![entry];
        for from in sources {
            let edges = function.blocks[from].terminator.edges().iter().enumerate();
            for (side, edge) in edges.filter(|(_, edge)| edge.block == latch.from) {
                let joined = passed(edge);
                let passed = latch.passed.iter().map(|(&param, arg)| (param, *joined.get(arg).unwrap_or(arg)));
                ways.push(Self { from, side, passed: passed.collect() });
            }
        }
        Some(ways)
    }

    /// Whether one of its block's stores goes where the next trip's load would.
    fn has_stored_for(&self, function: &Function, load: Value) -> bool {
        let wanted = Address::of(function, load, Some(&self.passed));
        let stores = function.blocks[self.from].instructions.iter().rev().take(LAST_INSTRUCTIONS);
        stores.filter(|&&it| function.op(it).has_effect()).any(|&store| {
            accessed_type(function, store) == accessed_type(function, load)
                && Address::of(function, store, None) == wanted
        })
    }
}

/// A sum of multiples of values, and a constant. It ignores wrapping, since only speed depends on it.
#[derive(Default, PartialEq)]
struct Address {
    terms: Vec<(Value, i64)>,
    constant: i64,
}

impl Address {
    fn of(function: &Function, access: Value, passed: Option<&FxHashMap<Value, Value>>) -> Self {
        let mut address = Self::default();
        address.add(function, function.args(access)[0], 1, passed, REACH);
        address.terms.sort_unstable();
        address
    }

    fn add(
        &mut self,
        function: &Function,
        value: Value,
        by: i64,
        passed: Option<&FxHashMap<Value, Value>>,
        reach: u32,
    ) {
        if let Some(&arg) = passed.and_then(|passed| passed.get(&value)) {
            return self.add(function, arg, by, None, REACH);
        }
        let args = function.args(value);
        let factors = match (function.op(value), args.get(1).and_then(|&arg| function.as_constant(arg))) {
            (&Op::Const(bits), _) => {
                self.constant = self.constant.wrapping_add(by.wrapping_mul(function.ty(value).scalar.signed(bits)));
                return;
            }
            _ if reach == 0 => return self.terms.push((value, by)),
            (Op::PtrAdd | Op::Binary(BinaryOp::Add), _) => &[1, 1][..],
            (&Op::Element { scale }, _) => &[1, scale.into()],
            (Op::Binary(BinaryOp::Mul), Some(factor)) => &[factor as i64],
            (Op::Binary(BinaryOp::Shl), Some(count @ 0..32)) => &[1 << count],
            _ => return self.terms.push((value, by)),
        };
        for (&arg, factor) in args.iter().zip(factors) {
            self.add(function, arg, by.wrapping_mul(*factor), passed, reach - 1);
        }
    }
}
