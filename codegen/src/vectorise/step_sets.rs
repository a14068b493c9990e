//! Sets of positions that share their parts, since the set for one step differs little from that for the step before.
//!
//! A set is a binary tree over the positions, with a word of bits at each leaf. Equal trees are stored once, so a change
//! takes logarithmic time and space, and a union only visits the parts in which two sets differ.

use rustc_hash::FxHashMap;

/// A leaf's bits, or the index of a pair of halves.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct StepSet(u64);

impl StepSet {
    pub const EMPTY: Self = Self(0);

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }
}

const LEAF: u32 = u64::BITS;

pub struct StepSets {
    /// How many positions a whole tree covers.
    span: u32,
    halves: Vec<[StepSet; 2]>,
    indices: FxHashMap<[StepSet; 2], StepSet>,
}

impl StepSets {
    /// For positions below `count`.
    pub fn new(count: usize) -> Self {
        let span = (count as u32).next_power_of_two().max(LEAF);
        Self { span, halves: vec![[StepSet::EMPTY; 2]], indices: FxHashMap::default() }
    }

    pub fn contains(&self, mut set: StepSet, position: u32) -> bool {
        let mut span = self.span;
        while span > LEAF {
            span /= 2;
            set = self.halves[set.0 as usize][usize::from(position & span != 0)];
        }
        set.0 >> (position % LEAF) & 1 != 0
    }

    pub fn first(&self, set: StepSet) -> Option<u32> {
        self.first_from(set, self.span, 0)
    }

    /// In ascending order.
    pub fn iter(&self, set: StepSet) -> impl Iterator<Item = u32> + '_ {
        std::iter::successors(self.first(set), move |&position| self.first_from(set, self.span, position + 1))
    }

    pub fn with(&mut self, set: StepSet, position: u32) -> StepSet {
        if self.contains(set, position) { set } else { self.toggle(set, self.span, position) }
    }

    /// The least position, and the others.
    pub fn split_first(&mut self, set: StepSet) -> Option<(u32, StepSet)> {
        self.first(set).map(|first| (first, self.toggle(set, self.span, first)))
    }

    pub fn union(&mut self, a: StepSet, b: StepSet) -> StepSet {
        self.merge(a, b, self.span)
    }

    fn first_from(&self, set: StepSet, span: u32, least: u32) -> Option<u32> {
        if set.is_empty() || least >= span {
            return None;
        }
        if span == LEAF {
            return (set.0 >> least != 0).then(|| least + (set.0 >> least).trailing_zeros());
        }
        let ([low, high], half) = (self.halves[set.0 as usize], span / 2);
        self.first_from(low, half, least)
            .or_else(|| Some(half + self.first_from(high, half, least.saturating_sub(half))?))
    }

    fn toggle(&mut self, set: StepSet, span: u32, position: u32) -> StepSet {
        if span == LEAF {
            return StepSet(set.0 ^ 1 << (position % LEAF));
        }
        let (mut halves, side) = (self.halves[set.0 as usize], usize::from(position & (span / 2) != 0));
        halves[side] = self.toggle(halves[side], span / 2, position);
        self.pair(halves)
    }

    fn merge(&mut self, a: StepSet, b: StepSet, span: u32) -> StepSet {
        if span == LEAF || a == b || a.is_empty() || b.is_empty() {
            return StepSet(a.0 | b.0);
        }
        let [a, b] = [a, b].map(|set| self.halves[set.0 as usize]);
        let halves = [0, 1].map(|side| self.merge(a[side], b[side], span / 2));
        self.pair(halves)
    }

    fn pair(&mut self, halves: [StepSet; 2]) -> StepSet {
        if halves == [StepSet::EMPTY; 2] {
            return StepSet::EMPTY;
        }
        *self.indices.entry(halves).or_insert_with(|| {
            self.halves.push(halves);
            StepSet(self.halves.len() as u64 - 1)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::btree_set;
    use proptest::proptest;

    use super::*;

    proptest! {
        #[test]
        fn they_agree_with_plain_sets(a in btree_set(0..1000u32, 0..40), b in btree_set(0..1000u32, 0..40)) {
            let (mut sets, both) = (StepSets::new(1000), &a | &b);
            let mut build = |all: &BTreeSet<u32>| all.iter().rfold(StepSet::EMPTY, |set, &it| sets.with(set, it));
            let [first, second, expected] = [&a, &b, &both].map(&mut build);
            let mut rest = sets.union(first, second);
            assert!(rest == expected && sets.iter(rest).eq(both.iter().copied()));
            assert!(both.iter().all(|it| sets.contains(first, *it) == a.contains(it)));
            for &position in &both {
                let least;
                (least, rest) = sets.split_first(rest).unwrap();
                assert_eq!(least, position);
            }
            assert!(rest.is_empty());
        }
    }
}
