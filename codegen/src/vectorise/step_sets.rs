//! Sets of positions that share their parts, since the set for one step differs little from that for the step before.
//!
//! A set is a binary tree over the positions, with a word of bits at each leaf. A change copies one path, and so takes
//! logarithmic time and space. A union or a comparison visits only the parts that two sets do not share.

/// A leaf's bits, or the index of a pair of halves.
#[derive(Clone, Copy, Default)]
pub struct StepSet(u64);

impl StepSet {
    pub const EMPTY: Self = Self(0);

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

const LEAF: u32 = u64::BITS;

pub struct StepSets {
    /// How many positions a whole tree covers.
    span: u32,
    halves: Vec<[StepSet; 2]>,
}

impl StepSets {
    /// For positions below `count`.
    pub fn new(count: usize) -> Self {
        let span = (count as u32).next_power_of_two().max(LEAF);
        Self { span, halves: vec![[StepSet::EMPTY; 2]] }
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

    pub fn without(&mut self, set: StepSet, position: u32) -> StepSet {
        if self.contains(set, position) { self.toggle(set, self.span, position) } else { set }
    }

    pub fn union(&mut self, a: StepSet, b: StepSet) -> StepSet {
        self.merge(a, b, self.span)
    }

    pub fn are_equal(&self, a: StepSet, b: StepSet) -> bool {
        self.agree(a, b, self.span)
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
        if span == LEAF || a.0 == b.0 || a.is_empty() || b.is_empty() {
            return StepSet(a.0 | b.0);
        }
        let parts = [a, b].map(|set| self.halves[set.0 as usize]);
        let halves = [0, 1].map(|side| self.merge(parts[0][side], parts[1][side], span / 2));
        // One set mostly holds the other, and should go on being shared.
        let whole = parts.iter().position(|part| part.map(|it| it.0) == halves.map(|it| it.0));
        whole.map_or_else(|| self.pair(halves), |whole| [a, b][whole])
    }

    fn agree(&self, a: StepSet, b: StepSet, span: u32) -> bool {
        let half = |set: StepSet, side: usize| self.halves[set.0 as usize][side];
        a.0 == b.0 || span > LEAF && (0..2).all(|side| self.agree(half(a, side), half(b, side), span / 2))
    }

    fn pair(&mut self, halves: [StepSet; 2]) -> StepSet {
        if halves.iter().all(|half| half.is_empty()) {
            return StepSet::EMPTY;
        }
        self.halves.push(halves);
        StepSet(self.halves.len() as u64 - 1)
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
            assert_eq!(sets.are_equal(first, second), a == b);
            assert!(sets.are_equal(rest, expected) && sets.iter(rest).eq(both.iter().copied()));
            assert!(both.iter().all(|it| sets.contains(first, *it) == a.contains(it)));
            for &position in &both {
                assert_eq!(sets.first(rest), Some(position));
                rest = sets.without(rest, position);
                assert_eq!(sets.without(rest, position).0, rest.0);
            }
            assert!(rest.is_empty());
        }
    }
}
