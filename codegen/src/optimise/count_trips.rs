//! Gives a loop whose trips can be counted ahead a counter that goes up from zero, and that it tests before each trip.
//!
//! The passes that take several trips at a time know only that form. The old counters stay as far as the body uses them.
//!
//! ```text
//! for (i = n - 1; i >= 0; i--)       for (i = n - 1, k = 0; k < max(n, 0); i--, k++)
//! for (e = p + n; p != e; p++)       for (k = 0; k < n; p++, k++)
//! do … while (++i < n);              for (k = 0; k < max(n - i, 1); i++, k++)
//! ```

use ferrocl_ir::{BinaryOp, Block, Builder, Condition, Function, Scalar, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::induction::Induction;
use crate::analysis::{definitions, homes, uses};
use crate::edit::loops::{add_count, always_take, canonicalise, count_from_zero};
use crate::edit::strip::Counted;
use crate::edit::trip_count::TripCount;
use crate::edit::variables::replace_in_block;

pub fn run(function: &mut Function) -> bool {
    let nest = canonicalise(function);
    if nest.loops.is_empty() {
        return false;
    }
    let homes = homes(function, &nest.flow);
    let outliving = |function: &Function, user: Block| {
        Vec::from_iter(uses(function, user).filter(|&value| nest.left(homes[value], user).next().is_some()))
    };
    let used_later = FxHashSet::from_iter(nest.flow.order.iter().flat_map(|&block| outliving(function, block)));
    let found = |this| Countable::of(function, Induction { nest: &nest, homes: &homes, this }, &used_later);
    let loops = Vec::from_iter(nest.loops.keys().filter_map(found));
    let counts = Vec::from_iter(loops.iter().map(|found| found.emit_count(function)));

    let results = loops.iter().filter_map(|found| found.last_test.as_ref()).flat_map(|test| test.results.clone());
    let results = FxHashMap::from_iter(results);
    for &block in nest.flow.order.iter().filter(|_| !results.is_empty()) {
        let replacements = outliving(function, block).into_iter().filter_map(|old| Some((old, *results.get(&old)?)));
        replace_in_block(function, block, &replacements.collect());
    }
    for (Countable { induction, last_test, .. }, count) in loops.iter().zip(counts) {
        match last_test {
            Some(test) => test.replace(function, *induction, count),
            None => count_from_zero(function, &nest, induction.this, Condition::ULt, count),
        }
    }
    !loops.is_empty()
}

struct Countable<'a> {
    induction: Induction<'a>,
    trips: TripCount,
    /// Present unless the test is to stay in the header.
    last_test: Option<LastTest>,
}

impl<'a> Countable<'a> {
    fn of(function: &Function, induction: Induction<'a>, used_later: &FxHashSet<Value>) -> Option<Self> {
        let &[(block, test, leaves_if)] = &induction.exit_tests(function)[..] else { return None };
        if induction.nest.exits(function, induction.this).count() > 1 || Counted::of(function, induction).is_some() {
            return None;
        }
        let trips = TripCount::of(function, induction, test, leaves_if).filter(|_| !induction.has_barrier(function))?;
        let last_test = LastTest::of(function, induction, block, usize::from(!leaves_if), used_later);
        (last_test.is_some() || block == induction.header()).then_some(Self { induction, trips, last_test })
    }

    fn emit_count(&self, function: &mut Function) -> Value {
        let builder = &mut Builder::at(function, self.induction.nest.preheader(self.induction.this));
        let repeats = self.trips.emit(builder, self.induction);
        if self.last_test.is_none() {
            return repeats;
        }
        // An `int` may go all the way around.
        let repeats = builder.resize(repeats, Scalar::I64, false);
        builder.binary_with(BinaryOp::Add, repeats, 1)
    }
}

/// A test that ends each trip, in a loop that leaves nothing behind but what it would hand to its next trip.
struct LastTest {
    block: Block,
    /// Which of the block's edges leaves.
    exit: usize,
    /// For what a trip hands on, the header's parameter that takes it.
    results: FxHashMap<Value, Value>,
}

impl LastTest {
    fn of(
        function: &Function,
        induction: Induction,
        block: Block,
        exit: usize,
        used_later: &FxHashSet<Value>,
    ) -> Option<Self> {
        let Induction { nest, this, .. } = induction;
        let (latch, edges) = (nest.latch(this), function.blocks[block].terminator.edges());
        if !nest.is_innermost(this) || edges[1 - exit].block != latch || definitions(function, latch).next().is_some() {
            return None;
        }
        let handed_on = function.blocks[latch].terminator.edges()[0].args.iter().copied();
        let results = handed_on.zip(function.blocks[induction.header()].params.iter().copied());
        let results = FxHashMap::from_iter(results.filter(|&(value, _)| !induction.is_invariant(value)));
        let defined = nest.loops[this].blocks.iter().flat_map(|&block| definitions(function, block));
        let mut left_behind = defined.filter(|it| used_later.contains(it) || edges[exit].args.contains(it));
        left_behind.all(|value| results.contains_key(&value)).then_some(Self { block, exit, results })
    }

    /// Puts a test of the count at the top in its place.
    fn replace(&self, function: &mut Function, induction: Induction, trips: Value) {
        let (header, body) = (induction.header(), function.add_block());
        let mut leave = function.blocks[self.block].terminator.edges()[self.exit].clone();
        leave.args.iter_mut().for_each(|arg| *arg = *self.results.get(arg).unwrap_or(arg));
        always_take(function, self.block, 1 - self.exit);
        function.blocks[body].instructions = std::mem::take(&mut function.blocks[header].instructions);
        function.blocks[body].terminator = std::mem::take(&mut function.blocks[header].terminator);
        let stays = add_count(function, induction.nest, induction.this, Condition::ULt, trips);
        Builder::at(function, header).branch(stays, body, leave);
    }
}
