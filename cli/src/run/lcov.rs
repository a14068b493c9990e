//! `--coverage`: the counts of all the run's programs, summed by file, in lcov's format.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use ferrocl_runtime::CoveredFunction;

#[derive(Default)]
struct FileCounts {
    /// Each one's line and calls.
    functions: BTreeMap<String, (u32, u64)>,
    lines: BTreeMap<u32, u64>,
    /// By line, column and rank, since all conditions of a macro have one place.
    branches: BTreeMap<(u32, u32, usize), [u64; 2]>,
}

pub fn write(folder: &Path) -> Result<Vec<u8>, String> {
    let mut files = BTreeMap::new();
    let outcome = CoveredFunction::read_all(folder, |function| add(&mut files, &function));
    outcome.map_err(|cause| format!("cannot read the coverage in {}: {cause}", folder.display()))?;
    Ok(String::from_iter(files.iter().map(|(path, counts)| record(path, counts))).into())
}

fn add(files: &mut BTreeMap<String, FileCounts>, function: &CoveredFunction) {
    let runs = |&block: &usize| function.counts[block].iter().sum::<u64>();
    let mut update = |file: u32, change: &mut dyn FnMut(&mut FileCounts)| {
        function.paths.get(&file).inspect(|&path| change(files.entry(path.clone()).or_default()));
    };
    // A function without lines only stands in for another of its name.
    if !function.lines.is_empty() {
        update(function.span.file, &mut |file| {
            file.functions.entry(function.name.clone()).or_insert((function.span.line, 0)).1 += runs(&0);
        });
    }
    for (file, line, blocks) in &function.lines {
        update(*file, &mut |file| *file.lines.entry(*line).or_default() += blocks.iter().map(runs).max().unwrap_or(0));
    }
    let mut ranks = HashMap::new();
    for &(block, span) in &function.branches {
        let rank = *ranks.entry(span).and_modify(|rank| *rank += 1).or_insert(0);
        update(span.file, &mut |file| {
            let totals = file.branches.entry((span.line, span.column, rank)).or_default();
            totals.iter_mut().zip(function.counts[block]).for_each(|(total, count)| *total += count);
        });
    }
}

fn record(path: &str, FileCounts { functions, lines, branches }: &FileCounts) -> String {
    let hit = |counts: &mut dyn Iterator<Item = &u64>| counts.filter(|&&count| count > 0).count();
    // The format has no way to quote.
    let mut text = format!("TN:\nSF:{}\n", path.replace(char::is_control, " "));
    for (name, (line, calls)) in functions {
        let name = name.replace(char::is_control, " ").replace(',', ";");
        text += &format!("FN:{line},{name}\nFNDA:{calls},{name}\n");
    }
    text += &format!("FNF:{}\nFNH:{}\n", functions.len(), hit(&mut functions.values().map(|(_, calls)| calls)));
    for on_line in Vec::from_iter(branches).chunk_by(|(a, _), (b, _)| a.0 == b.0) {
        for (number, ((line, ..), counts)) in on_line.iter().enumerate() {
            for (edge, count) in counts.iter().enumerate() {
                let taken = if **counts == [0; 2] { "-".into() } else { count.to_string() };
                text += &format!("BRDA:{line},{number},{edge},{taken}\n");
            }
        }
    }
    text += &format!("BRF:{}\nBRH:{}\n", 2 * branches.len(), hit(&mut branches.values().flatten()));
    text.extend(lines.iter().map(|(line, count)| format!("DA:{line},{count}\n")));
    text + &format!("LF:{}\nLH:{}\nend_of_record\n", lines.len(), hit(&mut lines.values()))
}
