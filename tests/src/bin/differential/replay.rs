//! Judging a kernel whose results depend on the order of its work-items.
//!
//! It logs each value that it reads from a lock's counter or a flag. Two things hold in any order. The log is one that
//! those objects can give: no ticket is handed out twice or left out. And all else follows from the log, so the
//! interpreter, told to read the logged values, gives the same results.

use std::collections::BTreeMap;

use crate::case::{Argument, Case, Launch, Log, Outputs, Reading};

/// The log has a slot for each trip of each place that reads. A slot has a word for each work-item, which holds one
/// more than what it read, or zero.
pub const MAX_SITES: usize = 6;
pub const TRIPS: usize = 8;

impl Log {
    pub fn within<'a>(&self, case: &Case, outputs: &'a Outputs) -> &'a [u8] {
        let earlier =
            case.arguments[..self.argument].iter().filter(|argument| matches!(argument, Argument::Output(..)));
        &outputs[earlier.count()]
    }

    /// The case that reads what the log says.
    pub fn replay(&self, case: &Case, bytes: &[u8]) -> Case {
        let mut replay = Case { options: format!("{} -D REPLAY", case.options), ..case.clone() };
        replay.arguments[self.argument + 1] = Argument::Input(bytes.into());
        replay
    }

    /// Why no order of the work-items can have given this log.
    pub fn contradiction(&self, launch: &Launch, bytes: &[u8]) -> Option<String> {
        let work_items: usize = launch.global.iter().product();
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).enumerate();
        let mut tickets = BTreeMap::<_, Vec<u32>>::new();
        for (index, value) in words.filter_map(|(index, word)| Some((index, word.checked_sub(1)?))) {
            let (site, work_item) = (index / work_items / TRIPS, index % work_items);
            match self.sites.get(site) {
                Some(Reading::Flag) if value <= 1 => {}
                Some(Reading::Count) => {}
                Some(Reading::Ticket) => {
                    tickets.entry(self.is_local.then(|| group_of(launch, work_item))).or_default().push(value);
                }
                _ => return Some(format!("work-item {work_item} read {value}, which nothing wrote")),
            }
        }
        tickets.into_values().find_map(|mut taken| {
            taken.sort();
            let is_complete = taken.iter().copied().eq(0..taken.len() as u32);
            (!is_complete).then(|| format!("the tickets that were taken under a lock are {taken:?}"))
        })
    }
}

fn group_of(launch: &Launch, mut work_item: usize) -> Vec<usize> {
    let coordinate = |(global, local): (&usize, &usize)| {
        let id = work_item % global;
        work_item /= global;
        id / local
    };
    launch.global.iter().zip(&launch.local).map(coordinate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tickets_count_up_in_any_order_within_their_scope() {
        let is_possible = |reading, is_local, words: [u32; 4]| {
            let launch = Launch { offset: vec![0], global: vec![4], local: vec![2] };
            let log = Log { argument: 0, sites: vec![reading], is_local };
            log.contradiction(&launch, words.map(u32::to_le_bytes).as_flattened()).is_none()
        };
        assert!(is_possible(Reading::Ticket, false, [3, 0, 1, 2]));
        assert!(is_possible(Reading::Ticket, true, [2, 1, 1, 2]));
        assert!(!is_possible(Reading::Ticket, false, [2, 1, 1, 2]));
        assert!(!is_possible(Reading::Ticket, true, [1, 2, 3, 4]));
        assert!(!is_possible(Reading::Flag, false, [1, 2, 3, 0]));
    }
}
