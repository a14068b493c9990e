//! What the commands show: their results on standard output, and their progress on standard error.

use std::io::{self, ErrorKind, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// Work that is over sooner than this shows no progress.
const TICK: Duration = Duration::from_millis(200);

/// A reader that has seen enough, as `head` does, is no failure.
pub fn print(text: &str) -> Result<(), String> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(format!("cannot print: {cause}")),
        _ => Ok(()),
    }
}

/// Shows the activity and the time that it has taken until `work` is done, if standard error is a terminal.
pub fn with_progress<T>(activity: impl Into<String>, work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("the template is valid");
    let spinner = ProgressBar::new_spinner().with_style(style).with_message(activity.into());
    if spinner.is_hidden() {
        return work();
    }
    thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                spinner.tick();
            }
            spinner.finish_and_clear();
        });
        work()
    })
}
