//! A file that a run ends by writing. It is opened first, so that a bad name does not cost the run.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

pub struct Output {
    path: PathBuf,
    file: File,
}

impl Output {
    pub fn open(path: Option<&Path>) -> Result<Option<Self>, String> {
        let open = |path: &Path| match File::create(path) {
            Ok(file) => Ok(Self { path: path.into(), file }),
            Err(cause) => Err(format!("cannot write {}: {cause}", path.display())),
        };
        path.map(open).transpose()
    }

    pub fn write(mut self, contents: &[u8]) -> Result<(), String> {
        self.file.write_all(contents).map_err(|cause| format!("cannot write {}: {cause}", self.path.display()))
    }
}
