//! Running a launch's work-groups in batches, and moving to faster code between them.

use std::ops::Range;
use std::sync::Arc;

use ferrocl_codegen::{self as codegen, Executable, Unbundled};
use serde_json::json;

use super::SMALL_FRAME;
use super::arena::Arena;
use super::bind::Buffers;
use super::setup::Setup;
use crate::config::PlanChoice;
use crate::error::{Result, error};
use crate::jit::{self, Batch};
use crate::object::{CheckedLaunch, Effect, GroupRunner, Label, Operation, Output, Plans, RandomKey};
use crate::os;
use crate::sched::{self, Demand, Event, Forecast, Runner, WORKER_STACK_SIZE, Work, Workload};

/// The nanoseconds that a batch of work-groups should take: long enough to make claiming it free.
const BATCH_TIME: u64 = 100_000;
/// The same at the end of a launch, where threads are to finish together.
const LEAST_BATCH_TIME: u64 = 3_000;
const BATCH_GROWTH: usize = 8;
/// About how many nanoseconds a thread waits for a processor that another has.
const TIME_SLICE: u64 = 2_000_000;

pub(super) struct Launch {
    pub setup: Arc<Setup>,
    /// What decides the order of the groups, on a shuffled device.
    pub key: Option<Box<dyn RandomKey>>,
    pub output: Output,
    pub check: Option<Box<dyn CheckedLaunch>>,
    pub capture: Option<Box<dyn Fn() + Send + Sync>>,
    pub buffers: Buffers,
    pub commits: Vec<Event>,
}

/// What one thread needs to run groups.
struct WorkerState<'a> {
    arena: Arena,
    checker: Option<Box<dyn GroupRunner + 'a>>,
}

impl Launch {
    /// The plan that is to run some groups, and its code. That of the launch's start stands in for one that this
    /// thread has no stack for.
    fn next_code<'a>(&'a self, plans: &'a Plans, first_group: usize) -> (usize, &'a Executable) {
        let room = if sched::is_worker() { WORKER_STACK_SIZE / 2 } else { SMALL_FRAME };
        let number = if self.takes_each_plan() { first_group % plans.count() } else { plans.take_turn() };
        let fitting = plans.code(number).filter(|code| code.frame_bytes() <= room);
        fitting.map_or_else(|| (self.setup.first_plan, self.first_code()), |code| (number, code))
    }

    fn first_code(&self) -> &Executable {
        self.setup.plans.code(self.setup.first_plan).expect("the launch was prepared with it")
    }

    fn why_scalar(&self, code: &Executable) -> String {
        match code.unbundled() {
            _ if self.check.is_some() => "it is checked".into(),
            _ if self.setup.kernel.program.is_debugged() => "it is compiled for a debugger".into(),
            Some(Unbundled::Tier) if self.setup.upgrade.is_some() => {
                "it has not run long enough to be optimised".into()
            }
            Some(Unbundled::Forced) | None => "that plan was the fastest in a trial, or was forced".into(),
            Some(reason) => reason.to_string(),
        }
    }

    fn takes_each_plan(&self) -> bool {
        self.setup.kernel.device().config().plan.0 == PlanChoice::Each
    }

    fn arena_bytes(&self, code: &Executable) -> Result<usize> {
        let for_check = self.check.as_ref().map_or(0, |check| check.arena_bytes());
        let bytes = code.arena_bytes(&self.setup.parameters).and_then(|bytes| bytes.checked_add(for_check));
        bytes.ok_or_else(|| error!(OutOfResources, "a work-group needs too much memory"))
    }

    fn run_groups(&self, code: &Executable, groups: Range<usize>, state: &mut WorkerState) -> Result<()> {
        let arena = state.arena.reserve(self.arena_bytes(code)?)?;
        let groups = groups.start as u64..groups.end as u64;
        // SAFETY: the code was compiled for this launch, whose buffers are held, and the arena is large enough and this
        // thread's own. The caller of `Kernel::launch` answers for what the kernel does.
        os::with_float_environment(self.setup.kernel.program.subnormals(), || unsafe {
            if let Some(checker) = &mut state.checker {
                return checker.run(code, groups, arena);
            }
            code.run(&self.setup.parameters, groups, arena, &self.output);
            Ok(())
        })
    }

    /// Runs the groups one by one, each with junk in its local and private memory.
    fn run_shuffled(&self, key: &dyn RandomKey, state: &mut WorkerState) -> Result<()> {
        let size = self.arena_bytes(self.first_code())?;
        key.order(self.setup.groups).try_for_each(|group| {
            // SAFETY: the arena has that size, and is this thread's own.
            unsafe { key.part(group).fill_with_junk(state.arena.reserve(size)?, size) };
            self.run_groups(self.first_code(), group..group + 1, state)
        })
    }

    /// Claims and runs batches until there are none, and tells the JIT and the crew what each took.
    fn run_batches(&self, runner: &mut Runner, state: &mut WorkerState) -> Result<()> {
        let (all_groups, mut sizes) = (self.setup.groups as u64, 1..=1);
        if self.setup.demand == Demand::Brief && !self.takes_each_plan() {
            if self.setup.upgrade.is_none() && !self.setup.plans.pace.is_due() {
                return runner
                    .claim(1..=usize::MAX)
                    .map_or(Ok(()), |all| self.run_groups(self.first_code(), all, state));
            }
            sizes = 1..=usize::MAX;
        }
        // What this thread has run on the newest code.
        let (mut measured, mut busy, mut done) = (&self.setup.plans, 0, 0);
        while let Some(groups) = runner.claim(sizes) {
            let ((plans, upgrade), count) = (self.setup.current_plans(), groups.len());
            let (plan, code) = self.next_code(plans, groups.start);
            // The slower clock stops while the thread has lost its processor, which must not decide a trial.
            let clock = if plans.is_on_trial() { os::thread_time } else { os::now };
            let start = clock();
            self.run_groups(code, groups, state)?;
            let time = clock() - start;
            let (pace, work_items) =
                ((time / count as u64).max(1), count as u64 * (self.setup.outlook.work_items / all_groups));
            let time_to_come = pace.saturating_mul(runner.parts_to_come() as u64);
            runner.revise_forecast(time_to_come);
            let leaves_room = runner.crew_size() + jit::busy_compilers() < self.setup.compute_units;
            let batch = Batch { plan, work_items, time, time_to_come, leaves_room };
            if let Some(upgrade) = upgrade {
                upgrade.charge(&self.setup.kernel, plans, batch, count as u64);
            } else if !plans.is_settled() {
                self.setup.kernel.advance_trials(plans, batch);
            }
            if !Arc::ptr_eq(plans, measured) {
                (measured, busy, done) = (plans, 0, 0);
            }
            (busy, done) = (busy + time, done + work_items);

            // Batches grow gradually, as later groups may be slower.
            let limit = if self.takes_each_plan() { 1 } else { count.saturating_mul(BATCH_GROWTH) };
            let [least, most] = [LEAST_BATCH_TIME, BATCH_TIME].map(|time| ((time / pace) as usize).clamp(1, limit));
            sizes = least..=most;
        }
        // One thread's word is enough, and all would contend for the record.
        if runner.is_first() && done > 0 {
            self.setup.outlook.record(&measured.pace, busy, done);
        }
        Ok(())
    }
}

impl Work for Launch {
    fn demand(&self) -> Demand {
        self.setup.demand
    }

    fn workload(&self) -> Workload {
        if self.setup.demand == Demand::Brief {
            return Workload { parts: self.setup.groups, ..Workload::INDIVISIBLE };
        }
        let forecast = self.setup.outlook.forecast(&self.setup.current_plans().0.pace);
        // A thread that loses its processor to the compiler holds all others up for as long.
        let is_short =
            matches!(forecast, Forecast::Nanoseconds(time) if time / self.setup.threads as u64 <= TIME_SLICE);
        let taken = if is_short { jit::busy_compilers() } else { 0 };
        let max_threads = self.setup.threads.min(self.setup.compute_units.saturating_sub(taken));
        Workload { parts: self.setup.groups, max_threads, forecast }
    }

    fn run(&self, runner: &mut Runner) -> Result<()> {
        let kernel = &self.setup.kernel;
        let _loans = kernel.device().lend_to_kernels(&self.buffers, kernel.entry().footprint.follows_stored_pointers);
        self.capture.iter().for_each(|capture| capture());
        let announcer = self.setup.kernel.device().hooks().announcer.as_ref();
        let _running = announcer.map(|announcer| announcer.announce(self.setup.kernel.name()));
        let checker = self.check.as_ref().map(|check| check.runner(&self.output));
        let mut state = WorkerState { arena: Arena::default(), checker };
        match self.key.as_deref() {
            Some(key) => self.run_shuffled(key, &mut state),
            None => self.run_batches(runner, &mut state),
        }
    }
}

impl Operation for Launch {
    fn label(&self) -> Label {
        let codegen::NdRange { work_dim, global_size, local_size, .. } = &self.setup.range;
        let [global, local] = [global_size, local_size].map(|sizes| &sizes[..*work_dim as usize]);
        let code = self.setup.current_plans().0.best();
        let mut details = json!({ "global_size": global, "local_size": local, "lanes": code.plan().width() });
        if let Some(size) = self.setup.flat_size {
            (details["global_size"], details["reshaped_to"]) = (json!([size]), json!(global));
        }
        if code.plan().width() == 1 {
            details["why_scalar"] = self.why_scalar(code).into();
        }
        Label { category: "kernel", name: self.setup.kernel.name().into(), details }
    }

    fn effect(&self) -> Effect<'_> {
        self.check.as_deref().map_or(Effect::Unknown, Effect::Launch)
    }

    fn preparations(&self) -> &[Event] {
        &self.commits
    }

    /// A check, a key and what has been printed each belong to one run.
    fn is_reusable(&self) -> bool {
        let is_for_one_run =
            self.check.is_some() || self.key.is_some() || self.setup.kernel.entry().footprint.calls_host;
        !is_for_one_run && self.setup.is_current()
    }
}
