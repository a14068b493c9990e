//! What the processes of a run have left behind: findings, objects that were never released, and unfinished kernels.

use std::path::Path;
use std::process::ExitStatus;

use ferrocl_runtime::{
    Finding, Folder, Kind, Record, Remains, SourceLocation, append_finding, create_report, print_error,
};

use crate::os::End;
use crate::os::child::Death;

const NO_KERNEL: &str = "no kernel ran on FerroCL";

/// Why a checked run fails though its program has succeeded. Each is an exit status.
#[derive(Clone, Copy)]
pub enum Objection {
    Findings = 3,
    LostFindings = 4,
    NoKernel = 5,
}

pub struct Report {
    program: u32,
    status: ExitStatus,
    records: Vec<Record>,
    remains: Vec<Remains>,
    /// Why there may be more findings than these.
    losses: Vec<String>,
}

impl Report {
    pub fn read(folder: &Folder, alarm: Option<String>, end: &End) -> Self {
        let mut losses = Vec::from_iter(alarm);
        let mut note_loss = |cause| losses.push(format!("cannot read all of {:?}: {cause}", folder.0));
        // A launch records its findings before it takes its mark off the board.
        let remains = folder.remains().map_err(&mut note_loss).unwrap_or_default();
        let lines = folder.records().map_err(&mut note_loss).unwrap_or_default();
        let records = lines.into_iter().filter_map(|line| line.map_err(&mut note_loss).ok()).collect();
        let is_cut_short = |it: &&Remains| it.has_unreported_faults || it.has_ended && !it.running.is_empty();
        for Remains { program, .. } in remains.iter().filter(is_cut_short) {
            losses.push(format!("`{}` did not wait for the end of a kernel", program.escape_debug()));
        }
        Self { program: end.process, status: end.status, records, remains, losses }
    }

    fn ended(&self) -> impl Iterator<Item = &Remains> {
        self.remains.iter().filter(|remains| remains.has_ended)
    }

    /// A process that was killed had no chance to release anything.
    fn leaks(&self) -> impl Iterator<Item = Finding> {
        let was_killed = |remains: &Remains| remains.process == self.program && Death::of(self.status).is_some();
        self.ended().filter(move |remains| !was_killed(remains)).flat_map(|Remains { program, held, .. }| {
            held.iter().map(move |&(name, count)| {
                let message = format!("{name} still held when `{program}` ended");
                Finding {
                    count,
                    object: Some(name.into()),
                    ..Finding::new(Kind::Leak, SourceLocation::default(), message)
                }
            })
        })
    }

    /// Does for these findings what the driver has done for the others.
    pub fn add_leaks(&mut self, folder: &Folder, report_file: Option<&Path>) {
        self.losses.extend(report_file.and_then(|path| create_report(path).err()));
        let suppressions = folder.suppressions();
        for leak in merge(self.leaks().map(|leak| Record::new(leak, &suppressions))) {
            if !leak.is_accepted {
                print_error(&leak.finding.to_string());
            }
            if let Some(Err(cause)) = report_file.map(|path| append_finding(path, &leak.finding)) {
                print_error(&cause);
                self.losses.push(cause);
            }
            self.records.push(leak);
        }
    }

    /// Whether the run has had a queue on FerroCL and no program, and so no kernel that could have gone unchecked.
    fn is_host_only(&self) -> bool {
        self.remains.iter().any(|remains| remains.has_used_queue)
            && !self.remains.iter().any(|remains| remains.has_used_program)
    }

    /// Each fault once, whichever processes and tests have met it.
    pub fn findings(&self) -> Vec<Record> {
        merge(self.records.iter().cloned())
    }

    fn has_launched(&self) -> bool {
        self.remains.iter().any(|remains| remains.has_launched)
    }

    /// Why the run cannot vouch for having found all.
    pub fn gap(&self) -> Option<(Objection, String)> {
        match self.losses.first() {
            Some(cause) => Some((Objection::LostFindings, format!("findings may have been lost: {cause}"))),
            None if self.has_launched() || self.is_host_only() => None,
            None => Some((Objection::NoKernel, NO_KERNEL.into())),
        }
    }

    /// Repeats the findings, since test runners hide what passing tests print.
    pub fn summarise(&self) -> Option<Objection> {
        let all = self.findings();
        let (accepted, counted): (Vec<_>, Vec<_>) = all.iter().partition(|record| record.is_accepted);
        let mut summary = match counted.len() {
            0 => "no findings".into(),
            1 => "1 finding".into(),
            count => format!("{count} findings"),
        };
        if !accepted.is_empty() {
            summary += &format!(", {} suppressed", accepted.len());
        }
        let (gap, remark) = self.gap().unzip();
        let remark = remark.or_else(|| (!self.has_launched()).then(|| NO_KERNEL.into()));
        summary.extend(remark.map(|remark| format!("; {remark}")));
        summary.extend(counted.iter().map(|record| format!("\n\n{:#}", record.finding)));
        print_error(&summary);
        if counted.is_empty() { gap } else { Some(Objection::Findings) }
    }

    /// A process may leave a kernel running and succeed, so that is told only if the run has failed.
    pub fn explain_deaths(&self, was_checked: bool) {
        let mut is_suspect = false;
        for Remains { process, program, running, .. } in self.ended().filter(|_| !self.status.success()) {
            let death = Death::of(self.status).filter(|_| *process == self.program);
            let fate = death.map_or("ended".into(), |death| format!("died of {death}"));
            let circumstance = match Vec::from_iter(running.iter().map(String::as_str))[..] {
                [] if death.is_some_and(Death::is_crash) => "no kernel was running".into(),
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

/// Makes one of those that are the same fault. Findings from source come first, since they quote their lines as
/// written.
fn merge(records: impl Iterator<Item = Record>) -> Vec<Record> {
    let (mut records, mut merged) = (Vec::from_iter(records), Vec::<Record>::new());
    records.sort_by_key(|record| record.identity.is_from_binary);
    for record in records {
        let is_same = |known: &&mut Record| {
            known.is_accepted == record.is_accepted && known.identity.is_same_fault(&record.identity)
        };
        match merged.iter_mut().find(is_same) {
            Some(known) => known.finding.count += record.finding.count,
            None => merged.push(record),
        }
    }
    merged
}
