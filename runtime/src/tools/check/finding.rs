//! A fault as the user gets it: as text, and as the JSON whose keys are promised.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::circumstances::{LaunchFacts, Process};
use super::printable::Printable;
use crate::object::Expansion;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Bounds,
    Race,
    Barrier,
    Uninit,
    Arith,
    Api,
    Leak,
    Timeout,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    #[serde(flatten)]
    pub place: SourceLocation,
    pub message: String,
    pub count: u64,
    /// The argument or variable, or the type of what was never released.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    /// Where in the object the access begins, in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<i64>,
    /// The bytes that are accessed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// The second place that the message speaks of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<SourceLocation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<LaunchFacts>,
    /// The test that enqueued the command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<Process>,
    /// The file from which its launch can be replayed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capture: Option<String>,
}

/// What the host does has no place, and leaves all of this empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SourceLocation {
    pub kernel: Option<String>,
    pub file: Option<String>,
    /// A real file with its text, if sources are dumped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    #[serde(skip)]
    pub expansion: Option<Arc<Expansion>>,
    /// Its global id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_item: Option<[u64; 3]>,
    /// The macros that this place uses, then the call of its function with that one's macros, and so on to the kernel.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<TraceStep>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraceStep {
    #[serde(flatten)]
    pub via: Via,
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub line: u32,
    pub column: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    /// The step is in the body of this macro.
    Macro(String),
    /// The step is a call of this function.
    Call(String),
}

/// What tells one fault from another.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    /// A hash of the kind and the lines. Their text tells apart programs whose files have one name.
    lines: u64,
    column: Option<u32>,
    object: Option<String>,
    pub is_from_binary: bool,
}

impl Identity {
    /// Preprocessing moves columns, so between a program and its binary the object stands in for them.
    pub fn is_same_fault(&self, other: &Self) -> bool {
        let has_like_columns = self.is_from_binary == other.is_from_binary;
        self.lines == other.lines
            && if has_like_columns { self.column == other.column } else { self.object == other.object }
    }
}

impl Finding {
    pub fn new(kind: Kind, place: SourceLocation, message: String) -> Self {
        let (object, offset, size, other, launch, test, process, capture) = Default::default();
        Self { kind, place, message, count: 1, object, offset, size, other, launch, test, process, capture }
    }

    pub fn identity(&self) -> Identity {
        let Self { kind, place, .. } = self;
        let (lines, column) = match &self.other {
            _ if place.kernel.is_none() => (hash((kind, self.object.as_ref().unwrap_or(&self.message))), None),
            Some(other) if *kind == Kind::Race => {
                let (ours, theirs) = (place.hash_of_line(), other.hash_of_line());
                (hash((kind, ours.min(theirs), ours.max(theirs))), None)
            }
            _ => (hash((kind, place.hash_of_line())), place.column),
        };
        let is_from_binary = place.expansion.as_ref().is_some_and(|expansion| expansion.names_in_binary.is_some());
        Identity { lines, column, object: column.and(self.object.clone()), is_from_binary }
    }
}

/// The same in every process of a run.
fn hash(value: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// The alternate form is for readers outside the process, and names that unless there is a test to name.
impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.kind, Printable(&self.message))?;
        if self.count > 1 {
            write!(formatter, " ({} times)", self.count)?;
        }
        self.place.write(formatter, " at")?;
        self.other.iter().try_for_each(|other| other.write(formatter, "and"))?;
        self.launch.iter().try_for_each(|launch| write!(formatter, "\n{launch}"))?;
        self.capture.iter().try_for_each(|path| write!(formatter, "\n  capture: {}", Printable(path)))?;
        match (&self.test, &self.process) {
            (Some(test), _) => write!(formatter, "\n  test: {}", Printable(test)),
            (None, Some(process)) if formatter.alternate() => write!(formatter, "\n  {process}"),
            _ => Ok(()),
        }
    }
}

impl SourceLocation {
    fn hash_of_line(&self) -> u64 {
        hash((&self.kernel, &self.file, self.line, self.expansion.as_ref().map(|expansion| &expansion.line)))
    }

    fn write(&self, formatter: &mut fmt::Formatter<'_>, preposition: &str) -> fmt::Result {
        let Self { kernel: Some(kernel), file: Some(file), line: Some(line), column, .. } = self else { return Ok(()) };
        write!(formatter, "\n  {preposition} {}:{line}", Printable(self.path.as_ref().unwrap_or(file)))?;
        column.iter().try_for_each(|column| write!(formatter, ":{column}"))?;
        write!(formatter, " in kernel `{}`", Printable(kernel))?;
        self.work_item.iter().try_for_each(|[x, y, z]| write!(formatter, ", work-item ({x}, {y}, {z})"))?;
        self.excerpt.iter().try_for_each(|excerpt| write!(formatter, "\n      | {}", Printable(excerpt)))?;
        self.trace.iter().try_for_each(|step| write!(formatter, "\n      {step}"))
    }
}

impl fmt::Display for TraceStep {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.path.as_ref().unwrap_or(&self.file);
        write!(formatter, "{} at {}:{}:{}", self.via, Printable(file), self.line, self.column)?;
        self.excerpt.iter().try_for_each(|excerpt| write!(formatter, "\n      | {}", Printable(excerpt)))
    }
}

impl fmt::Display for Via {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Macro(name) => write!(formatter, "expanded from `{}`", Printable(name)),
            Self::Call(name) => write!(formatter, "in `{}`, called", Printable(name)),
        }
    }
}
