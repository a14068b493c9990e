//! The randomness of a shuffled device: orders and junk, all of which follow from one seed.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering};

use crate::object::RandomKey;

/// Draws keys in a fixed sequence, so the same calls in the same order get the same keys.
pub(super) struct Rng(AtomicU64);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(Key(seed).derive(0).0.into())
    }

    /// No two keys are the same.
    pub fn next_key(&self) -> Key {
        Key(0).derive(self.0.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Key(pub u64);

impl Key {
    /// Output number `index` of SplitMix64, started from this key.
    fn derive(self, index: u64) -> Self {
        let state = self.0.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(mixed ^ mixed >> 31)
    }

    /// The numbers below `count` in this key's order. It takes no memory, as a launch may have billions of groups.
    fn permutation(self, count: usize) -> impl Iterator<Item = usize> {
        // A Feistel network permutes the numbers of an even count of bits, and those out of range are passed over.
        let half = (usize::BITS - count.leading_zeros()).div_ceil(2).max(2);
        let mask = (1 << half) - 1;
        let round = move |(high, low): (u64, u64), round| (low, high ^ self.derive(low << 2 | round).0 & mask);
        let permuted = (0..).map(move |number: u64| (0..4).fold((number >> half, number & mask), round));
        permuted.map(move |(high, low)| (high << half | low) as usize).filter(move |&number| number < count).take(count)
    }
}

impl RandomKey for Key {
    fn order(&self, count: usize) -> Box<dyn Iterator<Item = usize>> {
        Box::new(self.permutation(count))
    }

    fn part(&self, index: usize) -> Box<dyn RandomKey> {
        Box::new(self.derive(index as u64))
    }

    unsafe fn fill_with_junk(&self, start: *mut u8, size: usize) {
        const WORD: usize = size_of::<u64>();
        let junk = |index: usize| (self.0 | 1).wrapping_mul(2 * index as u64 + 1).to_le_bytes();
        let words = size / WORD;
        // SAFETY: the whole words and the rest make up `size` bytes.
        unsafe {
            (0..words).for_each(|index| start.cast::<[u8; WORD]>().add(index).write(junk(index)));
            start.add(words * WORD).copy_from_nonoverlapping(junk(words).as_ptr(), size % WORD);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_permutation_has_each_number_once() {
        let rng = Rng::new(1);
        for count in (0..70).chain([255, 256, 257, 10_007]) {
            let mut numbers = Vec::from_iter(rng.next_key().permutation(count));
            numbers.sort();
            assert_eq!(numbers, Vec::from_iter(0..count));
        }
    }

    #[test]
    fn every_order_of_four_comes_up() {
        let order = |seed| Vec::from_iter(Rng::new(seed).next_key().permutation(4));
        assert_eq!(BTreeSet::from_iter((0..300).map(order)).len(), 24);
    }
}
