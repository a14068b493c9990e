//! Lets a very short scalar loop take four trips at a time, since counting and testing are much of its work.
//!
//! It needs narrowed addresses, and vectorising goes first. The copies' addresses then differ only in a constant.
//!
//! ```text
//! for (i = 0; i < n; i++)          for (i = 0; i < n - 3; i += 4) { counts[key[i]]++; … counts[key[i + 3]]++; }
//!     counts[key[i]]++;            for (; i < n; i++) counts[key[i]]++;
//! ```

use ferrocl_ir::{Function, Op, Terminator, Unroll};

use crate::analysis::homes;
use crate::analysis::induction::Induction;
use crate::edit::loops::canonicalise;
use crate::edit::strip::Counted;

const TRIPS: u16 = 4;
/// How many instructions a trip may have, apart from those that go into an address.
const LONGEST_TRIP: usize = 10;

pub fn run(function: &mut Function) -> bool {
    let nest = canonicalise(function);
    let homes = homes(function, &nest.flow);
    let innermost = nest.loops.keys().filter(|&this| nest.is_innermost(this));
    let short = innermost.map(|this| Induction { nest: &nest, homes: &homes, this }).filter(|&it| gains(function, it));
    let found = Vec::from_iter(short.filter_map(|induction| Some((induction, Counted::of(function, induction)?))));
    if found.is_empty() {
        return false;
    }
    let original = function.clone();
    found.into_iter().for_each(|(induction, counted)| counted.unroll(function, &original, induction, TRIPS));
    true
}

fn gains(function: &Function, induction: Induction) -> bool {
    let (header, body) = (&function.blocks[induction.header()], &induction.nest.loops[induction.this].blocks[1..]);
    // Such a trip waits for the one before, and its counting costs nothing meanwhile.
    let carries_floats = header.params.iter().any(|&param| function.ty(param).scalar.is_float());
    let is_straight = body.iter().all(|&block| matches!(function.blocks[block].terminator, Terminator::Jump(_)));
    if header.unroll == Unroll::Never || carries_floats || !is_straight {
        return false;
    }
    let mut work =
        induction.instructions(function).filter(|&it| !matches!(function.op(it), Op::PtrAdd | Op::Element { .. }));
    let is_plain =
        |op: &Op| op.is_lanewise() || matches!(op, Op::Load { volatile: false } | Op::Store { volatile: false });
    work.clone().count() <= LONGEST_TRIP && work.all(|it| is_plain(function.op(it)) && !function.ty(it).is_vector())
}
