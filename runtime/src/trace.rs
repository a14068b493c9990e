//! A timeline of builds and commands, as a JSON array in the Trace Event Format that Perfetto opens.
//!
//! Each event is added under a file lock and leaves the array closed. So processes can share one file, and it is whole
//! however they end.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::{Value, json};

use crate::check::Touch;
use crate::graph::{Demand, Work};
use crate::internal::lock;
use crate::{Result, os};

const OPENING: &str = "[\n";
const CLOSING: &str = "\n]\n";
/// Queues' tracks are numbered from here, above every thread id that Linux gives.
const FIRST_TRACK: u32 = 1 << 23;

pub(crate) struct Trace {
    path: PathBuf,
    has_failed: AtomicBool,
}

/// What a slice of the timeline shows.
pub(crate) struct Label {
    pub category: &'static str,
    pub name: String,
    pub details: Value,
}

impl Trace {
    pub fn new(path: &Path) -> Self {
        // The application may change its working directory later.
        Self { path: std::path::absolute(path).unwrap_or_else(|_| path.into()), has_failed: false.into() }
    }

    /// Adds a slice that ends now.
    pub fn slice(&self, track: u32, start: u64, Label { category, name, details }: &Label) {
        os::with_default_float_environment(|| {
            let [start, duration] = [start, os::now() - start].map(|nanoseconds| nanoseconds as f64 / 1e3);
            self.add(&json!({
                "ph": "X", "pid": process::id(), "tid": track, "ts": start, "dur": duration,
                "cat": category, "name": name, "args": details,
            }));
        });
    }

    fn new_track(&self, name: &str) -> u32 {
        static NEXT: AtomicU32 = AtomicU32::new(FIRST_TRACK);
        let track = NEXT.fetch_add(1, Ordering::Relaxed);
        let details = json!({ "name": name });
        self.add(&json!({ "ph": "M", "pid": process::id(), "tid": track, "name": "thread_name", "args": details }));
        track
    }

    /// The application's work does not depend on its trace, so a failure is told once and ends only the tracing.
    fn add(&self, event: &Value) {
        if !self.has_failed.load(Ordering::Relaxed)
            && let Err(cause) = os::delaying_forks(|| self.append(event))
            && !self.has_failed.swap(true, Ordering::Relaxed)
        {
            os::print_error(&format!("cannot write the trace to {:?}: {cause}", self.path));
        }
    }

    /// A child that was forked meanwhile would share the lock, and keep it for good if this process died.
    fn append(&self, event: &Value) -> io::Result<()> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&self.path)?;
        file.lock()?;
        let outcome = insert(&file, event);
        // Closing is not enough, since a child that is being spawned has the file open too.
        file.unlock().and(outcome)
    }
}

fn insert(file: &File, event: &Value) -> io::Result<()> {
    let length = file.metadata()?.len();
    let end = length.saturating_sub(CLOSING.len() as u64);
    let has = |text: &str, offset| {
        let mut found = vec![0; text.len()];
        file.read_exact_at(&mut found, offset).is_ok() && found == text.as_bytes()
    };
    let (before, restored) = match length {
        0 => (OPENING, ""),
        _ if has(&format!("{OPENING}{{\""), 0) && has(CLOSING, end) => (",\n", CLOSING),
        _ => return Err(io::Error::other("the file holds something else")),
    };
    // A full disk must not cost the events that are there.
    file.write_all_at(format!("{before}{event}{CLOSING}").as_bytes(), end)
        .or_else(|cause| file.set_len(length).and(file.write_all_at(restored.as_bytes(), end)).and(Err(cause)))
}

/// The tracks of one queue. Slices on a track must not overlap, so commands that run together take one each.
pub(crate) struct Tracks {
    trace: Arc<Trace>,
    name: String,
    vacant: Mutex<Vec<u32>>,
}

impl Tracks {
    pub fn new(trace: &Arc<Trace>, device: usize) -> Arc<Self> {
        static QUEUES: AtomicU32 = AtomicU32::new(0);
        let name = format!("device {device}, queue {}", QUEUES.fetch_add(1, Ordering::Relaxed));
        Arc::new(Self { trace: trace.clone(), name, vacant: Mutex::default() })
    }

    /// The same work, which leaves a slice on one of these tracks if it runs. `name` replaces the work's own.
    pub fn record(self: &Arc<Self>, work: Arc<dyn Work>, name: Option<&'static str>) -> Arc<dyn Work> {
        Arc::new(Recorded { work, name, tracks: self.clone(), started: OnceLock::new() })
    }
}

struct Recorded {
    work: Arc<dyn Work>,
    name: Option<&'static str>,
    tracks: Arc<Tracks>,
    /// The track and the time.
    started: OnceLock<(u32, u64)>,
}

impl Work for Recorded {
    fn demand(&self) -> Demand {
        self.work.demand()
    }

    fn label(&self) -> Label {
        let label = self.work.label();
        Label { name: self.name.map_or(label.name, String::from), ..label }
    }

    fn run(&self) -> Result<()> {
        let Tracks { trace, name, vacant } = &*self.tracks;
        self.started.get_or_init(|| (lock(vacant).pop().unwrap_or_else(|| trace.new_track(name)), os::now()));
        self.work.run()
    }

    fn touches(&self) -> Vec<Touch> {
        self.work.touches()
    }
}

impl Drop for Recorded {
    fn drop(&mut self) {
        if let Some(&(track, start)) = self.started.get() {
            self.tracks.trace.slice(track, start, &self.label());
            lock(&self.tracks.vacant).push(track);
        }
    }
}
