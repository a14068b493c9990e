//! A fault as the user gets it: as text, and as the JSON whose keys are promised.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use super::Kind;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    #[serde(flatten)]
    pub place: Place,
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
    pub other: Option<Place>,
}

/// What the host does has no place, and leaves all of this empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Place {
    pub kernel: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    /// Its global id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_item: Option<[u64; 3]>,
}

impl Finding {
    pub fn new(kind: Kind, place: Place, message: String) -> Self {
        Self { kind, place, message, count: 1, object: None, offset: None, size: None, other: None }
    }

    /// What two findings share if they are one fault. The excerpt tells apart programs whose files have one name.
    pub fn identity(&self) -> String {
        let line = |Place { kernel, file, line, excerpt, .. }: &Place| format!("{:?}", (kernel, file, line, excerpt));
        let mut sides = [line(&self.place), self.other.as_ref().map(line).unwrap_or_default()];
        match self.kind {
            _ if self.place.kernel.is_none() => return format!("{} {}", self.kind, self.object_or_message()),
            Kind::Race => sides.sort(),
            _ => sides[1] = format!("{:?}", self.place.column),
        }
        format!("{} {sides:?}", self.kind)
    }

    fn object_or_message(&self) -> &str {
        self.object.as_deref().unwrap_or(&self.message)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.kind, Printable(&self.message))?;
        if self.count > 1 {
            write!(formatter, " ({} times)", self.count)?;
        }
        self.place.write(formatter, " at")?;
        self.other.iter().try_for_each(|other| other.write(formatter, "and"))
    }
}

impl Place {
    fn write(&self, formatter: &mut fmt::Formatter<'_>, preposition: &str) -> fmt::Result {
        let Self { kernel: Some(kernel), file: Some(file), line: Some(line), column, .. } = self else { return Ok(()) };
        write!(formatter, "\n  {preposition} {}:{line}", Printable(file))?;
        column.iter().try_for_each(|column| write!(formatter, ":{column}"))?;
        write!(formatter, " in kernel `{}`", Printable(kernel))?;
        self.work_item.iter().try_for_each(|[x, y, z]| write!(formatter, ", work-item ({x}, {y}, {z})"))?;
        self.excerpt.iter().try_for_each(|excerpt| write!(formatter, "\n      | {}", Printable(excerpt)))
    }
}

/// The user's text, which must not steer a terminal or start a line of a log.
struct Printable<'a>(&'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '\t' => formatter.write_char(' '),
            _ if character.is_control() => write!(formatter, "{}", character.escape_default()),
            _ => formatter.write_char(character),
        })
    }
}
