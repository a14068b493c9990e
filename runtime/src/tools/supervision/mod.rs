//! What `ferrocl run` and the processes under it tell each other, through a folder that lasts as long as the run.
//!
//! Nothing happens at exit or on a signal: a process keeps its board up to date, and the command reads what is left.

mod alarm;
mod board;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{fs, io};

pub use alarm::Alarm;
use board::Board;
pub use board::Remains;

use crate::config::{Checks, Config, SUPERVISOR_VARIABLE};
use crate::object::Announcer;
use crate::os::ProcessLocal;

const BOARD_EXTENSION: &str = "board";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder(pub PathBuf);

impl Folder {
    /// Names the folder to the processes of the run.
    pub const VARIABLE: &str = SUPERVISOR_VARIABLE;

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
}

/// Shows, while it lasts, that a launch has met a fault which it has yet to report.
pub(crate) struct Unreported(Supervisor);

impl Drop for Unreported {
    fn drop(&mut self) {
        self.0.board().inspect(|board| board.count_unreported(-1));
    }
}

impl Supervisor {
    pub fn of(config: &Config) -> Option<Self> {
        config.supervisor.clone().map(|folder| Self { folder: Folder(folder) })
    }

    pub(crate) fn folder(&self) -> &Folder {
        &self.folder
    }

    /// There is none in a process that has outlived the run, or that cannot write to the folder.
    fn board(&self) -> Option<&Board> {
        static BOARD: ProcessLocal<OnceLock<Option<Board>>> = ProcessLocal::new();
        let create = || {
            let path = self.folder.0.join(format!("{}-{}.{BOARD_EXTENSION}", std::process::id(), crate::os::now()));
            Board::create(&path).inspect_err(|cause| self.raise_alarm(&format!("cannot write {path:?}: {cause}"))).ok()
        };
        BOARD.get().get_or_init(create).as_ref()
    }

    /// Tells the command that it will not learn all that this process finds.
    pub(crate) fn raise_alarm(&self, cause: &str) {
        alarm::raise(&self.folder.0, cause);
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

impl Announcer for Supervisor {
    fn announce(&self, kernel: &str) -> Box<dyn Send + '_> {
        Box::new(self.board().and_then(|board| board.announce(kernel)))
    }

    fn announce_loss(&self, cause: &str) {
        self.raise_alarm(cause);
    }
}
