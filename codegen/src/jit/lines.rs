//! Which native instructions come from which place in the source.

use std::ops::Range;

use ferrocl_ir::Span;

use crate::backend::Code;

/// One native function.
pub struct LineTable {
    pub name: String,
    pub addresses: Range<usize>,
    /// Offsets in ascending order. Code that has no place of its own counts as part of the row before it.
    pub rows: Vec<(usize, Span)>,
}

impl LineTable {
    pub(super) fn new(name: String, start: usize, code: &Code) -> Self {
        let mut rows = Vec::from_iter(code.lines.iter().copied().filter(|(_, span)| span.line > 0));
        rows.dedup_by_key(|(_, span)| (span.file, span.line));
        Self { name, addresses: start..start + code.bytes.len(), rows }
    }
}
