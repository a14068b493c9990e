//! A kernel's width, and the lines of its source with what became of their accesses.

use std::path::Path;

use ferrocl_runtime::{Explanation, Kernel, MAIN_FILE};

pub fn write(kernel: &Kernel, explanation: &Explanation, main_file: &Path) -> String {
    let mut report = match explanation.width {
        Ok(width) => format!("{}: {width} work-items at a time\n", kernel.name()),
        Err(reason) => format!("{}: one work-item at a time, because {reason}\n", kernel.name()),
    };
    let others = Vec::from_iter(explanation.alternatives.iter().map(ToString::to_string));
    report += &match others.is_empty() {
        true => format!("  plan {}\n", explanation.plan),
        false => format!("  plan {}; once it is hot, it would also try {}\n", explanation.plan, others.join(", ")),
    };
    if explanation.is_reshaped {
        report += "  x and y are the column and the row that the kernel cuts its id into\n";
    }
    for on_line in explanation.remarks.chunk_by(|(a, _), (b, _)| (a.file, a.line) == (b.file, b.line)) {
        let place = on_line[0].0;
        let file = match kernel.source_files()[place.file as usize].as_str() {
            MAIN_FILE => main_file,
            header => Path::new(header),
        };
        let heading = format!("{}:{}: {}", file.display(), place.line, kernel.source_line(place).unwrap_or_default());
        report += &format!("  {}\n", heading.replace(char::is_control, " "));
        report.extend(on_line.iter().map(|(_, remark)| format!("      {remark}\n")));
    }
    report
}
