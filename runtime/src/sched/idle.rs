//! Which workers have nothing to do. Whoever takes one out of the set is the only one to give it a task.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use crossbeam::utils::CachePadded;

/// So few share a cache line, since each of them writes to it for every task.
const WORKERS_PER_WORD: usize = 16;

pub(super) struct IdleSet(Box<[CachePadded<AtomicU64>]>);

impl IdleSet {
    pub fn full(workers: usize) -> Self {
        let word = |first: usize| AtomicU64::new((1 << (workers - first).min(WORKERS_PER_WORD)) - 1).into();
        Self((0..workers).step_by(WORKERS_PER_WORD).map(word).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|word| word.load(SeqCst) == 0)
    }

    pub fn insert(&self, worker: usize) {
        self.0[worker / WORKERS_PER_WORD].fetch_or(1 << (worker % WORKERS_PER_WORD), SeqCst);
    }

    /// Says whether the worker was in the set.
    pub fn remove(&self, worker: usize) -> bool {
        let bit = 1 << (worker % WORKERS_PER_WORD);
        self.0[worker / WORKERS_PER_WORD].fetch_and(!bit, SeqCst) & bit != 0
    }

    /// Removes `preferred`, or else the next that is there.
    pub fn remove_near(&self, preferred: usize) -> Option<usize> {
        let (first, from_preferred) = (preferred / WORKERS_PER_WORD, u64::MAX << (preferred % WORKERS_PER_WORD));
        let further = (1..=self.0.len()).map(|step| ((first + step) % self.0.len(), u64::MAX));
        for (word, mask) in [(first, from_preferred)].into_iter().chain(further) {
            while let bits @ 1.. = self.0[word].load(SeqCst) & mask {
                let worker = word * WORKERS_PER_WORD + bits.trailing_zeros() as usize;
                if self.remove(worker) {
                    return Some(worker);
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_worker_is_taken_once_beginning_with_the_preferred_one() {
        let idle = IdleSet::full(37);
        let taken = Vec::from_iter(std::iter::from_fn(|| idle.remove_near(21)));
        assert_eq!(taken, Vec::from_iter((21..37).chain(0..21)));
        idle.insert(20);
        assert_eq!([idle.remove_near(21), idle.remove_near(21)], [Some(20), None]);
    }
}
