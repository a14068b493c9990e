//! The part that every `clEnqueue*` function shares, and the commands that are nothing more.

use ferrocl_runtime::Command;
use smallvec::SmallVec;

use crate::event::Event;
use crate::prelude::*;
use crate::queue::Queue;

type WaitList = SmallVec<[runtime::Event; 2]>;
type Recorder = Box<dyn FnOnce(Command) -> Result<()>>;

impl Queue {
    fn wait_list(&self, events: &[cl_event], invalid: ErrorCode) -> Result<WaitList> {
        let checked = |&event: &cl_event| {
            let event = Handle::<Event>::get_or(event, invalid)?;
            self.context.require_same(&event.context, "event in the wait list")?;
            Ok(event.inner().clone())
        };
        events.iter().map(checked).collect()
    }
}

/// A checked queue and wait list, and the place for the event: all that enqueuing needs but the command.
pub(crate) struct Request {
    pub queue: Handle<Queue>,
    wait_list: WaitList,
    event: Out<cl_event>,
    is_blocking: bool,
    /// Takes the command in place of the queue.
    recorder: Option<Recorder>,
}

impl Request {
    pub fn new(queue: cl_command_queue, wait_list: List<cl_event>, event: Out<cl_event>) -> Result<Self> {
        let (queue, invalid) = (Handle::<Queue>::get(queue)?, ErrorCode::InvalidEventWaitList);
        let wait_list = queue.wait_list(wait_list.optional("wait list", invalid)?, invalid)?;
        Ok(Self { queue, wait_list, event, is_blocking: false, recorder: None })
    }

    /// One whose command is checked as for `queue`, and then recorded.
    pub fn recorded(queue: Handle<Queue>, record: impl FnOnce(Command) -> Result<()> + 'static) -> Self {
        let recorder: Recorder = Box::new(record);
        Self { queue, wait_list: WaitList::new(), event: Out::UNWANTED, is_blocking: false, recorder: Some(recorder) }
    }

    pub fn replay(self, recording: &mut runtime::Recording) -> Result<()> {
        let event = self.queue.inner.replay(recording, &self.wait_list)?;
        if self.event.is_wanted() {
            self.event.set(Event::of_command(self.queue, CL_COMMAND_COMMAND_BUFFER_KHR, event, None)?.retain());
        }
        Ok(())
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        Self { is_blocking: blocking != CL_FALSE, ..self }
    }

    pub fn submit(self, kind: cl_command_type, command: Command) -> Result<()> {
        if let Some(record) = self.recorder {
            return record(command);
        }
        let Self { queue, wait_list, .. } = self;
        let command = command.named(match kind {
            CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE => Some("read"),
            CL_COMMAND_WRITE_BUFFER | CL_COMMAND_WRITE_BUFFER_RECT | CL_COMMAND_WRITE_IMAGE => Some("write"),
            _ => None,
        });
        let kernel_end = command.kernel_end();
        let event = if self.is_blocking {
            queue.inner.run(command, &wait_list)?
        } else {
            queue.inner.enqueue(command, &wait_list)
        };
        if self.event.is_wanted() {
            self.event.set(Event::of_command(queue, kind, event, kernel_end)?.retain());
        }
        Ok(())
    }
}

pub(crate) fn marker(request: Request) -> Result<()> {
    request.submit(CL_COMMAND_MARKER, Command::MARKER)
}

pub(crate) fn barrier(request: Request) -> Result<()> {
    request.submit(CL_COMMAND_BARRIER, Command::BARRIER)
}

pub(crate) fn marker_with_event(request: Request) -> Result<()> {
    ensure!(request.event.is_wanted(), InvalidValue, "the place for the event is null");
    marker(request)
}

pub(crate) fn wait_for_events(queue: cl_command_queue, events: List<cl_event>) -> Result<()> {
    let queue = Handle::<Queue>::get(queue)?;
    let wait_list = queue.wait_list(events.required("event list")?, ErrorCode::InvalidEvent)?;
    queue.inner.enqueue(Command::BARRIER, &wait_list);
    Ok(())
}
