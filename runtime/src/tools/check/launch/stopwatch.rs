//! Notices that a launch's time is up, and finds the loop to blame.

use super::Inspection;
use super::faults::Visit;
use crate::os;

/// How many loop headers are passed between two looks at the clock.
const FUEL: i64 = 4096;
/// How many are passed once the time is up. The outermost loop among them is the one that does not end.
const SAMPLES: u32 = 1 << 16;

pub(super) struct Stopwatch {
    deadline: u64,
    samples: u32,
    outermost: Option<Visit>,
}

pub(super) enum Verdict {
    GoOn { fuel: i64 },
    Stop(Visit),
}

impl Stopwatch {
    pub fn new(inspection: &Inspection) -> Self {
        let limit = inspection.checker.timeout.and_then(|limit| limit.as_nanos().try_into().ok()).unwrap_or(u64::MAX);
        Self { deadline: inspection.start.get_or_init(os::now).saturating_add(limit), samples: 0, outermost: None }
    }

    pub fn poll(&mut self, visit: Visit, is_loop: bool) -> Verdict {
        if self.samples == 0 && os::now() < self.deadline {
            return Verdict::GoOn { fuel: FUEL };
        }
        if is_loop && self.outermost.is_none_or(|outermost| visit.site < outermost.site) {
            self.outermost = Some(visit);
        }
        if self.samples == SAMPLES {
            return Verdict::Stop(self.outermost.unwrap_or(visit));
        }
        self.samples += 1;
        Verdict::GoOn { fuel: 0 }
    }
}
