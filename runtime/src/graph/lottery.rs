//! How a shuffled device picks its commands: one at a time, in an order that timing has no say in.
//!
//! A command is held back until a flush, so that it has others to be shuffled with. Among those that are ready, the
//! earliest flush goes first and then the lowest lot. So nothing that is enqueued meanwhile can change the order.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use super::Event;
use crate::device::Device;
use crate::internal::lock;
use crate::os::ProcessLocal;
use crate::shuffle::{Dice, Key};

thread_local! {
    /// Whether this thread is the one that draws, and so is in a command.
    static IS_DRAWING: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    flushes_before: u64,
    lot: Key,
}

pub(crate) struct Lottery {
    pub dice: Dice,
    drum: ProcessLocal<Mutex<Drum>>,
}

#[derive(Default)]
struct Drum {
    flushes: u64,
    ready: BTreeMap<Ticket, Event>,
    is_being_drawn: bool,
}

impl Drum {
    fn has_due(&self) -> bool {
        self.ready.first_key_value().is_some_and(|(ticket, _)| ticket.flushes_before < self.flushes)
    }

    fn take_due(&mut self) -> Option<Event> {
        self.has_due().then(|| self.ready.pop_first()).flatten().map(|(_, event)| event)
    }
}

impl Lottery {
    pub fn new(seed: u64) -> Self {
        Self { dice: Dice::new(seed), drum: ProcessLocal::new() }
    }

    fn drum(&self) -> MutexGuard<'_, Drum> {
        lock(self.drum.get())
    }

    pub(super) fn ticket(&self) -> Ticket {
        Ticket { flushes_before: self.drum().flushes, lot: self.dice.roll() }
    }

    /// Takes those that have a ticket, among commands that have become ready. None is drawn before all are in.
    pub(super) fn enter(ready: &[Event]) {
        let entrants =
            ready.iter().filter_map(|event| Some((event, event.0.ticket?, event.0.origin.device.lottery()?)));
        entrants.clone().for_each(|(event, ticket, lottery)| _ = lottery.drum().ready.insert(ticket, event.clone()));
        entrants.for_each(|(event, _, lottery)| lottery.start(&event.0.origin.device, lottery.drum()));
    }

    /// Lets every command that has been enqueued so far run.
    pub fn flush(&self, device: &Device) {
        let mut drum = self.drum();
        drum.flushes += 1;
        self.start(device, drum);
    }

    /// Does what a thread must before it sleeps. A native kernel goes on drawing, as no other thread will.
    pub(super) fn wait(&self, device: &Device, is_over: impl Fn() -> bool) {
        self.flush(device);
        let next = || self.drum().take_due();
        while IS_DRAWING.get()
            && !is_over()
            && let Some(event) = next()
        {
            Event::dispatch(event.take_part());
        }
    }

    fn start(&self, device: &Device, mut drum: MutexGuard<'_, Drum>) {
        if drum.is_being_drawn || !drum.has_due() {
            return;
        }
        drum.is_being_drawn = true;
        drop(drum);
        match device.pool() {
            Ok(pool) => {
                let device = device.clone();
                pool.spawn(move || device.lottery().expect("the device is shuffled").draw(|_| {}));
            }
            Err(error) => self.draw(|event| event.doom(&error)),
        }
    }

    fn draw(&self, prepare: impl Fn(&Event)) {
        let next = || {
            let mut drum = self.drum();
            drum.is_being_drawn = drum.has_due();
            drum.take_due()
        };
        let outer = IS_DRAWING.replace(true);
        while let Some(event) = next() {
            prepare(&event);
            Event::dispatch(event.take_part());
        }
        IS_DRAWING.set(outer);
    }
}
