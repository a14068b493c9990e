//! Capturing a launch with its arguments and memory, and running it again without the application.

mod format;
mod recording;
mod replay;

use std::num::NonZeroU64;
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};

pub use format::Capture;
pub(crate) use format::StoredFault;
pub(crate) use recording::Recording;
pub use replay::{Breakpoint, Replay};

use crate::config::Config;
use crate::object::{Arguments, Kernel, Recorder, Shape};
use crate::os;

/// Captures the launches that the settings name. Those with findings are the checker's to tell.
pub(super) struct Chooser(Vec<Choice>);

struct Choice {
    kernel: String,
    number: NonZeroU64,
    launches: AtomicU64,
}

impl Chooser {
    pub fn new(config: &Config) -> Option<Self> {
        let choice =
            |(kernel, number): &(String, _)| Choice { kernel: kernel.clone(), number: *number, launches: 0.into() };
        (!config.capture.launches.is_empty()).then(|| Self(config.capture.launches.iter().map(choice).collect()))
    }
}

impl Recorder for Chooser {
    fn choose(&self, kernel: &Kernel, arguments: &Arguments, shape: Shape) -> Option<Box<dyn Fn() + Send + Sync>> {
        let mut is_chosen = false;
        for choice in self.0.iter().filter(|choice| choice.kernel == kernel.name()) {
            is_chosen |= choice.launches.fetch_add(1, Ordering::Relaxed) + 1 == choice.number.get();
        }
        let (recording, once) = (is_chosen.then(|| Recording::new(kernel, arguments, shape))?, Once::new());
        // It is saved before it runs, since it may crash.
        Some(Box::new(move || {
            once.call_once(|| {
                recording.take_snapshot();
                recording.save(None).inspect(|path| os::print_error(&format!("captured {path:?}")));
            });
        }))
    }
}
