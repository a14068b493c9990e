//! Passes that make a function faster, each in a file of its own. None changes a result's bits.

mod addresses;
mod copies;
mod correlate;
mod count_trips;
pub mod dead;
mod divide;
mod fold;
pub mod if_convert;
mod indvars;
mod known_memory;
mod licm;
mod load_pre;
pub mod promote;
mod promote_memory;
mod reassociate;
mod recurrences;
pub mod reducible;
mod runner;
mod scalarise;
mod schedule;
mod short_circuit;
mod silent_stores;
mod simplify;
pub mod simplify_cfg;
mod sink;
mod spaces;
pub mod specialise;
mod strength_reduce;
#[cfg(test)]
mod tests;
mod unroll;
mod unroll_partly;
mod unrotate;

use ferrocl_ir::Function;
pub use runner::{Effort, Facts, Observer, Pass, Runner};

use crate::error::Error;

pub const ADDRESSES: Pass = Pass::new("addresses", Effort::Light, addresses::run);
pub const BRANCHLESS: Pass = Pass::new("branchless", Effort::Hot, |function, _| if_convert::with_accesses(function));
pub const COPIES: Pass = Pass::new("copies", Effort::Quick, |function, _| copies::run(function));
pub const CORRELATE: Pass = Pass::new("correlate", Effort::Hot, |function, _| correlate::run(function));
pub const COUNT_TRIPS: Pass = Pass::new("count_trips", Effort::Reordering, |function, _| count_trips::run(function));
pub const DEAD: Pass = Pass::new("dead", Effort::Quick, |function, _| dead::run(function)).needing_no_cleanup();
pub const DIVIDE: Pass = Pass::new("divide", Effort::Hot, divide::run);
pub const FORWARD: Pass = Pass::new("forward", Effort::Light, simplify::across_buffers).needing_no_cleanup();
pub const IF_CONVERT: Pass = Pass::new("if_convert", Effort::Hot, |function, _| if_convert::run(function));
pub const INDVARS: Pass = Pass::new("indvars", Effort::Reordering, |function, _| indvars::run(function));
pub const LICM: Pass = Pass::new("licm", Effort::Hot, licm::run);
pub const LOAD_PRE: Pass = Pass::new("load_pre", Effort::Reordering, |function, _| load_pre::run(function));
pub const PROMOTE: Pass = Pass::new("promote", Effort::Quick, |function, _| promote::run(function));
pub const PROMOTE_MEMORY: Pass = Pass::new("promote_memory", Effort::Hot, promote_memory::run);
pub const REASSOCIATE: Pass =
    Pass::new("reassociate", Effort::Hot, |function, _| reassociate::run(function)).needing_no_cleanup();
pub const RECURRENCES: Pass = Pass::new("recurrences", Effort::Reordering, recurrences::run);
pub const REDUCIBLE: Pass = Pass::new("reducible", Effort::Quick, |function, _| reducible::run(function));
pub const SCALARISE: Pass = Pass::new("scalarise", Effort::Quick, |function, _| scalarise::run(function));
pub const SCHEDULE: Pass = Pass::new("schedule", Effort::Hot, schedule::run).needing_no_cleanup();
pub const SHORT_CIRCUIT: Pass =
    Pass::new("short_circuit", Effort::Hot, |function, _| short_circuit::run(function)).needing_no_cleanup();
pub const SILENT_STORES: Pass = Pass::new("silent_stores", Effort::Reordering, silent_stores::run).needing_no_cleanup();
pub const SIMPLIFY: Pass = Pass::new("simplify", Effort::Quick, simplify::run).needing_no_cleanup();
pub const SINK: Pass = Pass::new("sink", Effort::Hot, |function, _| sink::run(function)).needing_no_cleanup();
pub const SPACES: Pass = Pass::new("spaces", Effort::Quick, |function, _| spaces::run(function));
pub const STRENGTH_REDUCE: Pass = Pass::new("strength_reduce", Effort::Hot, strength_reduce::run);
pub const UNROLL: Pass = Pass::new("unroll", Effort::Hot, |function, _| unroll::run(function, usize::MAX));
pub const UNROLL_SHORT: Pass = Pass::new("unroll", Effort::Light, |function, _| unroll::run(function, unroll::SHORT));
pub const UNROLL_PARTLY: Pass =
    Pass::new("unroll_partly", Effort::Reordering, |function, _| unroll_partly::run(function));
pub const UNROTATE: Pass = Pass::new("unrotate", Effort::Reordering, |function, _| unrotate::run(function));

#[cfg(test)]
pub const ALL: [Pass; 25] = [
    ADDRESSES,
    COPIES,
    CORRELATE,
    COUNT_TRIPS,
    DEAD,
    DIVIDE,
    FORWARD,
    IF_CONVERT,
    INDVARS,
    LICM,
    PROMOTE,
    PROMOTE_MEMORY,
    REASSOCIATE,
    RECURRENCES,
    REDUCIBLE,
    SCALARISE,
    SCHEDULE,
    SHORT_CIRCUIT,
    SILENT_STORES,
    SIMPLIFY,
    SINK,
    SPACES,
    STRENGTH_REDUCE,
    UNROLL,
    UNROTATE,
];

/// Turns variables into values, which pays for itself even in code that runs once.
pub fn basic(function: &mut Function, passes: Runner) -> Result<(), Error> {
    if !passes.run(function, &[PROMOTE])? {
        passes.run(function, &[SIMPLIFY])?;
    }
    // Pointers that were themselves in variables only now show which spaces and slots they point to.
    while passes.run(function, &[SPACES, PROMOTE])? || passes.run(function, &[COPIES])? {}
    Ok(())
}

/// All that is done to each function before it is inlined.
pub fn thorough(function: &mut Function, passes: Runner) -> Result<(), Error> {
    const LOOP_LEVELS: usize = 6;
    basic(function, passes)?;
    passes.run(function, &[INDVARS])?;
    let (unroll, levels) = if passes.effort == Effort::Light { (UNROLL_SHORT, 1) } else { (UNROLL, LOOP_LEVELS) };
    for _ in 0..levels {
        if !passes.run(function, &[unroll])? {
            break;
        }
        while passes.run(function, &[SPACES, PROMOTE])? {}
    }
    passes.run(function, &[IF_CONVERT])?;
    Ok(())
}
