//! Running a launch's work-groups in batches, and moving to faster code between them.

use std::ops::Range;
use std::sync::Arc;

use ferrocl_codegen::{self as codegen, Executable, Variant};
use serde_json::json;

use super::SMALL_FRAME;
use super::arena::Arena;
use super::bind::Buffers;
use crate::config::PlanChoice;
use crate::error::{Result, error};
use crate::jit::Batch;
use crate::object::{CheckedLaunch, Effect, GroupRunner, Kernel, Label, Operation, Output, Plans, RandomKey};
use crate::os;
use crate::sched::{self, Cursor, Demand, WORKER_STACK_SIZE, Work};

/// The nanoseconds that a batch of work-groups should take: long enough to make claiming it free.
const BATCH_TIME: u64 = 100_000;

pub(super) struct Launch {
    pub kernel: Kernel,
    pub range: codegen::NdRange,
    /// What decides the order of the groups, on a shuffled device.
    pub key: Option<Box<dyn RandomKey>>,
    pub parameters: codegen::Launch,
    pub plans: Arc<Plans>,
    /// The one of them that `demand` allows for.
    pub first_plan: usize,
    /// The variant to move to once it has been compiled.
    pub upgrade: Option<Variant>,
    pub cursor: Cursor,
    pub threads: usize,
    pub demand: Demand,
    pub output: Output,
    pub check: Option<Box<dyn CheckedLaunch>>,
    pub _buffers: Buffers,
}

/// What one thread needs to run groups.
struct WorkerState<'a> {
    arena: Arena,
    runner: Option<Box<dyn GroupRunner + 'a>>,
}

impl Launch {
    /// The best variant that has been compiled by now.
    fn current_plans(&self) -> &Arc<Plans> {
        let upgraded = self.upgrade.as_ref().and_then(|wanted| self.kernel.find(wanted)?.code.as_ref().ok());
        upgraded.unwrap_or(&self.plans)
    }

    /// The plan that is to run some groups, and its code. That of the launch's start stands in for one that this
    /// thread has no stack for.
    fn next_code<'a>(&'a self, plans: &'a Plans, first_group: usize) -> (usize, &'a Executable) {
        let room = if sched::is_worker() { WORKER_STACK_SIZE / 2 } else { SMALL_FRAME };
        let number = if self.takes_each_plan() { first_group % plans.count() } else { plans.take_turn() };
        let fitting = plans.code(number).filter(|code| code.frame_bytes() <= room);
        fitting.map_or_else(|| (self.first_plan, self.first_code()), |code| (number, code))
    }

    fn first_code(&self) -> &Executable {
        self.plans.code(self.first_plan).expect("the launch was prepared with it")
    }

    fn takes_each_plan(&self) -> bool {
        self.kernel.device().config().plan.0 == PlanChoice::Each
    }

    fn arena_bytes(&self, code: &Executable) -> Result<usize> {
        let for_check = self.check.as_ref().map_or(0, |check| check.arena_bytes());
        let bytes = code.arena_bytes(&self.parameters).and_then(|bytes| bytes.checked_add(for_check));
        bytes.ok_or_else(|| error!(OutOfResources, "a work-group needs too much memory"))
    }

    fn run_groups(&self, code: &Executable, groups: Range<usize>, state: &mut WorkerState) -> Result<()> {
        let arena = state.arena.reserve(self.arena_bytes(code)?)?;
        let groups = groups.start as u64..groups.end as u64;
        // SAFETY: the code was compiled for this launch, whose buffers are held, and the arena is large enough and this
        // thread's own. The caller of `Kernel::launch` answers for what the kernel does.
        os::with_default_float_environment(|| unsafe {
            if let Some(runner) = &mut state.runner {
                return runner.run(code, groups, arena);
            }
            code.run(&self.parameters, groups, arena, &self.output);
            Ok(())
        })
    }

    /// Runs the groups one by one, each with junk in its local and private memory.
    fn run_shuffled(&self, key: &dyn RandomKey, state: &mut WorkerState) -> Result<()> {
        let size = self.arena_bytes(self.first_code())?;
        key.order(self.range.group_count() as usize).try_for_each(|group| {
            // SAFETY: the arena has that size, and is this thread's own.
            unsafe { key.part(group).fill_with_junk(state.arena.reserve(size)?, size) };
            self.run_groups(self.first_code(), group..group + 1, state)
        })
    }

    /// Claims and runs batches until there are none, and tells the JIT what each took.
    fn run_batches(&self, state: &mut WorkerState) -> Result<()> {
        let (group_size, mut wanted) = (self.range.local_size.iter().product::<u64>(), 1);
        while let Some(groups) = self.cursor.claim(wanted) {
            let (plans, count) = (self.current_plans(), groups.len());
            let (plan, code) = self.next_code(plans, groups.start);
            let start = os::now();
            self.run_groups(code, groups, state)?;
            let (time, remaining) = (os::now() - start, self.cursor.remaining());
            let pace = (time / count as u64).max(1);
            let batch = Batch {
                plan,
                work_items: count as u64 * group_size,
                time,
                time_to_come: pace.saturating_mul(remaining as u64),
            };
            match &self.upgrade {
                Some(wanted) if Arc::ptr_eq(plans, &self.plans) => self.kernel.consider_upgrade(plans, wanted, batch),
                _ if !plans.is_settled() => self.kernel.advance_trials(plans, batch),
                _ => {}
            }
            // Batches grow gradually, as later groups may be slower, and shrink at the end so that threads end
            // together.
            let share = if self.threads == 1 { usize::MAX } else { remaining / (2 * self.threads) };
            let most = if self.takes_each_plan() { 1 } else { share.min(8 * count) };
            wanted = ((BATCH_TIME / pace) as usize).min(most).max(1);
        }
        Ok(())
    }
}

impl Work for Launch {
    fn demand(&self) -> Demand {
        self.demand
    }

    fn run(&self) -> Result<()> {
        let announcer = self.kernel.device().hooks().announcer.as_ref();
        let _running = announcer.map(|announcer| announcer.announce(self.kernel.name()));
        let runner = self.check.as_ref().map(|check| check.runner(&self.output));
        let mut state = WorkerState { arena: Arena::default(), runner };
        if let Some(key) = self.key.as_deref() {
            return self.run_shuffled(key, &mut state);
        }
        let has_nothing_to_time =
            self.upgrade.is_none() && (self.plans.is_settled() || matches!(self.demand, Demand::Brief));
        if self.threads == 1 && has_nothing_to_time && !self.takes_each_plan() {
            return self
                .cursor
                .claim(usize::MAX)
                .map_or(Ok(()), |all| self.run_groups(self.first_code(), all, &mut state));
        }
        self.run_batches(&mut state)
    }
}

impl Operation for Launch {
    fn label(&self) -> Label {
        let codegen::NdRange { work_dim, global_size, local_size, .. } = &self.range;
        let [global, local] = [global_size, local_size].map(|sizes| &sizes[..*work_dim as usize]);
        let lanes = self.current_plans().best().plan().width();
        let details = json!({ "global_size": global, "local_size": local, "lanes": lanes });
        Label { category: "kernel", name: self.kernel.name().into(), details }
    }

    fn effect(&self) -> Effect<'_> {
        self.check.as_deref().map_or(Effect::Unknown, Effect::Launch)
    }
}
