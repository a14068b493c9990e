//! Lets two trips of an outer loop run their inner loops together, where each trip of those waits for the one before.
//!
//! This is unroll-and-jam for inner loops of unequal lengths, such as the rows of a sparse matrix, which lanes would have
//! to gather. Each sum keeps its order, and the processor works on one while the other waits.
//!
//! ```text
//! for (k = start; k < end; k++)    for (; k < end && l < next_end; k++, l++) { s += a[k] * x[c[k]]; t += a[l] * x[c[l]]; }
//!     s += a[k] * x[c[k]];         for (; k < end; k++) s += a[k] * x[c[k]];
//!                                  for (; l < next_end; l++) t += a[l] * x[c[l]];
//! ```

use ferrocl_ir::{BinaryOp, Block, Builder, Condition, Edge, Function, Terminator, Value};

use super::independent::Trip;
use super::{Shape, advance, latency};
use crate::analysis::homes;
use crate::analysis::induction::Induction;
use crate::edit::clone::Cloner;
use crate::edit::loops::canonicalise;
use crate::edit::strip::Counted;

pub const TRIPS: u16 = 2;
/// The processor overlaps shorter inner loops by itself, and one more loop would be one more misprediction.
const LEAST_INNER_TRIPS: i64 = 24;

/// A function like that of one trip, which takes the next one too.
pub fn pair(trip: &Trip) -> Option<Function> {
    let mut source = trip.function.clone();
    let nest = canonicalise(&mut source);
    let homes = homes(&source, &nest.flow);
    let [this] = Vec::from_iter(nest.loops.keys())[..] else { return None };
    let induction = Induction { nest: &nest, homes: &homes, this };
    let counted = Counted::of(&source, induction)?;
    let end = *nest.flow.order.iter().find(|&&it| matches!(source.blocks[it].terminator, Terminator::Return(_)))?;
    let waits = latency::of_trip(&source, induction) > induction.instructions(&source).count() as f64;
    let only_reads = induction.instructions(&source).all(|it| !source.op(it).has_effect());
    (waits && only_reads && nest.dominators.dominates(counted.header, end) && source.slots.is_empty()).then_some(())?;

    let mut function = Function::declare("trips", source.params.clone(), source.result);
    let builder = &mut Builder::define(&mut function);
    let arguments = builder.function.blocks[Function::ENTRY].params.clone();
    let step = |(&argument, shape): (&Value, &Shape)| advance(builder, argument, shape.stride().unwrap_or(0));
    let next_arguments = Vec::from_iter(arguments.iter().zip(&trip.shapes).map(step));
    let [one, other] = [(); 2].map(|()| TripCode::new(&mut function, &source, induction, counted, end));
    let [starts, other_starts] =
        [&one, &other].map(|it| function.blocks[it.preheader].terminator.edges()[0].args.clone());
    Builder::at(&mut function, Function::ENTRY).jump(Edge::new(one.entry, &arguments));
    Builder::at(&mut function, one.preheader).jump(Edge::new(other.entry, &next_arguments));

    let starts = [&starts[..], &other_starts].concat();
    let [together, apart] = [(); 2].map(|()| function.add_block());
    let [carried, left] = [together, apart]
        .map(|block| Vec::from_iter(starts.iter().map(|&it| function.add_param(block, function.ty(it)))));
    let half = starts.len() / 2;
    Builder::at(&mut function, apart).jump(Edge::new(one.blocks[0], &left[..half]));
    Builder::at(&mut function, one.end).jump(Edge::new(other.blocks[0], &left[half..]));
    join(&mut function, [&one, &other], induction.staying_side(&source), together, Edge::new(apart, &carried));

    let builder = &mut Builder::at(&mut function, other.preheader);
    let [is_long, other_is_long] = [(&one, 0), (&other, half)].map(|(copy, first)| {
        let length = builder.binary(BinaryOp::Sub, copy.bound, starts[first + counted.limit.counter.position]);
        let least = builder.int(builder.ty(length), LEAST_INNER_TRIPS * counted.step);
        builder.compare(Condition::SLe, least, length)
    });
    let are_long = builder.binary(BinaryOp::And, is_long, other_is_long);
    builder.branch(are_long, Edge::new(together, &starts), Edge::new(apart, &starts));
    Some(function)
}

/// One trip's code.
struct TripCode {
    entry: Block,
    preheader: Block,
    /// The inner loop's, from its header on.
    blocks: Vec<Block>,
    latch: Block,
    bound: Value,
    end: Block,
}

impl TripCode {
    fn new(target: &mut Function, source: &Function, induction: Induction, counted: Counted, end: Block) -> Self {
        let Induction { nest, this, .. } = induction;
        let mut cloner = Cloner::across(source);
        cloner.copy(target, &nest.flow.order);
        let [entry, preheader, latch, end] =
            [Function::ENTRY, counted.preheader, nest.latch(this), end].map(|block| cloner.block(block));
        let blocks = nest.loops[this].blocks.iter().map(|&block| cloner.block(block)).collect();
        Self { entry, preheader, blocks, latch, bound: cloner.value(target, counted.limit.bound), end }
    }
}

/// Makes `header` that of a loop which tests both inner loops, and then takes a trip of each. It has the parameters of both.
fn join(function: &mut Function, copies: [&TripCode; 2], staying_side: usize, header: Block, exit: Edge) {
    let original = function.clone();
    let [(test, latch), (other_test, other_latch)] = copies.map(|copy| {
        let mut cloner = Cloner::within(&original);
        cloner.copy(function, &copy.blocks);
        (cloner.block(copy.blocks[0]), cloner.block(copy.latch))
    });
    let params = function.blocks[header].params.clone();
    let (carried, other_carried) = params.split_at(params.len() / 2);
    Builder::at(function, header).jump(Edge::new(test, carried));
    let next = [latch, other_latch].map(|it| function.blocks[it].terminator.edges()[0].args.to_vec()).concat();
    Builder::at(function, other_latch).jump(Edge::new(header, &next));

    let mut onward = Edge::new(other_test, other_carried);
    for test in [test, other_test] {
        let edges = function.blocks[test].terminator.edges_mut();
        edges[1 - staying_side] = exit.clone();
        onward = std::mem::replace(&mut edges[staying_side], onward);
    }
    Builder::at(function, latch).jump(onward);
}
