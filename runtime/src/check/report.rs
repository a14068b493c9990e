//! Where findings go: standard error, the report file and `ferrocl run`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use super::{Finding, Suppressions};
use crate::Config;
use crate::internal::lock;
use crate::os::{self, ProcessLocal};
use crate::supervision::Folder;

pub(super) struct Reporter {
    files: Vec<PathBuf>,
    supervisor: Option<Folder>,
    suppressions: OnceLock<Suppressions>,
    /// The identities of the findings so far.
    reported: ProcessLocal<Mutex<BTreeSet<String>>>,
}

impl Reporter {
    pub fn new(config: &Config) -> Self {
        // The application may change its working directory later.
        let report = config.check_report.iter().map(|path| std::path::absolute(path).unwrap_or_else(|_| path.clone()));
        let supervisor = config.supervisor.as_ref().map(|supervisor| supervisor.folder().clone());
        Self {
            files: report.chain(supervisor.as_ref().map(Folder::findings_file)).collect(),
            supervisor,
            suppressions: OnceLock::new(),
            reported: ProcessLocal::new(),
        }
    }

    /// Does nothing if the same fault has been reported before.
    pub fn report(&self, finding: &Finding) {
        if !lock(self.reported.get()).insert(finding.identity()) {
            return;
        }
        let load = || self.supervisor.as_ref().map(Folder::suppressions).unwrap_or_default();
        if !self.suppressions.get_or_init(load).accept(finding) {
            os::print_error(&finding.to_string());
        }
        for path in &self.files {
            if let Err(cause) = append_finding(path, finding) {
                os::print_error(&format!("cannot add a finding to {path:?}: {cause}"));
            }
        }
    }
}

/// Adds a line in one write, so that processes can share the file.
pub fn append_finding(path: &Path, finding: &Finding) -> io::Result<()> {
    let line = serde_json::to_string(finding)? + "\n";
    File::options().append(true).create(true).open(path)?.write_all(line.as_bytes())
}
