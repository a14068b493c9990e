//! Errors and warnings, and the build log that they are rendered into.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use ferrocl_builtins::Limit;
use ferrocl_ir::{Headroom, OutOfMemory};

use crate::source::{Location, SourceMap};
use crate::warning::{Exceptions, Warning, Warnings};

/// How many errors, and how many warnings, a log shows.
const SHOWN: usize = 20;
/// How many bytes of a line an excerpt shows on each side of the mark.
const EXCERPT_REACH: usize = 100;
/// How many bytes of a message are kept: it may quote a token of any length.
const MESSAGE_LENGTH: usize = 1000;

#[derive(Clone)]
struct Entry {
    level: Level<'static>,
    location: Location,
    message: String,
}

/// The diagnostics of one build, in the order in which they were found.
#[derive(Clone, Default)]
pub struct Diagnostics {
    policy: Warnings,
    exceptions: Exceptions,
    entries: Vec<Entry>,
    errors: usize,
    warnings: usize,
    /// Whether the latest error or warning was kept, so that its notes are too.
    kept_latest: bool,
    /// Whether a limit was passed. What is reported after that only follows from it.
    is_abandoned: bool,
    /// The stage in hand may take this much memory before it has to ask again.
    afforded: usize,
    pub shortage: Option<OutOfMemory>,
}

impl Diagnostics {
    pub fn new(policy: Warnings, exceptions: Exceptions) -> Self {
        Self { policy, exceptions, ..Self::default() }
    }

    pub fn error(&mut self, location: Location, message: impl Into<String>) {
        self.errors += usize::from(!self.is_abandoned);
        self.kept_latest = !self.is_full();
        self.record(Level::ERROR, location, message);
    }

    /// Whether the build may go on with this amount: it is within the limit, and there is memory for it.
    #[inline]
    pub fn admits(&mut self, location: Location, limit: Limit, amount: impl TryInto<usize>) -> bool {
        let Some(amount) = amount.try_into().ok().filter(|&amount| limit.allows(amount)) else {
            self.exceeded(location, limit);
            return false;
        };
        limit.bytes_for(amount) <= self.afforded || self.affords(limit.bytes_for(amount))
    }

    /// Asks for this much memory, and for enough more that the stage in hand can grow by half. A new stage asks afresh.
    #[cold]
    pub fn affords(&mut self, bytes: usize) -> bool {
        const LEAST: usize = 2 << 20;
        let is_small = self.afforded > 0 && bytes <= LEAST;
        self.afforded = (bytes + bytes / 2).max(LEAST);
        if !is_small && let Err(shortage) = Headroom::default().ensure(self.afforded) {
            (self.shortage, self.is_abandoned, self.errors) = (Some(shortage), true, self.errors + 1);
        }
        self.shortage.is_none()
    }

    /// Reports the error that ends the build.
    #[cold]
    pub fn exceeded(&mut self, location: Location, limit: Limit) {
        self.error(location, limit.to_string());
        self.is_abandoned = true;
    }

    /// Whether a warning would make any difference to the build, and so is worth wording.
    pub fn wants(&self, kind: Warning) -> bool {
        match self.exceptions.policy(kind, self.policy) {
            Warnings::Ignore => false,
            Warnings::AsErrors => true,
            Warnings::Report => self.warnings <= SHOWN,
        }
    }

    pub fn warning(&mut self, kind: Warning, location: Location, message: impl Into<String>) {
        match self.exceptions.policy(kind, self.policy) {
            Warnings::Ignore => self.kept_latest = false,
            Warnings::AsErrors => self.error(location, message),
            Warnings::Report => {
                self.warnings += 1;
                self.kept_latest = self.warnings <= SHOWN;
                self.record(Level::WARNING, location, message);
            }
        }
    }

    /// Adds a note to the latest error or warning.
    pub fn note(&mut self, location: Location, message: impl Into<String>) {
        self.record(Level::NOTE, location, message);
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether further errors would not be shown, so that the build may as well stop.
    pub fn is_full(&self) -> bool {
        self.errors > SHOWN || self.is_abandoned
    }

    /// The build log, which is empty if nothing was reported.
    pub fn render(&self, sources: &SourceMap) -> String {
        let mut log = String::new();
        for entry in &self.entries {
            log += &render_one(sources, entry.level.clone(), entry.location, &entry.message);
            if let Some(origin) = sources.macro_origin(entry.location) {
                log += &render_one(sources, Level::NOTE, origin, "expanded from this macro");
            }
        }
        for (count, kind) in [(self.errors, "errors"), (self.warnings, "warnings")] {
            if count > SHOWN {
                log += &format!("note: only the first {SHOWN} {kind} are shown\n");
            }
        }
        log
    }

    fn record(&mut self, level: Level<'static>, location: Location, message: impl Into<String>) {
        if !self.kept_latest {
            return;
        }
        let mut message = message.into();
        if message.len() > MESSAGE_LENGTH {
            message.truncate(message.floor_char_boundary(MESSAGE_LENGTH));
            message += "...";
        }
        self.entries.push(Entry { level, location, message });
    }
}

fn render_one(sources: &SourceMap, level: Level<'static>, location: Location, message: &str) -> String {
    let group = Group::with_title(level.primary_title(message));
    let (Some(position), Some((before, after))) = (sources.position(location), sources.line_around(location)) else {
        return Renderer::plain().render(&[group]) + "\n";
    };
    let before = String::from_utf8_lossy(&before[before.len().saturating_sub(EXCERPT_REACH)..]);
    let after = String::from_utf8_lossy(&after[..after.len().min(EXCERPT_REACH)]);
    let word = after.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(after.len());
    let marked = before.len()..before.len() + word.max(after.ceil_char_boundary(1));
    let line = position.line as usize;
    let excerpt = Snippet::source(format!("{before}{after}")).line_start(line);
    let excerpt = excerpt.annotation(AnnotationKind::Primary.span(marked));
    let group = if position.column as usize <= EXCERPT_REACH {
        group.element(excerpt.path(position.file))
    } else {
        // The renderer cannot count the column in a line whose start was cut off.
        group.element(Origin::path(position.file).line(line).char_column(position.column as usize)).element(excerpt)
    };
    Renderer::plain().render(&[group]) + "\n"
}
