//! A vector clock whose copies share what they have in common, since each of many commands may know of many others.

use std::sync::Arc;

const PART: usize = 256;

/// For each chain of commands that follow one another, how many of them are past.
#[derive(Clone, Default)]
pub(super) struct Clock {
    parts: Vec<Arc<Vec<u64>>>,
}

impl Clock {
    pub fn chains(&self) -> usize {
        self.parts.last().map_or(0, |last| (self.parts.len() - 1) * PART + last.len())
    }

    pub fn steps(&self, chain: usize) -> u64 {
        self.parts.get(chain / PART).and_then(|part| part.get(chain % PART)).map_or(0, |&steps| steps)
    }

    pub fn advance(&mut self, chain: usize, steps: u64) {
        if steps > self.steps(chain) {
            self.parts.resize_with(self.parts.len().max(chain / PART + 1), Arc::default);
            let part = Arc::make_mut(&mut self.parts[chain / PART]);
            part.resize(part.len().max(chain % PART + 1), 0);
            part[chain % PART] = steps;
        }
    }

    pub fn join(&mut self, other: &Self) {
        self.parts.resize_with(self.parts.len().max(other.parts.len()), Arc::default);
        for (number, theirs) in other.parts.iter().enumerate() {
            let ours = &mut self.parts[number];
            let is_behind = || ours.len() <= theirs.len() && ours.iter().zip(&**theirs).all(|(a, b)| a <= b);
            if Arc::ptr_eq(ours, theirs) || is_behind() {
                ours.clone_from(theirs);
            } else {
                (number * PART..).zip(&**theirs).for_each(|(chain, &steps)| self.advance(chain, steps));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn clock(advances: &[(usize, u64)]) -> Clock {
        let mut clock = Clock::default();
        advances.iter().for_each(|&(chain, steps)| clock.advance(chain, steps));
        clock
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_join_has_the_most_steps_of_each_chain(
            [ours, theirs] in prop::array::uniform2(prop::collection::vec((0..3 * PART, 1..4u64), 0..200)),
        ) {
            let (mut joined, both) = (clock(&ours), [&ours[..], &theirs[..]].concat());
            joined.join(&clock(&theirs));
            prop_assert_eq!(joined.chains(), both.iter().map(|&(chain, _)| chain + 1).max().unwrap_or(0));
            for chain in 0..3 * PART {
                let most = both.iter().filter(|pair| pair.0 == chain).map(|pair| pair.1).max();
                prop_assert_eq!(joined.steps(chain), most.unwrap_or(0));
            }
        }
    }

    #[test]
    fn what_is_learnt_from_another_clock_is_shared_with_it() {
        let (mut later, earlier) = (clock(&[(0, 1)]), clock(&[(0, 2), (PART, 1)]));
        later.join(&earlier);
        later.advance(PART, 2);
        assert!(Arc::ptr_eq(&later.parts[0], &earlier.parts[0]));
        assert_eq!([later.steps(PART), earlier.steps(PART)], [2, 1]);
    }
}
