//! A timeline of builds and commands, as a JSON array in the Trace Event Format that Perfetto opens.
//!
//! Each event is added under a file lock and leaves the array closed. So processes can share one file, and it is whole
//! however they end.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::{Value, json};

use crate::error::Result;
use crate::object::{Label, Operation, Timeline, Tracer};
use crate::os::{self, lock};
use crate::sched::{Demand, Runner, Work, Workload};

const OPENING: &str = "[\n";
const CLOSING: &str = "\n]\n";
/// Queues' tracks are numbered from here, above every thread id that Linux gives.
const FIRST_TRACK: u32 = 1 << 23;

pub(crate) struct Trace {
    path: PathBuf,
    has_failed: AtomicBool,
}

impl Trace {
    pub fn new(path: &Path) -> Self {
        // The application may change its working directory later.
        Self { path: std::path::absolute(path).unwrap_or_else(|_| path.into()), has_failed: false.into() }
    }

    /// Adds a slice that ends now.
    fn slice(&self, track: u32, start: u64, Label { category, name, details }: &Label) {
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
        _ = file.unlock();
        outcome
    }
}

fn insert(file: &File, event: &Value) -> io::Result<()> {
    let length = file.metadata()?.len();
    let end = length.saturating_sub(CLOSING.len() as u64);
    let has = |text: &str, offset| {
        let mut found = vec![0; text.len()];
        at(file, offset).and_then(|mut file| file.read_exact(&mut found)).is_ok() && found == text.as_bytes()
    };
    let (before, restored) = match length {
        0 => (OPENING, ""),
        _ if has(&format!("{OPENING}{{\""), 0) && has(CLOSING, end) => (",\n", CLOSING),
        _ => return Err(io::Error::other("the file holds something else")),
    };
    let write_at_end = |text: &str| at(file, end)?.write_all(text.as_bytes());
    let outcome = write_at_end(&format!("{before}{event}{CLOSING}"));
    // A full disk must not cost the events that are there.
    if outcome.is_err() {
        file.set_len(length)?;
        write_at_end(restored)?;
    }
    outcome
}

fn at(mut file: &File, offset: u64) -> io::Result<&File> {
    file.seek(SeekFrom::Start(offset)).map(|_| file)
}

/// The tracks of one queue. Slices on a track must not overlap, so commands that run together take one each.
struct Tracks {
    trace: Arc<Trace>,
    name: String,
    vacant: Mutex<Vec<u32>>,
}

impl Tracer for Trace {
    fn thread_slice(&self, start: u64, label: &Label) {
        self.slice(os::thread_id(), start, label);
    }

    fn timeline(self: Arc<Self>, device: usize) -> Arc<dyn Timeline> {
        static QUEUES: AtomicU32 = AtomicU32::new(0);
        let name = format!("device {device}, queue {}", QUEUES.fetch_add(1, Ordering::Relaxed));
        Arc::new(Tracks { trace: self, name, vacant: Mutex::default() })
    }
}

impl Timeline for Tracks {
    fn record(self: Arc<Self>, work: Arc<dyn Operation>, name: Option<&'static str>) -> Arc<dyn Work> {
        Arc::new(Recorded { work, name, tracks: self, started: OnceLock::new() })
    }
}

struct Recorded {
    work: Arc<dyn Operation>,
    name: Option<&'static str>,
    tracks: Arc<Tracks>,
    /// The track and the time.
    started: OnceLock<(u32, u64)>,
}

impl Work for Recorded {
    fn demand(&self) -> Demand {
        self.work.demand()
    }

    fn workload(&self) -> Workload {
        self.work.workload()
    }

    fn run(&self, runner: &mut Runner) -> Result<()> {
        let Tracks { trace, name, vacant } = &*self.tracks;
        self.started.get_or_init(|| (lock(vacant).pop().unwrap_or_else(|| trace.new_track(name)), os::now()));
        self.work.run(runner)
    }
}

impl Drop for Recorded {
    fn drop(&mut self) {
        if let Some(&(track, start)) = self.started.get() {
            let label = self.work.label();
            self.tracks.trace.slice(track, start, &Label { name: self.name.map_or(label.name, String::from), ..label });
            lock(&self.tracks.vacant).push(track);
        }
    }
}
