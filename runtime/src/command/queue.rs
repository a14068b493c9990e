//! Queues, which put commands in order. A queue only adds edges to the graph.

use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use super::transfer::Transfer;
use super::{Command, Kind};
use crate::error::{Result, error};
use crate::object::{Device, Memory, Operation, Region, Timeline};
use crate::os::lock;
use crate::sched::{Caller, Demand, Dependence, Event, Observer, Origin, Policy, Runner, Work, await_callbacks};

pub(super) type Predecessors = SmallVec<[usize; 2]>;
/// A command's work and its observer, as the tools want them.
type Instrumented = (Option<Arc<dyn Work>>, Option<Arc<dyn Observer>>);

/// Does nothing but own something until its turn has come.
pub(super) struct Keep<T> {
    pub _owner: T,
}

impl<T: Send + Sync> Work for Keep<T> {
    fn demand(&self) -> Demand {
        Demand::Brief
    }

    fn run(&self, _: &mut Runner) -> Result<()> {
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
    device: Device,
    origin: Arc<Origin>,
    pub(super) order: Arc<Mutex<Order>>,
    timeline: Option<Arc<dyn Timeline>>,
}

/// The commands that later ones may have to wait for. In an in-order queue, every command is a barrier.
#[derive(Default)]
pub(super) struct Order {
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
        let waits_for_all = in_order || (kind != Kind::Ordinary && !has_wait_list);
        if waits_for_all {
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

    /// Once these commands have finished, all have.
    pub(super) fn pending(&mut self) -> SmallVec<[Event; 1]> {
        // Otherwise each call would go through the same finished commands again.
        self.uncovered.retain(|event| !event.is_bygone());
        self.barrier.iter().chain(&self.uncovered).filter(|event| !event.is_bygone()).cloned().collect()
    }
}

impl Queue {
    pub fn new(device: &Device, mode: QueueMode) -> Self {
        let hooks = device.hooks();
        hooks.sanitizer.iter().for_each(|sanitizer| sanitizer.add_queue(mode.out_of_order));
        Self {
            device: device.clone(),
            origin: device.origin(hooks.shuffler.clone().map(|shuffler| shuffler as Arc<dyn Policy>)),
            order: Arc::new(Mutex::new(Order { mode, ..Order::default() })),
            timeline: hooks.tracer.clone().map(|tracer| tracer.timeline(device.index())),
        }
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn mode(&self) -> QueueMode {
        lock(&self.order).mode
    }

    pub fn set_mode(&self, mode: QueueMode) {
        if let Some(sanitizer) = self.device.hooks().sanitizer.as_ref().filter(|_| mode.out_of_order) {
            sanitizer.add_queue(true);
        }
        lock(&self.order).mode = mode;
    }

    /// The command starts as soon as the queue's order and `wait_list` allow, and fails if one in `wait_list` does.
    pub fn enqueue(&self, command: Command, wait_list: &[Event]) -> Event {
        self.submit(command, wait_list, Caller::Returns)
    }

    /// Enqueues the command and waits for it.
    pub fn run(&self, command: Command, wait_list: &[Event]) -> Result<Event> {
        let event = self.submit(command, wait_list, Caller::Waits);
        // The earlier command's own code would say that this one lacks resources. Some clients then try again in
        // silence.
        let blame = |fault| error!(ExecStatusErrorForEventsInWaitList, "an earlier command has failed: {fault}");
        let outcome = event.wait();
        await_callbacks();
        outcome.and(self.take_fault().map_err(blame)).map(|()| event)
    }

    /// Waits for every command that has been enqueued.
    pub fn finish(&self) -> Result<()> {
        let pending = lock(&self.order).pending();
        // A command that failed because of its wait list says so through its own event.
        pending.iter().for_each(|event| _ = event.wait());
        await_callbacks();
        self.take_fault()
    }

    /// Drops `owner` once every command that has been enqueued has finished, without waiting for that.
    pub fn keep_until_finished(&self, owner: impl Send + Sync + 'static) {
        // A backlog must find the commands even if the queue is dropped.
        let work = Arc::new(Keep { _owner: (owner, self.order.clone()) });
        let event = Event::held(self.device.origin(None), Some(work), self.device.observer(None), false);
        lock(&self.order).add(&event, Kind::Marker, false);
        event.release(Caller::Returns);
    }

    /// Most applications never look at a kernel's event, so the next call that waits tells them if it could not run.
    fn take_fault(&self) -> Result<()> {
        lock(&self.origin.fault).take().map_or(Ok(()), Err)
    }

    fn instrument(&self, command: Command) -> Instrumented {
        let observer = self.device.observer(command.operation.as_ref());
        let work = command.operation.map(|operation| match &self.timeline {
            Some(timeline) => timeline.clone().record(operation, command.name),
            None => operation,
        });
        (work, observer)
    }

    fn submit(&self, command: Command, wait_list: &[Event], caller: Caller) -> Event {
        let preparations = command.operation.as_ref().map_or(Vec::new(), |it| it.preparations().to_vec());
        let (kind, (work, observer)) = (command.kind, self.instrument(command));
        let mut order = lock(&self.order);
        let event = Event::held(self.origin.clone(), work, observer, order.mode.profiling);
        wait_list.iter().for_each(|earlier| event.depend_on(earlier, Dependence::WaitList));
        preparations.iter().for_each(|earlier| event.depend_on(earlier, Dependence::QueueOrder));
        order.add(&event, kind, !wait_list.is_empty());
        drop(order);
        event.release(caller);
        event
    }

    /// Enqueues several commands as one. Each comes with the indices of those that it follows. The first must be before
    /// all others, and the last after them.
    pub(super) fn submit_as_one(&self, graph: Vec<(Command, Predecessors)>, wait_list: &[Event]) -> Event {
        let graph = Vec::from_iter(graph.into_iter().map(|(command, after)| (self.instrument(command), after)));
        let (mut order, mut events) = (lock(&self.order), Vec::with_capacity(graph.len()));
        for ((work, observer), after) in graph {
            let event = Event::held(self.origin.clone(), work, observer, order.mode.profiling);
            after.into_iter().for_each(|index| event.depend_on(&events[index], Dependence::WaitList));
            events.push(event);
        }
        let (first, last) = (&events[0], &events[events.len() - 1]);
        wait_list.iter().for_each(|earlier| first.depend_on(earlier, Dependence::WaitList));
        order.add(first, Kind::Ordinary, !wait_list.is_empty());
        if events.len() > 1 {
            last.count_from(first);
            order.add(last, Kind::Ordinary, true);
        }
        drop(order);
        events.iter().rev().for_each(|event| event.release(Caller::Returns));
        last.clone()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.device().flush();
    }
}

/// New memory with the bytes of `original`. The copy is none of the application's commands, and so is not shuffled with
/// those or made to wait for them.
pub fn copy_to_device(device: &Device, original: Memory) -> Result<Memory> {
    let memory = Memory::new(device, original.size())?;
    let copy: Arc<dyn Operation> = Arc::new(Transfer::copy(Region::whole(original), Region::whole(memory.clone())));
    let event = Event::held(device.origin(None), Some(copy.clone()), device.observer(Some(&copy)), false);
    let run = || {
        event.release(Caller::Waits);
        event.wait()
    };
    device.traced(run, |_| copy.label()).map(|()| memory)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn finishing_an_out_of_order_queue_does_not_pay_for_an_earlier_burst() {
        let device = Device::new(Config::default());
        let (queue, gate) =
            (Queue::new(&device, QueueMode { out_of_order: true, profiling: false }), device.user_event());
        (0..1000).for_each(|_| _ = queue.enqueue(Command::NOTHING, std::slice::from_ref(gate.event())));
        gate.finish(Ok(()));
        (0..2).try_for_each(|_| queue.finish()).unwrap();
        assert!(lock(&queue.order).uncovered.is_empty());
    }
}
