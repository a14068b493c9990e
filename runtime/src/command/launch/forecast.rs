//! How long a launch will take, and so whether the thread that enqueues it runs it, and how many others are called.

use std::hash::{DefaultHasher, Hash, Hasher};

use ferrocl_codegen::{Argument, Executable, Footprint, NdRange};

use crate::object::Pace;
use crate::sched::Forecast;

/// A launch that has taken no more nanoseconds than this is over sooner than a worker could be woken.
const BRIEF_TIME: u64 = 20_000;
/// So is one that provably runs no more instructions than this. Each lane counts, since it may have to gather.
const BRIEF_INSTRUCTIONS: u64 = 50_000;
/// What a launch that has been measured as brief may run at worst, when its data take it along other paths.
const MAX_BRIEF_INSTRUCTIONS: u64 = 400_000;
/// One atomic operation takes as long as many instructions.
const WEIGHT_WITH_ATOMICS: u64 = 8;
/// With more groups than this for each thread, little is lost by running one before more threads are called.
const FEW_GROUPS: u64 = 4;

/// What is known of a launch before it runs.
#[derive(Clone, Copy)]
pub(super) struct Outlook {
    pub work_items: u64,
    /// The most that it can run, if it provably ends by itself.
    instructions: Option<u64>,
    may_wait: bool,
    /// What the kernel's pace is recorded under.
    circumstances: u64,
}

impl Outlook {
    pub fn new(footprint: &Footprint, code: &Executable, range: &NdRange, bound: &[Argument], threads: usize) -> Self {
        let work_items = range.global_size.iter().product::<u64>();
        let weight = if footprint.synchronises { WEIGHT_WITH_ATOMICS } else { 1 };
        let each = code.item_cost().filter(|_| !footprint.calls_host);
        // A loop that counts up to an `int` argument has a bound, which says nothing.
        let is_open_ended = footprint.has_loops() && each.is_none_or(|each| each > MAX_BRIEF_INSTRUCTIONS);
        // The arguments may decide how long the loops run.
        let must_be_sure = is_open_ended && threads > 1 && range.group_count() <= FEW_GROUPS * threads as u64;
        Self {
            work_items,
            instructions: each.map(|each| each.saturating_mul(work_items).saturating_mul(weight)),
            may_wait: is_open_ended && footprint.synchronises,
            circumstances: if must_be_sure { digest(range, bound) } else { 0 },
        }
    }

    /// The nanoseconds that one thread would take, if that has been measured.
    pub fn time(&self, pace: &Pace) -> Option<u64> {
        pace.forecast(self.work_items, self.circumstances)
    }

    pub fn is_brief(&self, pace: &Pace) -> bool {
        self.instructions.is_some_and(|instructions| match self.time(pace) {
            Some(time) => time <= BRIEF_TIME && instructions <= MAX_BRIEF_INSTRUCTIONS,
            None => instructions <= BRIEF_INSTRUCTIONS,
        })
    }

    pub fn forecast(&self, pace: &Pace) -> Forecast {
        match self.time(pace) {
            _ if self.may_wait => Forecast::MayWait,
            Some(time) => Forecast::Nanoseconds(time),
            None => Forecast::Unknown,
        }
    }

    /// Notes what one thread took for some of the work-items.
    pub fn record(&self, pace: &Pace, nanoseconds: u64, work_items: u64) {
        pace.record(nanoseconds, work_items, self.circumstances);
    }
}

fn digest(range: &NdRange, arguments: &[Argument]) -> u64 {
    let mut hasher = DefaultHasher::new();
    range.global_size.hash(&mut hasher);
    for argument in arguments {
        match argument {
            Argument::Bytes(bytes) => bytes.hash(&mut hasher),
            _ => argument.extent().map(|extent| extent.bytes).hash(&mut hasher),
        }
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::{self, Command};
    use crate::config::{Config, Tier};
    use crate::object::{self, Arguments, Device, Kernel, Memory, Program};
    use crate::sched::Demand;

    struct Bench {
        kernel: Kernel,
        arguments: Arguments,
        _memory: Memory,
    }

    impl Bench {
        fn new(body: &str) -> Self {
            let device = Device::new(Config { tier: Tier::Vector, threads: 4.try_into().ok(), ..Config::default() });
            let source = format!("kernel void k(global int *x, int n) {{ int i = get_global_id(0); {body} }}");
            let kernel = Program::build(&device, source.as_bytes(), "").program.unwrap().kernel("k").unwrap();
            let (memory, mut arguments) = (Memory::new(&device, 4).unwrap(), Arguments::new(&kernel));
            arguments.set(&kernel, 0, object::Argument::Buffer(memory.downgrade())).unwrap();
            Self { kernel, arguments, _memory: memory }
        }

        /// The launch is never run.
        fn plan(&mut self, work_items: usize, n: u8) -> (Demand, Forecast) {
            let range = command::NdRange { global: [work_items, 1, 1], ..command::NdRange::empty(1).unwrap() };
            self.arguments.set(&self.kernel, 1, object::Argument::Bytes([n, 0, 0, 0][..].into())).unwrap();
            // SAFETY: the command is dropped.
            let Command { operation, .. } =
                unsafe { self.kernel.launch(self.kernel.device(), &self.arguments, &range) }.unwrap();
            operation.map(|launch| (launch.demand(), launch.workload().forecast)).unwrap()
        }

        fn measure(&self, nanoseconds: u64, work_items: u64) {
            let variants = self.kernel.variants().iter().filter_map(|compiled| compiled.code.as_ref().ok());
            variants.for_each(|plans| (0..2).for_each(|_| plans.pace.record(nanoseconds, work_items, 0)));
        }
    }

    #[test]
    fn a_launch_is_brief_for_as_long_as_it_is_measured_to_be() {
        let mut gather = Bench::new("x[i] = x[x[i]];");
        assert_eq!(gather.plan(1024, 0), (Demand::Brief, Forecast::Unknown));
        gather.measure(100_000, 1024);
        assert_eq!(gather.plan(1024, 0), (Demand::Threads, Forecast::Nanoseconds(100_000)));
        gather.measure(1_000, 1024);
        assert_eq!([1024, 1 << 17].map(|work_items| gather.plan(work_items, 0).0), [Demand::Brief, Demand::Threads]);
    }

    #[test]
    fn the_first_guess_counts_every_lane_and_atomics_for_more() {
        let (mut plain, mut atomic) = (Bench::new("x[x[i]]++;"), Bench::new("atomic_inc(x + x[i]);"));
        assert_eq!([plain.plan(1024, 0).0, atomic.plan(1024, 0).0], [Demand::Brief, Demand::Threads]);
        assert_eq!(plain.plan(8192, 0).0, Demand::Threads);
    }

    #[test]
    fn a_loop_of_unknown_length_is_never_brief_and_a_few_groups_of_it_are_not_forecast_from_other_arguments() {
        let mut looping = Bench::new("for (int k = 0; k < n; k++) x[i] += x[k];");
        assert_eq!([256, 1 << 20].map(|work_items| looping.plan(work_items, 1).1), [Forecast::Unknown; 2]);
        looping.measure(1_024, 1 << 20);
        assert_eq!(looping.plan(1 << 20, 200), (Demand::Threads, Forecast::Nanoseconds(1_024)));
        assert_eq!(looping.plan(256, 200), (Demand::Threads, Forecast::Unknown));
    }

    #[test]
    fn only_a_loop_can_wait() {
        assert_eq!(Bench::new("while (!atomic_or(x + i, 0));").plan(1 << 20, 0).1, Forecast::MayWait);
        assert_eq!(Bench::new("atomic_inc(x);").plan(1 << 20, 0).1, Forecast::Unknown);
    }
}
