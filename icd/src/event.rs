//! Events: those of commands, and those that the application sets.

use std::sync::{Arc, OnceLock};

use ferrocl_runtime::{Status, UserEvent};

use crate::abi::EventCallback;
use crate::context::Context;
use crate::prelude::*;
use crate::queue::Queue;

pub(crate) struct Event {
    source: Source,
    pub context: Handle<Context>,
}
object!(Event, "event", InvalidEvent);

enum Source {
    Command {
        event: runtime::Event,
        queue: Handle<Queue>,
        kind: cl_command_type,
        /// For a kernel that may enqueue others, which end later.
        kernel_end: Option<Arc<OnceLock<u64>>>,
    },
    /// `status` is what the application set, which can be any negative number.
    User { event: UserEvent, status: OnceLock<cl_int> },
}

impl Event {
    pub fn of_command(
        queue: Handle<Queue>,
        kind: cl_command_type,
        event: runtime::Event,
        kernel_end: Option<Arc<OnceLock<u64>>>,
    ) -> Result<Handle<Self>> {
        Handle::new(Self { context: queue.context.clone(), source: Source::Command { event, queue, kind, kernel_end } })
    }

    pub fn inner(&self) -> &runtime::Event {
        match &self.source {
            Source::Command { event, .. } => event,
            Source::User { event, .. } => event.event(),
        }
    }

    fn execution_status(&self, status: Result<Status>) -> cl_int {
        match (status, &self.source) {
            (Ok(Status::Queued), _) => CL_QUEUED,
            (Ok(Status::Submitted), _) => CL_SUBMITTED,
            (Ok(Status::Running), _) => CL_RUNNING,
            (Ok(Status::Finished), _) => CL_COMPLETE,
            (Err(_), Source::User { status, .. }) if let Some(&status) = status.get() => status,
            (Err(error), _) => error.code() as cl_int,
        }
    }
}

pub(crate) fn create_user_event(context: cl_context) -> Result<Handle<Event>> {
    let context = Handle::<Context>::get(context)?;
    Handle::new(Event {
        source: Source::User { event: context.device().user_event(), status: OnceLock::new() },
        context,
    })
}

pub(crate) fn set_user_status(event: cl_event, new_status: cl_int) -> Result<()> {
    let Source::User { event, status } = &Handle::<Event>::get(event)?.source else {
        return Err(error!(InvalidEvent, "the event is not a user event"));
    };
    let outcome = match new_status {
        CL_COMPLETE => Ok(()),
        ..0 => Err(error!(ExecStatusErrorForEventsInWaitList, "a user event was set to {new_status}")),
        _ => return Err(error!(InvalidValue, "status {new_status} is neither CL_COMPLETE nor negative")),
    };
    ensure!(status.set(new_status).is_ok(), InvalidOperation, "the event's status has been set already");
    event.finish(outcome);
    Ok(())
}

pub(crate) fn wait(events: List<cl_event>) -> Result<()> {
    let events = events.required("event list")?.iter().map(|&event| Handle::<Event>::get(event));
    let events = events.collect::<Result<smallvec::SmallVec<[_; 4]>>>()?;
    events.iter().try_for_each(|event| events[0].context.require_same(&event.context, "event"))?;
    // One failure does not cut the wait for the others short.
    let outcome = events.iter().map(|event| event.inner().wait()).fold(Ok(()), Result::and);
    runtime::await_callbacks();
    outcome.map_err(|cause| error!(ExecStatusErrorForEventsInWaitList, "{cause}"))
}

pub(crate) fn set_callback(event: cl_event, at: cl_int, callback: Result<EventCallback>) -> Result<()> {
    let (event, callback) = (Handle::<Event>::get(event)?, callback?);
    let status = match at {
        CL_SUBMITTED => Status::Submitted,
        CL_RUNNING => Status::Running,
        CL_COMPLETE => Status::Finished,
        _ => return Err(error!(InvalidValue, "{at} is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE")),
    };
    event
        .clone()
        .inner()
        .on(status, move |outcome| callback.call(event.raw(), event.execution_status(outcome.map(|()| status))))
}

pub(crate) fn info(event: cl_event, name: cl_event_info) -> Result<Answer> {
    let event = Handle::<Event>::get(event)?;
    let (queue, kind) = match &event.source {
        Source::Command { queue, kind, .. } => (Some(queue), *kind),
        Source::User { .. } => (None, CL_COMMAND_USER),
    };
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => Answer::handle(queue),
        CL_EVENT_CONTEXT => Answer::handle(&event.context),
        CL_EVENT_COMMAND_TYPE => Answer::uint(kind),
        CL_EVENT_COMMAND_EXECUTION_STATUS => Answer::int(event.execution_status(event.inner().poll())),
        CL_EVENT_REFERENCE_COUNT => Answer::uint(event.reference_count()),
        _ => return Err(unknown_query(name)),
    })
}

pub(crate) fn profiling_info(event: cl_event, name: cl_profiling_info) -> Result<Answer> {
    let event = Handle::<Event>::get(event)?;
    let status = match name {
        CL_PROFILING_COMMAND_QUEUED => Status::Queued,
        CL_PROFILING_COMMAND_SUBMIT => Status::Submitted,
        CL_PROFILING_COMMAND_START => Status::Running,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => Status::Finished,
        _ => return Err(unknown_query(name)),
    };
    let times = event.inner().times().ok_or_else(|| {
        error!(
            ProfilingInfoNotAvailable,
            "the event is not that of a complete command on a queue with profiling enabled"
        )
    })?;
    let kernel_end = match &event.source {
        Source::Command { kernel_end: Some(end), .. } if name == CL_PROFILING_COMMAND_END => end.get().copied(),
        _ => None,
    };
    Ok(Answer::ulong(kernel_end.unwrap_or(times[status as usize])))
}
