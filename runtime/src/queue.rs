//! Commands, and the queues that put them in order. A queue only adds edges to the graph.

use std::sync::{Arc, Mutex};

use serde_json::json;
use smallvec::SmallVec;

use crate::Result;
use crate::callbacks::await_callbacks;
use crate::check::MapCommand;
use crate::device::Device;
use crate::graph::{Caller, Demand, Dependence, Event, Origin, Work};
use crate::internal::{error, lock};
use crate::trace::{Label, Tracks};
use crate::transfer::{Region, Transfer};

/// Something to enqueue, with all that it uses.
pub struct Command {
    work: Option<Arc<dyn Work>>,
    kind: Kind,
    name: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Ordinary,
    /// With an empty wait list, it waits for all earlier commands.
    Marker,
    /// A marker that all later commands wait for.
    Barrier,
}

impl Command {
    /// Takes its turn and does nothing, which is all that migrating shared memory needs.
    pub const NOTHING: Self = Self { work: None, kind: Kind::Ordinary, name: None };
    pub const MARKER: Self = Self { kind: Kind::Marker, ..Self::NOTHING };
    pub const BARRIER: Self = Self { kind: Kind::Barrier, ..Self::NOTHING };

    pub(crate) fn new(work: impl Work + 'static) -> Self {
        Self { work: Some(Arc::new(work)), kind: Kind::Ordinary, name: None }
    }

    /// Says what a trace is to call the command, which may be a read to its caller and only a copy here.
    pub fn named(self, name: Option<&'static str>) -> Self {
        Self { name, ..self }
    }

    /// The regions must hold the same number of bytes, which are matched in order.
    pub fn copy(source: Region, destination: Region) -> Self {
        Self::new(Transfer::copy(source, destination))
    }

    pub fn fill(pattern: &[u8], destination: Region) -> Result<Self> {
        Transfer::fill(pattern, destination).map(Self::new)
    }

    /// Only a checked run has anything to do for it.
    pub fn map(region: Region, writes: bool) -> Self {
        match region.memory().ledger() {
            Some(_) => Self::new(MapCommand { region, writes, unmaps: false }),
            None => Self::NOTHING,
        }
    }

    /// Keeps the memory alive until its turn has come.
    pub fn unmap(region: Region, writes: bool) -> Self {
        Self::new(MapCommand { region, writes, unmaps: true })
    }

    /// Calls `function` on a worker.
    pub fn native(function: impl FnOnce() + Send + 'static) -> Self {
        Self::new(Native { category: "kernel", name: "native kernel", function: Mutex::new(Some(function)) })
    }

    /// Calls `function`, which frees memory, on a worker.
    pub fn free(function: impl FnOnce() + Send + 'static) -> Self {
        Self::new(Native { category: "transfer", name: "free", function: Mutex::new(Some(function)) })
    }
}

struct Native<F> {
    category: &'static str,
    name: &'static str,
    function: Mutex<Option<F>>,
}

impl<F: FnOnce() + Send> Work for Native<F> {
    fn demand(&self) -> Demand {
        Demand::Workers(1)
    }

    fn label(&self) -> Label {
        Label { category: self.category, name: self.name.into(), details: json!({}) }
    }

    fn run(&self) -> Result<()> {
        let function = lock(&self.function).take();
        function.expect("there is one runner")();
        Ok(())
    }
}

/// Does nothing but own something until its turn has come.
struct Keep<T> {
    _owner: T,
}

impl<T: Send + Sync> Work for Keep<T> {
    fn demand(&self) -> Demand {
        Demand::Brief
    }

    fn label(&self) -> Label {
        unreachable!("it is not one of a queue's commands")
    }

    fn run(&self) -> Result<()> {
        Ok(())
    }
}

/// How a queue treats the commands that are enqueued from now on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueueMode {
    pub out_of_order: bool,
    pub profiling: bool,
}

pub struct Queue {
    origin: Arc<Origin>,
    order: Mutex<Order>,
    tracks: Option<Arc<Tracks>>,
}

/// The commands that later ones may have to wait for. In an in-order queue, every command is a barrier.
#[derive(Default)]
struct Order {
    mode: QueueMode,
    barrier: Option<Event>,
    /// The commands that no barrier or marker waits for.
    uncovered: Vec<Event>,
}

impl Order {
    fn add(&mut self, event: &Event, kind: Kind, has_wait_list: bool) {
        let in_order = !self.mode.out_of_order;
        if let Some(barrier) = &self.barrier {
            event.depend_on(barrier, Dependence::QueueOrder);
        }
        if in_order || kind != Kind::Ordinary && !has_wait_list {
            self.uncovered.drain(..).for_each(|earlier| event.depend_on(&earlier, Dependence::QueueOrder));
        }
        if in_order || kind == Kind::Barrier {
            self.barrier = Some(event.clone());
            return;
        }
        // Pruning only when the list is full, and then leaving as much room again, keeps the cost per command constant.
        if self.uncovered.len() == self.uncovered.capacity() {
            self.uncovered.retain(|earlier| !earlier.is_bygone());
            self.uncovered.reserve(self.uncovered.len());
        }
        self.uncovered.push(event.clone());
    }
}

impl Queue {
    pub fn new(device: &Device, mode: QueueMode) -> Self {
        Self {
            origin: Arc::new(Origin { is_shuffled: device.lottery().is_some(), ..Origin::new(device) }),
            order: Mutex::new(Order { mode, ..Order::default() }),
            tracks: device.trace().map(|trace| Tracks::new(trace, device.index())),
        }
    }

    /// Runs a command that is none of the application's, and so is not shuffled with those or made to wait for them.
    pub(crate) fn run_apart(device: &Device, work: impl Work + 'static) -> Result<()> {
        let work: Arc<dyn Work> = Arc::new(work);
        let event = Event::held(Arc::new(Origin::new(device)), Some(work.clone()), false);
        let run = || {
            event.release(Caller::Waits);
            event.wait()
        };
        device.traced(run, |_| work.label())
    }

    pub fn device(&self) -> &Device {
        &self.origin.device
    }

    pub fn mode(&self) -> QueueMode {
        lock(&self.order).mode
    }

    pub fn set_mode(&self, mode: QueueMode) {
        lock(&self.order).mode = mode;
    }

    /// The command starts as soon as the queue's order and `wait_list` allow, and fails if one in `wait_list` does.
    pub fn enqueue(&self, command: Command, wait_list: &[Event]) -> Event {
        self.submit(command, wait_list, Caller::Returns)
    }

    /// Enqueues the command and waits for it.
    pub fn run(&self, command: Command, wait_list: &[Event]) -> Result<Event> {
        let event = self.submit(command, wait_list, Caller::Waits);
        // The earlier command's own code would say that this one lacks resources. Some clients then try again in silence.
        let blame = |fault| error!(ExecStatusErrorForEventsInWaitList, "an earlier command has failed: {fault}");
        let outcome = event.wait();
        await_callbacks();
        outcome.and(self.take_fault().map_err(blame)).map(|()| event)
    }

    /// Waits for every command that has been enqueued.
    pub fn finish(&self) -> Result<()> {
        let mut order = lock(&self.order);
        // Otherwise each call would go through the same finished commands again.
        order.uncovered.retain(|event| !event.is_bygone());
        let pending = order.barrier.iter().chain(&order.uncovered).filter(|event| !event.is_bygone());
        let pending: SmallVec<[Event; 1]> = pending.cloned().collect();
        drop(order);
        // A command that failed because of its wait list says so through its own event.
        pending.iter().for_each(|event| _ = event.wait());
        await_callbacks();
        self.take_fault()
    }

    /// Drops `owner` once every command that has been enqueued has finished, without waiting for that.
    pub fn keep_until_finished(&self, owner: impl Send + Sync + 'static) {
        let event = Event::held(Arc::new(Origin::new(self.device())), Some(Arc::new(Keep { _owner: owner })), false);
        lock(&self.order).add(&event, Kind::Marker, false);
        event.release(Caller::Returns);
    }

    /// Most applications never look at a kernel's event, so the next call that waits tells them if it could not run.
    fn take_fault(&self) -> Result<()> {
        lock(&self.origin.fault).take().map_or(Ok(()), Err)
    }

    fn submit(&self, command: Command, wait_list: &[Event], caller: Caller) -> Event {
        let work = match &self.tracks {
            Some(tracks) => command.work.map(|work| tracks.record(work, command.name)),
            None => command.work,
        };
        let mut order = lock(&self.order);
        let event = Event::held(self.origin.clone(), work, order.mode.profiling);
        wait_list.iter().for_each(|earlier| event.depend_on(earlier, Dependence::WaitList));
        order.add(&event, command.kind, !wait_list.is_empty());
        drop(order);
        event.release(caller);
        event
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.device().flush();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;
    use crate::graph::UserEvent;

    #[test]
    fn finishing_an_out_of_order_queue_does_not_pay_for_an_earlier_burst() {
        let device = Device::new(Config::default());
        let (queue, gate) =
            (Queue::new(&device, QueueMode { out_of_order: true, profiling: false }), UserEvent::new(&device));
        (0..1000).for_each(|_| _ = queue.enqueue(Command::NOTHING, std::slice::from_ref(gate.event())));
        gate.finish(Ok(()));
        (0..2).try_for_each(|_| queue.finish()).unwrap();
        assert!(lock(&queue.order).uncovered.is_empty());
    }
}
