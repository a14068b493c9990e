//! Tells which of two plans is faster, from batches of work-groups that ran close together.
//!
//! Batches differ in their work and in what else the machine did, so each of the challenger's is compared only with a
//! neighbour of the holder's, and the median ratio decides. A clear case is closed early, since a slow plan costs time.

/// A challenger must take less than this much of the holder's time.
const MARGIN: f64 = 0.96;
/// So many pairs decide, if each shows more than this factor.
const CLEAR_CASES: [(usize, f64); 3] = [(1, 4.0), (2, 2.0), (4, 1.25)];
const CLEAR_MEDIAN: f64 = 1.1;
const PAIRS: usize = 9;
/// A shorter time, in nanoseconds, shows little but cold caches. It takes more pairs then, up to a limit.
const LEAST_TIME: u64 = 1_000_000;
const MAX_PAIRS: usize = 201;

#[derive(Default)]
pub(crate) struct Duel {
    /// The nanoseconds for each work-item in a batch that has no partner yet: the holder's, and the challenger's.
    unpaired: [Option<f64>; 2],
    /// Of the challenger's time to the holder's.
    ratios: Vec<f64>,
    time: u64,
    /// How many nanoseconds more the challenger has taken than the holder would have.
    pub loss: u64,
}

impl Duel {
    /// Once that is clear, says whether the challenger is faster.
    pub fn record(&mut self, is_challenger: bool, nanoseconds: u64, work_items: u64) -> Option<bool> {
        self.time += nanoseconds;
        self.unpaired[usize::from(is_challenger)] = Some(nanoseconds.max(1) as f64 / work_items as f64);
        let [Some(holder), Some(challenger)] = self.unpaired else { return None };
        self.unpaired = [None; 2];
        self.loss += ((challenger - holder) * work_items as f64) as u64;
        let ratio = challenger / holder;
        self.ratios.insert(self.ratios.partition_point(|&other| other < ratio), ratio);
        (self.time >= LEAST_TIME || self.ratios.len() >= MAX_PAIRS).then(|| self.verdict())?
    }

    /// Whether the two differ by more than the median can be trusted to.
    pub fn is_clear(&self) -> bool {
        self.ratios.get(self.ratios.len() / 2).is_some_and(|ratio| ratio.max(ratio.recip()) > CLEAR_MEDIAN)
    }

    fn verdict(&self) -> Option<bool> {
        let (pairs, least, most) = (self.ratios.len(), self.ratios[0], self.ratios[self.ratios.len() - 1]);
        let &(_, factor) = CLEAR_CASES.iter().rfind(|&&(enough, _)| pairs >= enough)?;
        // One batch that the system held up can make any challenger look good, and a wrong win lasts.
        let is_clear = least > factor || most * factor < 1.0 && pairs > 1;
        (is_clear || pairs >= PAIRS).then(|| self.ratios[pairs / 2] < MARGIN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict on batches that take these times, and after how many.
    fn judge(time: impl Fn(bool, u64) -> u64) -> (bool, u64) {
        let mut duel = Duel::default();
        let verdict = |batch| {
            let is_challenger = matches!(batch % 4, 1 | 2);
            Some((duel.record(is_challenger, time(is_challenger, batch), 64)?, batch + 1))
        };
        (0..1_000).find_map(verdict).expect("a duel ends")
    }

    #[test]
    fn a_clear_case_is_closed_early() {
        assert_eq!(judge(|is_challenger, _| if is_challenger { 5_000_000 } else { 1_000_000 }), (false, 2));
        assert_eq!(judge(|is_challenger, _| if is_challenger { 300_000 } else { 1_000_000 }), (true, 4));
    }

    #[test]
    fn drift_and_a_stall_do_not_unseat_an_equal() {
        assert!(!judge(|_, batch| 2_000_000 - 20_000 * batch).0);
        assert!(!judge(|_, batch| if batch == 0 { 50_000_000 } else { 1_000_000 }).0);
    }

    #[test]
    fn a_small_gain_is_found_in_short_batches() {
        assert!(judge(|is_challenger, batch| if is_challenger { 900 } else { 1_000 } + batch % 7 * 10).0);
    }
}
