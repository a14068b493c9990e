//! Waiting for the commands of several queues, as freeing memory may have to.

use std::sync::{Arc, Mutex, Weak, mpsc};

use super::queue::{Keep, Order, Queue};
use crate::object::{Destructors, Device, Memory};
use crate::os::{ForkSafeLock, lock};
use crate::sched::{Caller, Dependence, Event};

/// The unfinished commands of some queues. It keeps no queue alive.
#[derive(Default)]
pub struct Backlog(ForkSafeLock<Vec<Weak<Mutex<Order>>>>);

impl Backlog {
    pub fn add(&self, queue: &Queue) {
        self.0.write(|orders| {
            if orders.len() == orders.capacity() {
                orders.retain(|order| order.strong_count() > 0);
                orders.reserve(orders.len());
            }
            orders.push(Arc::downgrade(&queue.order));
        });
    }

    fn pending(&self) -> Vec<Event> {
        let orders: Vec<_> = self.0.read(|orders| orders.iter().filter_map(Weak::upgrade).collect());
        orders.iter().flat_map(|order| lock(order).pending()).collect()
    }

    /// Waits for all that has been enqueued so far, however it ends.
    pub fn finish(&self) {
        self.pending().iter().for_each(|event| _ = event.wait());
    }

    /// Lets go of `memory`, and waits until no command that has been enqueued so far holds it. Waiting for all of them
    /// could hang, since one that has nothing to do with the memory may be waiting for the caller.
    pub fn finish_users_of(&self, device: &Device, memory: Memory) {
        self.await_release(device, memory);
        // A command lets go of its memory just before it completes.
        self.pending().iter().filter(|event| event.is_ending()).for_each(|event| _ = event.wait());
    }

    fn await_release(&self, device: &Device, memory: Memory) {
        let (sender, signals) = mpsc::channel();
        let signal_on = |destructors: &Destructors| {
            let sender = sender.clone();
            destructors.push(move || _ = sender.send(()));
        };
        signal_on(memory.destructors());
        drop(memory);
        if signals.try_recv().is_ok() {
            return;
        }
        // What holds the memory may be a buffer, which outlasts every command.
        let after_all = Destructors::default();
        signal_on(&after_all);
        let marker = Event::held(device.origin(None), Some(Arc::new(Keep { _owner: after_all })), None, false);
        self.pending().iter().for_each(|earlier| marker.depend_on(earlier, Dependence::QueueOrder));
        marker.release(Caller::Returns);
        device.flush();
        _ = signals.recv();
    }
}
