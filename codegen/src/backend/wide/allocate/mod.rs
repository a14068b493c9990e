//! Gives each virtual register a real one or a slot on the stack.
//!
//! One [`scan`] goes through the blocks in order. It assigns registers as it meets definitions, and when they run out it
//! gives up the value that is needed last (Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form
//! Programs"). [`entry`] chooses what is in registers where paths meet, and [`moves`] makes each jump agree with that.
//! The result has the form of regalloc2's, whose checker proves it in tests.

mod affinity;
mod entry;
mod instruction;
mod lives;
mod moves;
mod register_file;
mod scan;
mod slots;
#[cfg(test)]
mod tests;

use regalloc2::{Allocation, Edit, Inst, MachineEnv, Output, PReg, ProgPoint, VReg};

use super::program::Program;
use lives::Lives;
use scan::{Outcome, Scan};
use slots::Slots;

/// Where a value is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    Register(PReg),
    /// The slot that this value has on the stack.
    Stack(VReg),
}

#[derive(Clone, Copy)]
struct Move {
    from: Storage,
    to: Storage,
}

pub fn allocate(program: &Program, machine: &MachineEnv) -> Output {
    let lives = Lives::new(program);
    let outcome = Scan::new(program, machine, &lives).run();
    let mut slots = Slots::assign(program, &lives, &outcome);
    let Outcome { places, moves, jumps } = outcome;

    let allocs: Vec<Allocation> = places.into_iter().map(|place| slots.locate(place)).collect();
    let first_operand = |total: &mut u32, count: usize| Some(std::mem::replace(total, *total + count as u32));
    let inst_alloc_offsets = program.insts.iter().map(|inst| inst.operands.len()).scan(0, first_operand).collect();

    let before = |at: usize, (from, to)| (ProgPoint::before(Inst::new(at)), Edit::Move { from, to });
    let located = |(at, Move { from, to })| before(at, (slots.locate(from), slots.locate(to)));
    let mut edits = Vec::from_iter(moves.into_iter().map(located));
    for jump in jumps {
        edits.extend(moves::in_sequence(&jump, &mut slots).into_iter().map(|step| before(jump.at, step)));
    }
    edits.sort_by_key(|&(point, _)| point);
    Output { num_spillslots: slots.units(), edits, allocs, inst_alloc_offsets, ..Output::default() }
}
