//! Quoting a line of a program's source.

use std::collections::HashMap;
use std::sync::Mutex;

use ferrocl_clc::Options;
use ferrocl_ir::Span;

use super::{Program, Session, Unit, UnitSource};
use crate::ErrorCode;
use crate::internal::lock;
use crate::os::on_compiler_stack;

/// How many bytes of a long line are shown on each side of the column.
const REACH: usize = 100;

/// Those that have been asked for. A fault may recur in every launch, and finding a line takes a while.
pub(super) type Excerpts = Mutex<HashMap<Span, Option<String>>>;

impl Program {
    /// A program that came from a binary has its lines only as they were after preprocessing.
    pub(crate) fn excerpt(&self, span: Span) -> Option<String> {
        lock(&self.0.excerpts).entry(span).or_insert_with(|| self.quote(span)).clone()
    }

    fn quote(&self, span: Span) -> Option<String> {
        let files = self.module().files.get(..=span.file as usize)?;
        // Each unit's files follow those of the last, and begin with the same name.
        let unit = self.0.units.get(files.iter().filter(|&name| *name == files[0]).count() - 1)?;
        let line = self.line(unit, &files[span.file as usize], span.line)?;
        let start = (span.column as usize).min(line.len()).saturating_sub(REACH);
        let shown = &line[start..line.len().min(start + 2 * REACH)];
        Some(String::from_utf8_lossy(shown).trim().trim_start_matches('\u{feff}').into())
    }

    fn line(&self, unit: &Unit, file: &str, line: u32) -> Option<Vec<u8>> {
        let read_again = |text| {
            let options = unit.options().ok()?;
            let options = Options { warnings: ferrocl_clc::Warnings::Ignore, ..options };
            let mut session = Session::new(self.device(), ErrorCode::InvalidBinary);
            on_compiler_stack(|| session.compile(text, &[], &options).map(|(_, source)| source)).ok()
        };
        match &unit.source {
            UnitSource::Tokens(tokens) => tokens.line(file, line),
            UnitSource::Spirv(_) => None,
            UnitSource::Text(text) => {
                self.line(&Unit { source: read_again(text)?, options: String::new() }, file, line)
            }
        }
    }
}
