//! The commands and events of one family, and what each waits for.
//!
//! A command *ends* when its own kernel has run, and is *complete* once its children are too. Kernels may nest without
//! limit, so nothing here is recursive.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;

use hashbrown::HashMap;

use crate::command::launch::NdRange;
use crate::object::{Arguments, Kernel, QueueRoom};
use crate::os;
use crate::sched::Observer;

/// It is also the handle of the node's event, and is never used again.
pub(super) type Id = u64;

/// The launch that the host enqueued.
pub(super) const ROOT: Id = 1;

pub(super) struct Child {
    pub kernel: Kernel,
    pub arguments: Arguments,
    pub range: NdRange,
}

/// A command that waits for nothing any more.
pub(super) struct Turn {
    pub id: Id,
    /// Absent for a marker, and after a failed event.
    pub child: Option<Box<Child>>,
    pub after: Vec<Arc<dyn Observer>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Outcome {
    /// Not complete, which is for good once no command is ready.
    #[default]
    Stuck,
    Complete,
    Failed,
}

#[derive(Default)]
struct Node {
    parent: Option<Id>,
    is_user_event: bool,
    /// Until it starts.
    command: Option<(Option<Box<Child>>, QueueRoom)>,
    /// The end of its parent, and the events of its wait list.
    unmet: usize,
    /// Its own end, and its children that are not complete.
    open: usize,
    /// Those that wait for it to end.
    children: Vec<Id>,
    /// Those that wait for it to be complete.
    successors: Vec<Id>,
    /// How often kernels hold its event.
    references: u64,
    has_failed: bool,
    /// When it started, ended and was complete.
    times: [u64; 3],
    /// The addresses to which its times are to be written.
    captures: Vec<usize>,
    /// In a run that looks for races: the launches that it comes after, and from its start its own and its descendants'.
    observers: Vec<Arc<dyn Observer>>,
}

impl Node {
    fn durations(&self) -> [u64; 2] {
        let [start, end, completion] = self.times;
        [end, completion].map(|time| time.saturating_sub(start))
    }

    /// Whether anything may yet depend on when it is complete.
    fn is_watched(&self) -> bool {
        self.references > 0 || !self.successors.is_empty() || !self.captures.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Graph {
    nodes: HashMap<Id, Node>,
    latest: Id,
    ready: VecDeque<Id>,
    outcome: Outcome,
    /// How many events kernels hold.
    pub events: usize,
    pub enqueued: u64,
    /// Profiling information, with the address that it has yet to be written to.
    pub due: Vec<(usize, [u64; 2])>,
}

impl Graph {
    pub fn new() -> Self {
        let mut graph = Self::default();
        graph.add(Node::default());
        graph
    }

    fn add(&mut self, node: Node) -> Id {
        self.latest += 1;
        self.events += node.references as usize;
        self.nodes.insert(self.latest, Node { open: 1, ..node });
        self.latest
    }

    fn node(&mut self, id: Id) -> &mut Node {
        self.nodes.get_mut(&id).expect("a node stays while another refers to it")
    }

    fn event(&mut self, id: Id) -> Option<&mut Node> {
        self.nodes.get_mut(&id).filter(|node| node.references > 0)
    }

    pub fn is_event(&mut self, id: Id) -> bool {
        self.event(id).is_some()
    }

    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// The parent is running, and the wait list holds only events.
    pub fn add_command(
        &mut self,
        parent: Id,
        command: (Option<Box<Child>>, QueueRoom),
        waits: &[Id],
        has_event: bool,
    ) -> Id {
        let (command, references) = (Some(command), has_event.into());
        let id =
            self.add(Node { parent: Some(parent), command, unmet: 1 + waits.len(), references, ..Node::default() });
        self.enqueued += 1;
        let parent = self.node(parent);
        parent.open += 1;
        parent.children.push(id);
        for &earlier in waits {
            let earlier = self.node(earlier);
            if earlier.open > 0 {
                earlier.successors.push(id);
            } else {
                let (has_failed, observers) = (earlier.has_failed, earlier.observers.clone());
                self.meet(id, has_failed, &observers);
            }
        }
        id
    }

    pub fn add_user_event(&mut self) -> Id {
        self.add(Node { is_user_event: true, references: 1, ..Node::default() })
    }

    /// This and the next three give nothing unless the event is one that they can be used on.
    pub fn retain(&mut self, id: Id) -> Option<()> {
        self.event(id).map(|node| node.references += 1)
    }

    pub fn release(&mut self, id: Id) -> Option<()> {
        let node = self.event(id)?;
        node.references -= 1;
        let (is_last, is_over) = (node.references == 0, node.open == 0 || node.is_user_event);
        if is_over && !node.is_watched() {
            self.nodes.remove(&id);
        }
        self.events -= usize::from(is_last);
        Some(())
    }

    pub fn set_user_event(&mut self, id: Id, setter: Id, has_failed: bool) -> Option<()> {
        let observers = self.node(setter).observers.clone();
        let node = self.event(id).filter(|node| node.is_user_event && node.open > 0)?;
        (node.has_failed, node.observers) = (has_failed, observers);
        self.close(id);
        Some(())
    }

    pub fn capture(&mut self, id: Id, address: usize) -> Option<()> {
        let node = self.event(id).filter(|node| !node.is_user_event)?;
        if node.open > 0 {
            node.captures.push(address);
        } else {
            let durations = node.durations();
            self.due.push((address, durations));
        }
        Some(())
    }

    pub fn take_ready(&mut self, most: usize) -> Vec<Turn> {
        let ids = Vec::from_iter(self.ready.drain(..most.min(self.ready.len())));
        let turn = |id| {
            let node = self.node(id);
            let child = node.command.take().and_then(|(child, _room)| child).filter(|_| !node.has_failed);
            Turn { id, child, after: take(&mut node.observers) }
        };
        ids.into_iter().map(turn).collect()
    }

    pub fn observe(&mut self, id: Id, observer: Arc<dyn Observer>) {
        self.node(id).observers = vec![observer];
    }

    pub fn end(&mut self, id: Id, [start, end]: [u64; 2]) {
        let node = self.node(id);
        node.times = [start, end, end];
        let (children, observers) = (take(&mut node.children), node.observers.clone());
        // Its parent adopts the children if no one can tell, so a kernel may enqueue its successor for ever.
        if let Some(parent) = node.parent.filter(|_| !node.is_watched()) {
            node.open -= children.len();
            self.node(parent).open += children.len();
            children.iter().for_each(|&child| self.node(child).parent = Some(parent));
        }
        children.into_iter().for_each(|child| self.meet(child, false, &observers));
        self.close(id);
    }

    fn meet(&mut self, id: Id, has_failed: bool, observers: &[Arc<dyn Observer>]) {
        let node = self.node(id);
        node.has_failed |= has_failed;
        node.observers.extend_from_slice(observers);
        node.unmet -= 1;
        if node.unmet == 0 {
            self.ready.push_back(id);
        }
    }

    /// Counts one part of a node as over, and completes it and its ancestors as far as that was their last.
    fn close(&mut self, mut id: Id) {
        loop {
            let node = self.node(id);
            node.open -= 1;
            if node.open > 0 {
                return;
            }
            node.times[2] = os::now();
            let (parent, has_failed, durations) = (node.parent, node.has_failed, node.durations());
            let (successors, captures, observers) =
                (take(&mut node.successors), take(&mut node.captures), node.observers.clone());
            if !node.is_watched() {
                self.nodes.remove(&id);
            }
            self.due.extend(captures.into_iter().map(|address| (address, durations)));
            successors.into_iter().for_each(|successor| self.meet(successor, has_failed, &observers));
            if id == ROOT {
                self.outcome = if has_failed { Outcome::Failed } else { Outcome::Complete };
            }
            let Some(parent) = parent else { return };
            let node = self.node(parent);
            node.has_failed |= has_failed;
            node.observers.extend(observers);
            id = parent;
        }
    }
}
