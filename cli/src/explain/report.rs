//! A kernel's width, and the lines of its source with what became of their accesses.

use std::fs;
use std::path::Path;

use ferrocl::internal::{Explanation, Kernel};

use crate::source::MAIN_FILE;

pub fn write(kernel: &Kernel, explanation: &Explanation, main_file: &Path, source: &[u8]) -> String {
    let mut report = match explanation.width {
        Ok(width) => format!("{}: {width} work-items at a time\n", kernel.name()),
        Err(reason) => format!("{}: one work-item at a time, because {reason}\n", kernel.name()),
    };
    for in_file in explanation.remarks.chunk_by(|(a, _), (b, _)| a.file == b.file) {
        let (file, text) = match kernel.source_files()[in_file[0].0.file as usize].as_str() {
            MAIN_FILE => (main_file, source.to_vec()),
            // A name from `#line` need not be a file's.
            header => (Path::new(header), fs::read(header).unwrap_or_default()),
        };
        let text = String::from_utf8_lossy(&text);
        let lines: Vec<&str> = text.trim_start_matches('\u{feff}').lines().collect();
        for on_line in in_file.chunk_by(|(a, _), (b, _)| a.line == b.line) {
            let line = on_line[0].0.line as usize;
            let excerpt = lines.get(line - 1).unwrap_or(&"").trim().replace(char::is_control, " ");
            report += &format!("  {}:{line}: {excerpt}\n", file.display());
            report.extend(on_line.iter().map(|(_, remark)| format!("      {remark}\n")));
        }
    }
    report
}
