//! Gives new buffers their pages ahead of the first launch that is likely to fill them.
//!
//! Workers do that while the kernel is compiled, and each page is cleared once, where two groups that meet in a huge one
//! would both clear it. The faults also stay out of the times by which tiers, plans and crews are chosen.

use std::ops::Range;
use std::sync::Arc;

use crate::error::Result;
use crate::object::{Device, Memory};
use crate::sched::{Caller, Demand, Event, Forecast, Runner, Work, Workload};

/// A smaller buffer has its pages sooner than a worker is woken.
const LEAST_BYTES: usize = 256 << 10;
/// A launch is taken to fill a buffer of any size that has this much for each work-item.
const SURE_BYTES_PER_ITEM: usize = 16;
/// With up to this much it only may, so such a buffer must be small enough to waste.
const LIKELY_BYTES_PER_ITEM: usize = 1 << 10;
const MAX_WASTED_BYTES: usize = 64 << 20;
/// A huge page.
const PART_BYTES: usize = 2 << 20;
const BYTES_PER_NANOSECOND: usize = 16;

/// Gives the events of the commits that it has begun.
pub(super) fn start(device: &Device, buffers: &[Memory], work_items: usize) -> Vec<Event> {
    let is_due = |memory: &&Memory| {
        is_likely_filled(memory.size(), work_items)
            && memory.size() == memory.whole().size()
            && memory.kernel_rights().writes
            // There the order of commands must not depend on timing.
            && !device.is_shuffled()
            && memory.allocation().is_some_and(|allocation| allocation.take_blankness())
    };
    let begin = |memory: &Memory| {
        let event = Event::held(device.origin(None), Some(Arc::new(Commit(memory.clone()))), None, false);
        event.release(Caller::Returns);
        event
    };
    buffers.iter().filter(is_due).map(begin).collect()
}

fn is_likely_filled(bytes: usize, work_items: usize) -> bool {
    let [sure, likely] = [SURE_BYTES_PER_ITEM, LIKELY_BYTES_PER_ITEM].map(|each| work_items.saturating_mul(each));
    (LEAST_BYTES..=sure.max(likely.min(MAX_WASTED_BYTES))).contains(&bytes)
}

struct Commit(Memory);

impl Commit {
    /// The numbers of the huge pages that the buffer lies in.
    fn parts(&self) -> Range<usize> {
        let Range { start, end } = self.0.addresses();
        start / PART_BYTES..end.div_ceil(PART_BYTES)
    }
}

impl Work for Commit {
    fn demand(&self) -> Demand {
        Demand::Threads
    }

    fn workload(&self) -> Workload {
        let forecast = Forecast::Nanoseconds((self.0.size() / BYTES_PER_NANOSECOND) as u64);
        Workload { parts: self.parts().len(), max_threads: usize::MAX, forecast }
    }

    fn run(&self, runner: &mut Runner) -> Result<()> {
        while let Some(claimed) = runner.claim(1..=1) {
            let start = (self.parts().start + claimed.start) * PART_BYTES;
            self.0.allocation().inspect(|allocation| allocation.commit(start..start + PART_BYTES));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::Command;
    use crate::config::Config;
    use crate::object::Region;

    /// Too large to be a spare.
    const BYTES: usize = 40 << 20;

    #[test]
    fn a_buffer_is_taken_to_be_filled_by_a_launch_of_about_its_size() {
        const MIB: usize = 1 << 20;
        for (bytes, work_items) in [(MIB, 1024), (64 * MIB, MIB), (4096 * MIB, 256 * MIB)] {
            assert!(is_likely_filled(bytes, work_items), "{bytes} bytes for {work_items}");
        }
        for (bytes, work_items) in [(4096, 1024), (MIB, 256), (65 * MIB, MIB)] {
            assert!(!is_likely_filled(bytes, work_items), "{bytes} bytes for {work_items}");
        }
    }

    #[test]
    fn only_a_buffer_that_nothing_has_set_out_to_write_is_committed() {
        let device = Device::new(Config::default());
        let buffers = [(); 2].map(|()| Memory::new(&device, BYTES).unwrap());
        Command::fill(&[1], Region::whole(buffers[1].clone())).unwrap();
        let counts = [1, BYTES, BYTES].map(|work_items| start(&device, &buffers, work_items).len());
        assert_eq!(counts, [0, 1, 0]);
    }

    #[test]
    fn what_the_host_has_written_stays() {
        let device = Device::new(Config::default());
        let memory = Memory::new(&device, BYTES).unwrap();
        let places = [0, BYTES / 2, BYTES - 1].map(|offset| memory.address_of(offset, 1).unwrap());
        // SAFETY: the bytes are within the buffer, and the commit is not running while they are used.
        unsafe {
            places.iter().for_each(|place| place.write(7));
            start(&device, std::slice::from_ref(&memory), BYTES)[0].wait().unwrap();
            assert_eq!((places.map(|place| place.read()), places[1].add(PART_BYTES).read()), ([7; 3], 0));
        }
    }
}
