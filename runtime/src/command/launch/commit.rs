//! Gives new buffers their pages while the kernel that is likely to fill them is compiled.
//!
//! Each page is then cleared once, where two groups that meet in a huge one would both clear it. The faults also stay
//! out of the times by which tiers, plans and crews are chosen.

use std::ops::Range;
use std::sync::{Arc, Weak};

use crate::error::Result;
use crate::object::{Device, Memory};
use crate::os::Allocation;
use crate::sched::{Caller, Demand, Event, Forecast, Runner, Work, Workload};

/// A smaller buffer has its pages sooner than a worker is woken.
const LEAST_BYTES: usize = 256 << 10;
/// A launch is not expected to fill a buffer that has more than this for each work-item.
const MAX_BYTES_PER_ITEM: usize = 1 << 10;
/// For all of a launch's buffers, since it may not use them after all.
const MAX_BYTES: usize = 128 << 20;
/// A huge page.
const PART_BYTES: usize = 2 << 20;
const BYTES_PER_NANOSECOND: usize = 16;

/// Gives the events of the commits that it has begun.
pub(super) fn start(device: &Device, buffers: &[Memory], work_items: usize) -> Vec<Event> {
    // Timing must not decide a shuffled order, and a sub-device may share its buffers with those of other nodes.
    if device.is_shuffled() || device.is_partition() {
        return Vec::new();
    }
    let (mut events, mut allowance) = (Vec::new(), MAX_BYTES);
    for memory in buffers.iter().filter(|memory| is_likely_filled(memory, work_items)) {
        let Some((allocation, left)) = memory.allocation().zip(allowance.checked_sub(memory.size())) else { continue };
        if allocation.take_blankness() {
            let commit = Commit { allocation: Arc::downgrade(allocation), addresses: memory.addresses() };
            let event = Event::held(device.origin(None), Some(Arc::new(commit)), None, false);
            event.release(Caller::Returns);
            events.push(event);
            allowance = left;
        }
    }
    events
}

fn is_likely_filled(memory: &Memory, work_items: usize) -> bool {
    (LEAST_BYTES..=work_items.saturating_mul(MAX_BYTES_PER_ITEM)).contains(&memory.size())
        && memory.size() == memory.whole().size()
        && memory.kernel_rights().writes
}

struct Commit {
    /// The launch may never run, and its buffer be released at once.
    allocation: Weak<Allocation>,
    addresses: Range<usize>,
}

impl Commit {
    /// The numbers of the huge pages that the buffer lies in.
    fn parts(&self) -> Range<usize> {
        self.addresses.start / PART_BYTES..self.addresses.end.div_ceil(PART_BYTES)
    }
}

impl Work for Commit {
    fn demand(&self) -> Demand {
        Demand::Threads
    }

    fn workload(&self) -> Workload {
        let forecast = Forecast::Nanoseconds((self.addresses.len() / BYTES_PER_NANOSECOND) as u64);
        Workload { parts: self.parts().len(), max_threads: usize::MAX, forecast }
    }

    fn run(&self, runner: &mut Runner) -> Result<()> {
        while let Some((claimed, allocation)) = runner.claim(1..=1).zip(self.allocation.upgrade()) {
            let start = (self.parts().start + claimed.start) * PART_BYTES;
            allocation.commit(start..start + PART_BYTES);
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

    /// Too large to be a spare. A launch may commit three.
    const BYTES: usize = 40 << 20;

    fn with_buffers<const COUNT: usize>() -> (Device, [Memory; COUNT]) {
        let device = Device::new(Config::default());
        let buffers = [(); COUNT].map(|()| Memory::new(&device, BYTES).unwrap());
        (device, buffers)
    }

    #[test]
    fn a_large_launch_commits_as_much_as_it_may_of_what_nothing_has_set_out_to_write() {
        let (device, buffers) = with_buffers::<5>();
        Command::fill(&[1], Region::whole(buffers[1].clone())).unwrap();
        let counts = [1024, BYTES, BYTES, BYTES].map(|work_items| start(&device, &buffers, work_items).len());
        assert_eq!(counts, [0, 3, 1, 0]);
    }

    #[test]
    fn what_the_host_has_written_stays() {
        let (device, buffers) = with_buffers::<1>();
        let places = [0, BYTES / 2, BYTES - 1].map(|offset| buffers[0].address_of(offset, 1).unwrap());
        // SAFETY: the bytes are within the buffer, and the commit is not running while they are used.
        unsafe {
            places.iter().for_each(|place| place.write(7));
            start(&device, &buffers, BYTES)[0].wait().unwrap();
            assert_eq!((places.map(|place| place.read()), places[1].add(PART_BYTES).read()), ([7; 3], 0));
        }
    }

    #[test]
    fn a_commit_does_not_keep_its_buffer() {
        let (device, buffers) = with_buffers::<1>();
        let (commits, buffer) = (start(&device, &buffers, BYTES), buffers[0].downgrade());
        drop(buffers);
        assert!(buffer.upgrade().is_none() && commits[0].wait().is_ok());
    }
}
