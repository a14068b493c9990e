//! The threads that work on one command: how many are called, in what way, and which parts each of them takes.
//!
//! The first thread calls one other and gets to work. That one calls two more, as does each of those. A worker's own
//! share lies as far into the range as the worker does into the pool. So it meets the same memory in every launch and
//! transfer, which is then in its caches and on its NUMA node. When that share is used up, it takes from its neighbours'.

use std::ops::{Range, RangeInclusive};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Weak};

use crossbeam::utils::CachePadded;

use super::execute::Task;
use super::pool::poll;
use super::shares::Shares;
use super::{Event, Work};
use crate::os;

/// The nanoseconds of work that pay for a second thread, which is often awake already.
const TIME_FOR_TWO: u64 = 8_000;
/// The nanoseconds of work that each thread of a larger crew must get.
const TIME_FOR_EACH: u64 = 25_000;
/// Set among the members once one has left, which it does only when there is nothing more to claim.
const CLOSED: usize = 1 << (usize::BITS - 1);

/// What there is to do in a command that is about to start.
#[derive(Clone, Copy)]
pub(crate) struct Workload {
    pub parts: usize,
    pub max_threads: usize,
    pub forecast: Forecast,
}

impl Workload {
    pub const INDIVISIBLE: Self = Self { parts: 1, max_threads: 1, forecast: Forecast::Unknown };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Forecast {
    /// What one thread would take for all the parts.
    Nanoseconds(u64),
    Unknown,
    /// A part may wait for others. They start in ascending order, so one that waits for an earlier one cannot hang.
    MayWait,
}

/// Below the most it is a power of two, so that shares stay the same while times vary.
fn threads_paid_by(nanoseconds: u64, most: usize) -> usize {
    match (nanoseconds / TIME_FOR_EACH).max(1 + u64::from(nanoseconds >= TIME_FOR_TWO)) {
        paid if paid >= most as u64 => most,
        paid => 1 << paid.ilog2(),
    }
}

pub(super) struct Crew {
    pub event: Event,
    /// An invitation that is never taken up must not keep the command's memory.
    work: Weak<dyn Work>,
    shares: Shares,
    forecast: Forecast,
    max_threads: usize,
    /// The threads that have been called or have come of themselves.
    size: AtomicUsize,
    /// The first size. Each of these threads has a seat, which decides its share.
    seats: usize,
    first_seat: usize,
    /// Whether seat 0 is kept for a waiting thread. Otherwise such a thread and the first worker race for it.
    expects_waiter: bool,
    is_seat_zero_taken: AtomicBool,
    start: u64,
    /// The number of threads in the work, and [`CLOSED`].
    members: CachePadded<AtomicUsize>,
}

/// A call to some helpers, which goes to the middle one. They are numbered without the seats that need no call.
pub(super) struct Invitation {
    pub crew: Arc<Crew>,
    helpers: Range<usize>,
}

impl Crew {
    /// A crew whose one member is the calling thread, and the call to the others.
    pub fn form(
        event: &Event,
        work: &Arc<dyn Work>,
        Workload { parts, max_threads, forecast }: Workload,
        expects_waiter: bool,
    ) -> (Arc<Self>, Invitation) {
        let seats = match forecast {
            Forecast::Nanoseconds(time) => threads_paid_by(time, max_threads),
            Forecast::Unknown | Forecast::MayWait => max_threads,
        };
        let first_seat = seat_of_caller(event, seats);
        let shares = match forecast {
            Forecast::MayWait => Shares::new(parts, 1, 0),
            _ => Shares::new(parts, seats, first_seat),
        };
        let crew = Arc::new(Self {
            event: event.clone(),
            work: Arc::downgrade(work),
            shares,
            forecast,
            max_threads,
            size: seats.into(),
            seats,
            first_seat,
            expects_waiter: expects_waiter && first_seat != 0,
            is_seat_zero_taken: (first_seat == 0).into(),
            start: os::now(),
            members: AtomicUsize::new(1).into(),
        });
        let helpers = 0..seats - crew.uncalled();
        (crew.clone(), Invitation { crew, helpers })
    }

    /// How many threads come without a call.
    fn uncalled(&self) -> usize {
        1 + usize::from(self.expects_waiter)
    }

    /// It is beyond the seats for one who is called as the crew grows.
    fn seat_of_helper(&self, helper: usize) -> usize {
        let seat = helper + usize::from(self.expects_waiter);
        seat + usize::from(seat >= self.first_seat)
    }

    fn is_closed(&self) -> bool {
        self.members.load(Relaxed) & CLOSED != 0
    }

    fn age(&self) -> u64 {
        os::now() - self.start
    }

    pub fn first_runner(self: &Arc<Self>) -> Runner<'_> {
        Runner { is_first: true, ..self.runner(self.first_seat) }
    }

    fn runner(self: &Arc<Self>, seat: usize) -> Runner<'_> {
        let source = Source::Crew { crew: self, home: seat % self.shares.count(), distance: 0, to_come: 0 };
        Runner { source, is_first: false }
    }

    /// For a thread that waits for the command.
    pub fn join_as_waiter(self: &Arc<Self>) -> Option<(Arc<dyn Work>, Runner<'_>)> {
        if self.is_seat_zero_taken.swap(true, Relaxed) { None } else { self.join(0) }
    }

    fn join(self: &Arc<Self>, seat: usize) -> Option<(Arc<dyn Work>, Runner<'_>)> {
        self.members.fetch_update(AcqRel, Acquire, |members| (members & CLOSED == 0).then_some(members + 1)).ok()?;
        Some((self.work.upgrade().expect("the last member lets go of the work"), self.runner(seat)))
    }

    /// Says whether the caller was the last member.
    pub fn leave(&self) -> bool {
        self.members.fetch_update(AcqRel, Acquire, |members| Some((members - 1) | CLOSED)).map(|it| it & !CLOSED)
            == Ok(1)
    }
}

/// A thread of the application stands in for the first worker.
fn seat_of_caller(event: &Event, seats: usize) -> usize {
    let workers = event.workers();
    workers.index_of_caller().map_or(0, |index| index * seats / workers.count())
}

impl Invitation {
    fn middle(&self) -> usize {
        self.helpers.start.midpoint(self.helpers.end)
    }

    pub fn is_empty(&self) -> bool {
        self.helpers.is_empty()
    }

    /// If there are no workers to be had, the threads that are already there do all the work.
    pub fn send(self) {
        if self.is_empty() {
            return;
        }
        let (crew, seat) = (self.crew.clone(), self.crew.seat_of_helper(self.middle()));
        if seat == 0 && self.helpers.len() == 1 && crew.is_seat_zero_taken.load(Relaxed) {
            return;
        }
        let workers = crew.event.workers();
        if let Ok(pool) = workers.pool() {
            #[cfg(test)]
            super::tests::count_call();
            let worker = (seat % crew.seats * workers.count()).div_ceil(crew.seats);
            pool.post(Task::Help(self), Some(worker));
        }
    }

    /// Passes the call on, and joins the crew if that is still of use.
    pub fn accept(&self) -> Option<(Arc<dyn Work>, Runner<'_>)> {
        let (Self { crew, helpers }, middle) = (self, self.middle());
        if helpers.len() > 1 && !matches!(crew.forecast, Forecast::Nanoseconds(_)) {
            // All that can be measured so far is how long the command has lasted.
            poll(|| crew.is_closed() || crew.age() > TIME_FOR_EACH);
        }
        if crew.is_closed() {
            return None;
        }
        for helpers in [helpers.start..middle, middle + 1..helpers.end] {
            Self { crew: crew.clone(), helpers }.send();
        }
        // A worker that stands in for a busy one keeps its own share, or all its neighbours' would move along too.
        match (crew.seat_of_helper(middle), seat_of_caller(&crew.event, crew.seats)) {
            (0, _) if crew.is_seat_zero_taken.swap(true, Relaxed) => None,
            (seat, 0) | (_, seat) => crew.join(seat),
        }
    }
}

/// One thread's hold on the parts of a command.
pub(crate) struct Runner<'a> {
    source: Source<'a>,
    is_first: bool,
}

enum Source<'a> {
    Alone(Range<usize>),
    /// It claims from the share `home ^ distance`, so the nearest come first.
    Crew {
        crew: &'a Arc<Crew>,
        home: usize,
        distance: usize,
        to_come: usize,
    },
}

impl Runner<'_> {
    pub fn alone(parts: usize) -> Self {
        Self { source: Source::Alone(0..parts), is_first: true }
    }

    /// Whether this thread started the command.
    pub fn is_first(&self) -> bool {
        self.is_first
    }

    /// How many threads have been called to the command, with the first.
    pub fn crew_size(&self) -> usize {
        match self.source {
            Source::Alone(_) => 1,
            Source::Crew { crew, .. } => crew.size.load(Relaxed),
        }
    }

    /// The next batch. Within these sizes, batches shrink toward the end so that threads end together.
    pub fn claim(&mut self, sizes: RangeInclusive<usize>) -> Option<Range<usize>> {
        let (least, most) = sizes.into_inner();
        let (crew, home, distance, to_come) = match &mut self.source {
            Source::Alone(rest) => {
                let batch = rest.start..rest.start + most.min(rest.len());
                rest.start = batch.end;
                return Some(batch).filter(|batch| !batch.is_empty());
            }
            Source::Crew { crew, home, distance, to_come } => (crew, *home, distance, to_come),
        };
        let (threads, shares) = (crew.size.load(Relaxed), crew.shares.count());
        let size = |left: usize| match threads {
            1 => most,
            _ => (left / (2 * threads.div_ceil(shares))).clamp(least, most),
        };
        while *distance < shares.next_power_of_two() {
            let share = Some(home ^ *distance).filter(|&share| share < shares);
            if let Some((batch, left)) = share.and_then(|share| crew.shares.claim(share, size)) {
                *to_come = if *distance == 0 { left.saturating_mul(shares) } else { left };
                return Some(batch);
            }
            *distance += 1;
        }
        None
    }

    /// About how many parts no thread has claimed, going by the share of the last batch.
    pub fn parts_to_come(&self) -> usize {
        match &self.source {
            Source::Alone(rest) => rest.len(),
            Source::Crew { to_come, .. } => *to_come,
        }
    }

    /// Calls more threads if the parts to come, which one would take this long for, pay for them after all.
    pub fn revise_forecast(&self, nanoseconds: u64) {
        let Source::Crew { crew, to_come, .. } = self.source else { return };
        let wanted = threads_paid_by(nanoseconds, crew.max_threads).min(to_come.saturating_add(1));
        // The first batches meet cold caches, and say little.
        if wanted > crew.size.load(Relaxed) && crew.age() > 2 * TIME_FOR_EACH {
            let [from, to] = [crew.size.fetch_max(wanted, Relaxed), wanted].map(|size| size - crew.uncalled());
            Invitation { crew: crew.clone(), helpers: from..to }.send();
        }
    }
}
