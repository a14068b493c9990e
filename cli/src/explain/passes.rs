//! The passes that a kernel went through.

use std::time::Duration;

use ferrocl_runtime::Explanation;

struct Total {
    pass: &'static str,
    runs: usize,
    time: Duration,
}

/// In the order of their first runs.
fn totals(explanation: &Explanation) -> Vec<Total> {
    let mut totals = Vec::<Total>::new();
    for run in &explanation.passes {
        match totals.iter_mut().find(|total| total.pass == run.pass) {
            Some(total) => (total.runs, total.time) = (total.runs + 1, total.time + run.time),
            None => totals.push(Total { pass: run.pass, runs: 1, time: run.time }),
        }
    }
    totals
}

pub fn times(explanation: &Explanation) -> String {
    let row = |total: Total| format!("{:16}{:6}{:10.3}\n", total.pass, total.runs, total.time.as_secs_f64() * 1e3);
    format!("{:16}{:>6}{:>10}\n", "pass", "runs", "ms") + &String::from_iter(totals(explanation).into_iter().map(row))
}

pub fn ir_after(explanation: &Explanation, pass: &str) -> Result<String, String> {
    let results = explanation.passes.iter().filter_map(|run| run.ir.as_ref());
    let listing =
        String::from_iter(results.zip(1..).map(|(ir, number)| format!("; after {pass}, run {number}\n{ir}\n")));
    if listing.is_empty() {
        let names = Vec::from_iter(totals(explanation).iter().map(|total| total.pass));
        return Err(format!("no pass named `{pass}` ran on this kernel; these did: {}", names.join(", ")));
    }
    Ok(listing)
}
