//! The text of every file in a build, and the way from a token back to its file, line and column.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use ferrocl_ir::Span;
use rustc_hash::FxHashMap;

/// Where a token came from. The default is no place at all.
///
/// Both fields are offsets into one range that the [`SourceMap`] shares out among its files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// Where the token stands in the program: for a token from a macro's body, the outermost macro's name.
    used: u32,
    /// Where the token is spelt, or [`TRACED`] plus an index into the map's expansions.
    spelt: u32,
}

impl Location {
    pub(crate) fn at(offset: u32) -> Self {
        Self { used: offset, spelt: offset }
    }

    /// This place in a macro's body, as reached through `invocation`.
    pub(crate) fn expanded_at(self, invocation: Self) -> Self {
        Self { used: invocation.used, spelt: self.spelt }
    }
}

const TRACED: u32 = 1 << 31;
/// Past this many, a token knows only its innermost macro's place, as it does when none are traced.
const MAX_EXPANSIONS: usize = 1 << 23;

/// How one token has come out of a macro.
struct Expansion {
    spelt: u32,
    /// The `spelt` of the macro's name, where it was used.
    invocation: u32,
}

/// A location as a user reads it, after `#line` directives. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

/// From the physical line `from` on, lines count from `line` in the file called `name`.
struct LineMarker {
    from: usize,
    name: u32,
    line: u32,
}

/// One inclusion of a file.
struct File {
    start: u32,
    name: u32,
    text: Arc<[u8]>,
    line_starts: OnceLock<Vec<u32>>,
    /// The line found last. Nearly every search is for it or the next.
    recent_line: AtomicUsize,
    markers: Vec<LineMarker>,
}

impl File {
    /// The physical line that holds `offset`, counted from 0, and the offset at which that line starts.
    fn line_at(&self, offset: u32) -> (usize, u32) {
        let starts = self.line_starts.get_or_init(|| {
            let ends = (0..self.text.len()).filter(|&index| ends_line(&self.text, index));
            std::iter::once(0).chain(ends.map(|index| index as u32 + 1)).collect()
        });
        let holds_offset = |&line: &usize| {
            starts.get(line).is_some_and(|&start| start <= offset)
                && starts.get(line + 1).is_none_or(|&end| offset < end)
        };
        let recent = self.recent_line.load(Ordering::Relaxed);
        let line = (recent..recent + 3).find(holds_offset);
        let line = line.unwrap_or_else(|| starts.partition_point(|&start| start <= offset) - 1);
        self.recent_line.store(line, Ordering::Relaxed);
        (line, starts[line])
    }
}

/// Whether the byte at `index` is the last of a line ending: LF, CRLF or CR.
fn ends_line(text: &[u8], index: usize) -> bool {
    text[index] == b'\n' || (text[index] == b'\r' && text.get(index + 1) != Some(&b'\n'))
}

/// Every file that a build has read.
#[derive(Default)]
pub struct SourceMap {
    files: Vec<File>,
    names: Vec<String>,
    numbers: FxHashMap<String, u32>,
    /// If macros are traced, the name of each by where its definition starts.
    macro_names: BTreeMap<u32, Box<str>>,
    expansions: Vec<Expansion>,
}

impl SourceMap {
    /// Adds a file and returns the offset of its first byte. The caller bounds the total size.
    pub(crate) fn add(&mut self, name: &str, text: Arc<[u8]>) -> u32 {
        let start = self.size() as u32 + 1;
        let name = self.number_name(name);
        self.files.push(File {
            start,
            name,
            text,
            line_starts: OnceLock::new(),
            recent_line: AtomicUsize::new(0),
            markers: Vec::new(),
        });
        start
    }

    pub(crate) fn name_macro(&mut self, definition: Location, name: &str) {
        self.macro_names.insert(definition.spelt, name.into());
    }

    /// As [`Location::expanded_at`], but the result remembers all the macros that it has come through.
    pub(crate) fn trace_expansion(&mut self, in_body: Location, invocation: Location) -> Location {
        if in_body == Location::default() || self.expansions.len() == MAX_EXPANSIONS {
            return in_body.expanded_at(invocation);
        }
        self.expansions.push(Expansion { spelt: in_body.spelt, invocation: invocation.spelt });
        Location { used: invocation.used, spelt: TRACED + self.expansions.len() as u32 - 1 }
    }

    fn expansion(&self, spelt: u32) -> Option<&Expansion> {
        self.expansions.get(spelt.checked_sub(TRACED)? as usize)
    }

    /// The place in a macro's body, if the token came from one.
    pub(crate) fn macro_origin(&self, location: Location) -> Option<Location> {
        let spelt = self.expansion(location.spelt).map_or(location.spelt, |expansion| expansion.spelt);
        (spelt != location.used && spelt != 0).then(|| Location::at(spelt))
    }

    /// The places in the bodies of all traced macros that the token has come through, the innermost first.
    pub(crate) fn macro_origins(&self, location: Location) -> impl Iterator<Item = Location> {
        let expansions =
            std::iter::successors(self.expansion(location.spelt), |inner| self.expansion(inner.invocation));
        expansions.map(|expansion| Location::at(expansion.spelt))
    }

    /// The name of the traced macro in whose body this place is.
    pub(crate) fn macro_around(&self, in_body: Location) -> &str {
        self.macro_names.range(..=in_body.spelt).next_back().map_or("", |(_, name)| name)
    }

    /// The line that holds `location`, as far as it is within `reach` bytes.
    pub(crate) fn text_near(&self, location: Location, reach: usize) -> &[u8] {
        let Some((index, offset)) = self.find(location) else { return &[] };
        let (file, offset) = (&self.files[index], offset as usize);
        let start = offset.saturating_sub(reach).max(file.line_at(offset as u32).1 as usize);
        let near = &file.text[start..file.text.len().min(offset + reach)];
        near.split(|byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default()
    }

    /// The size of all files so far.
    pub(crate) fn size(&self) -> usize {
        self.files.last().map_or(0, |file| file.start as usize + file.text.len())
    }

    /// Gives the line after the one that holds `location` the number `line`, and perhaps another file name.
    pub(crate) fn mark_next_line(&mut self, location: Location, line: u32, name: Option<&str>) {
        let (Some((index, offset)), Some(span)) = (self.find(location), self.locate(location)) else { return };
        let name = name.map_or(span.file, |name| self.number_name(name));
        let file = &mut self.files[index];
        let from = file.line_at(offset).0 + 1;
        file.markers.push(LineMarker { from, name, line });
    }

    /// The file, line and column at which a token is used.
    pub fn position(&self, location: Location) -> Option<Position<'_>> {
        self.locate(location).map(|Span { file, line, column }| Position {
            file: &self.names[file as usize],
            line,
            column,
        })
    }

    /// The same for the IR, in which a file is an index into [`Self::file_names`].
    pub fn span(&self, location: Location) -> Span {
        self.locate(location).unwrap_or_default()
    }

    pub fn file_names(&self) -> &[String] {
        &self.names
    }

    /// A text whose lines have the numbers that positions in the file of this name have.
    pub(crate) fn text_of(&self, name: &str) -> Vec<u8> {
        /// A `#line` beyond this would only make an absurd file.
        const MAX_LINES: usize = 1 << 22;
        let Some(&number) = self.numbers.get(name) else { return Vec::new() };
        if let Some(file) = self.files.iter().find(|file| file.name == number && file.markers.is_empty()) {
            return file.text.to_vec();
        }
        let mut lines = Vec::<&[u8]>::new();
        for file in &self.files {
            let starts = (0..file.text.len()).filter(|&index| index == 0 || ends_line(&file.text, index - 1));
            for (physical, start) in starts.enumerate() {
                let location = Location::at(file.start + start as u32);
                let (Some(span), Some((_, text))) = (self.locate(location), self.line_around(location)) else {
                    continue;
                };
                let is_marker = file.markers.binary_search_by_key(&(physical + 1), |marker| marker.from).is_ok();
                let line = span.line as usize;
                if span.file == number && !is_marker && !text.is_empty() && (1..MAX_LINES).contains(&line) {
                    lines.resize(lines.len().max(line), &[]);
                    lines[line - 1] = text;
                }
            }
        }
        lines.into_iter().flat_map(|line| [line, b"\n"]).flatten().copied().collect()
    }

    fn locate(&self, location: Location) -> Option<Span> {
        let (index, offset) = self.find(location)?;
        let file = &self.files[index];
        let (line, line_start) = file.line_at(offset);
        let column = offset - line_start + 1;
        Some(match file.markers[..file.markers.partition_point(|marker| marker.from <= line)].last() {
            Some(marker) => {
                Span { file: marker.name, line: marker.line.saturating_add((line - marker.from) as u32), column }
            }
            None => Span { file: file.name, line: line as u32 + 1, column },
        })
    }

    fn number_name(&mut self, name: &str) -> u32 {
        *self.numbers.entry(name.to_owned()).or_insert_with(|| {
            self.names.push(name.to_owned());
            self.names.len() as u32 - 1
        })
    }

    /// The line that holds `location`, split there and without its ending.
    pub(crate) fn line_around(&self, location: Location) -> Option<(&[u8], &[u8])> {
        let (index, offset) = self.find(location)?;
        let file = &self.files[index];
        let (before, after) = file.text.split_at(offset as usize);
        let length = after.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(after.len());
        Some((&before[file.line_at(offset).1 as usize..], &after[..length]))
    }

    /// The index of the file that holds `location`, and the offset within it.
    fn find(&self, location: Location) -> Option<(usize, u32)> {
        let index = self.files.partition_point(|file| file.start <= location.used).checked_sub(1)?;
        Some((index, location.used - self.files[index].start))
    }
}
