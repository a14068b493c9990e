//! A build log for a person at a terminal. The log itself is plain, since applications store and parse it.

use anstyle::{AnsiColor, Style};
use ferrocl_runtime::MAIN_FILE;

const LEVELS: [(&str, Style); 3] = [
    ("error", AnsiColor::BrightRed.on_default().bold()),
    ("warning", AnsiColor::Yellow.on_default().bold()),
    ("note", AnsiColor::BrightGreen.on_default().bold()),
];
const MESSAGE: Style = Style::new().bold();
const MARGIN: Style = AnsiColor::BrightBlue.on_default().bold();

/// Adds colours, and gives the main file its name.
pub fn decorate(log: &str, main_file: &str) -> String {
    let mut level = Style::new();
    let decorate_line = |line: &str| {
        if let Some((word, message)) = line.split_once(':')
            && let Some(&(_, style)) = LEVELS.iter().find(|(known, _)| *known == word)
        {
            level = style;
            format!("{level}{word}{level:#}{MESSAGE}:{message}{MESSAGE:#}\n")
        } else if let Some((indent, place)) = line.split_once("--> ").filter(|(indent, _)| indent.trim().is_empty()) {
            let place = place.strip_prefix(MAIN_FILE).map_or(place.into(), |position| format!("{main_file}{position}"));
            format!("{indent}{MARGIN}-->{MARGIN:#} {place}\n")
        } else if let Some((number, text)) = line.split_once('|') {
            // A line without a number holds the mark under the excerpt.
            let style = if number.trim().is_empty() { level } else { Style::new() };
            format!("{MARGIN}{number}|{MARGIN:#}{style}{text}{style:#}\n")
        } else {
            format!("{line}\n")
        }
    };
    log.lines().map(decorate_line).collect()
}
