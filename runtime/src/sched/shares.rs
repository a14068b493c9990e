//! The parts of some work, cut into equal shares. Each share is handed out in ascending batches by a cursor of its own.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crossbeam::utils::CachePadded;

/// How many parts of a share have been claimed.
type Cursor = CachePadded<AtomicUsize>;

pub(super) struct Shares {
    parts: usize,
    count: usize,
    /// The share of the thread that starts the work, which is not to spend time on those of the others.
    first: (usize, Cursor),
    others: OnceLock<Box<[Cursor]>>,
}

impl Shares {
    pub fn new(parts: usize, count: usize, first: usize) -> Self {
        Self { parts, count, first: (first, Cursor::default()), others: OnceLock::new() }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Claims as many parts as `size` makes of the number that are left, and says how many are left then.
    pub fn claim(&self, share: usize, size: impl Fn(usize) -> usize) -> Option<(Range<usize>, usize)> {
        let [start, end] = [share, share + 1].map(|it| (self.parts as u128 * it as u128 / self.count as u128) as usize);
        let advance = |claimed: usize| claimed + size(end - start - claimed).min(end - start - claimed);
        let step = |claimed| (start + claimed < end).then(|| advance(claimed));
        let claimed = self.cursor(share).fetch_update(Relaxed, Relaxed, step).ok()?;
        let batch = start + claimed..start + advance(claimed);
        Some((batch.clone(), end - batch.end))
    }

    fn cursor(&self, share: usize) -> &AtomicUsize {
        if share == self.first.0 {
            return &self.first.1;
        }
        &self.others.get_or_init(|| (0..self.count).map(|_| Cursor::default()).collect())[share]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shares_cover_the_parts_in_order() {
        for (parts, count) in [(1, 1), (7, 7), (100, 3), (usize::MAX, 64)] {
            let (shares, mut next) = (Shares::new(parts, count, count / 2), 0);
            for share in 0..count {
                while let Some((batch, _)) = shares.claim(share, |left| left.div_ceil(2)) {
                    assert!(batch.start == next && !batch.is_empty());
                    next = batch.end;
                }
            }
            assert_eq!(next, parts);
        }
    }

    #[test]
    fn the_first_thread_pays_nothing_for_the_others_and_no_two_share_a_cache_line() {
        let shares = Shares::new(1 << 20, 4096, 5);
        assert_eq!(shares.claim(5, |_| 6), Some((1280..1286, 250)));
        assert!(shares.others.get().is_none());
        let lines = (0..4096).map(|share| std::ptr::from_ref(shares.cursor(share)).addr() / 64);
        assert_eq!(std::collections::BTreeSet::from_iter(lines).len(), 4096);
    }
}
