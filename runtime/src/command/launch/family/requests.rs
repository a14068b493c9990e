//! Answering the members of a family, and checking what they ask.

use std::fmt::Display;
use std::sync::{Arc, Mutex};

use ferrocl_ir::ParameterKind;
use ferrocl_ir::enqueue::{Failure, RANGE_WORDS, Request};
use hashbrown::HashMap;

use super::graph::{Child, Graph, Id};
use crate::command::launch::NdRange;
use crate::config::Log;
use crate::object::{
    AddressKind, Argument, Arguments, Device, DeviceQueue, Enqueuer, Kernel, KernelMemory, Program, RandomKey,
};
use crate::os::{self, lock};

/// What a command takes of its queue's size, beside its captured variables and its wait list.
const COMMAND_BYTES: usize = 64;
/// Two words of profiling information.
const TIMES_BYTES: usize = 16;

pub(super) struct Shared {
    pub device: Device,
    pub graph: Mutex<Graph>,
    blocks: HashMap<u64, Kernel>,
    default_queue: Option<DeviceQueue>,
    queue_arguments: Vec<DeviceQueue>,
    key: Option<Box<dyn RandomKey>>,
}

impl Shared {
    pub fn new(device: &Device, program: &Program, arguments: &Arguments) -> Self {
        let queue = |argument: &Option<Argument>| match argument {
            Some(Argument::Queue(queue)) => Some(queue.clone()),
            _ => None,
        };
        Self {
            device: device.clone(),
            graph: Mutex::new(Graph::new()),
            blocks: program.kernels_and_blocks().filter_map(|it| Some((it.signature().block?, it))).collect(),
            default_queue: arguments.default_queue.clone(),
            queue_arguments: arguments.values.iter().filter_map(queue).collect(),
            key: device.next_key(),
        }
    }

    /// Writes the profiling information of the commands that are complete.
    pub fn deliver_times(&self) {
        let due = std::mem::take(&mut lock(&self.graph).due);
        for (address, durations) in due {
            // SAFETY: a kernel gave this address of `global` memory, which the family holds.
            unsafe { std::ptr::with_exposed_provenance_mut::<[u64; 2]>(address).write_unaligned(durations) };
            let memory = self.device.address_book().find(address, AddressKind::Device);
            if let Some(shadow) =
                memory.as_ref().filter(|it| address + TIMES_BYTES <= it.addresses().end).and_then(|it| it.shadow())
            {
                shadow.mark_written(address..address + TIMES_BYTES);
            }
        }
    }
}

/// Why a request has no effect.
struct Refusal(Failure, String);

type Answer<T = u64> = Result<T, Refusal>;

fn refusal(failure: Failure, cause: impl Display) -> Refusal {
    Refusal(failure, cause.to_string())
}

fn words(memory: KernelMemory, address: u64, count: u64) -> Option<Vec<u64>> {
    let bytes = memory(address, usize::try_from(count).ok()?.checked_mul(size_of::<u64>())?)?;
    Some(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
}

fn range_at(memory: KernelMemory, address: u64) -> Answer<NdRange> {
    let invalid = |cause: &dyn Display| refusal(Failure::InvalidRange, cause);
    let words = words(memory, address, RANGE_WORDS as u64).ok_or_else(|| invalid(&"the range cannot be read"))?;
    let dimensions = NdRange::empty(words[0] as u32 as usize).map_err(|error| invalid(&error))?.dimensions;
    let sizes = Vec::from_iter(words[1..].iter().map(|&size| size as usize));
    let [offset, global, local] = [0, 3, 6].map(|start| &sizes[start..][..dimensions]);
    let local = local.iter().any(|&size| size != 0).then(|| NdRange::pad(local, 1));
    Ok(NdRange { dimensions, offset: NdRange::pad(offset, 0), global: NdRange::pad(global, 1), local })
}

/// One launch of a family.
pub(in crate::command::launch) struct Member {
    family: Arc<Shared>,
    id: Id,
}

impl Member {
    pub(super) fn new(family: &Arc<Shared>, id: Id) -> Self {
        Self { family: family.clone(), id }
    }

    /// Its randomness on a shuffled device, which does not depend on when it is prepared.
    pub fn key(&self) -> Option<Box<dyn RandomKey>> {
        self.family.key.as_ref().map(|key| key.part(self.id as usize))
    }

    fn block(&self, number: u64) -> Answer<&Kernel> {
        self.family.blocks.get(&number).ok_or_else(|| refusal(Failure::Unspecified, "the block has not been built"))
    }

    fn require_event_room(&self, graph: &Graph) -> Answer<()> {
        let most = self.family.device.limits().max_on_device_events;
        let refused = || refusal(Failure::EventAllocation, format_args!("all {most} events of the device are in use"));
        (graph.events < most).then_some(()).ok_or_else(refused)
    }

    /// Also gives the number of bytes that the block has captured.
    fn child(
        &self,
        memory: KernelMemory,
        [range, block, closure]: [u64; 3],
        sizes: &[u64],
    ) -> Answer<(Box<Child>, usize)> {
        let (kernel, range) = (self.block(block)?, range_at(memory, range)?);
        let check_local = |_| range.local.map_or(Ok(()), |local| kernel.check_local_size(&range, local));
        range.work_items().and_then(check_local).map_err(|error| refusal(Failure::InvalidRange, error))?;
        if sizes.contains(&0) {
            return Err(refusal(Failure::InvalidArgSize, "a block cannot be given 0 bytes of local memory"));
        }
        let captured = match kernel.signature().parameters.first().map(|parameter| parameter.kind) {
            Some(ParameterKind::Aggregate { bytes, .. }) => {
                let unreadable = || refusal(Failure::Unspecified, "the block's captured variables cannot be read");
                Some(memory(closure, bytes as usize).ok_or_else(unreadable)?)
            }
            _ => None,
        };
        let mut arguments = Arguments::new(kernel);
        let locals = sizes.iter().map(|&size| Argument::Local(size as usize));
        let values = captured.map(|bytes| Argument::Bytes(bytes.into())).into_iter().chain(locals);
        arguments.values.iter_mut().zip(values).for_each(|(place, value)| *place = Some(value));
        let check_private = |()| range.local.map_or(Ok(()), |local| kernel.check_private_memory(local));
        let fits = kernel.check_resources(&arguments).and_then(check_private);
        fits.map_err(|error| refusal(Failure::OutOfResources, error))?;
        Ok((Box::new(Child { kernel: kernel.clone(), arguments, range }), captured.map_or(0, <[u8]>::len)))
    }

    fn enqueue(&self, memory: KernelMemory, [address, count]: [u64; 2]) -> Answer {
        let (all, family) = (words(memory, address, count).unwrap_or_default(), &self.family);
        let Some((&[queue, wants_event, wait_count, wait_list], of_kernel)) = all.split_first_chunk() else {
            return Err(refusal(Failure::Unspecified, "the command cannot be read"));
        };
        let queue = family.default_queue.iter().chain(&family.queue_arguments).find(|known| known.handle() == queue);
        let unknown = || refusal(Failure::InvalidQueue, "the queue is not valid; has the host made one on the device?");
        let queue = queue.ok_or_else(unknown)?;
        let child =
            of_kernel.split_first_chunk().map(|(&first, sizes)| self.child(memory, first, sizes)).transpose()?;

        let invalid_list = |cause: &str| refusal(Failure::InvalidEventWaitList, cause);
        let waits = match (wait_count, wait_list) {
            (0, 0) if child.is_some() => Vec::new(),
            (0, _) | (_, 0) => return Err(invalid_list("the wait list is null or has no events")),
            _ => words(memory, wait_list, wait_count).ok_or_else(|| invalid_list("the wait list cannot be read"))?,
        };
        let bytes = COMMAND_BYTES + size_of_val(&waits[..]) + child.as_ref().map_or(0, |&(_, captured)| captured);
        let full = || refusal(Failure::QueueFull, format_args!("the queue of {} bytes is full", queue.size()));
        let room = queue.take_room(bytes).ok_or_else(full)?;

        let (mut graph, wants_event) = (lock(&family.graph), wants_event != 0);
        if !waits.iter().all(|&event| graph.is_event(event)) {
            return Err(invalid_list("an event in the wait list is not valid"));
        }
        if wants_event {
            self.require_event_room(&graph)?;
        }
        let id = graph.add_command(self.id, (child.map(|(child, _)| child), room), &waits, wants_event);
        Ok(if wants_event { id } else { 0 })
    }

    fn on_event(&self, kind: &str, act: impl FnOnce(&mut Graph) -> Option<()>) -> Answer {
        let refused = || refusal(Failure::Unspecified, format_args!("the event is not {kind}"));
        act(&mut lock(&self.family.graph)).map(|()| 0).ok_or_else(refused)
    }

    fn capture(&self, memory: KernelMemory, [event, address]: [u64; 2]) -> Answer {
        // In a checked run, only memory that outlives the launch is known by its address.
        if memory(address, TIMES_BYTES).is_none_or(|bytes| bytes.as_ptr().addr() as u64 != address) {
            return Err(refusal(Failure::Unspecified, "the times need 16 bytes of global memory"));
        }
        self.on_event("that of a command", |graph| graph.capture(event, address as usize))?;
        self.family.deliver_times();
        Ok(0)
    }

    fn answer(&self, request: Request, operands @ [first, second]: [u64; 2], memory: KernelMemory) -> Answer {
        let family = &self.family;
        let sizes = || self.block(first).map(|it| (it.max_work_group_size() as u64, u64::from(it.sub_group_size())));
        match request {
            Request::DefaultQueue => Ok(family.default_queue.as_ref().map_or(0, DeviceQueue::handle)),
            Request::Command => self.enqueue(memory, operands),
            Request::CreateUserEvent => {
                let mut graph = lock(&family.graph);
                self.require_event_room(&graph).map(|()| graph.add_user_event())
            }
            Request::RetainEvent => self.on_event("valid", |graph| graph.retain(first)),
            Request::ReleaseEvent => self.on_event("valid", |graph| graph.release(first)),
            Request::IsValidEvent => Ok(lock(&family.graph).is_event(first).into()),
            Request::SetUserEventStatus if second as i64 > 0 => {
                Err(refusal(Failure::Unspecified, "the status must be CL_COMPLETE or negative"))
            }
            Request::SetUserEventStatus => self.on_event("a user event that has yet to be set", |graph| {
                graph.set_user_event(first, self.id, second != 0)
            }),
            Request::CaptureProfilingInfo => self.capture(memory, operands),
            Request::WorkGroupSize => sizes().map(|(most, _)| most),
            Request::PreferredWorkGroupSizeMultiple => {
                Ok(family.device.limits().preferred_work_group_size_multiple as u64)
            }
            Request::MaxSubGroupSize => sizes().map(|(_, lanes)| lanes),
            Request::MaxSubGroupCount => sizes().map(|(most, lanes)| most.div_ceil(lanes)),
            Request::LocalSizeForSubGroupCount => {
                sizes().map(|(most, lanes)| if second <= most.div_ceil(lanes) { most.min(second * lanes) } else { 0 })
            }
            Request::SubGroupCount => {
                let (kernel, range) = (self.block(first)?, range_at(memory, second)?);
                if range.work_items().map_err(|error| refusal(Failure::InvalidRange, error))? == 0 {
                    return Ok(0);
                }
                let local = range.local.unwrap_or_else(|| kernel.visible_local_size(&family.device, range.global));
                let size = local.into_iter().fold(1, usize::saturating_mul);
                Ok(size.div_ceil(kernel.sub_group_size().into()) as u64)
            }
        }
    }
}

impl Enqueuer for Member {
    fn serve(&self, request: Request, operands: [u64; 2], memory: KernelMemory) -> i64 {
        match self.answer(request, operands, memory) {
            Ok(answer) => answer as i64,
            Err(Refusal(failure, cause)) => {
                if self.family.device.config().log == Log::Errors {
                    os::print_error(&format!("device-side enqueue: {cause}"));
                }
                if request == Request::Command { failure as i64 } else { 0 }
            }
        }
    }
}
