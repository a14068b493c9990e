//! Counts who arrives at which barrier. Work-items run in ascending order, each until its next barrier or its end.

use super::faults::{Fault, Visit};

#[derive(Default)]
pub(super) struct Barriers {
    group_size: u64,
    /// The local id of the work-item that has run last.
    latest: u64,
    /// The first to arrive, and how many are at its barrier.
    waiting: Option<(Visit, u64)>,
    /// The calls through which that one came.
    path: u64,
    /// The first to arrive at any other barrier.
    elsewhere: Option<Visit>,
}

impl Barriers {
    pub fn of_group(group_size: u64) -> Self {
        Self { group_size, ..Self::default() }
    }

    pub fn begin(&mut self, local_id: u64) {
        self.latest = local_id;
    }

    pub fn arrive(&mut self, visit: Visit, path: u64) {
        match &mut self.waiting {
            None => (self.waiting, self.path) = (Some((visit, 1)), path),
            Some((first, count)) if (first.site, self.path) == (visit.site, path) => *count += 1,
            _ => _ = self.elsewhere.get_or_insert(visit),
        }
    }

    /// Whether a work-item that goes on from a barrier is the first to do so.
    pub fn is_crossed_by(&self, local_id: u64) -> bool {
        local_id <= self.latest
    }

    /// Lets those go on that wait, if any do. Gives the first of them, and a fault unless the whole group was with it.
    pub fn cross(&mut self) -> Option<(Visit, Option<Fault>)> {
        let ((first, arrived), elsewhere) = (self.waiting.take()?, self.elsewhere.take());
        Some((
            first,
            (arrived < self.group_size).then_some(Fault::Barrier { arrived, expected: self.group_size, elsewhere }),
        ))
    }
}
