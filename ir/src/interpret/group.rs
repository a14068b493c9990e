//! Runs work-items that wait for each other: a group's at its barriers, and a sub-group's wherever they act together.

use super::rank::Rank;
use super::{Interpreter, Machine, Position, Step, Stop, WorkItem};
use crate::Query;

struct Lane<'a> {
    index: usize,
    registers: Vec<u64>,
    /// The places of the calls that it is in, if those have places to wait at.
    calls: Vec<&'a Rank>,
    stop: Stop,
}

impl Lane<'_> {
    fn is_ready(&self) -> bool {
        matches!(self.stop, Stop::Ready(_))
    }

    fn meeting(&self) -> Option<Position> {
        if let Stop::Meeting(position) = self.stop { Some(position) } else { None }
    }
}

pub(super) struct Group<'a, M> {
    pub interpreter: &'a Interpreter,
    pub machine: &'a mut M,
    /// Those that are not a lane's own serve each lane in turn.
    pub registers: &'a mut [u64],
    pub private: u64,
    /// Since a work-item last gave way.
    pub observations: u32,
}

impl<'a, M: Machine> Group<'a, M> {
    pub fn run(&mut self, work_items: usize) {
        let &Interpreter { start, waiting_registers, has_meetings, .. } = self.interpreter;
        let registers = self.registers[..waiting_registers].to_vec();
        let lane = |index| Lane { index, registers: registers.clone(), calls: Vec::new(), stop: Stop::Ready(start) };
        let mut lanes: Vec<Lane> = (0..work_items).map(lane).collect();
        let size = if has_meetings { self.machine.query(Query::MaxSubGroupSize, 0, 0) as usize } else { 1 };
        while lanes.iter().any(|lane| lane.stop != Stop::Finished) {
            for sub_group in lanes.chunks_mut(size) {
                for lane in &mut *sub_group {
                    if let Stop::Ready(position) = lane.stop {
                        self.resume(lane, position);
                    }
                }
                while !sub_group.iter().any(Lane::is_ready) && self.hold_earliest_meeting(sub_group, size) {}
            }
            if !lanes.iter().any(Lane::is_ready) {
                for lane in &mut lanes {
                    if let Stop::Barrier(position) = lane.stop {
                        lane.stop = Stop::Ready(position);
                    }
                }
            }
        }
    }

    fn resume(&mut self, lane: &mut Lane<'a>, position: Position) {
        let (index, own) = (lane.index, ..lane.registers.len());
        let frame = self.private + index as u64 * self.interpreter.frame_bytes;
        self.registers[own].copy_from_slice(&lane.registers);
        let work_item = WorkItem {
            machine: self.machine,
            registers: self.registers,
            index,
            frame,
            observations: &mut self.observations,
        };
        lane.stop = work_item.resume(&self.interpreter.steps, position, &mut lane.calls);
        lane.registers.copy_from_slice(&self.registers[own]);
    }

    /// Says whether any lane was waiting for one.
    fn hold_earliest_meeting(&mut self, sub_group: &mut [Lane<'a>], size: usize) -> bool {
        let meeting_at = |position: Position| match &self.interpreter.steps[position as usize] {
            Step::Meet(meeting) => meeting,
            _ => unreachable!("lanes wait for each other only at meetings"),
        };
        let place = |lane: &Lane<'a>| Some([&lane.calls[..], &[&meeting_at(lane.meeting()?).rank]].concat());
        let Some(earliest) = sub_group.iter().filter_map(place).min() else { return false };
        let attend = |lane: &Lane<'a>| lane.meeting().filter(|_| place(lane).as_ref() == Some(&earliest));
        let positions: Vec<Option<Position>> = sub_group.iter().map(attend).collect();

        if let Some(exchange) = positions.iter().flatten().next().and_then(|&first| meeting_at(first).exchange.as_ref())
        {
            let operands = |lane: usize| {
                let own = (*positions.get(lane)?).map(|_| &sub_group[lane].registers)?;
                Some(exchange.args.map(|arg| *own.get(arg as usize).unwrap_or(&self.registers[arg as usize])))
            };
            let results = exchange.op.evaluate(exchange.ty, &Vec::from_iter((0..size).map(operands)));
            for ((lane, result), _) in sub_group.iter_mut().zip(results).zip(&positions).filter(|(_, at)| at.is_some())
            {
                lane.registers[exchange.to as usize] = result;
            }
        }
        for (lane, position) in sub_group.iter_mut().zip(positions) {
            if let Some(position) = position {
                self.resume(lane, position + 1);
            }
        }
        true
    }
}
