//! `--times`: a table of kernels by time, summed from the run's timeline.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

pub struct Timeline {
    pub path: PathBuf,
    /// The user's own trace may have the events of earlier runs.
    earlier_bytes: u64,
}

#[derive(Default)]
struct Row {
    time: Duration,
    launches: u64,
    compile_time: Duration,
    /// The most of any launch.
    width: u64,
    why_scalar: String,
}

impl Timeline {
    pub fn new(path: PathBuf) -> Self {
        Self { earlier_bytes: path.metadata().map_or(0, |metadata| metadata.len()), path }
    }

    pub fn table(&self) -> Result<String, String> {
        let rows = self.rows().map_err(|cause| format!("cannot read {}: {cause}", self.path.display()))?;
        let mut rows = Vec::from_iter(rows.into_iter().filter(|(_, row)| row.launches > 0));
        rows.sort_by_key(|(_, row)| Reverse(row.time));
        let Some(names) = rows.iter().map(|(name, _)| name.chars().count().max("kernel".len())).max() else {
            return Ok("no kernel ran on FerroCL".into());
        };
        let total = rows.iter().map(|(_, row)| row.time).sum::<Duration>().max(Duration::from_nanos(1));
        let mut table =
            format!("kernels by time\n{:names$}    time, ms  share  launches  compile, ms  width", "kernel");
        for (name, Row { time, launches, compile_time, width, why_scalar }) in &rows {
            let share = 100.0 * time.div_duration_f64(total);
            let [time, compile_time] = [time, compile_time].map(|time| time.as_secs_f64() * 1e3);
            table +=
                &format!("\n{name:names$}  {time:10.3}  {share:4.0}%  {launches:8}  {compile_time:11.1}  {width:5}");
            table.extend((*width == 1).then(|| format!("  because {why_scalar}")));
        }
        Ok(table)
    }

    /// A trace has an event on each line, and may be too large to hold.
    fn rows(&self) -> io::Result<BTreeMap<String, Row>> {
        let mut rows = BTreeMap::<String, Row>::new();
        let mut file = match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(rows),
            file => file?,
        };
        // New events have taken the place of the bracket that closed the earlier ones.
        file.seek(SeekFrom::Start(self.earlier_bytes.saturating_sub("]\n".len() as u64)))?;
        for line in BufReader::new(file).lines() {
            let Ok(event) = line?.trim_end_matches(',').parse::<Value>() else { continue };
            let name = event["name"].as_str().unwrap_or_default().escape_debug().to_string();
            let time = Duration::try_from_secs_f64(event["dur"].as_f64().unwrap_or(0.0) / 1e6).unwrap_or_default();
            if let Some(width) = event["args"]["lanes"].as_u64() {
                let row = rows.entry(name).or_default();
                (row.time, row.launches, row.width) = (row.time + time, row.launches + 1, row.width.max(width));
                row.why_scalar = event["args"]["why_scalar"].as_str().unwrap_or_default().into();
            } else if let Some(kernel) = name.strip_prefix("generate ") {
                rows.entry(kernel.into()).or_default().compile_time += time;
            }
        }
        Ok(rows)
    }
}
