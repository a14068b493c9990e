//! What `ferrocl run` and the processes under it tell each other, through a folder that lasts as long as the run.
//!
//! Nothing happens at exit or on a signal: a process keeps its board up to date, and the command reads what is left.

mod alarm;
mod board;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fmt, fs, io};

pub use alarm::Alarm;
pub use board::Remains;
use board::{Board, Running};

use crate::check::{Checks, Record, Suppressions};
use crate::os::ProcessLocal;

const BOARD_EXTENSION: &str = "board";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder(pub PathBuf);

impl Folder {
    /// Names the folder. It is no setting, and only the command of the same release may set it.
    pub const VARIABLE: &str = "FERROCL_INTERNAL_RUN";

    pub(crate) fn records_file(&self) -> PathBuf {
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

    /// What each process has left on its board, in the order of their ids.
    pub fn remains(&self) -> io::Result<Vec<Remains>> {
        let paths = fs::read_dir(&self.0)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        let boards = paths.iter().filter(|path| path.extension() == Some(OsStr::new(BOARD_EXTENSION)));
        let mut remains = Vec::from_iter(boards.filter_map(|path| Board::remains(path)));
        remains.sort_by_key(|remains| remains.process);
        Ok(remains)
    }
}

/// A process's line to the `ferrocl run` above it.
#[derive(Clone)]
pub struct Supervisor {
    folder: Folder,
    board: Arc<ProcessLocal<OnceLock<Option<Board>>>>,
}

/// Shows, while it lasts, that a launch has met a fault which it has yet to report.
pub(crate) struct Unreported(Supervisor);

impl Drop for Unreported {
    fn drop(&mut self) {
        self.0.board().inspect(|board| board.count_unreported(-1));
    }
}

impl Supervisor {
    pub(crate) fn new(folder: &Path) -> Self {
        Self { folder: Folder(folder.into()), board: Arc::default() }
    }

    pub(crate) fn folder(&self) -> &Folder {
        &self.folder
    }

    /// There is none in a process that has outlived the run, or that cannot write to the folder.
    fn board(&self) -> Option<&Board> {
        let create = || {
            let path = self.folder.0.join(format!("{}-{}.{BOARD_EXTENSION}", std::process::id(), crate::os::now()));
            Board::create(&path).inspect_err(|cause| self.raise_alarm(&format!("cannot write {path:?}: {cause}"))).ok()
        };
        self.board.get().get_or_init(create).as_ref()
    }

    /// Tells the command that it will not learn all that this process finds.
    pub(crate) fn raise_alarm(&self, cause: &str) {
        alarm::raise(&self.folder.0, cause);
    }

    /// Shows the kernel as running until the result is dropped.
    pub(crate) fn announce(&self, kernel: &str) -> Option<Running<'_>> {
        self.board()?.announce(kernel)
    }

    pub(crate) fn announce_fault(&self) -> Unreported {
        self.board().inspect(|board| board.count_unreported(1));
        Unreported(self.clone())
    }

    /// The application has come to hold more or fewer objects of a type.
    pub fn count_held(&self, checks: Checks, type_name: &str, change: i64) {
        if checks != Checks::NONE
            && let Some(board) = self.board()
        {
            board.count_held(type_name, if checks.leak { change } else { 0 });
        }
    }
}

impl PartialEq for Supervisor {
    fn eq(&self, other: &Self) -> bool {
        self.folder == other.folder
    }
}

impl Eq for Supervisor {}

impl fmt::Debug for Supervisor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.folder.fmt(formatter)
    }
}
