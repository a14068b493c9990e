//! Running a launch's work-groups in batches, and moving to faster code between them.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use ferrocl_codegen::{self as codegen, Executable, Variant};
use serde_json::json;

use super::SMALL_FRAME;
use super::arena::Arena;
use super::bind::Buffers;
use crate::config::Tier;
use crate::error::{Result, error};
use crate::object::{CheckedLaunch, Effect, GroupRunner, Kernel, Label, Operation, Output, RandomKey};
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
    pub code: Arc<Executable>,
    pub upgrade: Option<Upgrade>,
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

/// A move to faster code between batches. One thread compiles it while the others go on with what they have.
pub(super) struct Upgrade {
    variant: Variant,
    is_claimed: AtomicBool,
    code: OnceLock<Arc<Executable>>,
}

impl Upgrade {
    pub fn to(variant: Variant) -> Self {
        Self { variant, is_claimed: false.into(), code: OnceLock::new() }
    }
}

impl Launch {
    /// The best code that this thread has the stack for.
    fn best_code(&self) -> Option<&Executable> {
        let room = if sched::is_worker() { WORKER_STACK_SIZE / 2 } else { SMALL_FRAME };
        self.upgrade.as_ref()?.code.get().filter(|code| code.frame_bytes() <= room).map(Arc::as_ref)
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
        let size = self.arena_bytes(&self.code)?;
        key.order(self.range.group_count() as usize).try_for_each(|group| {
            // SAFETY: the arena has that size, and is this thread's own.
            unsafe { key.part(group).fill_with_junk(state.arena.reserve(size)?, size) };
            self.run_groups(&self.code, group..group + 1, state)
        })
    }

    /// Accounts for `elapsed` nanoseconds on the quick tier, at `pace` nanoseconds a group.
    fn consider_upgrade(&self, upgrade: &Upgrade, elapsed: u64, pace: u64) {
        if upgrade.is_claimed.load(Ordering::Relaxed) {
            return;
        }
        self.kernel.add_debt(elapsed);
        let remaining = self.cursor.remaining();
        let expected = pace.saturating_mul(remaining as u64) / self.threads as u64;
        let is_worthwhile = remaining > 0 && self.kernel.pays_to_upgrade(expected);
        if !is_worthwhile || upgrade.is_claimed.swap(true, Ordering::Relaxed) {
            return;
        }
        match self.kernel.code(Tier::Auto, &upgrade.variant) {
            Ok(code) => _ = upgrade.code.set(code),
            Err(cause) => self.kernel.warn_of_slower_tier(Tier::Quick, &cause),
        }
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
        if self.threads == 1 && self.upgrade.is_none() {
            return self.cursor.claim(usize::MAX).map_or(Ok(()), |all| self.run_groups(&self.code, all, &mut state));
        }
        let mut batch = 1;
        while let Some(groups) = self.cursor.claim(batch) {
            let (count, start, upgraded) = (groups.len(), os::now(), self.best_code());
            self.run_groups(upgraded.unwrap_or(&self.code), groups, &mut state)?;
            let elapsed = os::now() - start;
            let pace = (elapsed / count as u64).max(1);
            if let Some(upgrade) = &self.upgrade {
                self.consider_upgrade(upgrade, elapsed, pace);
            }
            // Batches grow gradually, as later groups may be slower, and shrink at the end so that threads end together.
            let share = if self.threads == 1 { usize::MAX } else { self.cursor.remaining() / (2 * self.threads) };
            batch = ((BATCH_TIME / pace) as usize).min(8 * count).min(share).max(1);
        }
        Ok(())
    }
}

impl Operation for Launch {
    fn label(&self) -> Label {
        let codegen::NdRange { work_dim, global_size, local_size, .. } = &self.range;
        let [global, local] = [global_size, local_size].map(|sizes| &sizes[..*work_dim as usize]);
        let lanes = self.best_code().unwrap_or(&self.code).width();
        let details = json!({ "global_size": global, "local_size": local, "lanes": lanes });
        Label { category: "kernel", name: self.kernel.name().into(), details }
    }

    fn effect(&self) -> Effect<'_> {
        self.check.as_deref().map_or(Effect::Unknown, Effect::Launch)
    }
}
