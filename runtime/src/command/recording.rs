//! Commands that are recorded once and replayed many times.
//!
//! A replay runs them in the order in which they were recorded, which meets every dependency, and joins short ones into
//! a [`Sequence`]. Under a tool, each is a command of its own with only the dependencies that it was given, so that a
//! missing one shows.

use smallvec::smallvec;

use super::queue::Predecessors;
use super::sequence::Sequence;
use super::{Command, Dispatch, Kind, Queue};
use crate::error::Result;
use crate::sched::Event;

pub enum Step {
    /// A copy, a fill or a barrier.
    Command(Command),
    Launch(Box<Dispatch>),
}

impl Step {
    /// The command for one more run, and whether other runs share it.
    fn command(&mut self) -> Result<(Command, bool)> {
        match self {
            Self::Command(command) => Ok((command.clone(), true)),
            Self::Launch(dispatch) => dispatch.command(),
        }
    }

    fn lacks_arguments(&self) -> bool {
        matches!(self, Self::Launch(dispatch) if !dispatch.arguments().are_complete())
    }
}

pub struct Recording {
    steps: Vec<(Step, Predecessors)>,
    is_in_order: bool,
    /// The latest step that all later ones follow.
    barrier: Option<usize>,
    /// The steps before this one all come before `barrier`.
    covered: usize,
    /// How many launches lack an argument.
    incomplete: usize,
}

impl Recording {
    /// Its steps are ordered as those of `queue` would be.
    pub fn for_queue(queue: &Queue) -> Self {
        Self { steps: Vec::new(), is_in_order: !queue.mode().out_of_order, barrier: None, covered: 0, incomplete: 0 }
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    pub fn is_complete(&self) -> bool {
        self.incomplete == 0
    }

    /// Gives the step's index. `wait_list` holds those of earlier steps.
    pub fn add(&mut self, step: Step, wait_list: &[usize]) -> usize {
        let index = self.steps.len();
        let is_barrier = matches!(step, Step::Command(Command { kind: Kind::Barrier, .. }));
        let mut after = Predecessors::from_iter(wait_list.iter().copied().chain(self.barrier));
        if is_barrier && wait_list.is_empty() && !self.is_in_order {
            after.extend(std::mem::replace(&mut self.covered, index)..index);
        }
        if is_barrier || self.is_in_order {
            self.barrier = Some(index);
        }
        self.incomplete += usize::from(step.lacks_arguments());
        self.steps.push((step, after));
        index
    }

    /// That of a step which is known to be a launch.
    pub fn dispatch(&self, index: usize) -> &Dispatch {
        let (Step::Launch(dispatch), _) = &self.steps[index] else { panic!("step {index} is no launch") };
        dispatch
    }

    /// Replays that have been enqueued keep the old step.
    pub fn replace(&mut self, index: usize, step: Step) {
        self.incomplete += usize::from(step.lacks_arguments());
        self.incomplete -= usize::from(std::mem::replace(&mut self.steps[index].0, step).lacks_arguments());
    }

    fn chain(&mut self) -> Result<Vec<(Command, Predecessors)>> {
        let (mut commands, mut sequence) = (Vec::new(), Sequence::default());
        for (step, _) in &mut self.steps {
            // What serves one run is to be dropped as soon as that is over, since it may have something to print.
            let (command, is_shared) = step.command()?;
            if let Some(command) = if is_shared { sequence.append(command) } else { Some(command) } {
                commands.extend(sequence.take().into_iter().chain([command]));
            }
        }
        commands.extend(sequence.take());
        if commands.is_empty() {
            commands.push(Command::NOTHING);
        }
        let link = |(index, command): (usize, _)| (command, Predecessors::from_iter(index.checked_sub(1)));
        Ok(commands.into_iter().enumerate().map(link).collect())
    }

    /// The steps, between a start and an end that do nothing.
    fn graph(&mut self) -> Result<Vec<(Command, Predecessors)>> {
        let mut graph = vec![(Command::NOTHING, smallvec![])];
        for (step, after) in &mut self.steps {
            graph.push((step.command()?.0, after.iter().map(|index| index + 1).chain([0]).collect()));
        }
        graph.push((Command::NOTHING, (0..graph.len()).collect()));
        Ok(graph)
    }
}

impl Queue {
    /// Enqueues all the steps as one command, or none if one cannot be launched.
    pub fn replay(&self, recording: &mut Recording, wait_list: &[Event]) -> Result<Event> {
        let graph = if self.device().hooks().watch_commands() { recording.graph() } else { recording.chain() };
        Ok(self.submit_as_one(graph?, wait_list))
    }
}
