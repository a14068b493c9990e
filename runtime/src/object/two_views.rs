//! Coarse-grained shared memory on a device without unified memory: one address, with other contents for each side.
//!
//! Pointers that are stored in it must work for both, so the two views take turns at that address. The host's is there,
//! and the device's is hidden, except in the bytes that a running command has on loan. Mapped bytes are the same in both,
//! and stay where they are.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr;
use std::sync::{Arc, Mutex};

use super::Memory;
use crate::os::{Allocation, lock};

/// Its methods take addresses within the allocation.
pub(crate) struct TwoViews {
    visible: Arc<Allocation>,
    hidden: Allocation,
    /// By the offsets at which they begin. Each ends where the next begins, and neighbours differ.
    parts: Mutex<BTreeMap<usize, Part>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Part {
    /// Loans and mappings.
    users: usize,
    /// It has been lent since it last had no user, so the hidden view is the host's.
    is_swapped: bool,
}

impl TwoViews {
    /// The two are equally large.
    pub(super) fn new(visible: Arc<Allocation>, hidden: Allocation) -> Self {
        Self { visible, hidden, parts: Mutex::default() }
    }

    pub fn map(&self, addresses: Range<usize>) {
        self.change(addresses, |part, [visible, hidden], size| {
            if part.users == 0 {
                // SAFETY: see `change`.
                unsafe { ptr::copy_nonoverlapping(hidden, visible, size) };
            }
            part.users += 1;
        });
    }

    pub fn unmap(&self, addresses: Range<usize>, writes: bool) {
        self.change(addresses.clone(), |part, [visible, hidden], size| {
            // The host keeps what it has seen, and the device gets what the host has written.
            if part.users > 0 && (writes || part.is_swapped) {
                // SAFETY: see `change`.
                unsafe { ptr::copy_nonoverlapping(visible, hidden, size) };
            }
        });
        self.release(addresses);
    }

    fn lend(&self, addresses: Range<usize>) {
        self.change(addresses, |part, [visible, hidden], size| {
            if part.users == 0 {
                // SAFETY: see `change`.
                unsafe { ptr::swap_nonoverlapping(visible, hidden, size) };
            }
            *part = Part { users: part.users + 1, is_swapped: true };
        });
    }

    fn release(&self, addresses: Range<usize>) {
        self.change(addresses, |part, [visible, hidden], size| {
            // An unmap may follow a map that has failed.
            part.users = part.users.saturating_sub(1);
            if part.users == 0 && std::mem::take(&mut part.is_swapped) {
                // SAFETY: see `change`.
                unsafe { ptr::swap_nonoverlapping(visible, hidden, size) };
            }
        });
    }

    /// Calls `update` for each part of a range, with where its two views begin and its size. Those lie within the two
    /// allocations. Nothing else touches the hidden view, and only the part's users may touch the visible one.
    fn change(&self, addresses: Range<usize>, update: impl Fn(&mut Part, [*mut u8; 2], usize)) {
        let [start, end] = [addresses.start, addresses.end].map(|address| address - self.visible.start().addr());
        let mut parts = lock(&self.parts);
        let before = |parts: &BTreeMap<usize, Part>, offset| {
            parts.range(..offset).next_back().map_or_else(Part::default, |(_, &part)| part)
        };
        for edge in [start, end] {
            let part = before(&parts, edge);
            parts.entry(edge).or_insert(part);
        }
        let mut next = end;
        for (&offset, part) in parts.range_mut(start..end).rev() {
            update(part, [self.visible.start(), self.hidden.start()].map(|it| it.wrapping_add(offset)), next - offset);
            next = offset;
        }
        let mut previous = before(&parts, start);
        parts.extract_if(start..=end, |_, part| std::mem::replace(&mut previous, *part) == *part).for_each(drop);
    }
}

/// While this lives, some bytes are as the device has them.
pub struct Loan {
    memory: Memory,
    addresses: Range<usize>,
}

impl Memory {
    /// Whatever touches these bytes for the device must hold the result meanwhile. Most memory needs no loan.
    pub fn lend(&self) -> Option<Loan> {
        self.lend_part(self.addresses())
    }

    pub(crate) fn lend_part(&self, addresses: Range<usize>) -> Option<Loan> {
        self.two_views()?.lend(addresses.clone());
        Some(Loan { memory: self.clone(), addresses })
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.memory.two_views().expect("it was lent").release(self.addresses.clone());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::config::Config;
    use crate::object::Device;

    const SIZE: usize = 12;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// Each step begins a loan or a mapping, or ends one.
        #[test]
        fn every_user_sees_what_all_users_have_written(
            steps in prop::collection::vec((0..5usize, 0..SIZE, 0..=SIZE, any::<prop::sample::Index>()), 0..40),
        ) {
            let memory = Memory::undefined_in_two_views(&Device::new(Config::default()), SIZE).unwrap();
            let (views, base) = (memory.two_views().unwrap(), memory.address().addr());
            // SAFETY: the offsets are within the memory, which only this thread uses.
            let exchange = |offset, value| unsafe { memory.address().add(offset).replace(value) };
            let end = |(kind, addresses)| if kind == 0 { views.release(addresses) } else { views.unmap(addresses, kind == 1) };
            let (mut expected, mut users) = ([0; SIZE], Vec::<(usize, Range<usize>)>::new());
            for (number, (kind, start, length, index)) in (1..).zip(steps) {
                if kind > 2 && !users.is_empty() {
                    end(users.swap_remove(index.index(users.len())));
                } else if kind <= 2 {
                    let addresses = base + start..base + SIZE.min(start + length);
                    if kind == 0 { views.lend(addresses.clone()) } else { views.map(addresses.clone()) }
                    for offset in addresses.clone().map(|address| address - base) {
                        let value = if kind == 2 { expected[offset] } else { number };
                        prop_assert_eq!(exchange(offset, value), std::mem::replace(&mut expected[offset], value));
                    }
                    users.push((kind, addresses));
                }
                let is_unused = |offset: &usize| !users.iter().any(|(_, used)| used.contains(&(base + offset)));
                (0..SIZE).filter(is_unused).for_each(|offset| _ = exchange(offset, u8::MAX));
            }
            users.into_iter().for_each(end);
            prop_assert!(lock(&views.parts).is_empty());
            let _loan = memory.lend();
            prop_assert_eq!(std::array::from_fn(|offset| exchange(offset, 0)), expected);
        }
    }
}
