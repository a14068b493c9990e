//! Quoting a line of a program's source.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use ferrocl_clc::{Options, PreprocessedSource};
use ferrocl_ir::Span;

use super::{Program, Session, UnitSource};
use crate::error::ErrorCode;
use crate::object::on_compiler_stack;
use crate::os::lock;

/// How many bytes of a long line are shown on each side of the column.
pub(crate) const REACH: usize = 100;

/// Those that have been asked for. A fault may recur in every launch, and finding a line takes a while.
pub(super) type Excerpts = Mutex<HashMap<Span, Option<Excerpt>>>;

#[derive(Clone)]
pub(crate) struct Excerpt {
    /// A program that came from a binary has its lines only as they were after preprocessing.
    pub text: String,
    pub expansion: Arc<Expansion>,
}

/// A line after preprocessing, which is the same whether its program came from source or from a binary.
#[derive(Debug)]
pub struct Expansion {
    pub(crate) line: String,
    /// If the program came from a binary, its identifiers. Those of its macros are not among them.
    pub(crate) names_in_binary: Option<BTreeSet<String>>,
}

impl Program {
    pub(crate) fn excerpt(&self, span: Span) -> Option<Excerpt> {
        lock(&self.0.excerpts).entry(span).or_insert_with(|| self.quote(span)).clone()
    }

    fn quote(&self, span: Span) -> Option<Excerpt> {
        let file = self.module().files.get(span.file as usize)?;
        let unit = self.unit_of(span.file as usize);
        let written = self.written_text(unit, file);
        let written =
            written.and_then(|text| text.split(|&byte| byte == b'\n').nth(span.line.checked_sub(1)? as usize));
        self.with_source(unit, |source, is_from_binary| {
            let line = written.map(Vec::from).or_else(|| source.line(file, span.line))?;
            Some(Excerpt::new(&line, source, file, span, is_from_binary.then(|| source.identifiers())))
        })?
    }

    /// Each unit's files follow those of the last, and begin with the same name.
    pub(super) fn unit_of(&self, file: usize) -> usize {
        let files = &self.module().files[..=file];
        files.iter().filter(|&name| *name == files[0]).count() - 1
    }

    /// Also tells `look` whether the unit is from a binary. SPIR-V has no source.
    pub(super) fn with_source<T>(&self, unit: usize, look: impl FnOnce(&PreprocessedSource, bool) -> T) -> Option<T> {
        let unit = self.0.units.get(unit)?;
        let text = match &unit.source {
            UnitSource::Tokens(source) => return Some(look(source, false)),
            UnitSource::Spirv(_) => return None,
            UnitSource::Text(text) => text,
        };
        let options = Options { warnings: ferrocl_clc::Warnings::Ignore, ..unit.options().ok()? };
        let mut session = Session::new(self.device(), ErrorCode::InvalidBinary);
        let (_, source) = on_compiler_stack(|| session.compile(text, &[], &options)).ok()?;
        let UnitSource::Tokens(source) = source else { return None };
        Some(look(&source, true))
    }
}

impl Excerpt {
    fn new(line: &[u8], source: &PreprocessedSource, file: &str, span: Span, names: Option<BTreeSet<String>>) -> Self {
        let start = (span.column as usize).min(line.len()).saturating_sub(REACH);
        let shown = &line[start..line.len().min(start + 2 * REACH)];
        Self {
            text: String::from_utf8_lossy(shown).trim().trim_start_matches('\u{feff}').into(),
            expansion: Arc::new(Expansion { line: source.expanded_line(file, span.line), names_in_binary: names }),
        }
    }
}
