//! Lets a scalar loop look ahead in vectors, and skip the [`IdleTrip`]s that come next.
//!
//! The loop itself still takes every trip that does something or that ends it. Looking ahead reads what the loop might
//! never have read, so it stays on the pages that the last trip has touched. Where it gains little, it is done seldom.
//!
//! ```text
//! for (i = 0; i < n; i++)          for (i = 0; i < n; i++) {
//!     if (x[i] < least)                if (x[i] < least) least = x[best = i];
//!         least = x[best = i];         if (--wait == 0) i += how many of the next x are not below least;
//!                                  }
//! ```

use ferrocl_ir::{BinaryOp, Block, Builder, Condition, Edge, Function, Op, Type, UnaryOp, Unroll, Value};

use super::idle_trip::{IdleTest, IdleTrip, Stream};
use super::independent::trips_per_register;
use super::{Sources, advance};
use crate::abi::Form;
use crate::analysis::homes;
use crate::analysis::induction::Induction;
use crate::analysis::loops::has_loops;
use crate::edit::clone::splice;
use crate::edit::loops::canonicalise;
use crate::edit::{add_forwarder, redirect};
use crate::error::Error;
use crate::optimise::{Runner, SIMPLIFY};
use crate::target::Registers;

/// No system has smaller pages.
const PAGE_BYTES: i64 = 4096;
/// How many trips a loop takes before it first looks ahead, since many searches are over by then.
const FIRST_WAIT: i64 = 4;
/// How many it takes after a look that skipped fewer than `WORTH_SKIPPING`.
const LONG_WAIT: i64 = 32;
const WORTH_SKIPPING: i64 = 4;

pub fn run(function: &mut Function, registers: Registers, passes: Runner) -> Result<(), Error> {
    if registers.lanes() == 1 || !has_loops(function) {
        return Ok(());
    }
    let nest = canonicalise(function);
    let (homes, mut skippers) = (homes(function, &nest.flow), Vec::new());
    for this in nest.loops.keys() {
        let Some(idle) = IdleTrip::of(function, Induction { nest: &nest, homes: &homes, this }) else { continue };
        skippers.push(Skipper::new(function, idle, registers, passes.with_pointees(None))?);
    }
    passes.step("skip_idle_trips", function, |function| skippers.iter().for_each(|skipper| skipper.add_to(function)))
}

struct Skipper<'a> {
    idle: IdleTrip<'a>,
    /// Takes `inputs` and the first trip's parameters, and says which of `width` trips are idle.
    test: Function,
    inputs: Vec<Value>,
    width: i64,
}

impl<'a> Skipper<'a> {
    fn new(function: &Function, idle: IdleTrip<'a>, registers: Registers, passes: Runner) -> Result<Self, Error> {
        // Counters are `int`s, so wider elements would not spare a register.
        let narrowest = idle.streams.iter().map(|stream| stream.bytes).fold(Type::I32.bytes(), u32::min);
        let width = trips_per_register(narrowest, registers);
        let IdleTest { function: mut test, shapes, inputs } = idle.outline(function);
        let sources = Sources::of_lanes(shapes, width, passes.facts.bounds);
        passes.run(&mut test, &[SIMPLIFY])?;
        super::run(&mut test, &sources, None, Form::Lanes, registers, passes)?;
        Ok(Self { idle, test, inputs, width: width.into() })
    }

    /// The header gains a count of the trips until the next look, after which the loop is entered anew.
    fn add_to(&self, function: &mut Function) {
        let Induction { nest, this, .. } = self.idle.induction;
        let (header, preheader, latch) = (self.idle.induction.header(), nest.preheader(this), nest.latch(this));
        let (wait, first_wait) =
            (function.add_param(header, Type::I32), function.constant(Type::I32, FIRST_WAIT as u64));
        function.blocks[preheader].terminator.edges_mut()[0].args.push(first_wait);
        function.blocks[header].unroll = Unroll::Never;
        let resume = add_forwarder(function, header);
        redirect(function, preheader, header, resume);

        let next = function.blocks[latch].terminator.edges()[0].args.to_vec();
        let builder = &mut Builder::at(function, latch);
        let (look, left) = (builder.add_block(), builder.binary_with(BinaryOp::Add, wait, -1));
        let is_due = builder.compare_with(Condition::Eq, left, 0);
        builder.branch(is_due, look, Edge::new(header, &[&next[..], &[left]].concat()));
        builder.switch_to(look);
        self.look_ahead(builder, &next, resume);
    }

    /// Builds the loop that skips `width` trips at a time, from the one with these parameters.
    fn look_ahead(&self, builder: &mut Builder, next: &[Value], resume: Block) {
        let (streams, steps) = (&self.idle.streams, &self.idle.steps);
        let [top, on_page, found] = [(); 3].map(|()| builder.add_block());
        let last_read = Vec::from_iter(streams.iter().map(|stream| builder.bitcast(stream.pointer, Type::I64)));
        let long_wait = builder.int(Type::I32, LONG_WAIT);
        builder.jump(Edge::new(top, &[next, &[long_wait], &last_read].concat()));

        let carried = Vec::from_iter(next.iter().map(|&value| builder.function.add_param(top, builder.ty(value))));
        let wait = builder.function.add_param(top, Type::I32);
        let last_read = Vec::from_iter(streams.iter().map(|_| builder.function.add_param(top, Type::I64)));
        builder.switch_to(top);
        let is_safe = self.stays_on_its_pages(builder, &last_read);
        let past_the_page = builder.int(Type::I32, self.width);
        builder.branch(is_safe, on_page, Edge::new(resume, &[&carried[..], &[past_the_page]].concat()));

        builder.switch_to(on_page);
        let is_idle =
            splice(builder, &self.test, &[&self.inputs[..], &carried].concat()).expect("the test has a result");
        let is_busy = builder.not(is_idle);
        let busy = builder.emit(Op::MaskBits, &[is_busy], Type::I64);
        let (are_all_idle, at_once) = (builder.compare_with(Condition::Eq, busy, 0), builder.int(Type::I32, 1));
        let moving = carried.iter().zip(steps.iter().copied()).chain([(&at_once, 0)]);
        let moving = moving.chain(last_read.iter().zip(streams.iter().map(|stream| stream.step)));
        let further =
            Vec::from_iter(moving.map(|(&value, step)| advance(builder, value, step.wrapping_mul(self.width))));
        builder.branch(are_all_idle, Edge::new(top, &further), found);

        builder.switch_to(found);
        let skipped = builder.unary(UnaryOp::Ctz, busy);
        let mut args =
            Vec::from_iter(carried.iter().zip(steps).map(|(&value, &step)| after_trips(builder, value, step, skipped)));
        let gained_little = builder.compare_with(Condition::ULt, skipped, WORTH_SKIPPING);
        args.push(builder.select(gained_little, wait, at_once));
        builder.jump(Edge::new(resume, &args));
    }

    /// Whether the next `width` elements of each stream share a page with the one at this address.
    fn stays_on_its_pages(&self, builder: &mut Builder, last_read: &[Value]) -> Value {
        let mut is_safe = builder.constant(Type::BOOL, 1);
        for (&Stream { step, bytes, .. }, &address) in self.idle.streams.iter().zip(last_read) {
            let travel = step * self.width;
            let lowest = advance(builder, address, travel.min(0));
            let on_page = builder.binary_with(BinaryOp::And, lowest, PAGE_BYTES - 1);
            let fits = builder.compare_with(Condition::SLe, on_page, PAGE_BYTES - travel.abs() - i64::from(bytes));
            is_safe = builder.binary(BinaryOp::And, is_safe, fits);
        }
        is_safe
    }
}

fn after_trips(builder: &mut Builder, counter: Value, step: i64, trips: Value) -> Value {
    if step == 0 {
        return counter;
    }
    let (gain, scalar) = (builder.binary_with(BinaryOp::Mul, trips, step), builder.ty(counter).scalar);
    if scalar.is_pointer() {
        return builder.ptr_add(counter, gain);
    }
    let gain = builder.resize(gain, scalar, false);
    builder.binary(BinaryOp::Add, counter, gain)
}
