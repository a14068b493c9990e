//! Solves for a fact about each value that follows from the facts about its operands, around loops too.
//!
//! One sweep visits every value. After it, a value is visited again only when an operand has changed. Sweeping until
//! nothing changes would give the same facts, but takes a sweep for each of many loops that feed one another.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use ferrocl_ir::{Block, Flow, Function, Value};

use super::incoming;

/// A value and where it is defined.
#[derive(Clone, Copy)]
pub struct Site {
    pub value: Value,
    pub block: Block,
    /// Its index among the block's parameters, if it is one.
    pub param: Option<usize>,
}

impl Site {
    /// A block's parameters, then its instructions.
    pub fn all_in(function: &Function, block: Block) -> impl Iterator<Item = Self> + '_ {
        let instruction = move |&value| Self { value, block, param: None };
        Self::params_of(function, block).chain(function.blocks[block].instructions.iter().map(instruction))
    }

    pub fn params_of(function: &Function, block: Block) -> impl Iterator<Item = Self> + '_ {
        let param = move |(index, &value)| Self { value, block, param: Some(index) };
        function.blocks[block].params.iter().enumerate().map(param)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Visit {
    /// What comes along back edges has not been visited.
    First,
    Again,
}

/// `update` works out a value's fact, and says whether that has changed.
pub fn settle(function: &Function, flow: &Flow, update: impl FnMut(Site, Visit) -> bool) {
    settle_among(function, flow, |block| Site::all_in(function, block), update);
}

/// The same, where only the facts about the sites that `sites_in` lists can change.
pub fn settle_among<Sites: Iterator<Item = Site>>(
    function: &Function,
    flow: &Flow,
    sites_in: impl Fn(Block) -> Sites,
    mut update: impl FnMut(Site, Visit) -> bool,
) {
    let (mut count, mut carried) = (0, Vec::new());
    for &block in &flow.order {
        let is_header = flow.is_header(block);
        sites_in(block).for_each(|site| {
            update(site, Visit::First);
            carried.extend((is_header && site.param.is_some()).then_some((count, site)));
            count += 1;
        });
    }
    let Some(changed) = carried.iter().position(|&(_, site)| update(site, Visit::Again)) else { return };

    let mut sites = Vec::with_capacity(count as usize);
    flow.order.iter().for_each(|&block| sites.extend(sites_in(block)));
    let mut agenda = Agenda::new(function, flow, &sites);
    carried[changed + 1..].iter().for_each(|&(index, _)| agenda.add(0, index));
    agenda.add_users(0, carried[changed].0, carried[changed].1.value);
    while let Some((round, index)) = agenda.pop() {
        let site = sites[index as usize];
        if update(site, Visit::Again) {
            agenda.add_users(round, index, site.value);
        }
    }
}

/// The sites that are yet to be visited, by their indices, in the order in which sweeps would come to them.
struct Agenda {
    /// Each value's latest use, as an index into `uses`.
    last_uses: Vec<u32>,
    /// The site of each use, and the use of that value before it. The first stands for none.
    uses: Vec<(u32, u32)>,
    pending: BinaryHeap<Reverse<(u32, u32)>>,
    is_pending: Vec<bool>,
}

impl Agenda {
    fn new(function: &Function, flow: &Flow, sites: &[Site]) -> Self {
        let (mut last_uses, mut uses) = (vec![0; function.values.len()], Vec::with_capacity(2 * sites.len()));
        uses.push((0, 0));
        for (site, index) in sites.iter().zip(0..) {
            let mut note = |operand: Value| {
                let earlier = std::mem::replace(&mut last_uses[operand.index()], uses.len() as u32);
                uses.push((index, earlier));
            };
            match site.param {
                Some(param) => incoming(function, flow, site.block, param).for_each(|(_, arg)| note(arg)),
                None => function.args(site.value).iter().for_each(|&arg| note(arg)),
            }
        }
        Self { last_uses, uses, pending: BinaryHeap::new(), is_pending: vec![false; sites.len()] }
    }

    fn add(&mut self, round: u32, index: u32) {
        if !std::mem::replace(&mut self.is_pending[index as usize], true) {
            self.pending.push(Reverse((round, index)));
        }
    }

    fn add_users(&mut self, round: u32, index: u32, value: Value) {
        let mut next = self.last_uses[value.index()];
        while next != 0 {
            let user;
            (user, next) = self.uses[next as usize];
            self.add(round + u32::from(user <= index), user);
        }
    }

    fn pop(&mut self) -> Option<(u32, u32)> {
        let Reverse((round, index)) = self.pending.pop()?;
        self.is_pending[index as usize] = false;
        Some((round, index))
    }
}
