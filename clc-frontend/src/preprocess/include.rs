//! Finds, reads and opens the files of a translation unit.

use std::fs;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::directives::Conditional;
use super::lexer::{Lexer, replace_trigraphs};
use super::{Limit, Preprocessor, Punctuator, Result};
use crate::source::Location;
use crate::token::{Symbol, Token, TokenKind};

/// A file that is being read.
pub(super) struct OpenFile {
    pub(super) lexer: Lexer,
    pub(super) conditionals: Vec<Conditional>,
    pub(super) at_line_start: bool,
    /// Whether no token has been read yet.
    pub(super) untouched: bool,
    origin: Option<Origin>,
}

/// Where a header's text is.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    Embedded(usize),
    Disk(PathBuf),
}

impl Origin {
    /// The same for every path to one file.
    fn identity(&self) -> Self {
        match self {
            Self::Disk(path) => Self::Disk(fs::canonicalize(path).unwrap_or_else(|_| path.clone())),
            Self::Embedded(_) => self.clone(),
        }
    }
}

/// Why including a header again may have no effect.
#[derive(Clone, Copy)]
pub(super) enum Guard {
    Once,
    /// All of it stands within `#ifndef` this name.
    Macro(Symbol),
}

pub(super) struct Headers {
    /// The index of each embedded header, by its normal name.
    embedded: FxHashMap<PathBuf, usize>,
    guards: FxHashMap<Origin, Guard>,
    searches: usize,
}

impl Headers {
    pub(super) fn new(embedded: &[(&str, &[u8])]) -> Self {
        // Of two headers with one name, the first counts.
        let embedded = embedded.iter().enumerate().rev().map(|(index, (name, _))| (normalise(name.as_ref()), index));
        Self { embedded: embedded.collect(), guards: FxHashMap::default(), searches: 0 }
    }
}

pub(super) struct HeaderName {
    pub(super) path: String,
    pub(super) angled: bool,
}

impl Preprocessor<'_> {
    pub(super) fn open_text(&mut self, name: &str, text: &[u8]) -> Result<()> {
        self.open(name, text, None, Location::default())
    }

    fn open(&mut self, name: &str, text: &[u8], origin: Option<Origin>, location: Location) -> Result<()> {
        self.check(Limit::SOURCE_SIZE, self.sources.size() + text.len(), location)?;
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = text {
            return Err(self.fatal(location, format!("`{name}` is encoded as UTF-16; save it as UTF-8")));
        }
        // Editors show no byte-order mark, so it must not count as a column.
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let text: Arc<[u8]> = if self.already_preprocessed { text.into() } else { replace_trigraphs(text) };
        let lexer = Lexer::new(text.clone(), self.sources.add(name, text));
        self.files.push(OpenFile { lexer, conditionals: Vec::new(), at_line_start: true, untouched: true, origin });
        Ok(())
    }

    pub(super) fn count_header_search(&mut self, location: Location) -> Result<()> {
        self.headers.searches += 1;
        self.check(Limit::INCLUSIONS, self.headers.searches, location)
    }

    pub(super) fn include(&mut self, name: &HeaderName, location: Location) -> Result<()> {
        self.count_header_search(location)?;
        self.check(Limit::INCLUDE_DEPTH, self.files.len(), location)?;
        let Some(origin) = self.find_header(name) else {
            return Err(self.fatal(location, format!("cannot find the header `{}`", name.path)));
        };
        match self.headers.guards.get(&origin.identity()).copied() {
            Some(Guard::Once) => return Ok(()),
            Some(Guard::Macro(name)) if self.is_defined(name) => return Ok(()),
            _ => {}
        }
        match &origin {
            Origin::Embedded(index) => {
                let (name, text) = self.input.headers[*index];
                self.open(name, text, Some(origin), location)
            }
            Origin::Disk(path) => {
                let name = path.display().to_string();
                let mut text = Vec::new();
                fs::File::open(path)
                    .and_then(|file| file.take(Limit::SOURCE_SIZE.value as u64 + 1).read_to_end(&mut text))
                    .map_err(|error| self.fatal(location, format!("cannot read the header `{name}`: {error}")))?;
                self.open(&name, &text, Some(origin), location)
            }
        }
    }

    /// Records why the current file need not be read again.
    pub(super) fn guard_current_file(&mut self, guard: Guard) {
        if let Some(origin) = self.files.last().and_then(|file| file.origin.as_ref()) {
            self.headers.guards.entry(origin.identity()).or_insert(guard);
        }
    }

    /// Looks beside the including file, among the embedded headers, in the `-I` directories and in the working
    /// directory, in that order.
    pub(super) fn find_header(&self, name: &HeaderName) -> Option<Origin> {
        let embedded = |path: &Path| self.headers.embedded.get(&normalise(path)).copied().map(Origin::Embedded);
        // Reading a device or a pipe might never end.
        let on_disk = |path: PathBuf| path.is_file().then_some(Origin::Disk(path));
        let path = Path::new(&name.path);
        let beside = |includer: &Path| Some(includer.parent()?.join(path));
        let includer = self.files.last().and_then(|file| file.origin.as_ref()).filter(|_| !name.angled);
        includer
            .and_then(|origin| match origin {
                Origin::Embedded(index) => embedded(&beside(self.input.headers[*index].0.as_ref())?),
                Origin::Disk(includer) => on_disk(beside(includer)?),
            })
            .or_else(|| embedded(path))
            .or_else(|| self.input.options.include_directories.iter().find_map(|folder| on_disk(folder.join(path))))
            .or_else(|| on_disk(path.to_owned()))
    }

    /// The header that these tokens name.
    pub(super) fn header_name(&self, tokens: &[Token]) -> Option<HeaderName> {
        let (first, rest) = tokens.split_first()?;
        if let TokenKind::String(text) = first.kind {
            let path = self.symbols.bytes(text).strip_prefix(b"\"")?.strip_suffix(b"\"")?;
            return Some(HeaderName { path: String::from_utf8_lossy(path).into_owned(), angled: false });
        }
        let end = rest.iter().position(|token| token.is(Punctuator::Greater))?;
        first.is(Punctuator::Less).then(|| HeaderName { path: self.spell(&rest[..end]), angled: true })
    }
}

/// Resolves `.` and `..` in the name of an embedded header, which no file system does for it.
fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}
