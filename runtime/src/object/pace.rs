//! How long some code has taken for each work-item in its last two launches.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Times are kept in this fraction of a nanosecond.
const SCALE: u64 = 1 << 10;

/// Timing a brief launch is a good part of its cost, so only one in this many is timed.
const SAMPLING: u64 = 8;

/// Launches that end together may mix their entries up, which costs only a poor forecast.
#[derive(Default)]
pub(crate) struct Pace {
    /// The latest first. It is 0 until it has been measured.
    times: [AtomicU64; 2],
    circumstances: AtomicU64,
    brief_launches: AtomicU64,
}

impl Pace {
    /// Counts a brief launch, and says whether it is to be timed. The first few are.
    pub fn is_due(&self) -> bool {
        let count = self.brief_launches.load(Relaxed);
        self.brief_launches.store(count + 1, Relaxed);
        count < SAMPLING || count.is_multiple_of(SAMPLING)
    }

    /// `circumstances` stands for whatever else the time is known to depend on.
    pub fn record(&self, nanoseconds: u64, work_items: u64, circumstances: u64) {
        let time = (nanoseconds.saturating_mul(SCALE) / work_items).max(1);
        let is_comparable = self.circumstances.load(Relaxed) == circumstances;
        self.times[1].store(if is_comparable { self.times[0].load(Relaxed) } else { 0 }, Relaxed);
        self.times[0].store(time, Relaxed);
        self.circumstances.store(circumstances, Relaxed);
    }

    /// The nanoseconds that one thread would take. It goes by the faster launch, as the system may have held up the other.
    pub fn forecast(&self, work_items: u64, circumstances: u64) -> Option<u64> {
        let time = self.times.iter().map(|time| time.load(Relaxed)).filter(|&time| time > 0).min()?;
        (self.circumstances.load(Relaxed) == circumstances).then(|| time.saturating_mul(work_items) / SCALE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slow_launch_is_not_believed_and_two_are() {
        let pace = Pace::default();
        assert_eq!(pace.forecast(100, 0), None);
        let forecasts = [1_000, 900_000, 800_000].map(|time| {
            pace.record(time, 4_000, 0);
            pace.forecast(8_000, 0)
        });
        assert_eq!(forecasts, [2_000, 2_000, 1_600_000].map(Some));
    }

    #[test]
    fn times_say_nothing_of_other_circumstances() {
        let pace = Pace::default();
        pace.record(1_000, 1, 7);
        assert_eq!(pace.forecast(1, 8), None);
        pace.record(9_000, 1, 8);
        assert_eq!(pace.forecast(1, 8), Some(9_000));
    }
}
