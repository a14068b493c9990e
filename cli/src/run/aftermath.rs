//! What the processes of a run have left behind: findings, objects that were never released, and unfinished kernels.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use ferrocl::internal::{Finding, Folder, Kind, Place, Remains, Suppressions, append_finding, print_error};

use super::child;

/// The signals with which a stray access ends a program, at once or when the allocator notices.
const CRASHES: [i32; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT];

pub struct Aftermath {
    program: u32,
    status: ExitStatus,
    findings: Vec<Finding>,
    remains: Vec<Remains>,
    suppressions: Suppressions,
}

impl Aftermath {
    pub fn read(folder: &Folder, program: u32, status: ExitStatus) -> io::Result<Self> {
        let (findings, remains) = (folder.findings()?, folder.remains()?);
        Ok(Self { program, status, findings, remains, suppressions: folder.suppressions() })
    }

    /// A process that was killed had no chance to release anything.
    fn leaks(&self) -> Vec<Finding> {
        let was_killed = |remains: &Remains| remains.process == self.program && self.status.signal().is_some();
        let ended = self.remains.iter().filter(|remains| !was_killed(remains));
        merge(ended.flat_map(|Remains { program, held, .. }| {
            held.iter().map(move |&(name, count)| {
                let message = format!("{name} still held when `{program}` ended");
                Finding { count, object: Some(name.into()), ..Finding::new(Kind::Api, Place::default(), message) }
            })
        }))
    }

    /// Does for these findings what the driver has done for the others.
    pub fn report_leaks(&self, report: Option<&Path>) {
        for leak in self.leaks() {
            if !self.suppressions.accept(&leak) {
                print_error(&leak.to_string());
            }
            if let Some(path) = report
                && let Err(cause) = append_finding(path, &leak)
            {
                print_error(&format!("cannot add a finding to {path:?}: {cause}"));
            }
        }
    }

    /// Repeats the findings, since test runners hide what passing tests print. Gives the number that count.
    pub fn summarise(&self) -> usize {
        let all = merge(self.findings.iter().cloned().chain(self.leaks()));
        let (accepted, findings): (Vec<_>, Vec<_>) = all.iter().partition(|finding| self.suppressions.accept(finding));
        let mut summary = match findings.len() {
            0 => "no findings".into(),
            1 => "1 finding".into(),
            count => format!("{count} findings"),
        };
        if !accepted.is_empty() {
            summary += &format!(", {} suppressed", accepted.len());
        }
        if !self.remains.iter().any(|remains| remains.has_launched) {
            summary += "; no kernel ran on FerroCL";
        }
        summary.extend(findings.iter().map(|finding| format!("\n\n{finding}")));
        print_error(&summary);
        findings.len()
    }

    /// A process may leave a kernel running and succeed, so that is told only if the run has failed.
    pub fn explain_deaths(&self, was_checked: bool) {
        let mut is_suspect = false;
        for Remains { process, program, running, .. } in self.remains.iter().filter(|_| !self.status.success()) {
            let signal = self.status.signal().filter(|_| *process == self.program);
            let fate = signal.map_or("ended".into(), |signal| format!("died of {}", child::describe(signal)));
            let circumstance = match Vec::from_iter(running.iter().map(String::as_str))[..] {
                [] if signal.is_some_and(|signal| CRASHES.contains(&signal)) => "no kernel was running".into(),
                [] => continue,
                [kernel] => format!("kernel `{kernel}` was running"),
                ref kernels => format!("kernels `{}` were running", kernels.join("`, `")),
            };
            print_error(&format!("`{}` {fate} while {circumstance}", program.escape_debug()));
            is_suspect = true;
        }
        if is_suspect && !was_checked {
            print_error("`ferrocl run --check` finds stray accesses, and FERROCL_TIMEOUT finds endless loops");
        }
    }
}

/// Makes one of those that are the same fault, and keeps the order.
fn merge(findings: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let (mut merged, mut indices) = (Vec::<Finding>::new(), BTreeMap::new());
    for finding in findings {
        let index = *indices.entry(finding.identity()).or_insert(merged.len());
        match merged.get_mut(index) {
            Some(known) => known.count += finding.count,
            None => merged.push(finding),
        }
    }
    merged
}
