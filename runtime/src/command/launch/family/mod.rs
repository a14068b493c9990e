//! Device-side enqueue. A kernel that enqueues is one command with all its descendants, which are its *family*.
//!
//! The command runs the kernel, and then wave after wave of the children that are ready. So no child starts before its
//! parent has ended, which satisfies every flag of `enqueue_kernel`, and the scheduler knows nothing of families.

mod graph;
mod requests;

use std::sync::{Arc, Mutex, OnceLock, Weak};

use graph::{Id, Outcome, ROOT, Turn};
pub(super) use requests::Member;
use requests::Shared;
use serde_json::json;

use super::NdRange;
use super::bind::Buffers;
use crate::command::Command;
use crate::error::{Error, Result, ensure, error};
use crate::object::{Arguments, Device, Effect, Kernel, Label, Operation};
use crate::os::{self, lock};
use crate::sched::{Caller, Demand, Event, Observer, Runner, Status, Work};

/// The most launches that are prepared at once. Each wave profits from the code that earlier ones had compiled.
const WAVE: usize = 256;

struct Family {
    kernel: Kernel,
    shared: Arc<Shared>,
    /// The kernel's own launch, until it starts.
    root: Mutex<Option<Arc<dyn Operation>>>,
    kernel_end: Arc<OnceLock<u64>>,
    observer: OnceLock<Weak<dyn Observer>>,
    /// Children reach these through the pointers that they capture.
    _buffers: Buffers,
}

/// A member that is about to run. A marker has no operation.
struct Prepared {
    id: Id,
    operation: Option<Arc<dyn Operation>>,
    after: Vec<Arc<dyn Observer>>,
}

impl Kernel {
    /// # Safety
    ///
    /// As for [`Self::launch`], also of the kernels that this one enqueues.
    pub(super) unsafe fn launch_family(
        &self,
        device: &Device,
        arguments: &Arguments,
        range: &NdRange,
    ) -> Result<Command> {
        let mut buffers = Buffers::new();
        self.bind(arguments, &mut Default::default(), &mut buffers)?;
        if device.hooks().sanitizer.is_some() {
            // Otherwise a checked kernel's pointers mean something only within its own launch.
            buffers.iter().for_each(|memory| device.publish_address(memory));
        }
        let shared = Arc::new(Shared::new(device, &self.program, arguments));
        // SAFETY: it is the same launch.
        let root = unsafe { self.launch_as(Some(Member::new(&shared, ROOT)), device, arguments, range) }?;
        if root.operation.is_none() {
            return Ok(root);
        }
        Ok(Command::new(Family {
            kernel: self.clone(),
            shared,
            root: Mutex::new(root.operation),
            kernel_end: Arc::default(),
            observer: OnceLock::new(),
            _buffers: buffers,
        }))
    }
}

impl Family {
    fn prepare(&self, Turn { id, child, after }: Turn) -> Result<Prepared> {
        let Some(child) = child else { return Ok(Prepared { id, operation: None, after }) };
        let member = Some(Member::new(&self.shared, id));
        // SAFETY: the caller of `launch_family` answers for the children too, and the family holds their memory.
        let command = unsafe { child.kernel.launch_as(member, &self.shared.device, &child.arguments, &child.range) }?;
        Ok(Prepared { id, operation: command.operation, after })
    }

    fn next_wave(&self) -> Result<Vec<Prepared>> {
        let turns = lock(&self.shared.graph).take_ready(WAVE);
        let mut turns = Vec::from_iter(turns.into_iter().map(Some));
        let key = turns.first().and_then(|first| Member::new(&self.shared, first.as_ref()?.id).key());
        let order = key
            .map_or_else(|| Box::new(0..turns.len()) as Box<dyn Iterator<Item = usize>>, |key| key.order(turns.len()));
        order.filter_map(|index| turns[index].take()).map(|turn| self.prepare(turn)).collect()
    }

    /// Members are told apart from each other, and later commands follow them all.
    fn observe(&self, member: &Prepared) -> Option<Arc<dyn Observer>> {
        let (whole, sanitizer) = (self.observer.get()?.upgrade()?, self.shared.device.hooks().sanitizer.clone()?);
        let observer = sanitizer.observe_part(member.operation.clone(), (member.id == ROOT).then_some(&whole));
        member.after.iter().for_each(|earlier| observer.follow(earlier));
        whole.follow(&observer);
        lock(&self.shared.graph).observe(member.id, observer.clone());
        Some(observer)
    }

    fn run_wave(&self, wave: Vec<Prepared>) -> Result<()> {
        let (device, origin) = (&self.shared.device, self.shared.device.origin(None));
        let is_repeatable = device.is_shuffled() || device.hooks().sanitizer.is_some();
        let is_parallel = wave.len() > 1 && device.compute_units() > 1 && !is_repeatable;
        // The graph does not get the observers, since it would take this thread's waiting for the host's.
        let hold = |member: Prepared| {
            let observer = self.observe(&member);
            let work = member.operation.map(|operation| operation as Arc<dyn Work>);
            (member.id, Event::held(origin.clone(), work, None, true), observer)
        };
        let members = Vec::from_iter(wave.into_iter().map(hold));
        // This worker starts whatever no other has, so it never waits for one that is busy with another family.
        if is_parallel {
            members.iter().for_each(|(_, event, _)| event.release(Caller::Returns));
            members.iter().for_each(|(_, event, _)| event.run_here());
        }
        let mut failure: Option<Error> = None;
        for (id, event, observer) in members {
            if !is_parallel {
                failure.iter().for_each(|error| event.doom(error));
                event.release(Caller::Waits);
                event.run_here();
            }
            let outcome = event.wait();
            observer.inspect(|observer| observer.end(outcome.is_ok()));
            let times = event.times().unwrap_or_default();
            lock(&self.shared.graph).end(id, [Status::Running, Status::Finished].map(|status| times[status as usize]));
            failure = failure.or(outcome.err());
        }
        self.shared.deliver_times();
        failure.map_or(Ok(()), Err)
    }
}

impl Work for Family {
    fn demand(&self) -> Demand {
        Demand::Workers
    }

    fn run(&self, _: &mut Runner) -> Result<()> {
        let _loans = self.shared.device.lend_to_kernels(&[], true);
        let (start, name, operation) = (os::now(), self.kernel.name(), lock(&self.root).take());
        self.run_wave(vec![Prepared { id: ROOT, operation, after: Vec::new() }])?;
        self.kernel_end.get_or_init(os::now);
        loop {
            let wave = self.next_wave()?;
            if wave.is_empty() {
                break;
            }
            let elapsed = u128::from(os::now() - start);
            let has_time = self.shared.device.config().timeout.is_none_or(|limit| elapsed < limit.as_nanos());
            ensure!(has_time, OutOfResources, "the kernels that `{name}` has enqueued ran out of time");
            self.run_wave(wave)?;
        }
        let cause = match lock(&self.shared.graph).outcome() {
            Outcome::Complete => return Ok(()),
            Outcome::Failed => "waits for a user event that has failed",
            Outcome::Stuck => "waits for an event that no kernel is left to complete",
        };
        Err(error!(ExecStatusErrorForEventsInWaitList, "a command that kernel `{name}` has enqueued {cause}"))
    }
}

impl Operation for Family {
    fn label(&self) -> Label {
        let details = json!({ "enqueued": lock(&self.shared.graph).enqueued });
        Label { category: "kernel", name: self.kernel.name().into(), details }
    }

    /// Each member is observed by itself.
    fn effect(&self) -> Effect<'_> {
        Effect::Unknown
    }

    fn observed_by(&self, observer: &Arc<dyn Observer>) {
        self.observer.get_or_init(|| Arc::downgrade(observer));
    }

    fn kernel_end(&self) -> Option<Arc<OnceLock<u64>>> {
        Some(self.kernel_end.clone())
    }
}
