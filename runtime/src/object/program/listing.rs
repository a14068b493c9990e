//! The text of a program's files, and real files that have it.

use std::path::{self, Path, PathBuf};
use std::sync::OnceLock;

use ferrocl_ir::MAIN_FILE;
use serde::{Deserialize, Serialize};

use super::{Dump, Program};

/// The most characters of a file's own name that its copy has.
const LONGEST_NAME: usize = 100;

#[derive(Default)]
pub(super) struct Listing {
    /// The files as they were written, if a program from a binary has been told.
    written: OnceLock<Vec<SourceFile>>,
    /// The global id of the work-item that had the finding, if the program comes from the capture of one.
    suspect: OnceLock<[u64; 3]>,
    /// One for each of the module's files.
    paths: OnceLock<Vec<Option<PathBuf>>>,
}

/// Captures hold these, so the fields are frozen.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SourceFile {
    pub unit: usize,
    pub name: String,
    /// Empty if it is not known.
    pub text: Vec<u8>,
}

impl SourceFile {
    pub fn copy_to(&self, dump: Dump) -> Option<PathBuf> {
        let own_name = Path::new(&self.name).file_name().unwrap_or_default().display();
        let ending = if self.name == MAIN_FILE { ".cl".into() } else { format!("-{own_name}") };
        let ending = String::from_iter(ending.chars().take(LONGEST_NAME));
        (!self.text.is_empty()).then(|| dump.add(&self.text, &ending))?
    }

    /// A header, or the file that a `#line` names, is best shown where it is.
    fn original(&self) -> Option<PathBuf> {
        let exists = !self.name.contains(char::is_control) && Path::new(&self.name).is_file();
        path::absolute(&self.name).ok().filter(|_| exists)
    }
}

impl Program {
    /// One for each of the module's files. A program from a binary has them only as they were after preprocessing.
    pub(crate) fn source_files(&self) -> Vec<SourceFile> {
        let file = |(index, name): (usize, &String)| SourceFile {
            unit: self.unit_of(index),
            name: name.clone(),
            text: Vec::new(),
        };
        let mut files = Vec::from_iter(self.module().files.iter().enumerate().map(file));
        for of_unit in files.chunk_by_mut(|a, b| a.unit == b.unit) {
            self.with_source(of_unit[0].unit, |source, _| {
                of_unit.iter_mut().for_each(|file| {
                    let written = self.written_text(file.unit, &file.name);
                    file.text = written.map_or_else(|| source.file_text(&file.name), Vec::from);
                });
            });
        }
        files
    }

    pub(crate) fn remember_as_written(&self, files: Vec<SourceFile>) {
        self.0.listing.written.get_or_init(|| files);
    }

    pub(crate) fn remember_suspect(&self, work_item: [u64; 3]) {
        self.0.listing.suspect.get_or_init(|| work_item);
    }

    pub(crate) fn suspect(&self) -> Option<[u64; 3]> {
        self.0.listing.suspect.get().copied()
    }

    pub(super) fn written_text(&self, unit: usize, name: &str) -> Option<&[u8]> {
        let file = self.0.listing.written.get()?.iter().find(|file| file.unit == unit && file.name == name)?;
        Some(&file.text)
    }

    /// A real file for each of the module's, where there is one or `dump` can hold one.
    pub(crate) fn source_paths(&self, dump: Dump) -> &[Option<PathBuf>] {
        // What has the same name here may be another file than the one that was captured.
        let is_captured = self.0.listing.written.get().is_some();
        let path_of = |file: &SourceFile| file.original().filter(|_| !is_captured).or_else(|| file.copy_to(dump));
        self.0.listing.paths.get_or_init(|| self.source_files().iter().map(path_of).collect())
    }

    /// What a debugger or a profiler is to open for each of the module's files.
    pub(crate) fn paths_for_tools(&self) -> Vec<&[u8]> {
        let paths =
            self.device().dump().or_else(Dump::temporary).map(|dump| self.source_paths(dump)).unwrap_or_default();
        let real = |index: usize| Some(paths.get(index)?.as_ref()?.as_os_str().as_encoded_bytes());
        self.module().files.iter().enumerate().map(|(index, name)| real(index).unwrap_or(name.as_bytes())).collect()
    }

    /// What a finding shows in place of a file's name.
    pub(crate) fn dumped_path(&self, file: u32) -> Option<String> {
        let paths = self.source_paths(self.device().dump()?);
        Some(paths.get(file as usize)?.as_ref()?.display().to_string())
    }
}
