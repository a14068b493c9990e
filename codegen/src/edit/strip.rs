//! Lets a counted loop take several trips at a time, in a loop that is put ahead of it. The original takes the rest.

use ferrocl_ir::{BinaryOp, Block, Builder, Condition, Edge, Function, Type, Value};

use super::clone::Cloner;
use super::loops::always_take;
use super::redirect;
use crate::analysis::induction::{Induction, Limit};

/// A loop that tests a counter against a bound before each trip, and that nothing else ends.
#[derive(Clone, Copy)]
pub struct Counted {
    pub preheader: Block,
    pub header: Block,
    pub limit: Limit,
    pub step: i64,
}

/// A new loop, of which only the test has been built.
pub struct Strip {
    pub header: Block,
    /// The values of the original header's parameters on the first of the trips.
    pub params: Vec<Value>,
    /// The empty block in which the trips are to be built. They end with a jump to `header`.
    pub body: Block,
    /// The block that hands `params` on to the loop that takes the rest.
    pub end: Block,
}

impl Counted {
    const LONGEST_STEP: i64 = 1 << 16;

    pub fn of(function: &Function, induction: Induction) -> Option<Self> {
        let limit = induction.sole_limit(function)?;
        let scalar = function.ty(limit.bound).scalar;
        let step = scalar.signed(function.as_constant(limit.counter.step)?);
        let is_plain =
            scalar.bits() >= 32 && !function.ty(limit.bound).is_vector() && (1..=Self::LONGEST_STEP).contains(&step);
        let preheader = induction.nest.preheader(induction.this);
        is_plain.then_some(Self { preheader, header: induction.header(), limit, step })
    }

    /// Adds a loop that goes on while `trips` more trips would, and while `is_allowed` holds. Later strips follow it.
    pub fn add_strip(&mut self, function: &mut Function, trips: u16, is_allowed: Value) -> Strip {
        let Limit { counter, condition, bound, .. } = self.limit;
        let [header, body, rest] = [(); 3].map(|()| function.add_block());
        let types = Vec::from_iter(function.blocks[self.header].params.iter().map(|&param| function.ty(param)));
        let params: Vec<Value> = types.into_iter().map(|ty| function.add_param(header, ty)).collect();

        // The last trip's counter is tested by lowering the bound, unless that wraps.
        let mut builder = Builder::at(function, self.preheader);
        let lowered = builder.binary_with(BinaryOp::Sub, bound, self.step * i64::from(trips - 1));
        let is_signed = matches!(condition, Condition::SLt | Condition::SLe);
        let is_lower = builder.compare(if is_signed { Condition::SLt } else { Condition::ULt }, lowered, bound);
        let may_enter = builder.binary(BinaryOp::And, is_lower, is_allowed);
        let first = builder.function.blocks[self.preheader].terminator.edges()[0].args.clone();
        let remainder = super::add_forwarder(builder.function, self.header);
        builder.branch(may_enter, Edge::new(header, &first), Edge::new(self.header, &first));
        redirect(builder.function, self.preheader, self.header, remainder);

        builder.switch_to(header);
        let stays = builder.compare(condition, params[counter.position], lowered);
        builder.branch(stays, body, rest);
        Builder::at(function, rest).jump(Edge::new(remainder, &params));
        self.preheader = remainder;
        Strip { header, params, body, end: rest }
    }

    /// Adds a loop whose body is so many copies of this one's. `original` is the function that `induction` describes.
    pub fn unroll(mut self, function: &mut Function, original: &Function, induction: Induction, trips: u16) {
        let always = function.constant(Type::BOOL, 1);
        let strip = self.add_strip(function, trips, always);
        Builder::at(function, strip.body).jump(Edge::new(self.header, &strip.params));
        let (mut from, mut target) = (strip.body, self.header);
        for _ in 0..trips {
            let mut cloner = Cloner::within(original);
            cloner.copy(function, &induction.nest.loops[induction.this].blocks);
            let header = cloner.block(self.header);
            redirect(function, from, target, header);
            always_take(function, header, induction.staying_side(original));
            (from, target) = (cloner.block(induction.nest.latch(induction.this)), header);
        }
        redirect(function, from, target, strip.header);
    }
}
