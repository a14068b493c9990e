//! A group's asynchronous copies and waits, which all its work-items must make alike and in the same order.

use super::faults::{CopyFault, Visit};

/// What the first work-item to get this far did.
struct Call {
    visit: Visit,
    operands: Vec<u64>,
    reached: u64,
}

#[derive(Default)]
struct Sequence {
    calls: Vec<Call>,
    /// How many each work-item has made.
    positions: Vec<usize>,
}

impl Sequence {
    /// Gives the call's position, and the first work-item's call there if that was another.
    fn add(&mut self, local_id: usize, visit: Visit, operands: &[u64]) -> (usize, Option<Visit>) {
        self.positions.resize(self.positions.len().max(local_id + 1), 0);
        let position = self.positions[local_id];
        self.positions[local_id] += 1;
        if position == self.calls.len() {
            self.calls.push(Call { visit, operands: operands.into(), reached: 0 });
        }
        let first = &mut self.calls[position];
        first.reached += 1;
        (position, (first.visit.site != visit.site || first.operands != operands).then_some(first.visit))
    }
}

#[derive(Default)]
pub(super) struct Copies {
    copies: Sequence,
    waits: Sequence,
    /// For each copy, its event and whether a wait has come since. An event is one more than its first copy's position.
    events: Vec<(u64, bool)>,
    /// Once work-items are out of step, all that follows would be a fault too.
    fault: Option<(Visit, CopyFault)>,
}

impl Copies {
    /// `operands` end with the event to join. Gives the copy's own.
    pub fn start(&mut self, local_id: u64, visit: Visit, operands: [u64; 5]) -> u64 {
        let [shape @ .., given] = operands;
        let (position, other) = self.copies.add(local_id as usize, visit, &shape);
        self.fault = self.fault.or(other.map(|other| (visit, CopyFault::UnlikeCopy(other))));
        if position == self.events.len() {
            self.events.push((if self.is_event(given) { given } else { position as u64 + 1 }, false));
        }
        self.events[position].0
    }

    pub fn wait(&mut self, local_id: u64, visit: Visit, events: &[u64]) {
        let (position, other) = self.waits.add(local_id as usize, visit, events);
        // Waits that only some reach are barriers that only some reach, and are reported as those.
        let other = other.filter(|other| other.site == visit.site);
        self.fault = self.fault.or(other.map(|other| (visit, CopyFault::UnlikeWait(other))));
        if self.waits.calls[position].reached > 1 {
            return;
        }
        for &event in events {
            if !self.is_event(event) {
                self.fault.get_or_insert((visit, CopyFault::NoEvent));
                continue;
            }
            let since_its_first = self.events[event as usize - 1..].iter_mut();
            since_its_first.filter(|(own, _)| *own == event).for_each(|(_, is_awaited)| *is_awaited = true);
        }
    }

    fn is_event(&self, event: u64) -> bool {
        self.events.get((event as usize).wrapping_sub(1)).is_some_and(|&(own, _)| own == event)
    }

    /// The group has ended. Gives its first fault.
    pub fn finish(self, group_size: u64) -> Option<(Visit, CopyFault)> {
        let mut calls = self.copies.calls.iter().zip(&self.events);
        self.fault.or_else(|| {
            calls.find_map(|(&Call { visit, reached, .. }, &(_, is_awaited))| match reached < group_size {
                true => Some((visit, CopyFault::Partial { reached, expected: group_size })),
                false => (!is_awaited).then_some((visit, CopyFault::NotAwaited)),
            })
        })
    }
}
