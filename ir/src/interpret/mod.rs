//! The reference interpreter: the definition of the IR, against which every later stage is judged.
//!
//! Functions are first flattened into steps on single lanes. Nothing is recursive, so each value, return address and
//! slot has one fixed place, and a work-item that waits at a barrier is just a position and a run of registers.

mod flatten;
mod group;
mod layout;
mod rank;
mod sandbox;

use std::sync::atomic::{Ordering, fence};

pub use sandbox::Sandbox;

use crate::{AtomicOp, BinaryOp, FunctionId, GlobalId, HostCall, Module, Op, Query, Scalar, Space, SubGroupOp, eval};
use group::Group;
use rank::Rank;

/// All that lies outside the IR: memory, the launch and the runtime.
pub trait Machine {
    fn read(&mut self, address: u64, bytes: &mut [u8]);
    fn write(&mut self, address: u64, bytes: &[u8]);
    /// Replaces an `I32` or `I64` in one atomic step, and returns the old value.
    fn update(&mut self, address: u64, ty: Scalar, change: impl Fn(u64) -> u64) -> u64;
    fn global_address(&self, global: GlobalId) -> u64;
    fn points_into(&self, address: u64, space: Space) -> bool;
    /// `work_item` counts through the group, with dimension 0 varying fastest.
    fn query(&self, query: Query, dimension: u8, work_item: usize) -> u64;
    fn host_call(&mut self, call: HostCall, args: &[u64]) -> u64;
}

/// What [`Op::MulAdd`] does on the host that is modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MulAdd {
    Fused,
    Separate,
}

/// An index into the registers, each of which holds one lane.
type Register = u32;
/// An index into the steps.
type Position = u32;

enum Step {
    Move {
        to: Register,
        from: Register,
    },
    /// Apart from `Lanewise` only because it is by far the commonest.
    Binary {
        op: BinaryOp,
        ty: Scalar,
        to: Register,
        args: [Register; 2],
    },
    Lanewise {
        op: Box<Op>,
        operand: Scalar,
        result: Scalar,
        to: Register,
        args: [Register; 3],
        count: u8,
    },
    SlotAddress {
        to: Register,
        offset: u64,
    },
    GlobalAddress {
        to: Register,
        global: GlobalId,
    },
    Load {
        to: Register,
        address: Register,
        bytes: u8,
    },
    Store {
        from: Register,
        address: Register,
        bytes: u8,
    },
    Copy {
        destination: Register,
        source: Register,
        bytes: u64,
    },
    Zero {
        destination: Register,
        bytes: u64,
    },
    Atomic {
        op: AtomicOp,
        ty: Scalar,
        to: Register,
        args: [Register; 2],
    },
    CompareExchange {
        ty: Scalar,
        to: Register,
        args: [Register; 3],
    },
    PointsInto {
        to: Register,
        address: Register,
        space: Space,
    },
    Fence,
    Barrier,
    /// Comes before a read through which the work-item may wait for another.
    Observe,
    Meet(Box<Meeting>),
    /// These two surround a call of a function that has meetings.
    Enter(Box<Rank>),
    Leave,
    Query {
        to: Register,
        query: Query,
        dimension: u8,
    },
    Host {
        call: HostCall,
        ty: Scalar,
        to: Register,
        args: [Register; 3],
    },
    Jump(Position),
    JumpUnless(Register, Position),
    Call {
        start: Position,
        link: Register,
    },
    Return {
        link: Register,
    },
    Finish,
}

/// A place at which a sub-group's lanes wait for each other.
struct Meeting {
    rank: Rank,
    exchange: Option<Exchange>,
}

struct Exchange {
    op: SubGroupOp,
    ty: Scalar,
    to: Register,
    args: [Register; 2],
}

/// After this many reads through which a work-item may wait for another, it gives way.
const PATIENCE: u32 = 256;

/// Why a work-item is not running.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    /// It can go on from this position when its turn comes.
    Ready(Position),
    Barrier(Position),
    Meeting(Position),
    Finished,
}

/// A function and all that it calls, ready to run on any number of threads.
pub struct Interpreter {
    steps: Vec<Step>,
    start: Position,
    /// The registers' first contents, which hold the constants.
    registers: Vec<u64>,
    /// This many registers, from the first, belong to functions that can wait for others. Zero if none can.
    waiting_registers: usize,
    has_meetings: bool,
    params: Vec<Register>,
    result: Vec<Register>,
    /// The size of one work-item's slots, which is a multiple of their alignment.
    frame_bytes: u64,
    frame_align: u64,
}

impl Interpreter {
    /// The module must be valid and linked, and have no `Activate` or `CallAddress`.
    pub fn new(module: &Module, function: FunctionId, mul_add: MulAdd) -> Self {
        flatten::flatten(module, function, mul_add)
    }

    /// The size of the region, of any alignment, that a group of this many work-items needs for its slots.
    pub fn private_bytes(&self, work_items: usize) -> u64 {
        let frames = if self.waiting_registers == 0 { 1 } else { work_items as u64 };
        self.frame_bytes.saturating_mul(frames).saturating_add(self.frame_align - 1)
    }

    /// Runs the function as a group of one. `args` and the result are lanes, those of a vector in a row.
    pub fn call(&self, machine: &mut impl Machine, args: &[u64], private: u64) -> Vec<u64> {
        let registers = self.run(machine, args, private, 1);
        self.result.iter().map(|&register| registers[register as usize]).collect()
    }

    /// Runs a work-group: each unfinished work-item in turn goes on to its next barrier or its return. One that may be
    /// waiting for another gives way now and then.
    pub fn run_group(&self, machine: &mut impl Machine, args: &[u64], private: u64, work_items: usize) {
        self.run(machine, args, private, work_items);
    }

    fn run(&self, machine: &mut impl Machine, args: &[u64], private: u64, work_items: usize) -> Vec<u64> {
        assert_eq!(args.len(), self.params.len(), "each lane of each parameter takes one argument");
        let mut registers = self.registers.clone();
        for (&param, &arg) in self.params.iter().zip(args) {
            registers[param as usize] = arg;
        }
        let private = private.next_multiple_of(self.frame_align);
        if self.waiting_registers > 0 {
            Group { interpreter: self, machine, registers: &mut registers, private, observations: 0 }.run(work_items);
            return registers;
        }
        for index in 0..work_items {
            let work_item =
                WorkItem { machine, registers: &mut registers, index, frame: private, observations: &mut 0 };
            work_item.resume(&self.steps, self.start, &mut Vec::new());
        }
        registers
    }
}

struct WorkItem<'a, M> {
    machine: &'a mut M,
    registers: &'a mut [u64],
    index: usize,
    /// The address of its slots.
    frame: u64,
    observations: &'a mut u32,
}

/// How many bytes of a copy are moved at a time.
const CHUNK: usize = 256;

fn chunks(bytes: u64) -> impl Iterator<Item = (u64, usize)> {
    (0..bytes).step_by(CHUNK).map(move |offset| (offset, (bytes - offset).min(CHUNK as u64) as usize))
}

impl<M: Machine> WorkItem<'_, M> {
    fn resume<'s>(self, steps: &'s [Step], mut position: Position, calls: &mut Vec<&'s Rank>) -> Stop {
        let Self { machine, registers, index, frame, observations } = self;
        loop {
            let step = &steps[position as usize];
            position += 1;
            let get = |register: Register| registers[register as usize];
            let (to, lane) = match *step {
                Step::Move { to, from } => (to, get(from)),
                Step::Binary { op, ty, to, args: [x, y] } => (to, eval::binary(op, ty, get(x), get(y))),
                Step::Lanewise { ref op, operand, result, to, args: [x, y, z], count } => {
                    (to, eval::lane(op, operand, result, &[get(x), get(y), get(z)][..count.into()]))
                }
                Step::SlotAddress { to, offset } => (to, frame + offset),
                Step::GlobalAddress { to, global } => (to, machine.global_address(global)),
                Step::Load { to, address, bytes } => {
                    let mut lane = [0; 8];
                    machine.read(get(address), &mut lane[..bytes.into()]);
                    (to, u64::from_le_bytes(lane))
                }
                Step::Atomic { op, ty, to, args: [address, x] } => {
                    let change = |old| op.update().map_or(get(x), |op| eval::binary(op, ty, old, get(x)));
                    (to, machine.update(get(address), ty, change))
                }
                Step::CompareExchange { ty, to, args: [address, expected, new] } => {
                    (to, machine.update(get(address), ty, |old| if old == get(expected) { get(new) } else { old }))
                }
                Step::Query { to, query, dimension } => (to, machine.query(query, dimension, index)),
                Step::Host { call, ty, to, args } => (to, machine.host_call(call, &args.map(get)) & ty.ones()),
                Step::Call { start, link } => (link, std::mem::replace(&mut position, start).into()),
                Step::PointsInto { to, address, space } => (to, machine.points_into(get(address), space).into()),
                Step::Barrier => return Stop::Barrier(position),
                Step::Observe => {
                    *observations = (*observations + 1) % PATIENCE;
                    if *observations == 0 {
                        return Stop::Ready(position);
                    }
                    continue;
                }
                Step::Meet(_) => return Stop::Meeting(position - 1),
                Step::Finish => return Stop::Finished,
                Step::Enter(ref call) => {
                    calls.push(call);
                    continue;
                }
                Step::Leave => {
                    calls.pop();
                    continue;
                }
                _ => {
                    position = perform(step, machine, get).unwrap_or(position);
                    continue;
                }
            };
            registers[to as usize] = lane;
        }
    }
}

/// Takes a step that sets no register, and returns its target if it jumps.
#[inline]
fn perform(step: &Step, machine: &mut impl Machine, get: impl Fn(Register) -> u64) -> Option<Position> {
    match *step {
        Step::Jump(target) => return Some(target),
        Step::JumpUnless(condition, target) => return (get(condition) == 0).then_some(target),
        Step::Return { link } => return Some(get(link) as Position),
        Step::Store { from, address, bytes } => machine.write(get(address), &get(from).to_le_bytes()[..bytes.into()]),
        Step::Copy { destination, source, bytes } => {
            let mut buffer = [0; CHUNK];
            for (offset, length) in chunks(bytes) {
                machine.read(get(source) + offset, &mut buffer[..length]);
                machine.write(get(destination) + offset, &buffer[..length]);
            }
        }
        Step::Zero { destination, bytes } => {
            chunks(bytes).for_each(|(offset, length)| machine.write(get(destination) + offset, &[0; CHUNK][..length]));
        }
        Step::Fence => fence(Ordering::SeqCst),
        _ => unreachable!("the step sets a register"),
    }
    None
}
