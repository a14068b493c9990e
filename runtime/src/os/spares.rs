//! Keeps a few mappings that have just been given up, for programs that make a temporary buffer for each step.
//!
//! Clearing pages that are there takes a fraction of the time that the system needs to hand out new ones.

use std::collections::VecDeque;

use super::ForkSafeLock;
use super::system::memory::Mapping;

const MAX_COUNT: usize = 8;
const MAX_BYTES: usize = 64 << 20;
/// One thread clears a spare, while new pages are cleared by all the threads that touch them.
const MAX_BYTES_OF_ONE: usize = 33 << 20;

pub(super) static SPARES: Spares = Spares::new();

/// The newest is last.
pub(super) struct Spares(ForkSafeLock<VecDeque<Spare>>);

struct Spare(Mapping);

// SAFETY: a spare is only the ownership of pages that nothing uses.
unsafe impl Send for Spare {}
// SAFETY: sharing one gives nothing but a length.
unsafe impl Sync for Spare {}

impl Spares {
    const fn new() -> Self {
        Self(ForkSafeLock::new(VecDeque::new()))
    }

    pub fn keep(&self, mapping: Mapping) {
        if mapping.length <= MAX_BYTES_OF_ONE && looks_written(&mapping) {
            self.0.write(|spares| spares.push_back(Spare(mapping)));
            self.shrink_to(|_| MAX_BYTES);
        }
    }

    /// Zeros, of this length or a little more. If there are none, as many spare bytes make way for the new pages that
    /// the caller needs, so that spares add nothing to the peak.
    pub fn take(&self, length: usize) -> Option<Mapping> {
        let fits = |Spare(it): &Spare| it.length.checked_sub(length).is_some_and(|waste| waste <= length / 4);
        let Some(Spare(mapping)) = self.0.write(|spares| spares.remove(spares.iter().rposition(fits)?)) else {
            self.shrink_to(|bytes| bytes.saturating_sub(length));
            return None;
        };
        // SAFETY: the pages are ours alone.
        unsafe { mapping.start.write_bytes(0, mapping.length) };
        Some(mapping)
    }

    /// Gives up the oldest. `limit` is told how many bytes there are.
    fn shrink_to(&self, limit: impl FnOnce(usize) -> usize) {
        let bytes = |spares: &VecDeque<Spare>| spares.iter().map(|Spare(it)| it.length).sum();
        // They are unmapped outside the lock.
        let _oldest = self.0.write(|spares| {
            let (limit, mut oldest) = (limit(bytes(spares)), Vec::new());
            while spares.len() > MAX_COUNT || bytes(spares) > limit {
                oldest.extend(spares.pop_front());
            }
            oldest
        });
    }
}

/// Whether some samples all hold more than zeros. Clearing a mapping that was hardly used would commit its pages.
fn looks_written(mapping: &Mapping) -> bool {
    const SAMPLE_BYTES: usize = 4096;
    // SAFETY: the pages are ours alone, and can be read.
    let bytes = unsafe { std::slice::from_raw_parts(mapping.start.as_ptr(), mapping.length) };
    // Both ends may be padding.
    (2..6).all(|eighth| bytes[bytes.len() / 8 * eighth..].iter().take(SAMPLE_BYTES).any(|&byte| byte != 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    /// The bytes after the first so many are never touched.
    fn written(length: usize, bytes: usize) -> Mapping {
        let mapping = Mapping::new(length).unwrap();
        // SAFETY: this is within the mapping.
        unsafe { mapping.start.write_bytes(7, bytes.min(length)) };
        mapping
    }

    fn with(count: usize, length: usize) -> Spares {
        let spares = Spares::new();
        (0..count).for_each(|_| spares.keep(written(length, length)));
        spares
    }

    #[test]
    fn a_spare_of_about_the_right_size_comes_back_cleared() {
        let (spares, mapping) = (Spares::new(), written(MIB, MIB));
        let start = mapping.start;
        spares.keep(mapping);

        let again = spares.take(MIB - 9).unwrap();
        assert_eq!((again.start, again.length, spares.0.read(VecDeque::len)), (start, MIB, 0));
        // SAFETY: it is the same mapping.
        assert!(unsafe { std::slice::from_raw_parts(start.as_ptr(), MIB) }.iter().all(|&byte| byte == 0));
    }

    #[test]
    fn only_the_newest_few_are_kept() {
        let kept = |(count, mib): (usize, usize)| with(count, mib * MIB).0.read(VecDeque::len);
        assert_eq!([(12, 1), (4, 20), (1, 40)].map(kept), [8, 3, 0]);
    }

    #[test]
    fn one_that_was_hardly_written_is_not_kept() {
        let spares = Spares::new();
        spares.keep(written(MIB, MIB / 2));
        assert!(spares.0.read(VecDeque::is_empty));
    }

    #[test]
    fn new_pages_replace_as_many_spare_ones() {
        for (length, left) in [(MIB / 2, 4), (3 * MIB, 2), (9 * MIB, 0)] {
            let spares = with(5, MIB);
            assert!(spares.take(length).is_none());
            assert_eq!(spares.0.read(VecDeque::len), left);
        }
    }
}
