//! Where findings go: standard error, the report file and `ferrocl run`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use super::circumstances::{Process, Test};
use super::finding::Identity;
use super::{Finding, Suppressions};
use crate::config::Config;
use crate::os::{self, OnceBox, ProcessLocal, lock};
use crate::tools::supervision::{Folder, Supervisor, Unreported};

/// A finding as `ferrocl run` gets it, with what only the process that has the program can work out.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub finding: Finding,
    pub identity: Identity,
    pub is_accepted: bool,
}

impl Record {
    pub fn new(finding: Finding, suppressions: &Suppressions) -> Self {
        Self { identity: finding.identity(), is_accepted: suppressions.accept(&finding), finding }
    }
}

/// The files in which a run keeps its findings and its suppressions.
impl Folder {
    fn records_file(&self) -> PathBuf {
        self.0.join("findings")
    }

    /// A line that was written only in part gives an error in its place.
    pub fn records(&self) -> io::Result<Vec<io::Result<Record>>> {
        let text = match fs::read(self.records_file()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            text => text?,
        };
        Ok(text.split_inclusive(|&byte| byte == b'\n').map(|line| Ok(serde_json::from_slice(line)?)).collect())
    }

    pub fn set_suppressions(&self, text: &str) -> io::Result<()> {
        fs::write(self.0.join("suppressions"), text)
    }

    pub fn suppressions(&self) -> Suppressions {
        fs::read_to_string(self.0.join("suppressions")).ok().and_then(|text| text.parse().ok()).unwrap_or_default()
    }
}

pub(super) struct Reporter {
    report: Option<PathBuf>,
    supervisor: Option<Supervisor>,
    suppressions: OnceBox<Suppressions>,
    has_opened_report: AtomicBool,
    has_findings: AtomicBool,
    reported: ProcessLocal<Mutex<Reported>>,
}

/// The faults of each test.
type Reported = HashMap<Option<String>, Vec<Identity>>;

/// A finding as a report has it.
#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    text: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    accepted: bool,
}

impl Reporter {
    pub fn new(config: &Config) -> Self {
        // The application may change its working directory later.
        let absolute = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
        Self {
            report: config.check_report.as_ref().map(absolute),
            supervisor: Supervisor::of(config),
            suppressions: OnceBox::new(),
            has_opened_report: AtomicBool::new(false),
            has_findings: AtomicBool::new(false),
            reported: ProcessLocal::new(),
        }
    }

    /// A launch reports when it ends, which its process may not live to see.
    pub fn announce_fault(&self) -> Option<Unreported> {
        self.supervisor.as_ref().map(Supervisor::announce_fault)
    }

    /// An empty report tells a run without findings from one in which nothing was checked.
    pub fn open_report(&self) {
        if let Some(path) = &self.report
            && !self.has_opened_report.swap(true, Ordering::Relaxed)
            && let Err(cause) = create_report(path)
        {
            os::print_error(&cause);
        }
    }

    pub fn has_findings(&self) -> bool {
        self.has_findings.load(Ordering::Relaxed)
    }

    /// Does nothing if the same fault has been reported before, for the same test. `capture` saves its launch.
    pub fn report(&self, mut finding: Finding, test: Option<&Test>, capture: impl FnOnce(&Finding) -> Option<PathBuf>) {
        finding.test = test.map(|test| test.name.clone());
        if !self.is_new(&finding) {
            return;
        }
        finding.process = Some(Process::this());
        let folder = self.supervisor.as_ref().map(Supervisor::folder);
        let suppressions =
            self.suppressions.get_or_init(|| Box::new(folder.map(Folder::suppressions).unwrap_or_default()));
        let mut record = Record::new(finding, suppressions);
        record.is_accepted |= test.is_some_and(|test| is_expected(&record.finding, test));
        if !record.is_accepted {
            record.finding.capture = capture(&record.finding).map(|path| path.display().to_string());
            self.has_findings.store(true, Ordering::Relaxed);
            os::print_error(&record.finding.to_string());
        }
        let (text, finding) = (&record.finding.to_string(), &record.finding);
        let outcomes = [
            self.report
                .as_ref()
                .map(|path| append_finding(path, &Line { finding, text, accepted: record.is_accepted })),
            folder.map(|folder| append_finding(&folder.records_file(), &record)),
        ];
        for cause in outcomes.into_iter().flatten().filter_map(Result::err) {
            os::print_error(&cause);
            self.supervisor.iter().for_each(|supervisor| supervisor.raise_alarm(&cause));
        }
    }

    fn is_new(&self, finding: &Finding) -> bool {
        let (mut by_test, identity) = (lock(self.reported.get()), finding.identity());
        let reported = by_test.entry(finding.test.clone()).or_default();
        let is_new = !reported.iter().any(|known| known.is_same_fault(&identity));
        reported.extend(is_new.then_some(identity));
        is_new
    }
}

fn is_expected(finding: &Finding, test: &Test) -> bool {
    let accepted = test.accepted.parse::<Suppressions>();
    accepted
        .inspect_err(|cause| os::print_error(&format!("FERROCL_TEST_ACCEPTS, {cause}")))
        .is_ok_and(|it| it.accept(finding))
}

/// Leaves a report that exists as it is.
pub fn create_report(path: &Path) -> Result<(), String> {
    let file = File::options().append(true).create(true).open(path);
    file.map(drop).map_err(|cause| format!("cannot write {path:?}: {cause}"))
}

/// Adds a line in one write, so that processes can share the file.
pub fn append_finding(path: &Path, finding: &impl Serialize) -> Result<(), String> {
    let append = || -> io::Result<()> {
        let line = serde_json::to_string(finding)? + "\n";
        File::options().append(true).create(true).open(path)?.write_all(line.as_bytes())
    };
    append().map_err(|cause| format!("cannot add a finding to {path:?}: {cause}"))
}
